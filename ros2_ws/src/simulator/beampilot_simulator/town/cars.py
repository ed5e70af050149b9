"""SUMO's cars: where they appear, where they go, and their boxes between SUMO's steps."""

import itertools
import math
import random
from collections import deque
from collections.abc import Collection, Sequence

import libsumo
import numpy as np

from beampilot_simulator.body import Body
from beampilot_simulator.road_users import CYCLING, SIZES, KindName, RoadUsers, kind_named
from beampilot_simulator.town.network import Lane, Link, Network

STEP = 0.1  # s
SIGHT = 150.0  # m; nothing appears or vanishes nearer to a guest than this
RING = (SIGHT + 20.0, 300.0)  # m from the nearest guest, where new cars appear
FIRST_RING = (35.0, 300.0)  # the same, before anybody is looking
LOST = 330.0  # m; a car that is further off is taken away
ROOM = 60.0  # m of lane for each car, at the least, so that a small map does not jam
STUCK = 60.0  # s at rest, after which a car that is out of sight is taken away
WRONG_LANE = 2.0  # s at rest, after which a driver goes wherever the lane leads
ROUTE_AHEAD = 300.0  # m
SLOW_ACCEL = 1.2  # m/s^2, of lorries and cyclists
TIGHTEST = 4.0  # m; SUMO takes any turn, but no real car could follow it through a tighter one
FIRST_ID = 1000  # guests have those below
SHARES: dict[KindName, int] = {"car": 8, "van": 2}
_BRAKE_LIGHT = 1 << 3  # among SUMO's signals

Pose = tuple[float, float, float, float, float]  # x, y, z, yaw and pitch of the box


class Car:
    """SUMO moves a front bumper. The box trails it, with its back where the bumper once was.

    SUMO has an angle too, but that jumps when a lane change starts just after a junction.
    """

    def __init__(self, number: int, kind: KindName, route: list[str]) -> None:
        self.name, self.route = str(number), route
        size = SIZES[kind_named(kind)]
        self.body = Body(number, math.inf, math.inf, 0.0, 0.0, *size, kind=kind_named(kind))
        self.front = (math.inf, math.inf, 0.0)
        self._trail: deque[tuple[float, ...]] = deque()  # x, y, z and the distance driven
        self._poses: tuple[Pose, Pose] | None = None  # at the start and the end of SUMO's step

    @property
    def watched(self) -> bool:
        return self._poses is not None

    def read(self, watched: bool) -> None:
        """Take in SUMO's newest step. A car that nobody is near needs no box."""
        body, (x, y, z) = self.body, self.front
        if not watched:
            self._poses = None
            return
        if self._poses is None:
            yaw = math.radians(90.0 - libsumo.vehicle.getAngle(self.name))
            behind = x - body.length * math.cos(yaw), y - body.length * math.sin(yaw)
            self._trail = deque([(*behind, z, 0.0)])
        back_x, back_y, back_z = self._back()
        yaw, pitch = math.atan2(y - back_y, x - back_x), math.atan2(back_z - z, body.length)
        half = body.length / 2
        x, y, z = x - half * math.cos(yaw), y - half * math.sin(yaw), (z + back_z) / 2
        if self._poses is None:
            self._poses = (x, y, z, yaw, pitch), (x, y, z, yaw, pitch)
            body.speed = libsumo.vehicle.getSpeed(self.name)
        else:
            last = self._poses[1]
            yaw = last[3] + math.remainder(yaw - last[3], math.tau)
            self._poses = last, (x, y, z, yaw, pitch)
            # SUMO's own figure is along lanes whose lengths are not quite their shapes'.
            body.speed = math.hypot(x - last[0], y - last[1]) / STEP
        body.braking = bool(libsumo.vehicle.getSignals(self.name) & _BRAKE_LIGHT)

    def _back(self) -> list[float]:
        """Lengthen the trail, and return the point that is a car's length along it."""
        trail = self._trail
        if step := math.dist(trail[-1][:2], self.front[:2]):
            trail.append((*self.front, trail[-1][3] + step))
        back = trail[-1][3] - self.body.length
        while trail[1][3] < back:
            trail.popleft()
        share = (back - trail[0][3]) / (trail[1][3] - trail[0][3])
        return [a + (b - a) * share for a, b in zip(trail[0][:3], trail[1][:3], strict=True)]

    def place(self, share: float) -> Body:
        """Return its box, a share of the way through SUMO's step."""
        assert self._poses is not None
        body, ((x, y, z, yaw, _), to) = self.body, self._poses
        body.x, body.y = x + (to[0] - x) * share, y + (to[1] - y) * share
        body.z, body.yaw, body.pitch = z + (to[2] - z) * share, yaw + (to[3] - yaw) * share, to[4]
        return body


