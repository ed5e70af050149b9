"""Slow down for a person, on foot or on two wheels, whom we will pass closely."""

import cmath
import math
from collections.abc import Sequence

from beampilot_planning.behaviour.placing import Placed
from beampilot_planning.reference_path import ReferencePath

# m/s to pass at: with no room, and more for each square metre of it. So 25 km/h at half a metre,
# and 80 km/h at a whole one.
CREEP, BY_ROOM = 2.0, 20.0
AT_JUNCTION = 5.0  # in place of the second, where people are likely to step off the kerb
# For one who faces our path there, both are such that a first step can still be stopped for.
POISED_CREEP, POISED_BY_ROOM, FACING = 0.3, 2.8, 0.7  # m/s; m/s for each m; the angle's sine
DECEL, RESPONSE = 1.2, 1.0  # m/s^2 on the way there; s in which a miss of that speed is made good


def passing_accel(objects: Sequence[Placed], path: ReferencePath, speed: float) -> float:
    """Return the most that the car may accelerate. Those in its path are stopped for instead."""
    accel = math.inf
    for each in objects:
        if each.unprotected and min(each.gap, each.clearance) > 0:
            room, junction = each.clearance + 2 * each.std, path.in_junction(each.index)
            passing = CREEP + (AT_JUNCTION if junction else BY_ROOM) * room**2
            if junction and _faces_our_path(each):
                passing = min(passing, POISED_CREEP + POISED_BY_ROOM * room)
            passing += max(each.speed, 0.0)
            accel = min(accel, approach_accel(each.gap, passing, speed, each.speed))
    return accel


def approach_accel(gap: float, end_speed: float, speed: float, their_speed: float = 0.0) -> float:
    """Return the most that gets the car to `end_speed` early, in case they step out."""
    room = max(gap - (speed - their_speed) * 2 * RESPONSE, 0.0)
    return (math.sqrt(end_speed**2 + 2 * DECEL * room) - speed) / RESPONSE


def _faces_our_path(placed: Placed) -> bool:
    leftward = (cmath.rect(1.0, placed.yaw) / placed.direction).imag
    return leftward * math.copysign(1.0, placed.left) < -FACING
