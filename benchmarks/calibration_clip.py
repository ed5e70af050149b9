"""Calibrate on a real clip that has no odometry, from 3 degrees off in each of four directions.

python -m benchmarks.calibration_clip VIDEO --speed M/S [--camera FILE | --fov DEG] ...

The speed is taken to be steady, and the turn rate is that of the lane that the model sees. So the
angles are measured, and the height only as well as the speed is guessed.
"""

import argparse
import dataclasses
import functools
import itertools
import math
from pathlib import Path

from beampilot.commands.replay import add_camera, camera_of
from beampilot.replay.records import lane_curvature
from beampilot.replay.sources import open_source
from beampilot_core import msgs
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Mount
from beampilot_core.pictures import mount_of
from beampilot_core.stamps import header
from beampilot_core.warp import Warp
from beampilot_perception.calibration.calibrator import Calibrator
from beampilot_perception.calibration.flow import measure, road_of
from beampilot_perception.calibration.node import BUSY_PERIOD
from beampilot_perception.calibration.pairs import Pairs
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.feeder import Moment
from beampilot_perception.model_files import find_model

ERROR = math.radians(3.0)


class Trial:
    """A camera that follows its own calibration."""

    def __init__(self, start: Mount) -> None:
        self._believed = msgs.CameraMount(0.0, start.height, 0.0, start.pitch, start.yaw)
        self.calibrator = Calibrator(msgs.CameraSetup("", self._believed))
        self.start, self.calibrated, self.pairs = start, math.inf, Pairs()

    def look(self, time: float, views: Pixels) -> None:
        calibrator, mount = self.calibrator, self.calibrator.mount
        if mount != mount_of(self._believed):
            self._believed = dataclasses.replace(self._believed, **dataclasses.asdict(mount))
        if pair := self.pairs.take(time, road_of(views), self._believed, BUSY_PERIOD):
            sighting = measure(pair.before, pair.after, pair.travel, mount, calibrator.guess())
            calibrator.update(sighting, pair.accel)
        if calibrator.confirmed:
            self.calibrated = min(self.calibrated, time)


def describe(mount: Mount) -> str:
    pitch, yaw = math.degrees(mount.pitch), math.degrees(mount.yaw)
    return f"pitch {pitch:5.2f}, yaw {yaw:5.2f}, height {mount.height:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("video", type=Path)
    parser.add_argument("--speed", type=float, required=True, metavar="M/S")
    add_camera(parser)
    options = parser.parse_args()
    model, warp = DrivingModel(find_model(options.model)), functools.lru_cache(8)(Warp)
    with open_source(options.video) as source:
        lens, mount = camera_of(options, source)
        trials = [
            Trial(Mount(mount.height, mount.pitch + pitch, mount.yaw + yaw))
            for pitch, yaw in itertools.product((-ERROR, ERROR), repeat=2)
        ]
        for time, picture in source.frames:
            bend = lane_curvature(model.run(warp(lens, mount)(picture), mount.height, Moment(time)))
            twist = msgs.Twist(msgs.Vector3(options.speed), msgs.Vector3(z=options.speed * bend))
            odometry = msgs.Odometry(header(time, ""), twist=msgs.TwistWithCovariance(twist))
            for trial in trials:
                trial.pairs.move(odometry)
                trial.look(time, warp(lens, trial.calibrator.mount)(picture))
    print(f"given {describe(mount)}")
    for trial in trials:
        found = describe(trial.calibrator.mount)
        print(f"from  {describe(trial.start)} to {found}; calibrated at {trial.calibrated:.1f} s")


if __name__ == "__main__":
    main()
