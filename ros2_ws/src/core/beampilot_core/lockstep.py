"""The lockstep host: every daemon in one process, on simulated time, deterministically."""

from collections.abc import Sequence

from beampilot_core import topics
from beampilot_core.daemon import TICK, Daemon
from beampilot_core.loop import Loop


class Lockstep(Loop):
    """One loop of all the daemons, whose time moves only when it is stepped."""

    def __init__(self, daemons: Sequence[Daemon]) -> None:
        super().__init__(daemons)
        self.ticks = 0
        self.watch(topics.STALL, lambda name: self._halted.add(name.data))

    @property
    def now(self) -> float:
        return self.ticks * TICK

    def step(self) -> None:
        """Run one tick."""
        self._answer_requests()
        for timer in self._timers:
            if self.ticks % timer.ticks == 0:
                self._fire(timer)
        self.ticks += 1
