"""Other road users: shaded bodies, their lamps and their shadows."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import rotation
from beampilot_simulator.body import Body
from beampilot_simulator.camera.atmosphere import Atmosphere, add_glow
from beampilot_simulator.camera.figure_meshes import FIGURES
from beampilot_simulator.camera.look import Colour
from beampilot_simulator.camera.mesh import Material, Model, Shape
from beampilot_simulator.camera.models import model_of
from beampilot_simulator.camera.projection import SOLID, Polygons, project
from beampilot_simulator.camera.raster import paint
from beampilot_simulator.camera.scenery import DULL, SHINING, Glare, Shadows, Sight
from beampilot_simulator.camera.view import REACH, UP, Viewpoint

_MAKES = 24
_PAINTS = np.array(
    [
        (232, 232, 230),
        (48, 44, 176),
        (182, 178, 174),
        (150, 88, 40),
        (44, 40, 38),
        (112, 108, 104),
        (74, 98, 52),
        (160, 186, 200),
        (84, 50, 34),
        (50, 150, 220),
    ]
)
_FINISHES = {
    Material.GLASS: (58, 48, 40),
    Material.RUBBER: (20, 20, 20),
    Material.TRIM: (40, 39, 38),
    Material.METAL: (160, 158, 155),
    Material.PLATE: (215, 225, 225),
    Material.TAIL_LAMP: (30, 26, 150),
    Material.HEAD_LAMP: (225, 225, 220),
    Material.WARNING: (30, 90, 240),
}
_SKINS = np.array([(150, 176, 224), (104, 138, 190), (60, 84, 128)])
_CLOTHS = np.array([(110, 72, 48), (44, 42, 42), (112, 132, 146), (78, 80, 84), (140, 104, 72)])
_SLENDER = 0.5  # of a figure's footprint, which casts its shadow
_GLOSSY = np.array([float(material <= Material.GLASS) for material in Material])
_LAMPS: dict[int, Colour] = {
    Material.TAIL_LAMP: (45.0, 50.0, 255.0),
    Material.HEAD_LAMP: (225.0, 245.0, 255.0),
}
_SHINE = np.array([_LAMPS.get(material, (0.0, 0.0, 0.0)) for material in Material])
_FOOTPRINT = np.array([(-0.5, -0.5, 0.0), (0.5, -0.5, 0.0), (0.5, 0.5, 0.0), (-0.5, 0.5, 0.0)])
# A shadow is the footprint swept away from the sun: the corners that each of its sides sweeps.
_SWEPT = np.array(
    [(corner, (corner - 1) % 4, (corner - 1) % 4 + 4, corner + 4) for corner in range(4)]
)
_UNDERSIDE = 0.72  # the share of the light that does not reach under a vehicle
_HALO = 0.75  # m


class Sighting(NamedTuple):
    """One road user in one picture."""

    body: Body
    turn: Floats  # its axes in the map, as rows
    light: float
    clear: float
    faces: Polygons  # those that are turned to the camera


class Traffic:
    """`palettes` holds the colour of each `Material`, for each of the ids that look different."""

    def __init__(self, atmosphere: Atmosphere, rng: np.random.Generator) -> None:
        self._atmosphere = atmosphere
        # A vehicle's id picks its make and colours, so it keeps them for the whole drive.
        self._makes = rng.integers(_MAKES, size=61).tolist()
        self.palettes = np.zeros((len(self._makes), len(Material), 3))
        paints = _PAINTS[rng.integers(len(_PAINTS), size=len(self._makes))]
        self.palettes[:, Material.PAINT] = paints * rng.uniform(0.9, 1.05, (len(paints), 1))
        self.palettes[:, Material.PANEL] = 0.86 * self.palettes[:, Material.PAINT]
        self.palettes[:, Material.SKIN] = _SKINS[np.array(self._makes) % len(_SKINS)]
        self.palettes[:, Material.CLOTH] = _CLOTHS[np.array(self._makes) % len(_CLOTHS)]
        for material, colour in _FINISHES.items():
            self.palettes[:, material] = colour
        air, sun = atmosphere.air, atmosphere.sun
        self._throw = -0.7 * sun * (1, 1, 0) / max(sun[2], 0.4)  # of a shadow, for each metre up
        self._daylight = air.shadow * 0.55 * sun + 0.2 * UP
        # How brightly each material shines: on a vehicle that is rolling, and one that is braking.
        lamps_on = max(air.headlights, 0.4 if air.visibility < 600 else 0.0)
        self._powers = np.zeros((2, len(Material)))
        self._powers[:, Material.TAIL_LAMP] = 0.55 * lamps_on, 1.0
        self._powers[:, Material.HEAD_LAMP] = lamps_on

    def look(self, view: Viewpoint, bodies: Sequence[Body]) -> tuple[list[Sighting], Sight]:
        """Return those that may show, in the order to paint them, and their shadows and glare."""
        bodies = _in_sight(view, bodies)
        if not bodies:
            return [], Sight()
        boxes = np.array([(b.x, b.y, b.z, b.length, b.width, b.height) for b in bodies])
        feet, sizes = boxes[:, :3], boxes[:, 3:]
        turns = np.array([rotation(body.roll, body.pitch, body.yaw).T for body in bodies])
        _, light, clear = self._atmosphere.shading(view, feet)
        makes = [self._makes[body.id % len(self._makes)] for body in bodies]
        faces, owners = _facing(view, list(map(model_of, bodies, makes)), feet, turns)
        colours, powers = self._shade(bodies, faces, owners, light[owners], clear[owners])
        colours = np.column_stack([colours, np.where(powers > 0, SHINING, DULL)])
        bounds = pairwise(owners.searchsorted(np.arange(len(bodies) + 1)).tolist())
        # A vehicle's details lie on its shell and rely on their order. A figure's limbs are solids.
        polygons = [
            Polygons(faces.faces[first:end], colours[first:end], SOLID * (body.kind in FIGURES))
            for body, (first, end) in zip(bodies, bounds, strict=True)
        ]
        sightings = list(map(Sighting, bodies, turns, light.tolist(), clear.tolist(), polygons))

        sizes[[body.kind in FIGURES for body in bodies], :2] *= _SLENDER
        under = feet[:, None] + _FOOTPRINT * sizes[:, None] @ turns
        thrown = under + sizes[:, None, 2:] * self._throw
        corners = np.concatenate([under, thrown], axis=1)
        cast = Shadows(corners.take(_SWEPT, axis=1).reshape(-1, 4, 3), self._atmosphere.air.shadow)
        shadows = cast, Shadows(corners[:, :4], _UNDERSIDE)
        return sightings, Sight((), shadows, self._glares(view, faces, owners, powers))

    def paint_among(
        self, layer: Pixels, view: Viewpoint, solids: list[Polygons], sightings: list[Sighting]
    ) -> None:
        """Paint everything that stands on the ground of a BGRA picture."""
        paint(layer, project(view, solids + [sighting.faces for sighting in sightings]))

    def _shade(
        self,
        bodies: list[Body],
        faces: Shape,
        owners: NDArray[np.intp],
        light: Floats,
        clear: Floats,
    ) -> tuple[Floats, Floats]:
        """Return each face's colour, and how brightly it shines."""
        _, normals, materials = faces
        states = np.array([(body.id % len(self._makes), body.braking) for body in bodies])
        entries, braking = states.take(owners, axis=0).T
        colours = self.palettes[entries, materials] * (0.82 + normals @ self._daylight)[:, None]
        # Glass and gloss mirror the sky, the more so the more they face it.
        gloss = (0.03 + 0.22 * np.maximum(normals[:, 2], 0.0)) * _GLOSSY[materials]
        colours = self._atmosphere.shade(colours, light[:, None], (clear * (1 - gloss))[:, None])
        powers = self._powers[braking, materials] * np.sqrt(clear)  # lamps outshine fog
        return colours + powers[:, None] * _SHINE.take(materials, axis=0), powers

    def _glares(
        self, view: Viewpoint, faces: Shape, owners: NDArray[np.intp], powers: Floats
    ) -> list[Glare]:
        gains = powers * (1.15 - min(self._atmosphere.air.ambient, 1.0))
        lit = (gains > 0.1).nonzero()[0]
        if not len(lit):
            return []
        # One depth for each vehicle, that of its first face, keeps a pair of lamps alike.
        depths = view.depth(faces.faces[owners.searchsorted(owners[lit]), 0])
        radii = np.minimum(_HALO * view.lens.fx / np.maximum(depths, 3.0) + 3.0, 48.0)
        centres = view.project(faces.faces[lit, :8].sum(axis=1) / 8).T
        columns = *centres, radii, gains[lit], faces.materials[lit]
        lamps = zip(*(column.tolist() for column in columns), strict=True)
        return [Glare(x, y, partial(self._glow, x, y, *lamp)) for x, y, *lamp in lamps]

    def _glow(
        self, x: float, y: float, radius: float, gain: float, material: int, picture: Pixels
    ) -> None:
        """Add a lamp's halo, and its reflection in a wet road."""
        add_glow(picture, (x, y), (radius, radius), _LAMPS[material], gain)
        if self._atmosphere.air.rain:
            mirrored, radii = (x, y + 2.2 * radius), (0.6 * radius, 2.0 * radius)
            add_glow(picture, mirrored, radii, _LAMPS[material], gain / 2)


