"""Limit the speed to what the working sensors can vouch for, and say why.

The car must be able to stop for a vehicle that stands just out of sight, and to take the tightest
bend that could hide in the road's uncertainty.
"""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.constants import GRAVITY
from beampilot_planning.bends import FIRM_SHARE, SpeedCaps
from beampilot_planning.lane_estimator import LaneEstimator
from beampilot_planning.road_tracker import DISTANCES

DECEL = 6.5  # m/s^2 that tyres give on a wet road; the stack cannot tell that one is dry
MARGIN = 2.0  # m to stop short by
# s until the brakes bite. A radar has a speed from its first echo; a camera needs several pictures.
CAMERA_DELAY, RADAR_DELAY = 0.9, 0.4
ROAD_SIGHT = 1.3  # paint shows this much further than a car does
# m. Over a crest a car's roof shows long before the road does, so the road hides none this near.
LEAST_REACH = 25.0
# s in which an estimate follows a fall and a rise. The slow rise keeps the speed from surging.
SIGHT_TIMES, SPEED_TIMES = (0.7, 4.0), (0.3, 3.0)
FAR_TOO_FAST = 1.15  # times the speed from which the car can stop; from there it brakes firmly
BINDING, SLACK = 1.0, 2.0  # m/s under the set speed; m/s above our own, at which a limit counts
SHOW_TIME = 1.5  # s for which the alert outlasts its cause

POOR_LIGHT = "fog, rain or darkness hides what is beyond {:.0f} m"
HIDDEN_ROAD = "the road is not known beyond {:.0f} m"
CAMERA_RANGE = "with no radar, a stopped car is seen within {:.0f} m"
SENSOR_RANGE = "a stopped car is seen within {:.0f} m"
UNSURE_LANE = "the lane is hard to make out"


def stopping_speed(distance: float, delay: float, decel: float) -> float:
    """Return the speed from which braking after `delay` stops the car short of `distance`."""
    return math.sqrt((decel * delay) ** 2 + 2 * decel * max(distance - MARGIN, 0.0)) - decel * delay


class _Estimate:
    """Follows falls faster than rises. It begins as the mean of the first values."""

    def __init__(self, times: tuple[float, float]) -> None:
        self.value, self._times, self._count = math.inf, times, 0

    def add(self, value: float, dt: float) -> None:
        self._count += 1
        share = min(max(dt / self._times[value > self.value], 1 / self._count), 1.0)
        self.value = value if share == 1.0 else self.value + share * (value - self.value)


class SightLimit:
    """`caps` are for `bends.assess`."""

    def __init__(self) -> None:
        self.caps = SpeedCaps()
        self._stopping = _Estimate(SPEED_TIMES)
        self._sight, self._speed = _Estimate(SIGHT_TIMES), _Estimate(SPEED_TIMES)
        self._lead_range = math.inf
        self._cause = HIDDEN_ROAD, 0.0
        self._shown_until = -math.inf

    def update(
        self,
        dt: float,
        lane: LaneEstimator,
        model: msgs.ModelOutput | None,
        motion: msgs.Motion,
        limits: msgs.Limits,
        radar_range: float,
        grip: float = math.inf,
    ) -> None:
        """`model` is None if no picture came, and `radar_range` is 0 with no working radar."""
        if model:
            self._lead_range = model.lead_range or math.inf
            if model.sight > 0:
                self._sight.add(model.sight, dt)
        if not lane.road.seen:
            return
        decel = min(DECEL, limits.emergency_decel, grip) + GRAVITY * math.sin(
            min(motion.grade, 0.0)
        )
        decel, sight = max(decel, 1.0), self._sight.value
        road = max(lane.reach, LEAST_REACH), HIDDEN_ROAD
        lacking = SENSOR_RANGE if radar_range else CAMERA_RANGE
        reach, why = min(road, (sight, POOR_LIGHT), (self._lead_range, lacking))
        allowed = stopping_speed(reach, CAMERA_DELAY, decel), why, reach
        reach, why = min(road, (ROAD_SIGHT * sight, POOR_LIGHT), (radar_range, SENSOR_RANGE))
        allowed = max(allowed, (stopping_speed(reach, RADAR_DELAY, decel), why, reach))
        bend, reach = _hidden_bend(lane, motion.speed, limits)
        speed, why, reach = min(allowed, (bend, HIDDEN_ROAD, reach))

        self._speed.add(speed, dt)
        if speed < self._speed.value + BINDING:
            self._cause = why, reach
        self._stopping.add(allowed[0], dt)
        self.caps = SpeedCaps(
            min(self._speed.value, lane.monitor.speed),
            min(FAR_TOO_FAST * self._stopping.value, lane.monitor.speed),
        )
        if lane.monitor.speed < self._speed.value:
            self._cause = UNSURE_LANE, 0.0

    def alerts(self, now: float, speed: float, set_speed: float) -> list[msgs.Alert]:
        """Return the alert, if it is this limit that keeps the car under its set speed."""
        if self.caps.gentle < min(set_speed - BINDING, speed + SLACK):
            self._shown_until = now + SHOW_TIME
        if not 0 < self._shown_until - now <= SHOW_TIME:
            return []
        why, reach = self._cause
        text = f"speed limited: {why.format(5 * round(reach / 5))}"
        return [msgs.Alert("speed_limited_by_sight", msgs.Alert.INFO, text, "")]


def _hidden_bend(lane: LaneEstimator, speed: float, limits: msgs.Limits) -> tuple[float, float]:
    """Return the speed from which the worst bend that could hide can be taken, and its distance."""
    curvature, hidden = abs(lane.road.likely), lane.hidden_bends.possible
    room = np.maximum(DISTANCES - speed * CAMERA_DELAY, 0.0)
    squares = limits.lateral_accel / (curvature + hidden + 1e-6)
    squares += 2 * FIRM_SHARE * limits.decel * room
    # A bend that is plainly seen is no matter of sight.
    squares[hidden < curvature / 2] = math.inf
    worst = int(squares.argmin())
    return math.sqrt(squares[worst]), float(DISTANCES[worst])
