"""The navigator's decisions as RViz markers: route, corridors tried, next stop, threats."""

import numpy as np

from beampilot_core import msgs
from beampilot_navigation.path import Path
from beampilot_navigation.situation import Order
from beampilot_navigation.trip import Trip

BLUE, GREEN, GREY = (0.2, 0.55, 1.0, 0.9), (0.2, 0.85, 0.4, 0.9), (0.6, 0.6, 0.6, 0.5)
AMBER, RED = (1.0, 0.7, 0.1, 0.9), (1.0, 0.2, 0.2, 0.8)
LIFT = 0.2  # m above the road
ROUTE_POINTS, CORRIDORS = 120, 12
Colour = tuple[float, float, float, float]


def decisions(header: msgs.Header, trip: Trip | None, order: Order) -> msgs.MarkerArray:
    markers = [msgs.Marker(header, action=msgs.Marker.DELETEALL)]

    def add(name: str, kind: int, size: float, colour: Colour) -> msgs.Marker:
        scale, paint = msgs.Vector3(size, size, size), msgs.ColorRGBA(*colour)
        markers.append(msgs.Marker(header, name, len(markers), kind, scale=scale, color=paint))
        return markers[-1]

    def line(name: str, path: Path, indices: list[int], width: float, colour: Colour) -> None:
        points = zip(
            path.x[indices].tolist(),
            path.y[indices].tolist(),
            path.z[indices].tolist(),
            strict=True,
        )
        add(name, msgs.Marker.LINE_STRIP, width, colour).points = [
            msgs.Point(x, y, z + LIFT) for x, y, z in points
        ]

    def ball(name: str, x: float, y: float, z: float, size: float, colour: Colour) -> None:
        add(name, msgs.Marker.SPHERE, size, colour).pose.position = msgs.Point(x, y, z + size / 2)

    if trip is None:
        return msgs.MarkerArray(markers)
    for stop in trip.stops:
        ball("stops", stop.point.x, stop.point.y, stop.point.z, 1.5, GREEN)
    if cruise := trip.cruise:
        path, first = cruise.line.path, cruise.line.index
        # Closer together near the car, where the path's shape matters.
        ahead = np.linspace(0.0, 1.0, ROUTE_POINTS) ** 2 * max(
            path.index(cruise.route.end) - first, 0
        )
        line("route", path, np.unique(first + ahead.astype(int)).tolist(), 0.5, BLUE)
        for threat in cruise.threats:
            ball("threats", threat.x, threat.y, threat.z + 1.0, 2.0, RED)
    if order.path:
        at = order.path.index(order.stop)
        ball(
            "hold",
            float(order.path.x[at]),
            float(order.path.y[at]),
            float(order.path.z[at]),
            0.8,
            AMBER,
        )
    corridors = trip.manoeuvres.corridors
    for path, fits in corridors[:: -max(len(corridors) // CORRIDORS, 1)]:
        indices = np.linspace(0, len(path.x) - 1, 15).astype(int).tolist()
        line("chosen" if fits else "rejected", path, indices, 0.15, GREEN if fits else GREY)
    return msgs.MarkerArray(markers)
