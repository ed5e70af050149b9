"""The coordinate frames (REP 105), and poses in them."""

import math

from beampilot_core import msgs
from beampilot_core.stamps import header

MAP = "map"
ODOM = "odom"
BASE = "base_link"  # on the road, under the middle of the car's box
CAMERA_LEVEL = "camera_level"  # at the lens, with the car's axes
CAMERA = "camera_link"  # at the lens, x along its axis
CAMERA_OPTICAL = "camera_optical"


def quaternion(roll: float, pitch: float, yaw: float) -> msgs.Quaternion:
    cr, sr = math.cos(roll / 2), math.sin(roll / 2)
    cp, sp = math.cos(pitch / 2), math.sin(pitch / 2)
    cy, sy = math.cos(yaw / 2), math.sin(yaw / 2)
    return msgs.Quaternion(
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )


def angles(turn: msgs.Quaternion) -> tuple[float, float, float]:
    """Return roll, pitch and yaw."""
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    return (
        math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
        math.asin(min(max(2 * (w * y - z * x), -1.0), 1.0)),
        math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
    )


def transform(
    time: float,
    parent: str,
    child: str,
    position: tuple[float, float, float] = (0.0, 0.0, 0.0),
    angles: tuple[float, float, float] = (0.0, 0.0, 0.0),
) -> msgs.TransformStamped:
    """Return the transform that places `child` in `parent`; `angles` are roll, pitch and yaw."""
    placement = msgs.Transform(msgs.Vector3(*position), quaternion(*angles))
    return msgs.TransformStamped(header(time, parent), child, placement)


def odometry(placed: msgs.TransformStamped, twist: msgs.Twist) -> msgs.Odometry:
    """Return the same placement as an odometry message."""
    at = placed.transform.translation
    pose = msgs.Pose(msgs.Point(at.x, at.y, at.z), placed.transform.rotation)
    return msgs.Odometry(
        placed.header,
        placed.child_frame_id,
        msgs.PoseWithCovariance(pose),
        msgs.TwistWithCovariance(twist),
    )
