"""Our car's shape and turning circle, and how near it comes to other shapes."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats

LOCK_SHARE = 0.88  # of full lock that a path may ask for; the rest is for corrections


class Boxes(NamedTuple):
    """Footprints, as arrays that broadcast."""

    x: Floats
    y: Floats
    yaw: Floats
    length: Floats | float
    width: Floats | float

    def advanced(self, run: Floats | float) -> "Boxes":
        """Return them after each has gone straight on for `run` metres."""
        return self._replace(x=self.x + run * np.cos(self.yaw), y=self.y + run * np.sin(self.yaw))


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


def separation(a: Boxes, b: Boxes) -> Floats:
    """Return the widest gap along any side's normal: at most the distance, negative if touching."""
    east, north, turn = b.x - a.x, b.y - a.y, b.yaw - a.yaw
    cos, sin = abs(np.cos(turn)) / 2, abs(np.sin(turn)) / 2

    def seen_from(own: Boxes, other: Boxes) -> Floats:
        c, s = np.cos(own.yaw), np.sin(own.yaw)
        along = abs(east * c + north * s) - other.length * cos - other.width * sin - own.length / 2
        across = abs(north * c - east * s) - other.length * sin - other.width * cos - own.width / 2
        gap: Floats = np.maximum(along, across)
        return gap

    widest: Floats = np.maximum(seen_from(a, b), seen_from(b, a))
    return widest


def free_run(ours: Boxes, distances: Floats, things: Boxes, margin: Floats | float) -> Floats:
    """Return how far we can go through `ours` before touching each thing; infinite if we pass it.

    The arrays of `things` are columns. Passing closer than `margin` counts as touching.
    """
    gaps = separation(ours, things)
    # What is close already only counts if we would come closer still.
    margin = np.minimum(margin, gaps[:, :1] - 0.05)
    close = gaps < margin
    last_clear = np.maximum(close.argmax(axis=1) - 1, 0)
    step = np.append(np.diff(distances), 0.0)[last_clear]
    rest = np.minimum(gaps[np.arange(len(gaps)), last_clear], step + margin[:, 0])
    runs: Floats = np.where(close.any(axis=1), distances[last_clear] + rest, np.inf)
    return runs
