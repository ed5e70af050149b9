"""Scalar helpers for the 100 Hz paths, where NumPy's overhead would be most of the work."""

import bisect
import math

from beampilot_core.arrays import Floats


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def toward(value: float, target: float, step: float) -> float:
    """Return `value` moved toward `target` by at most `step`."""
    return clamp(target, value - step, value + step)


def lagged(value: float, target: float, dt: float, time_constant: float) -> float:
    """Return `value` after following `target` for `dt` through a first-order lag."""
    return target + (value - target) * math.exp(-dt / time_constant)


def ramp(value: float, zero_at: float, one_at: float) -> float:
    """Return a weight that goes linearly from 0 to 1 between two values, in either order."""
    return clamp((value - zero_at) / (one_at - zero_at), 0.0, 1.0)


def value_at(place: float, places: Floats, values: Floats) -> float:
    """Interpolate as `np.interp` does, whose checks cost more than this does."""
    after = bisect.bisect(known := places.tolist(), place)
    if not 0 < after < len(known):
        return float(values.item(after - 1 if after else 0))
    first, last = values.item(after - 1), values.item(after)
    return float(first + (last - first) * ramp(place, known[after - 1], known[after]))
