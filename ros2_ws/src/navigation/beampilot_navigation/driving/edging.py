"""Edge over within the lane, for a standing vehicle that only just reaches into our path.

Most often it is waiting to turn across us, so stopping would leave each waiting for the other.
A person who walks or rides slowly along the kerb is passed in the same way, with more room.
"""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.boxes import PASSING_MARGIN, free_run
from beampilot_navigation.driving.line import LINE_ALIGNMENT, Line
from beampilot_navigation.situation import Situation, footprints
from beampilot_navigation.vehicles import Ahead

NEAR, BESIDE = 45.0, 1.2  # m ahead, and at least this far from our line
STEP, SPARE = 0.2, 0.08  # m of offset, and beyond the margin
SLOW, GAINING, PERSON_SPARE = 6.0, 3.0, 0.4  # m/s: theirs, and ours more than that; m
SHORTEST, LONGEST, BACK = 4.0, 25.0, 15.0  # m over which the car moves aside, and back


class Edging:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._tried = (0, 0.0, 0.0)  # the last vehicle, and where it stood

    def update(self, now: Situation, ahead: Ahead, top_speed: float) -> None:
        line, (gap, vehicle) = self._line, ahead
        aside = line.left_of(vehicle)
        person = vehicle.kind != msgs.TrackedObject.VEHICLE
        along = (
            person
            and vehicle.speed < min(SLOW, top_speed - GAINING)
            and vehicle.alignment > LINE_ALIGNMENT
        )
        digits = 1 if vehicle.standing else -1
        attempt = vehicle.id, round(vehicle.x, digits), round(vehicle.y, digits)
        if not (vehicle.standing or along) or gap > NEAR or abs(aside) < BESIDE:
            return
        if attempt == self._tried:
            return
        self._tried, length = attempt, min(max(gap, SHORTEST), LONGEST)
        goes = vehicle.speed * (gap + vehicle.length + 2 * now.car.length) / GAINING * along
        past = vehicle.station + goes + vehicle.length / 2 + now.car.tail
        past = max(past, line.station + length)
        part = slice(line.index, int(past + BACK))
        room = (float(line.route.lane_width[line.index]) - now.car.width) / 2
        near = [v for v in now.vehicles if v is vehicle or (v.standing and v.station < past + BACK)]
        margins = np.array([[SPARE + PERSON_SPARE * (v is vehicle and person)] for v in near])
        for size in np.arange(STEP, room + STEP / 2, STEP).tolist():
            shift = line.moved(
                (line.station, length, -math.copysign(size, aside)), (past, BACK, 0.0)
            )
            path = line.lane[part].shifted(shift[part])
            runs = free_run(
                now.car.boxes(path.x, path.y, path.heading),
                np.arange(float(len(path.x))),
                footprints(near),
                PASSING_MARGIN + margins,
            )
            if (
                runs.min() > past - line.station
                and abs(path.curvature).max() <= now.car.max_curvature
            ):
                line.take(shift)
                return
