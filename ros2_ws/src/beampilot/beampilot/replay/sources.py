"""Open a video or a still picture as a stream of upright BGR frames."""

import itertools
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import Type as SideDataType
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageOps, UnidentifiedImageError

from beampilot_core.arrays import Pixels
from beampilot_core.errors import InputError

MIN_SIDE, MAX_SIDE, MAX_ASPECT = 32, 8192, 10
USUAL_RATE = Fraction(25)  # frames a second, for a bare stream that states none
UNSTATED_LENGTH = 20.0  # s over which a video is sampled if its header gives no length
KEY_FRAME_INTERVAL = 2.0  # s; most encoders make one at least this often
_STILL_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "PPM")
# Only containers that hold their own pictures. A playlist could name other files, or URLs.
_VIDEO_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,gif,h264,hevc,yuv4mpegpipe",
    "protocol_whitelist": "none",
}
# Before version 19, PyAV refuses a file whose tags are not UTF-8, as many dashcams' are not.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
)
# Stills in an mp4's clothing. FFmpeg would hand over one tile of such a picture.
_STILL_BRANDS = ("avif", "heic", "heix", "mif1")


class Frame(NamedTuple):
    time: float  # s after the first frame
    picture: Pixels


@dataclass
class Source:
    """Frames that can be read once, all of one size."""

    path: Path
    width: int
    height: int
    frames: Iterator[Frame]
    rate: Fraction | None = None  # the usual number of frames a second; None for a still
    expected: int | None = 1  # how many frames the header claims, if it says
    pixel_aspect: float = 1.0  # a pixel's width over its height
    flaws: list[str] = field(default_factory=list)  # filled as the last frame is read
    notes: list[str] = field(default_factory=list)  # what was estimated or assumed of its camera


def require_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file")
    if not path.is_file():
        raise InputError(f"{path}: {'not a plain' if path.exists() else 'no such local'} file")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty")


@contextmanager
def open_source(path: Path, sample: int = 0) -> Iterator[Source]:
    """Open a local file by what it holds, whatever its name. Its first frame is known to read.

    With `sample`, a video gives at most so many frames, spread over its length.
    """
    require_file(path)
    with path.open("rb") as file:
        if (picture := _read_still(file, path)) is not None:
            yield Source(path, picture.shape[1], picture.shape[0], iter([Frame(0.0, picture)]))
            return
        file.seek(0)
        try:
            # FFmpeg gets the open file, so it never takes a name for a protocol or a pattern.
            container = av.open(file, "r", options=_VIDEO_OPTIONS, **_ANY_TAGS)
        except (av.FFmpegError, OSError) as error:
            problem = "is not a video or a picture that can be read; it may be cut short"
            raise InputError(f"{path} {problem}") from error
        with container:
            yield _Video(container, path, sample).source


def _check_size(path: Path, width: int, height: int) -> None:
    short, long = sorted((width, height))
    if short < MIN_SIDE or long > MAX_SIDE or long > MAX_ASPECT * short:
        raise InputError(
            f"{path} is {width}x{height}; each side must be {MIN_SIDE} to {MAX_SIDE} pixels,"
            f" and at most {MAX_ASPECT} times the other"
        )


