"""What every way of capturing the game's window has in common."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from beampilot_core import msgs
from beampilot_core.arrays import Pixels


class Rect(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def area(self) -> int:
        return self.width * self.height

    def overlap(self, other: "Rect") -> "Rect":
        left, top = max(self.left, other.left), max(self.top, other.top)
        right = min(self.left + self.width, other.left + other.width)
        bottom = min(self.top + self.height, other.top + other.height)
        return Rect(left, top, max(right - left, 0), max(bottom - top, 0))


@dataclass(frozen=True)
class Picture:
    pixels: Pixels  # BGRA, good until the next grab
    window: Rect  # where the whole window lies, counted from the first pixel
    age: float = 0.0  # s

    @classmethod
    def whole(cls, pixels: Pixels, age: float = 0.0) -> "Picture":
        return cls(pixels, Rect(0, 0, pixels.shape[1], pixels.shape[0]), age)

    @property
    def seen(self) -> Rect:
        return Rect(0, 0, self.pixels.shape[1], self.pixels.shape[0])


class NoPictureError(Exception):
    """There is no picture to drive by, for a reason that the player can do something about."""

    def __init__(self, name: str, text: str, remedy: str) -> None:
        super().__init__(text)
        self.gate = msgs.Gate(name, text, remedy, camera=True)


def window_hidden() -> NoPictureError:
    text = "the game's window is minimised, or on another desktop"
    return NoPictureError("window_hidden", text, "Bring the game back.")


class Source(Protocol):
    def grab(self) -> Picture:
        """Return the newest picture without waiting for one, or raise `NoPictureError`."""

    def close(self) -> None: ...
