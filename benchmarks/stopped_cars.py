"""Drive at a stopped car on the camera alone, from seeded roads, speeds and weather.

python -m benchmarks.stopped_cars --drives 300 --seed 1 [--misread long|short|wild]

The corner radars are off, as on the K7. `--misread` spoils what the model reports of the car.
"""

import argparse
import dataclasses
import math
import random
from typing import Any

from beampilot.drive import Drive
from beampilot_core import msgs, topics
from benchmarks.scripted import drive_of
from benchmarks.sweep import add_sweep_arguments, sweep

SCALES = {"none": 1.0, "long": 1.25, "short": 0.75, "wild": 1.0}
WILD_SHARE, WILD_RANGE = 0.05, (3.0, 150.0)  # of the readings; m


def scenario(seed: int) -> dict[str, Any]:
    choose = random.Random(f"stopped car {seed}")
    speed, side = choose.uniform(14, 36), choose.choice((-1, 1))
    gap = max(choose.uniform(5.5, 7.0) * speed, 120.0)
    road: list[dict[str, float]] = [{"length": 1200}]
    if choose.random() < 0.5:  # a bend that the speed allows, which begins before the car
        radius = max(speed**2 / 2.0, 150) * choose.uniform(1.0, 2.5)
        bend = {"length": 600, "radius": side * radius, "transition": choose.uniform(30, 90)}
        road = [{"length": choose.uniform(30, gap - 30)}, bend]
    actors: list[dict[str, Any]] = [{"gap": gap, "offset": choose.uniform(-1.0, 1.0)}]
    if choose.random() < 1 / 3:
        lead_gap, warning = choose.uniform(1.8, 2.6) * speed, choose.uniform(1.6, 2.6)
        at = max((gap - lead_gap) / speed - warning, 0.0)
        swerve = {"at": at, "lane": 1, "over": choose.uniform(1.5, 2.2)}
        actors.append({"gap": lead_gap, "speed": speed, "actions": [swerve]})
    return {
        "duration": 30,
        "seed": seed,
        "light": choose.choice(("day", "dusk", "night")),
        "weather": choose.choice(("clear", "rain", "fog")),
        "road": {"lane_width": choose.uniform(3.2, 3.8), "segments": road},
        "ego": {"speed": speed, "set_speed": speed, "sensors": ["camera"]},
        "actors": actors,
        "events": [{"at": 0, "stall": "bsm"}],
    }


def prepare(seed: int, misread: str) -> Drive:
    drive, chance = drive_of(scenario(seed)), random.Random(f"misread {seed}")
    (model,) = (daemon for daemon in drive.daemons if topics.MODEL in daemon.writes)
    publish = model.outlets[topics.MODEL]

    def spoil(output: msgs.ModelOutput) -> None:
        lead, scale = output.leads[0], SCALES[misread]
        if misread == "wild" and chance.random() < WILD_SHARE:
            lead = dataclasses.replace(lead, x=chance.uniform(*WILD_RANGE))
        lead = dataclasses.replace(lead, x=lead.x * scale, y=lead.y * scale)
        publish(dataclasses.replace(output, leads=[lead]))

    model.outlets[topics.MODEL] = spoil
    return drive


def run(seed: int, misread: str) -> dict[str, Any]:
    drive, moved = prepare(seed, misread), [0.0]

    def has_stood() -> bool:
        moved[0] = drive.now if drive.simulator.car.body.speed > 0.05 else moved[0]
        return drive.now - moved[0] > 1.5

    return drive.run(has_stood)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_sweep_arguments(parser, drives=300)
    parser.add_argument("--misread", choices=SCALES, default="none")
    options = parser.parse_args()
    summaries = []
    for seed, summary in sweep(run, options, options.misread):
        summaries.append(summary)
        if summary["collisions"] or summary["lane_departures"] or not 1 < summary["min_gap"] < 15:
            shown = ("collisions", "lane_departures", "final_speed", "min_gap")
            print(seed, *(f"{key} {summary[key]:.3g}" for key in shown), flush=True)
    gaps = sorted(summary["min_gap"] for summary in summaries)
    braking = sorted(summary["decel_max"] for summary in summaries)
    contacts = sum(summary["collisions"] for summary in summaries)
    print(
        f"{options.misread}: {contacts} contacts in {len(gaps)} drives;",
        f"least gap {gaps[0]:.1f} m; median braking {braking[math.floor(len(gaps) / 2)]:.1f} m/s^2",
    )


if __name__ == "__main__":
    main()
