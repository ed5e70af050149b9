"""The first stage's output for one crop, and what is read from it.

There is a heat map over cells of 8 by 8 pixels for each curve in every fourth row, for each
waypoint along our lane, and for the feet of vehicles. Every cell also gives the step from itself
to the exact place.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.convolution import Pointwise
from training.crops import CELL, ROW_STEP, Crop

CANDIDATES = 5  # the strongest peaks of the vehicles' heat map
# Where training starts from: vehicles are rare, about 27 m away and 27 px wide.
_USUAL_VEHICLE = torch.tensor([-5.0, 0.0, 0.0, 3.3, 3.3, 0.0, 0.0, 3.3])
_FIELDS = len(_USUAL_VEHICLE)
_ROWS_PER_CELL = CELL // ROW_STEP


class Maps(NamedTuple):
    """A batch's heat maps."""

    crop: Crop
    rows: Tensor  # (3, curves, rows, columns): logit, step to the curve, log spread
    points: Tensor  # (5, waypoints, cells): logit, step across, step down, log spread, yaw
    vehicles: Tensor  # (8, *grid): as in `Peaks`, but with steps in place of pixels


class Peaks(NamedTuple):
    """What they say, in the crop's pixels. `sure` is the log of the chance that it is the thing."""

    columns: Tensor  # (3, curves, rows): column, log spread, sure
    points: Tensor  # (5, waypoints): column, row, log spread, yaw, sure
    # (8, CANDIDATES): logit, column, row, log x, log width, logit of our lane, lanes to the right,
    # and log x in true metres, which only its apparent size can tell
    vehicles: Tensor


class Mapper(nn.Module):
    def __init__(self, crop: Crop, channels: int) -> None:
        super().__init__()
        self.crop = crop
        self.sizes = [3 * len(crop.curves) * _ROWS_PER_CELL, 5 * len(crop.arcs), _FIELDS]
        self.maps = Pointwise(channels, sum(self.sizes))
        assert self.maps.bias is not None
        self.maps.bias.data[-_FIELDS:] = _USUAL_VEHICLE

    def forward(self, features: Tensor) -> Maps:
        crop, (height, width) = self.crop, self.crop.grid
        rows, points, vehicles = self.maps(features).contiguous().split(self.sizes, 1)
        rows = rows.reshape(-1, 3 * len(crop.curves), _ROWS_PER_CELL, height, width).transpose(2, 3)
        return Maps(
            crop,
            rows.reshape(-1, 3, len(crop.curves), len(crop.rows), width),
            points.reshape(-1, 5, len(crop.arcs), height * width),
            vehicles,
        )


def read(maps: Maps) -> Peaks:
    heat = maps.vehicles[:, :1]
    peaks = heat - 100.0 * (heat < functional.max_pool2d(heat, 3, 1, 1))
    return Peaks(
        columns_at(maps, maps.rows[:, 0].argmax(-1)),
        points_at(maps, maps.points[:, 0].argmax(-1)),
        vehicles_at(maps, peaks.flatten(1).topk(CANDIDATES).indices),
    )


def log_total(logits: Tensor) -> Tensor:
    """Return the softmax's log denominator; the cell for "not there" has a fixed logit."""
    absent = int(logits.shape[-1])  # as likely as all the others, before training
    return (logits.clamp(-30, 60).exp().sum(-1) + absent).log()


def _pooled(maps: Tensor, window: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the weights of a window's cells, the other maps there, and its log chance."""
    found = maps.gather(-1, window.unsqueeze(1).expand(-1, maps.shape[1], *window.shape[1:]))
    sure = found[:, 0].logsumexp(-1) - log_total(maps[:, 0])
    return found[:, 0].softmax(-1), found[:, 1:], sure


def _around(cells: Tensor, count: int) -> Tensor:
    return cells.clamp(1, count - 2).unsqueeze(-1) + torch.arange(-1, 2)


def _to_pixels(cells: Tensor, steps: Tensor) -> Tensor:
    return CELL * (cells + steps) + (CELL - 1) / 2


def columns_at(maps: Maps, cells: Tensor) -> Tensor:
    window = _around(cells, maps.crop.grid[1])
    weights, found, sure = _pooled(maps.rows, window)
    column = (weights * _to_pixels(window, found[:, 0])).sum(-1)
    return torch.stack([column, (weights * found[:, 1]).sum(-1), sure], 1)


def points_at(maps: Maps, cells: Tensor) -> Tensor:
    height, width = maps.crop.grid
    down = _around(cells // width, height)[..., [0, 0, 0, 1, 1, 1, 2, 2, 2]]
    across = _around(cells % width, width).repeat(1, 1, 3)
    weights, found, sure = _pooled(maps.points, down * width + across)
    u, v = _to_pixels(across, found[:, 0]), maps.crop.top + _to_pixels(down, found[:, 1])
    each = torch.cat([torch.stack([u, v], 1), found[:, 2:]], 1)
    return torch.cat([(weights[:, None] * each).sum(-1), sure[:, None]], 1)


def vehicles_at(maps: Maps, cells: Tensor) -> Tensor:
    width = maps.crop.grid[1]
    found = maps.vehicles.flatten(2).gather(-1, cells[:, None].expand(-1, _FIELDS, -1))
    places = torch.stack([cells % width, cells // width + maps.crop.top // CELL], 1)
    return torch.cat([found[:, :1], _to_pixels(places, found[:, 1:3]), found[:, 3:]], 1)
