"""The shortest legal sequence of arcs that this car can turn through.

SciPy's Dijkstra gives every node's distance to the goal, as if any turn could be made. With that
as its estimate, an A* over arcs looks only at the route itself and at ways round tight turns.
"""

import heapq
import itertools
import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.boxes import STOREY
from beampilot_core.errors import InputError
from beampilot_navigation.path import runs_along, wrapped
from beampilot_navigation.roads import RoadMap

REACH = 75.0  # m from a lane, within which the car finds its own way
IN_LANE = 2.2  # m from a lane's centre
OFF_ROAD_COST, POOR_ROAD_COST = 8.0, 10.0  # m of good road for a metre of each
SQUARE_TURN = 2.2  # rad that any car can turn at one corner, by using the width of the roads
# Between routes of one length these prefer the straighter, and keep the search from trying all.
TURN_COST, GREED = 0.05, 1.002
ROUND_A_BLOCK = 150.0  # m, at the least, to come back the other way along a road
TURNING_RUN = 2.0  # m of a run-up that a turning saves, since it needs no stop
OVERSHOOT = 25.0  # m past a goal across the road, to turn round in
MAX_ARCS_TRIED = 30_000
TURNING_ROOM, TURNING_ROUND = 5.0, 1e4  # m to a lane the other way; m off the road that it costs
GPS_TOLERANCE = 2.0  # m beyond a road's edge


class NoRouteError(InputError):
    pass


class Place(NamedTuple):
    """A point in a lane, and how far it is from the point that it stands for."""

    arc: int
    along: float
    lane: int
    miss: float


class Way(NamedTuple):
    arcs: list[int]
    start: Place
    goal: Place


class _Trail(NamedTuple):
    arc: int
    driven: float  # m, by the arc's end
    before: "_Trail | Place"


