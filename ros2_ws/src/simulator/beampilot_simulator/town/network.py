"""The part of a SUMO network that cars may use."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import sumolib

from beampilot_core import msgs
from beampilot_core.errors import InputError
from beampilot_simulator.town.line import Line

CAR = "passenger"  # SUMO's class of vehicle
TURNS = {"l": 1, "L": 1, "r": -1, "R": -1}  # SUMO's directions; s is straight, t and T turn back
MAX_LENGTH, MAX_WIDTH = 3e6, 100.0  # m: of all lanes together, and of one
ONCOMING = math.radians(135)


@dataclass(eq=False)
class Lane:
    id: str
    street: str
    index: int  # from the kerb, as SUMO counts, with footways
    line: Line
    width: float
    sumo_length: float  # positions in SUMO are shares of this, which is not quite the line's


@dataclass(eq=False)
class Street:
    """One direction of a road between two junctions, which SUMO calls an edge."""

    id: str
    lanes: list[Lane]  # those for cars, from the kerb
    other_lanes: list[Lane]  # for buses and bicycles
    speed_limit: float
    radius: float  # of its sharpest turn


@dataclass(eq=False)
class Link:
    """A permitted way through a junction, from one lane to one lane."""

    source: Lane
    target: Lane
    via: list[Lane]
    line: Line
    junction: str
    turn: int  # 1 left, -1 right, 0 straight on
    u_turn: bool
    radius: float
    light: tuple[str, int] | None  # SUMO's controller, and this link's place in its state
    sign: int | None  # an action of TrafficSignal

    @property
    def width(self) -> float:
        return max(self.source.width, self.target.width)


@dataclass
class Network:
    keep_left: bool
    streets: dict[str, Street]
    links: list[Link]
    projection: str  # from longitude and latitude
    shift: tuple[float, float]  # added after that
    lanes: dict[str, Lane] = field(init=False)
    exits: dict[str, list[Link]] = field(init=False)  # by the lane that they leave
    through: dict[str, Link] = field(init=False)  # by each of their lanes in the junction

    def __post_init__(self) -> None:
        self.lanes = {lane.id: lane for street in self.streets.values() for lane in street.lanes}
        self.exits = {lane: [] for lane in self.lanes}
        for link in self.links:
            self.exits[link.source.id].append(link)
        self.through = {lane.id: link for link in self.links for lane in link.via}

    def leaving(self, street: str) -> list[Link]:
        return [link for lane in self.streets[street].lanes for link in self.exits[lane.id]]


def read_network(path: Path, keep_left: bool) -> Network:
    net = sumolib.net.readNet(str(path), withInternal=True)
    shapes = (np.array(lane.getShape3D()) for edge in net.getEdges() for lane in edge.getLanes())
    length = sum(np.linalg.norm(np.diff(shape, axis=0), axis=1).sum() for shape in shapes)
    if not length <= MAX_LENGTH:  # which NaN is not
        raise InputError(
            f"its lanes are {length / 1e3:.0f} km long; the limit is {MAX_LENGTH / 1e3:.0f} km"
        )
    streets = {edge.getID(): _street(edge) for edge in net.getEdges(False) if edge.allows(CAR)}
    if not streets:
        raise InputError("it has no road that cars may use")
    lanes = {lane.id: lane for street in streets.values() for lane in street.lanes}
    by_junction = defaultdict(list)
    for lane in lanes:
        for connection in net.getLane(lane).getOutgoing():
            if connection.getToLane().getID() in lanes and connection.allows(CAR):
                via = _via(net, connection)
                if all(inner.allows(CAR) for inner in via):
                    link = _link(connection, lanes, via, keep_left)
                    by_junction[link.junction].append((connection, link))
    for pairs in by_junction.values():
        for connection, link in pairs:
            link.sign = _sign(connection, link, pairs, keep_left)
    links = [link for pairs in by_junction.values() for _, link in pairs]
    x, y = net.getLocationOffset()
    return Network(keep_left, streets, links, net._location["projParameter"], (x, y))


def _lane(lane: Any, heading: float) -> Lane:
    line = Line(np.array(lane.getShape3D(), np.float64), heading)
    if not 0 < lane.getWidth() <= MAX_WIDTH:
        raise InputError(
            f"lane {lane.getID()} is {lane.getWidth():g} m wide, not 0 to {MAX_WIDTH:g} m"
        )
    street = lane.getEdge().getID()
    return Lane(lane.getID(), street, lane.getIndex(), line, lane.getWidth(), lane.getLength())


def _street(edge: Any) -> Street:
    east, north = np.subtract(edge.getToNode().getCoord(), edge.getFromNode().getCoord())
    heading = math.atan2(north, east)
    for_cars = [lane for lane in edge.getLanes() if lane.allows(CAR)]
    lanes = [_lane(lane, heading) for lane in for_cars]
    others = [
        _lane(lane, heading)
        for lane in edge.getLanes()
        if not lane.allows(CAR) and set(lane.getPermissions()) - {"pedestrian"}
    ]
    limit = max(lane.getSpeed() for lane in for_cars)
    return Street(edge.getID(), lanes, others, limit, min(lane.line.radius() for lane in lanes))


def _via(net: Any, connection: Any) -> list[Any]:
    """Return a connection's lanes in the junction: two if it has a place to wait in there."""
    lanes = []
    while connection.getViaLaneID():
        lanes.append(net.getLane(connection.getViaLaneID()))
        (connection,) = lanes[-1].getOutgoing()
    return lanes


