"""What the user says of the camera, and the gates that close until it is calibrated."""

import math
from dataclasses import dataclass

from beampilot_core import msgs
from beampilot_core.camera import Mount
from beampilot_core.lens_file import MAX_FOV, MIN_FOV
from beampilot_core.mounting import MIN_SPEED, aim_fault
from beampilot_core.settings import setting
from beampilot_vehicle_k7.board.mailbox import FOLDER

GRACE = 3.0  # s for which an engaged car would steer on, with a warning


@dataclass(frozen=True)
class CameraSettings:
    source: str = setting(
        FOLDER, fixed=True, doc="The board's mailbox folder, the V4L2 device or the video."
    )
    height: float | None = setting(
        None,
        unit="m",
        low=0.5,
        high=3.0,
        fixed=True,
        doc="Of the lens above the road, if measured.",
    )
    pitch_deg: float | None = setting(
        None, low=-45.0, high=45.0, fixed=True, doc="Positive looking down; a first guess."
    )
    yaw_deg: float | None = setting(
        None, low=-45.0, high=45.0, fixed=True, doc="Positive looking left; a first guess."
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


def calibration_gates(calibration: msgs.Calibration, lens_known: bool) -> list[msgs.Gate]:
    if not lens_known:
        remedy = "Set the camera node's calibration or fov_deg."
        return [_gate("calibration_missing", "the camera's lens is not known", remedy)]
    if calibration.state == calibration.CALIBRATED:
        return []
    if calibration.state == calibration.INVALID:
        text = aim_fault(calibration.pitch, calibration.yaw)
        return [_gate("calibration_invalid", text, "Aim the camera along the road.")]
    done = f"{calibration.progress:.0%} done"
    remedy = f"Drive by hand, at over {MIN_SPEED * 3.6:.0f} km/h."
    if calibration.state == calibration.MOVED:
        return [_gate("camera_moved", f"the camera has moved; calibration is {done}", remedy)]
    return [_gate("calibration_missing", f"the camera's calibration is {done}", remedy)]


def _gate(name: str, text: str, remedy: str) -> msgs.Gate:
    return msgs.Gate(name, text, remedy, GRACE, camera=True)
