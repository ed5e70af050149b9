"""A line through space, made of straight pieces."""

import math

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats

TURN_WINDOW = 8.0  # m over which a car can spread a corner


class Line:
    """Distances along it are measured on the level."""

    def __init__(self, points: Floats, heading: float = 0.0) -> None:
        """Points that all but coincide become a stub that points along `heading`."""
        steps = np.hypot(*np.diff(points[:, :2], axis=0).T)
        if steps.sum() < 0.05:
            points = points[0] + np.outer([0.0, 0.1], [math.cos(heading), math.sin(heading), 0.0])
        else:
            points = points[np.concatenate([[True], steps > 1e-4])]
        self.points = points
        east, north = np.diff(points[:, :2], axis=0).T
        self.along = np.concatenate([[0.0], np.cumsum(np.hypot(east, north))])
        self.headings = np.unwrap(np.arctan2(north, east))
        self.length = float(self.along[-1])

    def at(self, distances: Floats) -> Floats:
        """Return the points (n, 3) at some distances. Beyond its ends it runs straight on."""
        piece = self._pieces(distances)
        share = (distances - self.along[piece]) / (self.along[piece + 1] - self.along[piece])
        start = self.points[piece]
        points: Floats = start + (self.points[piece + 1] - start) * share[:, None]
        return points

    def headings_at(self, distances: Floats) -> Floats:
        return np.asarray(self.headings[self._pieces(distances)])

    def pose(self, distance: float) -> tuple[float, float, float, float]:
        """Return x, y, z and the heading at one distance."""
        x, y, z = self.at(np.array([distance]))[0].tolist()
        return x, y, z, math.remainder(self.headings_at(np.array([distance]))[0], math.tau)

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        """Return how far along the nearest place to each point (n, 2) is, and how far from it."""
        along, miss = nearest_on(self.points[:-1], self.headings, np.diff(self.along), points)
        piece, rows = miss.argmin(axis=1), np.arange(len(points))
        return self.along[piece] + along[rows, piece], miss[rows, piece]

    def beside(self, offset: float) -> Floats:
        """Return its points, moved `offset` metres to the left."""
        before = np.concatenate([self.headings[:1], self.headings])
        after = np.concatenate([self.headings, self.headings[-1:]])
        heading, mitre = (before + after) / 2, np.cos((after - before) / 2).clip(0.5)
        left = np.column_stack([-np.sin(heading), np.cos(heading), np.zeros_like(heading)])
        points: Floats = self.points + left * (offset / mitre)[:, None]
        return points

    def radius(self) -> float:
        """Return the radius that its sharpest turn takes, once that is spread out."""
        starts = np.arange(-TURN_WINDOW, self.length, 0.5)
        turn = np.abs(self.headings_at(starts + TURN_WINDOW) - self.headings_at(starts)).max()
        return TURN_WINDOW / max(float(turn), 1e-6)

    def _pieces(self, distances: Floats) -> NDArray[np.intp]:
        return np.searchsorted(self.along[1:-1], distances, side="right")


def nearest_on(
    starts: Floats, headings: Floats, lengths: Floats, points: Floats
) -> tuple[Floats, Floats]:
    """Return, for each point and each straight piece, how far along it is nearest, and how near."""
    east, north = points[:, :1] - starts[:, 0], points[:, 1:2] - starts[:, 1]
    cos, sin = np.cos(headings), np.sin(headings)
    ahead = east * cos + north * sin
    along = np.minimum(np.maximum(ahead, 0.0), lengths)
    return along, np.hypot(ahead - along, north * cos - east * sin)
