"""What every backend has to do alike."""

import math

import numpy as np

from beampilot_core import frames, msgs
from beampilot_core.stamps import seconds

MAX_RAYS = 512  # in one request
HOSE = 15.0  # m from a station, within which a car at rest is refuelled
NO_ORIENTATION = np.array([-1.0, *[0.0] * 8])  # the covariance, as sensor_msgs/Imu spells it


def ray_fault(request: msgs.RayRequest) -> str:
    """Return why a request cannot be answered; nothing if it can."""
    count = len(request.ranges)
    if count <= MAX_RAYS and len(request.origins) == len(request.directions) == 3 * count:
        return ""
    return f"ray request {request.id} is malformed, or has over {MAX_RAYS} rays"


def anchor(odometry: msgs.Odometry, x: float, y: float, z: float, yaw: float) -> msgs.TFMessage:
    """Return map to odom, such that dead reckoning agrees with the car's true place."""
    reckoned = odometry.pose.pose
    drift = yaw - frames.angles(reckoned.orientation)[2]
    cos, sin, at = math.cos(drift), math.sin(drift), reckoned.position
    origin = (x - at.x * cos + at.y * sin, y - at.x * sin - at.y * cos, z)
    when = seconds(odometry.header.stamp)
    return msgs.TFMessage([frames.transform(when, frames.MAP, frames.ODOM, origin, (0, 0, drift))])
