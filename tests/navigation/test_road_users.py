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
    [(13084, 7), (13099, 9), (13164, 9), (11014, 13)],
    ids=["turns into the other lane", "passes as we turn", "walks to the kerb", "shares our bend"],
)
def test_one_that_only_comes_close_is_no_emergency(make_trip, seed, until):
    users = {"pedestrians": 25, "cyclists": 2, "lorries": 1, "parked_cars": 15}
    town = {"map": "berlin", "road": None, "traffic": 15, "road_users": users, "seed": seed}
    drive = make_trip({"distance": 800}, ego={"sensors": ["truth"]}, duration=until, **town)
    summary = drive.run()
    assert (summary["collisions"], summary["emergency_brakings"]) == (0, 0)
    assert summary["distance"] > 20
