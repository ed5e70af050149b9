from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest

from beampilot_core import topics
from beampilot_core.lockstep import Lockstep
from beampilot_hud.hud import Hud
from beampilot_hud.video import Film, FilmSettings, VideoWriter


def test_the_film_is_h264_that_plays_while_it_downloads_and_spares_the_last_one(tmp_path):
    path = tmp_path / "drive.mp4"
    path.write_text("earlier")
    with Lockstep([Hud(), Film(FilmSettings(str(path)))]) as host:
        host.watch(topics.HUD, (images := []).append)
        for _ in range(50):
            host.step()
    with av.open(str(path)) as file:
        frames = list(file.decode(video=0))
        assert (file.streams[0].codec_context.name, frames[0].format.name) == ("h264", "yuv420p")
        assert file.duration == 500_000
    assert [frame.time for frame in frames] == pytest.approx(np.arange(10) / 20)
    assert abs(frames[-1].to_ndarray(format="bgr24").ravel() - 1.0 * images[-1].data).mean() < 3
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    assert (tmp_path / "drive.1.mp4").read_text() == "earlier"


def test_odd_sizes_keep_their_colour_and_a_clock_that_goes_back_loses_no_frame(tmp_path):
    path = tmp_path / "new" / "straße %d.mp4"
    with closing(VideoWriter(path, 65, 33, Fraction(10))) as video:
        for time in (7.0, 7.3, 2.0, 2.2):
            video.write(np.full((33, 65, 3), (40, 200, 90), np.uint8), time)
    with av.open(str(path)) as file:
        frames = list(file.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx([0.0, 0.3, 0.4, 0.6])
    picture = frames[0].to_ndarray(format="bgr24")
    assert picture.shape == (34, 66, 3)
    assert picture[16, 32].tolist() == pytest.approx([40, 200, 90], abs=5)
