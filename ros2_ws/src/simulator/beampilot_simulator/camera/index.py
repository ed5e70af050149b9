"""Finds what is in sight without going through the whole map."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_core.camera import Lens
from beampilot_simulator.camera.view import STRETCH, Viewpoint


class Index:
    """Balls in the map, each of which is drawn up to `reach` metres ahead."""

    def __init__(self, centres: Floats, radii: Floats, reach: Floats | float, lens: Lens) -> None:
        self._balls = centres, radii, np.broadcast_to(reach, radii.shape)
        # The picture's corners see furthest, from anywhere in the camera's square.
        self._ranges = (reach + 2 * radii) * math.hypot(1.0, lens.cx / lens.fx) + STRETCH
        self._around = lru_cache(maxsize=2)(self._gather)

    def in_sight(self, view: Viewpoint) -> NDArray[np.intp]:
        """Return the numbers of those that may show, in order."""
        x, y, _ = view.position.tolist()
        numbers, balls = self._around(round(x / STRETCH), round(y / STRETCH))
        return np.asarray(numbers[view.frames(*balls)])

    def _gather(self, east: int, north: int) -> tuple[NDArray[np.intp], list[Floats]]:
        """Return the balls that can be seen from one square of the map."""
        x, y, _ = self._balls[0].T
        near = (x - east * STRETCH) ** 2 + (y - north * STRETCH) ** 2 < self._ranges**2
        numbers = np.flatnonzero(near)
        return numbers, [column.take(numbers, axis=0) for column in self._balls]
