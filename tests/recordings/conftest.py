import json

import pytest

from beampilot.cli import main
from beampilot.drive import Drive
from beampilot.graph import sim_graph

BEND = {"lanes": 3, "segments": [{"length": 20}, {"length": 900, "radius": 400, "transition": 60}]}


@pytest.fixture(scope="session")
def record(tmp_path_factory):
    """Drive a scenario, by default into a bend, and return its bag and its summary."""

    def drive(via="", meddle=lambda drive: None, settings=(), **keys):
        out = tmp_path_factory.mktemp("drive")
        keys["ego"] = {"sensors": ["truth", "radar"], "speed": 20, **keys.get("ego", {})}
        (out / "scenario.yaml").write_text(json.dumps({"road": BEND, **keys}))
        graph = sim_graph(str(out / "scenario.yaml"), out=out, record=True, via=via)
        for node, values in dict(settings).items():
            graph.set(node, values)
        running = Drive(graph)
        return out / "bag", running.run(lambda: meddle(running) and False)

    return drive


@pytest.fixture(scope="session")
def eventful(record):
    """Five seconds: a lane change begins, the driver brakes and engages, and the model dies."""
    events = [{"at": 0.5, "blinker": "left"}, {"at": 2, "brake": True}, {"at": 2.2, "brake": False}]
    events += [{"at": 2.5, "engage": True}, {"at": 3.5, "stall": "model"}]
    actors = [{"gap": 40, "speed": 20}]
    return record(duration=5, events=events, actors=actors, expect={"disengagements": 0})[0]


@pytest.fixture
def replay(tmp_path):
    """Run `beampilot replay`, and return the JSON that it writes."""

    def run(bag, *options):
        assert main(["replay", str(bag), "--out", str(tmp_path / "replay"), *options]) == 0
        name = "ranking" if {"--try", "--closed-loop"} & {*options} else "replay"
        return json.loads((tmp_path / f"replay/{name}.json").read_text())

    return run
