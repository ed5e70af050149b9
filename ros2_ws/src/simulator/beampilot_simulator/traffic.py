"""A road's other users: the scripted ones, and traffic that drives on its own."""

import itertools
import math
import random

from beampilot_core.daemon import TICK
from beampilot_core.msgs import VehicleBox
from beampilot_core.numeric import clamp
from beampilot_simulator.actors import SIGHT, Actors, LaneMotion
from beampilot_simulator.body import Body
from beampilot_simulator.road import Road
from beampilot_simulator.road_users import CYCLING, SIZES
from beampilot_simulator.scenario import Scenario

KINDS, SHARES = (VehicleBox.CAR, VehicleBox.VAN, VehicleBox.LORRY), (7, 2, 1)
LONGEST = SIZES[VehicleBox.LORRY][0]
SPACING = 2.5  # s between traffic cars where they appear
THINK_TICKS = 10
DRIVABLE = 2.2  # m of lane; traffic turns off where there is less
FOOTWAY, PARKED, CYCLE_TRACK = (0.8, 2.5), (1.0, 1.5), 0.8  # m from the edge line, to their middles
WALKING = (0.9, 1.7)  # m/s
MERGE_SIGHT = 150.0  # m before two lanes become one, from which their drivers take turns


class FreeCar(LaneMotion):
    """Keeps its lane and follows the Intelligent Driver Model (Treiber and others, 2000)."""

    ACCEL, DECEL, HEADWAY, MIN_GAP, CORNERING = 1.2, 2.0, 1.5, 2.5, 2.5

    def __init__(self, body: Body, road: Road, slot: int) -> None:
        super().__init__(body, road, slot)
        self.cruise = body.speed
        self.accel = 0.0

    @property
    def has_road(self) -> bool:
        """Whether its lane goes on, or leads into another. The last oncoming one may do neither."""
        kerb, far = self.road.lanes.edges(self.slot, self.body.station + self.direction * LONGEST)
        return abs(far - kerb) > DRIVABLE

    def think(self, ahead: Body | None) -> None:
        me = self.body
        bend = abs(self.road.curvature_at(me.station + self.direction * 2 * me.speed))
        wanted = min(self.cruise, math.sqrt(self.CORNERING / max(bend, 1e-6)))
        crowding, hardest = 0.0, 9.0
        if ahead is not None:
            gap = abs(ahead.station - me.station) - (ahead.length + me.length) / 2
            closing = (me.speed - ahead.speed) / (2 * math.sqrt(self.ACCEL * self.DECEL))
            crowding = (self.MIN_GAP + me.speed * max(self.HEADWAY + closing, 0.0)) / max(gap, 0.1)
            if abs(ahead.offset - me.offset) > self.road.layout.lane_width * 0.8:
                hardest = 2 * self.DECEL  # it has yet to merge
        free = 1 - (me.speed / max(wanted, 0.1)) ** 4
        self.accel = clamp(self.ACCEL * (free - crowding**2), -hardest, 9.0)


