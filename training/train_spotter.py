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
from training.spotter import CELL, GRID, Maps, Spotter, horizon_row, log_total, read

_BATCH = 16
_CURVE_WEIGHTS = torch.tensor([0.4, 2.0, 2.0, 0.4, 0.4, 0.4]).view(-1, 1)  # the ego lines steer
_POINT_WEIGHTS = torch.tensor([0.5, 0.5, 1.0, 1.0, 1.0, 1.0, 1.0, 0.5, 6.0])  # the lead is last


def mirror(planes: Tensor, truth: Truth) -> tuple[Tensor, Truth]:
    """Return a batch's mirror image. Only the labels in pixels follow it."""
    last = WIDE_VIEW.width - 1
    mirrored = {
        "painted": truth["painted"].flip(1),
        "columns": last - truth["columns"][:, [3, 2, 1, 0, 5, 4]],
    }
    for name in ("waypoints", "lead_pixel", "vehicle_pixels"):
        mirrored[name] = truth[name] * torch.tensor([-1, 1]) + torch.tensor([last, 0])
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


def _placing(errors: Tensor, log_spread: Tensor) -> Tensor:
    # The logarithm keeps what cannot be seen from drowning the last fraction of a pixel.
    return (0.5 + errors).log() + 0.3 * laplace(errors.detach() + 0.05, log_spread)


def losses(maps: Maps, truth: Truth) -> Losses:
    columns = truth["columns"]
    pixels = torch.cat([truth["waypoints"], truth["lead_pixel"][:, None]], 1)
    row_cells, cells = _cells(columns, GRID[1]), _flat_cells(pixels)
    seen = read(maps, row_cells, cells)
    on_row, present = columns.isfinite(), pixels[..., 0].isfinite()

    column, column_spread, sure = seen.columns.unbind(1)
    rows = _surprise(maps.rows[:, 0], row_cells, sure, on_row)
    rows = rows + on_row * _placing(error(column, columns), column_spread)
    u, v, point_spread, sure = seen.points.unbind(1)
    points = _surprise(maps.points[:, 0], cells, sure, present)
    placed = _placing(error(u, pixels[..., 0]), point_spread)
    points = points + present * (placed + (0.5 + error(v, pixels[..., 1])).log()) / 2

    distance, _, width = truth["lead"].unbind(1)
    lead = torch.stack([distance, WIDE_VIEW.fx * width / distance], 1).log()
    feet = truth["vehicle_pixels"]
    occupied = torch.zeros_like(maps.vehicles)
    occupied.scatter_add_(1, _flat_cells(feet), feet[..., 0].isfinite().float())
    vehicles = functional.binary_cross_entropy_with_logits(
        maps.vehicles - 6.0, occupied.clamp(max=1), reduction="sum"
    )
    classes = torch.cat([truth["road"][:, None], truth["painted"]], 1)
    return {
        "rows": 2 * (rows * _CURVE_WEIGHTS).mean(),
        "points": 0.5 * (points * _POINT_WEIGHTS).mean(),
        "lead": 2 * mean_where(error(seen.lead, lead), lead.isfinite()),
        "vehicles": 0.08 * vehicles / len(feet),
        "classes": functional.binary_cross_entropy_with_logits(maps.overall[:, :5], classes),
        "horizon": 0.1 * error(horizon_row(maps.overall), truth["horizon"]).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=14_000, help=f"of {_BATCH} pictures")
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
