"""Polygons in the map, as shapes on a canvas of two by two samples for each pixel."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_simulator.camera.compiling import compiled, inlined
from beampilot_simulator.camera.view import NEAR, Viewpoint

MAX_CORNERS = 10
_ROOM = MAX_CORNERS * 3 // 2  # cutting off one corner leaves two
SHAPE = np.dtype(
    [
        ("top", np.int32),  # its first and last row
        ("bottom", np.int32),
        ("left", np.float32),
        ("right", np.float32),
        ("colour", np.uint32),  # BGRA
        ("plane", np.float64, 3),  # nearness, or one over depth: this times (x, y, 1)
        ("furthest", np.float32),  # the nearness of its furthest corner
        ("nearest", np.float32),
        ("cover", np.float32),
        ("count", np.int16),  # of its corners
        ("role", np.int16),
        ("x", np.float32, _ROOM),
        ("y", np.float32, _ROOM),
        ("box", np.int32, 3),  # as in `Textures`, and of no width if it has none
        ("gains", np.int32, 3),  # of 256
        ("texel", np.float64, (2, 3)),  # its column and row, times nearness: this times (x, y, 1)
    ],
    align=True,
)
Samples = NDArray[np.uint32]  # BGRA
_NO_TEXELS, _UNTEXTURED = np.empty(0, np.uint32), np.empty((0, 6))

# Pixel centres are whole numbers, so doubling moves them by a half.
_DOUBLED = np.array([(2.0, 0.0, 0.5), (0.0, 2.0, 0.5), (0.0, 0.0, 1.0)])

SOLID = 0.998  # the `cover` of what hides all but that which lies on it


class Role(IntEnum):
    PAINT = 0
    SHADE = 1  # changes only the alpha, where that is not 0
    HIDE = 2  # is not painted, so it needs `cover`


class Textures(NamedTuple):
    """A picture for each of some parallelograms, whose corners go clockwise from its top left.

    A texel times its `gains` is added to the polygon's colour. One with under half alpha is a hole.
    """

    texels: Samples  # picture after picture, row after row
    boxes: NDArray[np.intp]  # (n, 3): each picture's first texel, its width and its height
    gains: Floats  # (n, 3)


class Drawing(NamedTuple):
    shapes: NDArray[np.void]
    texels: Samples


class Polygons(NamedTuple):
    """Flat and convex, in the order to draw them.

    A polygon hides what is drawn later only if it has `cover`. For that it counts as having this
    share of its nearness.
    """

    corners: Floats  # (n, up to MAX_CORNERS, 3)
    colours: Floats  # (n, 3), or (n, 4) with an alpha of their own
    cover: float = 0.0
    role: Role = Role.PAINT
    textures: Textures | None = None


def project(view: Viewpoint, groups: Sequence[Polygons], alpha: int = 255) -> Drawing:
    """Return the shapes of those polygons that reach into the picture, in order."""
    size, to_canvas = (2 * view.lens.width, 2 * view.lens.height), _DOUBLED @ view.to_picture
    shapes, count = np.empty(sum(len(group.corners) for group in groups), SHAPE), 0
    texels = _NO_TEXELS
    for corners, colours, cover, role, textures in groups:
        if corners.shape[1] > MAX_CORNERS or len(corners) != len(colours):
            raise ValueError(f"cannot draw polygons {corners.shape} in colours {colours.shape}")
        mapping = _UNTEXTURED
        if textures:
            mapping = np.hstack(
                [textures.boxes + np.array([len(texels), 0, 0]), 256 * textures.gains]
            )
            texels = np.append(texels, textures.texels) if len(texels) else textures.texels
        corners, colours, mapping = (
            np.ascontiguousarray(table, np.float64) for table in (corners, colours, mapping)
        )
        count = _project(
            corners, colours, mapping, to_canvas, cover, int(role), alpha, *size, shapes, count
        )
    return Drawing(shapes[:count], texels)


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
        if z > NEAR and (x, y, z) != (x0, y0, z0):  # many repeat a corner, to be alike in number
            _add_corner(shape, x, y, z)
        x0, y0, z0 = x, y, z


@inlined
def _grow(shape: Any) -> None:
    """Widen a shadow by a fraction of a pixel. The lane model has learnt distances from such."""
    x = y = 0.0
    for corner in range(shape.count):
        x, y = x + shape.x[corner] / shape.count, y + shape.y[corner] / shape.count
    for corner in range(shape.count):
        shape.x[corner] += math.copysign(1.0, shape.x[corner] - x)
        shape.y[corner] += math.copysign(0.5, shape.y[corner] - y)


@inlined
def _bound(shape: Any, width: int) -> tuple[float, float]:
    """Give a shape its left and right, and return its top and bottom in the canvas's columns."""
    left, right, top, bottom = np.inf, -np.inf, np.inf, -np.inf
    for corner in range(shape.count):
        before = corner - 1 if corner else shape.count - 1
        x0, y0 = np.float64(shape.x[before]), np.float64(shape.y[before])
        x, y = np.float64(shape.x[corner]), np.float64(shape.y[corner])
        left, right = min(left, x), max(right, x)
        if -1.0 <= x <= width:
            top, bottom = min(top, y), max(bottom, y)
        for edge in (-1.0, float(width)):
            if (x0 < edge) != (x < edge):
                crossing = y0 + (y - y0) * (edge - x0) / (x - x0)
                top, bottom = min(top, crossing), max(bottom, crossing)
    shape.left, shape.right = left - 2, right + 2  # which leaves room for rounding
    return top, bottom


