"""Decode a driving model's output heads, which are laid out as in comma's models.

comma's axes are x forward, y right, z down. This is the one place that turns them into ROS's.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from beampilot_core import msgs

Head = NDArray[np.float32]

T_IDXS = (10.0 * (np.arange(33) / 32) ** 2).astype(np.float32)  # s, the rows of the plan
X_IDXS = (192.0 * (np.arange(33) / 32) ** 2).astype(np.float32)  # m, the points of lines and edges

# The heads that we read, and how many values each has.
HEAD_SIZES = {
    "lane_lines": 528,
    "lane_lines_prob": 8,
    "road_edges": 264,
    "lead": 144,
    "lead_prob": 3,
    "plan": 990,
    "road_transform": 12,
}


def decode(heads: Mapping[str, Head], camera_height: float) -> msgs.ModelOutput:
    """Return the lines, edges, path and leads in metres from the lens.

    One camera cannot see scale. The model says how high it takes the camera to be, and every
    length is scaled so that this becomes the known height.
    """
    scale = camera_height / max(float(heads["road_transform"][2]), 0.1)
    plan, plan_std = _mean_and_std(heads["plan"], (33, 15), scale)
    leads, lead_stds = _mean_and_std(heads["lead"], (3, 6, 4), scale)
    return msgs.ModelOutput(
        lane_lines=_lines(heads["lane_lines"], _sigmoid(heads["lane_lines_prob"][1::2]), scale),
        road_edges=_lines(heads["road_edges"], [1.0, 1.0], scale),
        path=msgs.Curve(plan[:, 0].copy(), -plan[:, 1], -plan[:, 2], plan_std[:, 1].copy(), 1.0),
        leads=[
            msgs.ModelLead(probability, x, -y, speed, *stds)
            for probability, (x, y, speed), stds in zip(
                _sigmoid(heads["lead_prob"]),
                leads[:, 0, :3].tolist(),
                lead_stds[:, 0, :3].tolist(),
                strict=True,
            )
        ],
    )


def _lines(head: Head, probabilities: list[float], scale: float) -> list[msgs.Curve]:
    means, stds = _mean_and_std(head, (len(probabilities), 33, 2), scale)
    x = X_IDXS * np.float32(scale)
    return [
        msgs.Curve(x, -mean[:, 0], -mean[:, 1], std[:, 0].copy(), probability)
        for mean, std, probability in zip(means, stds, probabilities, strict=True)
    ]


def _mean_and_std(head: Head, shape: tuple[int, ...], scale: float) -> tuple[Head, Head]:
    means, log_stds = head.reshape(2, *shape)
    return means * np.float32(scale), np.exp(np.minimum(log_stds, 11)) * np.float32(scale)


def _sigmoid(logits: Head) -> list[float]:
    probabilities: list[float] = (0.5 + 0.5 * np.tanh(logits / 2)).tolist()
    return probabilities