def _link(connection: Any, lanes: dict[str, Lane], inner: list[Any], keep_left: bool) -> Link:
    source, target = lanes[connection.getFromLane().getID()], lanes[connection.getToLane().getID()]
    start, heading = source.line, float(source.line.headings[-1])
    shapes = [point for lane in inner for point in lane.getShape3D()]
    line = Line(np.array([start.points[-1], *shapes[1:-1], target.line.points[0]]), heading)
    if line.length < 1.0 and math.cos(line.headings[0] - heading) < 0:  # the two lanes overlap
        line = Line(line.points[:1], heading)
    lead_in, lead_out = start.at(np.array([start.length - 1])), target.line.at(np.array([1.5]))
    u_turn = connection.getDirection() in "tT"
    return Link(
        source,
        target,
        [_lane(lane, heading) for lane in inner],
        line,
        junction=connection.getJunction().getID(),
        turn=(-1 if keep_left else 1) if u_turn else TURNS.get(connection.getDirection(), 0),
        u_turn=u_turn,
        radius=Line(np.concatenate([lead_in, line.points, lead_out])).radius(),
        light=(connection.getTLSID(), connection.getTLLinkIndex())
        if connection.getTLSID() and connection.getTLLinkIndex() >= 0
        else None,
        sign=None,
    )


def _sign(
    connection: Any, link: Link, junction: list[tuple[Any, Link]], keep_left: bool
) -> int | None:
    """Return the sign that tells a driver what the rules of the road alone would not."""
    state, street = connection.getState(), link.source.street
    if state in "sw":
        return msgs.TrafficSignal.STOP_SIGN
    if state not in "mZ":
        return None
    # SUMO also calls a link minor if it only crosses a footway.
    foes = [
        other.source
        for theirs, other in junction
        if other.source.street != street
        and not other.u_turn
        and connection.getJunction().forbids(theirs, connection)
    ]
    major = any(c.getState() == "M" for c, other in junction if other.source.street == street)
    heading = link.source.line.headings[-1]
    oncoming = all(math.cos(f.line.headings[-1] - heading) < math.cos(ONCOMING) for f in foes)
    by_rule = major and oncoming and link.turn == (-1 if keep_left else 1)
    return msgs.TrafficSignal.GIVE_WAY if foes and not by_rule else None
