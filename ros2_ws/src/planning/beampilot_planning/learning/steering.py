"""Learn the steering ratio, the understeer (the tyres' stiffness) and the angle offset.

In the steady state the bicycle model is a straight line in all three:

    steering angle = ratio * (atan(wheelbase * curvature) + understeer * tyre acceleration) + offset
"""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.constants import GRAVITY
from beampilot_core.kalman import correct
from beampilot_core.kinematics import curvature_of, understeer_now

SMOOTHING = 0.3  # s
# How far the line may be out: in s, by the angle's rate, and as a share of the angle.
RATE_DOUBT, ANGLE_DOUBT = 0.4, 0.12
ANGLE_NOISE = 0.01  # rad at the steering wheel
# On a straight the gyro's noise would pass for a bend that took no steering, and shrink the ratio.
MIN_BEND = 0.006  # rad/s
RATIO_RANGE = (0.4, 2.5)  # times the nominal ratio
UNDERSTEER_RANGE = (-0.001, 0.02)
MAX_OFFSET = math.radians(15)


class SteeringLearner:
    def __init__(self, info: msgs.VehicleInfo, start: msgs.LearnedValues) -> None:
        self._wheelbase, self._nominal = info.wheelbase, info.steer_ratio
        self._state = np.array([start.steer_ratio, start.understeer, start.angle_offset])
        self._covariance = np.diag(np.square([0.2 * info.steer_ratio, 0.0015, 0.02]))
        self._wander = np.diag(np.square([0.001 * info.steer_ratio, 1e-5, 3e-4]))
        self._smooth = np.zeros(5)
        self._settled_for = 0.0
        self._bound()

    def pause(self) -> None:
        self._settled_for = 0.0

    def update(self, dt: float, motion: msgs.Motion, car: msgs.CarState, lag: float) -> None:
        """`lag` is the time by which the yaw rate trails the wheel."""
        tyre_accel = motion.speed * motion.yaw_rate - GRAVITY * math.sin(motion.bank)
        geometric = math.atan(self._wheelbase * curvature_of(motion))
        geometric += understeer_now(0.0, motion.accel) * tyre_accel  # the part that is not learned
        rate = (car.steering_angle - self._smooth[0]) / (SMOOTHING + dt)
        sample = np.array([car.steering_angle, geometric, tyre_accel, motion.yaw_rate, rate])
        self._smooth += (sample - self._smooth) * (
            dt / (SMOOTHING + dt) if self._settled_for else 1
        )
        self._settled_for += dt
        if self._settled_for < 3 * SMOOTHING:
            return

        angle, geometric, tyre_accel, yaw_rate, _ = self._smooth.tolist()
        ratio, understeer, offset = self._state.tolist()
        wheel_angle = geometric + understeer * tyre_accel
        surprise = angle - lag * rate - ratio * wheel_angle - offset
        bending = abs(yaw_rate) > MIN_BEND
        slope = np.array([wheel_angle * bending, ratio * tyre_accel * bending, 1.0])
        variance = (
            ANGLE_NOISE**2
            + (RATE_DOUBT * rate) ** 2
            + (ANGLE_DOUBT * angle) ** 2 * (1 + abs(motion.accel))
        )
        self._covariance += self._wander * dt * (1.0 if bending else np.eye(3)[2])
        correct(self._state, self._covariance, slope, surprise, variance)
        self._bound()

    def _bound(self) -> None:
        low = (RATIO_RANGE[0] * self._nominal, UNDERSTEER_RANGE[0], -MAX_OFFSET)
        high = (RATIO_RANGE[1] * self._nominal, UNDERSTEER_RANGE[1], MAX_OFFSET)
        self._state = self._state.clip(low, high)
        self.ratio, self.understeer, self.offset = self._state.tolist()
