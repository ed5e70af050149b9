"""Vehicles that are in our path now: follow those that move, and stop behind those that stand."""

import cmath
import math
from typing import NamedTuple

from beampilot_core import msgs
from beampilot_navigation.car import Boxes, free_run
from beampilot_navigation.driving.line import Line
from beampilot_navigation.situation import Situation, footprints
from beampilot_navigation.stretch import Stretch
from beampilot_navigation.vehicles import Vehicle

MARGIN = 0.3  # m; a vehicle that we would pass closer is in our path
NEAR_PATH = 7.0  # m; a turning bus sweeps no wider
SAME_WAY = 0.5  # the cosine of the angle to our path
IN_LINE, LINE_ALIGNMENT = 1.3, 0.85


class Ahead(NamedTuple):
    gap: float  # m that we can go before touching it
    vehicle: Vehicle


def in_path(now: Situation, line: Line, ahead: Stretch) -> list[Ahead]:
    """Return the vehicles that stand in our path or drive along it, nearest first."""
    near = [
        v
        for v in now.vehicles
        if (v.standing or v.alignment > SAME_WAY)
        and v.station > line.station
        and abs(line.left_of(v)) < NEAR_PATH + v.length / 2
    ]
    if not near:
        return []
    count = int(max(v.station + v.length for v in near) - ahead.first) + 5
    x, y, yaw, length, width = ahead.boxes
    ours = Boxes(x[:count], y[:count], yaw[:count], length, width)
    gaps = free_run(ours, ahead.distances[:count], footprints(near), MARGIN).tolist()
    found = (Ahead(max(gap, 0.0), v) for gap, v in zip(gaps, near, strict=True) if gap < math.inf)
    return sorted(found, key=lambda each: each.gap)


def in_line(vehicle: Vehicle, line: Line) -> bool:
    """Return whether a vehicle drives our own line, ahead of us or behind."""
    return vehicle.alignment > LINE_ALIGNMENT and abs(line.left_of(vehicle)) < IN_LINE


def as_lead(now: Situation, gap: float, vehicle: Vehicle, along: float) -> msgs.Lead:
    """`along` is the share of the vehicle's speed that is along our path."""
    base = now.pose.ahead(now.car.centre)
    seen = complex(vehicle.x - base.x, vehicle.y - base.y) * cmath.rect(1.0, -now.pose.yaw)
    rear = seen.real - vehicle.length / 2
    return msgs.Lead(gap, rear, seen.imag, vehicle.speed * along, vehicle.accel * along)
