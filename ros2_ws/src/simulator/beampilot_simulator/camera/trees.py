"""Trees and bushes beside the road, drawn as pictures that face the camera."""

import math
from functools import cache, lru_cache, partial

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.chance import Scatter
from beampilot_simulator.camera.ground import Shadows
from beampilot_simulator.camera.look import Look
from beampilot_simulator.camera.mouths import in_the_way
from beampilot_simulator.camera.view import REACH, Figure, View

_SIZE = 192  # px, the height of a sprite
_ASPECT = 2 / 3
_LEVELS = 5
_STEPS = 48  # of light and of haze; few enough that shaded sprites can be kept
_KINDS = ("broad", "broad", "fir", "broad", "fir", "bush")
_BUSH_SCALE = 0.45
_SPACING = 6.5  # m between places, either side
_SHADOW_REACH = 70.0  # m
_DAPPLES = 6  # blobs in one tree's shadow
_BLOB = np.exp(2j * np.pi * np.arange(7) / 7)


@cache
def _sprite(index: int) -> list[tuple[Pixels, Pixels]]:
    """Return a tree at halving sizes: its greys (128 is the foliage's colour) and its mask."""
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
        levels.append((sprite[..., :3].copy(), (sprite[..., 3] > 100).astype(np.uint8)))
        sprite = np.asarray(cv2.resize(sprite, None, fx=0.5, fy=0.5), np.uint8)
    return levels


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
        self._colours = roadside.foliage * rng.uniform(0.88, 1.12, (len(_KINDS), 3))
        self._shaded = lru_cache(maxsize=256)(self._shade)

    def look(self, view: View) -> tuple[list[Figure], list[Shadows]]:
        """Return the trees that are in sight, and their shadows."""
        feet, heights, kinds = self._planted(view)
        distances, light, clear = self._atmosphere.shading(view, feet)
        depths, pixels = view.depth(feet), view.project(feet)
        sizes = heights * view.lens.fy / np.maximum(depths, 1.0)
        seen = np.abs(pixels[:, 0] - view.lens.cx) < view.lens.cx + sizes * _ASPECT / 2
        seen &= (depths > 2.0) & (sizes > 2.0) & (distances < self._atmosphere.air.visibility)
        levels = np.log2(_SIZE / sizes.clip(_SIZE >> (_LEVELS - 1), _SIZE))
        styles = np.column_stack([kinds, levels, light * _STEPS + 0.5, clear * _STEPS + 0.5])
        floors = view.floors(feet)
        columns = (distances, styles.astype(np.intp), pixels, sizes, floors)
        figures = [
            Figure(distance, partial(self._draw, *tree))
            for distance, *tree in zip(*(column[seen].tolist() for column in columns), strict=True)
        ]
        if not self._atmosphere.air.shadow:
            return figures, []
        near = (distances < _SHADOW_REACH) & (floors == view.lens.height)
        return figures, [self._shadows(feet[near], heights[near], kinds[near], view)]

    def _planted(self, view: View) -> tuple[Floats, Floats, Floats]:
        """Return each tree's foot in the map, its height and its kind."""
        stations, numbers = self._places.between(view.station - 10.0, view.station + REACH)
        chance, side, setback, height, kind = numbers
        kinds = (kind * len(_KINDS)).astype(np.intp)
        heights = (6.0 + 7.0 * height) * np.where(kinds == _KINDS.index("bush"), _BUSH_SCALE, 1.0)
        # They rise out of the distance rather than appear at once.
        heights *= ((view.station + REACH - stations) / 70.0).clip(0, 1)
        right, left = self._edges
        clearance = self._roadside.setback + 32.0 * setback**2
        feet = view.road.points(stations, np.where(side < 0.5, right - clearance, left + clearance))
        # Inside a hairpin, what is well back from one leg may be on the other.
        middles = view.centres + (right + left) / 2 * view.across
        gaps = np.hypot(feet[:, :1] - middles[:, 0], feet[:, 1:2] - middles[:, 1]).min(axis=1)
        keep = (chance < self._roadside.trees) & (gaps > (left - right) / 2 + 0.9 * clearance)
        keep &= ~in_the_way(self._mouths, stations, side - 0.5)
        return feet[keep], heights[keep], kinds[keep]

    def _shadows(self, feet: Floats, heights: Floats, kinds: Floats, view: View) -> Shadows:
        east, north, up = self._atmosphere.sun
        throw = -complex(east, north) / up  # the shadow of something 1 m high
        dapples = self._dapples[kinds.astype(np.intp)]
        centres = throw * (0.6 + dapples.real) + dapples
        spots = heights[:, None, None] * (centres[..., None] + 0.11 * _BLOB)
        nearest = np.linalg.norm(feet[:, None] - view.centres, axis=-1).argmin(axis=1)
        east, north, _ = view.normals[nearest].T[..., None, None]
        drop = -(spots.real * east + spots.imag * north)
        outlines = feet[:, None, None] + np.stack([spots.real, spots.imag, drop], axis=-1)
        outlines = outlines.reshape(-1, len(_BLOB), 3)
        return Shadows(outlines[view.sees(outlines[:, 0], 3.0)], self._atmosphere.air.shadow)

    def _shade(self, kind: int, level: int, light: int, clear: int) -> tuple[Pixels, Pixels]:
        """Return a sprite's colours, in so many steps of light and clear air, and its mask."""
        greys, mask = _sprite(kind)[level]
        ramp = np.arange(256.0)[:, None, None] / 128 * self._colours[kind]
        palette = self._atmosphere.shade(ramp, light / _STEPS, clear / _STEPS)
        return np.asarray(cv2.LUT(greys, cv2.convertScaleAbs(palette)), np.uint8), mask

    def _draw(
        self, style: list[int], foot: list[float], size: float, floor: int, picture: Pixels
    ) -> None:
        x, y = foot[0] - size * _ASPECT / 2, foot[1] - size
        left, right = max(int(x), 0), min(int(x + size * _ASPECT) + 1, picture.shape[1])
        top, bottom = max(int(y), 0), min(int(foot[1]) + 1, floor)
        if right <= left or bottom <= top:
            return
        sprite = self._shaded(*style)
        scale = size / len(sprite[0])
        place = np.array([[scale, 0.0, x - left], [0.0, scale, y - top]])
        colours, mask = (
            cv2.warpAffine(layer, place, (right - left, bottom - top), flags=cv2.INTER_NEAREST)
            for layer in sprite
        )
        cv2.copyTo(colours, mask, picture[top:bottom, left:right])
