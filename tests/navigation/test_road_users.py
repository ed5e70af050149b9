"""Trips among cyclists, people on foot and vehicles that turn close by."""

import pytest

TWO_WAY = {"lanes": 1, "oncoming_lanes": 1, "speed_limit": 12}


@pytest.mark.parametrize("kind", ["cyclist", "pedestrian"])
def test_one_who_stands_in_the_way_is_given_room_and_named(make_trip, kind):
    actors = [{"kind": kind, "gap": 35}]
    drive = make_trip({"distance": 120}, road=TWO_WAY, actors=actors, duration=11)
    summary = drive.run()
    assert summary["min_clearance"] > 2.5 and summary["emergency_brakings"] == 0
    assert drive.said(kind) and drive.said("stands in the way")


@pytest.mark.parametrize("start", [-2.5, -3.5, -4.5])
def test_reversing_waits_for_a_person_who_walks_behind_the_car(make_trip, start):
    walker = {"kind": "pedestrian", "gap": -6, "offset": start, "heading_deg": 90, "speed": 0.6}
    drive = make_trip(
        {"distance": 60}, road=TWO_WAY, obstacles=[{"gap": 0.6}], actors=[walker], duration=13
    )
    assert drive.run()["collisions"] == 0
    assert drive.said("reversing")


@pytest.mark.parametrize(
    ("seed", "until"),
    [(13084, 7), (13099, 9), (13164, 9), (11014, 13), (16144, 24)],
    ids=[
        *("turns into the other lane", "passes as we turn", "walks to the kerb"),
        *("shares our bend", "has left its give-way sign"),
    ],
)
def test_one_that_only_comes_close_is_no_emergency(make_trip, seed, until):
    users = {"pedestrians": 25, "cyclists": 2, "lorries": 1, "parked_cars": 15}
    town = {"map": "berlin", "road": None, "traffic": 15, "road_users": users, "seed": seed}
    drive = make_trip({"distance": 800}, ego={"sensors": ["truth"]}, duration=until, **town)
    summary = drive.run()
    assert (summary["collisions"], summary["emergency_brakings"]) == (0, 0)
    assert summary["distance"] > 20


@pytest.mark.parametrize(("kind", "speed"), [("pedestrian", 1.2), ("cyclist", 3)])
def test_one_who_goes_slowly_along_the_kerb_is_passed_with_room(make_trip, kind, speed):
    actors = [{"kind": kind, "gap": 30, "offset": -1.4, "speed": speed}]
    summary = make_trip({"distance": 400}, road=TWO_WAY, actors=actors, duration=22).run()
    assert summary["distance"] > 40 + 22 * speed and summary["min_clearance"] > 0.7


@pytest.mark.parametrize(
    "actor",
    [
        {"kind": "pedestrian", "gap": 60, "offset": -1.15, "heading_deg": 180, "speed": 1.4},
        {"lane": 1, "gap": 130, "offset": -1.95, "speed": 15},
    ],
    ids=["a walker", "a car over the line"],
)
def test_the_car_moves_over_for_one_that_would_graze_it_head_on(make_trip, actor):
    keys = {"road": TWO_WAY, "ego": {"speed": 12}, "actors": [actor], "duration": 12}
    assert make_trip({"distance": 400}, **keys).run()["collisions"] == 0


def test_the_car_stops_in_time_for_one_that_pulls_up_in_our_lane_facing_it(make_trip):
    actions = [{"at": 1, "lane": 0, "over": 2}, {"at": 3, "speed": 0, "accel": 4}]
    actors = [{"lane": 1, "gap": 150, "speed": 15, "actions": actions}]
    keys = {"road": TWO_WAY | {"speed_limit": 20}, "ego": {"speed": 20}, "actors": actors}
    assert make_trip({"distance": 400}, duration=9, **keys).run()["min_clearance"] > 2


@pytest.mark.parametrize(("lane", "lanes_at"), [(0, "kerb"), (1, "centre")])
def test_a_trip_leaves_a_lane_that_closes(make_trip, lane, lanes_at):
    narrow = {"length": 150, "transition": 60, "lanes": 1, "lanes_at": lanes_at}
    road = {"lanes": 2, "oncoming_lanes": 1, "segments": [{"length": 80}, narrow]}
    summary = make_trip({"distance": 200}, road=road, ego={"lane": lane, "speed": 12}).run()
    assert (summary["parked"], summary["collisions"], summary["lane_departures"]) == (True, 0, 0)


def test_the_car_moves_over_for_an_oncoming_one_that_noses_in_to_turn(make_trip):
    town = {"map": "berlin", "road": None, "traffic": 40, "seed": 7126, "duration": 11}
    summary = make_trip({"distance": 1000}, ego={"sensors": ["truth", "radar"]}, **town).run()
    assert (summary["collisions"], summary["emergency_brakings"]) == (0, 0)
    assert summary["distance"] > 70


@pytest.mark.parametrize("gap", [-25, -22])
def test_a_car_in_the_next_lane_is_let_by_where_the_two_become_one(make_trip, gap):
    narrow = {"length": 400, "transition": 60, "lanes": 1, "lanes_at": "kerb"}
    road = TWO_WAY | {"lanes": 2, "segments": [{"length": 80}, narrow]}
    keys = {"road": road, "ego": {"speed": 12}, "actors": [{"lane": 1, "gap": gap, "speed": 14}]}
    summary = make_trip({"distance": 400}, duration=14, **keys).run()
    assert summary["min_clearance"] > 1 and summary["distance"] > 130


def test_a_lane_change_waits_for_a_lorry_that_is_already_close_beside(make_trip):
    lorry = {"kind": "lorry", "lane": 0, "gap": -13, "speed": 12, "offset": 0.35}
    keys = {"road": TWO_WAY | {"lanes": 2, "lane_width": 3.0}, "ego": {"speed": 12, "lane": 1}}
    summary = make_trip({"distance": 700}, actors=[lorry], duration=6, **keys).run()
    assert summary["min_clearance"] > 0.25


def test_a_cyclist_that_the_limit_leaves_no_speed_to_pass_is_followed(make_trip):
    keys = {"road": TWO_WAY | {"speed_limit": 7}, "ego": {"speed": 7}, "duration": 15}
    cyclist = {"kind": "cyclist", "gap": 12, "offset": -1.4, "speed": 5.8}
    summary = make_trip({"distance": 700}, actors=[cyclist], **keys).run()
    assert summary["lane_departures"] == 0 and summary["min_clearance"] > 5


def test_moving_over_keeps_within_a_narrow_lane(make_trip):
    keys = {"road": TWO_WAY | {"lane_width": 2.6}, "ego": {"speed": 12}, "duration": 6}
    lorry = {"kind": "lorry", "lane": 1, "gap": 90, "offset": -0.3, "speed": 12}
    summary = make_trip({"distance": 700}, actors=[lorry], **keys).run()
    assert (summary["collisions"], summary["lane_departures"]) == (0, 0)


def test_a_lorry_that_holds_its_narrow_lane_round_a_bend_is_not_stopped_for(make_trip):
    segments = [{"length": 40}, {"length": 50, "radius": 60, "transition": 15}, {"length": 600}]
    road = TWO_WAY | {"lane_width": 3.0, "speed_limit": 10, "segments": segments}
    keys = {"road": road, "ego": {"speed": 10}, "duration": 9}
    lorry = {"kind": "lorry", "lane": 1, "gap": 125, "speed": 11}
    summary = make_trip({"distance": 500}, actors=[lorry], **keys).run()
    assert summary["collisions"] == 0 and summary["decel_max"] < 2.0
