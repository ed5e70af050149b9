"""Measure a drive from ground truth, a tick at a time and in constant memory."""

import math
from collections import deque
from collections.abc import Sequence

from beampilot_core.boxes import STOREY, separation
from beampilot_core.daemon import TICK
from beampilot_simulator.body import Body
from beampilot_simulator.collisions import Collisions
from beampilot_simulator.world import World

WINDOW = 0.5  # s over which accelerations and jerk are averaged, as UN R79 measures jerk


class PeakRate:
    """The extremes of a signal's mean rate of change over the window."""

    def __init__(self, initial: float = 0.0) -> None:
        self._past = deque([initial] * round(WINDOW / TICK))
        self.lowest = self.highest = 0.0

    def add(self, value: float) -> None:
        self._past.append(value)
        rate = (value - self._past.popleft()) / WINDOW
        self.lowest, self.highest = min(self.lowest, rate), max(self.highest, rate)

    @property
    def largest(self) -> float:
        return max(self.highest, -self.lowest)


class Score:
    def __init__(self, world: World) -> None:
        self._car, self._lanes = world.car, world.lanes
        self.speed = world.car.body.speed
        self.speed_change = PeakRate(self.speed)
        self.side_accel, self.side_jerk = PeakRate(), PeakRate()
        self.distance = self._side_speed_gained = 0.0
        self.collisions = Collisions(world)
        self.min_gap: float | None = None
        self.min_clearance: float | None = None

    def add(self, now: float, blinker: int, others: Sequence[Body]) -> None:
        car = self._car
        ego, side_accel = car.body, car.chassis.side_accel
        self.speed = math.hypot(ego.speed, car.side_speed)
        self.distance += self.speed * TICK
        self.speed_change.add(self.speed)
        self._side_speed_gained += side_accel * TICK
        self.side_accel.add(self._side_speed_gained)
        self.side_jerk.add(side_accel)
        self._lanes.add(ego, blinker)
        self.collisions.add(now, car, others)
        for other in others:
            if (gap := self._lanes.ahead(ego, other)) is not None:
                self.min_gap = max(gap if self.min_gap is None else min(self.min_gap, gap), 0.0)

    def add_clearances(self, things: Sequence[Body]) -> None:
        ego, least = self._car.body, self.min_clearance
        for body in things:
            ahead, left = ego.relative(body.x, body.y)
            depth, width = body.extent(body.yaw - ego.yaw)
            at_least = max(
                abs(ahead) - (ego.length + depth) / 2, abs(left) - (ego.width + width) / 2
            )
            if (least is None or at_least < least) and abs(body.z - ego.z) < STOREY:
                gap = max(float(separation(ego.footprint, body.footprint)), 0.0)
                least = gap if least is None else min(least, gap)
        self.min_clearance = 0.0 if self.collisions.found else least
