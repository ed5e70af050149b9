"""Emergency braking while a person drives, and driving within the road's grip."""

import dataclasses

import pytest

from beampilot_core import msgs, topics
from beampilot_simulator import robot_driver

TWO_WAY = {"lanes": 1, "oncoming_lanes": 1}


def by_robot(make_drive, speed, actors, duration=8, **keys):
    ego = {"speed": speed, "driven_by": "robot"}
    return make_drive(duration=duration, ego=ego, actors=actors, **keys)


def crossing(kind, speed, ours, side=-1, time=4):
    start = {"gap": ours * time, "offset": side * speed * time}
    return {"kind": kind, "heading_deg": -90 * side, "speed": speed, **start}


@pytest.mark.parametrize(
    ("speed", "actor"),
    [
        (3, {"gap": 12}),
        (22, {"gap": 90, "offset": 1.2}),
        (25, {"kind": "motorbike", "gap": 50, "speed": 10}),
        (14, {"gap": 14, "speed": 14, "actions": [{"at": 2, "speed": 0, "accel": 6}]}),
        (14, crossing("pedestrian", 1.4, 14)),
        (14, crossing("cyclist", 5, 14, side=1)),
        (10, crossing("car", 12, 10)),
    ],
)
def test_it_brakes_late_but_in_time(make_drive, speed, actor):
    drive = by_robot(make_drive, speed, [actor])
    summary = drive.run()
    assert (summary["collisions"], summary["disengagements"]) == (0, 0)
    assert drive.alerts["emergency_braking"] > 1.5
    if "heading_deg" not in actor:  # one that crosses may yet stop, until the last moment
        assert drive.alerts["collision_warning"] < drive.alerts["emergency_braking"]


def test_a_head_on_crash_is_made_at_least_20_km_h_slower(make_drive):
    wrong_way = {"lane": 1, "offset": -3.6, "gap": 150, "speed": 19}
    (hit,) = by_robot(make_drive, 19, [wrong_way], road=TWO_WAY).run()["collision_log"]
    assert hit["impact_speed"] < 19 - 20 / 3.6


@pytest.mark.parametrize(
    "actor",
    [
        crossing("pedestrian", 1.4, 14) | {"actions": [{"at": 2.1, "speed": 0, "accel": 2}]},
        crossing("car", 10, 14) | {"actions": [{"at": 1.6, "speed": 0, "accel": 3}]},
        crossing("cyclist", 5, 14, time=4) | {"offset": -11},
        {"kind": "lorry", "gap": 60, "offset": -2.5},
        {"lane": 1, "gap": 150, "speed": 20, "offset": -0.7},
    ],
)
def test_it_leaves_alone_what_stops_short_or_will_be_missed(make_drive, actor):
    summary = by_robot(make_drive, 14, [actor], road=TWO_WAY).run()
    assert (summary["collisions"], summary["emergency_brakings"]) == (0, 0)


def test_a_car_that_stands_straight_ahead_beyond_a_bend_is_no_threat(make_drive):
    road = {"segments": [{"length": 80}, {"length": 300, "radius": 90, "transition": 20}]}
    parked = [{"gap": gap, "offset": -2.6} for gap in (95, 105, 115)]
    summary = by_robot(make_drive, 16, parked, road=road).run()
    assert (summary["collisions"], summary["emergency_brakings"]) == (0, 0)


@pytest.mark.parametrize(
    ("speed", "radius", "offset"), [(36, 0, -0.9), (22, 250, 0.9), (22, 250, -0.5), (22, -250, 0)]
)
def test_it_brakes_once_and_in_time_for_part_of_a_stopped_car(make_drive, speed, radius, offset):
    road = TWO_WAY | {"segments": [{"length": 900} | ({"radius": radius} if radius else {})]}
    stopped = {"gap": 5 * speed, "offset": offset}
    summary = by_robot(make_drive, speed, [stopped], road=road).run()
    assert (summary["collisions"], summary["emergency_brakings"]) == (0, 1)
    assert summary["lateral_accel_max"] < 1.5 * speed**2 / 250


@pytest.mark.parametrize("radius", [-330, 330])
def test_a_driver_who_weaves_within_the_lane_is_left_alone(make_drive, monkeypatch, radius):
    monkeypatch.setattr(robot_driver, "ANTICIPATION", 0.0)
    bends = [{"length": 110, "radius": side * radius, "transition": 30} for side in (1, -1, 1)]
    road = TWO_WAY | {"lane_width": 3.3, "segments": [{"length": 60}, *bends, {"length": 200}]}
    parked = [{"gap": gap, "offset": -2.9} for gap in range(100, 420, 20)]
    oncoming = [{"lane": 1, "gap": gap, "speed": 25} for gap in range(200, 800, 60)]
    summary = by_robot(make_drive, 28, parked + oncoming, duration=14, road=road).run()
    assert summary["lateral_accel_max"] > 1.3 * 28**2 / 330
    assert (summary["collisions"], summary["emergency_brakings"]) == (0, 0)


