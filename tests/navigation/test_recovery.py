"""Getting past what blocks the way, and reaching a point off the road."""

import math

import pytest

from beampilot_core import msgs, topics
from beampilot_core.msgs import TripStatus as Trip

TWO_WAY = {"lanes": 1, "oncoming_lanes": 1, "speed_limit": 12}
QUICK = ("navigator.stuck_delay=8",)


def widest(drive):
    log = drive.log(topics.GROUND_TRUTH)
    return lambda: max(abs(truth.pose.pose.position.y) for _, truth in log)


def test_boxed_in_gets_out_by_reversing(make_drive):
    drive = make_drive("boxed_in", settings=QUICK)
    log, markers = drive.log(topics.GROUND_TRUTH), drive.log(topics.MARKERS)
    assert drive.run()["failures"] == []
    assert -6.2 < min(truth.pose.pose.position.x for _, truth in log) < -3
    assert {"route", "rejected", "chosen"} <= {m.ns for _, each in markers for m in each.markers}


@pytest.mark.parametrize("keep", ["right", "left"])
def test_a_bypass_waits_for_oncoming_traffic(make_trip, keep):
    actors = [{"gap": 8, "speed": 0}, {"lane": 1, "gap": 190, "speed": 12}]
    drive = make_trip(
        {"distance": 70}, road=TWO_WAY | {"keep": keep}, actors=actors, settings=QUICK
    )
    summary = drive.run()
    assert (summary["arrived"], summary["collisions"], summary["lane_departures"]) == (True, 0, 0)
    assert drive.said("waiting for vehicle 2")


def test_a_bypass_takes_the_smallest_offset(make_trip):
    # It reaches 0.4 m into the lane from the kerb's side of the car, so about 0.9 m clears it.
    drive = make_trip(
        {"distance": 60}, road=TWO_WAY, obstacles=[{"gap": 12, "offset": -1.525, "width": 2}]
    )
    offset = widest(drive)
    assert drive.run()["arrived"]
    assert 0.6 < offset() < 1.7


@pytest.mark.parametrize(
    ("keys", "settings"),
    [
        ({"obstacles": [{"gap": 9, "offset": 1.8, "width": 9}]}, ()),
        ({"obstacles": [{"gap": 9}]}, ("navigator.recover_across_oncoming=false",)),
        (
            {
                "obstacles": [
                    {"gap": 9},
                    {"gap": 5, "lane": 1, "width": 4, "length": 12, "height": 0.3},
                ]
            },
            (),
        ),
        ({"obstacles": [{"gap": 0.6}]}, ("navigator.recover_by_reversing=false",)),
    ],
    ids=["wall", "oncoming lane forbidden", "step in the other lane", "reversing forbidden"],
)
def test_with_no_way_past_it_parks_and_says_why(make_trip, keys, settings):
    drive = make_trip(
        {"distance": 80},
        road=TWO_WAY,
        settings=["navigator.recovery_attempts=1", *settings],
        **keys,
    )
    summary = drive.run()
    assert (summary["arrived"], summary["parked"], summary["collisions"]) == (False, True, 0)
    assert drive.trip.outcome == Trip.FAILED
    assert "stuck after 1 attempt: an obstacle blocks the way" in drive.trip.reason


def test_a_chicane_that_no_one_offset_clears_is_searched(make_trip):
    barriers = [
        {"gap": 10, "width": 3.6},
        {"gap": 24, "lane": 1, "width": 3.6},
        {"gap": 36, "width": 1, "offset": -1},
    ]
    drive = make_trip({"distance": 75}, road=TWO_WAY, obstacles=barriers)
    summary = drive.run()
    assert (summary["arrived"], summary["collisions"]) == (True, 0)


def test_reversing_stops_for_a_car_that_pulls_up_behind(make_trip):
    behind = {"gap": -35, "speed": 5, "actions": [{"at": 3.5, "speed": 0, "accel": 2.5}]}
    drive = make_trip(
        {"distance": 60}, road=TWO_WAY, obstacles=[{"gap": 0.6}], actors=[behind], duration=15
    )
    assert drive.run()["collisions"] == 0
    assert drive.said("reversing")


