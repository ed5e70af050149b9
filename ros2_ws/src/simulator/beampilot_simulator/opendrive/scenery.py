"""An OpenDRIVE map's scenery, laid out as the camera comes to each part of it."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_simulator.camera.barriers import Barriers, Panels
from beampilot_simulator.camera.scenery import Scenery, Setting, Sight, Terrain
from beampilot_simulator.camera.surfaces import MapGround, Patch, Surface
from beampilot_simulator.camera.texture import map_texture
from beampilot_simulator.camera.trees import Trees, Wood
from beampilot_simulator.camera.view import REACH, Viewpoint
from beampilot_simulator.opendrive.network import MapRoad, Network
from beampilot_simulator.opendrive.pieces import Piece
from beampilot_simulator.road import RUN_OUT

_SQUARE, _LONGEST = 200.0, 200.0  # m: of the map that is laid out together, and of a piece
_AROUND = 1.2 * REACH + _SQUARE / math.sqrt(2)  # m from a square's middle that can be seen
_SAME_END = 30.0  # m between the end of a lane and that of its road's reference line
# Metres from other paving that a barrier and a bank of land need, and from a junction a tree.
_BARRIER_ROOM, _LAND_ROOM, _JUNCTION_SIGHT = 0.2, 8.0, 80.0
_FAR = _JUNCTION_SIGHT + 20.0  # m from the middle of any paving, beyond which it is in nobody's way


def network_scenery(
    network: Network,
    height: float,
    setting: Setting,
    *,
    end: Sequence[float] | None = None,
    extra: Sequence[Patch] = (),
) -> Scenery:
    """The lens is `height` above the road. A road that stops at the point `end` is drawn on."""
    country = _Country(network, height, setting, end, extra)
    return Scenery(country.terrain, [country.trees, country.barriers])


class _Laid(NamedTuple):
    patches: list[Patch]
    land: Floats
    discs: Floats
    woods: list[Wood]
    panels: list[Panels]


class _Square(NamedTuple):
    ground: MapGround
    wood: Wood | None
    panels: Panels | None


class _Country:
    def __init__(
        self,
        network: Network,
        height: float,
        setting: Setting,
        end: Sequence[float] | None,
        extra: Sequence[Patch],
    ) -> None:
        _, look, atmosphere, rng = setting
        self._network, self._height, self._setting = network, height, setting
        self._end, self._extra, self._texture = end, extra, map_texture(look.paving)
        # A barrier stands beyond the shoulder that every carriageway is given.
        self._apron = min(look.paving.shoulders)
        self._trees = Trees(look.roadside, atmosphere, rng)
        self._barriers = Barriers(look.roadside, atmosphere, rng)
        self._owners = [road for road in network.roads.values() for _ in road.plan]
        plans = (each for road in network.roads.values() for each in road.plan)
        self._reaches = np.array([(each.start.x, each.start.y, each.length) for each in plans])
        self._pieces = cache(self._cut)
        self._laid = lru_cache(maxsize=2048)(self._lay)
        self._squares = lru_cache(maxsize=4)(self._gather)

    def terrain(self, view: Viewpoint) -> Terrain:
        return self._square(view).ground.terrain(view)

    def trees(self, view: Viewpoint) -> Sight:
        wood = self._square(view).wood
        return self._trees.look(view, wood, view.depth(wood.feet)) if wood else Sight()

    def barriers(self, view: Viewpoint) -> Sight:
        panels = self._square(view).panels
        return self._barriers.look(view, panels, view.depth(panels.starts)) if panels else Sight()

    def _square(self, view: Viewpoint) -> _Square:
        x, y, _ = view.position.tolist()
        return self._squares(round(x / _SQUARE), round(y / _SQUARE))

    def _gather(self, east: int, north: int) -> _Square:
        pieces = list(self._near(east * _SQUARE, north * _SQUARE))
        laid = list(map(self._laid, pieces))
        discs = np.vstack([np.empty((0, 3)), *(each.discs for each in laid)])
        joining = (each.discs for each, p in zip(laid, pieces, strict=True) if p.road.in_junction)
        junctions = np.vstack([np.empty((0, 3)), *joining])
        patches = [*(patch for each in laid for patch in each.patches), *self._extra]
        land = np.vstack([np.empty((0, 4, 3)), *(each.land for each in laid)])
        patches.append((Surface.LAND, land[_room(land.mean(axis=1), discs) > _LAND_ROOM]))
        wood = panels = None
        if woods := [wood for each in laid for wood in each.woods]:
            wood = Wood._make(map(np.concatenate, zip(*woods, strict=True)))
            keep = _room(wood.feet, discs) > 0.9 * wood.setbacks
            keep &= _room(wood.feet, junctions) > _JUNCTION_SIGHT
            wood = Wood._make(column[keep] for column in wood)
        if rows := [panels for each in laid for panels in each.panels]:
            panels = Panels._make(map(np.concatenate, zip(*rows, strict=True)))
            keep = _room(panels.starts, discs) > self._apron + _BARRIER_ROOM
            panels = Panels._make(column[keep] for column in panels)
        ground = MapGround(patches, self._setting, self._texture, self._height, landscaped=False)
        return _Square(ground, wood, panels)

    def _near(self, x: float, y: float) -> Iterator[Piece]:
        """A road's curve is worked out only once the camera might see it."""
        east, north, lengths = self._reaches.T
        near = np.hypot(east - x, north - y) - lengths < _AROUND + RUN_OUT
        for road in dict.fromkeys(itertools.compress(self._owners, near)):
            for piece, middle in self._pieces(road):
                if math.dist(middle, (x, y)) < _AROUND + (piece.end - piece.start) / 2:
                    yield piece

    def _cut(self, road: MapRoad) -> list[tuple[Piece, tuple[float, float]]]:
        """Return a road's pieces, each with its middle."""
        spans = [(section, section.start, section.end) for section in road.sections]
        for direction in (-1, 1):
            s, open_end = road.exit(direction), None if road.links[direction] else self._end
            if open_end and math.dist(road.curve.at(s)[:2], open_end) < _SAME_END:
                spans.append((road.last_section(direction), s, s + direction * RUN_OUT))
        pieces = []
        for section, *ends in spans:
            count = math.ceil((max(ends) - min(ends) - 0.01) / _LONGEST)
            cuts = np.linspace(min(ends), max(ends), count + 1).tolist()
            pieces += [Piece(road, section, *pair) for pair in itertools.pairwise(cuts)]
        return [(p, road.curve.at((p.start + p.end) / 2)[:2]) for p in pieces]

    def _lay(self, piece: Piece) -> _Laid:
        span, woods, panels = (piece.start, piece.end), [], []
        for beside, motorway in piece.carriageways(self._apron):
            woods.append(self._trees.plant(beside, *span))
            panels.append(self._barriers.place(beside, *span, railed=motorway))
        land = np.empty((0, 4, 3)) if self._network.level else piece.land()
        patches = piece.patches(self._setting.look, self._network.marked)
        return _Laid(patches, land, piece.discs(), woods, panels)


def _room(points: Floats, discs: Floats) -> Floats:
    """Return how far outside the nearest disc each point is."""
    rooms, (x, y, radii) = np.full(len(points), np.inf), discs.T
    for first in range(0, len(points), 32):  # neighbours, from which most discs are far
        east, north = points[first : first + 32, :2].T[..., None]
        near = (x > east.min() - _FAR) & (x < east.max() + _FAR)
        near &= (y > north.min() - _FAR) & (y < north.max() + _FAR)
        gaps = np.sqrt((east - x[near]) ** 2 + (north - y[near]) ** 2) - radii[near]
        rooms[first : first + 32] = gaps.min(axis=1, initial=np.inf)
    return rooms
