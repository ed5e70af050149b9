"""Among other vehicles on one road: following, overtaking, threats and swerving."""

import math

import pytest

from beampilot_core import msgs, topics

FAST = {"speed_limit": 22}
SLOW_LEAD = {"gap": 40, "speed": 12}


def lanes_used(drive):
    log = drive.log(topics.GROUND_TRUTH)
    return lambda: {round(truth.pose.pose.position.y / 3.6) for _, truth in log}


@pytest.mark.parametrize(("limit", "speed"), [(22, 12), (36, 27)])
def test_a_slow_steady_lead_is_overtaken_signalled_and_the_lane_regained(make_trip, limit, speed):
    road, lead = {"speed_limit": limit}, {"gap": 3 * speed, "speed": speed}
    drive = make_trip(
        {"distance": 2500}, road=road, ego={"speed": speed}, actors=[lead], duration=28
    )
    lanes = lanes_used(drive)
    summary = drive.run()
    assert (lanes(), summary["final_lane"]) == ({0, 1}, 0)
    assert (summary["lane_departures"], summary["collisions"]) == (0, 0)
    assert summary["final_speed"] > limit - 2


@pytest.mark.parametrize(
    "keys",
    [
        {"actors": [{"gap": 40, "speed": 20}]},
        {"actors": [SLOW_LEAD | {"speed": 15, "actions": [{"at": 0, "speed": 5, "accel": 1}]}]},
        {"road": FAST | {"lanes": 1, "oncoming_lanes": 1}},
        {"road": FAST | {"segments": [{"length": 3000, "radius": 300}]}},
        {"actors": [SLOW_LEAD, {"lane": 1, "gap": -12, "speed": 13}]},
        {"actors": [SLOW_LEAD, {"lane": 1, "gap": 60, "speed": 12}]},
        {"trip": {"distance": 300}},
        {"settings": ["navigator.overtake=false"]},
    ],
    ids=[
        "hardly slower",
        "braking",
        "no second lane",
        "bend",
        "one behind",
        "one ahead",
        "near the goal",
        "off",
    ],
)
def test_there_is_no_overtaking_unless_every_condition_holds(make_trip, keys):
    usual = {"trip": {"distance": 1500}, "road": FAST, "actors": [SLOW_LEAD]}
    drive = make_trip(**usual | keys, ego={"speed": 14}, duration=6)
    drive.run()
    assert not drive.said("overtaking")
    assert drive.said("following vehicle 1")


def test_an_oncoming_car_on_its_own_side_of_a_bend_causes_no_braking(make_trip):
    road = {"lanes": 1, "oncoming_lanes": 1, "lane_width": 3.0, "speed_limit": 10}
    road["segments"] = [{"length": 10}, {"length": 200, "radius": 60, "transition": 20}]
    actors = [{"lane": 1, "gap": gap, "speed": 14} for gap in (50, 90, 140)]
    summary = make_trip(
        {"distance": 190}, road=road, ego={"speed": 10}, actors=actors, duration=8
    ).run()
    assert summary["decel_max"] < 0.4


def test_a_car_that_cuts_in_is_braked_for_before_it_is_in_the_lane(make_trip):
    cutter = {"lane": 1, "gap": 18, "speed": 8, "actions": [{"at": 0.5, "lane": 0, "over": 3}]}
    drive = make_trip(
        {"distance": 400}, road={"speed_limit": 15}, ego={"speed": 15}, actors=[cutter], duration=6
    )
    assert drive.run()["collisions"] == 0


def test_a_lane_change_waits_for_the_car_beside(make_trip):
    beside = {"lane": 1, "gap": -4, "speed": 12}
    drive = make_trip(
        {"to": [150, 3.6]}, road={"speed_limit": 12}, ego={"speed": 12}, actors=[beside]
    )
    summary = drive.run()
    assert (summary["arrived"], summary["collisions"], summary["lane_departures"]) == (True, 0, 0)


@pytest.mark.parametrize(
    ("gap", "others", "swerves"),
    [(55, [], True), (120, [], False), (55, [{"lane": 1, "gap": -5, "speed": 33}], False)],
    ids=["too close to brake", "room to brake", "side not clear"],
)
def test_it_swerves_only_when_braking_cannot_help_and_a_side_is_clear(
    make_trip, gap, others, swerves
):
    actors = [{"gap": gap + 8, "speed": 0, "offset": -0.7}, *others]
    drive = make_trip({"distance": 2000}, ego={"speed": 33}, actors=actors, duration=7)
    summary = drive.run()
    assert drive.said("swerving") == swerves
    assert summary["collisions"] == bool(others)


@pytest.mark.parametrize(
    ("keys", "speed"),
    [
        ({}, 10),
        ({"settings": ["navigator.obey_speed_limits=false"]}, 16),
        ({"profile": "racer"}, 16),
    ],
    ids=["obeyed", "switched off", "racer"],
)
def test_the_speed_limit_has_its_own_switch(make_trip, keys, speed):
    ego = {"speed": 10, "set_speed": 16, "profile": keys.get("profile", "balanced")}
    drive = make_trip(
        {"distance": 900},
        road={"speed_limit": 10},
        ego=ego,
        duration=6,
        settings=keys.get("settings", ()),
    )
    assert drive.run()["final_speed"] == pytest.approx(speed, abs=0.4)


def test_it_edges_past_a_car_that_only_just_reaches_into_its_path(make_trip):
    poking = {"gap": 50, "speed": 0, "offset": -1.9}
    drive = make_trip(
        {"distance": 300}, road={"speed_limit": 12}, ego={"speed": 12}, actors=[poking], duration=9
    )
    summary = drive.run()
    assert (summary["collisions"], summary["lane_departures"]) == (0, 0)
    assert summary["distance"] > 90


def test_a_car_across_our_nose_is_first_given_room(make_trip):
    road = {"lanes": 1, "oncoming_lanes": 1, "speed_limit": 12}
    waiting = {"lane": 1, "gap": 2, "speed": 0, "offset": -3.0}
    drive = make_trip({"distance": 300}, road=road, actors=[waiting], duration=12)
    drive.run()
    assert -3.2 < drive.car.x < -2.5


def first_braking_for_a_crosser(make_trip, height, grade=0.0):
    road = {"segments": [{"length": 900}], "speed_limit": 28}
    drive = make_trip({"distance": 800}, road=road, ego={"speed": 28}, duration=5.5)

    def with_crosser(nearby):
        ahead = 160 - drive.car.x  # and it is timed to meet us there
        aside = 16 * ahead / 28
        box = msgs.VehicleBox(id=7, x=ahead, y=-aside, z=height + grade * aside)
        box.yaw, box.speed = math.pi / 2, 16.0
        box.length, box.width, box.height = 4.5, 1.8, 1.5
        return msgs.NearbyVehicles(nearby.header, nearby.ego, [box])

    drive.intercept(topics.NEARBY, with_crosser)
    drive.run(lambda: drive.car.speed < 27)
    return drive.now if drive.car.speed < 27 else None


def test_a_car_that_crosses_on_a_bridge_is_not_braked_for(make_trip):
    assert first_braking_for_a_crosser(make_trip, height=5.5) is None


@pytest.mark.parametrize("grade", [-0.15, 0.15])
def test_a_car_from_a_steep_side_street_is_braked_for_as_soon_as_any(make_trip, grade):
    level = first_braking_for_a_crosser(make_trip, height=0.0)
    assert level < 4.5  # the two would meet at 5.7 s
    assert first_braking_for_a_crosser(make_trip, 0.0, grade) == pytest.approx(level, abs=0.05)
