"""A town's buildings: walls with rows of windows, and their shadows."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_simulator.body import Body
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.blocks import Boxes
from beampilot_simulator.camera.drawing import SHIFT, fill_each
from beampilot_simulator.camera.ground import Shadows
from beampilot_simulator.camera.paving import SUPERSAMPLING
from beampilot_simulator.camera.view import REACH, UP, Viewpoint
from beampilot_simulator.solids import STOREY
from beampilot_simulator.town.camera.index import Index
from beampilot_simulator.town.camera.skyline import Skyline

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
# A wall, and the bands at its foot and top: each corner is one of the wall's, lifted by so much.
_STARTS = np.array([(0, 1, 2, 3), (0, 1, 1, 0), (3, 2, 2, 3)])
_LIFTS = np.array([(0, 0, 0, 0), (0, 0, 0.7, 0.7), (-0.45, -0.45, 0, 0)])[..., None] * UP
_WINDOW_REACH, _SHADOW_REACH = 170.0, 120.0  # m
_NEAR = 3.0  # m; the top of a building that is any nearer cannot be projected


class Walls(NamedTuple):
    """Those that show in one picture."""

    numbers: NDArray[np.intp]  # four for each building
    corners: Floats  # (n, 4, 3), of the part that is beyond `_NEAR`
    skyline: Skyline


class Buildings(Boxes):
    def __init__(self, bodies: Sequence[Body], lens: Lens, atmosphere: Atmosphere) -> None:
        super().__init__(bodies, atmosphere)
        self._index = Index(self._feet, self._radii, REACH, lens)
        self._walls = walls = self._sides[:, :4].reshape(-1, 4, 3)
        self._middles = walls[:, :2].mean(axis=1)
        # A building's place picks its looks, so that it keeps them whichever others there are.
        self._seeds = [int(abs(body.x * 7 + body.y * 13)) for body in bodies]
        plasters = _PLASTERS[np.array(self._seeds, np.intp) % len(_PLASTERS)]
        plasters = (plasters[:, None] * self._sunlit[:, :4, None]).reshape(-1, 1, 3)
        self._colours = plasters * np.array([1.0, 0.74, 1.14, 0.0, 0.0])[:, None]
        self._colours[:, _DARK_PANE:] = _GLASS
        self._windows = lru_cache(maxsize=256)(self._lay_windows)

        # A shadow is the footprint, and what the walls that face away from the sun cast.
        sun, sides = atmosphere.sun, self._sides[:, :5]
        casting = self._normals[:, :5] @ sun < 0
        heights = sides[..., 2:] - self._feet[:, None, None, 2:]
        self._casts = (sides - heights * (UP + sun * (1, 1, 0) / max(sun[2], 0.8)))[casting]
        owners = casting.nonzero()[0]
        self._cast_index = Index(
            self._feet[owners], self._radii[owners] + 25.0, _SHADOW_REACH, lens
        )

    def in_sight(self, view: Viewpoint) -> Walls:
        boxes = self._index.in_sight(view)
        rows, sides = self._facing(view, boxes)[:, :4].nonzero()
        numbers = 4 * boxes[rows] + sides
        corners = self._walls.take(numbers, axis=0)
        beyond = view.depth(corners[:, :2]) - _NEAR
        ahead = np.maximum(*beyond.T) > 0
        numbers, corners, beyond = numbers[ahead], corners[ahead], beyond[ahead]
        # An end that is too near slides along its wall.
        short = np.maximum(-beyond, 0)
        shares = short / (short + np.abs(beyond[:, ::-1]) + 1e-9)
        slides = (corners[:, 1::-1] - corners[:, :2]) * shares[..., None]
        corners += slides.take((0, 1, 1, 0), axis=1)
        skyline = Skyline(view, corners[:, :1:-1])
        return Walls(numbers[skyline.shown], corners[skyline.shown], skyline)

    def shadows(self, view: Viewpoint) -> list[Shadows]:
        if not self._atmosphere.air.shadow:
            return []
        casts = self._casts.take(self._cast_index.in_sight(view), axis=0)
        return [Shadows(view.clipped(casts, 1.0)[0], self._atmosphere.air.shadow)]

    def draw(self, picture: Pixels, view: Viewpoint, walls: Walls, hills: Floats | None) -> None:
        """Draw the walls, where they are nearer than the `hills`."""
        if not len(walls.numbers):
            return
        atmosphere = self._atmosphere
        distances, light, clear = atmosphere.shading(view, self._middles[walls.numbers])
        colours = self._colours.take(walls.numbers, axis=0)
        colours = atmosphere.shade(colours, light[:, None, None], clear[:, None, None])
        colours[:, _LIT_PANE] += _LIT * atmosphere.air.headlights * np.sqrt(clear)[:, None]
        outlines = _on_canvas(view, walls.corners.take(_STARTS, axis=1) + _LIFTS)
        details = self._details(view, walls, distances < _WINDOW_REACH, outlines)

        rows = int(outlines[..., 1].max() >> SHIFT) // SUPERSAMPLING + 2
        area = picture[: max(rows, 1)]
        canvas = cv2.cvtColor(area, cv2.COLOR_BGR2BGRA)  # which OpenCV enlarges thrice as fast
        canvas = cv2.resize(canvas, None, None, SUPERSAMPLING, SUPERSAMPLING, cv2.INTER_NEAREST)
        order, palettes = (-distances).argsort(kind="stable"), colours.tolist()
        for wall in order.tolist():
            plaster, *trims = palettes[wall]
            cv2.fillConvexPoly(canvas, outlines[wall, 0], plaster, cv2.LINE_8, SHIFT)
            for polygons, colour in zip(details.get(wall, ()), trims, strict=False):
                if polygons:
                    cv2.fillPoly(canvas, polygons, colour, cv2.LINE_8, SHIFT)
        built = cv2.resize(canvas, area.shape[1::-1], interpolation=cv2.INTER_AREA)
        if hills is None:
            cv2.cvtColor(built, cv2.COLOR_BGRA2BGR, area)
        else:
            shown = np.zeros(area.shape[:2], np.float32)
            fill_each(shown, outlines[order, 0] // SUPERSAMPLING, distances[order, None].tolist())
            nearer = (shown < hills[: len(area)]).view(np.uint8)
            cv2.copyTo(cv2.cvtColor(built, cv2.COLOR_BGRA2BGR), nearer, area)

    def _details(
        self, view: Viewpoint, walls: Walls, near: NDArray[np.bool_], outlines: NDArray[np.int32]
    ) -> dict[int, list[list[NDArray[np.int32]]]]:
        """Return, for each wall that is `near`, its outlines in each colour but the plaster."""
        windows = [self._windows(number) for number in walls.numbers[near].tolist()]
        groups = [group for window in windows for group in window]
        if not groups:
            return {}
        parts = np.concatenate(groups)
        tops = parts[:, 2:]
        ahead = view.depth(tops) > _NEAR
        seen = (ahead[:, 0] & ahead[:, 1] & ~walls.skyline.hides(tops)).nonzero()[0]
        polygons = list(_on_canvas(view, parts.take(seen, axis=0)))
        bounds = seen.searchsorted(np.cumsum([0, *map(len, groups)])).tolist()
        drawn = (polygons[start:end] for start, end in pairwise(bounds))
        return {
            wall: [list(outlines[wall, 1:]), *(next(drawn) for _ in window)]
            for wall, window in zip(near.nonzero()[0].tolist(), windows, strict=True)
        }

    def _lay_windows(self, number: int) -> list[Floats]:
        """Return the rectangles on a wall: its frames, its dark panes and its lit ones."""
        (corner, end, _, top), seed = self._walls[number], self._seeds[number // 4]
        length, height = float(np.linalg.norm(end - corner)), top[2] - corner[2]
        bays, half = max(int(length / BAY), 1), 0.5 + 0.15 * (seed % 4)
        storey, bay = np.divmod(np.arange(int(height / STOREY) * bays), bays)
        x, sill = (bay + 0.5) * length / bays, storey * STOREY + 1.3
        low = np.where((storey == 0) & (bay == bays // 2), 0.15, sill)  # the door
        # From and to along the wall, and from and to up it.
        panes = np.array([x - half, x + half, low, sill + 1.6]).T
        table = np.array([panes + np.array([-0.12, 0.12, -0.15, 0.12]), panes])
        along, up = table[..., [0, 1, 1, 0], None], table[..., [2, 2, 3, 3], None]
        frames, glass = corner + along * (end - corner) / length + up * UP
        lit = np.random.default_rng([seed, number % 4]).random(len(glass)) < 0.3
        return [frames, glass[~lit], glass[lit]]


def _on_canvas(view: Viewpoint, polygons: Floats) -> NDArray[np.int32]:
    return view.outlines(polygons, SUPERSAMPLING, SUPERSAMPLING)
