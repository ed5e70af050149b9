"""The Kalman filter's measurement step, for the small filters that take one number at a time."""

from beampilot_core.arrays import Floats


def correct(
    state: Floats, covariance: Floats, slope: Floats, surprise: float, variance: float
) -> None:
    """Update in place. `surprise` is the measurement less `slope @ state`."""
    shared = covariance.dot(slope)
    gain = shared / (slope.dot(shared) + variance)
    state += gain * surprise
    covariance -= gain[:, None] * shared
