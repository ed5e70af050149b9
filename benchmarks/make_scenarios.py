"""Write a suite of scenario files, for `beampilot evaluate` to drive.

python benchmarks/make_scenarios.py roads out/roads --seed 1
beampilot evaluate out/roads
"""

import argparse
import itertools
import json
import math
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Suite = Iterator[tuple[str, dict[str, Any]]]
KPH = 1 / 3.6
LANE_WIDTH, EGO_WIDTH, TARGET_WIDTH = 3.6, 1.85, 1.8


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


def _rear_end(speed: float, actor: dict[str, Any], duration: float) -> dict[str, Any]:
    return {
        "duration": round(duration, 1),
        "road": {"lane_width": LANE_WIDTH, "segments": [{"length": 1500}]},
        "ego": {"speed": speed, "set_speed": speed},
        "actors": [actor],
        "expect": {"collisions": 0},
    }


def ncap(seed: int) -> Suite:
    """Euro NCAP's car-to-car rear matrices, the 2023 and 2026 protocols together."""
    # Overlaps of 100, 75 and 50 %; the 2026 impact points from 0 to 100 % span the same offsets.
    offsets = {"mid": 0.0, "l75": 0.25, "r75": -0.25, "l50": 0.5, "r50": -0.5}
    pairs = [("ccrs", kph, 0) for kph in range(10, 85, 5)]
    pairs += [("ccrm", kph, 20) for kph in range(30, 85, 5)]
    pairs += [("ccrm", kph, kph - 60) for kph in range(90, 140, 10)]
    for (test, kph, its_kph), (where, share) in itertools.product(pairs, offsets.items()):
        gap = 4.0 * (kph - its_kph) * KPH  # a run starts four seconds from impact
        actor = {"gap": gap, "speed": its_kph * KPH, "offset": share * EGO_WIDTH}
        yield f"{test}_{kph:03}_{where}", _rear_end(kph * KPH, actor, 9.0)
    braking = [(50, gap, decel) for gap in (12.0, 40.0) for decel in (2, 6)]
    braking += [(kph, kph * KPH, 4) for kph in range(30, 140, 10)]
    for (kph, gap, decel), where in itertools.product(braking, ("mid", "l50", "r50")):
        # It brakes at once, before the stack has had time to open the gap.
        actions = [{"at": 0.5, "speed": 0, "accel": decel}]
        offset = offsets[where] * EGO_WIDTH
        actor = {"gap": gap, "speed": kph * KPH, "offset": offset, "actions": actions}
        yield (
            f"ccrb_{kph:03}_{gap:02.0f}m_{decel}_{where}",
            _rear_end(kph * KPH, actor, kph * KPH / decel + 5),
        )


def cut_ins(seed: int) -> Suite:
    """UN R157's cut-ins, from the closest that it calls avoidable."""
    start = 1.5
    for kph, slower, sideways, slack in itertools.product(
        range(20, 70, 10), range(10, 60, 10), (0.5, 1.0, 2.0, 3.0), (1.0, 1.5)
    ):
        if slower >= kph:
            continue
        over = math.pi * LANE_WIDTH / (2 * sideways)  # so that `sideways` is the peak speed
        # It intrudes when its side is 0.3 m into our lane.
        share = (LANE_WIDTH / 2 - TARGET_WIDTH / 2 + 0.3) / LANE_WIDTH
        intrudes = over * math.acos(1 - 2 * share) / math.pi
        closing = slower * KPH
        gap = closing * (start + intrudes + slack * (closing / 12 + 0.35))
        actions = [{"at": start, "lane": 0, "over": over}]
        actor = {"lane": 1, "gap": gap, "speed": (kph - slower) * KPH, "actions": actions}
        name = f"cut_in_{kph}_{slower}_{sideways:.1f}_{slack:.1f}"
        yield name, _rear_end(kph * KPH, actor, start + intrudes + 6)


SUITES = {"roads": roads, "ncap": ncap, "cut_ins": cut_ins}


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