@inlined
def _map(shape: Any, points: Floats, mapping: Floats) -> None:
    """Give a shape its texture, by inverting the matrix of its first corner and two sides."""
    for axis in range(3):
        shape.box[axis], shape.gains[axis] = int(mapping[axis]), int(mapping[3 + axis] + 0.5)
        one, other = (axis + 1) % 3, (axis + 2) % 3
        top = points[0, one] * points[1, other] - points[0, other] * points[1, one]
        side = points[3, one] * points[0, other] - points[3, other] * points[0, one]
        across = points[1, one] * points[3, other] - points[1, other] * points[3, one]
        shape.texel[0, axis], shape.texel[1, axis] = side * mapping[1], top * mapping[2]
        shape.plane[axis] = top + side + across
    size = shape.plane[0] * points[0, 0] + shape.plane[1] * points[0, 1]
    size += shape.plane[2] * points[0, 2]
    for axis in range(3):
        shape.plane[axis] /= size
        shape.texel[0, axis] /= size
        shape.texel[1, axis] /= size


_TABLE, _INT = numba.float64[:, ::1], numba.int64
_ARGUMENTS = numba.float64[:, :, ::1], *[_TABLE] * 3, numba.float64, *[_INT] * 4


@compiled(*_ARGUMENTS, numba.from_dtype(SHAPE)[::1], _INT)
def _project(
    corners: Floats,
    colours: Floats,
    mapping: Floats,
    to_canvas: Floats,
    cover: float,
    role: int,
    alpha: int,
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
        if role == Role.SHADE.value:
            _grow(shape)
        top, bottom = _bound(shape, width)
        if bottom < -0.5 or top >= height - 0.5:
            continue
        a, b, c, offset = _plane(points, sides)
        if not 1e-9 < abs(offset) < np.inf:  # it is seen edge on, or is not a polygon
            continue
        shape.plane[0], shape.plane[1], shape.plane[2] = a / offset, b / offset, c / offset
        shape.top, shape.bottom = int(max(top, 0.0) + 0.5), int(min(bottom, height - 1.0) + 0.5)
        colour = alpha << 24 if colours.shape[1] < 4 else 0
        for channel in range(colours.shape[1]):
            colour |= int(min(max(colours[polygon, channel], 0.0), 255.0) + 0.5) << 8 * channel
        shape.colour, shape.cover, shape.role = colour, cover, role
        shape.box[1] = 0
        if len(mapping):
            _map(shape, points, mapping[polygon])
        count += 1
    return count
