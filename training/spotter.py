"""The first stage: a small U-net that finds things in the picture, in pixels.

It reads the near crop. The far crop joins it where the two overlap, and takes back from it which
lane is ours.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from beampilot_core.warp import WIDE_VIEW
from training.convolution import Pointwise, block
from training.crops import FAR, NEAR
from training.heat_maps import Mapper, Maps

CONTEXT = 128
PLAN_POINTS = [10, 14, 18, 21, 24, 27, 30]  # of the plan, where the context must know its yaw
_FINE, _MIDDLE, _COARSE = 32, 48, 64  # channels in cells of 8, 16 and 32 px
_COARSE_GRID = (5, 16)
# The near crop's cells that the far crop shows.
_ROWS, _COLUMNS = slice(2, 8), slice(16, 48)


class Spotted(NamedTuple):
    near: Maps
    far: Maps
    overall: Tensor  # the logits of a road and of the four lines, the horizon, then the yaws
    context: Tensor


def _stem() -> nn.Sequential:
    return nn.Sequential(block(6, 16, 2), block(16, _FINE, 2))


def _summary(channels: int, kept: int, cells: int) -> nn.Sequential:
    return nn.Sequential(Pointwise(channels, kept), nn.Flatten(), nn.Linear(kept * cells, CONTEXT))


class Spotter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        cells = _COARSE_GRID[0] * _COARSE_GRID[1]
        self.near_stem, self.far_stem, self.far_in = _stem(), _stem(), block(_FINE, _FINE, 2)
        self.far_on = nn.ModuleList([block(_FINE, _FINE), block(_FINE, _FINE)])
        self.to_16, self.at_16 = block(_FINE, _MIDDLE, 2), block(_MIDDLE, _MIDDLE)
        self.to_32 = block(_MIDDLE, _COARSE, 2)
        self.at_32 = nn.ModuleList([block(_COARSE, _COARSE), block(_COARSE, _COARSE)])
        self.near_summary = _summary(_COARSE, 16, cells)
        # A distant bend is a sliver by the horizon, which the coarse cells would blur.
        self.far_summary = _summary(_FINE, 4, FAR.grid[0] * FAR.grid[1] // 4)
        self.summarise = nn.Sequential(nn.LayerNorm(CONTEXT), nn.ReLU())
        self.spread = nn.Linear(CONTEXT, 8 * cells)
        self.from_32, self.up_16 = Pointwise(_COARSE + 8, _MIDDLE), block(_MIDDLE, _MIDDLE)
        self.from_16, self.up_8 = Pointwise(_MIDDLE, _FINE), block(_FINE, _FINE)
        self.far_out, self.up_4 = block(_FINE, _FINE), block(_FINE, _FINE)
        # Which line is ours depends on where in the picture it is, which convolutions cannot tell.
        self.place = nn.Parameter(torch.zeros(1, _MIDDLE, NEAR.grid[0] // 2, NEAR.grid[1] // 2))
        self.near_maps, self.far_maps = Mapper(NEAR, _FINE), Mapper(FAR, _FINE)
        self.overall = nn.Linear(CONTEXT, 6 + len(PLAN_POINTS))

    def forward(self, near: Tensor, far: Tensor) -> Spotted:
        """Read each crop's six planes, as numbers from 0 to 255."""
        luma = near[:, :1, :, ::4]
        mean = luma.mean((2, 3), keepdim=True)
        contrast = (luma - mean).abs().mean((2, 3), keepdim=True) + 5.0
        is_luma = torch.tensor([1.0, 1, 1, 1, 0, 0]).view(1, 6, 1, 1)
        centre, gain = 128 + is_luma * (mean - 128), (3 - 2 * is_luma) / contrast
        fine, finest = self.near_stem((near - centre) * gain), self.far_stem((far - centre) * gain)
        height, width = NEAR.grid
        margins = (_COLUMNS.start, width - _COLUMNS.stop, _ROWS.start, height - _ROWS.stop)
        shrunk = self.far_in(finest)
        for layer in self.far_on:
            shrunk = shrunk + layer(shrunk)
        fine = fine + functional.pad(shrunk, margins)

        middle = self.to_16(fine) + self.place
        middle = middle + self.at_16(middle)
        coarse = self.to_32(middle)
        for layer in self.at_32:
            coarse = coarse + layer(coarse)
        context = self.summarise(self.near_summary(coarse) + self.far_summary(shrunk))
        coarse = torch.cat([coarse, self.spread(context).view(-1, 8, *_COARSE_GRID)], 1)
        middle = self.up_16(_joined(middle, self.from_32(coarse)))
        fine = _joined(fine, self.from_16(middle))
        finest = self.up_4(_joined(finest, self.far_out(fine[:, :, _ROWS, _COLUMNS])))
        maps = self.near_maps(self.up_8(fine)), self.far_maps(finest)
        return Spotted(*maps, self.overall(context), context)


def _joined(fine: Tensor, coarse: Tensor) -> Tensor:
    return fine + functional.interpolate(coarse, scale_factor=2.0)[:, :, : int(fine.shape[2])]


def horizon_row(overall: Tensor) -> Tensor:
    return WIDE_VIEW.cy + 10.0 * overall[:, 5]
