"""Make SUMO's drivers brake for a car of ours that is in their way but not in their lane.

SUMO knows a vehicle as a place on one lane. Ours may stand across two, swing wide in a turn or
pass an obstacle on the wrong side, and any driver would see that. They see obstacles too.
"""

import functools
import math
from collections.abc import Iterable, Sequence

import libsumo
import numpy as np
import shapely

from beampilot_core.arrays import Floats
from beampilot_core.boxes import Boxes, separation
from beampilot_core.msgs import VehicleBox
from beampilot_simulator.body import Body
from beampilot_simulator.road_users import SIZES
from beampilot_simulator.solids import CLEARANCE
from beampilot_simulator.town.cars import STEP, Car
from beampilot_simulator.town.line import Line
from beampilot_simulator.town.locator import LEVEL, Track
from beampilot_simulator.town.network import Lane, Link, Network

DECEL, ACCEL = 3.0, 2.6  # m/s^2: what they plan to brake at, and the most that SUMO speeds up by
MARGIN = 0.1  # m that they keep from its sides
STANDOFF = 1.5  # m short of it that they stop
_SAMPLE = 0.5  # m
_REACH = SIZES[VehicleBox.VAN][1] / 2  # m from a lane's centre, within which a thing is in it


class Lookout:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._held: set[str] = set()
        self._path = functools.lru_cache(maxsize=256)(_join)

    def step(self, cars: Iterable[Car], guests: Sequence[Body]) -> None:
        """Hold back, for the coming step, each car that would otherwise run into one of these."""
        held = set()
        for car in cars:
            body = car.place(1.0)
            fastest = body.speed + ACCEL * STEP
            reach = fastest**2 / (2 * DECEL) + STANDOFF + _SAMPLE
            limit = math.inf
            for guest in guests:
                ahead, left = body.relative(guest.x, guest.y)
                near = math.hypot(ahead, left) < reach + (body.length + guest.length) / 2 + 1.0
                if near and ahead > 0:
                    limit = min(limit, _safe_speed(body, self._sweep(car, reach), guest))
            if limit < fastest:
                libsumo.vehicle.setSpeed(car.name, limit)
                held.add(car.name)
        for name in sorted(self._held - held):
            if name in libsumo.vehicle.getIDList():
                libsumo.vehicle.setSpeed(name, -1)
        self._held = held

    def _sweep(self, car: Car, reach: float) -> tuple[Floats, Floats]:
        """Return where the car's front and its back will be, as it drives `reach` metres."""
        network, now_on = self._network, libsumo.vehicle.getLaneID(car.name)
        way: list[Track] = [network.through.get(now_on) or network.lanes[now_on]]
        length = 0.0
        for street in car.route[libsumo.vehicle.getRouteIndex(car.name) + 1 :]:
            if isinstance(last := way[-1], Link):
                way.append(last.target)
            elif links := [link for link in network.exits[last.id] if link.target.street == street]:
                way += [links[0], links[0].target]
            else:
                break
            if (length := length + way[-1].line.length) > reach:
                break
        path, body, front = self._path(tuple(way)), car.body, np.array(car.front)
        along = way[0].line.project(front[None, :2])[0] + np.arange(0.0, reach, _SAMPLE)
        fronts, backs = path.at(along), path.at(along - body.length)
        # It may be changing lane, and its back may still be in the junction before.
        back = front - body.length * np.array([math.cos(body.yaw), math.sin(body.yaw), 0.0])
        fading = np.maximum(1 - (along - along[0]) / body.length, 0.0)[:, None]
        aside = front - fronts[0]
        return fronts + aside, backs + aside + (back - backs[0] - aside) * fading


def blocking(network: Network, obstacles: Sequence[Body]) -> tuple[list[Body], set[str]]:
    """Return the obstacles that a car could hit, and the streets in which they stand."""
    solid, streets = [], set()
    lanes = list(network.lanes.values()) if obstacles else []
    centres = shapely.STRtree([shapely.LineString(lane.line.points) for lane in lanes])
    for body in obstacles:
        if body.height > CLEARANCE:
            solid.append(body)
            for index in centres.query(shapely.Polygon(body.corners()), "dwithin", _REACH):
                line = lanes[index].line
                road = line.at(line.project(np.array([[body.x, body.y]]))[0])[0]
                if abs(road[2] - body.z) < LEVEL:
                    streets.add(lanes[index].street)
    return solid, streets


def _join(way: tuple[Lane | Link, ...]) -> Line:
    return Line(np.concatenate([track.line.points for track in way]))


def _safe_speed(body: Body, sweep: tuple[Floats, Floats], guest: Body) -> float:
    """Return the speed from which a car can avoid a guest; infinite if that is not in its way."""
    fronts, backs = sweep
    x, y, z = ((fronts + backs) / 2).T
    yaw = np.arctan2(fronts[:, 1] - backs[:, 1], fronts[:, 0] - backs[:, 0])
    gaps = separation(Boxes(x, y, yaw, body.length, body.width), guest.footprint)
    touching = (gaps < MARGIN) & (np.abs(guest.z - z) < LEVEL)
    if not touching[1:].any():
        return math.inf
    first = int(touching[1:].argmax())
    fleeing = max(guest.speed * math.cos(guest.yaw - yaw[first]), 0.0)
    return math.sqrt(fleeing**2 + 2 * DECEL * max(first * _SAMPLE - STANDOFF, 0.0))
