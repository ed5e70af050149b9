"""Follow one object along our path over time."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.kalman import correct
from beampilot_core.kinematics import seen_later
from beampilot_core.numeric import lagged

_POSITION, _SPEED = np.eye(3)[:2]
ACCEL_TIME = 2.0  # s after which an acceleration is mostly forgotten
SIDEWAYS_TIME = 0.25  # s of smoothing on the offset and on its rate


class Place(NamedTuple):
    """A point in base_link, and where it lies relative to the planned path."""

    x: float
    y: float
    along: float  # m along the path from base_link
    offset: float  # m left of the path
    heading: float  # of the path there
    path_std: float  # m, how unsure the path is there


def place_on(
    path: msgs.Curve, points: list[tuple[float, float]], age: float, motion: msgs.Motion
) -> list[Place]:
    """Place points on a path that was planned `age` seconds before they were seen.

    Beyond its end the path goes straight on, less and less sure.
    """
    corners = path.x + 1j * path.y
    steps = corners[1:] - corners[:-1]
    middles, lengths = corners[:-1] + steps / 2, abs(steps).tolist()
    start = seen_later(path.x.item(0), path.y.item(0), age, motion)[0]
    places = []
    for x, y in points:
        then = complex(*seen_later(x, y, -age, motion))
        piece = int(abs(middles - then).argmin())
        heading = cmath.phase(steps.item(piece))
        within = (then - corners.item(piece)) * cmath.rect(1.0, -heading)
        along = start + sum(lengths[:piece]) + within.real
        std = path.std.item(piece) + 0.02 * max(within.real - lengths[piece], 0.0)
        places.append(Place(x, y, along, within.imag, heading - motion.yaw_rate * age, std))
    return places


class Track:
    """A Kalman filter over position on the odometer, speed and acceleration."""

    def __init__(self, time: float, odometer: float, place: Place, speed: float, jerk: float):
        """`jerk` is how lively the filter takes drivers to be; a poorer sensor needs less."""
        self.time, self.place, self._jerk = time, place, jerk
        self._state = np.array([odometer + place.along, speed, 0.0])
        self._covariance = np.diag([100.0, 100.0, 1.0])
        self.offset, self.offset_rate = place.offset, 0.0
        self.centred = False  # whether the sensor follows the whole object, or a point on it
        self.evidence = 0  # sightings in our path, less those outside it
        self.is_lead = False

    @property
    def speed(self) -> float:
        return float(self._state[1])

    @property
    def accel(self) -> float:
        return float(self._state[2])

    def along(self, time: float, odometer: float) -> float:
        return float(self._state[0] - odometer + self._state[1] * (time - self.time))

    def update(
        self,
        time: float,
        odometer: float,
        place: Place,
        std: float,
        speed: tuple[float, float],
        offset_rate: float | None = None,
    ) -> None:
        """Take a sighting: its place and how sure that is, and its speed with how sure that is."""
        dt = max(time - self.time, 0.0)
        step = np.array([[1, dt, dt * dt / 2], [0, 1, dt], [0, 0, math.exp(-dt / ACCEL_TIME)]])
        self._state = step @ self._state
        self._covariance = step @ self._covariance @ step.T
        self._covariance[2, 2] += self._jerk**2 * dt
        state, covariance = self._state, self._covariance
        correct(state, covariance, _POSITION, odometer + place.along - state[0], std**2)
        correct(state, covariance, _SPEED, speed[0] - state[1], speed[1] ** 2)
        if dt > 0:
            offset = lagged(self.offset, place.offset, dt, SIDEWAYS_TIME / 2)
            rate = (offset - self.offset) / dt if offset_rate is None else offset_rate
            self.offset, self.offset_rate = (
                offset,
                lagged(self.offset_rate, rate, dt, SIDEWAYS_TIME),
            )
        self.time, self.place, self.centred = time, place, offset_rate is not None

    def weigh(self, in_path: bool, needed: int) -> None:
        """Become a lead after `needed` sightings in our path, and stop after a few outside it."""
        self.evidence = max(self.evidence + (1 if in_path else -2), 0)
        if self.evidence >= needed:
            self.is_lead, self.evidence = True, min(self.evidence, needed + 6)
        elif not self.evidence:
            self.is_lead = False
