"""A running SUMO, with its lights, its cars and any number of ours."""

import dataclasses
import math
import random

import libsumo

from beampilot_core.daemon import TICK
from beampilot_core.errors import InputError
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.body import Body
from beampilot_simulator.road_users import RoadUsers
from beampilot_simulator.town.cars import RING, SIGHT, STEP, Car, Cars
from beampilot_simulator.town.guest import Guest
from beampilot_simulator.town.lookout import Lookout, blocking
from beampilot_simulator.town.maps import TownMap
from beampilot_simulator.town.network import Link
from beampilot_simulator.town.roadside import Bystander, Roadside
from beampilot_simulator.world import Others

TEND_STEPS = 10
# SUMO's states of a light. Red with yellow is still red, and a dark light leaves right of way.
_ACTIONS = {
    **dict.fromkeys("GgO", TrafficSignal.GO),
    **dict.fromkeys("yY", TrafficSignal.YELLOW),
    **dict.fromkeys("ru", TrafficSignal.RED),
    "s": TrafficSignal.STOP_SIGN,
    "o": TrafficSignal.GIVE_WAY,
}
_OPTIONS = {
    "step-length": STEP,
    "lanechange.duration": 3,
    "time-to-teleport": -1,
    "collision.action": "none",  # ours are scored from the boxes
    "max-depart-delay": 0,
    "ignore-junction-blocker": 30,  # s; the only way out of a gridlock, with no teleporting
    "xml-validation": "never",
    "no-warnings": "true",
    "no-step-log": "true",
}


class Town:
    """SUMO runs a step ahead of our time, so that its cars can be placed at any moment between."""

    def __init__(
        self, town_map: TownMap, cars: int, seed: int, others: RoadUsers | None = None
    ) -> None:
        self.map, self._wanted, self._seed = town_map, cars, seed
        self._others = others or RoadUsers()
        self.guests: list[Guest] = []
        self.goals: list[tuple[float, float]] = []  # where they are going to park
        self.obstacles: list[Body] = []  # like the guests, these are given before the town opens
        self.actors: Others | None = None
        self._lookout = Lookout(town_map.network)
        self._near: dict[Guest, list[tuple[float, Car | Bystander]]] = {}
        self._lights: dict[str, str] = {}
        self._steps = self._users = 0

    def join(self, body: Body) -> Guest:
        """Add a car of ours, before the town opens."""
        self.guests.append(Guest(len(self.guests) + 1, body, self.map.network))
        return self.guests[-1]

    def retire(self, body: Body) -> None:
        """Leave a car whose drive has ended where it is, until the others cannot see it."""
        body.speed = 0.0
        next(guest for guest in self.guests if guest.body is body).retired = True

    def open(self) -> None:
        """Start SUMO, unless another guest has. Each `open` needs its `close`."""
        if not self._users:
            if libsumo.simulation.isLoaded():
                raise InputError("SUMO runs one town at a time in a process, and has one already")
            # The lights are at another point of their cycle for each seed.
            begin = random.Random(f"lights {self._seed}").randrange(3600)
            options = {"net-file": self.map.net_file, "seed": self._seed % 2**31, "begin": begin}
            libsumo.start(["sumo", *(f"--{k}={v}" for k, v in {**_OPTIONS, **options}.items())])
            self._in_the_way, shut = blocking(self.map.network, self.obstacles)
            self.cars = Cars(self.map.network, self._wanted, self._seed, shut, self._others)
            self._roadside = Roadside(self.map.network, self._others, self._seed)
            for guest in self.guests:
                guest.define()
        self._users += 1

    def close(self) -> None:
        self._users -= 1
        if not self._users:
            libsumo.close()

    def advance(self, now: float) -> None:
        """Make sure that SUMO has got as far as `now`."""
        while self._steps * STEP < now - TICK / 2 or not self._steps:
            for guest in [guest for guest in self.guests if guest.retired]:
                others = [other for other in self.guests if not other.retired]
                if all(_apart(guest.body, other.body) > RING[0] for other in others):
                    guest.withdraw()
                    self.guests.remove(guest)
                    self._near.pop(guest, None)
            for guest in self.guests:
                guest.mirror()
            self.step([guest.body for guest in self.guests])

    def step(self, centres: list[Body]) -> None:
        """Run one step of SUMO, with the traffic kept around some vehicles."""
        if self._steps % TEND_STEPS == 0:
            for group in (self.cars, self._roadside):
                group.tend([(body.x, body.y) for body in centres], first=not self._steps)
        watched = [car for car in self.cars.driving.values() if car.watched]
        actors = self.actors.within() if self.actors else []
        self._lookout.step(watched, [*(g.body for g in self.guests), *actors, *self._in_the_way])
        libsumo.simulationStep()
        self._steps += 1
        self._lights.clear()
        self.cars.read()
        self._roadside.read(centres)
        everyone: list[Car | Bystander] = [*self.cars.driving.values(), *self._roadside.everyone]
        for guest in self.guests:
            at = guest.body.x, guest.body.y
            cars = ((math.dist(car.front[:2], at), car) for car in everyone)
            self._near[guest] = [(far, car) for far, car in cars if far < RING[0]]
        near = {car for cars in self._near.values() for _, car in cars}
        for car in self.cars.driving.values():
            car.read(car in near)

    def around(self, guest: Guest, now: float, reach: float) -> list[Body]:
        """Return the vehicles within about `reach` metres of a guest, other guests included."""
        share = 1 + (now - self._steps * STEP) / STEP
        bodies = [car.place(share) for far, car in self._near.get(guest, ()) if far < reach]
        for other in self.guests:
            if other is not guest and _apart(other.body, guest.body) < reach:
                bodies.append(dataclasses.replace(other.body, id=other.number))
        return bodies

    def action(self, link: Link) -> int:
        """Return what a link's light or sign asks of a driver now."""
        if link.light is None:
            return link.sign or TrafficSignal.GO
        controller, index = link.light
        if controller not in self._lights:
            self._lights[controller] = libsumo.trafficlight.getRedYellowGreenState(controller)
        return _ACTIONS[self._lights[controller][index]]


def _apart(one: Body, other: Body) -> float:
    return math.hypot(one.x - other.x, one.y - other.y)


class Visit:
    """The town's traffic, from one guest's point of view."""

    def __init__(self, town: Town, body: Body) -> None:
        self._town, self._guest, self._now = town, town.join(body), 0.0

    def step(self, now: float, blinker: int) -> None:
        self._guest.blinker, self._now = blinker, now + TICK
        self._town.advance(self._now)

    def within(self, reach: float = SIGHT) -> list[Body]:
        return self._town.around(self._guest, self._now, reach)
