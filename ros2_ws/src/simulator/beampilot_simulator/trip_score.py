"""Measure a trip from ground truth."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

from beampilot_core.daemon import TICK
from beampilot_simulator.collisions import Collision
from beampilot_simulator.trip import Point
from beampilot_simulator.world import World

ARRIVAL_RADIUS = 2.0  # m; at rest this near, a stop is made. `arrival_error` says how well.
LEVEL = 2.0  # m up or down, beyond which a place is on another road
LAST_STRETCH = 75.0  # m around a stop in which the car may leave the lanes
# CARLA Leaderboard 2.0 multiplies the score by these, once for each infraction.
PENALTIES = {"pedestrian": 0.5, "vehicle": 0.6, "static": 0.65, "red_light": 0.7, "stop_sign": 0.8}


class TripScore:
    def __init__(self, world: World) -> None:
        self._world = world
        self._stops_left = deque(world.stops[:-1])
        self._distance = self._astray = self._moved = 0.0

    def add(self, now: float) -> None:
        world, car = self._world, self._world.car
        if self._stops_left and self._rests_at(self._stops_left[0]):
            self._stops_left.popleft()
        if not car.at_rest:
            self._moved = now + TICK
        step = abs(car.body.speed) * TICK
        self._distance += step
        if world.lanes.astray and min(map(self._miss, world.stops)) > LAST_STRETCH:
            self._astray += step

    def figures(self, collisions: Sequence[Collision]) -> dict[str, Any]:
        """Return the trip's part of the summary."""
        world, goal = self._world, self._world.stops[-1]
        arrived = not self._stops_left and self._rests_at(goal)
        red_lights, stop_signs = world.violations()
        score = 100.0 * (1.0 if arrived else world.completion())
        score *= 1 - self._astray / max(self._distance, 1.0)
        score *= math.prod(PENALTIES[collision.hit] for collision in collisions)
        score *= PENALTIES["red_light"] ** red_lights * PENALTIES["stop_sign"] ** stop_signs
        return {
            "arrived": arrived,
            "parked": world.car.parked,
            "arrival_error": self._miss(goal),
            "red_lights_run": red_lights,
            "stop_signs_run": stop_signs,
            "driving_score": score,
            "goal": list(goal[:2]),
            "trip_time": round(self._moved, 2) if arrived else None,
            "collisions_caused": sum(collision.fault == "ours" for collision in collisions),
        }

    def _miss(self, stop: Point) -> float:
        ego = self._world.car.body
        height = ego.z - stop[2]
        return math.hypot(ego.x - stop[0], ego.y - stop[1], height if abs(height) > LEVEL else 0.0)

    def _rests_at(self, stop: Point) -> bool:
        return self._world.car.at_rest and self._miss(stop) <= ARRIVAL_RADIUS
