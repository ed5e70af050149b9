"""The part of a path that lies ahead of the car, and when the car would be at each point of it."""

import functools

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.boxes import Boxes
from beampilot_navigation.path import Path, runs_along
from beampilot_navigation.situation import Situation

LENGTH = 165.0  # m, as far as the planner plans
# Shares of the limits that the planner really uses.
ACCEL_SHARE, CORNERING_SHARE, BRAKING_SHARE = 0.85, 0.85, 0.8


class Stretch:
    """`distances` are from the car, so the first is just below 0."""

    def __init__(
        self,
        now: Situation,
        path: Path,
        station: float,
        speed_limit: Floats | float,
        reverse: bool = False,
    ) -> None:
        self._now, self.station, self.reverse = now, station, reverse
        self.first = min(path.index(station), len(path.x) - 2)
        part = slice(self.first, max(path.index(station + LENGTH), self.first + 1) + 1)
        self.path = ahead = path[part]
        self.distances: Floats = runs_along(ahead.x, ahead.y) + self.first * path.step - station
        self.speed_limit: Floats = (
            speed_limit[part]
            if isinstance(speed_limit, np.ndarray)
            else np.full(len(ahead.x), speed_limit)
        )

    @functools.cached_property
    def boxes(self) -> Boxes:
        return self._now.car.boxes(self.path.x, self.path.y, self.path.heading, self.reverse)

    @functools.cached_property
    def stations(self) -> Floats:
        stations: Floats = (self.first + np.arange(len(self.distances))) * self.path.step
        return stations

    def distance_to(self, station: float) -> float:
        """Stations are not quite distances, where a path has been moved aside."""
        beyond = station - min(max(station, self.stations[0]), self.stations[-1])
        return float(np.interp(station, self.stations, self.distances) + beyond)

    def station_at(self, distance: float) -> float:
        beyond = distance - min(max(distance, self.distances[0]), self.distances[-1])
        return float(np.interp(distance, self.distances, self.stations) + beyond)

    def heights(self, distances: Floats) -> Floats:
        """Return the path's height at some distances. Beyond its ends it keeps its slope."""
        piece = self.distances[1:-1].searchsorted(distances)
        slopes = np.diff(self.path.z) / np.maximum(np.diff(self.distances), 1e-3)
        heights: Floats = self.path.z[piece] + slopes[piece] * (distances - self.distances[piece])
        return heights

    @functools.cached_property
    def speeds(self) -> Floats:
        """The speeds that the car would have if nothing held it up."""
        now, limits, ahead = self._now, self._now.limits, self.distances.clip(0.0)
        cornering = CORNERING_SHARE * limits.lateral_accel / (abs(self.path.curvature) + 1e-6)
        most = np.minimum(np.minimum(self.speed_limit, now.set_speed) ** 2, cornering)
        most[0] = now.speed**2
        gain = 2 * ACCEL_SHARE * limits.accel * ahead
        loss = 2 * BRAKING_SHARE * limits.decel * ahead
        squares = np.minimum.accumulate(most - gain) + gain
        squares = np.minimum.accumulate((squares + loss)[::-1])[::-1] - loss
        speeds: Floats = np.sqrt(squares.clip(0.01))
        return speeds

    @functools.cached_property
    def times(self) -> Floats:
        steps = np.diff(self.distances.clip(0.0)) * 2 / (self.speeds[1:] + self.speeds[:-1])
        moving_off = 0.45 * (self._now.speed < 0.5)
        return np.concatenate([[0.0], steps.cumsum() + moving_off])

    def time_at(self, station: float) -> float:
        return float(np.interp(station, self.stations, self.times))
