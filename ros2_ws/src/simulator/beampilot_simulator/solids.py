"""The ground and what is built on it, as rays and bumpers meet them."""

import math
from collections.abc import Sequence

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.camera import rotation
from beampilot_simulator.body import Body

KERB, GUTTER = 0.12, 0.3  # m: a kerb's height, and its distance from the outer lines
STOREY = 3.2  # m of a building
CLEARANCE = 0.15  # m; a car passes over anything lower
_MARGIN = 30.0  # m around a request in which triangles are kept ready for the next
_PAIRS = 200_000  # of a ray and a triangle at a time, which bounds the memory
_SEAM = 1e-7  # neighbouring triangles overlap by this share, so that no ray slips between

_CORNERS = np.array([(x, y, z) for z in (0, 1) for x in (-0.5, 0.5) for y in (-0.5, 0.5)])
# Anticlockwise from outside: the back, front, right, left, underside and top.
_SIDES = [(1, 0, 4, 5), (2, 3, 7, 6), (0, 2, 6, 4), (3, 1, 5, 7), (0, 1, 3, 2), (4, 6, 7, 5)]


def faces(blocks: Sequence[Body]) -> Floats:
    """Return the sides (n, 6, 4, 3) of boxes."""
    corners = [
        _CORNERS * (b.length, b.width, b.height) @ rotation(b.roll, b.pitch, b.yaw).T
        + (b.x, b.y, b.z)
        for b in blocks
    ]
    return np.reshape(corners, (-1, 8, 3))[:, _SIDES]


def triangles(quads: Floats) -> Floats:
    """Return quadrilaterals (..., 4, 3) as triangles (n, 3, 3)."""
    return quads.reshape(-1, 4, 3)[:, [(0, 1, 2), (0, 2, 3)]].reshape(-1, 3, 3)


def between(first: Floats, second: Floats) -> Floats:
    """Return the quadrilaterals (..., n - 1, 4, 3) that join two lines (..., n, 3)."""
    corners = (first[..., :-1, :], first[..., 1:, :], second[..., 1:, :], second[..., :-1, :])
    return np.stack(corners, axis=-2)


class Surfaces:
    """Triangles (n, 3, 3) that stop rays from either side."""

    def __init__(self, corners: Floats) -> None:
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        self._corners = corners[np.linalg.norm(normals, axis=1) > 1e-6]
        self._low, self._high = self._corners.min(axis=1), self._corners.max(axis=1)
        self._prepare(np.full(3, np.inf), np.full(3, -np.inf))

    def cast(self, origins: Floats, directions: Floats, ranges: Floats) -> Floats:
        """Return how far each ray gets: its range if it meets nothing."""
        distances = ranges.astype(np.float64)
        if not len(ranges):
            return distances
        reached = np.concatenate([origins, origins + directions * ranges[:, None]])
        low, high = reached.min(axis=0), reached.max(axis=0)
        if (low < self._ready[0]).any() or (high > self._ready[1]).any():
            self._prepare(low - _MARGIN, high + _MARGIN)
        near = ((self._near_low <= high) & (self._near_high >= low)).all(axis=1)
        axes, shifts = self._axes[..., near], self._shifts[:, None, near]
        count = max(_PAIRS // max(int(near.sum()), 1), 1)
        for first in range(0, len(ranges), count):
            rays = slice(first, first + count)
            starts, steps = origins[rays] @ axes - shifts, directions[rays] @ axes
            with np.errstate(divide="ignore", invalid="ignore"):  # a ray along a plane misses it
                along = -starts[2] / steps[2]
                u, v = starts[:2] + along * steps[:2]
                hit = (along >= 0) & (u >= -_SEAM) & (v >= -_SEAM) & (u + v <= 1 + _SEAM)
            nearest = along.min(axis=1, where=hit, initial=np.inf)
            distances[rays] = np.minimum(distances[rays], nearest)
        return distances

    def _prepare(self, low: Floats, high: Floats) -> None:
        """Find, for each triangle in a box, the axes in which it is the unit triangle."""
        inside = ((self._low <= high) & (self._high >= low)).all(axis=1)
        first, second, third = self._corners[inside].swapaxes(0, 1)
        sides = second - first, third - first
        inverse = np.linalg.inv(np.stack([*sides, np.cross(*sides)], axis=-1))
        self._axes = inverse.transpose(1, 2, 0)
        self._shifts = np.einsum("nij,nj->in", inverse, first)
        self._near_low, self._near_high = self._low[inside], self._high[inside]
        self._ready = low, high


class Blocks:
    """Buildings, walls and steps, which one car may run into."""

    def __init__(self, bodies: Sequence[Body]) -> None:
        self._bodies = bodies
        rows = [(b.x, b.y, math.cos(b.yaw), math.sin(b.yaw), b.length, b.width) for b in bodies]
        self._table = np.reshape(rows, (-1, 6)).T
        self._checked_at, self._room = (0.0, 0.0), -1.0 if bodies else math.inf

    def hit_by(self, car: Body) -> bool:
        # Nothing can be hit before the car has used up the room that it last had.
        if math.dist((car.x, car.y), self._checked_at) < self._room:
            return False
        x, y, cos, sin, length, width = self._table
        along = np.abs((car.x - x) * cos + (car.y - y) * sin) - length / 2
        across = np.abs((car.y - y) * cos - (car.x - x) * sin) - width / 2
        room = np.maximum(along, across) - math.hypot(car.length, car.width) / 2
        self._checked_at, self._room = (car.x, car.y), float(room.min())
        close = (self._bodies[index] for index in np.flatnonzero(room <= 0).tolist())
        return any(car.touches(b, CLEARANCE) for b in close)
