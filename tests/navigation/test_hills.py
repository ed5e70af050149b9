"""Trips on slopes, where a ray along the road can meet the road itself."""

import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_navigation.rays import Rays
from beampilot_simulator.solids import Surfaces, between, triangles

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


def steps(gap, rise, tread):
    return [{"gap": gap + tread * n, "height": rise * (n + 1), "length": 5} for n in range(3)]


@pytest.mark.parametrize(
    ("road", "obstacles", "speed"),
    [
        (hill(0), steps(45, 0.17, 0.3), 12),
        (hill(0, 8, 8, 8, length=50), [{"gap": 56, "height": 0.4}], 12),
        (hill(-6, 6, 6, 6, length=40), [{"gap": 56, "height": 0.4}], 12),
        (hill(15), [{"gap": 3, "height": 0.4}], 0),
    ],
    ids=["stairs", "foot of a hill", "dip", "from rest"],
)
def test_what_is_no_slope_is_stopped_for(make_trip, road, obstacles, speed):
    drive = make_trip(
        {"distance": 150}, road=road, obstacles=obstacles, ego={"speed": speed}, duration=9
    )
    assert drive.run()["collisions"] == 0
    assert drive.said("obstacle")


@pytest.mark.parametrize(
    ("profile", "meets"),
    [
        ([(9, 0), (9, -4), (10, -4), (10, 2)], 10),
        ([(10, 0), (20, 4.2)], 10.6),
        ([(10, 0), (20, 2.5)], None),
        ([(1, 0), (1, 1), (20, -1)], 1),
    ],
    ids=["wall behind a trench", "23 degrees", "14 degrees", "ledge"],
)
def test_a_ray_tells_what_can_be_driven_up(profile, meets):
    sides = (np.array([(x, y, z) for x, z in [(-1, 0), *profile]], float) for y in (-5, 5))
    ground = Surfaces(triangles(between(*sides)))

    def answer(asked):
        origins, directions = (each.reshape(-1, 3) for each in (asked.origins, asked.directions))
        rays.take(
            msgs.RayHits(id=asked.id, distances=ground.cast(origins, directions, asked.ranges))
        )

    rays = Rays(answer)
    scan = rays.walls(np.array([[0, 0.1, 0]]), np.array([[20, 0.1, 0]]))
    with pytest.raises(StopIteration) as done:
        while True:
            next(scan)
    assert done.value.value[:, 0].tolist() == pytest.approx([meets] * bool(meets), abs=0.1)


def test_a_bus_that_cannot_climb_is_held_and_says_why(make_drive):
    # Its engine gives 1.6 m/s^2, and the hill takes 2.5.
    drive = make_drive(road=hill(15), ego={"vehicle": "bus", "speed": 8}, duration=25)
    truths = drive.log(topics.GROUND_TRUTH)
    summary = drive.run()
    climbed = [truth.pose.pose.position.x for _, truth in truths]
    assert max(climbed) - climbed[-1] < 1.5
    assert summary["final_speed"] == 0
    assert "rolling_back" in drive.alerts
