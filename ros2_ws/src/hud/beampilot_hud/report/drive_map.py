"""The geometry of a report's map: the drive, over the roads if the bag has them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_hud.report.charts import path, round_above, runs_of

WIDTH, MARGIN = 1000, 60  # of the view box
HEIGHTS = (300, 640)
LEAST_EXTENT = 60.0  # m
MAX_POINTS, MAX_EDGES = 4000, 8000
JUMP = 30.0  # m between samples: the car was put somewhere else


class DriveMap(NamedTuple):
    height: int
    x: Floats  # of every sample, in the view box
    y: Floats
    tracks: list[tuple[int, str]]  # who drove, and the path
    roads: list[tuple[float, str]]  # each width, and the path
    scale_bar: tuple[float, str]  # % of the width, and its length

    def place(self, index: int) -> tuple[float, float] | None:
        """Return where the car last was by a sample, in % of the width and the height."""
        if not (known := np.flatnonzero(np.isfinite(self.x[: index + 1]))).size:
            return None
        return 100 * self.x[known[-1]] / WIDTH, 100 * self.y[known[-1]] / self.height


def drive_map(columns: Mapping[str, Floats], roads: msgs.RoadGraph | None) -> DriveMap | None:
    places = np.column_stack([columns["x"], columns["y"]])
    places[~np.isfinite(places).all(axis=1)] = np.nan
    if np.isnan(places).all():
        return None
    low, high = np.nanmin(places, axis=0), np.nanmax(places, axis=0)
    extent = np.maximum(high - low, LEAST_EXTENT)
    zoom = float(((np.array([WIDTH, HEIGHTS[1]]) - 2 * MARGIN) / extent).min())
    height = max(round(extent[1] * zoom) + 2 * MARGIN, HEIGHTS[0])
    size = np.array([WIDTH, height])

    def drawn(points: Floats) -> Floats:
        on_page: Floats = (points - (low + high) / 2) * (zoom, -zoom) + size / 2
        return on_page

    points, stride = drawn(places), len(places) // MAX_POINTS + 1
    leaps = np.append(0, np.cumsum(np.hypot(*np.diff(places, axis=0).T) > JUMP))
    tracks = []
    for start, stop in runs_of(columns["state"] + 10 * leaps):
        joined = stop < len(points) and leaps[stop] == leaps[start]
        picked = points[[*range(start, stop, stride), stop if joined else stop - 1]]
        tracks.append((int(columns["state"][start]), path(*picked.T)))
    metres = round_above(WIDTH / zoom / 12)
    bar = (
        100 * metres * zoom / WIDTH,
        f"{metres / 1e3:g} km" if metres >= 1e3 else f"{metres:g} m",
    )
    streets = []
    if roads and len(roads.in_position) == len(roads.out_position) == 3 * len(roads.in_radius):
        ends = [
            drawn(each.reshape(-1, 3)[:, :2]) for each in (roads.in_position, roads.out_position)
        ]
        streets = _streets(ends[0], ends[1], 2 * roads.in_radius * zoom, size)
    return DriveMap(height, points[:, 0], points[:, 1], tracks, streets, bar)


def _streets(starts: Floats, ends: Floats, widths: Floats, size: Floats) -> list[tuple[float, str]]:
    in_view = ((np.maximum(starts, ends) > 0) & (np.minimum(starts, ends) < size)).all(axis=1)
    kept = np.flatnonzero(in_view & np.isfinite(widths))
    kept = kept[np.argsort(-widths[kept], kind="stable")[:MAX_EDGES]]  # the main roads come first
    pens = np.clip(np.round(widths[kept]), 2, 200)
    edges = np.stack([starts[kept], ends[kept], np.full_like(ends[kept], np.nan)], axis=1)
    return [(pen, path(*edges[pens == pen].reshape(-1, 2).T)) for pen in np.unique(pens).tolist()]
