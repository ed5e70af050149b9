"""Daemons that share one thread: what the lockstep and wall-clock hosts are both made of."""

import functools
import logging
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar, cast

from beampilot_core import cdr, msgs, topics
from beampilot_core.client import Client, Parameter, UnansweredError, call_record
from beampilot_core.daemon import HEALTH_PERIOD, TICK, Daemon
from beampilot_core.errors import InputError
from beampilot_core.finite import is_finite
from beampilot_core.settings import describe
from beampilot_core.topics import M, R, Service, Topic

L = TypeVar("L", bound="Loop")
T = TypeVar("T")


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
        self._requests: deque[tuple[Daemon, Callable[[], Any], Future[Any]]] = deque()
        self._stops = ExitStack()
        self.neighbours: Sequence[Loop] = [self]  # whose daemons this loop's can ask
        for daemon in daemons:
            interface = daemon.interface()
            daemon.client = _LoopClient(self, daemon.calls)
            daemon.steady = lambda: self.now
            for topic in interface.inputs:
                self._readers[topic].append(daemon)
            for topic in interface.outputs:
                daemon.outlets[topic] = functools.partial(self._enqueue, topic)
            for service in interface.services:
                cdr.register(service.request)  # now, rather than between two control ticks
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
            for daemon in self.daemons:
                self._enqueue(topics.SETTINGS, daemon.settings_report())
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
        response = self.serve(daemon, service, request)
        self._deliver()
        return response

    def serve(self, daemon: Daemon, service: Service[M, R], request: M) -> R:
        """Run the daemon's handler of a service, on this loop's own thread."""
        self._enqueue(topics.CALLS, call_record(service, request))
        return cast(R, getattr(daemon, daemon.interface().services[service])(self.now, request))

    def change(self, daemon: Daemon, values: Mapping[str, object]) -> None:
        """Change some of the daemon's settings, on this loop's own thread."""
        daemon.change(values)
        self._enqueue(topics.SETTINGS, daemon.settings_report())

    def submit(self, daemon: Daemon, work: Callable[[], T]) -> Future[T]:
        """From any thread, have `work` done between ticks, as if it were the daemon's handler."""
        answer: Future[T] = Future()
        self._requests.append((daemon, work, answer))
        return answer

    def _answer_requests(self) -> None:
        for _ in range(len(self._requests)):  # those that come meanwhile wait for the next turn
            daemon, work, answer = self._requests.popleft()
            if not answer.set_running_or_notify_cancel():
                continue
            if daemon.name not in self._halted:
                self._guard(daemon, _settle, answer, work)
                self._deliver()
            if not answer.done():
                answer.set_exception(UnansweredError(f"{daemon.name} has stopped"))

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
            self._hand_over(*self._queue.popleft())

    def _hand_over(self, topic: Topic[Any], message: msgs.Message) -> None:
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


def _settle(answer: Future[T], work: Callable[[], T]) -> None:
    try:
        answer.set_result(work())
    except InputError as refusal:
        answer.set_exception(refusal)


class _LoopClient(Client):
    """Hands each request to the loop in which its daemon runs."""

    def __init__(self, loop: Loop, services: Collection[Service[Any, Any]]) -> None:
        super().__init__(services)
        self._loop = loop

    def parameters(self, node: str) -> Future[dict[str, Parameter]]:
        def read(loop: Loop, daemon: Daemon) -> dict[str, Parameter]:
            declared = describe(daemon.interface().settings).items()
            return {key: Parameter(about, getattr(daemon.settings, key)) for key, about in declared}

        return self._ask(node, lambda daemon: daemon.name == node, read)

    def set_parameter(self, node: str, name: str, value: object) -> Future[None]:
        return self._ask(
            node,
            lambda daemon: daemon.name == node,
            lambda loop, daemon: loop.change(daemon, {name: value}),
        )

    def _call(self, service: Service[M, R], request: M) -> Future[R]:
        return self._ask(
            service.name,
            lambda daemon: service in daemon.interface().services,
            lambda loop, daemon: loop.serve(daemon, service, request),
        )

    def _ask(
        self, name: str, wanted: Callable[[Daemon], bool], work: Callable[[Loop, Daemon], T]
    ) -> Future[T]:
        for loop in self._loop.neighbours:
            for daemon in filter(wanted, loop.daemons):
                return loop.submit(daemon, functools.partial(work, loop, daemon))
        nobody: Future[T] = Future()
        nobody.set_exception(UnansweredError(f"no running node serves {name}"))
        return nobody
