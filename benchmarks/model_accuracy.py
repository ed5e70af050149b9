"""Measure a driving model on synthetic scenes that it has not seen.

Run it from the repository's root: python -m benchmarks.model_accuracy [--model FILE]
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, product
from pathlib import Path
from typing import get_args

import cv2
import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.camera import Lens
from beampilot_perception.driving_model import SHIPPED_MODEL, DrivingModel
from beampilot_perception.heads import X_IDXS
from beampilot_simulator.camera import Light, Look, Renderer, Weather
from beampilot_simulator.camera.look import look_for
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout, Segment
from training.labels import HEIGHT, PLAN_ARCS, label
from training.samples import Camera, samples
from training.scenes import Scene, random_size, scene_at, vehicle_at

SEED = 1_000_003  # training uses none so large
NEAR = np.array([5.0, 15.0, 25.0])  # m
FAR = np.array([30.0, 50.0, 70.0, 100.0])  # m along the lane
LEAD_BANDS = ((2, 5), (5, 10), (10, 30), (30, 60), (60, 100))  # m
CAR = (4.5, 1.8, 1.45)  # m
CAMERA = Camera(Lens.from_fov(640, 360, math.radians(60)), whole=True)


def centre_error(scene: Scene, curves: Floats, output: msgs.ModelOutput) -> Floats:
    """Return how far left of the truth the middle of the two ego lines is, at `NEAR`."""
    scale = scene.height / HEIGHT
    left, right = output.lane_lines[1:3]
    true = np.interp(NEAR, X_IDXS * scale, -curves[1:3, :, 0].mean(axis=0) * scale)
    return np.asarray(np.interp(NEAR, left.x, (left.y + right.y) / 2) - true)


def drive(
    model: DrivingModel, road: Road, look: Look, stations: Iterable[float], height: float, seed: int
) -> Iterator[tuple[Scene, msgs.ModelOutput]]:
    """Yield what the model makes of an empty road, from a car that weaves a little in lane 0."""
    renderer = Renderer(road, CAMERA.lens, seed=seed, look=look)
    for station in stations:
        scene = scene_at(road, look, station, 0.15 * math.sin(station / 20), height, np.eye(3), [])
        yield scene, model.run(CAMERA.warp(CAMERA.picture(renderer, scene)), height)


def lane_keeping(model: DrivingModel) -> None:
    print("\nLane centre at 5, 15, 25 m, in cm: the worst of five roads' bias | the noise about it")
    roads = ((None, 3.6), (150, 3.2), (-150, 3.8), (400, 3.75), (-240, 3.5))
    cases = [(*air, HEIGHT) for air in product(get_args(Light), get_args(Weather))]
    cases += [("day", "clear", 1.0), ("day", "clear", 2.5)]
    for light, weather, height in cases:
        errors = []
        for seed, (radius, width) in enumerate(roads):
            road = Road(RoadLayout((Segment(450, radius),), lane_width=width))
            look = look_for(road.layout, light, weather)
            frames = drive(model, road, look, np.arange(20, 300, 7.3), height, SEED + seed)
            errors.append([centre_error(s, label(s)["curves"], output) for s, output in frames])
        bias, noise = np.abs(np.mean(errors, 1)).max(0), np.sqrt(np.var(errors, 1).mean(0))
        print(f"  {light:5} {weather:5} {height:4} m  {_row(100 * bias)} | {_row(100 * noise)}")


def bends(model: DrivingModel) -> None:
    distances = (90, 70, 50, 30, 10)
    print(f"\nThe plan's sharpest curvature over the true one, {distances} m before the full bend")
    for radius, transition in ((60, 0), (60, 20), (60, 70), (30, 40), (None, 0)):
        found = []
        for seed, side in enumerate((1, -1) * 5):
            bend = Segment(120, radius and side * radius, transition)
            road = Road(RoadLayout((Segment(200), bend), lanes=1, oncoming_lanes=1, lane_width=3.4))
            stations = [200.0 + transition - distance for distance in distances]
            frames = drive(model, road, Look(), stations, HEIGHT, SEED + seed)
            found.append([_sharpest(output.path) * (radius or 60) for _, output in frames])
        name = (
            f"{radius} m radius, {transition} m transition" if radius else "straight, over 1/60 m"
        )
        print(f"  {name:30} median {_row(np.median(found, axis=0), 2)}")


def next_lane(model: DrivingModel) -> None:
    """Pass a standing car in the lane to the right and an oncoming one in the lane to the left."""
    print(f"\nFalse leads from cars in the next lanes at {LEAD_BANDS} m, in %")
    for radius in (None, 250, -250):
        road = Road(RoadLayout((Segment(600, radius),), oncoming_lanes=1))
        width, shares = road.layout.lane_width, []
        for band in LEAD_BANDS:
            wrong = []
            for index, gap in enumerate(np.linspace(*band, 60)):
                station, lane = 7.0 * index, 2 * (index % 2)
                car = vehicle_at(
                    road, index, station + gap + CAR[0] / 2, lane * width, CAR, lane * np.pi / 2
                )
                scene = scene_at(road, Look(), station, width, HEIGHT, np.eye(3), [car])
                picture = CAMERA.picture(Renderer(road, CAMERA.lens, seed=SEED + index), scene)
                wrong.append(model.run(CAMERA.warp(picture), HEIGHT).leads[0].probability > 0.5)
            shares.append(100 * np.mean(wrong))
        print(f"  {f'{radius} m radius' if radius else 'straight':14} {_row(np.array(shares))}")


def leads(model: DrivingModel) -> None:
    """Follow any vehicle that is in our lane, on roads of every light and weather."""
    print("\nA lone lead: found | within 8 % | median and 90th percentile of the error, in %")
    rng, airs = np.random.default_rng(SEED), list(product(get_args(Light), get_args(Weather)))
    for band in LEAD_BANDS:
        found, errors = [], []
        for index, gap in enumerate(np.linspace(*band, 180)):
            radius = None if index % 2 else rng.uniform(250, 1500) * rng.choice([-1, 1])
            road = Road(RoadLayout((Segment(300, radius),), lane_width=rng.uniform(3.2, 3.8)))
            size, station = random_size(rng), rng.uniform(0, 150)
            car = vehicle_at(road, index, station + gap + size[0] / 2, rng.normal(0, 0.2), size)
            look = look_for(road.layout, *airs[index % len(airs)])
            scene = scene_at(road, look, station, 0.0, HEIGHT, np.eye(3), [car])
            renderer = Renderer(road, CAMERA.lens, seed=SEED + index, look=look)
            lead = model.run(CAMERA.warp(CAMERA.picture(renderer, scene)), HEIGHT).leads[0]
            found.append(lead.probability > 0.5)
            if found[-1]:
                errors.append(100 * abs(lead.x / label(scene)["near_vehicles"][0, 2] - 1))
        shares = 100 * np.array([np.mean(found), np.mean(np.array(errors) <= 8)])
        percentiles = np.percentile(errors, [50, 90])
        print(f"  {band[0]:2} to {band[1]:3} m {_row(shares)} | {_row(percentiles)}")


def _sharpest(path: msgs.Curve) -> float:
    steps = np.diff(path.x), np.diff(path.y)
    turns = np.diff(np.unwrap(np.arctan2(steps[1], steps[0])))
    return float(np.abs(turns / np.hypot(*steps)[1:])[8:].max())


def random_scenes(model: DrivingModel, title: str, plain_share: float, count: int) -> None:
    centres, found, plans, ahead_of_us, false_leads, blanks = [], [], [], [], [], []
    beliefs, kinds = [], defaultdict(list)
    for scene, views, truth in islice(samples(SEED, plain_share), count):
        output, scale = model.run(views, scene.height), scene.height / HEIGHT
        (left, right), lead = output.lane_lines[1:3], output.leads[0]
        beliefs += zip(
            (line.probability for line in output.lane_lines), truth["painted"], strict=True
        )
        if not truth["road"]:
            blanks.append(max(left.probability, right.probability, lead.probability))
            continue
        if truth["painted"][1:3].all():
            found.append(min(left.probability, right.probability) > 0.5)
            centres.append(
                (centre_error(scene, truth["curves"], output), np.interp(NEAR, left.x, left.std))
            )
        misses = output.path.y + truth["plan"][:, 1] * scale
        plans.append([np.interp(FAR, PLAN_ARCS * scale, v) for v in (misses, output.path.std)])
        for kind in _kinds(scene):
            kinds[kind].append(abs(np.interp(15.0, PLAN_ARCS * scale, misses)))
        _, _, ahead, _, _, in_lane, _ = truth["near_vehicles"].T
        x = ahead[in_lane == 1].min(initial=math.inf) * scale
        if math.isinf(x):
            false_leads.append(lead.probability > 0.5)
        else:
            ahead_of_us.append((x, lead.probability > 0.5, lead.x - x, lead.x_std))

    print(f"\n{title}: {count} scenes. Errors are median | 90th percentile | share within 2 std")
    print(f"  both ego lines found     {np.mean(found):.1%}")
    print(f"  lane centre at 5, 15, 25 m (cm)  {_errors(100 * np.array(centres))}")
    print(f"  plan at 30, 50, 70, 100 m (m)    {_errors(np.array(plans), 2)}")
    for kind, errors in sorted(kinds.items()):
        print(f"  plan at 15 m, {kind:18} (cm) {_row(100 * np.percentile(errors, [50, 90]))}")
    said, there = np.array(beliefs).T
    fifths = [there[(said * 4.999).astype(int) == fifth].mean() for fifth in range(5)]
    print(f"  lines that are there, by fifths of their probability {_row(np.array(fifths), 2)}")
    table = np.array(ahead_of_us)
    for low, high in LEAD_BANDS:
        band = table[(table[:, 0] >= low) & (table[:, 0] < high)]
        seen = band[band[:, 1] > 0]
        errors = _errors((100 * seen[:, 2:] / seen[:, :1])[..., None])
        print(f"  lead at {low:2} to {high:3} m: found {band[:, 1].mean():6.1%}, x (%) {errors}")
    print(f"  false leads              {np.mean(false_leads):.1%}")
    print(f"  no road, yet a line or lead  {np.mean(np.array(blanks) > 0.5):.1%} of {len(blanks)}")


def _kinds(scene: Scene) -> list[str]:
    layout = scene.road.layout
    offset = scene.road.locate(*scene.position[:2], scene.station)[1]
    kinds = {
        "any road": True,
        "no paint": not layout.marked,
        "left-hand traffic": layout.keep == "left",
        "junction ahead": any(0 < m.station - scene.station < 30 for m in scene.look.mouths),
        "changing lane": abs(offset - scene.lane * layout.lane_step) > 0.7,
        "camera over 2 m": scene.height > 2.0,
    }
    return [kind for kind, holds in kinds.items() if holds]


def _errors(pairs: Floats, digits: int = 1) -> str:
    """Describe errors and their stds, given as (samples, 2, places)."""
    errors, stds = np.abs(pairs[:, 0]), pairs[:, 1]
    median, worst = np.percentile(errors, [50, 90], axis=0)
    return (
        f"{_row(median, digits)} | {_row(worst, digits)} | {_row(np.mean(errors < 2 * stds, 0), 2)}"
    )


def _row(values: Floats, digits: int = 1) -> str:
    return " ".join(f"{value:5.{digits}f}" for value in values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    parser.add_argument("--scenes", type=int, default=2000, help="of each kind of look")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    model = DrivingModel(args.model)
    lane_keeping(model)
    bends(model)
    leads(model)
    next_lane(model)
    random_scenes(model, "The simulator's look", 1.0, args.scenes)
    random_scenes(model, "Randomised looks and cameras", 0.0, args.scenes)


if __name__ == "__main__":
    main()
