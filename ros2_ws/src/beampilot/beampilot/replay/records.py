"""What `frames.jsonl` says of one frame: the ego lane in metres and in pixels, and the lead."""

import math
from typing import Any

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.camera import Lens, Mount, project

LIKELY = 0.5  # the probability above which a line or a lead counts as seen
CURVATURE_RANGE = 30.0  # m
# Each is 6 % further than the last, which keeps the chords well within a pixel of the line.
_DISTANCES = np.geomspace(0.05, 500.0, 160)  # m


def record(time: float, model: msgs.ModelOutput, lens: Lens, mount: Mount) -> dict[str, Any]:
    left, right = ego_lines(model)
    lead = likely_lead(model)
    return {
        "time": round(time, 6),
        "curvature": round(lane_curvature(model), 7),
        "left": _line(left, lens, mount),
        "right": _line(right, lens, mount),
        "lead": lead and {key: round(getattr(lead, key), 3) for key in ("probability", "x", "y")},
    }


def ego_lines(model: msgs.ModelOutput) -> tuple[msgs.Curve, msgs.Curve]:
    return model.lane_lines[model.LEFT], model.lane_lines[model.RIGHT]


def likely_lead(model: msgs.ModelOutput) -> msgs.ModelLead | None:
    return next((lead for lead in model.leads[:1] if lead.probability > LIKELY), None)


def lane_curvature(model: msgs.ModelOutput) -> float:
    """Return the curvature (1/m, left positive) of the nearest stretch, by the likelier line."""
    lines = ego_lines(model)
    weights = [line.probability + 1e-6 for line in lines]
    return float(np.average([_curvature(line) for line in lines], weights=weights))


def line_pixels(line: msgs.Curve, lens: Lens, mount: Mount) -> Floats:
    """Return the line's course up the picture, from the edge where it comes in."""
    x = _DISTANCES[: np.searchsorted(_DISTANCES, line.x[-1])]
    points = np.array([x, np.interp(x, line.x, line.y), np.interp(x, line.x, line.z)]).T
    pixels = project(points, lens, mount)
    corner = np.array([lens.width - 1, lens.height - 1])
    inside = np.asarray(((pixels >= 0) & (pixels <= corner)).all(axis=1))
    # It ends where it leaves the picture or drops behind a crest, so a row has one column.
    goes_on = inside[:-1] & inside[1:] & (np.diff(pixels[:, 1]) < -0.02)
    if not goes_on.any():
        return pixels[:0]
    first = int(goes_on.argmax())
    last = first + int(np.append(goes_on[first:], False).argmin())
    seen = pixels[first : last + 1]
    # Carried on straight, since a strong lens has no pixels at all for the points just outside.
    onward = seen[0] - seen[1]
    room = np.where(onward > 0, corner - seen[0], seen[0])
    step = onward * min(room / np.maximum(abs(onward), 1e-9))
    return np.vstack([seen[0] + step, seen[1:] if step[1] < 0.02 else seen]).clip(0, corner)


def _line(line: msgs.Curve, lens: Lens, mount: Mount) -> dict[str, Any]:
    return {
        "probability": round(line.probability, 4),
        "points": np.array([line.x, line.y], float).T.round(3).tolist(),
        "pixels": line_pixels(line, lens, mount).round(2).tolist(),
    }


def _curvature(line: msgs.Curve) -> float:
    """Fit the circle y = a (x^2 + y^2) + b x + c, which is a straight line when a is 0."""
    x = np.linspace(0.0, min(CURVATURE_RANGE, float(line.x[-1])), 16)
    y = np.interp(x, line.x, line.y)
    terms = np.array([x * x + y * y, x, np.ones_like(x)]).T
    a, b, c = np.linalg.lstsq(terms, y, rcond=None)[0].tolist()
    return float(2 * a / math.sqrt(max(1 + b * b - 4 * a * c, 1e-6)))
