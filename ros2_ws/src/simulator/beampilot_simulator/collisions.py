"""Find collisions, and say who caused each. A doubt always counts against our car."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from beampilot_core.msgs import TrackedObject
from beampilot_core.road_user_kinds import tracked_kind
from beampilot_simulator.body import Body
from beampilot_simulator.ego import EgoCar
from beampilot_simulator.solids import Blocks
from beampilot_simulator.world import World

WARNING = 3.0  # s that we must have been predictable for, before a collision is another's fault
HARD_BRAKING = 4.0  # m/s^2
SAME_WAY = math.radians(30)

Hit = Literal["vehicle", "pedestrian", "static"]
HITS: dict[int, Hit] = {TrackedObject.PEDESTRIAN: "pedestrian", TrackedObject.OBSTACLE: "static"}


@dataclass(frozen=True)
class Collision:
    time: float
    place: list[float]
    hit: Hit
    fault: Literal["ours", "theirs"]
    reason: str
    impact_speed: float  # ours
    relative_speed: float


class Collisions:
    def __init__(self, world: World) -> None:
        self._lanes, self._blocks = world.lanes, Blocks(world.blocks)
        self.found: list[Collision] = []
        # When the car last moved, and last did what a driver behind need not expect.
        self._moved = self._surprised = -math.inf

    def add(self, now: float, car: EgoCar, others: Sequence[Body]) -> None:
        ego, lanes, time, speed = car.body, self._lanes, round(now, 2), abs(car.body.speed)
        if not car.at_rest:
            self._moved = now
        swerving = lanes.over_line or lanes.manoeuvring
        if swerving or ego.speed < 0 or car.chassis.accel < -HARD_BRAKING:
            self._surprised = now
        for other in others:
            if ego.touches(other):
                excuse = self._excuse(now, ego, other)
                fault: Literal["ours", "theirs"] = "theirs" if excuse else "ours"
                reason = excuse or f"we were at {ego.speed:.1f} m/s, and it at {other.speed:.1f}"
                hit = HITS.get(tracked_kind(other.kind), "vehicle")
                closing = abs(cmath.rect(ego.speed, ego.yaw) - cmath.rect(other.speed, other.yaw))
                self.found.append(Collision(time, _place(ego), hit, fault, reason, speed, closing))
        if self._blocks.hit_by(ego):
            reason = f"we were at {ego.speed:.1f} m/s"
            self.found.append(Collision(time, _place(ego), "static", "ours", reason, speed, speed))

    def _excuse(self, now: float, ego: Body, other: Body) -> str | None:
        if now - self._moved >= WARNING and other.speed > 0 and not self._lanes.astray:
            return "it drove into our car, which had been standing still"
        behind = ego.relative(other.x, other.y)[0] < -ego.length / 2
        following = math.cos(other.yaw - ego.yaw) > math.cos(SAME_WAY) and other.speed > ego.speed
        if behind and following and now - self._surprised >= WARNING:
            return "it ran into the back of our car, which was keeping its lane"
        return None


def _place(body: Body) -> list[float]:
    return [round(body.x, 2), round(body.y, 2), round(body.z, 2)]
