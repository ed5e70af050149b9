import dataclasses
import math

import pytest

from beampilot_core import msgs, topics

BEND = {
    "lanes": 2,
    "oncoming_lanes": 1,
    "lane_width": 3.3,
    "segments": [{"length": 40}, {"length": 600, "radius": 150, "transition": 60}],
}
EGO = {"lane": 1, "speed": 15, "set_speed": 15}


def without_camera_leads(drive):
    drive.intercept(topics.MODEL, lambda model: dataclasses.replace(model, leads=[]))
    drive.lead_only()


def test_parked_passed_and_oncoming_cars_on_a_bend_are_never_leads(make_drive):
    actors = [
        *({"lane": 0, "gap": gap} for gap in (90, 150)),
        {"lane": 0, "gap": 170, "speed": 6},
        *({"lane": 2, "gap": gap, "speed": 15} for gap in (250, 400)),
    ]
    drive = make_drive(duration=22, road=BEND, ego=EGO, actors=actors)
    reports, scans = drive.log(topics.LEADS), drive.log(topics.RADAR)
    drive.run()
    assert {track.id for _, scan in scans for track in scan.tracks} == {1, 2, 3, 4, 5}
    assert not any(report.leads for _, report in reports)


def test_a_camera_lead_is_overruled_when_radar_says_that_it_is_oncoming(make_drive):
    drive = make_drive(
        duration=3, road=BEND, ego=EGO, actors=[{"lane": 2, "gap": 160, "speed": 15}]
    )
    scans = drive.log(topics.RADAR)

    def mistake(model):
        tracks = scans[-1][1].tracks if scans else []
        leads = [msgs.ModelLead(0.9, t.x, t.y, 0.0, 5.0, 1.0, 1e3) for t in tracks]
        return dataclasses.replace(model, leads=leads)

    drive.lead_only().intercept(topics.MODEL, mistake)
    reports = drive.log(topics.LEADS)
    drive.run()
    assert any(scan.tracks for _, scan in scans)
    assert not any(report.leads for _, report in reports)


def test_an_obstacle_that_only_the_radar_sees_stops_the_car_on_a_bend(make_drive):
    drive = make_drive(duration=28, road=BEND, ego=EGO, actors=[{"lane": 1, "gap": 200}])
    without_camera_leads(drive)
    summary = drive.run()
    assert 2 < summary["min_gap"] < 8
    assert summary["decel_max"] < 3.5


def test_a_brief_radar_ghost_is_ignored(make_drive):
    drive = make_drive(duration=4, ego=EGO)
    ghost = [msgs.RadarTrack(9, 30.0, 0.0, -15.0)]
    drive.intercept(
        topics.RADAR, lambda s: dataclasses.replace(s, tracks=ghost) if 2 < drive.now < 2.25 else s
    )
    assert drive.run()["decel_max"] < 0.3


@pytest.mark.parametrize(("sensors", "tolerance"), [(["truth", "radar"], 0.4), (["truth"], 8.0)])
def test_radar_refines_a_camera_that_misjudges_distance_and_knows_no_speed(
    make_drive, sensors, tolerance
):
    drive = make_drive(
        duration=8, ego=EGO | {"sensors": sensors}, actors=[{"lane": 1, "gap": 45, "speed": 12}]
    )

    def blur(model):
        leads = [
            dataclasses.replace(lead, x=lead.x * 1.15, x_std=2.0, speed=0.0, speed_std=1e3)
            for lead in model.leads
        ]
        return dataclasses.replace(model, leads=leads)

    drive.lead_only().intercept(topics.MODEL, blur)
    reports = drive.log(topics.LEADS)
    drive.run()
    (lead,) = reports[-1][1].leads
    (body,) = drive.simulator.traffic.within()
    assert lead.gap == pytest.approx(
        body.station - drive.simulator.car.body.station - 4.6, abs=tolerance
    )
    assert lead.speed == pytest.approx(12, abs=0.4)
    assert (lead.camera, lead.radar) == (True, "radar" in sensors)


@pytest.mark.parametrize(
    ("closing", "sideways"), [(2.8, 3.0), (5.6, 1.0), (13.9, 0.5), (13.9, 3.0)]
)
def test_the_closest_cut_in_that_r157_calls_avoidable_is_avoided(make_drive, closing, sideways):
    over = math.pi * 3.6 / (2 * sideways)
    intrudes = 0.39 * over  # when its side is 0.3 m into our lane
    gap = closing * (1.5 + intrudes + closing / 12 + 0.35)
    actions = [{"at": 1.5, "lane": 0, "over": over}]
    actor = {"lane": 1, "gap": gap, "speed": 16.7 - closing, "actions": actions}
    drive = make_drive(
        duration=intrudes + 7, ego={"speed": 16.7, "set_speed": 16.7}, actors=[actor]
    )
    summary = drive.run()
    assert summary["collisions"] == 0
    assert summary["min_gap"] > 0


def test_a_new_lead_is_not_taken_for_a_stopped_car_on_its_first_readings(make_drive):
    ego = {"speed": 22, "set_speed": 22, "sensors": ["truth"]}
    drive = make_drive(duration=3, ego=ego, actors=[{"gap": 54, "speed": 22}]).lead_only()

    def unsure(model):
        x = model.leads[0].x + 1.5 - 7 * min(drive.now, 0.35)
        lead = dataclasses.replace(model.leads[0], x=x, x_std=1.8, speed_std=1000.0)
        return dataclasses.replace(model, leads=[lead])

    drive.intercept(topics.MODEL, unsure)
    summary = drive.run_with({0: lambda: drive.publish(topics.STALL, msgs.String("bsm"))})
    assert summary["emergency_brakings"] == 0 and summary["decel_max"] < 2


@pytest.mark.parametrize("trip", [None, {"distance": 300}])
@pytest.mark.parametrize(("kind", "heading_deg"), [("car", 215), ("pedestrian", 270)])
def test_what_stood_in_our_path_is_still_heeded_as_it_moves_off(
    make_drive, trip, kind, heading_deg
):
    actor = {"kind": kind, "gap": 45, "offset": 0.7, "heading_deg": heading_deg, "speed": 0.6}
    drive = make_drive(
        duration=5,
        road={"lanes": 1, "oncoming_lanes": 1, "speed_limit": 10},
        ego={"speed": 10, "sensors": ["truth", "radar"]},
        actors=[actor | {"start_within": 12}],
        trip=trip,
    )
    reports = drive.log(topics.LEADS)
    drive.run()
    roles = [[lead.role for lead in report.leads] for now, report in reports if now > 2]
    assert [msgs.Lead.IN_PATH] in roles
    assert [msgs.Lead.CROSSING] in roles
    assert all(roles)
