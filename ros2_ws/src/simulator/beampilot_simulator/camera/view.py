"""One frame's viewpoint: where things land in the picture, and what a crest hides."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import OPTICAL_FROM_BODY, Lens
from beampilot_simulator.camera.drawing import fixed
from beampilot_simulator.road import Road

REACH = 300.0  # m of road that is drawn
STRETCH = 40.0  # m that the camera moves before what lies ahead of it is laid out again
NEAR = 0.4  # m; the least depth that is projected
UP = np.array([0.0, 0.0, 1.0])

# Metres ahead of the camera at which the road is cut: close enough together that a 30 m bend
# is round to a fraction of a pixel.
_CUTS = np.geomspace(14.0, REACH + 16.0, 72) - 16.0
_MAX_TURN = 3.6  # rad; a road that turns further comes back over itself
_CREST_WIDTH = 25.0  # m either side of the road over which the land follows it


class Figure(NamedTuple):
    """Something that stands on the ground. Figures are drawn from the furthest to the nearest."""

    distance: float
    draw: Callable[[Pixels], None]


class Viewpoint:
    """A lens, placed in the map."""

    def __init__(self, lens: Lens, position: Floats, orientation: Floats) -> None:
        self.lens, self.position, self.orientation = lens, position, orientation
        to_optical = OPTICAL_FROM_BODY @ orientation.T
        self.to_optical = np.concatenate([to_optical, to_optical @ -position[:, None]], axis=1)
        self._rows: list[list[float]] = self.to_optical.tolist()  # quicker for one point

    def optical(self, x: float, y: float, z: float) -> list[float]:
        """Return how far right of the optical axis one map point is, how far below, and along."""
        return [a * x + b * y + c * z + d for a, b, c, d in self._rows]

    def depth(self, points: Floats) -> Floats:
        """Return how far map points (..., 3) lie along the optical axis."""
        forward, behind = self.to_optical[2, :3], self._rows[2][3]
        return np.asarray(points.reshape(-1, 3) @ forward + behind).reshape(points.shape[:-1])

    def sees(self, points: Floats, margin: float) -> NDArray[np.bool_]:
        """Return which map points (..., 3) are ahead and within `margin` metres of the view."""
        seen = (points - self.position) @ self.orientation
        ahead, aside = seen[..., 0], np.abs(seen[..., 1])
        return np.asarray((ahead > 1.0) & (aside < ahead * (self.lens.cx / self.lens.fx) + margin))

    def project(self, points: Floats) -> Floats:
        """Return the pixels (..., 2) of map points; those behind land outside the picture."""
        return self._image(points, self.lens.fx, self.lens.fy, self.lens.cx, self.lens.cy)

    def outlines(
        self, points: Floats, wide: float = 1.0, tall: float = 1.0, top: int = 0
    ) -> NDArray[np.int32]:
        """Return `fixed` pixels on a canvas: the picture from row `top`, stretched by so much."""
        lens = self.lens
        cx, cy = (lens.cx + 0.5) * wide - 0.5, (lens.cy - top + 0.5) * tall - 0.5
        return fixed(self._image(points, lens.fx * wide, lens.fy * tall, cx, cy))

    def _image(self, points: Floats, fx: float, fy: float, cx: float, cy: float) -> Floats:
        if not points.size:
            return np.empty((*points.shape[:-1], 2))
        optical = cv2.transform(np.asarray(points, np.float64).reshape(1, -1, 3), self.to_optical)
        _, down, depth = optical[0].T
        # OpenCV walks a polygon's rows even outside the picture, so keep the corners close by.
        np.maximum(depth, np.abs(down) / 8 + NEAR / 2, out=depth)
        matrix = np.array([(fx, 0.0, cx, 0.0), (0.0, fy, cy, 0.0), (0.0, 0.0, 1.0, 0.0)])
        pixels = np.asarray(cv2.perspectiveTransform(optical, matrix), np.float64)
        return pixels.reshape(*points.shape[:-1], 2)

    def frames(
        self, centres: Floats, radii: Floats | float, reach: Floats | float
    ) -> NDArray[np.bool_]:
        """Return which balls may show in the picture, no more than `reach` metres ahead."""
        right, _, ahead = self.to_optical[:, :3] @ centres.T + self.to_optical[:, 3:]
        spread = self.lens.cx / self.lens.fx
        within = np.abs(right) < ahead * spread + radii * math.hypot(1.0, spread)
        return np.asarray(within & (ahead > -radii) & (ahead - radii < reach))

    def clipped(self, polygons: Floats, near: float) -> tuple[Floats, NDArray[np.bool_]]:
        """Cut off what is nearer than `near` from convex polygons (n, corners, 3).

        Return those that are left, with twice the corners, and which they are.
        """
        beyond = self.depth(polygons) - near
        counts = (beyond > 0) @ np.ones(polygons.shape[1])
        corners = polygons.repeat(2, axis=1)
        crossing = ((counts > 0) & (counts < polygons.shape[1])).nonzero()[0]
        if len(crossing):
            corners[crossing] = _cut(polygons[crossing], beyond[crossing, :, None])
        return corners[counts > 0], counts > 0

    def floors(self, points: Floats) -> NDArray[np.intp]:
        """Return the first picture row that hides what stands on each point (n, 3)."""
        return np.full(len(points), self.lens.height)

    def horizon(self, columns: Floats) -> Floats:
        """Return the rows of the level horizon."""
        lens, (right, down, forward) = self.lens, (row[2] for row in self._rows)
        slope = -right / down * lens.fy / lens.fx
        rows: Floats = slope * columns + (lens.cy - slope * lens.cx - lens.fy * forward / down)
        return rows


class Sections(NamedTuple):
    """Cuts across a road. Steps of a metre `along` and `across` it are measured on the level."""

    centres: Floats  # (n, 3), on the reference line
    axes: Floats  # (3, n, 3): along it, across it to the left, and normal to it
    headings: Floats

    @classmethod
    def of(cls, road: Road, stations: Floats) -> "Sections":
        rows = road.along(stations)
        headings = rows[:, 3]
        cos, sin, (bank, grade) = np.cos(headings), np.sin(headings), np.tan(rows[:, 5:]).T
        normals = -sin * bank - cos * grade, cos * bank - sin * grade, np.ones(len(rows))
        axes = np.array([(cos, sin, grade), (-sin, cos, -bank), normals]).transpose(0, 2, 1)
        return cls(rows[:, :3].copy(), axes.copy(), headings)


class View(Viewpoint):
    """A camera on a road, with the cross-sections of the road that lie ahead of it.

    `stretch` is the station at which its `STRETCH` begins. What stays in its place is laid out
    from there, so a picture does not depend on those before it.
    """

    def __init__(
        self, road: Road, lens: Lens, position: Floats, orientation: Floats, station: float
    ) -> None:
        super().__init__(lens, position, orientation)
        self.road, self.station, self.stretch = road, station, station // STRETCH * STRETCH
        self.stations = station + _CUTS
        self.centres, self.axes, headings = Sections.of(road, self.stations)
        _, self.across, self.normals = self.axes
        # How far each cut's centre is from the camera, along each of its axes (3, n, 1).
        self.reaches = (self.axes * (self.centres - position)) @ np.ones((3, 1))
        # Only where the road has turned its back on the camera can it hide what lies beyond.
        turned = self.reaches[2, :, 0] > 0
        self._crests = (turned[1:] > turned[:-1]).nonzero()[0]
        looped = np.maximum.accumulate(np.abs(headings - headings[0])) > _MAX_TURN
        self.visible = (self.sunk(self.centres) < 0.05) & ~looped

    def sunk(self, points: Floats) -> Floats:
        """Return how many metres above each map point (n, 3) a nearer crest hides."""
        if not len(self._crests):
            return np.zeros(len(points))
        along, across, up = self.axes[:, self._crests] @ (points - self.position).T
        to_cut, to_centre, to_surface = self.reaches[:, self._crests]
        share = to_cut / np.where(np.abs(along) < 1e-6, 1e-6, along)  # of the ray, at each crest
        crosses = (share > 0.05) & (share < 1.0)
        crosses &= np.abs(share * across - to_centre) < _CREST_WIDTH
        hidden: Floats = np.where(crosses, to_surface / np.maximum(share, 0.05) - up, 0.0)
        return np.asarray(hidden.max(axis=0, initial=0.0))

    def floors(self, points: Floats) -> NDArray[np.intp]:
        """Return the first picture row in which a crest hides what stands on each point (n, 3)."""
        if not len(self._crests):
            return super().floors(points)
        sunk = self.sunk(points)
        rows = self.project(points + sunk[:, None] * UP)[:, 1] + 1
        rows = np.where(sunk > 0.1, rows, self.lens.height)
        return np.minimum(np.maximum(rows, 1), self.lens.height).astype(np.intp)


def _cut(starts: Floats, start: Floats) -> Floats:
    """Return the part of each polygon where `start`, given at its corners, is positive."""
    following = np.arange(1 - starts.shape[1], 1)
    ends, end = starts.take(following, axis=1), start.take(following, axis=1)
    crosses = (start > 0) != (end > 0)
    cuts = starts + (ends - starts) * (start / np.where(crosses, start - end, 1.0))
    # A side that is wholly too near shrinks to the point where the outline went out of range.
    cuts = np.where(crosses, cuts, (cuts * (crosses & (start > 0))).sum(axis=1, keepdims=True))
    corners = [np.where(start > 0, starts, cuts), np.where(end > 0, ends, cuts)]
    return np.concatenate(corners, axis=2).reshape(len(starts), -1, 3)
