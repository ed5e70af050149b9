"""The time of a graph that runs in the real world. It is steady, and one on all computers."""

import time
from collections.abc import Callable

from beampilot_core.numeric import clamp


class GraphClock:
    """Starts from the system's clock, and then counts on a steady one.

    So setting the system's clock, as a board does when it first finds a network, moves no stamp,
    until the node that tells the time is restarted.
    """

    def __init__(self, steady: Callable[[], float] = time.monotonic) -> None:
        self.steady = steady
        self._offset = time.time() - steady()

    def now(self) -> float:
        return self.steady() + self._offset

    def agree(self, asked: float, told: float) -> None:
        """Move as little as will agree with `told`, which answers a question at steady `asked`.

        The answer was true at some moment since, so a slow one never moves a clock that is right.
        """
        self._offset = clamp(self._offset, told - self.steady(), told - asked)
