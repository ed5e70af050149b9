"""The last defence against moving vehicles: the time and distance of closest approach.

One that drives along our road, either way, is expected to keep to its lane, so an oncoming car on
its own side of a bend is no threat. Any other is expected to go on turning and braking as it is.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_navigation.car import Boxes, separation
from beampilot_navigation.driving.following import LINE_ALIGNMENT
from beampilot_navigation.driving.line import Line
from beampilot_navigation.roads import STOREY
from beampilot_navigation.situation import Situation, footprints
from beampilot_navigation.stretch import Stretch
from beampilot_navigation.vehicles import Vehicle

STEP = 0.2  # s
TIMES = np.arange(0.0, 3.0 + STEP / 2, STEP)
# s, for a vehicle that is not on our road, since it may yet stop or turn. Giving way has looked
# further along the lanes of one that is on the map, and it is not expected outside them.
UNMAPPED, IN_ITS_LANES, OUT_OF_THEM = 2.2, 1.3, 0.5
MARGIN = 0.2  # m at the closest approach
CONFIRMATIONS, URGENT = 3, 0.75  # scans; s, within which one scan is enough
ON_OUR_ROAD = 9.0  # m from the path
DRIFT_TIME = 1.5  # s for which a vehicle going our way keeps moving sideways


class Threat(NamedTuple):
    vehicle: Vehicle
    time: float  # s until it is within the margin
    miss: float  # m between the two at their closest; negative is an overlap
    distance: float  # m that we would have gone by that time


class Threats:
    def __init__(self) -> None:
        self._scans: dict[int, int] = {}

    def find(
        self,
        now: Situation,
        line: Line,
        ahead: Stretch,
        vehicles: list[Vehicle],
        stop: float,
        busy: NDArray[np.bool_],
        mapped: dict[int, float],
    ) -> list[Threat]:
        """Return the confirmed threats among `vehicles`, if we stop within `stop` metres."""
        scans, self._scans = self._scans, {}
        near = [
            v
            for v in vehicles
            if not v.standing
            and abs(complex(v.x - now.pose.x, v.y - now.pose.y))
            < TIMES[-1] * (v.speed + now.speed) + 15.0
        ]
        if not near:
            return []
        runs = np.minimum(np.interp(TIMES, ahead.times, ahead.distances.clip(0.0)), max(stop, 0.0))
        x, y, yaw = (np.interp(runs, ahead.distances, each) for each in ahead.boxes[:3])
        along_road = np.array([
            abs(v.alignment) > LINE_ALIGNMENT
            and abs(v.left - line.across[line.index]) < ON_OUR_ROAD
            and not busy[line.path.index(v.station)]
            for v in near
        ])  # fmt: skip
        theirs = _predict(near, along_road, line)
        gaps = separation(Boxes(x, y, yaw, now.car.length, now.car.width), theirs)
        meets = np.array([[mapped.get(v.id, np.nan)] for v in near]) - line.station
        horizon = np.where(
            np.isnan(meets), UNMAPPED, np.where(runs >= meets, IN_ITS_LANES, OUT_OF_THEM)
        )
        gaps[~along_road[:, None] & (horizon < TIMES)] = np.inf
        threats = []
        for row in np.flatnonzero(gaps.min(axis=1) < MARGIN):
            vehicle, first = near[row], int((gaps[row] < MARGIN).argmax())
            if runs[first] >= stop and not along_road[row]:
                continue  # we will be standing where we mean to, and it is turning past us
            ground = line.path.z[line.path.index(line.station + runs[first])]
            low, high = sorted((vehicle.z, vehicle.z + vehicle.climb * TIMES[first]))
            if not low - STOREY < ground < high + STOREY:
                continue  # it will pass over or under us, whether or not its slope goes on
            self._scans[vehicle.id] = scans.get(vehicle.id, 0) + 1
            east, north = theirs.x[row, first] - x[first], theirs.y[row, first] - y[first]
            before_us = east * np.cos(yaw[first]) + north * np.sin(yaw[first])
            # Braking is no help against one that would hit our tail.
            if before_us > -now.car.length / 4 and (
                self._scans[vehicle.id] >= CONFIRMATIONS or TIMES[first] <= URGENT
            ):
                distance = float(runs[max(first - 1, 0)])
                threats.append(
                    Threat(vehicle, float(TIMES[first]), float(gaps[row].min()), distance)
                )
        return threats


def _predict(vehicles: list[Vehicle], along_road: NDArray[np.bool_], line: Line) -> Boxes:
    """Return each vehicle's box at TIMES."""
    boxes = footprints(vehicles)
    rows = [
        (v.speed, v.accel, v.yaw_rate, v.station, v.left, v.side_speed, v.alignment)
        for v in vehicles
    ]
    speed, accel, yaw_rate, station, left, side_speed, alignment = np.array(rows).T[:, :, None]
    steps: Floats = np.maximum(speed + accel * np.minimum(TIMES - STEP / 2, 2.0), 0.0) * STEP
    steps[:, 0] = 0.0
    runs = steps.cumsum(axis=1)
    yaw = boxes.yaw + (runs * yaw_rate / speed).clip(-1.0, 1.0)
    x, y = (
        boxes.x + (steps * np.cos(yaw)).cumsum(axis=1),
        boxes.y + (steps * np.sin(yaw)).cumsum(axis=1),
    )
    if along_road.any():
        lane, on = line.lane, along_road
        stations = station[on] + np.sign(alignment[on]) * runs[on]
        index = stations.astype(np.intp).clip(0, len(lane.x) - 1)
        drifting = side_speed[on] * np.minimum(TIMES, DRIFT_TIME) * (alignment[on] > 0)
        aside, rest = left[on] + drifting - line.route.drift[index], stations - index
        cos, sin = np.cos(lane.heading[index]), np.sin(lane.heading[index])
        x[on], y[on] = (
            lane.x[index] + rest * cos - aside * sin,
            lane.y[index] + rest * sin + aside * cos,
        )
        yaw[on] = lane.heading[index]
    return Boxes(x, y, yaw, boxes.length, boxes.width)
