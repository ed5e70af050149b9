"""The ground as the camera sees it: its colours, textured, shadowed, lit and veiled."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.drawing import fill_each, fixed
from beampilot_simulator.camera.look import Look
from beampilot_simulator.camera.paving import SUPERSAMPLING, Pavement
from beampilot_simulator.camera.texture import NEUTRAL, Texture, widened
from beampilot_simulator.camera.view import REACH, View, Viewpoint
from beampilot_simulator.road import Road

_GRID_COLUMNS = 11  # light and haze change slowly across a row
# Metres of land either side of a road that climbs above the horizon.
_HILL_SIDES = np.array([-30.0, 30.0])[:, None, None]
_SQUEEZE = 0.5  # foreshortening leaves the ground little detail across a row


class Shadows(NamedTuple):
    """Convex outlines (n, corners, 3) on the ground, and the share of light that they take."""

    outlines: Floats
    darkness: float


class Ground:
    def __init__(
        self,
        road: Road,
        lens: Lens,
        look: Look,
        atmosphere: Atmosphere,
        rng: np.random.Generator,
    ) -> None:
        self._atmosphere = atmosphere
        self._pavement = Pavement(road, look, rng)
        self._texture = Texture(road, look.paving, rng)
        self._rays = ray_grid(lens)
        land = (atmosphere.tint * look.roadside.land).clip(0, 255)
        self._land = np.full((1, lens.width * SUPERSAMPLING, 3), land, np.uint8)

    def draw(self, picture: Pixels, view: View, shadows: Sequence[Shadows]) -> None:
        """Cover the picture below the skyline. `shadows` go from the palest to the darkest."""
        skyline = self._skyline(view)
        top = max(math.floor(skyline[:, 1].min()), 0)
        if top >= len(picture):
            return
        with _below(picture, view, top, fixed(skyline[None] - (0, top))) as ground:
            canvas = self._land.repeat(len(ground) * SUPERSAMPLING, axis=0)
            self._pavement.draw(canvas, view, top)
            cv2.resize(canvas, ground.shape[1::-1], ground, interpolation=cv2.INTER_AREA)
            points = self._points(view, top)
            pattern = self._texture.sample(view, points, view.lens.width // 2)
            _light_up(ground, self._atmosphere, view, points, pattern, shadows)

    def _skyline(self, view: View) -> Floats:
        """Return the outline of the land: a plain, with a hill under a road that climbs."""
        width, bottom = view.lens.width, 2.0 * view.lens.height
        left, right = view.horizon(np.array([-width, 2.0 * width])).tolist()
        plain = np.array(
            [(-width, left), (2 * width, right), (2 * width, bottom), (-width, bottom)]
        )
        above = view.centres[:, 2] > view.position[2]
        if not above.any() and max(left, right) < bottom:
            return plain
        hill = view.centres[above] + _HILL_SIDES * view.across[above]
        hill = view.project(hill[view.sees(hill, 0.0)]).clip(-width, 2 * width)
        corners = np.concatenate([plain, hill], dtype=np.float32)
        return np.asarray(cv2.convexHull(corners)[:, 0], np.float64)

    def _points(self, view: View, top: int) -> Floats:
        """Return where the `ray_grid` meets the ground, in the camera's axes."""
        rays, down = self._rays[top:], view.normals[3] / view.reaches[2, 3, 0]
        nearness = rays.reshape(-1, 3) @ (down @ view.orientation)
        # Where the road rises out of the plane under the car, it is nearer than that plane.
        road = view.centres - view.position
        depths = np.maximum.accumulate(np.maximum(road @ view.orientation[:, 0], 1.0))
        dips = np.minimum.accumulate(road @ down / depths)
        nearness = np.maximum(nearness, np.interp(nearness, dips[::-1], 1 / depths[::-1]))
        return reached(rays, nearness)


@contextmanager
def _below(picture: Pixels, view: Viewpoint, top: int, land: NDArray[np.int32]) -> Iterator[Pixels]:
    """Lend out the picture from row `top`, then put the sky back outside the outlines of `land`."""
    ground = picture[top:]
    lowest = max(view.horizon(np.array([0.0, view.lens.width])).tolist())
    sky = ground[: max(math.ceil(lowest) + 2 - top, 1)].copy()
    yield ground
    mask = np.ones(sky.shape[:2], np.uint8)
    fill_each(mask, land, repeat((0,)))
    cv2.copyTo(sky, mask, ground[: len(sky)])


def ray_grid(lens: Lens) -> Floats:
    """Return rays 1 m deep, in the camera's axes, at a few columns of each row, edge to edge."""
    left = (lens.cx - np.linspace(-0.5, lens.width - 0.5, _GRID_COLUMNS)) / lens.fx
    up = (lens.cy - np.arange(lens.height)[:, None]) / lens.fy
    return np.dstack(np.broadcast_arrays(1.0, left, up))


def reached(rays: Floats, nearness: Floats) -> Floats:
    """Return the points on rays at depths of one over `nearness`, or at `REACH`."""
    points = rays.ravel() / np.maximum(nearness, 1 / REACH).repeat(3)
    return points.reshape(rays.shape).astype(np.float32)


def lit_and_clear(atmosphere: Atmosphere, points: Floats) -> tuple[Floats, Floats]:
    """Return the gain of the ground's colours at `reached` points, and the share not veiled."""
    ahead, left, _ = points.transpose(2, 0, 1)
    clear = atmosphere.transmission(np.hypot(ahead, left))
    if atmosphere.air.rain:  # a wet road mirrors the sky, the more so the flatter it is seen
        clear *= 1 - 0.3 * atmosphere.air.rain * ahead / (ahead + 12.0)
    return atmosphere.brightness(ahead, left) * clear, clear


def _light_up(
    ground: Pixels,
    atmosphere: Atmosphere,
    view: Viewpoint,
    points: Floats,
    pattern: Pixels,
    shadows: Sequence[Shadows],
) -> None:
    """Texture, shadow, light and veil the flat colours of a picture's lower rows.

    `points`, in the camera's axes, are where the `ray_grid` meets the ground.
    """
    height, width = ground.shape[:2]
    lit, clear = lit_and_clear(atmosphere, points)
    light = cv2.convertScaleAbs(lit, alpha=NEUTRAL)
    veil = cv2.convertScaleAbs(cv2.transform(1 - clear, atmosphere.haze[:, None]))

    gain = cv2.multiply(pattern, widened(np.asarray(light), width // 2), scale=1 / NEUTRAL)
    gain = cv2.multiply(gain, _sunlight(view, shadows, view.lens.height - height), scale=1 / 255)
    gain = cv2.cvtColor(cv2.resize(gain, (width, height)), cv2.COLOR_GRAY2BGR)
    cv2.multiply(ground, gain, ground, scale=1 / NEUTRAL)
    cv2.add(ground, widened(np.asarray(veil), width), ground)


def _sunlight(view: Viewpoint, shadows: Sequence[Shadows], top: int) -> Pixels:
    """Return the share (of 255) of the light that reaches the ground, at half the width."""
    light = np.full((view.lens.height - top, view.lens.width // 2), 255, np.uint8)
    for outlines, darkness in shadows:
        fill_each(
            light, view.outlines(outlines, _SQUEEZE, 1.0, top), repeat((255 * (1 - darkness),))
        )
    return np.asarray(cv2.GaussianBlur(light, (3, 3), 0), np.uint8)
