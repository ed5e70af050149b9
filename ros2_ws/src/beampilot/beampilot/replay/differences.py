"""How a replay's outputs differ from the recorded ones, measured in constant memory."""

import csv
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TextIO

from beampilot_core import cdr, msgs, topics
from beampilot_core.lanes import lane_centre
from beampilot_core.topics import Topic

LOOK_AHEAD = 20.0  # m
CSV_TICKS = 5
Value = float | str | None  # a number, a state's name, or nothing to say


class Signal(NamedTuple):
    name: str
    unit: str  # none for a state, which is either the same or not
    topic: Topic[Any]
    read: Callable[[Any], Value]


def _command(name: str, unit: str) -> Signal:
    return Signal(name, unit, topics.CONTROL, lambda command: getattr(command, name))


SIGNALS = (
    Signal("mode", "", topics.CONTROL, lambda command: str(command.mode)),
    *(_command("curvature", "1/m"), _command("accel", "m/s^2"), _command("steering_angle", "rad")),
    *(_command(name, "of full") for name in ("steering_torque", "throttle", "brake")),
    Signal("engagement", "", topics.STATUS, lambda status: str(status.state)),
    Signal("alerts", "", topics.STATUS, lambda status: " ".join(a.name for a in status.alerts)),
    Signal("lane_change", "", topics.PLAN, lambda plan: str(plan.lane_change)),
    Signal(
        "lead_gap", "m", topics.LEADS, lambda found: found.leads[0].gap if found.leads else None
    ),
    Signal("lane_centre", "m", topics.MODEL, lambda model: lane_centre(model, LOOK_AHEAD)),
    Signal("steer_ratio", "to 1", topics.LEARNED, lambda learned: learned.steer_ratio),
    Signal("trip_state", "", topics.TRIP, lambda trip: str(trip.state)),
)
COMPARED: frozenset[Topic[Any]] = frozenset(signal.topic for signal in SIGNALS)


@dataclass
class _Tally:
    ticks: int = 0
    differing: int = 0
    first: float | None = None
    squares: float = 0.0
    largest: float = 0.0
    largest_at: float | None = None

    def add(self, time: float, recorded: Value, replayed: Value) -> None:
        if recorded is None and replayed is None:
            return
        self.ticks += 1
        if recorded == replayed or (recorded != recorded and replayed != replayed):  # NaN
            return
        self.differing += 1
        self.first = time if self.first is None else self.first
        if isinstance(recorded, float) and isinstance(replayed, float):
            size = abs(replayed - recorded)
            self.squares += size * size if size < 1e100 else 0.0
            if self.largest < size < math.inf:
                self.largest, self.largest_at = size, time

    def figures(self, unit: str) -> dict[str, object]:
        figures = {"differing": self.differing / self.ticks, "first_at": self.first}
        rms = math.sqrt(self.squares / self.ticks)
        sizes = {"unit": unit, "rms": rms, "max": self.largest, "max_at": self.largest_at}
        return {**figures, **(sizes if unit else {})}


class _Side:
    """The recorded drive's outputs, or the replay's."""

    def __init__(self, signals: list[Signal]) -> None:
        self.values: list[Value] = [None] * len(signals)
        self.commands: list[bytes] = []  # of this tick
        self._readers: dict[Topic[Any], list[tuple[int, Callable[[Any], Value]]]] = {}
        for index, signal in enumerate(signals):
            self._readers.setdefault(signal.topic, []).append((index, signal.read))

    def take(self, topic: Topic[Any], message: msgs.Message) -> None:
        for index, read in self._readers.get(topic, ()):
            self.values[index] = read(message)
        if topic is topics.CONTROL:
            self.commands.append(cdr.encode(message))


class Differences:
    """Compares the newest value of each signal at the end of every tick."""

    def __init__(self, written: set[Topic[Any]], table: TextIO) -> None:
        """`written` is what the replayed nodes publish. Both sides go to `table`, as CSV."""
        self._signals = [signal for signal in SIGNALS if signal.topic in written]
        self.recorded, self.replayed = _Side(self._signals), _Side(self._signals)
        self._tallies = [_Tally() for _ in self._signals]
        self._ticks = self._commands = self._same = self._replayed = 0
        self._rows = csv.writer(table)
        names = (f"{s.name}_{side}" for s in self._signals for side in ("recorded", "replayed"))
        self._rows.writerow(("time", *names))

    def end_tick(self, time: float) -> None:
        old, new = self.recorded, self.replayed
        self._commands += len(old.commands)
        self._replayed += len(new.commands)
        self._same += len(old.commands) if old.commands == new.commands else 0
        old.commands, new.commands = [], []
        for tally, recorded, replayed in zip(self._tallies, old.values, new.values, strict=True):
            tally.add(time, recorded, replayed)
        if self._ticks % CSV_TICKS == 0:
            pairs = zip(old.values, new.values, strict=True)
            self._rows.writerow((time, *(value for pair in pairs for value in pair)))
        self._ticks += 1

    def figures(self) -> dict[str, Any]:
        tallies = zip(self._signals, self._tallies, strict=True)
        return {
            "identical": 0 < self._commands == self._same == self._replayed,
            "commands": {
                "recorded": self._commands,
                "replayed": self._replayed,
                "same": self._same,
            },
            "signals": {s.name: tally.figures(s.unit) for s, tally in tallies if tally.ticks},
        }


def describe(figures: dict[str, Any]) -> Iterator[str]:
    """Yield the lines that sum up `figures` for a terminal."""
    commands = figures["commands"]
    if figures["identical"]:
        yield f"identical: all {commands['recorded']:,} commands are the same, to the bit"
    else:
        yield f"different: {commands['same']:,} of {commands['recorded']:,} commands are the same"
    differing = {name: each for name, each in figures["signals"].items() if each["differing"]}
    if differing:
        yield f"{'signal':16}{'differs':>9}{'from':>11}{'rms':>11}{'max':>11}{'at':>11}"
    for name, each in differing.items():
        row = f"{name:16}{each['differing']:9.1%}{each['first_at']:9.2f} s"
        if each.get("max_at") is not None:
            row += f"{each['rms']:11.3g}{each['max']:11.3g}{each['max_at']:9.2f} s  {each['unit']}"
        yield row
