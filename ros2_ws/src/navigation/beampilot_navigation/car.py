"""Our car's shape and turning circle."""

import math
from dataclasses import dataclass

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.boxes import Boxes

LOCK_SHARE = 0.88  # of full lock that a path may ask for; the rest is for corrections


@dataclass(frozen=True)
class Car:
    """Distances are from the rear axle, which is the point that follows a path."""

    length: float
    width: float
    height: float
    centre: float
    max_curvature: float

    @classmethod
    def of(cls, info: msgs.VehicleInfo) -> "Car":
        lock = LOCK_SHARE * info.max_steering_angle / info.steer_ratio
        return cls(
            info.length, info.width, info.height, info.rear_axle, math.tan(lock) / info.wheelbase
        )

    @property
    def nose(self) -> float:
        return self.centre + self.length / 2

    @property
    def tail(self) -> float:
        return self.length / 2 - self.centre

    def lead(self, reverse: bool) -> float:
        """Return how far the car's middle travels ahead of its rear axle."""
        return -self.centre if reverse else self.centre

    def boxes(self, x: Floats, y: Floats, heading: Floats, reverse: bool = False) -> Boxes:
        """Return our footprint at places on a path."""
        ahead = self.lead(reverse)
        centres = x + ahead * np.cos(heading), y + ahead * np.sin(heading)
        return Boxes(*centres, heading, self.length, self.width)
