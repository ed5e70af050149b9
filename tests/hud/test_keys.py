"""The window's keys, from SDL's events to the simulated car. One test uses a real X server."""

import os
import shutil
import subprocess
import time

import pytest

from beampilot.drive import Drive
from beampilot.graph import add_window, sim_graph
from beampilot_core import msgs, topics
from beampilot_core.msgs import DriveStatus
from beampilot_hud.hud import Hud
from beampilot_hud.window import Window

pygame = pytest.importorskip("pygame", reason="the window extra is not installed")


class Desk(Drive):
    def __init__(self, scenario, via="", **hud):
        graph = sim_graph(scenario, via=via)
        graph.add(Hud, **hud)
        add_window(graph)
        super().__init__(graph)
        self.car = self.simulator.car
        (self.window,) = (daemon for daemon in self.daemons if isinstance(daemon, Window))
        for topic, name in ((topics.STATUS, "status"), (topics.HUD, "image")):
            self.watch(topic, lambda message, name=name: setattr(self, name, message))

    def wait(self, seconds):
        for _ in range(round(100 * seconds)):
            self.step()

    def post(self, kind, name):
        pygame.event.post(pygame.event.Event(kind, key=pygame.key.key_code(name)))

    def hold(self, name, seconds=0.04, then=0.2):
        self.post(pygame.KEYDOWN, name)
        self.wait(seconds)
        self.post(pygame.KEYUP, name)
        self.wait(then)


@pytest.fixture
def desk(scenario_file, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")

    def make(speed=20, via="", vehicle="sedan", **hud):
        ego = {"vehicle": vehicle, "lane": 1, "speed": speed, "set_speed": 20}
        small = {"width": 320, "height": 180, "fit_window": False}
        monkeypatch.setattr("beampilot_hud.window.FIRST_WIDTH", 320)
        return Desk(scenario_file(road={"lanes": 4}, ego=ego), via, **small | hud)

    return make


@pytest.mark.parametrize(
    ("units", "speeds"),
    [("km/h", [75 / 3.6, 80 / 3.6, 75 / 3.6]), ("mph", [22.352, 24.587, 22.352])],
)
def test_the_set_speed_goes_in_round_steps_of_the_huds_units(desk, units, speeds):
    with desk(units=units) as drive:
        drive.wait(0.5)
        for key, speed in zip("==-", speeds, strict=True):
            drive.hold(key, then=0.06)
            assert drive.status.set_speed == pytest.approx(speed, abs=0.001)


@pytest.mark.parametrize("via", ["", "beamng"])
def test_cancel_drive_by_hand_and_engage_again(desk, via):
    if via:
        pytest.importorskip("lupa")
    with desk(via=via) as drive:
        drive.wait(1.2)
        drive.hold("c")
        assert drive.status.state == DriveStatus.OFF
        drive.hold("up", 1.5)
        assert drive.car.body.speed > 21
        drive.hold("e", then=0.5)
        assert drive.status.state == DriveStatus.ENGAGED
        drive.hold("left", 0.5, then=1.0)
        assert drive.status.cause == "the driver is steering" and drive.car.body.yaw > 0.02
        assert abs(drive.car.rack.wheel_angle) < 0.001 and drive.car.driver_wheel_angle is None
        drive.hold("down", 1.5)
        assert drive.car.body.speed < 15


def test_a_signal_changes_lane_and_a_second_press_switches_it_off(desk):
    with desk() as drive:
        drive.wait(0.5)
        drive.hold("z")
        assert drive.simulator.driver.blinker.side == msgs.Blinker.LEFT
        drive.hold("z")
        assert drive.simulator.driver.blinker.side == msgs.Blinker.NONE
        drive.hold("x", then=5)
        assert drive.simulator.report()["final_lane"] == 0


@pytest.mark.parametrize(
    ("vehicle", "key", "seconds", "nudged", "engaged"),
    [
        ("k7", "left", 0.2, True, True),
        ("k7", "left", 0.8, True, False),
        ("k7", "right", 0.2, False, False),
        ("sedan", "left", 0.2, False, False),
    ],
)
def test_a_tap_toward_the_signal_nudges_the_k7(desk, vehicle, key, seconds, nudged, engaged):
    with desk(vehicle=vehicle) as drive:
        sides = set()
        drive.watch(topics.CAR_STATE, lambda car: sides.add(car.nudge.side))
        drive.wait(0.5)
        drive.hold("z")
        drive.hold(key, seconds)
        assert sides == {0, msgs.Blinker.LEFT * nudged}
        assert (drive.status.state == DriveStatus.ENGAGED) == engaged


def test_it_reverses_only_from_rest_and_lets_go_if_the_window_dies(desk):
    with desk(speed=3) as drive:
        drive.wait(0.3)
        drive.hold("r")
        drive.hold("down", 1.5)
        assert drive.car.gearbox.gear == msgs.Gearbox.DRIVE
        drive.hold("r")
        drive.post(pygame.KEYDOWN, "up")
        drive.wait(1.5)
        assert drive.car.chassis.speed < -1 and drive.car.driver_throttle
        drive.publish(topics.STALL, msgs.String("window"))
        drive.wait(0.6)
        assert not drive.car.driver_throttle


@pytest.fixture
def x_server(desk, monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb or xdotool is not installed")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1024x768x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        monkeypatch.setenv("XAUTHORITY", os.devnull)
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield
        server.terminate()


def test_a_real_window_takes_real_keys_and_is_drawn_at_its_own_size(desk, x_server):
    def after(words, happened):
        subprocess.run(["xdotool", *words.split()], check=True)
        for _ in range(500):  # the X server is not in step with us
            drive.wait(0.05)
            if happened():
                return
            time.sleep(0.02)
        pytest.fail(f"nothing came of {words}")

    with desk(fit_window=True) as drive:
        drive.wait(1.2)
        window = pygame.display.get_wm_info()["window"]
        after(f"windowsize {window} 500 400", lambda: drive.image.height == 400)
        assert drive.image.width == 500
        after(f"windowfocus --sync {window} key c", lambda: not drive.status.state)
        after("key plus", lambda: drive.status.set_speed > 20.5)
        after("keydown Up", lambda: drive.car.driver_throttle)
        after("keyup Up", lambda: not drive.car.driver_throttle)
        after("key Return", lambda: drive.status.state == DriveStatus.ENGAGED)
        after("key q", lambda: drive.window.finished)
