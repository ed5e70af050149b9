"""Follow a lead with a cruise control that knows only a fixed speed, and can only coast.

This chooses a button. Whether it may be pressed is for `cruise.py` to say. Speeds are the
cluster's, in m/s, unless they are the lead's or the wheels'.
"""

import math

from beampilot_core import msgs
from beampilot_core.daemon import TICK
from beampilot_core.numeric import clamp, lagged
from beampilot_vehicle_k7.car.car import KMH, Car
from beampilot_vehicle_k7.car.cruise import SLACK, STEP, Cruise, floor_of
from beampilot_vehicle_k7.car.dbc import RES, SET

STANDING_GAP, FOLLOW_TIME = 5.0, 1.8  # m, s
LOOK_AHEAD = 2.0  # s that a pulse takes to tell, at the 0.15 m/s^2 of coasting
GAP_GAIN, MOST_SLOWER, MOST_FASTER = 0.25, 4.0, 2.5  # 1/s; m/s against the lead
MAX_GAP, LEAD_MEMORY = 150.0, 2.0  # m, s
TARGET_RISE = 1 * KMH  # a second
SCALE_SPEED, SCALE_TIME, SCALE_RANGE = 30 * KMH, 5.0, (0.97, 1.25)
MISMATCH, PROGRESS, MISMATCH_TIME, BACK_OFF = 5 * KMH, 1 * KMH, 5.0, 30.0
STEADY, STEADY_TIME = 0.5 * KMH, 2.0  # slower than the car coasts


class VisionCruise:
    def __init__(self, cruise: Cruise) -> None:
        self._cruise = cruise
        self.scale = 0.0  # the cluster's speed over the wheels'; 0 until it is learned
        self.ignored_at = -math.inf  # when the car was last found not to slow to its set speed
        self._target, self._lead_at = math.inf, -math.inf
        self._matched = self._moved = (0.0, 0.0)  # a time, and the cluster's speed then

    def choose(self, car: Car, leads: msgs.Leads | None) -> int:
        """Return SET, RES or 0. Call it every tick, with no leads if they are stale."""
        cruise, speed, shown = self._cruise, car.speed, car.cluster_speed
        if speed > SCALE_SPEED:
            self.scale = lagged(self.scale or shown / speed, shown / speed, TICK, SCALE_TIME)
        self._check_reckoning(car, shown)
        if not (cruise.active and leads and SCALE_RANGE[0] <= self.scale <= SCALE_RANGE[1]):
            self._target = math.inf
            return 0
        risen = min(max(self._target, cruise.set_speed) + TARGET_RISE * TICK, cruise.ceiling)
        if leads.leads and leads.leads[0].gap <= MAX_GAP:
            self._lead_at = car.time
            following = _following_speed(leads.leads[0], speed) * self.scale
            self._target = max(min(following, risen), floor_of(car))
        elif car.time - self._lead_at > LEAD_MEMORY:
            self._target = risen
        else:
            self._target = cruise.set_speed

        # Presses that run far ahead of the car change nothing, and could not be checked.
        step = (1 - SLACK) * STEP * car.unit
        if self._target <= cruise.set_speed - step and shown - cruise.set_speed <= MISMATCH:
            return SET
        if self._target >= max(cruise.set_speed + step, shown) and cruise.set_speed - shown < step:
            return RES
        return 0

    def _check_reckoning(self, car: Car, shown: float) -> None:
        """Compare the reckoned set speed with what the car does."""
        cruise, excess = self._cruise, shown - self._cruise.set_speed
        hands_off = cruise.active and not (car.accelerating or car.button)
        if not hands_off or abs(shown - self._moved[1]) > STEADY:
            self._moved = car.time, shown
        elif not cruise.known and car.time - self._moved[0] >= STEADY_TIME:
            cruise.reread(car)
            return

        since, first = self._matched
        closing = (first - shown) * math.copysign(1.0, excess) > PROGRESS
        if not (hands_off and cruise.known) or abs(excess) <= MISMATCH or closing:
            self._matched = car.time, shown
        elif car.time - since > MISMATCH_TIME and excess > 0:  # downhill, or not heard
            if cruise.set_speed < cruise.ceiling - SLACK * STEP * car.unit:
                cruise.hold_off(car.time + BACK_OFF)
            cruise.set_speed, self.ignored_at = min(shown, cruise.ceiling), car.time
            self._matched = car.time, shown
        elif car.time - since > MISMATCH_TIME:  # it may have dropped out unseen
            cruise.lose(car.time)


def _following_speed(lead: msgs.Lead, speed: float) -> float:
    gap = lead.gap + min(lead.speed - speed, 0.0) * LOOK_AHEAD
    spare = gap - STANDING_GAP - FOLLOW_TIME * speed
    return lead.speed + clamp(GAP_GAIN * spare, -MOST_SLOWER, MOST_FASTER)
