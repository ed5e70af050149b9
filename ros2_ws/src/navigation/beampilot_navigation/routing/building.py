"""Build the message for a way: its smooth path, and what the navigator must know along it."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_navigation.car import Car
from beampilot_navigation.path import BEHIND, Path, ease, runs_along
from beampilot_navigation.roads import Indices, RoadMap
from beampilot_navigation.routing.lanes import TURN, LanePlan
from beampilot_navigation.routing.search import IN_LANE, Way
from beampilot_navigation.routing.smoothing import smooth

BEYOND = 40.0  # m of path after the goal
ASIDE = 0.5  # m from the lane's centre, from which pulling in is signalled
MAX_STRAY = 0.6  # of the turning radius; rounding a square corner takes 0.41, and some to steer in
PULL_IN = 25.0  # m over which the path moves aside to meet the goal
TURN_IN, MAX_TURN_IN = 3.5, 12.0  # m short of a goal for each m that it lies off the road; m
SIGNAL_TURN, SIGNAL_CHANGE = 35.0, 20.0  # m of signalling beforehand
TURN_LENGTH = 35.0  # m from where roads part, within which a turn is made


class TooTightError(Exception):
    """The car cannot keep to the road on one of the way's arcs."""

    def __init__(self, arc: int) -> None:
        self.arc = arc


