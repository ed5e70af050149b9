"""Buildings and barriers."""

import functools
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.body import Body
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.ground import Shadows
from beampilot_simulator.camera.paving import SUPERSAMPLING
from beampilot_simulator.camera.view import REACH, SHIFT, UP, Figure, Viewpoint, fixed, resampled
from beampilot_simulator.solids import STOREY, faces

BAY = 2.9  # m of wall for each window
_PLASTERS = np.array(
    [
        *((178, 204, 218), (196, 200, 204), (112, 132, 184), (160, 196, 222)),
        *((214, 220, 222), (168, 180, 166), (96, 110, 156), (190, 186, 178)),
    ]
)
_GLASS, _LIT, _CONCRETE = np.array([84, 68, 56]), np.array([130, 205, 245]), np.array([176] * 3)
_WINDOW_REACH = 170.0  # m
_NEAR = 3.0  # m; the top of a building that is any nearer cannot be projected


class Boxes:
    """The sides of boxes, with the light that falls on each."""

    def __init__(self, bodies: Sequence[Body], atmosphere: Atmosphere) -> None:
        self._atmosphere = atmosphere
        self._sides = sides = faces(bodies)
        self._feet = sides[:, 4].mean(axis=1)
        self._radii = np.linalg.norm(sides[:, 4, 0] - self._feet, axis=1)
        normals = np.cross(sides[:, :, 1] - sides[:, :, 0], sides[:, :, 3] - sides[:, :, 0])
        self._normals = normals / np.linalg.norm(normals, axis=-1, keepdims=True)
        self._sunlit = 0.86 + atmosphere.air.shadow * 0.5 * (self._normals @ atmosphere.sun)

    def _in_sight(self, view: Viewpoint) -> NDArray[np.intp]:
        return np.flatnonzero(view.frames(self._feet, self._radii, REACH))

    def _facing(self, view: Viewpoint, boxes: NDArray[np.intp]) -> NDArray[np.bool_]:
        toward = view.position - self._sides[boxes, :, 0]
        return np.asarray((toward * self._normals[boxes]).sum(axis=-1) > 0)


class Obstacles(Boxes):
    """Concrete blocks, which vehicles can stand in front of or behind."""

    def look(self, view: Viewpoint) -> tuple[list[Figure], list[Shadows]]:
        if not len(self._feet):
            return [], []
        boxes, figures = self._in_sight(view), []
        shading = self._atmosphere.shading(view, self._feet[boxes])
        for box, facing, *seen in zip(boxes, self._facing(view, boxes), *shading, strict=True):
            distance, light, clear = seen
            sides, whole = view.clipped(self._sides[box, facing], 0.6)
            colours = self._sunlit[box, facing][whole, None] * _CONCRETE
            colours = self._atmosphere.shade(colours, light, clear)
            draw = functools.partial(_draw_sides, fixed(view.project(sides)), colours.tolist())
            figures.append(Figure(distance, draw))
        return figures, []


