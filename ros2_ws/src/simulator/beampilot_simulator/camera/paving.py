"""The flat colours of the ground: verges, asphalt, repairs and markings."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera import mouths
from beampilot_simulator.camera.chance import Scatter
from beampilot_simulator.camera.drawing import SHIFT
from beampilot_simulator.camera.look import YELLOW, Colour, Look, Mark, Paving, Stripe, scaled
from beampilot_simulator.camera.view import STRETCH, View
from beampilot_simulator.cross_section import MEDIAN, Paint
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout

SUPERSAMPLING = 2  # OpenCV's own anti-aliasing fattens thin shapes, such as distant paint
_DASH_REACH = 130.0  # m; further dashes are far smaller than a pixel
_CHIP_RANGE, _PATCH_RANGE = (1.85, 22.15), (-25.0, 122.0)  # m ahead
# The outline of a mark, which bends with the road: shares of its length and of its width.
_ALONG = np.array([0.0, 1 / 3, 2 / 3, 1.0, 1.0, 2 / 3, 1 / 3, 0.0])
_ACROSS = np.repeat([-0.5, 0.5], 4)
_ASPHALT_BEYOND, _MEDIAN_SHOULDER = 0.25, 0.7  # m from a line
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


def _stripes(road: Road, paving: Paving) -> Iterator[tuple[int, Paint | None, Stripe]]:
    """Yield each border's stripes, with the paint that they show; None if they show everywhere."""
    lanes = road.lanes
    if not lanes.paint.any():  # a look may still give it seams and joints
        if lanes.even and len(lanes.directions) == road.layout.all_lanes:
            for border, stripes in enumerate(markings(road.layout, paving)):
                yield from ((border, None, stripe) for stripe in stripes)
        return
    for border, paints in enumerate(lanes.paint.T):
        looks = _PAINTS | {
            Paint.SOLID: paving.far_line if border else paving.kerb_line,
            Paint.DASHED: paving.lane_line,
            Paint.DOUBLE_YELLOW: paving.centre_line,
        }
        kinds = [Paint(paint) for paint in np.unique(paints).tolist()]
        for paint in kinds:
            yield from ((border, paint if kinds[1:] else None, stripe) for stripe in looks[paint])


class _Band(NamedTuple):
    """A strip along the road. Each side is so many metres left of one of the lanes' borders."""

    borders: tuple[int, int]
    shifts: tuple[float, float]
    colour: Colour
    paint: Paint | None = None  # that the first border must have


Layer = tuple[NDArray[np.int32] | list[NDArray[np.int32]], list[float]]  # outlines and a colour


class _Group(NamedTuple):
    """Marks of one colour."""

    marks: Floats  # (5, n): start, length, offset, width, and how far left its end is of its start
    colour: Colour
    drawn: tuple[float, float]  # m ahead of the camera, between which a mark's start must be


class _Laid(NamedTuple):
    """The marks that can be seen from one stretch, group after group. Repairs come first."""

    outlines: Floats  # (n, corners, 3)
    starts: Floats
    shown: Floats  # (2, n): the camera's stations between which each is drawn
    bounds: NDArray[np.intp]  # of the groups
    colours: list[list[float]]
    repairs: int


