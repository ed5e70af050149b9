"""Run the stack on a bag's inputs, in the order in which the drive delivered them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from beampilot_core import msgs, topics
from beampilot_core.bag import Record
from beampilot_core.bag.schemas import decoder
from beampilot_core.daemon import TICK, Daemon
from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_core.loop import Timer
from beampilot_core.topics import Topic

TICK_NS = round(TICK * 1e9)
MAX_SILENCE, MAX_DISORDER = 1000, 100  # ticks; beyond these, the clock was set
# Backends write these too, and the stack does not read them.
_SHARED = (topics.TF, topics.DIAGNOSTICS)


def by_tick(records: Iterable[Record]) -> Iterator[tuple[int, list[Record]]]:
    """Yield each tick with what had arrived by then, and the silent ticks between them too."""
    tick: int | None = None
    batch: list[Record] = []
    for record in records:
        due = -(-record.nanoseconds // TICK_NS)
        if tick is None:
            tick = due
        elif not tick - MAX_DISORDER <= due <= tick:
            yield tick, batch
            if due - tick <= MAX_SILENCE:
                yield from ((silent, []) for silent in range(tick + 1, due))
            tick, batch = due, []
        batch.append(record)
    if tick is not None:
        yield tick, batch


class Rerun(Lockstep):
    """A lockstep loop that the bag paces.

    A bag lists messages in the order of their delivery. So inputs are delivered as they come, and
    each recorded output is the cue to run the stack on until it has delivered its own. That puts
    every input at its old place among the stack's messages and timers, whichever backend drove.
    """

    def __init__(self, daemons: Sequence[Daemon]) -> None:
        super().__init__(daemons)
        self._names = {daemon.name for daemon in daemons}
        self._written = {topic for daemon in daemons for topic in daemon.writes} - {*_SHARED}
        self._due: deque[Timer] = deque()
        self._commanded = False  # whether this tick's recorded command has gone by
        self._services: dict[str, tuple[Daemon, Callable[..., Any], type[msgs.Message]]] = {
            service.name: (daemon, getattr(daemon, name), service.request)
            for daemon in daemons
            for service, name in daemon.interface().services.items()
        }

    @property
    def wanted(self) -> set[Topic[Any]]:
        """What to read from the bag."""
        read = {topic for daemon in self.daemons for topic in daemon.interface().inputs}
        return read | {topics.STALL, topics.CALLS}

    def makes(self, topic: Topic[Any], message: Any) -> bool:
        """Return whether a recorded message came from a node that runs again."""
        return message.source in self._names if topic is topics.NOTICES else topic in self._written

    def begin(self, tick: int, records: Iterable[Record]) -> None:
        silent = not (self._commanded or any(each.topic is topics.CONTROL for each in records))
        self.ticks, self._commanded = tick, False
        self._due = deque(timer for timer in self._timers if tick % timer.ticks == 0)
        if silent:  # so whatever ends the controller's silence came after its turn
            for timer in [each for each in self._due if topics.CONTROL in each.daemon.writes]:
                self._due.remove(timer)
                self._fire(timer)

    def follow(self, topic: Topic[Any], message: Any) -> None:
        """Take the tick's next recorded message."""
        if topic is topics.CALLS:
            self._call_again(message)
        elif self.makes(topic, message):
            self._run_up_to(topic)
            self._commanded |= topic is topics.CONTROL
        else:
            if self._commanded and self._due:  # from a backend whose turn comes after the stack's
                self.end()
            self._hand_over(topic, message)

    def end(self) -> None:
        """Do whatever of this tick the bag gave no cue for."""
        self._deliver()
        while self._due:
            self._fire(self._due.popleft())

    def _run_up_to(self, topic: Topic[Any]) -> None:
        while not any(waiting is topic for waiting, _ in self._queue):
            if not any(topic in timer.daemon.writes for timer in self._due):
                return  # today's stack does not send it
            self._deliver()
            timer = self._due.popleft()
            if timer.daemon.name not in self._halted:
                self._guard(timer.daemon, timer.handler, self.now)
        while True:
            delivered, message = self._queue.popleft()
            self._hand_over(delivered, message)
            if delivered is topic:
                return

    def _call_again(self, call: msgs.ServiceCall) -> None:
        if call.service not in self._services:
            return
        daemon, handler, kind = self._services[call.service]
        try:
            request = decoder(kind, call.definition)(call.request.tobytes())
        except Exception as error:  # rosbags raises whatever its generated code runs into
            raise InputError(f"the recorded call of {call.service} cannot be read") from error
        if daemon.name not in self._halted:
            self._guard(daemon, handler, self.now, request)
