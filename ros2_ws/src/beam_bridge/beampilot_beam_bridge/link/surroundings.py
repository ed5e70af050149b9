"""The game's boxes as the nearby vehicles, the pose, and the map's place over `odom`."""

import math

from beampilot_beam_bridge.link.car import Car
from beampilot_beam_bridge.link.reports import WorldReport
from beampilot_beam_bridge.link.vectors import angles, dot, minus
from beampilot_core import frames, msgs
from beampilot_core.backend import anchor
from beampilot_core.numeric import clamp
from beampilot_core.stamps import header, seconds

MAX_SKEW = 0.05  # s between the game's two VMs
MAX_POSE_AGE = 0.15  # s
SLENDER = 1.2  # m


def stamp_of(world: WorldReport, car: Car, now: float) -> float:
    """The boxes come from the other VM, which has no clock in common with the vehicle's. But both
    say where the car is, and its velocity turns the difference into a time."""
    if (sample := car.sample) is None:
        return now
    ahead = dot(minus(world.origin, sample.position), sample.velocity)
    skew = ahead / max(dot(sample.velocity, sample.velocity), 1.0)
    return min(car.stamp + clamp(skew, -MAX_SKEW, MAX_SKEW), now)


def nearby_vehicles(world: WorldReport, stamp: float) -> msgs.NearbyVehicles:
    ours = world.boxes[0]
    heading = math.atan2(ours[5], ours[4])
    cos, sin = math.cos(heading), math.sin(heading)

    def relative(row: list[float]) -> msgs.VehicleBox:
        east, north, z = minus(row[1:4], ours[1:4])
        x, y = east * cos + north * sin, north * cos - east * sin
        yaw = math.remainder(math.atan2(row[5], row[4]) - heading, math.tau)
        length, width, height, speed = row[10:]
        box = x, y, z, 0.0, 0.0, yaw, length, width, height, speed
        return msgs.VehicleBox(int(row[0]), *box, kind=_kind(length, width, height))

    ego, *others = map(relative, world.boxes)
    return msgs.NearbyVehicles(header(stamp, frames.BASE), ego, others)


def _kind(length: float, width: float, height: float) -> int:
    """To the game, props and the walking player are vehicles too. Only their size tells."""
    if max(length, width) > SLENDER:
        return msgs.VehicleBox.CAR if length > width else msgs.VehicleBox.BARRIER
    return msgs.VehicleBox.PEDESTRIAN if height > SLENDER else msgs.VehicleBox.CONE


def pose_of(world: WorldReport, car: Car, stamp: float) -> msgs.Odometry:
    ours = world.boxes[0]
    x, y, z = ours[1:4]
    placed = frames.transform(
        stamp, frames.MAP, frames.BASE, (x, y, z), angles(ours[4:7], ours[7:10])
    )
    velocity = msgs.Vector3(car.speed, car.side_speed, 0.0)
    return frames.odometry(placed, msgs.Twist(velocity, msgs.Vector3(*car.inertial.rates)))


def map_to_odom(pose: msgs.Odometry, odometry: msgs.Odometry) -> msgs.TFMessage | None:
    """Return the transform that makes dead reckoning agree with the game's pose."""
    dt = seconds(odometry.header.stamp) - seconds(pose.header.stamp)
    if abs(dt) > MAX_POSE_AGE:
        return None
    at, twist = pose.pose.pose.position, pose.twist.twist
    yaw, run = (
        frames.angles(pose.pose.pose.orientation)[2] + twist.angular.z * dt,
        twist.linear.x * dt,
    )
    return anchor(odometry, at.x + run * math.cos(yaw), at.y + run * math.sin(yaw), at.z, yaw)
