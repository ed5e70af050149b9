"""Train the first stage: python -m training.train_spotter FOLDER"""

import torch
from torch import Tensor
from torch.nn import functional

from training.batches import DataSet
from training.crops import CELL, FAR, NEAR, Crop
from training.heat_maps import Maps, columns_at, log_total, points_at, vehicles_at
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
from training.spotter import PLAN_POINTS, Spotted, Spotter, horizon_row

_BATCH = 16
# The ego lines steer, and bends show far away.
_CURVE_WEIGHTS = {NEAR: [0.9, 5.0, 5.0, 0.9, 1.1, 1.1], FAR: [1.0, 1.0]}
_POINT_WEIGHTS = {
    NEAR: [0.2, 0.3, 0.5, 0.6, 0.6, 0.6, 0.5, 0.2],
    FAR: [0.4, 0.7, 0.9, 0.9, 0.8, 0.4],
}


def _cells(pixels: Tensor, count: int) -> Tensor:
    return ((pixels.nan_to_num() + 0.5) / CELL).long().clamp(0, count - 1)


def _flat_cells(pixels: Tensor, crop: Crop) -> Tensor:
    height, width = crop.grid
    return _cells(pixels[..., 1] - crop.top, height) * width + _cells(pixels[..., 0], width)


def _surprise(logits: Tensor, cells: Tensor, sure: Tensor, present: Tensor) -> Tensor:
    """Return the cross entropy: half of the true cell, half of the window around it."""
    total = log_total(logits)
    exact = total - logits.gather(-1, cells.unsqueeze(-1)).squeeze(-1)
    return torch.where(present, (exact - sure) / 2, total)


def _sharp(errors: Tensor) -> Tensor:
    """Return a loss in which what cannot be seen does not drown the last fraction of a pixel."""
    return (0.5 + errors).log()


def _placing(errors: Tensor, log_spread: Tensor) -> Tensor:
    return _sharp(errors) + 0.3 * laplace(errors.detach() + 0.05, log_spread)


def _row_loss(maps: Maps, columns: Tensor) -> Tensor:
    cells, present = _cells(columns, maps.crop.grid[1]), columns.isfinite()
    column, log_spread, sure = columns_at(maps, cells).unbind(1)
    loss = _surprise(maps.rows[:, 0], cells, sure, present)
    loss = loss + present * _placing(error(column, columns), log_spread)
    return (loss * torch.tensor(_CURVE_WEIGHTS[maps.crop])[:, None]).mean()


def _point_loss(maps: Maps, points: Tensor) -> Tensor:
    cells, present = _flat_cells(points, maps.crop), points[..., 0].isfinite()
    u, v, log_spread, yaw, sure = points_at(maps, cells).unbind(1)
    placed = _placing(error(u, points[..., 0]), log_spread) + 0.4 * _sharp(error(v, points[..., 1]))
    placed = placed + 0.4 * _sharp(20 * error(yaw / 4, points[..., 2]))
    loss = _surprise(maps.points[:, 0], cells, sure, present) + present * placed
    return (loss * torch.tensor(_POINT_WEIGHTS[maps.crop])).mean()


