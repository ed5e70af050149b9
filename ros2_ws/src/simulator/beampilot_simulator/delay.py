"""A fixed delay, for the dead time of actuators."""

from collections import deque
from typing import Generic, TypeVar

from beampilot_core.daemon import TICK

T = TypeVar("T")


class Delay(Generic[T]):
    """Called once a tick, returns what it was given `seconds` ago, and `initial` until then."""

    def __init__(self, seconds: float, initial: T) -> None:
        self._line = deque([initial] * round(seconds / TICK))

    def __call__(self, value: T) -> T:
        self._line.append(value)
        return self._line.popleft()
