import dataclasses
import math

import numpy as np
import pytest
from scipy.integrate import odeint
from vehiclemodels.init_std import init_std
from vehiclemodels.parameters_vehicle2 import parameters_vehicle2
from vehiclemodels.vehicle_dynamics_st import vehicle_dynamics_st
from vehiclemodels.vehicle_dynamics_std import vehicle_dynamics_std

from beampilot_core import msgs
from beampilot_simulator.actuators import AngleRack, Pedals, TorqueRack
from beampilot_simulator.dynamics import Chassis
from beampilot_simulator.vehicles import VEHICLES

DT, G = 0.01, 9.81
SEDAN = VEHICLES["sedan"]


def hold(chassis, seconds, wheel_angle=0.0, drive=0.0, brake=0.0, **road):
    for _ in range(round(seconds / DT)):
        chassis.step(DT, wheel_angle, drive, brake, **road)
    return chassis


def as_spec(car):
    """CommonRoad's cars have rigid linkages, so an axle is as stiff as its tyres."""
    stiffness = -car.tire.p_ky1
    return dataclasses.replace(
        SEDAN, mass=car.m, yaw_inertia=car.I_z, cg_to_front=car.a, cg_to_rear=car.b,
        cg_height=car.h_s, front_stiffness=stiffness, rear_stiffness=stiffness, drag_area=0.0,
        tyre_stiffness=stiffness,
    )  # fmt: skip


@pytest.mark.parametrize(
    ("speed", "amplitude", "accel"),
    [(8.0, 0.08, 0.0), (20.0, 0.015, 0.0), (30.0, 0.006, 0.0), (25.0, 0.01, -2.0), (10, 0.02, 1.5)],
)
def test_a_slalom_matches_commonroads_single_track_model(speed, amplitude, accel):
    car = parameters_vehicle2()  # a BMW 320i
    spec = as_spec(car)
    times, rate = np.arange(0, 6, DT), 2.0

    def derivative(state, time):
        return vehicle_dynamics_st(state, [amplitude * rate * math.cos(rate * time), accel], car)

    theirs = odeint(derivative, [0, 0, 0, speed, 0, 0, 0], times)
    chassis, ours = Chassis(spec, car.tire.p_dy1, speed), []
    for time in times:
        ours.append((chassis.x, chassis.y, chassis.yaw_rate, chassis.side_speed / chassis.speed))
        # Their model has no losses, so a driver makes up for ours.
        push = accel + 0.012 * G + 20 * (speed + accel * time - chassis.speed)
        chassis.step(DT, amplitude * math.sin(rate * (time + DT / 2)), max(push, 0), max(-push, 0))
    x, y, yaw_rate, slip = np.transpose(ours)
    assert abs(yaw_rate - theirs[:, 5]).max() < 0.03 * abs(theirs[:, 5]).max()
    assert abs(slip - theirs[:, 6]).max() < 0.001
    assert np.hypot(x - theirs[:, 0], y - theirs[:, 1]).max() < 0.15


@pytest.mark.parametrize(("speed", "decel"), [(30, 3), (30, 6), (30, 8), (55, 3), (55, 6), (55, 8)])
def test_braking_magnifies_a_yaw_as_in_commonroads_drift_model(speed, decel):
    """That model has combined slip and spinning wheels, but neither ABS nor stability control."""
    car, angle, seconds = parameters_vehicle2(), 0.0002, 0.8
    car.longitudinal.v_max = 100.0
    # Brake-force distribution, as ours has: its fixed split would all but lock the rear wheels.
    car.T_sb = max(car.T_sb, (G * car.b + decel * car.h_s) / (G * (car.a + car.b)))

    def yaw_rate(steered, accel):
        start = init_std([0, 0, steered, speed, 0, 0, 0], car)
        times = np.linspace(0, seconds, 81)
        states = odeint(lambda x, _: vehicle_dynamics_std(list(x), [0, accel], car), start, times)
        return states[-1, 5]

    def theirs(accel):  # its tyres pull to one side under braking, which this cancels
        return (yaw_rate(angle, accel) - yaw_rate(-angle, accel)) / 2

    chassis = Chassis(as_spec(car), car.tire.p_dy1, speed)
    hold(chassis, seconds, angle, brake=decel - 0.012 * G)
    assert chassis.yaw_rate == pytest.approx(theirs(-decel), rel=0.12)
    assert chassis.yaw_rate > 1.4 * theirs(0.0)


