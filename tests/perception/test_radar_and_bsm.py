import math

import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_perception.bsm import Bsm, BsmSettings
from beampilot_perception.radar import Radar, RadarSettings

EGO = msgs.VehicleBox(length=4.0, width=2.0, speed=20.0)


def car(x, y, speed=20.0, yaw=0.0, z=0.0, id=1):
    return msgs.VehicleBox(id, x, y, z, yaw=yaw, length=4.0, width=2.0, height=1.5, speed=speed)


@pytest.fixture
def scan(wired):
    def run(*cars, noise=0.0, times=1):
        radar = Radar(RadarSettings(noise=noise))
        published = wired(radar)
        for _ in range(times):
            radar.receive(0.0, topics.NEARBY, msgs.NearbyVehicles(ego=EGO, vehicles=list(cars)))
        return [track for scan in published[topics.RADAR] for track in scan.tracks]

    return run


def test_the_radar_reports_the_nearer_end_and_the_relative_speed(scan):
    ahead, oncoming = scan(car(50, 0, 15), car(80, 4, 10, math.pi, id=2))
    assert (ahead.x, ahead.y, ahead.relative_speed) == pytest.approx((48, 0, -5))
    assert (oncoming.x, oncoming.y, oncoming.relative_speed) == pytest.approx((78, 4, -30))


@pytest.mark.parametrize("unseen", [car(190, 0), car(-20, 0), car(80, 45), car(20, 0, z=7)])
def test_the_radar_misses_what_is_outside_its_beams(scan, unseen):
    assert scan(unseen) == []


def test_a_car_hides_what_is_behind_it_but_not_what_is_beside_that(scan):
    tracks = scan(car(60, 0, id=2), car(30, 0, id=1), car(60, 3.6, id=3))
    assert [track.id for track in tracks] == [1, 3]


def test_sideways_noise_grows_with_range(scan):
    near, far = (np.std([t.y for t in scan(car(x, 0), noise=1.0, times=400)]) for x in (24, 104))
    assert far / near == pytest.approx(5, rel=0.01)
    assert far == pytest.approx(100 * math.radians(0.15), rel=0.15)


@pytest.mark.parametrize(
    ("other", "sides"),
    [
        (car(-3, 3.6), (True, False)),
        (car(0, -3.6), (False, True)),
        (car(-8, 0), (False, False)),  # right behind us
        (car(0, 7.2), (False, False)),  # two lanes over
        (car(-30, 3.6), (False, False)),
        (car(-30, 3.6, speed=30), (True, False)),  # the same place, but closing
        (car(40, 3.6, speed=10), (False, False)),  # slower, but in plain sight
        (car(-80, 3.6, speed=30), (False, False)),
        (car(0, 3.6, yaw=math.pi), (False, False)),
        # In our own lane, 30 m back round a 120 m bend.
        (car(-120 * math.sin(0.25), 120 * (1 - math.cos(0.25)), 30, -0.25), (False, False)),
    ],
)
def test_the_blind_spot_zones(wired, other, sides):
    bsm = Bsm(BsmSettings())
    published = wired(bsm)
    bsm.receive(0.0, topics.NEARBY, msgs.NearbyVehicles(ego=EGO, vehicles=[other]))
    (spots,) = published[topics.BLIND_SPOTS]
    assert (spots.left, spots.right) == sides


@pytest.mark.parametrize(
    ("other", "crowding"),
    [
        (car(0, 3.6), (1, 0)),
        (car(12, 3.6), (0.5, 0)),  # 8 m, of the 16 that are 0.8 s
        (car(-12, -3.6), (0, 0.5)),
        (car(21, 3.6), (0, 0)),
        (car(12, 3.6, speed=25), (0, 0)),  # it will have drawn away
        (car(21, 3.6, speed=14), (0.5, 0)),  # 16 m, and 12 lost in the move, and 6 in braking
        (car(12, 0), (0, 0)),
    ],
)
def test_crowding_is_the_share_of_a_safe_gap_that_is_missing(wired, other, crowding):
    bsm = Bsm(BsmSettings())
    published = wired(bsm)
    bsm.receive(0.0, topics.NEARBY, msgs.NearbyVehicles(ego=EGO, vehicles=[other]))
    (spots,) = published[topics.BLIND_SPOTS]
    assert (spots.left_crowding, spots.right_crowding) == pytest.approx(crowding)


def test_a_warning_is_held_for_0_4_s(wired):
    bsm = Bsm(BsmSettings())
    published = wired(bsm)
    for now, cars in [(1.0, [car(0, 3.6)]), (1.39, []), (1.41, [])]:
        bsm.receive(now, topics.NEARBY, msgs.NearbyVehicles(ego=EGO, vehicles=cars))
    assert [spots.left for spots in published[topics.BLIND_SPOTS]] == [True, True, False]


def test_a_person_echoes_weakly_so_shows_near_and_seldom_far(scan):
    def share_seen(x):
        person = msgs.VehicleBox(1, x, length=0.4, width=0.5, height=1.8, kind=EGO.PEDESTRIAN)
        return len(scan(person, noise=1.0, times=200)) / 200

    # 16 dB less than a car leaves 40 % of the range, which is 72 m.
    assert share_seen(30) > 0.99 and 0.35 < share_seen(74) < 0.65 and share_seen(140) < 0.02
