"""Make one steady mounting of many sightings, and notice when the camera has moved.

A mounting is an array here: pitch, yaw and the logarithm of the height.
"""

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

FIRST, ENOUGH, KEPT = 6, 40, 400  # sightings: to begin correcting, to be calibrated, and in all
MOST, RECENT = 16, 20  # so many of the latest must agree to show a move
MAX_STD = _UNITS * (1.5, 1.5, np.inf)  # a vaguer sighting is dropped
JOLTS = _UNITS * (0.15, 0.15, 2.0)  # the spread that bumps and timing add to each
AGREEMENT = _UNITS * (0.7, 0.7, 6.0)
# The body dives as the car brakes, and its tyres slip in a bend, more or less than the odometry
# allows. Each is fitted too, in rad per m/s^2, from this spread about zero.
GIVE = 0.003
TOLERANCE = _UNITS * (0.1, 0.1, 3.0)  # a given value that is right to within this is left alone
FINEST = _UNITS * (0.02, 0.02, 0.3)  # a smaller step is not worth new tables for the warp
STEP = _UNITS * (0.15, 0.15, 1.5)  # the most at once, so that the lane never jumps
SHIFTED = _UNITS * (0.8, 0.8, 8.0)  # after such a change the past is dropped
MOVED = _UNITS * (2.0, 2.0, 15.0)  # and after this the camera is not calibrated
LIMIT_MARGIN = 0.25 * _DEGREE  # so that a camera near a limit does not flicker
# Flow is found within about 3 degrees of a guess's pitch, and twice that of its yaw. After so many
# failures, every second guess is another: the estimate, or the given mounting changed by these.
LOST = 2
SEARCH = _UNITS * [(pitch, yaw, 0) for yaw in (0, 6, -6) for pitch in (0, 4, -4, 8, -8, 12, -12)]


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
        self._trail: deque[Floats] = deque(maxlen=5)  # the values seen since it was last lost
        self._failures = 0
        self.settled = self.confirmed  # whether few sightings will do

    @property
    def lost(self) -> bool:
        """Whether the latest pairs have shown no flow, as after a hard knock."""
        return self._failures >= LOST

    def guess(self) -> Floats:
        """Return the mounting from which to measure next."""
        if self.lost and self._failures % 2 == 0:
            others = [self._estimate, *(values_of(self._given) + SEARCH)]
            return others[(self._failures - LOST) // 2 % len(others)]
        return np.asarray(np.median(self._trail, axis=0)) if self._trail else self._estimate

    def update(self, sighting: Sighting | None, accel: Floats) -> None:
        if sighting is None or (sighting.std > MAX_STD).any():
            self._failures += 1
            self.settled = self.settled and not self.lost
            return
        if self.lost:
            self._trail.clear()
        self._failures = 0
        self._trail.append(sighting.values)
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
        shift = abs(lately - self._estimate)
        # Uneven timing scatters the height alone, which must not hide a change of the angles.
        if self._setup.exact_height or _agreeing(recent, lately, axes=3) < MOST:
            shift[2] = 0.0
        if (shift > SHIFTED).any() and _agreeing(recent, lately) >= MOST:
            self._history = deque(self._recent, KEPT)
            if self.confirmed and (shift > MOVED).any():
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


def _agreeing(rows: Floats, values: Floats, axes: int = 2) -> int:
    """Return how many rows are near these values: in their angles, or in all three."""
    return int((abs(rows[:, 0] - values) < AGREEMENT)[:, :axes].all(axis=1).sum())


def _fit(values: Floats, std: Floats, accel: Floats) -> tuple[float, float]:
    """Return the value at no acceleration, and its spread, with little heed to outliers."""
    terms = np.array([np.ones_like(accel), accel])
    line = np.array([np.median(values), 0.0])
    for _ in range(3):
        weighted = terms / (std**2 + (values - line @ terms) ** 2 / 4)
        covariance = np.linalg.inv(weighted @ terms.T + np.diag([0.0, GIVE**-2]))
        line = covariance @ weighted @ values
    return float(line[0]), math.sqrt(covariance[0, 0])
