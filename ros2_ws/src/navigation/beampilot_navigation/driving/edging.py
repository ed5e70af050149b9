"""Edge over within the lane, for a standing vehicle that only just reaches into our path.

Most often it is waiting to turn across us, so stopping would leave each waiting for the other.
"""

import math

import numpy as np

from beampilot_core.boxes import PASSING_MARGIN, free_run
from beampilot_navigation.driving.line import Line
from beampilot_navigation.situation import Situation, footprints
from beampilot_navigation.vehicles import Ahead

NEAR, BESIDE = 45.0, 1.2  # m ahead, and at least this far from our line
STEP, SPARE = 0.2, 0.08  # m of offset, and beyond the margin
SHORTEST, LONGEST, BACK = 4.0, 25.0, 15.0  # m over which the car moves aside, and back


class Edging:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._tried = (0, 0.0, 0.0)  # the last vehicle, and where it stood

    def update(self, now: Situation, ahead: Ahead) -> None:
        line, (gap, vehicle) = self._line, ahead
        aside = line.left_of(vehicle)
        attempt = vehicle.id, round(vehicle.x, 1), round(vehicle.y, 1)
        if not vehicle.standing or gap > NEAR or abs(aside) < BESIDE or attempt == self._tried:
            return
        self._tried, length = attempt, min(max(gap, SHORTEST), LONGEST)
        past = max(vehicle.station + vehicle.length / 2 + now.car.tail, line.station + length)
        part = slice(line.index, int(past + BACK))
        room = (float(line.route.lane_width[line.index]) - now.car.width) / 2
        near = footprints([v for v in now.vehicles if v.standing and v.station < past + BACK])
        for size in np.arange(STEP, room + STEP / 2, STEP).tolist():
            shift = line.moved(
                (line.station, length, -math.copysign(size, aside)), (past, BACK, 0.0)
            )
            path = line.lane[part].shifted(shift[part])
            runs = free_run(
                now.car.boxes(path.x, path.y, path.heading),
                np.arange(float(len(path.x))),
                near,
                PASSING_MARGIN + SPARE,
            )
            if (
                runs.min() > past - line.station
                and abs(path.curvature).max() <= now.car.max_curvature
            ):
                line.take(shift)
                return
