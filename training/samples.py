"""Random scenes as a camera sees them, with their labels."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens, Mount, project, rotation
from beampilot_core.warp import CLOSE_VIEW, WIDE_VIEW, Warp
from beampilot_simulator.camera import Renderer
from training import labels
from training.crops import NEAR
from training.dressing import DressedTraffic
from training.looks import plain_look, random_look
from training.scenes import STRETCH, Scene, random_road, random_scene
from training.spoil import no_road, spoil
from training.studs import add_studs
from training.surroundings import Surroundings

_NO_ROAD_SHARE = 0.04
_ROLLING_SHARE = 0.4  # of the roads that do not look like the simulator's
_STUDDED_SHARE = 0.35
_FRAMES_PER_ROAD = 4
_CAMERAS = 40  # a warp takes longer to set up than a picture to render, so they are shared
_WIDTHS = (140, 240, 360, 480, 560, 640, 640, 720, 840, 960)  # px


class Camera:
    """A lens, mounted as the stack believes it is, and its warp."""

    def __init__(self, lens: Lens, pitch: float = 0.0, whole: bool = False) -> None:
        self.lens, self.mount = lens, Mount(pitch=pitch)
        self.warp = Warp(lens, self.mount, whole)

    def picture(self, renderer: Renderer, scene: Scene) -> Pixels:
        axes = scene.axes @ rotation(0.0, self.mount.pitch, 0.0)
        return renderer.render(scene.position, axes, scene.station, scene.vehicles, scene.station)


@cache
def _camera(index: int) -> Camera:
    """Return the simulator's camera for 0, or another; each without the sky that goes unread."""
    lens, pitch = Lens.from_fov(640, 360, math.radians(60)), 0.0
    if index:
        rng = np.random.default_rng(index)
        width = _WIDTHS[index % len(_WIDTHS)]
        # Of a wider lens, the views would show only the middle, as if it had fewer pixels.
        fov = min(rng.uniform(42, 100), 60)
        lens = Lens.from_fov(width, width * 9 // 32 * 2, math.radians(fov))
        pitch = math.radians(rng.uniform(-4, 10))
    up = (WIDE_VIEW.cy - NEAR.top + 4) / WIDE_VIEW.fy
    down = (CLOSE_VIEW.height - CLOSE_VIEW.cy + 3) / CLOSE_VIEW.fy
    rows = project(np.array([[1, 0, up], [1, 0, -down]]), lens, Mount(pitch=pitch))[:, 1]
    top, bottom = (int(row) // 2 * 2 for row in rows.clip(0, lens.height))
    return Camera(replace(lens, height=bottom - top, cy=lens.cy - top), pitch)


def samples(seed: int, plain_share: float) -> Iterator[tuple[Scene, Pixels, NDArray[np.void]]]:
    """Yield scenes without end, each with its views and its labels."""
    rng = np.random.default_rng(seed)
    while True:
        plain = rng.random() < plain_share
        road, start = random_road(rng, rolling=not plain and rng.random() < _ROLLING_SHARE)
        layout, end = road.layout, start + STRETCH + 50
        look = plain_look(rng, layout) if plain else random_look(rng, layout, start, end)
        camera = _camera(0 if plain else int(rng.integers(_CAMERAS)))
        renderer = Renderer(road, camera.lens, seed=int(rng.integers(2**32)), look=look)
        renderer.traffic = traffic = DressedTraffic(renderer.atmosphere, rng, plain)
        if not plain and rng.random() < 0.85:
            renderer.scenery.standing.append(
                Surroundings(rng, road, look, renderer.atmosphere).look
            )
        for _ in range(_FRAMES_PER_ROAD):
            scene = random_scene(rng, road, look, start)
            picture, seen = camera.picture(renderer, scene), traffic.seen()
            scene = replace(scene, vehicles=[body for body in scene.vehicles if id(body) in seen])
            truth = labels.label(scene)
            if rng.random() < _NO_ROAD_SHARE:
                picture, truth = no_road(rng, picture), labels.blank()
            elif not plain:
                if truth["painted"][1:3].all() and rng.random() < _STUDDED_SHARE:
                    clear = np.nanmin([*truth["near_vehicles"][:, 2], math.inf])
                    add_studs(rng, picture, truth["curves"][1:3], clear, camera.lens, camera.mount)
                below = (truth["horizon"] - WIDE_VIEW.cy) / WIDE_VIEW.fy - camera.mount.pitch
                picture = spoil(rng, picture, float(camera.lens.cy + camera.lens.fy * below))
            yield scene, camera.warp(picture), truth
