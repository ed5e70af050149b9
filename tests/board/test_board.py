"""The MaixPy bridge and the nodes on its other side, against the stand-in for MaixPy."""

import itertools
import math
import subprocess
import sys

import numpy as np
import pytest

from beampilot_benches.board.maix import Vector3f
from beampilot_core import msgs, topics
from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_core.pictures import to_image
from beampilot_core.stamps import header, seconds
from beampilot_vehicle_k7.board.board import Board, BoardSettings
from beampilot_vehicle_k7.board.mailbox import Mailbox
from beampilot_vehicle_k7.camera.board_camera import BoardCamera
from beampilot_vehicle_k7.camera.mounting import CameraSettings


@pytest.fixture
def board(make_bridge, clock, tmp_path):
    """The two nodes, with `run` to advance them and the bridge together."""
    mounted = CameraSettings(str(tmp_path), height=1.2, pitch_deg=0.0, yaw_deg=0.0)
    with Lockstep([BoardCamera(mounted), Board(BoardSettings(str(tmp_path)))]) as host:
        host.bridge, host.heard = None, {topic: [] for topic in topics.TOPICS}
        for topic, messages in host.heard.items():
            host.watch(topic, messages.append)

        def run(duration, bridged=True):
            host.bridge = host.bridge or make_bridge()
            for _ in range(round(duration * 100)):
                if bridged:
                    host.bridge.poll()
                clock.now += 0.01
                host.step()

        host.run = run
        yield host


def test_pictures_arrive_at_20_hz_in_colour_and_stamped_when_exposed(board, hardware):
    hardware.film = itertools.repeat(bytes([255, 0, 0]) * (864 * 486))
    board.run(0.5)
    views = board.heard[topics.VIEWS]
    assert len(views) == 10
    assert seconds(views[0].header.stamp) == pytest.approx(-0.01 - 0.043)
    assert views[0].data[0] == 41  # BT.601's luma of pure blue
    lens = board.daemons[0].lens(864, 486)
    assert math.degrees(2 * math.atan(lens.width / 2 / lens.fx)) == pytest.approx(80.6, abs=0.1)


def test_a_dead_bridge_closes_a_gate_until_another_starts(board):
    board.publish(
        topics.CALIBRATION, msgs.Calibration(state=msgs.Calibration.CALIBRATED, height=1.2)
    )
    board.run(0.2)
    board.run(0.7, bridged=False)
    assert len(board.heard[topics.VIEWS]) == 4
    assert [gate.name for gate in board.heard[topics.NOTICES][-1].gates] == ["camera_silent"]
    board.bridge = None
    board.run(0.2)
    assert board.heard[topics.NOTICES][-1].gates == []


def test_the_screen_shows_the_hud_and_its_loss_is_shown_and_sounded_once(board, hardware):
    picture = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    board.publish(topics.HUD, to_image(picture, header(0, "")))
    board.run(0.9)
    assert (hardware.shown.width(), hardware.shown.to_bytes()) == (640, picture.tobytes())
    assert not hardware.played
    board.run(3)
    assert len(hardware.played) == 2 * 48_000
    assert hardware.shown.words == ["No HUD. Drive by hand."]
    assert not any(hardware.shown.to_bytes())


def test_a_sound_is_played_whole_and_a_new_one_cuts_it_off(board, hardware):
    first = np.arange(24_000, dtype=np.int16)
    board.publish(topics.SOUND, msgs.Sound("first", 48_000, first))
    board.run(0.5)
    assert hardware.played == first.tobytes()
    hardware.played.clear()
    board.publish(topics.SOUND, msgs.Sound("first", 48_000, first))
    board.run(0.05)
    board.publish(topics.SOUND, msgs.Sound("second", 48_000, np.full(100, -1, np.int16)))
    board.run(0.5)
    assert hardware.played.endswith(b"\xff" * 200)
    assert len(hardware.played) < first.nbytes / 2


def test_a_finger_held_down_is_one_tap(board, hardware):
    for hardware.finger in (True, False, True):
        board.run(0.1)
    assert len(board.heard[topics.TAP]) == 2


def test_the_imu_comes_at_50_hz_in_si_units(board, hardware):
    hardware.turn = Vector3f(0.0, 0.0, 90.0)
    board.run(0.2)
    readings = board.heard[topics.BOARD_IMU]
    assert len(readings) == 10
    assert readings[0].angular_velocity.z == pytest.approx(math.pi / 2)
    assert readings[0].linear_acceleration.z == 9.81


@pytest.mark.parametrize("device", ["Display", "TouchScreen", "Player", "IMU"])
@pytest.mark.parametrize("working_for", [0.0, 0.05])
def test_the_camera_goes_on_without_any_other_device(board, hardware, caplog, device, working_for):
    if working_for:
        board.run(working_for)
    hardware.broken.add(device)
    board.publish(topics.HUD, to_image(np.zeros((480, 640, 3), np.uint8), header(0, "")))
    board.publish(topics.SOUND, msgs.Sound("", 48_000, np.ones(10, np.int16)))
    board.run(0.2 - working_for)
    assert len(board.heard[topics.VIEWS]) == 4
    assert caplog.text.count("going on without") == 1


def test_a_broken_camera_ends_the_bridge_once_the_driver_has_been_told(board, hardware):
    board.run(0.01)
    hardware.broken.add("Camera")
    board.run(1)
    board.publish(topics.SOUND, msgs.Sound("take_control", 48_000, np.ones(10, np.int16)))
    board.run(2.5)
    assert len(hardware.played) == 20
    with pytest.raises(RuntimeError, match="Camera failed"):
        board.run(1)


def test_the_board_reports_its_addresses(tmp_path, monkeypatch):
    from socket import AF_INET, AF_INET6
    from types import SimpleNamespace as Address

    found = {
        "lo": [Address(family=AF_INET, address="127.0.0.1")],
        "wlan0": [Address(family=AF_INET, address="192.0.2.7")],
        "usb0": [Address(family=AF_INET6, address="fe80::1")],
    }
    monkeypatch.setattr("psutil.net_if_addrs", lambda: found)
    monkeypatch.setattr("socket.gethostname", lambda: "maixcam2")
    values = Board(BoardSettings(str(tmp_path))).health(0).values
    assert values == {"host": "maixcam2", "wlan0": "192.0.2.7", "usb0": "not connected"}


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot use .*file"):
        Board(BoardSettings(str(tmp_path / "file")))


def test_a_letter_is_taken_once_and_never_when_old(tmp_path, clock):
    writer, reader = Mailbox(tmp_path / "box"), Mailbox(tmp_path / "box")
    assert reader.take() is None
    writer.put(b"one")
    assert (bytes(reader.take().data), reader.take()) == (b"one", None)
    clock.now += 1
    writer.put(b"two")
    clock.now += 1
    assert reader.take() is None


def test_the_bridge_needs_only_maixpy_and_the_standard_library():
    import beampilot_vehicle_k7

    script = (
        "import sys, unittest.mock; sys.modules['maix'] = unittest.mock.Mock();"
        f" sys.path.append({beampilot_vehicle_k7.__path__[0]!r} + '/..');"
        " import beampilot_vehicle_k7.board.bridge"
    )
    assert subprocess.run([sys.executable, "-I", "-S", "-B", "-c", script]).returncode == 0
