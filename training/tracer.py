"""The last stage: follows our two lines' paint up to the car, in the close view.

The other views end over four camera heights ahead, and a curve that is carried on from there can
miss by a line's width. This straightens a band of road around each curve, looks for paint in it,
and weighs every straight path along the band by the paint on it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from beampilot_core.warp import CLOSE_VIEW
from beampilot_perception.heads import X_IDXS
from training.labels import HEIGHT

_X = torch.from_numpy(X_IDXS)
_KNOWN = slice(3, 12)  # the points of a curve that can lie in the view
_DIPS = (torch.arange(CLOSE_VIEW.height) - CLOSE_VIEW.cy) / CLOSE_VIEW.fy
_AHEAD = HEIGHT / _DIPS  # m to each row, on level ground
_FAR, _NEAR, _UNMOVED = float(_AHEAD[0]), float(_AHEAD[-1]), 15.0  # m
STEP = 0.03  # m between a band's columns
_HALF, _STRIPS = 19, 9  # its columns on each side, and its rows after pooling
_ASIDE = STEP * torch.arange(-_HALF, _HALF + 1)
# `grid_sample` counts from -1 to 1 over the view.
_TO_GRID = 2 * CLOSE_VIEW.fx / CLOSE_VIEW.width
_DOWN = (torch.arange(CLOSE_VIEW.height)[:, None] + 0.5) * (2 / CLOSE_VIEW.height) - 1
# Each path's sideways shift at the near end and at the far end.
PATHS = STEP * torch.cartesian_prod(torch.arange(-17.0, 18), torch.arange(-10.0, 11))
FREEDOM = 1.5  # of Student's t: on a strange road, the surveyor errs by many of its spreads
DRIFT = 1.5  # how much the shift changes along the band, over how large it is at the far end
_SIZES = PATHS[:, 1] ** 2 + ((PATHS[:, 0] - PATHS[:, 1]) / DRIFT) ** 2


def _shares(ahead: Tensor) -> Tensor:
    """Return how much of each end's shift a point takes. Beyond the far end it fades."""
    along = (ahead - _NEAR).relu() / (_FAR - _NEAR)
    fading = ((_UNMOVED - ahead) / (_UNMOVED - _FAR)).relu()
    return torch.stack([(1 - along).relu(), torch.minimum(along, fading)], -1)


# The cell in each strip that each path crosses.
_CELLS = (PATHS @ _shares(_AHEAD.view(_STRIPS, -1).mean(1)).T / STEP).round().long()
_CELLS += _HALF + len(_ASIDE) * torch.arange(_STRIPS)


def shifted(lines: Tensor, shifts: Tensor) -> Tensor:
    """Return lines (batch, 2, 33, 2) moved as by paths (batch, 2, 2)."""
    depth = (lines[..., 1] / HEIGHT).clamp(min=0.3)
    aside = depth * (_shares(_X / depth) @ shifts.unsqueeze(-1)).squeeze(-1)
    return lines + aside.unsqueeze(-1) * torch.tensor([1.0, 0.0])


def _bands(close: Tensor, lines: Tensor) -> Tensor:
    """Return the view around each line, which then runs straight down the middle."""
    bearings, dips = (lines[:, :, _KNOWN] / _X[_KNOWN, None]).unbind(-1)
    pieces = (dips[..., :-1] - dips[..., 1:]).clamp(min=1e-3)
    covered = ((_DIPS - dips[..., 1:, None]) / pieces[..., None]).clamp(0, 1)
    turns = bearings[..., :-1] - bearings[..., 1:]
    middles = bearings[..., -1:] + (turns.unsqueeze(-2) @ covered).squeeze(-2)
    across = middles[..., None] * _TO_GRID + _ASIDE / _AHEAD[:, None] * _TO_GRID
    grid = (
        torch.stack(torch.broadcast_tensors(across, _DOWN), 1).permute(0, 2, 3, 4, 1).flatten(1, 2)
    )
    bands = functional.grid_sample(close, grid, align_corners=False)
    return bands.view(-1, 1, CLOSE_VIEW.height, len(_ASIDE))


class Tracer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.paint = nn.Sequential(
            nn.Conv2d(1, 12, (6, 5), (4, 1), (1, 2)),
            nn.ReLU(),
            nn.Conv2d(12, 10, (3, 5), (2, 1), (1, 2)),
            nn.ReLU(),
            nn.Conv2d(10, 10, (1, 7), padding=(0, 3)),
            nn.ReLU(),
            nn.Conv2d(10, 1, (3, 3), padding=1),
        )

    def forward(self, close: Tensor, lines: Tensor, spreads: Tensor) -> Tensor:
        """Return the log chance of each of `PATHS`, given each line's mean error in metres."""
        light = (_bands(close, lines) + 16).log()
        paint = self.paint((5 * (light - light.mean(-1, keepdim=True))).clamp(-3, 3))
        crossed = paint.view(len(lines), 2, -1).gather(
            -1, _CELLS.T.flatten().expand(len(lines), 2, -1)
        )
        evidence = crossed.view(len(lines), 2, _STRIPS, -1).sum(-2)
        surprise = (_SIZES / (FREEDOM * spreads[..., None] ** 2)).log1p()
        return (evidence - (FREEDOM / 2 + 1) * surprise).log_softmax(-1)
