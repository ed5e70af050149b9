"""What stands in for a camera's picture: our car from behind, on the road that the stack knows."""

import functools
import math

import numpy as np

from beampilot_core import frames, msgs
from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens, Mount
from beampilot_hud import palette
from beampilot_hud.canvas import Canvas
from beampilot_hud.road import FARTHEST, Scene, resampled
from beampilot_hud.streets import Streets

BEHIND, ABOVE, PITCH = 17.0, 5.2, math.radians(7.0)  # the viewer: m from the lens, and the road
USUAL_CAR = (4.6, 1.8, 1.45)  # m: length, width and height
MAX_VEHICLES, MAX_STREETS = 10, 96
_STREET_REACH = 60.0  # m around a point that far ahead
_CUT = 6.0  # m ahead of the viewer, which is below the picture's lower edge

# A car is a body and a cabin. Each is a box's corners: the underside, then the top, in turn from
# the rear left. Units are the car's length, width and height.
_RING = ((-1, 1), (1, 1), (1, -1), (-1, -1))
_BODY, _CABIN = (
    np.array(
        [(x + u * length / 2, v * width / 2, z) for x, length, width, z in ends for u, v in _RING]
    )
    for ends in (
        ((0.0, 1.0, 1.0, 0.14), (0.0, 0.97, 0.97, 0.6)),
        ((-0.04, 0.62, 0.86, 0.6), (-0.06, 0.36, 0.7, 1.0)),
    )
)
_SIDES, _TOP = np.array([(0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7)]), [[4, 5, 6, 7]]
_SHADOW = [[(0.53 * u, 0.54 * v, 0.0) for u, v in _RING]]
_LAMPS = [[(-0.5, y + 0.11 * v, 0.48 + 0.04 * u) for u, v in _RING] for y in (-0.34, 0.34)]
_FACES = np.concatenate([_SHADOW, _BODY[_SIDES], _BODY[_TOP], _LAMPS, _CABIN[_SIDES], _CABIN[_TOP]])
# A face's colour is its share of the car's paint, plus a colour of its own.
_PAINTED = np.array([0.0, 0.6, 0.68, 0.6, 0.74, 0.92, *[0.0] * 6, 1.0])[:, None]
_OWN = np.array(
    [palette.INK, *[(0, 0, 0)] * 5, *[palette.RED] * 2, *[palette.GLASS] * 4, (0, 0, 0)]
)


def chase_view(width: int, height: int, mount: Mount) -> tuple[Pixels, Scene]:
    """Return an empty sky and ground, and the scene that fits them."""
    focal = 1.35 * min(height, 0.75 * width)
    middle = max((height - 1) / 2, height - 0.42 * focal)  # a tall picture gets more sky
    lens = Lens(width, height, focal, focal, (width - 1) / 2, middle)
    viewer = (-BEHIND, 0.0, ABOVE - mount.height)
    return _backdrop(lens).copy(), Scene(lens, Mount(mount.height, PITCH), viewer=viewer)


def draw_carriageway(canvas: Canvas, scene: Scene, model: msgs.ModelOutput) -> None:
    """Fill the road between the edges that the model sees."""
    if len(model.road_edges) == 2 and all(len(edge.x) for edge in model.road_edges):
        x = np.geomspace(_CUT, FARTHEST + BEHIND, 32) - BEHIND
        left, right = (np.array(resampled(edge, x)).T for edge in model.road_edges)
        outline = np.concatenate([left, right[::-1]])[None]
        canvas.solids(scene.place(outline, canvas), [palette.ASPHALT])


