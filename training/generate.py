"""Render a labelled data set: python -m training.generate FOLDER --frames N"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray
from tqdm import tqdm

from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens, Mount, project, rotation
from beampilot_core.warp import WIDE_VIEW, Warp
from beampilot_perception.feeder import pack
from beampilot_simulator.camera import Renderer
from training import labels
from training.looks import plain_look, random_look
from training.scenes import Scene, random_road, random_scene
from training.spoil import no_road, spoil

PLANES_SHAPE = (6, (WIDE_VIEW.height - labels.TOP) // 2, WIDE_VIEW.width // 2)
_PLAIN_SHARE = 0.33  # of scenes that look as they do in the simulator
_NO_ROAD_SHARE = 0.04
_FRAMES_PER_ROAD = 3
_CAMERAS = 40  # a warp takes longer to set up than a picture to render, so they are shared


class Camera:
    """A lens, mounted as the stack believes it is, and its warp."""

    def __init__(self, lens: Lens, pitch: float = 0.0) -> None:
        self.lens, self.mount = lens, Mount(pitch=pitch)
        self.warp = Warp(lens, self.mount)

    def picture(self, renderer: Renderer, scene: Scene) -> Pixels:
        axes = scene.axes @ rotation(0.0, self.mount.pitch, 0.0)
        return renderer.render(scene.position, axes, scene.station, scene.vehicles, scene.station)


@cache
def _camera(index: int) -> Camera:
    """Return the simulator's camera for 0, or another; each without the sky that goes unread."""
    lens, pitch = Lens.from_fov(640, 360, math.radians(60)), 0.0
    if index:
        rng = np.random.default_rng(index)
        width = int(rng.choice([400, 512, 640, 640, 640, 720]))
        lens = Lens.from_fov(width, width * 9 // 32 * 2, math.radians(rng.uniform(42, 80)))
        pitch = math.radians(rng.uniform(-4, 7))
    up = (WIDE_VIEW.cy - labels.TOP + 4) / WIDE_VIEW.fy
    down = (WIDE_VIEW.height - WIDE_VIEW.cy + 6) / WIDE_VIEW.fy
    rows = project(np.array([[1, 0, up], [1, 0, -down]]), lens, Mount(pitch=pitch))[:, 1]
    top, bottom = (int(row) // 2 * 2 for row in rows.clip(0, lens.height))
    return Camera(replace(lens, height=bottom - top, cy=lens.cy - top), pitch)


def samples(seed: int, plain_share: float) -> Iterator[tuple[Scene, Pixels, NDArray[np.void]]]:
    """Yield scenes without end, each with its views and its labels."""
    rng = np.random.default_rng(seed)
    while True:
        road, plain = random_road(rng), rng.random() < plain_share
        look = plain_look(rng) if plain else random_look(rng, road.layout)
        camera = _camera(0 if plain else int(rng.integers(_CAMERAS)))
        renderer = Renderer(road, camera.lens, seed=int(rng.integers(2**32)), look=look)
        for _ in range(_FRAMES_PER_ROAD):
            scene = random_scene(rng, road, look)
            picture, truth = camera.picture(renderer, scene), labels.label(scene)
            if rng.random() < _NO_ROAD_SHARE:
                picture, truth = no_road(rng, picture), labels.blank()
            elif not plain:
                below = (truth["horizon"] - WIDE_VIEW.cy) / WIDE_VIEW.fy - camera.mount.pitch
                picture = spoil(rng, picture, float(camera.lens.cy + camera.lens.fy * below))
            yield scene, camera.warp(picture), truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames", type=int, default=36_000, help="110 kB each")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    args.folder.mkdir(parents=True, exist_ok=True)
    planes = open_memmap(args.folder / "planes.npy", "w+", np.uint8, (args.frames, *PLANES_SHAPE))
    truths = np.empty(args.frames, labels.LABELS)
    stream = samples(args.seed, _PLAIN_SHARE)
    for index in tqdm(range(args.frames), mininterval=10):
        _, views, truths[index] = next(stream)
        planes[index] = pack(views)[1, :, labels.TOP // 2 :]
    planes.flush()
    np.save(args.folder / "labels.npy", truths)


if __name__ == "__main__":
    main()
