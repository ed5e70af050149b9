"""Plane curves and piecewise cubics: in plain floats for each tick, in arrays for a survey."""

import bisect
import functools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.numeric import clamp

PIECE_LENGTH = 0.5  # m of a spiral or polynomial that one arc stands for
MAX_PIECES = 1000  # for one of those; longer ones bend so slowly that longer arcs serve
MIN_STRETCH = 0.1  # a parallel line that reaches the centre of a bend would have no length


class Arc(NamedTuple):
    """A piece of constant curvature, which begins `s` metres along its curve."""

    s: float
    x: float
    y: float
    heading: float
    curvature: float

    def at(self, s: float) -> tuple[float, float, float, float]:
        """Return x, y, heading and curvature."""
        start, x, y, heading, curvature = self
        half = curvature * (s - start) / 2
        chord = (s - start) * math.sin(half) / half if half else s - start
        middle = heading + half
        return x + chord * math.cos(middle), y + chord * math.sin(middle), middle + half, curvature


class Curve:
    """A chain of arcs, which runs straight on beyond both ends."""

    def __init__(self, arcs: Sequence[Arc], length: float) -> None:
        self.length = length
        arcs = [arcs[0], *(arc for arc in arcs[1:] if arc.s <= length)]
        after = Arc(length, *arcs[-1].at(length)[:3], 0.0)
        self._arcs = [arcs[0]._replace(curvature=0.0), *arcs, after]
        self._starts = [arc.s for arc in self._arcs[1:]]

    def at(self, s: float) -> tuple[float, float, float, float]:
        """Return x, y, heading and curvature."""
        return self._arcs[bisect.bisect(self._starts, s)].at(s)

    def along(self, s: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the same at many places."""
        table = self._table
        start, x, y, heading, curvature = table[table[1:, 0].searchsorted(s, "right")].T
        half = curvature * (s - start) / 2
        chord, middle = (s - start) * np.sinc(half / np.pi), heading + half
        return x + chord * np.cos(middle), y + chord * np.sin(middle), middle + half, curvature

    def project(self, x: float, y: float, near: float | None = None) -> tuple[float, float]:
        """Return how far along the curve a point is, and how far left of it."""
        if near is None:
            samples, xs, ys = self._samples
            near = float(samples[np.hypot(xs - x, ys - y).argmin()])
        s = near
        for _ in range(8):
            on_x, on_y, heading, curvature = self.at(s)
            ahead, left = in_frame(x - on_x, y - on_y, heading)
            s += ahead / max(1 - curvature * left, MIN_STRETCH)
            if abs(ahead) < 0.3:  # one Newton step from here is right to a millimetre
                break
        return s, left

    @functools.cached_property
    def _table(self) -> Floats:
        return np.array(self._arcs)

    @functools.cached_property
    def _samples(self) -> tuple[Floats, Floats, Floats]:
        s = np.linspace(0.0, self.length, min(int(self.length) + 2, 20_000))
        return s, *self.along(s)[:2]


def in_frame(east: float, north: float, heading: float) -> tuple[float, float]:
    """Return how far ahead and how far left a vector points, seen along a heading."""
    cos, sin = math.cos(heading), math.sin(heading)
    return east * cos + north * sin, north * cos - east * sin


def wrapped(angle: float) -> float:
    return math.remainder(angle, math.tau)


def piece_count(length: float) -> int:
    return min(int(length / PIECE_LENGTH) + 1, MAX_PIECES)


def clothoid(start: Arc, end_curvature: float, length: float) -> list[Arc]:
    """Return arcs along which the curvature changes evenly from that of `start`."""
    change = end_curvature - start.curvature
    if not change or not length:
        return [start]
    count, arcs = piece_count(length), []
    s, x, y, heading, _ = start
    for index in range(count):
        arcs.append(Arc(s, x, y, heading, start.curvature + change * (index + 0.5) / count))
        s += length / count
        x, y, heading, _ = arcs[-1].at(s)
    return arcs


def arcs_through(s: Floats, x: Floats, y: Floats, headings: Floats) -> list[Arc]:
    """Return the arcs between close samples of a smooth curve."""
    curvature = np.diff(np.unwrap(headings)) / np.maximum(np.diff(s), 1e-9)
    rows = np.column_stack([s[:-1], x[:-1], y[:-1], headings[:-1], curvature])
    return [Arc(*row) for row in rows.tolist()]


def run_lengths(x: Floats, y: Floats) -> Floats:
    """Return the distance along a polyline to each of its points."""
    return np.concatenate([[0.0], np.cumsum(np.hypot(np.diff(x), np.diff(y)))])


class Cubics:
    """OpenDRIVE's a + b ds + c ds^2 + d ds^3, in records (start, a, b, c, d). Zero if none."""

    def __init__(self, records: Iterable[Sequence[float]] = ()) -> None:
        self._records = sorted(records, key=lambda record: record[0]) or [(0.0,) * 5]
        self._starts = [record[0] for record in self._records[1:]]
        level = self._records[0][1]
        even = all(tuple(record[1:]) == (level, 0, 0, 0) for record in self._records)
        self.constant = level if even else None

    def at(self, s: float) -> float:
        if self.constant is not None:
            return self.constant
        start, a, b, c, d = self._records[bisect.bisect(self._starts, s)]
        ds = clamp(s - start, 0.0, math.inf)
        return a + ds * (b + ds * (c + ds * d))

    def along(self, s: Floats) -> Floats:
        if self.constant is not None:
            return np.full(len(s), self.constant)
        start, a, b, c, d = np.array(self._records)[np.searchsorted(self._starts, s, "right")].T
        ds = np.maximum(s - start, 0.0)
        values: Floats = a + ds * (b + ds * (c + ds * d))
        return values
