"""Lays a town's ground on the picture, with its grain, shadows, light and haze, in one pass."""

import numba
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.chance import noise
from beampilot_simulator.camera.ground import lit_and_clear, ray_grid, reached
from beampilot_simulator.camera.view import Viewpoint
from beampilot_simulator.town.camera.compiling import compiled, index, inlined
from beampilot_simulator.town.camera.raster import Samples, packed

# The ground's alpha is this plus its shadow's darkness (of 255), so that only the sky's is 0.
SUNLIT = 4
_TEXEL, _GRAIN_REACH = 0.04, 22.0  # m
_GRAIN_ROWS, _GRAIN_COLUMNS = 512, 1024  # powers of two, so that a mask wraps them
_ONE = np.float32(1)


class Lighting:
    def __init__(self, lens: Lens, atmosphere: Atmosphere, contrast: float) -> None:
        self._atmosphere, self._rays = atmosphere, ray_grid(lens)
        grain = noise(_GRAIN_ROWS, _GRAIN_COLUMNS, 1, 64, 0.85) * contrast * 128
        self._grain = grain.round().clip(-127, 127).astype(np.int8)

    def lay(self, picture: Pixels, ground: Pixels, view: Viewpoint, height: float) -> None:
        """Light the flat colours of a BGRA picture's lower rows, and put them in it.

        All is worked out on the plane that the car stands on, `height` below the lens.
        """
        top = len(picture) - len(ground)
        points = reached(self._rays[top:], self._rays[top:, :, 2] / -height)
        light, clear = lit_and_clear(self._atmosphere, points)
        # A row is straight on the ground, so its ends are enough to place the grain.
        ends = points[:, :: points.shape[1] - 1]
        texels = (ends @ view.orientation[:2].T + view.position[:2]) / _TEXEL
        fading = 1 - points[:, points.shape[1] // 2, 0] / _GRAIN_REACH  # before it would flicker
        light, clear, fading = (np.asarray(grid, np.float32) for grid in (light, clear, fading))
        haze = self._atmosphere.haze.astype(np.float32)
        _lay(packed(picture[top:]), packed(ground), light, clear, fading, haze, texels, self._grain)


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
def _roughen(
    grain: NDArray[np.int8], texels: Floats, row: int, fading: float, shares: Floats
) -> None:
    """Multiply a row by the grain. Foreshortening leaves it one value for two pixels."""
    pairs, contrast = len(shares) // 2, np.float32(fading / 128)
    u, v = int(texels[row, 0, 0] * 65536), int(texels[row, 0, 1] * 65536)  # in fixed point
    du = (int(texels[row, 1, 0] * 65536) - u) // pairs
    dv = (int(texels[row, 1, 1] * 65536) - v) // pairs
    for pair in range(pairs):
        texel = grain[index(v >> 16 & _GRAIN_ROWS - 1), index(u >> 16 & _GRAIN_COLUMNS - 1)]
        gain = _ONE + contrast * np.float32(texel)
        shares[index(2 * pair)] *= gain
        shares[index(2 * pair + 1)] *= gain
        u, v = u + du, v + dv


@inlined
def _channel(pixel: np.uint32, shift: int, gain: np.float32, veil: np.float32) -> np.uint32:
    value = np.float32(np.uint8(pixel >> np.uint32(shift))) * gain + veil + np.float32(0.5)
    return np.uint32(np.uint32(min(value, np.float32(255))) << np.uint32(shift))


_SAMPLES, _GRID, _ROW = numba.uint32[:, ::1], numba.float32[:, ::1], numba.float32[::1]
_TEXELS, _GRAIN = numba.float64[:, :, :], numba.int8[:, ::1]


@compiled(_SAMPLES, _SAMPLES, _GRID, _GRID, _ROW, _ROW, _TEXELS, _GRAIN, fastmath=True)
def _lay(
    pixels: Samples,
    ground: Samples,
    light: Floats,
    clear: Floats,
    fading: Floats,
    haze: Floats,
    texels: Floats,
    grain: NDArray[np.int8],
) -> None:
    """`light` and `clear` are at the `ray_grid`. `texels` has each row's two ends in the grain."""
    width, blue, green, red = ground.shape[1], haze[0], haze[1], haze[2]
    gains, clears = np.empty(width, np.float32), np.empty(width, np.float32)
    padded = np.empty(width + 3, np.float32)
    shares = padded[1:-2]
    for row in range(len(ground)):
        _widen(light, row, gains)
        _widen(clear, row, clears)
        _sunlight(ground, row, shares)
        if fading[row] > 0:
            _roughen(grain, texels, row, fading[row], shares)
        padded[0], padded[width + 1], padded[width + 2] = shares[0], shares[-1], shares[-1]
        for column in range(width):  # a blur softens both the shadows and the texels
            total = padded[column] + padded[column + 1] + padded[column + 2] + padded[column + 3]
            gains[column] *= total * np.float32(0.25)
        for column in range(width):
            pixel, gain, veil = ground[row, column], gains[column], _ONE - clears[column]
            lit = _channel(pixel, 0, gain, veil * blue) | _channel(pixel, 8, gain, veil * green)
            lit |= _channel(pixel, 16, gain, veil * red) | np.uint32(255 << 24)
            sky = pixels[row, column]
            pixels[row, column] = lit if pixel >> 24 else sky
