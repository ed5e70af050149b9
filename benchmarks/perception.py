"""Time warp, model and decoding together, on one thread: python -m benchmarks.perception"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import math
import time

import cv2
import numpy as np

from beampilot_core.camera import Lens, Mount
from beampilot_core.warp import Warp
from beampilot_perception.driving_model import DrivingModel
from beampilot_simulator.camera import Renderer
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout, Segment
from benchmarks.figures import spread

SIZES = ((640, 360), (1280, 720), (1920, 1080), (3840, 2160))
PICTURES, ROUNDS = 10, 30  # several, so that none stays in the processor's cache


def main() -> None:
    cv2.setNumThreads(1)
    model, mount = DrivingModel(threads=1), Mount()
    road = Road(RoadLayout((Segment(400, 900),)))
    for size in SIZES:
        lens = Lens.from_fov(*size, math.radians(60))
        renderer, warp = Renderer(road, lens), Warp(lens, mount, model.reads_whole_views)
        pictures = [
            renderer.render(np.array([x, 0, mount.height]), np.eye(3), x, (), 0.0).copy()
            for x in range(PICTURES)
        ]
        warps, totals = [], []
        for picture in pictures * ROUNDS:
            start = time.perf_counter()
            views = warp(picture)
            warps.append(time.perf_counter() - start)
            model.run(views, mount.height)
            totals.append(time.perf_counter() - start)
        print(f"{size[0]}x{size[1]}: {spread(totals, 2)}; the warp alone: {spread(warps, 2)}")


if __name__ == "__main__":
    main()
