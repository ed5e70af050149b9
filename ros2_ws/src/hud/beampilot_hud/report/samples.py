"""A drive's signals, sampled ten times a second."""

import math
from array import array
from collections.abc import Mapping
from typing import Any

import numpy as np

from beampilot_core import msgs, topics
from beampilot_core.arrays import Floats
from beampilot_core.bag import Record
from beampilot_core.kinematics import curvature_of
from beampilot_core.lanes import lane_centre
from beampilot_core.topics import M, Topic

PERIOD = 0.1  # s
MAX_AGE = 500_000_000  # ns; what is older leaves a gap
UNKNOWN = 3  # beside DriveStatus's states
NAN = math.nan
NAMES = (
    *("time", "state", "x", "y", "speed", "set_speed", "curvature", "wanted_curvature"),
    *("accel", "wanted_accel", "torque", "lane_offset", "gap"),
)


class Samples:
    def __init__(self) -> None:
        self._rows = array("d")
        self.on_map = False  # if not, x and y are dead-reckoned

    def add(self, time: float, now: int, latest: Mapping[Topic[Any], Record]) -> bool:
        """Sample the newest records, and return whether the backend is stopping the car itself."""

        def fresh(topic: Topic[M]) -> M | None:
            record = latest.get(topic)
            return record.message() if record and now - record.nanoseconds < MAX_AGE else None

        car, motion, status = fresh(topics.CAR_STATE), fresh(topics.MOTION), fresh(topics.STATUS)
        command, model, leads = fresh(topics.CONTROL), fresh(topics.MODEL), fresh(topics.LEADS)
        place: msgs.Point | msgs.Motion | None = motion
        if pose := fresh(topics.GROUND_TRUTH) or fresh(topics.POSE):
            if not self.on_map:
                self._forget_places()
            place, self.on_map = pose.pose.pose.position, True
        elif self.on_map:
            place = None
        command = command if command and command.mode != command.OFF else None
        centre = lane_centre(model, 0.0) if model else None
        set_speed = status.set_speed if status and status.state == status.ENGAGED else NAN
        if (trip := fresh(topics.TRIP)) and trip.state != trip.OFF:  # which goes by the limits
            set_speed = min(set_speed, trip.speed_limit) or NAN
        failsafe = bool(car and car.failsafe)
        state = msgs.DriveStatus.STOPPING if failsafe else status.state if status else UNKNOWN
        self._rows.extend(
            (
                *(time, state, place.x if place else NAN, place.y if place else NAN),
                car.speed if car else NAN,
                set_speed,
                curvature_of(motion) if motion and abs(motion.speed) < 1e3 else NAN,
                command.curvature if command else NAN,
                motion.accel if motion else NAN,
                command.accel if command else NAN,
                command.steering_torque if command else NAN,
                NAN if centre is None else -centre,
                leads.leads[0].gap if leads and leads.leads else NAN,
            )
        )
        return failsafe

    def _forget_places(self) -> None:
        """Those so far are in `odom`, which is not where the map has them."""
        for index in range(NAMES.index("x"), len(self._rows), len(NAMES)):
            self._rows[index] = self._rows[index + 1] = NAN

    def columns(self) -> dict[str, Floats]:
        table = np.array(self._rows).reshape(-1, len(NAMES))
        table[~(np.abs(table) < 1e12)] = NAN
        return dict(zip(NAMES, table.T, strict=True))
