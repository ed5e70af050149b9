"""A Kalman filter for each track's position, velocity and acceleration, all run as one array."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats

ACCEL_TIME = 2.0  # s after which an acceleration is mostly forgotten
ODOMETRY_WANDER = 0.05  # m in a second, by which odom slides under a thing
# A new track may be doing anything, in any direction: nothing is assumed from our own speed.
FIRST_COVARIANCE = np.diag(np.square([1e3, 1e3, 30.0, 30.0, 1.0, 1.0]))
ROBUST = 4.0  # squared deviations, beyond which a reading counts for less and less

_STILL, _SPEEDS, _ACCELS, _DIAGONAL = np.eye(6), np.eye(6, k=2), np.eye(6, k=4), np.arange(6)
# Multiplying by these spreads a few variances over a flattened covariance.
_WANDER = np.array([np.diag(np.repeat(row, 2)).ravel() for row in np.eye(3)])
_NOISE = np.zeros((6, 16))
_NOISE[[0, 1, 1, 2, 3, 4, 4, 5], [0, 1, 4, 5, 10, 11, 14, 15]] = 1.0


class MotionFilter:
    """`state` has a row for each track: x, y, vx, vy, ax, ay."""

    def __init__(self) -> None:
        self.state: Floats = np.zeros((0, 6))
        self.covariance: Floats = np.zeros((0, 6, 6))

    def add(self, positions: Sequence[complex]) -> None:
        rows = [(position.real, position.imag, 0.0, 0.0, 0.0, 0.0) for position in positions]
        self.state = np.concatenate([self.state, rows])
        self.covariance = np.concatenate([self.covariance, [FIRST_COVARIANCE] * len(rows)])

    def restart(self, row: int) -> None:
        """Forget how sure a track was, so that its next reading replaces it."""
        self.state[row, 4:], self.covariance[row] = 0.0, FIRST_COVARIANCE

    def settle(self, row: int) -> None:
        """Hold an unseen track at rest, or it would creep away and its place grow ever vaguer."""
        self.state[row, 2:] = self.covariance[row, 2:] = self.covariance[row, :, 2:] = 0.0
        self.covariance[row, _DIAGONAL[2:], _DIAGONAL[2:]] = 1.0

    def keep(self, rows: list[int]) -> None:
        self.state, self.covariance = self.state[rows], self.covariance[rows]

    def predict(self, dt: float, wander: Floats) -> None:
        """`wander` is the variance that each track's speed and acceleration gain in a second."""
        step = _STILL + dt * _SPEEDS + dt * dt / 2 * _ACCELS
        step[4, 4] = step[5, 5] = math.exp(-dt / ACCEL_TIME)
        self.state = self.state @ step.T
        gained = dt * (ODOMETRY_WANDER**2 * _WANDER[0] + wander @ _WANDER[1:])
        self.covariance = step @ self.covariance @ step.T + gained.reshape(-1, 6, 6)

    def correct(self, rows: NDArray[np.intp], readings: Floats, robust: bool) -> None:
        """Take a reading for each row: x, y, vx, vy, and the `ellipse` of position and velocity."""
        state, covariance = self.state[rows], self.covariance[rows]
        surprise = (readings[:, :4] - state[:, :4])[:, :, None]
        noise = (readings[:, 4:] @ _NOISE).reshape(-1, 4, 4)
        inverse = np.linalg.inv(covariance[:, :4, :4] + noise)
        if robust:
            inverse /= np.maximum(surprise.transpose(0, 2, 1) @ inverse @ surprise / ROBUST, 1.0)
        gain = covariance[:, :, :4] @ inverse
        self.state[rows] = state + (gain @ surprise)[:, :, 0]
        covariance -= gain @ covariance[:, :4]
        self.covariance[rows] = (covariance + covariance.transpose(0, 2, 1)) / 2


def ellipse(direction: complex, along: float, across: float) -> tuple[float, float, float]:
    """Return xx, xy and yy of the covariance with these spreads about a direction."""
    if along == across or not direction:
        return along * along, 0.0, across * across
    direction /= abs(direction)
    cos, sin, excess = direction.real, direction.imag, along * along - across * across
    return (
        across * across + excess * cos * cos,
        excess * cos * sin,
        along * along - excess * cos * cos,
    )
