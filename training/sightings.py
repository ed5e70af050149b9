"""What the surveyor is told: both crops' peaks in the wide view's pixels, and the turns ahead."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from beampilot_core.warp import WIDE_VIEW
from training.crops import CROPS, FAR, NEAR, Crop
from training.heat_maps import CANDIDATES, Peaks, read
from training.lookout import Lookout
from training.spotter import Spotter


def _zoom(crop: Crop) -> float:
    return WIDE_VIEW.fx / crop.view.fx


def _origin(crop: Crop) -> tuple[float, float]:
    """Return the wide view's pixel that shows the corner of a crop's view."""
    return WIDE_VIEW.cx - crop.view.cx * _zoom(crop), WIDE_VIEW.cy - crop.view.cy * _zoom(crop)


ROWS = torch.tensor(
    np.concatenate([crop.rows * _zoom(crop) + _origin(crop)[1] for crop in CROPS]),
    dtype=torch.float32,
)
POINTS = len(NEAR.arcs) + len(FAR.arcs)
IS_FAR = torch.tensor([0.0, 1.0]).repeat_interleave(CANDIDATES)  # for each vehicle


class Sightings(NamedTuple):
    """The fields are as in `Peaks` and `Spotted`."""

    columns: Tensor  # of every curve, in the near crop's rows
    ours: Tensor  # of our two lines, in `ROWS`
    points: Tensor
    vehicles: Tensor
    overall: Tensor
    context: Tensor
    turns: Tensor  # the lookout's


class Sighter(nn.Module):
    """The stages that read comma's views."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.spotter, self.lookout = Spotter(), Lookout()
        for name, stage in self.named_children():
            stage.load_state_dict(torch.load(folder / f"{name}.pt"))

    def forward(self, near: Tensor, far: Tensor, mirrored: bool = False) -> Sightings:
        spotted = self.spotter(near, far)
        peaks = read(spotted.near), read(spotted.far)
        turns = self.lookout(far, peaks[1].points[:, :2, 0])
        return Sightings(*_joined(peaks, mirrored), spotted.overall, spotted.context, turns)


def _joined(both: tuple[Peaks, Peaks], mirrored: bool) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """A view's centre is half a pixel off its middle, so `mirrored` pictures are a pixel out."""
    columns, points, vehicles = [], [], []
    for crop, peaks in zip(CROPS, both, strict=True):
        zoom, (u, v) = _zoom(crop), _origin(crop)
        u, log = u + mirrored * zoom, math.log(zoom)
        columns.append(_moved(peaks.columns, [zoom, 1, 1], [u, log, 0]))
        points.append(_moved(peaks.points, [zoom, zoom, 1, 1, 1], [u, v, log, 0, 0]))
        gains, shifts = [1, zoom, zoom, 1, 1, 1, 1, 1], [0, u, v, 0, log, 0, 0, 0]
        vehicles.append(_moved(peaks.vehicles, gains, shifts))
    ours = torch.cat([columns[0][:, :, 1:3], columns[1]], -1)
    return columns[0], ours, torch.cat(points, -1), torch.cat(vehicles, -1)


def _moved(fields: Tensor, gains: list[float], shifts: list[float]) -> Tensor:
    shape = (-1, *[1] * (fields.ndim - 2))
    return fields * torch.tensor(gains).view(shape) + torch.tensor(shifts).view(shape)
