"""A drive's summary in a line or two, for the terminal."""

from typing import Any


def describe(summary: dict[str, Any], judged: bool) -> str:
    verdict = "passed" if judged else "done, with no `expect` to meet"
    if not summary["passed"]:
        verdict = f"FAILED ({'; '.join(summary['failures'])})"
    figures = (
        f"{verdict}: {summary['distance']:.0f} m in {summary['sim_time']:.0f} s,"
        f" lane error {summary['lateral_error_rms']:.3f} m RMS,"
        f" {summary['lane_departures']} departures, {summary['collisions']} collisions,"
        f" {summary['sim_time'] / max(summary['wall_time'], 1e-6):.1f} times real time"
    )
    lines = [figures, *([_describe_trip(summary)] if "goal" in summary else [])]
    lines += [
        f"{hit['hit']} collision at {hit['time']:.1f} s (fault: {hit['fault']}): {hit['reason']}"
        for hit in summary["collision_log"]
    ]
    return "\n  ".join(lines)


def _describe_trip(summary: dict[str, Any]) -> str:
    outcome = "arrived" if summary["arrived"] else "did not arrive"
    if summary["trip_reason"] != outcome:
        outcome += f" ({summary['trip_reason']})"
    return (
        f"trip: {outcome}, {'parked' if summary['parked'] else 'not parked'}"
        f" {summary['arrival_error']:.2f} m from the goal, {summary['red_lights_run']} red lights"
        f" run, score {summary['driving_score']:.0f}"
    )
