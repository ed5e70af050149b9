"""The lookout: reads how the road turns in the distance, from a slit by the horizon.

A bend that begins 70 m away fills five rows of the road view. The spotter, whose cells are eight
high and which must look for it anywhere, cannot make it out. So this is shown only those rows,
lined up on the place where the spotter has found our lane 40 m ahead.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from beampilot_core.warp import ROAD_VIEW
from training.convolution import block
from training.crops import FAR

BASE_POINT, TURN_POINTS = 16, [21, 24, 27, 30, 32]  # of the plan: at 30 m, then from 52 to 120 m
# The slit's pixels, from the waypoint. On level ground the horizon is 28 rows above that.
_DOWN, _ACROSS = torch.arange(-30.0, 2), 3 * (torch.arange(128) - 63.5)
_TO_GRID = 2 / torch.tensor([[ROAD_VIEW.width], [FAR.bottom - FAR.top]])
_SLIT = (torch.stack(torch.meshgrid(_ACROSS, _DOWN, indexing="xy")).flatten(1) + 0.5) * _TO_GRID - 1


class Lookout(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            block(2, 16, 2),
            block(16, 32, 2),
            block(32, 32, 2),
            nn.Flatten(),
            nn.Linear(32 * 2 * 16, 96),
            nn.LayerNorm(96),
            nn.ReLU(),
            nn.Linear(96, 2 * len(TURN_POINTS)),
        )

    def forward(self, far: Tensor, waypoint: Tensor) -> Tensor:
        """Return the turns since `BASE_POINT` and their log spreads, as (batch, 2, points)."""
        rows = (far[:, :2] + far[:, 2:4]).transpose(1, 2).flatten(1, 2)  # of half the width
        grid = (
            (waypoint[..., None] * _TO_GRID + _SLIT).transpose(1, 2).unflatten(1, (len(_DOWN), -1))
        )
        slit = functional.grid_sample(rows[:, None], grid, "bilinear", "border", False)
        slit = slit - slit.mean((2, 3), keepdim=True)
        slit = slit / (slit.abs().mean((2, 3), keepdim=True) + 8.0)
        paired = slit.view(len(far), -1, 2, len(_ACROSS)).transpose(1, 2)
        turns: Tensor = self.layers(paired)
        return turns.view(len(far), 2, -1)
