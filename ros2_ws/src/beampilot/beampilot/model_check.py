"""Drive a short road with a model, and compare what it reports with the simulator's truth."""

import json
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot.model_choice import choose_model
from beampilot_core import msgs, topics
from beampilot_core.daemon import TICK
from beampilot_simulator.ideal_model import IdealModel
from beampilot_simulator.scenario import ScenarioSettings

SPEED, DURATION = 18.0, 14.0  # m/s, s
SETTLING = 2.0  # s, for a model's histories to fill
MIN_FRAMES = 20
# A bend each way behind a car, so that everything compared is well away from zero. The racer's
# profile follows closely, so the lead stays within the range at which any model is sure of it.
SCENARIO = {
    "duration": DURATION,
    "road": {
        "segments": [
            {"length": 50},
            {"length": 110, "radius": 250, "transition": 40},
            {"length": 400, "radius": -250, "transition": 70},
        ]
    },
    "ego": {"speed": SPEED, "set_speed": SPEED, "profile": "racer", "sensors": ["camera"]},
    "actors": [{"gap": 30, "speed": SPEED}],
    "expect": {"collisions": 0, "lane_departures": 0, "disengagements": 0},
}


class Frame(NamedTuple):
    seen: msgs.ModelOutput
    truth: msgs.ModelOutput
    motion: msgs.Motion


Pair = tuple[float, float] | None  # the model's value and the true one, if it gave one


class Quantity(NamedTuple):
    name: str
    tolerance: float  # a share; wide, since this looks for wrong axes and units, not for accuracy
    read: Callable[[Frame], Pair]
    needs_plan: bool = False


class Finding(NamedTuple):
    name: str
    ratio: float  # of the model's values to the true ones, by least squares; NaN if too few
    fault: str  # empty if there is none


def _curve(
    pick: Callable[[msgs.ModelOutput], msgs.Curve], axis: str, x: float
) -> Callable[[Frame], Pair]:
    def read(frame: Frame) -> Pair:
        curves = pick(frame.seen), pick(frame.truth)
        if curves[0].probability < 0.5 or curves[0].x.max() < x:
            return None
        seen, true = (float(np.interp(x, curve.x, getattr(curve, axis))) for curve in curves)
        return seen, true

    return read


def _lead(field: str) -> Callable[[Frame], Pair]:
    def read(frame: Frame) -> Pair:
        if frame.seen.leads[0].probability < 0.5 or not frame.truth.leads:
            return None
        return getattr(frame.seen.leads[0], field), getattr(frame.truth.leads[0], field)

    return read


def _turn_rate(frame: Frame) -> Pair:
    return (float(frame.seen.motion[5]), frame.motion.yaw_rate) if len(frame.seen.motion) else None


QUANTITIES = (
    Quantity("left line at 10 m", 0.2, _curve(lambda m: m.lane_lines[m.LEFT], "y", 10.0)),
    Quantity("right line at 10 m", 0.2, _curve(lambda m: m.lane_lines[m.RIGHT], "y", 10.0)),
    Quantity("road below the camera", 0.2, _curve(lambda m: m.lane_lines[m.LEFT], "z", 10.0)),
    Quantity("left edge at 10 m", 0.4, _curve(lambda m: m.road_edges[0], "y", 10.0)),
    Quantity("path at 40 m", 0.3, _curve(lambda m: m.path, "y", 40.0)),
    Quantity("lead's distance", 0.2, _lead("x")),
    Quantity("lead's side", 0.3, _lead("y")),
    Quantity("lead's speed", 0.2, _lead("speed"), needs_plan=True),
    Quantity("own speed", 0.2, lambda f: (float(f.seen.speed[0]), f.motion.speed), needs_plan=True),
    Quantity("turn rate", 0.3, _turn_rate, needs_plan=True),
    Quantity(
        "steering",
        0.4,
        lambda f: (f.seen.curvature * f.motion.speed, f.motion.yaw_rate),
        needs_plan=True,
    ),
)


def drive_with(model: str) -> tuple[list[Frame], dict[str, Any]]:
    """Return each frame with its truth, and the drive's summary."""
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "check.yaml")
        scenario.write_text(json.dumps(SCENARIO), encoding="utf-8")
        graph = sim_graph(str(scenario))
        choose_model(graph, model)
        drive, ideal = Drive(graph), IdealModel(ScenarioSettings(str(scenario)))

    # The ideal model stays outside the graph, so that no node hears it.
    truths: list[msgs.ModelOutput] = []
    motions, frames = [msgs.Motion()], list[Frame]()
    ideal.outlets = {topics.MODEL: truths.append, topics.FRAME_READY: lambda _: None}

    def compare(seen: msgs.ModelOutput) -> None:
        if drive.now >= SETTLING:
            frames.append(Frame(seen, truths[-1], motions[-1]))

    drive.watch(topics.SIM_WORLD, lambda world: ideal.perceive(drive.now, world))
    drive.watch(topics.MOTION, motions.append)
    drive.watch(topics.MODEL, compare)
    with tqdm(total=round(DURATION / TICK), unit="tick", leave=False) as progress:
        return frames, drive.run(lambda: progress.update() and None)


def judge(frames: Sequence[Frame]) -> Iterator[Finding]:
    plans = any(len(frame.seen.speed) for frame in frames)
    for name, tolerance, read, needs_plan in QUANTITIES:
        if needs_plan and not plans:
            continue
        pairs = [pair for pair in map(read, frames) if pair and math.isfinite(pair[0])]
        if len(pairs) < MIN_FRAMES:
            yield Finding(name, math.nan, "not seen")
            continue
        seen, true = np.array(pairs).T
        ratio = float(seen @ true / max(true @ true, 1e-9))
        fault = "wrong sign" if ratio < 0 else "wrong scale" if abs(ratio - 1) > tolerance else ""
        yield Finding(name, ratio, fault)
