"""Puts a frame of a town together: sky, ground, whatever stands on it, glare, then rain."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.body import Body
from beampilot_simulator.camera.atmosphere import Atmosphere
from beampilot_simulator.camera.blocks import Obstacles
from beampilot_simulator.camera.look import Look, Roadside, air_for
from beampilot_simulator.camera.traffic import Sighting, Traffic
from beampilot_simulator.camera.view import Viewpoint
from beampilot_simulator.scenario import Scenario
from beampilot_simulator.town.camera.buildings import Buildings
from beampilot_simulator.town.camera.lamps import DULL, SHINING, Glare, add_glares
from beampilot_simulator.town.camera.projection import SOLID, Polygons, project
from beampilot_simulator.town.camera.raster import paint
from beampilot_simulator.town.camera.signs import Signs
from beampilot_simulator.town.camera.streets import Streets
from beampilot_simulator.town.world import TownWorld, make_town


class TownRenderer:
    def __init__(self, scenario: Scenario, lens: Lens) -> None:
        # The same world as the simulator's, though its traffic is never started.
        world = TownWorld(scenario, make_town(scenario))
        air = air_for(scenario.light, scenario.weather, scenario.visibility)
        look = Look(roadside=Roadside(hills=0.02), air=air)
        rng = np.random.default_rng(scenario.seed)
        self._lens, self._height = lens, world.car.spec.camera_height
        self._atmosphere = atmosphere = Atmosphere(look.air, look.roadside, rng)
        self._streets = Streets(world.town.map, lens, look, atmosphere)
        self._signs = Signs(world.town.map, lens, atmosphere)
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
        sightings, shadows = self._traffic.in_sight(view, vehicles)
        shadows = [s for s in (*self._buildings.shadows(view), *shadows) if s.darkness]
        signs, glares = self._signs.in_sight(view, signals)
        for lamp in (lamp for sighting in sightings for lamp in sighting.lamps):
            glares.append(Glare(lamp.x, lamp.y, partial(self._traffic.glare, lamp)))
        blocks = self._obstacles.in_sight(view)
        standing = [
            *self._buildings.in_sight(view),
            *(Polygons(sides, colours, SOLID) for _, sides, colours in blocks),
            *signs,
            *_vehicles(sightings),
        ]

        picture = np.empty((self._lens.height, self._lens.width, 3), np.uint8)
        self._atmosphere.draw_sky(picture, view)
        layer = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA), np.uint8)
        hills = self._streets.draw(layer, view, self._height, shadows)
        paint(layer, project(view, hills + standing))
        cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR, picture)
        add_glares(picture, layer[..., 3], glares)
        self._atmosphere.draw_rain(picture, time)
        return picture


def _vehicles(sightings: list[Sighting]) -> list[Polygons]:
    """Return their faces, the furthest vehicle's first: a vehicle's parts rely on their order."""
    if not sightings:
        return []
    ordered = sorted(sightings, key=lambda sighting: -sighting.distance)
    parts = ((sighting.faces, sighting.colours, sighting.powers) for sighting in ordered)
    faces, colours, powers = map(np.concatenate, zip(*parts, strict=True))
    return [Polygons(faces, np.column_stack([colours, np.where(powers > 0, SHINING, DULL)]))]
