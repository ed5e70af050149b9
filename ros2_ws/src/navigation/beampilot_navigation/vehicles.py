"""The vehicles nearest to ours, in the map frame, each followed from scan to scan."""

import heapq
import math
from dataclasses import dataclass

from beampilot_core import msgs
from beampilot_core.numeric import clamp, lagged
from beampilot_navigation.roads import STOREY

NEAREST = 16
STEEPEST = 0.12  # rise per metre, within which a far vehicle may still be on our road
SMOOTHING = 0.2  # s
STANDING = 0.4  # m/s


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
    accel: float = 0.0
    yaw_rate: float = 0.0
    climb: float = 0.0  # m/s
    # Beside the route, filled in while one is followed.
    station: float = 0.0
    left: float = math.inf  # of the route's path, as if the path never changed lane
    side_speed: float = 0.0
    alignment: float = 0.0  # the cosine of its angle to the path

    @property
    def standing(self) -> bool:
        return self.speed < STANDING


class Tracker:
    def __init__(self) -> None:
        self._vehicles: dict[int, Vehicle] = {}
        self._time = -math.inf

    def update(
        self, time: float, nearby: msgs.NearbyVehicles, base: msgs.Point, yaw: float
    ) -> list[Vehicle]:
        """`base` and `yaw` place base_link in the map."""
        dt, self._time = time - self._time, time
        cos, sin, known = math.cos(yaw), math.sin(yaw), self._vehicles
        level = (b for b in nearby.vehicles if abs(b.z) < STOREY + STEEPEST * math.hypot(b.x, b.y))
        self._vehicles = {}
        for box in heapq.nsmallest(NEAREST, level, key=_remoteness):
            x, y = base.x + box.x * cos - box.y * sin, base.y + box.x * sin + box.y * cos
            heading = yaw + box.yaw + math.pi * (box.speed < -STANDING)
            new = Vehicle(
                box.id, x, y, base.z + box.z, heading, box.length, box.width, abs(box.speed)
            )
            if (old := known.get(box.id)) and 0 < dt < 0.5:
                turn = clamp(math.remainder(heading - old.yaw, math.tau) / dt, -1.5, 1.5)
                new.yaw_rate = lagged(old.yaw_rate, turn, dt, SMOOTHING)
                accel = clamp((new.speed - old.speed) / dt, -10.0, 10.0)
                new.accel = lagged(old.accel, accel, dt, SMOOTHING)
                new.climb = lagged(old.climb, (new.z - old.z) / dt, dt, SMOOTHING)
                new.left, new.side_speed = old.left, old.side_speed
            self._vehicles[box.id] = new
        return list(self._vehicles.values())


def _remoteness(box: msgs.VehicleBox) -> float:
    """It counts where a vehicle soon will be, so that a queue cannot hide one that is coming."""
    distance = math.hypot(box.x, box.y)
    closing = (
        -box.speed * (box.x * math.cos(box.yaw) + box.y * math.sin(box.yaw)) / max(distance, 1.0)
    )
    in_our_way = box.x > 0 and abs(box.y) < 3.0
    return min(distance, max(distance - 4.0 * closing, distance / 4)) * (0.4 if in_our_way else 1.0)
