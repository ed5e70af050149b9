"""The lockstep host: every daemon in one process, on simulated time, deterministically."""

import functools
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

from beampilot_core import interrupts, topics
from beampilot_core.daemon import TICK, Daemon
from beampilot_core.loop import Loop

L = TypeVar("L", bound="Lockstep")


class Lockstep(Loop):
    """One loop of all the daemons, whose time moves only when it is stepped.

    Ctrl-C comes between handlers, so that none leaves a file half written.
    """

    def __init__(self, daemons: Sequence[Daemon]) -> None:
        super().__init__(daemons)
        self.ticks = 0
        self.watch(topics.STALL, lambda name: self._halted.add(name.data))
        for daemon in daemons:
            daemon.readers = {t: functools.partial(self._count_readers, t) for t in daemon.writes}

    @property
    def now(self) -> float:
        return self.ticks * TICK

    def __enter__(self: L) -> L:
        with ExitStack() as stops:
            stops.enter_context(interrupts.held())
            stops.push(super().__enter__()._stops)
            self._stops = stops.pop_all()
        return self

    def step(self) -> None:
        """Run one tick."""
        self._answer_requests()
        for timer in self._timers:
            if self.ticks % timer.ticks == 0:
                self._fire(timer)
        self.ticks += 1

    def _count_readers(self, topic: topics.Topic[Any]) -> int:
        return len(self._readers[topic]) + len(self._watchers[topic])

    def _deliver(self) -> None:
        super()._deliver()
        interrupts.release()
