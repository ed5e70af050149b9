"""Drive seeded trips in traffic, and time SUMO's own driver between the same ends.

    python benchmarks/trips.py [MAP_FILE]... --trips 200 --out trips.jsonl

Berlin gets half of the trips and the files share the rest. Each trip adds a line to the output, and
a second run takes up where the first stopped. A line's `scenario`, saved as a file, repeats it.
"""

import argparse
import json
import os
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import joblib
import libsumo
from scripted import drive_of
from tqdm import tqdm

from beampilot_core.errors import InputError
from beampilot_simulator.scenario import BERLIN, parse_scenario
from beampilot_simulator.town.cars import STEP, define_type
from beampilot_simulator.town.maps import load_map
from beampilot_simulator.town.routes import Spot
from beampilot_simulator.town.world import TownWorld, make_town

PARKED_WITHIN = 0.4  # m
SLOWEST = 2.0  # m/s; a trip that averages less, beyond two minutes' grace, has failed
DRIVER = "driver"
KEPT = (
    *("arrived", "parked", "arrival_error", "collision_log", "red_lights_run", "stop_signs_run"),
    *("driving_score", "trip_time", "trip_reason", "distance", "lane_departures"),
    *("lateral_accel_max", "decel_max", "sim_time", "wall_time"),
)

Record = dict[str, Any]


def sumo_time(keys: Record) -> float | None:
    """Return the seconds that SUMO's default driver takes from rest to rest, at the limit."""
    scenario = parse_scenario(keys)
    world, town = TownWorld(scenario, make_town(scenario)), make_town(scenario)
    body, start, goal = world.car.body, world.start, world.goal

    def bumper(spot: Spot) -> float:
        return (spot.along + body.length / 2) * spot.lane.sumo_length / spot.lane.line.length

    town.open()
    try:
        define_type(DRIVER, body.length, body.width, body.height)
        libsumo.route.add(DRIVER, world.routes.streets(start, goal))
        libsumo.vehicle.add(
            DRIVER, DRIVER, DRIVER, "now", str(start.lane.index), str(bumper(start))
        )
        libsumo.vehicle.setSpeedFactor(DRIVER, 1.0)
        libsumo.vehicle.setStop(DRIVER, goal.lane.street, bumper(goal), goal.lane.index)
        for steps in range(round(scenario.duration / STEP)):
            town.step([body])
            body.x, body.y = libsumo.vehicle.getPosition(DRIVER)
            if libsumo.vehicle.isStopped(DRIVER):
                return round(steps * STEP, 1)
        return None
    finally:
        town.close()


def drive(keys: Record, via: str) -> Record:
    try:
        summary = drive_of(keys, via).run()
        figures = {key: summary[key] for key in KEPT} | {"failure": failure(summary)}
    except Exception as error:  # a crash is a failed trip, and the others still count
        figures = {"failure": f"crashed: {error!r}"}
    return {"scenario": keys, "via": via, **figures, "sumo_time": sumo_time(keys)}


def failure(summary: Record) -> str | None:
    if summary["collisions"]:
        return "collision"
    if not summary["arrived"]:
        return f"{summary['arrival_error']:.0f} m from the goal: {summary['trip_reason']}"
    if not summary["parked"]:
        return f"not parked: {summary['trip_reason']}"
    if summary["arrival_error"] > PARKED_WITHIN:
        return f"parked {summary['arrival_error']:.2f} m from the goal"
    return None


def usable(files: Sequence[str]) -> Iterator[str]:
    """Leave out the maps that cannot be loaded, and have the others cached before any drive."""
    for name in files:
        try:
            load_map(name)
        except InputError as error:
            print(f"left out: {error}")
        else:
            yield name


def plan(options: argparse.Namespace) -> list[Record]:
    files = list(usable([str(path.absolute()) for path in options.maps]))
    load_map(BERLIN)
    return [
        {
            "map": files[number // 2 % len(files)] if files and number % 2 else BERLIN,
            "seed": options.seed + number,
            "traffic": options.traffic,
            "trip": {"distance": options.distance},
            "duration": 120 + options.distance / SLOWEST,
            "ego": {"sensors": ["truth", "radar"]},
        }
        for number in range(options.trips)
    ]


def figures(records: Sequence[Record]) -> str:
    good = sum(record["failure"] is None for record in records)
    faults = [hit["fault"] for record in records for hit in record.get("collision_log", ())]
    timed = [record for record in records if record.get("trip_time") and record["sumo_time"]]
    ours, theirs = (sum(record[key] for record in timed) for key in ("trip_time", "sumo_time"))
    errors = [record["arrival_error"] for record in records if record.get("arrived")]
    cells = (
        len(records),
        f"{good} ({good / len(records):.1%})",
        f"{max(errors):.2f}" if errors else "-",
        f"{faults.count('ours')}, {faults.count('theirs')}",
        sum(record.get("red_lights_run", 0) for record in records),
        f"{statistics.fmean(record.get('driving_score', 0.0) for record in records):.2f}",
        f"{ours / len(timed):.0f}, {theirs / len(timed):.0f} ({ours / theirs - 1:+.1%})"
        if timed
        else "-",
    )
    return " | ".join(map(str, cells))


def report(records: Sequence[Record]) -> None:
    print(
        f"| Map | Trips | Parked within {PARKED_WITHIN} m | Worst error, m"
        " | Collisions: ours, theirs | Red lights | Mean score | Mean time, s: ours, SUMO's |"
    )
    print("| --- " * 8 + "|")
    for name in dict.fromkeys(record["scenario"]["map"] for record in records):
        own = [record for record in records if record["scenario"]["map"] == name]
        print(f"| {Path(name).stem} | {figures(own)} |")
    print(f"| All | {figures(records)} |")
    for record in records:
        notes = [record["failure"], *map(json.dumps, record.get("collision_log", ()))]
        notes += [
            f"{key} {record[key]}"
            for key in ("red_lights_run", "stop_signs_run")
            if record.get(key)
        ]
        if said := "; ".join(filter(None, notes)):
            print(
                f"{Path(record['scenario']['map']).stem}, seed {record['scenario']['seed']}: {said}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("maps", nargs="*", type=Path, help="SUMO, OpenDRIVE or OpenStreetMap files")
    parser.add_argument("--trips", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the first trip")
    parser.add_argument("--distance", type=float, default=1500.0, help="m")
    parser.add_argument("--traffic", type=int, default=40)
    parser.add_argument("--via", default="", help="a backend to drive through, such as beamng")
    parser.add_argument("--jobs", type=int, default=-1, help="default: one a core")
    parser.add_argument("--out", type=Path, default=Path("out/trips.jsonl"))
    options = parser.parse_args()

    wanted = plan(options)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    with options.out.open("a+", encoding="utf-8") as out:
        out.seek(0)
        earlier = [json.loads(line) for line in out]
        records = [r for r in earlier if r["scenario"] in wanted and r["via"] == options.via]
        done = [record["scenario"] for record in records]
        jobs = [joblib.delayed(drive)(keys, options.via) for keys in wanted if keys not in done]
        results = joblib.Parallel(options.jobs, return_as="generator_unordered", batch_size=1)(jobs)
        for record in tqdm(results, total=len(wanted), initial=len(done), unit="trip", leave=False):
            records.append(record)
            print(json.dumps(record), file=out, flush=True)
    if records:
        report(sorted(records, key=lambda record: record["scenario"]["seed"]))


if __name__ == "__main__":
    main()
