"""Crash barriers along stretches of the road, and marker posts along the rest."""

from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Pixels
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.chance import Scatter
from beampilot_simulator.camera.ground import Shadows
from beampilot_simulator.camera.look import Look
from beampilot_simulator.camera.mouths import in_the_way
from beampilot_simulator.camera.view import SHIFT, UP, Figure, View, fixed

_PANEL = 4.0  # m between posts
_PANELS = 32  # that are drawn
_DETAILED = 44.0  # m within which posts and the rail's groove can be made out
_STRETCH = 50 * _PANEL
_MARKER_SPACING = 6 * _PANEL
_CLEARANCE = 0.35  # m from the paving
_POST_WIDTH = 0.1  # m
_SIDES = np.array([[-1.0], [1.0]])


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
        self._stretches = Scatter(rng, _STRETCH, 2)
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

    def look(self, view: View) -> tuple[list[Figure], list[Shadows]]:
        """Return the panels and posts that are in sight, and their shadows."""
        stations = (view.station // _PANEL + np.arange(_PANELS + 1)) * _PANEL
        feet = view.road.points(stations, self._offsets)
        starts, ends = feet[:, :-1].reshape(-1, 3), feet[:, 1:].reshape(-1, 3)
        railed = (self._stretches.at(stations[:-1]) < self._roadside.barriers).ravel()
        marked = ~railed & np.tile(stations[:-1] % _MARKER_SPACING == 0, 2)
        marked &= self._roadside.markers
        seen = (railed | marked) & view.sees(ends, 1.0) & (view.sunk(starts) < 0.3)
        seen &= ~in_the_way(self._mouths, stations[:-1] + _PANEL / 2, _SIDES).ravel()
        starts, ends, railed = starts[seen], ends[seen], railed[seen]

        distances, light, clear = self._atmosphere.shading(view, starts)
        axes = np.empty((len(starts), 3, 3))
        axes[:, 0], axes[:, 1], axes[:, 2] = ends - starts, view.orientation[:, 1], UP
        corners = starts[:, None] + self._corners.reshape(-1, 3) @ axes
        outlines = fixed(view.project(corners)).reshape(-1, *self._corners.shape[:2], 2)
        colours = self._atmosphere.shade(self._colours, light[:, None, None], clear[:, None, None])
        figures = []
        for index, distance in enumerate(distances.tolist()):
            rail = slice(0, 3) if distance < _DETAILED else slice(1, 2)
            parts = rail if railed[index] else slice(3, 5)
            draw = partial(_draw, outlines[index, parts], colours[index, parts].tolist(), distance)
            figures.append(Figure(distance, draw))

        near = railed & (distances < _DETAILED)
        sun = self._atmosphere.sun
        rails = corners[near, 4:8] - self._corners[1, :, 2:] * sun / sun[2]
        return figures, [Shadows(rails, self._atmosphere.air.shadow)]


def _draw(
    outlines: NDArray[np.int32], colours: list[list[float]], distance: float, picture: Pixels
) -> None:
    # Anti-aliasing adds a pixel to every shape, which is more than a distant one is wide.
    edge = cv2.LINE_AA if distance < _DETAILED / 2 else cv2.LINE_8
    for outline, colour in zip(outlines, colours, strict=True):
        cv2.fillConvexPoly(picture, outline, colour, edge, SHIFT)
