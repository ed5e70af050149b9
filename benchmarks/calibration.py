"""Drive random roads with a crooked camera, and measure how well the calibration finds it.

python -m benchmarks.calibration [--seed N] [--roads N] [--error DEG] [--untrusted]

The roads are `make_scenarios`'s, with their bends, hills, light, weather and misjudged steering.
The cars take turns, every second road has traffic, and every third a lane change. The camera is
off by `--error` in both pitch and yaw, and the stack is told a height that is 10 % wrong.
"""

import argparse
import dataclasses
import itertools
import json
import math
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import msgs, topics
from beampilot_perception.calibration.node import Calibration
from beampilot_simulator.camera_nodes import Camera
from benchmarks.make_scenarios import roads

DURATION, TARGET = 20.0, 0.3  # s, degrees
HEIGHT_ERROR = 0.1
CARS = ("sedan", "sports", "sedan", "bus", "k7")


def crooked(scenario: dict[str, Any], number: int, error: float) -> dict[str, Any]:
    choose, ego = random.Random(scenario["seed"]), scenario["ego"]
    angles = {name: choose.choice((-error, error)) for name in ("pitch_deg", "yaw_deg")}
    ego |= {"vehicle": CARS[number % len(CARS)], "camera_error": angles}
    if ego["vehicle"] == "k7":  # whose rack has a lag of its own
        del ego["steer_lag"]
    if number % 2:
        lead = {"lane": ego["lane"], "gap": 1.5 * ego["speed"], "speed": ego["speed"]}
        scenario |= {"traffic": 8, "actors": [lead]}
    if number % 3 == 0 and scenario["road"]["lanes"] > 1:
        leftward = (ego["lane"] == 0) == (scenario["road"]["keep"] == "right")
        sides = ((5, "left" if leftward else "right"), (10, "none"))
        scenario["events"] = [{"at": at, "blinker": side} for at, side in sides]
    return scenario | {"duration": DURATION}


def measure(path: Path, height_share: float, trusted: bool) -> tuple[float, ...]:
    """Print one road's row. Return the errors of pitch, yaw and height, and three times."""
    drive = Drive(sim_graph(str(path)))
    (camera,) = (daemon for daemon in drive.daemons if isinstance(daemon, Camera))
    (node,) = (daemon for daemon in drive.daemons if isinstance(daemon, Calibration))
    told = dataclasses.replace(camera.mount, height=camera.mount.height * height_share)
    setup = msgs.CameraSetup("", told, trusted)
    camera.start = lambda now: camera.set_up(now, setup)  # type: ignore[method-assign]
    spent, receive = [0.0], node.receive

    def timed(*arguments: Any) -> None:
        started = time.thread_time()
        receive(*arguments)
        spent[0] += time.thread_time() - started

    node.receive = timed  # type: ignore[method-assign, assignment]
    truth, errors, calibrated = camera.scenario.ego.camera_error, [], [math.inf]

    def compare(mount: msgs.CameraMount) -> None:
        pitch, yaw = math.degrees(mount.pitch), math.degrees(mount.yaw)
        height = 100 * (mount.height / camera.mount.height - 1)
        errors.append((drive.now, pitch - truth.pitch_deg, yaw - truth.yaw_deg, height))

    def note(calibration: msgs.Calibration) -> None:
        if calibration.state == calibration.CALIBRATED:
            calibrated.append(drive.now)

    drive.watch(topics.CAMERA_MOUNT, compare)
    drive.watch(topics.CALIBRATION, note)
    summary = drive.run()
    good = list(itertools.takewhile(lambda e: max(map(abs, e[1:3])) <= TARGET, reversed(errors)))
    _, pitch, yaw, height = errors[-1]
    within, cpu, scenario = good[-1][0] if good else math.inf, spent[0] / drive.now, camera.scenario
    print(
        f"{path.stem} {scenario.ego.vehicle:6} {scenario.light:5} {scenario.weather:5}"
        f" {pitch:6.2f} {yaw:6.2f} {height:6.1f} % {within:5.1f} s"
        f" {min(calibrated):8.1f} s {cpu:6.1%}"
        f" {summary['lateral_error_max']:6.2f} m {'' if summary['passed'] else 'the drive failed'}",
        flush=True,
    )
    return abs(pitch), abs(yaw), abs(height), within, min(calibrated), 100 * cpu


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--roads", type=int, default=20)
    parser.add_argument("--error", type=float, default=3.0, metavar="DEG")
    parser.add_argument("--untrusted", action="store_true", help="start as a new K7 camera does")
    options = parser.parse_args()
    print(f"{'road':26}  pitch    yaw   height  within calibrated    CPU  off centre")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, scenario) in zip(
            range(options.roads), roads(options.seed), strict=False
        ):
            path = Path(folder, f"{name}.yaml")
            path.write_text(json.dumps(crooked(scenario, number, options.error)), encoding="utf-8")
            rows.append(
                measure(path, 1 + HEIGHT_ERROR * (-1) ** (number // 2), not options.untrusted)
            )
    for label, row in (("median", np.median(rows, axis=0)), ("worst", np.max(rows, axis=0))):
        print("{:26} {:6.2f} {:6.2f} {:6.1f} % {:5.1f} s {:8.1f} s {:5.1f}%".format(label, *row))
    return int(np.max(np.array(rows)[:, :2]) > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
