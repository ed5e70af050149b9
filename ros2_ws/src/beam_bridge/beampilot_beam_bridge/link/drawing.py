"""RViz markers as shapes for the mod to draw."""

from collections.abc import Iterator

from beampilot_core import frames, msgs
from beampilot_core.numeric import clamp

MAX_POINTS = 200  # in a packet
MAX_PACKETS = 32
LIFT = 0.15  # m, or a line would sink into the road


def shapes(markers: msgs.MarkerArray) -> Iterator[dict[str, object]]:
    """Yield a packet's fields for each sphere, and for each stretch of each line."""
    for marker in markers.markers:
        if marker.action != marker.ADD or marker.header.frame_id != frames.MAP:
            continue
        if marker.type == marker.SPHERE:
            shape, points = "sphere", [marker.pose.position]
        elif marker.type == marker.LINE_STRIP:
            shape, points = "line", marker.points
        else:
            continue
        colour = marker.color
        channels = {"red": colour.r, "green": colour.g, "blue": colour.b, "alpha": colour.a}
        for first in range(0, len(points), MAX_POINTS - 1):  # stretches share their ends
            stretch = points[first : first + MAX_POINTS]
            yield {
                "name": f"{marker.ns[:60]!a} {marker.id} {first}",
                "shape": shape,
                "radius": clamp(marker.scale.x / 2, 0.0, 100.0),
                **{name: clamp(float(value), 0.0, 1.0) for name, value in channels.items()},
                "points": [round(value, 2) for p in stretch for value in (p.x, p.y, p.z + LIFT)],
            }
