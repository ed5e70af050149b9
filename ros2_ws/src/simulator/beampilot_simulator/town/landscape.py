"""Give a network a body: paving, paint, kerbs, land and buildings. SUMO has none of these."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from beampilot_core.arrays import Floats
from beampilot_simulator.body import Body
from beampilot_simulator.solids import GUTTER, KERB, STOREY, between, triangles
from beampilot_simulator.town.line import Line
from beampilot_simulator.town.markings import lane_lines, stop_lines
from beampilot_simulator.town.network import Network

Area = Any  # a shapely geometry

FOOTWAY = 2.5  # m wide
OUTSKIRTS = 400.0  # m of land around the roads
HEADROOM, OVERHANG = 2.0, 3.0  # m above a road, and to its side, within which another is a bridge
PIECE = 8.0  # m; roads that climb are cut this short
BLENDED = 32  # points of lanes, which are a quarter of a metre apart
SAG = 0.015  # m by which the side of a surface may leave the road's height
SETBACK, FRONTAGE = 5.0, 19.0  # m from the kerb to a building, and along it
BUILT_UP = 35.0  # m from the middle of a town's road to that of a building on it
MAX_FALL = 1.5  # m across the land around a building
_AROUND = 15.0 * np.array(list(itertools.product((-1, 0, 1), repeat=2)))


@dataclass(frozen=True)
class Landscape:
    """Surfaces are triangles (n, 3, 3), and kerbs and lines are quadrilaterals (n, 4, 3)."""

    paving: Floats
    footways: Floats
    land: Floats
    kerbs: Floats
    lane_lines: Floats
    stop_lines: Floats
    buildings: list[Body]

    def ground(self) -> Floats:
        return np.concatenate([self.paving, self.footways, self.land, triangles(self.kerbs)])


class Piece(NamedTuple):
    area: Area
    points: Floats  # along its lanes' centres


class Level:
    """Roads of which none passes over another, so that each place has one height."""

    def __init__(self, pieces: list[Piece], flat: bool) -> None:
        self._points = np.concatenate([piece.points for piece in pieces])
        self._tree = KDTree(self._points[:, :2])
        # Off a grid, GEOS can lose a piece whose sides all but coincide with its neighbours'.
        area = shapely.union_all([piece.area for piece in pieces], grid_size=1e-4)
        # Growing and shrinking again closes the cracks between lanes.
        area = shapely.set_precision(area, 0).buffer(GUTTER + 0.6, quad_segs=3)
        self.area = area.buffer(-0.6, quad_segs=3).simplify(0.03)
        self._flat = flat
        self.area = self.cut(self.area)

    def cut(self, area: Area) -> Area:
        """Return an area with sides short enough to follow the heights."""
        area = area.segmentize(5 * PIECE)
        if self._flat:
            return area
        rings, owners = shapely.get_rings(shapely.get_parts(area), return_index=True)
        outlines = [self._follow(shapely.get_coordinates(ring)) for ring in rings]
        return shapely.multipolygons(shapely.polygons(outlines, indices=owners))

    def _follow(self, ring: Floats) -> shapely.LinearRing:
        """Halve only the sides that need it, since every corner costs the camera time."""
        while True:
            starts, ends = ring[:-1], ring[1:]
            heights = self.lift(np.linspace(starts, ends, 9))[..., 2]
            strays = np.abs(heights - np.linspace(heights[0], heights[-1], 9)).max(axis=0) > SAG
            sides = np.flatnonzero(strays & (np.hypot(*(ends - starts).T) > PIECE / 2))
            if not len(sides):
                return shapely.LinearRing(ring)
            ring = np.insert(ring, sides + 1, (starts[sides] + ends[sides]) / 2, axis=0)

    def lift(self, places: Floats) -> Floats:
        """Return places (..., 2) with the height of the nearest roads.

        The nearest alone would leave a cliff in the corner between two that slope.
        """
        count = 1 if self._flat else min(BLENDED, len(self._points))
        distances, nearest = self._tree.query(places, range(1, count + 1))
        weights = (distances + 0.01) ** -4
        heights = np.average(self._points[nearest, 2], axis=-1, weights=weights, keepdims=True)
        return np.concatenate([places, heights], axis=-1)

    def surface(self, area: Area) -> Floats:
        corners = shapely.get_coordinates(shapely.constrained_delaunay_triangles(area))
        return self.lift(corners.reshape(-1, 4, 2)[:, :3])


def lay_out(network: Network, built_up: Floats | None = None) -> Landscape:
    """Kerbs and buildings line every road, or else only those near the `built_up` points (n, 2)."""
    flat = bool(
        np.ptp([z for lane in network.lanes.values() for z in lane.line.points[:, 2]]) < 0.01
    )
    levels = [Level(pieces, flat) for pieces in _stack(list(_pieces(network, flat)))]
    town = None if built_up is None else KDTree(built_up)

    def kerb_height(level: Level, points: Floats) -> Floats:
        """Return how far to raise points on a kerb. None runs across the start of a bridge."""
        joined = np.zeros(points.shape[:-1], bool)
        for other in levels:
            if other is not level:
                level_with = np.abs(other.lift(points[..., :2]) - points)[..., 2] < 1.0
                joined |= level_with & shapely.dwithin(other.area, shapely.points(points), 0.1)
        height = KERB if town is None else KERB * (town.query(points[..., :2])[0] < BUILT_UP)
        lifts: Floats = np.where(joined, -0.3, height)[..., None] * np.array([0.0, 0.0, 1.0])
        return lifts

    kerbs = []
    for level in levels:
        for ring in _rings(level.area):
            foot = level.lift(ring)
            sides = between(foot, foot + kerb_height(level, foot))
            kerbs.append(sides[(sides[:, 2:, 2] > sides[:, 1::-1, 2]).all(axis=1)])
    lowest = levels[0]
    verge = lowest.cut(lowest.area.buffer(FOOTWAY, quad_segs=3).simplify(0.05))
    country = verge.envelope.buffer(OUTSKIRTS, join_style="mitre")
    footways, land = (lowest.surface(area) for area in (verge - lowest.area, country - verge))
    buildings = _buildings(lowest, shapely.union_all([level.area for level in levels]))
    if town is not None:
        buildings = [each for each in buildings if town.query((each.x, each.y))[0] < BUILT_UP]
    return Landscape(
        np.concatenate([level.surface(level.area) for level in levels]),
        footways + kerb_height(lowest, footways),
        land + kerb_height(lowest, land),
        np.concatenate(kerbs),
        np.concatenate(list(lane_lines(network))),
        stop_lines(network),
        buildings,
    )


def _pieces(network: Network, flat: bool) -> Iterator[Piece]:
    def piece(line: Line, width: float, start: float, end: float) -> Piece:
        inner = line.along[(line.along > start) & (line.along < end)]
        centre = shapely.LineString(line.at(np.array([start, *inner, end]))[:, :2])
        samples = np.linspace(start, end, 2 if flat else math.ceil(4 * (end - start)) + 1)
        return Piece(centre.buffer(width / 2, quad_segs=3, cap_style="flat"), line.at(samples))

    for street in network.streets.values():
        for lane in (*street.lanes, *street.other_lanes):
            count = 1 if flat else math.ceil(lane.line.length / PIECE)
            for ends in itertools.pairwise(np.linspace(0.0, lane.line.length, count + 1)):
                yield piece(lane.line, lane.width, *ends)
    junctions = defaultdict(list)
    for link in network.links:
        junctions[link.junction].append(piece(link.line, link.width, 0.0, link.line.length))
    for parts in junctions.values():
        area = shapely.union_all([part.area for part in parts]).buffer(3.0, quad_segs=3)
        yield Piece(area.buffer(-3.0, quad_segs=3), np.concatenate([part.points for part in parts]))


def _stack(pieces: list[Piece]) -> list[list[Piece]]:
    """Sort pieces into levels: each goes one above the highest that it passes over."""
    pieces.sort(key=lambda piece: float(piece.points[:, 2].min()))
    tops = np.array([piece.points[:, 2].max() for piece in pieces])
    tree = shapely.STRtree([piece.area for piece in pieces])
    numbers = np.zeros(len(pieces), int)
    for index, piece in enumerate(pieces):
        if (ceiling := piece.points[:, 2].min() - HEADROOM) > tops.min():
            near = tree.query(piece.area, "dwithin", OVERHANG + FOOTWAY)
            numbers[index] = numbers[near[tops[near] < ceiling]].max(initial=-1) + 1
    return [[pieces[i] for i in np.flatnonzero(numbers == n)] for n in range(numbers.max() + 1)]


def _rings(area: Area) -> list[Floats]:
    """Return an area's outlines, each running with the area on its left."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(area)))
    return [shapely.get_coordinates(ring) for ring in rings]


