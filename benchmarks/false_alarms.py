"""Count emergency braking in ordinary traffic, with people on the footways.

python -m benchmarks.false_alarms --drives 400 --seed 1

Nobody is scripted to do anything rash. The drives take turns: a country road and a village street,
each with the stack and with the reference driver at the wheel, and a trip through Berlin.
"""

import argparse
import random
from collections import Counter
from typing import Any

from benchmarks.scripted import drive_of
from benchmarks.sweep import add_sweep_arguments, sweep

KINDS = ("country", "village", "country, by hand", "village, by hand", "town")
DURATION = 80.0  # s
MOST_ASKEW = 1.4  # rad from the first heading, so that the road never crosses itself


def segments(choose: random.Random, limit: float) -> list[dict[str, float]]:
    chosen, heading = [{"length": 80.0}], 0.0
    while sum(segment["length"] for segment in chosen) < limit * DURATION:
        segment = {"length": choose.uniform(90, 300), "transition": choose.uniform(30, 90)}
        if choose.random() < 0.6:
            radius = limit**2 / 3.0 * 6 ** choose.random()
            turn = min(segment["length"] / radius, MOST_ASKEW)
            side = choose.choice([s for s in (-1, 1) if abs(heading + s * turn) <= MOST_ASKEW])
            segment |= {"radius": side * radius, "length": turn * radius}
            segment["transition"] = min(segment["transition"], segment["length"])
            heading += side * turn
        chosen.append(segment | {"grade_deg": choose.choice((0, choose.uniform(-3, 3)))})
    return chosen


def scenario(seed: int) -> dict[str, Any]:
    choose, kind = random.Random(f"false alarms {seed}"), KINDS[seed % len(KINDS)]
    common = {"seed": seed, "weather": choose.choice(("clear", "clear", "rain"))}
    if kind == "town":
        users = {"pedestrians": 25, "cyclists": 2, "lorries": 1, "parked_cars": 15}
        trip = {"map": "berlin", "trip": {"distance": 800}, "duration": 240, "traffic": 15}
        return common | trip | {"road_users": users, "ego": {"sensors": ["truth"]}}
    country = kind.startswith("country")
    limit = choose.uniform(20, 30) if country else choose.uniform(11, 17)
    road = {"lanes": choose.choice((1, 1, 2)), "oncoming_lanes": 1, "speed_limit": limit}
    road |= {"lane_width": choose.uniform(3.0, 3.7), "keep": choose.choice(("right", "left"))}
    users = {"pedestrians": 3 if country else 12, "parked_cars": 2 if country else 8}
    driver = "reference" if kind.endswith("by hand") else "stack"
    return common | {
        "duration": DURATION,
        "road": road | {"segments": segments(choose, limit)},
        "traffic": 6,
        "road_users": users | {"cyclists": choose.choice((0, 0, 1)), "lorries": 1},
        "ego": {"speed": 0.6 * limit, "sensors": ["truth", "radar"], "driven_by": driver},
    }


def run(seed: int) -> dict[str, Any]:
    return drive_of(scenario(seed)).run()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_sweep_arguments(parser, drives=400)
    distances, fired = Counter[str](), Counter[str]()
    for seed, summary in sweep(run, parser.parse_args()):
        kind = KINDS[seed % len(KINDS)]
        distances[kind] += round(summary["distance"])
        fired[kind] += summary["emergency_brakings"]
        if summary["emergency_brakings"] or summary["collisions"]:
            shown = ("emergency_brakings", "collisions", "decel_max")
            print(seed, kind, *(f"{key} {summary[key]:.3g}" for key in shown), flush=True)
    for kind, distance in distances.items():
        print(f"{kind:18}{fired[kind]:4} in {distance / 1000:.0f} km")


if __name__ == "__main__":
    main()
