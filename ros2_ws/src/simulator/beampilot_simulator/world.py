"""What the simulator needs of the place where a scenario is set: a road, or a town."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.boxes import STOREY
from beampilot_simulator.actors import SIGHT, lane_slot
from beampilot_simulator.body import Body
from beampilot_simulator.ego import EgoCar
from beampilot_simulator.lane_keeping import LaneKeeping
from beampilot_simulator.road import Road, RoadPoint
from beampilot_simulator.solids import CLEARANCE, Surfaces, faces, triangles
from beampilot_simulator.trip import Obstacle, Point

FIRST_OBSTACLE_ID = 2**30  # above any road user's


class Others(Protocol):
    """Every road user but us."""

    def step(self, now: float, blinker: int) -> None: ...
    def within(self, reach: float = ...) -> list[Body]: ...


class Orders(NamedTuple):
    """What a world that directs our car wants of it now."""

    speed: float
    engaged: bool
    blinker: int


class World(ABC):
    """One car's surroundings."""

    car: EgoCar
    traffic: Others
    lanes: LaneKeeping
    obstacles: list[Body]
    buildings: Sequence[Body] = ()
    stops: list[Point]  # the trip's, of which the last is the goal
    stations: list[Point]  # that sell fuel

    @property
    @abstractmethod
    def road(self) -> Road:
        """The one that the car starts on, along which stations and offsets are measured."""

    def course(self, distances: Floats) -> Floats:
        """Return the points (n, 2) that a driver takes the rear axle through, so far ahead."""
        stations = self.car.body.station - self.car.spec.rear_axle + distances
        offsets = self.road.lanes.edges_along(self._first_slot, stations).mean(axis=0)
        return self.road.points(stations, offsets)[:, :2]

    @functools.cached_property
    def _first_slot(self) -> int:
        return self.road.lanes.nearest(self.car.body.station, self.car.body.offset)

    def orders(self) -> Orders | None:
        return None

    def near_obstacles(self, overhead: bool = False) -> list[Body]:
        """Return those in sight that the car could hit, and if asked the bridges and signs too."""
        ego = self.car.body
        return [
            body
            for body in self.obstacles
            if math.hypot(body.x - ego.x, body.y - ego.y) < SIGHT
            and body.clearance + body.height > CLEARANCE
            and (body.clearance < ego.height or (overhead and body.clearance > STOREY))
        ]

    def in_the_way(self) -> list[Body]:
        return [*self.traffic.within(), *self.near_obstacles()]

    def open(self) -> None:  # noqa: B027
        """Start whatever `close` has to end."""

    def close(self) -> None:  # noqa: B027
        """End it, however the drive ends."""

    def ended(self) -> bool:
        """Return whether the car has run out of road."""
        return False

    def signals(self) -> list[msgs.TrafficSignal]:
        """Return the lights and signs near the car."""
        return []

    def watch(self) -> None:  # noqa: B027
        """Note, after a tick, what the car did about those."""

    def violations(self) -> tuple[int, int]:
        """Return how many red lights the car has run, and how many stop signs."""
        return 0, 0

    @abstractmethod
    def roads(self) -> msgs.RoadGraph:
        """Return the roads as the game would describe them."""

    @abstractmethod
    def ground(self) -> Floats:
        """Return the roads, kerbs and land as triangles (n, 3, 3)."""

    @abstractmethod
    def completion(self) -> float:
        """Return the share of the way to the goal that the car has behind it."""

    @property
    def blocks(self) -> list[Body]:
        """What is built, which rays meet and the car can hit."""
        return [*self.buildings, *self.obstacles]

    @functools.cached_property
    def surfaces(self) -> Surfaces:
        return Surfaces(np.concatenate([self.ground(), triangles(faces(self.blocks))]))


def block(number: int, obstacle: Obstacle, at: Sequence[float], lane: RoadPoint) -> Body:
    """Return an obstacle that stands at a point, beside or on a lane."""
    yaw = lane.heading + math.radians(obstacle.turn_deg)
    bank, grade = lane.slopes(yaw)
    x, y, z = at
    return Body(
        FIRST_OBSTACLE_ID + number, x, y, z + obstacle.above, yaw,
        obstacle.length, obstacle.width, obstacle.height,
        pitch=-grade, roll=-bank, kind=msgs.VehicleBox.BARRIER, clearance=obstacle.above,
    )  # fmt: skip


def place_by_gap(number: int, obstacle: Obstacle, road: Road, ego: Body) -> tuple[float, float]:
    """Return the station and offset of an obstacle that has a `gap`."""
    station = ego.station + ego.length / 2 + (obstacle.gap or 0.0) + obstacle.length / 2
    slot = lane_slot(road, obstacle.lane, station, f"obstacles[{number}].lane")
    return station, road.lanes.centre(slot, station) + obstacle.offset
