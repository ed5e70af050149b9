"""Routes on one map: search, lay the path, and search again if a corner proves too tight."""

import dataclasses

from beampilot_core import msgs
from beampilot_core.errors import InputError
from beampilot_navigation.car import Car
from beampilot_navigation.roads import RoadMap
from beampilot_navigation.routing.building import TooTightError, build
from beampilot_navigation.routing.search import NoRouteError, Search

MAX_TRIES = 8


class Routes:
    def __init__(self, graph: msgs.RoadGraph) -> None:
        self.roads = RoadMap(graph)
        self._search = Search(self.roads)

    def find(self, request: msgs.RouteRequest, car: Car) -> msgs.Route:
        """Return the route, or raise an `InputError` that says why there is none."""
        try:
            return self._drivable(request, car, None)
        except NoRouteError:
            if request.follow or not (turning := self._search.turning_place(request.goal)):
                raise
        past, facing = turning
        route = self._drivable(dataclasses.replace(request, goal=past), car, facing)
        route.overshoots = True
        return route

    def _drivable(self, request: msgs.RouteRequest, car: Car, facing: float | None) -> msgs.Route:
        banned: list[int] = []
        for _ in range(MAX_TRIES):
            way = self._search.find(request, 1 / car.max_curvature, banned, facing)
            try:
                return build(self.roads, way, request, car)
            except TooTightError as error:
                banned.append(error.arc)
        raise InputError(
            f"the {MAX_TRIES} shortest routes each have a corner too tight for this car"
        )
