"""Each gate is tripped while steering: it names itself, and the torque stops."""

import dataclasses

import pytest

from beampilot_core import msgs, topics
from beampilot_core.stamps import header

ENGAGE, CANCEL = msgs.DriverRequest.ENGAGE, msgs.DriverRequest.CANCEL


def assert_closed(rig, *names):
    assert rig.gates == list(names)
    assert all(gate.text and gate.remedy for gate in rig.last(topics.NOTICES).gates)
    assert rig.asked == (0, 0) and rig.k7.steering.torque == 0 and not rig.k7.steering.fault


@pytest.mark.parametrize(
    ("signal", "value", "gate"),
    [
        ("CF_Gway_DrvDrSw", 1, "door_open"),
        ("CF_Gway_DrvDrSw", 3, "door_open"),
        ("CF_Gway_AstDrSw", 1, "door_open"),
        ("CF_Gway_RLDrSw", 1, "door_open"),
        ("CF_Gway_RRDrSw", 1, "door_open"),
        ("CF_Gway_DrvSeatBeltSw", 0, "seat_belt"),
        ("CF_Gway_DrvSeatBeltSw", 3, "seat_belt"),
        ("ESC_Off_Step", 2, "esc_off"),
        ("PBRAKE_ACT", 1, "parking_brake"),
        ("ACCEnable", 3, "brake_error"),
        *(("Elect_Gear_Shifter", gear, "wrong_gear") for gear in (0, 4, 6, 7, 8, 15)),
        ("CF_Mdps_ToiFlt", 1, "steering_fault"),
        ("CF_Mdps_ToiUnavail", 1, "steering_fault"),
        ("SAS_Angle", 3276.7, "can_stale"),
        ("YAW_RATE_DIAG", 1, "can_stale"),
        ("WHL_SPD_FR", 511.96875, "can_stale"),
    ],
)
def test_a_signal_closes_its_gate(rig, signal, value, gate):
    assert rig.steer().asked == (38, 1) and rig.gates == []
    rig.k7.forced[signal] = value
    assert_closed(rig.run(0.15), gate)
    assert not rig.last(topics.NOTICES).gates[0].refuses_only


@pytest.mark.parametrize(
    ("message", "limit"),
    [
        *((name, 0.1) for name in ("MDPS12", "SAS11", "WHL_SPD11", "ESP12")),
        *((name, 0.51) for name in ("LKAS11", "CLU11", "TCS13", "TCS15", "E_EMS11")),
        *((name, 0.51) for name in ("ELECT_GEAR", "CGW1", "CGW2")),
    ],
)
def test_a_message_that_stops_is_named(rig, message, limit):
    rig.steer(seconds=0.36).k7.silent.add(message)
    assert rig.run(limit).gates == ["can_stale"]
    assert rig.last(topics.NOTICES).gates[0].text.startswith(f"{message} is 0.")
    assert rig.run(0.09).k7.steering.torque == 0


def test_the_cluster_never_stands_in_for_the_wheels(rig):
    rig.steer().k7.silent.add("WHL_SPD11")
    told = len(rig.run(0.1).published[topics.CAR_STATE])
    assert len(rig.run(0.1).published[topics.CAR_STATE]) == told


def test_a_silent_car_is_one_gate_and_not_every_door_and_belt(rig):
    rig.spoil, rig.wire.problem = lambda frames: [], "no Panda is plugged in"
    assert rig.run(0.05).gates == ["can_missing", "panda_not_ready"]
    text = rig.last(topics.NOTICES).gates[0].text
    assert text == "no Panda is plugged in: MDPS12 has not come (and 11 more)"
    assert rig.node.health(0.0).level == msgs.DiagnosticStatus.ERROR


@pytest.mark.parametrize(
    ("change", "gate"),
    [
        ({"ratio": 7.0}, "learned_invalid"),
        ({"ratio": 30.0}, "learned_invalid"),
        ({"solved": False}, "plan_invalid"),
        ({"picture_age": 0.26}, "plan_old"),
    ],
)
def test_the_stack_closes_a_gate(rig, change, gate):
    vars(rig.steer()).update(change)
    assert_closed(rig.run(0.1), gate)


