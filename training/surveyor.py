"""The second stage: from sightings in pixels to the road and vehicles in metres, with spreads."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from beampilot_core.warp import WIDE_VIEW
from beampilot_perception.heads import X_IDXS
from training.labels import CURVES, PLAN_ARCS, ROWS
from training.lane_fit import SUMMARY, UNITS, Lane, LaneFit, bases
from training.spotter import CANDIDATES, CONTEXT, POINTS, Sightings, horizon_row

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
    logits: Tensor  # of a road and of the four lines
    vehicles: Tensor  # (CANDIDATES, 2): x and y
    vehicle_spreads: Tensor
    in_lane: Tensor  # the logit that each is a vehicle, and in our lane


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
        self.setting = nn.Linear(_HIDDEN, 8)
        self.judge = _perceptron(8 + 19, 64)
        self.verdict = _silent(64, 7)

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
        vehicles = self._vehicles(seen.vehicles, lane, plan, plan_spreads, review)
        logits = logits + seen.overall[:, :5]
        return Survey(curves, curve_spreads, plan, plan_spreads, logits, *vehicles)

    def _vehicles(
        self, seen: Tensor, lane: Lane, plan: Tensor, plan_spreads: Tensor, review: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return each candidate's position, its spreads, and the logit that it is in our lane."""
        heat, u, v, guess, log_size, in_lane = seen.unbind(1)
        bearing, width = (u - WIDE_VIEW.cx) / WIDE_VIEW.fx, lane.width.clamp(min=1)
        # Three log distances: the spotter's guess, from the row of its foot, and from its size
        # beside the lane's, as a car is about half a lane wide.
        by_row, by_size = lane.distance(v)[0].log(), (WIDE_VIEW.fx * width / 2).log() - log_size
        others = (torch.stack([by_row, by_size], -1) - guess[..., None]).clamp(-0.5, 0.5)

        # How far it is beside the plan, at the plan's points that are about as far away.
        distance = guess + (1 + bearing * bearing).log() / 2
        gaps = (plan[:, None, :, :2].detach().norm(dim=-1) + 0.5).log() - distance[..., None]
        table = torch.cat([plan.detach(), plan_spreads[..., 1:2].detach()], -1)
        x, y, _, yaw, doubt = ((-60 * gaps * gaps).softmax(-1) @ table).unbind(-1)
        beside = ((bearing * x - y) / width).clamp(-2, 2)

        clues = [heat / 2, in_lane / 3, guess - 3, log_size - 3, (v - WIDE_VIEW.cy) / 50, doubt]
        clues += [3 * beside, 3 * beside.abs(), beside.abs() * (-doubt / 2).exp() / 2]
        clues += [2 * bearing, 3 * bearing.abs(), 3 * (yaw - bearing).abs(), 3 * yaw.abs()]
        clues += [(width - 3).expand_as(u), (in_lane - in_lane.amax(1, keepdim=True)) / 3]
        setting = self.setting(self.dropout(review))[:, None].expand(-1, CANDIDATES, -1)
        judged = self.judge(
            torch.cat([torch.stack(clues, -1), 5 * others, 5 * others.abs(), setting], -1)
        )
        blend, nudge, spreads, logit = self.verdict(judged).split([2, 2, 2, 1], -1)
        log_x = guess + (blend.sigmoid() * others).sum(-1) + 0.1 * nudge[..., 0]
        places = torch.stack([log_x.exp(), bearing * log_x.exp() + 0.1 * nudge[..., 1]], -1)
        return places, spreads + log_x.detach()[..., None] - 3, logit[..., 0] + heat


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
