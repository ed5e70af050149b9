"""Other vehicles: shaded bodies, their lamps and their shadows."""

import math
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import rotation
from beampilot_simulator.body import Body
from beampilot_simulator.camera.atmosphere import Atmosphere, add_glow
from beampilot_simulator.camera.coachwork import CORNERS, Material, Shape, kind_of, shape
from beampilot_simulator.camera.ground import Shadows
from beampilot_simulator.camera.view import NEAR, REACH, SHIFT, Figure, Viewpoint, fixed, resampled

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
}
_RED, _WHITE = (45.0, 50.0, 255.0), (225.0, 245.0, 255.0)
_FOOTPRINT = np.array([(-0.5, -0.5, 0.0), (0.5, -0.5, 0.0), (0.5, 0.5, 0.0), (-0.5, 0.5, 0.0)])
_UNDERSIDE = 0.72  # the share of the light that does not reach under a vehicle
_HALO = 0.75  # m


class Traffic:
    """`palettes` holds the colour of each `Material`, for each of the ids that look different."""

    def __init__(self, atmosphere: Atmosphere, rng: np.random.Generator) -> None:
        self._atmosphere = atmosphere
        # A vehicle's id picks its make and colours, so it keeps them for the whole drive.
        self._makes = rng.integers(_MAKES, size=61)
        self.palettes = np.zeros((len(self._makes), len(Material), 3))
        paints = _PAINTS[rng.integers(len(_PAINTS), size=len(self._makes))]
        self.palettes[:, Material.PAINT] = paints * rng.uniform(0.9, 1.05, (len(paints), 1))
        self.palettes[:, Material.PANEL] = 0.86 * self.palettes[:, Material.PAINT]
        for material, colour in _FINISHES.items():
            self.palettes[:, material] = colour

    def look(self, view: Viewpoint, bodies: Sequence[Body]) -> tuple[list[Figure], list[Shadows]]:
        """Return the vehicles that are in sight, and their shadows."""
        bodies = _in_sight(view, bodies)
        if not bodies:
            return [], []
        feet = np.array([(body.x, body.y, body.z) for body in bodies])
        sizes = np.array([(body.length, body.width, body.height) for body in bodies])
        turns = np.array([rotation(body.roll, body.pitch, body.yaw).T for body in bodies])
        distances, light, clear = self._atmosphere.shading(view, feet)
        floors = view.floors(feet)
        figures = [
            Figure(distance, partial(self.draw, view, *vehicle))
            for distance, *vehicle in zip(
                distances, bodies, turns, light, clear, floors, strict=True
            )
        ]
        exposed = floors == view.lens.height
        feet, sizes, turns = feet[exposed], sizes[exposed], turns[exposed]
        under = feet[:, None] + _FOOTPRINT * sizes[:, None] @ turns
        sun = self._atmosphere.sun
        throw = -0.7 * sizes[:, 2:] * (sun * (1, 1, 0)) / max(sun[2], 0.4)
        # The shadow is the footprint swept away from the sun: each side sweeps one outline.
        following, swept = np.roll(under, 1, axis=1), throw[:, None]
        cast = np.stack([under, following, following + swept, under + swept], axis=2)
        shadows = Shadows(cast.reshape(-1, 4, 3), self._atmosphere.air.shadow)
        return figures, [shadows, Shadows(under, _UNDERSIDE)]

    def draw(
        self,
        view: Viewpoint,
        body: Body,
        turn: Floats,
        light: float,
        clear: float,
        floor: int,
        picture: Pixels,
    ) -> None:
        entry = body.id % len(self._makes)
        model = shape(kind_of(body.length, body.height), int(self._makes[entry]))
        faces, normals, materials = _facing(model, body, turn, view)
        if not len(faces):
            return
        air = self._atmosphere.air
        sunlit = 0.82 + air.shadow * 0.55 * (normals @ self._atmosphere.sun) + 0.2 * normals[:, 2]
        # Glass and gloss mirror the sky, the more so the more they face it.
        gloss = (0.03 + 0.22 * normals[:, 2:].clip(0)) * (materials <= Material.GLASS)[:, None]
        colours = self.palettes[entry, materials] * sunlit[:, None]
        colours = self._atmosphere.shade(colours, light, clear * (1 - gloss))

        depth = max(float(view.depth(faces[0, 0])), 3.0)
        piercing = math.sqrt(clear)  # lamps outshine fog
        lamps_on = max(air.headlights, 0.4 if air.visibility < 600 else 0.0)
        lamps = (
            (Material.TAIL_LAMP, _RED, piercing * (1.0 if body.braking else 0.55 * lamps_on)),
            (Material.HEAD_LAMP, _WHITE, piercing * lamps_on),
        )
        for material, colour, power in lamps:
            if power:
                colours[materials == material] += power * np.array(colour)
        outlines = view.project(faces)
        fill(picture[:floor], outlines, colours)

        radius = np.full(2, min(_HALO * view.lens.fx / depth + 3.0, 48.0))
        for material, colour, power in lamps:
            glare = power * (1.15 - min(air.ambient, 1.0))
            if glare > 0.1:
                for centre in outlines[materials == material, :8].mean(axis=1):
                    add_glow(picture[:floor], centre, radius, colour, glare)
                    if air.rain:
                        mirrored = centre + radius * (0.0, 2.2)
                        add_glow(picture[:floor], mirrored, radius * (0.6, 2.0), colour, glare / 2)


