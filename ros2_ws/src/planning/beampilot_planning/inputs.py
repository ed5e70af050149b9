"""What the planner knows of the car and its surroundings at one step."""

import math
from typing import NamedTuple

from beampilot_core import msgs
from beampilot_core.stamps import seconds
from beampilot_planning.profiles import PlannerSettings


class Inputs(NamedTuple):
    info: msgs.VehicleInfo
    learned: msgs.LearnedValues
    motion: msgs.Motion
    car: msgs.CarState
    status: msgs.DriveStatus
    objects: msgs.TrackedObjects
    settings: PlannerSettings
    grip: float = math.inf  # m/s^2 that a slippery road gives

    @property
    def time(self) -> float:
        return seconds(self.motion.header.stamp)

    @property
    def driver_steers(self) -> bool:
        car, status = self.car, self.status
        return status.state == status.OFF or car.driver_steering or car.steering_paused
