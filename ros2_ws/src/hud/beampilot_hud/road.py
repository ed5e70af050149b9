"""What lies on the road, in perspective: lane lines, road edges, the path, radar and the lead."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.camera import Lens, Mount, project
from beampilot_core.numeric import clamp, ramp
from beampilot_hud import icons, palette
from beampilot_hud.canvas import Box, Canvas, Paint
from beampilot_hud.palette import Colour

NEAREST, FARTHEST = 1.5, 80.0  # m: from the viewer, and from the lens
LINE_WIDTH, EDGE_WIDTH, PATH_WIDTH = 0.08, 0.08, 1.7  # m
CAR_WIDTH, CAR_HEIGHT = 1.8, 1.5  # m; no sensor reports the lead's size
SURE_EDGE, UNSURE_EDGE = 0.3, 1.5  # m, the uncertainty of a road edge 15 m ahead
FAINT = 0.05  # the least opacity that is worth drawing
MAX_TRACKS = 16
_SLOPE_OVER = 5.0  # m
_STEPS = np.linspace(0.0, 1.0, 40)


@dataclass(frozen=True)
class LeadMark:
    x: float  # m from the lens to the middle of its rear
    y: float
    title: str
    detail: str = ""
    colour: Colour = palette.WHITE


@dataclass(frozen=True)
class Scene:
    """What belongs on one picture, in the level frame of the car's camera."""

    lens: Lens
    mount: Mount
    model: msgs.ModelOutput | None = None
    path: msgs.Curve | None = None
    path_colour: Colour = palette.BLUE
    lead: LeadMark | None = None
    tracks: Sequence[tuple[float, float]] = ()  # the radar's, nearest first
    reach: float = FARTHEST  # m along the path, at which it is cut off
    viewer: tuple[float, float, float] = (0.0, 0.0, 0.0)  # where `lens` is, if not at the camera

    def road_level(self, x: Floats) -> Floats:
        """Return the road's z at each distance. Plans and leads are flat, but roads are not."""
        lines = self.model.lane_lines[self.model.LEFT : self.model.RIGHT + 1] if self.model else []
        if len(lines) < 2 or not all(len(line.x) for line in lines):
            return np.full(x.shape, -self.mount.height)
        left, right = lines
        levels: Floats = (np.interp(x, left.x, left.z) + np.interp(x, right.x, right.z)) / 2
        return levels

    def place(self, points: Floats, canvas: Canvas) -> Floats:
        """Return where on the canvas points lie; NaN for those behind the viewer."""
        flat = (points - self.viewer).reshape(-1, 3)
        placed = project(flat, self.lens, self.mount) / canvas.scale
        return placed.reshape(*points.shape[:-1], 2)


def draw_road(canvas: Canvas, scene: Scene) -> None:
    rear = lead_box(canvas, scene)
    draw_markings(canvas, scene, rear)
    draw_targets(canvas, scene, rear)


def draw_markings(canvas: Canvas, scene: Scene, rear: Box | None = None) -> None:
    """Draw the path and the lines. The lead's `rear` hides the road beyond it."""
    strips = _path_strip(scene, scene.path) if scene.path else []
    if scene.model:
        strips += _line_strips(scene, scene.model)
    if strips:
        outlines, paints = zip(*strips, strict=True)
        canvas.glaze(scene.place(np.array(outlines).transpose(0, 2, 1), canvas), paints, rear)


def draw_targets(canvas: Canvas, scene: Scene, rear: Box | None) -> None:
    """Mark the radar's tracks, and the lead, whose `lead_box` is `rear`."""
    if scene.tracks:
        x, y = np.array(scene.tracks[:MAX_TRACKS]).T
        feet = scene.place(np.array([x, y, scene.road_level(x)]).T, canvas)
        sizes = (0.7 * scene.lens.fx / canvas.scale / (x - scene.viewer[0]).clip(1)).clip(9, 20)
        left, top, width, height = rear or (0, 0, 0, 0)
        for (u, v), size in zip(feet.tolist(), sizes.round().tolist(), strict=True):
            hidden = left < u < left + width and top < v < top + height
            if 0 < u < canvas.width and 0 < v < canvas.height and not hidden:  # false for NaN
                canvas.icon(icons.RADAR, u, v + size / 3, size, palette.BLUE)
    if scene.lead and rear:
        _draw_lead(canvas, scene.lead, rear)


