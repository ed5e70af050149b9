"""The road graph as arcs: one for each direction in which an edge may be driven."""

import numpy as np
from numpy.typing import NDArray

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.errors import InputError

Indices = NDArray[np.intp]
Key = tuple[int, int]  # an arc's two nodes as the backend numbers them, as signals name it

MAX_EDGES = 2_000_000
SHORT, SHORT_CHAIN = 0.3, 4  # m, below which an arc's direction is noise; such arcs in a row


class RoadMap:
    """Each array has an entry an arc. Lanes are counted from the left, facing along the arc."""

    def __init__(self, graph: msgs.RoadGraph) -> None:
        _check(graph)
        self.keep_left = graph.keep_left
        self.passing_side = -1 if graph.keep_left else 1  # away from the kerb; left is positive
        codes = {text: code for code, text in enumerate(set(graph.lanes))}
        layouts = np.array([_layouts(text, graph.keep_left) for text in codes]).reshape(-1, 2, 3)
        by_edge = layouts[np.fromiter(map(codes.__getitem__, graph.lanes), np.intp)]
        back, edge = np.nonzero(by_edge[:, :, 2].T)
        self.all_lanes, self.first_lane, self.lanes = by_edge[edge, back].T

        nodes = np.array([graph.in_node, graph.out_node])
        self.names, numbers = np.unique(nodes, return_inverse=True)
        numbers = numbers.reshape(nodes.shape)
        ends = np.array([graph.in_position, graph.out_position], float).reshape(2, -1, 3)
        radii = np.array([graph.in_radius, graph.out_radius], float)
        self.tail, self.head = numbers[back, edge], numbers[1 - back, edge]
        self.start, self.end = ends[back, edge], ends[1 - back, edge]
        self.start_radius, self.end_radius = radii[back, edge], radii[1 - back, edge]
        self.speed_limit, self.drivability = graph.speed_limit[edge], graph.drivability[edge]
        self.degree = np.bincount(numbers.ravel())

        run = self.end - self.start
        self.length = np.maximum(np.hypot(run[:, 0], run[:, 1]), 1e-3)
        self.heading = np.arctan2(run[:, 1], run[:, 0])
        short, arriving = self.length < SHORT, np.full(len(self.names), np.nan)
        known = ~short
        for _ in range(SHORT_CHAIN):  # they take the direction of what leads into them
            arriving[self.head[known]] = self.heading[known]
            known = short & np.isfinite(arriving[self.tail])
            self.heading[known] = arriving[self.tail[known]]

        widest = np.maximum(self.start_radius, self.end_radius)
        self._low = (np.minimum(self.start, self.end)[:, :2].T - widest).copy()
        self._high = (np.maximum(self.start, self.end)[:, :2].T + widest).copy()
        self._leaving = _Groups(self.tail, len(self.names))
        self._arriving = _Groups(self.head, len(self.names))

    def after(self, arc: int) -> list[int]:
        """Return the arcs that go on from this one, other than straight back."""
        came_from = self.tail.item(arc)
        return [a for a in self._leaving[self.head.item(arc)] if self.head.item(a) != came_from]

    def before(self, arc: int) -> list[int]:
        going_to = self.head.item(arc)
        return [a for a in self._arriving[self.tail.item(arc)] if self.tail.item(a) != going_to]

    def key(self, arc: int) -> Key:
        return self.names.item(self.tail.item(arc)), self.names.item(self.head.item(arc))

    def around(self, x: float, y: float, reach: float) -> Indices:
        """Return the arcs within `reach` of a point, and some that are a little further."""
        (west, south), (east, north) = self._low, self._high
        return np.flatnonzero(
            (west < x + reach) & (east > x - reach) & (south < y + reach) & (north > y - reach)
        )

    def place(
        self, arcs: Indices, x: Floats | float, y: Floats | float
    ) -> tuple[Floats, Floats, Floats]:
        """Return where points lie on arcs: how far along, how far left, and the road's height."""
        start, heading = self.start[arcs], self.heading[arcs]
        east, north, cos, sin = x - start[:, 0], y - start[:, 1], np.cos(heading), np.sin(heading)
        along = east * cos + north * sin
        climb = (self.end[arcs, 2] - start[:, 2]) * (along / self.length[arcs]).clip(0.0, 1.0)
        return along, north * cos - east * sin, start[:, 2] + climb

    def radius(self, arcs: Indices, along: Floats) -> Floats:
        share, first = (along / self.length[arcs]).clip(0.0, 1.0), self.start_radius[arcs]
        radius: Floats = first + (self.end_radius[arcs] - first) * share
        return radius

    def lane_offset(self, arcs: Indices, along: Floats, lane: Floats | float) -> Floats:
        """Return how far left of the road's middle one of the arc's own lanes runs."""
        share = 1 - (2 * (self.first_lane[arcs] + lane) + 1) / self.all_lanes[arcs]
        offset: Floats = self.radius(arcs, along) * share
        return offset

    def lane_at(self, arcs: Indices, along: Floats, left: Floats) -> Floats:
        """Return the arc's own lane that is nearest to each place."""
        across = (1 - left / self.radius(arcs, along)) * self.all_lanes[arcs] / 2
        lane: Floats = (np.floor(across) - self.first_lane[arcs]).clip(0, self.lanes[arcs] - 1)
        return lane

    def points(self, arcs: Indices, along: Floats, left: Floats) -> Floats:
        """Return the map positions (n, 3) of places on arcs."""
        x, y, z = self.start[arcs].T
        cos, sin = np.cos(self.heading[arcs]), np.sin(self.heading[arcs])
        climb = (self.end[arcs, 2] - z) * (along / self.length[arcs]).clip(0.0, 1.0)
        return np.column_stack(
            [x + along * cos - left * sin, y + along * sin + left * cos, z + climb]
        )


class _Groups:
    """The arcs at each node."""

    def __init__(self, nodes: Indices, count: int) -> None:
        self._arcs = np.argsort(nodes, kind="stable")
        self._bounds = np.concatenate([[0], np.bincount(nodes, minlength=count).cumsum()])

    def __getitem__(self, node: int) -> list[int]:
        arcs: list[int] = self._arcs[self._bounds.item(node) : self._bounds.item(node + 1)].tolist()
        return arcs


def _layouts(text: str, keep_left: bool) -> list[tuple[int, int, int]]:
    """Return, for each direction, the number of lanes, its first lane and how many it has."""
    text = text or ("+-" if keep_left else "-+")
    views = ((text, "+"), (text[::-1], "-"))
    return [(len(view), view.find(own), view.count(own)) for view, own in views]


def _check(graph: msgs.RoadGraph) -> None:
    count = len(graph.lanes)
    if not 0 < count <= MAX_EDGES:
        raise InputError(f"the map has {count} edges, and must have 1 to {MAX_EDGES}")
    single = (graph.in_node, graph.out_node, graph.speed_limit, graph.drivability)
    radii, positions = (graph.in_radius, graph.out_radius), (graph.in_position, graph.out_position)
    if {*map(len, (*single, *radii))} != {count} or {*map(len, positions)} != {3 * count}:
        raise InputError("the map's arrays differ in length")
    if min(radius.min() for radius in radii) <= 0:
        raise InputError("the map has a road of no width")
