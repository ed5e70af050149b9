"""A drive's summary, and judging it against a scenario's `expect`."""

import dataclasses
import json
import math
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
    lane_departures: int = setting(
        doc="A tyre over a line, outside a signalled manoeuvre or a junction."
    )
    disengagements: int = setting(doc="Times that the stack stopped driving, or would not start.")
    lateral_error_rms: float = setting(unit="m", doc="From the lane's centre, outside manoeuvres.")
    lateral_error_max: float = setting(unit="m", doc="The same, at its worst.")
    lateral_accel_max: float = setting(unit="m/s^2", doc="Either way.")
    lateral_jerk_max: float = setting(unit="m/s^3", doc="Either way.")
    decel_max: float = setting(unit="m/s^2", doc="The hardest braking.")
    min_gap: float | None = setting(unit="m", doc="To a road user ahead in our path; null if none.")
    min_clearance: float | None = setting(
        unit="m", doc="Between our box and any road user's or obstacle's; null if there was none."
    )
    emergency_brakings: int = setting(doc="Times that automatic emergency braking began.")
    collision_log: list[dict[str, Any]] = setting(
        doc="`time`, `place`, `hit`, `fault`, `reason`, our `impact_speed` and `relative_speed`."
    )
    frame_to_command_ms: dict[str, float | None] = setting(
        unit="ms", doc="`p50` and `p99` of the wall time from a frame to its first command."
    )
    arrived: bool | None = setting(
        None, doc="Trips only, as is all below. At rest within 2 m of each stop, then of the goal."
    )
    parked: bool | None = setting(None, doc="At rest in P or N, with the parking brake on.")
    arrival_error: float | None = setting(None, unit="m", doc="From the car's centre to the goal.")
    red_lights_run: int | None = setting(None, doc="By its own light, as the bumper crossed.")
    stop_signs_run: int | None = setting(None, doc="Passed without coming to rest.")
    driving_score: float | None = setting(None, doc="0 to 100, by CARLA Leaderboard 2.0's formula.")
    goal: list[float] | None = setting(None, unit="m", doc="[x, y] in the map frame.")
    trip_time: float | None = setting(None, unit="s", doc="Until at rest at the goal, or null.")
    collisions_caused: int | None = setting(
        None, doc="Those that were not clearly another's fault."
    )
    trip_reason: str | None = setting(
        None, doc="The navigator's last word, for information. It cannot be expected."
    )


TRIP_KEYS = [name for name, about in describe(Summary).items() if about.default is None]
MAY_BE_NULL = ("min_gap", "min_clearance")
_NOT_NUMBERS = ("frame_to_command_ms", "goal", "collision_log", "trip_reason")


@dataclass(frozen=True)
class Bounds:
    min: float | None = setting(None, doc="The least that passes.")
    max: float | None = setting(None, doc="The most that passes.")


def check_expectations(expect: Mapping[str, Any], trip: bool) -> None:
    """Refuse an `expect` that could never be judged."""
    keys = [name for name in describe(Summary) if name not in _NOT_NUMBERS]
    keys += ["frame_to_command_ms.p50", "frame_to_command_ms.p99"]
    for key, wanted in expect.items():
        if key == "passed" and wanted is True:  # it is what all the others add up to
            continue
        if key not in keys:
            raise unknown("key", key, keys, "expect.")
        if key in TRIP_KEYS and not trip:
            raise InputError(f"expect.{key} needs a trip")
        if isinstance(wanted, Mapping):
            bounds = build(Bounds, wanted, f"expect.{key}")
            if bounds == Bounds():
                raise InputError(f"expect.{key} needs min or max")
            if bounds.min is not None and bounds.max is not None and bounds.min > bounds.max:
                raise InputError(f"expect.{key} has its min above its max")
        elif not (isinstance(wanted, int | float) or (key in MAY_BE_NULL and wanted is None)):
            raise InputError(f"expect.{key} must be a number, true or false, or min and max")
        elif isinstance(wanted, float) and not math.isfinite(wanted):
            raise InputError(f"expect.{key} must be finite, not {wanted}")


def judge(summary: Summary, expect: Mapping[str, Any], complete: bool) -> dict[str, Any]:
    """Return the contents of `summary.json`: the figures, `passed`, and a line for each failure."""
    figures = dataclasses.asdict(summary)
    if summary.goal is None:
        figures = {key: value for key, value in figures.items() if key not in TRIP_KEYS}
    failures = [] if complete else [f"interrupted after {summary.sim_time:.1f} s"]
    for key, wanted in expect.items():
        name, _, part = key.partition(".")
        if name == "passed":
            continue
        value = figures[name][part] if part else figures[name]
        shown = f"{value:.4g}" if isinstance(value, float) else json.dumps(value)
        if not isinstance(wanted, Mapping):
            if value != wanted:
                failures.append(f"{key} is {shown}, expected {json.dumps(wanted)}")
            continue
        low, high = wanted.get("min"), wanted.get("max")
        if low is not None and (value is None or value < low):
            failures.append(f"{key} is {shown}, expected at least {low}")
        elif high is not None and (value is None or value > high):
            failures.append(f"{key} is {shown}, expected at most {high}")
    return {"passed": not failures, "failures": failures, **figures}