def draw_streets(
    canvas: Canvas, scene: Scene, streets: Streets, pose: msgs.Pose, forward: float
) -> None:
    """Lay the map's streets flat around a car whose lens is `forward` of its `pose`."""
    yaw = frames.angles(pose.orientation)[2]
    heading = complex(math.cos(yaw), math.sin(yaw))
    lens = complex(pose.position.x, pose.position.y) + forward * heading
    middle = lens + (_STREET_REACH - BEHIND) * heading
    ends, radii = streets.around(middle.real, middle.imag, _STREET_REACH)
    flat = (ends[..., 0] + 1j * ends[..., 1] - lens) / heading
    order = abs(flat).min(axis=1).argsort()
    order = order[flat[order].real.max(axis=1) > -BEHIND][:MAX_STREETS]
    start, end = flat[order].T
    # Each reaches a little past its ends, which closes the gaps in bends and junctions.
    way = radii[order] * (end - start) / (abs(end - start) + 1e-9)
    start, end = start - 0.4 * way, end + 0.4 * way
    corners = _cut(np.array([start + 1j * way, end + 1j * way, end - 1j * way, start - 1j * way]).T)
    points = np.stack([corners.real, corners.imag, np.full(corners.shape, -scene.mount.height)], -1)
    canvas.solids(scene.place(points, canvas), [palette.ASPHALT] * len(points))


def draw_vehicles(
    canvas: Canvas,
    scene: Scene,
    forward: float,
    ours: msgs.VehicleInfo | None,
    nearby: msgs.NearbyVehicles | None,
) -> None:
    """Draw our car, and the vehicles `nearby` or else the lead."""
    rows: list[tuple[float, ...]] = []  # x, y, yaw, length, width and height
    if nearby:
        rows = [(b.x - forward, b.y, b.yaw, b.length, b.width, b.height) for b in nearby.vehicles]
    elif scene.lead:
        rows = [(scene.lead.x + USUAL_CAR[0] / 2, scene.lead.y, 0.0, *USUAL_CAR)]
    seen = (row for row in rows if row[0] + BEHIND > max(_CUT + row[3] / 2, abs(row[1])))
    near = sorted(seen, key=lambda row: math.hypot(row[0], row[1]))[:MAX_VEHICLES]
    size = (ours.length, ours.width, ours.height or USUAL_CAR[2]) if ours else USUAL_CAR
    rows = [*near, (-forward, 0.0, 0.0, *size)]
    boxes = np.array(rows)
    order = (-np.hypot(boxes[:, 0] + BEHIND, boxes[:, 1])).argsort()  # the nearest is drawn last
    x, y, yaw = boxes[order, :3, None].transpose(1, 0, 2)
    sized = _FACES.reshape(-1, 3) * boxes[order, None, 3:]
    flat = (sized[..., 0] + 1j * sized[..., 1]) * np.exp(1j * yaw) + x + 1j * y
    points = np.stack([flat.real, flat.imag, sized[..., 2] + scene.road_level(x)], -1)
    faces = scene.place(points, canvas).reshape(len(boxes), -1, 4, 2)
    one, other = faces[:, :, 2] - faces[:, :, 0], faces[:, :, 3] - faces[:, :, 1]
    facing = one[..., 0] * other[..., 1] > one[..., 1] * other[..., 0]
    paint = np.where((order == len(near))[:, None, None], palette.WHITE, palette.VEHICLE)
    colours = paint * _PAINTED + _OWN
    canvas.solids(faces[facing], colours[facing].tolist())


def _cut(corners: Floats) -> Floats:
    """Cut polygons off just ahead of the viewer. Each side gives both its ends, as x + iy."""
    limit, after = _CUT - BEHIND, np.roll(corners, -1, axis=1)
    span = after.real - corners.real
    share = ((limit - corners.real) / np.where(span == 0, 1.0, span)).clip(0, 1)
    crossing = (limit + 1j * (corners + share * (after - corners)).imag)[..., None]
    ends = np.stack([corners, after], -1)
    return np.where(ends.real < limit, crossing, ends).reshape(-1, 2 * corners.shape[1])


@functools.lru_cache(maxsize=1)
def _backdrop(lens: Lens) -> Pixels:
    stops = lens.cy + lens.fy * (np.array([-0.25, 0.0, 0.07]) - math.tan(PITCH))
    shades = np.array([palette.SKY, palette.HORIZON, palette.GROUND]).T
    column = np.stack([np.interp(np.arange(lens.height), stops, each) for each in shades], axis=-1)
    return np.repeat(column.round().astype(np.uint8)[:, None], lens.width, axis=1)
