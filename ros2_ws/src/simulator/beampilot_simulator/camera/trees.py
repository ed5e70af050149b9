"""Trees and bushes beside the road, drawn as pictures that face the camera."""

import math
from functools import cache, lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.chance import Scatter
from beampilot_simulator.camera.ground import Shadows
from beampilot_simulator.camera.look import Look
from beampilot_simulator.camera.mouths import in_the_way
from beampilot_simulator.camera.view import REACH, STRETCH, Figure, Sections, View
from beampilot_simulator.road import Road

_SIZE = 192  # px, the height of a sprite
_ASPECT = 2 / 3
_LEVELS = 5
_STEPS = 48  # of light and of haze; few enough that shaded sprites can be kept
_KEPT = 32  # shaded sprites of the largest size, and as many bytes of each smaller one
_KINDS = ("broad", "broad", "fir", "broad", "fir", "bush")
_BUSH_SCALE = 0.45
_SPACING = 6.5  # m between places, either side
_BEHIND = 13.0  # m; a tree that has been passed still casts its shadow ahead
_SHADOW_REACH = 70.0  # m
_DAPPLES = 6  # blobs in one tree's shadow
_BLOB = np.exp(2j * np.pi * np.arange(7) / 7)


@cache
def _sprite(index: int) -> list[Pixels]:
    """Return a tree at halving sizes, in greys: 128 is the foliage's colour, and 0 is no tree."""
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
        levels.append(np.maximum(sprite[..., :3], 1) * (sprite[..., 3:] > 100))
        sprite = np.asarray(cv2.resize(sprite, None, fx=0.5, fy=0.5), np.uint8)
    return levels


class _Wood(NamedTuple):
    """The trees that can be seen from one stretch of the road."""

    stations: Floats
    feet: Floats
    heights: Floats
    kinds: NDArray[np.intp]
    shadows: Floats  # (n, dapples, corners, 3)


