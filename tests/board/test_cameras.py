"""The calibration gates, and the V4L2 camera against a stand-in for OpenCV's capture."""

import math

import cv2
import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_core.pictures import lens_of
from beampilot_core.stamps import seconds
from beampilot_vehicle_k7.camera.mounting import CameraSettings
from beampilot_vehicle_k7.camera.usb_camera import UsbCamera

MOUNTED = {"height": 1.25, "pitch_deg": 2.0, "yaw_deg": -1.0}
CALIBRATED = msgs.Calibration(state=msgs.Calibration.CALIBRATED, height=1.3, pitch=0.05)


class Capture:
    """A 30 Hz camera whose frames take 40 ms to arrive. Time passes in `grab`."""

    def __init__(self, clock):
        self.clock, self.plugged, self.opened, self.asked = clock, True, False, {}
        self.exposed = 0.0

    def open(self, source, api):
        self.opened = self.plugged and api == cv2.CAP_V4L2
        return self.opened

    def isOpened(self):  # noqa: N802
        return self.opened

    def release(self):
        self.opened = False

    def set(self, key, value):
        self.asked[key] = value

    def grab(self):
        self.clock.now = (math.floor(self.clock.now * 30 + 1e-6) + 1) / 30
        self.exposed = self.clock.now - 0.04
        return self.plugged

    def get(self, key):
        return {cv2.CAP_PROP_POS_MSEC: 1000 * self.exposed}[key]

    def retrieve(self):
        size = (self.asked[cv2.CAP_PROP_FRAME_HEIGHT], self.asked[cv2.CAP_PROP_FRAME_WIDTH], 3)
        return True, np.zeros(size, np.uint8)


@pytest.fixture
def usb(monkeypatch, clock, tmp_path, wired):
    device = Capture(clock)
    monkeypatch.setattr(cv2, "VideoCapture", lambda: device)

    def make(learned=CALIBRATED, **settings):
        camera = UsbCamera(
            CameraSettings(str(tmp_path), image_width=640, image_height=360, **settings)
        )
        heard = wired(camera)
        camera.start(clock.now)
        if learned:
            camera.receive(clock.now, topics.CALIBRATION, learned)

        def run(duration):
            end = clock.now + duration - 1e-6
            while (now := clock.now) < end:
                camera.capture(now)
                clock.now = max(clock.now, now + 0.01)
                camera.report_gates(clock.now)
            return [gate.name for gate in heard[topics.NOTICES][-1].gates]

        return run, heard, device

    return make


def test_a_30_hz_camera_gives_20_hz_stamped_by_its_driver(usb):
    run, heard, _ = usb(fov_deg=90.0, **MOUNTED)
    assert run(2) == []
    stamps = np.array([seconds(views.header.stamp) for views in heard[topics.VIEWS]])
    assert len(stamps) == 40
    assert (stamps + 0.04) * 30 == pytest.approx(((stamps + 0.04) * 30).round(), abs=1e-4)
    assert lens_of(heard[topics.CAMERA_INFO][0]).fx == pytest.approx(320)
    assert heard[topics.CAMERA_MOUNT][0].pitch == pytest.approx(0.0349, abs=1e-4)


def test_it_follows_the_calibration_in_its_mount_and_in_tf(usb):
    _, heard, _ = usb(fov_deg=90.0, **MOUNTED)
    mount, (level, turned, _) = (
        heard[topics.CAMERA_MOUNT][-1],
        heard[topics.TF_STATIC][-1].transforms,
    )
    assert (mount.forward, mount.height, mount.pitch, mount.yaw) == (0.9, 1.3, 0.05, 0.0)
    assert level.transform.translation.z == 1.3
    assert turned.transform.rotation.y == pytest.approx(math.sin(0.025))


@pytest.mark.parametrize(
    ("learned", "said"),
    [
        (None, "calibration_missing: the camera's calibration is 0% done"),
        (
            msgs.Calibration(progress=0.4),
            "calibration_missing: the camera's calibration is 40% done",
        ),
        (
            msgs.Calibration(state=2, progress=0.5),
            "camera_moved: the camera has moved; calibration is 50%",
        ),
        (
            msgs.Calibration(state=3, pitch=0.18),
            "calibration_invalid: camera pitch is 10.3 degrees",
        ),
        (msgs.Calibration(state=3, yaw=-0.07), "calibration_invalid: camera yaw is -4.0 degrees"),
    ],
)
def test_a_given_mounting_is_not_driven_by_until_it_is_calibrated(usb, learned, said):
    run, heard, _ = usb(learned, fov_deg=90.0, **MOUNTED)
    run(0.2)
    (gate,) = heard[topics.NOTICES][-1].gates
    assert f"{gate.name}: {gate.text}".startswith(said) and gate.grace == 3.0


def test_an_unplugged_camera_closes_a_gate_and_comes_back(usb):
    run, _, device = usb(fov_deg=90.0, **MOUNTED)
    run(0.2)
    device.plugged = False
    assert run(1.5) == ["camera_silent"]
    device.plugged = True
    assert run(1.2) == []


def test_an_unknown_lens_shows_pictures_and_refuses_to_drive(usb):
    run, heard, _ = usb(**MOUNTED)
    assert run(0.2) == ["calibration_missing"]
    assert "calibration or fov_deg" in heard[topics.NOTICES][-1].gates[0].remedy
    assert heard[topics.PREVIEW]


def test_a_calibration_file_gives_the_lens(usb, tmp_path):
    (file := tmp_path / "camera.yaml").write_text(
        "{image_width: 1280, image_height: 720, distortion_coefficients: {data: [0, 0, 0, 0, 0]},"
        " camera_matrix: {data: [900, 0, 639.5, 0, 900, 359.5, 0, 0, 1]}}"
    )
    run, heard, _ = usb(calibration=str(file), **MOUNTED)
    assert run(0.2) == []
    assert lens_of(heard[topics.CAMERA_INFO][0]).fx == pytest.approx(450)
    with pytest.raises(InputError, match="not both"):
        usb(calibration=str(file), fov_deg=60.0)


def test_real_opencv_takes_something_that_is_no_camera_for_a_silent_one(tmp_path):
    (tmp_path / "video0").touch()
    camera = UsbCamera(CameraSettings(str(tmp_path / "video0")))
    with Lockstep([camera]) as host:
        host.step()
    assert camera.health(0).message == f"no pictures come from {tmp_path / 'video0'}"
