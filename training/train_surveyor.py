"""Train the surveyor on the sightings before it: python -m training.train_surveyor FOLDER"""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from beampilot_perception.heads import X_IDXS
from training.batches import DataSet
from training.convolution import Convolution
from training.learning import (
    Losses,
    Truth,
    command_line,
    error,
    laplace,
    make_repeatable,
    mean_where,
    optimise,
)
from training.sightings import Sighter, Sightings
from training.surveyor import Survey, Surveyor

_BATCH = 128
_FLOOR = 0.003  # added to every error, so that spreads cannot collapse
_HEIGHT_ERROR = 0.02  # the share by which a camera's height is wrong, as the stack knows it
_DIFFICULTY = 0.5
_CURVE_WEIGHTS = (
    torch.tensor([0.8, 4.0, 4.0, 0.8, 0.8, 0.8]).view(-1, 1, 1)
    * torch.where(torch.from_numpy(X_IDXS) < 60, 1.0, 0.3).view(-1, 1)
    * torch.tensor([1.0, 0.3])  # y and z
)
_PLAN_WEIGHTS = torch.tensor([0.3, 3.0, 0.2, 3.0])  # x, y, z and yaw


def _likelihood(mean: Tensor, log_spread: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    errors = error(mean, truth) + _FLOOR
    return mean_where(weights * laplace(errors, log_spread), truth.isfinite())


def _by_difficulty(log_spreads: Tensor) -> Tensor:
    """Return weights that keep a wide spread from excusing a poor mean (Seitzer and others, 2022).

    Without them, the rare picture of a sharp bend counts for next to nothing.
    """
    weights = (_DIFFICULTY * log_spreads.detach()).exp()
    return weights / weights.mean(0)


def _matched(candidates: Tensor, vehicles: Tensor) -> Tensor:
    """Return the labels of the vehicle that each candidate is on, or NaN."""
    misses = candidates[:, 1:3].transpose(1, 2)[:, :, None] - vehicles[:, None, :, :2]
    distances = misses.norm(dim=-1) / (4 + 0.35 * vehicles[:, None, :, 4])
    least, nearest = distances.nan_to_num(torch.inf).min(-1)
    labels = vehicles.take_along_dim(nearest[..., None], 1)
    return labels.where(least[..., None] < 1, torch.nan)


def losses(survey: Survey, seen: Sightings, truth: Truth) -> Losses:
    vehicles, verdict = _matched(seen.vehicles, truth["near_vehicles"]), survey.vehicles
    in_lane = vehicles[..., 5].nan_to_num()
    importance = (0.15 + 0.85 * in_lane)[..., None] * seen.vehicles[:, 0, :, None].sigmoid()
    places = (verdict.places, verdict.spreads, vehicles[..., 2:4])
    classes = torch.cat([truth["road"][:, None], truth["painted"]], 1)
    plan_weights = _PLAN_WEIGHTS * (1 + _by_difficulty(survey.plan_spreads)) / 2
    cross_entropy = functional.binary_cross_entropy_with_logits
    return {
        "curves": _likelihood(survey.curves, survey.curve_spreads, truth["curves"], _CURVE_WEIGHTS),
        "plan": _likelihood(survey.plan, survey.plan_spreads, truth["plan"], plan_weights),
        "vehicles": _likelihood(*places, importance * torch.tensor([4.0, 0.5])),
        "classes": cross_entropy(survey.logits, classes),
        "in_lane": 8 * cross_entropy(verdict.in_lane, in_lane),
    }


@torch.no_grad()
def sight(data: DataSet, folder: Path) -> tuple[Sightings, Truth]:
    """Return the sightings in every picture, and in mirror images of those that were held out."""
    sighter = Sighter(folder).eval()
    for layer in sighter.modules():
        layer.training = isinstance(layer, Convolution)  # only for their speed
    everything = torch.arange(len(data.labels))
    seen, truths = [], []
    for mirrored, indices in ((False, everything), (True, everything[data.held_out :])):
        for batch in indices.split(16):
            near, far, truth = data.batch(batch, mirrored)
            seen.append(sighter(near, far, mirrored))
            truths.append(truth)
    joined = {name: torch.cat([truth[name] for truth in truths]) for name in truths[0]}
    return Sightings(*map(torch.cat, zip(*seen, strict=True))), joined


def train(seen: Sightings, truths: Truth, file: Path, steps: int) -> None:
    network = Surveyor()

    def losses_of(indices: Tensor) -> Losses:
        batch = Sightings(*(part[indices] for part in seen))
        truth = {name: part[indices] for name, part in truths.items()}
        scale = truth["scale"] * (1 + _HEIGHT_ERROR * torch.randn(len(indices)))
        return losses(network(batch, scale), batch, truth)

    layers = (network.glance, network.review, network.judge.weigh)
    hidden = [p for layer in layers for p in layer.parameters() if p.ndim > 1]
    samples = len(seen.context)
    optimise(
        network,
        losses_of,
        file,
        hidden=hidden,
        samples=samples,
        batch=_BATCH,
        steps=steps,
        rate=2e-3,
    )


def main() -> None:
    args = command_line(__doc__, steps=16_000, batch=_BATCH).parse_args()
    make_repeatable()
    seen, truths = sight(DataSet(args.folder), args.folder)
    train(seen, truths, args.folder / "surveyor.pt", args.steps)


if __name__ == "__main__":
    main()
