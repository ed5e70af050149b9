"""What the training of every stage shares."""

import argparse
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from beampilot_core.files import set_aside

Losses = dict[str, Tensor]
Truth = dict[str, Tensor]
_REPORT_EVERY = 250  # steps
_DECAY = 0.05


def command_line(doc: str | None, steps: int, batch: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=steps, help=f"of {batch} pictures")
    return parser


def make_repeatable() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(0)


def as_tensors(labels: NDArray[np.void]) -> Truth:
    return {name: torch.from_numpy(labels[name].copy()) for name in labels.dtype.names or ()}


def error(estimate: Tensor, truth: Tensor) -> Tensor:
    """Return the absolute error; where there is no truth it is 0, and has no gradient."""
    return (estimate - truth.nan_to_num()).abs() * truth.isfinite()


def mean_where(values: Tensor, known: Tensor) -> Tensor:
    return (values * known).sum() / known.expand_as(values).sum().clamp(min=1)


def laplace(errors: Tensor, log_spread: Tensor) -> Tensor:
    """Return the negative log likelihood, which is least when spreads are the mean errors."""
    return errors * (-log_spread).exp() + log_spread


class Muon(torch.optim.Optimizer):
    """Momentum whose step has all its singular values set to one (Jordan and others, 2024).

    Hidden layers learn from fewer pictures this way than with Adam.
    """

    def __init__(self, weights: list[nn.Parameter], rate: float) -> None:
        super().__init__(weights, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.07)
            direction = weight.grad.lerp(momentum, 0.93).flatten(1)
            squares, axes = torch.linalg.eigh(direction @ direction.T)
            gains = (squares.clamp(min=0) + 1e-5 * squares[-1] + 1e-20).rsqrt()
            step = (axes * gains) @ axes.T @ direction
            # Scaled to the size of an Adam step, so that the two can share a rate.
            size = 0.2 * max(direction.shape) ** 0.5
            weight -= group["lr"] * (size * step.view(weight.shape) + _DECAY * weight)


def optimise(
    network: nn.Module,
    losses_of: Callable[[Tensor], Losses],
    file: Path,
    *,
    hidden: list[nn.Parameter],
    samples: int,
    batch: int,
    steps: int,
    rate: float,
    done: int = 0,
) -> None:
    """Lower the losses of batches of sample indices: `hidden` weights by Muon, others by Adam.

    The weights are saved in `file` at every report; with `done` steps, the run goes on from them.
    """
    if done:
        network.load_state_dict(torch.load(file))
    else:
        set_aside(file)
    others = [p for p in network.parameters() if not any(p is weight for weight in hidden)]
    optimisers = [Muon(hidden, rate), torch.optim.Adam(others, rate, betas=(0.9, 0.98))]
    order = torch.cat([torch.randperm(samples) for _ in range(steps * batch // samples + 1)])
    totals: dict[str, float] = defaultdict(float)
    network.train()
    for step, indices in enumerate(order[: steps * batch].view(steps, batch)[done:], done + 1):
        losses = losses_of(indices)
        network.zero_grad()
        torch.autograd.backward(torch.stack(list(losses.values())).sum())
        nn.utils.clip_grad_norm_(network.parameters(), 2.0, error_if_nonfinite=True)
        share = min((step - done) / 50, 1, (1 - step / steps) / 0.8)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        for name, loss in losses.items():
            totals[name] += loss.item() / _REPORT_EVERY
        if step % _REPORT_EVERY == 0 or step == steps:
            print(f"{step}/{steps}", *(f"{k} {v:.3f}" for k, v in totals.items()), flush=True)
            totals.clear()
            torch.save(network.state_dict(), draft := file.with_suffix(".draft"))
            draft.replace(file)  # in one step, since a run may be cut off at any time
    network.eval()
