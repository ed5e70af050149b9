"""The page that sums up a suite or a search: pass rates by family, and the worst cases."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from beampilot_hud.report.templates import template

Run = Mapping[str, Any]
WORST = 25


class Family(NamedTuple):
    name: str
    drives: int
    passed: int
    crashes: int
    reference_crashes: int
    least_clearance: float | None


def suite_page(title: str, runs: Sequence[Run]) -> str:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run["scenario"], []).append(run)
    names = labels(list(groups))
    families = [_family(names[name], own) for name, own in groups.items()]
    return template("suite.html").render(
        title=title,
        whole=_family("all", runs),
        families=sorted(families, key=lambda family: family.passed / family.drives),
        worst=[(names[run["scenario"]], run) for run in sorted(runs, key=_badness)[:WORST]],
        with_reference="reference_collisions" in runs[0],
    )


def labels(scenarios: Sequence[str]) -> dict[str, str]:
    """Return the shortest name that tells each scenario from the others."""
    stems = [Path(name).stem for name in scenarios]
    return {
        n: stem if stems.count(stem) == 1 else n for n, stem in zip(scenarios, stems, strict=True)
    }


def _family(name: str, runs: Sequence[Run]) -> Family:
    clearances = [run["min_clearance"] for run in runs if run["min_clearance"] is not None]
    return Family(
        name,
        len(runs),
        sum(run["passed"] for run in runs),
        sum(run["collisions"] > 0 for run in runs),
        sum(run.get("reference_collisions", 0) > 0 for run in runs),
        min(clearances, default=None),
    )


def _badness(run: Run) -> tuple[bool, float, float]:
    """Failures come first, then the hardest impacts, then the nearest misses."""
    impact = max((hit["relative_speed"] for hit in run["collision_log"]), default=0.0)
    clearance = run["min_clearance"]
    return run["passed"], -impact, math.inf if clearance is None else clearance
