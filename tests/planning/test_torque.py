"""The torque controller and its learner, steering the simulator's K7."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
import pytest

from beampilot_core import msgs
from beampilot_planning.torque import K7, Rack, TorqueController, TorqueLearner
from beampilot_simulator.actuators import TorqueRack
from beampilot_simulator.delay import Delay
from beampilot_simulator.dynamics import Chassis
from beampilot_simulator.vehicles import VEHICLES

TICK = 0.01
GAIN, FRICTION, LAG = 2.75 * 1.04, 0.08, 0.53  # of the simulated car
TRUE_RACK = Rack(GAIN, FRICTION, LAG)
SPEEDS = (3.0, 8.0, 17.0, 35.0)


class Trace(NamedTuple):
    wanted: np.ndarray
    actual: np.ndarray
    torque: np.ndarray

    def since(self, time):
        return Trace(*(series[round(time / TICK) :] for series in self))


def drive(road, speed, duration, told=TRUE_RACK, *, dead_time=0.0, bank=0.0, learner=None):
    """Follow `road`, a lateral acceleration against time, with a noisy and late gyro."""
    spec = VEHICLES["k7"]
    rack, car = TorqueRack(spec, spec.steer_ratio, 0.375 + dead_time), Chassis(spec, 1.0, speed)
    rack.FRICTION = FRICTION
    controller, gyro, command = TorqueController(TICK), Delay(0.02, 0.0), msgs.ControlCommand()
    times = np.arange(0.0, duration, TICK)
    requests = road(times[:, None] + controller.preview_times)
    noise = np.random.default_rng(1).normal(0.0, 0.002, len(times)).tolist()
    bank_accel, rows = 9.81 * math.sin(bank), []
    for tick, wanted in enumerate(requests):
        measured = speed * (gyro(car.yaw_rate) + noise[tick])
        if learner and tick % 5 == 0:
            learner.update(5 * TICK, rack.torque, measured, bank_accel, speed, told.lag)
            told = Rack(learner.gain, learner.friction, told.lag)
        command.steering_torque = controller.update(
            wanted, measured, speed, bank_accel, rack.torque, told
        )
        rows.append((wanted[0], speed * car.yaw_rate, command.steering_torque))
        rack.follow(command, speed, bank)
        car.speed = speed
        car.step(TICK, rack.wheel_angle, 0.0, 0.0, bank)
    return Trace(*np.transpose(rows))


def winding(speed):
    """Bends every few seconds, as tight as 25 m and as hard as the rack can hold with ease."""
    peak = float(np.interp(speed, (3, 8, 21), (0.36, 0.55, 1.5)))
    return lambda t: (
        peak * np.minimum(t / 3, 1) * (0.7 * np.sin(0.5 * t) + 0.3 * np.sin(1.1 * t + 1))
    )


def straight(times):
    return np.zeros_like(times)


@pytest.mark.parametrize("speed", SPEEDS)
@pytest.mark.parametrize(
    ("gain_error", "dead_time"), [(1.0, 0.0), (0.7, 0.0), (1.3, 0.0), (1.3, 0.125)]
)
def test_a_winding_road_is_followed(speed, gain_error, dead_time, request):
    if (speed, gain_error) == (3.0, 0.7):
        reason = "0.98: the bend takes little more torque than friction does, and the rack sticks"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    told = Rack(GAIN / gain_error, 0.1, LAG)
    trace = drive(winding(speed), speed, 20.0, told, dead_time=dead_time)
    assert np.corrcoef(trace.wanted, trace.actual)[0, 1] >= 0.99
    assert trace.actual.std() == pytest.approx(trace.wanted.std(), rel=0.1)


def test_a_long_lag_is_met_with_preview_once_it_is_known():
    trace = drive(winding(17.0), 17.0, 20.0, Rack(GAIN, FRICTION, LAG + 0.5), dead_time=0.5)
    assert np.corrcoef(trace.wanted, trace.actual)[0, 1] >= 0.99


@pytest.mark.parametrize("speed", SPEEDS)
@pytest.mark.parametrize("friction", [0.04, 0.1, 0.16])
def test_a_swerve_that_outruns_the_rack_leaves_no_limit_cycle(speed, friction):
    peak = min(speed**2 / 15, 2.5)
    told = Rack(GAIN / 1.3, friction, LAG)
    trace = drive(lambda t: peak * ((t > 1) & (t < 3)), speed, 14.0, told, dead_time=0.125)
    assert np.abs(trace.since(9.0).actual).max() < 0.1


def test_offsetting_friction_cuts_the_error():
    with_offset = drive(winding(17.0), 17.0, 15.0)
    without = drive(winding(17.0), 17.0, 15.0, Rack(GAIN, 0.0, LAG))
    assert np.std(with_offset.actual - with_offset.wanted) < 0.6 * np.std(
        without.actual - without.wanted
    )


def test_torque_keeps_to_the_k7s_limits_and_does_not_wind_up():
    # At 8 m/s full torque holds about 1 m/s^2.
    trace = drive(lambda t: 3.0 * (t < 8), 8.0, 14.0)
    assert trace.torque.max() == 1.0
    assert np.diff(np.abs(trace.torque)).max() <= 3 / 384 + 1e-9
    assert np.abs(np.diff(trace.torque)).max() <= 7 / 384 + 1e-9
    assert np.abs(trace.since(9.5).actual).max() < 0.1


def test_torque_stays_near_what_a_car_that_holds_it_back_applies():
    controller = TorqueController(TICK)
    wanted = np.full(len(controller.preview_times), 2.0)
    torques = [controller.update(wanted, 0.0, 20.0, 0.0, 0.0, TRUE_RACK) for _ in range(300)]
    assert 0.0 < max(torques) < 0.05


def test_a_banked_straight_is_held():
    trace = drive(straight, 25.0, 10.0, bank=math.radians(4))
    assert np.abs(trace.since(5.0).actual).max() < 0.05


def test_bank_is_offset_before_it_shows_in_the_yaw_rate():
    controller = TorqueController(TICK, dataclasses.replace(K7, rise_rate=1e3, report_delay=0.0))
    level = np.zeros(len(controller.preview_times))
    torque = controller.update(level, 0.0, 15.0, 0.5, 0.0, Rack(2.5, 0.1, LAG))
    assert torque == pytest.approx(-0.2)


def test_engaging_in_a_bend_carries_on_from_the_torque_that_holds_it():
    controller = TorqueController(TICK)
    wanted = np.ones(len(controller.preview_times))
    controller.update(-3 * wanted, 2.0, 15.0, 0.0, 0.0, TRUE_RACK)
    controller.reset(1.0, 0.4)
    torques = [
        controller.update(wanted, 1.0, 15.0, 0.0, 0.4, Rack(2.5, 0.1, LAG)) for _ in range(3)
    ]
    assert torques == pytest.approx([0.4] * 3)


@pytest.mark.parametrize("lag", [0.0, 5.0])
def test_standing_still_with_any_lag_gives_a_torque(lag):
    controller = TorqueController(TICK)
    wanted = np.zeros(len(controller.preview_times))
    assert controller.update(wanted, 0.0, 0.0, 0.0, 0.0, Rack(GAIN, FRICTION, lag)) == 0.0


def test_the_k7s_response_has_the_mean_delay_that_it_is_asked_for():
    times = np.arange(0.0, 6.0, 0.001)
    for lag in (0.3, 0.485, 0.9):
        assert np.sum(1.0 - K7.response(times, lag)) * 0.001 == pytest.approx(lag, abs=0.002)


@pytest.mark.parametrize(("speed", "gain", "friction"), [(17.0, 2.2, 0.13), (30.0, 3.7, 0.05)])
def test_the_learner_finds_the_rack_in_closed_loop(speed, gain, friction):
    learner = TorqueLearner(gain, friction)
    drive(winding(speed), speed, 60.0, learner=learner)
    assert learner.gain == pytest.approx(GAIN, rel=0.05)
    assert learner.friction == pytest.approx(FRICTION, abs=0.015)


def test_the_learner_keeps_restored_values_on_a_straight_road():
    learner = TorqueLearner(2.2, 0.1)
    learner.gain, learner.friction = 2.5, 0.09
    drive(straight, 30.0, 120.0, learner=learner)
    assert (learner.gain, learner.friction) == (2.5, 0.09)


def weave(learner, gain, friction, speed=15.0, dt=0.05):
    for time in np.arange(0.0, 60.0, 0.05):
        torque = 0.3 * math.sin(0.5 * time) + friction * np.sign(math.cos(0.5 * time))
        learner.update(dt, torque, gain * 0.3 * math.sin(0.5 * (time - LAG)), 0.0, speed, LAG)
    return learner.gain, learner.friction


def test_the_learner_stays_within_bounds():
    assert weave(TorqueLearner(2.0, 0.1), gain=4.0, friction=0.1)[0] == pytest.approx(3.2)
    assert weave(TorqueLearner(2.0, 0.1), gain=1.0, friction=0.1)[0] == pytest.approx(1.2)
    assert weave(TorqueLearner(2.0, 0.1), gain=2.0, friction=0.4)[1] == pytest.approx(0.2)
    assert weave(TorqueLearner(2.0, 0.1), gain=2.0, friction=-0.1)[1] == pytest.approx(0.025)


@pytest.mark.parametrize("condition", [{"speed": 6.0}, {"dt": 1.0}, {"dt": math.inf}, {"dt": 0.0}])
def test_the_learner_ignores_slow_driving_and_broken_up_samples(condition):
    assert weave(TorqueLearner(2.0, 0.1), gain=3.0, friction=0.05, **condition) == (2.0, 0.1)
