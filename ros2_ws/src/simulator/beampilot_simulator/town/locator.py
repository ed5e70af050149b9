"""Find the lane, or the way through a junction, that something is on."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from beampilot_simulator.road import RoadPoint
from beampilot_simulator.town.line import nearest_on
from beampilot_simulator.town.network import Lane, Link, Network

Track = Lane | Link

LEVEL = 1.5  # m up or down, beyond which a road is likely to be another one
HEADING_WEIGHT = 3.0  # m that count as much as a radian
LOYALTY = 0.6  # m by which an expected track may be further off, where several overlap
_REACH, _SLACK = 40.0, 15.0  # m of road kept at hand, and how far to move before looking again


class Match(NamedTuple):
    track: Track
    along: float
    miss: float  # m from its centre line
    point: RoadPoint  # on that line
    off_road: float  # m outside the nearest lane of any direction; negative inside


class Locator:
    """Quick for as long as it is asked about much the same place."""

    def __init__(self, network: Network, lanes_only: bool = False) -> None:
        self._tracks: list[Track] = [
            *network.lanes.values(),
            *(() if lanes_only else network.links),
        ]
        self._numbers = {track: number for number, track in enumerate(self._tracks)}
        lines = [track.line for track in self._tracks]
        owners = np.repeat(np.arange(len(lines)), [len(line.headings) for line in lines])
        lengths = np.concatenate([np.diff(line.along) for line in lines])
        # A row for each straight piece.
        self._all = np.column_stack(
            [
                np.concatenate([line.points[:-1] for line in lines]),
                np.concatenate([line.headings for line in lines]),
                lengths,
                np.concatenate([np.diff(line.points[:, 2]) for line in lines]) / lengths,
                np.concatenate([line.along[:-1] for line in lines]),
                np.array([track.width / 2 for track in self._tracks])[owners],
                owners,
            ]
        )
        self._near, self._centre = self._all, (math.inf, math.inf)

    def match(
        self, place: Sequence[float], yaw: float | None = None, expected: Collection[Track] = ()
    ) -> Match:
        """Return the likeliest track at [x, y] or [x, y, z], for something that may face a way."""
        at = np.array([place[:2]])
        if math.dist(place[:2], self._centre) > _SLACK:
            rows = self._all
            misses = nearest_on(rows, rows[:, 3], rows[:, 4], at)[1][0]
            self._near = np.asfortranarray(rows[misses < misses.min() + _REACH])
            self._centre = place[0], place[1]
        _, _, z, heading, length, slope, _, half_width, owner = self._near.T
        (along,), (miss,) = nearest_on(self._near, heading, length, at)
        cost = miss.copy()
        if len(place) > 2:
            cost += 10.0 * np.maximum(np.abs(z + slope * along - place[2]) - LEVEL, 0.0)
        off_road = float((cost - half_width).min())
        if yaw is not None:
            cost += HEADING_WEIGHT * np.abs((heading - yaw + math.pi) % math.tau - math.pi)
        for track in expected:
            cost -= LOYALTY * (owner == self._numbers[track])
        best = int(cost.argmin())
        x, y, height, facing, _, rise, start, _, number = self._near[best].tolist()
        ahead = float(along[best])
        x, y = x + ahead * math.cos(facing), y + ahead * math.sin(facing)
        point = RoadPoint(x, y, height + rise * ahead, facing, 0.0, 0.0, math.atan(rise))
        return Match(self._tracks[int(number)], start + ahead, float(miss[best]), point, off_road)
