"""A town's scenery: its streets with their paint and kerbs, its buildings and its signs."""

from pathlib import Path

from beampilot_simulator.camera.buildings import Buildings
from beampilot_simulator.camera.scenery import Scenery, Setting
from beampilot_simulator.camera.surfaces import MapGround, Surface
from beampilot_simulator.camera.texture import map_texture
from beampilot_simulator.opendrive import read_opendrive
from beampilot_simulator.opendrive.scenery import network_scenery
from beampilot_simulator.town.maps import TownMap
from beampilot_simulator.town.signs import Signs
from beampilot_simulator.town.world import TownWorld


def town_scenery(file: str, world: TownWorld, setting: Setting) -> Scenery:
    town_map, height = world.town.map, world.car.spec.camera_height
    if town_map.own_lanes:
        lines = [(Surface.MARK, town_map.landscape.stop_lines)]
        scenery = network_scenery(read_opendrive(Path(file)), height, setting, extra=lines)
    else:
        scenery = _streets(town_map, height, setting)
    if world.buildings:
        scenery.standing.insert(
            0, Buildings(world.buildings, setting.lens, setting.atmosphere).look
        )
    scenery.standing.append(Signs(town_map, setting.lens, setting.atmosphere).look)
    return scenery


def _streets(town_map: TownMap, height: float, setting: Setting) -> Scenery:
    land = town_map.landscape
    patches = [
        (Surface.LAND, land.land),
        (Surface.ASPHALT, land.paving),
        (Surface.MARK, land.lane_lines),
        (Surface.MARK, land.stop_lines),
        (Surface.FOOTWAY, land.footways),
        (Surface.KERB, land.kerbs),
    ]
    texture = map_texture(setting.look.paving)
    return Scenery(MapGround(patches, setting, texture, height, landscaped=True).terrain, [])
