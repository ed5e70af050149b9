"""The renderer, against pinhole geometry worked out here."""

import dataclasses
import math
import tracemalloc

import numpy as np
import pytest

from beampilot_core.camera import Lens, rotation
from beampilot_core.msgs import VehicleBox
from beampilot_simulator.body import Body
from beampilot_simulator.camera import Air, Look, Paving, Renderer, Roadside, Stripe
from beampilot_simulator.camera.look import Mark
from beampilot_simulator.camera.view import STRETCH
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout, Segment

LENS = Lens.from_fov(640, 360, math.radians(60))
FOCAL = 320 / math.tan(math.radians(30))
HEIGHT = 1.22
STRAIGHT = Road(RoadLayout((Segment(1000),)))
# Unbroken, unworn white lines on an even surface, with nothing in front of them.
BARE = Look(
    Paving(lane_line=(Stripe(),), wear=0, grain=0, tracks=0, cracks=0, patches=0),
    Roadside(trees=0, barriers=0),
    Air(shadow=0),
)


def picture(road=STRAIGHT, x=0.0, vehicles=(), time=0.0, axes=None, lens=LENS, **scene):
    """Render from x metres along a road that is straight and level that far."""
    axes = np.eye(3) if axes is None else axes
    return Renderer(road, lens, **scene).render(np.array([x, 0, HEIGHT]), axes, x, vehicles, time)


def pixel(ahead, left, up=0.0):
    return 319.5 - FOCAL * left / ahead, 179.5 + FOCAL * (HEIGHT - up) / ahead


def colour(image, ahead, left, up=0.0):
    u, v = pixel(ahead, left, up)
    return image[round(v), round(u)].astype(int)


def paint_column(image, row, near, reach=10):
    """Return the centre of the bright paint in a row, close to a column."""
    columns = np.arange(round(near) - reach, round(near) + reach + 1)
    brightness = (image[row, columns, 2] - 150.0).clip(0)
    assert brightness.any()
    return (columns * brightness).sum() / brightness.sum()


def car(x, y=0.0, z=0.0, identity=1, size=(4.5, 1.8, 1.45), **state):
    return Body(identity, x, y, z, 0.0, *size, **state)


@pytest.mark.parametrize("left", [1.8, -1.8])
def test_lines_lie_where_a_pinhole_puts_them(left):
    image = picture(look=BARE)
    misses = []
    for row in range(205, 300):
        column, _ = pixel(FOCAL * HEIGHT / (row - 179.5), left)
        misses.append(paint_column(image, row, column, 14) - column)
    assert abs(np.mean(misses)) < 0.3
    assert np.abs(misses).max() < 1.0


@pytest.mark.parametrize("radius", [30.0, -150.0])
def test_a_bend_is_a_circle(radius):
    image = picture(Road(RoadLayout((Segment(90, radius),))), look=BARE)
    for row in (230, 250, 280):
        ahead = FOCAL * HEIGHT / (row - 179.5)
        left = radius - math.copysign(math.sqrt((radius + 1.8) ** 2 - ahead**2), radius)
        column, _ = pixel(ahead, left)
        assert paint_column(image, row, column) == pytest.approx(column, abs=1.5)


def test_looking_down_raises_the_road_in_the_picture():
    pitch, row = 0.05, 220
    image = picture(look=BARE, axes=rotation(0.0, pitch, 0.0))
    ahead = HEIGHT / math.tan(pitch + math.atan((row - 179.5) / FOCAL))
    column = 319.5 + FOCAL * 1.8 / (ahead * math.cos(pitch) + HEIGHT * math.sin(pitch))
    assert paint_column(image, row, column) == pytest.approx(column, abs=1.0)


@pytest.mark.parametrize(("keep", "centre"), [("right", 1.8), ("left", -1.8)])
def test_the_yellow_centre_line_is_towards_oncoming_traffic(keep, centre):
    road = Road(RoadLayout((Segment(500),), lanes=1, oncoming_lanes=1, keep=keep))
    image = picture(road, look=BARE)
    blue, _, red = colour(image, 8.0, centre + 0.11)
    assert red > blue + 100
    assert colour(image, 8.0, -centre).min() > 200


def test_a_climb_rises_above_the_horizon():
    road = Road(RoadLayout((Segment(20), Segment(500, grade_deg=5))))
    # The grade blends in from 20 m to 50 m, so it is as if it began at 35 m.
    asphalt = colour(picture(road, look=BARE), 100.0, 0.0, up=65 * math.tan(math.radians(5)))
    assert np.ptp(asphalt) < 25
    assert asphalt.max() < 130


