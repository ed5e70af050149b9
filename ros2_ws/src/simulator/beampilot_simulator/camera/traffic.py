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
from beampilot_simulator.camera.coachwork import CORNERS, Material, Model, Shape, model
from beampilot_simulator.camera.ground import Shadows
from beampilot_simulator.camera.view import NEAR, REACH, UP, Figure, Viewpoint, fill_each, fixed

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
_GLOSSY = np.array([float(material <= Material.GLASS) for material in Material])
_RED, _WHITE = (45.0, 50.0, 255.0), (225.0, 245.0, 255.0)
_FOOTPRINT = np.array([(-0.5, -0.5, 0.0), (0.5, -0.5, 0.0), (0.5, 0.5, 0.0), (-0.5, 0.5, 0.0)])
# A shadow is the footprint swept away from the sun: the corners that each of its sides sweeps.
_SWEPT = np.array(
    [(corner, (corner - 1) % 4, (corner - 1) % 4 + 4, corner + 4) for corner in range(4)]
)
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
        sun = atmosphere.sun
        self._throw = -0.7 * sun * (1, 1, 0) / max(sun[2], 0.4)  # of a shadow, for each metre up
        self._daylight = atmosphere.air.shadow * 0.55 * sun + 0.2 * UP

    def look(self, view: Viewpoint, bodies: Sequence[Body]) -> tuple[list[Figure], list[Shadows]]:
        """Return the vehicles that are in sight, and their shadows."""
        bodies = _in_sight(view, bodies)
        if not bodies:
            return [], []
        boxes = np.array([(b.x, b.y, b.z, b.length, b.width, b.height) for b in bodies])
        feet, sizes = boxes[:, :3], boxes[:, None, 3:]
        turns = np.array([rotation(body.roll, body.pitch, body.yaw).T for body in bodies])
        floors = view.floors(feet)
        seen = (column.tolist() for column in (*self._atmosphere.shading(view, feet), floors))
        figures = []
        for body, turn, distance, *sight in zip(bodies, turns, *seen, strict=True):
            radius = math.hypot(body.length / 2, body.width / 2, body.height) + _HALO
            draw = partial(self.draw, view, body, turn, *sight)
            figures.append(Figure(distance, draw, view.columns(body.x, body.y, body.z, radius)))
        under = feet[:, None] + _FOOTPRINT * sizes @ turns
        exposed = floors == view.lens.height
        corners = np.concatenate([under, under + sizes[..., 2:] * self._throw], axis=1)[exposed]
        cast = Shadows(corners.take(_SWEPT, axis=1).reshape(-1, 4, 3), self._atmosphere.air.shadow)
        return figures, [cast, Shadows(corners[:, :4], _UNDERSIDE)]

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
        own = model(int(self._makes[entry]), body.length, body.width, body.height)
        faces, normals, materials = _facing(own, body, turn, view)
        if not len(faces):
            return
        air = self._atmosphere.air
        sunlit = 0.82 + normals @ self._daylight
        # Glass and gloss mirror the sky, the more so the more they face it.
        gloss = (0.03 + 0.22 * np.maximum(normals[:, 2], 0.0)) * _GLOSSY[materials]
        colours = self.palettes[entry].take(materials, axis=0) * sunlit[:, None]
        colours = self._atmosphere.shade(colours, light, clear * (1 - gloss[:, None]))

        piercing = math.sqrt(clear)  # lamps outshine fog
        lamps_on = max(air.headlights, 0.4 if air.visibility < 600 else 0.0)
        lamps = (
            (Material.TAIL_LAMP, _RED, piercing * (1.0 if body.braking else 0.55 * lamps_on)),
            (Material.HEAD_LAMP, _WHITE, piercing * lamps_on),
        )
        for material, colour, power in lamps:
            if power:
                colours[materials == material.value] += power * np.array(colour)
        outlines = view.project(faces)
        fill(picture[:floor], outlines, colours)

        for material, colour, power in lamps:
            glare = power * (1.15 - min(air.ambient, 1.0))
            if glare > 0.1 and len(lit := outlines[materials == material.value, :8]):
                depth = max(float(view.depth(faces[0, 0])), 3.0)
                radius = min(_HALO * view.lens.fx / depth + 3.0, 48.0)
                for x, y in (lit.sum(axis=1) / 8).tolist():
                    add_glow(picture[:floor], (x, y), (radius, radius), colour, glare)
                    if air.rain:
                        mirrored, radii = (x, y + 2.2 * radius), (0.6 * radius, 2.0 * radius)
                        add_glow(picture[:floor], mirrored, radii, colour, glare / 2)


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


def _facing(own: Model, body: Body, turn: Floats, view: Viewpoint) -> Shape:
    """Return the faces that the camera sees, placed in the map."""
    foot = np.array((body.x, body.y, body.z))
    away, forward = foot - view.position, view.orientation[:, 0]
    normals = own.normals @ turn
    seen = (normals @ away + own.planes < 0).nonzero()[0]
    corners = own.faces.take(seen, axis=0).reshape(-1, 3) @ turn + foot
    # A vehicle alongside reaches behind the lens. Shorten it to the part that is in front.
    if away @ forward < body.length and abs(alignment := turn[0] @ forward) > 0.5:
        corners += (NEAR - view.depth(corners)).clip(0)[:, None] * (turn[0] / alignment)
    return Shape(corners.reshape(-1, CORNERS, 3), normals.take(seen, axis=0), own.materials[seen])


def fill(picture: Pixels, outlines: Floats, colours: Floats) -> None:
    """Draw convex outlines in order, supersampled if they are small together."""
    x, y, width, height = cv2.boundingRect(outlines.reshape(-1, 2).astype(np.float32))
    left, top = max(x, 0), max(y, 0)
    area = picture[top : max(y + height + 1, 0), left : max(x + width + 1, 0)]
    if not area.size:
        return
    height, width = area.shape[:2]
    if height * width < 6000:
        canvas = cv2.resize(area, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
        # Pixel centres are whole numbers, so doubling moves them by a half.
        polygons = fixed(2 * outlines - (2 * left - 0.5, 2 * top - 0.5))
        fill_each(np.asarray(canvas), polygons, colours.tolist(), cv2.LINE_8)
        cv2.resize(canvas, (width, height), area, interpolation=cv2.INTER_AREA)
    else:
        fill_each(area, fixed(outlines - (left, top)), colours.tolist(), cv2.LINE_AA)
