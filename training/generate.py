"""Render a labelled data set: python -m training.generate FOLDER --frames N"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from joblib import Parallel, delayed
from numpy.lib.format import open_memmap
from tqdm import tqdm

from beampilot_core.warp import CLOSE_VIEW, close_view
from training import labels
from training.crops import PLANES_SHAPE, cropped
from training.samples import samples

_FILES = {  # each sample's type and shape
    "planes.npy": (np.dtype(np.uint8), PLANES_SHAPE),
    "close.npy": (np.dtype(np.uint8), (CLOSE_VIEW.height, CLOSE_VIEW.width)),
    "labels.npy": (labels.LABELS, ()),
}
_BATCH = 4000
_PLAIN_SHARE = 0.3  # of scenes that look as they do in the simulator


def _fill(folder: Path, start: int) -> None:
    """Render one batch, which is seeded by where it starts, into the data set's files."""
    cv2.setNumThreads(1)
    planes, closes, truths = (np.load(folder / name, mmap_mode="r+") for name in _FILES)
    stream = samples(start, _PLAIN_SHARE)
    for index in range(start, min(start + _BATCH, len(planes))):
        _, views, truths[index] = next(stream)
        planes[index], closes[index] = cropped(views), close_view(views)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames", type=int, default=68_000, help="207 kB each")
    parser.add_argument("--jobs", type=int, default=-1, help="by default, one for each core")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name, (kind, shape) in _FILES.items():
        open_memmap(args.folder / name, "w+", kind, (args.frames, *shape))
    starts = range(0, args.frames, _BATCH)
    workers = Parallel(args.jobs, return_as="generator")
    list(tqdm(workers(delayed(_fill)(args.folder, start) for start in starts), total=len(starts)))


if __name__ == "__main__":
    main()
