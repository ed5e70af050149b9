"""The tracker's vehicles in the map frame, and those of them that the planner finds in our way."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

from beampilot_core import msgs

STANDING = 0.4  # m/s
SAME_WAY = 0.5  # the cosine of the angle to our path


@dataclass(slots=True, eq=False)
class Vehicle:
    id: int
    x: float
    y: float
    z: float
    yaw: float
    length: float
    width: float
    speed: float  # never negative: one that reverses is taken to face the way that it goes
    accel: float
    # Beside the route, filled in while one is followed.
    station: float = 0.0
    left: float = math.inf  # of the route's path, as if the path never changed lane
    alignment: float = 0.0  # the cosine of its angle to the path

    @property
    def standing(self) -> bool:
        return self.speed < STANDING


class Ahead(NamedTuple):
    gap: float  # m that we can go before touching it
    vehicle: Vehicle


def in_map(report: msgs.TrackedObjects, base: msgs.Point, yaw: float) -> list[Vehicle]:
    """`base` and `yaw` place base_link in the map, at the report's time."""
    turned = yaw - report.yaw
    turn, vehicles = cmath.rect(1.0, turned), []
    for each in report.objects:
        if each.kind == each.VEHICLE:
            place = complex(base.x, base.y) + complex(each.x - report.x, each.y - report.y) * turn
            speed = each.vx * math.cos(each.yaw) + each.vy * math.sin(each.yaw)
            heading = each.yaw + turned + math.pi * (speed < -STANDING)
            box = place.real, place.imag, base.z + each.z, heading, each.length, each.width
            vehicles.append(Vehicle(each.id, *box, abs(speed), each.accel))
    return vehicles
