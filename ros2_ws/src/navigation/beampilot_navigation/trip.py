"""One trip from its first route to its last stop, as a script that yields an order a step."""

import math
from collections import Counter, deque
from collections.abc import Callable
from typing import NamedTuple

from beampilot_core import msgs
from beampilot_core.msgs import TripStatus
from beampilot_navigation.driving.cruise import Cruise
from beampilot_navigation.driving.line import Line
from beampilot_navigation.driving.stop_constraint import Cause
from beampilot_navigation.driving.stuck import WAITING_LIMIT
from beampilot_navigation.manoeuvres.manoeuvres import Manoeuvres
from beampilot_navigation.parking import halt
from beampilot_navigation.ray_scanner import RayScanner
from beampilot_navigation.rays import Rays
from beampilot_navigation.roads import RoadMap
from beampilot_navigation.situation import Order, Script, Situation

ROUTE_RETRY, ROUTE_PATIENCE = 3.0, 30.0  # s
ARRIVED, AT_PUMP = 0.3, 10.0  # m from a stop
OFF_ROUTE, MAX_REPLANS = 4.0, 5  # m; in a row, without getting nearer
STEER_IN, STEER_IN_ANGLE = 5.0, 0.6  # m and rad off the path, from which the car simply steers in
CAUSES = 3  # at one place, each of which gets its attempts
PROGRESS = 40.0  # m after which trouble counts as new trouble


class TripError(Exception):
    """The trip cannot go on, for the reason given."""


class Stop(NamedTuple):
    point: msgs.Point
    refuel: bool = False


class Services(NamedTuple):
    """What a trip needs of the node that runs it."""

    latest: Callable[[], Situation]
    roads: RoadMap
    rays: Rays
    scanner: RayScanner
    ask_route: Callable[[msgs.Point, list[msgs.Point]], Callable[[], msgs.Route | None]]
    refuel: Callable[[], None]