def _read_still(file: BinaryIO, path: Path) -> Pixels | None:
    """Return the picture, or None if the file is not a still."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of large sizes, and of odd EXIF
            image: Image.Image = Image.open(file, formats=_STILL_FORMATS)
            _check_size(path, *image.size)
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip and not scale
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            return np.asarray(image.convert("RGB"))[..., ::-1].copy()
    except UnidentifiedImageError:
        return None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the picture {path}: {error}") from error


class _Video:
    """Decodes as many frames as the file really has, one at a time."""

    def __init__(self, container: InputContainer, path: Path, sample: int) -> None:
        if container.metadata.get("major_brand") in _STILL_BRANDS:
            raise InputError(f"{path} is a HEIC or AVIF picture; save it as JPEG or PNG")
        stream = next(iter(container.streams.video), None)
        if stream is None or stream.codec_context is None:
            raise InputError(f"{path} holds no video that can be decoded")
        self._container, self._stream, self._codec = container, stream, stream.codec_context
        if self._codec.width:
            _check_size(path, self._codec.width, self._codec.height)
        self._codec.thread_type = "AUTO"
        self._packets = self._damaged = 0
        length = self._stated_length() or UNSTATED_LENGTH
        self._interval = length / sample if sample else 0.0  # s between the frames that are given
        rate = stream.guessed_rate or stream.average_rate or USUAL_RATE
        self._rate = Fraction(rate.numerator, rate.denominator)
        decoded = self._decode()
        if (first := next(decoded, None)) is None:
            raise InputError(f"{path} holds no frame that can be decoded")
        _check_size(path, first.width, first.height)
        self._size = (first.width, first.height)
        self._transposed, self._flips = _orientation(first)
        self._converter = VideoReformatter()

        width, height = self._size[::-1] if self._transposed else self._size
        aspect = float(stream.sample_aspect_ratio or 1) ** (-1 if self._transposed else 1)
        expected = stream.frames or round(self._stated_length() * self._rate) or None
        frames: Iterator[Frame] = self._frames(itertools.chain([first], decoded))
        if self._interval > KEY_FRAME_INTERVAL:  # which spares decoding all the others
            self._codec.skip_frame = "NONKEY"
        frames = itertools.islice(frames, sample or None)
        self.source = Source(path, width, height, frames, self._rate, expected, aspect)

    def _decode(self) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._container.demux(self._stream):
                if packet.size:
                    self._packets += 1
                    yield from self._frames_in(packet)
        except (av.FFmpegError, OSError, IndexError):  # the last: a stream that starts part way
            self._damaged += 1
        yield from self._frames_in(None)  # those that the decoder still holds

    def _frames_in(self, packet: "av.Packet[av.VideoStream] | None") -> list[av.VideoFrame]:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self._damaged += 1
            return []
        self._damaged += any(frame.is_corrupt for frame in frames)
        return frames

    def _frames(self, decoded: Iterator[av.VideoFrame]) -> Iterator[Frame]:
        unit = self._stream.time_base or 1
        tick, period = Fraction(unit.numerator, unit.denominator), 1 / self._rate
        count, time, origin, due = 0, -period, None, 0.0
        for frame in decoded:
            # An AVI has no times of showing, and FFmpeg's guesses at them come out of order.
            stamp = frame.dts if self._container.format.name == "avi" else frame.pts
            if stamp is None:
                time += period
            else:
                if origin is None or stamp * tick - origin <= time:  # joined clips start again
                    origin = stamp * tick - time - period
                time = stamp * tick - origin
            count += 1
            if time >= due:
                due += self._interval
                yield Frame(float(time), self._upright(frame))
        if self._damaged:
            self.source.flaws.append(f"is damaged or cut short; {count} frames could be read")
        elif self._ends_early(float(time + period)):
            self.source.flaws.append(
                f"ends after {count} frames, though its header claims about {self.source.expected}"
            )

    def _stated_length(self) -> float:
        """Return the header's length in seconds, or 0."""
        if self._stream.duration and self._stream.time_base:
            return float(self._stream.duration * self._stream.time_base)
        return (self._container.duration or 0) / av.time_base

    def _ends_early(self, end: float) -> bool:
        # Neither sign is enough alone: sound outlasts pictures, and an AVI counts dropped frames.
        counted = self._stream.frames
        if counted and self._packets >= counted:
            return False
        return end < self._stated_length() - (0.5 / self._rate if counted else 0.5)

    def _upright(self, frame: av.VideoFrame) -> Pixels:
        stored = self._converter.reformat(frame, *self._size, "bgr24").to_ndarray()
        # Always a copy: the picture is drawn on, and the decoder may still refer to its own.
        picture = np.asarray(cv2.transpose(stored) if self._transposed else stored.copy(), np.uint8)
        for axis in self._flips:
            cv2.flip(picture, axis, picture)
        return picture


def _orientation(frame: av.VideoFrame) -> tuple[bool, list[int]]:
    """Return whether a player would transpose the frame, and which axes it would then flip."""
    side_data: Any = frame.side_data  # PyAV 17 declares its keys as text
    if (matrix := side_data.get(SideDataType.DISPLAYMATRIX)) is None:
        return False, []
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))  # (u, v) goes to (au + cv, bu + dv)
    transposed = abs(b) > abs(a)
    signs = (b, c) if transposed else (d, a)
    return transposed, [axis for axis, sign in enumerate(signs) if sign < 0]
