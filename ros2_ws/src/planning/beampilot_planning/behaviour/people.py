"""Slow down for a person, on foot or on two wheels, whom we will pass closely."""

import math
from collections.abc import Sequence

from beampilot_planning.behaviour.placing import Placed
from beampilot_planning.reference_path import ReferencePath

# m/s to pass at: with no room, and more for each square metre of it. So 25 km/h at half a metre,
# and 80 km/h at a whole one.
CREEP, BY_ROOM = 2.0, 20.0
AT_JUNCTION = 5.0  # in place of the second, where people are likely to step off the kerb
DECEL, RESPONSE = 1.2, 1.0  # m/s^2 on the way there; s in which a miss of that speed is made good


def passing_accel(objects: Sequence[Placed], path: ReferencePath, speed: float) -> float:
    """Return the most that the car may accelerate. Those in its path are stopped for instead."""
    accel = math.inf
    for each in objects:
        if each.unprotected and min(each.gap, each.clearance) > 0:
            by_room = AT_JUNCTION if path.in_junction(each.index) else BY_ROOM
            passing = CREEP + by_room * (each.clearance + 2 * each.std) ** 2 + max(each.speed, 0.0)
            accel = min(accel, approach_accel(each.gap, passing, speed, each.speed))
    return accel


def approach_accel(gap: float, end_speed: float, speed: float, their_speed: float = 0.0) -> float:
    """Return the most that gets the car to `end_speed` early, in case they step out."""
    room = max(gap - (speed - their_speed) * 2 * RESPONSE, 0.0)
    return (math.sqrt(end_speed**2 + 2 * DECEL * room) - speed) / RESPONSE
