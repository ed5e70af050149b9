"""The car, the road and the traffic as markers."""

import math
from collections.abc import Iterator

import numpy as np

from beampilot_core import frames, msgs
from beampilot_core.arrays import Floats
from beampilot_core.daemon import stack_drives
from beampilot_core.msgs import Marker

Triple = tuple[float, float, float]

WHITE, GREY, TARMAC, BLACK = (
    (0.96, 0.97, 0.98),
    (0.6, 0.65, 0.72),
    (0.2, 0.24, 0.3),
    (0.1, 0.1, 0.1),
)
GREEN, BLUE, AMBER, RED = (
    (0.2, 0.84, 0.63),
    (0.43, 0.72, 0.98),
    (0.98, 0.72, 0.26),
    (0.98, 0.5, 0.47),
)
LEAD = (4.5, 1.8, 1.5)  # m; the sensors give no size
WHEEL, TYRE = 0.66, 0.24  # m across, and wide
MIN_PROBABILITY = 0.1  # of a line worth drawing
LIFT = 0.05  # m between the road and what lies on it, or they would flicker


def car(info: msgs.VehicleInfo, state: msgs.CarState, status: msgs.DriveStatus) -> Iterator[Marker]:
    """A body, a cabin and four wheels, to the car's size. It is green while the stack drives."""
    length, width, height = info.length, info.width, info.height
    floor, waist = WHEEL / 3, 0.6 * height
    paint = GREEN if stack_drives(status) else WHITE
    body, cabin = (
        (length, width - TYRE / 2, waist - floor),
        (length / 2, 0.85 * width, 0.4 * height),
    )
    yield _solid("body", Marker.CUBE, (0.0, 0.0, (floor + waist) / 2), body, paint)
    yield _solid("cabin", Marker.CUBE, (-length / 12, 0.0, 0.8 * height), cabin, GREY)
    steer = state.steering_angle / info.steer_ratio if info.steer_ratio else 0.0
    for x, yaw in ((-info.rear_axle, 0.0), (info.wheelbase - info.rear_axle, steer)):
        for side in (1, -1):
            at = (x, side * (width - TYRE) / 2, WHEEL / 2)
            wheel = _solid("wheels", Marker.CYLINDER, at, (WHEEL, WHEEL, TYRE), BLACK)
            wheel.pose.orientation = frames.quaternion(math.pi / 2, 0.0, yaw)
            yield wheel


def lanes(model: msgs.ModelOutput) -> Iterator[Marker]:
    """Each line is as solid as it is likely."""
    for name, curves, colour in (
        ("lines", model.lane_lines, WHITE),
        ("edges", model.road_edges, RED),
    ):
        for curve in curves:
            if curve.probability >= MIN_PROBABILITY and len(curve.x) > 1:
                line = _marker(name, Marker.LINE_STRIP, (0.15, 0.0, 0.0), colour, curve.probability)
                line.header.frame_id = frames.CAMERA_LEVEL
                line.points = points(np.column_stack((curve.x, curve.y, curve.z + LIFT)))
                yield line


def leads(report: msgs.Leads, blind: msgs.BlindSpots, info: msgs.VehicleInfo) -> Iterator[Marker]:
    length, _, height = LEAD
    for lead in report.leads:
        at = (lead.x + length / 2, lead.y, height / 2)
        yield _solid("leads", Marker.CUBE, at, LEAD, AMBER, 0.8)
        # For text, x is the width of a space and z the height.
        above = (lead.x, lead.y, height + 1.0)
        label = _solid("gaps", Marker.TEXT_VIEW_FACING, above, (0.3, 0.0, 1.0), WHITE)
        label.text = f"{lead.gap:.0f} m"
        yield label
    for side, taken in ((1, blind.left), (-1, blind.right)):
        if taken:
            at = (-info.length / 2, side * (info.width / 2 + 2.0), LIFT)
            yield _solid("blind_spots", Marker.CUBE, at, (2 * length, 2.5, LIFT), AMBER, 0.4)


def radar(scan: msgs.RadarTracks) -> Iterator[Marker]:
    for track in scan.tracks:
        yield _solid("tracks", Marker.SPHERE, (track.x, track.y, 0.5), (0.7, 0.7, 0.7), BLUE)


def roads(graph: msgs.RoadGraph) -> Iterator[Marker]:
    """Two triangles for each edge, as one marker."""
    start, end = graph.in_position.reshape(-1, 3), graph.out_position.reshape(-1, 3)
    if not len(start):
        return
    heading = np.arctan2(end[:, 1] - start[:, 1], end[:, 0] - start[:, 0])
    left = np.column_stack((-np.sin(heading), np.cos(heading), np.zeros(len(heading))))
    near, far = left * graph.in_radius[:, None], left * graph.out_radius[:, None]
    corners = (start + near, start - near, end - far, start + near, end - far, end + far)
    surface = _marker("roads", Marker.TRIANGLE_LIST, (1.0, 1.0, 1.0), TARMAC)
    surface.header.frame_id = frames.MAP
    surface.points = points(np.stack(corners, axis=1).reshape(-1, 3) - (0.0, 0.0, LIFT))
    yield surface


def points(rows: Floats) -> list[msgs.Point]:
    return [msgs.Point(*row) for row in rows.tolist()]


def _marker(name: str, kind: int, size: Triple, colour: Triple, alpha: float = 1.0) -> Marker:
    # Locked to its frame, it moves with the car between messages and never waits for a transform.
    return Marker(
        msgs.Header(frame_id=frames.BASE),
        ns=name,
        type=kind,
        scale=msgs.Vector3(*size),
        color=msgs.ColorRGBA(*colour, alpha),
        frame_locked=True,
    )


def _solid(
    name: str, kind: int, at: Triple, size: Triple, colour: Triple, alpha: float = 1.0
) -> Marker:
    marker = _marker(name, kind, size, colour, alpha)
    marker.pose.position = msgs.Point(*at)
    return marker
