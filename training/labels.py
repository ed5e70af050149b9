"""What the model should say about a scene.

Everything is in comma's axes (x forward, y right, z down), scaled so that the camera is `HEIGHT`
above the road, or in pixels of the wide view. NaN stands for what is absent or out of view.
"""

import math

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_core.warp import WIDE_VIEW
from beampilot_perception.heads import T_IDXS, X_IDXS
from beampilot_simulator.camera.paving import boundaries, markings, paved_edges
from beampilot_simulator.camera.view import View
from training.looks import is_painted
from training.scenes import Scene

HEIGHT = 1.22  # m
PLAN_SPEED = 12.0  # m/s
PLAN_ARCS = PLAN_SPEED * T_IDXS  # m along the lane's centre
TOP = 112  # the first row of the wide view that the model reads; above it is only sky
ROWS = np.arange(TOP + 1.5, WIDE_VIEW.height, 4.0)  # where each curve is looked for
WAYPOINT_ARCS = np.array([10.0, 18.0, 28.0, 40.0, 54.0, 70.0, 90.0, 115.0])  # m
CURVES = 6  # the four lane lines from left to right, then the left and the right edge
MAX_VEHICLES = 8

LABELS = np.dtype(
    [
        ("road", np.float32),  # 0 if the picture shows none
        ("painted", np.float32, 4),
        ("curves", np.float32, (CURVES, len(X_IDXS), 2)),  # y and z
        ("plan", np.float32, (len(PLAN_ARCS), 4)),  # x, y, z and yaw
        ("horizon", np.float32),  # the row to which the road under the car would vanish
        ("columns", np.float32, (CURVES, len(ROWS))),
        ("waypoints", np.float32, (len(WAYPOINT_ARCS), 2)),
        # The column and row of each one's foot, its x and y, its width in pixels, and 1 if it is
        # in our lane.
        ("vehicles", np.float32, (MAX_VEHICLES, 6)),
    ]
)

_ARCS = np.geomspace(6.0, 216.0, 130) - 8.0  # m, where curves are sampled
_STEEPEST = math.radians(70)  # a curve that turns further than this stops being y(x)
_ROW_REACH = 110.0  # m
_VEHICLE_REACH = 130.0  # true metres
_INTRUSION = 0.4  # true metres of our lane that a vehicle must cover to be in it


def label(scene: Scene) -> NDArray[np.void]:
    labels = blank()
    labels["road"] = 1.0
    layout, scale = scene.road.layout, HEIGHT / scene.height
    lines, stripes = boundaries(layout), markings(layout, scene.look.paving)
    indices = scene.lane + np.array([2, 1, 0, -1])[:: 1 if layout.keep == "right" else -1]
    exists = (indices >= 0) & (indices < len(lines))
    labels["painted"] = [e and is_painted(stripes[i]) for e, i in zip(exists, indices, strict=True)]
    right, left = paved_edges(layout, scene.look.paving)
    offsets = np.array([*(indices - 0.5) * layout.lane_step, left, right])
    stations = scene.station + _ARCS / scale
    curves = _seen(scene, scene.road.points(stations, offsets[:, None]))
    for index in np.flatnonzero([*exists, True, True]):
        labels["curves"][index], labels["columns"][index] = _curve(curves[index])

    centre = _seen(scene, scene.road.points(stations, scene.lane * layout.lane_step))
    steps = np.diff(centre, axis=0)
    arcs = np.concatenate([[0.0], np.cumsum(np.linalg.norm(steps, axis=1))])
    arcs -= np.interp(0.0, centre[:20, 0], arcs[:20])
    yaw = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
    labels["plan"][:, :3] = _sampled(centre, arcs, PLAN_ARCS)
    labels["plan"][:, 3] = np.interp(PLAN_ARCS, (arcs[1:] + arcs[:-1]) / 2, yaw)
    waypoints = _pixels(_sampled(centre, arcs, WAYPOINT_ARCS))
    labels["waypoints"] = np.where(_inside(waypoints)[:, None], waypoints, np.nan)

    view = View(scene.road, WIDE_VIEW, scene.position, scene.axes, scene.station)
    forward, _, up = view.normals[3] @ scene.axes
    labels["horizon"] = WIDE_VIEW.cy + WIDE_VIEW.fy * forward / up
    for slot, vehicle in enumerate(_vehicles(scene, view)):
        labels["vehicles"][slot] = vehicle
    return labels


