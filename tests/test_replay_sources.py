import io
import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from beampilot.replay.sources import open_source
from beampilot_core.errors import InputError

# Dark, but for a bright top left quarter.
MARKED = np.full((48, 64), 40, np.uint8)
MARKED[:24, :32] = 200


def video(milliseconds=range(0, 800, 40), container="mp4", codec="libx264", picture=MARKED):
    data = io.BytesIO()
    with av.open(data, "w", container) as file:
        stream = file.add_stream(codec, 25)
        stream.codec_context.height, stream.codec_context.width = picture.shape
        stream.codec_context.pix_fmt = "yuv444p"
        if container != "avi":
            stream.codec_context.time_base = Fraction(1, 1000)
        for time in milliseconds:
            frame = av.VideoFrame.from_ndarray(picture, "gray")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return data.getvalue()


def still(image, kind="PNG", **options):
    image.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("sources") / "道 straße %d.dat"

    def read(data):
        path.write_bytes(data)
        with open_source(path) as source:
            frames = list(source.frames)
        assert all(frame.picture.shape == (source.height, source.width, 3) for frame in frames)
        return frames, source.flaws

    return read


def looks_like(picture, grey):
    return picture.shape[:2] == grey.shape and abs(picture - 1.0 * grey[..., None]).mean() < 4


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts", "avi", "h264"])
def test_a_whole_video_gives_every_frame_and_no_warning(read, container):
    frames, flaws = read(video(container=container))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 25)
    assert looks_like(frames[-1].picture, MARKED) and not flaws


def test_a_variable_rate_and_an_odd_size_are_kept(read):
    frames, flaws = read(video([500, 533, 600, 1000, 1017], picture=MARKED[:47, :63].copy()))
    assert [frame.time for frame in frames] == pytest.approx([0, 0.033, 0.1, 0.5, 0.517])
    assert looks_like(frames[0].picture, MARKED[:47, :63]) and not flaws


def test_joined_clips_keep_one_clock_and_one_size(read):
    larger = cv2.resize(MARKED, (128, 96))
    frames, _ = read(video(container="mpegts") + video(container="mpegts", picture=larger))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(40) / 25)
    assert looks_like(frames[-1].picture, MARKED)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), np.rot90(MARKED, -1)),  # as a phone held upright tags it
        ((0, -1, 1, 0), np.rot90(MARKED)),
        ((-1, 0, 0, -1), np.rot90(MARKED, 2)),
        ((-1, 0, 0, 1), np.fliplr(MARKED)),
    ],
)
def test_a_videos_rotation_tag_is_obeyed(read, matrix, shown):
    data = bytearray(video([0]))
    a, b, c, d = (65536 * value for value in matrix)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    assert looks_like(read(data)[0][0].picture, shown)


@pytest.mark.parametrize("container", ["matroska", "avi"])
def test_a_truncated_video_gives_what_it_has_and_says_so(read, container):
    noise = np.random.default_rng(0).integers(0, 255, (48, 64), np.uint8)
    data = video(range(0, 2000, 40), container, "ffv1", noise)
    frames, (flaw,) = read(data[: len(data) // 2])
    assert 20 <= len(frames) <= 26 and f"{len(frames)} frames" in flaw


def test_tags_that_are_not_utf8_do_no_harm(read):
    assert len(read(video().replace(b"Lavf", b"\xb5\xe0\xfff"))[0]) == 20


@pytest.mark.parametrize(
    "data",
    [
        *(still(Image.fromarray(MARKED).convert(mode)) for mode in ("L", "LA", "P", "RGBA")),
        still(Image.fromarray(MARKED).convert("CMYK"), "JPEG"),
        cv2.imencode(".png", MARKED * np.uint16(257))[1].tobytes(),
        cv2.imencode(".png", np.dstack([MARKED * np.uint16(257)] * 3))[1].tobytes(),
    ],
    ids=["grey", "grey-alpha", "palette", "alpha", "cmyk", "grey-16", "colour-16"],
)
def test_every_kind_of_still_reads_alike(read, data):
    (frame,), _ = read(data)
    assert looks_like(frame.picture, MARKED)


def test_a_still_is_bgr_and_upright(read):
    (exif := Image.Exif())[0x0112] = 6  # "turn it a quarter clockwise"
    (frame,), _ = read(still(Image.fromarray(MARKED), "JPEG", exif=exif))
    assert looks_like(frame.picture, np.rot90(MARKED, -1))
    assert read(still(Image.new("RGB", (40, 40), "red")))[0][0].picture[0, 0, 2] == 255


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"some words\n" * 99, "not a video or a picture"),
        (video()[:900], "cut short"),
        (still(Image.fromarray(MARKED))[:70], "cannot read the picture"),
        (still(Image.new("1", (8193, 900))), "8193x900; each side must be 32 to 8192"),
        (still(Image.new("1", (2000, 40))), "at most 10 times"),
        (video([0], picture=MARKED[:16]), "64x16"),
        (video([0]).replace(b"ftypisom", b"ftypheic"), "HEIC"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_with_the_cause(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_a_playlist_is_not_followed(tmp_path):
    (tmp_path / "clip.mp4").write_bytes(video())
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile clip.mp4\n")
    with pytest.raises(InputError, match="not a video"), open_source(tmp_path / "list.mp4"):
        pass


WHOLE = [
    *(video(container=container) for container in ("mp4", "matroska", "mpegts")),
    *(still(Image.fromarray(MARKED), kind) for kind in ("JPEG", "PNG", "WEBP")),
]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.integers(0, len(WHOLE) - 1), st.integers(0, 999), st.none() | st.binary(max_size=4))
def test_a_damaged_file_gives_frames_in_order_or_one_line(read, which, where, damage):
    data, at = WHOLE[which], len(WHOLE[which]) * where // 1000
    try:
        frames, _ = read(data[:at] + (b"" if damage is None else damage + data[at + len(damage) :]))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert frames[0].time == 0 and (np.diff([frame.time for frame in frames]) > 0).all()
