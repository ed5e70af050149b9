"""What the user says of the camera, and the gates that close when that is missing or unlikely."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from beampilot_core import msgs
from beampilot_core.camera import Mount
from beampilot_core.lens_file import MAX_FOV, MIN_FOV
from beampilot_core.settings import setting
from beampilot_vehicle_k7.board.mailbox import FOLDER

# rad; openpilot's limits, beyond which the model's views leave the picture
VALID = {"pitch": (-0.0907, 0.17), "yaw": (-0.0691, 0.0691)}
GRACE = 3.0  # s for which an engaged car would steer on, with a warning


@dataclass(frozen=True)
class CameraSettings:
    source: str = setting(
        FOLDER, fixed=True, doc="The board's mailbox folder, the V4L2 device or the video."
    )
    height: float | None = setting(
        None, unit="m", low=0.5, high=3.0, fixed=True, doc="Of the lens above the road. Required."
    )
    pitch_deg: float | None = setting(
        None, low=-45.0, high=45.0, fixed=True, doc="Positive looking down. Required."
    )
    yaw_deg: float | None = setting(
        None, low=-45.0, high=45.0, fixed=True, doc="Positive looking left. Required."
    )
    forward: float = setting(
        0.9, unit="m", low=-2.5, high=2.5, fixed=True, doc="From the car's middle to the lens."
    )
    calibration: str = setting("", fixed=True, doc="A ROS camera calibration file.")
    fov_deg: float | None = setting(
        None, low=MIN_FOV, high=MAX_FOV, fixed=True, doc="Horizontal; instead of `calibration`."
    )
    image_width: int = setting(1280, unit="px", low=160, high=4096, fixed=True, doc="For V4L2.")
    image_height: int = setting(720, unit="px", low=120, high=4096, fixed=True, doc="For V4L2.")


def mount_from(settings: CameraSettings) -> msgs.CameraMount:
    """Return the mounting. What is missing is guessed, so that there is a picture to measure in."""
    pitch, yaw = (math.radians(angle or 0.0) for angle in (settings.pitch_deg, settings.yaw_deg))
    return msgs.CameraMount(settings.forward, settings.height or Mount.height, 0.0, pitch, yaw)


def calibration_gates(settings: CameraSettings, lens_known: bool) -> Iterator[msgs.Gate]:
    missing = [key for key in ("height", "pitch_deg", "yaw_deg") if getattr(settings, key) is None]
    if not lens_known:
        missing.append("calibration or fov_deg")
    if missing:
        remedy = f"Set the camera node's {', '.join(missing)}."
        yield _gate("calibration_missing", "the camera is not calibrated", remedy)
    mount = mount_from(settings)
    for name, (low, high) in VALID.items():
        if not low <= (angle := getattr(mount, name)) <= high:
            given, least, most = map(math.degrees, (angle, low, high))
            text = f"camera {name} is {given:.1f} degrees (limits {least:.2f} to {most:.2f})"
            yield _gate("calibration_invalid", text, "Aim the camera along the road.")
            return


def _gate(name: str, text: str, remedy: str) -> msgs.Gate:
    return msgs.Gate(name, text, remedy, GRACE, camera=True)
