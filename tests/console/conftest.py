"""A drive with a console. Its time moves only while a test waits for something."""

import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot.overrides import apply_overrides, settings_file
from beampilot_hud.console import controls, server
from beampilot_hud.console.node import Console

PATIENCE = 120  # s; reached only if a test is failing


class Rig:
    def __init__(self, host):
        self.host = host
        self.nodes = {daemon.name: daemon for daemon in host.daemons}
        self.console = self.nodes["console"]
        self.port = urlsplit(self.console.url).port

    def run(self, seconds):
        for _ in range(round(seconds * 100)):
            self.host.step()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert time.monotonic() < deadline, "timed out"
            self.run(0.05)
            time.sleep(0.03)
        return found

    def fetch(self, path, body=None, **headers):
        """Return the response, with what it holds as `data`."""

        def exchange():
            link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            with closing(link):
                link.request("GET" if body is None else "POST", path, body, named)
                with link.getresponse() as response:
                    response.data = response.read()
            return response

        with ThreadPoolExecutor(1) as thread:
            response = thread.submit(exchange)
            while not response.done():
                self.host._answer_requests()  # with no tick, so that a slow test drives no further
                time.sleep(0.001)
        return response.result()

    def post(self, path, value=None):
        response = self.fetch(f"/api/{path}", json.dumps(value), Content_Type="application/json")
        return response.status, json.loads(response.data)["message"]


@pytest.fixture
def running(monkeypatch):
    """Start a host that has a console."""
    monkeypatch.setattr(controls, "PATIENCE", PATIENCE)
    monkeypatch.setattr(server, "IDLE_TIME", PATIENCE)
    with ExitStack() as hosts:

        def start(host, seconds=0.1):
            rig = Rig(hosts.enter_context(host))
            rig.run(seconds)
            return rig

        yield start


@pytest.fixture
def driving(running, scenario_file, tmp_path, monkeypatch):
    """Start a scenario as `beampilot drive --console` does."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))

    def start(*, extra=(), via="", **keys):
        graph = sim_graph(scenario_file(duration=3000, **keys), via=via)
        for daemon in (*extra, Console):
            graph.add(daemon)
        apply_overrides(graph, settings_file(graph, None, "sim"), ["console.port=0"])
        return running(Drive(graph), 0.6)

    return start