@pytest.mark.parametrize("way_out", [{"accelerate": True}, {"grab_wheel": 1.5}])
def test_it_yields_to_a_kick_down_or_a_swerve(make_drive, way_out):
    drive = by_robot(make_drive, 20, [{"gap": 100}], duration=3.9, events=[{"at": 3.2, **way_out}])
    commands = drive.log(topics.CONTROL)
    drive.run()
    assert any(command.emergency_brake for now, command in commands if now < 3.2)
    assert not any(command.emergency_brake for now, command in commands if now > 3.45)


def test_a_backend_that_does_not_allow_it_gets_only_the_warning(make_drive):
    drive = by_robot(make_drive, 14, [{"gap": 50}])
    drive.intercept(topics.VEHICLE_INFO, lambda i: dataclasses.replace(i, brakes_for_driver=False))
    summary = drive.run()
    assert (summary["collisions"], summary["emergency_brakings"]) == (1, 0)
    assert "collision_warning" in drive.alerts and "emergency_braking" not in drive.alerts


def test_a_bridge_that_the_radar_sees_is_driven_under(make_drive):
    bridge = {"gap": 200, "above": 4.3, "width": 30, "length": 10}
    drive = make_drive(duration=8, ego={"speed": 33, "set_speed": 33}, obstacles=[bridge])
    scans = drive.log(topics.RADAR)
    assert drive.lead_only().run()["decel_max"] < 1.0
    assert any(scan.tracks for _, scan in scans)


@pytest.mark.parametrize("offset", [-3, 0, 1.8])
def test_the_radar_alone_stops_the_car_for_a_lorry_across_the_road(make_drive, offset):
    lorry = {"kind": "lorry", "gap": 90, "offset": offset, "heading_deg": 90}
    drive = make_drive(duration=12, ego={"speed": 18, "set_speed": 18}, actors=[lorry])
    assert drive.lead_only().run()["collisions"] == 0


def test_a_car_that_comes_in_too_late_to_stay_behind_is_passed(make_drive):
    van = {"kind": "van", "lane": 1, "gap": 34, "speed": 18}
    van["actions"] = [{"at": 2, "lane": 0, "over": 5.5}]
    drive = make_drive(duration=7, weather="rain", ego={"speed": 29, "set_speed": 29}, actors=[van])
    assert drive.run()["collisions"] == 0


def test_wheels_that_spin_on_snow_slow_the_car_for_the_next_bend(make_drive):
    road = {"friction": 0.15, "segments": [{"length": 250}, {"length": 300, "radius": 120}]}
    drive = make_drive(duration=36, road=road, ego={"speed": 5, "set_speed": 20})
    summary = drive.run()
    assert "slippery_road" in drive.alerts and summary["distance"] > 330
    assert (summary["lane_departures"], summary["disengagements"]) == (0, 0)


def test_hard_braking_in_rain_is_no_sign_of_ice(make_drive):
    drive = make_drive(duration=6, weather="rain", ego={"speed": 20}, actors=[{"gap": 45}])
    states = drive.log(topics.CAR_STATE)
    drive.run()
    assert any(state.slipping for _, state in states) and "slippery_road" not in drive.alerts


@pytest.mark.parametrize("driven_by", ["stack", "robot"])
def test_ice_that_has_ended_takes_nothing_from_emergency_braking(make_drive, driven_by):
    road = {"segments": [{"length": 25, "friction": 0.1}, {"length": 900}]}
    walker = {"kind": "pedestrian", "gap": 110, "offset": -3.5, "heading_deg": 90, "speed": 1.6}
    ego, events = (
        {"speed": 12, "set_speed": 20, "driven_by": driven_by},
        [{"at": 0.2, "set_speed": 15}],
    )
    actors = [walker | {"start_within": 28}]
    drive = make_drive(duration=12, road=road, ego=ego, actors=actors, events=events)
    summary = drive.run()
    assert "slippery_road" in drive.alerts
    assert summary["collisions"] == 0 and summary["distance"] > 90


@pytest.mark.parametrize("via", ["", "beamng"])
def test_the_car_is_stopped_once_and_held_for_as_long_as_the_accelerator_is(make_drive, via):
    if via:
        pytest.importorskip("lupa")
    drive = make_drive(
        duration=9,
        via=via,
        settings=["udp_bridge.emergency_braking=true"] * bool(via),
        ego={"speed": 10, "set_speed": 10},
        actors=[{"kind": "pedestrian", "gap": 55}],
        events=[{"at": 1.2, "cancel": True}, {"at": 1.3, "accelerate": 0.5}],
    )
    summary = drive.run()
    assert (summary["collisions"], summary["emergency_brakings"]) == (0, 1)
    assert summary["final_speed"] < 0.1 and summary["min_gap"] > 0.5


def test_after_such_a_stop_the_driver_can_back_away(make_drive):
    events = [{"at": 5, "accelerate": 0.3}]
    drive = by_robot(make_drive, 10, [{"gap": 25}], duration=7, events=events)
    car = drive.simulator.car
    drive.run_with({4.9: lambda: setattr(car, "gearbox", msgs.Gearbox(msgs.Gearbox.REVERSE))})
    assert "emergency_braking" in drive.alerts and car.body.speed < -1
