"""The shipped model on rendered roads, against geometry worked out here."""

import math

import cv2
import numpy as np
import pytest

from beampilot_core.camera import Lens, Mount, project, rotation
from beampilot_core.warp import Warp
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.model_files import SHIPPED_MODEL
from beampilot_simulator.body import Body
from beampilot_simulator.camera import Renderer
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout, Segment

LENS = Lens.from_fov(640, 360, math.radians(60))
WARP = Warp(LENS, Mount(), whole=False)
AHEAD = np.array([5.0, 15.0, 25.0])


@pytest.fixture(scope="module")
def model():
    return DrivingModel()


@pytest.fixture
def see(model):
    """Return what the model makes of the view from the origin, where the bend begins."""

    def see(radius=None, left=0.0, height=1.22, turn=(0, 0, 0), cars=(), air=(), **layout):
        bonnet = layout.pop("bonnet", 0)
        road = Road(RoadLayout(**{"segments": (Segment(400, radius),), **layout}))
        position = np.array([0.0, left, height])
        picture = Renderer(road, LENS, *air).render(position, rotation(*turn), 0.0, cars, 0.0)
        cv2.ellipse(picture, (320, 360), (420, bonnet), 0, 0, 360, (40, 30, 150), cv2.FILLED)
        return model.run(WARP(picture), height)

    return see


def ego_lines(output, ahead=AHEAD):
    return [np.interp(ahead, line.x, line.y) for line in output.lane_lines[1:3]]


def car(gap, left=0.0, radius=1e9, oncoming=False):
    """Return a car whose near end is `gap` metres round a circle from the origin."""
    angle = (gap + 2.25) / radius
    x, y = (radius - left) * math.sin(angle), radius - (radius - left) * math.cos(angle)
    return Body(3, x, y, 0.0, angle + math.pi * oncoming, 4.5, 1.8, 1.45)


def test_it_is_small():
    assert SHIPPED_MODEL.stat().st_size < 5e6


@pytest.mark.parametrize("light", ["day", "dusk", "night"])
@pytest.mark.parametrize("weather", ["clear", "rain", "fog"])
def test_it_finds_the_lane_in_any_light_and_weather(see, light, weather):
    output = see(left=0.4, air=(light, weather), lane_width=3.4)
    left, right = ego_lines(output)
    assert left == pytest.approx(1.3, abs=0.1)
    assert right == pytest.approx(-2.1, abs=0.1)
    assert min(line.probability for line in output.lane_lines[1:3]) > 0.9
    assert output.leads[0].probability < 0.5


@pytest.mark.parametrize("height", [1.0, 1.6, 2.5])
def test_the_cameras_height_gives_the_scale(see, height):
    left, right = ego_lines(see(height=height))
    assert left - right == pytest.approx(3.6, abs=0.15)


@pytest.mark.parametrize("radius", [150.0, -150.0, 500.0])
def test_the_lines_follow_a_bend(see, radius):
    centre = radius - np.sign(radius) * np.sqrt(radius**2 - AHEAD**2)
    assert np.mean(ego_lines(see(radius)), axis=0) == pytest.approx(centre, abs=0.12)


@pytest.mark.parametrize("radius", [60.0, -60.0])
def test_the_plan_follows_a_tight_bend_and_doubts_what_it_cannot_see(see, radius):
    path = see(radius, lanes=1, oncoming_lanes=1).path
    off_the_circle = np.abs(np.hypot(path.x, path.y - radius) - abs(radius))
    assert off_the_circle[np.hypot(path.x, path.y) < 35].max() < 1.0
    assert path.std[-1] > 3.0 > 10 * path.std[8]


@pytest.mark.parametrize("side", [1, -1])
def test_a_60_m_bend_shows_from_70_m_away(see, side):
    path = see(segments=(Segment(70), Segment(150, side * 60)), lanes=1, oncoming_lanes=1).path
    # 30 m into the bend, the road has turned by 0.5 rad and moved 7.3 m aside.
    assert abs(np.interp(55, path.x, path.y)) < 1.0
    aside, std = (np.interp(98.8, path.x, values) for values in (side * path.y, path.std))
    assert aside > 7.3 / 2
    assert aside == pytest.approx(7.3, abs=3 * std)


@pytest.mark.parametrize(("keep", "oncoming"), [("right", 1), ("left", 1), ("right", 0)])
def test_an_unmarked_road_is_followed_by_its_edges(see, keep, oncoming):
    output = see(300.0, left=0.3, lanes=1, oncoming_lanes=oncoming, marked=False, keep=keep)
    assert max(line.probability for line in output.lane_lines) < 0.5
    assert np.interp(15, output.path.x, output.path.y) == pytest.approx(15**2 / 600 - 0.3, abs=0.4)


