import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beampilot_core import msgs, topics
from beampilot_planning.lateral_mpc import TIMES, LateralMpc

S_BEND = {
    "segments": [
        {"length": 80},
        {"length": 200, "radius": 220, "transition": 70, "bank_deg": 3},
        {"length": 260, "radius": -220, "transition": 140},
        {"length": 150, "transition": 70},
    ]
}
CRUISE = {"speed": 20, "set_speed": 20}
MPC = LateralMpc()


@pytest.mark.parametrize(
    "ego",
    [
        {"steer_lag": 0.5, "steer_ratio_error": -0.3},
        {"steer_lag": 0.5, "steer_ratio_error": 0.3},
        {"vehicle": "sports", "steer_lag": 0.0},
        {"vehicle": "k7"},
        {"vehicle": "bus"},
    ],
    ids=str,
)
def test_the_lane_is_kept_with_steering_that_the_stack_misjudges(make_drive, ego):
    summary = make_drive(road=S_BEND, ego=CRUISE | ego).run()
    assert summary["lane_departures"] == summary["disengagements"] == 0
    assert summary["lateral_error_rms"] < 0.15
    assert summary["lateral_jerk_max"] < 2.5


def test_losing_the_lines_hands_over_to_the_models_path_smoothly(make_drive):
    drive = make_drive(road=S_BEND, ego=CRUISE, duration=20)

    def erase(model):
        # The path runs 0.4 m left of the lane's centre, so it shows which one is followed.
        lines = model.lane_lines
        if 6 < drive.now < 13:
            lines = [dataclasses.replace(line, probability=0.05) for line in lines]
        path = dataclasses.replace(model.path, y=model.path.y + 0.4)
        return dataclasses.replace(model, lane_lines=lines, path=path)

    drive.intercept(topics.MODEL, erase)
    plans, worlds = drive.log(topics.PLAN), drive.log(topics.SIM_WORLD)
    summary = drive.run()
    offsets = {round(now): world.offsets[0] for now, world in worlds}
    assert [offsets[4], offsets[12], offsets[20]] == pytest.approx([0, 0.4, 0], abs=0.15)
    assert abs(np.diff([plan.lane_weight for _, plan in plans])).max() <= 0.11
    assert summary["lateral_jerk_max"] < 2.5
    assert summary["disengagements"] == 0


def test_engaging_in_the_middle_of_a_bend_is_smooth(make_drive):
    events = [{"at": 10, "cancel": True}, {"at": 11, "engage": True}]
    summary = make_drive(road=S_BEND, ego=CRUISE, duration=16, events=events).run()
    assert (summary["disengagements"], summary["lane_departures"]) == (1, 0)
    assert summary["lateral_jerk_max"] < 1.5


@given(*[st.floats(-5, 5)] * 3, st.lists(st.floats(-20, 20), min_size=17, max_size=17))
def test_no_input_takes_the_mpc_past_its_limits(offset, drift, accel, line):
    limits = np.full(16, 3.0), np.full(16, 2.5)
    accels, _ = MPC.solve((offset, drift, accel), np.array(line), *limits)
    assert abs(np.diff(accels) / np.diff(TIMES)).max() <= 2.5 + 1e-4
    assert abs(accels).max() <= max(3.0, abs(accel)) + 1e-4
    assert abs(accels[5:]).max() <= 3.0 + 1e-4


def states(plans):
    found = [plan.lane_change for _, plan in plans]
    return [state for i, state in enumerate(found) if i == 0 or state != found[i - 1]]


@pytest.mark.parametrize(
    ("road", "lane", "side", "final"),
    [({}, 0, "left", 1), ({"keep": "left"}, 0, "right", 1), (S_BEND, 1, "right", 0)],
)
def test_the_indicator_changes_one_lane_and_is_cancelled(make_drive, road, lane, side, final):
    events = [{"at": 8, "blinker": side}]
    drive = make_drive(
        duration=22, road=road | {"lanes": 3}, ego=CRUISE | {"lane": lane}, events=events
    )
    plans, cars = drive.log(topics.PLAN), drive.log(topics.CAR_STATE)
    summary = drive.run()
    plan = msgs.Plan
    assert states(plans) == [plan.KEEPING, plan.WAITING, plan.CHANGING, plan.DONE, plan.KEEPING]
    assert (summary["final_lane"], summary["lane_departures"]) == (final, 0)
    assert cars[-1][1].blinker.side == msgs.Blinker.NONE
    assert road is S_BEND or summary["lateral_accel_max"] < 1.0  # UN R79


def test_there_is_no_change_toward_the_verge(make_drive):
    drive = make_drive(duration=10, ego=CRUISE, events=[{"at": 1, "blinker": "right"}])
    assert drive.run()["final_lane"] == 0
    assert abs(drive.simulator.car.body.offset) < 0.15
    assert "lane_change_blocked" in drive.alerts


@pytest.mark.parametrize(("appears", "aborted"), [(3.2, True), (5.5, False)])
def test_a_car_that_appears_early_in_the_move_aborts_it(make_drive, appears, aborted):
    drive = make_drive(duration=12, ego=CRUISE, events=[{"at": 1, "blinker": "left"}])
    drive.intercept(
        topics.BLIND_SPOTS, lambda spots: dataclasses.replace(spots, left=drive.now > appears)
    )
    plans, worlds = drive.log(topics.PLAN), drive.log(topics.SIM_WORLD)
    summary = drive.run()
    assert summary["final_lane"] == (0 if aborted else 1)
    assert summary["lateral_jerk_max"] < 5.0
    if aborted:
        assert plans[-1][1].lane_change == msgs.Plan.BLOCKED
        assert max(world.offsets[0] for _, world in worlds) < 1.5  # a car there starts at 2.7


def test_a_stale_blind_spot_warning_clears_but_the_driver_must_signal_again(make_drive):
    events = [{"at": at, "blinker": "left"} for at in (1, 5)]
    drive = make_drive(duration=7, ego=CRUISE, events=events)
    drive.intercept(
        topics.BLIND_SPOTS, lambda s: dataclasses.replace(s, left=True) if drive.now < 3 else None
    )
    plans = drive.log(topics.PLAN)
    drive.run()
    blocked = [now for now, plan in plans if plan.lane_change == msgs.Plan.BLOCKED]
    assert max(blocked) == pytest.approx(3.45, abs=0.07)
    assert drive.alerts["lane_change"] == pytest.approx(6.0, abs=0.15)


@pytest.mark.parametrize(
    ("road", "other"),
    [
        ({"lanes": 1, "oncoming_lanes": 1}, {"lane": 1, "gap": 200, "speed": 20}),
        ({}, {"lane": 1, "gap": -65, "speed": 28}),
    ],
)
def test_a_change_waits_for_a_car_that_would_arrive_during_it(make_drive, road, other):
    events = [{"at": 1, "blinker": "left"}]
    drive = make_drive(duration=18, road=road, ego=CRUISE, actors=[other], events=events)
    summary = drive.run()
    assert (summary["collisions"], summary["final_lane"]) == (0, 1)


def test_one_signal_never_makes_two_changes(make_drive):
    events = [{"at": 1, "blinker": "left"}, {"at": 6, "cancel": True}, {"at": 6.3, "engage": True}]
    assert (
        make_drive(duration=18, road={"lanes": 3}, ego=CRUISE, events=events).run()["final_lane"]
        == 1
    )
