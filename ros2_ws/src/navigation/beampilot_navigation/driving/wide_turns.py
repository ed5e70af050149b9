"""Leave a corner to a lorry or a bus that comes out of the road which we turn into.

Its rear wheels cut the corner, so it needs our lane too, though its own never meets ours.
"""

from collections.abc import Iterator

import numpy as np

from beampilot_core.road_user_kinds import LONG_VEHICLE
from beampilot_navigation.driving.crossings import Crossings
from beampilot_navigation.driving.give_way import FIRM_DECEL, OVERSHOOT, waiting_room
from beampilot_navigation.driving.line import LINE_ALIGNMENT, Line
from beampilot_navigation.driving.stop_constraint import Cause, StopConstraint
from beampilot_navigation.situation import Situation

TURN = 0.04  # 1/m
NEXT_LANE = 5.0  # m from our line
SOON, NEAR = 4.0, 5.0  # s and m before the junction, from which it is waited for


def holds(now: Situation, line: Line, crossings: Crossings) -> Iterator[StopConstraint]:
    for vehicle in now.vehicles:
        coming = vehicle.alignment < -LINE_ALIGNMENT and not vehicle.standing
        if vehicle.length < LONG_VEHICLE or not coming or abs(line.left_of(vehicle)) > NEXT_LANE:
            continue
        between = slice(line.index, line.path.index(vehicle.station))
        turning = np.flatnonzero(
            crossings.busy[between] & (abs(line.path.curvature[between]) > TURN)
        )
        if not turning.size:
            continue
        first, last = crossings.span(line.index + int(turning[-1]))
        reachable = line.station + now.braking_distance(FIRM_DECEL) - OVERSHOOT
        nose = vehicle.station - vehicle.length / 2
        if first - 1 >= reachable and nose - last < NEAR + SOON * vehicle.speed:
            stop = max(first - 1 - waiting_room(vehicle), reachable)
            yield StopConstraint(stop, Cause.TRAFFIC, f"leaving {vehicle.name} room to turn")
