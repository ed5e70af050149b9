import dataclasses
import importlib.util
import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line sets it
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # for tests that import onnxruntime first

if importlib.util.find_spec("hypothesis"):  # the ROS tests run on ROS's Python, without it
    from hypothesis import settings

    settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
    settings.load_profile("seeded")

ARMS = {"west": (-200, 0), "east": (200, 0), "south": (0, -200), "north": (0, 200)}


@pytest.fixture(scope="session", autouse=True)
def no_fetched_model(tmp_path_factory):
    """The user's fetched model and saved settings reach no test, nor a process that one starts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture
def scenario_file(tmp_path):
    """Write a scenario: by default a long straight, seen with ideal sensors."""
    numbers = itertools.count()

    def write(**keys):
        if "map" not in keys:
            keys["road"] = {"segments": [{"length": 3000}], **keys.get("road", {})}
        keys["ego"] = {"sensors": ["truth", "radar"], **keys.get("ego", {})}
        path = tmp_path / f"scenario_{next(numbers)}.yaml"
        path.write_text(json.dumps(keys))
        return str(path)

    return write


@pytest.fixture
def make_drive(scenario_file):
    """Return a drive that has not run yet, with ways to listen in and to interfere."""
    from beampilot.drive import Drive
    from beampilot.graph import sim_graph
    from beampilot.overrides import apply_overrides
    from beampilot_core import topics

    class ObservedDrive(Drive):
        def __init__(self, graph):
            super().__init__(graph)
            self.alerts = {}  # each name, and when it first showed after the start
            self.watch(topics.STATUS, self._note_alerts)
            self._latched = {}
            for topic in (topic for topic in topics.TOPICS if topic.qos is topics.LATCHED):
                self.watch(topic, lambda message, t=topic: self._latched.update({t: message}))

        def restart(self, name):
            """Have a stalled node start afresh, as a respawned process does."""
            (daemon,) = (daemon for daemon in self.daemons if daemon.name == name)
            outlets, steady = daemon.outlets, daemon.steady
            daemon.__init__(daemon.settings)
            daemon.outlets, daemon.steady = outlets, steady
            self._halted.remove(name)
            daemon.start(self.now)
            for topic, message in list(self._latched.items()):
                if topic in daemon.interface().inputs:
                    daemon.receive(self.now, topic, message)

        def freeze(self, name):
            self._halted.add(name)

        def thaw(self, name):
            """Have a stalled node go on where it was, as after SIGCONT."""
            self._halted.remove(name)

        def _note_alerts(self, status):
            self.status = status
            for alert in status.alerts if self.now > 0.3 else ():
                self.alerts.setdefault(alert.name, self.now)

        def log(self, topic):
            messages = []
            self.watch(topic, lambda message: messages.append((self.now, message)))
            return messages

        def intercept(self, topic, change):
            """Pass each message through `change`, which drops it by returning None."""
            (source,) = (daemon for daemon in self.daemons if topic in daemon.writes)
            outlet = source.outlets[topic]

            def changed(message):
                if (message := change(message)) is not None:
                    outlet(message)

            source.outlets[topic] = changed

        def lead_only(self):
            """Have the ideal model report no objects, as the real ones do not."""
            self.intercept(topics.MODEL, lambda model: dataclasses.replace(model, objects=[]))
            return self

        def run_with(self, actions):
            """Run, calling each action at its time."""
            by_tick = {round(time * 100): action for time, action in actions.items()}
            return self.run(lambda: by_tick.get(self.ticks, lambda: None)() and False)

    def make(name=None, *, settings=(), via="", **keys):
        """Drive the named scenario, or else one of `keys`, among which `seed` is like any other."""
        assert not (name and keys), "a named scenario would ignore them"
        graph = sim_graph(name or scenario_file(**keys), via=via)
        apply_overrides(graph, None, settings)
        return ObservedDrive(graph)

    return make


@pytest.fixture
def wired():
    """Catch what a lone daemon publishes: a list for each of its topics."""

    def wire(daemon):
        published = {topic: [] for topic in daemon.writes}
        daemon.outlets = {topic: messages.append for topic, messages in published.items()}
        return published

    return wire


@pytest.fixture(scope="session")
def filled_messages():
    """One of every message type, with a different value in every field."""
    import numpy as np

    from beampilot_core import msgs

    counter = itertools.count(1)

    def value(declared):
        item, is_array, size = declared.rstrip("]").partition("[")
        if is_array:
            items = [value(item) for _ in range(int(size or 2))]
            return items if "/" in item or item == "string" else np.array(items, item)
        if "/" in item:
            return filled(getattr(msgs, item.partition("/")[2]))
        number = next(counter) % 100 + 1
        simple = {
            "string": f"é{number}",
            "bool": True,
            "float32": number / 4,
            "float64": number / 7,
        }
        return simple.get(item, number)

    def filled(kind):
        return kind(*(value(line.split()[0]) for line in kind.__msgdef__ if "=" not in line))

    return [
        filled(kind)
        for kind in msgs.Message.__subclasses__()
        if getattr(msgs, kind.__name__) is kind
    ]


@pytest.fixture(scope="session")
def maps(tmp_path_factory):
    """A folder for maps. What is derived from them is kept out of the user's cache."""
    pytest.importorskip("libsumo")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield tmp_path_factory.mktemp("maps")


@pytest.fixture(scope="session")
def network(maps):
    """Make a SUMO network, once, from the attributes of its nodes and edges."""
    import sumo

    def make(name, nodes, edges, *options):
        net = maps / f"{name}.net.xml"
        if not net.exists():
            for tag, items in (("node", nodes), ("edge", edges)):
                rows = (" ".join(f'{k}="{v}"' for k, v in item.items()) for item in items)
                text = "".join(f"<{tag} {row}/>" for row in rows)
                (maps / f"{tag}s.xml").write_text(f"<{tag}s>{text}</{tag}s>")
            program = Path(sumo.SUMO_HOME, "bin", "netconvert")
            files = ["-n", "nodes.xml", "-e", "edges.xml", "-o", net.name, "-X", "never"]
            command = [program, *files, "--offset.disable-normalization", *options]
            subprocess.run(command, cwd=maps, check=True, capture_output=True)
        return str(net)

    return make


@pytest.fixture(scope="session")
def crossroads(network):
    """Four arms of 200 m around the origin. West to east is the major road."""

    def make(kind="priority", lanes=1, left=False):
        nodes = [{"id": "middle", "x": 0, "y": 0, "type": kind}]
        nodes += [{"id": arm, "x": x, "y": y} for arm, (x, y) in ARMS.items()]
        edges = [
            {"id": f"{way}_{arm}", "from": start, "to": end, "speed": 12}
            | ({"priority": 1} if x == 0 else {"priority": 2, "numLanes": lanes})
            for arm, (x, _) in ARMS.items()
            for way, start, end in (("from", arm, "middle"), ("to", "middle", arm))
        ]
        return network(f"{kind}{lanes}{left}", nodes, edges, "--lefthand", str(left))

    return make


@pytest.fixture(scope="session")
def bridge(network):
    """A road from the south that climbs over one from the west, 6 m above the origin."""
    nodes = [{"id": arm, "x": x, "y": y, "z": 0} for arm, (x, y) in ARMS.items()]
    edges = [
        {"id": "under", "from": "west", "to": "east", "speed": 12},
        {"id": "over", "from": "south", "to": "north", "speed": 12}
        | {"shape": "0,-200,0 0,-120,0 0,-20,6 0,20,6 0,120,0 0,200,0"},
    ]
    return network("bridge", nodes, edges)
