"""Use a model that plans a drive of its own, as comma's do: its path as a road, and its speed."""

import dataclasses
import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.numeric import lagged
from beampilot_core.stamps import seconds

NEAR = 8  # the point of a line, about 12 m ahead, by which it is judged
MIN_STEP = 0.1  # m; shorter steps, of a path that has come to rest, are noise
REACH = 60.0  # m of road that the planner needs to see, however slowly the model would go
SMOOTHING = 0.3  # s
LATENCY = 0.075  # s: a picture's age, and half of the time for which its answer holds
MAX_AGE = 0.5  # s for which a wish outlasts its picture


def as_road(model: msgs.ModelOutput) -> msgs.ModelOutput:
    """Return the output with a path that shows the road, which a planned drive need not.

    It ends where the model would stop, and it leaves the lane in a change that the planner is
    already making. What is missing is taken from the lines, or failing them from an edge.
    """
    if not len(model.times):
        return model
    left, right = model.lane_lines[model.LEFT], model.lane_lines[model.RIGHT]
    if model.changing_lane:
        centre = msgs.Curve(left.x, (left.y + right.y) / 2, left.z, (left.std + right.std) / 2, 1.0)
        return dataclasses.replace(model, path=centre)
    path, steps = model.path, np.hypot(np.diff(model.path.x), np.diff(model.path.y))
    if steps.sum() >= REACH:
        return model
    kept = 1 + int(np.max(np.flatnonzero(steps >= MIN_STEP) + 1, initial=0))
    end_x, end_y = float(path.x[kept - 1]), path.y[kept - 1]
    lines = [line for line in (left, right) if line.probability > 0.5]
    guide = min([*lines, *model.road_edges], key=lambda curve: float(curve.std[NEAR]))
    beside, beyond = end_y - np.float32(np.interp(end_x, guide.x, guide.y)), guide.x > end_x
    x, y, z, std = (
        np.concatenate([own[:kept], further[beyond]])
        for own, further in zip(
            (path.x, path.y, path.z, path.std),
            (guide.x, guide.y + beside, guide.z, guide.std),
            strict=True,
        )
    )
    return dataclasses.replace(model, path=msgs.Curve(x, y, z, std, 1.0))


class WantedAccel:
    """The acceleration that the model would drive with, smoothed."""

    def __init__(self) -> None:
        self._accel, self._time = 0.0, -math.inf

    def update(self, model: msgs.ModelOutput, pedal_lag: float) -> None:
        if not (model.timed and len(model.times)):
            return
        # This ends the steady change of acceleration that reaches the planned speed in time.
        ahead = pedal_lag + SMOOTHING + LATENCY
        gained = float(np.interp(ahead, model.times, model.speed) - model.speed[0])
        accel, time = 2 * gained / ahead - float(model.accel[0]), seconds(model.header.stamp)
        self._accel = lagged(self._accel, accel, abs(time - self._time), SMOOTHING)
        self._time = time

    def at(self, time: float, waiting: bool) -> float | None:
        """Return it, unless it is stale. A car that is `waiting` goes only on the model's word."""
        age = time - self._time
        return self._accel if age <= MAX_AGE or (waiting and age < math.inf) else None
