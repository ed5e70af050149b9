"""Where other lanes cross or join the route, from geometry alone: the map names no junctions."""

import functools
import heapq
import math
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.boxes import STOREY
from beampilot_navigation.car import Car
from beampilot_navigation.path import BEHIND, Path
from beampilot_navigation.roads import Indices, Key, RoadMap

PIECE = 30  # m of route that is looked at in one go
# m from a lane's centre that its vehicles may reach: along our car, and across it.
REACH_ALONG, REACH_ACROSS = 1.1, 1.3
U_TURN = -0.7  # the cosine of a turn
LONGEST = 150  # m of one junction
APPROACH = 100.0  # m from which a vehicle may be on its way to a crossing


class Crossing(NamedTuple):
    """The overlap of one arc's lanes with our car's sweep."""

    begin: float  # m along the arc
    end: float
    enter: int  # our rear axle's station
    leave: int
    merges: bool

    def joined(self, other: "Crossing") -> "Crossing":
        begin, end = min(self.begin, other.begin), max(self.end, other.end)
        return Crossing(
            begin, end, min(self.enter, other.enter), max(self.leave, other.leave), other.merges
        )


class Meeting(NamedTuple):
    """One way by which a vehicle on some arc could come to cross us."""

    crossing: Crossing  # measured from the start of that arc
    edges: frozenset[Key]  # on the way, for their signals
    speed_limit: float
    u_turn: float  # m to where the way has turned right round; 0 if it does not
    first: int  # the junction's first and last station
    last: int


