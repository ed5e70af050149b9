import subprocess
import sys
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest

from beampilot_core import topics
from beampilot_core.lockstep import Lockstep
from beampilot_core.pictures import to_image
from beampilot_core.stamps import header
from beampilot_hud.hud import Hud
from beampilot_hud.video import Film, FilmSettings, VideoWriter


def test_the_film_is_h264_that_ends_as_an_ordinary_mp4_and_spares_the_last_one(tmp_path):
    path = tmp_path / "drive.mp4"
    path.write_text("earlier")
    with Lockstep([Hud(), Film(FilmSettings(str(path)))]) as host:
        host.watch(topics.HUD, (images := []).append)
        for _ in range(50):
            host.step()
    with av.open(str(path)) as file:
        frames = list(file.decode(video=0))
        assert (file.streams[0].codec_context.name, frames[0].format.name) == ("h264", "yuv420p")
        assert (file.duration, file.streams[0].frames) == (500_000, 10)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(10) / 20)
    assert abs(frames[-1].to_ndarray(format="bgr24").ravel() - 1.0 * images[-1].data).mean() < 3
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


KILLED = """
import os, sys, fractions, pathlib, numpy
from beampilot_hud.video import VideoWriter
video = VideoWriter(pathlib.Path(sys.argv[1]), 64, 48, fractions.Fraction(20))
for frame in range(69):
    video.write(numpy.full((48, 64, 3), 3 * frame, numpy.uint8), frame / 20)
os.kill(os.getpid(), 9)
"""


def test_a_killed_film_loses_less_than_a_second(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "drive.mp4"]).returncode
    with av.open(str(tmp_path / "drive.mp4")) as file:
        frames = list(file.decode(video=0))
    assert len(frames) > 69 - 20
    assert frames[49].to_ndarray(format="bgr24").mean() == pytest.approx(147, abs=4)


def test_the_film_keeps_its_first_size_when_the_window_changes(tmp_path):
    with Lockstep([Film(FilmSettings(str(tmp_path / "drive.mp4")))]) as host:
        for time, shape in enumerate([(32, 64, 3), (100, 100, 3)]):
            host.publish(topics.HUD, to_image(np.full(shape, 200, np.uint8), header(time, "")))
    with av.open(str(tmp_path / "drive.mp4")) as file:
        last = list(file.decode(video=0))[1].to_ndarray(format="bgr24")
    assert last.shape == (32, 64, 3) and last[16, 32, 0] > 190 > 70 > last[16, 4, 0]
