"""Taxis that share a town, each with its whole stack."""

import itertools
import json
import math

import pytest

from beampilot.fleet import FleetDrive, taxi_graphs
from beampilot_core import topics
from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_simulator.fleet import Fleet, FleetSettings


@pytest.fixture
def scenario(crossroads, tmp_path):
    def write(**keys):
        keys = {"map": crossroads(lanes=2), "ego": {"sensors": ["truth", "radar"]}, **keys}
        (tmp_path / "fleet.yaml").write_text(json.dumps(keys))
        return str(tmp_path / "fleet.yaml")

    return write


def test_six_taxis_each_park_at_their_own_goal_and_see_one_another(scenario, tmp_path):
    settings = FleetSettings(scenario(trip={"distance": 35}, duration=40), out=str(tmp_path))
    drive = FleetDrive(settings, taxi_graphs(settings))
    seen = {name: set() for name in drive.hosts}
    for name, host in drive.hosts.items():
        host.watch(topics.NEARBY, lambda m, ids=seen[name]: ids.update(b.id for b in m.vehicles))
    drive.run()
    summaries = [json.loads((tmp_path / f"taxi_{n}/summary.json").read_text()) for n in range(1, 7)]
    assert [(s["arrived"], s["parked"], s["collisions"]) for s in summaries] == [
        (True, True, 0)
    ] * 6
    goals = [summary["goal"] for summary in summaries]
    assert min(itertools.starmap(math.dist, itertools.combinations(goals, 2))) > 10
    sightings = {(int(name[-1]), other) for name, others in seen.items() for other in others}
    assert len(sightings) >= 4
    assert all(one != other and other <= 6 for one, other in sightings)


def test_the_ros_node_keeps_each_taxi_to_its_namespace(scenario):
    fleet = Fleet(FleetSettings(scenario(trip={"distance": 35}), taxis=2, wait_for="planner"))
    named = {topic.name: topic for topic in (*fleet.reads, *fleet.writes)}
    heard = {name: [] for name in ("taxi_1/map/ray_hits", "taxi_2/map/ray_hits", "taxi_2/clock")}
    with Lockstep([fleet]) as host:
        for name, messages in heard.items():
            host.watch(named[name], messages.append)
        host.publish(named["taxi_2/map/ray_request"], topics.RAY_REQUEST.type())
        report = fleet.diagnostics(0.0)
        report.status[0].name = "planner"
        host.publish(named["taxi_1/diagnostics"], report)
        for _ in range(5):
            host.step()
    assert [len(messages) for messages in heard.values()] == [0, 1, 5]
    assert fleet.expected_nodes() == {"taxi_2/planner"}


def test_time_crawls_for_a_slow_taxi_and_runs_on_without_a_dead_one(scenario):
    fleet = Fleet(FleetSettings(scenario(trip={"distance": 35}), taxis=1))
    with Lockstep([fleet]):

        def held(wall, after_tick):
            fleet.steady = lambda: wall
            fleet.tick(1.0)
            fleet.steady = lambda: wall + after_tick
            return fleet.waiting(1.0)

        assert [held(0, 0.1), held(1, 0.5), held(10, 0.1), held(30, 0.1)] == [
            True,
            False,
            True,
            False,
        ]


@pytest.mark.parametrize("keys", [{"trip": {"from": [50, 0], "distance": 9}}, None])
def test_a_fleet_needs_seeded_starts_on_a_map(scenario, keys):
    with pytest.raises(InputError, match="a fleet needs a map, and a trip without `from`"):
        taxi_graphs(FleetSettings(scenario(**keys) if keys else "motorway"))
