"""The daemon contract: a node's logic as a plain class that either host can run.

    class Echo(Daemon):
        name = "echo"
        writes = (topics.BLINKER,)
        settings: EchoSettings

        @on(topics.CAR_STATE)
        def repeat(self, now: float, car: msgs.CarState) -> None:
            self.publish(topics.BLINKER, car.blinker)

A host calls one handler at a time and hands each the time, so a daemon needs no lock and no clock.
"""

import dataclasses
import functools
import inspect
import json
import logging
import math
import re
import time
import typing
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NoReturn, TypeVar

from beampilot_core import msgs, topics
from beampilot_core.client import Client
from beampilot_core.errors import InputError
from beampilot_core.settings import build, describe
from beampilot_core.stamps import header, seconds
from beampilot_core.topics import M, R, Service, Topic

D = TypeVar("D", bound="Daemon")
F = TypeVar("F", bound=Callable[..., Any])
Trigger = Topic[Any] | Service[Any, Any] | float

TICK = 0.01  # s; simulated time moves in these steps, and every period is a multiple of it
MAX_LEAD = 0.5  # s by which a stamp may be ahead of a node that has yet to hear the newest time
HEALTH_PERIOD = 1.0  # s, as REP 107 asks
RATE_KEY = "rate of "  # with a topic's name, the diagnostic value of how often it is written, in Hz


def _mark(trigger: Trigger) -> Callable[[F], F]:
    def decorate(method: F) -> F:
        method.__dict__["trigger"] = trigger
        return method

    return decorate


def on(topic: Topic[M]) -> Callable[[Callable[[D, float, M], None]], Callable[[D, float, M], None]]:
    """Call the method with the time and each message on `topic`."""
    return _mark(topic)


def every(period: float) -> Callable[[Callable[[D, float], None]], Callable[[D, float], None]]:
    """Call the method with the time, every `period` seconds."""
    return _mark(float(period))


def serves(
    service: Service[M, R],
) -> Callable[[Callable[[D, float, M], R]], Callable[[D, float, M], R]]:
    """Answer `service` with what the method returns for the time and the request."""
    return _mark(service)


@dataclass(frozen=True)
class NoSettings:
    pass


@dataclass(frozen=True)
class Health:
    """What a daemon reports on `diagnostics`. It informs people, and stops nothing."""

    level: int = msgs.DiagnosticStatus.OK
    message: str = "running"
    values: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Interface:
    """Everything that a daemon class declares, gathered for hosts and docs."""

    settings: type
    inputs: dict[Topic[Any], str | None]  # to the handler's name
    outputs: tuple[Topic[Any], ...]
    timers: dict[str, float]
    services: dict[Service[Any, Any], str]


