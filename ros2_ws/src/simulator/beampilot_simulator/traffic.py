"""The other cars: actors that follow a script, and traffic that drives on its own."""

import itertools
import math
import random
from collections import deque

from beampilot_core.daemon import TICK
from beampilot_core.numeric import clamp, toward
from beampilot_simulator.body import Body
from beampilot_simulator.road import Road
from beampilot_simulator.scenario import Action, Scenario

CAR, VAN, TRUCK = (4.5, 1.8, 1.45), (5.4, 2.0, 2.2), (11.0, 2.5, 3.5)  # length, width, height
REAR_AXLE = 1.35  # m behind the middle of a car
SIGHT = 300.0  # m along the road; no sensor reaches further
SPACING = 2.5  # s between traffic cars where they appear
THINK_TICKS = 10


class RoadCar:
    """A car that moves along the road at an offset, toward higher stations unless oncoming."""

    def __init__(self, body: Body, road: Road, lane: int) -> None:
        self.body = body
        self.road = road
        self.direction = 1 if lane < road.layout.lanes else -1
        self.slant = 0.0  # rad left of the road, while changing lane

    def move(self, speed: float) -> None:
        body = self.body
        body.braking = speed < body.speed - 0.5 * TICK or speed == 0.0
        stretch = max(1 - self.road.curvature_at(body.station) * body.offset, 0.2)
        body.station += self.direction * (body.speed + speed) / 2 * TICK / stretch
        body.speed = speed

    def place(self) -> Body:
        """Bring the body's pose up to date. Only cars in sight need one."""
        body, sign = self.body, self.direction
        point = self.road.at(body.station, body.offset)
        body.x, body.y, body.z = point.x, point.y, point.z
        body.yaw = point.heading + (0.0 if sign > 0 else math.pi) + sign * self.slant
        body.pitch, body.roll = -sign * point.grade, -sign * point.bank
        return body


class ScriptedCar(RoadCar):
    def __init__(self, body: Body, road: Road, lane: int, actions: tuple[Action, ...]) -> None:
        super().__init__(body, road, lane)
        self._actions = deque(sorted(actions, key=lambda action: action.at))
        self._speed_goal = Action(0.0, speed=body.speed)
        self._in_lane_offset = body.offset - lane * road.layout.lane_step
        self._lane_change: tuple[Action, float, float] | None = None  # with offsets from and to

    def step(self, now: float) -> None:
        body = self.body
        while self._actions and self._actions[0].at <= now:
            action = self._actions.popleft()
            if action.lane is None:
                self._speed_goal = action
            else:
                goal = action.lane * self.road.layout.lane_step + self._in_lane_offset
                self._lane_change = action, body.offset, goal
        self.move(toward(body.speed, self._speed_goal.speed or 0.0, self._speed_goal.accel * TICK))
        if self._lane_change:
            action, start, goal = self._lane_change
            share = (1 - math.cos(math.pi * min((now - action.at) / action.over, 1.0))) / 2
            offset = start + (goal - start) * share
            # The rear axle trails the middle of the car, as wheels that cannot slide make it.
            trailing = body.speed * TICK * math.tan(self.slant)
            self.slant = clamp(
                self.slant + (offset - body.offset - trailing) / REAR_AXLE, -0.7, 0.7
            )
            body.offset = offset


class FreeCar(RoadCar):
    """Keeps its lane and follows the Intelligent Driver Model (Treiber and others, 2000)."""

    ACCEL, DECEL, HEADWAY, MIN_GAP, CORNERING = 1.2, 2.0, 1.5, 2.5, 2.5

    def __init__(self, body: Body, road: Road, lane: int) -> None:
        super().__init__(body, road, lane)
        self.lane = lane
        self.cruise = body.speed
        self.accel = 0.0

    def think(self, ahead: Body | None) -> None:
        me = self.body
        bend = abs(self.road.curvature_at(me.station + self.direction * 2 * me.speed))
        wanted = min(self.cruise, math.sqrt(self.CORNERING / max(bend, 1e-6)))
        crowding = 0.0
        if ahead is not None:
            gap = abs(ahead.station - me.station) - (ahead.length + me.length) / 2
            closing = (me.speed - ahead.speed) / (2 * math.sqrt(self.ACCEL * self.DECEL))
            crowding = (self.MIN_GAP + me.speed * max(self.HEADWAY + closing, 0.0)) / max(gap, 0.1)
        self.accel = clamp(self.ACCEL * (1 - (me.speed / wanted) ** 4 - crowding**2), -9.0, 9.0)


