"""Puts a frame together: sky, ground, whatever stands on it, glare, then rain."""

from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_core.msgs import TrafficSignal
from beampilot_core.numeric import clamp
from beampilot_simulator.body import Body
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.blocks import Obstacles
from beampilot_simulator.camera.ground import Ground
from beampilot_simulator.camera.look import Light, Look, Weather, air_for, look_for
from beampilot_simulator.camera.roadway import road_scenery
from beampilot_simulator.camera.scenery import DULL, Glare, Scenery, Setting
from beampilot_simulator.camera.traffic import Traffic
from beampilot_simulator.camera.view import Viewpoint
from beampilot_simulator.road import Road


class Renderer:
    """Pictures of one place through an ideal lens. A `look` overrides `light` and `weather`."""

    def __init__(
        self,
        place: Road | Callable[[Setting], Scenery],
        lens: Lens,
        light: Light = "day",
        weather: Weather = "clear",
        seed: int = 0,
        look: Look | None = None,
        obstacles: Sequence[Body] = (),
    ) -> None:
        if look is None and isinstance(place, Road):
            look = look_for(place.layout, light, weather)
        look, rng = look or Look(air=air_for(light, weather)), np.random.default_rng(seed)
        self._lens, self.atmosphere = lens, Atmosphere(look.air, look.roadside, rng)
        setting = Setting(lens, look, self.atmosphere, rng)
        self.scenery = road_scenery(place, setting) if isinstance(place, Road) else place(setting)
        self.scenery.standing.append(Obstacles(obstacles, lens, self.atmosphere).look)
        self._ground = Ground(lens, look.roadside.land, self.atmosphere)
        self.traffic = Traffic(self.atmosphere, rng)
        self._layer = np.empty((lens.height, lens.width, 4), np.uint8)  # BGRA

    def render(
        self,
        position: Floats,
        orientation: Floats,
        station: float,
        vehicles: Sequence[Body],
        time: float,
        signals: Sequence[TrafficSignal] = (),
    ) -> Pixels:
        """Return the BGR picture from a lens at `position` in the map, near `station` if on a road.

        `orientation` takes the camera's body axes (x forward, y left, z up) into the map's.
        """
        view = Viewpoint(self._lens, position, orientation, station, signals)
        terrain = self.scenery.terrain(view)
        sightings, traffic = self.traffic.look(view, vehicles)
        sights = [*(look(view) for look in self.scenery.standing), traffic]
        shadows = [shadow for sight in sights for shadow in sight.shadows if shadow.darkness]
        solids = [*terrain.hills, *(solid for sight in sights for solid in sight.solids)]

        layer = self._layer
        self.atmosphere.draw_sky(layer, view)
        self._ground.draw(layer, view, terrain, shadows)
        self.traffic.paint_among(layer, view, solids, sightings)
        picture = np.asarray(cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), np.uint8)
        _add_glares(picture, layer[..., 3], (glare for sight in sights for glare in sight.glares))
        self.atmosphere.draw_rain(picture, time)
        return picture


def _add_glares(picture: Pixels, alpha: Pixels, glares: Iterable[Glare]) -> None:
    """Draw the glare of each lamp that has left its mark in `alpha`."""
    height, width = alpha.shape
    for x, y, draw in glares:
        column, row = round(clamp(x, 1, width - 2)), round(clamp(y, 1, height - 2))
        if min(alpha[row - 1 : row + 2, column - 1 : column + 2].tobytes()) < DULL:
            draw(picture)
