"""A scenario's `map` as a world."""

import functools
import math

import numpy as np
import shapely

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.errors import InputError
from beampilot_core.msgs import TrafficSignal
from beampilot_core.numeric import clamp
from beampilot_simulator.body import Body
from beampilot_simulator.ego import EgoCar
from beampilot_simulator.road import Road
from beampilot_simulator.scenario import Scenario
from beampilot_simulator.solids import GUTTER, Surfaces
from beampilot_simulator.town.corridor import AlongRoad, corridor
from beampilot_simulator.town.footing import Footing, TownLanes
from beampilot_simulator.town.locator import LEVEL, Locator, Match
from beampilot_simulator.town.maps import load_map
from beampilot_simulator.town.network import Lane
from beampilot_simulator.town.routes import Routes, Spot
from beampilot_simulator.town.stop_lines import StopLines
from beampilot_simulator.town.town import Town, Visit
from beampilot_simulator.trip import Place, Point, Trip, check_near_road
from beampilot_simulator.world import World, block, place_by_gap

SIGNAL_RANGE = 200.0  # m
DRIVEWAY = 12.0  # m kept free of buildings around the way to a place off the road
START_SPACING = 30.0  # m between the taxis of a fleet
STARTS_TRIED = 100
# Where the lanes of one movement have different lights, the first of these is reported.
_STRICTEST = (
    *(TrafficSignal.RED, TrafficSignal.YELLOW, TrafficSignal.STOP_SIGN),
    *(TrafficSignal.GIVE_WAY, TrafficSignal.GO),
)


def make_town(scenario: Scenario) -> Town:
    assert scenario.map is not None
    return Town(
        load_map(scenario.map, scenario.keep), scenario.traffic, scenario.seed, scenario.road_users
    )