class Traffic:
    """Every car but ours."""

    def __init__(self, scenario: Scenario, road: Road, ego: Body) -> None:
        self._road, self._ego = road, ego
        self._random = random.Random(f"traffic {scenario.seed}")
        self._ids = itertools.count(1)
        self._ticks = 0
        layout = road.layout
        self._scripted = []
        for actor in scenario.actors:
            station = ego.station + ego.length / 2 + actor.gap + CAR[0] / 2
            offset = actor.lane * layout.lane_step + actor.offset
            body = Body(next(self._ids), 0.0, 0.0, 0.0, 0.0, *CAR, station, offset, actor.speed)
            self._scripted.append(ScriptedCar(body, road, actor.lane, actor.actions))
        self._wanted = scenario.traffic
        # The stretch that they live on grows with their number, so that they always fit.
        room = scenario.traffic * (SPACING * layout.speed_limit + TRUCK[0]) / layout.all_lanes
        self._reach = max(SIGHT + 50.0, room)
        self._free: list[FreeCar] = []
        for _ in range(50 * self._wanted):
            self._add_free_car(self._random.uniform(-1.0, 1.0))

    def step(self, now: float, blinker: int) -> None:
        for actor in self._scripted:
            actor.step(now)
        if self._wanted and self._ticks % THINK_TICKS == 0:
            here = self._ego.station
            self._free = [car for car in self._free if abs(car.body.station - here) <= self._reach]
            self._add_free_car(self._random.choice((-1, 1)) * self._random.uniform(0.9, 1.0))
            self._think()
        for car in self._free:
            car.move(max(car.body.speed + car.accel * TICK, 0.0))
        self._ticks += 1

    def within(self, reach: float = SIGHT) -> list[Body]:
        """Return the cars within `reach` metres of ours along the road."""
        here = self._ego.station
        cars = (*self._scripted, *self._free)
        return [car.place() for car in cars if abs(car.body.station - here) < reach]

    def _bodies(self) -> list[Body]:
        return [self._ego, *(car.body for car in (*self._scripted, *self._free))]

    def _occupies(self, body: Body, lane: int) -> bool:
        layout = self._road.layout
        return abs(body.offset - lane * layout.lane_step) < (layout.lane_width + body.width) / 2

    def _add_free_car(self, share_of_reach: float) -> None:
        """Add a car in a random lane, if one is wanted and there is room."""
        if len(self._free) >= self._wanted:
            return
        layout, choose = self._road.layout, self._random
        lane = choose.randrange(layout.all_lanes)
        station = self._ego.station + share_of_reach * self._reach
        speed = layout.speed_limit * choose.uniform(0.7, 1.0)
        for body in self._bodies():
            # Room for whichever is behind to brake gently to the other's speed.
            room = TRUCK[0] + SPACING * speed + abs(speed**2 - body.speed**2) / 4
            if self._occupies(body, lane) and abs(body.station - station) < room:
                return
        size = choose.choices((CAR, VAN, TRUCK), (7, 2, 1))[0]
        offset = lane * layout.lane_step + choose.uniform(-0.15, 0.15)
        body = Body(next(self._ids), 0.0, 0.0, 0.0, 0.0, *size, station, offset, speed)
        self._free.append(FreeCar(body, self._road, lane))

    def _think(self) -> None:
        layout = self._road.layout
        free = {car.body.id: car for car in self._free}
        bodies = sorted(self._bodies(), key=lambda body: body.station)
        for lane in range(layout.all_lanes):
            ahead = None
            for body in reversed(bodies) if lane < layout.lanes else bodies:
                if self._occupies(body, lane):
                    if body.id in free and free[body.id].lane == lane:
                        free[body.id].think(ahead)
                    ahead = body
