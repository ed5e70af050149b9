"""Make one steady mounting of many sightings, and notice when the camera has moved.

A mounting is an array here: pitch, yaw and the logarithm of the height.
"""

import itertools
import math
from collections import deque

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.camera import Mount
from beampilot_core.mounting import aim_fault, as_given
from beampilot_core.pictures import mount_of
from beampilot_perception.calibration.flow import Sighting, values_of

_DEGREE = math.radians(1.0)
_UNITS = np.array([_DEGREE, _DEGREE, 0.01])  # so the figures below are degrees, degrees and %

# Numbers of sightings: to begin correcting, to be calibrated, that are kept, and that show a move.
FIRST, ENOUGH, KEPT, RECENT = 6, 40, 400, 20
MAX_STD = _UNITS * (1.5, 1.5, np.inf)  # a vaguer sighting is dropped
JOLTS = _UNITS * (0.15, 0.15, 2.0)  # the spread that bumps and timing add to each
AGREEMENT = 0.7 * _DEGREE
# The body dives as the car brakes, and its tyres slip in a bend, more or less than the odometry
# allows. Each is fitted too, in rad per m/s^2, from this spread about zero.
GIVE = 0.003
TOLERANCE = _UNITS * (0.1, 0.1, 3.0)  # a given value that is right to within this is left alone
FINEST = _UNITS * (0.02, 0.02, 0.3)  # a smaller step is not worth new tables for the warp
STEP = _UNITS * (0.15, 0.15, 1.5)  # the most at once, so that the lane never jumps
SHIFTED, MOVED = 0.8 * _DEGREE, 2.0 * _DEGREE  # the past is dropped; and it is not calibrated
LIMIT_MARGIN = 0.25 * _DEGREE  # so that a camera near a limit does not flicker
# Flow is found within about 3 degrees of a guess. Failing that, these pitches and yaws are tried.
SEARCH = _DEGREE * np.array([(4, 0), (-4, 0), (8, 0), (0, 4), (0, -4), (6, 4), (6, -4), (12, 0)])


class Calibrator:
    """`mount` is what the camera is to use. `confirmed` says that driving has shown it."""

    def __init__(self, setup: msgs.CameraSetup, saved: Mount | None = None) -> None:
        self._setup, self._given = setup, mount_of(setup.mount)
        self.mount, self.confirmed = saved or self._given, saved is not None
        self.state = msgs.Calibration.CALIBRATED if saved else as_given(0.0, setup).state
        self.progress = float(self.state != msgs.Calibration.LEARNING)
        self._estimate = values_of(self.mount)
        self._free = self._estimate != values_of(self._given)  # whether each has left the given
        # Each row is a sighting's values, their spreads, and the acceleration that goes with each.
        self._history: deque[Floats] = deque(maxlen=KEPT)
        self._recent: deque[Floats] = deque(maxlen=RECENT)
        if saved:
            self._history.extend([np.array([self._estimate, JOLTS, np.zeros(3)])] * ENOUGH)
        self._search = itertools.cycle(SEARCH)
        self._failures = 0
        self.settled = self.confirmed  # whether few sightings will do

    def guess(self) -> Floats:
        """Return the mounting from which to measure next."""
        if self._failures > 1 and self._failures % 2 == 0:
            return values_of(self._given) + np.append(next(self._search), 0.0)
        latest = [row[0] for row in list(self._recent)[-5:]]
        return np.asarray(np.median(latest, axis=0)) if latest else self._estimate

    def update(self, sighting: Sighting | None, accel: Floats) -> None:
        if sighting is None or (sighting.std > MAX_STD).any():
            self._failures += 1
            return
        self._failures = 0
        row = np.array([sighting.values, np.hypot(sighting.std, JOLTS), [*accel, 0.0]])
        self._history.append(row)
        self._recent.append(row)
        self._notice_move()
        rows = np.array(self._history)
        self._estimate, std = np.array([_fit(*rows[..., axis].T) for axis in range(3)]).T
        agreeing = _agreeing(rows, self._estimate)
        # Scattered sightings agree with anything, given time.
        support = max(2 * agreeing - len(rows), 0)
        arrived = support >= FIRST and self._approach(std)
        if not self.confirmed:
            self.confirmed = arrived and support >= ENOUGH
            if self.state in (msgs.Calibration.LEARNING, msgs.Calibration.MOVED):
                self.progress = 1.0 if self.confirmed else min(support / ENOUGH, 0.99)
        if self.confirmed:
            margin = LIMIT_MARGIN * (self.state == msgs.Calibration.CALIBRATED)
            invalid = self._setup.limited and aim_fault(self.mount.pitch, self.mount.yaw, margin)
            self.state = msgs.Calibration.INVALID if invalid else msgs.Calibration.CALIBRATED
        self.settled = self.confirmed and arrived and _agreeing(row[None], self._estimate) == 1

    def _notice_move(self) -> None:
        recent = np.array(self._recent)
        lately = np.median(recent[:, 0], axis=0)
        shift = abs(lately - self._estimate)[:2].max()
        if shift > SHIFTED and _agreeing(recent, lately) >= 0.8 * RECENT:
            self._history = deque(self._recent, KEPT)
            if self.confirmed and shift > MOVED:
                self.state, self.confirmed = msgs.Calibration.MOVED, False

    def _approach(self, std: Floats) -> bool:
        """Take a step toward the estimate, and return whether it is reached."""
        error = self._estimate - values_of(self.mount)
        self._free |= abs(error) > TOLERANCE + 2 * std
        self._free[2] &= not self._setup.exact_height
        error *= self._free
        # Nobody drives by a camera that is still being learned, so that may jump.
        step = error if self.state == msgs.Calibration.LEARNING else error.clip(-STEP, STEP)
        if (abs(step) > FINEST).any():
            last, (pitch, yaw, growth) = self.mount, step.tolist()
            self.mount = Mount(
                last.height * math.exp(growth), last.pitch + pitch, last.yaw + yaw, last.roll
            )
        return bool((step == error).all())


def _agreeing(rows: Floats, values: Floats) -> int:
    return int((abs(rows[:, 0] - values)[:, :2].max(axis=1) < AGREEMENT).sum())


def _fit(values: Floats, std: Floats, accel: Floats) -> tuple[float, float]:
    """Return the value at no acceleration, and its spread, with little heed to outliers."""
    terms = np.array([np.ones_like(accel), accel])
    line = np.array([np.median(values), 0.0])
    for _ in range(3):
        weighted = terms / (std**2 + (values - line @ terms) ** 2 / 4)
        covariance = np.linalg.inv(weighted @ terms.T + np.diag([0.0, GIVE**-2]))
        line = covariance @ weighted @ values
    return float(line[0]), math.sqrt(covariance[0, 0])