def _in_sight(view: Viewpoint, bodies: Sequence[Body]) -> list[Body]:
    (x, y, _), (east, north, _) = view.position.tolist(), view.orientation[:, 0].tolist()
    spread = view.lens.width / 2 / view.lens.fx
    seen = []
    for body in bodies:
        ahead = (body.x - x) * east + (body.y - y) * north
        left = (body.y - y) * east - (body.x - x) * north
        if -body.length / 2 < ahead < REACH and abs(left) < ahead * spread + body.length:
            seen.append(body)
    return seen


def _facing(model: Shape, body: Body, turn: Floats, view: Viewpoint) -> Shape:
    """Return the faces that the camera sees, placed in the map."""
    size = np.array([body.length, body.width, body.height])
    foot = np.array([body.x, body.y, body.z])
    eye = turn @ (view.position - foot) / size
    seen = np.flatnonzero(((eye - model.faces[:, 0]) * model.normals).sum(axis=1) > 0)
    corners = model.faces[seen].reshape(-1, 3) @ (size[:, None] * turn) + foot
    normals = model.normals[seen] / size @ turn
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    # A vehicle alongside reaches behind the lens. Shorten it to the part that is in front.
    alignment = turn[0] @ view.orientation[:, 0]
    if abs(alignment) > 0.5 and view.depth(foot) < body.length:
        corners += (NEAR - view.depth(corners)).clip(0)[:, None] * (turn[0] / alignment)
    return Shape(corners.reshape(-1, CORNERS, 3), normals, model.materials[seen])


def fill(picture: Pixels, outlines: Floats, colours: Floats) -> None:
    """Draw convex outlines in order, supersampled if they are small together."""
    corners = outlines.reshape(-1, 2)
    left, top = (max(math.floor(side), 0) for side in corners.min(axis=0))
    right, bottom = (max(math.ceil(side) + 1, 0) for side in corners.max(axis=0))
    area = picture[top:bottom, left:right]
    if not area.size:
        return
    height, width = area.shape[:2]
    small = height * width < 6000
    canvas = (
        cv2.resize(area, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
        if small
        else area
    )
    polygons = fixed(resampled(outlines, 2 if small else 1, (left, top)))
    for polygon, colour in zip(polygons, colours.tolist(), strict=True):
        cv2.fillConvexPoly(canvas, polygon, colour, cv2.LINE_8 if small else cv2.LINE_AA, SHIFT)
    if small:
        cv2.resize(canvas, (width, height), area, interpolation=cv2.INTER_AREA)
