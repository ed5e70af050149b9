"""A piece of an OpenDRIVE road as the camera sees it: its lanes, their paint and their edges."""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_simulator.camera.look import YELLOW, Look
from beampilot_simulator.camera.paving import ASPHALT_BEYOND, stripes_of
from beampilot_simulator.camera.scenery import Beside
from beampilot_simulator.camera.surfaces import Patch, Surface
from beampilot_simulator.camera.view import UP
from beampilot_simulator.cross_section import Paint
from beampilot_simulator.opendrive.network import FOOTWAYS, MapRoad, Section
from beampilot_simulator.solids import KERB, between

PROBE = 4.0  # m between the places at which a piece is measured
_SAG, _LONGEST = 0.01, 12.0  # m by which a polygon's side may miss a bend, and m of that side
_INSIDE = 1e-3  # m; at its very end a section may have the next one's lane offset
_LAND, _LAND_FALL = 20.0, 1.0  # m beside a road on a hill, and m that it falls away
# What lanes are made of, besides those for driving. The rest are grass. A motorway has no kerbs.
_SURFACES = {
    **dict.fromkeys(("stop", "shoulder", "parking", "biking", "restricted"), Surface.SHOULDER),
    **dict.fromkeys(("roadworks", "tram", "shared"), Surface.SHOULDER),
    **dict.fromkeys(FOOTWAYS, Surface.FOOTWAY),
}


class Carriageway(NamedTuple):
    """Paved lanes that adjoin."""

    beside: Beside
    motorway: bool  # it has several lanes one way


