"""Learn a lag: the delay that best lines up a cause with its effect."""

import numpy as np

from beampilot_core.numeric import clamp, lagged

PERIOD = 0.05  # s between samples
DELAYS = 20  # candidates, a period apart
SMOOTHING = 0.25  # s, of each of two filters. Their difference is the signal's rate.
MEMORY = 40.0  # s of steering that counts
MIN_EVIDENCE = 10.0  # s, at the least rate that counts
MIN_CORRELATION = 0.85
SETTLING = 0.4  # s, so that the controller's preview never jumps


class LagLearner:
    def __init__(self, lag: float, longest: float, min_rate: float) -> None:
        """A signal that changes slower than `min_rate` is lost in its sensor's noise."""
        self._longest, self._min_rate = longest, min_rate
        self.lag = self._best = clamp(lag, 0.0, longest)
        self._products, self._command_squares = np.zeros((2, DELAYS))
        self._response_squares = 0.0
        self.pause()

    def pause(self) -> None:
        self._history = np.zeros(DELAYS)  # the command's rate, newest first
        self._once = self._twice = np.zeros(2)
        self._samples = 0

    def update(self, command: float, response: float) -> None:
        """Take a sample of both. Their scales need not agree."""
        sample = np.array([command, response])
        share = PERIOD / (SMOOTHING + PERIOD) if self._samples else 1.0
        self._once = self._once + share * (sample - self._once)
        self._twice = self._twice + share * (self._once - self._twice)
        command_rate, rate = ((self._once - self._twice) / SMOOTHING).tolist()
        self._history[1:] = self._history[:-1]
        self._history[0] = command_rate
        self._samples += 1
        if self._samples > DELAYS and abs(self._history).max() > self._min_rate:
            keep = 1 - PERIOD / MEMORY
            self._products = keep * self._products + self._history * rate
            self._command_squares = keep * self._command_squares + self._history**2
            self._response_squares = keep * self._response_squares + rate**2
            if self._response_squares * PERIOD > MIN_EVIDENCE * self._min_rate**2:
                self._find_peak()
        self.lag = lagged(self.lag, self._best, PERIOD, SETTLING)

    def _find_peak(self) -> None:
        correlation = self._products / np.sqrt(
            self._command_squares * self._response_squares + 1e-18
        )
        peak = int(correlation.argmax())
        if correlation[peak] > MIN_CORRELATION:
            # The top of the parabola through the best three.
            middle = min(max(peak, 1), DELAYS - 2)
            before, at, after = correlation[middle - 1 : middle + 2].tolist()
            between = (after - before) / (2 * max(2 * at - before - after, 1e-12))
            self._best = clamp((middle + clamp(between, -1.0, 1.0)) * PERIOD, 0.0, self._longest)
