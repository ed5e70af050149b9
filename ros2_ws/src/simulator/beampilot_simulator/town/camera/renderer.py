"""Puts a frame of a town together: sky, ground, buildings, whatever stands among them, rain."""

from collections.abc import Sequence

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.body import Body
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.blocks import Buildings, Obstacles
from beampilot_simulator.camera.look import Look, Roadside, air_for
from beampilot_simulator.camera.traffic import Traffic
from beampilot_simulator.camera.view import Viewpoint
from beampilot_simulator.scenario import Scenario
from beampilot_simulator.solids import Surfaces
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
        self._buildings = Buildings(world.buildings, atmosphere)
        self._obstacles = Obstacles(world.obstacles, atmosphere)
        self._traffic = Traffic(atmosphere, rng)
        paving = world.town.map.landscape.paving
        self._hills = Surfaces(paving) if np.ptp(paving[..., 2]) > 1.0 else None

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
        figures, shadows = self._traffic.look(view, self._unhidden(position, vehicles))
        figures += self._obstacles.look(view)[0] + self._signs.look(view, signals)
        shadows = [s for s in (self._buildings.shadows(view), *shadows) if s.darkness]

        picture = np.empty((self._lens.height, self._lens.width, 3), np.uint8)
        self._atmosphere.draw_sky(picture, view)
        self._streets.draw(picture, view, self._height, shadows)
        walls = self._buildings.draw(picture, view)
        backdrop = picture.copy()
        for figure in sorted(figures, key=lambda figure: -figure.distance):
            figure.draw(picture)
            hidden = (walls < figure.distance).astype(np.uint8)[None]
            cv2.copyTo(backdrop, cv2.repeat(hidden, len(picture), 1), picture)
        self._atmosphere.draw_rain(picture, time)
        return picture

    def _unhidden(self, position: Floats, vehicles: Sequence[Body]) -> Sequence[Body]:
        """Leave out the vehicles whose roofs are behind a bridge or a crest."""
        if self._hills is None or not vehicles:
            return vehicles
        rays = np.array([(body.x, body.y, body.z + body.height) for body in vehicles]) - position
        ranges = np.linalg.norm(rays, axis=1)
        reached = self._hills.cast(
            np.tile(position, (len(rays), 1)), rays / ranges[:, None], ranges
        )
        return [body for body, clear in zip(vehicles, reached == ranges, strict=True) if clear]
