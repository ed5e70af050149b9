"""The geometry of a report's plots. The template draws them as SVG, stretched to any width."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats

WIDTH, HEIGHT = 2000, 200  # of the view box
MAX_BINS = 700
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400)


class Line(NamedTuple):
    column: str
    label: str
    style: str  # a class in the style sheet


class Plot(NamedTuple):
    title: str
    unit: str
    scale: float  # from SI to the unit
    least_span: float  # in the unit, so that noise is not blown up to fill the plot
    lines: tuple[Line, ...]


class Mark(NamedTuple):
    at: float  # % from the left, or from the top
    label: str


class Chart(NamedTuple):
    plot: Plot
    paths: list[tuple[Line, str]]
    levels: list[Mark]


class Span(NamedTuple):
    start: float  # %
    width: float
    state: int


def chart(plot: Plot, columns: Mapping[str, Floats], start: float, end: float) -> Chart | None:
    """Return a plot of the time from `start` to `end`; nothing if it has no values."""
    shown = slice(*np.searchsorted(columns["time"], (start, end + 1e-6)))
    values = {line: columns[line.column][shown] * plot.scale for line in plot.lines}
    values = {line: each for line, each in values.items() if np.isfinite(each).any()}
    if not values:
        return None
    low = min(float(np.nanmin(each)) for each in values.values())
    high = max(float(np.nanmax(each)) for each in values.values())
    spare = max(plot.least_span - (high - low), 0.0) / 2
    low, high = (max(low - spare, 0.0) if low >= 0 else low - spare), high + spare
    step = round_above((high - low) / 4)
    first, last = math.floor(low / step + 0.02), math.ceil(high / step - 0.02)
    levels = [
        Mark(100 * (last - n) / (last - first), f"{n * step:g}") for n in range(first, last + 1)
    ]
    x = (columns["time"][shown] - start) / (end - start) * WIDTH
    paths = [
        (line, path(*_envelope(x, (last - each / step) / (last - first) * HEIGHT)))
        for line, each in values.items()
    ]
    return Chart(plot, paths, levels)


def round_above(value: float) -> float:
    """Return the least of 1, 2 and 5 times a power of ten that is at least `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value)


def path(x: Floats, y: Floats) -> str:
    """Return SVG path data through the points, broken wherever one is NaN."""
    points = zip(np.round(x, 1).tolist(), np.round(y, 1).tolist(), strict=True)
    runs = itertools.groupby(points, lambda point: math.isfinite(sum(point)))
    return "".join("M" + " ".join(f"{a:g},{b:g}" for a, b in run) for seen, run in runs if seen)


def _envelope(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Thin a long line to each bin's lowest and highest point, so that no peak is lost."""
    if len(x) <= 2 * MAX_BINS:
        return x, y
    starts = np.linspace(0, len(x), MAX_BINS, endpoint=False).astype(int)
    extremes = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)])
    return np.repeat(x[starts], 2), extremes.ravel()


def clock(time: float, decimals: int = 0) -> str:
    """Return seconds as m:ss or h:mm:ss."""
    minutes, seconds = divmod(round(time, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{seconds:0{2 + decimals + bool(decimals)}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"


def time_marks(start: float, end: float, most: int) -> list[Mark]:
    step = next((s for s in _CLOCK_STEPS if (end - start) / s <= most), math.ceil(end - start))
    times = range(math.ceil(start / step) * step, math.floor(end) + 1, step)
    return [Mark(100 * (time - start) / (end - start), clock(time)) for time in times]


def runs_of(states: Floats) -> list[tuple[int, int]]:
    """Return the start of each run of equal values, and that of the next."""
    edges: Sequence[int] = [0, *(np.flatnonzero(np.diff(states)) + 1).tolist(), len(states)]
    return list(itertools.pairwise(edges))


def spans(columns: Mapping[str, Floats], end: float) -> list[Span]:
    """Return who drove, as stretches of the time axis."""
    at = np.append(columns["time"], end) / end * 100
    states = columns["state"]
    return [Span(at[a], at[b] - at[a], int(states[a])) for a, b in runs_of(states)]
