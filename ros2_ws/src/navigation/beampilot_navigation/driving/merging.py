"""Move into another lane only when those who drive in it leave room."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from beampilot_core.gap_acceptance import crowding
from beampilot_navigation.driving.line import Line
from beampilot_navigation.driving.stop_constraint import Cause, StopConstraint
from beampilot_navigation.situation import Situation
from beampilot_navigation.stretch import Stretch
from beampilot_navigation.vehicles import SAME_WAY, Vehicle

HORIZON = 6.0  # s
SIDE_MARGIN, END_MARGIN = 0.5, 1.0  # m
IN_LINE = 0.1  # m between its side and ours, within which it is no neighbour but in our lane
TAPER = 25  # m either side of where a lane ends
TIGHT = 0.5  # of crowding. The route's own lane changes must be made, so they take a smaller gap
PASSING_ENTRY = 4.0  # s that an overtake gives those in the next lane, on top of their gap
CROSSING_MARGIN = 2.0  # s between being back in lane and an oncoming vehicle's arrival
FIRM_DECEL, NOTICING = 4.0, 0.7  # m/s^2; s before another driver brakes


def holds(now: Situation, line: Line, ahead: Stretch) -> Iterator[StopConstraint]:
    """Yield a hold before each place where our line enters a lane too near to a vehicle in it."""
    part = slice(ahead.first, ahead.first + len(ahead.distances))
    across, zipped = line.across[part], _zipped(line, part)
    if np.ptp(across) < SIDE_MARGIN and not zipped.any():
        return
    for vehicle in now.vehicles:
        passed = vehicle.standing and vehicle.station < line.station
        if vehicle.on_foot or vehicle.alignment < SAME_WAY or passed:
            continue
        gaps = abs(across - vehicle.left) - (vehicle.width + now.car.width) / 2
        shared = gaps < min(SIDE_MARGIN, gaps[0] - IN_LINE)
        if not vehicle.standing and gaps[0] < line.route.lane_width[line.index]:
            shared |= zipped
        entry = int(shared.argmax())
        if gaps[0] < IN_LINE or not shared[entry] or (time := ahead.times[entry]) > HORIZON:
            continue
        lead = vehicle.station + vehicle.speed * time - ahead.stations[entry] - now.car.centre
        lengths = vehicle.length + now.car.length + 2 * END_MARGIN
        # The nose is in the other lane before the rear axle is.
        stop = ahead.stations[entry] - now.car.nose
        soonest = line.station + now.braking_distance(FIRM_DECEL)
        behind = line.station - now.car.tail - vehicle.station - vehicle.length / 2
        closing = max(vehicle.speed - now.speed, 0.0)
        can_follow = closing**2 < 2 * FIRM_DECEL * (behind - closing * NOTICING)
        if can_follow and stop < soonest - END_MARGIN:
            continue  # stopping now would leave the car standing in its lane
        if crowding(lead, lengths, vehicle.speed, ahead.speeds[entry]) > TIGHT:
            yield StopConstraint(max(stop, soonest), Cause.TRAFFIC, f"letting {vehicle.name} pass")


def _zipped(line: Line, part: slice) -> NDArray[np.bool_]:
    """Mark where a lane ends between junctions. The map need not show which one does."""
    route = line.route
    lanes = route.lanes_left[part] + route.lanes_right[part]
    zipped = np.zeros(len(lanes), bool)
    for drop in np.flatnonzero(np.diff(lanes) < 0).tolist():
        if not (abs(route.junctions - part.start - drop) < TAPER).any():
            zipped[max(drop - TAPER, 0) : drop + TAPER] = True
    return zipped


def in_the_way(
    now: Situation,
    vehicles: list[Vehicle],
    band: tuple[float, float],
    span: tuple[float, float],
    duration: float,
    room: float = 1.0,
) -> Vehicle | None:
    """Return a moving vehicle that would come into a part of the road while we use it.

    `band` holds our rightmost and leftmost offset there, and `span` the first and last station.
    """
    first, last = span[0] - now.car.tail, span[1] + now.car.nose
    for vehicle in vehicles:
        reach = (vehicle.width + now.car.width) / 2 + SIDE_MARGIN
        if vehicle.standing or not band[0] - reach < vehicle.left < band[1] + reach:
            continue
        speed = vehicle.speed + max(vehicle.accel, 0.0) * 2.0
        if vehicle.alignment < -SAME_WAY:
            arrives = (vehicle.station - vehicle.length / 2 - last) / speed
            if vehicle.station + vehicle.length / 2 > first and arrives < room * (
                duration + CROSSING_MARGIN
            ):
                return vehicle
        elif vehicle.alignment > SAME_WAY:
            apart = (vehicle.station - span[0] - now.car.centre) / room
            entry = max(duration * now.at_rest, PASSING_ENTRY)
            if crowding(apart, vehicle.length + now.car.length, speed, now.speed, entry):
                return vehicle
        elif first - 5.0 < vehicle.station < last + 5.0 and math.isfinite(vehicle.left):
            return vehicle
    return None
