"""Whole drives through the virtual K7."""

import dataclasses

import can
import numpy as np
import pytest

from beampilot.cli import main
from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import topics
from beampilot_core.errors import InputError
from beampilot_core.stamps import header
from beampilot_simulator.ideal_model import IdealModel

BEND = {"segments": [{"length": 10}, {"length": 900, "radius": 250, "transition": 30}]}
CRUISING = {"speed": 20, "set_speed": 20}


def test_the_curvature_follows_the_request_on_a_winding_road(make_drive):
    bends = [{"length": 90, "radius": radius, "transition": 50} for radius in (180, -150, 250)]
    road = {"segments": [{"length": 20}, *bends]}
    drive = make_drive(via="k7", road=road, ego={"speed": 15, "set_speed": 15})
    commands, chassis, driven = drive.log(topics.CONTROL), drive.simulator.car.chassis, {}
    summary = drive.run(lambda: driven.update({drive.now: chassis.yaw_rate / chassis.speed}))
    pairs = [(command.curvature, driven[now]) for now, command in commands if command.mode]
    assert np.corrcoef(np.transpose(pairs))[0, 1] >= 0.99
    assert summary["lateral_error_max"] < 0.25 and summary["disengagements"] == 0
    assert summary["final_speed"] == pytest.approx(15, abs=0.3) and not drive.alerts


def test_a_command_from_the_future_is_not_steered_by(make_drive):
    drive = make_drive(via="k7", duration=1.7, ego=CRUISING)
    commands, states = drive.log(topics.CONTROL), drive.log(topics.CAR_STATE)

    def misdate():
        ahead = header(drive.now + 0.19, "")
        full = dataclasses.replace(commands[-1][1], header=ahead, steering_torque=1.0)
        drive.publish(topics.CONTROL, full)

    drive.run_with({1.5: misdate})
    assert any(state.steering_torque for now, state in states if now < 1.5)
    assert not any(state.steering_torque for now, state in states if 1.505 < now < 1.65)


def test_a_full_lock_turn_by_the_driver_never_faults_the_steering_unit(make_drive):
    events = [(1.0, 9.3), (4.0, -9.2), (5.5, False)]
    drive = make_drive(
        via="k7",
        duration=6,
        road={"lanes": 8},
        ego={"speed": 3, "set_speed": 3},
        events=[{"at": at, "grab_wheel": turn} for at, turn in events],
    )
    states, unit = drive.log(topics.CAR_STATE), drive.simulator.k7.steering
    assert drive.run()["disengagements"] == 0
    assert max(car.steering_angle for _, car in states) > 9.1
    assert "steering_paused" in drive.alerts and unit.active and not unit.fault


@pytest.mark.parametrize(
    ("node", "period"),
    [
        *((node, 0.01) for node in ("pose_filter", "controller", "panda_can")),
        *((node, 0.05) for node in ("model", "learner", "planner", "supervisor")),
    ],
)
def test_a_frozen_node_stops_the_torque_within_100_ms(make_drive, node, period):
    events = [{"at": 1.5, "stall": node}]
    drive = make_drive(via="k7", duration=2.1, road=BEND, ego=CRUISING, events=events)
    unit, torque = drive.simulator.k7.steering, []
    summary = drive.run(lambda: torque.append(unit.torque))
    # Its last message came before the freeze, so the next was due less than a period after it.
    assert torque[150] > 50 and not any(torque[150 + round((period + 0.09) * 100) :])
    assert summary["disengagements"] == 1 and not unit.fault
    assert node == "supervisor" or any(
        alert.level == alert.CRITICAL for alert in drive.status.alerts
    )


def test_a_gate_of_the_cars_hands_over_and_refuses_by_name(make_drive):
    drive = make_drive(via="k7", duration=2, ego=CRUISING, events=[{"at": 1.2, "engage": True}])
    drive.run_with({1.0: lambda: drive.simulator.k7.forced.update(CF_Gway_DrvDrSw=1)})
    assert drive.status.state == drive.status.OFF and list(drive.alerts) == ["door_open"]
    assert [gate.name for gate in drive.status.gates] == ["door_open"]


def test_it_slows_for_a_lead_by_buttons_and_never_after_the_brake(make_drive):
    events = [{"at": 5.0, "brake": 1.0}, {"at": 5.2, "brake": False}]
    lead = {"gap": 42, "speed": 18}
    drive = make_drive(via="k7", duration=8, ego=CRUISING, actors=[lead], events=events)
    cruise, seen = drive.simulator.k7.cruise, []
    summary = drive.run(lambda: seen.append((cruise.active, cruise.set_speed)))
    assert seen[499][0] and seen[499][1] == seen[100][1] - 6
    assert set(seen[505:]) == {(False, seen[499][1])} and summary["disengagements"] == 0


