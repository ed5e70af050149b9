import importlib.util
import itertools
import json
import os

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line sets it

if importlib.util.find_spec("hypothesis"):  # the ROS tests run on ROS's Python, without it
    from hypothesis import settings

    settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
    settings.load_profile("seeded")


@pytest.fixture
def scenario_file(tmp_path):
    """Write a scenario: by default a long straight, seen with ideal sensors."""
    numbers = itertools.count()

    def write(**keys):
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

        def run_with(self, actions):
            """Run, calling each action at its time."""
            by_tick = {round(time * 100): action for time, action in actions.items()}
            return self.run(lambda: by_tick.get(self.ticks, lambda: None)() and False)

    def make(name=None, *, settings=(), seed=-1, via="", **keys):
        graph = sim_graph(name or scenario_file(**keys), seed, via=via)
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
