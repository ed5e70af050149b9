"""The first stage: a small U-net that finds things in the picture, in pixels.

It looks for each lane line and edge in every fourth row, for waypoints along our lane, and for
the feet of vehicles. Each has a heat map over cells of 8 by 8 pixels, and every cell also gives
the step from itself to the exact place.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from beampilot_core.warp import WIDE_VIEW
from training.labels import CURVES, ROWS, TOP, WAYPOINT_ARCS

CELL = 8  # px
GRID = ((WIDE_VIEW.height - TOP) // CELL, WIDE_VIEW.width // CELL)
POINTS = len(WAYPOINT_ARCS)
CANDIDATES = 6  # the strongest peaks of the vehicles' heat map
CONTEXT = 128
# Where training starts from: vehicles are rare, about 27 m away and 27 px wide.
_USUAL_VEHICLE = torch.tensor([-5.0, 0.0, 0.0, 3.3, 3.3, 0.0]).view(6, 1, 1)
_ROWS_PER_CELL = len(ROWS) // GRID[0]


class Maps(NamedTuple):
    """The network's raw output for a batch."""

    rows: Tensor  # (3, CURVES, ROWS, columns): logit, step to the curve, log spread
    points: Tensor  # (4, POINTS, cells): logit, step across, step down, log spread
    vehicles: Tensor  # (6, *GRID): as in `Sightings`, but with steps in place of pixels
    overall: Tensor  # the logits of a road and of the four lines, then the horizon
    context: Tensor


class Sightings(NamedTuple):
    """What a batch's heat maps say. `sure` is the log of the chance that a peak is the thing."""

    columns: Tensor  # (3, CURVES, ROWS): column, log spread, sure
    points: Tensor  # (4, POINTS): column, row, log spread, sure
    vehicles: Tensor  # (6, CANDIDATES): logit, column, row, log x, log width, logit of our lane
    overall: Tensor
    context: Tensor


