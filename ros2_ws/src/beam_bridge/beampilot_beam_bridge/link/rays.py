"""Has the game cast rays, in parts that each fit a packet."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from beampilot_beam_bridge.link.reports import Hits
from beampilot_core import frames, msgs
from beampilot_core.arrays import Floats
from beampilot_core.stamps import header

PART = 64
MAX_WAITING = 8  # requests
RETRY, PATIENCE = 0.06, 0.5  # s


@dataclass
class _Request:
    parts: list[Floats]
    deadline: float
    sent: float = -math.inf
    answers: dict[int, Floats] = field(default_factory=dict)


def ray_rows(request: msgs.RayRequest) -> Floats:
    """Return origin, direction and range in a row for each ray, rounded as they are sent."""
    columns = request.origins.reshape(-1, 3), request.directions.reshape(-1, 3), request.ranges
    return np.column_stack(columns).astype(np.float64).round(5)


class Rays:
    def __init__(self) -> None:
        self._waiting: dict[int, _Request] = {}

    def ask(self, now: float, request: msgs.RayRequest) -> None:
        rows = ray_rows(request)
        parts = [rows[first : first + PART] for first in range(0, max(len(rows), 1), PART)]
        self._waiting[request.id] = _Request(parts, now + PATIENCE)
        if len(self._waiting) > MAX_WAITING:
            del self._waiting[next(iter(self._waiting))]

    def due(self, now: float) -> Iterator[dict[str, object]]:
        """Yield the parts to send, or to send again."""
        self._waiting = {key: each for key, each in self._waiting.items() if now < each.deadline}
        for key, request in self._waiting.items():
            if now - request.sent >= RETRY:
                request.sent = now
                for part, rows in enumerate(request.parts):
                    if part not in request.answers:
                        yield {"id": key, "part": part, "rays": rows.ravel().tolist()}

    def answer(self, now: float, hits: Hits) -> msgs.RayHits | None:
        """Return the whole answer, if this part completes it."""
        request = self._waiting.get(hits.id)
        if request is None or hits.part >= len(request.parts):
            return None
        if len(hits.distances) == len(request.parts[hits.part]):
            request.answers[hits.part] = hits.distances
        if len(request.answers) < len(request.parts):
            return None
        del self._waiting[hits.id]
        distances = np.concatenate([request.answers[part] for part in sorted(request.answers)])
        return msgs.RayHits(header(now, frames.MAP), hits.id, distances.astype(np.float32))
