import dataclasses
import math

import pytest

from beampilot_core import msgs, topics
from beampilot_core.msgs import DriveStatus
from beampilot_core.stamps import header, seconds

BEND = {"segments": [{"length": 30}, {"length": 900, "radius": -300, "transition": 60}]}
CRUISE = {"speed": 20, "set_speed": 20}
TRIGGER = msgs.TriggerRequest()


def spoil(drive, topic, since, **fields):
    drive.intercept(topic, lambda m: dataclasses.replace(m, **fields) if drive.now >= since else m)


def assert_stopped_in_lane(summary):
    assert (summary["final_speed"], summary["lane_departures"]) == (0.0, 0)
    assert summary["decel_max"] < 4.0
    assert summary["disengagements"] == 1


@pytest.mark.parametrize(
    "node", ["model", "planner", "controller", "pose_filter", "tracker", "learner"]
)
def test_a_node_that_freezes_in_a_bend_is_named_and_the_car_stops_in_lane(make_drive, node):
    drive = make_drive(duration=20, road=BEND, ego=CRUISE, events=[{"at": 10, "stall": node}])
    assert_stopped_in_lane(drive.run())
    assert 10 < drive.alerts[f"{node}_stale"] <= 10.5
    assert drive.status.state == DriveStatus.STOPPING
    assert drive.status.alerts[0].name == f"{node}_stale"


def test_the_controller_stops_the_car_if_the_supervisor_freezes(make_drive):
    drive = make_drive(
        duration=20, road=BEND, ego=CRUISE, events=[{"at": 10, "stall": "supervisor"}]
    )
    notices = drive.log(topics.NOTICES)
    assert_stopped_in_lane(drive.run())
    assert 10 < notices[0][0] <= 10.5
    assert notices[0][1].alerts[0].name == "supervisor_stale"


@pytest.mark.parametrize(
    ("topic", "fields", "alert"),
    [
        (topics.IMU, {"angular_velocity": msgs.Vector3(z=math.nan)}, "pose_filter_stale"),
        (topics.CAR_STATE, {"speed": math.inf}, "vehicle_not_finite"),
        (topics.CONTROL, {"steering_angle": math.nan}, "controller_not_finite"),
        (topics.PLAN, {"solved": False}, "solve_failed"),
    ],
)
def test_bad_numbers_never_reach_the_wheel(make_drive, topic, fields, alert):
    drive = make_drive(duration=20, road=BEND, ego=CRUISE)
    spoil(drive, topic, 10, **fields)
    assert_stopped_in_lane(drive.run())
    assert drive.alerts[alert] <= 10.5


def test_nothing_engages_again_by_itself(make_drive):
    drive = make_drive(duration=12, ego=CRUISE)
    drive.intercept(topics.MODEL, lambda model: None if 2 < drive.now < 3 else model)
    assert drive.run()["final_speed"] == 0.0
    assert (drive.status.state, drive.status.gates) == (DriveStatus.STOPPING, [])


def test_the_driver_can_engage_again_once_the_fault_has_gone(make_drive):
    drive = make_drive(duration=16, ego=CRUISE, events=[{"at": 4, "engage": True}])
    drive.intercept(topics.MODEL, lambda model: None if 2 < drive.now < 3 else model)
    assert drive.run()["final_speed"] == pytest.approx(20, abs=0.3)


def test_a_car_that_cannot_be_braked_is_handed_over(make_drive):
    drive = make_drive(duration=3, ego=CRUISE, events=[{"at": 2, "stall": "model"}])
    spoil(drive, topics.VEHICLE_INFO, 0, brake_gain=0.0)
    drive.run()
    assert drive.status.state == DriveStatus.OFF
    assert (drive.status.alerts[0].name, drive.status.alerts[0].level) == (
        "model_stale",
        msgs.Alert.CRITICAL,
    )


@pytest.mark.parametrize(
    ("event", "gate"), [("brake", "driver_braking"), ("grab_wheel", "driver_steering")]
)
def test_the_driver_wins_at_once_and_blocks_engagement(make_drive, event, gate):
    drive = make_drive(
        duration=4, ego=CRUISE, events=[{"at": 2, event: True}, {"at": 3, event: False}]
    )
    commands, replies = drive.log(topics.CONTROL), []
    summary = drive.run_with({2.5: lambda: replies.append(drive.call(topics.ENGAGE, TRIGGER))})
    assert max(now for now, command in commands if command.mode != command.OFF) < 2.03
    assert summary["disengagements"] == 1
    assert not replies[0].success
    assert replies[0].message.startswith(f"{gate}: ")


def test_our_own_braking_is_not_taken_for_the_drivers(make_drive):
    summary = make_drive(duration=12, ego=CRUISE, actors=[{"gap": 70}]).run()
    assert summary["decel_max"] > 3
    assert summary["disengagements"] == 0


def test_a_refusal_names_the_gate_the_value_and_the_remedy(make_drive):
    drive = make_drive(duration=3, events=[{"at": 1, "stall": "model"}])
    drive.run()
    reply = drive.call(topics.ENGAGE, TRIGGER)
    assert not reply.success
    assert reply.message == (
        "model_stale: perception/model is 2.05 s old (limit 0.35 s). "
        "Drive by hand, and check the model node."
    )


def test_a_gate_never_shows_a_value_that_is_within_its_limit(make_drive):
    drive = make_drive(duration=1.5, events=[{"at": 1, "stall": "model"}])
    spoil(drive, topics.PLAN, 0.5, path=msgs.Curve(probability=0.299))
    drive.run()
    (supervisor,) = (daemon for daemon in drive.daemons if daemon.name == "supervisor")
    captured = seconds(supervisor.latest(topics.MODEL).header.stamp)
    late, early = (supervisor.engage(captured + age, TRIGGER).message for age in (0.353, -0.4))
    assert "model is 0.36 s old (limit 0.35 s)" in late and "trust 0.29, needs 0.3" in late
    assert "model is 0.40 s ahead of the clock (limit 0.35 s)" in early


