"""Train the first stage: python -m training.train_spotter FOLDER"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from beampilot_core.warp import WIDE_VIEW
from training.labels import TOP
from training.learning import Losses, Truth, as_tensors, error, laplace, mean_where, optimise
from training.spotter import (
    CELL,
    GRID,
    Maps,
    Spotter,
    columns_at,
    horizon_row,
    log_total,
    points_at,
    vehicles_at,
)

_BATCH = 16
_CURVE_WEIGHTS = torch.tensor([0.4, 2.0, 2.0, 0.4, 0.4, 0.4]).view(-1, 1)  # the ego lines steer
_POINT_WEIGHTS = torch.tensor([0.4, 0.6, 1.0, 1.3, 1.5, 1.5, 1.2, 0.5])  # bends show far away


def mirror(planes: Tensor, truth: Truth) -> tuple[Tensor, Truth]:
    """Return a batch's mirror image. Only the labels in pixels follow it."""
    last = WIDE_VIEW.width - 1
    mirrored = {
        "painted": truth["painted"].flip(1),
        "columns": last - truth["columns"][:, [3, 2, 1, 0, 5, 4]],
    }
    for name in ("waypoints", "vehicles"):
        mirrored[name] = torch.cat([last - truth[name][..., :1], truth[name][..., 1:]], -1)
    # Even and odd columns of luma change places.
    return planes[:, [2, 3, 0, 1, 4, 5]].flip(3), truth | mirrored


def expose(planes: Tensor, noise: Tensor) -> Tensor:
    """Return most pictures with another tone curve, saturation, white balance and grain."""
    strength = (torch.rand(len(planes), 1, 1, 1) < 0.75).float()

    def jitter(spread: float, channels: int = 1) -> Tensor:
        return spread * strength * torch.randn(len(planes), channels, 1, 1)

    luma, chroma = planes[:, :4] / 255, planes[:, 4:] - 128
    luma = luma * (1 + jitter(0.35).clamp(-0.9, 0.9) * (1 - luma)) * (255 * jitter(0.2).exp())
    luma += jitter(2.5) * noise.roll(int(torch.randint(WIDE_VIEW.width, ())), -1)
    chroma = chroma * (jitter(0.35) - 0.15 * strength).exp() + jitter(2.5, 2) + 128
    return torch.cat([luma, chroma], 1).clamp_(0, 255)


def _cells(pixels: Tensor, count: int) -> Tensor:
    return ((pixels.nan_to_num() + 0.5) / CELL).long().clamp(0, count - 1)


def _flat_cells(pixels: Tensor) -> Tensor:
    return _cells(pixels[..., 1] - TOP, GRID[0]) * GRID[1] + _cells(pixels[..., 0], GRID[1])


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
    cells, present = _cells(columns, GRID[1]), columns.isfinite()
    column, log_spread, sure = columns_at(maps, cells).unbind(1)
    loss = _surprise(maps.rows[:, 0], cells, sure, present)
    loss = loss + present * _placing(error(column, columns), log_spread)
    return (loss * _CURVE_WEIGHTS).mean()


def _point_loss(maps: Maps, pixels: Tensor) -> Tensor:
    cells, present = _flat_cells(pixels), pixels[..., 0].isfinite()
    u, v, log_spread, sure = points_at(maps, cells).unbind(1)
    placed = _placing(error(u, pixels[..., 0]), log_spread) + 0.4 * _sharp(error(v, pixels[..., 1]))
    loss = _surprise(maps.points[:, 0], cells, sure, present) + present * placed
    return (loss * _POINT_WEIGHTS).mean()


def _heat_loss(maps: Maps, vehicles: Tensor) -> Tensor:
    """Return CenterNet's focal loss (Zhou and others, 2019), which forgives near misses."""
    logits, present = maps.vehicles[:, 0].flatten(1), vehicles[..., 0].isfinite()
    cells, everywhere = _flat_cells(vehicles), torch.arange(logits.shape[1])
    across = everywhere % GRID[1] - cells[..., None] % GRID[1]
    down = everywhere // GRID[1] - cells[..., None] // GRID[1]
    radius = 0.6 + vehicles[..., 4:5].nan_to_num() / (10 * CELL)
    closeness = (-(across**2 + 2 * down**2) / (2 * radius**2)).clamp(min=-20).exp()
    target, chance = (closeness * present[..., None]).amax(1), logits.sigmoid()
    missed = (1 - chance) ** 2 * functional.softplus(-logits)
    imagined = (1 - target) ** 4 * chance**2 * functional.softplus(logits)
    return torch.where(target == 1, missed, imagined).sum() / len(logits)


def _vehicle_losses(maps: Maps, vehicles: Tensor) -> Losses:
    # The peak is often a cell or two off, so cells around the true one learn the answer too.
    vehicles = vehicles.repeat(1, 3, 1)
    u, v, x, _, width, in_lane = vehicles.unbind(-1)
    stray = torch.randn(*u.shape, 2) * (2 + width[..., None] / 14)
    seen = vehicles_at(maps, _flat_cells(vehicles[..., :2] + stray)).unbind(1)
    present = u.isfinite()
    placed = _sharp(error(seen[1], u)) + _sharp(2 * error(seen[2], v))
    sized = _sharp(15 * error(seen[3], x.log())) + _sharp(15 * error(seen[4], width.log()))
    lane = functional.binary_cross_entropy_with_logits(
        seen[5], in_lane.nan_to_num(), reduction="none"
    )
    return {
        "placed": 0.3 * mean_where(placed, present),
        "sized": 0.4 * mean_where(sized, present),
        "in_lane": 0.5 * mean_where(lane, present),
    }


def losses(maps: Maps, truth: Truth) -> Losses:
    classes = torch.cat([truth["road"][:, None], truth["painted"]], 1)
    return {
        "rows": 2 * _row_loss(maps, truth["columns"]),
        "points": 0.7 * _point_loss(maps, truth["waypoints"]),
        "heat": 0.7 * _heat_loss(maps, truth["vehicles"]),
        **_vehicle_losses(maps, truth["vehicles"]),
        "classes": functional.binary_cross_entropy_with_logits(maps.overall[:, :5], classes),
        "horizon": 0.1 * error(horizon_row(maps.overall), truth["horizon"]).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=7500, help=f"of {_BATCH} pictures")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    planes = np.load(args.folder / "planes.npy", mmap_mode="r")
    labels = np.load(args.folder / "labels.npy")
    network, noise = Spotter(), torch.randn(4, *planes.shape[2:])

    def losses_of(indices: Tensor) -> Losses:
        batch, truth = (
            torch.from_numpy(planes[indices.numpy()]),
            as_tensors(labels[indices.numpy()]),
        )
        if torch.rand(()) < 0.5:
            batch, truth = mirror(batch, truth)
        exposed = expose(batch.float(), noise).contiguous(memory_format=torch.channels_last)
        return losses(network(exposed), truth)

    outputs = ("maps", "overall", "place", "spread")
    hidden = [p for n, p in network.named_parameters() if p.ndim > 1 and not n.startswith(outputs)]
    optimise(
        network,
        losses_of,
        hidden=hidden,
        samples=len(labels),
        batch=_BATCH,
        steps=args.steps,
        rate=5e-3,
    )
    torch.save(network.state_dict(), args.folder / "spotter.pt")


if __name__ == "__main__":
    main()
