"""The lockstep host: every daemon in one process, on simulated time, deterministically."""

import functools
import logging
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, cast

from beampilot_core import msgs, topics
from beampilot_core.daemon import HEALTH_PERIOD, TICK, Daemon
from beampilot_core.finite import is_finite
from beampilot_core.topics import M, R, Service, Topic


class Lockstep:
    """Fires timers in the daemons' order. What each publishes is delivered before the next fires.

    Use it in a `with` block, which starts and stops the daemons.
    """

    def __init__(self, daemons: Sequence[Daemon]) -> None:
        self.daemons = list(daemons)
        self.ticks = 0
        self._halted: set[str] = set()
        self._queue: deque[tuple[Topic[Any], msgs.Message]] = deque()
        self._readers: dict[Topic[Any], list[Daemon]] = defaultdict(list)
        self._watchers: dict[Topic[Any], list[Callable[[Any], object]]] = defaultdict(list)
        self._timers: list[tuple[int, Daemon, Callable[[float], None]]] = []
        self._stops = ExitStack()
        for daemon in daemons:
            interface = daemon.interface()
            daemon.steady = lambda: self.now
            for topic in interface.inputs:
                self._readers[topic].append(daemon)
            for topic in interface.outputs:
                daemon.outlets[topic] = functools.partial(self._enqueue, topic)
            for name, period in interface.timers.items():
                self._timers.append((round(period / TICK), daemon, getattr(daemon, name)))
            report = functools.partial(self._report, daemon)
            self._timers.append((round(HEALTH_PERIOD / TICK), daemon, report))
        self.watch(topics.STALL, lambda name: self._halted.add(name.data))

    @property
    def now(self) -> float:
        return self.ticks * TICK

    def __enter__(self) -> "Lockstep":
        with ExitStack() as stops:
            for daemon in self.daemons:
                daemon.start(self.now)
                stops.callback(self._guard, daemon, daemon.stop)
            self._deliver()
            self._stops = stops.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stops.close()

    def step(self) -> None:
        """Run one tick."""
        now = self.now
        for ticks, daemon, timer in self._timers:
            if self.ticks % ticks == 0 and daemon.name not in self._halted:
                self._guard(daemon, timer, now)
                self._deliver()
        self.ticks += 1

    def watch(self, topic: Topic[M], watcher: Callable[[M], object]) -> None:
        """Call `watcher` with every message on `topic`."""
        self._watchers[topic].append(watcher)

    def publish(self, topic: Topic[M], message: M) -> None:
        """Publish from outside the graph, between ticks."""
        self._enqueue(topic, message)
        self._deliver()

    def call(self, service: Service[M, R], request: M) -> R:
        """Call a service, between ticks."""
        (daemon,) = (d for d in self.daemons if service in d.interface().services)
        if daemon.name in self._halted:
            return service.response()  # whose `success` is false
        response = getattr(daemon, daemon.interface().services[service])(self.now, request)
        self._deliver()
        return cast(R, response)

    def _enqueue(self, topic: Topic[Any], message: msgs.Message) -> None:
        self._queue.append((topic, message))

    def _report(self, daemon: Daemon, now: float) -> None:
        self._enqueue(topics.DIAGNOSTICS, daemon.diagnostics(now))

    def _deliver(self) -> None:
        now = self.now
        while self._queue:
            topic, message = self._queue.popleft()
            for watcher in self._watchers[topic]:
                watcher(message)
            finite = is_finite(message)
            for daemon in self._readers[topic]:
                if daemon.name not in self._halted:
                    self._guard(daemon, daemon.receive, now, topic, message, finite)

    def _guard(self, daemon: Daemon, method: Callable[..., None], *arguments: object) -> None:
        try:
            method(*arguments)
        except Exception:
            if daemon.essential:
                raise
            logging.getLogger(daemon.name).exception("failed; the drive goes on without it")
            self._halted.add(daemon.name)