class Crossings:
    """`busy` marks the stations at which we are in another lane's way, as far as `look` has got."""

    def __init__(self, roads: RoadMap, route: msgs.Route, path: Path, car: Car) -> None:
        self.roads, self._path, self._car = roads, path, car
        self._edges = list(zip(route.from_node.tolist(), route.to_node.tolist(), strict=True))
        self._edge_stations = route.edge_stations
        self._ours: set[Key] = set()
        self.busy = np.zeros(len(path.x), bool)
        self.by_arc: dict[int, list[Crossing]] = {}
        self.local: Indices = np.zeros(0, np.intp)  # the arcs that such vehicles may be on
        self._looked = 0
        self._downstream = functools.lru_cache(512)(self._search)
        self.meetings = functools.cache(self._meetings)

    def look(self, station: float, distance: float) -> None:
        """Take in one more piece of the route, if the car is within `distance` of it."""
        first = max(self._looked, int(station) - 5, 0)
        if first > station + distance or first >= len(self.busy):
            return
        # Only the edges hereabouts are ours: a route may cross itself, on its way round a block.
        low, high = self._edge_stations.searchsorted([station - BEHIND, first + 2 * PIECE])
        self._ours = set(self._edges[max(int(low) - 1, 0) : int(high)])
        self._downstream.cache_clear()
        self.meetings.cache_clear()
        self._looked, piece = first + PIECE, self._path[first : first + PIECE]
        self.by_arc = {
            arc: ahead
            for arc, crossings in self.by_arc.items()
            if (ahead := [each for each in crossings if each.leave > station])
        }
        here, middle = self._path.index(station + distance / 2), len(piece.x) // 2
        self.local = self.roads.around(
            self._path.x[here], self._path.y[here], APPROACH + distance / 2
        )
        near = self.roads.around(piece.x[middle], piece.y[middle], PIECE / 2 + self._car.nose + 2.0)
        keys = map(self.roads.key, near)
        foreign = near[[key not in self._ours and key[::-1] not in self._ours for key in keys]]
        if len(foreign):
            self._overlap(foreign, piece, first)

    def _overlap(self, arcs: Indices, piece: Path, first: int) -> None:
        roads, car, middle = self.roads, self._car, len(piece.x) // 2
        # A point a metre in every lane, over the part of each arc that is near.
        centre, _, _ = roads.place(arcs, piece.x[middle], piece.y[middle])
        low, high = ((centre + side * PIECE).clip(0.0, roads.length[arcs]) for side in (-1, 1))
        counts = np.ceil(high - low).astype(np.intp) + 1
        sizes = counts * roads.lanes[arcs]
        owner = np.repeat(np.arange(len(arcs)), sizes)
        lane, step = np.divmod(
            np.arange(sizes.sum()) - (sizes.cumsum() - sizes)[owner], counts[owner]
        )
        along, on = np.minimum(low[owner] + step, high[owner]), arcs[owner]
        x, y, z = roads.points(on, along, roads.lane_offset(on, along, lane)).T[:, :, None]

        boxes = car.boxes(piece.x, piece.y, piece.heading)
        cos, sin = np.cos(piece.heading), np.sin(piece.heading)
        east, north = x - boxes.x, y - boxes.y
        touching = abs(east * cos + north * sin) < car.length / 2 + REACH_ALONG
        touching &= abs(north * cos - east * sin) < car.width / 2 + REACH_ACROSS
        touching &= abs(z - piece.z) < STOREY
        self.busy[first : first + PIECE] = touching.any(axis=0)
        hit = touching.any(axis=1)
        for arc in np.unique(on[hit]).tolist():
            rows = hit & (on == arc)
            stations, span = np.flatnonzero(touching[rows].any(axis=0)).tolist(), along[rows]
            merges = math.cos(roads.heading[arc] - piece.heading[stations[-1]]) > 0.8
            crossing = Crossing(
                float(span.min()),
                float(span.max()),
                first + stations[0],
                first + stations[-1] + 1,
                merges,
            )
            known = self.by_arc.setdefault(arc, [])
            if known and crossing.enter <= known[-1].leave:  # it goes on from the last piece
                crossing = known.pop().joined(crossing)
            known.append(crossing)

    def _meetings(self, arc: int) -> list[Meeting]:
        """Return how a vehicle on an arc could meet us, the nearest along our route first."""
        roads, downstream = self.roads, self._downstream(arc)
        found: dict[tuple[int, int], Crossing] = {}
        continued = set()
        for target in sorted(downstream.keys() & self.by_arc.keys(), key=downstream.__getitem__):
            distance, before = downstream[target]
            for number, each in enumerate(self.by_arc[target]):
                crossing = each._replace(begin=distance + each.begin, end=distance + each.end)
                # A lane through a junction is many short arcs, and one crossing.
                if (last := found.get((before, number))) and crossing.begin - last.end < 1.5:
                    crossing = last.joined(crossing)
                    continued.add((before, number))
                found[target, number] = crossing
        meetings = []
        for (target, number), crossing in found.items():
            if (target, number) not in continued:
                limit, edges, u_turn = roads.speed_limit.item(target), [], 0.0
                while target >= 0:
                    edges.append(roads.key(target))
                    distance, before = downstream[target]
                    if math.cos(roads.heading.item(target) - roads.heading.item(arc)) < U_TURN:
                        u_turn = distance
                    target = before
                junction = self.span(crossing.enter)
                meetings.append(Meeting(crossing, frozenset(edges), limit, u_turn, *junction))
        return sorted(meetings, key=lambda meeting: meeting.crossing.enter)

    def _search(self, arc: int) -> dict[int, tuple[float, int]]:
        """Return the arcs that one leads to, each with the distance to it and the arc before."""
        roads, reach = self.roads, APPROACH + self.roads.length.item(arc)
        found: dict[int, tuple[float, int]] = {}
        queue = [(0.0, arc, -1)]
        while queue:
            distance, each, before = heapq.heappop(queue)
            if each in found or (before >= 0 and roads.key(each) in self._ours):
                continue
            found[each] = distance, before
            if (distance := distance + roads.length.item(each)) < reach:
                for onward in roads.after(each):
                    heapq.heappush(queue, (distance, onward, each))
        return found

    def span(self, station: int) -> tuple[int, int]:
        """Return the first and last station of the junction that holds one."""
        low, high = max(station - LONGEST, 0), station + LONGEST
        marks = self.busy[low:high].tobytes()
        before, after = marks.rfind(b"\0\0", 0, station - low), marks.find(b"\0\0", station - low)
        first, end = before + 2 if before >= 0 else 0, after if after >= 0 else len(marks)
        return low + first, low + end - 1
