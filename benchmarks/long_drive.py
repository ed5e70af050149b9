"""Print the resident memory of a long, recorded drive in traffic: after five minutes, and on.

    python benchmarks/long_drive.py [--minutes 120] [--sensors truth|camera] [--hud] [--trace]

The bag goes to a temporary folder. With the camera, two hours take up to 2 GB there.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import json
import math
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

import psutil

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot.verdict import describe
from beampilot_core.daemon import TICK
from beampilot_hud.hud import Hud

SPEED = 28.0  # m/s
SITES = 12  # that `--trace` lists


def winding_road(kilometres: float) -> dict[str, Any]:
    """Return three lanes that bend one way and then the other, a kilometre at a time."""
    bends = [
        {"length": 1000, "radius": 1500 * (-1) ** number, "transition": 150}
        for number in range(math.ceil(kilometres))
    ]
    return {"lanes": 3, "speed_limit": SPEED, "segments": bends}


def make_drive(options: argparse.Namespace, folder: Path) -> Drive:
    seconds = options.minutes * 60
    scenario = {
        "duration": seconds,
        "road": winding_road(seconds * SPEED / 1000 + 1),
        "traffic": 20,
        "ego": {"lane": 1, "speed": SPEED, "sensors": [options.sensors, "radar"]},
        "expect": {"sim_time": {"min": seconds - TICK}, "disengagements": 0},
    }
    (path := folder / "long.yaml").write_text(json.dumps(scenario))
    graph = sim_graph(str(path), out=folder, record=True)
    if options.hud:
        graph.add(Hud)
    return Drive(graph)


def resident() -> float:
    return psutil.Process().memory_info().rss / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=120.0, help="of simulated time")
    parser.add_argument("--every", type=float, default=5.0, metavar="MINUTES", help="to measure")
    parser.add_argument("--sensors", choices=("truth", "camera"), default="truth")
    parser.add_argument("--hud", action="store_true", help="draw the HUD too")
    parser.add_argument(
        "--trace", action="store_true", help="list the lines whose memory grew most; much slower"
    )
    options = parser.parse_args()
    if not 0 < options.every < options.minutes:
        parser.error("--minutes must be more than --every")
    period, end = (round(minutes * 60 / TICK) for minutes in (options.every, options.minutes))

    sizes: list[float] = []
    snapshots: list[tracemalloc.Snapshot] = []

    def measure() -> None:
        # The last is taken while the nodes still run, since stopping them frees what they hold.
        if drive.ticks % period and not drive.simulator.finished:
            return
        sizes.append(resident())
        used = time.process_time()
        print(f"{drive.now / 60:6.1f} min {sizes[-1]:7.1f} MB {used:7.1f} s of CPU", flush=True)
        if options.trace and drive.ticks in (period, end):
            snapshots.append(tracemalloc.take_snapshot())

    with tempfile.TemporaryDirectory() as folder:
        drive = make_drive(options, Path(folder))
        if options.trace:
            tracemalloc.start()
        summary = drive.run(measure)
    print(describe(summary, judged=True))
    print(f"{sizes[0]:.1f} MB after {options.every:g} minutes, and {sizes[-1]:.1f} MB at the end")
    if snapshots:
        print(*snapshots[-1].compare_to(snapshots[0], "lineno")[:SITES], sep="\n")
    return 0 if summary["passed"] else 1


if __name__ == "__main__":
    raise SystemExit(main())
