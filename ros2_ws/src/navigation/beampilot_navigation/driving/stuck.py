"""Tell being stuck from waiting: a queue is not an obstruction."""

import math

from beampilot_core.msgs import TrafficSignal
from beampilot_navigation.driving.line import Line
from beampilot_navigation.driving.stop_constraint import Cause, StopConstraint
from beampilot_navigation.situation import Situation
from beampilot_navigation.vehicles import SAME_WAY, Ahead

PROGRESS = 2.0  # m that clear the timer
OBSTACLE_DELAY, FROZEN_DELAY = 1.5, 6.0  # s: at something built; when the car will not move
QUEUE_GAP, QUEUE_REACH = 14.0, 25.0  # m between those in a queue, and from its head to its cause
DEADLOCK = 3.5  # m from a vehicle that stands across our path
QUEUE_PATIENCE = 4.0  # times the delay, where those ahead may have a reason to wait
WAITING_LIMIT = 300.0  # s in one place, for whatever reason


class Stuck:
    def __init__(self) -> None:
        self._station, self._since = -1e9, 0.0
        self._blocked = self._time = 0.0

    def reset(self) -> None:
        self._station = -1e9

    def waited(self, now: Situation) -> float:
        return now.time - self._since

    def update(
        self,
        now: Situation,
        line: Line,
        hold: StopConstraint | None,
        in_path: list[Ahead],
        signals: list[tuple[float, int]],
    ) -> bool:
        """Return whether the car is stuck. `hold` is what it has stopped for, if anything."""
        dt, self._time = min(now.time - self._time, 0.2), now.time
        if abs(line.station - self._station) > PROGRESS:
            self._station, self._since, self._blocked = line.station, now.time, 0.0
        if not now.at_rest or now.set_speed < 0.5:
            return False
        if hold is None:
            self._blocked += 0.0 if in_path and in_path[0].gap < QUEUE_GAP else dt / FROZEN_DELAY
        elif hold.cause == Cause.OBSTACLE:
            self._blocked += dt / OBSTACLE_DELAY
        elif hold.cause != Cause.VEHICLE or (patience := _patience(line, in_path, signals)) is None:
            self._blocked = 0.0
        else:
            self._blocked += dt / (patience * now.settings.stuck_delay)
        return self._blocked >= 1.0


def is_deadlock(ahead: Ahead) -> bool:
    """Return whether a standing vehicle is across our nose, and so most likely waits for us."""
    return ahead.vehicle.alignment < SAME_WAY and ahead.gap < DEADLOCK


def _patience(line: Line, in_path: list[Ahead], signals: list[tuple[float, int]]) -> float | None:
    """Return how many stuck delays to wait behind a standing vehicle; None if its queue moves."""
    head = in_path[0]
    if is_deadlock(head):
        return 0.25
    for each in in_path[1:]:
        if each.gap - head.gap - head.vehicle.length > QUEUE_GAP:
            break
        if not (head := each).vehicle.standing:
            return None
    front = head.vehicle.station + head.vehicle.length / 2
    # Only the nearest vehicles are followed, so the head of a long queue may be out of sight.
    reach = QUEUE_REACH * (1 if head is in_path[0] else 6)
    stopping = (TrafficSignal.YELLOW, TrafficSignal.RED)
    if any(line.station < at < front + reach and action in stopping for at, action in signals):
        return math.inf  # but it counts on if that vehicle still stands at green
    junctions = line.route.junctions
    at_junction = ((junctions > line.station) & (junctions < front + QUEUE_REACH)).any()
    return QUEUE_PATIENCE if at_junction or head is not in_path[0] else 1.0
