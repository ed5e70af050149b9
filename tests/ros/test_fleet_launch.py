"""`fleet.launch.py` drives six taxis through Berlin, each in its own namespace."""

import json

import pytest

pytest.importorskip("libsumo")
TAXIS = [f"taxi_{number}" for number in range(1, 7)]


def test_six_taxis_park_at_their_goals(start, probe, tmp_path):
    scenario = tmp_path / "short.yaml"
    scenario.write_text(
        "{map: berlin, traffic: 5, trip: {distance: 30}, ego: {sensors: [truth, radar]},"
        " expect: {arrived: true, parked: true, collisions: 0}}"
    )
    arguments = f"scenario:={scenario}", f"out:={tmp_path / 'out'}", "namespace:=city"
    launch = start("ros2", "launch", "beampilot", "fleet.launch.py", *arguments)

    def navigators():
        nodes = probe.get_node_names_and_namespaces()
        return sorted(namespace for name, namespace in nodes if name == "navigator")

    probe.until(lambda: navigators() == [f"/city/{taxi}" for taxi in TAXIS])
    probe.until(lambda: all(probe.count_publishers(f"/city/{t}/control/command") for t in TAXIS))
    assert probe.count_publishers("/control/command") == 0
    assert launch.process.wait(timeout=600) == 0, launch.output
    summaries = [json.loads((tmp_path / "out" / t / "summary.json").read_text()) for t in TAXIS]
    assert [summary["failures"] for summary in summaries] == [[]] * 6
    assert len({tuple(summary["goal"]) for summary in summaries}) == 6
    assert not launch.survivors()