class Piece:
    """A section from `start` to `end`. Beyond the section's own ends it runs straight on."""

    def __init__(self, road: MapRoad, section: Section, start: float, end: float) -> None:
        self.road, self.start, self.end, self._section = road, start, end, section
        surfaces = dict.fromkeys(_SURFACES, Surface.SHOULDER) if road.motorway else _SURFACES
        self._surfaces = {
            n: Surface.ASPHALT if lane.driving else surfaces.get(lane.kind)
            for n, lane in sorted(section.lanes.items())
            if n
        }
        groups = itertools.groupby(self._surfaces, lambda n: self._surfaces[n] is not None)
        self._runs = [list(lanes) for paved, lanes in groups if paved]

    def carriageways(self, apron: float) -> Iterator[Carriageway]:
        """Yield those out of town. Each is paved for `apron` metres beyond its lanes."""
        for lanes in self._runs:
            driven = [n for n in lanes if self._surfaces[n] == Surface.ASPHALT]
            walked = any(self._surfaces[n] == Surface.FOOTWAY for n in lanes)
            if driven and not (walked or self.road.in_town or self.road.in_junction):
                one_way = max(sum(n > 0 for n in driven), sum(n < 0 for n in driven))
                yield Carriageway(partial(self._beside, lanes, apron), one_way > 1)

    def discs(self) -> Floats:
        """Return the x, y and radius (n, 3) of circles that fill the paving."""
        s, rows = self._samples(PROBE), [np.empty((0, 3))]
        for right, left in (self._edges(lanes, s) for lanes in self._runs):
            middles = self._points(s, (right + left) / 2)
            rows.append(np.column_stack([middles[:, :2], np.abs(left - right) / 2]))
        return np.concatenate(rows)

    def patches(self, look: Look, marked: bool) -> list[Patch]:
        s = self._samples(self._step())
        lines = {n: self._line(n, s) for n in self._section.lanes}
        strips: list[tuple[Surface, Floats, Floats]] = []
        for surface, group in itertools.groupby(self._surfaces, self._surfaces.get):
            if surface is not None:
                lanes = list(group)
                right, left = lines[_right(lanes[0])], lines[_left(lanes[-1])]
                spare = ASPHALT_BEYOND * (surface == Surface.ASPHALT)
                strips.append((surface, right - spare, left + spare))
        apron, verge = min(look.paving.shoulders), look.roadside.verge_width
        for lanes in self._runs:
            for n, side in ((_right(lanes[0]), -1), (_left(lanes[-1]), 1)):
                if self._surfaces[lanes[0 if side < 0 else -1]] != Surface.FOOTWAY:
                    edge = lines[n] + side * apron
                    strips += [(Surface.SHOULDER, lines[n], edge)]
                    strips += [(Surface.VERGE, edge, edge + side * verge)]
        if not strips:
            return []
        patches = []
        sides = self._points(s, np.array([offsets for _, *offsets in strips]))
        for (surface, *_), feet in zip(strips, sides, strict=True):
            tops = feet + KERB * UP * (surface == Surface.FOOTWAY)
            patches.append((surface, between(tops[0], tops[1])))
            if surface == Surface.FOOTWAY:
                patches.append((Surface.KERB, between(feet, tops).reshape(-1, 4, 3)))
        return patches + [each for n in lines for each in self._paint(n, s, look, marked)]

    def land(self) -> Floats:
        """Return quadrilaterals of the banks on either side, behind which a crest hides things."""
        s, sides = self._samples(_LONGEST), np.array([[-1.0], [1.0]])
        if not self._runs:
            return np.empty((0, 4, 3))
        beside = partial(self._beside, [self._runs[0][0], self._runs[-1][-1]], 0.0, s, sides)
        return between(beside(0.0), beside(_LAND) - _LAND_FALL * UP).reshape(-1, 4, 3)

    def _paint(self, n: int, s: Floats, look: Look, marked: bool) -> Iterator[Patch]:
        records = sorted(self._section.lanes[n].paint) if marked else [(-math.inf, self._usual(n))]
        for (start, paint), (end, _) in itertools.pairwise([*records, (math.inf, 0)]):
            start, end = max(start, self.start), min(end, self.end)
            for stripe in stripes_of(Paint(int(paint)), look.paving) if start < end else ():
                if stripe.dash is None:
                    cuts = np.array([start, *s[(s > start) & (s < end)], end])[None]
                else:
                    first = start // stripe.period * stripe.period
                    starts = np.arange(first, end, stripe.period)[:, None]
                    cuts = (starts + stripe.dash * np.array([0.0, 0.5, 1.0])).clip(start, end)
                across = stripe.shift + stripe.width * np.array([-0.5, 0.5])[:, None, None]
                right, left = self._points(cuts, self._line(n, cuts) + across)
                white = Surface.LINE if stripe.dash is None else Surface.MARK
                surface = Surface.YELLOW if stripe.colour == YELLOW else white
                yield surface, between(right, left)[np.diff(cuts) > 0]

    def _usual(self, n: int) -> Paint:
        """Return the paint of a line in a file that says nothing of any."""
        lanes = (n, n + (1 if n > 0 else -1)) if n else (-1, 1)
        driven = sum(self._surfaces.get(lane) == Surface.ASPHALT for lane in lanes)
        if self.road.in_junction or not driven:
            return Paint.NONE
        return Paint.DASHED if driven == 2 and n else Paint.SOLID

    def _step(self) -> float:
        """Return how long a polygon may be. A chord misses a bend by its square / 8 radii."""
        s = self._samples(min(PROBE, (self.end - self.start) / 4))
        outer = [self._line(n, s) for n in (min(self._section.lanes), 0, max(self._section.lanes))]
        bend = np.linalg.norm(np.diff(self._points(s, np.array(outer)), 2, axis=1), axis=2).max()
        return float(np.clip((s[1] - s[0]) * math.sqrt(8 * _SAG / max(bend, 1e-9)), 1.0, _LONGEST))

    def _samples(self, step: float) -> Floats:
        return np.linspace(self.start, self.end, math.ceil((self.end - self.start) / step) + 1)

    def _line(self, n: int, s: Floats) -> Floats:
        """Return the t of the line outside a lane, or of the centre line for 0."""
        section = self._section
        inside = s.clip(section.start, section.end - _INSIDE).ravel()
        return section.borders(n, lambda cubics: cubics.along(inside))[1].reshape(s.shape)

    def _edges(self, lanes: list[int], s: Floats) -> tuple[Floats, Floats]:
        return self._line(_right(lanes[0]), s), self._line(_left(lanes[-1]), s)

    def _beside(
        self, lanes: list[int], apron: float, s: Floats, sides: Floats, out: Floats | float
    ) -> Floats:
        return self._points(s, np.where(sides < 0, *self._edges(lanes, s)) + sides * (apron + out))

    def _points(self, s: Floats, t: Floats) -> Floats:
        """Return map points (..., 3). `s` broadcasts to `t`."""
        road, flat = self.road, s.ravel()
        on = flat.clip(0.0, road.length)
        columns = (
            *road.curve.along(flat)[:3],
            road.elevation.along(on),
            road.superelevation.along(on),
        )
        x, y, heading, z, roll = (column.reshape(s.shape) for column in columns)
        level = t * np.cos(roll)
        return np.stack(
            [x - level * np.sin(heading), y + level * np.cos(heading), z + t * np.sin(roll)],
            axis=-1,
        )


def _right(lane: int) -> int:
    """Return the line on a lane's right. A line has the number of the lane inside it."""
    return lane - (lane > 0)


def _left(lane: int) -> int:
    return lane + (lane < 0)
