"""Trees and bushes beside the road, drawn as pictures that face the camera."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.chance import Scatter
from beampilot_simulator.camera.look import Roadside
from beampilot_simulator.camera.projection import SOLID, Polygons, Samples, Textures
from beampilot_simulator.camera.raster import atlas
from beampilot_simulator.camera.scenery import Beside, Shadows, Sight
from beampilot_simulator.camera.view import REACH, Viewpoint

BEHIND = 13.0  # m; a tree that has been passed still casts its shadow ahead
_SIZE = 192  # px, the height of a sprite
_ASPECT = 2 / 3
_LEVELS = 5
# A sprite's corners, in its heights to the left and up.
_OUTLINE = np.array([(0.5, 1.0), (-0.5, 1.0), (-0.5, 0.0), (0.5, 0.0)]) * (_ASPECT, 1.0)
_KINDS = ("broad", "broad", "fir", "broad", "fir", "bush")
_BUSH_SCALE = 0.45
_SPACING = 6.5  # m between places, either side
_SHADOW_REACH = 70.0  # m
_DAPPLES = 6  # blobs in one tree's shadow
_BLOB = np.exp(2j * np.pi * np.arange(7) / 7)


def _sprite(index: int) -> list[Pixels]:
    """Return a tree at halving sizes, in greys: 128 is the foliage's colour."""
    rng, kind = np.random.default_rng(index), _KINDS[index]
    width = round(_SIZE * _ASPECT)
    sprite: Pixels = np.zeros((_SIZE, width, 4), np.uint8)
    sprite[..., :3] = 70  # shrinking blends the surround into the outline
    if kind != "bush":
        trunk = np.array([(-4, _SIZE), (-2, _SIZE // 2), (2, _SIZE // 2), (4, _SIZE)])
        cv2.fillConvexPoly(sprite, trunk + np.array([width // 2, 0]), (80, 48, 84, 255))
    for _ in range(70):  # boughs, each a cluster of leaves that is lit from above
        up, side = rng.random(), rng.uniform(-1, 1)
        if kind == "fir":
            up = up**1.5
            x, y, spread = side * 38 * (1 - up), 24 + 158 * up, (8 - 6.5 * up, 3.5)
        else:
            base, rise = (8, 70) if kind == "bush" else (52, 122)
            x, y, spread = (
                side * 48 * math.sqrt(1 - (1.7 * up - 0.7) ** 2),
                base + rise * up,
                (5, 5),
            )
        for dx, dy in rng.normal(0, spread, (34, 2)).clip(-12, 12):
            shade = 84 + 44 * up + 0.4 * x + 3.2 * dy + rng.normal(0, 9)
            shade *= 0.72 if kind == "fir" else 1.0
            centre = (round(width / 2 + x + dx), round(_SIZE - y - dy))
            cv2.circle(sprite, centre, int(rng.integers(1, 4)), (shade, shade, shade, 255), -1)
    levels = []
    for _ in range(_LEVELS):
        levels.append(np.dstack([sprite[..., :3], np.uint8(255) * (sprite[..., 3] > 100)]))
        sprite = np.asarray(cv2.resize(sprite, None, fx=0.5, fy=0.5), np.uint8)
    return levels


@cache
def _sprites() -> tuple[Samples, NDArray[np.intp]]:
    """Return all their texels, and the `boxes` (kinds, levels, 3) in which each lies."""
    texels, boxes = atlas([level for kind in range(len(_KINDS)) for level in _sprite(kind)])
    return texels, boxes.reshape(-1, _LEVELS, 3)


class Wood(NamedTuple):
    stations: Floats
    sides: Floats
    setbacks: Floats  # m from the paving
    feet: Floats
    heights: Floats
    kinds: NDArray[np.intp]
    shadows: Floats  # (n, dapples, corners, 3)


class Trees:
    def __init__(
        self, roadside: Roadside, atmosphere: Atmosphere, rng: np.random.Generator
    ) -> None:
        self._roadside, self._atmosphere = roadside, atmosphere
        self._places = Scatter(rng, _SPACING, 5)
        self._dapples = rng.normal(0, 0.14, (len(_KINDS), _DAPPLES, 2)) @ np.array([1, 1j])
        colours = roadside.foliage * rng.uniform(0.88, 1.12, (len(_KINDS), 3))
        self._gains = colours * atmosphere.tint / 128

    def plant(self, beside: Beside, start: float, end: float) -> Wood:
        """Return the trees between two stations of a road."""
        stations, numbers = self._places.between(start, end)
        grown = (numbers[0] < self._roadside.trees) & (stations >= start) & (stations < end)
        stations, (_, side, setback, height, kind) = stations[grown], numbers[:, grown]
        kinds, sides = (kind * len(_KINDS)).astype(np.intp), np.where(side < 0.5, -1.0, 1.0)
        heights = (6.0 + 7.0 * height) * np.where(kinds == _KINDS.index("bush"), _BUSH_SCALE, 1.0)
        setbacks = self._roadside.setback + 32.0 * setback**2
        # Each tree's foot, then three corners of a square on the road's edge, where shadows matter.
        outs = setbacks * np.array([[1], [0], [0], [0]]) + [[0], [0], [0], [1]]
        feet, edge, ahead, out = beside(stations + np.array([[0], [0], [1], [0]]), sides, outs)
        normals = np.cross(ahead - edge, out - edge)
        slopes = -normals[:, :2] / np.copysign(np.abs(normals[:, 2:]).clip(1e-3), normals[:, 2:])
        shadows = feet[:, None, None] + self._cast(heights, kinds, slopes)
        return Wood(stations, sides, setbacks, feet, heights, kinds, shadows)

    def look(self, view: Viewpoint, wood: Wood, ahead: Floats) -> Sight:
        """Return the trees that are in sight, given how many metres `ahead` each is."""
        atmosphere, depths = self._atmosphere, view.depth(wood.feet)
        # They rise out of the distance rather than appear at once.
        heights = wood.heights * np.minimum((REACH - ahead) / 70.0, 1.0) * (ahead > -BEHIND)
        distances, light, clear = atmosphere.shading(view, wood.feet)
        sizes = heights * view.lens.fy / np.maximum(depths, 1.0)
        seen = ((depths > 2.0) & (sizes > 2.0) & (distances < atmosphere.air.visibility)).nonzero()[
            0
        ]
        levels = np.log2(_SIZE / sizes[seen]).clip(0, _LEVELS - 1).astype(np.intp)
        (texels, boxes), kinds, clear = _sprites(), wood.kinds[seen], clear[seen, None]
        gains = self._gains[kinds] * (light[seen, None] * clear)
        outline = _OUTLINE @ view.orientation[:, 1:].T
        corners = wood.feet[seen, None] + heights[seen, None, None] * outline
        textures = Textures(texels, boxes[kinds, levels], gains)
        trees = Polygons(corners, (1 - clear) * atmosphere.haze, SOLID, textures=textures)
        near = (distances < _SHADOW_REACH) & (heights > 0)
        outlines = wood.shadows[near].reshape(-1, len(_BLOB), 3)
        return Sight([trees], [Shadows(outlines, atmosphere.air.shadow)])

    def _cast(self, heights: Floats, kinds: NDArray[np.intp], slopes: Floats) -> Floats:
        """Return the outlines of each tree's shadow, from its foot, on ground with its slope."""
        east, north, up = self._atmosphere.sun
        throw = -complex(east, north) / up  # the shadow of something 1 m high
        dapples = self._dapples[kinds]
        centres = throw * (0.6 + dapples.real) + dapples
        spots = heights[:, None, None] * (centres[..., None] + 0.11 * _BLOB)
        east, north = slopes.T[..., None, None]
        return np.stack([spots.real, spots.imag, spots.real * east + spots.imag * north], axis=-1)
