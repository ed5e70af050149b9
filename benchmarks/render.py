"""Time the simulator's camera on one thread: python -m benchmarks.render [road] [town] [growth]

With `--map FILE`, the town is that map, on a seeded trip.
Times are the processor's, for one frame, and include filling the renderer's caches on the way.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import dataclasses
import json
import math
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, get_args

import cv2
import numpy as np

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import msgs, topics
from beampilot_core.camera import Lens
from beampilot_simulator.camera import Light, Look, Renderer, Weather
from beampilot_simulator.camera_nodes import Camera
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout, Segment
from beampilot_simulator.scenario import Scenario, ScenarioSettings
from beampilot_simulator.sceneries import make_renderer
from training.scenes import scene_at, vehicle_at

Frame = tuple[Any, ...]  # the arguments of `render`

LENSES = [Lens.from_fov(*size, math.radians(60)) for size in ((640, 360), (512, 256))]
LANE = 3.6  # m
STEP = 1.5  # m between frames: 30 m/s at 20 Hz
SEGMENTS = (Segment(200), Segment(400, 400, 100, 2, 2), Segment(400, -450, 150))
CAR, LORRY = (4.5, 1.8, 1.45), (11.0, 2.5, 3.5)
# Each vehicle's distance ahead, offset and size.
TRAFFIC = ((45.0, LANE, CAR), (20.0, 0.0, CAR), (90.0, 0.0, LORRY))
TOWN, TOWN_TIME, TOWN_STRIDE = "berlin_taxi", 60.0, 5  # s of it, and every so many frames


def road_of(repeats: int = 1) -> Road:
    return Road(RoadLayout(SEGMENTS * repeats, lanes=3, lane_width=LANE))


def road_frames(road: Road, stations: Iterable[float], crowd: int = 1) -> Iterator[Frame]:
    """Yield frames with `crowd` times the traffic, which takes up all three lanes."""
    for station in stations:
        others = [
            vehicle_at(road, index, station + x + 16 * n, (y + n * LANE) % (3 * LANE), size)
            for index, (n, (x, y, size)) in enumerate(product(range(crowd), TRAFFIC))
        ]
        scene = scene_at(road, Look(), station, LANE, 1.22, np.eye(3), others)
        yield scene.position, scene.axes, station, others, station


def town_frames(name: str) -> tuple[Scenario, list[Frame]]:
    """Return what the camera would be asked for on a real trip."""
    drive, eye = Drive(sim_graph(name)), Camera(ScenarioSettings(name))
    frames: list[Frame] = []

    def keep(world: msgs.SimWorld) -> None:
        lens, axes, (_, *others) = eye.viewpoint(world)
        frames.append((lens, axes, 0.0, others, drive.now, drive.simulator.world.signals()))

    drive.watch(topics.SIM_WORLD, keep)
    drive.run(lambda: drive.now > TOWN_TIME)
    return eye.scenario, frames[::TOWN_STRIDE]


def milliseconds(renderer: Renderer, frames: list[Frame]) -> float:
    renderer.render(*frames[0])  # paints the sprites that every renderer shares
    start = time.thread_time()
    for frame in frames:
        renderer.render(*frame)
    return 1e3 * (time.thread_time() - start) / len(frames)


def in_every_air(
    title: str, make: Callable[[Lens, Light, Weather], Renderer], frames: list[Frame]
) -> None:
    print(f"{title:12}", *(f"{lens.width}x{lens.height} ms; a second" for lens in LENSES), sep="  ")
    for light, weather in product(get_args(Light), get_args(Weather)):
        times = (milliseconds(make(lens, light, weather), frames) for lens in LENSES)
        print(f"{light:6}{weather:6}", *(f"{ms:10.2f}{1e3 / ms:10.0f}" for ms in times), sep="  ")


def road() -> None:
    own = road_of()
    frames = list(road_frames(own, np.arange(0, own.length, STEP).tolist()))
    in_every_air("road", lambda lens, light, weather: Renderer(own, lens, light, weather), frames)


def town(map_file: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if map_file:
            trip = {"map": str(map_file.resolve()), "trip": {"distance": 1000}, "traffic": 40}
            (own := Path(folder, "trip.yaml")).write_text(json.dumps(trip))
        scenario, frames = town_frames(str(own) if map_file else TOWN)

    def make(lens: Lens, light: Light, weather: Weather) -> Renderer:
        return make_renderer(dataclasses.replace(scenario, light=light, weather=weather), lens)

    in_every_air("town", make, frames)


def growth() -> None:
    """Print the cost of a longer road and of more traffic, and memory over two hours' driving."""
    for repeats, crowd in ((1, 1), (10, 1), (1, 10)):
        own = road_of(repeats)
        frames = list(road_frames(own, (own.length - np.arange(1000, 0, -STEP)).tolist(), crowd))
        ms = milliseconds(Renderer(own, LENSES[1]), frames)
        print(f"{repeats:2} km, {crowd * len(TRAFFIC):2} vehicles: {ms:.2f} ms")
    own = road_of(216)
    renderer = Renderer(own, LENSES[0], "night", "rain")  # which shades the most sprites
    tracemalloc.start()
    for start, end in ((0, 9), (9, 216)):  # km: five minutes, and two hours, at 30 m/s
        for frame in road_frames(own, np.arange(start * 1e3, end * 1e3, 250.0).tolist()):
            renderer.render(*frame)
        print(f"held after {end} km: {tracemalloc.get_traced_memory()[0] / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["road", "town", "growth"])
    parser.add_argument("--map", type=Path)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    parts = {"road": road, "town": lambda: town(options.map), "growth": growth}
    for name in options.parts:
        parts[name]()


if __name__ == "__main__":
    main()
