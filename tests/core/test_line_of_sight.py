import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beampilot_core import msgs
from beampilot_core.line_of_sight import in_sight

EYE = (0.0, 0.0, 1.2)


def box(x, y, length=4.5, width=1.8, height=1.5, yaw=0.0, z=0.0):
    return msgs.VehicleBox(0, x, y, z, yaw=yaw, length=length, width=width, height=height)


def person(x, y, height=1.8):
    return box(x, y, 0.4, 0.5, height)


@pytest.mark.parametrize(
    ("screen", "target", "shows"),
    [
        (box(20, 0), box(40, 0), False),
        (box(20, 0), box(40, 3.6), True),
        (box(20, 0), box(40, 0, 11, 2.5, 3.5), True),  # a lorry shows over a car
        (box(20, -3, 5.4, 2, 2.2), person(24, -3.5), False),
        (box(20, -3, 5.4, 2, 2.2), person(24, -1.8), True),
        (box(20, 0, height=0.3), person(24, 0, 1.1), True),
        (box(20, 0, 8, 20, 1, z=5), box(40, 0), True),  # under a bridge
        (box(-20, 0), box(-40, 0), False),
        (box(60, 3, 200, 0.3, 3), box(120, 0), True),  # along a wall whose middle is nearer
        (box(60, 3, 200, 0.3, 3), box(30, 6), False),  # behind one whose middle is further
    ],
)
def test_what_a_box_hides(screen, target, shows):
    assert in_sight([screen, target], EYE, 0.75) == [True, shows]


@given(st.floats(-math.pi, math.pi), st.floats(-6, 6))
def test_it_makes_no_difference_which_way_the_scene_faces(turn, left):
    def turned(x, y):
        return box(*(x * c + y * s for c, s in axes), yaw=turn)

    axes = (math.cos(turn), -math.sin(turn)), (math.sin(turn), math.cos(turn))
    expected = in_sight([box(20, 0), box(40, round(left, 1) + 0.013)], EYE, 0.75)
    assert in_sight([turned(20, 0), turned(40, round(left, 1) + 0.013)], EYE, 0.75) == expected
