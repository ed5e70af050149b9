"""Footprints on the ground, and how near they come to each other."""

from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats

STOREY = 3.0  # m of height, beyond which two things are on different roads
NOISE = 0.05  # m in a gap
PASSING_MARGIN = 0.3  # m; on a route, what we would pass closer is in our path


class Boxes(NamedTuple):
    """Footprints, as arrays that broadcast."""

    x: Floats
    y: Floats
    yaw: Floats
    length: Floats | float
    width: Floats | float

    def advanced(self, run: Floats | float) -> "Boxes":
        """Return them after each has gone straight on for `run` metres."""
        return self._replace(x=self.x + run * np.cos(self.yaw), y=self.y + run * np.sin(self.yaw))


def separation(a: Boxes, b: Boxes) -> Floats:
    """Return the widest gap along any side's normal: at most the distance, negative if touching."""
    east, north, turn = b.x - a.x, b.y - a.y, b.yaw - a.yaw
    cos, sin = abs(np.cos(turn)) / 2, abs(np.sin(turn)) / 2

    def seen_from(own: Boxes, other: Boxes) -> Floats:
        c, s = np.cos(own.yaw), np.sin(own.yaw)
        along = abs(east * c + north * s) - other.length * cos - other.width * sin - own.length / 2
        across = abs(north * c - east * s) - other.length * sin - other.width * cos - own.width / 2
        gap: Floats = np.maximum(along, across)
        return gap

    widest: Floats = np.maximum(seen_from(a, b), seen_from(b, a))
    return widest


def free_run(ours: Boxes, distances: Floats, things: Boxes, margin: Floats | float) -> Floats:
    """Return how far we can go through `ours` before touching each thing; infinite if we pass it.

    The arrays of `things` are columns. Passing closer than `margin` counts as touching.
    """
    gaps = separation(ours, things)
    # What is close already only counts if we would come closer still. The allowance shrinks with
    # the gap, or the car could inch its way into a touch.
    now = gaps[:, :1]
    margin = np.minimum(margin, now - np.where(now > 0, np.minimum(NOISE, 2 * now**2), NOISE))
    close = gaps < margin
    last_clear = np.maximum(close.argmax(axis=1) - 1, 0)
    step = np.append(np.diff(distances), 0.0)[last_clear]
    rest = np.minimum(gaps[np.arange(len(gaps)), last_clear], step + margin[:, 0])
    runs: Floats = np.where(close.any(axis=1), distances[last_clear] + rest, np.inf)
    return runs
