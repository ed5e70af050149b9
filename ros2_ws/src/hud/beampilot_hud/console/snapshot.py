"""What the console's daemon hands to its server's thread: one moment, which never changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from beampilot_core import msgs
from beampilot_core.stamps import seconds
from beampilot_core.topics import M, Topic

PERIOD = 0.05  # s between snapshots
MAX_AGE = 0.5  # s; anything older is not shown


class Sample(NamedTuple):
    """One point of the plots. Nothing is requested while the driver drives."""

    time: float
    requested_curvature: float | None
    curvature: float | None
    requested_speed: float | None
    speed: float | None


@dataclass(frozen=True, eq=False)
class Snapshot:
    now: float = 0.0
    messages: Mapping[Topic[Any], Any] = field(default_factory=dict)
    samples: Sequence[Sample] = ()
    reports: Mapping[str, tuple[float, msgs.DiagnosticStatus]] = field(default_factory=dict)  # ages
    settings: Mapping[str, msgs.NodeSettings] = field(default_factory=dict)
    simulated: bool = False  # whether the car is known to be a simulator's or a game's

    def latest(self, topic: Topic[M]) -> M | None:
        return self.messages.get(topic)

    def fresh(self, topic: Topic[M]) -> M | None:
        """As on the HUD, a stamp from the future does not count: it would never grow old."""
        message = self.messages.get(topic)
        recent = message and abs(self.now - seconds(message.header.stamp)) <= MAX_AGE
        return message if recent else None
