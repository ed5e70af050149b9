"""The car as the rest of the stack is told of it."""

import math
from collections.abc import Sequence

import numpy as np

from beampilot_core import msgs
from beampilot_core.backend import NO_ORIENTATION
from beampilot_core.constants import GRAVITY
from beampilot_vehicle_k7.car.car import Car
from beampilot_vehicle_k7.car.dbc import Frame

# Steering values are those that the edgepilot project measured or learned on its car.
K7 = msgs.VehicleInfo(
    name="k7",
    rack="stock",
    steering=msgs.VehicleInfo.STEER_TORQUE,
    length=4.97,
    width=1.87,
    height=1.47,
    wheelbase=2.855,
    rear_axle=1.35,
    steer_ratio=14.72,
    max_steering_angle=math.radians(80),  # so that no plan leads to the angle that faults
    understeer=0.002,
    rear_slip=0.0035,
    steer_lag=0.55,
    torque_gain=2.86,
    torque_friction=0.083,
    shared_control=True,
    needs_nudge=True,
)
WHEELS = ("FL", "FR", "RL", "RR")
PASCALS = {0: 6894.76, 1: 5000.0, 2: 10_000.0}  # a count, for each of TPMS11's units
NO_READING = 0xFF

_UNMEASURED = 1e6
_GYRO_COVARIANCE = np.diag([_UNMEASURED, _UNMEASURED, 0.002**2]).ravel()
_ACCEL_COVARIANCE = np.diag([0.05**2, 0.05**2, _UNMEASURED]).ravel()


def car_state(stamped: msgs.Header, car: Car, torque: float, paused: bool) -> msgs.CarState:
    gearbox = car.gearbox
    return msgs.CarState(
        stamped,
        speed=-car.speed if gearbox.gear == gearbox.REVERSE else car.speed,
        steering_angle=car.angle,
        steering_torque=torque,
        driver_braking=car.braking,
        driver_steering=car.driver_steering,
        blinker=msgs.Blinker(car.blinker),
        driver_accelerating=car.accelerating,
        steering_paused=paused,
        gearbox=gearbox,
        nudge=msgs.Blinker(car.nudge),
    )


def imu(stamped: msgs.Header, car: Car) -> msgs.Imu:
    """The stability control's sensor has three of an IMU's six axes."""
    values = car.values
    return msgs.Imu(
        stamped,
        msgs.Quaternion(),
        NO_ORIENTATION,
        msgs.Vector3(0.0, 0.0, math.radians(values["YAW_RATE"])),
        _GYRO_COVARIANCE,
        msgs.Vector3(values["LONG_ACCEL"], values["LAT_ACCEL"], GRAVITY),
        _ACCEL_COVARIANCE,
    )


def blind_spots(stamped: msgs.Header, car: Car) -> msgs.BlindSpots:
    values = car.values
    return msgs.BlindSpots(stamped, values["CF_Lca_IndLeft"] > 0, values["CF_Lca_IndRight"] > 0)


def tyres(stamped: msgs.Header, car: Car) -> msgs.TyrePressures:
    values = car.values
    counts = np.array([values[f"PRESSURE_{wheel}"] for wheel in WHEELS], float)
    pressure = counts * (counts != NO_READING) * PASCALS.get(int(values["UNIT"]), 0.0)
    lamps = ("TPMS_W_LAMP", *(f"POS_{wheel}_W_LAMP" for wheel in WHEELS))
    return msgs.TyrePressures(stamped, pressure, any(values[lamp] for lamp in lamps))


def traffic(stamped: msgs.Header, frames: Sequence[Frame], transmitted: bool) -> msgs.CanTraffic:
    buses, addresses, payloads = zip(*frames, strict=True)
    return msgs.CanTraffic(
        stamped,
        transmitted,
        np.array(buses, np.uint8),
        np.array(addresses, np.uint32),
        np.array([*map(len, payloads)], np.uint8),
        np.frombuffer(b"".join([data.ljust(8, b"\0") for data in payloads]), np.uint8),
    )
