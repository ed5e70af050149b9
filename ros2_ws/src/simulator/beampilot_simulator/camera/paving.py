"""The flat colours of the ground: verges, asphalt, repairs and markings."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_simulator.camera import mouths
from beampilot_simulator.camera.chance import Scatter
from beampilot_simulator.camera.look import YELLOW, Colour, Look, Mark, Paving, Stripe, scaled
from beampilot_simulator.camera.projection import Polygons
from beampilot_simulator.camera.view import REACH, STRETCH, Viewpoint
from beampilot_simulator.cross_section import MEDIAN, Paint
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout
from beampilot_simulator.solids import between

# Metres ahead of the camera at which the road is cut: close enough together that a 30 m bend
# is round to a fraction of a pixel.
_CUTS = np.geomspace(14.0, REACH + 16.0, 72) - 16.0
_MAX_TURN = 3.6  # rad; a road that turns further comes back over itself
_DASH_REACH = 130.0  # m; further dashes are far smaller than a pixel
_CHIP_RANGE, _PATCH_RANGE = (1.85, 22.15), (-25.0, 122.0)  # m ahead
# The outline of a mark, which bends with the road: shares of its length and of its width.
_ALONG = np.array([0.0, 1 / 3, 2 / 3, 1.0, 1.0, 2 / 3, 1 / 3, 0.0])
_ACROSS = np.repeat([-0.5, 0.5], 4)
ASPHALT_BEYOND, _MEDIAN_SHOULDER = 0.25, 0.7  # m from a line
_PAINTS: dict[Paint, tuple[Stripe, ...]] = {
    Paint.NONE: (),
    Paint.DOUBLE: (Stripe(width=0.11, shift=-0.11), Stripe(width=0.11, shift=0.11)),
    Paint.YELLOW: (Stripe(YELLOW),),
    Paint.YELLOW_DASHED: (Stripe(YELLOW, dash=4.0),),
}


def boundaries(layout: RoadLayout) -> Floats:
    """Return the offsets of the lane boundaries, starting at the kerb."""
    return (np.arange(layout.all_lanes + 1) - 0.5) * layout.lane_step


def paved_edges(road: Road, paving: Paving) -> tuple[float, float]:
    """Return the offsets of the paving's right and left edge, where it is widest."""
    side, outer = road.lanes.side, road.lanes.borders[:, [0, -1]]
    edges = outer + side * np.array([-1, 1]) * paving.shoulders
    return float(edges.min()), float(edges.max())


def markings(layout: RoadLayout, paving: Paving) -> list[tuple[Stripe, ...]]:
    """Return the stripes of each of the `boundaries`."""
    stripes = [paving.lane_line] * (layout.all_lanes + 1)
    stripes[layout.lanes] = paving.centre_line
    stripes[0], stripes[-1] = paving.kerb_line, paving.far_line
    return stripes


def stripes_of(paint: Paint, paving: Paving, at_kerb: bool = False) -> tuple[Stripe, ...]:
    own = {
        Paint.SOLID: paving.kerb_line if at_kerb else paving.far_line,
        Paint.DASHED: paving.lane_line,
        Paint.DOUBLE_YELLOW: paving.centre_line,
    }
    return (_PAINTS | own)[paint]


def _stripes(road: Road, paving: Paving) -> Iterator[tuple[int, Paint | None, Stripe]]:
    """Yield each border's stripes, with the paint that they show; None if they show everywhere."""
    lanes = road.lanes
    if not lanes.paint.any():  # a look may still give it seams and joints
        if lanes.even and len(lanes.directions) == road.layout.all_lanes:
            for border, stripes in enumerate(markings(road.layout, paving)):
                yield from ((border, None, stripe) for stripe in stripes)
        return
    for border, paints in enumerate(lanes.paint.T):
        kinds = [Paint(paint) for paint in np.unique(paints).tolist()]
        for paint in kinds:
            for stripe in stripes_of(paint, paving, at_kerb=not border):
                yield border, paint if kinds[1:] else None, stripe


class Cuts:
    """The cross-sections of a road ahead of a camera. Its axes are a metre on the level."""

    def __init__(self, road: Road, view: Viewpoint) -> None:
        self.stations = view.station + _CUTS
        rows = road.along(self.stations)
        self.centres, headings = rows[:, :3].copy(), rows[:, 3]
        cos, sin, (bank, grade) = np.cos(headings), np.sin(headings), np.tan(rows[:, 5:]).T
        normals = -sin * bank - cos * grade, cos * bank - sin * grade, np.ones(len(rows))
        # (3, n, 3): along the road, across it to the left, and normal to it.
        self.axes = np.array([(cos, sin, grade), (-sin, cos, -bank), normals]).swapaxes(1, 2).copy()
        self.across = self.axes[1]
        # How far each centre is from the camera, along each of its axes (3, n).
        self.reaches = (self.axes * (self.centres - view.position)) @ np.ones(3)
        looped = np.abs(headings - headings[0]) > _MAX_TURN
        self.drawn = int(looped.argmax()) or len(rows)  # how many of them


