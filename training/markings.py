"""What lies on a stretch of road besides its lines: junctions, slip roads, arrows and scars."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from beampilot_core.arrays import Floats
from beampilot_simulator.camera import Paving
from beampilot_simulator.camera.look import Colour, Mark, Mouth, scaled
from beampilot_simulator.camera.paving import boundaries, paved_edges
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout

_ARROW = np.array([(0, -1), (6, -1), (6, -4), (10, 0), (6, 4), (6, 1), (0, 1)]) * (0.5, 0.09)
_ROUND = np.exp(2j * np.pi * np.arange(8) / 8).view(float).reshape(-1, 2)


class Markings:
    """Random ones between two stations."""

    def __init__(
        self, rng: Generator, layout: RoadLayout, paving: Paving, start: float, end: float
    ) -> None:
        self._rng, self._layout, self._paving = rng, layout, paving
        self._start, self._end, self._lines = start, end, boundaries(layout)
        share = rng.uniform(0.4, 1.0)
        blue, green, red = share * 240 + (1 - share) * np.array(paving.colour)
        self._paint: Colour = (blue, green, red)
        self.mouths: list[Mouth] = []
        self.marks: list[Mark] = []
        for chance, make in (
            (0.15, self._joints),
            (0.2, self._other_carriageway),
            (0.4, self._scars),
            (0.12, self._slip_road),
            (0.3, self._junctions),
            (0.15, self._symbols),
        ):
            if rng.random() < chance:
                self.marks.extend(make())

    def _somewhere(self) -> tuple[float, float]:
        lines = self._lines
        return self._rng.uniform(self._start, self._end), self._rng.uniform(min(lines), max(lines))

    def _joints(self) -> Iterator[Mark]:
        rng, lines = self._rng, self._lines
        shade = scaled(self._paving.colour, rng.uniform(0.55, 0.9))
        for station in np.arange(self._start, self._end, rng.uniform(4, 12)):
            yield _box(shade, station, rng.uniform(0.03, 0.12), lines[0], lines[-1])

    def _scars(self) -> Iterator[Mark]:
        """Yield skid marks, tar, drain covers and the ghosts of old lines."""
        rng, surface = self._rng, self._paving.colour
        for _ in range(rng.integers(3, 25)):
            (station, offset), kind = self._somewhere(), rng.random()
            shade = scaled(
                surface, rng.uniform(0.35, 0.9) if kind < 0.8 else rng.uniform(1.05, 1.25)
            )
            if kind < 0.2:
                yield Mark(shade, (station, offset) + _ROUND * rng.uniform(0.15, 0.6, 2))
                continue
            along = station + np.linspace(0, rng.uniform(1, 25), 8)
            aside = offset + rng.normal(rng.normal(0, 0.1), 0.12 * rng.random() ** 2, 8).cumsum()
            yield _strip(shade, along, aside, aside + rng.uniform(0.02, 0.2))

    def _other_carriageway(self) -> Iterator[Mark]:
        rng, side = self._rng, np.sign(self._layout.lane_step)
        edge = side * max(side * np.array(paved_edges(Road(self._layout), self._paving)))
        along = np.arange(self._start, self._end + 100, 5.0)
        near = np.full_like(along, edge + side * rng.uniform(0.5, 5))
        yield _strip(
            scaled(self._paving.colour, rng.uniform(0.7, 1.2)), along, near, near + 9 * side
        )
        for line in (0.8, 8.2):
            yield _strip(self._paint, along, near + side * line, near + side * (line + 0.15))

    def _slip_road(self) -> Iterator[Mark]:
        """Yield a lane that leaves or joins at the kerb, whose line may follow it."""
        rng, side = self._rng, -np.sign(self._layout.lane_step)
        run = np.linspace(0, 130, 27)
        along = self._somewhere()[0] + run * rng.choice([-1, 1])
        outer = run * rng.uniform(0.04, 0.1) + (run / rng.uniform(40, 120)) ** 2
        inner, edge = (outer - 3.6).clip(0), self._lines[0]
        cover = np.where(inner > 0, 0.15, -0.25 if rng.random() < 0.5 else 0.15)
        yield _strip(self._paving.colour, along, edge + side * cover, edge + side * (outer + 1))
        yield _strip(self._paint, along, edge + side * outer, edge + side * (outer + 0.15))
        if (gore := inner > 0).sum() > 1:
            nose = edge + side * inner[gore]
            yield _strip(self._paint, along[gore], nose, nose + side * rng.uniform(0.12, 0.3))

    def _junctions(self) -> Iterator[Mark]:
        rng, (first, last) = self._rng, self._lines[[0, -1]]
        for station in np.arange(self._start, self._end, 90.0) + rng.uniform(0, 60):
            width, radius = rng.uniform(4, 12), rng.uniform(1.5, 10)
            skew = rng.normal(0, 0.5) * (rng.random() < 0.4)
            sides = ((-1,), (1,), (-1, 1))[rng.integers(3)]
            self.mouths += [Mouth(station, side, width, radius, skew) for side in sides]
            half = width / 2 + radius
            if rng.random() < 0.45:  # no line at all runs through it
                along = station + np.linspace(-half, half, 8)
                yield _strip(
                    self._paving.colour, along, min(first, last) - 0.3, max(first, last) + 0.3
                )
                if rng.random() < 0.6:
                    yield _box(
                        self._paint, station - half, 0.45, first, self._lines[self._layout.lanes]
                    )
                for start in (station - half + 1.5, station + half - 4):
                    if rng.random() < 0.45:
                        for offset in np.arange(min(first, last), max(first, last), 1.0):
                            yield _box(self._paint, start, 3.0, offset, offset + 0.5)
            elif rng.random() < 0.5:  # a give-way line across each mouth
                for side in sides:
                    edge = side * max(side * first, side * last)
                    for start in station + np.arange(-half, half, 1.5):
                        yield _box(self._paint, start, 0.75, edge - 0.1, edge + 0.1)

    def _symbols(self) -> Iterator[Mark]:
        """Yield arrows and lettering in the middle of lanes."""
        rng, layout = self._rng, self._layout
        for station in np.arange(self._start, self._end, rng.uniform(20, 50)):
            for centre in np.arange(layout.lanes) * layout.lane_step:
                if (kind := rng.random()) < 0.5:
                    yield Mark(self._paint, (station, centre) + _ARROW * rng.uniform(0.8, 1.3))
                elif kind < 0.75:
                    for offset in centre + np.arange(-1.0, 1.0, 0.28):
                        yield _box(
                            self._paint, station, rng.uniform(0.4, 2.6), offset, offset + 0.14
                        )


def _strip(colour: Colour, along: Floats, one: Floats | float, other: Floats | float) -> Mark:
    sides = [np.column_stack(np.broadcast_arrays(along, offsets)) for offsets in (one, other)]
    return Mark(colour, np.vstack([sides[0], sides[1][::-1]]))


def _box(colour: Colour, station: float, length: float, one: float, other: float) -> Mark:
    return _strip(colour, np.array([station, station + length]), one, other)