def test_a_gate_that_closes_for_one_tick_stays_closed_until_the_drive_has_ended(rig):
    rig.steer().k7.forced = {"CF_Mdps_ToiFlt": 1}
    rig.run(0.01).k7.forced = {}
    assert_closed(rig.run(0.5), "steering_fault")
    rig.engaged = False
    assert rig.steer().gates == [] and rig.asked == (38, 1)


def test_one_failed_solve_is_no_reason_to_let_go(rig):
    rig.steer().solved = False
    rig.run(0.05).solved = True
    assert rig.run(0.1).steering[:, 1].all()


def test_all_gates_come_in_order(rig):
    rig.steer().node.settings = dataclasses.replace(rig.node.settings, steering=False)
    rig.k7.silent.add("TCS15")
    rig.run(0.5)
    rig.k7.silent = {"CGW2"}
    rig.k7.forced = {"CF_Gway_DrvDrSw": 1, "CF_Gway_DrvSeatBeltSw": 0, "ESC_Off_Step": 1}
    rig.k7.forced |= {"PBRAKE_ACT": 1, "ACCEnable": 3, "Elect_Gear_Shifter": 6, "CF_Mdps_ToiFlt": 1}
    rig.ratio, rig.solved, rig.picture_age, rig.wire.refusal = 40.0, False, 0.3, "not allowed"
    assert_closed(
        rig.run(0.6),
        *("switched_off", "can_stale", "door_open", "seat_belt", "esc_off", "parking_brake"),
        *("brake_error", "wrong_gear", "learned_invalid", "steering_fault"),
        *("controls_not_allowed", "plan_invalid", "plan_old"),
    )


@pytest.mark.parametrize(
    ("topic", "gate"),
    [
        (topics.MOTION, "pose_filter_silent"),
        (topics.CONTROL, "controller_silent"),
        (topics.MODEL, "model_silent"),
        (topics.LEARNED, "learner_silent"),
        (topics.PLAN, "planner_silent"),
        (topics.STATUS, "supervisor_silent"),
    ],
)
@pytest.mark.parametrize("failure", ["silent", "repeating", "not finite"])
def test_torque_stops_within_100_ms_of_the_first_missing_message(rig, topic, gate, failure):
    rig.steer().mute.add(topic)  # a message of each is due on the next tick
    last = rig.node.latest(topic)
    for _ in range(10):
        if failure == "repeating":
            rig.node.receive(rig.now, topic, last)
        elif failure == "not finite":
            newer = dataclasses.replace(last, header=header(rig.now, ""))
            rig.node.receive(rig.now, topic, newer, finite=False)
        rig.run(0.01)
    assert_closed(rig, gate)
    rig.mute.clear()
    assert rig.run(0.02).asked == (6, 1) and not rig.run(0.01).k7.steering.fault


@pytest.mark.parametrize("shift", [-3600.0, 5.0])
def test_commands_from_another_time_move_nothing(rig, shift):
    rig.steer().mute.add(topics.CONTROL)
    for _ in range(3):
        replayed = msgs.ControlCommand(header(rig.now + shift, ""), mode=1, steering_torque=1.0)
        rig.node.receive(rig.now, topics.CONTROL, replayed)
        rig.run(0.01)
    assert_closed(rig, "command_old")


def test_the_watchdogs_do_not_stop_with_the_ros_clock(rig):
    frozen, tick = rig.steer().now, rig.node.tick
    rig.node.tick, rig.mute = lambda now: tick(frozen), {topics.CONTROL}
    assert_closed(rig.run(0.1), "controller_silent")


