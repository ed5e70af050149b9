"""Drive a recorded road again with several sets of settings, and rank them."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from beampilot.graph import ASSIST, Graph
from beampilot.overrides import apply_overrides
from beampilot.replay.recording import Recording
from beampilot_benches.closed_loop.world import RecordedWorld
from beampilot_core import topics
from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_planning.learning.learner import Learner

BASELINE = "as recorded"
# Each figure that can decide a ranking: its heading, and the sign that makes less better.
FIGURES = {
    "lateral_error_rms": ("lane rms", 1),
    "lateral_error_max": ("lane max", 1),
    "lateral_accel_max": ("lateral", 1),
    "lateral_jerk_max": ("jerk", 1),
    "decel_max": ("decel", 1),
    "min_gap": ("min gap", -1),
    "mean_speed": ("speed", -1),
}
FAULTS = {"collisions": "collisions", "takeovers": "takeovers", "lane_departures": "departures"}


def candidates(
    recording: Recording, params_file: Path | None, assignments: Sequence[str], tries: Sequence[str]
) -> dict[str, Graph]:
    """Return the stack for each set: a parameter file, or assignments separated by commas."""
    base = recording.graph(ASSIST)
    apply_overrides(base, params_file, assignments)
    graphs = {"as set" if params_file or assignments else BASELINE: base}
    for each in tries:
        graphs[each] = graph = base.copy()
        if "=" in each:
            apply_overrides(graph, None, re.split(r",(?=\s*\w+\.\w+=)", each))
        else:
            apply_overrides(graph, Path(each))
    for graph in graphs.values():
        graph.set(Learner.name, {"folder": ""})
    return graphs


def drive_again(
    recording: Recording, graph: Graph, show: Callable[[float], object] = lambda seconds: None
) -> dict[str, float | None]:
    if recording.learned is None:
        raise InputError(f"{recording.bag.path} lacks `learned`, from which the car is modelled")
    info, first = recording.first[topics.VEHICLE_INFO], recording.first[topics.LEARNED]
    world = RecordedWorld(recording.bag, info, first, recording.learned)
    with Lockstep([world, *graph.daemons()]) as loop:
        while not world.finished:
            loop.step()
            show(loop.now)
    return world.score.figures()


def ranked(runs: Sequence[dict[str, Any]], figure: str) -> list[dict[str, Any]]:
    """Return the runs, best first: the fewest faults of each kind in turn, and then by `figure`."""

    def badness(run: dict[str, Any]) -> tuple[float, ...]:
        value = math.inf if run[figure] is None else FIGURES[figure][1] * run[figure]
        return (*(run[fault] for fault in FAULTS), value)

    return sorted(runs, key=badness)


def table(runs: Sequence[dict[str, Any]]) -> Iterator[str]:
    headings = FAULTS | {key: heading for key, (heading, _) in FIGURES.items()}
    yield "rank" + "".join(f"  {heading:>8}" for heading in headings.values()) + "  settings"
    for rank, run in enumerate(runs, 1):
        cells = (
            f"  {'-' if run[key] is None else f'{run[key]:.4g}':>{max(len(heading), 8)}}"
            for key, heading in headings.items()
        )
        yield f"{rank:4}{''.join(cells)}  {run['settings']}"