class Cars:
    """Keeps a number of cars wandering around each of some places."""

    def __init__(
        self, network: Network, wanted: int, seed: int, shut: Collection[str], others: RoadUsers
    ) -> None:
        """`shut` names the streets to stay out of, for as long as there is another way."""
        self._network, self._wanted = network, wanted
        self._others: dict[KindName, int] = {"lorry": others.lorries, "cyclist": others.cyclists}
        self._random = random.Random(f"traffic {seed}")
        self._numbers = itertools.count(FIRST_ID)
        self.driving: dict[str, Car] = {}
        self._rank = _rank_streets(network, shut)
        self._spots: list[tuple[Lane, float]] = [
            (lane, along)
            for lane in network.lanes.values()
            if lane.street not in shut
            for along in np.arange(7.0, lane.line.length - 3.0, 10.0).tolist()
        ]
        self._places = np.reshape([lane.line.pose(at)[:2] for lane, at in self._spots], (-1, 2))
        for kind in (*SHARES, *self._others):
            define_type(kind, *SIZES[kind_named(kind)])
            # A car cannot change lane without rolling.
            libsumo.vehicletype.setParameter(kind, "lcMaxSpeedLatStanding", "0")
        libsumo.vehicletype.setMaxSpeed("cyclist", sum(CYCLING) / 2)
        for kind in self._others:
            libsumo.vehicletype.setAccel(kind, SLOW_ACCEL)

    def read(self) -> None:
        """Note where SUMO's step has left the cars. It may have had no room for a new one."""
        present = set(libsumo.vehicle.getIDList())
        self.driving = {name: car for name, car in self.driving.items() if name in present}
        for car in self.driving.values():
            car.front = libsumo.vehicle.getPosition3D(car.name)

    def tend(self, centres: Sequence[tuple[float, float]], first: bool) -> None:
        """Take away the cars that have strayed, route the rest onward and add new ones."""
        for car in list(self.driving.values()):
            distance = min(math.dist(car.front[:2], centre) for centre in centres)
            waited = libsumo.vehicle.getWaitingTime(car.name)
            if distance > (RING[0] if waited > STUCK else LOST):
                libsumo.vehicle.remove(self.driving.pop(car.name).name)
            elif lane := self._network.lanes.get(libsumo.vehicle.getLaneID(car.name)):
                self._steer(car, lane, waited)
        wanted = (self._wanted + sum(self._others.values())) * len(centres)
        if len(self.driving) >= wanted:
            return
        distances = np.linalg.norm(self._places - np.array(centres)[:, None], axis=2).min(axis=0)
        near, far = FIRST_RING if first else RING
        wanted = min(wanted, int((distances < far).sum() * 10.0 / ROOM))
        free = np.flatnonzero((distances > near) & (distances < far)).tolist()
        for spot in self._random.sample(free, max(min(wanted - len(self.driving), len(free)), 0)):
            lane, along = self._spots[spot]
            self.add(lane, along, [lane.street], self._lacking(len(centres)))

    def _lacking(self, centres: int) -> KindName | None:
        kinds = [car.body.kind for car in self.driving.values()]
        lacking = (k for k, n in self._others.items() if kinds.count(kind_named(k)) < n * centres)
        return next(lacking, None)

    def _steer(self, car: Car, lane: Lane, waited: float) -> None:
        """Keep a car's route long enough, and change it rather than wait for another lane."""
        route = ahead = car.route[libsumo.vehicle.getRouteIndex(car.name) :]
        exits = self._network.exits[lane.id]
        # Two cars that each need the other's lane would stand side by side for ever.
        if waited > WRONG_LANE and exits and all([e.target.street] != ahead[1:2] for e in exits):
            route = [lane.street, max(exits, key=self._appeal).target.street]
        if (route := self._wander(route)) != ahead:
            libsumo.vehicle.setRoute(car.name, route)
            car.route = list(libsumo.vehicle.getRoute(car.name))

    def add(self, lane: Lane, along: float, route: list[str], kind: KindName | None = None) -> Car:
        """Have a car appear on SUMO's next step, if there is room, with a route to begin with."""
        kind = kind or self._random.choices(list(SHARES), list(SHARES.values()))[0]
        car = Car(next(self._numbers), kind, self._wander(route))
        position = along * lane.sumo_length / lane.line.length
        start = {"departLane": str(lane.index), "departPos": f"{position:.2f}"}
        add_vehicle(car.name, kind, car.route, departSpeed="max", **start)
        self.driving[car.name] = car
        return car

    def _wander(self, route: list[str]) -> list[str]:
        """Return a route made long enough by random turns, which shun dead ends."""
        streets, route = self._network.streets, list(route)
        length = sum(streets[street].lanes[0].line.length for street in route[1:])
        while length < ROUTE_AHEAD and (links := self._network.leaving(route[-1])):
            ranks = {link.target.street: self._appeal(link) for link in links}
            best = [street for street, rank in ranks.items() if rank == max(ranks.values())]
            route.append(self._random.choice(best))
            length += streets[route[-1]].lanes[0].line.length + 1.0
        return route

    def _appeal(self, link: Link) -> tuple[bool, bool, int]:
        rank = self._rank[link.target.street]
        return rank >= 0, _easy(link), rank


def add_vehicle(name: str, kind: str, route: list[str], **options: str) -> None:
    """Give SUMO a vehicle, with a route that lasts only as long as it does."""
    libsumo.route.add(name, route)
    libsumo.vehicle.add(name, name, kind, **options)
    libsumo.route.remove(name)  # the vehicle holds on to it, and SUMO would do so for ever


def define_type(name: str, length: float, width: float, height: float) -> None:
    """Make a kind of vehicle that has SUMO's default driver."""
    libsumo.vehicletype.copy("DEFAULT_VEHTYPE", name)
    libsumo.vehicletype.setLength(name, length)
    libsumo.vehicletype.setWidth(name, width)
    libsumo.vehicletype.setHeight(name, height)


def _easy(link: Link) -> bool:
    return not link.u_turn and link.radius >= TIGHTEST


def _rank_streets(network: Network, shut: Collection[str]) -> dict[str, int]:
    """Return 2 for streets that lead on for ever, 1 if by hard turns, -1 if shut, or else 0."""
    ranks = {street: -(street in shut) for street in network.streets}
    usable = [link for link in network.links if link.source.street not in shut]
    for links in (usable, [link for link in usable if _easy(link)]):
        endless, before = set(network.streets), 0
        while len(endless) != before:
            before = len(endless)
            endless = {link.source.street for link in links if link.target.street in endless}
        for street in endless:
            ranks[street] += 1
    return ranks
