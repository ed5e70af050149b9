"""The virtual wheel without a kernel: its node writes to a pipe, which the stand-in reads."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path

from beampilot_core.errors import InputError

EVENT, EV_ABS, FULL = struct.Struct("llHHi"), 3, 32767  # as in linux/input.h
BINDINGS = ("steering", "throttle", "brake")  # of the axes X, Y and Z, as a player makes them
# A pipe refuses uinput's requests, whose type is "U".
_ACCEPT_REQUESTS = """\
import fcntl
real = fcntl.ioctl
fcntl.ioctl = lambda file, code, *rest: 0 if code >> 8 & 0xFF == 0x55 else real(file, code, *rest)
"""


def make_device(folder: Path) -> Path:
    """Return a pipe that passes for /dev/uinput in any Python with `folder` on its PYTHONPATH."""
    (folder / "sitecustomize.py").write_text(_ACCEPT_REQUESTS)
    os.mkfifo(device := folder / "uinput")
    return device


class PluggedWheel:
    def __init__(self, device: Path) -> None:
        try:
            self._pipe = device.open("r+b", buffering=0)  # which does not wait for a writer
        except OSError as error:
            raise InputError(f"cannot open {device}: {error.strerror}") from error
        os.set_blocking(self._pipe.fileno(), False)

    def moves(self) -> Iterator[tuple[str, float]]:
        """Yield each control that was moved since the last call, with its position."""
        for *_, kind, axis, value in EVENT.iter_unpack(self._pipe.readall() or b""):
            if kind == EV_ABS:
                yield BINDINGS[axis], value / FULL
