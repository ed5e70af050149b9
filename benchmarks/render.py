"""Time the simulator's camera on one thread: python -m benchmarks.render"""

import math
import time
from itertools import product
from typing import get_args

import cv2
import numpy as np

from beampilot_core.camera import Lens
from beampilot_simulator.camera import Light, Look, Renderer, Weather
from beampilot_simulator.road import Road, RoadLayout, Segment
from training.scenes import scene_at, vehicle_at

SIZES = ((640, 360), (512, 256))
LANE = 3.6  # m
STEP = 1.5  # m between frames: 30 m/s at 20 Hz
# Each vehicle's distance ahead, offset and size.
TRAFFIC = (
    (45.0, LANE, (4.5, 1.8, 1.45)),
    (20.0, 0.0, (4.5, 1.8, 1.45)),
    (90.0, 0.0, (11, 2.5, 3.5)),
)


def frame_time(road: Road, renderer: Renderer) -> float:
    """Return the mean processor time of a frame, in seconds, along the whole road."""
    total, stations = 0.0, np.arange(0, road.length, STEP)
    for station in stations:
        others = [
            vehicle_at(road, i, station + x, y, size) for i, (x, y, size) in enumerate(TRAFFIC)
        ]
        scene = scene_at(road, Look(), station, LANE, 1.22, np.eye(3), others)
        start = time.thread_time()
        renderer.render(scene.position, scene.axes, station, others, station)
        total += time.thread_time() - start
    return total / len(stations)


def main() -> None:
    cv2.setNumThreads(1)
    segments = (Segment(200), Segment(400, 400, 100, 2, 2), Segment(400, -450, 150))
    road = Road(RoadLayout(segments, lanes=3, lane_width=LANE))
    print("ms a frame ", *(f"{width}x{height}" for width, height in SIZES))
    for light, weather in product(get_args(Light), get_args(Weather)):
        lenses = (Lens.from_fov(*size, math.radians(60)) for size in SIZES)
        times = (frame_time(road, Renderer(road, x, light, weather)) for x in lenses)
        print(f"{light:5} {weather:5}", *(f"{1000 * seconds:7.2f}" for seconds in times))


if __name__ == "__main__":
    main()
