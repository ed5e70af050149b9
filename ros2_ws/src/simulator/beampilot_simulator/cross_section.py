"""A road's lanes, paint and grip, as they change along it.

Every lane that the road has anywhere takes one *slot*, counted from the kerb, and has no width
where it does not exist. A *lane number* counts only the lanes that exist at one station.
"""

import bisect
import math
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats

OURS, ONCOMING, MEDIAN = 1, -1, 0  # a slot's direction
NARROWEST = 0.5  # m; anything less is no lane
CLOSED = 0.01  # m, by when a lane that closes has led its traffic into the next


class Paint(IntEnum):
    NONE = 0
    SOLID = 1
    DASHED = 2
    DOUBLE = 3
    YELLOW = 4
    YELLOW_DASHED = 5
    DOUBLE_YELLOW = 6


class CrossSections:
    """Each array has a row for each of the rising `knots`, which are stations.

    `borders` are the offsets of the lines between and around the slots, from the kerb. They change
    linearly between knots, while `paint` and `friction` hold from one knot to the next.
    """

    def __init__(
        self,
        knots: Floats,
        borders: Floats,
        paint: NDArray[np.integer],
        directions: Sequence[int],
        friction: Floats | None = None,
    ) -> None:
        """A `friction` of NaN, or none at all, leaves it to the weather."""
        self.knots, self.borders, self.paint = knots, borders, paint
        self.directions = list(directions)
        self.side = 1 if borders[0, -1] > borders[0, 0] else -1  # 1 if traffic keeps right
        self._knots: list[float] = knots.tolist()
        self._friction = np.full(len(knots), np.nan) if friction is None else friction
        self._edges = self.side * _driving_edges(self.side * borders, np.array(directions))
        self._flat = np.column_stack([borders, self._edges.reshape(len(knots), -1)])
        self.even = bool((borders == borders[0]).all())  # no lane changes anywhere
        self._first: list[float] = self._flat[0].tolist()

    def borders_at(self, station: float) -> list[float]:
        return self._row(station)[: len(self.directions) + 1]

    def borders_along(self, stations: Floats) -> Floats:
        """Return the offsets (borders, stations)."""
        return self._along(stations, self.borders)

    def edges(self, slot: int, station: float) -> tuple[float, float]:
        """Return the offsets between which a slot's traffic drives, the kerb's side first.

        Where a lane opens or closes they take in part of the next one, and so lead into it.
        """
        row, first = self._row(station), len(self.directions) + 1 + 2 * slot
        return row[first], row[first + 1]

    def edges_along(self, slot: int, stations: Floats) -> Floats:
        """Return the same as an array (2, stations)."""
        return self._along(stations, self._edges[:, slot])

    def centre(self, slot: int, station: float) -> float:
        return sum(self.edges(slot, station)) / 2

    def width(self, slot: int, station: float) -> float:
        """Return the width between its own lines."""
        row = self._row(station)
        return abs(row[slot + 1] - row[slot])

    def lanes(self, station: float) -> list[int]:
        """Return the slot of each lane number."""
        row = self._row(station)
        return [
            slot
            for slot, direction in enumerate(self.directions)
            if direction and abs(row[slot + 1] - row[slot]) >= NARROWEST
        ]

    def nearest(self, station: float, offset: float) -> int:
        """Return the slot of the lane that holds an offset, or else of the nearest lane."""
        row = self._row(station)
        return min(
            self.lanes(station) or [self.directions.index(OURS)],
            key=lambda k: abs(2 * offset - row[k] - row[k + 1]) - abs(row[k + 1] - row[k]),
        )

    def holds(self, slot: int, station: float, offset: float) -> bool:
        kerb, far = self.edges(slot, station)
        return (offset - kerb) * (offset - far) <= 0

    def follow(self, slot: int, station: float, offset: float) -> int:
        """Return the slot of a car that was last in `slot`."""
        if self.holds(slot, station, offset) and self.width(slot, station) > CLOSED:
            return slot
        return self.nearest(station, offset)

    def beside(self, slot: int, station: float, side: int) -> int | None:
        """Return the slot of the lane that adjoins this one to the left (1) or the right (-1)."""
        step = side * self.side
        for other in range(slot + step, len(self.directions) if step > 0 else -1, step):
            if self.width(other, station) >= NARROWEST:
                return other if self.directions[other] else None
        return None

    def paint_along(self, border: int, stations: Floats) -> NDArray[np.integer]:
        return np.asarray(self.paint[self.knots[1:].searchsorted(stations, "right"), border])

    def friction(self, station: float, otherwise: float) -> float:
        own = float(self._friction[max(bisect.bisect(self._knots, station) - 1, 0)])
        return otherwise if math.isnan(own) else own

    def _row(self, station: float) -> list[float]:
        if self.even:
            return self._first
        after = min(max(bisect.bisect(self._knots, station), 1), len(self._knots) - 1)
        start, end = self._knots[after - 1 : after + 1]
        share = min(max((station - start) / max(end - start, 1e-9), 0.0), 1.0)
        first, last = self._flat[after - 1 : after + 1]
        row: list[float] = (first + (last - first) * share).tolist()
        return row

    def _along(self, stations: Floats, table: Floats) -> Floats:
        if self.even:
            return np.broadcast_to(table[0, :, None], (table.shape[1], len(stations)))
        return np.array([np.interp(stations, self.knots, column) for column in table.T])


def _driving_edges(borders: Floats, directions: NDArray[np.intp]) -> Floats:
    """Return (knots, slots, 2), given borders that rise from the kerb."""
    edges, widths = np.stack([borders[:, :-1], borders[:, 1:]], axis=-1), np.diff(borders)
    for slot in np.flatnonzero((directions != MEDIAN) & (widths.min(axis=0) < NARROWEST)).tolist():
        alike = widths * (directions == directions[slot])
        missing = np.minimum(widths[:, slot].max(), alike.max(axis=1)) - widths[:, slot]
        inward = alike[:, slot + 1 :].sum(axis=1) > alike[:, :slot].sum(axis=1)
        edges[:, slot, 0] -= missing * ~inward
        edges[:, slot, 1] += missing * inward
    return edges