class TownWorld(World):
    def __init__(self, scenario: Scenario, town: Town) -> None:
        self.town, self._map = town, town.map
        network, trip = town.map.network, scenario.trip
        self._lane_finder, locator = Locator(network, lanes_only=True), Locator(network)
        self._ground = Surfaces(town.map.landscape.ground())
        self._driveways: list[shapely.LineString] = []

        self.routes = Routes(network, scenario.vehicle)
        if trip:
            self.start, self.goal = self._ends(scenario, trip)
        else:
            self.start = self.goal = self._spot(scenario.ego.at or (), "ego.at")
        self._on_trip = trip is not None
        pose = self.start.lane.line.pose(self.start.along)
        self._footing = Footing(locator, self._ground, locator.match(pose[:3], pose[3]))
        self.car = EgoCar(scenario, self._footing, pose)
        by_gap = any(obstacle.gap is not None for obstacle in scenario.obstacles)
        self.traffic = Visit(town, self.car.body)
        if scenario.actors or by_gap or not trip:
            self.traffic = AlongRoad(self.traffic, scenario.actors, self.road, self.car.body)
            town.actors = self.traffic.actors
        self.lanes = TownLanes(network, self._footing, self.car.spec)

        goal = self.goal.lane.line.pose(self.goal.along)[:3]
        self.stops = [self._destination(at, "a stop") for at in (trip.stops if trip else ())]
        if trip:
            self.stops.append(self._destination(trip.to, "trip.to") if trip.to else goal)
        self.stations = [self._destination(at, "a fuel station") for at in scenario.fuel.stations]
        self.buildings, self.obstacles = self._buildings(), []
        for index, obstacle in enumerate(scenario.obstacles):
            if obstacle.at is None:
                lane = self.road.at(*place_by_gap(index, obstacle, self.road, self.car.body))
                point = lane.x, lane.y, lane.z
            else:
                point, match = self._find(obstacle.at, f"obstacles[{index}].at")
                lane = match.point
            self.obstacles.append(block(index, obstacle, point, lane))
        town.obstacles = self.obstacles

        self._stop_lines = StopLines(network, locator, town.action)
        self._entries = np.reshape([e.position for e in town.map.graph.governed], (-1, 3))
        self._remaining = self.routes.remaining(self.goal)
        self._route_length = self._least_left = self._left(self._footing.match)

    @functools.cached_property
    def road(self) -> Road:
        streets = self.routes.streets(self.start, self.goal) if self._on_trip else []
        return corridor(self._map.network, self.start, streets)

    def ended(self) -> bool:
        return not self._on_trip and self.car.body.station >= self.road.length

    def open(self) -> None:
        self.town.open()
        self.town.advance(0.0)

    def close(self) -> None:
        self.town.close()

    def roads(self) -> msgs.RoadGraph:
        return self._map.graph.message

    def ground(self) -> Floats:
        return self._map.landscape.ground()

    def signals(self) -> list[TrafficSignal]:
        ego, signals = self.car.body, []
        distances = np.hypot(self._entries[:, 0] - ego.x, self._entries[:, 1] - ego.y)
        for index in np.flatnonzero(distances < SIGNAL_RANGE).tolist():
            entry = self._map.graph.governed[index]
            action = min(map(self.town.action, entry.links), key=_STRICTEST.index)
            (first, second), (x, y, z) = entry.nodes, entry.position
            signals.append(TrafficSignal(first, second, x, y, z, action))
        return signals

    def watch(self) -> None:
        self._stop_lines.add(self.car.body)
        self._least_left = min(self._least_left, self._left(self._footing.match))

    def violations(self) -> tuple[int, int]:
        count = self._stop_lines.count
        return count(TrafficSignal.RED), count(TrafficSignal.STOP_SIGN)

    def completion(self) -> float:
        if not 0 < self._route_length < math.inf:
            return 0.0
        return clamp(1 - self._least_left / self._route_length, 0.0, 1.0)

    def _left(self, match: Match) -> float:
        """Return the length of the shortest route to the goal; infinite from inside a junction."""
        if not isinstance(match.track, Lane):
            return math.inf
        left = self._remaining[match.track] - match.along
        return left if left >= 0 else math.inf

    def _ends(self, scenario: Scenario, trip: Trip) -> tuple[Spot, Spot]:
        others = [(guest.body.x, guest.body.y) for guest in self.town.guests]
        start = self._spot(trip.from_, "trip.from") if trip.from_ else None
        for attempt in range(STARTS_TRIED):
            if start and trip.to:
                ends = start, self._spot(trip.to, "trip.to")
            else:
                seed = f"trip {scenario.seed} {len(others)} {attempt}"
                ends = self.routes.choose_ends(trip.distance or 0.0, seed, start)
            # A taxi that starts or parks on another's spot would never let it finish.
            places = [end.lane.line.pose(end.along)[:2] for end in ends]
            taken = [*others, *self.town.goals]
            if all(math.dist(a, b) > START_SPACING for a in places for b in taken):
                self.town.goals.append(places[1])
                return ends
        raise InputError(f"the map has no room for the trips of {len(others) + 1} taxis")

    def _spot(self, place: Place, where: str) -> Spot:
        match = self._nearest(self._map.in_map_frame(place), where)
        assert isinstance(match.track, Lane)
        return Spot(match.track, match.along)

    def _nearest(self, place: Place, where: str) -> Match:
        match = self._lane_finder.match(place)
        check_near_road(match.miss, where)
        return match

    def _find(self, place: Place, where: str) -> tuple[Point, Match]:
        """Return a place of the scenario's on the ground, and the nearest lane."""
        place = self._map.in_map_frame(place)
        match = self._nearest(place, where)
        x, y, z = place[0], place[1], match.point.z
        if match.off_road > GUTTER:
            z = self._footing.height(x, y, z + LEVEL)
        return (x, y, z), match

    def _destination(self, place: Place, where: str) -> Point:
        point, match = self._find(place, where)
        if match.off_road > GUTTER:
            self._driveways.append(shapely.LineString([point[:2], match.point[:2]]))
        return point

    def _buildings(self) -> list[Body]:
        buildings = self._map.landscape.buildings
        if not self._driveways or not buildings:
            return list(buildings)
        outlines = shapely.polygons([building.corners() for building in buildings])
        in_the_way = shapely.dwithin(shapely.MultiLineString(self._driveways), outlines, DRIVEWAY)
        return [b for b, blocked in zip(buildings, in_the_way, strict=True) if not blocked]
