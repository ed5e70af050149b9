"""One frame's viewpoint: where things land in the picture, and what a crest hides."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import OPTICAL_FROM_BODY, Lens
from beampilot_simulator.road import Road

REACH = 300.0  # m of road that is drawn
NEAR = 0.4  # m; the least depth that is projected
SHIFT = 4  # fractional bits in the coordinates that OpenCV draws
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
        self._to_optical = OPTICAL_FROM_BODY @ orientation.T
        # (u, v, 1) times this is the pixel's ray in the map, at a depth of 1 m.
        self.to_rays = np.linalg.inv(lens.matrix).T @ self._to_optical

    def depth(self, points: Floats) -> Floats:
        """Return how far map points (..., 3) lie along the optical axis."""
        forward = self.orientation[:, 0]
        depths: Floats = points @ forward - self.position @ forward
        return depths

    def sees(self, points: Floats, margin: float) -> NDArray[np.bool_]:
        """Return which map points (..., 3) are ahead and within `margin` metres of the view."""
        seen = (points - self.position) @ self.orientation
        ahead, aside = seen[..., 0], np.abs(seen[..., 1])
        return np.asarray((ahead > 1.0) & (aside < ahead * (self.lens.cx / self.lens.fx) + margin))

    def project(self, points: Floats) -> Floats:
        """Return the pixels (..., 2) of map points; those behind land outside the picture."""
        right, down, depth = self._to_optical @ (points.reshape(-1, 3) - self.position).T
        # OpenCV walks a polygon's rows even outside the picture, so keep the corners close by.
        depth = np.maximum(depth, np.abs(down) / 8 + NEAR / 2)
        pixels = np.empty((len(depth), 2))
        pixels[:, 0] = right / depth * self.lens.fx + self.lens.cx
        pixels[:, 1] = down / depth * self.lens.fy + self.lens.cy
        return pixels.reshape(*points.shape[:-1], 2)

    def frames(self, centres: Floats, radii: Floats | float, reach: float) -> NDArray[np.bool_]:
        """Return which balls may show in the picture, no more than `reach` metres ahead."""
        ahead, left, _ = ((centres - self.position) @ self.orientation).T
        spread = self.lens.cx / self.lens.fx
        within = np.abs(left) < ahead * spread + radii * math.hypot(1.0, spread)
        return np.asarray(within & (ahead > -radii) & (ahead - radii < reach))

    def clipped(self, polygons: Floats, near: float) -> tuple[Floats, NDArray[np.bool_]]:
        """Cut off what is nearer than `near` from convex polygons (n, corners, 3).

        Return those that are left, with twice the corners, and which they are.
        """
        beyond = self.depth(polygons) - near
        left = beyond.max(axis=1) > 0
        starts, start = polygons[left], beyond[left][..., None]
        ends, end = np.roll(starts, -1, axis=1), np.roll(start, -1, axis=1)
        crosses = (start > 0) != (end > 0)
        cuts = starts + (ends - starts) * start / np.where(crosses, start - end, 1.0)
        # A side that is wholly too near shrinks to the point where the outline went out of range.
        cuts = np.where(crosses, cuts, (cuts * (crosses & (start > 0))).sum(axis=1, keepdims=True))
        corners = np.stack([np.where(start > 0, starts, cuts), np.where(end > 0, ends, cuts)], 2)
        return corners.reshape(len(starts), 2 * polygons.shape[1], 3), left

    def floors(self, points: Floats) -> NDArray[np.intp]:
        """Return the first picture row that hides what stands on each point (n, 3)."""
        return np.full(len(points), self.lens.height)

    def horizon(self, columns: Floats) -> Floats:
        """Return the rows of the level horizon."""
        per_column, per_row, constant = self.to_rays[:, 2]
        rows: Floats = -(per_column * columns + constant) / per_row
        return rows


class View(Viewpoint):
    """A camera on a road, with the cross-sections of the road that lie ahead of it."""

    def __init__(
        self, road: Road, lens: Lens, position: Floats, orientation: Floats, station: float
    ) -> None:
        super().__init__(lens, position, orientation)
        self.road, self.station = road, station
        self.stations = station + _CUTS
        nudges = self.stations[:, None] + [0.0, 0.0, 0.25]
        self.centres, left, ahead = road.points(nudges, np.array([0.0, 1.0, 0.0])).swapaxes(0, 1)
        self.across = left - self.centres
        self.along = (ahead - self.centres) / 0.25
        self.normals = np.cross(self.along, self.across)
        # Only where the road has turned its back on the camera can it hide what lies beyond.
        axes = np.array([self.along, self.across, self.normals])
        reaches = (axes * (self.centres - position)).sum(axis=-1, keepdims=True)
        turned = reaches[2, :, 0] > 0
        crests = np.flatnonzero(turned[1:] & ~turned[:-1])
        self._crest_axes, self._crest_reaches = axes[:, crests], reaches[:, crests]
        headings = np.unwrap(np.arctan2(self.along[:, 1], self.along[:, 0]))
        looped = np.maximum.accumulate(np.abs(headings - headings[0])) > _MAX_TURN
        self.visible = (self.sunk(self.centres) < 0.05) & ~looped

    def sunk(self, points: Floats) -> Floats:
        """Return how many metres above each map point (n, 3) a nearer crest hides."""
        if not self._crest_axes.size:
            return np.zeros(len(points))
        along, across, up = self._crest_axes @ (points - self.position).T
        to_cut, to_centre, to_surface = self._crest_reaches
        share = to_cut / np.where(np.abs(along) < 1e-6, 1e-6, along)  # of the ray, at each crest
        crosses = (share > 0.05) & (share < 1.0)
        crosses &= np.abs(share * across - to_centre) < _CREST_WIDTH
        hidden: Floats = np.where(crosses, to_surface / np.maximum(share, 0.05) - up, 0.0)
        return np.asarray(hidden.max(axis=0, initial=0.0))

    def floors(self, points: Floats) -> NDArray[np.intp]:
        """Return the first picture row in which a crest hides what stands on each point (n, 3)."""
        sunk = self.sunk(points)
        if not sunk.any():
            return super().floors(points)
        rows = self.project(points + sunk[:, None] * UP)[:, 1] + 1
        rows = np.where(sunk > 0.1, rows, self.lens.height)
        return rows.clip(1, self.lens.height).astype(np.intp)


def fixed(pixels: Floats) -> NDArray[np.int32]:
    """Return pixels in the fixed-point form that OpenCV draws with `shift=SHIFT`."""
    return np.rint(pixels * (1 << SHIFT)).astype(np.int32, order="C")


def resampled(pixels: Floats, scale: float | Floats, corner: tuple[int, int]) -> Floats:
    """Return where pixels fall in a crop that starts at `corner` and is enlarged by `scale`."""
    return np.asarray((pixels - corner + 0.5) * scale - 0.5)
