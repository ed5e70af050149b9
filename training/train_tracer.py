"""Train the tracer, on true lines that it moves: python -m training.train_tracer FOLDER"""

import math

import numpy as np
import torch
from torch import Tensor

from training.labels import load
from training.learning import Losses, command_line, make_repeatable, optimise
from training.tracer import DRIFT, FREEDOM, PATHS, STEP, Tracer, shifted

_BATCH = 32
_SPREADS = (0.008, 0.15)  # m


def _exposed(close: Tensor) -> Tensor:
    """Return the views with other tone curves, and a rough road's speckle."""
    gamma, gain, grain = (spread * torch.randn(len(close), 1, 1, 1) for spread in (0.35, 0.3, 0.03))
    speckle = 1 + grain * torch.randn_like(close)
    return (255 * (close / 255) ** gamma.exp() * gain.exp() * speckle).clamp(0, 255)


def losses(network: Tracer, close: Tensor, lines: Tensor) -> Losses:
    spreads = torch.empty(len(lines), 2).uniform_(*map(math.log, _SPREADS)).exp()
    rarity = torch.distributions.Chi2(FREEDOM).sample(spreads.shape)  # type: ignore[no-untyped-call]
    far, change = torch.randn(2, *spreads.shape) * spreads * (FREEDOM / rarity).sqrt()
    wanted = torch.stack([far + DRIFT * change, far], -1).clamp(PATHS[0], PATHS[-1])
    log_chances = network(close, shifted(lines, -wanted), spreads)
    likeness = (-(PATHS - wanted[..., None, :]).square().sum(-1) / (0.7 * STEP**2)).softmax(-1)
    misses = (log_chances.exp() @ PATHS - wanted).abs()
    return {
        "path": -(likeness * log_chances).sum(-1).mean(),
        "shift": (misses + 0.01).log().mean(),
    }


def main() -> None:
    args = command_line(__doc__, steps=5000, batch=_BATCH).parse_args()
    make_repeatable()
    torch.backends.mkldnn.enabled = False  # it is slower on layers this thin
    views, labels = np.load(args.folder / "close.npy"), load(args.folder)
    roads = labels["road"] > 0
    closes, ours = torch.from_numpy(views[roads]), torch.from_numpy(labels["curves"][roads, 1:3])
    network = Tracer()

    def losses_of(indices: Tensor) -> Losses:
        close, lines = closes[indices, None].float(), ours[indices]
        if torch.rand(()) < 0.5:
            close, lines = close.flip(-1), lines.flip(1) * torch.tensor([-1, 1])
        return losses(network, _exposed(close), lines)

    optimise(
        network,
        losses_of,
        args.folder / "tracer.pt",
        hidden=[p for p in network.paint[2:5].parameters() if p.ndim > 1],
        samples=len(closes),
        batch=_BATCH,
        steps=args.steps,
        rate=8e-3,
    )


if __name__ == "__main__":
    main()
