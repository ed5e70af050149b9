"""Puts a frame of a town together: sky, ground, buildings, whatever stands among them, rain."""

from collections.abc import Sequence

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.body import Body
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.blocks import Obstacles
from beampilot_simulator.camera.look import Look, Roadside, air_for
from beampilot_simulator.camera.traffic import Traffic
from beampilot_simulator.camera.view import Figure, Viewpoint
from beampilot_simulator.scenario import Scenario
from beampilot_simulator.town.camera.buildings import Buildings
from beampilot_simulator.town.camera.signs import Signs
from beampilot_simulator.town.camera.streets import Streets
from beampilot_simulator.town.world import TownWorld, make_town


class TownRenderer:
    def __init__(self, scenario: Scenario, lens: Lens) -> None:
        # The same world as the simulator's, though its traffic is never started.
        world = TownWorld(scenario, make_town(scenario))
        look = Look(roadside=Roadside(hills=0.02), air=air_for(scenario.light, scenario.weather))
        rng = np.random.default_rng(scenario.seed)
        self._lens, self._height = lens, world.car.spec.camera_height
        self._atmosphere = atmosphere = Atmosphere(look.air, look.roadside, rng)
        self._streets = Streets(world.town.map, lens, look, atmosphere)
        self._signs = Signs(world.town.map, atmosphere)
        self._buildings = Buildings(world.buildings, lens, atmosphere)
        self._obstacles = Obstacles(world.obstacles, atmosphere)
        self._traffic = Traffic(atmosphere, rng)

    def render(
        self,
        position: Floats,
        orientation: Floats,
        vehicles: Sequence[Body],
        signals: Sequence[TrafficSignal],
        time: float,
    ) -> Pixels:
        """Return the BGR picture from a lens at `position`, as `Renderer.render` does."""
        view = Viewpoint(self._lens, position, orientation)
        figures, shadows = self._traffic.look(view, vehicles)
        figures += self._obstacles.look(view)[0] + self._signs.look(view, signals)
        shadows = [s for s in (*self._buildings.shadows(view), *shadows) if s.darkness]
        walls = self._buildings.in_sight(view)

        picture = np.empty((self._lens.height, self._lens.width, 3), np.uint8)
        self._atmosphere.draw_sky(picture, view)
        hills = self._streets.draw(picture, view, self._height, shadows, walls.skyline)
        self._buildings.draw(picture, view, walls, hills)
        nearest = walls.skyline.distances()[None]
        nearest = nearest if hills is None else np.minimum(nearest, hills, dtype=np.float32)
        for figure in sorted(figures, key=lambda figure: -figure.distance):
            _draw_behind(picture, figure, view.columns(*figure.ball), nearest)
        self._atmosphere.draw_rain(picture, time)
        return picture


def _draw_behind(picture: Pixels, figure: Figure, columns: slice, nearest: Floats) -> None:
    """Draw a figure but where something is nearer. One row of `nearest` can stand for them all."""
    hidden = nearest[:, columns] < figure.distance
    count = np.count_nonzero(hidden)
    if count == hidden.size:
        return
    if not count:
        figure.draw(picture)
        return
    area = picture[:, columns]
    before = area.copy()
    figure.draw(picture)
    cv2.copyTo(before, hidden.view(np.uint8).repeat(len(area) // len(hidden), axis=0), area)
