"""The virtual wheel writes to a plain file, and the kernel's own header reads what it sent."""

import shutil
import struct
import subprocess

import pytest

from beampilot_beam_bridge.wheel.device import VirtualWheel
from beampilot_beam_bridge.wheel.node import Uinput, UinputSettings
from beampilot_core import msgs, topics
from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_core.stamps import header

fcntl = pytest.importorskip("fcntl", reason="uinput is Linux's")
EXPECTED = """
#include <linux/uinput.h>
#include <stdio.h>
static void dump(const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) printf("%02x", ((const unsigned char *)data)[i]);
    puts("");
}
#define NUMBER(request, value) printf("%lu %d\\n", (unsigned long)request, value)
#define STRUCT(request, value) printf("%lu ", (unsigned long)request), dump(&value, sizeof value)
static struct uinput_abs_setup axes[] = {
    {ABS_X, {.minimum = -32767, .maximum = 32767}},
    {ABS_Y, {.maximum = 32767}}, {ABS_Z, {.maximum = 32767}}};
static struct uinput_setup wheel = {{BUS_VIRTUAL, 1, 1, 1}, "beampilot wheel"};
static struct input_event events[] = {
    {.type = EV_ABS, .code = ABS_X, .value = -32767},
    {.type = EV_ABS, .code = ABS_Y, .value = 8192},
    {.type = EV_ABS, .code = ABS_Z}, {.type = EV_SYN, .code = SYN_REPORT}};
int main(void) {
    NUMBER(UI_SET_EVBIT, EV_KEY), NUMBER(UI_SET_KEYBIT, BTN_JOYSTICK), NUMBER(UI_SET_EVBIT, EV_ABS);
    for (int i = 0; i < 3; i++) NUMBER(UI_SET_ABSBIT, axes[i].code), STRUCT(UI_ABS_SETUP, axes[i]);
    STRUCT(UI_DEV_SETUP, wheel), NUMBER(UI_DEV_CREATE, 0), dump(events, sizeof events);
}
"""


@pytest.fixture
def device(tmp_path):
    (path := tmp_path / "uinput").touch()
    return path


@pytest.fixture
def requests(monkeypatch):
    made = []

    def ioctl(file, request, argument=0):
        made.append(f"{request} {argument.hex() if isinstance(argument, bytes) else argument}")

    monkeypatch.setattr(fcntl, "ioctl", ioctl)
    return made


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_the_bytes_are_those_of_a_c_program_that_uses_the_kernels_header(
    device, requests, tmp_path
):
    program = tmp_path / "expected"
    subprocess.run(["gcc", "-xc", "-", "-o", program], input=EXPECTED.encode(), check=True)
    wheel = VirtualWheel(device)
    wheel.move(-1.5, 0.25, -0.1)
    wheel.close()
    expected = subprocess.check_output([program], text=True).splitlines()
    assert [*requests, device.read_bytes().hex()] == expected


def test_a_missing_or_wrong_device_is_one_clear_error(device):
    with pytest.raises(InputError, match="modprobe uinput"):
        VirtualWheel(device.with_name("absent"))
    with pytest.raises(InputError, match="makes no virtual wheel"):
        VirtualWheel(device)


class Rig(Lockstep):
    def __init__(self, device, **settings):
        super().__init__([Uinput(UinputSettings(str(device), **settings))])
        self.device, self.gates = device, []
        self.watch(
            topics.NOTICES, lambda notices: self.gates.append([g.name for g in notices.gates])
        )
        self.publish(topics.VEHICLE_INFO, msgs.VehicleInfo(max_steering_angle=8.0, brake_gain=10.0))

    def command(self, age=0.0, mode=msgs.ControlCommand.DRIVE):
        stamped = header(self.now - age, "")
        self.publish(
            topics.CONTROL,
            msgs.ControlCommand(stamped, mode=mode, steering_angle=2.0, throttle=0.5),
        )

    def run(self, duration, **car):
        for _ in range(round(duration * 100)):
            if car:
                self.publish(topics.CAR_STATE, msgs.CarState(header(self.now, ""), **car))
            self.step()

    def positions(self):
        """Return each position that was sent: steering, throttle and brake."""
        events = struct.iter_unpack("llHHi", self.device.read_bytes())
        values = [round(value / 32767, 2) for *_, kind, _, value in events if kind]
        return list(zip(values[::3], values[1::3], values[2::3], strict=True))


LEFT, BRAKING, LET_GO = (-0.25, 0.5, 0), (-0.25, 0, 0.35), (0, 0, 0)


def test_it_follows_fresh_commands_and_is_silent_while_the_player_drives(device, requests):
    with Rig(device) as rig:
        rig.command(mode=msgs.ControlCommand.OFF)
        rig.run(1.0)
        rig.command(age=0.3)
        assert rig.positions() == []
        rig.command()
        rig.command(mode=msgs.ControlCommand.OFF)
        rig.run(1.0)
        rig.command()
    assert rig.positions() == [LEFT, LET_GO, LEFT, LET_GO]


@pytest.mark.parametrize(
    ("duration", "car"),
    [(0.02, {"speed": 0.0}), (0.02, {"speed": 9.0, "driver_braking": True}), (20, {})],
)
def test_without_commands_it_holds_the_wheel_and_brakes_and_then_lets_go(
    device, requests, duration, car
):
    with Rig(device) as rig:
        rig.command()
        rig.run(0.24, speed=20.0)
        assert rig.positions() == [LEFT]
        rig.run(0.04, speed=20.0)
        assert (rig.positions(), rig.gates) == ([LEFT, BRAKING], [["failsafe"]])
        rig.run(duration, **car)
        assert (rig.positions(), rig.gates[-1]) == ([LEFT, BRAKING, LET_GO], [])


def test_the_watchdog_runs_on_the_steady_clock(device, requests):
    with Rig(device) as rig:
        rig.command()
        rig.daemons[0].steady = lambda: 0.3
        rig.step()
        assert rig.positions() == [LEFT, BRAKING]


def test_the_wheel_stays_turned_through_a_pause(device, requests):
    with Rig(device) as rig:
        rig.command()
        rig.publish(topics.STATUS, msgs.DriveStatus(resuming=True))
        for _ in range(10):
            rig.command(mode=msgs.ControlCommand.OFF)
            rig.run(0.1)
        assert rig.positions() == [LEFT]


def test_teaching_works_one_axis_through_its_range(device, requests):
    with Rig(device, teach="brake") as rig:
        rig.command()
        rig.run(2.0)
    assert [(min(axis), max(axis)) for axis in zip(*rig.positions(), strict=True)] == [
        (0, 0),
        (0, 0),
        (0, 1),
    ]
