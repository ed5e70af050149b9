"""A town's ground in the picture: land, footways, asphalt, paint and kerbs."""

import itertools
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.chance import noise
from beampilot_simulator.camera.ground import Shadows, light_up, pixel_grid
from beampilot_simulator.camera.look import Colour, Look, scaled
from beampilot_simulator.camera.paving import SUPERSAMPLING
from beampilot_simulator.camera.texture import NEUTRAL, widened
from beampilot_simulator.camera.view import REACH, SHIFT, Viewpoint, fixed, resampled
from beampilot_simulator.solids import between
from beampilot_simulator.town.line import Line
from beampilot_simulator.town.maps import TownMap
from beampilot_simulator.town.network import Network

FOOTWAY, KERB_FACE, UNDERSIDE = (150, 154, 158), (182, 186, 188), (74, 76, 78)
LINE, DASH, PERIOD, STOP_LINE = 0.12, 3.0, 9.0, 0.45  # m
_PAINT_REACH = 110.0  # m; further paint is far thinner than a pixel
_OTHER_LEVEL = 4.0  # m below the lens, from where ground may lie under ours
_STANDING = 6.0  # m; ground does not hide what reaches this far over it
_TEXEL, _GRAIN_REACH = 0.04, 22.0  # m


class Patches:
    """Convex polygons (n, corners, 3) of one colour."""

    def __init__(self, polygons: Floats, colour: Colour, reach: float = REACH) -> None:
        self._polygons, self.colour, self._reach = polygons, colour, reach
        self._middles = polygons.mean(axis=1)
        self._radii = np.linalg.norm(polygons - self._middles[:, None], axis=2).max(axis=1)

    def in_sight(self, view: Viewpoint) -> Floats:
        return self._polygons[view.frames(self._middles, self._radii, self._reach)]


