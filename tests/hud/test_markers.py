"""RViz's markers. tests/ros holds them to the RViz configuration."""

import pytest

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import topics
from beampilot_hud.rviz.markers import Markers


@pytest.fixture
def drawn(scenario_file):
    def run(**keys):
        graph = sim_graph(scenario_file(duration=1, **keys))
        graph.add(Markers)
        drive, last = Drive(graph), {}
        for topic in Markers.writes:
            drive.watch(topic, lambda message, topic=topic: last.update({topic: message}))
        drive.run()
        return last

    return run


def named(array, name):
    assert len({(marker.ns, marker.id) for marker in array.markers}) == len(array.markers)
    return [marker for marker in array.markers if marker.ns == name]


def test_the_car_the_lane_and_the_lead_are_where_the_scenario_puts_them(drawn):
    last = drawn(ego={"speed": 10, "set_speed": 10}, actors=[{"gap": 40, "speed": 10}])
    (body,) = named(last[topics.VIZ_CAR], "body")
    assert len(named(last[topics.VIZ_CAR], "wheels")) == 4
    sides = sorted(line.points[0].y for line in named(last[topics.VIZ_LANES], "lines"))
    assert sides == pytest.approx([-1.8, 1.8, 5.4], abs=0.1)
    (lead,), (track,) = named(last[topics.VIZ_LEADS], "leads"), last[topics.VIZ_RADAR].markers[1:]
    rear = body.scale.x / 2 + 40
    assert lead.pose.position.x - lead.scale.x / 2 == pytest.approx(rear, abs=1)
    assert track.pose.position.x == pytest.approx(rear, abs=1)
    assert last[topics.VIZ_PATH].poses[-1].pose.position.x > 10


def test_the_roads_cover_both_lanes_and_stay(drawn):
    (surface,) = named(drawn(trip={"distance": 100})[topics.VIZ_ROADS], "roads")
    across = [point.y for point in surface.points]
    assert (min(across), max(across)) == pytest.approx((-1.8, 5.4), abs=0.05)
    assert (len(surface.points) % 3, surface.lifetime.sec, surface.lifetime.nanosec) == (0, 0, 0)
