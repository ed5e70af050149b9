"""Routes that a given car can drive, for choosing a trip's ends and for scoring it."""

import math
import random
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from beampilot_core.arrays import Floats
from beampilot_core.errors import InputError
from beampilot_simulator.town.network import Lane, Network
from beampilot_simulator.vehicles import VehicleSpec

SPARE_LOCK = 1.15  # a turn needs this much more room than the car's tightest circle
LANE_CHANGE = 25.0  # m of street that one takes
JUNCTION_CLEARANCE = 12.0  # m from a bumper at either end of a trip
STRAIGHT = 0.2  # rad that the lane may turn by, around a car at either end
TOLERANCE = 0.05  # of the distance asked for
STARTS_TRIED = 40


class Spot(NamedTuple):
    """A place in a lane's centre."""

    lane: Lane
    along: float


class Routes:
    """Shortest ways from lane to lane, with no U-turn and no turn that is too tight."""

    def __init__(self, network: Network, spec: VehicleSpec) -> None:
        self._network, self._spec = network, spec
        self._lanes = list(network.lanes.values())
        self._numbers = {lane: number for number, lane in enumerate(self._lanes)}
        circle = math.hypot(spec.wheelbase / math.tan(spec.max_wheel_angle), spec.rear_axle)
        self._tightest = SPARE_LOCK * circle
        # From the start of one lane to the start of another.
        steps: dict[tuple[int, int], float] = {}
        for link in network.links:
            street = network.streets[link.source.street]
            if not link.u_turn and min(link.radius, street.radius) >= self._tightest:
                for lane in street.lanes:
                    changes = abs(lane.index - link.source.index)
                    if changes * LANE_CHANGE <= lane.line.length:
                        ends = self._numbers[lane], self._numbers[link.target]
                        length = link.source.line.length + link.line.length
                        steps[ends] = min(length, steps.get(ends, math.inf))
        rows, columns = np.array(list(steps), int).reshape(-1, 2).T
        shape = len(self._lanes), len(self._lanes)
        self._steps = coo_matrix((list(steps.values()), (rows, columns)), shape, float).tocsr()

    def choose_ends(
        self, distance: float, seed: str, start: Spot | None = None
    ) -> tuple[Spot, Spot]:
        """Return a start and a goal about `distance` apart by road, or as far as can be."""
        choose = random.Random(seed)
        starts, goals = self._spots(starting=True), self._spots(starting=False)
        tried = [start] if start else choose.sample(starts, min(len(starts), STARTS_TRIED))
        streets = np.array([goal.lane.street for goal in goals])
        along = np.array([goal.along for goal in goals])
        numbers = [self._numbers[goal.lane] for goal in goals]
        best, best_miss = None, math.inf
        for origin in tried if goals else ():
            lengths = dijkstra(self._steps, indices=self._numbers[origin.lane])[numbers]
            lengths[streets == origin.lane.street] = 0.0
            lengths += along - origin.along
            misses = np.where(lengths > 0, np.abs(lengths - distance), math.inf)
            if (fitting := np.flatnonzero(misses <= TOLERANCE * distance)).size:
                return origin, goals[choose.choice(fitting.tolist())]
            if misses.min() < best_miss:
                best, best_miss = (origin, goals[misses.argmin()]), misses.min()
        if best is None:
            raise InputError("trip.distance: the map has no road long enough for a trip")
        return best

    def remaining(self, goal: Spot) -> dict[Lane, float]:
        """Return the distance to a goal from each lane's start; infinite if there is no way."""
        lengths, _ = self._toward(goal)
        return dict(zip(self._lanes, (lengths + goal.along).tolist(), strict=True))

    def streets(self, start: Spot, goal: Spot) -> list[str]:
        """Return the streets of the shortest route; only the first if there is none."""
        _, following = self._toward(goal)
        route = [self._numbers[start.lane]]
        while following[route[-1]] >= 0:
            route.append(following[route[-1]])
        return [self._lanes[number].street for number in route]

    def _toward(self, goal: Spot) -> tuple[Floats, list[int]]:
        ends = [self._numbers[lane] for lane in self._network.streets[goal.lane.street].lanes]
        lengths, following, _ = dijkstra(
            self._steps.T, indices=ends, min_only=True, return_predecessors=True
        )
        return lengths, following.tolist()

    def _spots(self, starting: bool) -> list[Spot]:
        """Return places at the kerb, with room to reach any lane after a start or before a goal."""
        spots = []
        half = self._spec.length / 2
        for street in self._network.streets.values():
            lane, room = street.lanes[0], (len(street.lanes) - 1) * LANE_CHANGE
            first = JUNCTION_CLEARANCE + half + (0.0 if starting else room)
            last = lane.line.length - JUNCTION_CLEARANCE - half - (room if starting else 0.0)
            if first <= last and street.radius >= self._tightest:
                along = np.arange(first, last, 5.0)
                before, after = (lane.line.headings_at(along + d) for d in (-3 * half, 2 * half))
                spots += [Spot(lane, at) for at in along[abs(after - before) < STRAIGHT].tolist()]
        return spots