@pytest.mark.parametrize("seconds", [0.06, 0.15, 0.2, 0.21, 0.53])
def test_after_a_freeze_of_its_own_torque_starts_again_from_zero(rig, seconds):
    rig.steer(1.0, 1.0).node.tick = lambda now: None
    del rig.run(seconds).node.tick
    assert rig.run(0.01).asked == (0, 0) and "panda_can_late" in rig.gates
    if seconds > 0.1:  # frames were lost too, which ends the drive
        rig.engaged = False
        rig.steer(1.0, 0.0)
    assert 0 < rig.run(0.4).k7.steering.torque <= 120 and not rig.k7.steering.fault


def test_the_count_follows_the_camera_again_after_the_link_was_lost(rig):
    rig.steer().wire.problem, rig.spoil = "unplugged", lambda frames: []
    assert not any(rig.run(0.23).sent[-23:])
    rig.wire.problem = ""
    rig.run(0.01).spoil = lambda frames: frames
    rig.engaged = False
    assert rig.steer().k7.steering.torque == 38 and not rig.k7.steering.fault


def test_a_controller_that_gives_up_gets_no_torque(rig):
    stopping = msgs.ControlCommand(header(rig.steer().now, ""), mode=2, steering_torque=0.1)
    rig.mute.add(topics.CONTROL)
    rig.node.receive(rig.now, topics.CONTROL, stopping)
    assert rig.run(0.01).asked == (0, 0)


def test_a_bad_picture_is_bridged_but_an_unusable_path_gets_no_torque(rig):
    rig.steer().trust = 0.1
    assert rig.run(0.1).asked == (38, 1)
    assert rig.run(0.2).asked == (0, 1) and rig.alerts == ["path_unusable"]
    rig.trust = 1.0
    assert rig.run(0.4).asked == (0, 1)
    assert rig.run(0.3).asked == (38, 1) and rig.alerts == []


def requests(rig):
    return [r.action for r in rig.published[topics.DRIVER] if r.action in (ENGAGE, CANCEL)]


def test_releasing_set_engages_and_pressing_cancel_disengages(rig):
    rig.signals["CF_Clu_CruiseSwState"] = 2
    assert requests(rig.run(0.3)) == []
    rig.signals["CF_Clu_CruiseSwState"] = 0
    assert requests(rig.run(0.02)) == [ENGAGE]
    rig.press(1).signals["CF_Clu_CruiseSwState"] = 4
    assert requests(rig.run(0.02)) == [ENGAGE, CANCEL]


def test_cancel_stops_the_torque_without_waiting_for_the_supervisor(rig):
    rig.steer(seconds=0.31).signals["CF_Clu_CruiseSwState"] = 4
    assert rig.run(0.01).asked == (0, 0)
    assert rig.press(4).run(0.5).asked == (0, 0)
    assert rig.press(2).run(0.2).asked == (38, 1)


def test_a_set_that_was_held_as_the_frames_stopped_does_not_engage_when_they_return(rig):
    rig.signals["CF_Clu_CruiseSwState"] = 2
    rig.run(0.1).k7.silent.add("CLU11")
    rig.signals["CF_Clu_CruiseSwState"] = 0
    rig.run(5.0).k7.silent.clear()
    assert requests(rig.run(0.2)) == [] and not rig.last(topics.CRUISE).active


def test_set_waits_a_second_for_the_panda_and_then_lets_the_supervisor_refuse(rig):
    rig.wire.refusal = "not yet"
    assert requests(rig.press(2).run(0.5)) == []
    rig.wire.refusal = ""
    assert requests(rig.run(0.02)) == [ENGAGE]
    rig.wire.refusal = "never"
    assert requests(rig.press(2).run(0.9)) == [ENGAGE]
    assert requests(rig.run(0.1)) == [ENGAGE] * 2 and rig.gates == ["controls_not_allowed"]
    assert requests(rig.press(2).press(4).run(1.0)) == [ENGAGE, ENGAGE, CANCEL]


def test_the_pedals_do_not_stop_the_steering(rig):
    rig.steer().hold("CR_Ahb_StDep_mm", 16.0).hold("CR_Vcu_AccPedDep_Pos", 90)
    assert rig.steering[:, 1].all() and rig.asked == (38, 1)
