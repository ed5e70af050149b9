"""Walls, cuttings, streets, woods, signs, bridges and clutter, as textured panels."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera import Look
from beampilot_simulator.camera.atmosphere import Atmosphere, add_glow
from beampilot_simulator.camera.mouths import in_the_way
from beampilot_simulator.camera.paving import Cuts, paved_edges
from beampilot_simulator.camera.projection import SOLID, Polygons, Textures
from beampilot_simulator.camera.raster import atlas
from beampilot_simulator.camera.scenery import SHINING, Glare, Shadows, Sight
from beampilot_simulator.camera.view import UP, Viewpoint
from beampilot_simulator.road import Road
from training import textures

# A panel's texture, and the station, offset and height of its corners: the top two, then the foot.
Panel = tuple[Pixels, list[tuple[float, float, float]]]
_EDGES = 2.5 + np.array([0, 4, 9, 15, 23, 33, 45, 60, 78, 100, 128, 165, 215.0])  # m ahead
_SPOT = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])  # px around a distant light
_LIGHTS, _BACKDROP = 60.0, 500.0  # m away
_SMALL = 32  # px, the size of a distant panel's texture


class Surroundings:
    """Scenery for a `Renderer`. Each picture gets new things, since none follows another."""

    def __init__(self, rng: Generator, road: Road, look: Look, atmosphere: Atmosphere) -> None:
        self._rng, self._road, self._look, self._atmosphere = rng, road, look, atmosphere

    def look(self, view: Viewpoint) -> Sight:
        rng, air, cuts = self._rng, self._look.air, Cuts(self._road, view)
        right, left = paved_edges(self._road, self._look.paving)
        panels = [*self._side(view.station, right, -1), *self._side(view.station, left, 1)]
        if rng.random() < 0.14:
            panels += self._overhead(view.station + 8 + 130 * rng.random() ** 1.5, right, left)
        solids = [self._backdrop(view, cuts)] if rng.random() < 0.65 else []
        spots, _, glares = self._lights(view) if air.headlights and rng.random() < 0.7 else Sight()
        solids += spots
        if not panels:
            return Sight(solids, (), glares)
        places = np.array([corners for _, corners in panels])
        corners = self._road.points(places[..., 0], places[..., 1]) + places[..., 2:] * UP
        feet = corners[:, 2:].mean(axis=1)
        # Inside a hairpin, what is well back from one leg may be on the other.
        middles = cuts.centres + (right + left) / 2 * cuts.across
        gaps = np.linalg.norm((feet[:, None] - middles)[..., :2], axis=-1).min(axis=1)
        fits = (gaps > (left - right) / 2) | (places[..., 2].min(axis=1) > 3)
        shown = fits & (view.depth(corners).min(axis=1) > 0.8) & view.sees(feet, 12.0)
        distances, light, clear = self._atmosphere.shading(view, feet[shown])
        if shown.any():
            pictures = [panels[i][0] for i in np.flatnonzero(shown)]
            light = light * rng.uniform(0.9, 1.1, len(light))
            solids.append(self._textured(view, pictures, corners[shown], light, clear))
        sun = self._atmosphere.sun
        cast = corners - places[..., 2:] * (UP + sun * (1, 1, 0) / max(sun[2], 0.5))
        return Sight(solids, [Shadows(cast[shown][distances < 90], air.shadow)], glares)

    def _side(self, station: float, edge: float, side: int) -> Iterator[Panel]:
        rng = self._rng
        kinds = (None, textures.wall, textures.slope, textures.facade, textures.foliage)
        kind = kinds[rng.choice(5, p=(0.3, 0.17, 0.17, 0.14, 0.22))]
        if kind is not None:
            lined = kind in (textures.wall, textures.slope)  # the same all along
            foot = edge + side * (
                0.2 + (3 if lined else 12) * rng.random() ** 2 + 1.5 * (not lined)
            )
            height = rng.uniform(0.8, 6) if lined else rng.uniform(3, 15)
            height = rng.uniform(0.6, 1.2) if lined and rng.random() < 0.35 else height
            lean = side * height * rng.uniform(0.4, 3) * (kind is textures.slope)
            texture, (first, last) = textures.pick(rng, kind), np.sort(rng.integers(-14, 26, 2))
            for index, (a, b) in enumerate(station + np.c_[_EDGES[:-1], _EDGES[1:]]):
                open_here = in_the_way(self._look.mouths, np.linspace(a, b, 3), np.array(side))
                if open_here.any() or not (first <= index <= last or (first + last) % 2):
                    continue
                top = height * (1 if lined else rng.uniform(0.6, 1.4))
                texture = texture if lined or rng.random() < 0.5 else textures.pick(rng, kind)
                yield (
                    texture,
                    [(a, foot + lean, top), (b, foot + lean, top), (b, foot, 0), (a, foot, 0)],
                )
        for _ in range(rng.choice([0, 0, 2, 5, 9])):
            yield from self._thing(station + 6 + 140 * rng.random() ** 1.6, edge, side)

    def _thing(self, station: float, edge: float, side: int) -> Iterator[Panel]:
        """Yield a post with or without a sign, a bush, a house's end, or a bin or cone."""
        rng, pick = self._rng, textures.pick
        offset, choice = edge + side * (0.3 + 9 * rng.random() ** 2), rng.random()
        if choice < 0.45:
            height, size = rng.uniform(2, 10), rng.uniform(0.5, 3, 2)
            yield _facing(pick(rng, textures.wall), station, offset, side * 0.18, 0.0, height)
            if choice < 0.25:
                low = min(height, 4.0)
                yield _facing(
                    pick(rng, textures.sign), station, offset, side * size[0], low, low + size[1]
                )
        elif choice < 0.8:
            kind, size = (
                textures.foliage if choice < 0.68 else textures.facade,
                rng.uniform(1, 11, 2),
            )
            yield _facing(pick(rng, kind), station, offset + side, side * size[0], 0.0, size[1])
        else:
            width, height = rng.uniform(0.25, 0.9), rng.uniform(0.5, 1.9)
            yield _facing(pick(rng, textures.jumble), station, offset, side * width, 0.0, height)

    def _overhead(self, station: float, right: float, left: float) -> list[Panel]:
        """Return a gantry with its signs, or a bridge."""
        rng, pick = self._rng, textures.pick
        low, concrete = rng.uniform(4.6, 6.5), pick(rng, textures.wall)
        if rng.random() < 0.4:
            signs = [
                _facing(
                    pick(rng, textures.sign), station, offset, 3.2, low, low + rng.uniform(1.5, 3)
                )
                for offset in np.arange(right, left - 2, 4.0)
            ]
            return [
                *signs,
                _facing(concrete, station + 1, right - 1, left - right + 2, low, low + 0.5),
            ]
        far, (a, b) = station + rng.uniform(6, 30), (right - 25, left + 25)
        dark = concrete // np.array([4, 4, 4, 1], np.uint8)
        return [
            (dark, [(station, a, low), (station, b, low), (far, b, low), (far, a, low)]),
            _facing(concrete, station - 0.1, a, b - a, low, low + rng.uniform(1, 3)),
            _facing(dark, station, right - 0.5, -rng.uniform(1, 20), 0.0, low),
            _facing(dark, station, left + 0.5, rng.uniform(1, 20), 0.0, low),
        ]

    def _backdrop(self, view: Viewpoint, cuts: Cuts) -> Polygons:
        """Return hills, woods or a town, behind everything and above the road's far end."""
        rng, lens = self._rng, view.lens
        road = view.project(cuts.centres[view.sees(cuts.centres)])
        foot = min(view.horizon(np.array([0.0, lens.width])).max() + 1, road[:, 1].min(initial=1e4))
        top, edges = foot - lens.fy * rng.uniform(0.015, 0.16), np.linspace(-2, lens.width + 2, 4)
        kind = textures.skyline if rng.random() < 0.6 else textures.foliage
        light = self._look.air.ambient * rng.uniform(0.4, 1.1)
        clear = self._atmosphere.transmission(np.full(3, rng.uniform(150, 900)))
        outlines = [[(a, top), (b, top), (b, foot), (a, foot)] for a, b in pairwise(edges)]
        pictures = [textures.pick(rng, kind) for _ in outlines]
        corners = view.behind(np.array(outlines), _BACKDROP)
        return self._textured(view, pictures, corners, np.full(3, light), clear)

    def _lights(self, view: Viewpoint) -> Sight:
        rng, lens, glares = self._rng, view.lens, []
        for column in rng.normal(lens.cx, lens.width / 4, rng.integers(3, 30)):
            row = float(view.horizon(np.array(column))) - lens.fy * 0.1 * rng.random() ** 2
            blue, green, red = np.multiply((220, 240, 255), rng.choice([0.3, 1, 1], 3)).tolist()
            radii = np.full(2, lens.fx * (0.005 + 0.04 * rng.random() ** 3))
            glow = partial(add_glow, centre=(column, row), radii=radii, colour=(blue, green, red))
            glares.append(Glare(column, row, partial(glow, gain=rng.uniform(0.5, 3))))
        spots = view.behind(np.array([glare[:2] for glare in glares])[:, None] + _SPOT, _LIGHTS)
        colours = np.tile([*self._atmosphere.haze, SHINING], (len(spots), 1))
        return Sight([Polygons(spots, colours, SOLID)], (), glares)

    def _textured(
        self, view: Viewpoint, pictures: list[Pixels], corners: Floats, light: Floats, clear: Floats
    ) -> Polygons:
        distant = np.ptp(view.project(corners), axis=1).max(axis=1) < 2 * _SMALL
        pictures = [
            np.asarray(cv2.resize(each, (_SMALL,) * 2, interpolation=cv2.INTER_AREA))
            if far
            else each
            for each, far in zip(pictures, distant, strict=True)
        ]
        mapped = Textures(*atlas(pictures), self._atmosphere.tint * (light * clear)[:, None])
        return Polygons(
            corners, (1 - clear[:, None]) * self._atmosphere.haze, SOLID, textures=mapped
        )


def _facing(
    texture: Pixels, station: float, offset: float, width: float, low: float, high: float
) -> Panel:
    """Return a panel that stands across the road's direction."""
    corners = [(offset, high), (offset + width, high), (offset + width, low), (offset, low)]
    return texture, [(station, *corner) for corner in corners]
