"""Shortest ways through a map, from road to road."""

import functools
import heapq
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from beampilot_simulator.opendrive.network import MapRoad

Way = tuple[MapRoad, int]  # a road, and a direction on it


class Leg(NamedTuple):
    road: MapRoad
    direction: int
    start: float
    end: float


class Route:
    def __init__(self, legs: Sequence[Leg]) -> None:
        self.legs = legs
        self.length = sum(abs(leg.end - leg.start) for leg in legs)
        ways = [way for way, _ in itertools.groupby((leg.road, leg.direction) for leg in legs)]
        self.roads = frozenset(road for road, _ in ways)
        # The next two ways after each. On a road that it takes twice, the first time counts.
        self.after = {ways[i]: ways[i + 1 : i + 3] for i in reversed(range(len(ways)))}

    def at(self, distance: float) -> tuple[MapRoad, int, float]:
        """Return the road, the direction and the s, this far along the route."""
        for leg in self.legs:
            length = abs(leg.end - leg.start)
            if distance <= length:
                return leg.road, leg.direction, leg.start + leg.direction * max(distance, 0.0)
            distance -= length
        return leg.road, leg.direction, leg.end


@functools.lru_cache(maxsize=256)
def reach(road: MapRoad, direction: int) -> dict[Way, tuple[float, Way]]:
    """Return the distance from a road's exit to the entry of each way, and the way before it."""
    found: dict[Way, tuple[float, Way]] = {}
    order = itertools.count()
    queue = [(0.0, next(order), (road, direction))]
    while queue:
        distance, _, way = heapq.heappop(queue)
        for link in way[0].links[way[1]]:
            onward = link.road, link.direction
            # Going against a junction's one-way roads would cut corners that nobody can drive.
            if onward not in found and not (link.road.in_junction and _one_way_against(*onward)):
                found[onward] = distance, way
                heapq.heappush(queue, (distance + link.road.length, next(order), onward))
    return found


def arrival(start: Way, s: float, goal: MapRoad, goal_s: float) -> tuple[float, int] | None:
    """Return the least distance ahead to a place, and the direction in which it is reached."""
    road, direction = start
    if road is goal and (goal_s - s) * direction >= 0:
        return abs(goal_s - s), direction
    found, rest = reach(road, direction), abs(road.exit(direction) - s)
    arrivals = [
        (rest + found[goal, way][0] + abs(goal_s - goal.exit(-way)), way)
        for way in (1, -1)
        if (goal, way) in found
    ]
    return min(arrivals, default=None)


def route_through(stops: Sequence[tuple[MapRoad, int, float]]) -> Route | None:
    """Return the shortest route through each (road, direction, s), if there is one.

    It sets off in the first stop's direction if it can. After that, directions are as it arrives.
    """
    for first in stops[0][1], -stops[0][1]:
        legs = [Leg(stops[0][0], first, stops[0][2], stops[0][2])]
        for road, _, s in stops[1:]:
            if not (more := _legs_between(legs[-1][:2], legs[-1].end, road, s)):
                break
            legs += more
        else:
            return Route(legs[1:] or legs)
    return None


def _legs_between(start: Way, s: float, goal: MapRoad, goal_s: float) -> list[Leg] | None:
    """Return the shortest way ahead to a place, if there is one."""
    road, direction = start
    if not (arrived := arrival(start, s, goal, goal_s)):
        return None
    if road is goal and (goal_s - s) * direction >= 0:
        return [Leg(road, direction, s, goal_s)]
    found, way = reach(road, direction), (goal, arrived[1])
    legs = [Leg(*way, goal.exit(-way[1]), goal_s)]
    while (way := found[way][1]) != start:
        legs.append(Leg(*way, way[0].exit(-way[1]), way[0].exit(way[1])))
    return [Leg(road, direction, s, road.exit(direction)), *reversed(legs)]


def _one_way_against(road: MapRoad, direction: int) -> bool:
    lanes = road.sections[0].lanes
    return {road.flow(n) for n, lane in lanes.items() if lane.driving} == {-direction}
