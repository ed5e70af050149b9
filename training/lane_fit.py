"""A robust least-squares fit of one lane to the pixels of its two lines, inside the network.

The lane has a centre y(x) whose curvature is piecewise linear, a constant width, and lies on
ground z(x) = HEIGHT + pitch x + sag x^2. Since the width is constant, the way the lines converge
gives the pitch and the sag, so a mounting error or a braking dive does not bend the lane.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from beampilot_core.warp import WIDE_VIEW
from training.labels import HEIGHT
from training.sightings import ROWS

_KNOTS = torch.tensor([0.0, 10.0, 20.0, 32.0, 48.0, 70.0, 100.0, 140.0])  # m
# The parameters: the centre's offset, slope and curvature, its change between each two knots,
# then the width, pitch and sag. They are held in units of their usual sizes.
UNITS = torch.tensor([0.5, 0.03, 0.004, *[0.002] * (len(_KNOTS) - 1), 0.5, 0.003, 0.00005])
_CENTRE = len(UNITS) - 3
_ITERATIONS = 2
_FURTHEST = 4.0 / WIDE_VIEW.fy  # rad below the horizon; rows above it are not measured
_RANGES = torch.tensor([7.0, 14.0, 28.0, 56.0])  # m around which the evidence is totalled
_SIDES = torch.tensor([[-0.5], [0.5]])
SUMMARY = 3 * 2 * len(_RANGES)


class Lane(NamedTuple):
    parameters: Tensor  # (batch, len(UNITS)), in UNITS

    @property
    def width(self) -> Tensor:
        return self._value(_CENTRE)

    def _value(self, index: int) -> Tensor:
        return self.parameters[:, index : index + 1] * UNITS[index]

    def centre(self, basis: Tensor) -> Tensor:
        """Return y or its slope, for one of the pair that `bases` returns."""
        own = self.parameters[:, :_CENTRE].view(-1, *[1] * max(basis.ndim - 3, 0), _CENTRE, 1)
        return (basis @ own).squeeze(-1)

    def ground(self, x: Tensor) -> Tensor:
        """Return z. No crest goes on for ever, so the sag fades with distance."""
        return HEIGHT + x * (
            self._value(_CENTRE + 1) + self._value(_CENTRE + 2) * x / (1 + x / 150)
        )

    def distance(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Return the x at which picture rows meet the ground, and whether they do."""
        dip = (rows - WIDE_VIEW.cy) / WIDE_VIEW.fy - self._value(_CENTRE + 1)
        meets, dip = dip > _FURTHEST, dip.clamp(min=_FURTHEST)
        root = torch.maximum(dip**2 - 4 * HEIGHT * self._value(_CENTRE + 2), 0.1 * dip**2).sqrt()
        return 2 * HEIGHT / (dip + root), meets


def _mixing() -> Tensor:
    """Return the matrix that turns truncated cubes into the double integrals of ramps."""
    ramps = -torch.eye(len(_KNOTS)).diff(dim=1) / _KNOTS.diff() / 6
    mixing = functional.pad(ramps, (3, 0, 3, 0))
    mixing[:3, :3] = torch.diag(torch.tensor([1.0, 1.0, 0.5]))
    return mixing * UNITS[:_CENTRE]


_MIXING = _mixing()


def bases(x: Tensor) -> tuple[Tensor, Tensor]:
    """Return how the centre's y and its slope at each x depend on the parameters."""
    x = x.unsqueeze(-1)
    past, one = (x - _KNOTS).relu(), torch.ones_like(x)
    squares = past * past
    terms = torch.cat([one, x, x * x, squares * past], -1)
    return terms @ _MIXING, torch.cat([one, 2 * x, 3 * squares], -1) @ _MIXING[1:]


def _solve(matrix: Tensor, vector: Tensor) -> Tensor:
    """ONNX has no solver, but onnxruntime has an inverse of its own."""
    matrix, vector = matrix.double(), vector.double()
    if torch.onnx.is_in_onnx_export():
        inverse = torch.onnx.ops.symbolic(
            "com.microsoft::Inverse", (matrix,), dtype=matrix.dtype, shape=matrix.shape, version=1
        )
        return (inverse @ vector).float().squeeze(-1)
    solution: Tensor = torch.linalg.solve(matrix, vector)
    return solution.float().squeeze(-1)


