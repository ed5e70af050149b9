"""A vehicle as the world sees it: a moving box."""

import math
from dataclasses import dataclass

from beampilot_core import msgs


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

    @classmethod
    def from_box(cls, box: msgs.VehicleBox, station: float, offset: float) -> "Body":
        pose, size = (box.x, box.y, box.z, box.yaw), (box.length, box.width, box.height)
        return cls(
            box.id, *pose, *size, station, offset, box.speed, box.braking, box.pitch, box.roll
        )

    def to_box(self) -> msgs.VehicleBox:
        pose = (self.x, self.y, self.z, self.roll, self.pitch, self.yaw)
        size = (self.length, self.width, self.height)
        return msgs.VehicleBox(self.id, *pose, *size, self.speed, self.braking)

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
        if not clearance + 1e-6 - other.height < base - self.z < self.height:
            return False
        # The footprints overlap unless a side of one of them separates them.
        mine, theirs = self.corners(), other.corners()
        for angle in (self.yaw, self.yaw + math.pi / 2, other.yaw, other.yaw + math.pi / 2):
            cos, sin = math.cos(angle), math.sin(angle)
            a, b = ([x * cos + y * sin for x, y in box] for box in (mine, theirs))
            if max(a) < min(b) or max(b) < min(a):
                return False
        return True
