"""The careful and competent driver of UN R157 (annex 4, appendix 3), on any road.

The regulation gives its reactions. It notices a vehicle that has wandered 0.375 m, takes 0.4 s to
judge the risk and 0.75 s to reach the brake, and then builds up 0.774 g in 0.6 s. So here it acts
on what it saw that long ago. Between hazards it keeps 2 s to its lead, and suits its speed to
bends, grip and fog. It never swerves, and sees only what is in its line of sight.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Points
from beampilot_core.constants import GRAVITY
from beampilot_core.numeric import clamp
from beampilot_simulator.body import Body
from beampilot_simulator.robot_driver import PERIOD, RobotDriver
from beampilot_simulator.sensors import visible
from beampilot_simulator.world import World

WANDER, JUDGING, REACHING = 0.375, 0.4, 0.75  # m, s, s
FULL_BRAKING, JERK, FOOT_OFF = 0.774 * GRAVITY, 0.774 * GRAVITY / 0.6, 0.4  # m/s^2, m/s^3, m/s^2
TIME_GAP, MIN_GAP = 2.0, 3.0  # s, m
ACCEL, DECEL, CORNERING = 1.5, 2.5, 2.5  # m/s^2 of ordinary driving
GRIP_SHARE = 0.55  # of the road's, which that may take
SIDE_MARGIN, HALF_LANE = 0.2, 1.8  # m
# s before it reaches our lane, from which one is a hazard if it changes lane, and if it crosses.
ENTERING, CROSSING = 1.0, 2.0
SETTLING = 5.0  # s in which a new place across the road becomes its usual one

_AHEAD = 200.0 * np.linspace(0.0, 1.0, 41) ** 1.5  # m


class Hazard(NamedTuple):
    """Something in the way, as it was seen."""

    place: float  # of its near end, on our odometer
    speed: float  # along our path
    accel: float

    def later(self, time: float) -> "Hazard":
        time = min(time, self.speed / -self.accel) if self.accel < 0 < self.speed else time
        run = self.speed * time + self.accel * time**2 / 2
        return Hazard(self.place + run, self.speed + self.accel * time, self.accel)


class ReferenceDriver(RobotDriver):
    def __init__(self, world: World, sight: float) -> None:
        """`sight` is how many metres the fog allows."""
        super().__init__(world)
        self._sight = sight
        self._seen: deque[list[Hazard]] = deque(maxlen=round((JUDGING + REACHING) / PERIOD) + 1)
        self._known: dict[int, tuple[float, float]] = {}  # each one's usual place, and its speed
        self._odometer = self._accel = 0.0
        self._alarmed = False

    def step(self, now: float, speed: float) -> None:
        self._steer()
        self.press(self.accel(now, speed))

    def accel(self, now: float, speed: float) -> float:
        own, grip = max(self.car.body.speed, 0.0), self.car.chassis.grip * GRAVITY
        self._odometer += own * PERIOD
        points = self.world.course(_AHEAD) @ (1, 1j)
        self._seen.append(self._look(points))
        # It is already aware of whatever is there when the drive begins.
        age, judged = (len(self._seen) - 1) * PERIOD, round(JUDGING / PERIOD)
        hazards = [hazard.later(age) for hazard in self._seen[0]]
        noticed = [
            h.later(min(age, JUDGING)) for h in self._seen[max(-judged - 1, -len(self._seen))]
        ]

        decel = min(DECEL, GRIP_SHARE * grip)
        wanted = min(speed, self._safe_speed(points, grip, decel))
        accel = clamp(wanted - own, -decel, min(ACCEL, decel))
        for hazard in hazards:
            accel = min(accel, max(self._following(hazard, own, decel), -decel))
        need = max((self._need(hazard, own) for hazard in hazards), default=0.0)
        self._alarmed = need > (decel / 4 if self._alarmed else decel)
        if self._alarmed:
            accel = -FULL_BRAKING
        elif any(self._need(hazard, own) > decel for hazard in noticed):
            accel = min(accel, -FOOT_OFF)
        self._accel = max(accel, self._accel - JERK * PERIOD)
        return self._accel

    def _safe_speed(self, points: Points, grip: float, decel: float) -> float:
        steps = np.diff(points) + 1e-9
        curvature = abs(np.angle(steps[1:] / steps[:-1])) / abs(steps[1:])
        squares = min(CORNERING, GRIP_SHARE * grip) / (curvature + 1e-6)
        room = np.maximum(_AHEAD[1:-1] - 2 * self.car.body.speed, 0.0)
        braking, delay = min(FULL_BRAKING, 0.9 * grip), JUDGING + REACHING + 0.4
        in_fog = math.hypot(braking * delay, math.sqrt(2 * braking * self._sight)) - braking * delay
        return min(math.sqrt((squares + decel * room).min()), in_fog)

    def _following(self, hazard: Hazard, own: float, decel: float) -> float:
        """The interaction term of the Intelligent Driver Model."""
        closing = (own - hazard.speed) / (2 * math.sqrt(ACCEL * decel))
        wanted = MIN_GAP + own * max(TIME_GAP + closing, 0.0)
        return ACCEL * (1 - (wanted / max(hazard.place - self._odometer, 0.1)) ** 2)

    def _need(self, hazard: Hazard, own: float) -> float:
        """Return the steady braking that keeps clear of a hazard."""
        room = max(hazard.place - self._odometer - 1.0, 0.01)
        need = max(own - hazard.speed, 0.0) ** 2 / (2 * room)
        if hazard.accel < 0 < hazard.speed:
            need = max(need, own**2 / (2 * room + hazard.speed**2 / -hazard.accel))
        return need

    def _look(self, points: Points) -> list[Hazard]:
        car, known, self._known = self.car, self._known, {}
        things = visible(car.body, car.spec, self.world.in_the_way(), self._sight)
        hazards, own = [], max(car.body.speed, 0.1)
        steps = np.diff(points) + 1e-9
        for body in things:
            along, left, heading = _on_path(body, points, steps)
            usual, last_speed = known.get(body.id, (left, body.speed))
            self._known[body.id] = usual + (left - usual) * PERIOD / SETTLING, body.speed
            depth, width = body.extent(heading)
            gap = along - car.spec.rear_axle - (car.body.length + depth) / 2
            speed, across = body.speed * math.cos(heading), body.speed * math.sin(heading)
            reach = (width + car.body.width) / 2 + SIDE_MARGIN
            if gap < -car.body.length / 2 or along > _AHEAD[-2]:
                continue
            meeting = max(gap, 0.0) / max(own - speed, 0.1)
            passed = abs(across) > 0.5 and left * math.copysign(1, across) + abs(
                across
            ) * meeting > (reach + abs(across) * ENTERING)
            toward = abs(usual) - abs(left) > WANDER and across * left < 0
            crossing = abs(math.sin(heading)) > 0.5
            coming = abs(across) * (CROSSING if crossing else ENTERING)
            entering = toward and abs(left) - width / 2 - HALF_LANE < coming
            if (abs(left) < reach or entering) and not (passed and crossing):
                accel = min((body.speed - last_speed) / PERIOD * math.cos(heading), 0.0)
                hazards.append(Hazard(self._odometer + gap, speed, accel * (speed > 0)))
        return hazards


def _on_path(body: Body, points: Points, steps: Points) -> tuple[float, float, float]:
    """Return how far along a path of x + iy a body is, how far left, and its heading to it."""
    misses = complex(body.x, body.y) - points[:-1]
    index = int(abs(misses - steps / 2).argmin())
    step = complex(steps[index])
    miss = complex(misses[index]) * abs(step) / step
    return _AHEAD.item(index) + miss.real, miss.imag, body.yaw - math.atan2(step.imag, step.real)
