"""Paints shapes over a picture, smoothed, with the nearer hiding the further.

A town shows over a thousand polygons at once, and OpenCV takes half of a frame's time just to
fill those. The picture is painted in bands, so that its samples stay in the processor's cache.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.town.camera.compiling import compiled, index, inlined
from beampilot_simulator.town.camera.projection import SHAPE, Role, Shapes

Samples = NDArray[np.uint32]  # BGRA

_BAND = 32  # rows of samples
_PADDING = 16  # samples after each row, or they would all want the same places in the cache
_COLOUR, _ALPHA = np.uint32(0x00FFFFFF), np.uint32(0xFF000000)
_ALTERNATE_BYTES, _ROUNDING = np.uint32(0x00FF00FF), np.uint32(0x00020002)
_LEEWAY = np.float32(1.05)
_FAR = np.finfo(np.float32).max


def paint(picture: Pixels, shapes: Shapes, top: int = 0) -> None:
    """Paint on a BGRA picture, or on the part of one from row `top`."""
    _paint(packed(picture), shapes, top)


def packed(picture: Pixels) -> Samples:
    """Return a BGRA picture, uncopied, as one number for each pixel."""
    return picture.view(np.uint32).reshape(picture.shape[:2])


@inlined
def _spread(pixels: Samples, samples: Samples) -> None:
    """Give each sample the colour of its pixel."""
    for row in range(2 * len(pixels)):
        for column in range(pixels.shape[1]):
            pixel = pixels[index(row // 2), column]
            samples[row, index(2 * column)] = samples[row, index(2 * column + 1)] = pixel


@inlined
def _mean(a: np.uint32, b: np.uint32, c: np.uint32, d: np.uint32, shift: np.uint32) -> np.uint32:
    """Return the mean of two channels of four samples: those at `shift` bits, and 16 more."""
    total = (a >> shift & _ALTERNATE_BYTES) + (b >> shift & _ALTERNATE_BYTES) + _ROUNDING
    total += (c >> shift & _ALTERNATE_BYTES) + (d >> shift & _ALTERNATE_BYTES)
    return np.uint32((np.uint32(total) >> np.uint32(2) & _ALTERNATE_BYTES) << shift)


@inlined
def _average(samples: Samples, pixels: Samples) -> None:
    for row in range(len(pixels)):
        upper, lower = index(2 * row), index(2 * row + 1)
        for column in range(pixels.shape[1]):
            left, right = index(2 * column), index(2 * column + 1)
            a, b = samples[upper, left], samples[upper, right]
            c, d = samples[lower, left], samples[lower, right]
            pixels[row, column] = _mean(a, b, c, d, np.uint32(0)) | _mean(a, b, c, d, np.uint32(8))


@inlined
def _trace(shape: Any, origin: int, first: int, last: int, ends: Floats) -> None:
    """Find a shape's left and right `ends` in some rows of the band that starts at `origin`.

    A corner counts as in the nearest row, so that what is thinner than a sample does not flicker.
    """
    for at in range(index(first), index(last + 1)):
        ends[0, at], ends[1, at] = _FAR, -_FAR
    x1, y1 = np.float64(shape.x[shape.count - 1]), np.float64(shape.y[shape.count - 1]) - origin
    for corner in range(shape.count):
        x0, y0 = x1, y1
        x1, y1 = np.float64(shape.x[index(corner)]), np.float64(shape.y[index(corner)]) - origin
        if first - 0.5 <= y1 < last + 0.5:
            _reach(ends, int(y1 + 0.5), np.float32(x1))
        start, end = max(np.ceil(min(y0, y1)), first), min(max(y0, y1), last)
        if start <= end and y0 != y1:
            slope = (x1 - x0) / (y1 - y0)
            x, step = np.float32(x0 + slope * (start - y0)), np.float32(slope)
            for row in range(int(end) + 1 - int(start)):
                _reach(ends, int(start) + row, x + step * np.float32(np.int32(row)))


@inlined
def _reach(ends: Floats, row: int, x: np.float32) -> None:
    at = index(row)
    ends[0, at], ends[1, at] = min(ends[0, at], x), max(ends[1, at], x)


@inlined
def _span(ends: Floats, row: int, samples: Samples) -> tuple[int, int]:
    """Return the first sample of a traced row, and the one after its last."""
    left, end = ends[0, index(row)] + np.float32(0.5), ends[1, index(row)] + np.float32(1.5)
    low, high = np.float32(0), np.float32(samples.shape[1] - _PADDING)
    return int(min(max(left, low), high)), int(min(max(end, low), high))


@inlined
def _fill(shape: Any, first: int, last: int, ends: Floats, samples: Samples) -> None:
    """Paint or shade a traced shape, over whatever is there."""
    colour, shading = shape.colour, shape.role == Role.SHADE.value
    for row in range(first, last + 1):
        left, end = _span(ends, row, samples)
        for column in range(index(left), index(end)):
            if shading:
                old = samples[index(row), column]
                shaded = np.uint32(old & _COLOUR | colour & _ALPHA)
                samples[index(row), column] = shaded if old & _ALPHA else old
            else:
                samples[index(row), column] = colour


@inlined
def _fill_unhidden(
    shape: Any, origin: int, first: int, last: int, ends: Floats, samples: Samples, hiding: Floats
) -> None:
    """Paint a traced shape where nothing hides it, and note what it hides."""
    colour, painting = shape.colour, shape.role == Role.PAINT.value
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
            hiding[at] = max(hidden, nearness * cover)


@inlined
def _gather(shapes: Any, first: int, last: int, numbers: NDArray[np.intp]) -> int:
    """List the shapes that matter to some rows, and return how many they are."""
    found = wanted = 0
    for number in range(len(shapes)):
        shape = shapes[number]
        if shape.top <= last and shape.bottom >= first:
            numbers[found] = number
            found += 1
            if shape.role != Role.HIDE.value:  # after the last of these, there is nothing to hide
                wanted = found
    return wanted


@compiled(numba.uint32[:, ::1], numba.from_dtype(SHAPE)[::1], numba.int64, fastmath=True)
def _paint(pixels: Samples, shapes: Any, top: int) -> None:
    size = _BAND, 2 * pixels.shape[1] + _PADDING
    samples = np.empty(size, np.uint32)
    hiding = np.empty(size, np.float32)  # whatever is less near than this is hidden
    ends, numbers = np.empty((2, _BAND), np.float32), np.empty(len(shapes), np.intp)
    for start in range(0, len(pixels), _BAND // 2):
        band, origin = pixels[start : start + _BAND // 2], 2 * (top + start)
        count = _gather(shapes, origin, origin + 2 * len(band) - 1, numbers)
        if not count:
            continue
        _spread(band, samples)
        covered = False  # until then nothing can be hidden, and filling is several times as fast
        for place in range(count):
            shape = shapes[numbers[place]]
            if shape.cover and not covered:
                covered = True
                hiding.fill(0.0)
            first, last = max(shape.top - origin, 0), min(shape.bottom - origin, 2 * len(band) - 1)
            _trace(shape, origin, first, last, ends)
            if covered and shape.role != Role.SHADE.value:
                _fill_unhidden(shape, origin, first, last, ends, samples, hiding)
            else:
                _fill(shape, first, last, ends, samples)
        _average(samples, band)
