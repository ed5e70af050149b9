"""Whole drives from camera pixels, on the lockstep host."""

import numpy as np
import pytest

from beampilot.drive import Drive
from beampilot.graph import ASSIST, sim_graph
from beampilot_core import cdr, topics
from beampilot_core.bag import read_bag
from beampilot_core.stamps import seconds
from beampilot_simulator.camera_nodes import Camera
from beampilot_simulator.scenario import bundled_scenarios

BEND = {"segments": [{"length": 30}, {"length": 300, "radius": -250, "transition": 50}]}
EGO = {"speed": 20, "set_speed": 20, "sensors": ["camera", "radar"]}


@pytest.mark.parametrize("name", ["night_bend", "braking_lead", "k7_follow_bend"])
def test_a_bundled_scenario_meets_what_it_expects(make_drive, name):
    assert make_drive(name).run()["failures"] == []


@pytest.mark.parametrize("name", bundled_scenarios())
def test_every_bundled_scenario_starts_engaged(make_drive, maps, name):
    drive = make_drive(name)
    drive.run(lambda: drive.now >= 0.4)
    assert drive.status.state == drive.status.ENGAGED


@pytest.mark.parametrize("road", [{"marked": False}, {"side_roads": [70, 110], "keep": "left"}])
def test_it_keeps_to_its_side_of_a_country_road(make_drive, road):
    road = BEND | {"lanes": 1, "oncoming_lanes": 1} | road
    summary = make_drive(duration=8, road=road, ego=EGO | {"speed": 16, "set_speed": 16}).run()
    assert (summary["lane_departures"], summary["disengagements"]) == (0, 0)


def test_a_hairpin_that_comes_into_view_at_130_km_h_is_taken_in_lane(make_drive):
    segments = [{"length": 170}, {"length": 120, "radius": 45, "transition": 25}, {"length": 300}]
    ego = EGO | {"speed": 36, "set_speed": 36}
    summary = make_drive(duration=12, road={"segments": segments}, ego=ego).run()
    assert summary["distance"] > 230
    assert (summary["lane_departures"], summary["disengagements"]) == (0, 0)


@pytest.mark.parametrize("town", [False, True])
def test_a_picture_that_is_drawn_ahead_is_the_one_that_would_be_drawn_in_its_turn(
    make_drive, request, town
):
    keys = {"road": BEND, "ego": EGO}
    if town:
        file = request.getfixturevalue("crossroads")("traffic_light")
        keys = {"map": file, "trip": {"distance": 200}, "ego": {"sensors": ["camera"]}}

    def pictures(ahead):
        drive = make_drive(traffic=5, **keys)
        if not ahead:
            drive.simulator.foresee = lambda now: None
        views = drive.log(topics.VIEWS)
        drive.run(lambda: drive.now >= 2)
        return [(now, hash(cdr.encode(each))) for now, each in views]

    in_turn = pictures(ahead=False)
    assert len(in_turn) >= 39
    assert pictures(ahead=True) == in_turn


def blank(drive, since):
    (camera,) = (daemon for daemon in drive.daemons if isinstance(daemon, Camera))
    render = camera.picture
    camera.picture = lambda world: render(world) * np.uint8(seconds(world.header.stamp) < since)


def test_a_blanked_camera_changes_the_outcome(make_drive):
    seeing, blind, blinded = (make_drive(duration=d, road=BEND, ego=EGO) for d in (6, 6, 11))
    blank(blind, since=0)
    blank(blinded, since=2)
    outcomes = [
        (s["lane_departures"], s["disengagements"], round(s["final_speed"]) > 0)
        for s in (drive.run() for drive in (seeing, blind, blinded))
    ]
    assert outcomes[0] == (0, 0, True)
    assert outcomes[1][0] > 0  # it never engaged, and went straight on
    assert outcomes[2][1:] == (1, False)
    assert "no_road" in blind.alerts
    assert "no_road" in blinded.alerts


