"""A road user as the world sees it: a moving box."""

import math
from dataclasses import dataclass

import numpy as np

from beampilot_core import msgs
from beampilot_core.boxes import Boxes, separation


@dataclass(slots=True)
class Body:
    """A box in the map frame. (x, y, z) is the middle of its underside, on the road."""

    id: int
    x: float
    y: float
    z: float
    yaw: float
    length: float
    width: float
    height: float
    station: float = 0.0
    offset: float = 0.0
    speed: float = 0.0  # along its own heading
    braking: bool = False
    pitch: float = 0.0
    roll: float = 0.0
    kind: int = msgs.VehicleBox.CAR
    clearance: float = 0.0  # m above the road, of a bridge or a sign

    @classmethod
    def from_box(cls, box: msgs.VehicleBox, station: float, offset: float) -> "Body":
        return cls(
            box.id, box.x, box.y, box.z, box.yaw, box.length, box.width, box.height, station,
            offset, box.speed, box.braking, box.pitch, box.roll, box.kind, box.clearance,
        )  # fmt: skip

    def to_box(self) -> msgs.VehicleBox:
        pose = (self.x, self.y, self.z, self.roll, self.pitch, self.yaw)
        size = (self.length, self.width, self.height)
        return msgs.VehicleBox(
            self.id, *pose, *size, self.speed, self.braking, self.kind, self.clearance
        )

    @property
    def footprint(self) -> Boxes:
        x, y, yaw = np.array([self.x, self.y, self.yaw])
        return Boxes(x, y, yaw, self.length, self.width)

    def extent(self, turn: float) -> tuple[float, float]:
        """Return its size along and across a line to which it is turned by `turn`."""
        cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
        return self.length * cos + self.width * sin, self.length * sin + self.width * cos

    def corners(self) -> list[tuple[float, float]]:
        """Return the footprint's corners, anticlockwise from the front left."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        ahead, left = self.length / 2, self.width / 2
        return [
            (self.x + a * cos - b * sin, self.y + a * sin + b * cos)
            for a, b in ((ahead, left), (-ahead, left), (-ahead, -left), (ahead, -left))
        ]

    def relative(self, x: float, y: float) -> tuple[float, float]:
        """Return how far ahead of the box's middle a map position is, and how far left."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return (x - self.x) * cos + (y - self.y) * sin, (y - self.y) * cos - (x - self.x) * sin

    def touches(self, other: "Body", clearance: float = 0.0) -> bool:
        """Return whether the boxes overlap, where ours passes over anything below `clearance`."""
        reach = (self.length + self.width + other.length + other.width) / 2
        if abs(self.x - other.x) > reach or abs(self.y - other.y) > reach:
            return False
        ahead, left = other.relative(self.x, self.y)
        base = other.z - ahead * math.tan(other.pitch) + left * math.tan(other.roll)
        if abs(left) > (other.width + math.hypot(self.length, self.width)) / 2:
            return False
        if not clearance + 1e-6 - other.height < base - self.z < self.height:
            return False
        return bool(separation(self.footprint, other.footprint) <= 0)
