"""Read the car's own lane off a model's output."""

import numpy as np

from beampilot_core import msgs

MIN_PROBABILITY = 0.5


def lane_sides(model: msgs.ModelOutput, ahead: float) -> tuple[float, float] | None:
    """Return how far left of the camera the lane's left and right lines are, if both are seen."""
    lines = model.lane_lines[model.LEFT : model.RIGHT + 1]
    if len(lines) < 2 or not all(
        line.probability > MIN_PROBABILITY and line.x.size for line in lines
    ):
        return None
    left, right = (float(np.interp(ahead, line.x, line.y)) for line in lines)
    return left, right


def lane_centre(model: msgs.ModelOutput, ahead: float) -> float | None:
    return sum(sides) / 2 if (sides := lane_sides(model, ahead)) else None
