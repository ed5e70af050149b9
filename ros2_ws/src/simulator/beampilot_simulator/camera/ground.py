"""The ground as the camera sees it: its colours, textured, shadowed, lit and veiled."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.look import Look
from beampilot_simulator.camera.paving import SUPERSAMPLING, Pavement
from beampilot_simulator.camera.texture import NEUTRAL, Texture, widened
from beampilot_simulator.camera.view import REACH, SHIFT, View, Viewpoint, fixed, resampled
from beampilot_simulator.road import RoadLayout

_GRID_COLUMNS = 11  # light and haze change slowly across a row
_HILL_WIDTH = 30.0  # m of land either side of a road that climbs above the horizon
_SQUEEZE = np.array([0.5, 1.0])  # foreshortening leaves the ground little detail across a row


class Shadows(NamedTuple):
    """Convex outlines (n, corners, 3) on the ground, and the share of light that they take."""

    outlines: Floats
    darkness: float


class Ground:
    def __init__(
        self,
        layout: RoadLayout,
        lens: Lens,
        look: Look,
        atmosphere: Atmosphere,
        rng: np.random.Generator,
    ) -> None:
        self._atmosphere = atmosphere
        self._pavement = Pavement(layout, look, rng)
        self._texture = Texture(layout, look.paving, rng)
        self._pixels = pixel_grid(lens)
        self._canvas = np.empty(
            (lens.height * SUPERSAMPLING, lens.width * SUPERSAMPLING, 3), np.uint8
        )
        self._land = np.empty_like(self._canvas[0])
        self._land[:] = (atmosphere.tint * look.roadside.land).clip(0, 255)

    def draw(self, picture: Pixels, view: View, shadows: Sequence[Shadows]) -> None:
        """Cover the picture below the skyline. `shadows` go from the palest to the darkest."""
        height, width = picture.shape[:2]
        skyline = self._skyline(view)
        top = max(math.floor(skyline[:, 1].min()), 0)
        if top >= height:
            return
        canvas = self._canvas[top * SUPERSAMPLING :]
        canvas[:] = self._land
        self._pavement.draw(canvas, view, top)
        ground = cv2.resize(canvas, (width, height - top), interpolation=cv2.INTER_AREA)

        points, depths = self._grid(view, top)
        pattern = self._texture.sample(view, points, depths[:, _GRID_COLUMNS // 2], width // 2)
        light_up(np.asarray(ground), self._atmosphere, view, points, depths, pattern, shadows)

        mask = np.zeros(ground.shape[:2], np.uint8)
        cv2.fillConvexPoly(mask, fixed(skyline - (0, top)), (255,), cv2.LINE_8, SHIFT)
        cv2.copyTo(ground, mask, picture[top:])

    def _skyline(self, view: View) -> Floats:
        """Return the outline of the land: a plain, with a hill under a road that climbs."""
        lens = view.lens
        sides = np.array([-1.0 * lens.width, 2.0 * lens.width])
        plain = np.column_stack([np.tile(sides, 2), [*view.horizon(sides), *[2 * lens.height] * 2]])
        hill = view.centres + np.array([-_HILL_WIDTH, _HILL_WIDTH])[:, None, None] * view.across
        hill = hill[view.sees(hill, 0.0) & (view.centres[:, 2] > view.position[2])]
        corners = np.vstack([plain, view.project(hill).clip(-lens.width, 2 * lens.width)])
        return np.asarray(cv2.convexHull(corners.astype(np.float32))[:, 0], np.float64)

    def _grid(self, view: View, top: int) -> tuple[Floats, Floats]:
        """Return the ground, relative to the camera, and its depth in a few columns of each row."""
        rays = (self._pixels[top:].reshape(-1, 3) @ view.to_rays).reshape(-1, _GRID_COLUMNS, 3)
        normal = view.normals[3]
        height = (view.position - view.centres[3]) @ normal
        nearness = rays @ (normal / -height)
        # Where the road rises out of the plane under the car, it is nearer than that plane.
        road = view.centres - view.position
        depths = np.maximum.accumulate(np.maximum(view.depth(view.centres), 1.0))
        dips = np.minimum.accumulate(road @ (normal / -height) / depths)
        nearness = np.maximum(nearness, np.interp(nearness, dips[::-1], 1 / depths[::-1]))
        depth = 1 / nearness.clip(1 / REACH)
        return (rays * depth[..., None]).astype(np.float32), depth.astype(np.float32)


def pixel_grid(lens: Lens) -> Floats:
    """Return (u, v, 1) for a few columns of each row, from edge to edge."""
    columns = np.linspace(-0.5, lens.width - 0.5, _GRID_COLUMNS)
    return np.dstack(np.broadcast_arrays(columns, np.arange(lens.height)[:, None], 1.0))


def light_up(
    ground: Pixels,
    atmosphere: Atmosphere,
    view: Viewpoint,
    points: Floats,
    depths: Floats,
    pattern: Pixels,
    shadows: Sequence[Shadows],
) -> None:
    """Texture, shadow, light and veil the flat colours of a picture's lower rows.

    `points`, relative to the camera, and their `depths` are where `pixel_grid` meets the ground.
    """
    height, width = ground.shape[:2]
    ahead, left, _ = (points @ view.orientation).transpose(2, 0, 1)
    clear = atmosphere.transmission(np.hypot(ahead, left))
    # A wet road mirrors the sky, the more so the flatter it is seen.
    clear *= 1 - 0.3 * atmosphere.air.rain * depths / (depths + 12.0)
    light = cv2.convertScaleAbs(atmosphere.brightness(ahead, left) * clear, alpha=NEUTRAL)
    veil = cv2.convertScaleAbs((1 - clear)[..., None] * atmosphere.haze)

    gain = cv2.multiply(pattern, widened(np.asarray(light), width // 2), scale=1 / NEUTRAL)
    gain = cv2.multiply(gain, _sunlight(view, shadows, view.lens.height - height), scale=1 / 255)
    gain = cv2.cvtColor(cv2.resize(gain, (width, height)), cv2.COLOR_GRAY2BGR)
    cv2.multiply(ground, gain, ground, scale=1 / NEUTRAL)
    cv2.add(ground, widened(np.asarray(veil), width), ground)


def _sunlight(view: Viewpoint, shadows: Sequence[Shadows], top: int) -> Pixels:
    """Return the share (of 255) of the light that reaches the ground, at half the width."""
    light = np.full((view.lens.height - top, view.lens.width // 2), 255, np.uint8)
    for outlines, darkness in shadows:
        for outline in fixed(resampled(view.project(outlines), _SQUEEZE, (0, top))):
            cv2.fillConvexPoly(light, outline, (255 * (1 - darkness),), cv2.LINE_8, SHIFT)
    return np.asarray(cv2.GaussianBlur(light, (3, 3), 0), np.uint8)
