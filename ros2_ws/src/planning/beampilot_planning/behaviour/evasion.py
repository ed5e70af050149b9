"""Move over within the lane, away from a vehicle that closes in beside us or comes at us."""

import math
from collections.abc import Sequence

from beampilot_core import msgs
from beampilot_core.numeric import clamp, ramp
from beampilot_planning.behaviour.placing import STANDING, Placed
from beampilot_planning.behaviour.prediction import ALONG_ROAD, TURN, drift
from beampilot_planning.reference_path import ReferencePath

CLEARANCE = 1.0  # m to keep between our sides; cars in the middles of their lanes leave more
FORESIGHT = 1.2  # s
OVERLAP = 2.0  # m between bumpers, within which it is beside us
MEETING = 4.5  # s before an oncoming one is met
NARROW = 0.5  # m between its side and ours, which is too little
LINE_MARGINS = 0.3, 0.05  # m that a tyre stays inside a line: one that is seen, and one on a map
REACH = 3.0  # m between our sides, beyond which nothing matters unless it is closing in
# One that brakes for a junction may turn across us, and wait with its nose in our lane. Its nose
# swings in by this share of its way to rest, up to so many m, once it brakes at so many m/s^2.
NOSE_SHARE, NOSE_SWING, TURNING_OFF = 0.3, 1.8, (1.0, 2.5)


def evasive_offset(
    objects: Sequence[Placed], path: ReferencePath, info: msgs.VehicleInfo, speed: float
) -> float:
    """Return how far left of the lane's centre to drive. Between two, it shares the room."""
    if path.manoeuvring or path.move:
        return 0.0
    room = max((path.lane_width - info.width) / 2 - LINE_MARGINS[path.mapped], 0.0)
    pushes, rooms = [0.0], [room, room]  # to the right, and to the left
    for each in objects:
        if each.clearance > REACH + abs(each.side_speed) * FORESIGHT:
            continue
        # Both as they would be if we kept to the lane's centre.
        left = each.lanes * path.lane_width
        clearance = each.clearance + abs(left) - abs(each.left)
        junction = path.in_junction(each.index)
        if each.alignment < -ALONG_ROAD and each.source.oriented:
            we_turn = junction and abs(path.line.curvature[: each.index + 1]).max() > TURN
            if not we_turn and (junction or not each.standing):
                pushes.append(_from_oncoming(each, left, clearance - _swing(each, path), speed))
        elif each.alignment > ALONG_ROAD and not (path.mapped or each.standing):
            pushes.append(_from_neighbour(each, left, clearance, speed, info))
        passed_soon = each.station > -info.length and each.gap < FORESIGHT * 2 * speed
        if passed_soon and clearance > 0 and (each.standing or each.unprotected):
            rooms[left > 0] = min(rooms[left > 0], max(clearance - NARROW, 0.0))
    return clamp(max(pushes) + min(pushes), -rooms[0], rooms[1])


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


def _swing(placed: Placed, path: ReferencePath) -> float:
    """Return how much nearer to our path an oncoming one may come to rest."""
    decel = -placed.source.accel
    if decel < TURNING_OFF[0] or path.junction is None:
        return 0.0
    to_rest = placed.ground_speed**2 / (2 * decel)
    first = int(path.distances.searchsorted(placed.station - placed.source.length - to_rest))
    turns_off = path.junction[first : placed.index + 1].any()
    return min(NOSE_SHARE * to_rest, NOSE_SWING) * ramp(decel, *TURNING_OFF) * bool(turns_off)
