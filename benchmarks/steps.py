"""Time whole drives, and then each node's step on one thread.

    python -m benchmarks.steps [SCENARIO]

Steps are timed inside a real drive, so caches are as cold as they are in use.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import json
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core.files import read_yaml
from beampilot_perception.model import Model
from beampilot_perception.tracking.node import Tracker
from beampilot_planning.controller import Controller
from beampilot_planning.learning.learner import Learner
from beampilot_planning.planner import Planner
from beampilot_planning.pose_filter import PoseFilter
from beampilot_planning.supervisor import Supervisor
from beampilot_simulator.camera_nodes import Camera
from beampilot_simulator.scenario import DEFAULT_SCENARIO, find_scenario
from beampilot_simulator.simulator import Simulator
from benchmarks.timing import time_calls

STEPS = (
    *((Simulator, "tick"), (Camera, "capture"), (Model, "infer"), (Tracker, "on_scan")),
    *((PoseFilter, "update"), (Learner, "learn"), (Planner, "on_picture")),
    *((Supervisor, "supervise"), (Controller, "control")),
)


def speed_up(scenario: str, folder: Path) -> float:
    """Return how many times faster than real time a recorded, headless drive runs."""
    summary = Drive(sim_graph(scenario, out=folder, record=True)).run()
    return float(summary["sim_time"] / summary["wall_time"])


def with_truth(scenario: str, folder: Path) -> str:
    keys: Any = read_yaml(find_scenario(scenario))
    keys.setdefault("ego", {})["sensors"] = ["truth", "radar"]
    (folder / "truth.yaml").write_text(json.dumps(keys))
    return str(folder / "truth.yaml")


def main() -> None:
    scenario = sys.argv[1] if sys.argv[1:] else DEFAULT_SCENARIO
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"{scenario} from pixels: {speed_up(scenario, folder):.1f} times real time")
        print(f"with ideal lanes: {speed_up(with_truth(scenario, folder), folder):.1f} times")
    samples: dict[str, list[float]] = defaultdict(list)
    Camera.draw_ahead = lambda self, world: None  # type: ignore[method-assign]  # in its own step
    for daemon, step in STEPS:
        time_calls(daemon, step, samples[f"{daemon.name}.{step}"].append, time.perf_counter)
    Drive(sim_graph(scenario)).run()
    print(f"{'step':24}{'median ms':>10}{'p99 ms':>10}")
    for label, times in samples.items():
        if times:
            print(
                f"{label:24}" + "".join(f"{t * 1e3:10.3f}" for t in np.percentile(times, (50, 99)))
            )


if __name__ == "__main__":
    main()
