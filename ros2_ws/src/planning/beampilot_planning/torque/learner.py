"""Learns the rack's gain and friction from hands-off driving.

While the rack moves, the torque that it takes is

    (lateral acceleration - bank + rack time * jerk) / gain + friction * sign(jerk) + offset

and a Kalman filter fits that line. Torque is explained by motion and not the other way round: in
closed loop the motion is set by the road, while the torque also answers every gust and every grain
of gyro noise, and would bias a fit that took it as the cause.
"""

import math
from collections import deque

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.kalman import correct
from beampilot_core.numeric import clamp
from beampilot_planning.torque.steering import K7, Steering

GAIN_RANGE = (0.6, 1.6)  # times the nominal value
FRICTION_RANGE = (0.25, 2.0)
MIN_SPEED = 10.0  # m/s; below it the gain depends too steeply on speed
SMOOTHING_TIME = 0.3  # s, of each of the two filters that every signal passes
SETTLING_TIME = 2.0  # s that those need after a gap
TURNING_TIME = 0.5  # s that they need after friction changes sides
MAX_GAP = 0.2  # s between samples
# A rack that moves slower may be stuck, and then friction can be anything. Gyro noise on a straight
# road stays well under this.
MIN_RATE = 0.03  # of full torque a second

# The state: nominal gain over gain, friction, offset (torque) and the error of the lag (s).
FIRST_SPREAD = np.array([0.2, 0.04, 0.05, 0.05])
DRIFT = np.array([0.002, 0.0004, 0.003, 0.001])  # in a second of learning
TORQUE_NOISE = 0.02  # the line's misfit, as a mean over a second


class TorqueLearner:
    """`gain` (m/s^2 at full torque and 15 m/s) and `friction` may be set to restore saved ones."""

    def __init__(self, gain: float, friction: float, steering: Steering = K7) -> None:
        self.gain = self._nominal_gain = gain
        self.friction = self._nominal_friction = friction
        self._steering = steering
        self._offset = self._lag_error = 0.0
        self._covariance = np.diag(FIRST_SPREAD**2)
        self._once: Floats = np.zeros(2)
        self._twice: Floats = self._once
        self._felt = self._side = self._settled_for = self._moved_for = 0.0
        self._waiting: deque[tuple[float, float, float, float]] = deque()

    def update(
        self,
        dt: float,
        applied: float,
        lateral_accel: float,
        bank_accel: float,
        speed: float,
        lag: float,
    ) -> None:
        """Take a sample `dt` seconds after the last. A long `dt` says that steering paused."""
        if speed < MIN_SPEED or not 0.0 < dt <= MAX_GAP:
            self._settled_for = 0.0
            return
        # As the torque that would hold it, were the gain nominal.
        position = (lateral_accel - bank_accel) / self._nominal_gain / self._steering.gain_at(speed)
        torque = self._steering.effect_of(applied)
        if self._settled_for == 0.0:
            self._felt = torque
            self._once = self._twice = np.array([torque, position])
        self._settled_for += dt

        # The part of the lag that is not the rack's own only makes the motion late.
        rack_time = min(self._steering.rack_time, lag)
        self._felt += (torque - self._felt) * dt / (lag - rack_time + dt)
        share = dt / (SMOOTHING_TIME + dt)
        self._once = self._once + share * ([self._felt, position] - self._once)
        self._twice = self._twice + share * (self._once - self._twice)
        rate = (self._once[1] - self._twice[1]) / SMOOTHING_TIME

        # Around a turn of the wheel the filters mix both sides of friction, so a sample counts
        # only if the rack kept moving one way for a while before it and after it.
        if rate * self._side < MIN_RATE or self._settled_for < SETTLING_TIME:
            self._side, self._moved_for = math.copysign(1.0, rate), 0.0
            self._waiting.clear()
        self._moved_for += dt
        if self._moved_for > TURNING_TIME:
            self._waiting.append((dt, self._twice[0], self._twice[1] + rack_time * rate, rate))
        if self._moved_for > 2.0 * TURNING_TIME:
            self._fit(*self._waiting.popleft())

    def _fit(self, dt: float, torque: float, position: float, rate: float) -> None:
        state = np.array(
            [self._nominal_gain / self.gain, self.friction, self._offset, self._lag_error]
        )
        slope = np.array([position, self._side, 1.0, rate])
        self._covariance += np.diag(DRIFT**2 * dt)
        correct(state, self._covariance, slope, torque - slope @ state, TORQUE_NOISE**2 / dt)

        inverse_gain, friction, self._offset, self._lag_error = state.tolist()
        low, high = GAIN_RANGE
        self.gain = self._nominal_gain / clamp(inverse_gain, 1.0 / high, 1.0 / low)
        low, high = FRICTION_RANGE
        self.friction = clamp(friction, low * self._nominal_friction, high * self._nominal_friction)
