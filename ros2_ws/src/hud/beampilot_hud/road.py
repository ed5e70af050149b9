"""What lies on the road: lane lines, road edges, the path and the lead, in perspective."""

import functools
from dataclasses import dataclass

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens, Mount, project
from beampilot_core.numeric import clamp, ramp
from beampilot_hud import palette
from beampilot_hud.canvas import Canvas
from beampilot_hud.palette import Colour

NEAREST, FARTHEST = 1.0, 80.0  # m ahead of the lens
LINE_WIDTH, EDGE_WIDTH, PATH_WIDTH = 0.1, 0.08, 1.7  # m
CAR_WIDTH, CAR_HEIGHT = 1.8, 1.5  # m; no sensor reports the lead's size
SURE_EDGE, UNSURE_EDGE = 0.3, 1.5  # m, the uncertainty of a road edge 15 m ahead
_STEPS = np.linspace(0.0, 1.0, 36)


@dataclass(frozen=True)
class LeadMark:
    x: float  # m from the lens to the middle of its rear
    y: float
    title: str
    detail: str = ""
    colour: Colour = palette.WHITE


@dataclass(frozen=True)
class Scene:
    """What belongs on one picture, in the level frame of the camera that took it."""

    lens: Lens
    mount: Mount
    model: msgs.ModelOutput | None = None
    path: msgs.Curve | None = None
    path_colour: Colour = palette.BLUE
    lead: LeadMark | None = None

    def road_level(self, x: Floats) -> Floats:
        """Return the road's z at each distance. Plans and leads are flat, but roads are not."""
        if self.model is None or not self.model.lane_lines:
            return np.full(x.shape, -self.mount.height)
        left, right = self.model.lane_lines[self.model.LEFT : self.model.RIGHT + 1]
        levels: Floats = (np.interp(x, left.x, left.z) + np.interp(x, right.x, right.z)) / 2
        return levels


def draw_road(canvas: Canvas, scene: Scene) -> None:
    rear = _rear(canvas, scene, scene.lead) if scene.lead else None
    with canvas.sparing(*rear or (0, 0, 0, 0)):  # the lead hides the road beyond it
        if scene.path:
            _draw_path(canvas, scene, scene.path)
        if scene.model:
            _draw_lines(canvas, scene, scene.model)
    if scene.lead and rear:
        _draw_lead(canvas, scene.lead, *rear)


@functools.lru_cache(maxsize=1)
def backdrop(lens: Lens, mount: Mount) -> Pixels:
    """Return a plain sky and ground for when there is no picture. Copy it before drawing."""
    horizon = lens.cy - lens.fy * np.tan(mount.pitch)
    stops = horizon + lens.height * np.array([-0.5, 0.0, 0.12])
    shades = np.array([palette.SKY, palette.HORIZON, palette.GROUND]).T
    column = np.stack([np.interp(np.arange(lens.height), stops, each) for each in shades], axis=-1)
    return np.repeat(column.round().astype(np.uint8)[:, None], lens.width, axis=1)


def _draw_path(canvas: Canvas, scene: Scene, path: msgs.Curve) -> None:
    x, y, _ = _resample(path, min(scene.lead.x, FARTHEST) if scene.lead else FARTHEST)
    outline = _ribbon(x, y, scene.road_level(x), PATH_WIDTH)
    opacity = 0.5 * ramp(path.probability, 0.1, 0.5)
    canvas.polygon(_placed(outline, canvas, scene), scene.path_colour, opacity, fade=True)


def _draw_lines(canvas: Canvas, scene: Scene, model: msgs.ModelOutput) -> None:
    for edge in model.road_edges:
        sureness = ramp(float(np.interp(15.0, edge.x, edge.std)), UNSURE_EDGE, SURE_EDGE)
        _draw_line(canvas, scene, edge, EDGE_WIDTH, palette.CORAL, 0.7 * sureness)
    for line in model.lane_lines:
        _draw_line(canvas, scene, line, LINE_WIDTH, palette.LANE, 0.8 * line.probability)


def _draw_line(
    canvas: Canvas, scene: Scene, line: msgs.Curve, width: float, colour: Colour, opacity: float
) -> None:
    if opacity > 0.05:
        outline = _ribbon(*_resample(line, FARTHEST), width)
        canvas.polygon(_placed(outline, canvas, scene), colour, opacity)


def _rear(canvas: Canvas, scene: Scene, lead: LeadMark) -> tuple[float, float, float, float] | None:
    """Return the left, top, right and bottom of the lead's rear, if it is in front of the lens."""
    (ground,) = scene.road_level(np.array([lead.x]))
    corners = np.array([(0, CAR_WIDTH / 2, CAR_HEIGHT), (0, -CAR_WIDTH / 2, 0)])
    placed = _placed(corners + np.array([lead.x, lead.y, ground]), canvas, scene)
    left, top, right, bottom = placed.ravel().tolist()
    return (left, top, right, bottom) if np.isfinite(placed).all() else None


def _draw_lead(
    canvas: Canvas, lead: LeadMark, left: float, roof: float, right: float, foot: float
) -> None:
    """Put a bracket under the lead, and a label above it."""
    left, right, foot, middle = left - 3, right + 3, foot + 3, (left + right) / 2
    top = foot - clamp(0.25 * (right - left), 5.0, 16.0)
    outer = [(left, top), (left, foot), (right, foot), (right, top)]
    inner = [(right - 1.5, top), (right - 1.5, foot - 1.5), (left + 1.5, foot - 1.5)]
    canvas.polygon(np.array([*outer, *inner, (left + 1.5, top)]), lead.colour, 0.95)

    title_width = canvas.text_width(lead.title, 14)
    width = title_width + 20 + (canvas.text_width(lead.detail, 12) + 8 if lead.detail else 0)
    x = clamp(middle - width / 2, 4.0, canvas.width - width - 4)
    y = clamp(roof - 20, 16.0, canvas.height - 16)
    canvas.panel((x, y - 11, width, 22), radius=11)
    canvas.text(lead.title, x + 10, y, 14, lead.colour)
    canvas.text(lead.detail, x + 18 + title_width, y, 12, palette.MUTED)


def _resample(curve: msgs.Curve, farthest: float) -> tuple[Floats, Floats, Floats]:
    """Return points that crowd toward the camera, where a metre covers the most pixels."""
    # Past a hairpin a curve comes back, and is no longer a function of x.
    ahead = curve.x >= np.maximum.accumulate(curve.x)
    x, y, z = curve.x[ahead], curve.y[ahead], curve.z[ahead]
    if not len(x) or (end := min(float(x[-1]), farthest)) <= NEAREST:
        return x[:0], y[:0], z[:0]
    at = NEAREST * (end / NEAREST) ** _STEPS
    return at, np.interp(at, x, y), np.interp(at, x, z)


def _ribbon(x: Floats, y: Floats, z: Floats, width: float) -> Floats:
    """Return the outline of a strip: out along its left side, and back along its right."""
    left, right = np.array([x, y + width / 2, z]).T, np.array([x, y - width / 2, z]).T
    return np.concatenate([left, right[::-1]])


def _placed(points: Floats, canvas: Canvas, scene: Scene) -> Floats:
    return project(points, scene.lens, scene.mount) / canvas.scale
