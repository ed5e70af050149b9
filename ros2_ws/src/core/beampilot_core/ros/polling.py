"""A node that wakes as seldom as it can, since a wake-up costs more than a message or a handler."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosidl_runtime_py.utilities import get_message

from beampilot_core import cdr
from beampilot_core.topics import M, Qos, Topic


def qos_profile(qos: Qos) -> QoSProfile:
    return QoSProfile(
        depth=qos.depth,
        reliability=ReliabilityPolicy.RELIABLE if qos.reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if qos.latched else DurabilityPolicy.VOLATILE,
    )


class PollingNode(Node):  # type: ignore[misc]
    """A subclass counts each handler that it calls in `calls`."""

    keeps_all = False  # whether it wants even a message that a newer one has replaced

    def __init__(self, name: str, **options: object) -> None:
        self._unwatched: list[Any] = []
        super().__init__(name, **options)
        # rclpy's own reader of `/clock` costs each node 2 % of a core, so it is left unread.
        self._unwatched = list(self.subscriptions)
        self.calls = 0
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)

    @property
    def subscriptions(self) -> Iterator[Any]:
        """The executor is not told of the polled ones, so that their messages never wake it."""
        return (each for each in super().subscriptions if each not in self._unwatched)

    def run_every(self, timers: Sequence[tuple[float, Callable[[], None]]]) -> None:
        """Start steady timers. Multiples of the shortest period share its wake-up."""
        shortest = min(period for period, _ in timers)
        shared, turns = [], itertools.count(1)
        for period, callback in timers:
            if math.isclose(every := period / shortest, round(every)):
                shared.append((round(every), callback))
            else:
                self.create_timer(period, callback, clock=self.steady_clock)

        def wake() -> None:
            turn = next(turns)
            for every, callback in shared:
                if turn % every == 0:
                    callback()

        self.create_timer(shortest, wake, clock=self.steady_clock)

    def subscribe(self, topic: Topic[M], depth: int, handler: Callable[[M], None]) -> Any:
        cdr.register(topic.type)
        # The next of a stream is here before a lost one could be, and receipts cost the writer.
        reliable = topic.qos.reliable and (self.keeps_all or not topic.in_order)
        return self.create_subscription(
            get_message(topic.type.__msgtype__),
            topic.name,
            lambda data: handler(cdr.decode(data, topic.type)),
            qos_profile(dataclasses.replace(topic.qos, reliable=reliable, depth=depth)),
            raw=True,
        )

    def taker(self, topic: Topic[M], depth: int) -> Callable[[], M | None]:
        """Return a function that takes the oldest of the topic's last `depth` messages."""
        subscription = self.subscribe(topic, depth, lambda message: None)
        self._unwatched.append(subscription)

        def take() -> M | None:
            taken = subscription.handle.take_message(subscription.msg_type, True)
            return cdr.decode(taken[0], topic.type) if taken else None

        return take

    def poller(self, topic: Topic[M], handler: Callable[[M], None]) -> Callable[[], None]:
        """Return a function that hands on the topic's newest message, at most once in each call."""
        take, polled = self.taker(topic, 1), -1

        def poll() -> None:
            nonlocal polled
            if polled != self.calls:
                polled = self.calls
                if message := take():
                    handler(message)

        return poll
