"""Measure how well `beampilot replay` estimates the mounting from one rendered picture.

python -m benchmarks.replay_mounting [--seed N]

The roads are `make_scenarios`'s, with lanes 3.2 to 3.8 m wide. The camera is 1 to 2.2 m high, 45 to
90 degrees wide, pitched -10 to 15 degrees and yawed by up to 5, and the car points along its lane.
"""

import argparse
import math
import random

import numpy as np

from beampilot.replay.mounting import Given, estimate_mount
from beampilot_core.camera import Lens, rotation
from beampilot_core.settings import build
from beampilot_simulator.camera import Renderer
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout
from benchmarks.make_scenarios import roads


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    scenarios, errors = [each for _, each in roads(parser.parse_args().seed)], []
    for scenario in scenarios:
        choose, road = (
            random.Random(scenario["seed"]),
            Road(build(RoadLayout, scenario["road"], "")),
        )
        lens = Lens.from_fov(640, 360, math.radians(choose.uniform(45, 90)))
        pitch, yaw = math.radians(choose.uniform(-10, 15)), math.radians(choose.uniform(-5, 5))
        height, station = choose.uniform(1.0, 2.2), choose.uniform(0, 1000)
        # The car's axes, from three points of the road around it.
        here, ahead, left = road.points(
            station + np.array([0.0, 0.1, 0.0]), np.array([0.0, 0.0, 0.1])
        )
        x, y = (side / np.linalg.norm(side) for side in (ahead - here, left - here))
        axes = np.array([x, y, np.cross(x, y)]).T
        renderer = Renderer(road, lens, scenario["light"], scenario["weather"], scenario["seed"])
        place = here + axes @ (0.0, choose.uniform(-0.5, 0.5), height)
        picture = renderer.render(place, axes @ rotation(0.0, pitch, yaw), station, (), 0.0)
        if found := estimate_mount([picture], lens, Given()):
            angles = np.degrees([found.pitch - pitch, found.yaw - yaw])
            errors.append(np.abs([*angles, 100 * (found.height / height - 1)]))
    print(f"estimated in {len(errors)} of {len(scenarios)} pictures")
    for label, row in zip(
        ("median", "90 %", "worst"), np.percentile(errors, (50, 90, 100), axis=0), strict=True
    ):
        print("{:7} pitch {:.2f}, yaw {:.2f} degrees, height {:.1f} %".format(label, *row))


if __name__ == "__main__":
    main()
