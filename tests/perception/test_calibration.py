"""The calibration, with a camera over a textured plane whose geometry is OpenCV's and not ours."""

import json
import math
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from beampilot.k7_graph import K7Sources, k7_graph
from beampilot_core import msgs, topics
from beampilot_core.camera import Lens, Mount
from beampilot_core.camera_node import CameraNode
from beampilot_core.daemon import every
from beampilot_core.lockstep import Lockstep
from beampilot_core.stamps import header
from beampilot_perception.calibration.calibrator import Calibrator
from beampilot_perception.calibration.flow import Sighting
from beampilot_perception.calibration.node import Calibration, CalibrationSettings

LEARNING, CALIBRATED, MOVED, INVALID = range(4)
SAMPLE = Path(__file__).with_name("saved_calibration")  # as format 1 was written; never change it
LENS = Lens.from_fov(448, 252, math.radians(60))
FORWARD, TEXEL = 0.9, 0.04  # m
NOISE = np.random.default_rng(0).uniform(0, 255, (1024, 1024))
GROUND = cv2.normalize(
    cv2.GaussianBlur(NOISE, (0, 0), 4), None, 60, 160, cv2.NORM_MINMAX, cv2.CV_8U
)


def turned(x=0.0, y=0.0, z=0.0):
    return cv2.Rodrigues(np.array([x, y, z]))[0]


def k7(trusted=False, name="K7 board", **mount):
    given = msgs.CameraMount(FORWARD, **{"height": 1.22} | mount)
    return msgs.CameraSetup(name, given, trusted, limited=True)


class Car(CameraNode):
    """Drives round a circle, with a bonnet and the back of a lorry fixed in its picture."""

    name = "camera"
    writes = (*CameraNode.writes, topics.ODOMETRY)

    def __init__(self, setup, pitch=0.0, yaw=0.0, height=1.22, speed=20.0, radius=400.0):
        super().__init__()
        self.setup, self.height, self.speed, self.radius = setup, height, speed, radius
        self.axes = turned(z=math.radians(yaw)) @ turned(y=math.radians(pitch))

    def start(self, now):
        self.set_up(now, self.setup)

    @every(0.05)
    def drive(self, now):
        rate = self.speed / self.radius
        twist = msgs.Twist(msgs.Vector3(self.speed), msgs.Vector3(z=rate))
        odometry = msgs.Odometry(header(now, ""), twist=msgs.TwistWithCovariance(twist))
        self.publish(topics.ODOMETRY, odometry)
        body = turned(z=rate * now)
        place = body @ (FORWARD, -self.radius, self.height)
        optical = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]) @ (body @ self.axes).T
        plane = LENS.matrix @ optical @ np.column_stack([(TEXEL, 0, 0), (0, TEXEL, 0), -place])
        picture = cv2.warpPerspective(GROUND, plane, (448, 252), borderMode=cv2.BORDER_REFLECT)
        picture[232:], picture[60:165, 190:260] = GROUND[:20, :448], GROUND[:105, :70]
        self.publish_picture(now, cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR), LENS)


class Rig(Lockstep):
    def __init__(self, car, folder=""):
        super().__init__([car, Calibration(CalibrationSettings(str(folder)))])
        self.learned, self.mounts = [], []
        self.watch(topics.CALIBRATION, self.learned.append)
        self.watch(topics.CAMERA_MOUNT, self.mounts.append)

    def _ends_run(self, daemon, error):
        return True  # or a node that had failed would pass for one that had learned nothing

    def run(self, duration):
        for _ in range(round(duration * 100)):
            self.step()
        return self.learned[-1]


def degrees(mount):
    return math.degrees(mount.pitch), math.degrees(mount.yaw)


def test_a_new_camera_far_off_is_learned_saved_and_known_at_the_next_start(tmp_path):
    with Rig(Car(k7(), pitch=8, yaw=-2, height=1.45), tmp_path) as rig:
        assert rig.run(3).state == LEARNING and 0 < rig.learned[-1].progress < 1
        assert not list(tmp_path.iterdir())
        assert rig.run(7).state == CALIBRATED
        assert len(list(tmp_path.iterdir())) == 1  # at once, for a car is switched off unannounced
    assert degrees(rig.mounts[-1]) == pytest.approx((8, -2), abs=0.15)
    assert rig.mounts[-1].height == pytest.approx(1.45, rel=0.03)
    with Rig(Car(k7()), tmp_path) as again:
        assert (again.learned[-1].state, again.mounts[-1].pitch) == (
            CALIBRATED,
            rig.mounts[-1].pitch,
        )
    for other in (k7(name="K7 /dev/video0"), k7(pitch=0.1)):
        with Rig(Car(other), tmp_path) as rig:
            assert rig.learned[-1].state == LEARNING