def blank() -> NDArray[np.void]:
    """Return the labels of a picture that shows no road."""
    labels = np.full((), np.nan, LABELS)
    labels["road"] = labels["painted"] = 0.0
    return labels


def _vehicles(scene: Scene, view: View) -> list[tuple[float, ...]]:
    """Return the vehicles that can be seen, nearest first, by the end that faces us."""
    layout, scale = scene.road.layout, HEIGHT / scene.height
    reach = min(_VEHICLE_REACH, 0.7 * scene.look.air.visibility)
    found: list[tuple[float, ...]] = []
    covered: list[tuple[float, float, float]] = []  # left, right and top, in pixels
    for body in sorted(scene.vehicles, key=lambda body: body.station - body.length / 2):
        station = body.station - body.length / 2
        end = scene.road.points(np.array(station), body.offset)
        x, y, _ = point = _seen(scene, end)
        if x < 0.5 or station - scene.station > reach or view.sunk(end[None])[0] > body.height / 2:
            continue
        (u, v), magnified = _pixels(point), scale * WIDE_VIEW.fx / x
        half = body.width * magnified / 2
        hidden = any(
            left < u - half / 2 and u + half / 2 < right and top < v for left, right, top in covered
        )
        covered.append((u - half, u + half, v - body.height * magnified))
        # Close up, the foot of a vehicle is below the picture and its middle may be beside it.
        if not hidden and abs(u - WIDE_VIEW.cx) < WIDE_VIEW.cx + half / 2:
            u, v = np.clip((u, v), (0, TOP), (WIDE_VIEW.width - 1, WIDE_VIEW.height - 1))
            aside = abs(body.offset - scene.lane * layout.lane_step)
            in_lane = aside < (layout.lane_width + body.width) / 2 - _INTRUSION
            found.append((u, v, x, y, 2 * half, in_lane))
    return found


def _curve(points: Floats) -> tuple[Floats, Floats]:
    """Return a curve's y and z at each of `X_IDXS`, and its column in each of `ROWS`."""
    steps = np.diff(points, axis=0)
    turned = np.abs(np.arctan2(steps[:, 1], steps[:, 0])) > _STEEPEST
    count = max(int(np.argmax(np.append(turned, True))), 1)
    points = points[: count + 1]
    # It goes on along its last tangent, so that the error there, and so the spread, is large.
    onwards = points[-1] + steps[count - 1] * (1, 1, 0) * 400 / np.linalg.norm(steps[count - 1])
    whole = np.vstack([points, onwards])
    columns = np.full(len(ROWS), np.nan)
    u, v = _pixels(points[(points[:, 0] > 2.0) & (points[:, 0] < _ROW_REACH)]).T
    rising = np.logical_and.accumulate(np.diff(v, prepend=np.inf) < 0)  # up to the first crest
    if rising.any():
        # A straight line stays straight in the picture, so interpolating there is exact.
        columns = np.interp(ROWS, v[rising][::-1], u[rising][::-1], np.nan, np.nan)
        columns[(columns < 0) | (columns > WIDE_VIEW.width - 1)] = np.nan
    return _sampled(whole[:, 1:], whole[:, 0], X_IDXS), columns


def _seen(scene: Scene, points: Floats) -> Floats:
    scales = np.array([1, -1, -1]) * HEIGHT / scene.height
    return np.asarray((points - scene.position) @ scene.axes * scales)


def _pixels(points: Floats) -> Floats:
    ahead = np.maximum(points[..., :1], 0.1)
    return points[..., 1:] / ahead * WIDE_VIEW.fx + (WIDE_VIEW.cx, WIDE_VIEW.cy)


def _inside(pixels: Floats) -> NDArray[np.bool_]:
    u, v = pixels.T
    return np.asarray((u > 0) & (u < WIDE_VIEW.width - 1) & (v > TOP) & (v < WIDE_VIEW.height - 1))


def _sampled(values: Floats, along: Floats, at: Floats) -> Floats:
    return np.column_stack([np.interp(at, along, column) for column in values.T])
