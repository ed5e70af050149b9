"""What the mod and the bridge measure of a car: its geometry, its rack and its motion."""

import dataclasses
import json
import math

import pytest

from beampilot_core import topics


@pytest.mark.parametrize("wheel_angle", [0.05, -0.3, 0.55])
def test_a_progressive_rack_reaches_the_angle_that_is_asked(make_rig, wheel_angle):
    rig = make_rig().drive(steering_angle=15 * wheel_angle, brake=0.3).run(1.6)
    assert rig.car.rack.wheel_angle == pytest.approx(wheel_angle, abs=1e-3)
    assert rig.state.steering_angle == pytest.approx(15 * wheel_angle, abs=0.02)


def test_the_imu_has_ros_signs_in_a_left_bend(make_rig):
    rig = make_rig(speed=15).drive(steering_angle=0.5, throttle=0.4).run(1.5)
    imu, chassis = rig.heard[topics.IMU][-20:], rig.car.chassis
    assert chassis.yaw_rate > 0.1
    assert imu[-1].angular_velocity.z == pytest.approx(chassis.yaw_rate, abs=0.003)
    force = [sum(getattr(each.linear_acceleration, axis) for each in imu) / 20 for axis in "xyz"]
    assert force == pytest.approx([chassis.accel, chassis.side_accel, 9.81], abs=0.2)
    assert rig.state.speed == pytest.approx(chassis.speed, abs=0.03)


@pytest.mark.parametrize(
    ("vehicle", "sizes"),
    [("sedan", (4.7, 1.85, 2.75, 1.35, 15.0)), ("bus", (11.0, 2.5, 5.6, 2.6, 20.0))],
)
def test_the_geometry_is_measured_from_the_nodes(make_rig, vehicle, sizes):
    rig = make_rig(vehicle=vehicle)
    (info,) = rig.heard[topics.VEHICLE_INFO]
    found = (info.length, info.width, info.wheelbase, info.rear_axle, info.steer_ratio)
    assert found == pytest.approx(sizes, abs=1e-3)
    facts, spec = rig.bridge.health(rig.now).values, rig.car.spec
    ahead = spec.cg_to_rear - spec.rear_axle
    assert facts["mass"] == f"{spec.mass:.0f} kg, {ahead:+.2f} m from the middle"
    assert facts["yaw inertia"] == f"{spec.yaw_inertia:.0f} kg m^2"


def test_an_unknown_rack_is_swept_once_at_rest_and_remembered(make_rig, tmp_path):
    unknown = {"rack_known": False, "racks": str(tmp_path / "racks.json")}
    rig = make_rig(bridge=unknown).run(2.5)
    assert rig.car.rack.wheel_angle > 0.05
    rig.game.player.player_input("throttle", 0.06)  # any touch ends it
    assert rig.run(0.05).game.player.held == []
    rig.game.player.player_input("throttle", 0.0)
    rig.run(9.0)
    guessed, measured = rig.heard[topics.VEHICLE_INFO]
    assert guessed.steer_ratio != pytest.approx(15.0, rel=0.1)
    assert measured.steer_ratio == pytest.approx(15.0, rel=0.01)
    assert measured.max_steering_angle == pytest.approx(0.6 * 15.0, rel=0.01)
    assert list(json.loads((tmp_path / "racks.json").read_text())["racks"]) == [
        "sedan, 413 degrees"
    ]
    assert (rig.game.player.held, rig.car.body.x) == ([], pytest.approx(0, abs=0.05))

    again = make_rig(bridge=unknown).run(2.5)
    assert again.car.rack.wheel_angle == 0
    assert again.heard[topics.VEHICLE_INFO][0].steer_ratio == measured.steer_ratio


@pytest.mark.parametrize(("speed", "allowed"), [(0, False), (5, True)])
def test_there_is_no_sweep_unless_allowed_and_at_rest(make_rig, speed, allowed):
    rig = make_rig(speed, bridge={"rack_known": False, "steering_sweep": allowed}).run(2.5)
    assert rig.car.rack.wheel_angle == 0


@pytest.mark.parametrize("sign", [1, -1])
def test_steering_that_goes_the_wrong_way_is_found_before_engaging(make_rig, sign):
    rig = make_rig(speed=8)
    car = rig.bench.change_vehicle(dataclasses.replace(rig.bench.build, steering_sign=sign))
    car.player_input("steering", -0.1, "wheel")
    rig.run(1.2)
    assert math.copysign(1, rig.car.chassis.yaw_rate) == sign
    assert rig.gates == ["steering_reversed"] * (sign < 0)


def test_what_has_no_axles_is_refused(make_rig):
    rig = make_rig()
    spec = dataclasses.replace(rig.car.spec, cg_to_front=0.0, cg_to_rear=0.0)
    rig.game.spawn(dataclasses.replace(rig.bench.build, model="cones", spec=spec), rig.car.body)
    assert rig.run(0.2).gates == ["not_a_car"]
    assert [info.name for info in rig.heard[topics.VEHICLE_INFO]] == ["sedan"]
