"""Lays the ground on the picture, with its grain, shadows, light and haze, in one pass."""

import numba
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.compiling import compiled, index, inlined
from beampilot_simulator.camera.projection import Samples
from beampilot_simulator.camera.raster import packed
from beampilot_simulator.camera.texture import NEUTRAL

# The ground's alpha is this plus its shadow's darkness (of 255), so that only the sky's is 0.
SUNLIT = 4
_ONE, _QUARTER = np.float32(1), np.float32(0.25)


def lay(
    picture: Pixels,
    ground: Pixels,
    grain: Pixels,
    light: Floats,
    clear: Floats,
    atmosphere: Atmosphere,
) -> None:
    """Light the flat colours of a BGRA `ground`, and put them in a picture of the same size.

    `grain` has a value for every two pixels. `light` and `clear` have a few for each row.
    """
    grids = (np.asarray(a, np.float32) for a in (light, clear, atmosphere.tint, atmosphere.haze))
    _lay(packed(picture), packed(ground), grain, *grids)


@inlined
def _widen(grid: Floats, row: int, out: Floats) -> None:
    """Interpolate a row of a grid whose columns run from edge to edge."""
    cells = grid.shape[1] - 1
    for cell in range(cells):
        first, end = cell * len(out) // cells, (cell + 1) * len(out) // cells
        start = grid[row, cell]
        step = (grid[row, cell + 1] - start) / np.float32(end - first)
        for column in range(end - first):
            out[index(first + column)] = start + step * np.float32(np.int32(column))


@inlined
def _sunlight(ground: Samples, row: int, shares: Floats) -> None:
    """Find the share of the light that shadows leave in a row, blurred with those beside it."""
    above, below = index(max(row - 1, 0)), index(min(row + 1, len(ground) - 1))
    for column in range(ground.shape[1]):
        alphas = np.int32(ground[above, column] >> 24) + np.int32(ground[below, column] >> 24)
        alphas += 2 * np.int32(ground[index(row), column] >> 24) - 4 * SUNLIT
        shares[column] = _ONE - np.float32(np.int32(alphas)) * np.float32(1 / (4 * 255))


@inlined
def _channel(pixel: np.uint32, shift: int, gain: np.float32, veil: np.float32) -> np.uint32:
    value = np.float32(np.uint8(pixel >> np.uint32(shift))) * gain + veil + np.float32(0.5)
    return np.uint32(np.uint32(min(value, np.float32(255))) << np.uint32(shift))


_SAMPLES, _GRID, _ROW = numba.uint32[:, ::1], numba.float32[:, ::1], numba.float32[::1]


@compiled(_SAMPLES, _SAMPLES, numba.uint8[:, ::1], _GRID, _GRID, _ROW, _ROW, fastmath=True)
def _lay(
    pixels: Samples,
    ground: Samples,
    grain: Pixels,
    light: Floats,
    clear: Floats,
    tint: Floats,
    haze: Floats,
) -> None:
    width, blue, green, red = ground.shape[1], haze[0], haze[1], haze[2]
    bluer, greener, redder = tint[0], tint[1], tint[2]
    gains, clears = np.empty(width, np.float32), np.empty(width, np.float32)
    padded = np.ones(width + 2, np.float32)
    shares = padded[1:]
    for row in range(len(ground)):
        _widen(light, row, gains)
        _widen(clear, row, clears)
        _sunlight(ground, row, shares)
        for pair in range(grain.shape[1]):
            rough = np.float32(grain[row, pair]) * np.float32(1 / NEUTRAL)
            shares[index(2 * pair)] *= rough
            shares[index(2 * pair + 1)] *= rough
        padded[0], padded[width + 1] = padded[1], padded[width]
        for column in range(width):  # a blur softens both the shadows and the texels
            total = padded[column] + padded[column + 1] + padded[column + 1] + padded[column + 2]
            gains[column] *= total * _QUARTER
        for column in range(width):
            pixel, gain, veil = ground[row, column], gains[column], _ONE - clears[column]
            lit = _channel(pixel, 0, gain * bluer, veil * blue) | np.uint32(255 << 24)
            lit |= _channel(pixel, 8, gain * greener, veil * green)
            lit |= _channel(pixel, 16, gain * redder, veil * red)
            sky = pixels[row, column]
            pixels[row, column] = lit if pixel >> 24 else sky
