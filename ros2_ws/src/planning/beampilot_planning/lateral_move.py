"""The sideways move of a lane change."""

import numpy as np

from beampilot_core.arrays import Floats


class Move:
    """An offset that goes to zero with the least jerk, which makes it a quintic in time."""

    def __init__(self, start: float, duration: float, offset: float, rate: float, accel: float):
        self.start, self.end = start, start + duration
        t, half = duration, accel / 2
        self._terms = np.array(
            [
                offset,
                rate,
                half,
                -(10 * offset + 6 * rate * t + 3 * half * t**2) / t**3,
                (15 * offset + 8 * rate * t + 3 * half * t**2) / t**4,
                -(6 * offset + 3 * rate * t + half * t**2) / t**5,
            ]
        )

    def at(self, times: Floats) -> Floats:
        """Return rows of offset, rate and acceleration."""
        order = np.arange(6)
        powers = (times.clip(self.start, self.end) - self.start) ** order[:, None]
        rate_terms = (self._terms * order)[1:]
        accel_terms = (rate_terms * order[:5])[1:]
        return np.array([self._terms @ powers, rate_terms @ powers[:5], accel_terms @ powers[:4]])
