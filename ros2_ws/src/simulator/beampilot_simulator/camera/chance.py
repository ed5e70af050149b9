"""Randomness that belongs to a place, so that it looks the same whenever it is seen."""

import math
from functools import cache

import cv2
import numpy as np

from beampilot_core.arrays import Floats

_ROWS = 1009  # a prime, so that tables with different spacings do not repeat together


class Scatter:
    """Things along a road, one in every `spacing` metres, each with its own random numbers."""

    def __init__(self, rng: np.random.Generator, spacing: float, numbers: int) -> None:
        self._spacing = spacing
        self._table = rng.random((_ROWS, numbers + 1))

    def between(self, start: float, end: float) -> tuple[Floats, Floats]:
        """Return the stations (n,) of the things in a stretch, and their numbers (numbers, n)."""
        cells = np.arange(math.floor(start / self._spacing), math.ceil(end / self._spacing))
        rows = self._table[cells % _ROWS]
        return (cells + rows[:, 0]) * self._spacing, rows[:, 1:].T

    def at(self, stations: Floats) -> Floats:
        """Return the numbers (numbers, n) of the cells that hold `stations`."""
        return self._table[(stations // self._spacing).astype(np.intp) % _ROWS, 1:].T


@cache
def noise(height: int, width: int, finest: int, coarsest: int, growth: float) -> Floats:
    """Return tiling noise of unit variance; each octave is `growth` times the finer one's.

    It is costly and so is shared: a scene makes it its own by where it starts reading.
    """
    rng = np.random.default_rng([finest, coarsest])
    total = np.zeros((height, width), np.float32)
    for octave in range(int(math.log2(coarsest // finest)) + 1):
        cell = finest << octave
        coarse = rng.standard_normal((height // cell, width // cell), np.float32)
        wrapped = np.pad(coarse, 2, mode="wrap")
        fine = cv2.resize(wrapped, None, fx=cell, fy=cell, interpolation=cv2.INTER_CUBIC)
        total += growth**octave * fine[2 * cell : -2 * cell, 2 * cell : -2 * cell]
    scaled: Floats = (total - total.mean()) / total.std()
    scaled.flags.writeable = False
    return scaled