def test_a_trusted_camera_is_corrected_in_small_steps_and_stays_calibrated():
    with Rig(Car(k7(trusted=True), pitch=-3, yaw=3, speed=7, radius=-60)) as rig:
        rig.run(7)
    assert {learned.state for learned in rig.learned} == {CALIBRATED}
    angles = np.array([degrees(mount) for mount in rig.mounts])
    assert angles[-1] == pytest.approx((-3, 3), abs=0.15)
    assert abs(np.diff(angles, axis=0)).max() < 0.2


@pytest.mark.parametrize("speed", [2.0, -8.0])
def test_nothing_is_learned_at_a_crawl_or_in_reverse(speed):
    with Rig(Car(k7(), pitch=2, speed=speed)) as rig:
        assert rig.run(1.5).progress == 0


@pytest.mark.parametrize("view", ["frozen", "noise", "black"])
def test_nothing_is_learned_from_a_picture_that_shows_no_moving_road(view):
    car, rng = Car(k7()), np.random.default_rng(1)
    still = cv2.cvtColor(GROUND[:252, :448], cv2.COLOR_GRAY2BGR) * (view == "frozen")
    show = car.publish_picture
    car.publish_picture = lambda now, _, lens: show(
        now, rng.integers(0, 40, still.shape, np.uint8) if view == "noise" else still, lens
    )
    with Rig(car) as rig:
        assert rig.run(3).progress < 0.1
    assert len(rig.mounts) == 1


