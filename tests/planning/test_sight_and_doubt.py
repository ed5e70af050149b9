"""Never faster than it can see, and never lost in silence."""

import dataclasses

import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_planning.lane_monitor import LaneMonitor

FAST = {"speed": 30, "set_speed": 30}


def limited(drive):
    return [alert.text for alert in drive.status.alerts if alert.name == "speed_limited_by_sight"]


@pytest.mark.parametrize("sight", [40, 70])
def test_the_car_slows_until_it_can_stop_within_sight_and_says_why(make_drive, sight):
    drive = make_drive(duration=18, ego=FAST | {"sensors": ["truth"]})
    drive.intercept(topics.MODEL, lambda model: dataclasses.replace(model, sight=sight))
    speed = drive.run()["final_speed"]
    wet_stop = 0.8 * speed + speed**2 / (2 * 0.7 * 9.81)
    assert 0.7 * sight < wet_stop < sight
    assert limited(drive) == [
        f"speed limited: fog, rain or darkness hides what is beyond {sight} m"
    ]


@pytest.mark.parametrize("radar_dies", [False, True])
def test_a_dead_radar_lowers_the_speed_to_the_cameras_range(make_drive, radar_dies):
    events = [{"at": 1, "stall": "radar"}] * radar_dies
    drive = make_drive(duration=14, ego={"speed": 36, "set_speed": 36}, events=events)
    drive.intercept(topics.MODEL, lambda model: dataclasses.replace(model, lead_range=100))
    assert (drive.run()["final_speed"] < 32) == radar_dies
    assert any("no radar" in text for text in limited(drive)) == radar_dies


def test_fog_is_told_from_the_pictures_alone(make_drive):
    def sight(weather):
        drive = make_drive(duration=1, weather=weather, ego={"speed": 20, "sensors": ["camera"]})
        outputs = drive.log(topics.MODEL)
        drive.run()
        return np.median([output.sight for _, output in outputs])

    assert 30 < sight("fog") < 130 < sight("clear")


def blurred(model):
    lines = [dataclasses.replace(line, probability=0.0) for line in model.lane_lines]
    path = dataclasses.replace(model.path, std=model.path.std + 2)
    return dataclasses.replace(model, lane_lines=lines, path=path)


@pytest.mark.parametrize(("useless", "stops"), [(0.1, False), (0.5, True)])
def test_doubt_adds_up_though_the_road_is_never_gone_for_a_second(make_drive, useless, stops):
    drive = make_drive(duration=12, ego={"speed": 20, "set_speed": 20})
    drive.intercept(topics.MODEL, lambda m: blurred(m) if drive.now % 1 > 1 - useless else m)
    statuses, motions = drive.log(topics.STATUS), drive.log(topics.MOTION)
    summary = drive.run()
    assert summary["lane_departures"] == 0 and (summary["final_speed"] < 0.1) == stops
    if stops:
        began, status = next((now, s) for now, s in statuses if s.state == s.STOPPING)
        assert status.alerts[0].name == "no_road"
        assert next(motion.speed for now, motion in motions if now >= began) < 19.5


@pytest.mark.parametrize("edges", [0, 2])
def test_a_model_with_few_points_or_no_road_edges_still_drives(make_drive, edges):
    def thinned(curve):
        return msgs.Curve(curve.x[::5], curve.y[::5], curve.z[::5], curve.std[::5], 1.0)

    drive = make_drive(duration=3, ego=FAST)
    drive.intercept(
        topics.MODEL,
        lambda m: dataclasses.replace(m, road_edges=[thinned(e) for e in m.road_edges[:edges]]),
    )
    summary = drive.run()
    assert summary["disengagements"] == 0 and summary["lateral_error_max"] < 0.1


@pytest.mark.parametrize(
    "spoilt", [{"lane_lines": []}, {"path": msgs.Curve()}], ids=["lines", "path"]
)
def test_a_model_that_sends_no_lane_stops_the_car_and_is_named(make_drive, spoilt):
    drive = make_drive(duration=3, ego=FAST)
    drive.intercept(
        topics.MODEL, lambda m: dataclasses.replace(m, **spoilt) if drive.now > 1 else m
    )
    assert drive.run()["disengagements"] == 1
    assert "model_not_finite" in drive.alerts


@pytest.mark.parametrize("at", [3.2, 3.9])
def test_a_car_that_is_engaged_while_it_drifts_over_a_line_is_not_lost(make_drive, at):
    events = [{"at": 0.5, "blinker": "left"}, {"at": at, "cancel": True}]
    ego, events = {"speed": 20, "set_speed": 20}, [*events, {"at": at + 0.3, "engage": True}]
    drive = make_drive(duration=9, ego=ego, events=events)
    assert drive.run()["decel_max"] < 0.5 and "no_road" not in drive.alerts


def test_a_car_that_crosses_a_line_just_after_engaging_says_so():
    monitor = LaneMonitor()
    for step in range(30):
        monitor.place(-0.8 + 0.05 * step, 1.0, excused=False, can_stop=False)
        over_line = -0.8 + 0.05 * step
        assert over_line < 0.2 or [alert.name for alert in monitor.alerts] == ["lane_departure"]
        assert over_line > -0.3 or not monitor.alerts


@pytest.mark.parametrize(("unpainted", "seconds"), [(0.0, 1.2), (1.0, 0.6)])
def test_a_lane_without_paint_is_given_up_in_half_the_time(unpainted, seconds):
    monitor, times = LaneMonitor(), np.arange(0.0, 2.0, 0.05)
    doubts = [
        monitor.weigh(time, 0.0, 0.0, 12.0, 0.0, unpainted) or monitor.doubt for time in times
    ]
    assert np.interp(1.0, doubts, times) == pytest.approx(seconds, abs=0.06)


@pytest.mark.parametrize(("dip", "hard"), [(0.0, False), (1e-3, True)])
def test_a_road_that_goes_vague_gets_hard_braking_only_if_it_is_hilly(make_drive, dip, hard):
    road, ego = {"lanes": 1, "oncoming_lanes": 1}, {"speed": 26, "set_speed": 26}
    drive = make_drive(duration=4, road=road, ego=ego)

    def vague(model):
        def spread(curve):
            z, std = curve.z + dip / 2 * curve.x**2, curve.std + (curve.x / 60) ** 6
            return dataclasses.replace(curve, z=z, std=std)

        lines = [spread(line) for line in model.lane_lines]
        return dataclasses.replace(model, path=spread(model.path), lane_lines=lines)

    drive.intercept(topics.MODEL, lambda model: vague(model) if drive.now > 1.5 else model)
    braking = drive.run()["decel_max"]
    assert braking > 1.0 and (braking > 2.0) == hard