class Daemon:
    """Base of every node's logic. The class docstring describes the node in the docs."""

    name: ClassVar[str]
    reads: ClassVar[tuple[Topic[Any], ...]] = ()  # besides the topics that have a handler
    writes: ClassVar[tuple[Topic[Any], ...]] = ()
    calls: ClassVar[tuple[Service[Any, Any], ...]] = ()  # through `client`
    essential: ClassVar[bool] = True  # if not, the drive goes on when it fails
    ends_run: ClassVar[bool] = False  # whether it may set `finished`, which ends the whole run
    slow: ClassVar[bool] = False  # whether a handler can outlast a tick, so needs its own thread
    urgent: ClassVar[bool] = False  # whether it is quick and commands rest on it, so it runs first
    # Topics whose handlers can wait for the next timer, which spares a ROS node the wake-ups.
    gathers: ClassVar[tuple[Topic[Any], ...]] = ()
    tells_time: ClassVar[bool] = False  # whether the other ROS nodes set their clocks by its own
    backlog: ClassVar[int] = 1  # messages of a topic that wait for it, if its QoS keeps fewer
    finished = False
    # Annotate this with a settings dataclass. The host replaces it when a parameter changes.
    settings: Any
    client: Client  # given by the host before `start`, for other nodes' services and parameters

    def __init__(self, settings: Any = None) -> None:
        interface = self.interface()
        self.settings = settings or interface.settings()
        self.log: Log = logging.getLogger(self.name)
        self.outlets: dict[Topic[Any], Callable[[Any], None]] = {}  # filled by the host
        # A host may leave a topic without a handler unread, until `latest` calls its function here.
        self.polls: dict[Topic[Any], Callable[[], None]] = {}
        self.readers: dict[Topic[Any], Callable[[], int]] = {}  # if the host can count them
        # For watchdogs: seconds that neither jump nor stand still. Lockstep supplies its own.
        self.steady: Callable[[], float] = time.monotonic
        self.spoiled: dict[Topic[Any], float] = {}  # when a non-finite message was last dropped
        self._rate_counts: Counter[Topic[Any]] = Counter()  # since the last diagnostics
        self._rates_since = math.inf
        self._latest: dict[Topic[Any], Any] = dict.fromkeys(interface.inputs)
        self._handlers = {t: getattr(self, name) for t, name in interface.inputs.items() if name}

    @classmethod
    @functools.cache
    def interface(cls) -> Interface:
        hint = typing.get_type_hints(cls)["settings"]
        marked = {
            name: method.__dict__["trigger"]
            for name, method in inspect.getmembers(cls, inspect.isfunction)
            if "trigger" in method.__dict__
        }
        handled = {t: name for name, t in marked.items() if isinstance(t, Topic)}
        settings = NoSettings if hint is Any else hint
        guarded = any(about.disengaged for about in describe(settings).values())
        return Interface(
            settings=settings,
            inputs={**dict.fromkeys((*cls.reads, *[topics.STATUS] * guarded)), **handled},
            outputs=cls.writes,
            timers={name: t for name, t in marked.items() if isinstance(t, float)},
            services={t: name for name, t in marked.items() if isinstance(t, Service)},
        )

    # What a daemon may override.

    def start(self, now: float) -> None:
        """Publish what is latched. Called once, before any handler."""

    def stop(self) -> None:
        """Close files and devices. Called once, however the run ends."""

    def accepts(self, message: msgs.Message) -> bool:
        """Return false for what no working node would send. It is dropped, as a NaN is."""
        return True

    def health(self, now: float) -> Health:
        return Health()

    def exit_status(self) -> int:
        """Return the process's exit status, once `finished` is set."""
        return 0

    # What a daemon calls.

    def publish(self, topic: Topic[M], message: M) -> None:
        self._rate_counts[topic] += 1
        self.outlets[topic](message)

    def is_read(self, topic: Topic[Any]) -> bool:
        """Return false if it is known that nobody would get what is published on `topic`."""
        return topic not in self.readers or self.readers[topic]() > 0

    def latest(self, topic: Topic[M]) -> M | None:
        if topic in self.polls:
            self.polls[topic]()
        message: M | None = self._latest[topic]
        return message

    def age(self, topic: Topic[Any], now: float) -> float:
        """Return how far the newest message's stamp is from now; infinite if there is none."""
        return _age(self.latest(topic), now)

    def fresh(self, topic: Topic[M], now: float, max_age: float) -> M | None:
        """Return the newest message, unless it is more than `max_age` seconds old."""
        message = self.latest(topic)
        return message if _age(message, now) <= max_age else None

    # What a host calls.

    @classmethod
    def package(cls) -> str:
        return cls.__module__.partition(".")[0]

    @classmethod
    def executable(cls) -> str:
        """Return the name that `ros2 run` knows it by: the class name in snake case."""
        return re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def main(cls) -> NoReturn:
        """Run as a ROS 2 node. This is the entry point that `ros2 run` starts."""
        from beampilot_core.ros.host import leave, run  # only this host needs ROS

        leave(run(cls))

    def receive(self, now: float, topic: Topic[M], message: M, finite: bool = True) -> None:
        """Take a message in. One NaN would poison a filter for good, so such messages stop here."""
        if not (finite and self.accepts(message)):
            self.spoiled[topic] = now
            return
        if topic.in_order and _overtaken(message, self._latest[topic], now):
            return
        self._latest[topic] = message
        if handler := self._handlers.get(topic):
            handler(now, message)

    def change(self, values: Mapping[str, object]) -> None:
        """Put new values of some settings in force, or raise an `InputError` and change none."""
        schema = self.interface().settings
        changed: Any = build(schema, {**dataclasses.asdict(self.settings), **values}, self.name)
        for name in values:
            about = describe(schema)[name]
            if about.fixed:
                raise InputError(f"{self.name}.{name} is read-only: it is set at the start")
            differs = getattr(changed, name) != getattr(self.settings, name)
            if about.disengaged and differs and stack_drives(self.latest(topics.STATUS)):
                raise InputError(f"{self.name}.{name} cannot change while engaged; cancel first")
        self.settings = changed

    def settings_report(self) -> msgs.NodeSettings:
        return msgs.NodeSettings(self.name, json.dumps(dataclasses.asdict(self.settings)))

    def diagnostics(self, now: float) -> msgs.DiagnosticArray:
        health = self.health(now)
        if names := [t.name for t, when in self.spoiled.items() if now - when < 2 * HEALTH_PERIOD]:
            problem = f"dropping non-finite or impossible messages on {', '.join(names)}"
            health = Health(msgs.DiagnosticStatus.ERROR, problem, health.values)
        facts = health.values | self._rates(now)
        values = [msgs.KeyValue(key, str(value)) for key, value in facts.items()]
        status = msgs.DiagnosticStatus(health.level, self.name, health.message, "beampilot", values)
        return msgs.DiagnosticArray(header(now, ""), [status])

    def _rates(self, now: float) -> dict[str, object]:
        """The writer counts, because a reader that falls behind would see too few."""
        elapsed, self._rates_since = now - self._rates_since, now
        written, self._rate_counts = self._rate_counts, Counter()
        if elapsed <= 0:
            return {}
        return {RATE_KEY + topic.name: round(n / elapsed, 1) for topic, n in written.items()}


def _age(message: Any, now: float) -> float:
    """A stamp from the future is as useless as one from the past: a clock has been set back."""
    age = math.inf if message is None else now - seconds(message.header.stamp)
    return age if age > -MAX_LEAD else -age


def _overtaken(message: Any, newest: Any, now: float) -> bool:
    return (
        newest is not None
        and seconds(message.header.stamp) < seconds(newest.header.stamp) < now + MAX_LEAD
    )


def stack_drives(status: msgs.DriveStatus | None) -> bool:
    """Return whether the stack has the car, or will take it again as soon as the game goes on."""
    return status is not None and (status.state != status.OFF or status.resuming)


class TimeKeeper(Daemon):
    """A daemon that simulates the world. Its host makes time for it, and for everyone else."""

    ends_run = True

    def expected_nodes(self) -> set[str]:
        """Return the nodes that must be ready before time starts."""
        return set()

    def waiting(self, now: float) -> bool:
        """Return whether the stack has yet to answer, so that time had better stand still."""
        return False


class Log(typing.Protocol):
    """What Python's loggers and rclpy's have in common."""

    def info(self, message: str, /) -> object: ...
    def warning(self, message: str, /) -> object: ...
    def error(self, message: str, /) -> object: ...
