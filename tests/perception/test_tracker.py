"""The tracker alone, fed with readings whose truth is known."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot_core import msgs
from beampilot_perception.tracking import measurements
from beampilot_perception.tracking.multi_object_tracker import MultiObjectTracker, Viewpoint

CAMERA, RADAR = msgs.TrackedObject.CAMERA, msgs.TrackedObject.RADAR
PERIOD, SPEED = 0.05, 24.0


def picture(x, probability=0.999):
    lead = msgs.ModelLead(probability, x, 0.0, 0.0, 0.04 * x, 1e3, 1e3)
    return measurements.from_camera(msgs.ModelOutput(leads=[lead]), 0.0)


def approach(read, seconds=2.0, gap=70.0, tracker=None):
    """Drive at a stopped car. `read` gives each picture from its number and the true gap."""
    tracker, reports = tracker or MultiObjectTracker(), []
    for number in range(round(seconds / PERIOD)):
        here = complex(SPEED * PERIOD * number)
        tracker.update(
            number * PERIOD, CAMERA, read(number, gap - here.real), Viewpoint(here, 0, 0, SPEED)
        )
        reports.append(tracker.report(Viewpoint(here, 0, 0, SPEED)))
    return reports


def test_a_new_track_takes_nothing_from_our_own_speed():
    reports = approach(lambda _, gap: picture(gap))
    (first,), (soon,) = next(filter(None, reports)), reports[12]
    assert first.vx < SPEED / 2 and math.sqrt(first.covariance[10]) > 10
    assert abs(soon.vx) < 2.5


@pytest.mark.parametrize("scale", [0.75, 1.1, 1.25])
def test_a_stopped_car_is_kept_when_every_distance_is_misread(scale):
    reports = approach(lambda _, gap: picture(scale * gap))
    assert {len(report) for report in reports[3:]} == {1}
    assert len({report[0].id for report in reports[3:]}) == 1
    assert reports[-1][0].vx == pytest.approx((1 - scale) * SPEED, abs=0.5)


@pytest.mark.parametrize("wild", [3.0, 20.0, 150.0])
def test_one_wild_reading_neither_restarts_a_track_nor_makes_one(wild):
    reports = approach(lambda number, gap: picture(wild if number == 20 else gap))
    (before,), (after,) = reports[19], reports[22]
    assert after.id == before.id and abs(after.vx) < 1.5
    assert max(map(len, reports)) == 1


def test_a_car_that_stands_too_near_to_be_seen_is_remembered():
    tracker, view = MultiObjectTracker(), Viewpoint(0j, 0.0, 0.0)
    for number in range(100):
        tracker.update(number * PERIOD, CAMERA, picture(5.0, 0.999 * (number < 20)), view)
        report = tracker.report(view)
    (remembered,) = report
    assert not remembered.sensors and remembered.existence > 0.5
    assert remembered.x - remembered.length / 2 == pytest.approx(5.0, abs=0.2)


def test_it_is_forgotten_once_the_camera_sees_a_lead_beyond_it():
    tracker, view = MultiObjectTracker(), Viewpoint(0j, 0.0, 0.0)
    for number in range(500):
        seen = picture(5.0 if number < 20 else 40.0, 0.999 * (not 20 <= number < 470))
        tracker.update(number * PERIOD, CAMERA, seen, view)
        report = tracker.report(view)
        assert number != 469 or len(report) == 1
    assert [round(each.x - each.length / 2) for each in report] == [40]


def test_a_lead_that_appears_from_nowhere_at_the_bumper_is_doubted_at_first():
    reports = approach(lambda *_: picture(4.0))
    assert reports[20][0].in_lane == 0 and reports[-1][0].in_lane > 0.99


def test_a_lead_that_flickers_is_never_firmly_in_our_lane():
    choose = random.Random(0)
    steady = approach(lambda _, gap: picture(gap))
    flickering = approach(lambda _, gap: picture(gap, choose.choice((0.2, 0.9, 0.99))))
    assert steady[15][0].in_lane > 0.99
    assert max(each.in_lane for report in flickering for each in report) < 0.95


@pytest.mark.parametrize("speed", [-30.0, -3.0, 0.0, 20.0])
def test_a_radar_track_is_kept_whichever_way_it_goes(speed):
    tracker = MultiObjectTracker()
    for number in range(20):
        time = number * PERIOD
        echo = msgs.RadarTrack(7, 120 + (speed - SPEED) * time, 0.5, speed - SPEED)
        seen = measurements.from_radar(msgs.RadarTracks(tracks=[echo]), SPEED)
        tracker.update(time, RADAR, seen, Viewpoint(complex(SPEED * time), 0.0, 0.0))
    (tracked,) = tracker.report(Viewpoint(complex(SPEED * time), 0.0, 0.0))
    assert tracked.vx == pytest.approx(speed, abs=0.2) and tracked.scale_std == 0


def test_radar_and_camera_make_one_object_at_the_radars_distance():
    tracker, view = MultiObjectTracker(), Viewpoint(0j, 0.0, 0.0)
    scan = msgs.RadarTracks(tracks=[msgs.RadarTrack(7, 50.0, 0.0, 0.0)])
    for number in range(20):
        tracker.update(number * PERIOD, RADAR, measurements.from_radar(scan, 0.0), view)
        tracker.update(number * PERIOD, CAMERA, picture(58.0), view)
    (tracked,) = tracker.report(view)
    assert tracked.sensors == CAMERA | RADAR
    assert tracked.x - tracked.length / 2 == pytest.approx(50.0, abs=0.2)


number = st.floats(-300, 300)


@settings(max_examples=40)
@given(st.lists(st.lists(st.tuples(st.integers(0, 3), number, number, number), max_size=5)))
def test_any_scans_leave_finite_objects_with_ids_of_their_own(scans):
    tracker, view = MultiObjectTracker(), Viewpoint(0j, 0.0, 0.0)
    for step, echoes in enumerate(scan for scan in scans for _ in range(3)):
        scan = msgs.RadarTracks(tracks=[msgs.RadarTrack(*echo) for echo in echoes])
        tracker.update(step * PERIOD, RADAR, measurements.from_radar(scan, 10.0), view)
        report = tracker.report(view)
        assert len({each.id for each in report}) == len(report)
        assert all(math.isfinite(e.x + e.vx + e.covariance.sum()) for e in report)
