"""Daemons that share one thread: what the lockstep and wall-clock hosts are both made of."""

import functools
import logging
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar, cast

from beampilot_core import msgs, topics
from beampilot_core.daemon import HEALTH_PERIOD, TICK, Daemon
from beampilot_core.finite import is_finite
from beampilot_core.topics import M, R, Service, Topic

L = TypeVar("L", bound="Loop")


class Timer(NamedTuple):
    ticks: int  # its period
    daemon: Daemon
    handler: Callable[[float], None]


class Loop(ABC):
    """Fires timers in the daemons' order. What each publishes is delivered before the next fires.

    Use it in a `with` block, which starts and stops the daemons.
    """

    def __init__(self, daemons: Sequence[Daemon]) -> None:
        self.daemons = list(daemons)
        self._halted: set[str] = set()
        self._queue: deque[tuple[Topic[Any], msgs.Message]] = deque()
        self._readers: dict[Topic[Any], list[Daemon]] = defaultdict(list)
        self._watchers: dict[Topic[Any], list[Callable[[Any], object]]] = defaultdict(list)
        self._timers: list[Timer] = []
        self._stops = ExitStack()
        for daemon in daemons:
            interface = daemon.interface()
            daemon.steady = lambda: self.now
            for topic in interface.inputs:
                self._readers[topic].append(daemon)
            for topic in interface.outputs:
                daemon.outlets[topic] = functools.partial(self._enqueue, topic)
            for name, period in interface.timers.items():
                self._timers.append(Timer(round(period / TICK), daemon, getattr(daemon, name)))
            report = functools.partial(self._report, daemon)
            self._timers.append(Timer(round(HEALTH_PERIOD / TICK), daemon, report))

    @property
    @abstractmethod
    def now(self) -> float:
        """The time, in seconds. It never goes back."""

    def __enter__(self: L) -> L:
        with ExitStack() as stops:
            for daemon in self.daemons:
                daemon.start(self.now)
                stops.callback(self._guard, daemon, daemon.stop)
            self._deliver()
            self._stops = stops.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stops.close()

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

    def _fire(self, timer: Timer) -> None:
        if timer.daemon.name not in self._halted:
            self._guard(timer.daemon, timer.handler, self.now)
            self._deliver()

    def _enqueue(self, topic: Topic[Any], message: msgs.Message) -> None:
        self._queue.append((topic, message))

    def _report(self, daemon: Daemon, now: float) -> None:
        self._enqueue(topics.DIAGNOSTICS, daemon.diagnostics(now))

    def _deliver(self) -> None:
        while self._queue:
            topic, message = self._queue.popleft()
            for watcher in self._watchers[topic]:
                watcher(message)
            now, finite = self.now, is_finite(message)
            for daemon in self._readers[topic]:
                if daemon.name not in self._halted:
                    self._guard(daemon, daemon.receive, now, topic, message, finite)

    def _guard(self, daemon: Daemon, method: Callable[..., None], *arguments: object) -> None:
        try:
            method(*arguments)
        except Exception as error:
            if self._ends_run(daemon, error):
                raise
            logging.getLogger(daemon.name).exception("failed; the drive goes on without it")
            self._halted.add(daemon.name)

    def _ends_run(self, daemon: Daemon, error: Exception) -> bool:
        return daemon.essential
