"""Put roads into the form in which the game describes them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beampilot_core import frames, msgs
from beampilot_core.arrays import Floats
from beampilot_core.stamps import header

NODE_SPACING, NODE_ERROR = 40.0, 0.15  # m at most: between nodes, and from an edge to its road


class Chain(NamedTuple):
    """Edges in a row that are all alike."""

    nodes: Sequence[int]
    points: Floats
    radius: float
    lanes: str
    speed_limit: float


def road_graph(chains: Sequence[Chain], keep_left: bool) -> msgs.RoadGraph:
    edges = [chain for chain in chains for _ in chain.nodes[1:]]
    radii = np.array([edge.radius for edge in edges], np.float32)
    precision = msgs.RoadGraph().in_position.dtype
    return msgs.RoadGraph(
        header(0.0, frames.MAP),
        keep_left=keep_left,
        in_node=np.concatenate([chain.nodes[:-1] for chain in chains]).astype(np.uint32),
        out_node=np.concatenate([chain.nodes[1:] for chain in chains]).astype(np.uint32),
        in_position=np.concatenate([chain.points[:-1] for chain in chains], None, dtype=precision),
        out_position=np.concatenate([chain.points[1:] for chain in chains], None, dtype=precision),
        in_radius=radii,
        out_radius=radii,
        lanes=[edge.lanes for edge in edges],
        speed_limit=np.array([edge.speed_limit for edge in edges], np.float32),
        drivability=np.ones(len(edges), np.float32),
    )