@pytest.mark.parametrize("side_road", [10, 25])
def test_the_lane_goes_on_past_a_junctions_mouth(see, side_road):
    path = see(lanes=1, oncoming_lanes=1, side_roads=(side_road,)).path
    assert np.interp(AHEAD, path.x, path.y) == pytest.approx(0, abs=0.15)


def test_a_bonnet_is_neither_a_lead_nor_in_the_way(see):
    output = see(bonnet=90)
    assert pytest.approx(np.array([[1.8, -1.8]] * 3), abs=0.1) == np.array(ego_lines(output)).T
    assert output.leads[0].probability < 0.5


@pytest.mark.parametrize(("left", "lines"), [(1.3, (0.5, -3.1)), (2.3, (3.1, -0.5))])
def test_during_a_lane_change_our_lane_is_the_one_that_holds_the_camera(see, left, lines):
    assert ego_lines(see(left=left), 10.0) == pytest.approx(lines, abs=0.1)


@pytest.mark.parametrize("pitch_deg", [-2.5, 2.5])
def test_a_pitch_error_leaves_the_width_right_and_the_lines_on_the_paint(see, pitch_deg):
    pitch = math.radians(pitch_deg)
    output = see(turn=(0, pitch, 0))
    left, right = ego_lines(output, 15.0)
    assert left - right == pytest.approx(3.6, abs=0.15)
    line = output.lane_lines[2]
    u, v = project(np.array([line.x[9], line.y[9], line.z[9]]), LENS, Mount())
    ahead = 1.22 / math.tan(pitch + math.atan((v - LENS.cy) / LENS.fy))
    assert u == pytest.approx(LENS.cx + LENS.fx * 1.8 / ahead, abs=3.0)


@pytest.mark.parametrize(("keep", "beside", "beyond"), [("right", 0, 3), ("left", 3, 0)])
def test_there_is_no_line_beyond_the_kerb(see, keep, beside, beyond):
    lines = see(keep=keep).lane_lines
    assert lines[beside].probability > 0.5 > lines[beyond].probability


@pytest.mark.parametrize(
    ("gap", "share"), [(2.5, 0.2), (8, 0.08), (25, 0.08), (55, 0.08), (98, 0.2)]
)
def test_it_measures_the_lead(see, gap, share):
    lead = see(cars=[car(gap, 0.3)]).leads[0]
    assert lead.probability > 0.5
    assert lead.x == pytest.approx(gap, rel=share)
    assert lead.y == pytest.approx(0.3, abs=0.3)
    assert lead.speed_std > 100


def test_the_lines_follow_the_paint_nearer_than_commas_views_reach(model):
    mount, road = Mount(1.6, pitch=0.13), Road(RoadLayout((Segment(400),), lanes=1, lane_width=3.0))
    picture = Renderer(road, LENS).render(np.array([0, 0, 1.6]), rotation(0, 0.13, 0), 0.0, (), 0.0)
    # Below the wide view, the picture slides sideways: by 0.1 m at 4.5 m ahead.
    (_, start), (u, v), (moved, _) = project(
        np.array([[7.0, 0, -1.6], [4.5, 0, -1.6], [4.5, -0.1, -1.6]]), LENS, mount
    )
    slant, top = (moved - u) / (v - start), round(start)
    picture[top:] = cv2.warpAffine(
        picture[top:], np.array([[1, slant, 0], [0, 1, 0]]), (640, 360 - top)
    )
    output = model.run(Warp(LENS, mount)(picture), 1.6)
    assert ego_lines(output, 4.5) == pytest.approx([1.4, -1.6], abs=0.04)


def test_the_lead_is_the_car_in_our_lane_round_a_bend(see):
    # The car in the outer lane is the one that is straight ahead.
    lead = see(-150.0, cars=[car(31, 3.6, -150.0), car(55, 0.0, -150.0)]).leads[0]
    assert lead.probability > 0.5
    assert lead.y == pytest.approx(-(55**2) / 300, abs=1.2)


@pytest.mark.parametrize("gap", [8, 20, 45])
def test_cars_in_other_lanes_are_no_lead(see, gap):
    cars = [car(gap), car(gap + 10, 7.2, oncoming=True)]
    assert see(left=3.6, cars=cars, oncoming_lanes=1).leads[0].probability < 0.5


@pytest.mark.parametrize(("low", "high"), [(0, 1), (128, 129), (255, 256), (0, 256)])
def test_a_picture_of_no_road_is_not_believed(model, low, high):
    picture = np.random.default_rng(0).integers(low, high, (360, 640, 3), np.uint8)
    output = model.run(WARP(picture), 1.22)
    assert max(thing.probability for thing in (*output.lane_lines, *output.leads)) < 0.1
    assert min(curve.std.min() for curve in (*output.lane_lines, output.path)) > 1.0