class Trees:
    def __init__(
        self,
        edges: tuple[float, float],
        look: Look,
        atmosphere: Atmosphere,
        rng: np.random.Generator,
    ) -> None:
        roadside, self._mouths = look.roadside, look.mouths
        self._edges, self._roadside, self._atmosphere = edges, roadside, atmosphere
        self._places = Scatter(rng, _SPACING, 5)
        self._dapples = rng.normal(0, 0.14, (len(_KINDS), _DAPPLES, 2)) @ np.array([1, 1j])
        colours = roadside.foliage * rng.uniform(0.88, 1.12, (len(_KINDS), 1, 1, 3))
        self._ramps = np.arange(256.0)[:, None, None] / 128 * colours
        self._shaded = [
            lru_cache(maxsize=_KEPT * 4**level)(partial(self._shade, level))
            for level in range(_LEVELS)
        ]
        self._planted = lru_cache(maxsize=1)(self._plant)

    def look(self, view: View) -> tuple[list[Figure], list[Shadows]]:
        """Return the trees that are in sight, and their shadows."""
        wood, lens, air = self._planted(view.road, view.stretch), view.lens, self._atmosphere.air
        ahead = wood.stations - view.station
        # They rise out of the distance rather than appear at once.
        heights = wood.heights * np.minimum((REACH - ahead) / 70.0, 1.0) * (ahead > -_BEHIND)
        distances, light, clear = self._atmosphere.shading(view, wood.feet)
        depths, (middles, feet) = view.depth(wood.feet), view.project(wood.feet).T
        sizes = np.maximum(heights * lens.fy / np.maximum(depths, 1.0), 1.0)
        x, y, floors = middles - sizes * (_ASPECT / 2), feet - sizes, view.floors(wood.feet)
        levels = np.minimum(np.log2(np.maximum(_SIZE / sizes, 1.0)), _LEVELS - 1)
        first = np.maximum([x, y], 0)
        end = np.minimum(x + sizes * _ASPECT + 1, lens.width), np.minimum(feet + 1, floors)
        # Each tree's sprite, and the box that it fills in the picture.
        steps = light * _STEPS + 0.5, clear * _STEPS + 0.5
        boxes = np.array([levels, wood.kinds, *steps, *first, *end]).astype(np.intp)
        level, left, top, right, bottom = boxes[0], *boxes[4:]
        seen = (left < right) & (top < bottom) & (depths > 2.0) & (sizes > 2.0)
        seen &= distances < air.visibility
        scales, zeros = sizes / (_SIZE >> level), np.zeros(len(sizes))
        places = np.array([scales, zeros, x - left, zeros, scales, y - top]).T[seen]
        trees = distances[seen].tolist(), boxes.T[seen].tolist(), places.reshape(-1, 2, 3)
        figures = [
            Figure(far, partial(self._draw, *tree)) for far, *tree in zip(*trees, strict=True)
        ]
        if not air.shadow:
            return figures, []
        near = (distances < _SHADOW_REACH) & (floors == lens.height) & (heights > 0)
        outlines = wood.shadows[near].reshape(-1, len(_BLOB), 3)
        return figures, [Shadows(outlines[view.sees(outlines[:, 0], 3.0)], air.shadow)]

    def _plant(self, road: Road, stretch: float) -> _Wood:
        end = stretch + STRETCH + REACH
        stations, numbers = self._places.between(stretch - _BEHIND, end)
        chance, side, setback, height, kind = numbers
        kinds = (kind * len(_KINDS)).astype(np.intp)
        heights = (6.0 + 7.0 * height) * np.where(kinds == _KINDS.index("bush"), _BUSH_SCALE, 1.0)
        right, left = self._edges
        clearance = self._roadside.setback + 32.0 * setback**2
        feet = road.points(stations, np.where(side < 0.5, right - clearance, left + clearance))
        # Inside a hairpin, what is well back from one leg may be on the other.
        centres, (_, across, normals), _ = Sections.of(road, np.arange(stretch, end, 4.0))
        middles = centres + (right + left) / 2 * across
        gaps = np.hypot(feet[:, :1] - middles[:, 0], feet[:, 1:2] - middles[:, 1])
        keep = chance < self._roadside.trees
        keep &= gaps.min(axis=1) > (left - right) / 2 + 0.9 * clearance
        keep &= ~in_the_way(self._mouths, stations, side - 0.5)
        feet, heights, kinds = feet[keep], heights[keep], kinds[keep]
        shadows = feet[:, None, None] + self._cast(
            heights, kinds, normals[gaps[keep].argmin(axis=1)]
        )
        return _Wood(stations[keep], feet, heights, kinds, shadows)

    def _cast(self, heights: Floats, kinds: NDArray[np.intp], normals: Floats) -> Floats:
        """Return the outlines of each tree's shadow, from its foot, on ground with its normal."""
        east, north, up = self._atmosphere.sun
        throw = -complex(east, north) / up  # the shadow of something 1 m high
        dapples = self._dapples[kinds]
        centres = throw * (0.6 + dapples.real) + dapples
        spots = heights[:, None, None] * (centres[..., None] + 0.11 * _BLOB)
        east, north, _ = normals.T[..., None, None]
        drop = -(spots.real * east + spots.imag * north)
        return np.stack([spots.real, spots.imag, drop], axis=-1)

    def _shade(self, level: int, kind: int, light: int, clear: int) -> Pixels:
        """Return a sprite in so many steps of light and clear air. Only its surround is black."""
        palette = self._atmosphere.shade(self._ramps[kind], light / _STEPS, clear / _STEPS)
        palette = np.maximum(cv2.convertScaleAbs(palette), 1)
        palette[0] = 0
        return np.asarray(cv2.LUT(_sprite(kind)[level], palette), np.uint8)

    def _draw(self, box: list[int], place: Floats, picture: Pixels) -> None:
        level, kind, light, clear, left, top, right, bottom = box
        sprite, size = self._shaded[level](kind, light, clear), (right - left, bottom - top)
        placed = cv2.warpAffine(sprite, place, size, None, cv2.INTER_NEAREST)
        cv2.copyTo(placed, placed, picture[top:bottom, left:right])
