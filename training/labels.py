"""What the model should say about a scene.

Lengths are in comma's axes (x forward, y right, z down), scaled so that the camera is `HEIGHT`
above the road. Each crop has labels in the pixels of its own view, named after it. NaN stands for
what is absent or out of view.
"""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_core.camera import Lens, rotation
from beampilot_core.warp import WIDE_VIEW
from beampilot_perception.heads import T_IDXS, X_IDXS
from beampilot_simulator.camera.paving import boundaries, markings, paved_edges
from training.crops import CROPS, CURVES, NEAR, Crop
from training.looks import is_painted
from training.scenes import Scene

HEIGHT = 1.22  # m
PLAN_SPEED = 12.0  # m/s
PLAN_ARCS = PLAN_SPEED * T_IDXS  # m along the lane's centre
MAX_VEHICLES = 14

LABELS = np.dtype(
    [
        ("road", np.float32),  # 0 if the picture shows none
        ("scale", np.float32),  # of these lengths to the true ones
        ("painted", np.float32, 4),
        ("curves", np.float32, (CURVES, len(X_IDXS), 2)),  # y and z
        ("plan", np.float32, (len(PLAN_ARCS), 4)),  # x, y, z and yaw
        ("horizon", np.float32),  # the wide view's row to which the road under the car vanishes
        *((f"{c.name}_columns", np.float32, (len(c.curves), len(c.rows))) for c in CROPS),
        # The column and row of each one, and the lane's yaw there.
        *((f"{c.name}_waypoints", np.float32, (len(c.arcs), 3)) for c in CROPS),
        # The column and row of each one's foot, its x and y, its width in pixels, 1 if it is in our
        # lane, and how many lanes it is to the right of ours.
        *((f"{c.name}_vehicles", np.float32, (MAX_VEHICLES, 7)) for c in CROPS),
    ]
)

_ARCS = np.geomspace(6.0, 216.0, 130) - 8.0  # m, where curves are sampled
_STEEPEST = math.radians(70)  # a curve that turns further than this stops being y(x)
_ROW_REACH = 120.0  # m
_VEHICLE_REACH = 145.0  # true metres
_INTRUSION = 0.4  # true metres of our lane that a vehicle must cover to be in it


def label(scene: Scene) -> NDArray[np.void]:
    """Return the labels of a scene, all of whose vehicles can be seen."""
    labels = blank()
    layout, scale = scene.road.layout, HEIGHT / scene.height
    labels["road"], labels["scale"] = 1.0, scale
    lines, stripes = boundaries(layout), markings(layout, scene.look.paving)
    indices = scene.lane + np.array([2, 1, 0, -1])[:: 1 if layout.keep == "right" else -1]
    exists = (indices >= 0) & (indices < len(lines))
    labels["painted"] = [e and is_painted(stripes[i]) for e, i in zip(exists, indices, strict=True)]
    right, left = paved_edges(scene.road, scene.look.paving)
    offsets = np.array([*(indices - 0.5) * layout.lane_step, left, right])
    stations = scene.station + _ARCS / scale
    curves = _seen(scene, scene.road.points(stations, offsets[:, None]))
    for index in np.flatnonzero([*exists, True, True]):
        points = _until_it_turns(curves[index])
        labels["curves"][index] = _curve(points)
        for crop in CROPS:
            if index in crop.curves:
                labels[f"{crop.name}_columns"][crop.curves.index(index)] = _columns(points, crop)

    centre = _seen(scene, scene.road.points(stations, scene.lane * layout.lane_step))
    steps = np.diff(centre, axis=0)
    arcs = np.concatenate([[0.0], np.cumsum(np.linalg.norm(steps, axis=1))])
    arcs -= np.interp(0.0, centre[:20, 0], arcs[:20])
    yaw = np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))
    labels["plan"][:, :3] = _sampled(centre, arcs, PLAN_ARCS)
    middles = (arcs[1:] + arcs[:-1]) / 2
    labels["plan"][:, 3] = np.interp(PLAN_ARCS, middles, yaw)
    for crop in CROPS:
        pixels = _pixels(_sampled(centre, arcs, np.array(crop.arcs)), crop.view)
        waypoints = np.column_stack([pixels, np.interp(crop.arcs, middles, yaw)])
        labels[f"{crop.name}_waypoints"] = np.where(
            _inside(pixels, crop)[:, None], waypoints, np.nan
        )
        for slot, vehicle in enumerate(_vehicles(scene, crop)[:MAX_VEHICLES]):
            labels[f"{crop.name}_vehicles"][slot] = vehicle

    place = scene.road.at(scene.station)
    forward, _, up = rotation(-place.bank, -place.grade, place.heading)[:, 2] @ scene.axes
    labels["horizon"] = WIDE_VIEW.cy + WIDE_VIEW.fy * forward / up
    return labels


