"""A launched graph to measure: `sim.launch.py` in the simulator, or on the game's stand-in.

The world `wheel` is the stand-in too, driven through the virtual wheel.

The benchmarks that use this need the workspace sourced, and a network namespace to themselves:

    tests/ros/isolated python3 -m benchmarks.real_time
"""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import psutil
import rclpy
from beampilot_msgs.srv import SetSpeed
from rclpy.experimental import EventsExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosidl_runtime_py.utilities import get_message
from std_srvs.srv import Trigger

from beampilot_benches.beamng.wheel import make_device
from beampilot_core import cdr, msgs, topics
from beampilot_core.topics import M, Topic
from benchmarks.capture import xvfb

BRIDGE_PORT = 28716  # not the real one, so that a game which is running hears nothing
PATIENCE = 60.0  # s
WORLDS = ("builtin", "beamng", "wheel")


class LiveGraph:
    """`began` is when the launch was started. All times are `time.monotonic`'s."""

    def __init__(self, folder: Path, world: str, scenario: Mapping[str, object], *extra: str):
        self.folder, self.world = folder, world
        (file := folder / "scenario.yaml").write_text(json.dumps(scenario))
        self.game: subprocess.Popen[bytes] | None = None
        chosen = [f"scenario:={file}"]
        self._environment = os.environ | {"HOME": str(folder), "PYTHONUNBUFFERED": "1"}
        if world != "builtin":
            chosen = ["world:=beamng", f"params_file:={self._start_game(file)}"]

        self.node, self._executor = rclpy.create_node("benchmark"), EventsExecutor()
        self._executor.add_node(self.node)
        self.status = msgs.DriveStatus(gates=[msgs.Alert("unheard")])
        self.listen(topics.STATUS, lambda status: setattr(self, "status", status))
        self._engage = self.node.create_client(Trigger, topics.ENGAGE.name)
        self._set_speed = self.node.create_client(SetSpeed, topics.SET_SPEED.name)
        self.began = time.monotonic()
        with (folder / "launch.log").open("w") as log:
            self.launch = subprocess.Popen(
                ["ros2", "launch", "beampilot", "sim.launch.py", *chosen, "window:=false", *extra],
                cwd=folder,
                stdout=log,
                stderr=subprocess.STDOUT,
                env=self._environment,
                process_group=0,
                # A shell's background jobs ignore SIGINT, and so would their children.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    def _start_game(self, scenario: Path) -> Path:
        """Return the settings with which the stack finds it."""
        options = [f"--bridge-port={BRIDGE_PORT}", "--mod-port=0", "--size=640x360"]
        nodes: dict[str, dict[str, object]] = {
            "udp_bridge": {"port": BRIDGE_PORT, "keep_camera": True}
        }
        if self.world == "wheel":
            device = make_device(self.folder)
            self._environment["PYTHONPATH"] += f"{os.pathsep}{self.folder}"
            nodes["udp_bridge"]["controls"], nodes["uinput"] = "wheel", {"device": str(device)}
            options.append(f"--wheel={device}")
        command = [sys.executable, "-m", "beampilot_benches.beamng", str(scenario), *options]
        self.game = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert self.game.stderr
        self.game.stderr.readline()  # a player's game is running before the stack starts
        (settings := self.folder / "settings.yaml").write_text(
            json.dumps({node: {"ros__parameters": values} for node, values in nodes.items()})
        )
        return settings

    @property
    def log(self) -> str:
        return (self.folder / "launch.log").read_text()

    def listen(self, topic: Topic[M], handler: Callable[[M], object]) -> Any:
        return self.node.create_subscription(
            get_message(topic.type.__msgtype__),
            topic.name,
            lambda data: handler(cdr.decode(data, topic.type)),
            QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT),
            raw=True,
        )

    def until(self, condition: Callable[[], object], patience: float = PATIENCE) -> float:
        """Return when the condition came true; infinity if it did not."""
        deadline = time.monotonic() + patience
        while not condition():
            if time.monotonic() > deadline:
                return float("inf")
            self._executor.spin_once(timeout_sec=0.02)
        return time.monotonic()

    def wait(self, duration: float) -> None:
        self.until(lambda: False, duration)

    def engage(self) -> None:
        while self.status.state != self.status.ENGAGED:
            if self.until(lambda: not self.status.gates) == float("inf"):
                raise SystemExit(f"cannot engage: {self.status.gates}\n{self.log}")
            self._engage.call_async(Trigger.Request())
            self.wait(0.2)

    def set_speed(self, speed: float) -> None:
        self._set_speed.call_async(SetSpeed.Request(speed=speed))

    def processes(self) -> dict[str, psutil.Process]:
        """Return the running process of each label."""
        started = re.findall(r"\[(\w+)-\d+\]: process started with pid \[(\d+)\]", self.log)
        found = {}
        for label, pid in dict(started).items():
            with contextlib.suppress(psutil.NoSuchProcess):
                found[label] = psutil.Process(int(pid))
        return found

    def interrupt(self) -> float:
        """Press Ctrl-C, and return the time until every process is gone."""
        pressed = time.monotonic()
        os.killpg(self.launch.pid, signal.SIGINT)
        self.launch.wait()
        return time.monotonic() - pressed

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.launch.pid, signal.SIGKILL)
        if self.game:
            self.game.kill()
        self._executor.shutdown()
        self.node.destroy_node()


@contextlib.contextmanager
def launched(world: str, scenario: Mapping[str, object], *arguments: str) -> Iterator[LiveGraph]:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if world != "builtin":
            stack.enter_context(xvfb())
        rclpy.init()
        stack.callback(rclpy.shutdown)
        yield stack.enter_context(
            contextlib.closing(LiveGraph(folder, world, scenario, *arguments))
        )