def _block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Spotter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.to_8 = nn.Sequential(_block(6, 16, 2), _block(16, 32, 2))
        self.to_16, self.at_16 = _block(32, 48, 2), _block(48, 48)
        self.to_32 = _block(48, 64, 2)
        self.at_32 = nn.ModuleList([_block(64, 64), _block(64, 64, dilation=2)])
        self.summarise = nn.Sequential(
            nn.Conv2d(64, 16, 1),
            nn.Flatten(),
            nn.Linear(16 * 5 * 16, CONTEXT),
            nn.LayerNorm(CONTEXT),
            nn.ReLU(),
        )
        self.spread = nn.Linear(CONTEXT, 8 * 5 * 16)
        self.from_32, self.up_16 = nn.Conv2d(72, 48, 1), _block(48, 48)
        self.from_16, self.up_8 = nn.Conv2d(48, 32, 1), _block(32, 32)
        # Which line is ours depends on where in the picture it is, which convolutions cannot tell.
        self.place = nn.Parameter(torch.zeros(1, 48, GRID[0] // 2, GRID[1] // 2))
        self.sizes = [3 * CURVES * _ROWS_PER_CELL, 4 * POINTS, 6]
        self.maps = nn.Conv2d(32, sum(self.sizes), 1)
        self.overall = nn.Linear(CONTEXT, 6)

    def forward(self, planes: Tensor) -> Maps:
        """Read the wide view's six planes, from row `TOP` down, as numbers from 0 to 255."""
        mean = planes[:, :1].mean((2, 3), keepdim=True)
        contrast = (planes[:, :1] - mean).abs().mean((2, 3), keepdim=True) + 5.0
        centre = torch.cat(
            [mean.expand(-1, 4, 1, 1), torch.full_like(mean, 128).expand(-1, 2, 1, 1)], 1
        )
        gain = planes.new_tensor([1, 1, 1, 1, 3, 3]).view(1, 6, 1, 1) / contrast
        fine = self.to_8((planes - centre) * gain)
        middle = self.to_16(fine) + self.place
        middle = middle + self.at_16(middle)
        coarse = self.to_32(middle)
        for block in self.at_32:
            coarse = coarse + block(coarse)
        context = self.summarise(coarse)
        coarse = torch.cat([coarse, self.spread(context).view(-1, 8, 5, 16)], 1)
        middle = self.up_16(middle + _enlarged(self.from_32(coarse), middle))
        fine = self.up_8(fine + _enlarged(self.from_16(middle), fine))

        rows, points, vehicles = self.maps(fine).split(self.sizes, 1)
        rows = rows.reshape(-1, 3 * CURVES, _ROWS_PER_CELL, *GRID).transpose(2, 3)
        return Maps(
            rows.reshape(-1, 3, CURVES, len(ROWS), GRID[1]),
            points.reshape(-1, 4, POINTS, GRID[0] * GRID[1]),
            vehicles + _USUAL_VEHICLE,
            self.overall(context),
            context,
        )


def _enlarged(features: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)[:, :, : int(like.shape[2])]


def horizon_row(overall: Tensor) -> Tensor:
    return WIDE_VIEW.cy + 10.0 * overall[:, 5]


def log_total(logits: Tensor) -> Tensor:
    """Return the softmax's log denominator; the cell for "not there" has a fixed logit."""
    absent = math.log(int(logits.shape[-1]))  # as likely as all the others, before training
    return absent + functional.softplus(logits.logsumexp(-1) - absent)


def _pooled(maps: Tensor, window: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the weights of a window's cells, the other maps there, and its log chance."""
    found = maps.gather(-1, window.unsqueeze(1).expand(-1, maps.shape[1], *window.shape[1:]))
    sure = found[:, 0].logsumexp(-1) - log_total(maps[:, 0])
    return found[:, 0].softmax(-1), found[:, 1:], sure


def _around(cells: Tensor, count: int) -> Tensor:
    return cells.clamp(1, count - 2).unsqueeze(-1) + torch.arange(-1, 2)


def _to_pixels(cells: Tensor, steps: Tensor) -> Tensor:
    return CELL * (cells + steps) + (CELL - 1) / 2


def read(maps: Maps) -> Sightings:
    """Return the sightings at the heat maps' peaks."""
    heat = maps.vehicles[:, :1]
    peaks = heat - 100.0 * (heat < functional.max_pool2d(heat, 3, 1, 1))
    return Sightings(
        columns_at(maps, maps.rows[:, 0].argmax(-1)),
        points_at(maps, maps.points[:, 0].argmax(-1)),
        vehicles_at(maps, peaks.flatten(1).topk(CANDIDATES).indices),
        maps.overall,
        maps.context,
    )


def columns_at(maps: Maps, cells: Tensor) -> Tensor:
    window = _around(cells, GRID[1])
    weights, found, sure = _pooled(maps.rows, window)
    column = (weights * _to_pixels(window, found[:, 0])).sum(-1)
    return torch.stack([column, (weights * found[:, 1]).sum(-1), sure], 1)


def points_at(maps: Maps, cells: Tensor) -> Tensor:
    down = _around(cells // GRID[1], GRID[0])[..., [0, 0, 0, 1, 1, 1, 2, 2, 2]]
    across = _around(cells % GRID[1], GRID[1]).repeat(1, 1, 3)
    weights, found, sure = _pooled(maps.points, down * GRID[1] + across)
    each = [_to_pixels(across, found[:, 0]), TOP + _to_pixels(down, found[:, 1]), found[:, 2]]
    return torch.cat([(weights[:, None] * torch.stack(each, 1)).sum(-1), sure[:, None]], 1)


def vehicles_at(maps: Maps, cells: Tensor) -> Tensor:
    found = maps.vehicles.flatten(2).gather(-1, cells[:, None].expand(-1, 6, -1))
    places = torch.stack([cells % GRID[1], cells // GRID[1] + TOP // CELL], 1)
    return torch.cat([found[:, :1], _to_pixels(places, found[:, 1:3]), found[:, 3:]], 1)
