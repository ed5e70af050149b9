"""Examine the stack in MetaDrive, on the camera alone. Needs `make metadrive`.

python -m benchmarks.metadrive bends|distances|parked|lorry [--drives 4] [--seed 0]

A drive's seed chooses its bend, or which of MetaDrive's four cars it meets.
"""

import argparse
import random
from typing import Any

import numpy as np

from beampilot.drive import Drive
from beampilot_benches.metadrive.scenery import thing
from beampilot_core import msgs, topics
from beampilot_core.stamps import seconds
from benchmarks.scripted import drive_of
from benchmarks.sweep import add_sweep_arguments, sweep

BENDS = ((250, 20.0), (100, 13.0), (40, 8.0))  # m of radius, and m/s: about 1.6 m/s^2 in each
RANGES = ((10, 30), (30, 60), (60, 90))  # m from the camera


def drive(seed: int, duration: float, speed: float, **keys: Any) -> Drive:
    scenario = {
        "seed": seed,
        "duration": duration,
        "road": {"segments": [{"length": 900}]},
        "ego": {"speed": speed, "set_speed": speed, "sensors": ["camera"]},
        "events": [{"at": 0, "stall": "bsm"}],  # the corner radars see ahead too
    }
    return drive_of(scenario | keys, "metadrive")


def bends(seed: int) -> str:
    """Two seconds of straight, two of transition and ten in the bend: left, and then right."""
    (radius, speed), side = BENDS[seed % 3], (1, -1)[seed // 3 % 2]
    bend = {"length": 12 * speed + 60, "radius": side * radius, "transition": 2 * speed}
    run = drive(seed, 14, speed, road={"segments": [{"length": 2 * speed}, bend]})
    speeds: list[float] = []
    summary = run.run(lambda: speeds.append(run.simulator.car.body.speed))
    return (
        f"radius {side * radius} m from {speed:g} m/s: error {summary['lateral_error_rms']:.3f} m"
        f" RMS, {summary['lateral_error_max']:.2f} m at most; {summary['lane_departures']}"
        f" departures; slowest {min(speeds):.1f} m/s"
    )


def distances(seed: int) -> str:
    """We stand, and a vehicle drives away. Every fifth is the lorry."""
    actor = {"kind": "lorry" if seed % 5 == 4 else "car", "gap": 8, "speed": 25}
    run = drive(seed, 3.3, 0.0, actors=[actor])
    car, name = run.simulator.car, model_of(run)
    truth: dict[float, float] = {}
    readings = []

    def note_truth(world: msgs.SimWorld) -> None:
        ego, other = world.vehicles
        distance = other.x - other.length / 2 - ego.x - car.spec.camera_forward
        truth[round(seconds(world.header.stamp), 2)] = distance

    def note_reading(output: msgs.ModelOutput) -> None:
        lead = output.leads[0]
        readings.append((truth[round(seconds(output.header.stamp), 2)], lead.x, lead.probability))

    run.watch(topics.SIM_WORLD, note_truth)
    run.watch(topics.MODEL, note_reading)
    run.run()
    true, read, chance = np.array(readings).T
    parts = []
    for near, far in RANGES:
        within = (near <= true) & (true < far)
        seen = within & (chance > 0.5)
        error = f"{np.median(read[seen] / true[seen] - 1):+.0%}" if seen.any() else "none"
        parts.append(f"{near} to {far} m: {error}, seen in {seen.sum()} of {within.sum()}")
    return f"{name}: {'; '.join(parts)}"


def parked(seed: int) -> str:
    choose = random.Random(f"parked {seed}")
    speed = choose.uniform(14, 25)
    actor = {"gap": 5.5 * speed, "offset": choose.uniform(-0.5, 0.5)}
    return stop(drive(seed, 18, speed, actors=[actor]))


def lorry(seed: int) -> str:
    choose = random.Random(f"lorry {seed}")
    speed, decel = choose.uniform(14, 22), choose.uniform(2.5, 4.0)
    braking = {"at": 2, "speed": 0, "accel": decel}
    actor = {"kind": "lorry", "gap": 2 * speed, "speed": speed, "actions": [braking]}
    return f"braking at {decel:.1f} m/s^2, {stop(drive(seed, 18, speed, actors=[actor]))}"


def model_of(run: Drive) -> object:
    simulator = run.simulator
    (body,) = simulator.traffic.within()
    return thing(body, simulator.world.road, simulator.scenario.seed)[0]


def stop(run: Drive) -> str:
    """Drive until the car first stands."""
    start = f"{model_of(run)} from {run.simulator.scenario.ego.speed:.1f} m/s"
    summary = run.run(lambda: run.simulator.car.at_rest)
    if hits := summary["collision_log"]:
        return f"{start}: HIT at {hits[0]['impact_speed']:.1f} m/s"
    return (
        f"{start}: least gap {summary['min_gap']:.1f} m, final speed {summary['final_speed']:.1f}"
        f" m/s, braking up to {summary['decel_max']:.1f} m/s^2"
    )


def main() -> None:
    parts = {part.__name__: part for part in (bends, distances, parked, lorry)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    add_sweep_arguments(parser, drives=4)
    options = parser.parse_args()
    for seed, line in sweep(parts[options.part], options):
        print(seed, line, flush=True)


if __name__ == "__main__":
    main()