def test_one_seed_gives_one_result(make_drive):
    def commands(seed):
        drive = make_drive(duration=3, road=BEND, ego=EGO, traffic=6, weather="rain", seed=seed)
        log = drive.log(topics.CONTROL)
        drive.run()
        return [cdr.encode(command) for _, command in log]

    first = commands(1)
    assert commands(1) == first
    assert commands(2) != first


@pytest.mark.parametrize("scenario", ["motorway", "blocked_road"])
def test_the_stack_never_reads_the_simulators_truth(scenario):
    stack = [d for d in sim_graph(scenario).values if "simulator" not in d.__module__]
    assert set(ASSIST) < set(stack)
    for daemon in stack:
        inputs, on_trips = daemon.interface().inputs, "navigation" in daemon.__module__
        assert not [topic.name for topic in inputs if topic.name.startswith(("sim/", "tf"))]
        assert topics.NEARBY not in inputs or on_trips or daemon.name in ("radar", "bsm", "tracker")
        assert on_trips or not {topics.POSE, topics.RAY_HITS} & inputs.keys()
        # It only chimes, and heeds the lights on a trip alone.
        assert on_trips or topics.SIGNALS not in inputs or daemon.name == "departures"
        # comma's models are told which side the traffic keeps to.
        assert on_trips or topics.ROADS not in inputs or daemon.name == "model"


def test_without_a_trip_the_tracker_makes_nothing_of_the_worlds_boxes(make_drive):
    keys = {"ego": {"speed": 20, "sensors": ["truth"]}, "events": [{"at": 0, "stall": "bsm"}]}
    drive = make_drive(duration=1, actors=[{"lane": 1, "gap": 20, "speed": 20}], **keys)
    boxes, reports = drive.log(topics.NEARBY), drive.log(topics.OBJECTS)
    drive.lead_only().run()
    assert boxes[-1][1].vehicles and reports
    assert not any(report.objects for _, report in reports)


def test_every_input_has_a_publisher():
    daemons = {*sim_graph("motorway").values, *sim_graph("blocked_road").values}
    outside = {topics.GOAL, topics.KEYS, topics.HEARTBEAT}  # RViz's, the window's, the ROS host's
    written = outside | {topic for daemon in daemons for topic in daemon.writes}
    assert {topic for daemon in daemons for topic in daemon.interface().inputs} <= written


def test_a_nearly_full_disk_stops_the_recording_and_not_the_car(scenario_file, tmp_path):
    graph = sim_graph(scenario_file(duration=2, ego={"speed": 10}), out=tmp_path, record=True)
    graph.set("recorder", {"reserve": 1e15})
    assert Drive(graph).run()["disengagements"] == 0
    assert max(time for time, *_ in read_bag(tmp_path / "bag")) < 0.6


@pytest.mark.parametrize(
    ("vehicle", "via", "needed", "felt"),
    [
        ("k7", "", True, True),
        ("sedan", "", False, True),
        ("sedan", "k7", True, True),
        ("k7", "beamng", False, False),
    ],
)
def test_a_nudge_lasts_half_a_second_and_disengages_no_car(make_drive, vehicle, via, needed, felt):
    if via == "beamng":
        pytest.importorskip("lupa")
    ego = {"vehicle": vehicle, "speed": 20, "set_speed": 20}
    drive = make_drive(via=via, duration=2.8, ego=ego, events=[{"at": 1.5, "nudge": "right"}])
    infos, states = drive.log(topics.VEHICLE_INFO), drive.log(topics.CAR_STATE)
    summary = drive.run()
    assert summary["disengagements"] == 0 and summary["lateral_error_max"] < 0.15
    assert infos[-1][1].needs_nudge == needed
    sides = [state.nudge.side for _, state in states if state.nudge.side]
    assert set(sides) == ({-1} if felt else set())
    assert len(sides) / 100 == pytest.approx(0.5 * felt, abs=0.15)
