"""Decode a driving model's output heads, which are laid out as in comma's models.

comma's axes are x forward, y right, z down. This is the one place that turns them into ROS's.
"""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from beampilot_core import msgs
from beampilot_core.numeric import clamp

Head = NDArray[np.float32]

T_IDXS = (10.0 * (np.arange(33) / 32) ** 2).astype(np.float32)  # s, the rows of the plan
X_IDXS = (192.0 * (np.arange(33) / 32) ** 2).astype(np.float32)  # m, the points of lines and edges

# The heads that every model has, and how many values are in each.
HEAD_SIZES = {
    "lane_lines": 528,
    "lane_lines_prob": 8,
    "road_edges": 264,
    "lead": 144,
    "lead_prob": 3,
    "plan": 990,
    "road_transform": 12,
}
# Every head that is read. Older models give several hypotheses, and another meta.
KNOWN_SIZES = {name: (size,) for name, size in HEAD_SIZES.items()} | {
    "lead": (144, 102),
    "plan": (990, 4955),
    "meta": (55, 48),
    "pose": (12,),
    "wide_from_device_euler": (6,),
    "desire_state": (8,),
    "desire_pred": (32,),
    "desired_curvature": (2,),
    "hidden_state": (512,),
}
# Gas presses, and braking at over 3 and 5 m/s^2, from 2 to 10 s ahead, by the size of meta.
_META = {
    55: (slice(35, 55, 4), slice(4, 31, 6), slice(6, 31, 6)),
    48: (slice(7, 36, 7), slice(4, 36, 7), slice(6, 36, 7)),
}
_SPEED, _ACCEL, _YAW, _YAW_RATE = 3, 6, 11, 14  # columns of the plan
_TO_ROS = np.array([1, -1, -1], np.float32)
HEIGHTS = (0.8, 2.6)  # m; a model that puts its camera elsewhere has not found the road
UNKNOWN = 1e3  # a standard deviation
MIN_LOOK_AHEAD = 0.3  # s; the plan is too noisy to be read any sooner


def check_heads(slices: Mapping[str, slice], fed_back: Collection[str]) -> None:
    """Raise a ValueError unless the heads that are needed are there, and all have known sizes."""
    if missing := [name for name in (*HEAD_SIZES, *fed_back) if name not in slices]:
        raise ValueError(f"it has no {' or '.join(missing)} head")
    for name, part in slices.items():
        if (found := part.stop - part.start) not in (sizes := KNOWN_SIZES.get(name, (found,))):
            wanted = " or ".join(map(str, sizes))
            raise ValueError(f"its {name} head has {found} values instead of {wanted}")


def decode(heads: Mapping[str, Head], camera_height: float) -> msgs.ModelOutput:
    """Return the lines, edges, path and leads in metres from the lens.

    One camera cannot see scale. The model says how high it takes the camera to be, and every
    length is scaled so that this becomes the known height.
    """
    scale = camera_height / clamp(float(heads["road_transform"][2]), *HEIGHTS)
    plan, plan_std = _mean_and_std(_likeliest(heads["plan"], 990, 1), (33, 15), scale)
    leads, lead_stds = _mean_and_std(_likeliest(heads["lead"], 48, 3), (3, 6, 4), scale)
    probabilities = _sigmoid(heads["lane_lines_prob"][1::2]).tolist()
    return msgs.ModelOutput(
        lane_lines=_lines(heads["lane_lines"], probabilities, scale),
        road_edges=_lines(heads["road_edges"], [1.0, 1.0], scale),
        path=msgs.Curve(plan[:, 0].copy(), -plan[:, 1], -plan[:, 2], plan_std[:, 1].copy(), 1.0),
        leads=[
            msgs.ModelLead(probability, x, -y, speed, *stds)
            for probability, (x, y, speed), stds in zip(
                _sigmoid(heads["lead_prob"]).tolist(),
                leads[:, 0, :3].tolist(),
                lead_stds[:, 0, :3].tolist(),
                strict=True,
            )
        ],
        scale=scale,
    )


def decode_driving(
    heads: Mapping[str, Head], output: msgs.ModelOutput, speed: float | None, look_ahead: float
) -> None:
    """Add what a model that plans in time would do. `speed` is the car's own, if that is known."""
    plan, scale = _likeliest(heads["plan"], 990, 1)[:495].reshape(33, 15), np.float32(output.scale)
    output.times = T_IDXS
    output.speed, output.accel = plan[:, _SPEED] * scale, plan[:, _ACCEL] * scale
    speed = float(output.speed[0]) if speed is None else speed
    for lead in output.leads:
        # It misjudges a lead's speed as it does its own, so only the difference is kept.
        lead.speed += speed - float(output.speed[0])
        lead.speed_std = lead.speed_std if output.timed else UNKNOWN
    if "desired_curvature" in heads:
        output.curvature = -float(heads["desired_curvature"][0] / scale)
    else:
        ahead = max(look_ahead, MIN_LOOK_AHEAD)
        mean_rate = float(np.interp(ahead, T_IDXS, plan[:, _YAW])) / ahead
        output.curvature = -(2 * mean_rate - float(plan[0, _YAW_RATE])) / max(speed, 1.0)

    if "pose" in heads:
        means, stds = _mean_and_std(heads["pose"], (2, 3), 1.0)
        lengths = np.array([[scale], [1]], np.float32)  # turn rates have no scale
        output.motion = (means * lengths * _TO_ROS).ravel()
        output.motion_std = (stds * lengths).ravel()
    if "wide_from_device_euler" in heads:
        output.wide_angles = heads["wide_from_device_euler"][:3] * _TO_ROS
    if "desire_state" in heads:
        output.desire_state = _softmax(heads["desire_state"])
    if "desire_pred" in heads:
        output.desire_forecast = _softmax(heads["desire_pred"])
    if "meta" in heads:
        output.gas_press, output.firm_braking, output.hard_braking = (
            _sigmoid(heads["meta"][part]) for part in _META[len(heads["meta"])]
        )


def _likeliest(head: Head, size: int, choices: int) -> Head:
    """Return all means and then all log stds, from a head that may hold several hypotheses.

    A hypothesis is `size` means and log stds, and a logit for each of the choices to be made.
    """
    if len(head) == size * choices:
        return head
    hypotheses = head.reshape(-1, size + choices)
    chosen: Head = hypotheses[hypotheses[:, size:].argmax(axis=0), :size]
    return chosen.reshape(choices, 2, -1).swapaxes(0, 1).ravel()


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


def _sigmoid(logits: Head) -> Head:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def _softmax(logits: Head) -> Head:
    """Return probabilities that sum to one over each eight desires."""
    rows = logits.reshape(-1, 8)
    odds = np.exp(rows - rows.max(axis=1, keepdims=True))
    probabilities: Head = (odds / odds.sum(axis=1, keepdims=True)).ravel()
    return probabilities
