"""The nearest wall in each column of the picture, and what it hides.

Most of a town that is ahead of the camera is behind the buildings of its own street, and is not
worth drawing. Everything is placed in the column in which it would meet the horizon, so that what
is upright stays in one column however the car leans.
"""

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_simulator.camera.view import NEAR, Viewpoint

_SLACK = 0.5  # m, so that no wall hides its own windows


class Skyline:
    """Made from the top edges (n, 2, 3) of walls that are wholly ahead, left end first.

    `shown` says which of those walls are not wholly hidden by the nearest.
    """

    def __init__(self, view: Viewpoint, tops: Floats) -> None:
        # A leaning camera sees, in its corners, what meets the horizon beyond its edges.
        self._view, self._margin = view, view.lens.width // 8
        self._width = view.lens.width + 2 * self._margin
        (left, right), depths, rises = self._place(tops)
        first, end = self._on_picture(np.ceil([left, right]))
        counts = np.maximum(end - first, 0)
        # One entry for each column of each wall. One over the depth runs straight along a wall.
        walls = np.arange(len(tops)).repeat(counts)
        columns = np.arange(len(walls)) + (first + counts - counts.cumsum())[walls]
        slopes = (1 / depths[1] - 1 / depths[0]) / np.maximum(right - left, 1e-6)
        nearness = (1 / depths[0] - slopes * left)[walls] + slopes[walls] * columns
        rises = (rises[0] * depths[0])[walls] * nearness

        # The spare last column lets a range of columns end beyond the last real one.
        self._nearness, self._rises = np.zeros((2, self._width + 1))
        np.maximum.at(self._nearness, columns, nearness)
        nearest = nearness == self._nearness[columns]
        self._rises[columns[nearest]] = rises[nearest]
        self.shown = np.zeros(len(tops), bool)
        self.shown[walls[rises >= self._rises[columns]]] = True

    def distances(self) -> Floats:
        """Return how far off the nearest wall is, in each column of the picture."""
        lens = self._view.lens
        slants = np.hypot(1.0, (np.arange(lens.width) - lens.cx) / lens.fx)
        return np.asarray(slants / np.maximum(self._nearness[self._margin :][: lens.width], 1e-9))

    def hides(self, polygons: Floats) -> NDArray[np.bool_]:
        """Return which polygons (n, corners, 3) are wholly behind the walls, or to one side."""
        columns, depths, rises = self._place(polygons)
        bounds = self._on_picture(np.array([columns.min(axis=0), columns.max(axis=0) + 2]))
        ranges, depth = bounds.T.ravel(), depths.min(axis=0)
        # Of the ranges between neighbouring bounds, every other one is a polygon's.
        behind = np.minimum.reduceat(self._nearness, ranges)[::2] * (depth - _SLACK) > 1.0
        below = np.minimum.reduceat(self._rises, ranges)[::2] > rises.max(axis=0)
        return np.asarray((behind & below) | ((bounds[0] == bounds[1]) & (depth > NEAR)))

    def _place(self, polygons: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each corner's column, depth, and height above the lens over its depth.

        They are (corners, n). What is beside or behind the lens has a depth of `NEAR`.
        """
        view, lens = self._view, self._view.lens
        east, north, up = np.ascontiguousarray(polygons.T) - view.position[:, None, None]
        (a, b, _), (c, d, _), _ = view.orientation.tolist()
        depths = np.maximum(a * east + c * north, NEAR)
        columns = lens.cx + self._margin - lens.fx * (b * east + d * north) / depths
        return columns, depths, up / depths

    def _on_picture(self, columns: Floats) -> NDArray[np.intp]:
        return np.asarray(np.minimum(np.maximum(columns, 0), self._width), np.intp)
