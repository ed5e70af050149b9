"""MaixPy on a computer, with the names and signatures of its 4.12.1 stubs.

`Hardware` is the other side of each device. To run the board's bridge on it, with a film of raw
864x486 BGR frames in the camera:

    python -m beampilot_benches.board.maix FILM [--folder FOLDER]
"""

import enum
import runpy
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import NamedTuple

Format = enum.Enum("Format", ["FMT_RGB888", "FMT_BGR888"])
Mode = enum.Enum("Mode", ["ACC_ONLY", "GYRO_ONLY", "DUAL"])
AccScale = enum.Enum("AccScale", ["ACC_SCALE_2G", "ACC_SCALE_4G"])
PLAYER_FRAMES = 160 * 30  # the size of the player's buffer on a MaixCAM2


class Vector3f(NamedTuple):
    x: float
    y: float
    z: float


class Image:
    def __init__(self, width: int, height: int, format: Format, data: bytes) -> None:
        if type(data) is not bytes or len(data) != 3 * width * height:
            raise RuntimeError("image data size is incorrect")
        self._size, self.layout, self._data = (width, height), format, data
        self.words: list[str] = []

    def width(self) -> int:
        return self._size[0]

    def height(self) -> int:
        return self._size[1]

    def to_bytes(self, copy: bool = True) -> bytes:
        return self._data

    def draw_string(self, x: int, y: int, textstring: str, color: object, scale: float = 1) -> None:
        self.words.append(textstring)


@dataclass
class Hardware:
    film: Iterator[bytes]  # what the camera sees, as BGR
    clock: Callable[[], float] = time.monotonic
    broken: set[str] = field(default_factory=set)  # devices that raise, by class name
    finger: bool = False
    force: Vector3f = Vector3f(0.0, 0.0, 9.81)  # noqa: RUF009  # m/s^2
    turn: Vector3f = Vector3f(0.0, 0.0, 0.0)  # noqa: RUF009  # degrees a second
    shown: Image | None = None
    played: bytearray = field(default_factory=bytearray)

    def check(self, device: object) -> None:
        if type(device).__name__ in self.broken:
            raise RuntimeError(f"{type(device).__name__} failed")

    def module(self) -> ModuleType:
        """Return what `import maix` is to find."""

        def wired(device: type[_Device]) -> type[_Device]:
            return type(device.__name__, (device,), {"_hardware": self})

        maix = ModuleType("maix")
        vars(maix).update(
            app=SimpleNamespace(need_exit=lambda: False),
            audio=SimpleNamespace(Player=wired(Player)),
            camera=SimpleNamespace(Camera=wired(Camera)),
            display=SimpleNamespace(Display=wired(Display)),
            ext_dev=SimpleNamespace(
                imu=SimpleNamespace(IMU=wired(IMU), Mode=Mode, AccScale=AccScale)
            ),
            image=SimpleNamespace(Format=Format, from_bytes=Image, COLOR_WHITE=object()),
            touchscreen=SimpleNamespace(TouchScreen=wired(TouchScreen)),
        )
        return maix


class _Device:
    _hardware: Hardware

    def __init__(self) -> None:
        self._hardware.check(self)


class Camera(_Device):
    def __init__(self, width: int, height: int, format: Format, *, fps: float) -> None:
        super().__init__()
        if format is not Format.FMT_BGR888 or width % 16 or height % 2:
            raise RuntimeError("the camera would give another format or size")
        self._size, self._period, self._due = (width, height), 1 / fps, self._hardware.clock()

    def skip_frames(self, num: int) -> None:
        self._hardware.check(self)

    def read(self, block: bool = True, block_ms: int = -1) -> Image | None:
        self._hardware.check(self)
        if block:
            raise RuntimeError("a blocking read would hold up every other device")
        if (now := self._hardware.clock()) < self._due:
            return None
        self._due = max(self._due, now - 2 * self._period) + self._period  # it queues three
        return Image(*self._size, Format.FMT_BGR888, next(self._hardware.film))


class Display(_Device):
    def width(self) -> int:
        return 640

    def height(self) -> int:
        return 480

    def show(self, img: Image) -> None:
        self._hardware.check(self)
        self._hardware.shown = img


class TouchScreen(_Device):
    def read(self) -> list[int]:
        self._hardware.check(self)
        return [320, 240, int(self._hardware.finger)]


class Player(_Device):
    def __init__(self, *, sample_rate: int = 48000, channel: int = 1, block: bool = True) -> None:
        super().__init__()
        if block or channel != 1:
            raise RuntimeError("only one channel, played without blocking, is stood in for")
        self._rate, self._empty_at = sample_rate, 0.0

    def volume(self, value: int = -1) -> int:
        return value

    def get_remaining_frames(self) -> int:
        return PLAYER_FRAMES - round(max(self._empty_at - self._hardware.clock(), 0) * self._rate)

    def play(self, data: bytes = b"") -> None:
        self._hardware.check(self)
        if type(data) is not bytes or len(data) // 2 > self.get_remaining_frames():
            raise RuntimeError("this would block until the buffer had room")
        self._empty_at = max(self._empty_at, self._hardware.clock()) + len(data) / 2 / self._rate
        self._hardware.played += data


class IMU(_Device):
    def __init__(self, driver: str, *, mode: Mode, acc_scale: AccScale) -> None:
        super().__init__()

    def read_all(self, calib_gryo: bool = True, radian: bool = False) -> SimpleNamespace:
        self._hardware.check(self)
        unit = 0.017453292519943295 if radian else 1.0
        turn = Vector3f(*(unit * rate for rate in self._hardware.turn))
        return SimpleNamespace(acc=self._hardware.force, gyro=turn, temp=40.0)


def _frames(path: Path, size: int = 3 * 864 * 486) -> Iterator[bytes]:
    while True:
        with path.open("rb") as file:
            yield from iter(lambda: file.read(size), b"")


if __name__ == "__main__":
    sys.modules["maix"] = Hardware(_frames(Path(sys.argv.pop(1)))).module()
    runpy.run_module("beampilot_vehicle_k7.board.bridge", run_name="__main__")
