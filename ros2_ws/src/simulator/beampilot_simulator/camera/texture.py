"""The ground's fine detail: grain, stains, wheel tracks and cracks, laid along the road."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera.chance import noise
from beampilot_simulator.camera.look import Paving
from beampilot_simulator.camera.paving import paved_edges
from beampilot_simulator.camera.view import View
from beampilot_simulator.road import Road

NEUTRAL = 128  # the value that leaves a colour as it is
_ROWS, _COLUMNS = 512, 1024
_ALONG, _ACROSS = 0.07, 0.04  # m in one texel
# Depth (m) from which each level is used, and how far it is shrunk along and across the road.
# A pixel covers far more road along than across, and unshrunk detail would flicker.
_LEVELS = ((0.0, 1, 1), (9.0, 4, 1), (18.0, 16, 2), (36.0, 64, 8))
_TEXELS = np.array([(across * _ACROSS, along * _ALONG) for _, along, across in _LEVELS])
_REACH = 75.0  # m
_BOUNDS = np.array([start for start, *_ in _LEVELS] + [_REACH])
_LAND_GRAIN = 0.13
_TRACK_GAUGE = 1.6  # m


class Texture:
    """A grey pattern in stations and offsets, by which the ground's colours are multiplied."""

    def __init__(self, road: Road, paving: Paving, rng: np.random.Generator) -> None:
        layout, (right, left) = road.layout, paved_edges(road, paving)
        self._first_offset = (right + left - _COLUMNS * _ACROSS) / 2
        offsets = self._first_offset + np.arange(_COLUMNS, dtype=np.float32) * _ACROSS
        paved = (offsets > right) & (offsets < left)
        in_lane = np.abs((offsets / layout.lane_width + 0.5) % 1 - 0.5) * layout.lane_width
        tracks = np.exp(-(((in_lane - _TRACK_GAUGE / 2) / 0.33) ** 2)) * paved
        contrast = np.where(paved, paving.grain, _LAND_GRAIN).astype(np.float32)
        grain = np.roll(
            noise(_ROWS, _COLUMNS, 1, 64, 0.85), rng.integers(_ROWS, size=2).tolist(), (0, 1)
        )
        grain *= contrast * NEUTRAL
        stains = paving.drips * np.exp(-((in_lane / 0.4) ** 2))
        stains += paving.streaks * noise(_ROWS, _COLUMNS, 1, 64, 0.85)[paving.cracks]
        grain += (NEUTRAL * (1 - paving.tracks * tracks - stains * paved)).astype(np.float32)
        pattern = cv2.convertScaleAbs(grain)

        for _ in range(paving.cracks):
            start = ((rng.uniform(right, left) - self._first_offset) / _ACROSS, rng.integers(_ROWS))
            drift = (0.0, 9.0) if rng.random() < 0.6 else (5.0, 0.0)
            steps = rng.normal(drift, 1.6, (rng.integers(5, 22), 2))
            path = np.array(start) + steps.cumsum(axis=0)
            shade = NEUTRAL * (1 - paving.grain * rng.uniform(3, 7))
            cv2.polylines(pattern, [path.astype(np.int32)], False, (shade,), 1, cv2.LINE_AA)

        self._levels = []
        for _, along, across in _LEVELS:
            size = (_COLUMNS // across, _ROWS // along)
            pattern = cv2.resize(pattern, size, interpolation=cv2.INTER_AREA)
            self._levels.append(np.asarray(pattern, np.uint8))

    def sample(self, view: View, points: Floats, width: int) -> Pixels:
        """Return the pattern, `width` wide, at a coarse grid of ground points (rows, n, 3).

        The points are in the camera's axes, and no row is deeper than the one above it.
        """
        pattern = np.full((len(points), width), NEUTRAL, np.uint8)
        depths = np.minimum(points[:, points.shape[1] // 2, 0], _REACH)
        levels = _BOUNDS[1:-1].searchsorted(depths, "right")
        # Each row is measured from the road's cross-section at its own depth.
        cuts = view.stations.searchsorted(view.station + depths.astype(np.float64))
        axes = (view.axes[1::-1] @ view.orientation).transpose(1, 2, 0)
        origins = -view.reaches[1::-1].transpose(1, 2, 0)
        origins[:, 0, 0] -= self._first_offset
        origins[:, 0, 1] += view.stations % (_ROWS * _ALONG)
        to_texels = np.concatenate([axes, origins], axis=1).take(cuts, axis=0)
        to_texels = (to_texels / _TEXELS.take(levels, axis=0)[:, None]).astype(np.float32)
        texels = widened(points @ to_texels[:, :3] + to_texels[:, 3:], width)

        limits = (len(depths) - depths[::-1].searchsorted(_BOUNDS)).tolist()
        for level, end, start in zip(self._levels, limits, limits[1:], strict=False):
            if start < end:
                sample(level, texels[start:end], pattern[start:end])
        return pattern


def sample(texture: Pixels, texels: Floats, out: Pixels) -> None:
    """Fill `out` from a tiling texture, at places (rows, columns, 2)."""
    cv2.remap(texture, texels, None, cv2.INTER_LINEAR, out, cv2.BORDER_WRAP)


def widened(grid: NDArray[Any], width: int) -> NDArray[Any]:
    """Return a grid whose columns run from edge to edge, interpolated to `width` columns."""
    # OpenCV puts samples in the middle of their cells, so half a cell is spare at each end.
    spare = round(width / (grid.shape[1] - 1) / 2)
    wide = cv2.resize(grid, (width + 2 * spare, len(grid)))
    return np.asarray(wide[:, spare : spare + width])
