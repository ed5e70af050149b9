"""Finds what is in sight without going through the whole map."""

import math
from functools import lru_cache

import numba
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_core.camera import Lens
from beampilot_simulator.camera.compiling import compiled
from beampilot_simulator.camera.view import STRETCH, Viewpoint


class Index:
    """Balls in the map, each of which is drawn up to `reach` metres ahead."""

    def __init__(self, centres: Floats, radii: Floats, reach: Floats | float, lens: Lens) -> None:
        self._balls = np.column_stack([centres, radii, np.broadcast_to(reach, radii.shape)])
        # The picture's corners see furthest, from anywhere in the camera's square.
        self._ranges = (reach + 2 * radii) * math.hypot(1.0, lens.cx / lens.fx) + STRETCH
        self._around = lru_cache(maxsize=2)(self._gather)

    def in_sight(self, view: Viewpoint) -> NDArray[np.intp]:
        """Return the numbers of those that may show, in order."""
        x, y, _ = view.position.tolist()
        numbers, balls = self._around(round(x / STRETCH), round(y / STRETCH))
        return _framed(numbers, balls, view.to_optical, view.lens.cx / view.lens.fx)

    def _gather(self, east: int, north: int) -> tuple[NDArray[np.intp], Floats]:
        """Return the balls that can be seen from one square of the map."""
        x, y, *_ = self._balls.T
        near = (x - east * STRETCH) ** 2 + (y - north * STRETCH) ** 2 < self._ranges**2
        numbers = np.flatnonzero(near)
        return numbers, self._balls.take(numbers, axis=0)


@compiled(numba.intp[::1], numba.float64[:, ::1], numba.float64[:, ::1], numba.float64)
def _framed(
    numbers: NDArray[np.intp], balls: Floats, to_optical: Floats, spread: float
) -> NDArray[np.intp]:
    (a, b, c, d), (e, f, g, h), slant = to_optical[0], to_optical[2], math.hypot(1.0, spread)
    seen, count = np.empty_like(numbers), 0
    for ball in range(len(balls)):
        x, y, z, radius = balls[ball, 0], balls[ball, 1], balls[ball, 2], balls[ball, 3]
        right, ahead = a * x + b * y + c * z + d, e * x + f * y + g * z + h
        if (
            abs(right) < ahead * spread + radius * slant
            and -radius < ahead < balls[ball, 4] + radius
        ):
            seen[count] = numbers[ball]
            count += 1
    return seen[:count]
