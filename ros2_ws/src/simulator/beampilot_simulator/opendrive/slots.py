"""Sort the lanes beside a followed lane into the slots of `CrossSections`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_simulator.cross_section import (
    MEDIAN,
    NARROWEST,
    ONCOMING,
    OURS,
    CrossSections,
    Paint,
)
from beampilot_simulator.opendrive.places import Place
from beampilot_simulator.road_layout import HIGH_FRICTION, LOW_FRICTION

MAX_SLOTS = 16  # a direction; lanes that open on one side and close on the other add one each time
SUDDEN = 0.1  # m from one sample to the next
KNOT_EVERY = 4  # samples, where widths change


class Stretch(NamedTuple):
    """The followed lane through one section, sampled in the order of travel."""

    place: Place
    s: Floats
    inner: Floats  # the t of the lane's borders
    outer: Floats
    aside: Floats  # how far left of the lane's centre the reference line runs

    @property
    def t(self) -> Floats:
        return (self.inner + self.outer) / 2 + self.place.direction * self.aside


class _Carriageway(NamedTuple):
    """Adjoining lanes of one direction, as rows for their lines, from our kerb outward."""

    lines: Floats  # rising distances from the reference line
    paint: Floats


def cross_sections(
    stretches: list[Stretch], stations: Floats, start: Place, *, marked: bool
) -> CrossSections:
    """Inside a junction there is no paint, and the lanes before it blend into those after it."""
    knots = np.split(stations, np.cumsum([len(each.s) for each in stretches])[:-1])
    kept = [i for i, each in enumerate(stretches) if not each.place.road.in_junction]
    kept = kept or list(range(len(stretches)))
    if start.road.in_junction:  # whose roads often have their one lane on either side
        start = stretches[kept[0]].place
    side = 1 if start.lane * start.direction < 0 else -1
    ours, oncoming = zip(*(_carriageways(stretches[i], side, marked) for i in kept), strict=True)
    near, far = _in_slots(list(ours)), _in_slots(list(oncoming))
    directions = [OURS] * (len(near.lines) - 1) + [MEDIAN] + [ONCOMING] * (len(far.lines) - 1)
    lines = np.maximum.accumulate(np.vstack([near.lines, far.lines]))
    paint = np.vstack([near.paint, far.paint])
    middle = directions.index(MEDIAN)
    touching = lines[middle + 1] - lines[middle] < 1e-3
    paint[middle] = np.where(touching, paint[middle : middle + 2].max(axis=0), paint[middle])
    paint[middle + 1, touching] = Paint.NONE
    if touching.all():
        lines, paint = np.delete(lines, middle + 1, axis=0), np.delete(paint, middle + 1, axis=0)
        directions.remove(MEDIAN)
    last_samples = np.cumsum([len(knots[i]) for i in kept]) - 1
    paint[:, last_samples[np.diff([*kept, len(stretches)]) > 1]] = Paint.NONE
    at = np.concatenate([knots[i] for i in kept])
    friction = np.concatenate([_friction(stretches[i]) for i in kept])
    table = np.vstack([friction, paint, lines.round(4)])
    if kept[0] > 0:  # it begins in a junction
        at, table = np.append(stations[0], at), np.hstack([table[:, :1], table])
        table[1 : len(paint) + 1, 0] = Paint.NONE
    needed = _needed(np.nan_to_num(table), len(paint) + 1)
    painted, borders = np.split(table[1:, needed].T, 2, axis=1)
    return CrossSections(
        at[needed], side * borders, painted.astype(int), directions, table[0, needed]
    )


def _carriageways(stretch: Stretch, side: int, marked: bool) -> tuple[_Carriageway, _Carriageway]:
    """Return ours and the oncoming one. A line has the number of the lane that it is outside of."""
    place, s = stretch.place, stretch.s
    section, step = place.section, side * place.direction  # lane numbers go from our kerb by this
    scale, own_t = step * np.cos(place.road.superelevation.along(s)), stretch.t
    lines = {
        n: (section.borders(n, lambda c: c.along(s))[1] - own_t) * scale for n in section.lanes
    }

    def bounds(lane: int) -> list[int]:
        return sorted([lane, lane - (1 if lane > 0 else -1)])[::step]

    runs: list[list[int]] = []
    parted = True
    for lane in sorted(section.lanes)[::step]:
        widest = np.ptp([lines[line] for line in bounds(lane)], axis=0).max() if lane else 0.0
        if lane == place.lane or (section.lanes[lane].driving and widest >= NARROWEST):
            if parted:
                runs.append([])
            runs[-1].append(lane)
            parted = False
        elif lane == 0 or widest >= NARROWEST:
            parted = True

    def carriageway(lanes: list[int]) -> _Carriageway:
        numbers = [bounds(lanes[0])[0], *(bounds(lane)[1] for lane in lanes)]
        rows = np.maximum.accumulate([lines[n] for n in numbers])
        if marked:
            paint = np.array([_held(section.lanes[n].paint, s, Paint.NONE) for n in numbers])
        else:
            wide = np.diff(rows, axis=0) >= NARROWEST
            paint = np.full(rows.shape, float(Paint.SOLID))
            paint[1:-1] = np.where(wide[1:] & wide[:-1], Paint.DASHED, Paint.NONE)
        return _Carriageway(rows, paint)

    index = next(i for i, run in enumerate(runs) if place.lane in run)
    ours = carriageway(runs[index])
    against = next((run for run in runs[index + 1 :] if run[0] * place.lane < 0), None)
    return ours, carriageway(against) if against else _Carriageway(ours.lines[-1:], 0 * s[None])


def _in_slots(parts: list[_Carriageway]) -> _Carriageway:
    """Join one direction's lanes, each taking the slot of the lane that it carries on from."""
    firsts, before, first = [], None, 0
    low = high = 0
    for lines, _ in parts:
        count = len(lines) - 1
        if before is not None and count:
            first += _shift(before, lines[:, 0])
            first = min(max(first, high - MAX_SLOTS), low + MAX_SLOTS - count)
        if count:
            before, low, high = lines[:, -1], min(low, first), max(high, first + count)
        firsts.append(first)
    all_lines, all_paint = [], []
    for (lines, paint), first in zip(parts, firsts, strict=True):
        rows = np.arange(low, high + 1) - first
        own = rows.clip(0, len(lines) - 1)
        all_lines.append(lines[own])
        all_paint.append(paint[own] * (own == rows)[:, None])
    return _Carriageway(np.hstack(all_lines), np.hstack(all_paint))


