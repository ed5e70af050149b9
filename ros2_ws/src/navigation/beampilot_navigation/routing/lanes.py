"""Choose a lane along a way: the right one for each turn, with few changes, and room for each."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_navigation.path import ease, wrapped
from beampilot_navigation.roads import Indices, RoadMap
from beampilot_navigation.routing.search import Place

TURN = 0.6  # rad at a node, from which on lanes no longer run straight on
CHANGE_TIME, MIN_CHANGE = 4.2, 22.0  # s at the speed limit, and m, for one lane
HURRIED = 0.6  # the most of a section that a change takes
SETTLED = 25.0  # m in the new lane before a junction or the goal
WORTH_RETURNING = 150.0  # m of travel for which the car goes back to the kerb lane
# Against 1 for an unhurried change of lane.
JUMP_COST, WRONG_LANE_COST, OUTER_LANE_COST = 8.0, 20.0, 0.1


class Change(NamedTuple):
    """A move between lanes. Stations here run along the road's middle."""

    start: float
    end: float
    left: float  # m
    lanes: int  # to the right; 0 where the lanes themselves end, and others begin beside them


class Section(NamedTuple):
    """Arcs `first` to `last` of the way, whose lanes run through unbroken."""

    first: int
    last: int
    lanes: int
    start: float  # the part of it in which the car may change lane
    end: float
    change: float  # m that one change takes


