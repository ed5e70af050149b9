"""A town's ground in the picture: land, footways, asphalt, paint and kerbs."""

import itertools
import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.chance import noise
from beampilot_simulator.camera.drawing import fill_each, fixed
from beampilot_simulator.camera.ground import Shadows, below, light_up, ray_grid, reached
from beampilot_simulator.camera.look import Look, scaled
from beampilot_simulator.camera.paving import SUPERSAMPLING
from beampilot_simulator.camera.texture import NEUTRAL, sample, widened
from beampilot_simulator.camera.view import REACH, Viewpoint
from beampilot_simulator.solids import between
from beampilot_simulator.town.camera.index import Index
from beampilot_simulator.town.camera.skyline import Skyline
from beampilot_simulator.town.line import Line
from beampilot_simulator.town.maps import TownMap
from beampilot_simulator.town.network import Network

FOOTWAY, KERB_FACE, UNDERSIDE = (150, 154, 158), (182, 186, 188), (74, 76, 78)
LINE, DASH, PERIOD, STOP_LINE = 0.12, 3.0, 9.0, 0.45  # m
_PAINT_REACH = 110.0  # m; further paint is far thinner than a pixel
_OTHER_LEVEL = 4.0  # m below the lens, from where ground may lie under ours
_STANDING = 6.0  # m; ground does not hide what reaches this far over it
_TEXEL, _GRAIN_REACH = 0.04, 22.0  # m
_GRAIN = (512, 1024)  # texels
_GRAIN_BORDER = 640  # texels repeated around it, since OpenCV wraps at a quarter of the speed
# In the order in which they are drawn.
_LAYERS = _LAND, _PAVING, _PAINT, _FOOTWAYS, _KERBS, _OVERHEAD = range(6)