class Pavement:
    """Draws the road, unlit, on a canvas that is `SUPERSAMPLING` times the picture's size."""

    def __init__(self, road: Road, look: Look, rng: np.random.Generator) -> None:
        self._lanes, self._paving = road.lanes, look.paving
        self._tint = np.array(look.air.tint)
        soak, side, (inner, outer) = (
            1 - 0.25 * look.air.rain,
            road.lanes.side,
            look.paving.shoulders,
        )
        self._asphalt, verge = scaled(look.paving.colour, soak), look.roadside.verge_width
        bands = [
            _Band((0, -1), (-side * kerb, side * far), colour)
            for kerb, far, colour in (
                (inner + verge, outer + verge, look.roadside.verge),
                (inner, outer, scaled(look.paving.shoulder_colour, soak)),
                (_ASPHALT_BEYOND, _ASPHALT_BEYOND, self._asphalt),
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
        self._band_colours = [self._tinted(band.colour) for band in self._bands]
        self._patches = Scatter(rng, 25.0, 5)
        self._chips = Scatter(rng, 0.3, 5)
        self._marks = [
            Mark(self._asphalt, mouths.outline(mouth, (max if mouth.side > 0 else min)(lines)))
            for mouth in look.mouths
            for lines in [road.lanes.borders_at(mouth.station)]
        ] + list(look.marks)
        self._spans = np.array([np.sort(m.outline[:, 0])[[0, -1]] for m in self._marks])
        self._laid = lru_cache(maxsize=1)(self._lay)

    def draw(self, canvas: Pixels, view: View, top: int) -> None:
        """Draw on a canvas whose first row is the picture's row `top`."""
        laid = self._laid(view.road, view.stretch)
        bands, marks = self._strips(view, top), _marks_in_sight(laid, view, top)
        surfaces, repairs = self._surfaces, laid.repairs
        layers = bands[:surfaces] + marks[:repairs] + bands[surfaces:] + marks[repairs:]
        for polygons, colour in layers + self._shapes(view, top):
            if len(polygons):
                cv2.fillPoly(canvas, list(polygons), colour, cv2.LINE_8, SHIFT)

    def _tinted(self, colour: Colour) -> list[float]:
        tinted: list[float] = (self._tint * colour).tolist()
        return tinted

    def _strips(self, view: View, top: int) -> list[Layer]:
        """Return the surfaces and the unbroken stripes, in a piece for each run that shows."""
        sides = self._lanes.borders_along(view.stations)[self._band_borders] + self._band_shifts
        edges = _on_canvas(view, view.centres + sides[..., None] * view.across, top)
        visible, layers = _runs(view.visible), list[Layer]()
        for band, (one, other), colour in zip(self._bands, edges, self._band_colours, strict=True):
            runs = visible
            if band.paint is not None:
                paint = self._lanes.paint_along(band.borders[0], view.stations)
                runs = _runs(view.visible & (paint == band.paint))
            layers.append(([np.concatenate([one[run], other[run][::-1]]) for run in runs], colour))
        return layers

    def _shapes(self, view: View, top: int) -> list[Layer]:
        """Return the look's own marks, as far as the road is in one piece."""
        if not self._marks:
            return []
        end = view.stations[np.argmin(np.append(view.visible, False)) - 1]
        near = (self._spans[:, 1] > view.station) & (self._spans[:, 0] < end)
        marks = [self._marks[index] for index in np.flatnonzero(near)]
        if not marks:
            return []
        stations, offsets = np.vstack([mark.outline for mark in marks]).T
        points = view.road.points(stations.clip(view.station, end), offsets)
        ends = np.cumsum([len(mark.outline) for mark in marks])
        outlines = np.split(_on_canvas(view, points, top), ends[:-1])
        return [([o], self._tinted(m.colour)) for o, m in zip(outlines, marks, strict=True)]

    def _lay(self, road: Road, stretch: float) -> _Laid:
        repairs = self._repairs(stretch)
        groups = [*repairs, *self._dashes(stretch), self._worn_spots(stretch)]
        counts = [group.marks.shape[1] for group in groups]
        start, length, offset, width, veer = np.hstack([group.marks for group in groups])[..., None]
        return _Laid(
            road.points(start + length * _ALONG, offset + width * _ACROSS + veer * _ALONG),
            start[:, 0],
            (start - np.repeat([group.drawn[::-1] for group in groups], counts, axis=0)).T,
            np.cumsum([0, *counts]),
            [self._tinted(group.colour) for group in groups],
            len(repairs),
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


def _runs(shown: NDArray[np.bool_]) -> list[slice]:
    padded = np.concatenate([[False], shown, [False]])
    return [slice(*run) for run in (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2).tolist()]


def _laid_out(stretch: float, drawn: tuple[float, float]) -> tuple[float, float]:
    return stretch + drawn[0], stretch + STRETCH + drawn[1]


def _marks_in_sight(laid: _Laid, view: View, top: int) -> list[Layer]:
    seen = (laid.shown[0] <= view.station) & (view.station < laid.shown[1])
    seen &= np.interp(laid.starts, view.stations, view.visible) > 0.5
    chosen = seen.nonzero()[0]
    outlines = _on_canvas(view, laid.outlines.take(chosen, axis=0), top)
    bounds = pairwise(chosen.searchsorted(laid.bounds).tolist())
    return [(outlines[a:b], colour) for (a, b), colour in zip(bounds, laid.colours, strict=True)]


def _on_canvas(view: View, points: Floats, top: int) -> NDArray[np.int32]:
    return view.outlines(points, SUPERSAMPLING, SUPERSAMPLING, top)
