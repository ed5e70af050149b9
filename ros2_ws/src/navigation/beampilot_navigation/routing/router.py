"""The router node."""

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, Health, on
from beampilot_core.errors import InputError
from beampilot_navigation.car import Car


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
        # Only here, since SciPy would double the start-up of every drive that makes no trip.
        from beampilot_navigation.routing.routes import Routes

        self._read_map = Routes
        self._routes: Routes | None = None
        self._problem = "no map yet"

    @on(topics.ROADS)
    def take_map(self, now: float, graph: msgs.RoadGraph) -> None:
        try:
            self._routes = self._read_map(graph)
        except InputError as error:
            self._routes, self._problem = None, str(error)

    @on(topics.ROUTE_REQUEST)
    def answer(self, now: float, request: msgs.RouteRequest) -> None:
        if (info := self.latest(topics.VEHICLE_INFO)) and self.latest(topics.ROADS):
            route = msgs.Route(request.id, self._problem)
            try:
                route = self._routes.find(request, Car.of(info)) if self._routes else route
            except InputError as error:
                route.problem = str(error)
            self.publish(topics.ROUTE, route)

    def health(self, now: float) -> Health:
        if self._routes is None:
            return Health(msgs.DiagnosticStatus.WARN, self._problem)
        return Health(values={"nodes": len(self._routes.roads.names)})