class Streets:
    def __init__(self, town_map: TownMap, lens: Lens, look: Look, atmosphere: Atmosphere) -> None:
        land, soak = town_map.landscape, 1 - 0.25 * look.air.rain
        self._atmosphere, self._hilly = atmosphere, np.ptp(land.paving[..., 2]) > 1.0
        paint = np.concatenate(list(_paint(town_map.network)))
        grass = land.land if self._hilly else land.land[:0]  # or else the canvas's colour will do
        layers = grass, land.paving, paint, land.footways, land.kerbs
        self._layers = np.repeat(_LAYERS[:_OVERHEAD], [len(layer) for layer in layers])
        # A triangle has its last corner twice.
        self._polygons = polygons = np.concatenate([layer[:, (0, 1, 2, -1)] for layer in layers])
        self._tops = polygons[..., 2].max(axis=1)
        normals = np.cross(polygons[:, 1] - polygons[:, 0], polygons[:, 2] - polygons[:, 0])
        self._ups = normals * normals[:, 2:]  # zero for what stands upright, and has no underside
        self._planes = (self._ups * polygons[:, 0]).sum(axis=1)
        middles = polygons.mean(axis=1)
        radii = np.linalg.norm(polygons - middles[:, None], axis=2).max(axis=1)
        thin = np.isin(self._layers, (_PAINT, _KERBS))
        self._index = Index(middles, radii, np.where(thin, _PAINT_REACH, REACH), lens)

        asphalt, line = scaled(look.paving.colour, soak), look.paving.lane_line[0].colour
        colours = look.roadside.land, asphalt, line, scaled(FOOTWAY, soak), KERB_FACE, UNDERSIDE
        self._colours = (atmosphere.tint * colours).clip(0, 255).round().tolist()
        self._grass = np.full((1, lens.width * SUPERSAMPLING, 3), self._colours[_LAND], np.uint8)
        self._rays = ray_grid(lens)
        grain = cv2.convertScaleAbs(
            1 + noise(*_GRAIN, 1, 64, 0.85) * look.paving.grain, alpha=NEUTRAL
        )
        self._grain = np.pad(np.asarray(grain, np.uint8), _GRAIN_BORDER, "wrap")

    def draw(
        self,
        picture: Pixels,
        view: Viewpoint,
        height: float,
        shadows: Sequence[Shadows],
        skyline: Skyline,
    ) -> Floats | None:
        """Cover the picture below the land's edge, from a lens that is `height` above the road.

        On a hilly map return, for each pixel, the distance beyond which the ground hides things.
        """
        rows, columns = picture.shape[:2]
        polygons, layers = self._in_sight(view, skyline)
        left, right = view.horizon(np.array([-1.0, columns])).tolist()
        land = np.array([[(-1, left), (columns, right), (columns, rows), (-1, rows)]])
        if self._hilly:
            raised = polygons[polygons[..., 2].max(axis=1) > view.position[2]]
            land = np.concatenate([land.repeat(2, axis=1), view.project(raised)])
        top = min(max(math.floor(land[..., 1].min()), 0), rows - 1)

        with below(picture, view, top, fixed(land - (0, top))) as ground:
            canvas = self._grass.repeat(len(ground) * SUPERSAMPLING, axis=0)
            outlines = view.outlines(polygons, SUPERSAMPLING, SUPERSAMPLING, top)
            fill_each(canvas, outlines, [self._colours[layer] for layer in layers.tolist()])
            cv2.resize(canvas, ground.shape[1::-1], ground, interpolation=cv2.INTER_AREA)
            # Light, haze and grain are laid on the plane that the car stands on.
            points = reached(self._rays[top:], self._rays[top:, :, 2] / -height)
            pattern = self._pattern(view, points, columns // 2)
            light_up(ground, self._atmosphere, view, points, pattern, shadows)
        return _distances(view, polygons) if self._hilly else None

    def _in_sight(self, view: Viewpoint, skyline: Skyline) -> tuple[Floats, NDArray[np.intp]]:
        """Return the polygons that show, in the order to draw them, and the layer of each."""
        seen = self._index.in_sight(view)
        seen = seen[~skyline.hides(self._polygons.take(seen, axis=0))]
        layers = self._layers[seen]
        if self._hilly:
            eye = view.position[2]
            under = self._ups[seen] @ view.position - self._planes[seen] < -1e-6
            overhead = under & (layers == _PAVING) & (self._polygons[seen, 0, 2] > eye + 2)
            layers[overhead] = _OVERHEAD
            order = np.lexsort((layers, self._tops[seen] >= eye - _OTHER_LEVEL))
            order = order[(overhead | ~under)[order]]
            seen, layers = seen[order], layers[order]
        polygons, left = view.clipped(self._polygons.take(seen, axis=0), 2.0)
        return polygons, layers[left]

    def _pattern(self, view: Viewpoint, points: Floats, width: int) -> Pixels:
        """Return grain that stays in its place, and fades before it would flicker."""
        pattern = np.full((len(points), width), NEUTRAL, np.uint8)
        fading = 1 - points[:, points.shape[1] // 2, :1] / _GRAIN_REACH
        first = int((fading > 0).argmax())
        origin = view.position[:2] / _TEXEL % _GRAIN[::-1] + _GRAIN_BORDER
        to_texels = np.column_stack([view.orientation[:2] / _TEXEL, origin])
        texels = np.asarray(cv2.transform(points[first:], to_texels))
        sample(self._grain, widened(texels, width), pattern[first:])
        grain = (pattern - np.float32(NEUTRAL)) * np.maximum(fading, 0)
        return np.asarray(cv2.convertScaleAbs(grain, beta=NEUTRAL), np.uint8)


def _distances(view: Viewpoint, polygons: Floats) -> Floats:
    """Return a picture of how far off the far corner of the nearest polygon is."""
    picture = np.full((view.lens.height, view.lens.width), np.inf, np.float32)
    distances = np.linalg.norm(polygons - view.position, axis=2).max(axis=1) + _STANDING
    order = (-distances).argsort(kind="stable")
    fill_each(picture, view.outlines(polygons[order]), distances[order, None].tolist())
    return picture


def _paint(network: Network) -> Iterator[Floats]:
    """Return the markings as quadrilaterals."""
    inward = -1 if network.keep_left else 1

    def solid(line: Line, offset: float) -> Floats:
        return between(line.beside(offset - LINE / 2), line.beside(offset + LINE / 2))

    for street in network.streets.values():
        kerb, middle = street.lanes[0], street.lanes[-1]
        yield solid(kerb.line, -inward * kerb.width / 2)
        yield solid(middle.line, inward * (middle.width / 2 - LINE))
        for lane, _ in itertools.pairwise(street.lanes):
            border = Line(lane.line.beside(inward * lane.width / 2))
            starts = np.arange(1.0, border.length - DASH, PERIOD)
            yield _strokes(border, starts, starts + DASH, LINE)
        for lane in street.lanes:
            links = network.exits[lane.id]
            if any(link.light or (link.sign and not link.u_turn) for link in links):
                bold = any(link.light or link.sign == TrafficSignal.STOP_SIGN for link in links)
                end = np.array([lane.line.length])
                yield _strokes(lane.line, end - (STOP_LINE if bold else 2 * LINE), end, lane.width)


def _strokes(line: Line, starts: Floats, ends: Floats, width: float) -> Floats:
    heading = line.headings_at((starts + ends) / 2)
    left = np.column_stack([-np.sin(heading), np.cos(heading), 0 * heading]) * width / 2
    back, front = line.at(starts), line.at(ends)
    return np.stack([back - left, front - left, front + left, back + left], axis=1)
