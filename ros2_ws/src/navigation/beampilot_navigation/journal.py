"""The journal node."""

import json
import os
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, on
from beampilot_core.errors import InputError
from beampilot_core.files import user_path
from beampilot_core.settings import setting
from beampilot_core.stamps import seconds

FORMAT_VERSION = 1
SNAPSHOT_PERIOD = 1.0  # s
STATES = (
    *("off", "planning", "driving", "waiting_for_signal", "waiting_for_traffic"),
    *("recovering", "approaching", "stopping", "paused"),
)
OUTCOMES = ("interrupted", "arrived", "cancelled", "failed", "taken_over")
GEARS = ("drive", "reverse", "park", "neutral")


@dataclass(frozen=True)
class JournalSettings:
    folder: str = setting("", doc="Where each trip's journal is written; nowhere if empty.")


class Journal(Daemon):
    """Writes each trip as JSON Lines: a snapshot a second, events as they happen, and a summary."""

    name = "journal"
    reads = (
        *(topics.POSE, topics.CAR_STATE, topics.CONTROL),
        *(topics.GUIDANCE, topics.PLAN, topics.FUEL),
    )
    essential = False
    slow = True
    settings: JournalSettings

    def __init__(self, settings: JournalSettings) -> None:
        super().__init__(settings)
        self._book: Book | None = None
        self._trip, self._heard = msgs.TripStatus(), False

    def start(self, now: float) -> None:
        if self.settings.folder:
            _made(self.settings.folder)

    @on(topics.TRIP)
    def follow(self, now: float, trip: msgs.TripStatus) -> None:
        if trip.trip != self._trip.trip:
            self._close("replaced by a new trip")
            # The navigator goes on reporting its last trip, which a former life has written.
            former = not self._heard and trip.state == trip.OFF
            if self.settings.folder and trip.trip and not former:
                self._book = Book(_made(self.settings.folder), seconds(trip.header.stamp))
        self._trip, self._heard = trip, True
        if (book := self._book) is None:
            return
        car, plan = self.latest(topics.CAR_STATE) or msgs.CarState(), self.latest(topics.PLAN)
        book.advance(seconds(trip.header.stamp), car.speed)
        state = {"state": STATES[trip.state], "reason": trip.reason}
        gear = {"gear": GEARS[car.gearbox.gear], "parking_brake": car.gearbox.parking_brake}
        book.watch("state_changed", state)
        book.watch("gear_changed", gear)
        book.watch("emergency_braking", {"active": bool(plan and plan.emergency_braking)})
        if trip.stops_left:
            book.watch(
                "goal_changed", {"goal": (trip.goal.x, trip.goal.y), "stops": trip.stops_left}
            )
        if book.snapshot_due():
            book.write("snapshot", state | gear | self._snapshot(car))
        if trip.state == trip.OFF:
            self._close(trip.reason)

    def stop(self) -> None:
        self._close("the stack was stopped")

    def _snapshot(self, car: msgs.CarState) -> dict[str, object]:
        at = (self.latest(topics.POSE) or msgs.Odometry()).pose.pose.position
        guidance = self.latest(topics.GUIDANCE) or msgs.Guidance()
        command, fuel = (
            self.latest(topics.CONTROL) or msgs.ControlCommand(),
            self.latest(topics.FUEL),
        )
        lead = min(guidance.leads, key=lambda each: each.gap, default=None)
        return {
            "position": [round(each, 2) for each in (at.x, at.y, at.z)],
            "speed": car.speed,
            "speed_limit": self._trip.speed_limit,
            "remaining": self._trip.remaining,
            "cross_track": -guidance.offset,
            "stop_distance": guidance.stop,
            "lead_gap": lead.gap if lead else None,
            "lead_speed": lead.speed if lead else None,
            "throttle": command.throttle,
            "brake": command.brake,
            "steering_angle": car.steering_angle,
            "fuel": fuel.level if fuel else None,
        }

    def _close(self, reason: str) -> None:
        if book := self._book:
            self._book, entered = None, book.entered
            summary = {
                "outcome": OUTCOMES[self._trip.outcome],
                "reason": reason,
                "distance": book.distance,
                "recoveries": entered["state_changed", "recovering"],
                "emergency_brakings": entered["emergency_braking", True],
                "gear_changes": sum(entered["gear_changed", gear] for gear in GEARS) - 1,
            }
            book.write("summary", summary)
            book.close()


def _made(folder: str) -> Path:
    try:
        (path := user_path(folder)).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write journals to {folder}: {error.strerror}") from error
    return path


class Book:
    """One trip's file. `entered` counts how often each event's first field took each value."""

    def __init__(self, folder: Path, began: float) -> None:
        # A name of its own, though a fleet's taxis may share the folder and the second.
        handle, _ = tempfile.mkstemp(".jsonl", time.strftime("trip_%Y%m%d_%H%M%S_"), folder)
        self._file = os.fdopen(handle, "w", encoding="utf-8")
        self._began, self._elapsed, self.distance = began, 0.0, 0.0
        self._sequence = self._snapshots = 0
        self._last: dict[str, Mapping[str, object]] = {}
        self.entered: Counter[tuple[str, object]] = Counter()

    def advance(self, now: float, speed: float) -> None:
        self.distance += abs(speed) * (now - self._began - self._elapsed)
        self._elapsed = now - self._began

    def watch(self, event: str, fields: Mapping[str, object]) -> None:
        """Write an event if its fields have changed."""
        last, (name, value) = self._last.get(event, {}), next(iter(fields.items()))
        if fields != last:
            self.entered[event, value] += last.get(name) != value
            self._last[event] = fields
            self.write(event, fields)

    def snapshot_due(self) -> bool:
        taken, self._snapshots = self._snapshots, int(self._elapsed / SNAPSHOT_PERIOD) + 1
        return self._snapshots > taken

    def write(self, event: str, fields: Mapping[str, object]) -> None:
        self._sequence += 1
        record = {"version": FORMAT_VERSION, "sequence": self._sequence, "event": event}
        record |= {"elapsed": self._elapsed, "wall_time": time.time(), **fields}
        rounded = {k: round(v, 3) if isinstance(v, float) else v for k, v in record.items()}
        print(json.dumps(rounded), file=self._file, flush=True)

    def close(self) -> None:
        self._file.close()
