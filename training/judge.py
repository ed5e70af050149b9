"""Decides which of the sighted vehicles are in our lane, and how far away each is."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from beampilot_core.warp import WIDE_VIEW
from training.lane_fit import Fit, bases
from training.layers import perceptron, silent
from training.sightings import IS_FAR, ROWS

_HIDDEN, _SETTING = 96, 8
_OTHER_CROP = (IS_FAR[:, None] != IS_FAR).float()
# Makes the differences between two sightings of one vehicle about one.
_GAINS = torch.tensor([0.3, 0.5, 1.0, 10.0, 10.0, 0.2, 2.0, 10.0])


class Verdict(NamedTuple):
    places: Tensor  # (vehicles, 2): x and y
    spreads: Tensor
    in_lane: Tensor  # the logit that each is a vehicle, and in our lane


class Judge(nn.Module):
    def __init__(self, reviewed: int) -> None:
        super().__init__()
        self.setting = nn.Sequential(nn.Dropout(0.15), nn.Linear(reviewed, _SETTING))
        self.weigh = perceptron(_SETTING + 44, _HIDDEN)
        self.verdict = silent(_HIDDEN, 9)

    def forward(
        self, seen: Tensor, scale: Tensor, fit: Fit, plan: Tensor, doubts: Tensor, review: Tensor
    ) -> Verdict:
        """`scale` is of our lengths to true ones; `doubts`, the plan's sideways log spreads."""
        heat, u, v, guess, log_size, in_lane, aside, true_guess = seen.unbind(1)
        log_scale = scale.log()[:, None]
        bearing, width = (u - WIDE_VIEW.cx) / WIDE_VIEW.fx, fit.lane.width.clamp(min=1)

        # The other crop's sighting of the same vehicle, if it has one.
        fields = seen.transpose(1, 2)
        apart = (fields[:, :, None, 1:3] - fields[:, None, :, 1:3]).square().sum(-1)
        likeness = (-20 * apart / (6 + log_size.exp()[..., None]).square()).exp()
        likeness = likeness * _OTHER_CROP * (heat[:, None] + 2).sigmoid()
        match = likeness.sum(-1, keepdim=True)
        twin = (likeness @ fields - match * fields) / (match + 0.02) * _GAINS

        # Four log distances: the spotter's guess; from the row of its foot; from its size beside
        # the lane's, as a car is about half a lane wide; and from its size alone, which is all that
        # is left when it fills the picture.
        row_x = fit.lane.distance(v)[0]
        by_size = (WIDE_VIEW.fx * width / 2).log() - log_size
        others = torch.stack([row_x.log(), by_size, true_guess + log_scale], -1)
        others = (others - guess[..., None]).clamp(-0.5, 0.5)

        # How far it is beside the fitted lane in the row of its foot, and how the lines miss there.
        by_lane = ((bearing * row_x - fit.lane.centre(bases(row_x)[0])) / width).clamp(-2, 2)
        nearby = (-(((v[..., None] - ROWS) / 2.5) ** 2)).exp() @ fit.misses
        misses = (2 * nearby[..., :2] / (nearby[..., 2:] + 1)).clamp(-2, 2)

        # How far it is beside the plan, at the plan's points that are about as far away.
        distance = guess + (1 + bearing * bearing).log() / 2
        gaps = (plan[:, None, :, :2].norm(dim=-1) + 0.5).log() - distance[..., None]
        table = torch.cat([plan, doubts[..., None]], -1)
        x, y, _, yaw, doubt = ((-60 * gaps * gaps).softmax(-1) @ table).unbind(-1)
        by_plan = ((bearing * x - y) / width).clamp(-2, 2)

        signed = torch.stack([by_plan, by_lane, aside, aside - by_lane, bearing, yaw - bearing], -1)
        clues = [heat / 2, in_lane / 3, guess - 3, log_size - 3, (v - WIDE_VIEW.cy) / 50, doubt]
        clues += [(width - 3).expand_as(u), IS_FAR.expand_as(u), (heat - heat.amax(1, True)) / 3]
        clues += [3 * log_scale.expand_as(u), (1.8 - guess).sigmoid()]
        setting = self.setting(review)[:, None].expand(-1, len(IS_FAR), -1)
        groups = [
            torch.stack(clues, -1),
            3 * signed,
            3 * signed.abs(),
            5 * others,
            5 * others.abs(),
        ]
        groups += [twin, twin[..., 1:3].abs(), match, misses, nearby[..., 2:].log1p() / 3, setting]
        blend, nudge, spreads, logit = self.verdict(self.weigh(torch.cat(groups, -1))).split(
            [4, 2, 2, 1], -1
        )
        steps = torch.cat([others, twin[..., 3:4] / _GAINS[3]], -1)
        log_x = guess + (blend.sigmoid() * steps).sum(-1) + 0.1 * nudge[..., 0]
        places = torch.stack([log_x.exp(), bearing * log_x.exp() + 0.1 * nudge[..., 1]], -1)
        return Verdict(places, spreads + log_x.detach()[..., None] - 3, logit[..., 0] + heat)
