"""Measure a driving model on public pictures that have lane labels.

python benchmarks/labelled_pictures.py DATA [--model FILE]

DATA/tusimple holds `image` and `gt_instance_image`, from TuSimple's lane benchmark. The score is
the share of the ego lines' labelled rows, from 300 to 650, in which ours is within 20 pixels.
DATA/carla_aad holds `town04.png` with its boundaries and pose, from Algorithms for Automated
Driving (Theers and Singh). The score is the greatest sideways error from 5 to 40 m.
"""

import argparse
import math
from pathlib import Path

import cv2
import numpy as np

from beampilot.replay.records import ego_lines, line_pixels
from beampilot_core import msgs
from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens, Mount
from beampilot_core.warp import Warp
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.model_files import SHIPPED_MODEL

# TuSimple publishes no calibration. This one follows from its labels, if lanes are 3.66 m wide.
TUSIMPLE = (
    Lens.from_fov(1280, 720, math.radians(65.2)),
    Mount(1.6, math.radians(7.35), math.radians(0.8)),
)
CARLA = Lens.from_fov(1024, 512, math.radians(45)), Mount(1.3, math.radians(5))
ROWS, TOLERANCE, SHARE = np.arange(300, 651), 20.0, 0.9
AHEAD, MAX_ERROR = np.arange(5.0, 41.0), 0.15  # m


def see(model: DrivingModel, path: Path, lens: Lens, mount: Mount) -> tuple[msgs.Curve, msgs.Curve]:
    picture = np.asarray(cv2.imread(str(path)), np.uint8)
    return ego_lines(model.run_still(Warp(lens, mount)(picture), mount.height))


def labelled_lines(labels: Pixels) -> tuple[Floats, Floats]:
    """Return the ego lines' column in each of `ROWS`; NaN where there is no label."""
    masks = labels[ROWS] == np.unique(labels)[1:, None, None]
    with np.errstate(invalid="ignore"):
        lines = masks @ np.arange(labels.shape[1]) / masks.sum(axis=-1)
    # Lines do not cross, so the two that are nearest the middle on average are ours.
    lines = lines[np.isfinite(lines).any(axis=1)]
    slopes = np.nanmean((lines - labels.shape[1] / 2) / (ROWS - 231), axis=1)
    left, right = np.where(slopes < 0, slopes, -np.inf), np.where(slopes > 0, slopes, np.inf)
    return lines[left.argmax()], lines[right.argmin()]


def tusimple(model: DrivingModel, folder: Path) -> bool:
    errors = []
    for path in sorted((folder / "image").iterdir()):
        labels = cv2.imread(str(folder / "gt_instance_image" / path.name), cv2.IMREAD_GRAYSCALE)
        truths = labelled_lines(np.asarray(labels, np.uint8))
        for line, truth in zip(see(model, path, *TUSIMPLE), truths, strict=True):
            u, v = line_pixels(line, *TUSIMPLE)[::-1].T
            misses = np.abs(np.interp(ROWS, v, u, np.inf, np.inf) - truth)[np.isfinite(truth)]
            errors.append(misses if line.probability > 0.5 else misses + np.inf)
            print(f"  {path.name}: probability {line.probability:.2f}, worst {misses.max():.0f} px")
    every = np.concatenate(errors)
    share = float(np.mean(every <= TOLERANCE))
    print(f"TuSimple: {share:.1%} of {len(every)} rows; median error {np.median(every):.1f} px")
    return share >= SHARE


def carla(model: DrivingModel, folder: Path) -> bool:
    world = np.loadtxt(folder / "town04_boundary.txt").reshape(-1, 2, 3).swapaxes(0, 1)
    pose = np.loadtxt(folder / "town04_trafo.txt")
    level = (world @ pose[:3, :3].T + pose[:3, 3]) @ CARLA[1].optical_from_level
    errors = np.array(
        [
            np.interp(AHEAD, line.x, line.y) - np.interp(AHEAD, truth[:, 0], truth[:, 1])
            for line, truth in zip(see(model, folder / "town04.png", *CARLA), level, strict=True)
        ]
    )
    print(f"CARLA: worst {np.abs(errors).max():.3f} m; at 5, 10, ... 40 m:")
    print(errors[:, ::5].round(2))
    return bool(np.abs(errors).max() <= MAX_ERROR)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    args = parser.parse_args()
    model = DrivingModel(args.model, threads=1)
    passed = [tusimple(model, args.data / "tusimple"), carla(model, args.data / "carla_aad")]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    raise SystemExit(main())
