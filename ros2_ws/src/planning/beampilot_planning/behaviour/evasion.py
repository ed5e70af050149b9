"""Move over within the lane, away from a vehicle that closes in beside us or comes at us."""

import math
from collections.abc import Sequence

from beampilot_core import msgs
from beampilot_core.numeric import clamp
from beampilot_planning.behaviour.placing import Placed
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
        nearest = max(
            each.station - max(speed - each.speed, 0.0) * FORESIGHT, min(each.station, 0.0)
        )
        beside = abs(nearest) < (each.source.length + info.length) / 2 + OVERLAP
        if each.standing or path.in_junction(each.index):
            continue
        if beside and each.alignment > ALONG_ROAD and not path.mapped:
            left = each.lanes * path.lane_width
            closing = max(-drift(each) * math.copysign(FORESIGHT, left), 0.0)
            soon = each.clearance + abs(left) - abs(each.left) - closing
            if abs(left) > info.width / 2 and (each.gap < OVERLAP or each.clearance > 0):
                pushes.append(math.copysign(max(CLEARANCE - soon, 0.0), -left))
        elif each.alignment < -ALONG_ROAD and each.source.oriented:
            pushes.append(_from_oncoming(each, path, speed))
    # A route's lane is given as narrower than any real one.
    room = max((path.lane_width - info.width) / 2 - LINE_MARGIN * (not path.mapped), 0.0)
    return clamp(max(pushes) + min(pushes), -room, room)


def _from_oncoming(placed: Placed, path: ReferencePath, speed: float) -> float:
    """Return the move that makes room for it, on the side that it will be on when we meet."""
    time = placed.gap / (speed - placed.speed)
    if not -1.0 < time < MEETING or placed.std > NARROW:
        return 0.0
    left = placed.lanes * path.lane_width
    clearance = placed.clearance + abs(left) - abs(placed.left)
    then = left + placed.side_speed * max(time, 0.0)
    return math.copysign(NARROW - clearance, -then) if clearance < NARROW < abs(then) else 0.0
