"""Write a suite of scenario files, for `beampilot evaluate` to drive.

python benchmarks/make_scenarios.py roads out/roads --seed 1
beampilot evaluate out/roads
"""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Suite = Iterator[tuple[str, dict[str, Any]]]


def roads(seed: int) -> Suite:
    """100 roads: radii from 150 m, any light and weather, and steering that the stack misjudges."""
    choose = random.Random(seed)
    for number in range(100):
        segments: list[dict[str, float]] = [{"length": choose.uniform(80, 200)}]
        while sum(segment["length"] for segment in segments) < 1400:
            segment = {"length": choose.uniform(130, 350), "transition": choose.uniform(50, 120)}
            if choose.random() < 0.8:
                side = choose.choice((-1, 1))
                segment["radius"] = side * 150 * 6 ** choose.random()
                segment["bank_deg"] = side * choose.choice((0, choose.uniform(0, 3)))
            segment["grade_deg"] = choose.choice((0, choose.uniform(-3, 3)))
            segments.append(segment)
        lanes, speed = choose.randint(1, 3), choose.uniform(15, 30)
        scenario = {
            "duration": 40,
            "seed": choose.randrange(2**31),
            "light": choose.choice(("day", "dusk", "night")),
            "weather": choose.choice(("clear", "rain", "fog")),
            "road": {
                "lanes": lanes,
                "oncoming_lanes": choose.randint(0, 1),
                "lane_width": choose.uniform(3.2, 3.8),
                "keep": choose.choice(("right", "right", "left")),
                "segments": segments,
            },
            "ego": {
                "lane": choose.randrange(lanes),
                "speed": speed,
                "set_speed": speed,
                "steer_lag": choose.uniform(0.05, 0.4),
                "steer_ratio_error": choose.uniform(-0.25, 0.25),
            },
            "expect": {"lane_departures": 0, "disengagements": 0, "collisions": 0},
        }
        yield f"road_{number:02}", scenario


SUITES = {"roads": roads}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--truth", action="store_true", help="ideal lanes and leads, no camera")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for number, (name, scenario) in enumerate(SUITES[options.suite](options.seed)):
        scenario.setdefault("seed", options.seed * 1000 + number)
        scenario["ego"]["sensors"] = ["truth" if options.truth else "camera", "radar"]
        (options.folder / f"{name}.yaml").write_text(json.dumps(scenario, indent=1))


if __name__ == "__main__":
    main()