class Buildings(Boxes):
    """Walls with rows of windows. They are tall, so each hides whole columns of the picture."""

    def __init__(self, bodies: Sequence[Body], atmosphere: Atmosphere) -> None:
        super().__init__(bodies, atmosphere)
        # A building's place picks its looks, so that it keeps them whichever others there are.
        self._seeds = [int(abs(body.x * 7 + body.y * 13)) for body in bodies]
        self._windows = functools.lru_cache(maxsize=1024)(self._lay_windows)

    def shadows(self, view: Viewpoint) -> Shadows:
        near = view.frames(self._feet, self._radii + 25.0, 120.0)
        walls, sun = self._sides[near, :4], self._atmosphere.sun
        heights = walls[..., 2:] - self._feet[near, None, None, 2:]
        cast = walls - heights * (UP + sun * (1, 1, 0) / max(sun[2], 0.8))
        return Shadows(view.clipped(cast.reshape(-1, 4, 3), 1.0)[0], self._atmosphere.air.shadow)

    def draw(self, picture: Pixels, view: Viewpoint, hills: Floats) -> Floats:
        """Draw those nearer than `hills`, and return how far off each column's nearest wall is."""
        boxes = self._in_sight(view)
        rows, sides = np.nonzero(self._facing(view, boxes)[:, :4])
        boxes = boxes[rows]
        walls = self._sides[boxes, sides]
        distances, light, clear = self._atmosphere.shading(view, walls[:, :2].mean(axis=1))
        clipped, whole = view.clipped(walls, _NEAR)
        outlines = dict(zip(np.flatnonzero(whole).tolist(), _on_canvas(view, clipped), strict=True))
        canvas = cv2.resize(picture, None, None, SUPERSAMPLING, SUPERSAMPLING, cv2.INTER_NEAREST)
        shown = np.zeros_like(hills)
        for wall in sorted(outlines, key=lambda wall: -distances[wall]):
            box, side = int(boxes[wall]), int(sides[wall])
            plaster = _PLASTERS[self._seeds[box] % len(_PLASTERS)] * self._sunlit[box, side]
            colours = np.array([plaster, 0.74 * plaster, 1.14 * plaster, _GLASS, _GLASS])
            colours = self._atmosphere.shade(colours, light[wall], clear[wall])
            colours[4] += _LIT * self._atmosphere.air.headlights * np.sqrt(clear[wall])
            cv2.fillConvexPoly(canvas, outlines[wall], colours[0].tolist(), cv2.LINE_8, SHIFT)
            cv2.fillConvexPoly(
                shown, outlines[wall] // SUPERSAMPLING, (distances[wall],), cv2.LINE_8, SHIFT
            )
            if distances[wall] < _WINDOW_REACH:
                parts, kinds = self._windows(box, side)
                parts, whole = view.clipped(parts, _NEAR)
                polygons, kinds = _on_canvas(view, parts), kinds[whole]
                for kind in np.unique(kinds).tolist():
                    own = list(polygons[kinds == kind])
                    cv2.fillPoly(canvas, own, colours[kind].tolist(), cv2.LINE_8, SHIFT)
        built = cv2.resize(canvas, picture.shape[1::-1], interpolation=cv2.INTER_AREA)
        cv2.copyTo(built, (shown < hills).view(np.uint8), picture)
        return _column_distances(view, walls)

    def _lay_windows(self, box: int, side: int) -> tuple[Floats, NDArray[np.intp]]:
        """Return the rectangles on a wall, and which colour each takes."""
        corner, end, _, top = self._sides[box, side]
        length, height = float(np.linalg.norm(end - corner)), top[2] - corner[2]
        rng, bays = np.random.default_rng([self._seeds[box], side]), max(int(length / BAY), 1)
        half = 0.5 + 0.15 * (self._seeds[box] % 4)
        # From and to along the wall, from and to up it, and the colour.
        parts = [(0.0, length, 0.0, 0.7, 1), (0.0, length, height - 0.45, height, 1)]
        for storey in range(int(height / STOREY)):
            for bay in range(bays):
                x, z = (bay + 0.5) * length / bays, storey * STOREY + 1.3
                z_low = 0.15 if (storey, bay) == (0, bays // 2) else z  # the door
                parts.append((x - half - 0.12, x + half + 0.12, z_low - 0.15, z + 1.72, 2))
                parts.append((x - half, x + half, z_low, z + 1.6, 3 + (rng.random() < 0.3)))
        table = np.array(parts)
        along, up = table[:, [0, 1, 1, 0], None], table[:, [2, 2, 3, 3], None]
        return corner + along * (end - corner) / length + up * UP, table[:, 4].astype(np.intp)


def _on_canvas(view: Viewpoint, polygons: Floats) -> NDArray[np.int32]:
    return fixed(resampled(view.project(polygons), SUPERSAMPLING, (0, 0)))


def _draw_sides(outlines: NDArray[np.int32], colours: list[list[float]], picture: Pixels) -> None:
    for outline, colour in zip(outlines, colours, strict=True):
        cv2.fillConvexPoly(picture, outline, colour, cv2.LINE_AA, SHIFT)


def _column_distances(view: Viewpoint, walls: Floats) -> Floats:
    columns = np.arange(view.lens.width, dtype=np.float64)
    rays = np.column_stack([columns, view.horizon(columns), np.ones_like(columns)]) @ view.to_rays
    east, north = (rays[:, :2] / np.hypot(rays[:, :1], rays[:, 1:2])).T[..., None]
    (x, y, _), (wide, deep, _) = (walls[:, 0] - view.position).T, (walls[:, 1] - walls[:, 0]).T
    with np.errstate(divide="ignore", invalid="ignore"):  # a ray along a wall misses it
        crossing = east * deep - north * wide
        distance, share = (x * deep - y * wide) / crossing, (x * north - y * east) / crossing
    met = (distance > 0) & (share >= 0) & (share <= 1)
    return np.asarray(distance.min(axis=1, where=met, initial=np.inf))
