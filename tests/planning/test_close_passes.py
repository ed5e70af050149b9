"""Passing people and oncoming vehicles with little room."""

import cmath
import math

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


@pytest.mark.parametrize(("kind", "speed"), [("cyclist", 5), ("pedestrian", 2.5)])
@pytest.mark.parametrize("heading", [152, -160])
def test_the_car_yields_to_one_who_crosses_at_a_slant_toward_it(make_drive, kind, speed, heading):
    start = complex(4 * 15, 0) - cmath.rect(4 * speed, math.radians(heading))
    actor = {"kind": kind, "gap": start.real, "offset": start.imag, "speed": speed}
    ego, actors = {"speed": 15, "set_speed": 15}, [actor | {"heading_deg": heading}]
    assert make_drive(duration=7, road=TWO_WAY, ego=ego, actors=actors).run()["collisions"] == 0


def test_brakes_that_overshoot_in_an_emergency_are_no_fault(make_drive):
    merging = {"gap": 59.7, "offset": -15, "heading_deg": 28, "speed": 8}
    ego = {"speed": 22, "set_speed": 22}
    summary = make_drive(duration=6.5, road=TWO_WAY, ego=ego, actors=[merging]).run()
    assert summary["decel_max"] > 8
    assert (summary["collisions"], summary["disengagements"]) == (0, 0)
