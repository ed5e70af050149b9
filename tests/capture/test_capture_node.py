"""The capture node on simulated time, with pictures handed to it."""

import math
from collections import defaultdict

import cv2
import numpy as np
import pytest

from beampilot_beam_bridge.capture import node
from beampilot_beam_bridge.capture.source import Picture, Rect, window_hidden
from beampilot_core import msgs, topics
from beampilot_core.lockstep import Lockstep
from beampilot_core.pictures import from_image, lens_of
from beampilot_core.stamps import header, seconds
from beampilot_core.warp import split_views

NARROW, WIDE = math.radians(25.698), math.radians(93.62)
SPOT = (30.0, 2.0, 1.2)  # m ahead of the lens, to its left, and below it


def rendered(width, height, fov=NARROW):
    """Return what a game would draw of a red ball at `SPOT`, in BGRA."""
    pixels = np.zeros((height, width, 4), np.uint8)
    pixels[: height // 4, :, 1] = 20
    scale = height / 2 / math.tan(fov / 2) / SPOT[0]
    centre = (width / 2 - 0.5 - scale * SPOT[1], height / 2 - 0.5 + scale * SPOT[2])
    rows, columns = np.ogrid[:height, :width]
    inside = 0.4 * scale - np.hypot(columns - centre[0], rows - centre[1])
    pixels[..., 2] = 255 * (inside + 0.5).clip(0, 1)
    return pixels


class Rig(Lockstep):
    def __init__(self):
        super().__init__([node.Capture()])
        self.picture, self.car = Picture.whole(rendered(640, 360)), {}
        self.heard = defaultdict(list)
        for topic in node.Capture.writes:
            self.watch(topic, self.heard[topic].append)

    def grab(self):
        if isinstance(self.picture, Exception):
            raise self.picture
        return self.picture

    def close(self):
        pass

    def confirm(self, fov=NARROW, active=True):
        mount = msgs.CameraMount(2.0, 1.4)
        self.publish(topics.GAME_CAMERA, msgs.GameCamera(active, fov == WIDE, fov, mount))

    def run(self, duration):
        for _ in range(round(duration * 100)):
            self.publish(topics.CAR_STATE, msgs.CarState(header(self.now, ""), **self.car))
            self.step()

    def told(self):
        last = (self.heard[topics.NOTICES] or [msgs.Notices()])[-1]
        assert all(gate.camera and gate.remedy for gate in last.gates)
        return [each.name for each in (*last.gates, *last.alerts)]


@pytest.fixture
def rig(monkeypatch):
    made = Rig()
    monkeypatch.setattr(node, "open_source", lambda way, title: made)
    with made:
        yield made


@pytest.mark.parametrize("fov", [NARROW, WIDE])
@pytest.mark.parametrize(
    ("width", "height", "left", "top"),
    [
        (1920, 1080, 0, 0),
        (2560, 1080, 0, 0),
        (1023, 767, 0, 0),
        (900, 1000, 0, 0),
        (1920, 1080, 301, 203),
    ],
)
def test_the_world_is_in_the_same_place_whatever_the_windows_shape(
    rig, fov, width, height, left, top
):
    rig.picture = Picture(
        rendered(width, height, fov)[top:, left:], Rect(-left, -top, width, height)
    )
    rig.confirm(fov)
    rig.run(0.01)
    ahead, aside, below = SPOT
    luma, _, _ = split_views(from_image(rig.heard[topics.VIEWS][0]))
    for view, (focal, horizon) in zip(luma, [(910, 47.6), (455, 151.8)], strict=True):
        view = cv2.subtract(view, 16)  # black
        view[: round(horizon)] = 0  # the sky
        ball = cv2.moments(view)
        expected = (horizon + focal * below / ahead, 256 - focal * aside / ahead)
        assert (ball["m01"] / ball["m00"], ball["m10"] / ball["m00"]) == pytest.approx(
            expected, abs=0.3
        )
        assert math.sqrt(ball["mu20"] / ball["mu02"]) == pytest.approx(1, abs=0.02)  # still round

    lens = lens_of(rig.heard[topics.CAMERA_INFO][0])
    preview = cv2.imdecode(rig.heard[topics.PREVIEW][0].data, cv2.IMREAD_COLOR)
    assert preview.shape[:2] == (lens.height, lens.width)
    assert 480 <= lens.width <= 640
    expected = (lens.cy + lens.fy * below / ahead, lens.cx - lens.fx * aside / ahead)
    assert np.argwhere(preview[..., 2] > 128).mean(axis=0) == pytest.approx(expected, abs=0.7)
    assert rig.told() == ["window_off_screen"] * bool(left)


def test_nothing_is_captured_until_the_driving_camera_is_confirmed(rig):
    rig.run(0.1)
    rig.confirm(active=False)
    rig.run(0.1)
    assert not any(rig.heard.values())
    rig.confirm()
    assert [(m.forward, m.height) for m in rig.heard[topics.CAMERA_MOUNT]] == [(2.0, 1.4)]
    assert rig.heard[topics.TF_STATIC][0].transforms[0].transform.translation.z == 1.4


def test_pictures_come_at_20_hz_with_their_capture_time_and_never_in_a_burst(rig):
    rig.picture = Picture.whole(rig.picture.pixels, age=0.012)
    rig.run(1.0)
    rig.confirm()
    rig.run(0.12)
    for late in (1.4, 1.401, 1.402):  # as an executor makes up for lost time
        rig.daemons[0].capture(late)
    rig.run(0.01)
    stamps = [seconds(views.header.stamp) for views in rig.heard[topics.VIEWS]]
    assert stamps == pytest.approx([0.988, 1.038, 1.088, 1.388])


@pytest.mark.parametrize(
    ("gate", "picture"),
    [
        ("window_hidden", window_hidden()),
        ("picture_blank", Picture.whole(np.full((360, 640, 4), (0, 135, 0, 255), np.uint8))),
        ("window_too_small", Picture.whole(np.zeros((1, 1, 4), np.uint8))),
        ("road_out_of_view", Picture(rendered(640, 360)[:200], Rect(0, 0, 640, 360))),
    ],
)
def test_a_bad_picture_is_withheld_and_named_before_the_model_goes_stale(rig, gate, picture):
    good = rig.picture
    rig.confirm()
    rig.run(0.01)
    rig.picture = picture
    rig.run(0.1)
    assert rig.told() == []  # a hiccup
    rig.run(0.1)
    assert (rig.told(), len(rig.heard[topics.VIEWS])) == ([gate], 1)
    rig.run(2.0)
    assert np.diff([seconds(n.header.stamp) for n in rig.heard[topics.NOTICES]]).max() < 0.3
    rig.picture = good
    rig.run(0.05)
    assert (rig.told(), len(rig.heard[topics.VIEWS])) == ([], 2)


@pytest.mark.parametrize(
    ("car", "gates", "pictures"),
    [
        ({"speed": 20.0}, ["picture_frozen"], 1),
        ({"speed": 20.0, "paused": True}, [], 6),
        ({}, [], 6),
    ],
)
def test_an_unchanging_picture_is_frozen_only_if_the_car_moves(rig, car, gates, pictures):
    rig.car = car
    rig.confirm()
    rig.run(0.3)
    assert (rig.told(), len(rig.heard[topics.VIEWS])) == (gates, pictures)


def test_a_resize_is_mentioned_and_the_lens_follows(rig):
    rig.confirm()
    rig.run(0.05)
    rig.picture = Picture.whole(rendered(400, 300))
    rig.run(0.05)
    assert rig.told() == ["window_resized"]
    # comma's narrow lens: 2648 px of focal length for 1208 px of height.
    assert rig.heard[topics.CAMERA_INFO][-1].k[0] == pytest.approx(2648 * 300 / 1208, rel=1e-4)
    rig.run(3.1)
    assert rig.told() == []