def _heat_loss(maps: Maps, vehicles: Tensor) -> Tensor:
    """Return CenterNet's focal loss (Zhou and others, 2019), which forgives near misses."""
    logits, present = maps.vehicles[:, 0].flatten(1), vehicles[..., 0].isfinite()
    (height, width), cells = maps.crop.grid, _flat_cells(vehicles, maps.crop)[..., None]
    radius = 0.6 + vehicles[..., 4:5].nan_to_num() / (10 * CELL)
    across = (-(((torch.arange(width) - cells % width) / radius) ** 2) / 2).clamp(min=-20).exp()
    down = (-(((torch.arange(height) - cells // width) / radius) ** 2)).clamp(min=-20).exp()
    target = (down[..., None] * (across * present[..., None])[:, :, None]).amax(1).flatten(1)
    chance, spared = logits.sigmoid(), (1 - target).square().square()
    imagined = spared * chance.square() * functional.softplus(logits)
    found = logits.gather(1, cells[..., 0])
    # To miss a vehicle in our lane is worse than to miss another.
    weight = present * (0.8 + vehicles[..., 5].nan_to_num())
    missed = weight * (1 - found.sigmoid()) ** 2 * functional.softplus(-found)
    return (missed.sum() + imagined.sum()) / len(logits)


def _vehicle_loss(maps: Maps, vehicles: Tensor, scale: Tensor) -> Tensor:
    # The peak is often a cell or two off, so cells around the true one learn the answer too.
    vehicles = vehicles.repeat(1, 2, 1)
    u, v, x, _, width, in_lane, aside = vehicles.unbind(-1)
    stray = torch.randn(*u.shape, 2) * (2 + width[..., None] / 16)
    seen = vehicles_at(maps, _flat_cells(vehicles[..., :2] + stray, maps.crop)).unbind(1)
    placed = _sharp(error(seen[1], u)) + _sharp(2 * error(seen[2], v))
    sized = _sharp(15 * error(seen[3], x.log())) + _sharp(15 * error(seen[4], width.log()))
    sized = sized + _sharp(15 * error(seen[7], (x / scale[:, None]).log()))
    in_lane = in_lane.nan_to_num()
    lane = functional.binary_cross_entropy_with_logits(seen[5], in_lane, reduction="none")
    lane = lane + 0.4 * _sharp(4 * error(seen[6], aside.clamp(-2, 2)))
    # The nearest lead has its foot below the picture, and is the hardest to measure.
    weight = 0.6 + in_lane * (1 + (x < 6))
    return mean_where(weight * (0.3 * placed + 0.3 * sized) + 0.6 * lane, u.isfinite())


def losses(spotted: Spotted, truth: Truth) -> Losses:
    overall, classes = spotted.overall, torch.cat([truth["road"][:, None], truth["painted"]], 1)
    yaws = truth["plan"][:, PLAN_POINTS, 3].clamp(-1.5, 1.5)
    found = {
        "classes": 1.5 * functional.binary_cross_entropy_with_logits(overall[:, :5], classes),
        "horizon": 0.1 * error(horizon_row(overall), truth["horizon"]).mean(),
        "yaws": 1.0 * _sharp(10 * error(overall[:, 6:] / 4, yaws)).mean(),
    }
    for maps in (spotted.near, spotted.far):
        name = maps.crop.name
        vehicles = truth[f"{name}_vehicles"]
        vehicles = vehicles[:, : max(int(vehicles[..., 0].isfinite().sum(1).max()), 1)]
        found |= {
            f"{name}_rows": _row_loss(maps, truth[f"{name}_columns"]),
            f"{name}_points": _point_loss(maps, truth[f"{name}_waypoints"]),
            f"{name}_heat": 0.45 * _heat_loss(maps, vehicles),
            f"{name}_vehicles": 0.8 * _vehicle_loss(maps, vehicles, truth["scale"]),
        }
    return found


def main() -> None:
    parser = command_line(__doc__, steps=36_000, batch=_BATCH)
    parser.add_argument("--resume", type=int, default=0, help="the last step that was reported")
    args = parser.parse_args()
    make_repeatable()
    data, network = DataSet(args.folder), Spotter()

    def losses_of(indices: Tensor) -> Losses:
        near, far, truth = data.batch(indices, mirrored=bool(torch.rand(()) < 0.5))
        return losses(network(near, far), truth)

    outputs = ("near_maps", "far_maps", "overall", "place", "spread")
    hidden = [p for n, p in network.named_parameters() if p.ndim > 1 and not n.startswith(outputs)]
    optimise(
        network,
        losses_of,
        args.folder / "spotter.pt",
        hidden=hidden,
        samples=data.held_out,
        batch=_BATCH,
        steps=args.steps,
        rate=4e-3,
        done=args.resume,
    )


if __name__ == "__main__":
    main()
