"""Train the second stage on the first one's sightings: python -m training.train_surveyor FOLDER"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from beampilot_perception.heads import X_IDXS
from training.learning import Losses, Truth, as_tensors, error, laplace, mean_where, optimise
from training.spotter import Sightings, Spotter, read
from training.surveyor import Survey, Surveyor
from training.train_spotter import expose

_BATCH = 128
_CURVE_WEIGHTS = torch.tensor([0.2, 1.0, 1.0, 0.2, 0.2, 0.2]).view(-1, 1, 1)
_Y_AND_Z = (
    torch.tensor([1.0, 0.3]) * torch.from_numpy(np.where(X_IDXS < 60, 1.0, 0.3))[:, None].float()
)
_PLAN_WEIGHTS = torch.tensor([0.1, 1.0, 0.1, 0.5])


def losses(survey: Survey, truth: Truth) -> Losses:
    def likelihood(
        mean: Tensor, log_spread: Tensor, true: Tensor, weights: Tensor, floor: float
    ) -> Tensor:
        return mean_where(weights * laplace(error(mean, true) + floor, log_spread), true.isfinite())

    lead = truth["lead"][:, :2]
    classes = torch.cat([truth["road"][:, None], truth["painted"], lead[:, :1].isfinite()], 1)
    wrong = functional.binary_cross_entropy_with_logits(survey.logits, classes, reduction="none")
    weights = 4 * _CURVE_WEIGHTS * _Y_AND_Z
    return {
        "curves": likelihood(survey.curves, survey.curve_spreads, truth["curves"], weights, 0.003),
        "plan": likelihood(
            survey.plan, survey.plan_spreads, truth["plan"], 2 * _PLAN_WEIGHTS, 0.003
        ),
        "lead": likelihood(survey.lead, survey.lead_spreads, lead, torch.tensor([0.5, 0.1]), 0.01),
        "classes": wrong[:, :5].mean(),
        "is_lead": wrong[:, 5].mean(),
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
    parser.add_argument("--steps", type=int, default=6000, help=f"of {_BATCH} pictures")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    train(sight(args.folder), args.folder, args.steps)


def train(sightings: Sightings, folder: Path, steps: int) -> None:
    truths, network = as_tensors(np.load(folder / "labels.npy")), Surveyor()

    def losses_of(indices: Tensor) -> Losses:
        survey = network(Sightings(*(part[indices] for part in sightings)))
        return losses(survey, {name: truth[indices] for name, truth in truths.items()})

    layers = (network.glance, network.review, network.follow)
    hidden = [p for layer in layers for p in layer.parameters() if p.ndim > 1]
    samples = len(sightings.context)
    optimise(
        network, losses_of, hidden=hidden, samples=samples, batch=_BATCH, steps=steps, rate=2e-3
    )
    torch.save(network.state_dict(), folder / "surveyor.pt")


if __name__ == "__main__":
    main()
