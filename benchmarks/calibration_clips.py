"""Run the online calibration on every mp4 in a folder, from each side of the true mounting.

python -m benchmarks.calibration_clips FOLDER --speed 29 --camera FILE --pitch DEG --yaw DEG ...

A clip has no odometry. The car is taken to hold `--speed`, so the height is only as good as that,
and to turn as its lane does. Each row is the result from four starts, 3 degrees off in both angles.
"""

import argparse
import itertools
import math
from pathlib import Path

import numpy as np

from beampilot.commands.replay import add_camera, camera_of
from beampilot.replay.records import lane_curvature
from beampilot.replay.sources import open_source
from beampilot_core import msgs, topics
from beampilot_core.camera_node import CameraNode
from beampilot_core.lockstep import Lockstep
from beampilot_core.stamps import header
from beampilot_core.warp import Warp
from beampilot_perception.calibration.node import Calibration, CalibrationSettings
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.model_files import find_model

ERROR = math.radians(3.0)


class ClipCamera(CameraNode):
    name = "camera"


def measure(clip: Path, options: argparse.Namespace) -> None:
    model = DrivingModel(find_model(options.model))
    cameras = [ClipCamera() for _ in range(4)]
    nodes = [Calibration(CalibrationSettings(folder="")) for _ in cameras]
    hosts = [Lockstep(pair) for pair in zip(cameras, nodes, strict=True)]
    with open_source(clip) as source:
        lens, mount = camera_of(options, source)
        warp, time = Warp(lens, mount), 0.0
        for camera, (pitch, yaw) in zip(
            cameras, itertools.product((-ERROR, ERROR), repeat=2), strict=True
        ):
            start = msgs.CameraMount(0.9, mount.height, 0.0, mount.pitch + pitch, mount.yaw + yaw)
            camera.set_up(0.0, msgs.CameraSetup("", start))
        for time, picture in source.frames:
            turning = options.speed * lane_curvature(model.run(warp(picture), mount.height))
            twist = msgs.Twist(msgs.Vector3(options.speed), msgs.Vector3(z=turning))
            odometry = msgs.Odometry(header(time, ""), twist=msgs.TwistWithCovariance(twist))
            for camera, host in zip(cameras, hosts, strict=True):
                camera.publish_picture(time, picture, lens)
                host.publish(topics.ODOMETRY, odometry)  # which delivers the picture too
    learned = [camera.latest(topics.CALIBRATION) or msgs.Calibration() for camera in cameras]
    rows = [(math.degrees(c.pitch), math.degrees(c.yaw), c.height, c.progress) for c in learned]
    spans = (f"{column.min():6.2f} to {column.max():5.2f}" for column in np.array(rows).T)
    print(f"{clip.name:24} {time:5.1f} s", *spans, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--speed", type=float, required=True, metavar="M/S")
    add_camera(parser)
    options = parser.parse_args()
    print(
        f"{'clip':24}  length", *(f"{name:>15}" for name in ("pitch", "yaw", "height", "progress"))
    )
    for clip in sorted(options.folder.glob("*.mp4")):
        measure(clip, options)


if __name__ == "__main__":
    main()
