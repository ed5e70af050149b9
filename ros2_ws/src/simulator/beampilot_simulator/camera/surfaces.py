"""A map's ground, as a table of polygons."""

from collections.abc import Iterable
from enum import IntEnum

import cv2
import numpy as np

from beampilot_core.arrays import Floats
from beampilot_simulator.camera.index import Index
from beampilot_simulator.camera.look import YELLOW, Stripe
from beampilot_simulator.camera.projection import Polygons, Role
from beampilot_simulator.camera.scenery import Setting, Terrain
from beampilot_simulator.camera.texture import Texture
from beampilot_simulator.camera.view import REACH, UP, Viewpoint

_FOOTWAY, _KERB_FACE, _UNDERSIDE = (150, 154, 158), (182, 186, 188), (74, 76, 78)
_THIN_REACH = 110.0  # m; further dashes and kerbs are far thinner than a pixel
_HILL_COVER = 0.85  # paint, kerbs and wheels may be a little under the paving
_HEADROOM = 2.0  # m above the lens, from which paving that is seen from below is a bridge


class Surface(IntEnum):
    """In the order in which they are drawn."""

    LAND = 0
    VERGE = 1
    SHOULDER = 2
    ASPHALT = 3
    LINE = 4  # white, and drawn as far as the road is
    YELLOW = 5
    MARK = 6  # white, and drawn only nearby
    FOOTWAY = 7
    KERB = 8
    UNDERSIDE = 9


Patch = tuple[Surface, Floats]  # triangles or quadrilaterals (n, corners, 3)
_BROAD = np.array([kind <= Surface.ASPHALT or kind == Surface.FOOTWAY for kind in Surface])
_REACHES = np.where(np.isin(list(Surface), (Surface.MARK, Surface.KERB)), _THIN_REACH, REACH)
_NOWHERE = np.empty((0, 3))


class MapGround:
    def __init__(
        self,
        patches: Iterable[Patch],
        setting: Setting,
        texture: Texture,
        height: float,
        *,
        landscaped: bool,
    ) -> None:
        """The lens is `height` above the road. If `landscaped`, the patches have all the land."""
        lens, look, *_ = setting
        self._texture, self._height, self._landscaped = texture, height, landscaped
        ordered = sorted([(Surface.LAND, np.empty((0, 4, 3))), *patches], key=lambda each: each[0])
        kinds = np.repeat([kind for kind, _ in ordered], [len(each) for _, each in ordered])
        # A triangle has its last corner twice. Indexing would leave strides that slow each `take`.
        polygons = np.concatenate([each.take((0, 1, 2, -1), axis=1) for _, each in ordered])
        heights = polygons[kinds == Surface.ASPHALT, :, 2]
        self._hilly = bool(heights.size and np.ptp(heights) > 1.0)
        first = 0 if self._hilly else int(kinds.searchsorted(Surface.VERGE))  # the plain will do
        self._kinds, self._polygons = kinds, polygons = kinds[first:], polygons[first:]
        self._middles = middles = polygons.mean(axis=1)
        radii = np.linalg.norm(polygons - middles[:, None], axis=2).max(axis=1)
        self._index = Index(middles, radii, _REACHES[kinds], lens)
        normals = np.cross(polygons[:, 2] - polygons[:, 0], polygons[:, 3] - polygons[:, 1])
        ups = normals * normals[:, 2:]  # zero for what stands upright, and has no underside
        self._planes = np.column_stack([ups, -(ups * middles).sum(axis=1)])

        paving, roadside, white = look.paving, look.roadside, Stripe().colour
        paved = look.wet(paving.shoulder_colour), look.wet(paving.colour), white, YELLOW, white
        self._colours = np.array(
            [roadside.land, roadside.verge, *paved, look.wet(_FOOTWAY), _KERB_FACE, _UNDERSIDE]
        )

    def terrain(self, view: Viewpoint) -> Terrain:
        seen = self._index.in_sight(view)
        kinds, profile, up = self._kinds[seen], _NOWHERE, UP
        if self._hilly:  # of what is seen from below, only a bridge shows
            under = self._planes.take(seen, axis=0) @ (*view.position, 1.0) < -1e-6
            above = self._middles[seen, 2] > view.position[2] + _HEADROOM
            overhead = under & above & (kinds == Surface.ASPHALT)
            kinds[overhead] = Surface.UNDERSIDE
            seen, kinds = seen[overhead | ~under], kinds[overhead | ~under]
            profile = self._middles.take(seen[kinds == Surface.ASPHALT], axis=0)
            profile, up = profile[view.depth(profile).argsort()], view.orientation[:, 2]
        corners, colours = self._polygons.take(seen, axis=0), self._colours.take(kinds, axis=0)
        surfaces, hills = Polygons(corners, colours, _HILL_COVER * self._hilly), []
        if self._hilly:
            broad = _BROAD[kinds] | (kinds == Surface.UNDERSIDE)
            hills.append(Polygons(corners[broad], colours[broad], _HILL_COVER, Role.HIDE))

        def unrolled(points: Floats) -> Floats:
            return np.asarray(
                cv2.transform(points, np.column_stack([view.orientation, view.position])[:2])
            )

        ridge = _NOWHERE if self._landscaped else profile
        return Terrain(
            [surfaces], hills, up / -self._height, profile, ridge, self._texture, unrolled
        )
