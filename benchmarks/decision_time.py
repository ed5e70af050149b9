"""Time the tracker and the planner, behaviour included, with 32 objects in the tracker's list.

    python -m benchmarks.decision_time

Each sample is all that the two nodes do in one 50 ms cycle of a real drive, in processor time.
The planner node also estimates the lane. That is part of its time, and is shown by itself too.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import random
from collections import defaultdict
from typing import Any

import numpy as np

from beampilot_core import topics
from beampilot_perception.tracking.node import Tracker
from beampilot_planning.lane_estimator import LaneEstimator
from beampilot_planning.planner import Planner
from benchmarks.scripted import drive_of
from benchmarks.timing import time_calls

OBJECTS = 32
STEPS = (
    *((Tracker, step) for step in ("on_picture", "on_scan", "on_corners", "on_rays", "on_boxes")),
    *((Planner, step) for step in ("on_picture", "on_guidance", "by_memory")),
    *((LaneEstimator, step) for step in ("advance", "observe")),
)


def motorway() -> dict[str, Any]:
    choose = random.Random(1)
    actors = [
        {"lane": lane, "gap": gap + choose.uniform(-2, 2), "speed": 20 + choose.uniform(-0.1, 0.1)}
        for lane in range(7)
        for gap in (-46, -30, -14, 10, 35, 60)
        if (lane != 3 or gap > 30) and (gap < 60 or abs(lane - 3) < 2)
    ]
    # They are low, so that none hides another from the sensors.
    actors = [actor | {"height": 0.9} for actor in actors]
    segments = [{"length": 200}, {"length": 2000, "radius": 800, "transition": 100}]
    return {
        "duration": 60,
        "road": {"lanes": 7, "segments": segments},
        "ego": {"lane": 3, "speed": 20, "set_speed": 20, "sensors": ["truth", "radar"]},
        "actors": actors,
    }


def town() -> dict[str, Any]:
    trip = {"distance": 1000}
    return {"duration": 60, "map": "berlin", "traffic": 200, "trip": trip, "seed": 1} | {
        "ego": {"sensors": ["truth"]}
    }


def measure(scenario: dict[str, Any], spent: dict[type, list[float]]) -> str:
    drive, counts, samples = drive_of(scenario), [0], []
    drive.watch(topics.OBJECTS, lambda report: counts.append(len(report.objects)))

    def close_cycle() -> None:
        if drive.ticks % 5 == 0:
            if counts[-1] >= OBJECTS and drive.now > 1:
                tracker, planner = sum(spent[Tracker]), sum(spent[Planner])
                both, lane = tracker + planner, sum(spent[LaneEstimator])
                samples.append((tracker, planner, both, both - lane, counts[-1]))
            for calls in spent.values():
                calls.clear()

    drive.run(close_cycle)
    *times, count = np.array(samples).T
    cells = ("{:.2f}; {:.2f}".format(*np.percentile(each * 1e3, (50, 99))) for each in times)
    return f"{len(count):8}{count.mean():9.1f}" + "".join(f"{cell:>14}" for cell in cells)


def main() -> None:
    spent: dict[type, list[float]] = defaultdict(list)
    for daemon, step in STEPS:
        time_calls(daemon, step, spent[daemon].append)
    columns = "".join(f"{name:>14}" for name in ("tracker", "planner", "together", "without lane"))
    print(f"{'ms: median; p99':16}  cycles  objects{columns}")
    for scenario in (motorway, town):
        print(f"{scenario.__name__:16}{measure(scenario(), spent)}")


if __name__ == "__main__":
    main()
