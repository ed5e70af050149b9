"""Estimate the road's friction, and keep the planner's limits within it.

Tyres show how much grip there is only once they run out of it, and then the car's own ABS, traction
control or stability control says so. The usual limits already allow for a wet road. Emergency
braking is never limited by the estimate: the ice may have ended, and if not, ABS does that.
"""

import dataclasses
import functools
import math

from beampilot_core import msgs
from beampilot_core.constants import GRAVITY
from beampilot_planning.profiles import PlannerSettings

SLIPPERY, LEAST = 0.6, 0.05  # friction: below which the limits give way, and the lowest believed
USED = 0.9  # of the friction, which tyres give while those systems work
CONFIRMATION = 0.14  # s of slipping; a pothole's is shorter, and accelerations take time to build
RECOVERY = 1e-4  # for each metre without slipping: ice does not last for ever
STEP = 0.025  # to which it is rounded down, since each value makes a new MPC
ACCEL_SHARE, DECEL_SHARE, CORNERING_SHARE = 0.45, 0.55, 0.6  # of the friction
LONGER_GAP = 3.0  # s more to a lead, for each unit of friction that is missing


class Grip:
    def __init__(self) -> None:
        self.friction = math.inf
        self._slipped = self._peak = 0.0

    def update(self, elapsed: float, motion: msgs.Motion, slipping: bool) -> None:
        along = motion.accel + GRAVITY * math.sin(motion.grade)
        across = motion.speed * motion.yaw_rate - GRAVITY * math.sin(motion.bank)
        used = math.hypot(along, across) / GRAVITY
        if slipping:
            self._slipped, self._peak = self._slipped + elapsed, max(self._peak, used)
            if self._slipped > CONFIRMATION:
                self.friction = max(self._peak / USED, LEAST)
        else:
            self._slipped = self._peak = 0.0
            self.friction = max(self.friction + RECOVERY * abs(motion.speed) * elapsed, used)

    @property
    def most(self) -> float:
        """The m/s^2 that can be counted on, if the road is slippery."""
        return self.friction * GRAVITY if self.friction < SLIPPERY else math.inf

    def within(self, settings: PlannerSettings) -> PlannerSettings:
        if self.friction >= SLIPPERY:
            return settings
        return _limited(settings, self.friction // STEP * STEP)

    def alerts(self) -> list[msgs.Alert]:
        text = f"the road is slippery (friction {self.friction:.2f})"
        return [msgs.Alert("slippery_road", msgs.Alert.INFO, text, "")] * (self.friction < SLIPPERY)


@functools.lru_cache(maxsize=8)
def _limited(settings: PlannerSettings, friction: float) -> PlannerSettings:
    usual, most = settings.filled, max(friction, LEAST) * GRAVITY
    return dataclasses.replace(
        usual,
        follow_time=usual.follow_time + LONGER_GAP * (SLIPPERY - friction),
        max_accel=min(usual.max_accel, ACCEL_SHARE * most),
        max_decel=min(usual.max_decel, DECEL_SHARE * most),
        max_lateral_accel=min(usual.max_lateral_accel, CORNERING_SHARE * most),
    )