@pytest.mark.parametrize("goal", [[45, -25], [30, -6]], ids=str)
def test_the_last_stretch_leaves_the_road_and_goes_round_a_wall(make_trip, goal):
    wall = {"at": [42, -14], "length": 8, "width": 0.3}
    summary = make_trip({"to": goal}, road=TWO_WAY, obstacles=[wall]).run()
    assert (summary["parked"], summary["collisions"]) == (True, 0)
    assert summary["arrival_error"] < 0.4


def test_the_next_leg_finds_its_way_back_onto_the_road(make_trip):
    drive = make_trip(
        {"to": [70, 0], "stops": [[25, -12]]}, road=TWO_WAY, settings=["navigator.stop_time=1"]
    )
    summary = drive.run()
    assert (summary["arrived"], summary["final_lane"]) == (True, 0)


def test_it_turns_round_in_the_road_when_nothing_else_reaches_the_goal(make_trip):
    drive = make_trip({"to": [20, 3.6]}, road=TWO_WAY)
    summary = drive.run()
    assert (summary["arrived"], summary["collisions"]) == (True, 0)
    assert math.cos(drive.car.yaw) < -0.95


def test_a_goal_across_the_road_waits_for_oncoming_traffic(make_trip):
    actors = [{"lane": 1, "gap": gap, "speed": 12} for gap in (150, 200)]
    drive = make_trip({"to": [25, 14]}, road=TWO_WAY, actors=actors)
    summary = drive.run()
    assert (summary["arrived"], summary["collisions"]) == (True, 0)
    assert drive.said("waiting for vehicle")


def test_a_cancel_during_a_bypass_parks_back_in_the_lane(make_trip):
    drive, cancelled = make_trip({"distance": 200}, road=TWO_WAY, obstacles=[{"gap": 8}]), []

    def cancel_when_aside():
        if drive.car.y > 1.5 and not cancelled:
            cancelled.append(drive.call(topics.CANCEL_TRIP, msgs.TriggerRequest()))

    assert drive.run(cancel_when_aside)["parked"]
    assert drive.trip.outcome == Trip.CANCELLED
    assert abs(drive.car.y) < 0.6


def test_a_goal_that_is_occupied_is_named(make_trip):
    drive = make_trip({"distance": 20}, road=TWO_WAY, obstacles=[{"at": [20, 0], "length": 4}])
    summary = drive.run()
    assert (summary["parked"], summary["collisions"]) == (True, 0)
    assert "something stands on the goal" in drive.trip.reason


def test_a_goal_at_the_kerb_is_reached_facing_along_the_road(make_trip):
    drive = make_trip({"to": [40, -3.2]}, road=TWO_WAY)
    assert drive.run()["arrival_error"] < 0.4
    assert abs(drive.car.yaw) < 0.25


def test_it_shunts_out_of_a_bay_with_no_room_for_a_straight_reverse(make_trip):
    obstacles = [{"gap": 0.7, "width": 1.8}, {"gap": -8.0, "width": 1.8}]
    summary = make_trip({"distance": 40}, road=TWO_WAY, obstacles=obstacles).run()
    assert (summary["arrived"], summary["collisions"]) == (True, 0)


def test_without_rays_it_stops_and_says_so(make_trip):
    drive = make_trip({"distance": 400}, road=TWO_WAY, settings=["navigator.recovery_attempts=1"])
    drive.intercept(topics.RAY_HITS, lambda hits: None)
    assert drive.run()["parked"]
    assert "casts no rays" in drive.trip.reason


@pytest.mark.parametrize(
    "shape", [{"height": 0.35}, {"above": 0.9, "height": 0.2}], ids=["step", "boom"]
)
def test_something_low_or_overhanging_is_stopped_for(make_trip, shape):
    drive = make_trip(
        {"distance": 200},
        road=TWO_WAY,
        ego={"speed": 12},
        obstacles=[{"gap": 80, "width": 12, **shape}],
        duration=11,
    )
    summary = drive.run()
    assert (summary["collisions"], summary["final_speed"]) == (0, 0)
