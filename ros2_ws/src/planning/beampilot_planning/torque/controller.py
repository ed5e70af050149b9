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
from beampilot_core.numeric import clamp, lagged
from beampilot_planning.torque.design import PREVIEW_TIMES, design
from beampilot_planning.torque.steering import K7, Steering

# Gains are ready for lags this far apart, so that no tick waits for a design.
LAG_STEP = 0.025  # s
SHORTEST_LAG, LONGEST_LAG = 0.15, 1.1  # s
# Friction is offset in full once the rack is this much torque from where it should be. A sharper
# switch would chatter on gyro noise.
FRICTION_WIDTH = 0.1
TREND_WIDTH = 0.005  # the same for the request's share in that, which holds no gyro noise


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
        self._forecast = np.zeros(len(self._gains[0].forecast))
        self.reset(0.0, 0.0)

    def reset(self, measured: float, applied: float) -> None:
        """Follow the car while it is not being steered."""
        self._forecast.fill(measured)
        # Whoever holds the wheel is about to let go, and all of the bend will be ours to hold.
        self._drive = measured
        self._torque = self._position = applied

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
        steering, forecast = self._steering, self._forecast
        lag = clamp(rack.lag, SHORTEST_LAG, LONGEST_LAG)
        gains = self._gains[round((lag - SHORTEST_LAG) / LAG_STEP)]
        gain = rack.gain * steering.gain_at(speed)

        forecast += gains.after_surprise * (measured - forecast[0])
        # As a disturbance fades, so should the drive that holds it off.
        held = self._drive + (measured - self._drive) * steering.fade_rate * self._period
        move = float(gains.request.dot(wanted) - gains.forecast.dot(forecast))
        useful = steering.torque_for((held + move - bank_accel) / gain)
        trend = float(gains.trend.dot(wanted)) / gain
        useful = self._push(useful, trend, applied, rack.friction)

        self._drive = gain * steering.effect_of(useful) + bank_accel
        forecast += gains.after_move * (self._drive - held)
        forecast[:-1] = forecast[1:]
        return self._torque

    def _push(self, useful: float, trend: float, applied: float, friction: float) -> float:
        """Set the torque that leaves `useful` after friction; return what the limits leave."""
        # Friction changes sides where the torque is the one that would hold the rack in place.
        # When the request is on the move we know the side in advance, and shift that point.
        middle = self._position - FRICTION_WIDTH * clamp(trend / TREND_WIDTH, -1.0, 1.0)
        side = clamp((useful - middle) / FRICTION_WIDTH, -1.0, 1.0)
        self._torque = self._limit(useful + friction * side, applied)
        side = clamp((self._torque - middle) / (FRICTION_WIDTH + friction), -1.0, 1.0)
        useful = self._torque - friction * side
        self._position = lagged(self._position, useful, self._period, self._steering.rack_time)
        return useful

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
