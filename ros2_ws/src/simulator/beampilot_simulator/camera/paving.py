"""The flat colours of the ground: verges, asphalt, repairs and markings."""

import math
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
from beampilot_simulator.camera.look import Colour, Look, Mark, Paving, Stripe, scaled
from beampilot_simulator.camera.view import STRETCH, View
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout

SUPERSAMPLING = 2  # OpenCV's own anti-aliasing fattens thin shapes, such as distant paint
_DASH_REACH = 130.0  # m; further dashes are far smaller than a pixel
_CHIP_RANGE, _PATCH_RANGE = (1.85, 22.15), (-25.0, 122.0)  # m ahead
# The outline of a mark, which bends with the road: shares of its length and of its width.
_ALONG = np.array([0.0, 1 / 3, 2 / 3, 1.0, 1.0, 2 / 3, 1 / 3, 0.0])
_ACROSS = np.repeat([-0.5, 0.5], 4)


def boundaries(layout: RoadLayout) -> Floats:
    """Return the offsets of the lane boundaries, starting at the kerb."""
    return (np.arange(layout.all_lanes + 1) - 0.5) * layout.lane_step


def paved_edges(layout: RoadLayout, paving: Paving) -> tuple[float, float]:
    """Return the offsets of the paving's right and left edge."""
    outwards = math.copysign(1.0, layout.lane_step) * np.array([-1, 1])
    right, left = sorted(boundaries(layout)[[0, -1]] + outwards * paving.shoulders)
    return float(right), float(left)


def markings(layout: RoadLayout, paving: Paving) -> list[tuple[Stripe, ...]]:
    """Return the stripes of each of the `boundaries`."""
    stripes = [paving.lane_line] * (layout.all_lanes + 1)
    stripes[layout.lanes] = paving.centre_line
    stripes[0], stripes[-1] = paving.kerb_line, paving.far_line
    return stripes


Layer = tuple[NDArray[np.int32] | list[NDArray[np.int32]], list[float]]  # outlines and a colour


class _Group(NamedTuple):
    """Marks of one colour."""

    marks: Floats  # (4, n): start, length, offset and width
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

    def __init__(self, layout: RoadLayout, look: Look, rng: np.random.Generator) -> None:
        self._layout, self._paving = layout, look.paving
        self._tint = np.array(look.air.tint)
        lines = boundaries(layout)
        right, left = paved_edges(layout, look.paving)
        soak = 1 - 0.25 * look.air.rain
        self._asphalt = scaled(look.paving.colour, soak)
        bands: list[tuple[float, float, Colour]] = [
            ((right + left) / 2, left - right + 2 * look.roadside.verge_width, look.roadside.verge),
            ((right + left) / 2, left - right, scaled(look.paving.shoulder_colour, soak)),
            (float(lines.mean()), abs(lines[-1] - lines[0]) + 0.5, self._asphalt),
        ]
        self._stripes = [
            (line + stripe.shift, stripe, rng.random())
            for line, stripes in zip(lines, markings(layout, look.paving), strict=True)
            for stripe in stripes
        ]
        self._surfaces = len(bands)
        bands += [(at, s.width, s.colour) for at, s, _ in self._stripes if s.dash is None]
        sides = np.array([(at - width / 2, at + width / 2) for at, width, _ in bands])
        self._sides = sides[..., None, None]
        self._band_colours = [self._tinted(colour) for *_, colour in bands]
        self._patches = Scatter(rng, 25.0, 5)
        self._chips = Scatter(rng, 0.3, 5)
        self._marks = [
            Mark(self._asphalt, mouths.outline(mouth, mouth.side * max(mouth.side * lines)))
            for mouth in look.mouths
        ] + list(look.marks)
        self._spans = np.array([np.sort(m.outline[:, 0])[[0, -1]] for m in self._marks])
        self._laid = lru_cache(maxsize=1)(self._lay)

    def draw(self, canvas: Pixels, view: View, top: int) -> None:
        """Draw on a canvas whose first row is the picture's row `top`."""
        laid = self._laid(view.road, view.stretch)
        bands, marks = self._bands(view, top), _marks_in_sight(laid, view, top)
        surfaces, repairs = self._surfaces, laid.repairs
        layers = bands[:surfaces] + marks[:repairs] + bands[surfaces:] + marks[repairs:]
        for polygons, colour in layers + self._shapes(view, top):
            if len(polygons):
                cv2.fillPoly(canvas, list(polygons), colour, cv2.LINE_8, SHIFT)

    def _tinted(self, colour: Colour) -> list[float]:
        tinted: list[float] = (self._tint * colour).tolist()
        return tinted

    def _bands(self, view: View, top: int) -> list[Layer]:
        """Return the surfaces and the unbroken stripes, in a piece for each run that shows."""
        edges = _on_canvas(view, view.centres + self._sides * view.across, top)
        shown = np.concatenate([[False], view.visible, [False]])
        runs = [
            np.concatenate([edges[:, 0, start:end], edges[:, 1, start:end][:, ::-1]], axis=1)
            for start, end in (shown[1:] != shown[:-1]).nonzero()[0].reshape(-1, 2).tolist()
        ]
        return [([run[i] for run in runs], colour) for i, colour in enumerate(self._band_colours)]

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
        start, length, offset, width = np.hstack([group.marks for group in groups])[..., None]
        return _Laid(
            road.points(start + length * _ALONG, offset + width * _ACROSS),
            start[:, 0],
            (start - np.repeat([group.drawn[::-1] for group in groups], counts, axis=0)).T,
            np.cumsum([0, *counts]),
            [self._tinted(group.colour) for group in groups],
            len(repairs),
        )

    def _dashes(self, stretch: float) -> list[_Group]:
        groups = []
        for offset, stripe, phase in self._stripes:
            if stripe.dash is not None:
                period = stripe.period
                reach = (min(math.ceil(_DASH_REACH / period), 40) - 1) * period
                first = math.floor(stretch / period - phase)
                marks = np.empty((4, math.ceil((STRETCH + reach) / period) + 2))
                marks[0] = (np.arange(marks.shape[1]) + first + phase) * period
                marks[1:] = [[stripe.dash], [offset], [stripe.width]]
                groups.append(_Group(marks, stripe.colour, (-period, reach)))
        return groups

    def _repairs(self, stretch: float) -> list[_Group]:
        starts, numbers = self._patches.between(*_laid_out(stretch, _PATCH_RANGE))
        groups = []
        for start, (chance, length, lane, width, shade) in zip(starts, numbers.T, strict=True):
            if chance < self._paving.patches:
                offset = int(lane * self._layout.all_lanes) * self._layout.lane_step
                wide = min(0.3 + width, 1.0) * self._layout.lane_width
                gain = 1 + self._paving.patch_contrast * (2 * shade - 1.2)
                marks = np.array([[start], [2 + 20 * length**2], [offset], [wide]])
                groups.append(_Group(marks, scaled(self._asphalt, gain), _PATCH_RANGE))
        return groups

    def _worn_spots(self, stretch: float) -> _Group:
        starts, numbers = self._chips.between(*_laid_out(stretch, _CHIP_RANGE))
        chance, length, stripe, side, width = numbers
        offsets = np.array([offset for offset, *_ in self._stripes] or [0.0])
        across = offsets[(stripe * len(offsets)).astype(np.intp)] + 0.16 * (side - 0.5)
        wear = self._paving.wear
        marks = np.stack([starts, (0.04 + length * wear) * 0.6, across, 0.01 + 0.1 * width * wear])
        return _Group(marks[:, chance < 2 * wear], self._asphalt, _CHIP_RANGE)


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
