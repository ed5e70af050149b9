"""What happened on a drive: who drove and why that changed, alerts, requests and failing nodes."""

import json
from dataclasses import dataclass

from beampilot_core import msgs
from beampilot_core.msgs import Alert, DriveStatus

START_UP = 1.5  # s in which inputs are still filling, so that complaints mean nothing


@dataclass
class Event:
    time: float
    kind: str
    text: str
    level: int = Alert.INFO
    name: str = ""
    remedy: str = ""
    end: float | None = None  # of an alert


@dataclass
class Trouble:
    """A node's spell of ill health."""

    node: str
    level: int
    text: str
    first: float
    reports: int = 0  # which come once a second


class Events:
    def __init__(self) -> None:
        self._events: list[Event] = []
        self._active: dict[str, Event] = {}
        self._state, self._failsafe = DriveStatus.OFF, False
        self._ended_trip = -1
        self.settings: dict[str, dict[str, object]] = {}  # as each node began
        self._current: dict[str, dict[str, object]] = {}
        self.troubles: dict[tuple[str, int], Trouble] = {}

    def status(self, time: float, status: DriveStatus) -> Event | None:
        """Take in a status, and return the disengagement that it announces, if it does."""
        alerts = {alert.name: alert for alert in status.alerts}
        for name in self._active.keys() - alerts.keys():
            self._active.pop(name).end = time
        before, self._state = self._state, status.state
        ended = None
        if before != status.state == status.ENGAGED:
            self._add(Event(time, "Engaged", ""))
        elif before == status.ENGAGED != status.state and not status.resuming:
            why = next(
                (a for a in status.alerts if a.text == status.cause), Alert(text=status.cause)
            )
            if why.name != "trip_ended":  # which `trip` tells, with its outcome
                ended = Event(time, "Disengaged", why.text, why.level, why.name, why.remedy)
                self._add(ended)
            self._active[why.name] = Event(time, "", "")  # so that it is not told twice
        for name, alert in alerts.items():
            if name not in self._active:
                event = Event(time, "Alert", alert.text, alert.level, name, alert.remedy)
                self._active[name] = self._add(event)
        return ended

    def backend(self, time: float, failsafe: bool, silent: bool) -> Event | None:
        """Return a disengagement that the supervisor did not live to announce."""
        began, self._failsafe = failsafe and not self._failsafe, failsafe
        if self._state != DriveStatus.ENGAGED or not (began or silent):
            return None
        self._state = DriveStatus.STOPPING if silent else self._state
        if silent:
            name, text = "supervisor_stale", "the supervisor fell silent"
            return self._add(Event(time, "Disengaged", text, Alert.CRITICAL, name))
        text = "commands had stopped, so the backend braked the car"
        self._add(Event(time, "Alert", text, Alert.CRITICAL, "failsafe"))
        return None

    def trip(self, time: float, trip: msgs.TripStatus) -> None:
        if trip.state == trip.OFF and trip.outcome != trip.NONE and trip.trip != self._ended_trip:
            self._ended_trip = trip.trip
            level = Alert.WARNING if trip.outcome == trip.FAILED else Alert.INFO
            self._add(Event(time, "Trip ended", trip.reason, level))

    def call(self, time: float, call: msgs.ServiceCall) -> None:
        self._add(Event(time, "Service", "was called", name=call.service))

    def setting(self, time: float, change: msgs.NodeSettings) -> None:
        try:
            values = dict(json.loads(change.values))
        except (ValueError, TypeError):
            return
        self.settings.setdefault(change.node, values)
        before, self._current[change.node] = self._current.get(change.node, values), values
        for key, value in values.items():
            if (old := before.get(key)) != value:
                text = f"changed from {shown(old)} to {shown(value)}"
                self._add(Event(time, "Setting", text, name=f"{change.node}.{key}"))

    def health(self, time: float, report: msgs.DiagnosticArray) -> None:
        for each in report.status:
            if each.level != each.OK and time > START_UP:
                first = Trouble(each.name, each.level, each.message, time)
                self.troubles.setdefault((each.name, each.level), first).reports += 1

    def finish(self, time: float) -> list[Event]:
        for event in self._active.values():
            event.end = time
        return [e for e in self._events if e.end is None or e.end > min(START_UP, time - 0.01)]

    def _add(self, event: Event) -> Event:
        self._events.append(event)
        return event


def shown(value: object) -> str:
    """Return a setting's value as a parameter file would have it."""
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)
