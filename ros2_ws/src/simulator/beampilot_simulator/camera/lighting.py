"""Lays the ground on the picture, with its grain, shadows, light and haze, in one pass."""

import numba
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera.compiling import compiled, index, inlined
from beampilot_simulator.camera.projection import Samples
from beampilot_simulator.camera.raster import packed
from beampilot_simulator.camera.texture import NEUTRAL

# The ground's alpha is this plus its shadow's darkness (of 255), so that only the sky's is 0.
SUNLIT = 4
_ONE = np.float32(1)
_TWO = 0x00FF00FF  # blue and red
_FULL = 128  # the gain that leaves a colour as it is


def lay(
    picture: Pixels,
    ground: Pixels,
    grain: Pixels,
    light: Floats,
    clear: Floats,
    haze: Floats,
) -> None:
    """Light the flat colours of a BGRA `ground`, and put them in a picture of the same size.

    `grain` has a value for every two pixels. `light` and `clear` have a few for each row.
    """
    light, clear = np.asarray(light, np.float32), np.asarray(clear, np.float32)
    veil = haze.round().clip(0, 255).astype(np.uint8)
    _lay(packed(picture), packed(ground), grain, light, clear, veil)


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
def _darkness(ground: Samples, row: int, out: Floats) -> None:
    """Find the share of the light that shadows take from each pair of pixels, blurred in height."""
    above, below = ground[index(max(row - 1, 0))], ground[index(min(row + 1, len(ground) - 1))]
    own = ground[index(row)]
    for pair in range(len(own) // 2):
        alphas = np.int32(-8 * SUNLIT)
        for at in (index(2 * pair), index(2 * pair + 1)):
            alphas = np.int32(alphas + (above[at] >> 24) + (below[at] >> 24) + 2 * (own[at] >> 24))
        out[pair] = np.float32(alphas) * np.float32(1 / (8 * 255))


@inlined
def _doubled(pairs: Floats, out: Pixels) -> None:
    """Interpolate to a byte for each pixel. `pairs` has one spare at each end."""
    pairs[0], pairs[-1] = pairs[1], pairs[-2]
    for pair in range(len(pairs) - 2):
        own = np.float32(0.75) * pairs[pair + 1] + np.float32(0.5)
        for side in range(2):
            value = own + np.float32(0.25) * pairs[pair + 2 * side]
            out[index(2 * pair + side)] = np.uint8(np.int32(min(value, np.float32(255))))


@inlined
def _lit(channels: np.uint32, gain: np.uint8, veils: np.uint32) -> np.uint32:
    """Light two channels at once, one in each half of a number. `veils` are 256 times too large."""
    own = np.uint32(np.uint32(channels * gain + 0x00400040) >> 7 & 0x01FF01FF)
    total = np.uint32(own + (np.uint32(veils + 0x00C000C0) >> 8 & _TWO))
    over = np.uint32((total >> 8 | total >> 9) & 0x00010001)
    return np.uint32((total | np.uint32(over * 255)) & _TWO)


_SAMPLES, _GRID = numba.uint32[:, ::1], numba.float32[:, ::1]


@compiled(_SAMPLES, _SAMPLES, numba.uint8[:, ::1], _GRID, _GRID, numba.uint8[::1], fastmath=True)
def _lay(
    pixels: Samples, ground: Samples, grain: Pixels, light: Floats, clear: Floats, haze: Pixels
) -> None:
    """Foreshortening leaves the light little detail across a row, so it is found for pairs."""
    count, green = grain.shape[1], np.uint32(haze[1])
    blue_red = np.uint32(haze[0] | haze[2] << 16)
    lit, dark = np.empty(count, np.float32), np.zeros(count, np.float32)
    pairs = np.empty(count + 2, np.float32)
    gains, veils = np.empty(2 * count, np.uint8), np.empty(2 * count, np.uint8)
    for row in range(len(ground)):
        _widen(light, row, lit)
        _darkness(ground, row, dark)
        for pair in range(count):
            rough = np.float32(grain[row, pair]) * np.float32(_FULL / NEUTRAL)
            pairs[pair + 1] = lit[pair] * (_ONE - dark[pair]) * rough
        _doubled(pairs, gains)
        _widen(clear, row, lit)
        for pair in range(count):
            veils[2 * pair] = veils[2 * pair + 1] = np.int32((_ONE - lit[pair]) * np.float32(255.9))
        flat, out = ground[row], pixels[row]
        for column in range(len(flat)):
            pixel, gain, veil, sky = flat[column], gains[column], veils[column], out[column]
            outer = _lit(np.uint32(pixel & _TWO), gain, np.uint32(veil * blue_red))
            inner = _lit(np.uint32(pixel >> 8 & 255), gain, np.uint32(veil * green))
            out[column] = np.uint32(outer | inner << 8 | 255 << 24) if pixel >> 24 else sky
