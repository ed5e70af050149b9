"""The wall-clock host: every daemon in one process, in real time, with no ROS.

The daemons that keep up with a tick share the control thread, where they run in the order that
lockstep gives them. Each `slow` one has a thread to itself, and an inbox that keeps only as many
messages of a topic as its QoS says. So it can fall behind, or hang, and hold nobody up.
"""

import itertools
import logging
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from beampilot_core import interrupts, msgs
from beampilot_core.daemon import TICK, Daemon
from beampilot_core.errors import InputError
from beampilot_core.loop import Loop
from beampilot_core.punctual import punctual
from beampilot_core.topics import M, Topic

POLL = 0.05  # s; the longest that a thread sleeps before it looks whether the run has ended
STOP_TIME = 10.0  # s that a daemon gets to close its files
Letter = tuple[Topic[Any], msgs.Message]


class Inbox:
    """Messages from other threads, in order of arrival. A topic's oldest make way for new ones."""

    def __init__(self, least_depth: int = 1) -> None:
        self._least_depth = least_depth
        self._changed = threading.Condition()
        self._serials = itertools.count()
        self._waiting: dict[Topic[Any], deque[tuple[int, Letter]]] = {}

    def put(self, topic: Topic[Any], message: msgs.Message) -> None:
        with self._changed:
            depth = max(topic.qos.depth, self._least_depth)
            backlog = self._waiting.setdefault(topic, deque(maxlen=depth))
            backlog.append((next(self._serials), (topic, message)))
            self._changed.notify()

    def take(self, timeout: float) -> list[Letter]:
        """Return everything, after waiting up to `timeout` seconds for there to be anything."""
        with self._changed:
            if not self._waiting and timeout > 0:
                self._changed.wait(timeout)
            waiting, self._waiting = self._waiting, {}
        return [letter for _, letter in sorted(itertools.chain(*waiting.values()))]


class WallClock:
    """Runs daemons until one is finished, `stop` is called, or SIGINT or SIGTERM comes.

    A slow daemon of the `foreground` class runs on the thread that calls `run`, because window
    toolkits want the main one.
    """

    def __init__(self, daemons: Sequence[Daemon], foreground: type[Daemon] | None = None) -> None:
        self.daemons = list(daemons)
        self.ending = False  # not an Event, whose lock a signal handler must not take
        # perf_counter never jumps, and unlike time.monotonic is finer than a tick on Windows.
        self._epoch = time.time() - time.perf_counter()
        self._foreground = foreground
        self._errors: list[BaseException] = []
        self._watchers: dict[Topic[Any], list[Callable[[Any], object]]] = defaultdict(list)
        self._lanes = [
            _Lane(self, "control", [daemon for daemon in daemons if not daemon.slow]),
            *(_Lane(self, daemon.name, [daemon]) for daemon in daemons if daemon.slow),
        ]
        self._routes: dict[Topic[Any], list[_Lane]] = defaultdict(list)
        for lane in self._lanes:
            lane.neighbours = self._lanes
            for topic in {topic for daemon in lane.daemons for topic in daemon.interface().inputs}:
                self._routes[topic].append(lane)

    @property
    def now(self) -> float:
        """Seconds since 1970, as ROS counts them."""
        return self._epoch + time.perf_counter()

    def watch(self, topic: Topic[M], watcher: Callable[[M], object]) -> None:
        """Call `watcher` with every message on `topic`, on the thread that publishes it."""
        self._watchers[topic].append(watcher)

    def publish(self, topic: Topic[M], message: M, sender: Loop | None = None) -> None:
        """Publish from any thread."""
        for watcher in self._watchers.get(topic, ()):
            watcher(message)
        for lane in self._routes.get(topic, ()):
            if lane is not sender:
                lane.inbox.put(topic, message)

    def stop(self) -> None:
        """End the run, from any thread."""
        self.ending = True

    def run(self) -> int:
        """Return the exit status, once every daemon has stopped."""
        own = [lane for lane in self._lanes[1:] if type(lane.daemons[0]) is self._foreground]
        with interrupts.calling(self.stop), punctual(), ExitStack() as joins:
            try:
                # One by one, so that nothing later opens a file if the backend refuses to start.
                for lane in self._lanes:
                    if lane not in own and not self.ending:
                        joins.callback(_join, self._spawn(lane))
                if own and not self.ending:
                    own[0].run()
                while not self.ending:
                    time.sleep(POLL)
            finally:
                self.stop()
        if self._errors:
            raise self._errors[0]
        finished = (daemon.exit_status() for daemon in self.daemons if daemon.finished)
        return max([*finished, *(lane.exit_status() for lane in self._lanes)])

    def _spawn(self, lane: "_Lane") -> threading.Thread:
        def work() -> None:
            try:
                lane.run()
            except BaseException as error:  # `run` raises it, on the main thread
                self._errors.append(error)
                self.stop()

        thread = threading.Thread(target=work, name=lane.name, daemon=True)
        thread.start()
        while not (self.ending or lane.started.wait(POLL)):
            pass
        return thread


class _Lane(Loop):
    """One thread's daemons."""

    def __init__(self, host: WallClock, name: str, daemons: Sequence[Daemon]) -> None:
        super().__init__(daemons)
        self.name = name
        self.inbox = Inbox(max((daemon.backlog for daemon in daemons), default=1))
        self.started = threading.Event()
        self._host = host

    @property
    def now(self) -> float:
        return self._host.now

    def run(self) -> None:
        with self:
            self.started.set()
            origin = self.now
            due = [0] * len(self._timers)  # in ticks since the origin
            while not self._host.ending:
                next_timer = origin + min(due, default=float("inf")) * TICK
                self._read_inbox(min(next_timer - self.now, POLL))
                self._answer_requests()
                tick = int((self.now - origin) / TICK)
                for index, timer in enumerate(self._timers):
                    if tick >= due[index]:
                        # Turns that were missed are dropped, and the timer keeps its phase.
                        due[index] = (tick // timer.ticks + 1) * timer.ticks
                        self._fire(timer)
                if any(daemon.finished for daemon in self.daemons):
                    self._host.stop()
            self._read_inbox(0.0)  # a recording should hold the last messages too

    def exit_status(self) -> int:
        return int(any(daemon.essential and daemon.name in self._halted for daemon in self.daemons))

    def _read_inbox(self, timeout: float) -> None:
        self._queue.extend(self.inbox.take(timeout))
        self._deliver()

    def _enqueue(self, topic: Topic[Any], message: msgs.Message) -> None:
        self._host.publish(topic, message, sender=self)
        if topic in self._readers:
            super()._enqueue(topic, message)

    def _ends_run(self, daemon: Daemon, error: Exception) -> bool:
        # As under ROS, the supervisor misses a dead camera or model and stops the car in its lane.
        return daemon.essential and (not daemon.slow or isinstance(error, InputError))


def _join(thread: threading.Thread) -> None:
    thread.join(STOP_TIME)
    if thread.is_alive():
        logging.getLogger(thread.name).error("still busy after %g s, so left behind", STOP_TIME)
