"""What the car's own sensors make of the truth: noise, bias and coarse steps."""

import itertools
import math
import random
from collections.abc import Sequence

import numpy as np

from beampilot_core import frames, msgs
from beampilot_core.backend import NO_ORIENTATION
from beampilot_core.constants import GRAVITY
from beampilot_core.line_of_sight import in_sight
from beampilot_core.stamps import header
from beampilot_simulator.body import Body
from beampilot_simulator.ego import EgoCar
from beampilot_simulator.vehicles import VehicleSpec

SPEED_NOISE, SPEED_SCALE_ERROR = 0.02, 0.003  # m/s; a fraction
ANGLE_STEP, ANGLE_OFFSET = math.radians(0.1), math.radians(1.0)  # at the steering wheel
GYRO_NOISE, GYRO_BIAS = 0.002, 0.0005  # rad/s
ACCEL_NOISE, ACCEL_BIAS = 0.05, 0.03  # m/s^2
NOTICED = 0.75  # of a thing's height, which must show for an eye to tell what it is

_GYRO_COVARIANCE = (np.eye(3) * GYRO_NOISE**2).ravel()
_ACCEL_COVARIANCE = (np.eye(3) * ACCEL_NOISE**2).ravel()


class CarSensors:
    """Each bias is drawn once a drive, evenly within its limit."""

    def __init__(self, car: EgoCar, seed: int) -> None:
        self._car = car
        source = random.Random(f"sensors {seed}")
        self._noise = source.gauss
        self._speed_scale = 1 + source.uniform(-1, 1) * SPEED_SCALE_ERROR
        self._angle_offset = source.uniform(-1, 1) * ANGLE_OFFSET
        self._gyro_bias = [source.uniform(-1, 1) * GYRO_BIAS for _ in range(3)]
        self._accel_bias = [source.uniform(-1, 1) * ACCEL_BIAS for _ in range(3)]

    def car_state(self, now: float, blinker: msgs.Blinker) -> msgs.CarState:
        car, speed = self._car, self._car.body.speed
        angle = car.rack.wheel_angle * car.rack.ratio + self._angle_offset
        return msgs.CarState(
            header(now, frames.BASE),
            # Wheel sensors count teeth, so a car at rest reads exactly zero.
            speed=speed and self._noise(speed * self._speed_scale, SPEED_NOISE),
            steering_angle=round(angle / ANGLE_STEP) * ANGLE_STEP,
            steering_torque=car.rack.torque,
            driver_braking=car.driver_brake > 0,
            driver_steering=car.driver_wheel_angle is not None,
            blinker=blinker,
            failsafe=car.failsafe,
            driver_accelerating=car.driver_throttle > 0,
            gearbox=car.gearbox,
            nudge=msgs.Blinker(car.driver_nudge),
            kick_down=car.kick_down,
            slipping=car.chassis.slipping,
        )

    def imu(self, now: float) -> msgs.Imu:
        car, chassis = self._car, self._car.chassis
        roll, pitch = math.sin(car.body.roll), math.sin(car.body.pitch)
        rates = (
            car.roll_rate - chassis.yaw_rate * pitch,
            car.pitch_rate + chassis.yaw_rate * roll,
            chassis.yaw_rate,
        )
        force = (chassis.accel - GRAVITY * pitch, chassis.side_accel + GRAVITY * roll, GRAVITY)
        return msgs.Imu(
            header(now, frames.BASE),
            msgs.Quaternion(),
            NO_ORIENTATION,
            self._measure(rates, self._gyro_bias, GYRO_NOISE),
            _GYRO_COVARIANCE,
            self._measure(force, self._accel_bias, ACCEL_NOISE),
            _ACCEL_COVARIANCE,
        )

    def _measure(self, true: Sequence[float], bias: Sequence[float], noise: float) -> msgs.Vector3:
        return msgs.Vector3(*[self._noise(t + b, noise) for t, b in zip(true, bias, strict=True)])


def nearby_vehicles(
    now: float, ego: Body, others: Sequence[Body], obstacles: Sequence[Body]
) -> msgs.NearbyVehicles:
    """Return the boxes as seen from ours. The radar and bsm nodes add their own faults."""

    def relative(body: Body) -> msgs.VehicleBox:
        box = body.to_box()
        (box.x, box.y), box.z = ego.relative(body.x, body.y), body.z - ego.z
        box.yaw, box.roll, box.pitch = math.remainder(body.yaw - ego.yaw, math.tau), 0.0, 0.0
        return box

    vehicles, built = [*map(relative, others)], [*map(relative, obstacles)]
    return msgs.NearbyVehicles(header(now, frames.BASE), relative(ego), vehicles, built)


def visible(ego: Body, spec: VehicleSpec, things: Sequence[Body], reach: float) -> list[Body]:
    """Return the things that show from the top of our windscreen, all round."""
    x = ego.x + spec.camera_forward * math.cos(ego.yaw)
    y = ego.y + spec.camera_forward * math.sin(ego.yaw)
    near = [b for b in things if math.hypot(b.x - x, b.y - y) - b.length / 2 < reach]
    shown = in_sight([body.to_box() for body in near], (x, y, ego.z + spec.camera_height), NOTICED)
    return list(itertools.compress(near, shown))
