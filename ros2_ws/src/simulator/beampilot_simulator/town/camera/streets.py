"""A town's ground in the picture: land, footways, asphalt, paint and kerbs."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.ground import Shadows
from beampilot_simulator.camera.look import Look, scaled
from beampilot_simulator.camera.view import REACH, UP, Viewpoint
from beampilot_simulator.solids import between
from beampilot_simulator.town.camera.index import Index
from beampilot_simulator.town.camera.lighting import SUNLIT, Lighting
from beampilot_simulator.town.camera.projection import Polygons, Role, project
from beampilot_simulator.town.camera.raster import paint
from beampilot_simulator.town.line import Line
from beampilot_simulator.town.maps import TownMap
from beampilot_simulator.town.network import Network

FOOTWAY, KERB_FACE, UNDERSIDE = (150, 154, 158), (182, 186, 188), (74, 76, 78)
LINE, DASH, PERIOD, STOP_LINE = 0.12, 3.0, 9.0, 0.45  # m
_PAINT_REACH = 110.0  # m; further paint is far thinner than a pixel
_HILL_COVER = 0.85  # paint, kerbs and wheels may be a little under the paving
# Level land, out to the horizon.
_PLAIN = 2e4 * np.array([[(-1.0, -1.0, 0.0), (1.0, -1.0, 0.0), (1.0, 1.0, 0.0), (-1.0, 1.0, 0.0)]])
# In the order in which they are drawn.
_LAYERS = _LAND, _PAVING, _PAINT, _FOOTWAYS, _KERBS, _OVERHEAD = range(6)


class Streets:
    def __init__(self, town_map: TownMap, lens: Lens, look: Look, atmosphere: Atmosphere) -> None:
        land, soak = town_map.landscape, 1 - 0.25 * look.air.rain
        self._hilly = np.ptp(land.paving[..., 2]) > 1.0
        lines = np.concatenate(list(_markings(town_map.network)))
        grass = land.land if self._hilly else land.land[:0]  # or else the plain will do
        layers = grass, land.paving, lines, land.footways, land.kerbs
        self._layers = np.repeat(_LAYERS[:_OVERHEAD], [len(layer) for layer in layers])
        # A triangle has its last corner twice. Indexing would leave strides that slow each `take`.
        corners = [layer.take((0, 1, 2, -1), axis=1) for layer in layers]
        self._polygons = polygons = np.concatenate(corners)
        normals = np.cross(polygons[:, 1] - polygons[:, 0], polygons[:, 2] - polygons[:, 0])
        ups = normals * normals[:, 2:]  # zero for what stands upright, and has no underside
        self._planes = np.column_stack([ups, -(ups * polygons[:, 0]).sum(axis=1)])
        middles = polygons.mean(axis=1)
        radii = np.linalg.norm(polygons - middles[:, None], axis=2).max(axis=1)
        thin = np.isin(self._layers, (_PAINT, _KERBS))
        self._index = Index(middles, radii, np.where(thin, _PAINT_REACH, REACH), lens)

        asphalt, line = scaled(look.paving.colour, soak), look.paving.lane_line[0].colour
        colours = look.roadside.land, asphalt, line, scaled(FOOTWAY, soak), KERB_FACE, UNDERSIDE
        self._colours = np.column_stack([atmosphere.tint * colours, [SUNLIT] * len(colours)])
        self._grass = np.zeros((1, lens.width, 4), np.uint8)
        self._grass[..., :3] = self._colours[_LAND, :3].clip(0, 255).round()
        self._lighting = Lighting(lens, atmosphere, look.paving.grain)

    def draw(
        self, picture: Pixels, view: Viewpoint, height: float, shadows: Sequence[Shadows]
    ) -> list[Polygons]:
        """Cover a BGRA picture below the land's edge, from a lens that is `height` above the road.

        Return the hills, which paint nothing but hide what stands behind them.
        """
        surfaces, layers = self._in_sight(view)
        plain = Polygons(_PLAIN + (view.position - height * UP), self._colours[:1])
        shade = [
            Polygons(outlines, np.full((len(outlines), 4), SUNLIT + 255 * dark), role=Role.SHADE)
            for outlines, dark in shadows
        ]
        shapes = project(view, [plain, surfaces, *shade])
        if not len(shapes):
            return []
        top = int(shapes["top"].min()) // 2
        ground = self._grass.repeat(len(picture) - top, axis=0)
        paint(ground, shapes, top)
        self._lighting.lay(picture, ground, view, height)
        if not self._hilly:
            return []
        broad = (layers != _PAINT) & (layers != _KERBS)
        return [Polygons(surfaces.corners[broad], surfaces.colours[broad], _HILL_COVER, Role.HIDE)]

    def _in_sight(self, view: Viewpoint) -> tuple[Polygons, NDArray[np.intp]]:
        """Return the polygons that may show, and the layer of each."""
        seen = self._index.in_sight(view)
        layers = self._layers[seen]
        if self._hilly:  # of what is seen from below, only a bridge shows
            under = self._planes.take(seen, axis=0) @ (*view.position, 1.0) < -1e-6
            above = self._polygons[seen, 0, 2] > view.position[2] + 2
            overhead = under & above & (layers == _PAVING)
            layers[overhead] = _OVERHEAD
            seen, layers = seen[overhead | ~under], layers[overhead | ~under]
        corners, colours = self._polygons.take(seen, axis=0), self._colours.take(layers, axis=0)
        return Polygons(corners, colours, _HILL_COVER if self._hilly else 0.0), layers


def _markings(network: Network) -> Iterator[Floats]:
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
