"""Puts a frame together: sky, ground, whatever stands on it from far to near, then rain."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_simulator.body import Body
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.barriers import Barriers
from beampilot_simulator.camera.blocks import Obstacles
from beampilot_simulator.camera.ground import Ground, Shadows
from beampilot_simulator.camera.look import Light, Look, Weather, look_for
from beampilot_simulator.camera.paving import paved_edges
from beampilot_simulator.camera.traffic import Traffic
from beampilot_simulator.camera.trees import Trees
from beampilot_simulator.camera.view import Figure, View
from beampilot_simulator.road import Road


class Scenery(Protocol):
    def look(self, view: View, /) -> tuple[list[Figure], list[Shadows]]:
        """Return what is in sight, and its shadows."""


class Renderer:
    """Pictures of one road through an ideal lens. A `look` overrides `light` and `weather`."""

    def __init__(
        self,
        road: Road,
        lens: Lens,
        light: Light = "day",
        weather: Weather = "clear",
        seed: int = 0,
        look: Look | None = None,
        obstacles: Sequence[Body] = (),
    ) -> None:
        look = look or look_for(road.layout, light, weather)
        rng = np.random.default_rng(seed)
        self._road, self._lens = road, lens
        self.atmosphere = Atmosphere(look.air, look.roadside, rng)
        self._ground = Ground(road, lens, look, self.atmosphere, rng)
        edges = paved_edges(road, look.paving)
        self.scenery: list[Scenery] = [
            Trees(edges, look, self.atmosphere, rng),
            Barriers(edges, look, self.atmosphere, rng),
            Obstacles(obstacles, self.atmosphere),
        ]
        self.traffic = Traffic(self.atmosphere, rng)

    def render(
        self,
        position: Floats,
        orientation: Floats,
        station: float,
        vehicles: Sequence[Body],
        time: float,
    ) -> Pixels:
        """Return the BGR picture from a lens at `position` in the map, near `station`.

        `orientation` takes the camera's body axes (x forward, y left, z up) into the map's.
        """
        view = View(self._road, self._lens, position, orientation, station)
        layers = [layer.look(view) for layer in self.scenery]
        layers.append(self.traffic.look(view, vehicles))
        figures = [figure for figures, _ in layers for figure in figures]
        shadows = [shadow for _, shadows in layers for shadow in shadows if shadow.darkness]

        picture = np.empty((self._lens.height, self._lens.width, 3), np.uint8)
        self.atmosphere.draw_sky(picture, view)
        self._ground.draw(picture, view, shadows)
        for figure in sorted(figures, key=lambda figure: -figure.distance):
            figure.draw(picture)
        self.atmosphere.draw_rain(picture, time)
        return picture
