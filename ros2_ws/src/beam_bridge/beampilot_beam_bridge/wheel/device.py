"""A wheel with two pedals, made through Linux's uinput.

The numbers are those of linux/uinput.h. python-evdev wraps them, but needs a compiler to install.
"""

import struct
import sys
from pathlib import Path

from beampilot_core.errors import InputError
from beampilot_core.numeric import clamp

NAME = b"beampilot wheel"
FULL = 32767  # an axis's reach
EV_SYN, EV_KEY, EV_ABS = 0, 1, 3
ABS_X, ABS_Y, ABS_Z, BTN_TRIGGER, BUS_VIRTUAL = 0, 1, 2, 0x120, 6
UI_SET_EVBIT, UI_SET_KEYBIT = 0x40045564, 0x40045565
UI_ABS_SETUP, UI_DEV_SETUP, UI_DEV_CREATE = 0x401C5504, 0x405C5503, 0x5501
UI_SET_ABSBIT = 0x40045567
AXES = {ABS_X: -FULL, ABS_Y: 0, ABS_Z: 0}  # steering, throttle and brake, with their least values
_EVENT = struct.Struct("llHHi")  # the kernel fills in the time


class VirtualWheel:
    def __init__(self, path: Path) -> None:
        if sys.platform != "linux":
            raise InputError("the virtual wheel needs Linux")
        from fcntl import ioctl

        try:
            self._file = path.open("r+b", buffering=0)
        except OSError as error:
            remedy = "run `sudo modprobe uinput`, and give yourself write access to it"
            raise InputError(f"cannot open {path} ({error.strerror}): {remedy}") from error
        try:
            ioctl(self._file, UI_SET_EVBIT, EV_KEY)
            ioctl(self._file, UI_SET_KEYBIT, BTN_TRIGGER)  # by which udev and SDL know a joystick
            ioctl(self._file, UI_SET_EVBIT, EV_ABS)
            for axis, least in AXES.items():
                ioctl(self._file, UI_SET_ABSBIT, axis)
                ioctl(self._file, UI_ABS_SETUP, struct.pack("H6i", axis, 0, least, FULL, 0, 0, 0))
            ioctl(self._file, UI_DEV_SETUP, struct.pack("4H80sI", BUS_VIRTUAL, 1, 1, 1, NAME, 0))
            ioctl(self._file, UI_DEV_CREATE)
        except OSError as error:
            self._file.close()
            raise InputError(f"{path} makes no virtual wheel: {error.strerror}") from error

    def move(self, steering: float, throttle: float, brake: float) -> None:
        """Steering is -1 (left) to 1, and the pedals 0 to 1."""
        events = [
            _EVENT.pack(0, 0, EV_ABS, axis, round(clamp(value * FULL, least, FULL)))
            for (axis, least), value in zip(AXES.items(), (steering, throttle, brake), strict=True)
        ]
        self._file.write(b"".join([*events, _EVENT.pack(0, 0, EV_SYN, 0, 0)]))

    def close(self) -> None:
        self._file.close()  # which unplugs it
