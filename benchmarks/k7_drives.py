"""Measure the closed loop through the virtual K7: curvature, and the time to stop the torque.

python benchmarks/k7_drives.py
"""

from typing import Any

import numpy as np
from scripted import drive_of

from beampilot.drive import Drive
from beampilot_benches.k7.bench import K7Bench
from beampilot_core import msgs, topics
from beampilot_core.daemon import TICK

RADII = (200, -150, 300, -250, 160, -400, 220, -180)  # m
WINDING = [{"length": 60}, *({"length": 130, "radius": r, "transition": 60} for r in RADII)]
BEND = [{"length": 10}, {"length": 900, "radius": 250, "transition": 30}]
NODES = ("camera", "model", "pose_filter", "learner", "planner", "supervisor", "controller")
FREEZE = 1.5  # s


def make(segments: object, speed: float, eyes: str, **keys: Any) -> tuple[Drive, K7Bench]:
    ego = {"speed": speed, "set_speed": speed, "sensors": [eyes]}
    drive = drive_of({"road": {"segments": segments}, "ego": ego, **keys}, via="k7")
    assert isinstance(drive.simulator, K7Bench)
    return drive, drive.simulator


def follow(speed: float, eyes: str) -> None:
    """Correlate the requested curvature with the true one, at the same instant."""
    drive, bench = make(WINDING, speed, eyes)
    chassis, pairs = bench.car.chassis, []

    def note(command: msgs.ControlCommand) -> None:
        if command.mode == command.DRIVE:
            pairs.append((command.curvature, chassis.yaw_rate / chassis.speed))

    drive.watch(topics.CONTROL, note)
    summary = drive.run()
    print(
        f"{speed * 3.6:.0f} km/h, {eyes}: correlation {np.corrcoef(np.transpose(pairs))[0, 1]:.4f},"
        f" lane error {summary['lateral_error_rms']:.3f} m RMS,"
        f" {summary['disengagements']} disengagements"
    )


def freeze(node: str) -> None:
    """Time the steering unit's torque from the node's last message."""
    events = [{"at": FREEZE, "stall": node}]
    eyes = "camera" if node == "camera" else "truth"
    drive, bench = make(BEND, 20.0, eyes, duration=FREEZE + 0.5, events=events)
    (daemon,) = (daemon for daemon in drive.daemons if daemon.name == node)
    last = {"message": 0.0, "torque": 0.0}

    def spoke(message: object) -> None:
        last["message"] = drive.now

    wanted = {"camera": topics.VIEWS, "model": topics.MODEL, "panda_can": topics.CAR_STATE}
    drive.watch(wanted.get(node, daemon.writes[0]), spoke)
    drive.run(lambda: last.update(torque=drive.now) if bench.k7.steering.torque else None)
    after = (last["torque"] - last["message"]) / TICK
    print(f"{node}: no torque {round(after) * 10} ms after its last message")


if __name__ == "__main__":
    for speed, eyes in ((11.4, "truth"), (18.3, "truth"), (18.3, "camera")):
        follow(speed, eyes)
    for node in (*NODES, "panda_can"):
        freeze(node)
