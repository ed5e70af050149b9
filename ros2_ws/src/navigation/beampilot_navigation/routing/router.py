"""The router node."""

import dataclasses

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, Health, on
from beampilot_core.errors import InputError
from beampilot_navigation.car import Car
from beampilot_navigation.roads import RoadMap
from beampilot_navigation.routing.building import TooTightError, build
from beampilot_navigation.routing.search import NoRouteError, Search

MAX_TRIES = 8  # ways that turn out to have a corner too tight for the car


class Router(Daemon):
    """Finds the shortest legal route that the car can turn through, and lays a path in its lanes.

    It is a node of its own so that a long search never delays the car.
    """

    name = "router"
    reads = (topics.VEHICLE_INFO,)
    writes = (topics.ROUTE,)
    slow = True

    def __init__(self, settings: None = None) -> None:
        super().__init__(settings)
        self._map: tuple[RoadMap, Search] | None = None
        self._problem = "no map yet"

    @on(topics.ROADS)
    def take_map(self, now: float, graph: msgs.RoadGraph) -> None:
        try:
            roads = RoadMap(graph)
            self._map = roads, Search(roads)
        except InputError as error:
            self._map, self._problem = None, str(error)

    @on(topics.ROUTE_REQUEST)
    def answer(self, now: float, request: msgs.RouteRequest) -> None:
        if (info := self.latest(topics.VEHICLE_INFO)) and self.latest(topics.ROADS):
            try:
                route = self._route(request, Car.of(info))
            except InputError as error:
                route = msgs.Route(request.id, str(error))
            self.publish(topics.ROUTE, route)

    def _route(self, request: msgs.RouteRequest, car: Car) -> msgs.Route:
        if self._map is None:
            raise InputError(self._problem)
        try:
            return self._build(*self._map, request, car)
        except NoRouteError:
            if request.follow or not (turning := self._map[1].turning_place(request.goal)):
                raise
            route = self._build(
                *self._map, dataclasses.replace(request, goal=turning[0]), car, turning[1]
            )
            route.overshoots = True
            return route

    def _build(
        self,
        roads: RoadMap,
        search: Search,
        request: msgs.RouteRequest,
        car: Car,
        facing: float | None = None,
    ) -> msgs.Route:
        banned: list[int] = []
        for _ in range(MAX_TRIES):
            way = search.find(request, 1 / car.max_curvature, banned, facing)
            try:
                return build(roads, way, request, car)
            except TooTightError as error:
                banned.append(error.arc)
        raise InputError(
            f"the {MAX_TRIES} shortest routes each have a corner too tight for this car"
        )

    def health(self, now: float) -> Health:
        if self._map is None:
            return Health(msgs.DiagnosticStatus.WARN, self._problem)
        return Health(values={"nodes": len(self._map[0].names)})
