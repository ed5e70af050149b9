"""Time both MPCs beside acados, on the same problems from real drives, on one thread.

    python3.12 -m venv ENV && ENV/bin/pip install -e . comma-deps-acados
    ENV/bin/python benchmarks/mpc.py

That wheel's casadi needs Python 3.12, and acados's generated code needs make and a C compiler.

Every solver replays the problems in their order, so each starts warm from its last answer. A
problem's time is its best of a few passes, which leaves out interruptions: p99 is the hard ones.
Ours is compared with the fastest of acados's settings that gives the same answers.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import copy
import functools
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from mpc_acados import SETTINGS, AcadosLateral, AcadosLongitudinal
from scripted import drive_of

from beampilot_core.arrays import Floats
from beampilot_planning.lateral_mpc import LateralMpc
from beampilot_planning.longitudinal_mpc import LongitudinalMpc

PASSES = 3
AGREEMENT = 0.01  # m, m/s or m/s^2, at any node
# Speed in m/s, then the bends' radius and transition in m. The last drive's bends are so abrupt
# that the lateral limits bind.
DRIVES = ((25.0, 250.0, 50.0), (16.0, 60.0, 30.0), (25.0, 200.0, 1.0))

Problems = list[tuple[Any, ...]]


def scenario(speed: float, radius: float, transition: float) -> dict[str, Any]:
    """Return a winding road where a slower car cuts in, brakes to a stop, and drives off."""
    bends = [
        {"length": 8 * speed, "radius": side * radius, "transition": transition}
        for side in (1, -1) * 3
    ]
    actions = [
        {"at": 3, "lane": 0, "over": 2.5},
        {"at": 16, "speed": 0, "accel": 4},
        {"at": 26, "speed": 1.2 * speed, "accel": 2},
    ]
    return {
        "duration": 45,
        "road": {"lanes": 2, "segments": [{"length": 5 * speed}, *bends]},
        "ego": {"speed": speed, "set_speed": speed, "sensors": ["truth", "radar"]},
        "actors": [{"lane": 1, "gap": 2.2 * speed, "speed": 0.7 * speed, "actions": actions}],
    }


def record() -> tuple[Problems, Problems, float]:
    """Return the arguments of each lateral and each longitudinal solve, and the time gap."""
    calls: dict[type, Problems] = {LateralMpc: [], LongitudinalMpc: []}
    solves = {kind: kind.solve for kind in calls}
    latest = {}

    def noting(mpc: Any, *arguments: Any) -> Any:
        calls[type(mpc)].append(copy.deepcopy(arguments))
        latest[type(mpc)] = mpc
        return solves[type(mpc)](mpc, *arguments)

    with (
        mock.patch.object(LateralMpc, "solve", noting),
        mock.patch.object(LongitudinalMpc, "solve", noting),
    ):
        for drive in DRIVES:
            drive_of(scenario(*drive)).run()
    return calls[LateralMpc], calls[LongitudinalMpc], latest[LongitudinalMpc].follow_time


def replay(mpc: Any, problems: Problems) -> tuple[Floats, list[Any]]:
    """Return the seconds from Python and in acados's C for each problem, and the answers."""
    c_time = getattr(mpc, "c_time", lambda: np.nan)
    times, answers = [], []
    for arguments in problems:
        start = time.perf_counter()
        answer = mpc.solve(*arguments)
        times.append((time.perf_counter() - start, c_time()))
        answers.append(answer)
    return np.array(times).T, answers


def difference(ours: Any, theirs: Any) -> float:
    if ours is None or theirs is None:
        return 0.0 if ours is theirs else np.inf
    return float(np.abs(np.subtract(ours, theirs)).max())


def compare(
    name: str, ours: object, build: Callable[..., object], problems: Problems, folder: Path
) -> None:
    solvers = {"ours": ours} | {
        label: build(settings, folder / f"{name}{index}")
        for index, (label, settings) in enumerate(SETTINGS.items())
    }
    # The solvers take turns, so that a change in the machine's load falls on all of them.
    passes = [{label: replay(s, problems) for label, s in solvers.items()} for _ in range(PASSES)]
    expected = passes[0]["ours"][1]
    print(f"\n{name}: {len(problems)} problems, {sum(a is None for a in expected)} unsolved by us")
    print(f"{'microseconds':18}{'from Python':>18}{'acados C time':>18}{'largest':>12}")
    print(" " * 18 + f"{'median':>9}{'p99':>9}" * 2 + f"{'difference':>12}")
    agreeing = {}
    for label in solvers:
        best = np.min([one[label][0] for one in passes], axis=0)
        figures = np.percentile(best, (50, 99), axis=1).T * 1e6
        worst = np.max([[*map(difference, expected, one[label][1])] for one in passes])
        cells = "".join(f"{t:9.1f}" for t in figures.flat).replace("nan", "  -")
        print(f"{label:18}{cells}{worst:12.1e}")
        if worst <= AGREEMENT:
            agreeing[label] = figures
    our_figures = agreeing.pop("ours")[0]
    if not agreeing:
        sys.exit("no setting of acados agrees with ours: mpc_acados.py poses another problem")
    # The median and p99 each take the setting that suits acados best.
    python, c = np.min([*agreeing.values()], axis=0) / our_figures
    print(f"our speed over acados's C alone: median {c[0]:.1f} times, p99 {c[1]:.1f}")
    print(f"over acados from Python: median {python[0]:.1f} times, p99 {python[1]:.1f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lateral, longitudinal, follow_time = record()
        compare("lateral", LateralMpc(), AcadosLateral, lateral, folder)
        theirs = functools.partial(AcadosLongitudinal, follow_time)
        compare("longitudinal", LongitudinalMpc(follow_time), theirs, longitudinal, folder)


if __name__ == "__main__":
    main()
