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
from training.labels import HEIGHT, ROWS

_KNOTS = torch.tensor([0.0, 10.0, 20.0, 32.0, 48.0, 70.0, 100.0, 140.0])  # m
# The parameters: the centre's offset, slope and curvature, its change between each two knots,
# then the width, pitch and sag. They are held in units of their usual sizes.
UNITS = torch.tensor([0.5, 0.03, 0.004, *[0.002] * (len(_KNOTS) - 1), 0.5, 0.003, 0.00005])
_CENTRE = len(UNITS) - 3
_ITERATIONS = 3
_SQUARINGS = 28
_FURTHEST = 4.0 / WIDE_VIEW.fy  # rad below the horizon; rows above it are not measured
_RANGES = torch.tensor([7.0, 14.0, 28.0, 56.0])  # m around which the evidence is totalled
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
        return (basis * self.parameters[:, None, :_CENTRE]).sum(-1)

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
    """Solve positive definite systems; in ONNX, which has no solver, with products alone.

    Scaled to a trace of 1, A x = b is solved by repeating x <- (I - A) x + b. That is one
    matrix acting on (x, 1), and each squaring of the matrix doubles the number of repeats.
    """
    if not torch.onnx.is_in_onnx_export():
        solution: Tensor = torch.linalg.solve(matrix.double(), vector.double())
        return solution.float().squeeze(-1)
    size = len(UNITS)
    scale = (size * (matrix * torch.eye(size)).sum(-1, keepdim=True)).rsqrt()
    rows = torch.cat([-matrix * scale.transpose(1, 2), vector], -1) * scale
    repeat = functional.pad(rows, (0, 0, 0, 1)).double() + torch.eye(size + 1).double()
    for _ in range(_SQUARINGS):
        repeat = repeat @ repeat
    return (repeat[:, :size, size:].float() * scale).squeeze(-1)


class LaneFit(nn.Module):
    """Gauss-Newton steps from a prior, with a learned weight for each measurement."""

    def __init__(self) -> None:
        super().__init__()
        self.trust = nn.Sequential(nn.Linear(5, 16), nn.ReLU(), nn.Linear(16, 1))

    def forward(
        self, columns: Tensor, prior: Tensor, precision: Tensor
    ) -> tuple[Lane, Tensor, Tensor, Tensor]:
        """Return the lane, a summary of evidence, and each curve's weighted offset and weight."""
        column, log_spread, sure = columns.unbind(1)
        bearing, chance = (column - WIDE_VIEW.cx) / WIDE_VIEW.fx, sure.exp()
        sides = torch.tensor([[-0.5], [0.5]])
        lane = Lane(prior)
        for iteration in range(_ITERATIONS):
            x, meets = lane.distance(torch.tensor(ROWS, dtype=torch.float32))
            basis, slope_basis = bases(x)
            centre, slope = lane.centre(basis)[:, None], lane.centre(slope_basis)[:, None]
            x, stretch = x[:, None], (1 + slope.clamp(-2, 2) ** 2).sqrt()
            y = bearing * x
            spread = (log_spread.exp() + 0.2) * x / WIDE_VIEW.fx
            weights = meets[:, None] * (chance / spread) ** 2

            misses = y[:, 1:3] - centre - sides * stretch * lane.width[:, None]
            surprise = ((misses / spread[:, 1:3]) ** 2 / 9).log1p() * min(iteration, 1)
            clues = (log_spread[:, 1:3], chance[:, 1:3], surprise, x.log() - 3, stretch)
            trust = self.trust(torch.stack([clue.expand_as(misses) for clue in clues], -1)).squeeze(
                -1
            )
            ours = weights[:, 1:3] * (trust.clamp(max=3) - 1.5 - surprise).exp()
            # Lower ground moves a pixel's point away along its ray.
            sinking = (x * slope - y[:, 1:3]) * x / HEIGHT
            rest = torch.stack([sides * stretch, sinking, sinking * x], -1) * UNITS[_CENTRE:]
            jacobian = torch.cat([basis[:, None].expand(-1, 2, -1, -1), rest], -1).flatten(1, 2)
            weighted = (jacobian * ours.flatten(1).unsqueeze(-1)).transpose(1, 2)
            normal = weighted @ jacobian + precision.unsqueeze(-1) * torch.eye(len(UNITS))
            pull = (precision * (prior - lane.parameters)).unsqueeze(-1)
            step = _solve(normal, weighted @ misses.flatten(1).unsqueeze(-1) + pull)
            lane = Lane(lane.parameters + step)

        ranges = (-2 * (x.transpose(1, 2) / _RANGES).log() ** 2).exp()
        evidence = torch.cat([ours * x**2 / 1e4, chance[:, 1:3], surprise * chance[:, 1:3]], 1)
        offsets = (weights * (y - centre) / stretch).sum(-1)
        return lane, (evidence @ ranges).log1p().flatten(1), offsets, weights.sum(-1)
