"""A town's buildings: walls with rows of windows, and their shadows."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_core.camera import Lens
from beampilot_simulator.body import Body
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.blocks import Boxes
from beampilot_simulator.camera.index import Index
from beampilot_simulator.camera.projection import SOLID, Polygons, Role
from beampilot_simulator.camera.scenery import Shadows, Sight
from beampilot_simulator.camera.skyline import unhidden
from beampilot_simulator.camera.view import UP, Viewpoint
from beampilot_simulator.solids import STOREY

BAY = 2.9  # m of wall for each window
_PLASTERS = np.array(
    [
        *((178, 204, 218), (196, 200, 204), (112, 132, 184), (160, 196, 222)),
        *((214, 220, 222), (168, 180, 166), (96, 110, 156), (190, 186, 178)),
    ]
)
_GLASS, _LIT = np.array([84, 68, 56]), np.array([130, 205, 245])
# The colours of a wall, in the order in which they are drawn.
_PLASTER, _BAND, _FRAME, _DARK_PANE, _LIT_PANE = range(5)
_BARE = np.array([1, 0, 0, 0, 0])  # how many polygons of each a distant wall has
_LIGHTS_ON = np.random.default_rng(0).random(1009) < 0.3  # each wall starts somewhere in this
_FRAMING = np.array([-0.12, 0.12, -0.15, 0.12])  # m from each edge of a pane
_WINDOW_REACH, _SHADOW_REACH = 170.0, 120.0  # m


class Buildings(Boxes):
    def __init__(self, bodies: Sequence[Body], lens: Lens, atmosphere: Atmosphere) -> None:
        super().__init__(bodies, lens, atmosphere)
        self._walls = walls = self._sides[:, :4].reshape(-1, 4, 3)
        self._middles = walls[:, :2].mean(axis=1)
        # A building's place picks its looks, so that it keeps them whichever others there are.
        self._seeds = [int(abs(body.x * 7 + body.y * 13)) for body in bodies]
        plasters = _PLASTERS[np.array(self._seeds, np.intp) % len(_PLASTERS)]
        plasters = (plasters[:, None] * self._sunlit[:, :4, None]).reshape(-1, 1, 3)
        self._colours = plasters * np.array([1.0, 0.74, 1.14, 0.0, 0.0])[:, None]
        self._colours[:, _DARK_PANE:] = _GLASS
        self._facades = lru_cache(maxsize=512)(self._lay_facade)

        # A shadow is the footprint, and what the walls that face away from the sun cast.
        sun, sides = atmosphere.sun, self._sides[:, :5]
        casting = self._normals[:, :5] @ sun < 0
        heights = sides[..., 2:] - self._feet[:, None, None, 2:]
        self._casts = (sides - heights * (UP + sun * (1, 1, 0) / max(sun[2], 0.8)))[casting]
        owners = casting.nonzero()[0]
        self._cast_index = Index(
            self._feet[owners], self._radii[owners] + 25.0, _SHADOW_REACH, lens
        )

    def look(self, view: Viewpoint) -> Sight:
        return Sight(self.in_sight(view), self._shadows(view))

    def in_sight(self, view: Viewpoint) -> list[Polygons]:
        """Return the walls that show: first to be painted, then to hide what stands behind them."""
        boxes = self._index.in_sight(view)
        rows, sides = self._facing(view, boxes)[:, :4].nonzero()
        numbers = 4 * boxes[rows] + sides
        numbers = numbers[unhidden(view, self._walls.take(numbers, axis=0))]
        if not len(numbers):
            return []
        atmosphere = self._atmosphere
        distances, light, clear = atmosphere.shading(view, self._middles.take(numbers, axis=0))
        colours = self._colours.take(numbers, axis=0)
        colours = atmosphere.shade(colours, light[:, None, None], clear[:, None, None])
        if atmosphere.air.headlights:
            colours[:, _LIT_PANE] += _LIT * atmosphere.air.headlights * np.sqrt(clear)[:, None]

        # They are drawn from the back, which is quicker than finding what hides each window.
        order = (-distances).argsort(kind="stable")
        numbers, near = numbers[order], distances[order] < _WINDOW_REACH
        parts, counts = zip(*map(self._facades, numbers.tolist(), near.tolist()), strict=True)
        shades = colours.take(order, axis=0).reshape(-1, 3).repeat(np.concatenate(counts), axis=0)
        walls = Polygons(self._walls.take(numbers, axis=0), colours[:, _PLASTER], SOLID, Role.HIDE)
        return [Polygons(np.concatenate(parts), shades), walls]

    def _shadows(self, view: Viewpoint) -> list[Shadows]:
        if not self._atmosphere.air.shadow:
            return []
        casts = self._casts.take(self._cast_index.in_sight(view), axis=0)
        return [Shadows(casts, self._atmosphere.air.shadow)]

    def _lay_facade(self, number: int, near: bool) -> tuple[Floats, NDArray[np.intp]]:
        """Return a wall with the rectangles on it, and how many there are of each colour."""
        if not near:
            return self._walls[number, None], _BARE
        (corner, end, _, top), seed = self._walls[number], self._seeds[number // 4]
        length, height = math.dist(corner, end), top[2] - corner[2]
        bays, half = max(int(length / BAY), 1), 0.5 + 0.15 * (seed % 4)
        storey, bay = np.divmod(np.arange(int(height / STOREY) * bays), bays)
        x, sill = (bay + 0.5) * length / bays, storey * STOREY + 1.3
        low = np.where((storey == 0) & (bay == bays // 2), 0.15, sill)  # the door
        # From and to along the wall, and from and to up it.
        bands = [(0.0, length, 0.0, 0.7), (0.0, length, height - 0.45, height)]
        panes = np.array([x - half, x + half, low, sill + 1.6]).T
        first = 61 * (4 * seed + number % 4) % len(_LIGHTS_ON)
        lit = _LIGHTS_ON.take(first + np.arange(len(panes)), mode="wrap")
        parts = [(0.0, length, 0.0, height)], bands, panes + _FRAMING, panes[~lit], panes[lit]
        table = np.concatenate(parts)
        along, up = table[:, [0, 1, 1, 0], None], table[:, [2, 2, 3, 3], None]
        return corner + along * (end - corner) / length + up * UP, np.array(
            [len(part) for part in parts]
        )