def test_the_blinker_and_the_blind_spot_lamp_come_over_can(make_drive):
    beside = {"lane": 1, "gap": -5, "speed": 20}
    events = [{"at": 0.5, "blinker": "left"}]
    drive = make_drive(via="k7", duration=2.5, ego=CRUISING, actors=[beside], events=events)
    drive.run()
    assert "lane_change_blocked" in drive.alerts and "lane_change" not in drive.alerts


def test_a_lane_change_ends_with_the_driver_letting_the_stalk_go(make_drive):
    events = [{"at": 0.5, "blinker": "left"}, {"at": 1.4, "nudge": "left"}]
    drive = make_drive(via="k7", duration=10, ego=CRUISING, events=events)
    summary = drive.run()
    assert (summary["final_lane"], summary["lane_departures"]) == (1, 0)
    assert drive.simulator.driver.blinker.side == 0


def test_a_confirmed_lane_change_is_gentle_and_hardly_overshoots(make_drive):
    events = [{"at": 1.0, "blinker": "left"}, {"at": 1.9, "nudge": "left"}]
    drive = make_drive(via="k7", duration=10, ego={"speed": 25, "set_speed": 25}, events=events)
    states, body, offsets = drive.log(topics.CAR_STATE), drive.simulator.car.body, []
    summary = drive.run(lambda: offsets.append(body.offset))
    assert not any(state.driver_steering for _, state in states)
    assert summary["final_lane"] == 1 and summary["lateral_accel_max"] <= 1.2
    assert max(offsets) < 3.6 + 0.3


def test_a_bend_that_needs_more_than_the_fault_angle_is_not_steered_into_a_fault(make_drive):
    road = {"lanes": 1, "segments": [{"length": 3}, {"length": 60, "radius": 20}]}  # 137 degrees
    drive = make_drive(via="k7", duration=5, road=road, ego={"speed": 4, "set_speed": 4})
    drive.run()
    assert not drive.simulator.k7.steering.fault
    assert drive.alerts["steering_near_limit"] < 1.5  # before it leaves its lane


def test_the_driver_reaches_a_set_speed_with_the_pedals_and_cancel_lets_go(make_drive):
    events = [{"at": 4.0, "cancel": True}]
    drive = make_drive(via="k7", duration=4.2, ego={"speed": 12, "set_speed": 14}, events=events)
    k7 = drive.simulator.k7
    assert drive.run()["disengagements"] == 1 and not (k7.cruise.active or k7.steering.request)
    assert k7.cruise.set_speed == pytest.approx(14 * 3.6 * 1.066, abs=1.5)


def test_a_lead_that_moves_off_is_announced(make_drive):
    lead = {"gap": 6, "actions": [{"at": 2.2, "speed": 5}]}
    drive = make_drive(via="k7", duration=4, ego={"set_speed": 0}, actors=[lead])
    drive.run()
    assert 2.9 < drive.alerts["lead_departed"] < 3.8


def test_any_car_becomes_the_k7_and_two_drives_at_once_are_the_same(scenario_file):
    path = scenario_file(duration=1, road=BEND, ego={"vehicle": "bus", **CRUISING})
    first, second = (Drive(sim_graph(path, via="k7")) for _ in range(2))
    with second:
        first.run(second.step)
    assert (
        first.simulator.car.body == second.simulator.car.body and first.simulator.k7.steering.torque
    )
    (eye,) = (daemon for daemon in first.daemons if isinstance(daemon, IdealModel))
    assert (first.simulator.car.spec.length, eye.mount.height) == (4.97, 1.22)


@pytest.mark.parametrize("transmit", [True, False])
def test_the_log_holds_every_frame_and_none_of_ours_in_shadow_mode(
    scenario_file, tmp_path, transmit
):
    arguments = ["--via", "k7", "--headless", "--set", f"panda_can.transmit={transmit}"]
    assert (
        main(
            ["drive", scenario_file(duration=0.8, ego=CRUISING), *arguments, "--out", str(tmp_path)]
        )
        == 0
    )
    logged = {(m.channel, m.arbitration_id, m.is_rx) for m in can.LogReader(tmp_path / "can.log")}
    ours = {("can0", 0x340), ("can1", 0x340), ("can1", 0x4F1), ("can2", 0x251)}
    assert {entry[:2] for entry in logged if not entry[2]} == (ours if transmit else set())
    assert sum(received for *_, received in logged) == 15


def test_the_bench_cannot_be_turned_onto_a_real_bus(make_drive):
    with pytest.raises(InputError, match="only virtual buses"):
        make_drive(via="k7", settings=["panda_can.interface=panda"])


def test_a_trip_is_refused(make_drive):
    with pytest.raises(InputError, match="cannot drive a trip"):
        make_drive(via="k7", trip={"distance": 500})