class Fit(NamedTuple):
    lane: Lane
    evidence: Tensor  # a summary of how much was seen, and how well it fits
    misses: Tensor  # (ROWS, 4): each line's miss in metres times its weight, then both weights
    offsets: Tensor  # each curve's distance from the lane's centre, times its weight
    weights: Tensor


class LaneFit(nn.Module):
    """Gauss-Newton steps from a prior, with a learned weight for each measurement."""

    def __init__(self) -> None:
        super().__init__()
        self.own_trust, self.place_trust = nn.Linear(2, 16), nn.Linear(3, 16, bias=False)
        self.row_trust = nn.Parameter(torch.zeros(len(ROWS), 16))
        self.trust = nn.Linear(16, 1)

    def forward(self, ours: Tensor, columns: Tensor, prior: Tensor, precision: Tensor) -> Fit:
        """Fit our two lines, and measure every curve's `columns` from the result."""
        bearing, weight = _measurements(ours)
        chance = ours[:, 2].exp()
        own_trust = self.own_trust(torch.stack([ours[:, 1], chance], -1)) + self.row_trust
        stiffness, lane = precision.unsqueeze(-1) * torch.eye(len(UNITS)), Lane(prior)
        for iteration in range(_ITERATIONS):
            x, meets = (part[:, None] for part in lane.distance(ROWS))
            basis, slope_basis = bases(x)
            centre, slope = lane.centre(basis), lane.centre(slope_basis)
            stretch = (1 + slope.clamp(-2, 2).square()).sqrt()
            y, half, per_area = bearing * x, _SIDES * stretch, meets / x.square()
            misses, weights = y - centre - half * lane.width[:, None], weight * per_area
            surprise = (misses.square() * weights * (min(iteration, 1) / 9)).log1p()
            place = torch.stack(torch.broadcast_tensors(surprise, x.log() - 3, stretch), -1)
            trust = self.trust((own_trust + self.place_trust(place)).relu()).squeeze(-1)
            weights = weights * (trust.clamp(max=3) - 1.5 - surprise).exp()
            # Lower ground moves a pixel's point away along its ray.
            sinking = (x * slope - y) * x / HEIGHT
            rest = torch.stack([half, sinking, sinking * x], -1) * UNITS[_CENTRE:]
            jacobian = torch.cat([basis.expand(-1, 2, -1, -1), rest], -1).flatten(1, 2)
            weighted = (jacobian * weights.flatten(1).unsqueeze(-1)).transpose(1, 2)
            pull = weighted @ misses.flatten(1).unsqueeze(-1)
            pull = pull + (precision * (prior - lane.parameters)).unsqueeze(-1)
            lane = Lane(lane.parameters + _solve(weighted @ jacobian + stiffness, pull))

        ranges = (-2 * (x.transpose(1, 2) / _RANGES).log().square()).exp()
        evidence = torch.cat([weights * x.square() / 1e4, chance, surprise * chance], 1)
        near = slice(columns.shape[-1])
        bearing, weight = _measurements(columns)
        weight = weight * per_area[..., near]
        offsets = (bearing * x[..., near] - centre[..., near]) / stretch[..., near]
        return Fit(
            lane,
            (evidence @ ranges).log1p().flatten(1),
            torch.cat([misses * weights, weights], 1).transpose(1, 2),
            (weight * offsets).sum(-1),
            weight.sum(-1),
        )


def _measurements(columns: Tensor) -> tuple[Tensor, Tensor]:
    """Return the bearings of a curve's sightings, and one over their variances."""
    column, log_spread, sure = columns.unbind(1)
    weights = (WIDE_VIEW.fx * sure.exp() / (log_spread.exp() + 0.1)).square()
    return (column - WIDE_VIEW.cx) / WIDE_VIEW.fx, weights
