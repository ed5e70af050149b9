"""Ask the backend to cast rays, and collect the answers."""

import itertools
from collections.abc import Callable, Generator, Sequence

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.backend import MAX_RAYS

RETRY_STEPS, PATIENCE_STEPS = 6, 60  # of the navigator, without an answer
LOW = 0.32  # m above the road, for the lowest ray
STEP_BACK, MIN_RISE = 0.3, 0.17  # m before what is met, and up from the ground there; over a kerb's
HEIGHT_ERROR = 1.5  # m by which the ground may be lower than a line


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
        met = np.flatnonzero(np.isfinite(runs) & (runs > 0.01))  # 0 is underground
        met = met[runs[met].argsort()]
        origins, runs, directions = origins[met], runs[met, None], (targets - origins)[met]
        directions /= np.linalg.norm(directions, axis=1)[:, None]

        # A ray may have met only the road, from above or below, since a map's heights are coarse.
        before = origins + directions * np.maximum(runs - STEP_BACK, 0.0)
        depths = yield from self.cast(before, before - (0.0, 0.0, lifts.max() + HEIGHT_ERROR))
        if depths is None:
            return None
        upright = np.isfinite(depths) & (depths > MIN_RISE)
        _, nearest = np.unique(met[upright] % len(starts), return_index=True)  # on each line
        points: Floats = (origins + directions * runs)[upright][nearest, :2]
        return points
