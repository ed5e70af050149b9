"""What the calibration and the cameras that follow it both know of a mounting."""

import math

from beampilot_core import frames, msgs
from beampilot_core.stamps import header

MIN_SPEED = 4.0  # m/s, below which the road moves too little to calibrate by
# rad; openpilot's limits, beyond which the model's views leave the picture
LIMITS = {"pitch": (-0.0907, 0.17), "yaw": (-0.0691, 0.0691)}


def aim_fault(pitch: float, yaw: float, margin: float = 0.0) -> str:
    """Return which angle is more than `margin` beyond its limits; nothing if neither is."""
    for (name, (low, high)), angle in zip(LIMITS.items(), (pitch, yaw), strict=True):
        if not low - margin <= angle <= high + margin:
            found, least, most = map(math.degrees, (angle, low, high))
            return f"camera {name} is {found:.1f} degrees (limits {least:.2f} to {most:.2f})"
    return ""


def as_given(now: float, setup: msgs.CameraSetup) -> msgs.Calibration:
    """Return the calibration of a camera that has not been driven with."""
    mount, state = setup.mount, msgs.Calibration.LEARNING
    if setup.trusted:
        invalid = setup.limited and aim_fault(mount.pitch, mount.yaw)
        state = msgs.Calibration.INVALID if invalid else msgs.Calibration.CALIBRATED
    stamped, progress = header(now, frames.CAMERA_LEVEL), float(setup.trusted)
    return msgs.Calibration(stamped, state, progress, mount.height, mount.pitch, mount.yaw)