def test_the_first_format_opens_and_a_reset_withdraws_it_unless_engaged(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "saved")
    with Rig(Car(k7()), folder) as rig:
        learned = rig.learned[-1]
        assert (learned.state, learned.height, learned.pitch, learned.yaw) == (
            1,
            1.31,
            0.035,
            -0.012,
        )
        for state, allowed in ((msgs.DriveStatus.ENGAGED, False), (msgs.DriveStatus.OFF, True)):
            rig.publish(topics.STATUS, msgs.DriveStatus(state=state))
            assert rig.call(topics.RESET_CALIBRATION, msgs.TriggerRequest()).success == allowed
            assert rig.mounts[-1].pitch == (0.0 if allowed else 0.035)
    with Rig(Car(k7()), folder) as rig:
        assert rig.learned[-1].state == LEARNING


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("}", "", "is unusable"),
        ("1.31", "NaN", "height is nan"),
        ("0.035", "35", "pitch is 35"),
        ('"yaw"', '"jaw"', "'yaw' is missing"),
        ('"format": 1', '"format": 2', "upgrade it"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_kept(tmp_path, old, new, cause):
    (path,) = shutil.copytree(SAMPLE, tmp_path / "saved").iterdir()
    path.write_text(text := path.read_text().replace(old, new))
    with Rig(Car(k7()), path.parent) as rig:
        assert rig.learned[-1].state == LEARNING and cause in rig.daemons[1].health(0).message
    assert [kept.read_text() for kept in path.parent.iterdir()] == [text]


def test_a_replay_has_nowhere_to_save(tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "v.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 20, (64, 64))
    video.write(np.zeros((64, 64, 3), np.uint8))
    video.release()
    graph = k7_graph(K7Sources(str(tmp_path / "v.avi"), "can.log"))
    graph.set("camera", {"fov_deg": 60})
    kind = graph.named("camera")
    camera = kind(kind.interface().settings(**graph.values[kind]))
    camera.stop()
    assert (camera.setup().camera, graph.values[Calibration]["folder"]) == ("", "")


def test_a_camera_that_moved_is_not_calibrated_at_the_next_start_either(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "saved")
    with Rig(Car(k7(), pitch=-1.5, height=1.31), folder) as rig:
        assert rig.run(5.5).state == MOVED
    with Rig(Car(k7()), folder) as rig:
        assert rig.learned[-1].state == LEARNING
    assert json.loads(next(folder.iterdir()).read_text())["values"]["pitch"] == 0.035


def test_a_hard_knock_is_found_though_the_flow_is_lost(tmp_path):
    with Rig(Car(k7(), pitch=11, yaw=-3), shutil.copytree(SAMPLE, tmp_path / "saved")) as rig:
        assert rig.run(8).state == MOVED


@pytest.mark.parametrize("lane", [False, True])
def test_a_camera_turned_off_the_road_starts_again_unless_a_lane_is_seen(
    tmp_path, monkeypatch, lane
):
    monkeypatch.setattr("beampilot_perception.calibration.node.BLIND", 15)
    folder = shutil.copytree(SAMPLE, tmp_path / "saved")
    lines = [msgs.Curve(probability=float(lane))] * 4
    with Rig(Car(k7(), pitch=-7), folder) as rig:
        for _ in range(25):
            rig.publish(topics.MODEL, msgs.ModelOutput(header(rig.now, ""), lane_lines=lines))
            learned = rig.run(0.2)
    assert (learned.state, learned.pitch) == ((CALIBRATED, 0.035) if lane else (MOVED, 0.0))
    with Rig(Car(k7()), folder) as rig:
        assert rig.learned[-1].state == (CALIBRATED if lane else LEARNING)


def show(calibrator, count, pitch=0.0, yaw=0.0, height=1.22, scatter=0.2, accel=(0.0, 0.0)):
    """Return the states that so many sightings lead through."""
    rng, states = np.random.default_rng(count), []
    for _ in range(count):
        angles = np.radians(rng.normal((pitch, yaw), scatter))
        values = np.append(angles, rng.normal(math.log(height), 0.02))
        calibrator.update(Sighting(values, np.array([0.002, 0.002, 0.02])), np.array(accel))
        states += [calibrator.state] * (calibrator.state not in states[-1:])
    return states


def test_a_mounting_that_is_right_is_left_exactly_alone():
    calibrator = Calibrator(k7(trusted=True))
    show(calibrator, 60, yaw=0.4, accel=(0.0, 2.5))  # its tyres slip more than was thought
    show(calibrator, 100, pitch=0.05, height=1.24)
    assert calibrator.mount == Mount(1.22) and calibrator.settled


def test_an_exact_height_is_kept():
    calibrator = Calibrator(msgs.CameraSetup("", msgs.CameraMount(0, 1.4), True, exact_height=True))
    show(calibrator, 50, pitch=1, height=1.9)
    assert (calibrator.mount.height, degrees(calibrator.mount)[0]) == (
        1.4,
        pytest.approx(1, abs=0.1),
    )


@pytest.mark.parametrize(
    ("pitch", "states"), [(1.2, [CALIBRATED]), (3, [CALIBRATED, MOVED, CALIBRATED])]
)
def test_a_small_move_is_followed_and_a_large_one_starts_it_again(pitch, states):
    calibrator = Calibrator(k7(), saved=Mount(1.22))
    show(calibrator, 150)
    assert show(calibrator, 8, pitch=5) + show(calibrator, 30) == [CALIBRATED] * 2  # a ramp
    assert degrees(calibrator.mount)[0] == pytest.approx(0, abs=0.1)
    assert show(calibrator, 60, pitch=pitch) == states
    assert degrees(calibrator.mount)[0] == pytest.approx(pitch, abs=0.1)


@pytest.mark.parametrize(
    ("height", "states"), [(1.35, [CALIBRATED]), (1.7, [CALIBRATED, MOVED, CALIBRATED])]
)
def test_so_is_a_change_of_height_alone(height, states):
    calibrator = Calibrator(k7(), saved=Mount(1.22))
    show(calibrator, 100)
    assert show(calibrator, 60, height=height) == states
    assert calibrator.mount.height == pytest.approx(height, rel=0.02)


def test_scattered_sightings_never_calibrate():
    assert show(Calibrator(k7()), 300, scatter=2.0) == [LEARNING]


@pytest.mark.parametrize(
    ("pitch", "yaw", "state"),
    [
        (9.5, 3.7, CALIBRATED),
        (-5, -3.7, CALIBRATED),
        (10, 0, INVALID),
        (-5.5, 0, INVALID),
        (0, -4.2, INVALID),
    ],
)
def test_a_k7s_camera_must_point_within_openpilots_limits(pitch, yaw, state):
    assert show(Calibrator(k7()), 50, pitch, yaw) == [LEARNING, state]
