"""Time the control commands beside a live and a frozen viewer, and time a change of a setting.

    python benchmarks/console.py [--ros] [--rounds N]

The simulator drives from pixels in real time: on the wall-clock host, or with `--ros` as
`sim.launch.py` starts it. Chromium shows the console's first page, and is frozen with SIGSTOP.
Under ROS so is a reliable subscriber of the command and of all three picture topics. The cases
take turns, so that they share whatever else the computer is doing. Linux only.
"""

import argparse
import http.client
import json
import os
import random
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import psutil

from beampilot.graph import sim_graph
from beampilot_core import topics
from beampilot_core.daemon import Daemon, every
from beampilot_core.wall_clock import WallClock
from beampilot_hud.console.node import Console
from beampilot_hud.hud import Hud

SCENARIO = {
    "duration": 900,
    "road": {"segments": [{"length": 20_000, "radius": 5000}]},
    "ego": {"speed": 20, "set_speed": 20},
}
TURN = 5.0  # s; after 10 s DDS would take a frozen subscriber for dead, and forget it
SETTLE = 1.0  # s between turns
CHANGES = 60
Times = dict[str, list[float]]  # s, by case


class Subscriber(Daemon):
    name = "subscriber"
    reads = (topics.CONTROL, topics.HUD, topics.VIEWS, topics.PREVIEW)
    hears = False

    @every(0.1)
    def say_when_it_hears(self, now: float) -> None:
        if not self.hears and all(self.latest(topic) for topic in self.reads):
            self.hears = True
            print("hearing", flush=True)


class Probe:
    """Notes when each command comes, and when a plan first has another profile."""

    def __init__(self) -> None:
        self.commands: list[float] = []
        self.profile, self.changed = "", 0.0

    def command(self, _: object) -> None:
        self.commands.append(time.perf_counter())

    def plan(self, plan: Any) -> None:
        if plan.limits.profile != self.profile:
            self.changed, self.profile = time.perf_counter(), plan.limits.profile


class FromZero(WallClock):
    """The simulator's time must start at 0."""

    started = 0.0

    @property
    def now(self) -> float:
        self.started = self.started or time.perf_counter()
        return time.perf_counter() - self.started


@contextmanager
def wall_clock(scenario: str, probe: Probe) -> Iterator[str]:
    graph = sim_graph(scenario)
    graph.add(Hud)
    graph.add(Console, port=0)
    *_, console = daemons = graph.daemons()
    for daemon in daemons:
        daemon.slow |= daemon.name == "camera"  # as every real one is
    host = FromZero(daemons)
    host.watch(topics.CONTROL, probe.command)
    host.watch(topics.PLAN, probe.plan)
    (thread := threading.Thread(target=host.run)).start()
    try:
        while not console.url:
            time.sleep(0.1)
        yield console.url
    finally:
        host.stop()
        thread.join()


@contextmanager
def ros(scenario: str, probe: Probe) -> Iterator[str]:
    import rclpy
    from beampilot_msgs.msg import ControlCommand, Plan
    from rclpy.experimental import EventsExecutor

    rclpy.init()
    node, executor = rclpy.create_node("probe"), EventsExecutor()
    node.create_subscription(ControlCommand, topics.CONTROL.name, probe.command, 100, raw=True)
    node.create_subscription(Plan, topics.PLAN.name, probe.plan, 1)
    executor.add_node(node)
    threading.Thread(target=executor.spin, daemon=True).start()
    with started(
        "ros2", "launch", "beampilot", "sim.launch.py", f"scenario:={scenario}", "window:=false"
    ) as launch:
        url = next(line.split()[-1] for line in launch.stdout if "The console is at" in line)
        threading.Thread(target=launch.stdout.read, daemon=True).start()
        yield url
    executor.shutdown()


@contextmanager
def started(*command: str) -> Iterator[Any]:
    # A group of its own, but not a session, which Linux would give a share of the CPU of its own.
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=os.setpgrp
    ) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGINT)  # as Ctrl-C does
            process.wait()


@contextmanager
def frozen(pid: int) -> Iterator[None]:
    family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]

    def send(number: int) -> None:
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


def report(times: Times) -> None:
    print(f"{'ms':30}", *(f"{head:>6}" for head in ("count", "mean", "p50", "p90", "p99", "max")))
    for case, seconds in times.items():
        figures = (np.mean(seconds), *np.percentile(seconds, (50, 90, 99, 100)))
        print(f"{case:30} {len(seconds):6}", *(f"{1000 * figure:6.1f}" for figure in figures))


def desktop_browser() -> Any:
    tools = runpy.run_path(str(Path(__file__).parents[1] / "tools/browser.py"))
    tools["resize"](browser := tools["chromium"](), 1280, 800)
    return browser


def time_changes(url: str, probe: Probe) -> Times:
    """Return the times until the node has said yes, and until a plan shows it."""
    link, times = http.client.HTTPConnection(urlsplit(url).netloc), defaultdict(list)
    link.request("GET", "/api/settings/planner")  # as the page does, to show them
    link.getresponse().read()
    first = len(probe.commands)
    for profile in ("cautious", "balanced") * (CHANGES // 2):
        time.sleep(random.uniform(0.05, 0.1))  # so that every phase of the planner is met
        sent, kind = time.perf_counter(), {"Content-Type": "application/json"}
        link.request("POST", "/api/settings/planner/profile", json.dumps(profile), kind)
        if b"in force" not in (reply := link.getresponse().read()):
            raise SystemExit(reply.decode())
        times["change: in the node"].append(time.perf_counter() - sent)
        while probe.profile != profile:
            time.sleep(0.005)
        times["change: in a plan"].append(probe.changed - sent)
    return {"commands: during changes": np.diff(probe.commands[first:]).tolist(), **times}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ros", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    options, probe = parser.parse_args(), Probe()
    times: Times = defaultdict(list)

    def turn(case: str) -> None:
        time.sleep(SETTLE)
        first = len(probe.commands)
        time.sleep(TURN)
        times[f"commands: {case}"].extend(np.diff(probe.commands[first:]))

    with ExitStack() as stack:
        browser = stack.enter_context(desktop_browser())
        os.environ["XDG_CONFIG_HOME"] = folder = stack.enter_context(tempfile.TemporaryDirectory())
        (scenario := Path(folder, "drive.yaml")).write_text(json.dumps(SCENARIO))
        url = stack.enter_context((ros if options.ros else wall_clock)(str(scenario), probe))
        while len(probe.commands) < 300:
            time.sleep(0.1)
        for _ in range(options.rounds):
            turn("no viewer")
            browser.get(url)
            turn("live browser")
            with frozen(browser.service.process.pid):
                turn("frozen browser")
            browser.get("about:blank")
            if options.ros:
                with started(sys.executable, __file__, "--subscriber") as subscriber:
                    subscriber.stdout.readline()
                    turn("live subscriber")
                    with frozen(subscriber.pid):
                        turn("frozen subscriber")
        times.update(time_changes(url, probe))
    report(times)


if __name__ == "__main__":
    if sys.argv[1:] == ["--subscriber"]:
        sys.exit(Subscriber.main())
    main()
