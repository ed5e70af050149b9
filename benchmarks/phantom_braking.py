"""Count braking without cause, among oncoming, parked, overtaking and leading cars.

python -m benchmarks.phantom_braking --drives 340 --seed 1

Nothing ever enters our lane, a lead holds our set speed, and every bend allows that speed. So any
braking harder than the limit is a phantom's, unless a crest hides the road. That is counted too,
but apart. Half of the drives have no radar.
"""

import argparse
import random
from typing import Any

from beampilot_core import msgs, topics
from benchmarks.scripted import drive_of
from benchmarks.sweep import add_sweep_arguments, sweep

LIMIT = 2.0  # m/s^2
DURATION = 70.0  # s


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


def run(seed: int) -> dict[str, Any]:
    drive, hardest = drive_of(scenario(seed)), [(0.0, 0.0)]
    limited: list[float] = []

    def note(status: msgs.DriveStatus) -> None:
        hardest[0] = min(hardest[0], (drive.simulator.car.chassis.accel, drive.now))
        if any(alert.name == "speed_limited_by_sight" for alert in status.alerts):
            limited.append(drive.now)

    drive.watch(topics.STATUS, note)
    summary = drive.run()
    return summary | {"for_sight": any(abs(time - hardest[0][1]) < 1 for time in limited)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_sweep_arguments(parser, drives=340)
    distance, hardest, failed = 0.0, 0.0, 0
    for seed, summary in sweep(run, parser.parse_args()):
        distance, hardest = distance + summary["distance"], max(hardest, summary["decel_max"])
        if summary["decel_max"] > LIMIT or summary["collisions"] or summary["disengagements"]:
            failed += 1
            shown = ("decel_max", "collisions", "disengagements", "for_sight")
            print(seed, *(f"{key} {summary[key]:.3g}" for key in shown), flush=True)
    print(f"{failed} drives failed in {distance / 1000:.0f} km; at most {hardest:.2f} m/s^2")


if __name__ == "__main__":
    main()
