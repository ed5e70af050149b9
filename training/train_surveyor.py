"""Train the second stage on the first one's sightings: python -m training.train_surveyor FOLDER"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from beampilot_perception.heads import X_IDXS
from training.learning import Losses, Truth, as_tensors, error, laplace, mean_where, optimise
from training.spotter import CANDIDATES, Sightings, Spotter, read
from training.surveyor import Survey, Surveyor
from training.train_spotter import expose

_BATCH = 128
_FLOOR = 0.003  # added to every error, so that spreads cannot collapse
_CURVE_WEIGHTS = (
    torch.tensor([0.8, 4.0, 4.0, 0.8, 0.8, 0.8]).view(-1, 1, 1)
    * torch.where(torch.from_numpy(X_IDXS) < 60, 1.0, 0.3).view(-1, 1)
    * torch.tensor([1.0, 0.3])  # y and z
)
_PLAN_WEIGHTS = torch.tensor([0.3, 3.0, 0.2, 3.0])  # x, y, z and yaw


def _likelihood(mean: Tensor, log_spread: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    errors = error(mean, truth) + _FLOOR
    return mean_where(weights * laplace(errors, log_spread), truth.isfinite())


def _matched(candidates: Tensor, vehicles: Tensor) -> Tensor:
    """Return the labels of the vehicle that each candidate is on, or NaN."""
    misses = candidates[:, 1:3].transpose(1, 2)[:, :, None] - vehicles[:, None, :, :2]
    distances = misses.norm(dim=-1) / (4 + 0.35 * vehicles[:, None, :, 4])
    least, nearest = distances.nan_to_num(torch.inf).min(-1)
    labels = vehicles.take_along_dim(nearest[..., None], 1)
    return labels.where(least[..., None] < 1, torch.nan)


def losses(survey: Survey, seen: Sightings, truth: Truth) -> Losses:
    vehicles = _matched(seen.vehicles, truth["vehicles"])
    in_lane = vehicles[..., 5].nan_to_num()
    importance = (0.15 + 0.85 * in_lane)[..., None] * seen.vehicles[:, 0, :, None].sigmoid()
    places = (survey.vehicles, survey.vehicle_spreads, vehicles[..., 2:4])
    classes = torch.cat([truth["road"][:, None], truth["painted"]], 1)
    cross_entropy = functional.binary_cross_entropy_with_logits
    return {
        "curves": _likelihood(survey.curves, survey.curve_spreads, truth["curves"], _CURVE_WEIGHTS),
        "plan": _likelihood(survey.plan, survey.plan_spreads, truth["plan"], _PLAN_WEIGHTS),
        "vehicles": _likelihood(*places, importance * torch.tensor([3.0, 0.5])),
        "classes": cross_entropy(survey.logits, classes),
        "in_lane": CANDIDATES * cross_entropy(survey.in_lane, in_lane),
    }


@torch.no_grad()
def sight(folder: Path) -> Sightings:
    """Return what the trained first stage sees in every picture of a data set."""
    spotter = Spotter().eval()
    spotter.load_state_dict(torch.load(folder / "spotter.pt"))
    planes = np.load(folder / "planes.npy", mmap_mode="r")
    noise = torch.randn(4, *planes.shape[2:])
    batches = []
    for start in range(0, len(planes), 16):
        exposed = expose(torch.tensor(planes[start : start + 16]).float(), noise)
        batches.append(read(spotter(exposed.contiguous(memory_format=torch.channels_last))))
    return Sightings(*(torch.cat(parts) for parts in zip(*batches, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=3000, help=f"of {_BATCH} pictures")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    train(sight(args.folder), args.folder, args.steps)


def train(sightings: Sightings, folder: Path, steps: int) -> None:
    truths, network = as_tensors(np.load(folder / "labels.npy")), Surveyor()

    def losses_of(indices: Tensor) -> Losses:
        seen = Sightings(*(part[indices] for part in sightings))
        return losses(network(seen), seen, {name: truth[indices] for name, truth in truths.items()})

    layers = (network.glance, network.review, network.judge)
    hidden = [p for layer in layers for p in layer.parameters() if p.ndim > 1]
    samples = len(sightings.context)
    optimise(
        network, losses_of, hidden=hidden, samples=samples, batch=_BATCH, steps=steps, rate=2e-3
    )
    torch.save(network.state_dict(), folder / "surveyor.pt")


if __name__ == "__main__":
    main()