class _Band(NamedTuple):
    """A strip along the road. Each side is so many metres left of one of the lanes' borders."""

    borders: tuple[int, int]
    shifts: tuple[float, float]
    colour: Colour
    paint: Paint | None = None  # that the first border must have


class _Group(NamedTuple):
    """Marks of one colour."""

    marks: Floats  # (5, n): start, length, offset, width, and how far left its end is of its start
    colour: Colour
    drawn: tuple[float, float]  # m ahead of the camera, between which a mark's start must be


class _Laid(NamedTuple):
    """Marks that can be seen from one stretch, in the order to draw them."""

    outlines: Floats  # (n, corners, 3)
    colours: Floats
    starts: Floats
    shown: Floats  # (2, n): the camera's stations between which each is drawn

    def in_sight(self, station: float, end: float) -> Polygons:
        seen = (self.shown[0] <= station) & (station < self.shown[1]) & (self.starts < end)
        return Polygons(self.outlines[seen], self.colours[seen])


class Pavement:
    def __init__(self, road: Road, look: Look, rng: np.random.Generator) -> None:
        self._road, self._lanes, self._paving = road, road.lanes, look.paving
        side, (inner, outer) = road.lanes.side, look.paving.shoulders
        self._asphalt, verge = look.wet(look.paving.colour), look.roadside.verge_width
        bands = [
            _Band((0, -1), (-side * kerb, side * far), colour)
            for kerb, far, colour in (
                (inner + verge, outer + verge, look.roadside.verge),
                (inner, outer, look.wet(look.paving.shoulder_colour)),
                (ASPHALT_BEYOND, ASPHALT_BEYOND, self._asphalt),
            )
        ]
        shoulders = side * _MEDIAN_SHOULDER, -side * _MEDIAN_SHOULDER
        for slot, direction in enumerate(road.lanes.directions):
            widths = abs(np.diff(road.lanes.borders)[:, slot])
            if direction == MEDIAN and widths.min() > 2 * _MEDIAN_SHOULDER:
                bands.append(_Band((slot, slot + 1), shoulders, look.roadside.land))
        self._stripes = [(*each, rng.random()) for each in _stripes(road, look.paving)]
        self._surfaces = len(bands)
        self._bands = bands + [
            _Band((border, border), (s.shift - s.width / 2, s.shift + s.width / 2), s.colour, paint)
            for border, paint, s, _ in self._stripes
            if s.dash is None
        ]
        self._band_borders = np.array([band.borders for band in self._bands])
        self._band_shifts = np.array([band.shifts for band in self._bands])[..., None]
        self._band_colours = np.array([band.colour for band in self._bands], np.float64)
        self._patches = Scatter(rng, 25.0, 5)
        self._chips = Scatter(rng, 0.3, 5)
        self._marks = [
            Mark(self._asphalt, mouths.outline(mouth, (max if mouth.side > 0 else min)(lines)))
            for mouth in look.mouths
            for lines in [road.lanes.borders_at(mouth.station)]
        ] + list(look.marks)
        self._spans = np.reshape([np.sort(m.outline[:, 0])[[0, -1]] for m in self._marks], (-1, 2))
        self._laid = lru_cache(maxsize=1)(self._lay)

    def in_sight(self, view: Viewpoint, cuts: Cuts) -> list[Polygons]:
        end = float(cuts.stations[cuts.drawn - 1])
        repairs, *marks = (laid.in_sight(view.station, end) for laid in self._laid(view.stretch))
        surfaces, stripes = self._strips(cuts)
        return [surfaces, repairs, stripes, *marks]

    def _strips(self, cuts: Cuts) -> list[Polygons]:
        """Return the surfaces and the unbroken stripes."""
        sides = self._lanes.borders_along(cuts.stations)[self._band_borders] + self._band_shifts
        edges = (cuts.centres + sides[..., None] * cuts.across)[:, :, : cuts.drawn]
        pieces, shown = between(edges[:, 0], edges[:, 1]), np.ones((len(edges), cuts.drawn), bool)
        for band, own in zip(self._bands, shown, strict=True):
            if band.paint is not None:
                paint = self._lanes.paint_along(band.borders[0], cuts.stations[: cuts.drawn])
                own[:] = paint == band.paint
        shown = shown[:, 1:] & shown[:, :-1]
        pieces, colours = pieces[shown], self._band_colours.repeat(shown.sum(axis=1), axis=0)
        first = self._surfaces * shown.shape[1]
        return [
            Polygons(pieces[:first], colours[:first]),
            Polygons(pieces[first:], colours[first:]),
        ]

    def _lay(self, stretch: float) -> list[_Laid]:
        """Return the repairs, then the paint, then the look's own marks."""
        paint = [*self._dashes(stretch), self._worn_spots(stretch)]
        laid = [self._lay_groups(self._repairs(stretch)), self._lay_groups(paint)]
        near = (self._spans[:, 1] > stretch) & (self._spans[:, 0] < stretch + STRETCH + REACH)
        if marks := [self._marks[index] for index in np.flatnonzero(near)]:
            parts = [_trapezia(mark.outline) for mark in marks]
            stations, offsets = np.concatenate(parts).transpose(2, 0, 1)
            colours = np.repeat([mark.colour for mark in marks], list(map(len, parts)), axis=0)
            shown = np.array([stations[:, 0] - REACH, stations[:, 2]])
            laid.append(_Laid(self._road.points(stations, offsets), colours, stations[:, 0], shown))
        return laid

    def _lay_groups(self, groups: list[_Group]) -> _Laid:
        marks = np.hstack([np.empty((5, 0)), *(group.marks for group in groups)])
        start, length, offset, width, veer = marks[..., None]
        table = np.reshape([(*group.colour, *group.drawn[::-1]) for group in groups], (-1, 5))
        table = table.repeat([group.marks.shape[1] for group in groups], axis=0)
        return _Laid(
            self._road.points(start + length * _ALONG, offset + width * _ACROSS + veer * _ALONG),
            table[:, :3],
            start[:, 0],
            (start - table[:, 3:]).T,
        )

    def _dashes(self, stretch: float) -> list[_Group]:
        groups = []
        for border, paint, stripe, phase in self._stripes:
            if stripe.dash is not None:
                period = stripe.period
                reach = (min(math.ceil(_DASH_REACH / period), 40) - 1) * period
                first = math.floor(stretch / period - phase)
                starts = (
                    np.arange(math.ceil((STRETCH + reach) / period) + 2) + first + phase
                ) * period
                if paint is not None:
                    starts = starts[self._lanes.paint_along(border, starts) == paint]
                back, front = (
                    self._lanes.borders_along(starts + d)[border] for d in (0, stripe.dash)
                )
                rows = starts, stripe.dash, back + stripe.shift, stripe.width, front - back
                marks = np.array(np.broadcast_arrays(*rows))
                groups.append(_Group(marks, stripe.colour, (-period, reach)))
        return groups

    def _repairs(self, stretch: float) -> list[_Group]:
        starts, numbers = self._patches.between(*_laid_out(stretch, _PATCH_RANGE))
        groups = []
        for start, (chance, length, lane, width, shade) in zip(starts, numbers.T, strict=True):
            if chance < self._paving.patches and (slots := self._lanes.lanes(start)):
                slot = slots[int(lane * len(slots))]
                offset = self._lanes.centre(slot, start)
                wide = min(0.3 + width, 1.0) * self._lanes.width(slot, start)
                gain = 1 + self._paving.patch_contrast * (2 * shade - 1.2)
                marks = np.array([[start], [2 + 20 * length**2], [offset], [wide], [0.0]])
                groups.append(_Group(marks, scaled(self._asphalt, gain), _PATCH_RANGE))
        return groups

    def _worn_spots(self, stretch: float) -> _Group:
        starts, numbers = self._chips.between(*_laid_out(stretch, _CHIP_RANGE))
        chance, length, stripe, side, width = numbers
        lines = [(border, stripe.shift) for border, _, stripe, _ in self._stripes] or [(0, 0.0)]
        borders, shifts = np.array(lines)[(stripe * len(lines)).astype(np.intp)].T
        across = self._lanes.borders_along(starts)[borders.astype(np.intp), np.arange(len(starts))]
        across = across + shifts + 0.16 * (side - 0.5)
        wear = self._paving.wear
        long, wide = (0.04 + length * wear) * 0.6, 0.01 + 0.1 * width * wear
        marks = np.stack([starts, long, across, wide, 0 * starts])
        return _Group(marks[:, chance < 2 * wear], self._asphalt, _CHIP_RANGE)


def _laid_out(stretch: float, drawn: tuple[float, float]) -> tuple[float, float]:
    return stretch + drawn[0], stretch + STRETCH + drawn[1]


def _trapezia(outline: Floats) -> Floats:
    """Cut any outline across the road at each corner. Return the convex parts (n, 4, 2)."""
    cuts, (stations, offsets) = np.unique(outline[:, 0]), outline.T
    along, across = (np.roll(outline, -1, axis=0) - outline).T
    behind = stations <= cuts[:-1, None]
    parts, sides = (behind != np.roll(behind, -1, axis=1)).nonzero()
    ends = np.array([cuts[parts], cuts[parts + 1]])
    asides = offsets[sides] + (ends - stations[sides]) * across[sides] / along[sides]
    # From right to left across one part, its sides lead into the outline and out of it by turns.
    corners = np.stack([ends, asides], axis=-1)[:, np.lexsort((asides.sum(axis=0), parts))]
    return np.stack([corners[0, ::2], corners[0, 1::2], corners[1, 1::2], corners[1, ::2]], axis=1)
