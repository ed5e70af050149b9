"""The surveyor: from sightings in pixels to the road and vehicles in metres, with spreads."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from beampilot_core.warp import WIDE_VIEW
from beampilot_perception.heads import X_IDXS
from training.crops import CURVES, NEAR
from training.judge import Judge, Verdict
from training.labels import PLAN_ARCS
from training.lane_fit import SUMMARY, UNITS, Lane, LaneFit, bases
from training.layers import perceptron, silent
from training.lookout import BASE_POINT, TURN_POINTS
from training.sightings import POINTS, ROWS, Sightings
from training.spotter import CONTEXT, PLAN_POINTS, horizon_row

_HIDDEN = 224
_KNOTS = 9  # every fourth point of a curve is predicted, and the rest interpolated
_X, _ARCS = torch.from_numpy(X_IDXS), torch.from_numpy(PLAN_ARCS)
_BETWEEN = torch.tensor(
    np.array([np.interp(np.arange(33), np.arange(0, 33, 4), unit) for unit in np.eye(_KNOTS)]),
    dtype=torch.float32,
)
# A row of values along the plan, times this, is their running integral by the trapezoid rule.
_INTEGRAL = torch.cumulative_trapezoid(torch.eye(33), _ARCS)
_INTEGRAL = functional.pad(_INTEGRAL, (1, 0))
# These give how far the plan has turned since the lookout's base: from its turns; from headings.
_TURN_ARCS = PLAN_ARCS[[BASE_POINT, *TURN_POINTS]]
_TURNS = torch.tensor(
    np.array([np.interp(PLAN_ARCS, _TURN_ARCS, unit) for unit in np.eye(len(_TURN_ARCS))[1:]]),
    dtype=torch.float32,
)
_SINCE_BASE = (torch.eye(33) - torch.eye(33)[:, [BASE_POINT]]) * (torch.arange(33) > BASE_POINT)
_USUAL_OFFSETS = torch.tensor([-1.5, -0.5, 0.5, 1.5, -1.5, 1.5])  # lane widths from the centre
_EGO = torch.tensor([0.0, 1.0, 1.0, 0.0, 0.0, 0.0])
# Of the fit's parameters: a straight lane 3.2 m wide, and the part that each radian of pitch adds.
_USUAL = functional.pad(torch.tensor([3.2, 0.0, 0.0]), (len(UNITS) - 3, 0)) / UNITS
_PITCH = functional.pad(torch.tensor([0.0, 1.0, 0.0]), (len(UNITS) - 3, 0)) / UNITS


class Survey(NamedTuple):
    """Means and the logs of mean absolute errors, in the axes and scale of the labels."""

    curves: Tensor  # (CURVES, 33, 2)
    curve_spreads: Tensor
    plan: Tensor  # (33, 4)
    plan_spreads: Tensor
    logits: Tensor  # of a road and of the four lines
    vehicles: Verdict


class Surveyor(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.15)
        rows = (CURVES * len(NEAR.rows) + 2 * len(ROWS)) // 2
        ahead, turns = 5 * POINTS + len(PLAN_POINTS), 2 * len(TURN_POINTS)
        self.glance = perceptron(2 * rows + ahead + 6 + CONTEXT + turns, _HIDDEN)
        self.prior = silent(_HIDDEN, 2 * len(UNITS))
        self.fit = LaneFit()
        self.review = perceptron(_HIDDEN + len(UNITS) + SUMMARY + CURVES + ahead + turns, _HIDDEN)
        self.along = silent(_HIDDEN, (3 + CURVES + 1 + 4 + 1) * _KNOTS)
        self.whole = silent(_HIDDEN, CURVES + 5)
        self.judge = Judge(_HIDDEN)

    def forward(self, seen: Sightings, scale: Tensor) -> Survey:
        """Only the vehicles' distances depend on `scale`, the labels' height over the camera's."""
        horizon = horizon_row(seen.overall)[:, None]
        u, v, log_spread, yaw, sure = seen.points.unbind(1)
        bearing, dip = (u - WIDE_VIEW.cx) * (8 / WIDE_VIEW.fx), (v - horizon) * (20 / WIDE_VIEW.fy)
        places = torch.stack([bearing, dip, yaw], 1) * (sure / 2).exp()[:, None]
        ahead = torch.cat([places.flatten(1), log_spread, sure.exp(), seen.overall[:, 6:]], 1)
        rows = torch.cat([seen.columns.flatten(2), seen.ours.flatten(2)], -1)[..., 1::2]
        column, chance = rows[:, 0] / WIDE_VIEW.cx - 1, rows[:, 2].exp()
        clues = [column * chance, chance, ahead, (seen.overall[:, :6] / 4).tanh()]
        turns = seen.turns.flatten(1)
        glance = self.glance(torch.cat([*clues, self.dropout(seen.context), turns], 1))

        prior, log_precision = self.prior(glance).split(len(UNITS), 1)
        pitch = (horizon - WIDE_VIEW.cy) / WIDE_VIEW.fy
        known = _USUAL + _PITCH * pitch
        precision = (6 * (log_precision / 6).tanh()).exp()
        fit = self.fit(seen.ours, seen.columns, prior + known, precision)
        lane = fit.lane
        clues = [glance, (lane.parameters - known).asinh(), fit.evidence, fit.weights.log1p() / 5]
        review = self.review(torch.cat([*clues, ahead, turns], 1))

        nudges, logits = self.whole(review).split([CURVES, 5], 1)
        usual = _USUAL_OFFSETS * lane.width
        measured = (fit.offsets + 30 * usual) / (fit.weights + 30) + nudges
        offsets = _EGO * usual + (1 - _EGO) * measured
        along = self.along(review).view(len(review), -1, _KNOTS) @ _BETWEEN
        bend, turn, rise = along[:, :3].unbind(1)
        curves = _curves(lane, offsets, bend, rise)
        plan = _plan(lane, turn, rise, seen.turns[:, 0], along[:, -1].sigmoid())
        curve_spreads = along[:, 3 : 4 + CURVES] + (0.05 + (_X / 50) ** 2).log()
        curve_spreads = torch.stack(
            [curve_spreads[:, :-1], curve_spreads[:, -1:].expand(-1, CURVES, -1)], -1
        )
        plan_spreads = (
            along[:, 4 + CURVES : -1].transpose(1, 2) + (0.05 + (_ARCS[:, None] / 50) ** 2).log()
        )
        fit = fit._replace(misses=fit.misses.detach())
        verdict = self.judge(
            seen.vehicles, scale, fit, plan.detach(), plan_spreads[..., 1].detach(), review
        )
        logits = logits + seen.overall[:, :5]
        return Survey(curves, curve_spreads, plan, plan_spreads, logits, verdict)


