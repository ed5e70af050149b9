"""Measures an unknown rack, by turning the wheel of a car that stands still."""

import numpy as np

from beampilot_beam_bridge.link import telemetry
from beampilot_beam_bridge.link.rack import Rack
from beampilot_beam_bridge.link.telemetry import Telemetry

QUIET_TIME = 2.0  # s at rest and untouched, before it begins
TIMES, STEERING = (0.0, 1.5, 4.5, 6.0, 6.3), (0.0, 0.9, -0.9, 0.0, 0.0)
MAX_SPEED = 0.1  # m/s
OBEY_TIME = 0.5  # s; if the mod has let go, the wheels would seem not to steer
TOUCHED = telemetry.BRAKING | telemetry.STEERING | telemetry.ACCELERATING


class Sweep:
    def __init__(self) -> None:
        self.steering: float | None = None  # what to ask for, while it sweeps
        self._disturbed = 0.0
        self._inputs: list[float] = []
        self._angles: list[float] = []

    def update(self, sample: Telemetry, speed: float, allowed: bool) -> Rack | None:
        """Return the rack when the sweep is complete. A disturbed one starts again."""
        under_way = sample.time - self._disturbed > QUIET_TIME + OBEY_TIME
        ignored = under_way and not sample.has(telemetry.OBEYING)
        if not allowed or ignored or abs(speed) > MAX_SPEED or sample.has(TOUCHED):
            self._disturbed = sample.time
        elapsed = sample.time - self._disturbed - QUIET_TIME
        self.steering = None
        if elapsed < 0:
            self._inputs, self._angles = [], []
            return None
        # Against where the rack is, and not where it is told to be, so that its lag is no matter.
        self._inputs.append(sample.steering)
        self._angles.append(sample.wheel_angle)
        if elapsed >= TIMES[-1]:
            return Rack.fitted(self._inputs, self._angles)
        self.steering = float(np.interp(elapsed, TIMES, STEERING))
        return None
