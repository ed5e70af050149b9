"""What the navigator knows at one moment, and what it decides."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.boxes import Boxes
from beampilot_navigation.car import Car
from beampilot_navigation.path import Path
from beampilot_navigation.settings import NavigatorSettings
from beampilot_navigation.vehicles import Vehicle

AT_REST = 0.1  # m/s
REACTION_TIME = 0.3  # s from a decision until the brakes bite


class Pose(NamedTuple):
    """The rear axle in the map."""

    x: float
    y: float
    z: float
    yaw: float

    def ahead(self, distance: float) -> msgs.Point:
        x, y = self.x + distance * math.cos(self.yaw), self.y + distance * math.sin(self.yaw)
        return msgs.Point(x, y, self.z)


@dataclass
class Situation:
    time: float
    pose: Pose
    grade: float  # rise for each metre forward
    speed: float
    yaw_rate: float
    car: Car
    gearbox: msgs.Gearbox
    vehicles: list[Vehicle]
    leads: list[msgs.Lead]  # what the planner has found in the way of the last order
    obstacles: set[int]  # the ids of those objects that are no road users
    signals: list[msgs.TrafficSignal] | None  # None while they are not being reported
    limits: msgs.Limits
    set_speed: float
    settings: NavigatorSettings

    @property
    def at_rest(self) -> bool:
        return abs(self.speed) < AT_REST

    def miss(self, point: msgs.Point) -> float:
        """Return how far the car's middle is from a point."""
        middle = self.pose.ahead(self.car.centre)
        return math.hypot(point.x - middle.x, point.y - middle.y)

    def heights(self, x: Floats, y: Floats) -> Floats:
        """Return the ground's height at some places, if it slopes on as it does under the car."""
        own_x, own_y, z, yaw = self.pose
        forward: Floats = (x - own_x) * math.cos(yaw) + (y - own_y) * math.sin(yaw)
        return z + self.grade * forward

    def braking_distance(self, decel: float) -> float:
        return abs(self.speed) * REACTION_TIME + self.speed**2 / (2 * decel)


@dataclass
class Order:
    """What the car is to do until the next decision. With no path, it stops where it is going."""

    state: int
    reason: str
    path: Path | None = None
    station: float = 0.0  # near which the car is on the path
    stop: float = 0.0  # the station to be at rest by
    speed_limit: Floats | float = 0.0  # one for each point of the path, or for all
    leads: list[msgs.Lead] = field(default_factory=list)
    gearbox: msgs.Gearbox = field(default_factory=msgs.Gearbox)
    blinker: int = msgs.Blinker.NONE
    evading: bool = False
    # What the planner's behaviour layer needs to know of a route. A manoeuvre has none of it.
    lane_offset: Floats | None = None  # for each point of the path
    junction: NDArray[np.bool_] | None = None
    judged: dict[int, float] = field(default_factory=dict)  # stations, by vehicle
    lane_width: float = 0.0


T = TypeVar("T")
Script = Generator[Order, None, T]  # yields an order a step, and returns what came of it


def footprints(vehicles: list[Vehicle]) -> Boxes:
    """Return the vehicles' boxes as columns."""
    table = np.array([(v.x, v.y, v.yaw, v.length, v.width) for v in vehicles]).reshape(-1, 5)
    return Boxes(*table.T[:, :, None])
