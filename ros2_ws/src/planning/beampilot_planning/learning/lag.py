"""Learn the steering lag: the delay that best lines up what was commanded with what followed."""

import numpy as np

from beampilot_core.numeric import clamp, lagged

PERIOD = 0.05  # s between samples
DELAYS = 24  # candidates, a period apart
LAG_RANGE = (0.1, 1.0)  # s
SMOOTHING = 0.25  # s, of each of two filters. Their difference is the signal's rate.
MIN_JERK = 0.08  # m/s^3; gentler steering is lost in the gyro's noise
MEMORY = 40.0  # s of steering that counts
MIN_EVIDENCE, MIN_CORRELATION = 0.15, 0.85  # (m/s^3)^2 s; of the best candidate
SETTLING = 1.0  # s, so that the controller's preview never jumps


class LagLearner:
    def __init__(self, lag: float) -> None:
        self.lag = self._best = clamp(lag, *LAG_RANGE)
        self._products, self._command_squares = np.zeros((2, DELAYS))
        self._response_squares = 0.0
        self.pause()

    def pause(self) -> None:
        self._history = np.zeros(DELAYS)  # the command's rate, newest first
        self._once = self._twice = np.zeros(2)
        self._samples = 0

    def update(self, command: float, response: float) -> None:
        """Take both as lateral accelerations. Their scales need not agree."""
        sample = np.array([command, response])
        share = PERIOD / (SMOOTHING + PERIOD) if self._samples else 1.0
        self._once = self._once + share * (sample - self._once)
        self._twice = self._twice + share * (self._once - self._twice)
        command_rate, rate = ((self._once - self._twice) / SMOOTHING).tolist()
        self._history[1:] = self._history[:-1]
        self._history[0] = command_rate
        self._samples += 1
        if self._samples > DELAYS and abs(self._history).max() > MIN_JERK:
            keep = 1 - PERIOD / MEMORY
            self._products = keep * self._products + self._history * rate
            self._command_squares = keep * self._command_squares + self._history**2
            self._response_squares = keep * self._response_squares + rate**2
            if self._response_squares * PERIOD > MIN_EVIDENCE:
                self._find_peak()
        self.lag = lagged(self.lag, self._best, PERIOD, SETTLING)

    def _find_peak(self) -> None:
        correlation = self._products / np.sqrt(
            self._command_squares * self._response_squares + 1e-9
        )
        peak = int(correlation.argmax())
        if 0 < peak < DELAYS - 1 and correlation[peak] > MIN_CORRELATION:
            before, at, after = correlation[peak - 1 : peak + 2].tolist()
            between = (before - after) / (2 * (before - 2 * at + after) - 1e-12)  # a parabola's top
            self._best = clamp((peak + between) * PERIOD, *LAG_RANGE)
