"""Trips on slopes, where a ray along the road can meet the road itself."""

import pytest

from beampilot_core import topics

TWO_WAY = {"lanes": 1, "oncoming_lanes": 1, "speed_limit": 12}


def hill(*grades, length=300):
    return TWO_WAY | {"segments": [{"length": length, "grade_deg": grade} for grade in grades]}


@pytest.mark.parametrize(
    "road",
    [
        hill(10),
        hill(10, -10, 10, -10, 10, length=50) | {"speed_limit": 20},
        TWO_WAY | {"segments": [{"length": 250, "radius": -120, "bank_deg": -15}]},
    ],
    ids=["climb", "crests and dips", "bank"],
)
def test_the_road_is_no_obstacle(make_trip, road):
    drive = make_trip({"distance": 180}, road=road, duration=30)
    summary = drive.run()
    assert summary["arrived"]
    assert summary["decel_max"] < 3.5
    assert not drive.said("obstacle")


@pytest.mark.parametrize("grade", [-10, 10])
def test_something_low_on_a_slope_is_driven_round(make_trip, grade):
    drive = make_trip({"distance": 100}, road=hill(grade), obstacles=[{"gap": 60, "height": 0.45}])
    summary = drive.run()
    assert (summary["arrived"], summary["collisions"]) == (True, 0)


def test_a_bus_that_cannot_climb_is_held_and_says_why(make_drive):
    # Its engine gives 1.6 m/s^2, and the hill takes 2.5.
    drive = make_drive(road=hill(15), ego={"vehicle": "bus", "speed": 8}, duration=25)
    truths = drive.log(topics.GROUND_TRUTH)
    summary = drive.run()
    climbed = [truth.pose.pose.position.x for _, truth in truths]
    assert max(climbed) - climbed[-1] < 1.5
    assert summary["final_speed"] == 0
    assert "rolling_back" in drive.alerts
