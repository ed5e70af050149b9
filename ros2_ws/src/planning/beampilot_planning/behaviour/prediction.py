"""Predict where each moving object will be.

One that drives along our road, either way, is expected to keep to its lane, so an oncoming car on
its own side of a bend is no threat. Any other is expected to go on turning and braking as it is.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_core.boxes import Boxes
from beampilot_core.road_user_kinds import LONG_VEHICLE
from beampilot_planning.behaviour.placing import STANDING, Placed
from beampilot_planning.reference_path import ReferencePath

STEP = 0.2  # s
TIMES = np.arange(0.0, 3.0 + STEP / 2, STEP)
ALONG_ROAD, ON_OUR_ROAD = 0.85, 9.0  # the cosine of the angle to the path; m from it
DRIFT_TIME, ACCEL_TIME = 2.0, 2.0  # s for which moving sideways goes on, and changing speed
# m/s that a reflection seems to slide as it moves round a car; rad/s that our own path trembles.
CORNER_SLIDE, PATH_TREMOR = 0.7, 0.005
ON_FOOT = 1.2  # m; what is shorter turns on the spot, and does not go on turning
TURN = 0.02  # 1/m
PARALLEL = 0.97  # the cosine of the angle to the path, from which one keeps clear of it
SURE_LANE = 0.5  # m; where the lane is known this well, a box's place and angle in it are believed
AT_LINE = 0.7  # m from our side
CUTTING = 0.35  # m/s by which we and an oncoming one may close, as each cuts a bend in its own way
LONGEST_TURN = 1.0  # rad that is foreseen
BEYOND_NEXT, USUAL_LANE = 1.1, 3.3  # lanes from ours; m


def drift(placed: Placed) -> float:
    """Return the speed to the left of one that may come into our lane, less any noise."""
    if placed.standing:
        return 0.0
    if oncoming := placed.alignment <= 0 and not placed.unprotected:
        # It keeps to its own side, until it is plainly at the line.
        plain = placed.source.oriented and placed.path_std < SURE_LANE
        if not (plain and placed.clearance < AT_LINE):
            return 0.0
    reach = max(abs(placed.station), 10.0)
    noise = (
        placed.side_speed_std + PATH_TREMOR * reach + abs(placed.speed) * placed.path_std / reach
    )
    noise += CUTTING * oncoming if placed.source.oriented else CORNER_SLIDE
    speed = max(abs(placed.side_speed) - noise, 0.0)
    if abs(placed.lanes) > BEYOND_NEXT:  # it is changing into the next lane, and will stop there
        speed = min(speed, (abs(placed.lanes) - 1) * USUAL_LANE / DRIFT_TIME)
    return math.copysign(speed, placed.side_speed)


def along_road(placed: Placed, path: ReferencePath) -> bool:
    if abs(placed.alignment) <= ALONG_ROAD or abs(placed.left) >= ON_OUR_ROAD:
        return False
    junction, bend = path.in_junction(placed.index), path.bend_at(placed.index)
    if junction and placed.source.length > LONG_VEHICLE and abs(bend) > TURN:
        return False  # it cuts the corner, and then swings out again
    if path.judged.get(placed.source.id, 0.0) > path.distances[-1]:
        return True  # it is in a lane from which none leads across ours
    if placed.source.oriented and -PARALLEL < placed.alignment < 0 and placed.path_std < SURE_LANE:
        return False  # nobody changes lane so steeply, so it is crossing the road
    if not junction:
        return True
    # In a junction it may go any way, unless it is plainly taking the same turn as we are.
    turning = placed.source.yaw_rate * placed.alignment * bend > 0 and abs(bend) > TURN
    return turning and abs(placed.alignment) > PARALLEL and placed.source.length > ON_FOOT


def _turn_left(placed: Placed, path: ReferencePath) -> float:
    """Return how much further one may turn: it straightens out once it is in line with our road."""
    between = path.headings.item(path.distances[:-1].searchsorted(max(placed.station, 0.0) / 2))
    skew = (between - placed.yaw) * math.copysign(1.0, placed.source.yaw_rate)
    return min(skew % math.pi, LONGEST_TURN)


def _accel(placed: Placed) -> float:
    """One that crosses our path, and is in it, is not relied on to hurry out of it."""
    crossing = placed.clearance < 0 and abs(placed.alignment) < ALONG_ROAD
    return min(placed.source.accel, 0.0) if crossing else placed.source.accel


def predict(
    objects: Sequence[Placed],
    in_lanes: NDArray[np.bool_],
    path: ReferencePath,
    times: Floats = TIMES,
    steady: bool = False,
) -> Boxes:
    """Return each one's box at even times. Those `in_lanes` keep to them, or to their drift.

    The others go on turning. If `steady`, none turns and none speeds up.
    """
    step = times[1]
    rows = [
        (
            *(each.position.real, each.position.imag, each.yaw, each.source.length),
            *(each.source.width, each.ground_speed, _accel(each)),
            each.source.yaw_rate * (each.source.length > ON_FOOT),
            *(each.station, each.left + path.lane_offset.item(each.index), drift(each)),
            *(math.copysign(1.0, each.alignment), 0.0 if steady else _turn_left(each, path)),
        )
        for each in objects
    ]
    table = np.array(rows).T[:, :, None]
    x, y, yaw, length, width, speed, accel, yaw_rate, station, across, aside, way, most = table
    accel = np.minimum(accel, 0.0) if steady else accel
    steps: Floats = np.maximum(speed + accel * np.minimum(times - step / 2, ACCEL_TIME), 0.0) * step
    steps[:, 0], steps[speed[:, 0] < STANDING] = 0.0, 0.0
    runs = steps.cumsum(axis=1)
    yaw = yaw + (runs * yaw_rate / np.maximum(speed, STANDING)).clip(-most, most)
    places = x + 1j * y + (steps * np.exp(1j * yaw)).cumsum(axis=1)
    if (on := in_lanes & (speed[:, 0] >= STANDING)).any():
        stations = station[on] + way[on] * runs[on]
        index = path.distances[:-1].searchsorted(stations)
        left = across[on] + aside[on] * np.minimum(times, DRIFT_TIME) - path.lane_offset[index]
        rest = stations - path.distances[index]
        places[on] = path.points[index] + path.directions[index] * (rest + 1j * left)
        yaw[on] = path.headings[index] + np.arctan2(aside[on], way[on] * speed[on])
    return Boxes(places.real, places.imag, yaw, length, width)
