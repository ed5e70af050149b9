"""Lamps glare over the whole picture, but only if they can be seen."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from beampilot_core.arrays import Pixels
from beampilot_core.numeric import clamp

SHINING, DULL = 0.0, 255.0  # the alpha of a lamp's own polygon, and of all else


class Glare(NamedTuple):
    x: float  # px, the lamp's middle
    y: float
    draw: Callable[[Pixels], None]


def add_glares(picture: Pixels, alpha: Pixels, glares: Iterable[Glare]) -> None:
    """Draw the glare of each lamp that has left its mark in `alpha`."""
    height, width = alpha.shape
    for x, y, draw in glares:
        column, row = round(clamp(x, 1, width - 2)), round(clamp(y, 1, height - 2))
        if min(alpha[row - 1 : row + 2, column - 1 : column + 2].tobytes()) < DULL:
            draw(picture)
