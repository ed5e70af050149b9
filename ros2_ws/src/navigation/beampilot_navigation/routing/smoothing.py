"""Turn a line with corners into one that a car can drive, straying from it as little as that needs.

It is a Whittaker smoother on third differences, which leave an arc of a circle almost as it is. Its
reach varies along the line: long where the line allows, and short in a corner.
"""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from beampilot_core.arrays import Floats
from beampilot_navigation.car import LOCK_SHARE
from beampilot_navigation.path import Path

LONGEST, SHORTEST = 9.0, 1.3  # m of reach
TIGHTEN, LOOSEN, ROUNDS = 0.72, 1.2, 6
# m that it may stray, for a turn of so many radians within so many metres.
TOLERANCES, TURNS, TURN_LENGTH = (0.2, 0.5), (0.0, 0.8), 13
_THIRD = np.array([-1.0, 3.0, -3.0, 1.0])


def smooth(points: Floats, trust: Floats, max_curvature: float) -> tuple[Path, Floats]:
    """Return the smooth line, and how far it strays at each point.

    `points` (n, 3) are a metre apart. Where `trust` is 0 they only mark a gap to be bridged.
    """
    count = len(points)
    band = np.zeros((4, count))
    for lag in range(4):
        band[lag, : count - lag] = np.convolve(np.ones(count - 3), _THIRD[lag:] * _THIRD[: 4 - lag])
    roughness = np.column_stack([np.convolve(np.diff(axis, 3), _THIRD) for axis in points.T[:2]])
    east, north = np.gradient(points[:, :2], axis=0).T

    turned = abs(uniform_filter1d(np.gradient(np.unwrap(np.arctan2(north, east))), TURN_LENGTH))
    tolerance = np.interp(maximum_filter1d(turned, 7) * TURN_LENGTH, TURNS, TOLERANCES)

    def solve(reach: Floats) -> tuple[Floats, Floats]:
        system = band.copy()
        system[0] += (trust + 1e-4) * np.exp(-6 * uniform_filter1d(np.log(reach), 5))
        moves = solveh_banded(system, -roughness, lower=True, check_finite=False)
        return points[:, :2] + moves, abs(moves[:, 1] * east - moves[:, 0] * north) * trust

    reach = np.full(count, LONGEST)
    line, strayed = solve(reach)
    for _ in range(ROUNDS):
        if not (far := strayed > tolerance).any():
            break
        reach = np.maximum(reach * TIGHTEN ** maximum_filter1d(far, 9), SHORTEST)
        line, strayed = solve(reach)
    for _ in range(2 * ROUNDS):
        path = Path.through(line[:, 0], line[:, 1], points[:, 2])
        if not (sharp := abs(path.curvature) > max_curvature).any():
            break
        reach = reach * LOOSEN ** maximum_filter1d(sharp, 11)
        line, strayed = solve(reach)
    return path, np.where(abs(path.curvature) * LOCK_SHARE > max_curvature, np.inf, strayed)