class Search:
    def __init__(self, roads: RoadMap) -> None:
        self._roads = roads
        self._cost: Floats = roads.length * (
            1 + POOR_ROAD_COST * (1 - roads.drivability.clip(0, 1))
        )
        # The graph is built by rows: the other ways add up the arcs that join the same two nodes.
        self._order = np.argsort(roads.head, kind="stable")
        self._rows = roads.head[self._order].searchsorted(np.arange(len(roads.names) + 1))
        self._columns = roads.tail[self._order].astype(np.int32)

    def find(
        self,
        request: msgs.RouteRequest,
        turning_radius: float,
        banned: Collection[int],
        facing: float | None = None,
    ) -> Way:
        """Return the way, or raise an `InputError` that says why there is none.

        `facing` is the heading to arrive with, if it is not that of the goal's own lane.
        """
        roads, cost = self._roads, self._cost
        goals = {place.arc: place for place in self._places(request.goal, facing, "the goal")}
        starts = self._places(request.start, request.heading, "the car")
        # Turning round in the road is the last resort, as out of a dead end.
        turned = self._places(request.start, request.heading + math.pi, "the car")
        starts += [
            place._replace(miss=TURNING_ROUND) for place in turned if place.miss < TURNING_ROOM
        ]
        if request.follow or banned:
            cost = np.where(self._along(request.follow), cost, np.inf)
            cost[list(banned)] = np.inf
        to_goal = self._estimates(cost, list(goals))

        # The estimate, a tie-break, the cost so far, the goal if it is reached, and the arcs.
        queue: list[tuple[float, int, float, Place | None, _Trail]] = []
        order = itertools.count()

        def enter(arc: int, along: float, spent: float, trail: _Trail | Place) -> None:
            driven = (trail.driven if isinstance(trail, _Trail) else 0.0) - along
            trail = _Trail(arc, driven + roads.length[arc], trail)
            if (goal := goals.get(arc)) and driven + goal.along >= request.run_up - 1.0:
                total = spent + goal.along - along + OFF_ROAD_COST * goal.miss
                heapq.heappush(queue, (total, next(order), total, goal, trail))
            spent += cost[arc] * (1 - along / roads.length[arc])
            if (estimate := spent + GREED * to_goal[roads.head[arc]]) < math.inf:
                heapq.heappush(queue, (estimate, next(order), spent, None, trail))

        for start in starts:
            enter(start.arc, start.along, OFF_ROAD_COST * start.miss, start)
        done: set[int] = set()
        while queue and len(done) < MAX_ARCS_TRIED:
            _, _, spent, goal, trail = heapq.heappop(queue)
            if goal:
                return _unwound(trail, goal)
            if trail.arc not in done:
                done.add(trail.arc)
                turns = list(self._turns(trail.arc, turning_radius))
                # The car may be too fast for any but the straightest.
                if trail.driven < request.run_up - TURNING_RUN:
                    turns = sorted(turns, key=lambda each: each[1])[:1]
                for arc, turn in turns:
                    enter(arc, 0.0, spent + TURN_COST * turn, trail)
        limit = " along the GPS route" if request.follow else ""
        raise NoRouteError(f"no legal route{limit} that this car can turn through reaches the goal")

    def turning_place(self, goal: msgs.Point) -> tuple[msgs.Point, float] | None:
        """Return a place past a goal on the other side of its road, and the heading there."""
        lane = min(self._places(goal, None, "the goal"), key=lambda place: place.miss)
        heading = float(self._roads.heading[lane.arc]) + math.pi
        past = msgs.Point(
            goal.x + OVERSHOOT * math.cos(heading), goal.y + OVERSHOOT * math.sin(heading), goal.z
        )
        place = min(self._places(past, heading, "the goal"), key=lambda place: place.miss)
        opposite = math.cos(self._roads.heading[place.arc] - heading) > 0
        return (past, heading) if opposite and place.miss < 2 * TURNING_ROOM else None

    def _estimates(self, cost: Floats, goals: list[int]) -> Floats:
        """Return each node's distance from the start of any of the goals' arcs."""
        roads, cost, count = self._roads, cost.copy(), len(self._roads.names)
        for goal in goals:  # whoever arrives by the other side of the road is not there yet
            arriving = self._order[self._rows[roads.tail[goal]] : self._rows[roads.tail[goal] + 1]]
            cost[arriving[roads.tail[arriving] == roads.head[goal]]] += ROUND_A_BLOCK
        backward = csr_matrix((cost[self._order], self._columns, self._rows), (count, count))
        distances: Floats = dijkstra(backward, indices=roads.tail[goals], min_only=True)
        return distances

    def _places(self, point: msgs.Point, heading: float | None, what: str) -> list[Place]:
        """Return the places in lanes that may stand for a point."""
        roads = self._roads
        arcs = roads.around(point.x, point.y, REACH)
        along, left, height = roads.place(arcs, point.x, point.y)
        within = along.clip(0.0, roads.length[arcs])
        lanes = roads.lane_at(arcs, within, left)
        miss = np.hypot(along - within, left - roads.lane_offset(arcs, within, lanes))
        if not len(arcs) or miss.min() > REACH:
            where = f"({point.x:.0f}, {point.y:.0f})"
            raise InputError(f"{what} at {where} is more than {REACH:.0f} m from any road")
        storeys = abs(height - point.z) / STOREY
        if heading is None:  # a goal clicked on a flat map has no true height
            rank = miss + 0.5 * storeys
        else:
            askew = wrapped(roads.heading[arcs] - heading) ** 2
            rank = miss + (4.0 if miss.min() < IN_LANE else 0.3) * askew + 50 * (storeys > 1)
        # In a lane, only that lane will do, or the goal could be reached against the traffic.
        slack = 0.5 if miss[rank.argmin()] < IN_LANE else 15.0
        chosen = np.flatnonzero((rank <= rank.min() + slack) & (miss <= REACH))
        return [Place(int(arcs[i]), within[i], int(lanes[i]), miss[i]) for i in chosen]

    def _along(self, line: list[msgs.Point]) -> NDArray[np.bool_]:
        """Return which arcs lie on a line; all of them, if there is no line."""
        roads = self._roads
        if not line:
            return np.ones(len(roads.length), bool)
        corners = np.array([(point.x, point.y) for point in line])
        runs = runs_along(*corners.T)
        stations = np.linspace(0.0, runs[-1], min(int(runs[-1]), 10**6) + 2)
        tree = KDTree(np.column_stack([np.interp(stations, runs, axis) for axis in corners.T]))
        middles, reach = (roads.start + roads.end)[:, :2] / 2, roads.start_radius + GPS_TOLERANCE
        on_line = tree.query(middles, distance_upper_bound=reach.max())[0] < reach
        for x, y in corners[[0, -1]]:  # the line covers only a part of its first and last arcs
            near = roads.around(x, y, GPS_TOLERANCE)
            along, left, _ = roads.place(near, x, y)
            on_line[near] |= (abs(left) < reach[near]) & (along > 0) & (along < roads.length[near])
        return np.asarray(on_line)

    def _turns(self, arc: int, turning_radius: float) -> Iterator[tuple[int, float]]:
        """Yield each arc that the car can turn into from this one, and the angle of the turn."""
        roads = self._roads
        for choice in roads.after(arc):
            turn = math.remainder(roads.heading[choice] - roads.heading[arc], math.tau)
            length, last = 0.0, choice
            # A U-turn is spread over several short arcs, and passes only if its radius does.
            while abs(turn) <= SQUARE_TURN + (1 - SQUARE_TURN / math.pi) * length / turning_radius:
                length += roads.length[last]
                if length > math.pi * turning_radius or len(onward := roads.after(last)) != 1:
                    yield choice, abs(turn)
                    break
                turn += math.remainder(roads.heading[onward[0]] - roads.heading[last], math.tau)
                last = onward[0]


def _unwound(trail: _Trail | Place, goal: Place) -> Way:
    arcs = []
    while not isinstance(trail, Place):
        arc, _, trail = trail
        arcs.append(arc)
    return Way(arcs[::-1], trail, goal)