def test_a_crest_hides_the_car_beyond_it():
    road = Road(RoadLayout((Segment(20), Segment(500, grade_deg=-6))))
    beyond = car(120.0, z=-85 * math.tan(math.radians(6)))
    assert np.array_equal(picture(road, vehicles=[beyond]), picture(road))


def test_a_car_fills_its_box():
    changed = (picture(vehicles=[car(22.25)], look=BARE) != picture(look=BARE)).any(axis=2)
    (left, bottom), (right, _) = pixel(20.0, 0.9), pixel(20.0, -0.9)
    columns, rows = np.flatnonzero(changed[:205].any(axis=0)), np.flatnonzero(changed.any(axis=1))
    assert (columns[0], columns[-1]) == pytest.approx((left, right), abs=1.5)
    assert (rows[0], rows[-1]) == pytest.approx((pixel(21.0, 0, 1.45)[1], bottom), abs=2.0)


def test_a_lorry_hides_the_car_in_front_of_it():
    lorry, hidden = car(20.0, identity=2, size=(11, 2.5, 3.5)), car(45.0)
    body = np.s_[120:192, 280:360]
    alone = picture(vehicles=[lorry])[body]
    assert np.array_equal(picture(vehicles=[lorry, hidden])[body], alone)
    assert np.array_equal(picture(vehicles=[hidden, lorry])[body], alone)


def test_a_lorry_alongside_stays_on_its_own_side():
    image = picture(vehicles=[car(2.0, 3.6, size=(14, 2.5, 3.5))], look=BARE)
    changed = np.flatnonzero((image != picture(look=BARE)).any(axis=(0, 2)))
    assert (changed[0], changed[-1]) == pytest.approx((0, pixel(9.0, 2.35)[0]), abs=5)


def test_vehicles_out_of_sight_change_nothing():
    others = [car(-20.0), car(900.0), car(10.0, 60.0)]
    assert np.array_equal(picture(vehicles=others), picture())


def test_brake_lamps_light_up():
    lit, unlit = (picture(vehicles=[car(12.0, braking=on)]).astype(int) for on in (True, False))
    assert ((lit - unlit)[..., 2] > 80).sum() > 100


def test_headlights_light_the_road_ahead_at_night():
    night = picture(light="night")
    assert night[:150].mean() < 30
    assert colour(night, 10.0, 0.0).mean() > 2 * colour(night, 10.0, -5.0).mean()
    assert colour(night, 10.0, 0.0).mean() > 2 * colour(night, 90.0, 0.0).mean()


def test_fog_hides_the_distance():
    def contrast(weather):
        seen = picture(vehicles=[car(160.0)], weather=weather).astype(int)
        return np.abs(seen - picture(weather=weather)).mean(axis=2).max()

    assert contrast("fog") < contrast("clear") / 2


def test_rain_falls_and_nothing_else_moves_with_time():
    assert not np.array_equal(picture(weather="rain"), picture(weather="rain", time=0.05))
    assert np.array_equal(picture(), picture(time=0.05))


def test_the_surface_moves_with_the_road():
    def stains(x, places):
        image = picture(x=x, look=Look(Paving(tracks=0), BARE.roadside, BARE.air))
        return [
            colour(image, at - x, left).mean() for at in places for left in (-1, -0.5, 0, 0.5, 1)
        ]

    places = np.arange(6.0, 8.5, 0.1)
    assert np.corrcoef(stains(0.0, places), stains(1.5, places))[0, 1] > 0.7
    assert np.corrcoef(stains(0.0, places), stains(1.5, places + 1.5))[0, 1] < 0.5


@pytest.mark.parametrize("light", ["day", "dusk", "night"])
@pytest.mark.parametrize("weather", ["clear", "rain", "fog"])
def test_a_picture_depends_on_its_seed_and_arguments_alone(light, weather):
    used = Renderer(STRAIGHT, LENS, light, weather, 7)
    used.render(np.array([300.0, 1.0, 2.3]), rotation(0.1, -0.1, 0.2), 300.0, [car(320.0)], 9.0)
    again = used.render(np.array([0, 0, HEIGHT]), np.eye(3), 0.0, [], 0.0)
    assert (again.shape, again.dtype) == ((360, 640, 3), np.uint8)
    assert np.array_equal(again, picture(light=light, weather=weather, seed=7))
    assert not np.array_equal(again, picture(light=light, weather=weather, seed=8))