def test_load_stiffens_the_tyres_but_not_what_holds_them():
    """Bundorf's cornering compliances add up, and only the tyres' share goes with the load."""
    speed, decel, angle = 15.0, 6.0, 0.002
    chassis = Chassis(dataclasses.replace(SEDAN, drag_area=0.0), 1.0)
    for _ in range(300):
        chassis.speed = speed
        chassis.step(DT, angle, 0.0, decel - 0.012 * G)
    front_load, rear_load = 1 + decel * 0.55 / (G * 1.55), 1 - decel * 0.55 / (G * 1.2)
    front = 1 / 11.5 + (1 / front_load - 1) / 21.92
    rear = 1 / 17.0 + (1 / rear_load - 1) / 21.92
    curvature = angle / (2.75 + (front - rear) / G * speed**2)
    assert chassis.yaw_rate == pytest.approx(curvature * speed, rel=0.01)


def test_the_tyres_give_no_more_than_the_grip():
    chassis, peak = Chassis(SEDAN, 0.7, 25.0), 0.0
    for tick in range(300):
        chassis.step(DT, 0.3 * tick / 300, 0.5, 0.0)
        peak = max(peak, chassis.side_accel)
    assert 0.55 * G < peak <= 0.7 * G


def test_coasting_follows_drag_rolling_resistance_and_grade():
    chassis = hold(Chassis(SEDAN, 1.0, 30.0), DT, grade=0.05)
    drag = 0.5 * 1.2 * 0.65 * 30**2 / 1500
    assert chassis.accel == pytest.approx(-(drag + 0.012 * G + G * math.sin(0.05)))


def test_a_car_drifts_down_a_bank():
    assert hold(Chassis(SEDAN, 1.0, 20.0), 3, drive=0.25, bank=0.05).y > 0.3


def test_brakes_hold_a_car_on_a_hill_and_never_reverse_it():
    assert hold(Chassis(SEDAN, 1.0, 3.0), 3, wheel_angle=0.4, brake=4.0, grade=0.1).speed == 0.0
    assert hold(Chassis(SEDAN, 1.0, 0.0), 1, grade=0.1).speed < -0.5


def test_at_walking_pace_the_car_turns_as_geometry_says():
    chassis = hold(Chassis(SEDAN, 1.0, 1.0), 2, wheel_angle=0.5, drive=0.13)
    assert chassis.yaw_rate / chassis.speed == pytest.approx(math.tan(0.5) / 2.75, rel=0.01)


def step_response(rack, command, speed=15.0):
    angles = []
    for _ in range(500):
        rack.follow(command, speed, 0.0)
        angles.append(rack.wheel_angle)
    return np.array(angles)


@pytest.mark.parametrize("lag", [0.1, 0.25, 0.45])
def test_the_steering_lag_is_the_mean_delay(lag):
    angles = step_response(AngleRack(SEDAN, 15.0, lag), msgs.ControlCommand(steering_angle=0.15))
    assert angles[-1] == pytest.approx(0.01)
    assert (1 - angles / 0.01).sum() * DT == pytest.approx(lag, abs=DT)


def test_the_rack_has_a_top_speed_and_stops():
    angles = step_response(AngleRack(SEDAN, 15.0, 0.1), msgs.ControlCommand(steering_angle=50.0))
    assert np.diff(angles).max() == pytest.approx(0.6 * DT)
    assert angles.max() == pytest.approx(0.6)


def test_the_k7s_rack_gives_the_identified_acceleration_less_friction():
    k7 = VEHICLES["k7"]
    rack = TorqueRack(k7, k7.steer_ratio, k7.steer_lag)
    angle = step_response(rack, msgs.ControlCommand(steering_torque=0.4))[-1]
    chassis = hold(Chassis(k7, 1.0, 15.0), 2, angle, drive=0.19)
    assert chassis.side_accel == pytest.approx(2.75 * 1.04 * (0.4 - 0.08), rel=0.03)


def test_power_limits_acceleration_at_speed():
    pedals = Pedals(SEDAN)
    for _ in range(300):
        pedals.press(1.0, 0.0, 40.0)
    assert pedals.drive == pytest.approx(120e3 / (1500 * 40), rel=1e-3)
