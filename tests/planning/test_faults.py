"""Restarted nodes, spoilt timing, and clocks that disagree."""

import dataclasses
import itertools
import random

import pytest

from beampilot_core import msgs, topics
from beampilot_core.graph_clock import GraphClock
from beampilot_core.msgs import ControlCommand, DriveStatus
from beampilot_core.stamps import header, seconds, stamp
from beampilot_planning.controller import Controller

BEND = {"segments": [{"length": 10}, {"length": 900, "radius": -250, "transition": 40}]}
CRUISE = {"speed": 18, "set_speed": 18}


def modes_after(commands, time):
    return {command.mode for now, command in commands if now > time}


@pytest.mark.parametrize(
    "nodes", ["supervisor", "controller", "planner", "pose_filter", "supervisor controller"]
)
def test_a_node_that_restarts_during_the_stop_neither_ends_it_nor_engages(make_drive, nodes):
    events = [{"at": 5, "stall": node} for node in nodes.split()]
    drive = make_drive(duration=12, road=BEND, ego=CRUISE, events=events)
    commands = drive.log(topics.CONTROL)
    summary = drive.run_with({6.5: lambda: [drive.restart(node) for node in nodes.split()]})
    assert (summary["final_speed"], summary["lane_departures"]) == (0.0, 0)
    assert summary["lateral_jerk_max"] < 2.5
    assert modes_after(commands, 5.5) == {ControlCommand.STOP}
    assert (drive.status.state, drive.status.gates) == (DriveStatus.STOPPING, [])
    assert drive.call(topics.ENGAGE, msgs.TriggerRequest()).success


@pytest.mark.parametrize("node", ["supervisor", "navigator"])
def test_a_trip_does_not_go_on_after_a_restart(make_drive, node):
    events, trip = [{"at": 5, "stall": node}], {"distance": 600}
    drive = make_drive(duration=13, road=BEND, ego={"speed": 15}, trip=trip, events=events)
    commands = drive.log(topics.CONTROL)
    summary = drive.run_with({6: lambda: drive.restart(node)})
    assert (summary["final_speed"], summary["lane_departures"]) == (0.0, 0)
    assert ControlCommand.DRIVE not in modes_after(commands, 5.5)


def test_a_trip_ends_parked_though_a_new_supervisor_speaks_before_it_hears_of_it(make_drive):
    events = [{"at": 2, "stall": "supervisor"}]
    drive = make_drive(duration=12, ego={"speed": 15}, trip={"distance": 600}, events=events)
    statuses = drive.log(topics.STATUS)
    summary = drive.run_with({3.04: lambda: drive.restart("supervisor")})
    assert next(status.trip for now, status in statuses if now > 3) == 0
    assert (summary["final_speed"], summary["parked"]) == (0.0, True)
    assert "restarted" in summary["trip_reason"]


def test_a_supervisor_that_missed_the_driver_taking_over_does_not_take_the_car_back(make_drive):
    brake = [{"at": 1.6, "brake": True}, {"at": 1.9, "brake": False}]
    drive = make_drive(duration=4, ego=CRUISE, events=[{"at": 1, "stall": "supervisor"}, *brake])
    commands = drive.log(topics.CONTROL)
    drive.run_with({3: lambda: drive.thaw("supervisor")})
    assert modes_after(commands, 1.7) == {ControlCommand.OFF}


def test_late_and_repeated_messages_do_not_disturb_the_drive(make_drive):
    drive, chance = make_drive(duration=8, road=BEND, ego=CRUISE), random.Random(1)
    streams = (topics.CAR_STATE, topics.IMU, topics.MOTION, topics.MODEL, topics.PLAN)
    logs = {topic: drive.log(topic) for topic in (*streams, topics.STATUS, topics.LEADS)}

    def repeat_one():
        topic, log = chance.choice(list(logs.items()))
        if drive.now > 1:
            drive.publish(topic, chance.choice([log[-1], chance.choice(log)])[1])

    summary = drive.run(repeat_one)
    assert summary["disengagements"] == 0
    assert summary["lateral_error_max"] < 0.15


def test_a_late_status_does_not_engage_the_controller_again(make_drive):
    drive = make_drive(duration=4, ego=CRUISE, events=[{"at": 2, "cancel": True}])
    statuses, commands = drive.log(topics.STATUS), drive.log(topics.CONTROL)
    drive.run_with({3.01: lambda: drive.publish(topics.STATUS, statuses[30][1])})
    assert statuses[30][1].state == DriveStatus.ENGAGED
    assert modes_after(commands, 2.1) == {ControlCommand.OFF}


def test_a_command_from_the_future_is_not_obeyed(make_drive):
    drive = make_drive(duration=9, ego=CRUISE, events=[{"at": 2, "stall": "controller"}])
    flat_out = ControlCommand(header(1000.0, ""), mode=ControlCommand.DRIVE, throttle=1.0)
    assert (
        drive.run_with({2.1: lambda: drive.publish(topics.CONTROL, flat_out)})["final_speed"] == 0
    )