class Traffic:
    """Everyone but us."""

    def __init__(self, scenario: Scenario, road: Road, ego: Body) -> None:
        self._road, self._ego = road, ego
        self._random = random.Random(f"traffic {scenario.seed}")
        self._actors = Actors(scenario.actors, road, ego)
        self._ids = itertools.count(len(scenario.actors) + 1)
        self._ticks = 0
        layout = road.layout
        self._wanted = scenario.traffic
        # The stretch that they live on grows with their number, so that they always fit.
        room = scenario.traffic * (SPACING * layout.speed_limit + LONGEST) / layout.all_lanes
        self._reach = max(SIGHT + 50.0, room)
        self._free: list[FreeCar] = []
        users = scenario.road_users
        self._others = {
            VehicleBox.PEDESTRIAN: users.pedestrians,
            VehicleBox.CYCLIST: users.cyclists,
            VehicleBox.LORRY: users.lorries,
            VehicleBox.CAR: users.parked_cars,
        }
        self._extra: dict[int, int] = {}  # the kind of each of those, by its id
        for _ in range(50 * self._wanted):
            self._add_free_car(self._random.uniform(-1.0, 1.0))
        for _ in range(10 * max(self._others.values())):
            self._add_others(self._random.uniform(-1.0, 1.0))

    def step(self, now: float, blinker: int) -> None:
        self._actors.step(now, blinker)
        if (self._wanted or any(self._others.values())) and self._ticks % THINK_TICKS == 0:
            here = self._ego.station
            self._free = [
                c for c in self._free if abs(c.body.station - here) <= self._reach and c.has_road
            ]
            self._extra = {c.body.id: c.body.kind for c in self._free if c.body.id in self._extra}
            self._add_free_car(self._random.choice((-1, 1)) * self._random.uniform(0.9, 1.0))
            if any(self._others.values()):
                self._add_others(self._random.uniform(0.9, 1.0))
            self._think()
        for car in self._free:
            car.move(now, max(car.body.speed + car.accel * TICK, 0.0))
        self._ticks += 1

    def within(self, reach: float = SIGHT) -> list[Body]:
        """Return those within `reach` metres of us along the road."""
        here = self._ego.station
        near = [car.place() for car in self._free if abs(car.body.station - here) < reach]
        return self._actors.within(reach) + near

    def _bodies(self) -> list[Body]:
        return [self._ego, *self._actors.bodies, *(car.body for car in self._free)]

    def _occupies(self, body: Body, slot: int) -> bool:
        """Return whether a body is in a lane, or in one that is about to merge with it."""
        lanes = self._road.lanes
        kerb, far = lanes.edges(slot, body.station)
        if abs(2 * body.offset - kerb - far) < abs(far - kerb) + body.width:
            return True
        if lanes.even:
            return False
        own = lanes.nearest(body.station, body.offset)
        later = body.station + lanes.directions[slot] * MERGE_SIGHT
        merging = lanes.holds(slot, later, lanes.centre(own, later))
        return merging and lanes.holds(own, body.station, body.offset)

    def _add_free_car(self, share_of_reach: float) -> None:
        """Add a car in a random lane, if one is wanted and there is room."""
        if len(self._free) - len(self._extra) >= self._wanted:
            return
        road, choose = self._road, self._random
        station = self._ego.station + share_of_reach * self._reach
        slot = choose.choice(road.lanes.lanes(station) or [road.lanes.nearest(station, 0.0)])
        speed = road.layout.speed_limit * choose.uniform(0.7, 1.0)
        if self._has_room(slot, station, speed):
            (kind,) = choose.choices(KINDS, SHARES)
            self._add(kind, slot, station, choose.uniform(-0.15, 0.15), speed)

    def _add_others(self, share_of_reach: float) -> None:
        """Add one of each kind that is lacking, in or beside a lane at the edge of the road."""
        lanes, choose = self._road.lanes, self._random
        for kind, wanted in self._others.items():
            station = self._ego.station + share_of_reach * self._reach + choose.uniform(-10, 10)
            slots = lanes.lanes(station)
            if list(self._extra.values()).count(kind) >= wanted or not slots:
                continue
            slot = choose.choice([slots[0], *[slots[-1]] * (lanes.directions[slots[-1]] < 0)])
            outward, half = -lanes.side * lanes.directions[slot], lanes.width(slot, station) / 2
            aside, speed = {
                VehicleBox.PEDESTRIAN: (half + choose.uniform(*FOOTWAY), choose.uniform(*WALKING)),
                VehicleBox.CAR: (half + choose.uniform(*PARKED), 0.0),
                VehicleBox.CYCLIST: (half - CYCLE_TRACK, choose.uniform(*CYCLING)),
                VehicleBox.LORRY: (0.0, self._road.layout.speed_limit * choose.uniform(0.7, 0.8)),
            }[kind]
            beside = (b for b in self._bodies() if abs(b.station - station) < LONGEST)
            if self._has_room(slot, station, speed) if aside < half else not any(beside):
                self._extra[self._add(kind, slot, station, outward * aside, speed)] = kind

    def _has_room(self, slot: int, station: float, speed: float) -> bool:
        """Return whether whichever is behind could brake gently to the other's speed."""
        for body in self._bodies():
            room = LONGEST + SPACING * speed + abs(speed**2 - body.speed**2) / 4
            if abs(body.station - station) < room and self._occupies(body, slot):
                return False
        return True

    def _add(self, kind: int, slot: int, station: float, aside: float, speed: float) -> int:
        place = station, self._road.lanes.centre(slot, station) + aside, speed
        body = Body(next(self._ids), 0.0, 0.0, 0.0, 0.0, *SIZES[kind], *place, kind=kind)
        self._free.append(FreeCar(body, self._road, slot))
        return body.id

    def _think(self) -> None:
        free = {car.body.id: car for car in self._free}
        bodies = sorted(self._bodies(), key=lambda body: body.station)
        for slot in {car.slot for car in self._free}:
            ahead = None
            for body in bodies[:: -self._road.lanes.directions[slot]]:
                if self._occupies(body, slot):
                    if body.id in free and free[body.id].slot == slot:
                        free[body.id].think(ahead)
                    ahead = body
