"""Which traffic light a car on a trip comes to next."""

from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.msgs import TrafficSignal

LIGHTS = (TrafficSignal.GO, TrafficSignal.YELLOW, TrafficSignal.RED)


class Light(NamedTuple):
    station: int  # of its stop line on the route
    action: int


def next_light(
    route: msgs.Route, trip: msgs.TripStatus, signals: msgs.TrafficSignals, reach: float
) -> Light | None:
    """Return the first light that governs the next `reach` metres of the route."""
    here = max(round(route.end - trip.remaining), 0)
    stretch = slice(here, here + round(min(reach, trip.remaining)))
    x, y = route.x[stretch], route.y[stretch]
    if len(x) < 3:
        return None
    edges = set(zip(route.from_node.tolist(), route.to_node.tolist(), strict=True))
    lights = []
    for signal in signals.signals:
        if signal.action in LIGHTS and (signal.from_node, signal.to_node) in edges:
            ahead = int(np.hypot(x - signal.x, y - signal.y).argmin())
            if 0 < ahead < len(x) - 1:  # or it lies beyond that end of the stretch
                lights.append(Light(here + ahead, signal.action))
    return min(lights, default=None)
