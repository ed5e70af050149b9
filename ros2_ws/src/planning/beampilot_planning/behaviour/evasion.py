"""Move over within the lane, away from a vehicle that closes in beside us or comes at us."""

import math
from collections.abc import Sequence

from beampilot_core import msgs
from beampilot_core.numeric import clamp
from beampilot_planning.behaviour.placing import STANDING, Placed
from beampilot_planning.behaviour.prediction import ALONG_ROAD, drift
from beampilot_planning.reference_path import ReferencePath

CLEARANCE = 1.0  # m to keep between our sides; cars in the middles of their lanes leave more
FORESIGHT = 1.2  # s
OVERLAP = 2.0  # m between bumpers, within which it is beside us
MEETING = 4.5  # s before an oncoming one is met
NARROW = 0.5  # m between its side and ours, which is too little
LINE_MARGIN = 0.3  # m that a tyre stays inside the line


def evasive_offset(
    objects: Sequence[Placed], path: ReferencePath, info: msgs.VehicleInfo, speed: float
) -> float:
    """Return how far left of the lane's centre to drive. Between two, it shares the room."""
    if path.manoeuvring or path.move:
        return 0.0
    pushes = [0.0]
    for each in objects:
        if each.standing or path.in_junction(each.index):
            continue
        # Both as they would be if we kept to the lane's centre.
        left = each.lanes * path.lane_width
        clearance = each.clearance + abs(left) - abs(each.left)
        if each.alignment > ALONG_ROAD and not path.mapped:
            pushes.append(_from_neighbour(each, left, clearance, speed, info))
        elif each.alignment < -ALONG_ROAD and each.source.oriented:
            pushes.append(_from_oncoming(each, left, clearance, speed))
    # A route's lane is given as narrower than any real one.
    room = max((path.lane_width - info.width) / 2 - LINE_MARGIN * (not path.mapped), 0.0)
    return clamp(max(pushes) + min(pushes), -room, room)


def _from_neighbour(
    placed: Placed, left: float, clearance: float, speed: float, info: msgs.VehicleInfo
) -> float:
    """Return the move that keeps clear of one that is beside us, or soon will be."""
    gained = max(speed - placed.speed, 0.0) * FORESIGHT
    nearest = max(placed.station - gained, min(placed.station, 0.0))
    beside = abs(nearest) < (placed.source.length + info.length) / 2 + OVERLAP
    if beside and abs(left) > info.width / 2 and (placed.gap < OVERLAP or placed.clearance > 0):
        soon = clearance - max(-drift(placed) * math.copysign(FORESIGHT, left), 0.0)
        return math.copysign(max(CLEARANCE - soon, 0.0), -left)
    return 0.0


def _from_oncoming(placed: Placed, left: float, clearance: float, speed: float) -> float:
    """Return the move that makes room for it, on the side that it will be on when we meet."""
    time = placed.gap / max(speed - placed.speed, STANDING)
    if not -1.0 < time < MEETING or placed.std > NARROW:
        return 0.0
    then = left + placed.side_speed * max(time, 0.0)
    return math.copysign(NARROW - clearance, -then) if clearance < NARROW < abs(then) else 0.0
