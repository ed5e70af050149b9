"""Choose pairs of pictures to measure in, and say how the car moved between them."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats, Pixels
from beampilot_core.mounting import MIN_SPEED
from beampilot_core.stamps import seconds
from beampilot_perception.calibration.flow import Travel

BASELINE = 0.6  # camera heights that the car must travel between the two
MAX_SPACING = 0.35  # s
MAX_ODOMETRY_AGE = 0.2  # s
ACCEL_SPAN = 0.4  # s over which the acceleration is taken
MAX_ACCEL, MAX_LATERAL = 2.0, 3.5  # m/s^2; beyond them the body and the tyres give too much


class Pair(NamedTuple):
    before: Pixels
    after: Pixels
    travel: Travel
    accel: Floats  # m/s^2, forward and to the left


class Pairs:
    def __init__(self) -> None:
        self._odometry: deque[tuple[float, float, float, float]] = deque(maxlen=30)
        self._first: tuple[float, Pixels, msgs.CameraMount] | None = None
        self._paired = -math.inf  # when the last pair began

    def move(self, odometry: msgs.Odometry) -> None:
        time, twist = seconds(odometry.header.stamp), odometry.twist.twist
        if self._odometry and time <= self._odometry[-1][0]:  # the clock was set back
            self._odometry.clear()
        self._odometry.append((time, twist.linear.x, twist.linear.y, twist.angular.z))

    def take(
        self, time: float, road: Pixels, mount: msgs.CameraMount, period: float
    ) -> Pair | None:
        """Return the pair that a picture completes. One begins every `period` seconds."""
        first, self._first = self._first, None
        if not self._odometry or abs(time - self._odometry[-1][0]) > MAX_ODOMETRY_AGE:
            return None
        if (speed := self._odometry[-1][1]) < MIN_SPEED:
            return None
        if first is None or first[2] is not mount or not 0 < time - first[0] <= MAX_SPACING:
            if not 0 <= time - self._paired < period:
                self._first = time, road, mount
            return None
        began, before, _ = first
        if speed * (time - began) < BASELINE * mount.height and time - began < MAX_SPACING / 2:
            self._first = first
            return None

        self._paired, spacing = began, time - began
        times, *columns = np.array(self._odometry).T
        speed, side, turning = (float(np.interp(began + spacing / 2, times, c)) for c in columns)
        accel = (
            speed - np.interp(began + spacing / 2 - ACCEL_SPAN, times, columns[0])
        ) / ACCEL_SPAN
        if abs(accel) > MAX_ACCEL or abs(speed * turning) > MAX_LATERAL:
            return None
        side += turning * mount.forward
        travel = Travel(speed * spacing, side * spacing, turning * spacing)
        return Pair(before, road, travel, np.array([accel, speed * turning]))
