"""Boxes that are lit from each side, and concrete blocks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from beampilot_core.camera import Lens
from beampilot_simulator.body import Body
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.index import Index
from beampilot_simulator.camera.projection import SOLID, Polygons
from beampilot_simulator.camera.scenery import Sight
from beampilot_simulator.camera.view import REACH, Viewpoint
from beampilot_simulator.solids import faces

_CONCRETE = np.array([176] * 3)


class Boxes:
    """The sides (n, 6, 4, 3) of boxes, with the light that falls on each."""

    def __init__(self, bodies: Sequence[Body], lens: Lens, atmosphere: Atmosphere) -> None:
        self._atmosphere = atmosphere
        self._sides = sides = faces(bodies)
        self._feet = sides[:, 4].mean(axis=1)
        self._radii = np.linalg.norm(sides[:, 4, 0] - self._feet, axis=1)
        self._index = Index(self._feet, self._radii, REACH, lens)
        normals = np.cross(sides[:, :, 1] - sides[:, :, 0], sides[:, :, 3] - sides[:, :, 0])
        self._normals = normals / np.linalg.norm(normals, axis=-1, keepdims=True)
        self._planes = (self._normals * sides[:, :, 0]).sum(axis=-1)  # how far along its normal
        self._sunlit = 0.86 + atmosphere.air.shadow * 0.5 * (self._normals @ atmosphere.sun)

    def _facing(self, view: Viewpoint, boxes: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Return which sides (n, 6) of some boxes are turned to the camera."""
        reaches = self._normals.take(boxes, axis=0).reshape(-1, 3) @ view.position
        return np.asarray(reaches.reshape(-1, 6) > self._planes.take(boxes, axis=0))


class Obstacles(Boxes):
    """Concrete blocks, which vehicles can stand in front of or behind."""

    def look(self, view: Viewpoint) -> Sight:
        boxes = self._index.in_sight(view)
        if not len(boxes):
            return Sight()
        rows, sides = self._facing(view, boxes).nonzero()
        _, light, clear = self._atmosphere.shading(view, self._feet[boxes[rows]])
        colours = self._sunlit[boxes[rows], sides, None] * _CONCRETE
        colours = self._atmosphere.shade(colours, light[:, None], clear[:, None])
        return Sight([Polygons(self._sides[boxes[rows], sides], colours, SOLID)])
