"""Polygons in the map, as shapes on a canvas of two by two samples for each pixel."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_simulator.camera.view import Viewpoint
from beampilot_simulator.town.camera.compiling import compiled, inlined

MAX_CORNERS = 10
_ROOM = MAX_CORNERS * 3 // 2  # cutting off one corner leaves two
NEAR = 0.2  # m; what is nearer is cut off
SHAPE = np.dtype(
    [
        ("top", np.int32),  # its first and last row
        ("bottom", np.int32),
        ("colour", np.uint32),  # BGRA
        ("plane", np.float64, 3),  # nearness, or one over depth: this times (x, y, 1)
        ("furthest", np.float32),  # the nearness of its furthest corner
        ("nearest", np.float32),
        ("cover", np.float32),
        ("count", np.int16),  # of its corners
        ("role", np.int16),
        ("x", np.float32, _ROOM),
        ("y", np.float32, _ROOM),
    ],
    align=True,
)
Shapes = NDArray[np.void]

SOLID = 0.998  # the `cover` of what hides all but that which lies on it


class Role(IntEnum):
    PAINT = 0
    SHADE = 1  # changes only the alpha, where that is not 0, and is never hidden
    HIDE = 2  # is not painted, so it needs `cover`


class Polygons(NamedTuple):
    """Flat and convex, in the order to draw them.

    A polygon hides what is drawn later only if it has `cover`. For that it counts as having this
    share of its nearness.
    """

    corners: Floats  # (n, up to MAX_CORNERS, 3)
    colours: Floats  # (n, 3), or (n, 4) with an alpha other than 255
    cover: float = 0.0
    role: Role = Role.PAINT


def project(view: Viewpoint, groups: Sequence[Polygons]) -> Shapes:
    """Return the shapes of those polygons that reach into the picture, in order."""
    size = 2 * view.lens.width, 2 * view.lens.height
    to_canvas = view.lens.resized(*size).matrix @ view.to_optical
    shapes, count = np.empty(sum(len(group.corners) for group in groups), SHAPE), 0
    for corners, colours, cover, role in groups:
        if corners.shape[1] > MAX_CORNERS or len(corners) != len(colours):
            raise ValueError(f"cannot draw polygons {corners.shape} in colours {colours.shape}")
        corners, colours = (np.ascontiguousarray(array, np.float64) for array in (corners, colours))
        count = _project(corners, colours, cover, int(role), to_canvas, *size, shapes, count)
    return shapes[:count]


@inlined
def _plane(points: Floats, count: int) -> tuple[float, float, float, float]:
    """Return a polygon's normal, by Newell's method, and how far along that it lies."""
    a = b = c = 0.0
    x0, y0, z0 = points[count - 1, 0], points[count - 1, 1], points[count - 1, 2]
    for corner in range(count):
        x, y, z = points[corner, 0], points[corner, 1], points[corner, 2]
        a += (y0 - y) * (z0 + z)
        b += (z0 - z) * (x0 + x)
        c += (x0 - x) * (y0 + y)
        x0, y0, z0 = x, y, z
    return a, b, c, a * x0 + b * y0 + c * z0


@inlined
def _add_corner(shape: Any, x: float, y: float, depth: float) -> None:
    nearness = 1 / depth
    shape.x[shape.count], shape.y[shape.count] = x * nearness, y * nearness
    shape.furthest, shape.nearest = min(shape.furthest, nearness), max(shape.nearest, nearness)
    shape.count += 1


@inlined
def _outline(shape: Any, points: Floats, count: int) -> None:
    """Give a shape the corners of the part of a polygon that is not too near."""
    shape.count, shape.furthest, shape.nearest = 0, np.inf, 0.0
    x0, y0, z0 = points[count - 1, 0], points[count - 1, 1], points[count - 1, 2]
    for corner in range(count):
        x, y, z = points[corner, 0], points[corner, 1], points[corner, 2]
        if (z0 > NEAR) != (z > NEAR):
            share = (NEAR - z0) / (z - z0)
            _add_corner(shape, x0 + share * (x - x0), y0 + share * (y - y0), NEAR)
        if z > NEAR:
            _add_corner(shape, x, y, z)
        x0, y0, z0 = x, y, z


_TABLE, _INT = numba.float64[:, ::1], numba.int64
_ARGUMENTS = numba.float64[:, :, ::1], _TABLE, numba.float64, _INT, _TABLE, _INT, _INT


@compiled(*_ARGUMENTS, numba.from_dtype(SHAPE)[::1], _INT)
def _project(
    corners: Floats,
    colours: Floats,
    cover: float,
    role: int,
    to_canvas: Floats,
    width: int,
    height: int,
    shapes: Any,
    count: int,
) -> int:
    """Add to the first `count` shapes, and return how many there then are."""
    points, sides = np.empty((MAX_CORNERS, 3)), corners.shape[1]
    for polygon in range(len(corners)):
        for corner in range(sides):
            for axis in range(3):
                total = to_canvas[axis, 3]
                for term in range(3):
                    total += to_canvas[axis, term] * corners[polygon, corner, term]
                points[corner, axis] = total
        shape = shapes[count]
        _outline(shape, points, sides)
        left, right, top, bottom = np.inf, -np.inf, np.inf, -np.inf
        for corner in range(shape.count):
            left, right = min(left, shape.x[corner]), max(right, shape.x[corner])
            top, bottom = min(top, shape.y[corner]), max(bottom, shape.y[corner])
        if right < -0.5 or left > width - 0.5 or bottom < -0.5 or top >= height - 0.5:
            continue
        a, b, c, offset = _plane(points, sides)
        if not 1e-9 < abs(offset) < np.inf:  # it is seen edge on, or is not a polygon
            continue
        shape.plane[0], shape.plane[1], shape.plane[2] = a / offset, b / offset, c / offset
        shape.top, shape.bottom = int(max(top, 0.0) + 0.5), int(min(bottom, height - 1.0) + 0.5)
        colour = 255 << 24 if colours.shape[1] < 4 else 0
        for channel in range(colours.shape[1]):
            colour |= int(min(max(colours[polygon, channel], 0.0), 255.0) + 0.5) << 8 * channel
        shape.colour, shape.cover, shape.role = colour, cover, role
        count += 1
    return count
