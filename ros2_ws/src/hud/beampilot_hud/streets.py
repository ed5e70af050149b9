"""The road graph, for drawing the part of it that is near the car."""

from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats


class Edges(NamedTuple):
    ends: Floats  # by edge and end: x, y and z in the map
    radii: Floats  # m, half the road's width


class Streets:
    def __init__(self, graph: msgs.RoadGraph) -> None:
        ends = np.stack([graph.in_position.reshape(-1, 3), graph.out_position.reshape(-1, 3)], 1)
        self._edges = Edges(ends, np.maximum(graph.in_radius, graph.out_radius))
        self._west, self._south = ends[..., :2].min(axis=1).T.astype(np.float32, order="C")
        self._east, self._north = ends[..., :2].max(axis=1).T.astype(np.float32, order="C")

    def around(self, x: float, y: float, reach: float) -> Edges:
        """Return the edges that may cross a square, which reaches that far from its middle."""
        across = (self._west < x + reach) & (self._east > x - reach)
        near = np.flatnonzero(across & (self._south < y + reach) & (self._north > y - reach))
        return Edges(self._edges.ends[near], self._edges.radii[near])
