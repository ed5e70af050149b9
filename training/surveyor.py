"""The second stage: from sightings in pixels to the road and the lead in metres, with spreads."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from beampilot_core.warp import WIDE_VIEW
from beampilot_perception.heads import X_IDXS
from training.labels import CURVES, PLAN_ARCS, ROWS
from training.lane_fit import SUMMARY, UNITS, Lane, LaneFit, bases
from training.spotter import CONTEXT, POINTS, Sightings, horizon_row

_HIDDEN = 192
_KNOTS = 9  # every fourth point of a curve is predicted, and the rest interpolated
_X, _ARCS = torch.from_numpy(X_IDXS), torch.from_numpy(PLAN_ARCS)
_BETWEEN = torch.tensor(
    np.array([np.interp(np.arange(33), np.arange(0, 33, 4), unit) for unit in np.eye(_KNOTS)]),
    dtype=torch.float32,
)
# A row of values along the plan, times this, is their running integral by the trapezoid rule.
_INTEGRAL = torch.cumulative_trapezoid(torch.eye(33), _ARCS)
_INTEGRAL = functional.pad(_INTEGRAL, (1, 0))
_USUAL_OFFSETS = torch.tensor([-1.5, -0.5, 0.5, 1.5, -1.5, 1.5])  # lane widths from the centre
_EGO = torch.tensor([0.0, 1.0, 1.0, 0.0, 0.0, 0.0])
_USUAL_WIDTH = 3.2  # m


class Survey(NamedTuple):
    """Means and the logs of mean absolute errors, in the axes and scale of the labels."""

    curves: Tensor  # (CURVES, 33, 2)
    curve_spreads: Tensor
    plan: Tensor  # (33, 4)
    plan_spreads: Tensor
    lead: Tensor  # x and y
    lead_spreads: Tensor
    logits: Tensor  # of a road, the four lines and a lead


def _perceptron(inputs: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU())


def _silent(inputs: int, outputs: int) -> nn.Linear:
    """Return a layer that starts by saying nothing, so that training starts from the geometry."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Surveyor(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.15)
        self.glance = _perceptron(CURVES * len(ROWS) + 4 * POINTS + 6 + CONTEXT, _HIDDEN)
        self.prior = _silent(_HIDDEN, 2 * len(UNITS))
        self.fit = LaneFit()
        self.review = _perceptron(_HIDDEN + len(UNITS) + SUMMARY + CURVES + 4 * POINTS, _HIDDEN)
        self.along = _silent(_HIDDEN, (3 + CURVES + 1 + 4) * _KNOTS)
        self.whole = _silent(_HIDDEN, CURVES + 5)
        self.follow = _perceptron(_HIDDEN + 14, 64)
        self.lead = _silent(64, 7)

    def forward(self, seen: Sightings) -> Survey:
        horizon = horizon_row(seen.overall)[:, None]
        u, v, log_spread, sure = seen.points.unbind(1)
        chance = sure.exp()
        bearing, dip = (u - WIDE_VIEW.cx) / WIDE_VIEW.fx, (v - horizon) / WIDE_VIEW.fy
        there = chance.sqrt()
        points = torch.cat([8 * bearing * there, 20 * dip * there, log_spread, chance], 1)
        column, _, sure = seen.columns[..., 1::2].unbind(1)
        columns = torch.cat([(column / WIDE_VIEW.cx - 1) * sure.exp(), sure.exp()], 1).flatten(1)
        clues = [columns, points, (seen.overall / 4).tanh(), self.dropout(seen.context)]
        glance = self.glance(torch.cat(clues, 1))

        prior, log_precision = self.prior(glance).split(len(UNITS), 1)
        pitch = (horizon - WIDE_VIEW.cy) / WIDE_VIEW.fy
        known = functional.pad(
            torch.cat([torch.full_like(pitch, _USUAL_WIDTH), pitch], 1), (len(UNITS) - 3, 1)
        )
        precision = (6 * (log_precision / 6).tanh()).exp()
        lane, evidence, offsets, weights = self.fit(seen.columns, prior + known / UNITS, precision)
        clues = [
            glance,
            (lane.parameters - known / UNITS).asinh(),
            evidence,
            weights.log1p() / 5,
            points,
        ]
        review = self.review(torch.cat(clues, 1))

        nudges, logits = self.whole(review).split([CURVES, 5], 1)
        usual = _USUAL_OFFSETS * lane.width
        measured = (offsets + 30 * usual) / (weights + 30) + nudges
        offsets = _EGO * usual + (1 - _EGO) * measured
        along = self.along(review).view(len(review), -1, _KNOTS) @ _BETWEEN
        bend, turn, rise = along[:, :3].unbind(1)
        curves, plan = _curves(lane, offsets, bend, rise), _plan(lane, turn, rise)
        curve_spreads = along[:, 3 : 4 + CURVES] + (0.05 + (_X / 50) ** 2).log()
        curve_spreads = torch.stack(
            [curve_spreads[:, :-1], curve_spreads[:, -1:].expand(-1, CURVES, -1)], -1
        )
        plan_spreads = (
            along[:, 4 + CURVES :].transpose(1, 2) + (0.05 + (_ARCS[:, None] / 50) ** 2).log()
        )
        lead, lead_spreads, lead_logit = self._lead(seen, lane, plan, review)
        logits = torch.cat([logits + seen.overall[:, :5], lead_logit], 1)
        return Survey(curves, curve_spreads, plan, plan_spreads, lead, lead_spreads, logits)

    def _lead(
        self, seen: Sightings, lane: Lane, plan: Tensor, review: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the lead's position, its spreads and its logit."""
        u, v, log_spread, sure = seen.points[:, :, -1:].unbind(1)
        bearing = (u - WIDE_VIEW.cx) / WIDE_VIEW.fx
        guess, log_size = seen.lead.split(1, 1)
        # Three log distances: the spotter's own, from the row of its foot, and from its size
        # beside the lane's, as a car is about half a lane wide.
        by_row = lane.distance(v)[0].log()
        by_size = (WIDE_VIEW.fx * lane.width.clamp(min=1) / 2).log() - log_size
        others = (torch.cat([by_row, by_size], 1) - guess).clamp(-0.5, 0.5)
        # How far it is beside the plan, at the plan's points that are about as far away.
        near = (-40 * ((plan[..., :2].norm(dim=-1) + 1).log() - guess) ** 2).softmax(1)
        beside = (near * (bearing * plan[..., 0] - plan[..., 1])).sum(1, keepdim=True)
        beside = (beside / lane.width.clamp(min=1)).clamp(-2, 2)
        clues = [5 * others, 5 * others.abs(), guess - 3, log_size - 3, log_spread, sure.exp()]
        clues += [sure.clamp(min=-12) / 3, 3 * beside, 3 * beside.abs(), bearing, lane.width - 3]
        clues += [(v - WIDE_VIEW.cy) / 50, self.dropout(review) / 4]
        blend, rest, spreads, logit = self.lead(self.follow(torch.cat(clues, 1))).split(
            [2, 2, 2, 1], 1
        )
        log_x = guess + (blend.sigmoid() * others).sum(1, keepdim=True) + 0.1 * rest[:, :1]
        x = log_x.exp()
        lead = torch.cat([x, bearing * x + 0.1 * rest[:, 1:]], 1)
        return lead, spreads + log_x.detach() - 3, logit + sure.clamp(min=-12) + 1


def _curves(lane: Lane, offsets: Tensor, bend: Tensor, rise: Tensor) -> Tensor:
    """Return the lines and edges. Corrections grow with distance; close by, the fit stands."""
    basis, slope_basis = bases(_X)
    centre = lane.centre(basis) + bend * (_X / 60) ** 3
    stretch = (1 + lane.centre(slope_basis).clamp(-2, 2) ** 2).sqrt()
    y = centre[:, None] + offsets[..., None] * stretch[:, None]
    z = lane.ground(_X) + rise * (_X / 150) ** 2
    return torch.stack([y, z[:, None].expand(-1, CURVES, -1)], -1)


def _plan(lane: Lane, turn: Tensor, rise: Tensor) -> Tensor:
    """Return the centre line by arc length, which unlike y(x) can follow a hairpin."""
    basis, slope_basis = bases(_ARCS)
    yaw = lane.centre(slope_basis).atan() + turn * (_ARCS / 120) ** 1.5
    x, y = yaw.cos() @ _INTEGRAL, lane.centre(basis[:1]) + yaw.sin() @ _INTEGRAL
    return torch.stack([x, y, lane.ground(x.detach().abs()) + rise * (_ARCS / 150) ** 2, yaw], -1)
