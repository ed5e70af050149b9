"""The node of a daemon that simulates the world: it makes the time, and publishes `/clock`."""

import dataclasses
import math
import time
from collections.abc import Callable, Sequence

from beampilot_core import msgs, topics
from beampilot_core.daemon import TICK, Daemon, TimeKeeper
from beampilot_core.numeric import clamp
from beampilot_core.ros.node import CLOCK, DaemonNode, Timers
from beampilot_core.stamps import stamp
from beampilot_core.topics import M, Topic

SETTLE = 0.3  # s for the nodes to find one another, once this one has found them all
# A stack is dead, not slow, once it is silent for several times as long as it lately took.
MIN_PATIENCE, MAX_PATIENCE = 0.08, 1.0  # s
PATIENCE_BY_WAIT, PATIENCE_FADE = 5.0, 2.0  # times; s
REPEAT = 0.1  # s between repeats of the time while it is held
MAX_CATCH_UP = 0.05  # s; time lost beyond this is given up, so that no burst follows a hold


class TimeKeeperNode(DaemonNode):
    """Follows the wall clock, but holds time until every node is ready and while they lag.

    A slow computer therefore makes a drive take longer, and does not make it worse.
    """

    daemon: TimeKeeper

    def __init__(self, daemon_type: type[Daemon], arguments: Sequence[str] = ()) -> None:
        self._ticks = self._repeated = 0
        self._timers_by_ticks: list[tuple[int, Callable[[float], None]]] = []
        super().__init__(daemon_type, arguments)
        self._publish_clock = self.outlet(dataclasses.replace(CLOCK, qos=topics.COMMAND))
        self._due = self._answered = self._looked = math.inf  # on the wall clock
        self._patience, self._held = MAX_PATIENCE, 0.0
        self._pacer = self.create_timer(0.05, self._wait_for_nodes, clock=self.steady_clock)

    def now(self) -> float:
        return self._ticks * TICK

    def add_timers(self, timers: Timers, simulated: bool) -> None:
        self._timers_by_ticks = [(round(period / TICK), handler) for period, handler in timers]

    def wants_every_message(self) -> bool:
        return True

    def deliver(self, topic: Topic[M], message: M) -> None:
        super().deliver(topic, message)
        self._advance()  # this may be the answer that time was held for

    def _wait_for_nodes(self) -> None:
        diagnostics = self.resolve_topic_name(topics.DIAGNOSTICS.name)
        ready = {info.node_name for info in self.get_publishers_info_by_topic(diagnostics)}
        if missing := sorted(self.daemon.expected_nodes() - ready):
            self.get_logger().info(
                f"waiting for {', '.join(missing)}", throttle_duration_sec=5.0, skip_first=True
            )
            return
        self._due = self._answered = self._looked = time.monotonic() + SETTLE
        self._pacer.cancel()
        self.create_timer(TICK, self._advance, clock=self.steady_clock)
        self.create_timer(REPEAT, self._repeat_clock, clock=self.steady_clock)

    def _repeat_clock(self) -> None:
        """Nodes read `/clock` best-effort, and a node that missed the last could never answer."""
        if self._ticks == self._repeated > 0:
            self._publish_clock(msgs.Clock(stamp(self.now() - TICK)))
        self._repeated = self._ticks

    def _advance(self) -> None:
        wall = time.monotonic()
        if wall < self._due or self.daemon.finished:
            return
        # If this was held up too, the whole computer was, and the stack has had no time to answer.
        self._answered += max(wall - self._looked - 2 * TICK, 0.0)
        self._looked = wall
        if not self.daemon.waiting(self.now()):
            faded = self._patience * (1 - TICK / PATIENCE_FADE)
            needed = PATIENCE_BY_WAIT * self._held
            self._patience = clamp(max(faded, needed), MIN_PATIENCE, MAX_PATIENCE)
            self._answered, self._held = wall, 0.0
        elif wall - self._answered < self._patience + TICK:
            self._held = wall - self._answered
            return
        self._due = max(self._due, wall - MAX_CATCH_UP) + TICK
        now = self.now()
        for ticks, handler in self._timers_by_ticks:
            if self._ticks % ticks == 0:
                self.call(handler)
        # After the sensors, so that timers which fire on this tick find them already there.
        self._publish_clock(msgs.Clock(stamp(now)))
        self._ticks += 1
