import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import fresnel

from beampilot_simulator.body import Body
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout, Segment

WINDING = Road(RoadLayout((Segment(50), Segment(120, 40, 30, 5), Segment(200, -90, 60, 0, 4))))


def test_an_arc_ends_where_geometry_says():
    end = Road(RoadLayout((Segment(100), Segment(50 * math.pi, -100)))).at(100 + 50 * math.pi)
    assert (end.x, end.y, end.heading) == pytest.approx((200, -100, -math.pi / 2), abs=2e-3)


def test_a_transition_is_a_clothoid():
    scale = math.sqrt(math.pi * 60 * 80)
    sine, cosine = fresnel(80 / scale)
    end = Road(RoadLayout((Segment(200, 60, 80),))).at(80)
    assert (end.x, end.y) == pytest.approx((scale * cosine, scale * sine), abs=2e-3)


def test_bank_lowers_the_left_and_grade_climbs():
    assert WINDING.at(100, 2.0).z == pytest.approx(-2 * math.tan(math.radians(5)))
    assert WINDING.at(350).z - WINDING.at(300).z == pytest.approx(50 * math.tan(math.radians(4)))


@given(st.floats(-90, 360), st.floats(-8, 8), st.floats(-10, 10))
def test_a_place_is_found_again_from_its_position(station, offset, guess_error):
    point = WINDING.at(station, offset)
    found = WINDING.locate(point.x, point.y, station + guess_error)
    assert found == pytest.approx((station, offset), abs=0.01)
    assert WINDING.points(np.array(station), offset) == pytest.approx(point[:3], abs=1e-6)


@pytest.mark.parametrize(
    ("x", "y", "yaw", "touching"),
    [
        *((3.9, 0, 0, True), (4.1, 0, 0, False), (0, 2.1, 0, False), (0, 2.9, math.pi / 2, True)),
        (3.0, 2.0, -math.pi / 4, False),  # their bounding boxes do overlap
    ],
)
def test_boxes_touch_only_when_they_overlap(x, y, yaw, touching):
    assert Body(0, 0, 0, 0, 0, 4, 2, 1).touches(Body(1, x, y, 0, yaw, 4, 2, 1)) == touching
