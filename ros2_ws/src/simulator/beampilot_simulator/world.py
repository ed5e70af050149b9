"""What the simulator needs of the place where a scenario is set: a road, or a town."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.errors import InputError
from beampilot_simulator.body import Body
from beampilot_simulator.ego import EgoCar
from beampilot_simulator.lane_keeping import LaneKeeping
from beampilot_simulator.road import RoadPoint
from beampilot_simulator.solids import Surfaces, faces, triangles
from beampilot_simulator.trip import Obstacle, Point

MAX_OFF_ROAD = 200.0  # m; the game finds no road for a place that is further from one


class Others(Protocol):
    """Every vehicle but ours."""

    def step(self, now: float, blinker: int) -> None: ...
    def within(self, reach: float = ...) -> list[Body]: ...


class World(ABC):
    """One car's surroundings."""

    car: EgoCar
    traffic: Others
    lanes: LaneKeeping
    obstacles: list[Body]
    buildings: Sequence[Body] = ()
    stops: list[Point]  # the trip's, of which the last is the goal
    stations: list[Point]  # that sell fuel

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


def block(obstacle: Obstacle, at: Sequence[float], lane: RoadPoint) -> Body:
    """Return an obstacle that stands at a point, beside or on a lane."""
    turn = math.radians(obstacle.turn_deg)
    bank, grade = lane.slopes(lane.heading + turn)
    size = obstacle.length, obstacle.width, obstacle.height
    x, y, z = at
    return Body(0, x, y, z + obstacle.above, lane.heading + turn, *size, pitch=-grade, roll=-bank)


def check_near_road(distance: float, where: str) -> None:
    if distance > MAX_OFF_ROAD:
        raise InputError(
            f"{where} is off the map: {distance:.0f} m from the nearest road,"
            f" and the limit is {MAX_OFF_ROAD:.0f} m"
        )
