"""Crash barriers along stretches of the road, and marker posts along the rest."""

from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats, Pixels
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.chance import Scatter
from beampilot_simulator.camera.drawing import SHIFT
from beampilot_simulator.camera.ground import Shadows
from beampilot_simulator.camera.look import Look
from beampilot_simulator.camera.mouths import in_the_way
from beampilot_simulator.camera.view import STRETCH, UP, Figure, View
from beampilot_simulator.road import Road

_PANEL = 4.0  # m between posts
_REACH = 31 * _PANEL  # m ahead that the furthest one starts
_DETAILED = 44.0  # m within which posts and the rail's groove can be made out
_RUN = 50 * _PANEL  # m that have a barrier, or none
_MARKER_SPACING = 6 * _PANEL
_CLEARANCE = 0.35  # m from the paving
_POST_WIDTH = 0.1  # m
_SIDES = np.array([[-1.0], [1.0]])
# Which parts are drawn: of a marker post, of a distant panel and of a near one.
_PARTS = np.array([(0, 0, 0, 1, 1), (0, 1, 0, 0, 0), (1, 1, 1, 0, 0)], bool)


class _Panels(NamedTuple):
    stations: Floats
    starts: Floats
    ends: Floats
    railed: NDArray[np.bool_]  # or else it has a marker post
    corners: Floats  # (n, parts, 4, 3), with posts of no width


class Barriers:
    def __init__(
        self,
        edges: tuple[float, float],
        look: Look,
        atmosphere: Atmosphere,
        rng: np.random.Generator,
    ) -> None:
        roadside, self._mouths = look.roadside, look.mouths
        self._offsets = np.array([[edges[0] - _CLEARANCE], [edges[1] + _CLEARANCE]])
        self._roadside, self._atmosphere = roadside, atmosphere
        self._runs = Scatter(rng, _RUN, 2)
        low, high = roadside.barrier_span
        middle, groove, post = (low + high) / 2, min((high - low) / 7, 0.05), _POST_WIDTH / 2
        # Each part's corners as (share of the panel, metres across the picture, metres up).
        parts = {
            "post": [(0, -post, 0), (0, post, 0), (0, post, high), (0, -post, high)],
            "rail": [(0, 0, low), (1, 0, low), (1, 0, high), (0, 0, high)],
            "groove": [(a, 0, middle + b * groove) for a, b in ((0, -1), (1, -1), (1, 1), (0, 1))],
            "marker": [(0, -post, 0), (0, post, 0), (0, post, 1), (0, -post, 1)],
            "band": [(0, -post, 0.68), (0, post, 0.68), (0, post, 0.86), (0, -post, 0.86)],
        }
        self._corners = np.array(list(parts.values()), np.float64)
        steel = np.array(roadside.barrier_colour)
        self._colours = np.array([0.5 * steel, steel, 0.68 * steel, (235,) * 3, (35,) * 3])
        sun = atmosphere.sun
        self._rail_shadow = self._corners[1, :, 2:] * sun / sun[2]
        self._placed = lru_cache(maxsize=1)(self._place)

    def look(self, view: View) -> tuple[list[Figure], list[Shadows]]:
        """Return the panels and posts that are in sight, and their shadows."""
        panels = self._placed(view.road, view.stretch)
        ahead = panels.stations - view.station
        seen = (ahead > -_PANEL) & (ahead <= _REACH) & view.sees(panels.ends, 1.0)
        chosen = (seen & (view.sunk(panels.starts) < 0.3)).nonzero()[0]
        distances, light, clear = self._atmosphere.shading(view, panels.starts.take(chosen, axis=0))
        styles = panels.railed[chosen] * (1 + (distances < _DETAILED))
        owners, parts = _PARTS.take(styles, axis=0).nonzero()
        corners = panels.corners[chosen[owners], parts]
        corners += (self._corners[..., 1:2] * view.orientation[:, 1]).take(parts, axis=0)
        colours = self._colours.take(parts, axis=0)
        colours = self._atmosphere.shade(colours, light[owners, None], clear[owners, None])
        draw = partial(_draw, view.outlines(corners), colours.tolist())
        shares = pairwise(owners.searchsorted(np.arange(len(chosen) + 1)).tolist())
        figures = [
            Figure(distance, partial(draw, share, distance))
            for distance, share in zip(distances.tolist(), shares, strict=True)
        ]
        if not self._atmosphere.air.shadow:
            return figures, []
        rails = panels.corners[chosen[styles == 2], 1] - self._rail_shadow
        return figures, [Shadows(rails, self._atmosphere.air.shadow)]

    def _place(self, road: Road, stretch: float) -> _Panels:
        """Return the panels that can be seen from one stretch of the road."""
        posts = (stretch // _PANEL + np.arange((STRETCH + _REACH) // _PANEL + 2)) * _PANEL
        feet, stations = road.points(posts, self._offsets), posts[:-1]
        railed = self._runs.at(stations) < self._roadside.barriers
        built = railed | ((stations % _MARKER_SPACING == 0) & self._roadside.markers)
        built &= ~in_the_way(self._mouths, stations + _PANEL / 2, _SIDES)
        starts, ends = feet[:, :-1][built], feet[:, 1:][built]
        share, up = self._corners[..., :1], self._corners[..., 2:]
        corners = starts[:, None, None] + share * (ends - starts)[:, None, None] + up * UP
        return _Panels(stations[built.nonzero()[1]], starts, ends, railed[built], corners)


def _draw(
    outlines: NDArray[np.int32],
    colours: list[list[float]],
    share: tuple[int, int],
    distance: float,
    picture: Pixels,
) -> None:
    # Anti-aliasing adds a pixel to every shape, which is more than a distant one is wide.
    edge = cv2.LINE_AA if distance < _DETAILED / 2 else cv2.LINE_8
    for part in range(*share):
        cv2.fillConvexPoly(picture, outlines[part], colours[part], edge, SHIFT)
