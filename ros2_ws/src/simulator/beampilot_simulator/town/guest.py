"""A car of ours, as SUMO's drivers see it.

SUMO gives way to a vehicle by the junctions that its route and speed announce, and orders vehicles
inside a junction by when they drove in. To take part in all that, a twin of our car *drives* in
SUMO, at just the speed that keeps it level with the real one, along the route that an onlooker
would guess from lane and indicator. It is put in place only when the car does something else.
"""

import itertools
import math

import libsumo

from beampilot_simulator.body import Body
from beampilot_simulator.town.cars import STEP, add_vehicle, define_type
from beampilot_simulator.town.locator import Locator, Track
from beampilot_simulator.town.network import Lane, Link, Network

GUESS_AHEAD = 100.0  # m
MAX_MISS = 4.0  # m from the nearest lane its way; further off, the car has no twin
MAX_DRIFT = 0.5  # m that the twin may be out, before it is put in place
_NO_CHECKS = 0b0100000  # SUMO's speed mode: take the speed as given, whoever has right of way


class Guest:
    def __init__(self, number: int, body: Body, network: Network) -> None:
        self.number, self.body, self.blinker = number, body, 0
        self.retired = False
        self._network, self._locator = network, Locator(network)
        self._kind = f"guest{number}"
        self._names = (f"{self._kind}.{count}" for count in itertools.count())
        self._twin = ""
        self._way: list[Track] = []  # the track under its bumper, and those guessed to follow
        self._route: list[str] = []

    def define(self) -> None:
        define_type(self._kind, self.body.length, self.body.width, self.body.height)

    def mirror(self) -> None:
        """Have the twin end SUMO's coming step where the car's bumper will be by then."""
        body = self.body
        reach = body.length / 2 + body.speed * STEP
        bumper = body.x + reach * math.cos(body.yaw), body.y + reach * math.sin(body.yaw), body.z
        match = self._locator.match(bumper, body.yaw, self._way[:3])
        if match.miss > MAX_MISS or math.cos(body.yaw - match.point.heading) < 0:
            self.withdraw()
            self._way = []
            return
        track, behind = match.track, self._way
        # The twin is a step behind, so it may still be on the tracks before.
        behind = behind[: behind.index(track)] if track in behind else []
        self._way = self._guess(track)
        lane, position = _in_sumo(track, match.along)
        if not self._drive_to([*behind, *self._way], lane, position):
            self._put(lane, position)

    def _guess(self, track: Track) -> list[Track]:
        """Return the way ahead: the first turn on the signalled side, and otherwise straight on."""
        way, signal, length = [track], self.blinker, 0.0
        if isinstance(track, Link):
            way.append(track.target)
            signal = 0 if track.turn == signal else signal
        while length < GUESS_AHEAD:
            lane = way[-1]
            assert isinstance(lane, Lane)
            if not (exits := self._network.exits[lane.id]):
                break
            link = min(exits, key=lambda link: (link.u_turn, link.turn != signal, -link.radius))
            way += [link, link.target]
            signal = 0 if link.turn == signal else signal
            length += link.line.length + link.target.line.length
        return way

    def _drive_to(self, way: list[Track], lane: Lane, position: float) -> bool:
        """Set the twin's speed and route, and return whether that is enough to get it there."""
        if not self._has_twin():
            return False
        starts, total = dict[str, float](), 0.0
        lanes = [lane for track in way for lane in _lanes_of(track)]
        for each in lanes:
            starts.setdefault(each.id, total)
            total += each.sumo_length
        if (now_on := libsumo.vehicle.getLaneID(self._twin)) not in starts:
            return False
        travel = starts[lane.id] + position - starts[now_on]
        travel -= libsumo.vehicle.getLanePosition(self._twin)
        if not -MAX_DRIFT < travel < 2 * abs(self.body.speed) * STEP + MAX_DRIFT:
            return False
        if now_on in self._network.lanes:  # SUMO changes no route inside a junction
            route = _streets(way[way.index(self._network.lanes[now_on]) :])
            if route != self._route:
                libsumo.vehicle.setRoute(self._twin, route)
                self._route = route
        libsumo.vehicle.setSpeed(self._twin, max(travel, 0.0) / STEP)
        return True

    def _put(self, lane: Lane, position: float) -> None:
        self.withdraw()
        self._twin = twin = next(self._names)
        self._route = _streets(self._way)
        travel = min(max(self.body.speed, 0.0) * STEP, position)
        add_vehicle(twin, self._kind, self._route, arrivalPos="max")
        libsumo.vehicle.setSpeedMode(twin, _NO_CHECKS)
        libsumo.vehicle.setLaneChangeMode(twin, 0)
        libsumo.vehicle.moveTo(twin, lane.id, position - travel)
        libsumo.vehicle.setPreviousSpeed(twin, max(self.body.speed, 0.0))
        libsumo.vehicle.setSpeed(twin, travel / STEP)

    def withdraw(self) -> None:
        if self._has_twin():
            libsumo.vehicle.remove(self._twin)

    def _has_twin(self) -> bool:
        return self._twin in libsumo.vehicle.getIDList()  # it may have come to its route's end


def _lanes_of(track: Track) -> list[Lane]:
    return track.via if isinstance(track, Link) else [track]


def _streets(way: list[Track]) -> list[str]:
    first = [way[0].source.street] if isinstance(way[0], Link) else []
    return first + [track.street for track in way if isinstance(track, Lane)]


def _in_sumo(track: Track, along: float) -> tuple[Lane, float]:
    """Return a place on a track as one of SUMO's lanes, and a position on that."""
    if isinstance(track, Link) and not track.via:
        return track.target, 0.0
    lanes = _lanes_of(track)
    position = along / track.line.length * sum(lane.sumo_length for lane in lanes)
    for lane in lanes[:-1]:
        if position <= lane.sumo_length:
            return lane, position
        position -= lane.sumo_length
    return lanes[-1], min(position, lanes[-1].sumo_length)
