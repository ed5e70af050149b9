"""Passing people and oncoming vehicles with little room."""

import pytest

from beampilot_core import topics

TWO_WAY = {"lanes": 1, "oncoming_lanes": 1}
HALF_CAR, HALF_PERSON = 0.925, 0.3  # m


@pytest.mark.parametrize(("room", "slowest", "fastest"), [(0.35, 2, 8), (1.5, 15.5, 16.5)])
def test_a_person_is_passed_at_a_speed_that_suits_the_room(make_drive, room, slowest, fastest):
    person = {"kind": "pedestrian", "gap": 120, "offset": -(HALF_CAR + HALF_PERSON + room)}
    drive = make_drive(duration=16, ego={"speed": 16, "set_speed": 16}, actors=[person])
    car = drive.simulator.car.body
    start = car.station
    drive.run(lambda: car.station - start > 120)
    assert car.station - start > 120 and slowest < car.speed < fastest


@pytest.mark.parametrize(
    ("speed", "gap", "then"),
    [
        (20, 207, {"at": 4.3, "lane": 1, "over": 2}),
        (24.5, 165, {"at": 1.5, "speed": 0, "accel": 6}),
    ],
    ids=["gets back late", "stops in our lane"],
)
@pytest.mark.parametrize("grade", [0, 4])
def test_the_car_stops_early_for_one_that_overtakes_toward_it(make_drive, grade, speed, gap, then):
    actions = [{"at": 0.5, "lane": 0, "over": 2}, then]
    van = {"kind": "van", "lane": 1, "gap": gap, "speed": 20, "actions": actions}
    segments = [{"length": 20}, {"length": 900, "transition": 60, "grade_deg": grade}]
    road, ego = TWO_WAY | {"segments": segments}, {"speed": speed, "set_speed": speed}
    summary = make_drive(duration=7, road=road, ego=ego, actors=[van]).run()
    assert (summary["collisions"], summary["lane_departures"]) == (0, 0)


def test_the_car_moves_over_for_an_oncoming_one_on_the_line(make_drive):
    wide = {"lane": 1, "offset": -1.6, "gap": 150, "speed": 15}
    drive = make_drive(duration=7, road=TWO_WAY, ego={"speed": 15, "set_speed": 15}, actors=[wide])
    worlds = drive.log(topics.SIM_WORLD)
    summary = drive.run()
    assert min(world.offsets[0] for _, world in worlds) < -0.2
    assert (summary["collisions"], summary["lane_departures"]) == (0, 0)
