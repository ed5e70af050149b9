"""Whatever the controller is sent, its commands stay within the limits."""

import dataclasses
import math
import random

import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_core.finite import is_finite
from beampilot_core.stamps import header
from beampilot_planning.controller import Controller

LOCK = 8.0  # rad at the steering wheel
ODD = [0.0, -1.0, 5e-324, 1e-5, 40.0, 9e5, -9e5, 1e100, -1e308, math.nan, math.inf]


def honest(now, steering):
    """What the other nodes say in a gentle bend at 20 m/s."""
    stamped, ahead = header(now, ""), np.linspace(0.0, 4.0, 5)
    yield topics.VEHICLE_INFO, msgs.VehicleInfo(
        steering=steering, wheelbase=2.8, max_steering_angle=LOCK, pedal_lag=0.2
    )  # fmt: skip
    yield topics.CAR_STATE, msgs.CarState(stamped, 20.0, 0.1)
    yield topics.MOTION, msgs.Motion(stamped, odometer=20 * now, speed=20.0, yaw_rate=0.04)
    yield topics.LEARNED, msgs.LearnedValues(stamped, 15.0, 0.002, 0.0, 0.3, 2.0, 0.1, 3.0, 9.0)
    yield topics.PLAN, msgs.Plan(
        stamped, odometer=20 * (now + ahead), curvature=np.full(5, 0.002), times=ahead,
        accel=np.zeros(5), limits=msgs.Limits(3.0, 5.0, 2.0, 3.5, 9.0),
    )  # fmt: skip
    yield topics.STATUS, msgs.DriveStatus(stamped, msgs.DriveStatus.ENGAGED)


def spoiled(message, chance):
    """Return a copy with one field wrong. A plan's limits have a test of their own."""
    names = [f.name for f in dataclasses.fields(message) if f.name not in ("limits", "steering")]
    value = getattr(message, name := chance.choice([n for n in names if n != "max_steering_angle"]))
    if isinstance(value, bool):
        value = not value
    elif isinstance(value, float):
        value = chance.choice(ODD)
    elif isinstance(value, np.ndarray):
        value = np.array(chance.choices(ODD[:7], k=chance.choice([0, 1, 5, 5, 5])))
    elif isinstance(value, int):
        value = chance.choice([0, 1, 2, 255])
    elif isinstance(value, msgs.Header):
        value = header(chance.choice([0.0, 1e9]), "")
    elif isinstance(value, msgs.Gearbox):
        value = msgs.Gearbox(chance.randrange(5))
    return dataclasses.replace(message, **{name: value})


@pytest.fixture
def run(wired):
    """Return the commands of a drive in which each message passes through `change`."""

    def drive(ticks, change, steering=msgs.VehicleInfo.STEER_ANGLE):
        controller = Controller()
        commands = wired(controller)[topics.CONTROL]
        for tick in range(ticks):
            now = 100 + tick / 100
            controller.steady = lambda now=now: now
            for topic, message in honest(now, steering):
                # The torque law is designed anew for each car, which takes a while.
                if topic is topics.VEHICLE_INFO and tick and (steering or tick % 50):
                    continue
                if message := change(tick, message):
                    controller.receive(now, topic, message, is_finite(message))
            controller.control(now)
        return commands

    return drive


def assert_within_limits(commands):
    for command in commands:
        assert is_finite(command)
        assert abs(command.steering_angle) <= LOCK and abs(command.steering_torque) <= 1
        assert 0 <= command.throttle <= 1 and 0 <= command.brake <= 1
        assert command.throttle * command.brake == 0
        assert -9.0 <= command.accel <= 2.0
        assert abs(command.curvature) <= 3.0 / 2.0**2  # the limit, at a crawl


@pytest.mark.parametrize("steering", [msgs.VehicleInfo.STEER_ANGLE, msgs.VehicleInfo.STEER_TORQUE])
def test_no_message_gives_a_command_outside_the_limits(run, steering):
    chance = random.Random(steering)

    def change(tick, message):
        if isinstance(message, msgs.DriveStatus) and tick % 20 < 2:  # so that it engages again
            return dataclasses.replace(message, state=2 * (tick % 2) * chance.randrange(2))
        for _ in range(chance.choice([0, 0, 1, 3]) if tick else 0):
            message = spoiled(message, chance)
        return message

    commands = run(5000, change, steering)
    assert_within_limits(commands)
    assert all(sum(command.mode == mode for command in commands) > 100 for mode in (0, 1, 2))


@pytest.mark.parametrize("value", [0.0, -3.0, 1e3])
@pytest.mark.parametrize("limit", ["lateral_accel", "lateral_jerk", "accel", "emergency_decel"])
def test_a_plan_with_impossible_limits_counts_as_no_plan(run, limit, value):
    def change(tick, message):
        if tick > 10 and isinstance(message, msgs.Plan):
            setattr(message.limits, limit, value)
            message.accel, message.curvature = np.full(5, 99.0), np.full(5, 0.5)
        return message

    commands = run(50, change)
    assert_within_limits(commands)
    assert (commands[10].mode, commands[-1].mode) == (commands[0].DRIVE, commands[0].STOP)
    assert commands[-1].curvature < 0.01


@pytest.mark.parametrize("kind", [msgs.CarState, msgs.Motion, msgs.Plan, msgs.DriveStatus])
def test_an_input_that_keeps_its_old_stamp_ends_the_drive(run, kind):
    def change(tick, message):
        if tick > 10 and isinstance(message, kind):
            message.header = header(100.1, "")
        return message

    assert 10 < sum(command.mode == command.DRIVE for command in run(100, change)) <= 47
