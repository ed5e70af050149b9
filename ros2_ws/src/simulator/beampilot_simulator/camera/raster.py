"""Paints shapes over a picture, smoothed, with the nearer hiding the further.

A town shows over a thousand polygons at once, and OpenCV takes half of a frame's time just to
fill those. The picture is painted in bands, so that its samples stay in the processor's cache.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera.compiling import compiled, index, inlined
from beampilot_simulator.camera.projection import SHAPE, Drawing, Role, Samples

_BAND = 32  # rows of samples
_PADDING = 16  # samples after each row, or they would all want the same places in the cache
_COLOUR, _ALPHA = np.uint32(0x00FFFFFF), np.uint32(0xFF000000)
_LOW_BITS = np.uint32(0x7F7F7F7F)
_LEEWAY = np.float32(1.05)
_FAR = np.finfo(np.float32).max


def paint(picture: Pixels, drawing: Drawing, top: int = 0) -> None:
    """Paint on a BGRA picture, or on the part of one from row `top`."""
    _paint(packed(picture), *drawing, top)


def packed(picture: Pixels) -> Samples:
    """Return a BGRA picture, uncopied, as one number for each pixel."""
    return picture.view(np.uint32).reshape(picture.shape[:2])


def atlas(pictures: Sequence[Pixels]) -> tuple[Samples, NDArray[np.intp]]:
    """Return the `texels` and `boxes` of `Textures` that show some BGRA pictures."""
    texels = [packed(np.ascontiguousarray(picture)) for picture in pictures]
    firsts = np.cumsum([0, *(each.size for each in texels[:-1])])
    boxes = np.column_stack([firsts, [each.shape[::-1] for each in texels]])
    return np.concatenate([each.ravel() for each in texels]), boxes


@inlined
def _spread(pixels: Samples, samples: Samples) -> None:
    """Give each sample the colour of its pixel."""
    for row in range(len(pixels)):
        upper, lower = samples[2 * row].view(np.uint64), samples[2 * row + 1].view(np.uint64)
        for column in range(pixels.shape[1]):
            pixel = np.uint64(pixels[row, column])
            upper[column] = lower[column] = pixel | pixel << np.uint64(32)


@inlined
def _average(samples: Samples, pixels: Samples) -> None:
    for row in range(len(pixels)):
        upper, lower = samples[2 * row], samples[2 * row + 1]
        for column in range(pixels.shape[1]):
            left, right = index(2 * column), index(2 * column + 1)
            above, below = _mean(upper[left], upper[right]), _mean(lower[left], lower[right])
            # This one rounds down and the others up, so that edges are no brighter for it.
            pixels[row, column] = (above & below) + np.uint32((above ^ below) >> 1 & _LOW_BITS)


@inlined
def _mean(a: np.uint32, b: np.uint32) -> np.uint32:
    """Return that of all four channels at once."""
    return np.uint32((a | b) - np.uint32((a ^ b) >> 1 & _LOW_BITS))


@inlined
def _trace(shape: Any, origin: int, first: int, last: int, ends: Floats) -> None:
    """Find a shape's left and right `ends` in some rows of the band that starts at `origin`.

    It takes in each sample on its outline, so that what is thinner than one does not flicker.
    """
    for at in range(index(first), index(last + 1)):
        ends[0, at], ends[1, at] = _FAR, -_FAR
    x1, y1 = np.float64(shape.x[shape.count - 1]), np.float64(shape.y[shape.count - 1]) - origin
    for corner in range(shape.count):
        x0, y0 = x1, y1
        x1, y1 = np.float64(shape.x[index(corner)]), np.float64(shape.y[index(corner)]) - origin
        if max(y0, y1) < first - 0.5 or min(y0, y1) >= last + 0.5:
            continue
        start, end = int(max(min(y0, y1), first) + 0.5), int(min(max(y0, y1), last) + 0.5)
        low, high = np.float32(min(x0, x1)), np.float32(max(x0, x1))
        if abs(y1 - y0) < 1e-3:
            for row in range(start, end + 1):
                _reach(ends, row, low, high)
            continue
        slope = (x1 - x0) / (y1 - y0)
        x, step = np.float32(x0 + slope * (start - y0)), np.float32(slope)
        half = np.float32(max(abs(slope) - 1, 0.0) / 2)  # of the run that a flat side has in a row
        for row in range(end + 1 - start):
            middle = x + step * np.float32(np.int32(row))
            left, right = min(max(middle - half, low), high), max(min(middle + half, high), low)
            _reach(ends, start + row, left, right)


@inlined
def _reach(ends: Floats, row: int, left: np.float32, right: np.float32) -> None:
    at = index(row)
    ends[0, at], ends[1, at] = min(ends[0, at], left), max(ends[1, at], right)


@inlined
def _span(ends: Floats, row: int, samples: Samples) -> tuple[int, int]:
    """Return the first sample of a traced row, and the one after its last."""
    left, end = ends[0, index(row)] + np.float32(0.5), ends[1, index(row)] + np.float32(1.5)
    low, high = np.float32(0), np.float32(samples.shape[1] - _PADDING)
    return int(min(max(left, low), high)), int(min(max(end, low), high))


@inlined
def _shaded(old: np.uint32, shade: np.uint32) -> np.uint32:
    return np.uint32(old & _COLOUR | shade & _ALPHA) if old & _ALPHA else old


@inlined
def _fill(shape: Any, first: int, last: int, ends: Floats, samples: Samples) -> None:
    """Paint or shade a traced shape, over whatever is there."""
    colour, shading = shape.colour, shape.role == Role.SHADE.value
    for row in range(first, last + 1):
        left, end = _span(ends, row, samples)
        for column in range(index(left), index(end)):
            if shading:
                old = samples[index(row), column]
                samples[index(row), column] = _shaded(old, colour)
            else:
                samples[index(row), column] = colour


@inlined
def _fill_unhidden(
    shape: Any, origin: int, first: int, last: int, ends: Floats, samples: Samples, hiding: Floats
) -> None:
    """Paint or shade a traced shape where nothing hides it, and note what it hides."""
    colour, painting = shape.colour, shape.role == Role.PAINT.value
    shading = shape.role == Role.SHADE.value
    # A sample that is just outside a slanting shape can be far beyond it in its plane.
    least, most, cover = shape.furthest, shape.nearest * _LEEWAY, shape.cover
    across, down, offset = shape.plane[0], shape.plane[1], shape.plane[2]
    for row in range(first, last + 1):
        left, end = _span(ends, row, samples)
        base, slope = np.float32(across * left + down * (origin + row) + offset), np.float32(across)
        for column in range(end - left):
            at = index(row), index(left + column)
            nearness = min(max(base + slope * np.float32(np.int32(column)), least), most)
            hidden = hiding[at]
            if painting:
                old = samples[at]
                samples[at] = colour if nearness >= hidden else old
            elif shading:
                old = samples[at]
                samples[at] = _shaded(old, colour) if nearness >= hidden else old
            hiding[at] = max(hidden, nearness * cover)


@inlined
def _tinted(texel: np.uint32, colour: np.uint32, gain: np.int32, shift: int) -> int:
    return (
        min(int(int(texel >> shift & 255) * gain >> 8) + int(colour >> shift & 255), 255) << shift
    )


@inlined
def _fill_textured(
    shape: Any,
    origin: int,
    first: int,
    last: int,
    ends: Floats,
    samples: Samples,
    hiding: Floats,
    texels: Samples,
) -> None:
    """As `_fill_unhidden`, with one texel for the four samples of each pixel."""
    colour, cover, painting = shape.colour, shape.cover, shape.role == Role.PAINT.value
    (start, wide, tall), (blue, green, red) = shape.box, shape.gains
    across, du, dv = 2 * shape.plane[0], 2 * shape.texel[0, 0], 2 * shape.texel[1, 0]
    for row in range(first // 2 * 2, last + 1, 2):
        left, end = _span(ends, max(row, first), samples)
        x, y = left // 2 * 2 + 0.5, origin + row + 0.5
        near = shape.plane[0] * x + shape.plane[1] * y + shape.plane[2] - across
        u = shape.texel[0, 0] * x + shape.texel[0, 1] * y + shape.texel[0, 2] - du
        v = shape.texel[1, 0] * x + shape.texel[1, 1] * y + shape.texel[1, 2] - dv
        depth = 1 / max(near, shape.furthest)
        for column in range(left // 2 * 2, end, 2):
            near, u, v = near + across, u + du, v + dv
            if abs(across) > 1e-12:
                depth = 1 / max(near, shape.furthest)
            right, down = (
                min(max(int(u * depth), 0), wide - 1),
                min(max(int(v * depth), 0), tall - 1),
            )
            texel = texels[index(start + down * wide + right)]
            if texel >> 31:
                lit = _tinted(texel, colour, blue, 0) | _tinted(texel, colour, green, 8)
                lit |= _tinted(texel, colour, red, 16) | 255 << 24
                for sample in range(4):
                    at = index(row + sample // 2), index(column + sample % 2)
                    if near >= hiding[at]:
                        hiding[at] = max(hiding[at], np.float32(near * cover))
                        samples[at] = lit if painting else samples[at]


@inlined
def _gather(shapes: Any, first: int, last: int, numbers: NDArray[np.intp], limits: Floats) -> int:
    """List the shapes that matter to some rows, the last first, and return how many they are.

    One that only hides matters only where something further away is drawn later: within `limits`.
    """
    found, left, right, furthest = 0, _FAR, -_FAR, _FAR
    for number in range(len(shapes) - 1, -1, -1):
        shape = shapes[number]
        if shape.top > last or shape.bottom < first:
            continue
        if shape.role != Role.HIDE.value:
            left, right = min(left, shape.left), max(right, shape.right)
            furthest = min(furthest, shape.furthest)
        elif shape.right < left or shape.left > right or _hides(shape) <= furthest:
            continue
        numbers[found], limits[found, 0], limits[found, 1] = number, left, right
        found += 1
    return found


@inlined
def _hides(shape: Any) -> float:
    """Return the nearness from which a shape hides nothing."""
    return float(shape.nearest * shape.cover * _LEEWAY)


@compiled(
    numba.uint32[:, ::1],
    numba.from_dtype(SHAPE)[::1],
    numba.uint32[::1],
    numba.int64,
    fastmath=True,
)
def _paint(pixels: Samples, shapes: Any, texels: Samples, top: int) -> None:
    size = _BAND, 2 * pixels.shape[1] + _PADDING
    samples = np.empty(size, np.uint32)
    hiding = np.empty(size, np.float32)  # whatever is less near than this is hidden
    ends, numbers = np.empty((2, _BAND), np.float32), np.empty(len(shapes), np.intp)
    limits = np.empty((len(shapes), 2), np.float32)
    for start in range(0, len(pixels), _BAND // 2):
        band, origin = pixels[start : start + _BAND // 2], 2 * (top + start)
        count = _gather(shapes, origin, origin + 2 * len(band) - 1, numbers, limits)
        if not count:
            continue
        _spread(band, samples)
        # Nothing hides what is nearer than this, and filling that is several times as fast.
        nearest, cleared = 0.0, False
        for place in range(count - 1, -1, -1):
            shape = shapes[numbers[place]]
            if (shape.cover or shape.box[1]) and not cleared:
                cleared = True
                hiding.fill(0.0)
            first, last = max(shape.top - origin, 0), min(shape.bottom - origin, 2 * len(band) - 1)
            _trace(shape, origin, first, last, ends)
            if shape.role == Role.HIDE.value:
                for row in range(first, last + 1):
                    ends[0, row] = max(ends[0, row], limits[place, 0])
                    ends[1, row] = min(ends[1, row], limits[place, 1])
            if shape.box[1]:
                _fill_textured(shape, origin, first, last, ends, samples, hiding, texels)
            elif shape.cover or shape.furthest < nearest:
                _fill_unhidden(shape, origin, first, last, ends, samples, hiding)
            else:
                _fill(shape, first, last, ends, samples)
            nearest = max(nearest, _hides(shape))
        _average(samples, band)