class Trip:
    def __init__(
        self, services: Services, stops: list[msgs.Point], follow: list[msgs.Point]
    ) -> None:
        self._services, self._latest, self._follow = services, services.latest, follow
        self.stops = deque(map(Stop, stops))
        self.cruise: Cruise | None = None
        self.manoeuvres = Manoeuvres(
            services.latest, services.roads, services.rays, services.scanner
        )
        self.note = ""  # about a detour that could not be made
        self._at_stop = False  # whether the first of `stops` has been reached

    def add_station(self, station: msgs.Point) -> bool:
        """Refuel before the next stop. Return whether that changes where the car is going now."""
        if any(stop.refuel for stop in self.stops):
            return False
        self.stops.insert(int(self._at_stop), Stop(station, refuel=True))
        return not self._at_stop

    def run(self) -> Script[None]:
        """Go through the stops that are left. Starting it afresh plans afresh."""
        while self.stops:
            stop = self.stops[0]
            try:
                yield from self._go_to(stop)
            except TripError as error:
                if not stop.refuel:
                    raise
                self.note = f"not refuelled: {error}"
            else:
                if len(self.stops) > 1:
                    self._at_stop = True
                    yield from self._wait_at(stop)
            self.stops.popleft()
            self._at_stop = False

    def _wait_at(self, stop: Stop) -> Script[None]:
        began = self._latest().time
        while (now := self._latest()).time - began <= now.settings.stop_time:
            yield Order(TripStatus.PAUSED, "refuelling" if stop.refuel else "at a stop")
        if stop.refuel:
            self._services.refuel()

    def _go_to(self, stop: Stop) -> Script[None]:
        tolerance = AT_PUMP if stop.refuel else ARRIVED
        if self._latest().miss(stop.point) <= tolerance and self._latest().at_rest:
            return
        replans, nearest = 0, math.inf
        while True:
            cruise = yield from self._plan(stop)
            if (yield from self._drive(cruise)) and not cruise.route.overshoots:
                break
            if (left := cruise.route.end - cruise.line.station) < nearest - PROGRESS:
                replans, nearest = 0, left
            if (replans := replans + 1) == MAX_REPLANS:
                raise TripError(f"the car left its route {MAX_REPLANS} times")
        attempts = 0
        while (now := self._latest()).miss(stop.point) > tolerance:
            if (attempts := attempts + 1) > now.settings.recovery_attempts:
                why = self.manoeuvres.trouble or "the car cannot be placed more exactly"
                raise TripError(f"stopped {now.miss(stop.point):.1f} m from the goal: {why}")
            yield from self.manoeuvres.reach(stop.point, cruise.line)

    def _plan(self, stop: Stop) -> Script[Cruise]:
        if stop.refuel:  # the detour leaves the GPS route, for good
            self._follow = []
        began, asked, answers = self._latest().time, -math.inf, []
        while True:
            now = self._latest()
            no_signals = now.signals is None and now.settings.obey_signals
            if now.time - began > ROUTE_PATIENCE:
                missing = "signals have" if no_signals else "route has"
                raise TripError(f"no {missing} come in {ROUTE_PATIENCE:.0f} s")
            if now.time - asked > ROUTE_RETRY:
                asked = now.time
                answers.append(self._services.ask_route(stop.point, self._follow))
            route = next(filter(None, (answer() for answer in answers)), None)
            if route and (route.problem or not no_signals):
                break
            # A car that is still on its last route goes on along it meanwhile.
            order = self.cruise.step(now) if self.cruise else Order(TripStatus.PLANNING, "")
            order.state, order.reason = TripStatus.PLANNING, "finding a route"
            yield order
        if route.problem:
            raise TripError(route.problem)
        cruise = Cruise(self._services.roads, route, now.car, self._services.scanner)
        if self.cruise and not now.at_rest and not _can_steer_in(now, cruise.line):
            # It is to turn round, which begins with a stop on the road that it is on.
            last = self.cruise.step(now)
            yield from halt(self._latest, self.cruise, last, TripStatus.PLANNING, "stopping first")
            self.cruise = None
            return (yield from self._plan(stop))
        self.cruise = cruise
        return cruise

    def _drive(self, cruise: Cruise) -> Script[bool]:
        """Return true at rest at the route's end, and false if the car has left the route."""
        line, manoeuvres = cruise.line, self.manoeuvres
        yield from self._join(cruise)
        causes: Counter[str] = Counter()
        troubled_at = -math.inf
        while True:
            now = self._latest()
            order = cruise.step(now)
            if abs(line.off_path) > OFF_ROUTE:
                self.cruise = None
                return False
            if now.at_rest and cruise.route.end - line.station < ARRIVED * 0.8:
                self.cruise = None
                return True
            if cruise.stuck.waited(now) > WAITING_LIMIT:
                raise TripError(f"no progress for {WAITING_LIMIT:.0f} s: {order.reason}")
            if not cruise.is_stuck:
                yield order
                continue
            hold = cruise.hold
            if hold and hold.cause != Cause.GOAL and cruise.route.end - line.station < 20.0:
                self.cruise = None
                return True  # the exact approach finds its own way round
            if line.station - troubled_at > PROGRESS:
                causes.clear()
            cause, troubled_at = hold.reason if hold else "the car does not move", line.station
            # Another vehicle in the way is new trouble, though the place is the same.
            tried, allowed = causes[cause], now.settings.recovery_attempts
            if tried >= allowed or causes.total() >= CAUSES * allowed:
                tries = f"{causes.total()} attempt{'s' * (causes.total() > 1)}"
                raise TripError(f"stuck after {tries}: {cause}; {manoeuvres.trouble}".rstrip("; "))
            causes[cause] += 1
            first_of_several = cruise.deadlocked and not tried and allowed > 1
            if not (first_of_several and (yield from manoeuvres.make_room(line))):
                yield from manoeuvres.recover(line, frozen=hold is None)
            cruise.stuck.reset()

    def _join(self, cruise: Cruise) -> Script[None]:
        line = cruise.line
        for _ in range(self._latest().settings.recovery_attempts):
            now = self._latest()
            if _can_steer_in(now, line):
                line.join(now)
                return
            if (yield from self.manoeuvres.join(line)):
                return
        raise TripError(f"cannot get onto the road: {self.manoeuvres.trouble}")


def _can_steer_in(now: Situation, line: Line) -> bool:
    _, left, heading = line.lane.locate(now.pose.x, now.pose.y, line.station)
    askew = abs(math.remainder(now.pose.yaw - heading, math.tau))
    return abs(left) < STEER_IN and askew < STEER_IN_ANGLE
