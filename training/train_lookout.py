"""Train the lookout for distant bends: python -m training.train_lookout FOLDER"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.batches import DataSet
from training.learning import Losses, Truth, command_line, laplace, make_repeatable, optimise
from training.lookout import BASE_POINT, TURN_POINTS, Lookout

_BATCH = 64
_WAYPOINT_ERROR = torch.tensor([2.0, 0.6])  # px across and down, as the spotter errs


def losses(network: Lookout, far: Tensor, truth: Truth) -> Losses:
    waypoint = truth["far_waypoints"][:, 0, :2] + _WAYPOINT_ERROR * torch.randn(len(far), 2)
    turns, log_spreads = network(far, waypoint).unbind(1)
    yaws = truth["plan"][..., 3]
    true = (yaws[:, TURN_POINTS] - yaws[:, BASE_POINT, None]).clamp(-1.2, 1.2)
    return {
        "turns": 10 * functional.smooth_l1_loss(turns, true, beta=0.05),
        "spreads": 0.1 * laplace((turns.detach() - true).abs() + 0.003, log_spreads - 3).mean(),
    }


def main() -> None:
    args = command_line(__doc__, steps=6000, batch=_BATCH).parse_args()
    make_repeatable()
    data, network = DataSet(args.folder), Lookout()
    labels = data.labels[: data.held_out]
    seen = np.isfinite(labels["far_waypoints"][:, 0, 0])
    # A bend that begins in the distance is rare, so each is shown several times.
    sooner, later = np.abs(np.diff(labels["plan"][:, [BASE_POINT, 21, 30], 3])).T
    repeats = seen * (1 + 2 * (later > 0.15 + 5 * sooner))
    pool = torch.from_numpy(np.repeat(np.arange(len(labels)), repeats))

    def losses_of(indices: Tensor) -> Losses:
        return losses(network, *data.far_batch(pool[indices], bool(torch.rand(()) < 0.5)))

    optimise(
        network,
        losses_of,
        args.folder / "lookout.pt",
        hidden=[p for p in network.layers[1:5].parameters() if p.ndim > 1],
        samples=len(pool),
        batch=_BATCH,
        steps=args.steps,
        rate=4e-3,
    )


if __name__ == "__main__":
    main()
