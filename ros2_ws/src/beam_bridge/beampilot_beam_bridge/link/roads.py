"""Fetches the road graph chunk by chunk, and reads the signals that stand on it."""

import itertools
import math

import numpy as np

from beampilot_beam_bridge.link.reports import RoadChunk, SignalReport
from beampilot_core import frames, msgs
from beampilot_core.msgs import TrafficSignal
from beampilot_core.stamps import header

# Reading more in one tick would hold up the control loop, and writing more the game's frame.
CHUNKS_AT_ONCE, PERIOD = 2, 0.019  # s
# The game's other actions, such as slowing for a flashing amber light, stop nobody.
ACTIONS = {
    1: TrafficSignal.YELLOW,
    2: TrafficSignal.RED,
    3: TrafficSignal.STOP_SIGN,
    4: TrafficSignal.GIVE_WAY,
}


class RoadFetch:
    """One map. The bridge asks until it has every chunk, so losing one costs only time."""

    def __init__(self, map_id: int) -> None:
        self.map = map_id
        self.complete = False
        self._chunks: dict[int, RoadChunk] = {}
        self._total, self._asked = 1, -math.inf
        self._missing = {0: None}  # ordered, so that the longest waiting is asked for first

    @property
    def progress(self) -> str:
        return "complete" if self.complete else f"{len(self._chunks)} of {self._total} chunks"

    def wanted(self, now: float) -> list[int]:
        """Return the chunks to ask for now."""
        if now - self._asked < PERIOD:
            return []
        self._asked = now
        numbers = list(itertools.islice(self._missing, CHUNKS_AT_ONCE))
        for number in numbers:
            self._missing[number] = self._missing.pop(number)
        return numbers

    def add(self, now: float, chunk: RoadChunk) -> msgs.RoadGraph | None:
        """Return the graph if this chunk completes it."""
        if chunk.map != self.map or chunk.number not in self._missing:
            return None
        if not self._chunks:
            self._total, self._missing = chunk.total, dict.fromkeys(range(chunk.total))
        self._chunks[chunk.number] = chunk
        del self._missing[chunk.number]
        if self._missing:
            return None
        chunks = [self._chunks.pop(number) for number in range(self._total)]
        edges = np.concatenate([each.edges for each in chunks])
        self.complete, sizes = True, edges.astype(np.float32)
        return msgs.RoadGraph(
            header(now, frames.MAP),
            keep_left=chunk.keep_left,
            in_node=edges[:, 0].astype(np.uint32),
            out_node=edges[:, 1].astype(np.uint32),
            in_position=edges[:, 2:5].astype(np.float64).ravel(),
            out_position=edges[:, 5:8].astype(np.float64).ravel(),
            in_radius=sizes[:, 8].copy(),
            out_radius=sizes[:, 9].copy(),
            lanes=[lanes for each in chunks for lanes in each.lanes],
            speed_limit=sizes[:, 10].copy(),
            drivability=sizes[:, 11].copy(),
        )


def traffic_signals(now: float, report: SignalReport) -> msgs.TrafficSignals:
    signals = [
        TrafficSignal(int(start), int(end), x, y, z, ACTIONS.get(action, TrafficSignal.GO))
        for start, end, x, y, z, action in sorted(report.signals.tolist())
    ]
    return msgs.TrafficSignals(header(now, frames.MAP), signals)
