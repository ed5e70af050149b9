"""Lane changes on the indicator, in closed loop."""

import dataclasses

import pytest

from beampilot_core import msgs, topics

S_BEND = {"segments": [{"length": 250, "radius": r, "transition": 140} for r in (220, -220)]}
CRUISE = {"speed": 20, "set_speed": 20}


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


def test_no_change_is_made_while_the_blind_spot_feed_is_dead(make_drive):
    events = [{"at": at, "blinker": "left"} for at in (1, 5)]
    drive = make_drive(duration=9, ego=CRUISE, events=events)
    drive.intercept(
        topics.BLIND_SPOTS, lambda s: dataclasses.replace(s, left=True) if drive.now < 3 else None
    )
    plans = drive.log(topics.PLAN)
    assert drive.run()["lateral_error_max"] < 0.1
    blocked = [now for now, plan in plans if plan.lane_change == msgs.Plan.BLOCKED]
    assert max(blocked) == pytest.approx(3.45, abs=0.07)
    assert "lane_change_refused" in drive.alerts and "lane_change" not in drive.alerts


def test_a_change_waits_for_a_car_that_would_arrive_during_it(make_drive):
    events, other = [{"at": 1, "blinker": "left"}], {"lane": 1, "gap": -65, "speed": 28}
    summary = make_drive(duration=18, ego=CRUISE, actors=[other], events=events).run()
    assert (summary["collisions"], summary["final_lane"]) == (0, 1)


@pytest.mark.parametrize(("speed", "lane"), [(8.5, 0), (9.5, 1)])
def test_no_change_is_made_below_9_m_s(make_drive, speed, lane):
    ego, events = {"speed": speed, "set_speed": speed}, [{"at": 1, "blinker": "left"}]
    drive = make_drive(duration=8, ego=ego, events=events)
    assert drive.run()["final_lane"] == lane
    assert ("lane_change_refused" in drive.alerts) == (not lane)


@pytest.mark.parametrize("known_by", ["the model", "a car that came by"])
def test_no_change_is_made_into_a_lane_that_is_known_to_be_oncoming(make_drive, known_by):
    passed = known_by != "the model"
    drive = make_drive(
        duration=11,
        road={"lanes": 1, "oncoming_lanes": 1},
        ego=CRUISE,
        actors=[{"lane": 1, "gap": 100, "speed": 20}] * passed,
        events=[{"at": 5, "blinker": "left"}],
    )
    if passed:
        drive.intercept(topics.MODEL, lambda m: dataclasses.replace(m, oncoming_left=False))
    assert drive.run()["lateral_error_max"] < 0.1
    assert "lane_change_refused" in drive.alerts


@pytest.mark.parametrize(("lane", "turn"), [(0, 0.08), (1, -0.08)])
def test_the_oncoming_lane_is_still_known_after_the_driver_has_changed_lane(make_drive, lane, turn):
    by_hand = [{"at": at, "grab_wheel": to} for at, to in ((4, turn), (5.5, -turn), (7, False))]
    drive = make_drive(
        duration=19,
        road={"lanes": 2, "oncoming_lanes": 2},
        ego=CRUISE | {"lane": lane},
        actors=[{"lane": 2, "gap": 100, "speed": 20}],
        events=[*by_hand, {"at": 7.5, "engage": True}, {"at": 12, "blinker": "left"}],
    )
    drive.intercept(topics.MODEL, lambda m: dataclasses.replace(m, oncoming_left=False))
    assert drive.run()["final_lane"] == 1
    assert ("lane_change_refused" in drive.alerts) == (lane == 0)


@pytest.mark.parametrize(("nudge", "lane"), [(None, 1), ("right", 1), ("left", 2)])
def test_a_real_car_waits_for_a_nudge_toward_the_signalled_side(make_drive, nudge, lane):
    events = [{"at": 1, "blinker": "left"}] + [{"at": 3, "nudge": nudge}] * bool(nudge)
    ego = CRUISE | {"vehicle": "k7", "lane": 1}
    drive = make_drive(duration=9, road={"lanes": 3}, ego=ego, events=events)
    assert drive.run()["final_lane"] == lane
    assert drive.alerts["lane_change_unconfirmed"] < 2.1


def test_one_signal_never_makes_two_changes(make_drive):
    events = [{"at": 1, "blinker": "left"}, {"at": 6, "cancel": True}, {"at": 6.3, "engage": True}]
    assert (
        make_drive(duration=18, road={"lanes": 3}, ego=CRUISE, events=events).run()["final_lane"]
        == 1
    )


def nearest_after_the_change(make_drive, other, nudges=(), **keys):
    """Signal at 1 s. Return the least gap to `other` once we are in its lane, and when that was."""
    events = [{"at": 1, "blinker": "left"}, *({"at": at, "nudge": "left"} for at in nudges)]
    drive = make_drive(actors=[{"lane": 1, **other}], events=events, **{"ego": CRUISE} | keys)
    worlds = drive.log(topics.SIM_WORLD)
    drive.run()
    over = [(now, world.stations) for now, world in worlds if world.offsets[0] > 1.8]
    return min(abs(its - ours) - 4.6 for _, (ours, its) in over), over[0][0]


@pytest.mark.parametrize(
    ("gap", "speed", "sensors"), [(5, 24, "truth radar"), (5, 24, "truth"), (-15, 16, "truth")]
)
def test_a_change_waits_for_a_gap_of_0_8_s_and_no_longer(make_drive, gap, speed, sensors):
    other = {"gap": gap, "speed": 20, "actions": [{"at": 4, "speed": speed, "accel": 4}]}
    ego = CRUISE | {"sensors": sensors.split()}
    nearest, when = nearest_after_the_change(make_drive, other, ego=ego, duration=9.5)
    assert nearest >= 0.8 * min(speed, 20)
    assert 6 < when < 9


def test_a_slower_car_far_enough_ahead_neither_delays_nor_undoes_the_change(make_drive):
    nearest, when = nearest_after_the_change(make_drive, {"gap": 50, "speed": 14}, duration=9)
    assert nearest >= 16 and when < 5


def test_the_k7_lets_a_car_draw_ahead_after_its_lamp_has_gone_out(make_drive):
    pytest.importorskip("cantools")
    nearest, _ = nearest_after_the_change(
        make_drive, {"gap": -8, "speed": 23}, nudges=range(1, 8), via="k7", duration=10
    )
    assert nearest >= 16
