"""Steering torque from the lateral acceleration that is wanted over the next two seconds.

The controller keeps a forecast of the lateral acceleration that would follow if it held still.
Each tick it corrects the forecast with the measurement, then makes the first of the moves that
best close the gap to the request. It works in *drive*: the steady lateral acceleration that torque
and bank would give together. Only torque that the rack can take enters the forecast, so nothing
winds up at a limit.
"""

from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.numeric import clamp, toward
from beampilot_planning.torque.design import PREVIEW_TIMES, design
from beampilot_planning.torque.steering import K7, Steering

# Gains are ready for lags this far apart, so that no tick waits for a design.
LAG_STEP = 0.025  # s
SHORTEST_LAG, LONGEST_LAG = 0.1, 1.1  # s
# The keen law counts on undoing a move faster than the rack allows, and after a large upset would
# swing from one rate limit to the other. So it only trims the calm law, by this share of a limit.
KEEN_SHARE = 0.2
# Feedback makes up for friction that is left over, but offsetting too much makes the car weave.
FRICTION_SHARE = 0.65
FRICTION_TIME = 7.5  # s; the offset is complete once the request would cross it within this time
NOISE_BAND, CATCH_UP_TIME = (
    0.05,
    0.2,
)  # m/s^2 of error that may be the gyro's; s to make up the rest


class Rack(NamedTuple):
    """What is learned about a car while driving."""

    gain: float  # m/s^2 at full torque and 15 m/s
    friction: float  # share of full torque
    lag: float  # s, the mean delay from a command to the yaw rate


class TorqueController:
    """Follows lateral acceleration. Call `update` or `reset` every `period` seconds."""

    preview_times = PREVIEW_TIMES

    def __init__(self, period: float, steering: Steering = K7) -> None:
        self._period = period
        self._steering = steering
        lags = np.arange(SHORTEST_LAG, LONGEST_LAG + LAG_STEP / 2, LAG_STEP)
        self._gains = [design(steering, period, float(lag)) for lag in lags]
        self.reset(0.0, 0.0)

    def reset(self, measured: float, applied: float) -> None:
        """Follow the car while it is not being steered."""
        self._forecast = np.full_like(self._gains[0].after_move, measured)
        # Whoever holds the wheel is about to let go, and all of the bend will be ours to hold.
        self._drive = measured
        self._torque = applied

    def update(
        self,
        wanted: Floats,
        measured: float,
        speed: float,
        bank_accel: float,
        applied: float,
        rack: Rack,
    ) -> float:
        """Return the torque, -1 to 1. Everything is positive to the left.

        `wanted` is the lateral acceleration at `preview_times`, `measured` is speed times yaw
        rate, `bank_accel` is g sin(bank), and `applied` is the torque that the car reports.
        """
        steering = self._steering
        lag = clamp(rack.lag, SHORTEST_LAG, LONGEST_LAG)
        gains = self._gains[round((lag - SHORTEST_LAG) / LAG_STEP)]
        gain = rack.gain * steering.gain_at(speed)

        # A new array, so that a shallow copy of the controller can be stepped on its own.
        forecast = self._forecast + gains.after_surprise * (measured - self._forecast[0])
        keen, calm = (gains.request.dot(wanted) - gains.forecast.dot(forecast)).tolist()
        trim = KEEN_SHARE * steering.rise_rate * self._period * gain
        move = clamp(keen, calm - trim, calm + trim)
        # As a disturbance fades, so should the drive that holds it off.
        held = self._drive + (measured - self._drive) * steering.fade_rate * self._period

        # The side that friction is on comes from the request, which holds no gyro noise. But a rack
        # that is clearly short of it still has to move on, or it would stick there as the request
        # turns back.
        short = toward(float(wanted[0] - forecast[0]), 0.0, NOISE_BAND)
        trend = float(gains.trend.dot(wanted)) + short / CATCH_UP_TIME
        most = FRICTION_SHARE * rack.friction
        friction = clamp(FRICTION_TIME * trend / gain, -most, most)
        torque = steering.torque_for((held + move - bank_accel) / gain) + friction
        self._torque = self._limit(torque, applied)

        self._drive = gain * steering.effect_of(self._torque - friction) + bank_accel
        forecast += gains.after_move * (self._drive - held)
        forecast[:-1] = forecast[1:]
        self._forecast = forecast
        return self._torque

    def _limit(self, torque: float, applied: float) -> float:
        # The report trails our commands. Any further gap is the car holding the torque back.
        last = self._reach(self._torque, applied, self._steering.report_delay)
        return clamp(self._reach(torque, last, self._period), -1.0, 1.0)

    def _reach(self, torque: float, start: float, time: float) -> float:
        """Return the nearest to `torque` that the rack's rate limits allow `time` after `start`."""
        rise, fall = self._steering.rise_rate * time, self._steering.fall_rate * time
        if start > 0.0:
            return clamp(torque, max(start - fall, -rise), start + rise)
        return clamp(torque, start - rise, min(start + fall, rise))
