"""Where other lanes cross or join the route. It is found from geometry: the map names no junctions."""

import functools
import heapq
import math
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_navigation.car import Car
from beampilot_navigation.path import Path
from beampilot_navigation.roads import STOREY, Indices, RoadMap

PIECE = 30  # m of route that is looked at in one go
# m from a lane's centre that its vehicles may reach: along our car, and across it.
REACH_ALONG, REACH_ACROSS = 1.1, 1.3
APPROACH = 110.0  # m from which a vehicle may be on its way to a crossing


class Crossing(NamedTuple):
    """The overlap of one arc's lanes with our car's sweep."""

    begin: float  # m along the arc
    end: float
    enter: int  # our rear axle's station
    leave: int
    merges: bool


class Crossings:
    """`by_arc` and `busy` cover the route as far as `look` has got."""

    def __init__(self, roads: RoadMap, route: msgs.Route, path: Path, car: Car) -> None:
        self.roads, self._path, self._car = roads, path, car
        edges = list(zip(route.from_node.tolist(), route.to_node.tolist(), strict=True))
        self._ours, self._backward = set(edges), {(to, start) for start, to in edges}
        self.busy = np.zeros(len(path.x), bool)
        self.by_arc: dict[int, list[Crossing]] = {}
        self.local: Indices = np.zeros(0, np.intp)  # the arcs that such vehicles may be on
        self._looked = 0
        self.downstream = functools.lru_cache(512)(self._downstream)

    def look(self, station: float, distance: float) -> None:
        """Take in one more piece of the route, if the car is within `distance` of it."""
        first = max(self._looked, int(station) - 5, 0)
        if first > station + distance or first >= len(self.busy):
            return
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
        foreign = near[[key not in self._ours and key not in self._backward for key in keys]]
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

        boxes, cos, sin = (
            car.boxes(piece.x, piece.y, piece.heading),
            np.cos(piece.heading),
            np.sin(piece.heading),
        )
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
            self.by_arc.setdefault(arc, []).append(crossing)

    def is_ours(self, arc: int) -> bool:
        return self.roads.key(arc) in self._ours

    def _downstream(self, arc: int) -> dict[int, tuple[float, int]]:
        """Return the arcs that one leads to, each with the distance to its start and the arc before."""
        roads = self.roads
        found: dict[int, tuple[float, int]] = {}
        queue = [(0.0, arc, -1)]
        while queue:
            distance, each, before = heapq.heappop(queue)
            if each in found or (before >= 0 and self.is_ours(each)):
                continue
            found[each] = distance, before
            if (distance := distance + float(roads.length[each])) < APPROACH + roads.length[arc]:
                for onward in roads.after(each):
                    heapq.heappush(queue, (distance, onward, each))
        return found

    def span(self, station: int) -> tuple[int, int]:
        """Return the first and last station of the junction that holds one."""
        busy, first, last = self.busy, station, station
        while first > 0 and busy[max(first - 2, 0) : first].any():
            first -= 1
        while busy[last + 1 : last + 3].any():
            last += 1
        return first, last
