"""The mouths of side roads."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_simulator.camera.look import Mouth

_LENGTH = 25.0  # m of a side road that is drawn
_OVERLAP = 0.3  # m, to cover the edge line
_CORNER = np.linspace(0.0, np.pi / 2, 6)


def outline(mouth: Mouth, edge: float) -> Floats:
    """Return the stations and offsets around its paving. `edge` is the offset of our edge line."""
    out = np.array([-_OVERLAP, *mouth.radius * (1 - np.cos(_CORNER)), _LENGTH])
    half = mouth.width / 2 + mouth.radius * np.array([1, *(1 - np.sin(_CORNER)), 0])
    # The side along our road has corners too, so that it bends with the road.
    along = np.concatenate([half, -half[::-1], np.linspace(-half[0], half[0], 8)[1:-1]])
    out = np.concatenate([out, out[::-1], np.full(6, -_OVERLAP)])
    return np.column_stack([mouth.station + along + mouth.skew * out, edge + mouth.side * out])


def in_the_way(mouths: Sequence[Mouth], stations: Floats, sides: Floats) -> NDArray[np.bool_]:
    """Return which things at the roadside would stand in a mouth; the arguments broadcast."""
    blocked = np.zeros(np.broadcast(stations, sides).shape, bool)
    first, last = float(stations.min(initial=np.inf)), float(stations.max(initial=-np.inf))
    for mouth in mouths:
        reach = mouth.width / 2 + mouth.radius
        if first - reach < mouth.station < last + reach:
            blocked |= (np.abs(stations - mouth.station) < reach) & (sides * mouth.side > 0)
    return blocked
