"""Ask the backend to cast rays, and collect the answers."""

import itertools
from collections.abc import Callable, Generator, Sequence

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.backend import MAX_RAYS

RETRY_STEPS, PATIENCE_STEPS = 6, 60  # of the navigator, without an answer
LOW = 0.25  # m above the road, for the lowest ray
# m along a ray, and up or down from it there. A kerb or a slope of 18 degrees is within that.
BESIDE, UNEVEN = 0.6, 0.2
INSIDE = 0.01  # m; a ray that gets no further may have started underground


class Rays:
    def __init__(self, send: Callable[[msgs.RayRequest], None]) -> None:
        self._send = send
        self._ids = itertools.count(1)
        self._hits = msgs.RayHits()

    def take(self, hits: msgs.RayHits) -> None:
        self._hits = hits

    def cast(self, starts: Floats, ends: Floats) -> Generator[None, None, Floats | None]:
        """Yield until every ray is answered, and return how far each got; infinite if clear.

        Return None if the backend does not answer.
        """
        ranges = np.maximum(np.linalg.norm(ends - starts, axis=1), 1e-3)
        directions, distances = (ends - starts) / ranges[:, None], np.empty(len(starts))
        for first in range(0, len(starts), MAX_RAYS):
            part, request = slice(first, first + MAX_RAYS), msgs.RayRequest(id=next(self._ids))
            request.origins = starts[part].ravel().astype(np.float64)
            request.directions = directions[part].ravel().astype(np.float32)
            request.ranges = ranges[part].astype(np.float32)
            for waited in itertools.count():
                if self._hits.id == request.id and len(self._hits.distances) == len(request.ranges):
                    break
                if waited == PATIENCE_STEPS:
                    return None
                if waited % RETRY_STEPS == 0:
                    self._send(request)
                yield
            distances[part] = self._hits.distances
        return np.where(distances < ranges - 1e-3, distances, np.inf)

    def walls(
        self, starts: Floats, ends: Floats, high: Sequence[float] = ()
    ) -> Generator[None, None, Floats | None]:
        """Return the points (n, 2) at which something stands on lines along the ground.

        Rays at the `high` heights also find what hangs over them.
        """
        lifts = np.array([(0.0, 0.0, height) for height in (LOW, *high)])[:, None]
        origins, targets = (starts + lifts).reshape(-1, 3), (ends + lifts).reshape(-1, 3)
        if (runs := (yield from self.cast(origins, targets))) is None:
            return None
        met = np.flatnonzero(np.isfinite(runs) & (runs > INSIDE))
        met = met[runs[met].argsort()]
        directions = (targets - origins)[met]
        directions /= np.linalg.norm(directions, axis=1)[:, None]
        hits = origins[met] + directions * runs[met, None]

        # A ray may have met only the road, from above or below. Then it lies on both sides.
        beside = np.concatenate([hits - BESIDE * directions, hits + BESIDE * directions])
        if (rises := (yield from self.ground(beside, UNEVEN))) is None:
            return None
        standing = np.isnan(rises).reshape(2, -1).any(axis=0)
        _, nearest = np.unique(met[standing] % len(starts), return_index=True)  # on each line
        points: Floats = hits[standing][nearest, :2]
        return points

    def ground(self, points: Floats, within: float) -> Generator[None, None, Floats | None]:
        """Return how far above each point the ground is; NaN unless that is `within` it."""
        up = np.array([0.0, 0.0, within])
        if (depths := (yield from self.cast(points + up, points - up))) is None:
            return None
        return np.where(np.isfinite(depths) & (depths > INSIDE), within - depths, np.nan)
