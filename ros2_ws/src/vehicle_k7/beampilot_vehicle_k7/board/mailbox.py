"""The newest of something, passed between two processes through a folder in memory.

MaixPy and ROS are built for different Pythons, so this needs nothing but the standard library.
A letter is written beside its box and renamed into it. There is no lock, so neither side can hold
up or tear the other's work by freezing, dying or starting again.
"""

import math
import struct
import time
from pathlib import Path
from typing import NamedTuple

FOLDER = "/run/beampilot"
SOUND_RATE = 48_000  # samples a second
IMU_READING = struct.Struct("<6d")  # m/s^2 along x, y and z, then rad/s about them
_HEADER = struct.Struct("<dII")


class Letter(NamedTuple):
    sent: float  # on the monotonic clock, which all processes share
    width: int  # of a picture, which is BGR
    height: int
    data: memoryview

    @property
    def age(self) -> float:
        return time.monotonic() - self.sent


class Mailbox:
    """Holds one letter, from one writer, for one reader."""

    def __init__(self, path: Path, max_age: float = 0.5) -> None:
        self._path, self._draft = path, path.with_suffix(".draft")
        self._max_age = max_age
        self.last_sent = -math.inf

    def put(self, data: bytes | memoryview = b"", width: int = 0, height: int = 0) -> None:
        with self._draft.open("wb") as file:
            file.write(_HEADER.pack(time.monotonic(), width, height))
            file.write(data)
        self._draft.replace(self._path)

    def take(self) -> Letter | None:
        """Return the letter, unless it was taken before or was left long ago."""
        try:
            file = self._path.open("rb", buffering=0)
        except FileNotFoundError:
            return None
        with file:
            sent, width, height = _HEADER.unpack(file.read(_HEADER.size))
            if sent == self.last_sent or not 0 <= time.monotonic() - sent <= self._max_age:
                return None
            self.last_sent = sent
            return Letter(sent, width, height, memoryview(file.read()))


class Mailboxes:
    def __init__(self, folder: str) -> None:
        self.camera, self.tap, self.imu, self.screen, self.sound = (
            Mailbox(Path(folder, name)) for name in ("camera", "tap", "imu", "screen", "sound")
        )
