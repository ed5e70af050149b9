"""Where a search may end: on an exact point, or back on the route."""

import cmath
import math

from beampilot_core import msgs
from beampilot_navigation.car import Car
from beampilot_navigation.manoeuvres.search import Move
from beampilot_navigation.path import Path

LAST_ARC, LAST_REVERSE = 12.0, 5.0  # m
ON_PATH, ALIGNED = 0.5, 0.15  # m, rad


class AtPoint:
    """The car's middle on a point, facing any way if `facing` is None."""

    def __init__(self, point: msgs.Point, facing: float | None, car: Car) -> None:
        self._point, self._facing, self._car = complex(point.x, point.y), facing, car

    def remaining(self, move: Move) -> float:
        seen = (self._point - move.at) * cmath.rect(1.0, -move.yaw)
        if self._facing is not None:  # how far the car is from the line on which it is to arrive
            along = (self._point - move.at) * cmath.rect(1.0, -self._facing) - self._car.centre
            askew = abs(math.remainder(move.yaw - self._facing, math.tau))
            return max(abs(along), askew / self._car.max_curvature) + 0.5 * abs(along.imag)
        off_axis = min(abs(cmath.phase(seen)), math.pi - abs(cmath.phase(seen)) + 0.5)
        return abs(seen - self._car.centre) + 0.5 * off_axis / self._car.max_curvature

    def finish(self, move: Move) -> Move | None:
        """On one arc the middle keeps its distance from the arc's centre, which fixes the arc."""
        seen, middle = (self._point - move.at) * cmath.rect(1.0, -move.yaw), self._car.centre
        if abs(spread := abs(seen) ** 2 - middle**2) < 1e-6:
            return None
        curvature = math.copysign(max(abs(2 * seen.imag / spread), 1e-6), seen.imag * spread)
        hub = 1j / curvature
        run = cmath.phase((seen - hub) / (middle - hub)) / curvature
        yaw = move.yaw + run * curvature
        if self._facing is not None and abs(math.remainder(yaw - self._facing, math.tau)) > ALIGNED:
            return None
        return (
            move.then(curvature, run) if -LAST_REVERSE < run < LAST_ARC and abs(run) > 0.3 else None
        )


class OnPath:
    """Driving along a path, at or beyond a station."""

    def __init__(self, path: Path, station: float, car: Car) -> None:
        self._path, self._station, self._car = path, station, car

    def _errors(self, move: Move) -> tuple[float, float, float]:
        station, left, heading = self._path.locate(move.at.real, move.at.imag, self._station)
        askew = abs(math.remainder(move.yaw - heading, math.tau))
        return max(self._station - station, 0.0), abs(left), askew

    def remaining(self, move: Move) -> float:
        short, aside, askew = self._errors(move)
        return max(math.hypot(short, aside), askew / self._car.max_curvature) + 0.5 * aside / (
            1 + short
        )

    def finish(self, move: Move) -> Move | None:
        short, aside, askew = self._errors(move)
        return move if not short and aside < ON_PATH and askew < ALIGNED and move.run > 0 else None
