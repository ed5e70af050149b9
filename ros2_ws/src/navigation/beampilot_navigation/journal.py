"""The journal node."""

import itertools
import json
import time
from collections import Counter
from dataclasses import dataclass
from typing import TextIO

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, on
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
        topics.POSE,
        topics.CAR_STATE,
        topics.CONTROL,
        topics.GUIDANCE,
        topics.PLAN,
        topics.FUEL,
    )
    essential = False
    slow = True
    settings: JournalSettings

    def __init__(self, settings: JournalSettings) -> None:
        super().__init__(settings)
        self._file: TextIO | None = None
        self._trip = msgs.TripStatus()

    @on(topics.TRIP)
    def follow(self, now: float, trip: msgs.TripStatus) -> None:
        if trip.trip != self._trip.trip:
            self._close("replaced by a new trip")
            self._open(trip)
        self._trip = trip
        if self._file is None:
            return
        car, plan = self.latest(topics.CAR_STATE) or msgs.CarState(), self.latest(topics.PLAN)
        self._distance += abs(car.speed) * (self._elapsed - self._written)
        self._written = self._elapsed
        watched: dict[str, dict[str, object]] = {
            "state_changed": {"state": STATES[trip.state], "reason": trip.reason},
            "gear_changed": {
                "gear": GEARS[car.gearbox.gear],
                "parking_brake": car.gearbox.parking_brake,
            },
            "emergency_braking": {"active": bool(plan and plan.emergency_braking)},
            "goal_changed": {"goal": [trip.goal.x, trip.goal.y], "stops_left": trip.stops_left},
        }
        if not trip.stops_left:
            del watched["goal_changed"]
        for event, fields in watched.items():
            if fields != self._last.get(event, {"active": False}):
                entered = fields.get("state") != self._last.get(event, {}).get("state")
                self._counts[str(fields["state"]) if entered else event] += fields != {
                    "active": False
                }
                self._last[event] = fields
                self._write(event, fields)
        if self._elapsed >= self._snapshots * SNAPSHOT_PERIOD:
            self._snapshots = int(self._elapsed / SNAPSHOT_PERIOD) + 1
            self._write(
                "snapshot", watched["state_changed"] | watched["gear_changed"] | self._snapshot(car)
            )
        if trip.state == trip.OFF:
            self._close(trip.reason)

    def stop(self) -> None:
        self._close("the stack was stopped")

    @property
    def _elapsed(self) -> float:
        return seconds(self._trip.header.stamp) - self._began

    def _open(self, trip: msgs.TripStatus) -> None:
        if not self.settings.folder:
            return
        folder, name = user_path(self.settings.folder), time.strftime("trip_%Y%m%d_%H%M%S")
        folder.mkdir(parents=True, exist_ok=True)
        for copy in itertools.count(1):  # a fleet's taxis may share the folder, and the second
            try:
                self._file = (folder / f"{name}_{copy}.jsonl").open("x", encoding="utf-8")
                break
            except FileExistsError:
                continue
        self._began = seconds(trip.header.stamp)
        self._sequence = self._snapshots = 0
        self._distance = self._written = 0.0
        self._last: dict[str, dict[str, object]] = {}
        self._counts: Counter[str] = Counter()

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
        if self._file:
            summary = {
                "outcome": OUTCOMES[self._trip.outcome],
                "reason": reason,
                "distance": self._distance,
                "recoveries": self._counts["recovering"],
                "emergency_brakings": self._counts["emergency_braking"],
                "gear_changes": self._counts["gear_changed"] - 1,
            }
            self._write("summary", summary)
            self._file.close()
            self._file = None

    def _write(self, event: str, fields: dict[str, object]) -> None:
        self._sequence += 1
        record = {"version": FORMAT_VERSION, "sequence": self._sequence, "event": event}
        record |= {"elapsed": self._elapsed, "wall_time": time.time(), **fields}
        rounded = {k: round(v, 3) if isinstance(v, float) else v for k, v in record.items()}
        print(json.dumps(rounded), file=self._file, flush=True)
