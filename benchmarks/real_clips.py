"""Replay every mp4 in a folder, and measure how well the ego lane is found without any labels.

python benchmarks/real_clips.py FOLDER [--camera FILE | --fov DEG] [--pitch DEG] [--out DIR] ...

found   frames with both lines at a probability over 0.5, and 3.2 to 4.1 m apart at 15 m
width   the median of that distance
jitter  RMS of the change in the lane's centre at 15 m, from one frame to the next
fps     frames a second of wall time, from decoding to encoding
shift   how far each line moves in a copy sheared as if the camera were 0.5 m to the left (median)

A model that ignored its picture could do well on all but the last.
"""

import argparse
import dataclasses
import json
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from beampilot.commands.replay import add_camera, camera_of
from beampilot.replay.pictures import replay_pictures
from beampilot.replay.sources import Frame, Source, open_source
from beampilot_core.arrays import Floats
from beampilot_core.camera import Lens, Mount, project
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.model_files import find_model

AHEAD, NARROWEST, WIDEST, SHIFT = 15.0, 3.2, 4.1, 0.5  # m
TARGET = 0.9


def sheared(source: Source, lens: Lens, mount: Mount, shift: float) -> Source:
    """Return the source as a camera `shift` metres to the left would see a flat road."""
    pixels = np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height))).astype(float)
    ideal = cv2.undistortPoints(pixels.reshape(-1, 1, 2), lens.matrix, np.array(lens.distortion))
    rays = np.dstack([ideal.reshape(pixels.shape), np.ones(pixels.shape[:2])])
    rays = rays @ mount.optical_from_level
    rays[..., 1] += shift * np.maximum(-rays[..., 2], 0.0) / mount.height
    u, v = cv2.split(np.nan_to_num(project(rays, lens, mount)).astype(np.float32))

    def shear(frame: Frame) -> Frame:
        picture = cv2.remap(frame.picture, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return Frame(frame.time, np.asarray(picture, np.uint8))

    return dataclasses.replace(source, frames=map(shear, source.frames))


def replay(
    clip: Path, options: argparse.Namespace, out: Path, shift: float = 0.0
) -> tuple[Floats, Floats, float]:
    """Return both lines' probabilities and offsets, a row a frame, and the frames a second."""
    model, started = DrivingModel(find_model(options.model)), time.perf_counter()
    with open_source(clip) as source:
        lens, mount = camera_of(options, source)
        frames = sheared(source, lens, mount, shift) if shift else source
        _, table = replay_pictures(frames, lens, mount, model, out)
    elapsed = time.perf_counter() - started
    records = map(json.loads, table.read_text(encoding="utf-8").splitlines())
    lanes = [(record["left"], record["right"]) for record in records]
    probabilities = [[line["probability"] for line in lane] for lane in lanes]
    offsets = [[np.interp(AHEAD, *np.array(line["points"]).T) for line in lane] for lane in lanes]
    return np.array(probabilities), np.array(offsets), len(lanes) / elapsed


def measure(clip: Path, options: argparse.Namespace, out: Path) -> float:
    """Print one clip's row, and return its share of frames with the lane found."""
    probabilities, offsets, rate = replay(clip, options, out / clip.stem)
    _, moved, _ = replay(clip, options, out / f"{clip.stem}-sheared", SHIFT)
    widths = offsets[:, 0] - offsets[:, 1]
    found = np.mean((probabilities.min(axis=1) > 0.5) & (widths >= NARROWEST) & (widths <= WIDEST))
    jitter = np.sqrt(np.mean(np.diff(offsets.mean(axis=1)) ** 2))
    left, right = np.median(offsets - moved, axis=0)
    print(
        f"{clip.name:24} {len(widths):6} {found:6.1%} {np.median(widths):5.2f} m {jitter:6.3f} m"
        f" {rate:5.0f}  {left:.2f}, {right:.2f} m"
    )
    return float(found)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    add_camera(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the annotated videos here")
    options = parser.parse_args()
    if not (clips := sorted(options.folder.glob("*.mp4"))):
        parser.error(f"{options.folder} holds no .mp4 file")
    print(f"{'clip':24} frames  found   width   jitter   fps  shift")
    with tempfile.TemporaryDirectory() as scratch:
        shares = [measure(clip, options, options.out or Path(scratch)) for clip in clips]
    return 0 if min(shares) >= TARGET else 1


if __name__ == "__main__":
    raise SystemExit(main())
