"""Actors of every kind and path, and roads whose lanes, paint and grip change."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import topics
from beampilot_core.errors import InputError
from beampilot_core.msgs import TrackedObject, VehicleBox
from beampilot_simulator.cross_section import Paint
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout, Segment
from beampilot_simulator.scenario import parse_scenario

BUMPER = 4.7 / 2
WALKER = {"kind": "pedestrian", "gap": 50, "offset": -4, "heading_deg": 90, "speed": 1.5}


@pytest.fixture
def blind(scenario_file):
    """Return a drive in which a robot holds the lane and the speed, after it has run."""

    def run(**keys):
        drive = Drive(sim_graph(scenario_file(**keys), choices={"driver": "none"}))
        drive.summary = drive.run()
        drive.bodies = drive.simulator.traffic.within()
        return drive

    return run


def test_a_walker_waits_for_us_and_then_crosses_from_the_right(blind):
    (body,) = blind(duration=4, ego={"speed": 10}, actors=[WALKER | {"start_within": 30}]).bodies
    assert (body.x - body.width / 2, body.y) == pytest.approx((BUMPER + 50, -4 + 1.5 * 2), abs=0.05)
    assert (body.yaw, body.kind) == (pytest.approx(math.pi / 2), VehicleBox.PEDESTRIAN)


def test_a_gap_is_to_the_nearest_point_whichever_way_it_faces(blind):
    lorry = {"kind": "lorry", "gap": 30, "heading_deg": 90, "length": 9, "width": 2.4}
    drive = blind(duration=6, ego={"speed": 10}, actors=[lorry])
    (hit,) = drive.summary["collision_log"]
    assert (hit["time"], hit["impact_speed"]) == pytest.approx((3.0, 10.0), abs=0.05)
    assert (hit["hit"], drive.summary["min_clearance"]) == ("vehicle", 0.0)


def test_a_path_is_walked_to_its_end(blind):
    walker = {"kind": "pedestrian", "gap": 20, "offset": -4, "speed": 2, "path": [[3, 0], [3, 2]]}
    start = blind(duration=0.1, actors=[walker | {"speed": 0}]).bodies[0].x
    assert blind(duration=2.5, actors=[walker]).bodies[0].y == pytest.approx(0, abs=0.03)
    (body,) = blind(duration=5, actors=[walker]).bodies
    assert (body.x - start, body.y, body.speed) == pytest.approx((3, 2, 0))


def test_hitting_a_person_is_logged_as_such(blind):
    drive = blind(duration=8, ego={"speed": 10}, actors=[WALKER | {"offset": -7.5}])
    (hit,) = drive.summary["collision_log"]
    assert hit["hit"] == "pedestrian"
    assert hit["relative_speed"] == pytest.approx(math.hypot(10, 1.5), abs=0.05)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"actors": [WALKER | {"path": [[1, 1]]}]}, "either path or heading_deg"),
        ({"actors": [WALKER | {"actions": [{"at": 1, "lane": 1}]}]}, "follows a lane"),
        ({"actors": [{"gap": 9, "path": [[1, 2, 3]]}]}, r"path\[0\] must be \[along, left\]"),
        ({"actors": [{"gap": 9, "kind": "pedestrain"}]}, "did you mean 'pedestrian'"),
        ({"ego": {"at": [1, 2]}}, "ego.at needs a map"),
        ({"ego": {"driven_by": "robot"}, "trip": {"distance": 50}}, "no trip"),
    ],
)
def test_keys_that_contradict_each_other_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        parse_scenario({"road": {"segments": [{"length": 99}]}, **keys})


@pytest.mark.parametrize(
    ("segment", "borders"),
    [
        (Segment(200, lanes=3), [-2, 2, 6, 10, 14]),
        (Segment(200, lanes=3, lanes_at="kerb"), [-6, -2, 2, 6, 10]),
        (Segment(200, lanes=1, lanes_at="kerb"), [2, 2, 6, 10]),
        (Segment(200, lane_width=3.0, oncoming_lanes=0), [-1.5, 1.5, 4.5, 4.5]),
    ],
)
def test_a_segment_has_its_own_lanes(segment, borders):
    road = Road(RoadLayout((Segment(100), segment), oncoming_lanes=1, lane_width=4.0))
    assert sorted(set(road.lanes.borders_at(99))) == [-2, 2, 6, 10]
    assert road.lanes.borders_at(161) == pytest.approx(borders)


def test_paint_changes_where_its_segment_begins():
    segments = Segment(50), Segment(50, centre_line="dashed"), Segment(50, marked=False)
    lanes = Road(RoadLayout(segments, lanes=1, oncoming_lanes=1)).lanes
    painted = lanes.paint_along(1, np.array([49.0, 51.0, 99.0, 101.0]))
    assert painted.tolist() == [Paint.DOUBLE_YELLOW, Paint.DASHED, Paint.DASHED, Paint.NONE]


SEGMENTS = st.builds(
    Segment, st.floats(1, 200), lanes=st.none() | st.integers(1, 8),
    lanes_at=st.sampled_from(["centre", "kerb"]), oncoming_lanes=st.none() | st.integers(0, 8),
    lane_width=st.none() | st.floats(2.5, 6),
)  # fmt: skip


@settings(max_examples=40)
@given(st.lists(SEGMENTS, min_size=1, max_size=4), st.sampled_from(["left", "right"]))
def test_whatever_the_lanes_do_they_never_cross_and_ours_stay_wide_enough(segments, keep):
    lanes = Road(RoadLayout(tuple(segments), keep=keep)).lanes
    assert (np.diff(lanes.side * lanes.borders) > -1e-9).all()
    for station in lanes.knots.tolist():
        kerb, far = lanes.edges(lanes.lanes(station)[0], station)
        assert abs(far - kerb) > 1.2


@pytest.mark.parametrize(("lane", "side"), [(0, "kerb"), (1, "centre")])
def test_a_lane_that_closes_leads_into_the_next(make_drive, lane, side):
    road = {"segments": [{"length": 20}, {"length": 500, "transition": 150, "lanes": 1}]}
    road["segments"][1]["lanes_at"] = side
    summary = make_drive(duration=12, road=road, ego={"lane": lane, "speed": 20}).run()
    assert (summary["lane_departures"], summary["disengagements"], summary["final_lane"]) == (
        0,
        0,
        0,
    )


def test_traffic_takes_turns_where_a_lane_closes(blind):
    road = {"speed_limit": 20, "segments": [{"length": 200}, {"length": 900, "lanes": 1}]}
    drive = blind(duration=25, road=road, traffic=10, ego={"speed": 12})
    bodies = [body for body in drive.bodies if body.station > 270]
    assert len(bodies) > 1 and all(abs(body.offset) < 0.2 for body in bodies)
    assert not any(a.touches(b) for a in bodies for b in bodies if a is not b)


@pytest.mark.parametrize("friction", [0.2, 0.5])
def test_a_segment_has_its_own_grip(blind, friction):
    road = {"segments": [{"length": 5}, {"length": 900, "friction": friction}]}
    drive = blind(duration=3, road=road, ego={"speed": 15}, events=[{"at": 1, "brake": 9}])
    assert drive.summary["decel_max"] == pytest.approx(9.81 * friction, abs=0.25)


def test_others_are_kept_around_us_and_out_of_each_others_way(blind):
    users = {"pedestrians": 6, "cyclists": 2, "lorries": 1, "parked_cars": 5}
    road = {"lanes": 1, "oncoming_lanes": 1, "segments": [{"length": 900}]}
    bodies = blind(duration=3, road=road, road_users=users).bodies
    kinds = {VehicleBox.PEDESTRIAN, VehicleBox.CYCLIST, VehicleBox.LORRY, VehicleBox.CAR}
    assert {body.kind for body in bodies} == kinds
    beside = [b for b in bodies if b.kind in (VehicleBox.PEDESTRIAN, VehicleBox.CAR)]
    assert all(abs(body.offset - 1.8) - body.width / 2 > 3.6 for body in beside)


def test_the_ideal_model_reports_what_is_in_sight_and_nothing_else(make_drive):
    actors = [
        {"kind": "van", "gap": 20, "offset": -3},
        {"kind": "pedestrian", "height": 1.1, "gap": 26.5, "offset": -3.5},
        {"kind": "cyclist", "gap": 40, "lane": 1},
        {"kind": "cone", "gap": 15, "offset": 5},
        {"gap": 90},
    ]
    drive = make_drive(duration=0.5, visibility=80, actors=actors, ego={"set_speed": 0})
    pictures = drive.log(topics.MODEL)
    drive.run()
    assert {seen.id: seen.kind for seen in pictures[-1][1].objects} == {
        1: TrackedObject.VEHICLE,
        3: TrackedObject.CYCLIST,
        4: TrackedObject.OBSTACLE,
    }


@pytest.mark.parametrize("seed", [0, 1])
def test_no_traffic_comes_down_an_oncoming_lane_that_has_closed(blind, seed):
    segments = [{"length": 20}, {"length": 200, "oncoming_lanes": 0}, {"length": 900}]
    road = {"lanes": 1, "oncoming_lanes": 1, "speed_limit": 20, "segments": segments}
    drive = blind(duration=15, seed=seed, road=road, traffic=8, ego={"speed": 12})
    assert drive.summary["collisions"] == 0