def _buildings(level: Level, roads: Area) -> list[Body]:
    """Line the roads with buildings, wherever there is room. A map always gets the same ones."""
    choose = random.Random(0)
    lots = []
    for ring in _rings(roads.buffer(SETBACK, quad_segs=2).simplify(1.0)):
        for start, end in itertools.pairwise(ring):
            east, north = (end - start).tolist()
            length = math.hypot(east, north)
            count = round(length / FRONTAGE)
            for share in (np.arange(count) + 0.5) / max(count, 1):
                depth = choose.uniform(9.0, 14.0)
                outward = np.array([north, -east]) / length * (depth / 2 + choose.uniform(0.0, 1.5))
                middle = start + (end - start) * share + outward
                heights = level.lift(middle + _AROUND)[:, 2]
                (x, y), z = middle.tolist(), float(heights.min())
                size = length / count - choose.choice((0.3, 0.3, 4.0)), depth
                height = STOREY * choose.randint(2, 6) + 1.0
                if choose.random() < 0.85 and np.ptp(heights) < MAX_FALL:
                    lots.append(Body(0, x, y, z, math.atan2(north, east), *size, height))
    if not lots:
        return []
    outlines = shapely.polygons([lot.corners() for lot in lots])
    shapely.prepare(roads)
    free = ~shapely.dwithin(roads, outlines, FOOTWAY + 0.5)
    for later, earlier in shapely.STRtree(outlines).query(outlines, "intersects").T:
        if earlier < later and free[earlier]:
            free[later] = False
    return list(itertools.compress(lots, free))
