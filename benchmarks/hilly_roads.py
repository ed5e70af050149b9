"""Drive seeded, hilly two-way roads on the camera alone, and judge how the car keeps its lane.

    python -m benchmarks.hilly_roads --drives 200 --seed 0

A drive is *lost in silence* if a tyre gets more than 0.5 m over a line before the car has raised
its alert and begun to stop. None may be, and at most 15 % of drives may have a lane departure.
`--show SEED` prints that drive's scenario, which `beampilot drive` can repeat from a file.
"""

import argparse
import json
import math
import statistics
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from beampilot.drive import Drive
from beampilot_core import msgs, topics
from beampilot_simulator.road_world import RoadWorld
from benchmarks.scripted import drive_of
from benchmarks.sweep import add_sweep_arguments, sweep

DURATION = 25.0  # s
FAR_OVER = 0.5  # m
MOST_DEPARTURES = 0.15  # of the drives
STEEPEST = 8.0  # degrees


class Outcome(NamedTuple):
    seed: int
    conditions: str
    departures: int
    over: float  # m, the furthest that a tyre got over a line
    over_in_silence: float  # m, the same before any stop began
    stop: str  # the alert that began it, if there was one
    mean_speed: float  # m/s

    @property
    def lost_in_silence(self) -> bool:
        return self.over_in_silence > FAR_OVER


def scenario(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    cruise = round(rng.uniform(17, 33), 1)
    road = {
        "lanes": 1,
        "oncoming_lanes": 1,
        "lane_width": round(rng.uniform(3.0, 3.7), 2),
        "keep": str(rng.choice(["right", "left"])),
        "marked": bool(rng.random() >= 1 / 7),
        "segments": _segments(rng, cruise),
    }
    return {
        "seed": seed,
        "duration": DURATION,
        "light": str(rng.choice(["day", "dusk", "night"])),
        "weather": str(rng.choice(["clear", "rain", "fog"])),
        "road": road,
        "ego": {"speed": cruise, "set_speed": cruise, "sensors": ["camera"]},
    }


def _segments(rng: Generator, cruise: float) -> list[dict[str, float]]:
    """Return a level straight of three to five seconds, then bends and hills that do not align."""
    segments: list[dict[str, float]] = [{"length": round(cruise * rng.uniform(3, 5))}]
    steepest = rng.uniform(3.0, STEEPEST)
    while sum(segment["length"] for segment in segments) < cruise * DURATION:
        length, bend = rng.uniform(50, 160), {}
        if rng.random() < 0.75:
            radius = 35 * 10 ** (rng.random() ** 1.5)
            length, side = min(length, 2.5 * radius), int(rng.choice([-1, 1]))
            bend = {"radius": side * round(radius), "bank_deg": round(side * rng.uniform(-1, 5), 1)}
        transition = rng.uniform(0, min(length / 2, 60)) * (rng.random() < 0.6)
        # A bend in two parts has a crest or a dip within it.
        parts = 2 if length > 80 and rng.random() < 0.3 else 1
        for part in range(parts):
            shape = {
                "length": math.ceil(length / parts),
                "transition": int(transition) * (not part),
            }
            grade = round(rng.uniform(-steepest, steepest), 1)
            segments.append({**shape, **bend, "grade_deg": grade})
    return segments


def over_line(drive: Drive) -> float:
    """Return how far the outermost tyre is beyond a line of lane 0; negative inside it."""
    world = drive.simulator.world
    assert isinstance(world, RoadWorld)
    body, spec = world.car.body, world.car.spec
    cos, sin = math.cos(body.yaw), math.sin(body.yaw)
    axles = (
        world.road.locate(body.x + ahead * cos, body.y + ahead * sin, body.station)[1]
        for ahead in (-spec.rear_axle, spec.wheelbase - spec.rear_axle)
    )
    return max(map(abs, axles)) + (body.width - world.road.layout.lane_width) / 2


def judge(drive: Drive) -> Outcome:
    """Run the drive. It ends early once the car has given up and is at rest."""
    stops: list[str] = []
    overs = [(-math.inf, False)]

    def note(status: msgs.DriveStatus) -> None:
        if status.state == status.STOPPING and not stops:
            stops.append(status.alerts[0].name)
        overs.append((over_line(drive), bool(stops)))

    drive.watch(topics.STATUS, note)
    summary = drive.run(lambda: stops and abs(drive.simulator.car.body.speed) < 0.05)
    played = drive.simulator.scenario
    paint = "painted" if played.road and played.road.marked else "unpainted"
    return Outcome(
        played.seed,
        f"{played.light}, {played.weather}, {paint}",
        summary["lane_departures"],
        max(over for over, _ in overs),
        max(over for over, stopping in overs if not stopping),
        "".join(stops),
        summary["distance"] / played.duration,
    )


def run(seed: int) -> Outcome:
    return judge(drive_of(scenario(seed)))


def describe(outcome: Outcome) -> str:
    notes = ["LOST IN SILENCE"] * outcome.lost_in_silence
    notes += [f"{outcome.over:.2f} m over a line"] * bool(outcome.departures)
    notes += [f"stopped for {outcome.stop}"] * bool(outcome.stop)
    return f"seed {outcome.seed} ({outcome.conditions}): {'; '.join(notes)}"


def report(outcomes: list[Outcome]) -> bool:
    """Print the totals, and return whether they meet the targets."""
    lost = sum(outcome.lost_in_silence for outcome in outcomes)
    departed = sum(outcome.departures > 0 for outcome in outcomes)
    stopped = sum(bool(outcome.stop) for outcome in outcomes)
    for name, count in (("lost in silence", lost), ("departed", departed), ("stopped", stopped)):
        print(f"{name:16}{count:4} of {len(outcomes)} ({count / len(outcomes):.1%})")
    print(f"mean speed      {statistics.mean(o.mean_speed for o in outcomes):.1f} m/s")
    return not lost and departed <= MOST_DEPARTURES * len(outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add_sweep_arguments(parser, drives=200)
    parser.add_argument("--show", type=int, metavar="SEED", help="print its scenario, and exit")
    options = parser.parse_args()
    if options.show is not None:
        print(json.dumps(scenario(options.show)))
        return

    outcomes = []
    for _, outcome in sweep(run, options):
        outcomes.append(outcome)
        if outcome.departures or outcome.stop:
            print(describe(outcome), flush=True)
    sys.exit(0 if report(outcomes) else 1)


if __name__ == "__main__":
    main()
