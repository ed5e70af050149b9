"""`beampilot replay` estimates what it is not told of the mounting, on a rendered road."""

import json
import math
import re
from contextlib import closing
from fractions import Fraction

import cv2
import numpy as np
import pytest

from beampilot.cli import main
from beampilot.replay.bag_replay import ReplayOptions
from beampilot.replay.sources import open_source
from beampilot.replay.video_replay import VideoReplay
from beampilot_core import topics
from beampilot_core.camera import Lens, rotation
from beampilot_hud.video import VideoWriter
from beampilot_simulator.camera import Renderer
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout, Segment

BLACK = np.zeros((360, 640, 3), np.uint8)


@pytest.fixture(scope="module")
def picture():
    """Its lanes are 3.6 m wide, and the camera is 0.4 m left of the middle of one."""
    renderer = Renderer(
        Road(RoadLayout((Segment(1000),))), Lens.from_fov(640, 360, math.radians(70))
    )

    def render(pitch, yaw, height):
        axes = rotation(0.0, math.radians(pitch), math.radians(yaw))
        return renderer.render(np.array([50, 0.4, height]), axes, 50.0, (), 0.0)

    return render


def film(path, pictures):
    with closing(VideoWriter(path, 640, 360, Fraction(5))) as video:
        for number, each in enumerate(pictures):
            video.write(each, number / 5)
    return path


@pytest.fixture
def replay(tmp_path, capsys):
    """Return the note, the options that it names, and the last frame's left line."""

    def run(pictures, *options):
        if len(pictures) == 1:
            cv2.imwrite(str(source := tmp_path / "road.png"), pictures[0])
        else:
            source = film(tmp_path / "road.mp4", pictures)
        assert main(["replay", str(source), "--fov", "70", "--out", str(tmp_path), *options]) == 0
        note = capsys.readouterr().err.rpartition("beampilot: ")[2]
        named = {name: float(value) for name, value in re.findall(r"--(\w+) (-?[\d.]+)", note)}
        frame = json.loads((tmp_path / "frames.jsonl").read_text().splitlines()[-1])
        return note, named, np.array(frame["left"]["points"]).T

    return run


@pytest.mark.parametrize(("pitch", "yaw", "height"), [(14, -3, 1.9), (-9, 5, 1.2)])
def test_one_picture_gives_all_three(picture, replay, pitch, yaw, height):
    note, named, left = replay([picture(pitch, yaw, height)])
    assert (named["pitch"], named["yaw"]) == pytest.approx((pitch, yaw), abs=0.6)
    assert named["height"] == pytest.approx(height, rel=0.1) and "3.6 m wide" in note
    assert np.interp(15, *left) == pytest.approx(1.4, abs=0.2)


def test_a_video_may_begin_in_the_dark_and_a_given_height_is_obeyed(picture, replay):
    _, named, left = replay([BLACK] * 2 + [picture(7, 2, 1.5)] * 3, "--height", "3")
    assert named == pytest.approx({"pitch": 7, "yaw": 2}, abs=0.6)
    assert np.interp(15, *left) == pytest.approx(2.8, abs=0.35)


def test_a_measured_cameras_one_picture_keeps_the_cars_heading(picture, replay):
    note, named, left = replay([picture(5, 3, 1.3)], "--pitch", "5", "--height", "1.3")
    assert note.startswith("assuming --yaw 0") and named == pytest.approx({"yaw": 3}, abs=0.6)
    assert np.interp(20, *left) == pytest.approx(1.4 - 20 * math.tan(math.radians(3)), abs=0.25)


def test_the_replay_node_estimates_it_too(picture, tmp_path):
    video = film(tmp_path / "road.mp4", [picture(7, 2, 1.5)] * 2)
    replay = VideoReplay(video, ReplayOptions("", None, ["camera.fov_deg=70"]), tmp_path)
    mounts = []
    replay.stack.watch(topics.CAMERA_MOUNT, mounts.append)
    list(replay.run())
    assert np.degrees([mounts[-1].pitch, mounts[-1].yaw]) == pytest.approx((7, 2), abs=0.6)
    assert mounts[-1].height == pytest.approx(1.5, rel=0.1)


def test_with_no_road_it_says_what_it_assumes(replay):
    note, named, _ = replay([BLACK], "--pitch", "3")
    assert note.startswith("found no lane") and named == {"yaw": 0, "height": 1.22}


@pytest.mark.parametrize("length", [4, 100])
def test_a_sample_is_spread_over_a_video_of_any_length(tmp_path, length):
    path = tmp_path / "long.avi"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 64))
    for _ in range(10 * length):
        video.write(BLACK[:64, :64])
    video.release()
    with open_source(path, sample=4) as source:
        times = [frame.time for frame in source.frames]
    assert times == pytest.approx(np.arange(4) * length / 4, abs=0.11)
