"""Find our half of a two-way road that has no paint, from its edges.

The model guesses where such a road's lane lies, and its guess wanders, most of all on hills. It
sees the edges better. A point that divides the road in a fixed ratio is also right where a dip or a
crest has made the whole road look narrower or wider.
"""

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.numeric import clamp, lagged, ramp, value_at

NEAR = 12.0  # m ahead, where lines and edges are seen best
STD_MEMORY = 5  # pictures
MEMORY = 100  # pictures over which the road's width and our side of it are averaged
TWO_LANES = (5.0, 5.5, 8.4, 9.0)  # m between the edges: never, surely, surely, never
MARGIN = 0.25  # m of paving on either side that belongs to no lane
MAX_SHIFT = 1.5  # m that the model's path is ever moved
PATH_STD = 0.06  # m; a path that is as sure as this counts as much as the edges
MAX_EDGE_STD = (0.4, 0.8)  # m, at which the nearer edge begins to count for less, and for nothing
# m of the near path's spread, from no trust to full trust. Without paint it errs by thrice as much.
TRUSTED_STD = (0.5, 0.1)
FITTED = 20.0  # m, as far as the edges are compared with the path


class UnmarkedRoad:
    """`width` is from edge to edge, on any road. `two_way` is 1 if it holds two unpainted lanes."""

    def __init__(self) -> None:
        self.width = self.two_way = 0.0
        self.trust = 1.0  # that the last picture showed which half is ours, if that is in question
        self.std = 0.0  # m, of that half's place
        self._share = 0.5  # of that width, from the right edge to the path
        self._samples = 0

    @property
    def lane_width(self) -> float:
        return self.width / 2 - MARGIN

    def update(self, model: msgs.ModelOutput) -> None:
        if not model.road_edges:
            self.two_way, self.trust, self.std = 0.0, 1.0, 0.0
            return
        path, (left_y, right_y) = model.path, (value_at(NEAR, e.x, e.y) for e in model.road_edges)
        width = left_y - right_y
        if width > TWO_LANES[0] / 2:
            self._samples = min(self._samples + 1, MEMORY)
            share = (value_at(NEAR, path.x, path.y) - right_y) / width
            self.width += (width - self.width) / self._samples
            self._share += (clamp(share, 0.0, 1.0) - self._share) / self._samples
        painted = max(line.probability for line in model.lane_lines[model.LEFT : model.RIGHT + 1])
        self.two_way = (
            ramp(painted, 0.7, 0.3)
            * min(ramp(self.width, *TWO_LANES[:2]), ramp(self.width, *TWO_LANES[:1:-1]))
            * ramp(abs(self._share - 0.5), 0.06, 0.12)
            * (not len(model.times))  # one that plans a drive may be steering round a parked car
        )
        std = value_at(NEAR, path.x, path.std)
        self.trust = 1 - self.two_way * (1 - ramp(std, *TRUSTED_STD))
        self.std = lagged(self.std, self.two_way * min(std, TRUSTED_STD[0]), 1.0, STD_MEMORY)

    def shift(self, model: msgs.ModelOutput, distances: Floats) -> Floats:
        """Return how far left of the path the middle of our half lies, so far from the camera."""
        left, right = model.road_edges
        near, far = (right, left) if self._share < 0.5 else (left, right)
        middle = near.y + (far.y - near.y) * (MARGIN + self.lane_width / 2) / self.width
        path = model.path
        ahead = np.minimum(distances, FITTED)
        shift = np.interp(ahead, near.x, middle) - np.interp(ahead, path.x, path.y)
        unsure, edge_std = value_at(NEAR, path.x, path.std) ** 2, value_at(NEAR, near.x, near.std)
        weight = unsure / (unsure + PATH_STD**2) * ramp(edge_std, *MAX_EDGE_STD[::-1])
        limited: Floats = shift.clip(-MAX_SHIFT, MAX_SHIFT) * (self.two_way * weight)
        return limited
