"""Learn what the pedals do:

acceleration + slope = throttle gain * throttle - brake gain * brake - resistance
"""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.constants import GRAVITY
from beampilot_core.kalman import correct
from beampilot_core.numeric import lagged

MIN_SPEED = 0.5  # m/s; at rest the brakes give only what is needed
GAIN_RANGE = (0.2, 2.5)  # times the nominal gains
RESISTANCE_RANGE = (-1.0, 2.0)  # m/s^2
ACCEL_NOISE = 0.1  # m/s^2


class PedalLearner:
    def __init__(self, info: msgs.VehicleInfo, start: msgs.LearnedValues) -> None:
        self._lag = max(info.pedal_lag, 0.01)
        self._nominal = np.array([info.throttle_gain, info.brake_gain])
        self._state = np.array([start.throttle_gain, start.brake_gain, start.resistance])
        self._covariance = np.diag(np.square([*(0.2 * self._nominal), 0.15]))
        # Gears and speed change what the throttle gives; the brakes stay as they are.
        self._wander = np.square([0.04 * info.throttle_gain, 0.005 * info.brake_gain, 0.04])
        self.pause()
        self._bound()

    def pause(self) -> None:
        self._throttle = self._brake = self._settled_for = 0.0

    def update(self, dt: float, command: msgs.ControlCommand, motion: msgs.Motion) -> None:
        self._throttle = lagged(self._throttle, command.throttle, dt, self._lag)
        self._brake = lagged(self._brake, command.brake, dt, self._lag)
        self._settled_for += dt
        if motion.speed < MIN_SPEED or self._settled_for < 3 * self._lag:
            return
        slope = np.array([self._throttle, -self._brake, -1.0])
        surprise = motion.accel + GRAVITY * math.sin(motion.grade) - slope @ self._state
        # While a pedal moves, what it does depends on a lag that is only roughly known.
        moving = (command.throttle - self._throttle, command.brake - self._brake)
        variance = ACCEL_NOISE**2 + float(np.abs(moving) @ self._nominal * 2) ** 2
        self._covariance += np.diag(self._wander * dt * (abs(slope) > 0.01))
        correct(self._state, self._covariance, slope, surprise, variance)
        self._bound()

    def _bound(self) -> None:
        low = (*(GAIN_RANGE[0] * self._nominal), RESISTANCE_RANGE[0])
        high = (*(GAIN_RANGE[1] * self._nominal), RESISTANCE_RANGE[1])
        self._state = self._state.clip(low, high)
        self.throttle_gain, self.brake_gain, self.resistance = self._state.tolist()
