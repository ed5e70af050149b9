"""Keep the supervisor told of a node's gates and alerts."""

import math

from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import Daemon
from beampilot_core.stamps import header

PERIOD = 0.2  # s; notices lapse after 0.5 s


class Notifier:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._names: list[str] = []
        self._told = -math.inf

    def tell(self, now: float, gates: list[msgs.Gate], alerts: list[msgs.Alert]) -> None:
        """Publish at once on a change, and again while there is anything to tell."""
        names = [gate.name for gate in gates] + [alert.name for alert in alerts]
        if names != self._names or (names and not 0 <= now - self._told < PERIOD):
            self._names, self._told = names, now
            notices = msgs.Notices(header(now, frames.BASE), self._daemon.name, gates, alerts)
            self._daemon.publish(topics.NOTICES, notices)
