"""The flat colours of the ground: verges, asphalt, repairs and markings."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera import mouths
from beampilot_simulator.camera.chance import Scatter
from beampilot_simulator.camera.look import Colour, Look, Mark, Paving, Stripe, scaled
from beampilot_simulator.camera.view import SHIFT, View, fixed, resampled
from beampilot_simulator.road import RoadLayout

SUPERSAMPLING = 2  # OpenCV's own anti-aliasing fattens thin shapes, such as distant paint
_DASH_REACH = 130.0  # m; further dashes are far smaller than a pixel
_CHIP_REACH = 22.0  # m
_PATCH_REACH = 110.0  # m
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


class Pavement:
    """Draws the road, unlit, on a canvas that is `SUPERSAMPLING` times the picture's size."""

    def __init__(self, layout: RoadLayout, look: Look, rng: np.random.Generator) -> None:
        self._layout, self._paving = layout, look.paving
        self._tint = np.array(look.air.tint)
        lines = boundaries(layout)
        right, left = paved_edges(layout, look.paving)
        soak = 1 - 0.25 * look.air.rain
        self._asphalt = scaled(look.paving.colour, soak)
        self._surfaces: list[tuple[float, float, Colour]] = [
            ((right + left) / 2, left - right + 2 * look.roadside.verge_width, look.roadside.verge),
            ((right + left) / 2, left - right, scaled(look.paving.shoulder_colour, soak)),
            (float(lines.mean()), abs(lines[-1] - lines[0]) + 0.5, self._asphalt),
        ]
        self._stripes = [
            (line + stripe.shift, stripe, rng.random())
            for line, stripes in zip(lines, markings(layout, look.paving), strict=True)
            for stripe in stripes
        ]
        self._patches = Scatter(rng, 25.0, 5)
        self._chips = Scatter(rng, 0.3, 5)
        self._marks = [
            Mark(self._asphalt, mouths.outline(mouth, mouth.side * max(mouth.side * lines)))
            for mouth in look.mouths
        ] + list(look.marks)
        self._spans = np.array([np.sort(m.outline[:, 0])[[0, -1]] for m in self._marks])

    def draw(self, canvas: Pixels, view: View, top: int) -> None:
        """Draw on a canvas whose first row is the picture's row `top`."""
        bands = list(self._surfaces)
        bands += [(at, s.width, s.colour) for at, s, _ in self._stripes if s.dash is None]
        sides = np.array([(at - width / 2, at + width / 2) for at, width, _ in bands])
        points = view.centres + sides[..., None, None] * view.across
        edges = fixed(resampled(view.project(points), SUPERSAMPLING, (0, top)))
        changes = np.flatnonzero(np.diff(view.visible, prepend=False, append=False))
        runs = [
            np.concatenate([edges[:, 0, start:end], edges[:, 1, start:end][:, ::-1]], axis=1)
            for start, end in changes.reshape(-1, 2)
        ]
        strips = [([run[i] for run in runs], colour) for i, (*_, colour) in enumerate(bands)]

        patches = self._repairs(view.station)
        groups = [*patches, *self._dashes(view.station), self._worn_spots(view.station)]
        start, length, offset, width = np.hstack([marks for marks, _ in groups])[..., None]
        points = view.road.points(start + length * _ALONG, offset + width * _ACROSS)
        outlines = fixed(resampled(view.project(points), SUPERSAMPLING, (0, top)))
        seen = np.interp(start[:, 0], view.stations, view.visible) > 0.5
        marks, first = [], 0
        for group, colour in groups:
            share = slice(first, first + group.shape[1])
            marks.append((list(outlines[share][seen[share]]), colour))
            first = share.stop

        surfaces, repairs = len(self._surfaces), len(patches)
        layers = strips[:surfaces] + marks[:repairs] + strips[surfaces:] + marks[repairs:]
        for polygons, colour in layers + self._shapes(view, top):
            if polygons:
                cv2.fillPoly(canvas, polygons, (self._tint * colour).tolist(), cv2.LINE_8, SHIFT)

    def _shapes(self, view: View, top: int) -> list[tuple[list[NDArray[np.int32]], Colour]]:
        """Return the look's own marks, as far as the road is in one piece."""
        if not self._marks:
            return []
        end = view.stations[np.argmin(np.append(view.visible, False)) - 1]
        near = (self._spans[:, 1] > view.station) & (self._spans[:, 0] < end)
        marks = [self._marks[index] for index in np.flatnonzero(near)]
        stations, offsets = np.vstack([np.empty((0, 2)), *(mark.outline for mark in marks)]).T
        points = view.road.points(stations.clip(view.station, end), offsets)
        corners = fixed(resampled(view.project(points), SUPERSAMPLING, (0, top)))
        outlines = np.split(corners, np.cumsum([len(mark.outline) for mark in marks], dtype=int))
        return [([outline], mark.colour) for outline, mark in zip(outlines, marks, strict=False)]

    # Each group of marks is their start, length, offset and width (4, n), and their colour.

    def _dashes(self, station: float) -> list[tuple[Floats, Colour]]:
        groups: list[tuple[Floats, Colour]] = []
        for offset, stripe, phase in self._stripes:
            if stripe.dash is not None:
                first = math.floor(station / stripe.period - phase)
                count = min(math.ceil(_DASH_REACH / stripe.period), 40)
                marks = np.empty((4, count))
                marks[0] = (np.arange(first, first + count) + phase) * stripe.period
                marks[1:] = [[stripe.dash], [offset], [stripe.width]]
                groups.append((marks, stripe.colour))
        return groups

    def _repairs(self, station: float) -> list[tuple[Floats, Colour]]:
        starts, numbers = self._patches.between(station - 25.0, station + _PATCH_REACH)
        groups: list[tuple[Floats, Colour]] = []
        for start, (chance, length, lane, width, shade) in zip(starts, numbers.T, strict=True):
            if chance < self._paving.patches:
                offset = int(lane * self._layout.all_lanes) * self._layout.lane_step
                wide = min(0.3 + width, 1.0) * self._layout.lane_width
                gain = 1 + self._paving.patch_contrast * (2 * shade - 1.2)
                marks = np.array([[start], [2 + 20 * length**2], [offset], [wide]])
                groups.append((marks, scaled(self._asphalt, gain)))
        return groups

    def _worn_spots(self, station: float) -> tuple[Floats, Colour]:
        starts, numbers = self._chips.between(station + 2.0, station + _CHIP_REACH)
        chance, length, stripe, side, width = numbers
        offsets = np.array([offset for offset, *_ in self._stripes] or [0.0])
        across = offsets[(stripe * len(offsets)).astype(np.intp)] + 0.16 * (side - 0.5)
        wear = self._paving.wear
        marks = np.stack([starts, (0.04 + length * wear) * 0.6, across, 0.01 + 0.1 * width * wear])
        return marks[:, chance < 2 * wear], self._asphalt
