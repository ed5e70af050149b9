"""What the HUD adds on a trip."""

import numpy as np
import pytest
from hud_inputs import (
    car,
    drawn,
    picture,
    status,
    trip,
)

from beampilot_core import msgs, topics
from beampilot_core.msgs import TrafficSignal, TripStatus
from beampilot_core.stamps import header


@pytest.mark.parametrize(("limit", "shown"), [(13.9, ["auto", "50"]), (36.1, ["100", "130"])])
def test_a_trip_shows_its_limit_its_next_turn_and_why_it_waits(words, limit, shown):
    waiting = {"state": TripStatus.WAITING_FOR_SIGNAL, "reason": "a red light"}
    drawn(
        1, car(1), status(1), trip(1, speed_limit=limit, next_turn=1, turn_distance=60, **waiting)
    )
    assert {*shown, "60 m", "350 m to go", "Stopping for a red light"} <= set(words)


@pytest.mark.parametrize(
    ("yaw", "corner", "onward"), [(0, (84, 277), (44, 277)), (np.pi / 2, (114, 307), (114, 267))]
)
def test_the_map_turns_with_the_car(yaw, corner, onward):
    # The car is at (84, 307) and a pixel is 2 m, so the corner is 30 px from it.
    image = drawn(1, picture(1, shade=0), trip(1, yaw=yaw))
    for u, v in (corner, onward):
        assert image[v, u, 0] > 200 > image[v, u, 2]
    u, v = 2 * np.array(corner) - onward  # the same street, the way that the route does not go
    assert 120 > image[min(v, 320), u, 0] > 60 > image[260, 30, 0]


@pytest.mark.parametrize(
    ("nodes", "x", "lit"), [((1, 2), 50.0, True), ((2, 1), 50.0, False), ((1, 2), -10.0, False)]
)
def test_only_a_light_ahead_that_governs_our_way_is_shown(nodes, x, lit):
    red = TrafficSignal(*nodes, x, 0.0, 0.0, TrafficSignal.RED)
    assert (drawn(1, trip(1, signal=red))[229, 137, 2] > 200) == lit


def test_vehicle_boxes_and_the_map_are_drawn_on_a_trip_and_never_otherwise():
    box = msgs.VehicleBox(1, 10.0, 5.0, length=4.5, width=1.8, height=1.5)
    boxes = [(topics.NEARBY, msgs.NearbyVehicles(header(1, ""), vehicles=[box]))]
    assert (drawn(1, trip(1), boxes) != drawn(1, trip(1))).any(axis=2).sum() > 500
    assert (drawn(1, trip(1, state=TripStatus.OFF), boxes) == drawn(1)).all()
