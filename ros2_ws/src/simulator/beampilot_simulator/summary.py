"""A drive's summary, and judging it against a scenario's `expect`."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from beampilot_core.errors import InputError, unknown
from beampilot_core.settings import build, describe, setting


@dataclass(frozen=True)
class Summary:
    """The figures of `summary.json`, all from ground truth. Accelerations are means over 0.5 s."""

    sim_time: float = setting(unit="s", doc="How long the drive lasted.")
    wall_time: float = setting(unit="s", doc="How long it took to run, without start-up.")
    distance: float = setting(unit="m", doc="Travelled.")
    final_speed: float = setting(unit="m/s", doc="At the end.")
    final_lane: int = setting(doc="At the end. Off the road, a lane that does not exist.")
    collisions: int = setting(doc="The first one ends the drive.")
    lane_departures: int = setting(doc="A tyre over a line, outside a signalled manoeuvre.")
    disengagements: int = setting(doc="Times that the stack stopped driving, or would not start.")
    lateral_error_rms: float = setting(unit="m", doc="From the lane's centre, outside manoeuvres.")
    lateral_error_max: float = setting(unit="m", doc="The same, at its worst.")
    lateral_accel_max: float = setting(unit="m/s^2", doc="Either way.")
    lateral_jerk_max: float = setting(unit="m/s^3", doc="Either way.")
    decel_max: float = setting(unit="m/s^2", doc="The hardest braking.")
    min_gap: float | None = setting(unit="m", doc="To a vehicle ahead in our path; null if none.")
    frame_to_command_ms: dict[str, float | None] = setting(
        unit="ms", doc="`p50` and `p99` of the wall time from a frame to its first command."
    )


@dataclass(frozen=True)
class Bounds:
    min: float | None = setting(None, doc="The least that passes.")
    max: float | None = setting(None, doc="The most that passes.")


def check_expectations(expect: Mapping[str, Any]) -> None:
    """Refuse an `expect` that could never be judged."""
    keys = [name for name in describe(Summary) if name != "frame_to_command_ms"]
    keys += ["frame_to_command_ms.p50", "frame_to_command_ms.p99"]
    for key, wanted in expect.items():
        if key == "passed" and wanted is True:  # it is what all the others add up to
            continue
        if key not in keys:
            raise unknown("key", f"expect.{key}", (f"expect.{known}" for known in keys))
        if isinstance(wanted, Mapping):
            bounds = build(Bounds, wanted, f"expect.{key}")
            if bounds == Bounds():
                raise InputError(f"expect.{key} needs min or max")
            if bounds.min is not None and bounds.max is not None and bounds.min > bounds.max:
                raise InputError(f"expect.{key} has its min above its max")
        elif not (isinstance(wanted, int | float) or (key, wanted) == ("min_gap", None)):
            raise InputError(f"expect.{key} must be a number, or min and max")


def judge(summary: Summary, expect: Mapping[str, Any], complete: bool) -> dict[str, Any]:
    """Return the contents of `summary.json`: the figures, `passed`, and a line for each failure."""
    figures = dataclasses.asdict(summary)
    failures = [] if complete else [f"interrupted after {summary.sim_time:.1f} s"]
    for key, wanted in expect.items():
        name, _, part = key.partition(".")
        if name == "passed":
            continue
        value = figures[name][part] if part else figures[name]
        shown = "null" if value is None else f"{value:.4g}"
        if not isinstance(wanted, Mapping):
            if value != wanted:
                failures.append(f"{key} is {shown}, expected {wanted}")
            continue
        low, high = wanted.get("min"), wanted.get("max")
        if low is not None and (value is None or value < low):
            failures.append(f"{key} is {shown}, expected at least {low}")
        elif high is not None and (value is None or value > high):
            failures.append(f"{key} is {shown}, expected at most {high}")
    return {"passed": not failures, "failures": failures, **figures}