@pytest.mark.parametrize("jump", [-3600, -0.5, 0.5, 3600])
def test_a_clock_that_jumps_ends_in_a_stop_with_an_alert(make_drive, jump):
    drive = make_drive(duration=12, road=BEND, ego=CRUISE)

    def set_clock():
        drive.ticks += round(jump * 100)

    drive.ticks = 400_000
    drive.simulator.driver.step = lambda *_: None  # its script counts from time 0
    engage = msgs.DriverRequest(msgs.DriverRequest.ENGAGE)
    statuses = drive.log(topics.STATUS)
    steps = itertools.count()
    actions = {30: lambda: drive.publish(topics.DRIVER, engage), 500: set_clock}
    summary = drive.run(lambda: actions.get(next(steps), lambda: None)())
    states = [state for state, _ in itertools.groupby(status.state for _, status in statuses)]
    assert states == [DriveStatus.OFF, DriveStatus.ENGAGED, DriveStatus.STOPPING]
    assert drive.status.alerts[0].level == msgs.Alert.CRITICAL
    assert (summary["final_speed"], summary["lane_departures"]) == (0.0, 0)


@pytest.mark.parametrize("vehicle", ["sedan", "k7"])
def test_a_plan_between_two_ticks_is_acted_on_at_once_and_changes_no_tick(make_drive, vehicle):
    def drive(early):
        drive = make_drive(duration=2.1, road=BEND, ego=CRUISE | {"vehicle": vehicle})
        (controller,) = (d for d in drive.daemons if isinstance(d, Controller))
        plans, commands = drive.log(topics.PLAN), drive.log(topics.CONTROL)

        def replan():
            plan = plans[-1][1]
            left = dataclasses.replace(plan, curvature=plan.curvature + 0.01, frame_stamp=stamp(2))
            controller.receive(drive.now - 0.005 * early, topics.PLAN, left)

        drive.run_with({2.02: replan})
        return [command for _, command in commands if seconds(command.frame_stamp) == 2]

    def steering(commands):
        return [command.steering_angle + command.steering_torque for command in commands]

    early, on_time = drive(True), drive(False)
    assert [seconds(c.header.stamp) for c in early[:2]] == pytest.approx([2.015, 2.02])
    assert steering(early[1:]) == steering(on_time)
    assert steering(early)[0] == pytest.approx(steering(on_time)[0], abs=0.003)


def heartbeats(drive, name, essential, lives):
    """Return actions that beat every 0.15 s, in each of the lives that `lives` gives for a time."""

    def beat():
        for life in lives(drive.now):
            drive.publish(topics.HEARTBEAT, msgs.Heartbeat(name, life, essential))

    return {step * 0.15: beat for step in range(1, 30)}


def test_a_silent_recorder_is_named_within_half_a_second_and_the_drive_goes_on(make_drive):
    drive = make_drive(duration=4, ego=CRUISE)
    beats = heartbeats(drive, "recorder", False, lambda now: [1] * (now < 2) + [2] * (now > 3))
    assert drive.run_with(beats)["disengagements"] == 0
    assert 2 < drive.alerts["recorder_silent"] <= 2.45
    assert drive.status.alerts == []


def test_a_dead_virtual_wheel_ends_the_drive(make_drive):
    drive = make_drive(duration=4, ego=CRUISE)
    drive.run_with(heartbeats(drive, "uinput", True, lambda now: [1] * (now < 2) + [2] * (now > 3)))
    assert drive.alerts["uinput_stale"] <= 2.45
    assert drive.status.state == DriveStatus.STOPPING


@pytest.mark.parametrize(("name", "essential"), [("planner", True), ("hud", False)])
def test_a_second_copy_of_a_node_stops_the_car_only_if_it_drives(make_drive, name, essential):
    drive = make_drive(duration=4, ego=CRUISE)
    drive.run_with(heartbeats(drive, name, essential, lambda now: [1] + [2] * (now > 2)))
    assert [gate.name for gate in drive.status.gates] == ["second_planner"] * essential
    assert drive.status.state == (DriveStatus.STOPPING if essential else DriveStatus.ENGAGED)


@pytest.mark.parametrize("offset", [-3600.0, 0.0, 0.02])
def test_a_clock_comes_to_agree_within_its_quickest_answer(offset):
    time, chance = [50.0], random.Random(2)
    clock = GraphClock(lambda: time[0])
    apart = clock.now() - time[0] + offset
    for _ in range(100):
        asked = time[0]
        time[0] += 0.0005 + chance.expovariate(1 / 0.01)
        told = time[0] + apart
        time[0] += 0.0005 + chance.expovariate(1 / 0.01)
        clock.agree(asked, told)
    assert clock.now() == pytest.approx(time[0] + apart, abs=0.001 if offset else 1e-6)