def _curves(lane: Lane, offsets: Tensor, bend: Tensor, rise: Tensor) -> Tensor:
    """Return the lines and edges. Corrections grow with distance; close by, the fit stands."""
    basis, slope_basis = bases(_X)
    centre = lane.centre(basis) + bend * (_X / 60) ** 3
    stretch = (1 + lane.centre(slope_basis).clamp(-2, 2) ** 2).sqrt()
    y = centre[:, None] + offsets[..., None] * stretch[:, None]
    z = lane.ground(_X) + rise * (_X / 150) ** 2
    return torch.stack([y, z[:, None].expand(-1, CURVES, -1)], -1)


def _plan(lane: Lane, turn: Tensor, rise: Tensor, turns: Tensor, belief: Tensor) -> Tensor:
    """Return the centre line by arc length, which unlike y(x) can follow a hairpin.

    The fit's heading gives way to the lookout's `turns`, as far as `belief` says.
    """
    basis, slope_basis = bases(_ARCS)
    yaw = lane.centre(slope_basis).atan()
    yaw = yaw + belief * (turns @ _TURNS - yaw @ _SINCE_BASE) + turn * (_ARCS / 120) ** 1.5
    x, y = yaw.cos() @ _INTEGRAL, lane.centre(basis[:1]) + yaw.sin() @ _INTEGRAL
    return torch.stack([x, y, lane.ground(x.detach().abs()) + rise * (_ARCS / 150) ** 2, yaw], -1)
