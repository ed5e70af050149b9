"""The fuel tank, which empties with distance."""

import math
from collections.abc import Sequence

from beampilot_core import frames, msgs
from beampilot_core.backend import HOSE
from beampilot_core.daemon import TICK
from beampilot_core.stamps import header
from beampilot_simulator.ego import EgoCar
from beampilot_simulator.trip import Fuel, Point


class Tank:
    def __init__(self, fuel: Fuel, stations: Sequence[Point], car: EgoCar) -> None:
        self.level, self._range = fuel.level, fuel.range
        self.stations, self._car = stations, car

    def step(self) -> None:
        self.level = max(self.level - abs(self._car.body.speed) * TICK / self._range, 0.0)
        self._car.engine_running = self.level > 0

    def fill(self) -> None:
        """Fill up if the car is at rest at a station."""
        ego = self._car.body
        near = any(math.dist((ego.x, ego.y, ego.z), at) <= HOSE for at in self.stations)
        if near and self._car.at_rest:
            self.level = 1.0

    def reading(self, now: float) -> msgs.Fuel:
        stations = [msgs.Point(*at) for at in self.stations]
        return msgs.Fuel(header(now, frames.MAP), self.level, stations)