class LanePlan:
    """`stations` holds where each arc begins, and then where the last one ends."""

    def __init__(
        self, roads: RoadMap, arcs: Indices, start: tuple[int, Place], goal: tuple[int, Place]
    ) -> None:
        """`start` and `goal` each come with their arc's position in `arcs`."""
        self._roads, self._arcs = roads, arcs
        self.stations = np.concatenate([[0.0], roads.length[arcs].cumsum()])
        self.start, self.goal = (self.stations[i] + place.along for i, place in (start, goal))
        self.turns: Floats = wrapped(np.diff(roads.heading[arcs]))  # into the next arc
        self.corners = (abs(self.turns) > TURN) & (roads.degree[roads.head[arcs[:-1]]] > 2)
        self._lane_ends = []  # at the starts, then the ends: the first lane, and the step to each
        for along in (np.zeros(len(arcs)), roads.length[arcs]):
            first, second = (
                roads.points(arcs, along, roads.lane_offset(arcs, along, lane)) for lane in (0, 1)
            )
            self._lane_ends.append((first, second - first))
        self._sections = list(self._split())
        self.changes: list[Change] = []
        self._entries = np.zeros(len(arcs))
        for section, entry, out, jump in self._choose(start, goal):
            self._entries[section.first : section.last + 1] = entry
            self.changes += self._moves(section, entry, out)
            if abs(jump) > 0.3:
                node, reach = self.stations[section.first], min(4 * abs(jump), 12.0)
                self.changes.append(Change(node - reach, node + reach, jump, 0))

    def lanes_at(self, stations: Floats, which: Indices) -> Floats:
        """Return the lane at each station, in fractions during a change. `which` are their arcs."""
        lanes: Floats = self._entries[which]
        ends = np.array([*(self.stations[each.first] for each in self._sections[1:]), math.inf])
        for start, end, _, count in self.changes:
            part = slice(*stations.searchsorted([start, ends[ends.searchsorted(start, "right")]]))
            lanes[part] += count * ease((stations[part] - start) / (end - start))
        return lanes

    def _centres(self, index: int, at_end: bool) -> Floats:
        """Return the middle of each lane, at one end of an arc of the way."""
        first, step = self._lane_ends[at_end]
        centres: Floats = (
            first[index] + step[index] * np.arange(self._roads.lanes[self._arcs[index]])[:, None]
        )
        return centres

    def _split(self) -> Iterator[Section]:
        roads, arcs = self._roads, self._arcs
        lanes, ((starts, _), (ends, _)) = roads.lanes[arcs], self._lane_ends
        gap, heading = starts[1:] - ends[:-1], roads.heading[arcs[1:]]
        aside = abs(gap[:, 1] * np.cos(heading) - gap[:, 0] * np.sin(heading))
        offset = (aside > 1.0) & (abs(self.turns) < TURN)
        breaks = np.flatnonzero((np.diff(lanes) != 0) | self.corners | offset).tolist()
        for first, last in zip(
            [0, *(b + 1 for b in breaks)], [*breaks, len(arcs) - 1], strict=True
        ):
            start = max(self.stations[first], self.start)
            end = min(self.stations[last + 1], self.goal)
            change = max(CHANGE_TIME * float(roads.speed_limit[arcs[last]]), MIN_CHANGE)
            yield Section(first, last, int(lanes[first]), start, end, change)

    def _choose(
        self, start: tuple[int, Place], goal: tuple[int, Place]
    ) -> Iterator[tuple[Section, int, int, float]]:
        """Yield each section, its first and last lane, and the sideways step into it (Viterbi)."""
        cost: Floats = np.zeros(1)
        history: list[tuple[Section, Indices, Indices, Floats]] = []
        for section in self._sections:
            lanes = np.arange(section.lanes)
            steps, penalty = self._links(section) if history else np.zeros((2, 1, section.lanes))
            entering = cost[:, None] + penalty
            if section.first <= start[0] <= section.last:
                entering[:, lanes != start[1].lane] = math.inf
            moved = abs(lanes[:, None] - lanes)
            haste = moved * section.change / max(section.end - section.start, 1e-3)
            leaving = entering.min(axis=0)[:, None] + moved * np.maximum(haste, 1.0)
            cost = leaving.min(axis=0) + OUTER_LANE_COST * abs(lanes - self._kerb_lane(section))
            if section.first <= goal[0] <= section.last:
                cost[lanes != goal[1].lane] = math.inf
            history.append((section, leaving.argmin(axis=0), entering.argmin(axis=0), steps))
        out = int(cost.argmin())
        for section, entry_for, before_for, steps in reversed(history):
            entry = int(entry_for[out])
            before = int(before_for[entry])
            yield section, entry, out, float(steps[before, entry])
            out = before

    def _links(self, section: Section) -> tuple[Floats, Floats]:
        """Return the sideways step and the cost from each earlier lane into each of its own."""
        ends, starts = self._centres(section.first - 1, True), self._centres(section.first, False)
        turn = self.turns[section.first - 1]
        if abs(turn) > TURN:  # from the lane on that side, into the lane on that side
            before, after = (
                np.arange(len(each))[:: 1 if turn > 0 else -1] for each in (ends, starts)
            )
            cost = WRONG_LANE_COST * before[:, None] + 2.0 * after
            return np.zeros((len(ends), len(starts))), cost
        heading = self._roads.heading[self._arcs[section.first]] - turn / 2
        steps = (starts - ends[:, None]) @ (-math.sin(heading), math.cos(heading), 0.0)
        return steps, JUMP_COST * (steps / 3.0) ** 2

    def _kerb_lane(self, section: Section) -> int:
        return 0 if self._roads.keep_left else section.lanes - 1

    def _moves(self, section: Section, entry: int, out: int) -> Iterator[Change]:
        arc, kerb = self._arcs[section.last], self._kerb_lane(section)
        width = 2 * self._roads.end_radius[arc] / self._roads.all_lanes[arc]
        start, end = section.start, section.end
        via_kerb = (abs(entry - kerb) + abs(out - kerb)) * section.change
        if entry != kerb and end - start > via_kerb + 2 * SETTLED + WORTH_RETURNING:
            begin, lanes = start + SETTLED, kerb - entry
            start, entry = begin + abs(lanes) * section.change, kerb
            yield Change(begin, start, -lanes * width, lanes)
        if (lanes := out - entry) and end > start:
            # In a short section the change is hurried, to be over before any queue at its end.
            length = min(
                abs(lanes) * section.change, max(HURRIED * (end - start), MIN_CHANGE), end - start
            )
            end -= min(end - start - length, 2 * SETTLED)
            yield Change(end - length, end, -lanes * width, lanes)
