"""Crash barriers along stretches of the road, and marker posts along the rest."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beampilot_core.arrays import Floats
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.chance import Scatter
from beampilot_simulator.camera.look import Roadside
from beampilot_simulator.camera.projection import SOLID, Polygons
from beampilot_simulator.camera.scenery import Beside, Shadows, Sight
from beampilot_simulator.camera.view import UP, Viewpoint

PANEL = 4.0  # m between posts
LAST_PANEL = 31 * PANEL  # m ahead that the furthest one starts
_DETAILED = 44.0  # m within which posts and the rail's groove can be made out
_RUN = 50 * PANEL  # m that have a barrier, or none
_MARKER_SPACING = 6 * PANEL
_CLEARANCE = 0.35  # m from the paving
_POST_WIDTH = 0.1  # m
_SIDES = np.array([[-1.0], [1.0]])
# Which parts are drawn: of a marker post, of a distant panel and of a near one.
_PARTS = np.array([(0, 0, 0, 1, 1), (0, 1, 0, 0, 0), (1, 1, 1, 0, 0)], bool)


class Panels(NamedTuple):
    stations: Floats
    sides: Floats
    starts: Floats
    ends: Floats
    railed: NDArray[np.bool_]  # or else it has a marker post
    corners: Floats  # (n, parts, 4, 3), with posts of no width


class Barriers:
    def __init__(
        self, roadside: Roadside, atmosphere: Atmosphere, rng: np.random.Generator
    ) -> None:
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

    def place(self, beside: Beside, start: float, end: float, railed: bool | None = None) -> Panels:
        """Return those between two stations of a road, `railed` all along or else by chance."""
        posts = np.arange(math.ceil(start / PANEL), math.ceil(end / PANEL) + 1) * PANEL
        feet, stations = beside(posts, _SIDES, _CLEARANCE), posts[:-1]
        rails = self._runs.at(stations) < (self._roadside.barriers if railed is None else railed)
        built = rails | ((stations % _MARKER_SPACING == 0) & self._roadside.markers)
        starts, ends, (sides, numbers) = feet[:, :-1][built], feet[:, 1:][built], built.nonzero()
        share, up = self._corners[..., :1], self._corners[..., 2:]
        corners = starts[:, None, None] + share * (ends - starts)[:, None, None] + up * UP
        corners[:, 0] += (beside(stations, _SIDES, _CLEARANCE + _POST_WIDTH)[built] - starts)[
            :, None
        ]
        return Panels(stations[numbers], _SIDES[sides, 0], starts, ends, rails[built], corners)

    def look(self, view: Viewpoint, panels: Panels, ahead: Floats) -> Sight:
        """Return the panels and posts that are in sight, given how many metres `ahead` each is."""
        chosen = ((ahead > -PANEL) & (ahead <= LAST_PANEL)).nonzero()[0]
        distances, light, clear = self._atmosphere.shading(view, panels.starts.take(chosen, axis=0))
        styles = panels.railed[chosen] * (1 + (distances < _DETAILED))
        owners, parts = _PARTS.take(styles, axis=0).nonzero()
        corners = panels.corners[chosen[owners], parts]
        corners += (self._corners[..., 1:2] * view.orientation[:, 1]).take(parts, axis=0)
        colours = self._colours.take(parts, axis=0)
        colours = self._atmosphere.shade(colours, light[owners, None], clear[owners, None])
        rails = panels.corners[chosen[styles == 2], 1] - self._rail_shadow
        shadows = Shadows(rails, self._atmosphere.air.shadow)
        return Sight([Polygons(corners, colours, SOLID)], [shadows])
