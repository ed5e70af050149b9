"""The ground as the camera sees it: its colours, textured, shadowed, lit and veiled."""

from collections.abc import Sequence

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.lighting import SUNLIT, lay
from beampilot_simulator.camera.look import Colour
from beampilot_simulator.camera.projection import Polygons, Role, project
from beampilot_simulator.camera.raster import packed, paint
from beampilot_simulator.camera.scenery import Shadows, Terrain
from beampilot_simulator.camera.view import REACH, UP, Viewpoint

_GRID_COLUMNS = 11  # light and haze change slowly across a row
# Level land, out to the horizon.
_PLAIN = 2e4 * np.array([[(-1.0, -1.0, 0.0), (1.0, -1.0, 0.0), (1.0, 1.0, 0.0), (-1.0, 1.0, 0.0)]])


class Ground:
    def __init__(self, lens: Lens, land: Colour, atmosphere: Atmosphere) -> None:
        self._atmosphere, self._land = atmosphere, np.array([land])
        # The sky's part starts in the land's colour, which a smoothed skyline then keeps.
        lit = (atmosphere.tint * land).round().clip(0, 255)
        self._blank = packed(np.array([[(*lit, 0)]], np.uint8)).item()
        self._flat = np.empty((lens.height, lens.width, 4), np.uint8)
        # Rays 1 m deep, in the camera's axes, at a few columns of each row, edge to edge.
        left = (lens.cx - np.linspace(-0.5, lens.width - 0.5, _GRID_COLUMNS)) / lens.fx
        up = (lens.cy - np.arange(lens.height)[:, None]) / lens.fy
        self._rays = np.dstack(np.broadcast_arrays(1.0, left, up))

    def draw(
        self, picture: Pixels, view: Viewpoint, terrain: Terrain, shadows: Sequence[Shadows]
    ) -> None:
        """Cover a BGRA picture below the skyline. `shadows` go from the palest to the darkest."""
        land = [Polygons(_PLAIN + (view.position - UP), self._land), *self._hill(view, terrain)]
        shade = [
            Polygons(outlines, np.full((len(outlines), 4), SUNLIT + 255 * dark), role=Role.SHADE)
            for outlines, dark in shadows
        ]
        tint = self._atmosphere.tint
        lit = [
            Polygons(each.corners, each.colours * tint, *each[2:])
            for each in land + terrain.surfaces
        ]
        drawing = project(view, lit + shade, SUNLIT)
        if not len(drawing.shapes):
            return
        top = int(drawing.shapes["top"].min()) // 2
        ground = self._flat[top:]
        packed(ground).fill(self._blank)
        paint(ground, drawing, top)
        points = self._points(view, terrain, top)
        grain = terrain.texture.sample(points, terrain.unrolled(points), view.lens.width)
        lay(picture[top:], ground, grain, *self._lit_and_clear(points), self._atmosphere.haze)

    def _hill(self, view: Viewpoint, terrain: Terrain) -> list[Polygons]:
        """Return the land between the horizon and a ridge above it."""
        ridge = terrain.ridge[terrain.ridge[:, 2] > view.position[2]]
        if not len(ridge):
            return []
        ridge = ridge[view.sees(ridge)]
        columns = view.lens.width * np.array([-1.0, 2.0])
        corners = np.vstack(
            [np.column_stack([columns, view.horizon(columns)]), view.project(ridge)]
        )
        outline = np.asarray(cv2.convexHull(corners.astype(np.float32))[:, 0], np.float64)
        fan = np.stack(np.broadcast_arrays(outline[0], outline[1:-1], outline[2:]), axis=1)
        return [Polygons(view.behind(fan, 2 * REACH), self._land.repeat(len(fan), axis=0))]

    def _points(self, view: Viewpoint, terrain: Terrain, top: int) -> Floats:
        """Return where the rays meet the ground, in the camera's axes, no further than `REACH`."""
        rays = self._rays[top:]
        nearness = rays.reshape(-1, 3) @ (terrain.down @ view.orientation)
        if len(terrain.profile):  # where it rises out of the plane under the car, it is nearer
            road = terrain.profile - view.position
            depths = np.maximum.accumulate(np.maximum(road @ view.orientation[:, 0], 1.0))
            dips = np.minimum.accumulate(road @ terrain.down / depths)
            risen = np.interp(nearness, dips[::-1], 1 / depths[::-1], right=0.0)
            nearness = np.maximum(nearness, risen)
        points: Floats = rays.ravel() / np.maximum(nearness, 1 / REACH).repeat(3)
        return points.reshape(rays.shape)

    def _lit_and_clear(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the gain of the ground's colours at some points, and the share not veiled."""
        atmosphere, (ahead, left) = self._atmosphere, (points[..., n].astype("f4") for n in (0, 1))
        clear = atmosphere.transmission(np.hypot(ahead, left))
        if atmosphere.air.rain:  # a wet road mirrors the sky, the more so the flatter it is seen
            clear *= 1 - 0.3 * atmosphere.air.rain * ahead / (ahead + 12.0)
        return atmosphere.brightness(ahead, left) * clear, clear
