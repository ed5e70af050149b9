import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beampilot_core import topics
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
