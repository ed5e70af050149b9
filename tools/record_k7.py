"""Record a simulated K7 for a rehearsal: its camera as video.mp4 and its buses as can.log.

python tools/record_k7.py --out FOLDER [--scenario NAME] [--length S]

FOLDER/camera.yaml is the parameter file that describes that camera.
"""

import argparse
import json
import math
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import cv2

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import msgs, topics
from beampilot_core.files import set_aside
from beampilot_core.stamps import seconds
from beampilot_hud.video import VideoWriter
from beampilot_simulator.camera_nodes import LENS


def record(scenario: str, length: float, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    drive = Drive(sim_graph(scenario, out=out, via="k7"))
    stamps: list[float] = []
    mounts: list[msgs.CameraMount] = []
    with closing(VideoWriter(out / "video.mp4", LENS.width, LENS.height, Fraction(20))) as video:

        def film(preview: msgs.CompressedImage) -> None:
            stamps.append(seconds(preview.header.stamp))
            video.write(cv2.imdecode(preview.data, cv2.IMREAD_COLOR), stamps[-1])

        drive.watch(topics.PREVIEW, film)
        drive.watch(topics.CAMERA_MOUNT, mounts.append)
        drive.run(lambda: drive.now >= length)
    if not stamps:
        raise SystemExit(f"{scenario} has no camera")
    camera = {
        "height": mounts[0].height,
        "pitch_deg": math.degrees(mounts[0].pitch),
        "yaw_deg": math.degrees(mounts[0].yaw),
        "fov_deg": round(math.degrees(2 * math.atan(LENS.width / 2 / LENS.fx)), 3),
    }
    set_aside(file := out / "camera.yaml")
    file.write_text(json.dumps({"camera": {"ros__parameters": camera}}, indent=2) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--scenario", default="k7_follow_bend", metavar="NAME")
    parser.add_argument("--length", type=float, default=math.inf, metavar="S")
    options = parser.parse_args()
    record(options.scenario, options.length, options.out)
