"""The HUD's speeds, distances and gauges."""

import numpy as np
import pytest
from hud_inputs import FORWARD, car, drawn, leads, model, picture, status

from beampilot_core import msgs, topics
from beampilot_core.stamps import header
from beampilot_hud.wording import UNKNOWN, distance_text


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        ("km/h", {"90", "100", "25 m", "closing 18 km/h"}),
        ("mph", {"56", "62", "81 ft", "closing 11 mph"}),
    ],
)
def test_speeds_and_the_lead_are_given_in_the_chosen_units(words, units, expected):
    lead = leads(1, gap=24.6, x=25 + FORWARD, speed=20.0)
    image = drawn(1, picture(1), model(1), status(1), car(1), lead, units=units)
    assert expected | {units, "Engaged"} <= set(words)
    assert image[213, 320].min() > 200  # its bar, just under the road at 25 m (row 210)


@pytest.mark.parametrize(("active", "shown"), [(True, "72"), (False, UNKNOWN)])
def test_the_set_speed_is_the_cars_own_where_it_has_a_cruise(words, active, shown):
    drawn(1, car(1), status(1), [(topics.CRUISE, msgs.StockCruise(header(1, ""), active, 20.0))])
    assert words[:4] == ["90", "km/h", shown, "set"]


def test_the_gauges_lean_the_way_that_the_car_lies_and_steers(words):
    info = [(topics.VEHICLE_INFO, msgs.VehicleInfo(steering=msgs.VehicleInfo.STEER_TORQUE))]
    image = drawn(1, picture(1), model(1, left=1.2), info, car(1, steering_torque=-0.5), status(1))
    assert {"40 cm", "50%"} <= set(words)
    lane, steering = (np.flatnonzero(image[row, 490:620, 1] > 180) + 490 for row in (305, 334))
    assert lane.mean() < 550 and steering.mean() > 562  # either side of their middle


def test_a_car_steered_by_angle_shows_its_share_of_the_cornering_limit(words):
    plan = msgs.Plan(header(1, ""), curvature=np.array([1 / 625]), limits=msgs.Limits(2.5))
    drawn(1, car(1), status(1), [(topics.PLAN, plan)])
    assert "40%" in words


@pytest.mark.parametrize(
    ("metres", "metric", "imperial"),
    [
        (-1, "0 m", "0 ft"),
        (30.48, "30 m", "100 ft"),
        (123, "120 m", "400 ft"),
        (998, "1.0 km", "0.6 mi"),
    ],
)
def test_distances_are_rounded_more_as_they_grow(metres, metric, imperial):
    assert (distance_text(metres, "km/h"), distance_text(metres, "mph")) == (metric, imperial)