def _shift(before: Floats, after: Floats) -> int:
    """Return by how many slots the lanes after a joint best overlap those before it."""
    overlap = np.minimum.outer(after[1:], before[1:]) - np.maximum.outer(after[:-1], before[:-1])
    shifts = sorted(range(2 - len(after), len(before) - 1), key=abs)
    return max(shifts, key=lambda shift: round(float(overlap.clip(0).trace(shift)), 1))


def _held(records: list[tuple[float, float]], s: Floats, otherwise: float) -> Floats:
    starts, values = np.array([(-np.inf, otherwise), *sorted(records)]).T
    return np.asarray(values[starts.searchsorted(s, "right") - 1])


def _friction(stretch: Stretch) -> Floats:
    records = stretch.place.section.lanes[stretch.place.lane].friction
    friction = _held(records, stretch.s, np.nan)
    # Exporters write 0 for "not known".
    return np.where(friction > 0, friction.clip(LOW_FRICTION, HIGH_FRICTION), np.nan)


def _needed(table: Floats, stepwise: int) -> NDArray[np.bool_]:
    """Return which columns are worth a knot. The first rows change in steps, the rest smoothly."""
    change = np.abs(np.diff(table))
    widening = change[stepwise:].max(axis=0)
    moving, sudden = widening > 0, (widening > SUDDEN) | (change[:stepwise].max(axis=0) > 0)
    inner = sudden[1:] | sudden[:-1] | (moving[1:] != moving[:-1])
    inner[::KNOT_EVERY] |= moving[1:][::KNOT_EVERY]
    return np.concatenate([[True], inner, [True]])
