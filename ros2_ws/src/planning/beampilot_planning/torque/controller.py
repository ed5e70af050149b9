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
from beampilot_planning.torque.design import PREVIEW_TIMES, design
from beampilot_planning.torque.steering import K7, Steering

# Gains are ready for lags this far apart, so that no tick waits for a design.
LAG_STEP = 0.025  # s
SHORTEST_LAG, LONGEST_LAG = 0.15, 1.1  # s
# Friction is offset in full once the rack is this much torque from where it should be. A sharper
# switch would chatter on gyro noise.
FRICTION_WIDTH = 0.05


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
        lag = _clip(rack.lag, SHORTEST_LAG, LONGEST_LAG)
        gains = self._gains[round((lag - SHORTEST_LAG) / LAG_STEP)]
        gain = rack.gain * self._steering.gain_at(speed)
        forecast = self._forecast

        forecast += gains.after_surprise * (measured - forecast[0])
        move = float(gains.request.dot(wanted) - gains.forecast.dot(forecast))
        useful = self._push((self._drive + move - bank_accel) / gain, applied, rack.friction)
        drive = gain * useful + bank_accel

        forecast += gains.after_move * (drive - self._drive)
        forecast[:-1] = forecast[1:]
        self._drive = drive
        return self._torque

    def _push(self, useful: float, applied: float, friction: float) -> float:
        """Set the torque that leaves `useful` after friction; return what the limits leave."""
        # The rack's position is counted as the torque that would hold it there.
        slip = (useful - self._position) / FRICTION_WIDTH
        self._torque = self._limit(useful + friction * _clip(slip, -1.0, 1.0), applied)
        slip = (self._torque - self._position) / (FRICTION_WIDTH + friction)
        useful = self._torque - friction * _clip(slip, -1.0, 1.0)
        self._position += (useful - self._position) * self._period / self._steering.rack_time
        return useful

    def _limit(self, torque: float, applied: float) -> float:
        # The report trails our commands. Any further gap is the car holding the torque back.
        last = self._reach(self._torque, applied, self._steering.report_delay)
        return _clip(self._reach(torque, last, self._period), -1.0, 1.0)

    def _reach(self, torque: float, start: float, time: float) -> float:
        """Return the nearest to `torque` that the rack's rate limits allow `time` after `start`."""
        if time == 0.0:
            return start
        rise, fall = self._steering.rise_rate * time, self._steering.fall_rate * time
        if start > 0.0:
            return _clip(torque, max(start - fall, -rise), start + rise)
        return _clip(torque, start - rise, min(start + fall, rise))


def _clip(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value