def lead_box(canvas: Canvas, scene: Scene) -> Box | None:
    """Return the box around the lead's rear, if that is in front of the viewer."""
    if (lead := scene.lead) is None or lead.x - scene.viewer[0] < NEAREST:
        return None
    (ground,) = scene.road_level(np.array([lead.x])).tolist()
    x, left, right = lead.x, lead.y + CAR_WIDTH / 2, lead.y - CAR_WIDTH / 2
    placed = scene.place(np.array([(x, left, ground + CAR_HEIGHT), (x, right, ground)]), canvas)
    left, top, right, bottom = placed.ravel().tolist()
    in_sight = right > 0 and left < canvas.width and 0 < right - left < 2 * canvas.width
    return (left, top, right - left, bottom - top) if in_sight else None


Strip = tuple[Sequence[Floats], Paint]  # x, y and z: out along its left side, back along its right


def _path_strip(scene: Scene, path: msgs.Curve) -> list[Strip]:
    """It goes by its own length, because in a town it turns corners."""
    opacity = 0.44 * ramp(path.probability, 0.1, 0.5)
    if len(path.x) < 2 or opacity < FAINT:
        return []
    points = path.x + 1j * path.y.astype(np.float64)
    lengths = np.concatenate([[0.0], abs(points[1:] - points[:-1]).cumsum()])
    start = max(max(scene.viewer[0] + NEAREST, 0.0) - float(path.x[0]), 0.0)
    end = min(float(lengths[-1]), scene.reach, FARTHEST)
    if scene.lead:
        end = min(end, abs(complex(scene.lead.x, scene.lead.y) - complex(points[0])))
    if end <= start + 0.1:
        return []
    along = start + (end - start) * _STEPS**2
    middle = np.interp(along, lengths, points)
    way = np.interp(along + 1.0, lengths, points) - np.interp(along - 1.0, lengths, points)
    side = 0.5j * PATH_WIDTH * way / (abs(way) + 1e-9)
    outline = np.concatenate([middle + side, (middle - side)[::-1]])
    x, y = outline.real, outline.imag
    return [((x, y, scene.road_level(x)), Paint(scene.path_colour, opacity))]


def _line_strips(scene: Scene, model: msgs.ModelOutput) -> list[Strip]:
    lines = [
        (edge, EDGE_WIDTH, Paint(palette.CORAL, 0.75 * _sureness(edge)))
        for edge in model.road_edges
    ]
    lines += [
        (line, LINE_WIDTH, Paint(palette.LANE, 0.75 * line.probability))
        for line in model.lane_lines
    ]
    # The points crowd toward the viewer, where a metre covers the most pixels.
    behind = scene.viewer[0]
    out = behind + NEAREST * ((FARTHEST - behind) / NEAREST) ** _STEPS
    along, sides = np.concatenate([out, out[::-1]]), np.repeat([0.5, -0.5], len(out))
    strips: list[Strip] = []
    for line, width, paint in lines:
        if paint.opacity > FAINT and len(line.x):
            x, y, z = resampled(line, along)
            strips.append(((x, y + width * sides, z), paint))
    return strips


def resampled(line: msgs.Curve, distances: Floats) -> tuple[Floats, Floats, Floats]:
    """Return a line's x, y and z at those distances. Behind its start it runs straight on."""
    # Past a hairpin a curve comes back, and is no longer a function of x.
    end = int(line.x.argmax()) + 1
    known, x = line.x[:end], np.minimum(distances, line.x[end - 1])
    y, z = np.interp(x, known, line.y[:end]), np.interp(x, known, line.z[:end])
    if x[0] < known[0]:
        slope = (np.interp(known[0] + _SLOPE_OVER, known, line.y[:end]) - line.y[0]) / _SLOPE_OVER
        y += slope * np.minimum(x - known[0], 0.0)
    return x, y, z


def _sureness(edge: msgs.Curve) -> float:
    if not len(edge.std):
        return 0.0
    return ramp(float(np.interp(15.0, edge.x, edge.std)), UNSURE_EDGE, SURE_EDGE)


def _draw_lead(canvas: Canvas, lead: LeadMark, rear: Box) -> None:
    """Put a bar under the lead, and a label above it."""
    left, roof, width, height = rear
    middle, bar = left + width / 2, 2 * round(min(width, 160) / 2) + 6
    canvas.panel((middle - bar / 2, roof + height + 2, bar, 3.5), lead.colour, 1.0)

    title_width = canvas.text_width(lead.title, 15, bold=True)
    detail_width = canvas.text_width(lead.detail, 12.5) + 7 if lead.detail else 0.0
    width = 4 * ((title_width + detail_width) // 4) + 22
    x = clamp(middle - width / 2, 4.0, canvas.width - width - 4)
    y = clamp(roof - 17, 16.0, canvas.height - 16)
    canvas.panel((x, y - 11, width, 22))
    canvas.text(lead.title, x + 10, y, 15, lead.colour, bold=True)
    canvas.text(lead.detail, x + 17 + title_width, y + 0.5, 12.5, palette.MUTED)
