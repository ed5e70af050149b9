"""Count braking without cause, among oncoming, parked, overtaking and leading cars.

python -m benchmarks.phantom_braking --drives 340 --seed 1

Nothing ever enters our lane, a lead holds our set speed, and every bend allows that speed. So any
braking harder than the limit is a phantom's, unless a crest hides the road, as the road's own
heights tell. That is counted apart. Half of the drives have no radar.
"""

import argparse
import math
import random
from collections import deque
from typing import Any

import numpy as np

from beampilot_core.daemon import TICK
from beampilot_simulator.road import Road
from beampilot_simulator.road_world import RoadWorld
from beampilot_simulator.scoring import WINDOW
from benchmarks.scripted import drive_of
from benchmarks.sweep import add_sweep_arguments, sweep

LIMIT = 2.0  # m/s^2
DURATION = 70.0  # s
# A crest is blind if the road's surface ends within so many s of travel. Braking for it may outlast
# it by so many s.
BLIND_TIME, LETTING_OFF = 3.0, 1.0


def scenario(seed: int) -> dict[str, Any]:
    choose = random.Random(f"phantoms {seed}")
    speed, lanes, width = choose.uniform(14, 30), choose.randint(1, 3), choose.uniform(3.2, 3.8)
    length, lane = speed * DURATION + 50, choose.randrange(lanes)
    segments: list[dict[str, float]] = [{"length": choose.uniform(80, 200)}]
    while sum(segment["length"] for segment in segments) < length:
        segment = {"length": choose.uniform(130, 350), "transition": choose.uniform(60, 120)}
        if choose.random() < 0.7:
            segment["radius"] = choose.choice((-1, 1)) * speed**2 / 1.8 * 4 ** choose.random()
        segments.append(segment | {"grade_deg": choose.choice((0, choose.uniform(-2, 2)))})

    actors: list[dict[str, float]] = []
    for number in range(1, 12):
        at = length * (number + choose.uniform(-0.4, 0.4)) / 12
        # Parked in the kerb lane if we are not in it, and otherwise just beyond its line.
        beside = choose.uniform(-0.3, 0.3) if lane else -(width / 2 + choose.uniform(1.0, 1.8))
        actors.append({"gap": at, "offset": beside * side(seed)})
        oncoming = {"gap": 2 * at, "lane": lanes, "speed": speed}
        actors.append(oncoming | {"offset": choose.uniform(-0.3, 0.3)})
    for other in set(range(1, lanes)) - {lane}:
        pace = choose.choice((0.7, 0.85, 1.15))
        gaps = (choose.uniform(0, 60) + 90 * n for n in range(4))
        sign = 1 if pace < 1 else -1
        actors += [{"gap": sign * gap, "lane": other, "speed": pace * speed} for gap in gaps]
    if choose.random() < 0.4:
        actors.append({"gap": choose.uniform(2.5, 5.0) * speed, "lane": lane, "speed": speed})
    road = {"lanes": lanes, "oncoming_lanes": 1, "lane_width": width, "segments": segments}
    sensors = ["camera", "radar"][: 1 + seed % 2]
    return {
        "duration": DURATION,
        "seed": seed,
        "light": choose.choice(("day", "dusk", "night")),
        "weather": choose.choice(("clear", "clear", "rain", "fog")),
        "road": road | {"keep": "right" if side(seed) > 0 else "left"},
        # From a little below the set speed, which the weather may not allow.
        "ego": {"lane": lane, "speed": min(speed, 22.0), "set_speed": speed, "sensors": sensors},
        "actors": actors,
    }


def side(seed: int) -> int:
    return -1 if seed % 5 == 0 else 1


def is_hidden(road: Road, station: float, eye_height: float, distance: float) -> bool:
    """Return whether a crest hides any of the road's surface within `distance`."""
    ahead = np.linspace(1.0, distance, 40)
    rises = road.along(station + ahead)[:, 2] - road.at(station).z - eye_height
    return bool((np.diff(rises / ahead) < 0).any())


def run(seed: int) -> dict[str, Any]:
    drive = drive_of(scenario(seed))
    world, blind_at = drive.simulator.world, -math.inf
    assert isinstance(world, RoadWorld)
    car, hardest = world.car, {"decel_in_the_open": 0.0, "decel_at_crests": 0.0}
    speeds = deque([car.body.speed], round(WINDOW / TICK) + 1)

    def note() -> None:
        nonlocal blind_at
        speeds.append(car.body.speed)
        if (decel := (speeds[0] - speeds[-1]) / WINDOW) > LIMIT / 2:
            reach = BLIND_TIME * car.body.speed
            if is_hidden(world.road, car.body.station, car.spec.camera_height, reach):
                blind_at = drive.now
            key = "decel_at_crests" if drive.now - blind_at < LETTING_OFF else "decel_in_the_open"
            hardest[key] = max(hardest[key], decel)

    return drive.run(note) | hardest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_sweep_arguments(parser, drives=340)
    summaries = []
    for seed, summary in sweep(run, parser.parse_args()):
        summaries.append(summary)
        if summary["decel_max"] > LIMIT or summary["collisions"] or summary["disengagements"]:
            shown = ("decel_in_the_open", "decel_at_crests", "collisions", "disengagements")
            print(seed, *(f"{key} {summary[key]:.3g}" for key in shown), flush=True)
    print(f"{sum(summary['distance'] for summary in summaries) / 1000:.0f} km")
    for key in ("decel_in_the_open", "decel_at_crests"):
        decels = [summary[key] for summary in summaries]
        print(f"{key}: {sum(d > LIMIT for d in decels)} drives over, at most {max(decels):.2f}")


if __name__ == "__main__":
    main()
