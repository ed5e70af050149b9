"""Road users that follow a script: along a lane, in a straight line, or through some points."""

import cmath
import math
from collections import deque
from collections.abc import Sequence

from beampilot_core.daemon import TICK
from beampilot_core.errors import InputError
from beampilot_core.numeric import clamp, toward
from beampilot_simulator.actor_script import Action, Actor
from beampilot_simulator.body import Body
from beampilot_simulator.road import Road
from beampilot_simulator.road_users import kind_named

SIGHT = 300.0  # m along the road; no sensor reaches further
REAR_AXLE = 1.35  # m behind the middle of a car
TURN_RATE = 4.0  # rad/s at which one turns to face the next point of its path


class LaneMotion:
    """Moves a body along a lane, toward higher stations unless that is an oncoming one."""

    def __init__(self, body: Body, road: Road, slot: int) -> None:
        self.body, self.road, self.slot = body, road, slot
        self.direction = road.lanes.directions[slot]
        self._in_lane = body.offset - road.lanes.centre(slot, body.station)
        self._slant = 0.0  # rad left of the road
        self._change: tuple[Action, float] | None = None  # with the offset that it began from

    def change_lane(self, action: Action) -> None:
        slots = self.road.lanes.lanes(self.body.station)
        self.slot = slots[min(action.lane or 0, len(slots) - 1)]
        self._change = action, self.body.offset

    def move(self, now: float, speed: float) -> None:
        body = self.body
        stretch = max(1 - self.road.curvature_at(body.station) * body.offset, 0.2)
        body.station += self.direction * _advance(body, speed) / stretch
        if self.road.lanes.even and not self._change:
            return
        offset = self.road.lanes.centre(self.slot, body.station) + self._in_lane
        if self._change:
            action, start = self._change
            share = (1 - math.cos(math.pi * min((now - action.at) / action.over, 1.0))) / 2
            offset = start + (offset - start) * share
        # The rear axle trails the middle of the car, as wheels that cannot slide make it.
        trailing = body.speed * TICK * math.tan(self._slant)
        self._slant = clamp(self._slant + (offset - body.offset - trailing) / REAR_AXLE, -0.7, 0.7)
        body.offset = offset

    def place(self) -> Body:
        """Bring the body's pose up to date. Only those in sight need one."""
        body, sign = self.body, self.direction
        point = self.road.at(body.station, body.offset)
        body.x, body.y, body.z = point.x, point.y, point.z
        body.yaw = point.heading + (0.0 if sign > 0 else math.pi) + sign * self._slant
        body.pitch, body.roll = -sign * point.grade, -sign * point.bank
        return body


class FreeMotion:
    """Moves a body through some points of the map, or with none, straight on for ever."""

    def __init__(self, body: Body, road: Road, points: Sequence[complex]) -> None:
        self.body, self._road = body, road
        self._points, self._endless = deque(points), not points

    def move(self, now: float, speed: float) -> None:
        body, points = self.body, self._points
        run = _advance(body, speed if points or self._endless else 0.0)
        here, way = complex(body.x, body.y), cmath.rect(1.0, body.yaw)
        while points and abs(points[0] - here) <= run:
            run, here = run - abs(points[0] - here), points.popleft()
        if points:
            way = (points[0] - here) / abs(points[0] - here)
            turn = math.remainder(cmath.phase(way) - body.yaw, math.tau)
            body.yaw += toward(0.0, turn, TURN_RATE * TICK)
        here += way * run * (bool(points) or self._endless)
        body.x, body.y = here.real, here.imag
        if body.speed and abs(body.offset) < SIGHT:
            self._road.under(body)

    def place(self) -> Body:
        body = self.body
        point = self._road.at(body.station, body.offset)
        bank, grade = point.slopes(body.yaw)
        body.z, body.pitch, body.roll = point.z, -grade, -bank
        return body


class ScriptedActor:
    def __init__(self, number: int, actor: Actor, road: Road, ego: Body) -> None:
        self._actor, self._ego = actor, ego
        self._actions = deque(sorted(actor.actions, key=lambda action: action.at))
        self._goal = Action(0.0, speed=actor.speed)
        self._waiting = actor.start_within is not None
        self.body = Body(number, 0.0, 0.0, 0.0, 0.0, *actor.size, kind=kind_named(actor.kind))
        self.body.speed = 0.0 if self._waiting else actor.speed
        self.motion = self._start(road)

    def _start(self, road: Road) -> LaneMotion | FreeMotion:
        actor, body, lanes = self._actor, self.body, road.lanes
        nearest, turn = self._ego.station + self._ego.length / 2 + actor.gap, 0.0
        slot = lane_slot(road, actor.lane, nearest, f"actors[{body.id - 1}].lane")
        against = math.pi * (lanes.directions[slot] < 0)
        if actor.path:
            turn = math.atan2(actor.path[0][1] - actor.offset, actor.path[0][0])
        elif actor.heading_deg is not None:
            turn = math.radians(actor.heading_deg) + against
        self._depth = body.extent(turn)[0]
        body.station = nearest + self._depth / 2
        body.offset = lanes.centre(slot, body.station) + actor.offset
        if actor.heading_deg is None and not actor.path:
            return LaneMotion(body, road, slot)
        point = road.at(body.station, body.offset)
        body.x, body.y, body.yaw = point.x, point.y, point.heading + turn
        places = ((body.station + along, left) for along, left in actor.path)
        points = [complex(*road.at(s, lanes.centre(slot, s) + left)[:2]) for s, left in places]
        return FreeMotion(body, road, points)

    def step(self, now: float) -> None:
        body, ego, motion = self.body, self._ego, self.motion
        if self._waiting:
            gap = body.station - ego.station - (self._depth + ego.length) / 2
            if gap > (self._actor.start_within or 0.0):
                return
            self._waiting, body.speed = False, self._actor.speed
        while self._actions and self._actions[0].at <= now:
            action = self._actions.popleft()
            if action.lane is None:
                self._goal = action
            elif isinstance(motion, LaneMotion):  # one that has had to wait begins now
                motion.change_lane(
                    Action(max(action.at, now - TICK), lane=action.lane, over=action.over)
                )
        motion.move(now, toward(body.speed, self._goal.speed or 0.0, self._goal.accel * TICK))


class Actors:
    """All of a scenario's. Their ids count from 1."""

    def __init__(self, actors: Sequence[Actor], road: Road, ego: Body) -> None:
        self._ego = ego
        self._actors = [ScriptedActor(n, each, road, ego) for n, each in enumerate(actors, 1)]
        self.bodies = [actor.body for actor in self._actors]

    def step(self, now: float, blinker: int) -> None:
        for actor in self._actors:
            actor.step(now)

    def within(self, reach: float = SIGHT) -> list[Body]:
        """Return those of which some part is within `reach` metres of us along the road."""
        here = self._ego.station
        return [
            actor.motion.place()
            for actor in self._actors
            if abs(actor.body.station - here) < reach + actor.body.length / 2
        ]


def lane_slot(road: Road, lane: int, station: float, where: str) -> int:
    slots = road.lanes.lanes(station)
    if lane >= len(slots):
        raise InputError(f"{where} must be 0 to {len(slots) - 1} at that place, not {lane}")
    return slots[lane]


def _advance(body: Body, speed: float) -> float:
    """Give a body its new speed, and return how far it has gone in this tick."""
    body.braking = speed < body.speed - 0.5 * TICK or speed == 0.0
    run, body.speed = (body.speed + speed) / 2 * TICK, speed
    return run
