"""Kill and freeze each of the K7's nodes under ROS 2, and time how long the torque goes on.

    python3 benchmarks/k7_kill.py      (with the workspace sourced)

Each node is a process of its own, on the wall clock. The virtual K7 lives in panda_can's process
and goes straight on at 72 km/h, and a stand-in for the model sees a straight lane.
"""

import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence

import numpy as np

from beampilot_benches.k7.virtual_car import VirtualK7
from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import Daemon, every
from beampilot_core.stamps import header
from beampilot_perception.tracking.node import Tracker
from beampilot_planning.controller import Controller
from beampilot_planning.learning.learner import Learner
from beampilot_planning.planner import Planner
from beampilot_planning.pose_filter import PoseFilter
from beampilot_planning.supervisor import Supervisor
from beampilot_vehicle_k7.car.dbc import SET, Frame
from beampilot_vehicle_k7.car.links import Link, Transmitter
from beampilot_vehicle_k7.car.panda_can import PandaCan

SETTLE_TIME, PATIENCE = 1.0, 30.0  # s


class Cruising(Transmitter):
    """Prints each change of the request bit. Its driver presses SET whenever nobody steers."""

    def __init__(self) -> None:
        self._k7, self._request = VirtualK7(), False
        self._k7.set_speed(20.0)

    def receive(self, now: float, engaged: bool) -> list[Frame]:
        self._k7.signals["CF_Clu_CruiseSwState"] = SET * (not engaged and now % 0.5 < 0.1)
        return self._k7.speak()

    def send(self, frames: Sequence[Frame]) -> None:
        self._k7.hear(frames)
        if (unit := self._k7.steering).request != self._request:
            self._request = unit.request
            print(time.monotonic(), int(unit.request), unit.fault, flush=True)

    def close(self) -> None:
        pass


class Car(PandaCan):
    def open_link(self, now: float) -> Link:
        return Cruising()


class StraightLane(Daemon):
    name = "model"
    writes = (topics.MODEL, topics.CAMERA_MOUNT)

    def start(self, now: float) -> None:
        self.publish(topics.CAMERA_MOUNT, msgs.CameraMount(0.9, 1.22))

    @every(0.05)
    def look(self, now: float) -> None:
        x = np.linspace(0.0, 192.0, 33, dtype=np.float32)
        offsets = (5.4, 1.8, -1.8, -5.4, 7.0, -7.0, 0.0)
        lines = [msgs.Curve(x, x * 0 + y, x * 0 - 1.22, x * 0 + 0.05, 1.0) for y in offsets]
        stamped = header(now, frames.CAMERA_LEVEL)
        self.publish(topics.MODEL, msgs.ModelOutput(stamped, lines[:4], lines[4:6], lines[6]))


VICTIMS = (StraightLane, PoseFilter, Learner, Planner, Supervisor, Controller)
NODES = {kind.name: kind for kind in (Car, Tracker, *VICTIMS)}
PARAMETERS = {"panda_can": ("transmit:=true", "interface:=virtual"), "learner": ('folder:=""',)}


def spawn(name: str) -> "subprocess.Popen[str]":
    given = [word for each in PARAMETERS.get(name, ()) for word in ("-p", each)]
    command = [sys.executable, __file__, name, "--ros-args", "--log-level", "error", *given]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def main() -> None:
    running = {name: spawn(name) for name in NODES}
    changes: queue.Queue[str] = queue.Queue()
    lines = running["panda_can"].stdout or ()
    threading.Thread(target=lambda: [*map(changes.put, lines)], daemon=True).start()

    def await_steering() -> None:
        """Return once the request has stayed on for a while."""
        steering = False
        while True:
            try:
                line = changes.get(timeout=SETTLE_TIME if steering else PATIENCE)
            except queue.Empty:
                if steering:
                    return
                raise SystemExit("the stack does not steer") from None
            steering = line.split()[1] == "1"

    try:
        for name in (kind.name for kind in VICTIMS):
            for sign in (signal.SIGSTOP, signal.SIGKILL):
                await_steering()
                began = time.monotonic()
                running[name].send_signal(sign)
                ended, _, *fault = changes.get(timeout=PATIENCE).split()
                print(f"{name:12} {sign.name}: {(float(ended) - began) * 1e3:3.0f} ms", *fault)
                time.sleep(SETTLE_TIME)
                if sign == signal.SIGSTOP:
                    running[name].send_signal(signal.SIGCONT)
                else:
                    running[name].wait()
                    running[name] = spawn(name)
    finally:
        for process in running.values():
            process.kill()
            process.wait()


if __name__ == "__main__":
    raise SystemExit(NODES[sys.argv[1]].main() if sys.argv[1:] else main())