@pytest.mark.parametrize(
    "angles", [(0, 0, 1.6), (0, 0, 3.1), (0.5, 0, 0), (0, 0.6, 0), (0, -0.6, 0)]
)
def test_a_car_that_has_spun_or_tipped_still_gets_a_picture(angles):
    lens = Lens.from_fov(321, 181, 1.0)
    image = picture(vehicles=[car(1.0), car(-6.0)], axes=rotation(*angles), lens=lens)
    assert image.shape == (181, 321, 3)
    assert image.std() > 5


def test_memory_does_not_grow_with_the_road():
    def peak(road, x):
        tracemalloc.start()
        picture(road, x)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    picture()  # fills the shared caches
    assert peak(Road(RoadLayout((Segment(200e3),))), 199e3) < 1.2 * peak(STRAIGHT, 0.0)


def test_memory_does_not_grow_with_the_drive():
    road = Road(RoadLayout((Segment(200e3),)))
    look = Look(roadside=Roadside(trees=0))  # shaded trees are kept, up to a number
    renderer, held = Renderer(road, Lens.from_fov(64, 36, 1.0), look=look), []
    tracemalloc.start()
    for x in np.arange(0.0, 200e3, 2e3):
        renderer.render(np.array([x, 0, HEIGHT]), np.eye(3), x, [], 0.0)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held[50:]) < max(held[:50]) + 200e3


@pytest.mark.parametrize("boundary", [STRETCH, 7 * STRETCH, 12 * STRETCH])
def test_nothing_jumps_when_the_road_is_laid_out_again(boundary):
    before, after = (picture(x=x).astype(int) for x in (boundary - 1e-6, boundary + 1e-6))
    assert (np.abs(before - after).max(axis=2) > 8).sum() < 20


def is_asphalt(bgr):
    return np.ptp(bgr) < 15 and 60 < bgr.mean() < 140


def test_an_unmarked_road_has_only_its_edges():
    image = picture(Road(RoadLayout((Segment(1000),), lanes=1, oncoming_lanes=1, marked=False)))
    assert all(is_asphalt(colour(image, 14.0, left)) for left in np.arange(-1.9, 5.5, 0.05))
    assert not is_asphalt(colour(image, 14.0, -3.5))


@pytest.mark.parametrize(("keep", "side"), [("right", -1), ("left", 1)])
def test_a_side_road_breaks_the_kerb_line_and_paves_the_verge(keep, side):
    image = picture(Road(RoadLayout((Segment(1000),), keep=keep, side_roads=(20.0,))))
    assert colour(image, 7.0, 1.8 * side).min() > 150
    assert is_asphalt(colour(image, 14.0, 1.8 * side))
    assert is_asphalt(colour(image, 20.0, 9.0 * side))


def test_a_mark_lies_where_it_is_put_and_is_left_behind():
    square = np.array([(10, -1), (14, -1), (14, 1), (10, 1)], float)
    look = dataclasses.replace(BARE, marks=(Mark((0, 0, 255), square),))
    assert colour(picture(look=look), 12.0, 0.0)[2] > 200
    assert is_asphalt(colour(picture(look=look), 16.0, 0.0))
    assert (picture(x=20.0, look=look) == picture(x=20.0, look=BARE)).all()


def test_a_mark_may_be_concave():
    u_shape = [(8, -1.2), (16, -1.2), (16, -0.6), (10, -0.6), (10, 0.6), (16, 0.6), (16, 1.2)]
    mark = Mark((0, 0, 255), np.array([*u_shape, (8, 1.2)]))
    image = picture(look=dataclasses.replace(BARE, marks=(mark,)))
    assert all(colour(image, *at)[2] > 200 for at in ((9, 0), (13, 0.9), (13, -0.9)))
    assert is_asphalt(colour(image, 13.0, 0.0))


def test_someone_beside_a_bus_is_not_hidden_by_it():
    # The middle of the bus is nearer to the lens than they are.
    bus = car(14.0, 3.6, identity=2, size=(12, 2.5, 3.1))
    walker = car(17.0, 2.1, size=(0.5, 0.55, 1.75), kind=VehicleBox.PEDESTRIAN)
    both, alone = (picture(vehicles=each, look=BARE) for each in ([bus, walker], [walker]))
    assert np.array_equal(colour(both, 16.9, 2.1, 1.2), colour(alone, 16.9, 2.1, 1.2))
