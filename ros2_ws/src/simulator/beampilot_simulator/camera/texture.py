"""The ground's fine detail: grain, and along a road its stains, wheel tracks and cracks."""

from collections.abc import Sequence

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera.chance import noise
from beampilot_simulator.camera.compiling import compiled, index
from beampilot_simulator.camera.look import Paving

NEUTRAL = 128  # the value that leaves a colour as it is
_ROWS, _COLUMNS = 512, 1024  # powers of two, so that a mask wraps them
_STRIDE = _COLUMNS + 64  # the first row and column come again after the last
_ALONG, _ACROSS = 0.07, 0.04  # m in one texel
# The depth (m) up to which each level is used, and how far it is shrunk across and along the road.
# A pixel covers far more road along than across, and unshrunk detail would flicker.
_ROAD_LEVELS = ((9.0, 1, 1), (18.0, 1, 4), (36.0, 2, 16), (75.0, 8, 64))
_MAP_LEVELS = ((9.0, 2, 1), (18.0, 8, 4))  # which may be seen from any side
_LAND_GRAIN = 0.13
_TRACK_GAUGE = 1.6  # m


class Texture:
    """A tiling grey pattern, by which the ground's colours are multiplied."""

    def __init__(
        self, pattern: Pixels, levels: Sequence[tuple[float, int, int]], first: float = 0.0
    ) -> None:
        """Its first column lies `first` metres across."""
        self._first, self._reaches = first, np.array([reach for reach, *_ in levels])
        self._shrinks = np.array([shrink for _, *shrink in levels], np.int64)
        self._levels = np.zeros((len(levels), _ROWS + 1, _STRIDE), np.uint8)
        for level, (_, across, along) in zip(self._levels, levels, strict=True):
            width, height = _COLUMNS // across, _ROWS // along
            pattern = np.asarray(cv2.resize(pattern, (width, height), interpolation=cv2.INTER_AREA))
            level[: height + 1, : width + 1] = np.pad(pattern, (0, 1), "wrap")

    def sample(self, points: Floats, places: Floats, width: int) -> Pixels:
        """Return a value for every two of `width` pixels, from a coarse grid of ground points.

        `points` (rows, n, 3) are in the camera's axes, and `places` in metres across and along.
        """
        levels = self._reaches.searchsorted(points[:, points.shape[1] // 2, 0], "right")
        grain = np.full((len(points), (width + 1) // 2), NEUTRAL, np.uint8)
        _sample(self._levels, self._shrinks, levels, places, self._first, grain)
        return grain


def map_texture(paving: Paving) -> Texture:
    grain = NEUTRAL * (1 + paving.grain * noise(_ROWS, _COLUMNS, 1, 64, 0.85))
    return Texture(np.asarray(cv2.convertScaleAbs(grain)), _MAP_LEVELS)


def road_texture(
    edges: tuple[float, float], lane_width: float, paving: Paving, rng: np.random.Generator
) -> Texture:
    """Return one that is laid by offsets and stations, for a road paved between `edges`."""
    right, left = edges
    first = (right + left - _COLUMNS * _ACROSS) / 2
    offsets = first + np.arange(_COLUMNS, dtype=np.float32) * _ACROSS
    paved = (offsets > right) & (offsets < left)
    in_lane = np.abs((offsets / lane_width + 0.5) % 1 - 0.5) * lane_width
    tracks = np.exp(-(((in_lane - _TRACK_GAUGE / 2) / 0.33) ** 2)) * paved
    contrast = np.where(paved, paving.grain, _LAND_GRAIN).astype(np.float32)
    grain = np.roll(
        noise(_ROWS, _COLUMNS, 1, 64, 0.85), rng.integers(_ROWS, size=2).tolist(), (0, 1)
    )
    grain *= contrast * NEUTRAL
    stains = paving.drips * np.exp(-((in_lane / 0.4) ** 2))
    stains += paving.streaks * noise(_ROWS, _COLUMNS, 1, 64, 0.85)[paving.cracks]
    grain += (NEUTRAL * (1 - paving.tracks * tracks - stains * paved)).astype(np.float32)
    pattern = np.asarray(cv2.convertScaleAbs(grain))

    for _ in range(paving.cracks):
        start = ((rng.uniform(right, left) - first) / _ACROSS, rng.integers(_ROWS))
        drift = (0.0, 9.0) if rng.random() < 0.6 else (5.0, 0.0)
        steps = rng.normal(drift, 1.6, (rng.integers(5, 22), 2))
        path = np.array(start) + steps.cumsum(axis=0)
        shade = NEUTRAL * (1 - paving.grain * rng.uniform(3, 7))
        cv2.polylines(pattern, [path.astype(np.int32)], False, (shade,), 1, cv2.LINE_AA)
    return Texture(np.asarray(pattern, np.uint8), _ROAD_LEVELS, first)


_TABLES = numba.uint8[:, :, ::1], numba.int64[:, ::1], numba.intp[::1], numba.float64[:, :, ::1]


@compiled(*_TABLES, numba.float64, numba.uint8[:, ::1])
def _sample(
    patterns: Pixels,
    shrinks: NDArray[np.int64],
    levels: NDArray[np.intp],
    places: Floats,
    first: float,
    grain: Pixels,
) -> None:
    """Interpolate in fixed point, with 16 bits for the share of a texel."""
    cells, width = places.shape[1] - 1, grain.shape[1]
    for row in range(len(grain)):
        if levels[row] == len(patterns):
            continue
        pattern, (across, along) = patterns[levels[row]].ravel(), shrinks[levels[row]]
        per_u, per_v = 65536 / (_ACROSS * across), 65536 / (_ALONG * along)
        last_u, last_v = _COLUMNS // across - 1, _ROWS // along - 1
        for cell in range(cells):
            start, end = cell * width // cells, (cell + 1) * width // cells
            du = int(
                (places[row, cell + 1, 0] - places[row, cell, 0]) * per_u / max(end - start, 1)
            )
            dv = int(
                (places[row, cell + 1, 1] - places[row, cell, 1]) * per_v / max(end - start, 1)
            )
            u = int((places[row, cell, 0] - first) * per_u) + du // 2
            v = int(places[row, cell, 1] * per_v) + dv // 2
            for column in range(index(start), index(end)):
                at = (v >> 16 & last_v) * _STRIDE + (u >> 16 & last_u)
                # The upper row is in the low half of a number, and the lower row in the high half.
                left = pattern[index(at)] + (np.int64(pattern[index(at + _STRIDE)]) << 32)
                right = pattern[index(at + 1)] + (np.int64(pattern[index(at + _STRIDE + 1)]) << 32)
                rows, down = (left << 8) + (right - left) * (u >> 8 & 255), v >> 8 & 255
                grain[row, column] = (rows * (down + ((256 - down) << 32)) + (1 << 47)) >> 48
                u, v = u + du, v + dv
