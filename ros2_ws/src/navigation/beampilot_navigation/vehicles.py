"""The tracker's road users in the map frame, and those that the planner finds in our way."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

from beampilot_core import msgs

STANDING = 0.4  # m/s
SAME_WAY = 0.5  # the cosine of the angle to our path
NOUNS = {
    msgs.TrackedObject.VEHICLE: "vehicle",
    msgs.TrackedObject.CYCLIST: "cyclist",
    msgs.TrackedObject.PEDESTRIAN: "pedestrian",
}


@dataclass(slots=True, eq=False)
class Vehicle:
    """Any road user. The rules of lanes and right of way leave out those `on_foot`."""

    id: int
    x: float
    y: float
    z: float
    yaw: float
    length: float
    width: float
    speed: float  # never negative: one that reverses is taken to face the way that it goes
    accel: float
    kind: int = msgs.TrackedObject.VEHICLE
    # Beside the route, filled in while one is followed.
    station: float = 0.0
    left: float = math.inf  # of the route's path, as if the path never changed lane
    alignment: float = 0.0  # the cosine of its angle to the path

    @property
    def standing(self) -> bool:
        return self.speed < STANDING

    @property
    def on_foot(self) -> bool:
        return self.kind == msgs.TrackedObject.PEDESTRIAN

    @property
    def name(self) -> str:
        return f"{NOUNS[self.kind]} {self.id}"


class Ahead(NamedTuple):
    gap: float  # m that we can go before touching it
    vehicle: Vehicle


def in_map(report: msgs.TrackedObjects, base: msgs.Point, yaw: float) -> list[Vehicle]:
    """`base` and `yaw` place base_link in the map, at the report's time."""
    turned = yaw - report.yaw
    turn, vehicles = cmath.rect(1.0, turned), []
    for each in report.objects:
        if each.kind in NOUNS:
            place = complex(base.x, base.y) + complex(each.x - report.x, each.y - report.y) * turn
            speed = each.vx * math.cos(each.yaw) + each.vy * math.sin(each.yaw)
            heading = each.yaw + turned + math.pi * (speed < -STANDING)
            box = place.real, place.imag, base.z + each.z, heading, each.length, each.width
            vehicles.append(Vehicle(each.id, *box, abs(speed), each.accel, each.kind))
    return vehicles