def _in_sight(view: Viewpoint, bodies: Sequence[Body]) -> list[Body]:
    """Return the figures first, since they hide what is behind them, then from far to near."""
    (x, y, z), (east, north, _) = view.position.tolist(), view.orientation[:, 0].tolist()
    spread = view.lens.width / 2 / view.lens.fx
    seen = []
    for body in bodies:
        ahead = (body.x - x) * east + (body.y - y) * north
        left = (body.y - y) * east - (body.x - x) * north
        if -body.length / 2 < ahead < REACH and abs(left) < ahead * spread + body.length:
            along, aside = map(abs, body.relative(x, y))
            # One that has been driven into has no inside to show.
            if along > body.length / 2 or aside > body.width / 2 or z > body.z + body.height:
                seen.append(body)
    return sorted(seen, key=lambda b: (b.kind not in FIGURES, -math.hypot(b.x - x, b.y - y)))


def _facing(
    view: Viewpoint, models: list[Model], feet: Floats, turns: Floats
) -> tuple[Shape, NDArray[np.intp]]:
    """Return the faces that the camera sees, placed in the map, and whose each is."""
    faces, normals, materials, planes = map(np.concatenate, zip(*models, strict=True))
    owners = np.arange(len(models)).repeat([len(own.planes) for own in models])
    eyes = (turns @ (view.position - feet)[..., None])[..., 0]  # in each vehicle's own axes
    seen = ((normals * eyes.take(owners, axis=0)).sum(axis=1) > planes).nonzero()[0]
    owners = owners[seen]
    turns = turns.take(owners, axis=0)
    corners = faces.take(seen, axis=0) @ turns + feet.take(owners, axis=0)[:, None]
    normals = (normals.take(seen, axis=0)[:, None] @ turns)[:, 0]
    return Shape(corners, normals, materials[seen]), owners