class Streets:
    def __init__(self, town_map: TownMap, lens: Lens, look: Look, atmosphere: Atmosphere) -> None:
        land, soak = town_map.landscape, 1 - 0.25 * look.air.rain
        self._atmosphere, self._grass = atmosphere, look.roadside.land
        self._paving = Patches(land.paving, scaled(look.paving.colour, soak))
        paint = np.concatenate(list(_paint(town_map.network)))
        self._layers = (
            Patches(land.land, self._grass),
            self._paving,
            Patches(paint, look.paving.lane_line[0].colour, _PAINT_REACH),
            Patches(land.footways, scaled(FOOTWAY, soak)),
            Patches(land.kerbs, KERB_FACE, _PAINT_REACH),
        )
        self._hilly = np.ptp(land.paving[..., 2]) > 1.0
        self._pixels = pixel_grid(lens)
        self._grain = np.asarray(noise(512, 1024, 1, 64, 0.85) * look.paving.grain, np.float32)

    def draw(
        self, picture: Pixels, view: Viewpoint, height: float, shadows: Sequence[Shadows]
    ) -> Floats:
        """Cover the picture below the skyline, from a lens that is `height` above the road.

        Return, for each pixel, the distance beyond which a hill or a bridge hides things.
        """
        rows, columns = picture.shape[:2]
        canvas = np.empty((rows * SUPERSAMPLING, columns * SUPERSAMPLING, 3), np.uint8)
        canvas[:] = np.full((1, canvas.shape[1], 3), self._tinted(self._grass), np.uint8)
        sides = np.array([-1.0, columns])
        skyline = [*zip(sides, view.horizon(sides), strict=True), (columns, rows), (-1, rows)]
        mask = np.zeros((rows, columns), np.uint8)
        cv2.fillConvexPoly(mask, fixed(np.array(skyline)), (255,), cv2.LINE_8, SHIFT)

        seen = [(layer.colour, _from_above(view, layer.in_sight(view))) for layer in self._layers]
        overhead = self._paving.in_sight(view)
        overhead = overhead[
            (_lens_height(view, overhead) < 0) & (overhead[:, 0, 2] > view.position[2] + 2)
        ]
        floor = view.position[2] - _OTHER_LEVEL
        lower = [(colour, own[own[..., 2].max(axis=1) < floor]) for colour, own in seen]
        upper = [(colour, own[own[..., 2].max(axis=1) >= floor]) for colour, own in seen]
        drawn = []
        for colour, polygons in (*lower, *upper, (UNDERSIDE, overhead)):
            polygons, _ = view.clipped(polygons, 2.0)
            drawn.append(polygons)
            pixels, paint = view.project(polygons), self._tinted(colour)
            for outline in fixed(resampled(pixels, SUPERSAMPLING, (0, 0))):
                cv2.fillConvexPoly(canvas, outline, paint, cv2.LINE_8, SHIFT)
            for outline in fixed(pixels[polygons[..., 2].max(axis=1) > view.position[2]]):
                cv2.fillConvexPoly(mask, outline, (255,), cv2.LINE_8, SHIFT)

        top = int(mask.any(axis=1).argmax())
        ground = cv2.resize(
            canvas[top * SUPERSAMPLING :], (columns, rows - top), interpolation=cv2.INTER_AREA
        )
        # Light, haze and grain are laid on the plane that the car stands on.
        rays = self._pixels[top:] @ view.to_rays
        depths = 1 / (rays @ view.orientation[:, 2] / -height).clip(1 / REACH)
        points, depths = (rays * depths[..., None]).astype(np.float32), depths.astype(np.float32)
        pattern = self._pattern(view, points, depths, columns // 2)
        light_up(
            np.asarray(ground, np.uint8), self._atmosphere, view, points, depths, pattern, shadows
        )
        cv2.copyTo(ground, mask[top:], picture[top:])
        return _distances(view, drawn if self._hilly else [])

    def _tinted(self, colour: Colour) -> list[float]:
        tinted: list[float] = (self._atmosphere.tint * colour).clip(0, 255).tolist()
        return tinted

    def _pattern(self, view: Viewpoint, points: Floats, depths: Floats, width: int) -> Pixels:
        """Return grain that stays in its place, and fades before it would flicker."""
        origin = view.position[:2] / _TEXEL % self._grain.shape[::-1]
        texels = (points[..., :2] / _TEXEL + origin).astype(np.float32)
        x, y = widened(texels[..., 0], width), widened(texels[..., 1], width)
        grain = cv2.remap(self._grain, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        fading = (1 - depths.mean(axis=1, keepdims=True) / _GRAIN_REACH).clip(0)
        return np.asarray(cv2.convertScaleAbs(1 + grain * fading, alpha=NEUTRAL), np.uint8)


def _distances(view: Viewpoint, layers: Sequence[Floats]) -> Floats:
    """Return a picture of how far off the far corner of the nearest polygon is."""
    picture = np.full((view.lens.height, view.lens.width), np.inf, np.float32)
    polygons = [
        pair
        for layer in layers
        for pair in zip(
            np.linalg.norm(layer - view.position, axis=2).max(axis=1).tolist(),
            fixed(view.project(layer)),
            strict=True,
        )
    ]
    for distance, outline in sorted(polygons, key=lambda pair: -pair[0]):
        cv2.fillConvexPoly(picture, outline, (distance + _STANDING,), cv2.LINE_8, SHIFT)
    return picture


def _lens_height(view: Viewpoint, polygons: Floats) -> Floats:
    """Return a number that is positive where the lens is above a polygon's plane."""
    normals = np.cross(polygons[:, 1] - polygons[:, 0], polygons[:, 2] - polygons[:, 0])
    return np.asarray(((view.position - polygons[:, 0]) * normals).sum(axis=1) * normals[:, 2])


def _from_above(view: Viewpoint, polygons: Floats) -> Floats:
    return polygons[_lens_height(view, polygons) > -1e-6]  # which keeps what stands upright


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