def test_the_services_drive_the_car(make_drive):
    drive, replies = make_drive(duration=16, ego=CRUISE), []

    def call(service, request):
        return lambda: replies.append(drive.call(service, request).success)

    summary = drive.run_with(
        {
            1: call(topics.CANCEL, TRIGGER),
            1.5: call(topics.ENGAGE, TRIGGER),
            2: call(topics.SET_SPEED, msgs.SetSpeedRequest(24.0)),
            3: call(topics.SET_SPEED, msgs.SetSpeedRequest(math.nan)),
            4: call(topics.SET_SPEED, msgs.SetSpeedRequest(-1.0)),
            5: call(topics.SIGNAL, msgs.SignalRequest(msgs.Blinker(7))),
            6: call(topics.SIGNAL, msgs.SignalRequest(msgs.Blinker(msgs.Blinker.LEFT))),
        }
    )
    assert replies == [True, True, True, False, False, False, True]
    assert (summary["disengagements"], summary["final_lane"]) == (1, 1)
    assert summary["final_speed"] == pytest.approx(24, abs=0.2)


def test_ignored_pedals_are_noticed_within_2_s(make_drive):
    drive = make_drive(duration=6, ego=CRUISE, events=[{"at": 3, "set_speed": 30}])
    car = drive.simulator.car
    step = car.step
    car.step = lambda now, c: step(
        now, dataclasses.replace(c, throttle=0, brake=0) if now > 3 else c
    )
    drive.run()
    assert 3 < drive.alerts["pedals_ignored"] <= 5


@pytest.mark.parametrize("vehicle", ["sedan", "k7"])
def test_ignored_steering_is_noticed_within_2_s_of_the_bend(make_drive, vehicle):
    road = {"segments": [{"length": 100}, {"length": 300, "radius": 300, "transition": 30}]}
    drive = make_drive(duration=9, road=road, ego=CRUISE | {"vehicle": vehicle})
    drive.simulator.car.rack.follow = lambda *_: None
    drive.run()
    assert 5 < drive.alerts["steering_ignored"] <= 7


def test_a_car_that_steers_far_too_hard_is_stopped(make_drive):
    drive = make_drive(duration=5, ego=CRUISE)
    rack = drive.simulator.car.rack
    drive.run_with({2: lambda: setattr(rack, "follow", lambda *_: rack.hold(0.08))})
    assert drive.alerts["excessive_steering"] < 3
    assert drive.status.state == DriveStatus.STOPPING


def test_steering_at_its_limit_brings_a_warning(make_drive):
    # The bend needs 3.9 m/s^2 at this speed, and comes too soon to slow for.
    road = {"segments": [{"length": 10}, {"length": 300, "radius": 200, "transition": 40}]}
    drive = make_drive(duration=6, road=road, ego={"speed": 28, "set_speed": 28})
    drive.run()
    assert "steering_saturated" in drive.alerts
    assert "steering_ignored" not in drive.alerts


@pytest.mark.parametrize("node", ["planner", "leads", "controller", "supervisor"])
def test_a_failure_does_not_let_off_the_brakes(make_drive, node):
    events = [{"at": 1.0, "stall": node}]
    drive = make_drive(duration=7, ego={"speed": 25}, actors=[{"gap": 60}], events=events)
    summary = drive.run()
    assert summary["decel_max"] > 5
    assert (summary["collisions"], summary["final_speed"]) == (0, 0.0)


@pytest.mark.parametrize(("topic", "gap"), [(topics.MOTION, 0.17), (topics.STATUS, 0.4)])
def test_a_stop_that_the_controller_began_is_never_shown_as_engaged(make_drive, topic, gap):
    drive = make_drive(duration=4, ego=CRUISE)
    drive.intercept(topic, lambda message: None if 2 < drive.now < 2 + gap else message)
    drive.run()
    assert drive.status.state == DriveStatus.STOPPING
    assert drive.status.alerts[0].level == msgs.Alert.CRITICAL
    assert drive.call(topics.ENGAGE, TRIGGER).message == "engaged"


@pytest.mark.parametrize("node", ["radar", "bsm"])
def test_a_lost_sensor_that_the_car_can_do_without_is_named(make_drive, node):
    drive = make_drive(duration=3, ego=CRUISE, events=[{"at": 2, "stall": node}])
    assert drive.run()["disengagements"] == 0
    assert drive.alerts[f"{node}_stale"] <= 2.5


def test_a_second_publisher_of_commands_stops_the_car_and_blocks_engagement(make_drive):
    drive = make_drive(duration=4, ego=CRUISE)

    def rival():
        drive.publish(topics.CONTROL, msgs.ControlCommand(header(drive.now, "")))

    drive.run_with({2: rival, 3: rival})
    assert drive.status.state == DriveStatus.STOPPING
    assert drive.call(topics.ENGAGE, TRIGGER).message.startswith("second_controller")


def test_a_car_that_slows_at_full_throttle_above_its_top_speed_is_not_ignoring_us(make_drive):
    drive = make_drive(duration=4, ego={"speed": 70, "set_speed": 70})
    drive.intercept(topics.PLAN, lambda p: dataclasses.replace(p, accel=p.accel * 0 + 1))
    summary = drive.run()
    assert summary["final_speed"] < 70 and "pedals_ignored" not in drive.alerts
