"""These tests need a real ROS 2 and this workspace built: `make test-ros`."""

import importlib.util
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

HAS_ROS = all(importlib.util.find_spec(name) for name in ("rclpy", "beampilot_msgs"))
if HAS_ROS:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.pop("ROS_STATIC_PEERS", None)
    os.environ["ROS_DOMAIN_ID"] = "77"  # away from whatever else runs on this computer
    os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


class NeedsRos(pytest.Module):
    def collect(self):
        pytest.skip(f"{self.path.name} needs ROS 2 and the built workspace: run make test-ros")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path, parent):
    return None if HAS_ROS else NeedsRos.from_parent(parent, path=module_path)


class Started:
    """A command in a process group of its own, as a terminal would run it."""

    def __init__(self, command, log):
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command, stdout=output, stderr=subprocess.STDOUT, start_new_session=True,
                # A shell's background jobs ignore SIGINT, and so would their children.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )  # fmt: skip

    @property
    def output(self):
        return self._log.read_text()

    def send(self, number):
        os.killpg(self.process.pid, number)

    def strike(self, label, number):
        """Signal the newest process that a launch has started under that label."""
        pids = re.findall(rf"\[{label}-\d+\]: process started with pid \[(\d+)", self.output)
        os.kill(int(pids[-1]), number)

    def deaths(self):
        """asyncio loses the exit code of a process that ends just as launch signals it."""
        lost = re.findall(r"Unknown child process pid (\d+)", self.output)
        return set(re.findall(r"has died \[pid (\d+)", self.output)) - set(lost)

    def survivors(self):
        found = []
        for path in Path("/proc").glob("[0-9]*/stat"):
            try:
                state, _, group = path.read_text().rpartition(")")[2].split()[:3]
            except OSError:
                continue
            if int(group) == self.process.pid and state != "Z":
                found.append(int(path.parent.name))
        return found


@pytest.fixture
def start(tmp_path):
    running = []

    def started(*command):
        running.append(Started([str(word) for word in command], tmp_path / f"{len(running)}.log"))
        return running[-1]

    yield started
    for each in running:
        if each.survivors():
            each.send(signal.SIGKILL)
        each.process.wait()


@pytest.fixture
def ros2():
    def run(*words, timeout=60):
        command = ["ros2", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
        return done.stdout + done.stderr

    return run


@pytest.fixture
def probe():
    """An rclpy node, with `until` to spin it until something is true."""
    import time

    import rclpy

    rclpy.init()
    node = rclpy.create_node("probe")

    def until(condition, timeout=90):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            rclpy.spin_once(node, timeout_sec=0.1)

    node.until = until
    yield node
    node.destroy_node()
    rclpy.shutdown()
