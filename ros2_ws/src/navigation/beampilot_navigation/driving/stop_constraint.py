"""Why the car must be at rest by some place."""

import enum
from typing import NamedTuple


class Cause(enum.Enum):
    GOAL = enum.auto()
    SIGNAL = enum.auto()
    TRAFFIC = enum.auto()  # that is moving, or that has the right of way
    VEHICLE = enum.auto()  # that stands in our path
    OBSTACLE = enum.auto()


class StopConstraint(NamedTuple):
    station: float  # of the rear axle
    cause: Cause
    reason: str