def build(roads: RoadMap, way: Way, request: msgs.RouteRequest, car: Car) -> msgs.Route:
    behind = _straight_on(roads, way.arcs[0], roads.before, BEHIND - way.start.along)[::-1]
    beyond = _straight_on(roads, way.arcs[-1], roads.after, BEYOND)
    arcs = np.array([*behind, *way.arcs, *beyond])
    first, last = len(behind), len(behind) + len(way.arcs) - 1
    plan = LanePlan(roads, arcs, (first, way.start), (last, way.goal))

    # `middle` is the station along the road's middle, for each point of the path.
    middle, points, trust = _lane_line(roads, arcs, plan, car)
    line, strayed = smooth(points, trust, car.max_curvature)
    driven = (middle > plan.start + car.length) & (middle < plan.goal)
    if (tight := np.flatnonzero(driven & (strayed > MAX_STRAY / car.max_curvature))).size:
        raise TooTightError(int(arcs[_which(plan, middle[tight[len(tight) // 2]][None])[0]]))
    # That line is for the car's middle. The rear axle runs inside it.
    line = line.shifted(car.centre**2 * line.curvature / 2)
    middle, x, y, z = _evenly(np.column_stack([line.x, line.y, line.z]), middle)
    path, stations = Path.through(x, y, z), np.arange(float(len(x)))

    def station_of(along_middle: Floats | float) -> Floats:
        return np.asarray(np.interp(along_middle, middle, stations))

    start, _, _ = path.locate(request.start.x, request.start.y, float(station_of(plan.start)))
    end, aside = _arrival(path, request.goal, float(station_of(plan.goal)), car)
    leaves_road = abs(aside) > IN_LANE or abs(end + car.centre - station_of(plan.goal)) > IN_LANE
    if leaves_road:
        end = float(station_of(plan.goal)) - min(TURN_IN * abs(aside), MAX_TURN_IN) - car.centre
    else:
        pull_in = aside * ease((stations - end + 2.0) / PULL_IN + 1)
        path = path.shifted(pull_in)

    which = _which(plan, middle)
    here, lanes = arcs[which], plan.lanes_at(middle, which).round()
    route = msgs.Route(request.id, "", start - car.centre, end, bool(leaves_road))
    route.x, route.y, route.z = (np.asarray(each, np.float64) for each in (path.x, path.y, path.z))
    route.speed_limit = roads.speed_limit[here].astype(np.float64)
    route.lane_width = 2 * roads.radius(here, middle - plan.stations[which]) / roads.all_lanes[here]
    route.lanes_left = lanes.astype(np.int8)
    route.lanes_right = (roads.lanes[here] - 1 - lanes).astype(np.int8)
    route.from_node, route.to_node = roads.names[roads.tail[arcs]], roads.names[roads.head[arcs]]
    route.edge_stations = station_of(plan.stations[:-1]).astype(np.float64)
    route.drift, route.blinker = np.zeros(len(x)), np.zeros(len(x), np.int8)
    for change in plan.changes:
        begin, finish = station_of(np.array([change.start, change.end]))
        share = ease((stations[int(begin) :] - begin) / max(finish - begin, 1.0))
        route.drift[int(begin) :] += change.left * share
        if abs(change.left) > 1.5:
            signalled = slice(max(int(begin - SIGNAL_CHANGE), 0), int(finish) + 1)
            route.blinker[signalled] = np.sign(change.left)
    if not leaves_road and abs(aside) > ASIDE:
        route.drift += pull_in
        signalled = slice(path.index(end - PULL_IN - SIGNAL_CHANGE), path.index(end) + 2)
        route.blinker[signalled] = np.sign(aside)
    _mark_junctions(route, roads, arcs, path, plan.corners)
    return route


def _straight_on(
    roads: RoadMap, arc: int, onward: Callable[[int], list[int]], length: float
) -> list[int]:
    """Return the straightest arcs that go on from one, for at least `length` if they can."""
    arcs = []
    while length > 0 and (choices := onward(arc)):
        bends = [
            abs(math.remainder(roads.heading[c] - roads.heading[arc], math.tau)) for c in choices
        ]
        if min(bends) > TURN:
            break
        arc = choices[bends.index(min(bends))]
        arcs.append(arc)
        length -= max(roads.length[arc], 1.0)
    return arcs


def _which(plan: LanePlan, stations: Floats) -> Indices:
    which: Indices = plan.stations[1:-1].searchsorted(stations, "right")
    return which


def _lane_line(
    roads: RoadMap, arcs: Indices, plan: LanePlan, car: Car
) -> tuple[Floats, Floats, Floats]:
    """Return the chosen lanes' centre a point a metre: its stations, points and trust."""
    # It runs on past the ends of the roads, if it has to.
    middle = np.arange(plan.start - BEHIND, plan.goal + BEYOND, 0.5)
    which = _which(plan, middle)
    along = middle - plan.stations[which]
    left = roads.lane_offset(arcs[which], along, plan.lanes_at(middle, which))
    points = roads.points(arcs[which], along, left)

    # Lanes overlap inside a corner and stop short outside it, so corners are left to the smoother.
    nodes, turns = plan.stations[1:-1], plan.turns
    inside = np.interp(nodes, middle, left) * np.sign(turns)
    tightest = inside + 1.15 / car.max_curvature  # toward the kerb, to cut its corner the least
    wide = np.where(inside > 0, tightest, np.maximum(tightest, roads.end_radius[arcs[:-1]] + 3.0))
    # A bend that is drawn with many short arcs has its own shape; one sharp node has none.
    coarse = np.minimum(roads.length[arcs[:-1]], roads.length[arcs[1:]]) > wide
    cut = np.where(
        plan.corners | coarse & (abs(turns) > TURN), wide, np.maximum(inside, 0.0)
    ) * np.tan(abs(turns).clip(0, 2.2) / 2)
    steps = np.array([change[:2] for change in plan.changes if not change.lanes]).reshape(-1, 2)
    depth = np.zeros(len(middle) + 1)
    np.add.at(depth, middle.searchsorted(np.concatenate([nodes - cut, steps[:, 0]])), 1)
    np.add.at(depth, middle.searchsorted(np.concatenate([nodes + cut, steps[:, 1]])), -1)
    kept = depth.cumsum()[:-1] == 0
    kept[:2] = kept[-2:] = True
    stations, x, y, z = _evenly(points[kept], middle[kept])
    trust = np.interp(stations, middle, kept.astype(float))
    return stations, np.column_stack([x, y, z]), trust


def _evenly(points: Floats, values: Floats) -> list[Floats]:
    """Return `values`, x, y and z at every metre along a line."""
    runs = runs_along(points[:, 0], points[:, 1])
    return [np.interp(np.arange(0.0, runs[-1]), runs, column) for column in (values, *points.T)]


def _arrival(path: Path, goal: msgs.Point, near: float, car: Car) -> tuple[float, float]:
    """Return the station and the offset that put the car's middle on the goal."""
    station, aside, heading = path.locate(goal.x, goal.y, near)
    for _ in range(3):
        x, y = goal.x - car.centre * math.cos(heading), goal.y - car.centre * math.sin(heading)
        station, aside, heading = path.locate(x, y, station)
    return station, aside


def _mark_junctions(
    route: msgs.Route, roads: RoadMap, arcs: Indices, path: Path, corners: NDArray[np.bool_]
) -> None:
    """Fill in the junctions, and signal at those where the car takes a turning."""
    entering = np.flatnonzero(roads.degree[roads.tail[arcs[1:]]] > 2) + 1
    route.junctions = route.edge_stations[entering]
    route.turns = np.zeros(len(entering), np.int8)
    nexts = np.append(route.junctions[1:], math.inf)
    for number, (index, station) in enumerate(zip(entering, route.junctions, strict=True)):
        # Two-way roads meet at the turn's middle. One-way links part at its start, and join later.
        meeting = roads.lanes[arcs[index]] < roads.all_lanes[arcs[index]] or corners[index - 1]
        if not meeting and len(roads.after(arcs[index - 1])) < 2:
            continue
        begin = station - 10.0 * meeting
        finish = station + 10.0 if meeting else min(station + TURN_LENGTH, nexts[number] + 2.0)
        turn = path.heading[path.index(finish)] - path.heading[path.index(begin)]
        if abs(turn) > TURN and station < route.end:
            route.turns[number] = np.sign(turn)
            route.blinker[path.index(begin - SIGNAL_TURN) : path.index(finish)] = np.sign(turn)
