"""The bicycle model that the stack steers by, and how its own motion moves what it has seen."""

import dataclasses
import math
from typing import Any, TypeVar

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.constants import GRAVITY
from beampilot_core.numeric import ramp

# m/s. Plans are laid out as if the car went at least this fast, so that they keep their length.
MIN_PLANNING_SPEED = 4.0
CRAWL_SPEED = 2.0  # m/s; limits of comfort are taken at no lower speed, where they would be vast
USUAL_STEERING_RATE = 0.6  # rad/s at the road wheels
BODY_LAG, BODY_LAG_SPEEDS = 0.13, (15.0, 3.0)  # s; m/s at which it is all there, and all gone
# Braking puts weight on the front tyres, so the car understeers less. For a centre of gravity 0.5 m
# up, midway along a 2.8 m wheelbase, on tyres of stiffness 17 per radian: 2 h / (g^2 * 17 * 1.4).
UNDERSTEER_PER_ACCEL = 0.00044  # rad per m/s^2, for each m/s^2 forward
REAR_LOAD_PER_ACCEL = 0.036  # the share of load that its rear axle gains: h / (g * 1.4)

X = TypeVar("X", float, Floats)


def understeer_now(understeer: float, accel: float) -> float:
    return understeer + UNDERSTEER_PER_ACCEL * accel


def rear_slip_now(info: msgs.VehicleInfo, accel: float) -> float:
    """Return the rear axle's slip angle for each m/s^2 of cornering, which braking raises."""
    return info.rear_slip / max(1 + REAR_LOAD_PER_ACCEL * accel, 0.5)


def steering_angle(
    curvature: float, motion: msgs.Motion, wheelbase: float, learned: msgs.LearnedValues
) -> float:
    """Return the steering wheel angle that holds `curvature` in the steady state.

    Under hard braking at speed it points out of the bend, and the car needs feedback to stay there.
    """
    tyre_accel = motion.speed**2 * curvature - GRAVITY * math.sin(motion.bank)
    understeer = understeer_now(learned.understeer, motion.accel)
    wheel_angle = math.atan(wheelbase * curvature) + understeer * tyre_accel
    return learned.steer_ratio * wheel_angle + learned.angle_offset


def accel_per_angle(info: msgs.VehicleInfo, speed: float) -> float:
    """Return the nominal car's steady m/s^2 sideways for each radian at the steering wheel."""
    squared = speed**2
    return squared / (info.steer_ratio * (info.wheelbase + info.understeer * squared))


def curvature_of(motion: msgs.Motion) -> float:
    """Return the curvature being driven. Near rest the gyro cannot tell, and it tends to zero."""
    return motion.yaw_rate * motion.speed / (motion.speed**2 + 0.25)


def seen_later(x: X, y: X, dt: float, motion: msgs.Motion) -> tuple[X, X]:
    """Return where fixed points in base_link will lie a short time `dt` later."""
    turn = motion.yaw_rate * dt
    x = x - motion.speed * dt
    y = y - (motion.side_speed + motion.speed * turn / 2) * dt
    cos, sin = math.cos(turn), math.sin(turn)
    return x * cos + y * sin, y * cos - x * sin


def as_travelled(motion: msgs.Motion, gearbox: msgs.Gearbox) -> msgs.Motion:
    """Return the motion as someone sees it who faces the way that the gear drives the car."""
    if gearbox.gear != gearbox.REVERSE:
        return motion
    turned = ("speed", "side_speed", "accel", "bank", "grade")
    flipped: dict[str, Any] = {name: -getattr(motion, name) for name in turned}
    return dataclasses.replace(motion, **flipped)


def curvature_rate(info: msgs.VehicleInfo) -> float:
    """Return how fast the steering can change the curvature, in 1/m a second."""
    return (info.steering_rate or USUAL_STEERING_RATE) / info.wheelbase


def lag_distance(learned: msgs.LearnedValues, speed: float) -> float:
    """Return how far the car goes while its steering lags. The body's part fades as it slows."""
    lag = max(learned.steer_lag - BODY_LAG * ramp(speed, *BODY_LAG_SPEEDS), learned.steer_lag / 2)
    return lag * max(speed, 0.1)
