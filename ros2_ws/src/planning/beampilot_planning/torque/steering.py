"""How a car answers to steering torque, and how hard the controller should work it."""

import math
from dataclasses import dataclass

import numpy as np

from beampilot_core.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Steering:
    """What is fixed about a car. Torque is a share of the rack's full torque."""

    speeds: tuple[float, ...]  # m/s
    gains: tuple[float, ...]  # the steady response at those speeds, over that at 15 m/s
    progression: float = 0.0  # full torque does this much more than in proportion
    step_period: float  # s between the entries of `step_response`
    step_response: tuple[float, ...]  # lateral acceleration after a step in torque, 0 to 1
    rack_time: float  # s, the time constant with which the rack moves toward the torque
    sensor_delay: float  # s, the age of a measurement
    rise_rate: float  # 1/s at which torque may grow
    fall_rate: float  # 1/s at which it may shrink
    report_delay: float  # s at most until the car reports a command as applied

    # The cost is the squared error plus the squares of these times multiplied by
    jerk_time: float  # s, the lateral jerk
    effort_time: float  # s, the rate of the torque, as a lateral acceleration

    # An unexpected measurement is blamed in part on each of
    output_trust: float  # 1/s, a lasting shift of the lateral acceleration
    input_trust: float  # 1/s, a lasting shift of the torque, whose effect is still to come
    fade_rate: float = 0.0  # 1/s at which such shifts are known to die away

    def gain_at(self, speed: float) -> float:
        return float(np.interp(speed, self.speeds, self.gains))

    def effect_of(self, torque: float) -> float:
        """Return the steady lateral acceleration that `torque` gives, over the gain."""
        return torque * (1.0 + self.progression * abs(torque))

    def torque_for(self, effect: float) -> float:
        """Invert `effect_of`."""
        return 2.0 * effect / (1.0 + math.sqrt(1.0 + 4.0 * self.progression * abs(effect)))

    def response(self, times: Floats, lag: float) -> Floats:
        """Return the step response at `times`, for a car whose mean delay is `lag` seconds.

        More lag than the table's own is dead time, the kind that is hardest on a loop.
        """
        table = np.array(self.step_response)
        own_lag = self.step_period * (np.sum(1.0 - table) - 0.5)
        own_times = times - (lag - own_lag) if lag > own_lag else times * own_lag / lag
        response: Floats = np.interp(own_times, self.step_period * np.arange(len(table)), table)
        return response


def _lags_in_series(time_constants: tuple[float, ...], times: Floats) -> tuple[float, ...]:
    """Return the step response of first-order lags with distinct time constants (s)."""
    left = sum(
        np.exp(-times / own) * math.prod(own / (own - t) for t in time_constants if t != own)
        for own in time_constants
    )
    return tuple(np.subtract(1.0, left).tolist())


# The KIA K7 as the edgepilot project identified it. Its rack, a second-order system of 16 rad/s
# and damping 3, is two lags of 0.364 and 0.011 s; the yaw rate then trails the rack by 0.11 s.
K7 = Steering(
    speeds=(3.0, 8.0, 15.0, 25.0),
    gains=(1.05 / 1.04, 0.385 / 1.04, 1.0, 1.74 / 1.04),
    step_period=0.01,
    step_response=_lags_in_series((0.364, 0.011, 0.11), np.linspace(0.0, 4.0, 401)),
    rack_time=0.375,
    sensor_delay=0.02,
    rise_rate=300 / 384,
    fall_rate=700 / 384,
    report_delay=0.05,
    jerk_time=0.0,
    effort_time=0.04,
    output_trust=20.0,
    input_trust=7.0,
)
