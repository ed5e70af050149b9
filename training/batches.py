"""Batches of a data set, mirrored and exposed at random."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from beampilot_core.arrays import Pixels
from training.crops import CROPS, HEIGHTS
from training.labels import load
from training.learning import Truth, as_tensors

_LEVELS = np.arange(256) / 255
_OPPOSITE = (3, 2, 1, 0, 5, 4)  # the curve that each becomes in a mirror


class DataSet:
    def __init__(self, folder: Path) -> None:
        self.planes = np.load(folder / "planes.npy", mmap_mode="r")
        self.labels = load(folder)
        # The surveyor also has to learn how the stages before it err on pictures new to them.
        self.held_out = len(self.labels) * 14 // 17
        self._rng = np.random.default_rng(0)

    def batch(self, indices: Tensor, mirrored: bool) -> tuple[Tensor, Tensor, Truth]:
        """Return the near crops, the far crops and the labels."""
        planes, truth = self._rows(indices, mirrored, 0)
        near, far = (part.float() for part in planes.split(HEIGHTS, 2))
        return near, far, truth

    def far_batch(self, indices: Tensor, mirrored: bool) -> tuple[Tensor, Truth]:
        far, truth = self._rows(indices, mirrored, HEIGHTS[0])
        return far[:, :4].contiguous().float(), truth

    def _rows(self, indices: Tensor, mirrored: bool, top: int) -> tuple[Tensor, Truth]:
        pictures = [
            _exposed(self._rng, self.planes[i, :, top:], mirrored) for i in indices.tolist()
        ]
        truth = as_tensors(self.labels[indices.numpy()])
        planes = torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2)
        return planes, _mirrored(truth) if mirrored else truth


def _exposed(rng: Generator, planes: Pixels, mirrored: bool) -> Pixels:
    """Return planes as channels, mostly with another tone curve, saturation and white balance."""
    strength = float(rng.random() < 0.8)

    def jitter(spread: float) -> float:
        return spread * strength * float(np.clip(rng.normal(), -2.5, 2.5))

    luma = _LEVELS ** np.exp(jitter(0.25))
    luma += jitter(0.07) * np.sin(2 * np.pi * luma) / 2
    tones = [cv2.convertScaleAbs(luma, alpha=255 * np.exp(jitter(0.22)))] * 4
    saturation = np.exp(jitter(0.4) - 0.2 * strength) * (1 if rng.random() > 0.03 else 0)
    tones += [
        cv2.convertScaleAbs((np.arange(-128.0, 128) * saturation + 128 + jitter(3)).clip(0))
        for _ in "uv"
    ]
    # In a mirror, even and odd columns of luma change places. Some sources swap red and blue.
    order = ([2, 3, 0, 1] if mirrored else [0, 1, 2, 3]) + (
        [5, 4] if rng.random() < 0.04 else [4, 5]
    )
    toned = [cv2.LUT(planes[index], tone) for index, tone in zip(order, tones, strict=True)]
    return np.asarray(cv2.merge([cv2.flip(plane, 1) for plane in toned] if mirrored else toned))


def _mirrored(truth: Truth) -> Truth:
    """Return the labels of mirror images."""
    flipped = {
        "painted": truth["painted"].flip(1),
        "curves": truth["curves"][:, _OPPOSITE] * torch.tensor([-1, 1]),
        "plan": truth["plan"] * torch.tensor([1, -1, 1, -1]),
    }
    for crop in CROPS:
        last, order = crop.view.width - 1, [crop.curves.index(_OPPOSITE[c]) for c in crop.curves]
        flipped[f"{crop.name}_columns"] = last - truth[f"{crop.name}_columns"][:, order]
        for name, signs in (("waypoints", [-1, 1, -1]), ("vehicles", [-1, 1, 1, -1, 1, 1, -1])):
            flipped[f"{crop.name}_{name}"] = truth[f"{crop.name}_{name}"] * torch.tensor(signs)
            flipped[f"{crop.name}_{name}"][..., 0] += last
    return truth | flipped
