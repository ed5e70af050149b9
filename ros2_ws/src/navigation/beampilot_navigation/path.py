"""A line for the rear axle to follow, sampled evenly."""

import math
from dataclasses import dataclass

import numpy as np

from beampilot_core.arrays import Floats

BEHIND = 70.0  # m of a route that lie before the car, on which followers are looked for


@dataclass(frozen=True)
class Path:
    """Point `i` is at station `i * step`. `heading` is the direction of travel, never wrapped."""

    x: Floats
    y: Floats
    z: Floats
    heading: Floats
    curvature: Floats
    step: float = 1.0

    @classmethod
    def through(cls, x: Floats, y: Floats, z: Floats, step: float = 1.0) -> "Path":
        east, north = np.gradient(x), np.gradient(y)
        heading = np.unwrap(np.arctan2(north, east))
        curvature = np.gradient(heading) / np.maximum(np.hypot(east, north), 1e-6)
        return cls(x, y, z, heading, curvature, step)

    @property
    def length(self) -> float:
        return (len(self.x) - 1) * self.step

    def index(self, station: float) -> int:
        """Return the last point at or before a station."""
        return min(max(int(station / self.step), 0), len(self.x) - 1)

    def __getitem__(self, part: slice) -> "Path":
        arrays = (self.x, self.y, self.z, self.heading, self.curvature)
        x, y, z, heading, curvature = (array[part] for array in arrays)
        return Path(x, y, z, heading, curvature, self.step)

    def shifted(self, left: Floats) -> "Path":
        """Return the path moved sideways. Its stations are still this one's."""
        x, y = self.x - left * np.sin(self.heading), self.y + left * np.cos(self.heading)
        return Path.through(x, y, self.z, self.step)

    def locate(self, x: float, y: float, near: float) -> tuple[float, float, float]:
        """Return a point's station and left offset, and the heading there, looking from `near`."""
        index = self.index(near + self.step / 2)
        for _ in range(20):
            heading, curvature = float(self.heading[index]), float(self.curvature[index])
            east, north = x - float(self.x[index]), y - float(self.y[index])
            along = east * math.cos(heading) + north * math.sin(heading)
            left = north * math.cos(heading) - east * math.sin(heading)
            station = index * self.step + along
            index, last = self.index(station + self.step / 2), index
            if index == last:
                break
        along = min(max(along, -self.step), self.step)  # beyond its ends the path runs straight
        return station, left - curvature * along**2 / 2, heading + curvature * along

    def project(
        self, x: Floats, y: Floats, first: float, last: float
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Return many points' stations and offsets between two stations, and heading and height."""
        part = slice(self.index(first), self.index(last) + 1, 2)
        squares = (x[:, None] - self.x[part]) ** 2 + (y[:, None] - self.y[part]) ** 2
        index = part.start + 2 * squares.argmin(axis=1)
        east, north, heading = x - self.x[index], y - self.y[index], self.heading[index]
        cos, sin = np.cos(heading), np.sin(heading)
        stations = index * self.step + east * cos + north * sin
        return stations, north * cos - east * sin, heading, self.z[index]


def runs_along(x: Floats, y: Floats) -> Floats:
    """Return the distance to each point of a line, along it."""
    return np.concatenate([[0.0], np.hypot(x[1:] - x[:-1], y[1:] - y[:-1]).cumsum()])


def ease(share: Floats) -> Floats:
    """Return a rise from 0 to 1 that starts and ends level."""
    risen: Floats = (1 - np.cos(np.pi * share.clip(0.0, 1.0))) / 2
    return risen


def wrapped(angle: Floats) -> Floats:
    turned: Floats = (angle + np.pi) % math.tau - np.pi
    return turned
