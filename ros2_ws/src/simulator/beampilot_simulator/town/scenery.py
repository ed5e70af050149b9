"""A town's scenery: its streets with their paint and kerbs, its buildings and its signs."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.camera.buildings import Buildings
from beampilot_simulator.camera.scenery import Scenery, Setting
from beampilot_simulator.camera.surfaces import MapGround, Patch, Surface
from beampilot_simulator.camera.texture import map_texture
from beampilot_simulator.opendrive import read_opendrive
from beampilot_simulator.opendrive.scenery import network_scenery
from beampilot_simulator.solids import between
from beampilot_simulator.town.line import Line
from beampilot_simulator.town.maps import TownMap
from beampilot_simulator.town.network import Network
from beampilot_simulator.town.signs import Signs
from beampilot_simulator.town.world import TownWorld

LINE, DASH, PERIOD, STOP_LINE = 0.12, 3.0, 9.0, 0.45  # m


def town_scenery(file: str, world: TownWorld, setting: Setting) -> Scenery:
    town_map, height = world.town.map, world.car.spec.camera_height
    if town_map.own_lanes:
        lines = [_stop_lines(town_map.network)]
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
    land, network = town_map.landscape, town_map.network
    patches = [
        (Surface.LAND, land.land),
        (Surface.ASPHALT, land.paving),
        (Surface.MARK, np.concatenate(list(_markings(network)))),
        _stop_lines(network),
        (Surface.FOOTWAY, land.footways),
        (Surface.KERB, land.kerbs),
    ]
    texture = map_texture(setting.look.paving)
    return Scenery(MapGround(patches, setting, texture, height, landscaped=True).terrain, [])


def _stop_lines(network: Network) -> Patch:
    lines = [np.empty((0, 4, 3))]
    for lane in network.lanes.values():
        links = network.exits[lane.id]
        if any(link.light or (link.sign and not link.u_turn) for link in links):
            bold = any(link.light or link.sign == TrafficSignal.STOP_SIGN for link in links)
            end = np.array([lane.line.length])
            lines.append(
                _strokes(lane.line, end - (STOP_LINE if bold else 2 * LINE), end, lane.width)
            )
    return Surface.MARK, np.concatenate(lines)


def _markings(network: Network) -> Iterator[Floats]:
    """Return the lanes' lines as quadrilaterals."""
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


def _strokes(line: Line, starts: Floats, ends: Floats, width: float) -> Floats:
    heading = line.headings_at((starts + ends) / 2)
    left = np.column_stack([-np.sin(heading), np.cos(heading), 0 * heading]) * width / 2
    back, front = line.at(starts), line.at(ends)
    return np.stack([back - left, front - left, front + left, back + left], axis=1)