def blank() -> NDArray[np.void]:
    """Return the labels of a picture that shows no road."""
    labels = np.full((), np.nan, LABELS)
    labels["road"], labels["painted"], labels["scale"] = 0.0, 0.0, 1.0
    return labels


def load(folder: Path) -> NDArray[np.void]:
    """Return a data set's labels. Its files are made whole, in zeros, before anything is drawn."""
    labels: NDArray[np.void] = np.load(folder / "labels.npy")
    if missing := (labels["scale"] == 0).sum():
        raise SystemExit(f"{folder}: {missing} of its {len(labels)} frames were never drawn")
    return labels


def _vehicles(scene: Scene, crop: Crop) -> list[tuple[float, ...]]:
    """Return the vehicles in a crop, nearest first, by the end that faces us."""
    layout, scale, lens = scene.road.layout, HEIGHT / scene.height, crop.view
    reach = min(_VEHICLE_REACH, 0.7 * scene.look.air.visibility)
    found: list[tuple[float, ...]] = []
    for body in sorted(scene.vehicles, key=lambda body: body.station - body.length / 2):
        station = body.station - body.length / 2
        x, y, _ = point = _seen(scene, scene.road.points(np.array(station), body.offset))
        if x < 0.5 or station - scene.station > reach:
            continue
        (u, v), width = _pixels(point, lens), body.width * scale * lens.fx / x
        # Close up, the foot of a vehicle is below the picture and its middle may be beside it.
        if abs(u - lens.cx) < lens.cx + width / 4 and (crop is NEAR or crop.top < v < crop.bottom):
            u, v = np.clip((u, v), (0, crop.top), (lens.width - 1, crop.bottom - 1))
            right = scene.lane * layout.lane_step - body.offset
            in_lane = abs(right) < (layout.lane_width + body.width) / 2 - _INTRUSION
            found.append((u, v, x, y, width, in_lane, right / layout.lane_width))
    return found


def _until_it_turns(points: Floats) -> Floats:
    steps = np.diff(points, axis=0)
    turned = np.abs(np.arctan2(steps[:, 1], steps[:, 0])) > _STEEPEST
    return points[: max(int(np.argmax(np.append(turned, True))), 1) + 1]


def _curve(points: Floats) -> Floats:
    """Return a curve's y and z at each of `X_IDXS`."""
    # It goes on along its last tangent, so that the error there, and so the spread, is large.
    step = points[-1] - points[-2]
    whole = np.vstack([points, points[-1] + step * (1, 1, 0) * 400 / np.linalg.norm(step)])
    return _sampled(whole[:, 1:], whole[:, 0], X_IDXS)


def _columns(points: Floats, crop: Crop) -> Floats:
    """Return a curve's column in each of a crop's rows."""
    u, v = _pixels(points[(points[:, 0] > 2.0) & (points[:, 0] < _ROW_REACH)], crop.view).T
    rising = np.logical_and.accumulate(np.diff(v, prepend=np.inf) < 0)  # up to the first crest
    if not rising.any():
        return np.full(len(crop.rows), np.nan)
    # A straight line stays straight in the picture, so interpolating there is exact.
    columns = np.interp(crop.rows, v[rising][::-1], u[rising][::-1], np.nan, np.nan)
    return np.where((columns < 0) | (columns > crop.view.width - 1), np.nan, columns)


def _seen(scene: Scene, points: Floats) -> Floats:
    scales = np.array([1, -1, -1]) * HEIGHT / scene.height
    return np.asarray((points - scene.position) @ scene.axes * scales)


def _pixels(points: Floats, lens: Lens) -> Floats:
    ahead = np.maximum(points[..., :1], 0.1)
    return points[..., 1:] / ahead * lens.fx + (lens.cx, lens.cy)


def _inside(pixels: Floats, crop: Crop) -> NDArray[np.bool_]:
    u, v = pixels.T
    return np.asarray((u > 0) & (u < crop.view.width - 1) & (v > crop.top) & (v < crop.bottom - 1))


def _sampled(values: Floats, along: Floats, at: Floats) -> Floats:
    return np.column_stack([np.interp(at, along, column) for column in values.T])
