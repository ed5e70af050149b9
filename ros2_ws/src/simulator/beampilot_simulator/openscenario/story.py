"""Load a scenario file, and check all of it before anything moves."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from beampilot_core.errors import InputError
from beampilot_simulator.opendrive import Network, read_opendrive
from beampilot_simulator.opendrive.curves import wrapped
from beampilot_simulator.opendrive.places import Place, locate
from beampilot_simulator.opendrive.routes import Route, route_through
from beampilot_simulator.opendrive.survey import road_from
from beampilot_simulator.openscenario.actions import Deed
from beampilot_simulator.openscenario.document import Document, Element
from beampilot_simulator.openscenario.ego import Ego
from beampilot_simulator.openscenario.entities import Cast
from beampilot_simulator.openscenario.environment import Light, Weather, read_environment
from beampilot_simulator.openscenario.parameters import TYPES
from beampilot_simulator.openscenario.running import run_init
from beampilot_simulator.openscenario.stage import Stage
from beampilot_simulator.openscenario.storyboard import Part, read_init, read_stories
from beampilot_simulator.road import Road
from beampilot_simulator.trip import check_near_road
from beampilot_simulator.xml_files import shown

CATALOG_KINDS = (
    "Vehicle", "Controller", "Pedestrian", "MiscObject",
    "Environment", "Maneuver", "Trajectory", "Route",
)  # fmt: skip


class EgoStart(NamedTuple):
    """The ego after Init. (x, y, z) is the middle of its box's underside."""

    length: float
    width: float
    height: float
    wheelbase: float
    rear_axle: float  # m behind the middle
    x: float
    y: float
    z: float
    yaw: float
    speed: float


@dataclass(frozen=True, eq=False)
class Story:
    """A scenario with its parameters set. Any number of `Player`s can share one."""

    description: str
    light: Light
    weather: Weather
    visibility: float | None
    friction: float | None
    ego: EgoStart
    files: list[Path]
    cast: Cast = field(repr=False)
    init: list[Deed] = field(repr=False)
    storyboard: Part = field(repr=False)
    start: Place = field(repr=False)
    route: Route | None = field(repr=False)

    def road(self) -> Road:
        """Return the road along the ego's lane and route, with station 0 level with its middle."""
        return self._road

    @functools.cached_property
    def _road(self) -> Road:
        network = self.cast.network
        return road_from(self.start, self.route, marked=network is None or network.marked)


def load_story(path: Path, parameters: Mapping[str, str] = MappingProxyType({})) -> Story:
    """Return a scenario, with `parameters` in place of the defaults that it declares."""
    document = Document(path)
    if document.top.first("Storyboard") is None:
        other = next((n for n in document.top.children if n.tag != "FileHeader"), document.top)
        raise other.error("is not a scenario: the file has no <Storyboard>")
    root = document.root(parameters)
    for locations in root.children("CatalogLocations"):
        for kind in locations.children(*(f"{kind}Catalog" for kind in CATALOG_KINDS)):
            document.catalog_folders.append(document.beside(kind.child("Directory").text("path")))
    cast = Cast(root, _network(root))
    for variables in root.children("VariableDeclarations"):
        for each in variables.children("VariableDeclaration"):
            value = each.value("value", each.choice("variableType", TYPES))
            cast.stored["variable", each.text("name")] = value
    root.children("MonitorDeclarations")  # which may be there if it is empty
    board = root.child("Storyboard")
    actions = board.child("Init").child("Actions")
    environment, init = read_environment(actions), read_init(actions, cast)
    storyboard = read_stories(board, cast)
    document.refuse_unread()
    for name, mention in cast.mentions.items():
        if name not in cast.placed:
            raise mention.error(f"names {shown(name)}, which no action gives a position")

    stage = Stage(cast)
    tasks = run_init(init, stage)
    ego = stage.ego
    if not ego.present:
        raise actions.error(f"gives the ego ({shown(ego.entity.name)}) no position")
    start, route = _start(ego, actions), ego.route or _route_under_track(ego)
    entity = ego.entity
    size = entity.length, entity.width, entity.height, entity.wheelbase
    z = start.road.height(start.s, start.t)
    state = entity.centre[0] - entity.rear_axle, *ego.middle(), z, wrapped(ego.yaw), ego.pace
    for task in tasks:
        task.stop()
    described = document.description, *environment, EgoStart(*size, *state), document.files
    return Story(*described, cast, init, storyboard, start, route)


def _network(root: Element) -> Network | None:
    holder = root.optional("RoadNetwork")
    if not holder:
        return None
    holder.accept("UsedArea")  # a hint for loading less of the map
    holder.children("TrafficSignals")  # which may be there if it is empty
    logic = holder.optional("LogicFile")
    if not logic or not logic.text("filepath", ""):
        return None
    path = root.document.beside(logic.text("filepath"))
    root.document.files.append(path)
    try:
        return read_opendrive(path)
    except InputError as error:
        raise logic.error(error) from None


def _start(ego: Ego, init: Element) -> Place:
    """Return the place in a driving lane that is level with the middle of the ego's box."""
    lane = ego.lane.copy()
    lane.offset += lane.draw_level(*ego.middle(), ego.route)
    start = Place.at(lane.road, lane.s, lane.t, lane.direction)
    if ego.network and (found := locate(ego.network, (ego.x, ego.y, None))):
        try:
            check_near_road(found[0], "the ego")
        except InputError as error:
            raise init.error(error) from None
    return start


def _route_under_track(ego: Ego) -> Route | None:
    """Return the roads that lead to where its trajectory ends."""
    if not ego.following or not ego.network or ego.following.sense < 0:
        return None
    curve = ego.following.track.curve
    x, y, heading, _ = curve.at(curve.length)
    found = locate(ego.network, (x, y, None), heading)
    places = (ego.lane, found[1]) if found else (ego.lane,)
    return route_through([(place.road, place.direction, place.s) for place in places])
