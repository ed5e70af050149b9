"""One way through a town as a road, along which actors are placed and lanes are kept."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from beampilot_core.arrays import Floats
from beampilot_simulator.actor_script import Actor
from beampilot_simulator.actors import SIGHT, Actors
from beampilot_simulator.body import Body
from beampilot_simulator.cross_section import OURS, CrossSections, Paint
from beampilot_simulator.road import STEP, Road, Survey, surveyed
from beampilot_simulator.road_layout import lane_lines
from beampilot_simulator.town.line import Line
from beampilot_simulator.town.locator import Locator
from beampilot_simulator.town.network import Lane, Link, Network
from beampilot_simulator.town.routes import Spot
from beampilot_simulator.world import Others

MAX_LENGTH = 20e3  # m, for a way that never ends
ROUNDING = 1.5  # m over which the corners between a lane's straight pieces are spread


def corridor(network: Network, start: Spot, streets: Sequence[str] = ()) -> Road:
    """Return the road from `start`: through `streets`, and then as straight on as can be."""
    lanes, links, length = [start.lane], list[Link](), start.lane.line.length - start.along
    while length < MAX_LENGTH and (link := _onward(network, lanes[-1], streets[len(lanes) :])):
        lanes.append(link.target)
        links.append(link)
        length += link.line.length + link.target.line.length
    pieces = [start.lane.line.points]
    for link, lane in zip(links, lanes, strict=False):
        # A route that leaves from another lane of the street moves over across the junction.
        pieces += [link.line.points] * (link.source is lane) + [link.target.line.points]
    line = Line(np.concatenate(pieces))
    along = np.arange(0.0, line.length + STEP, STEP)
    headings = gaussian_filter1d(line.headings_at(along), ROUNDING / STEP, mode="nearest")
    points = line.at(along)
    points[:, 2] = gaussian_filter1d(points[:, 2], ROUNDING / STEP, mode="nearest")
    starts = np.cumsum(
        [0.0, *(a.line.length + b.line.length for a, b in zip(lanes, links, strict=False))]
    )
    sections = _sections(network, lanes, starts - start.along)
    survey = Survey(along - start.along, points, headings, np.zeros(len(along)), sections)
    return surveyed(survey, network.streets[start.lane.street].speed_limit)


def _onward(network: Network, lane: Lane, streets: Sequence[str]) -> Link | None:
    def turn(link: Link) -> tuple[bool, float]:
        change = link.target.line.headings[0] - lane.line.headings[-1]
        return link.source is not lane, abs(math.remainder(change, math.tau))

    if streets:
        links = [link for link in network.leaving(lane.street) if link.target.street == streets[0]]
    else:
        links = [link for link in network.exits[lane.id] if not link.u_turn]
    return min(links, key=turn, default=None)


def _sections(network: Network, lanes: list[Lane], starts: Floats) -> CrossSections:
    """Our lane keeps its slot, and each street has its own number of lanes on either side."""
    side, finder, rows, knots = -1 if network.keep_left else 1, Locator(network, True), [], []
    for lane, start in zip(lanes, starts, strict=True):
        street = network.streets[lane.street].lanes
        first = -street.index(lane)
        centre = first + len(street)
        x, y, z, heading = lane.line.pose(lane.line.length / 2)
        across = side * centre * lane.width
        match = finder.match((x - across * math.sin(heading), y + across * math.cos(heading), z))
        opposite = match.miss < lane.width / 2 and math.cos(match.point.heading - heading) < -0.9
        assert isinstance(match.track, Lane)
        oncoming = len(network.streets[match.track.street].lanes) * opposite
        rows += [(first, centre, centre + oncoming, lane.width)] * 2
        knots += [start, start + lane.line.length]
    spans = np.array(rows)
    lines, directions = lane_lines(spans)
    paint = np.full(lines.shape, Paint.DASHED)
    paint[:, [0, directions.count(OURS), -1]] = Paint.SOLID
    return CrossSections(np.array(knots), side * (lines - 0.5) * spans[:, 3:], paint, directions)


class AlongRoad:
    """A town's traffic and a scenario's actors, all with stations and offsets on our road."""

    def __init__(self, traffic: Others, actors: Sequence[Actor], road: Road, ego: Body) -> None:
        self._traffic, self._road, self._ego = traffic, road, ego
        self.actors = Actors(actors, road, ego)

    def step(self, now: float, blinker: int) -> None:
        self._road.under(self._ego)
        self.actors.step(now, blinker)
        self._traffic.step(now, blinker)

    def within(self, reach: float = SIGHT) -> list[Body]:
        bodies, ego = self._traffic.within(reach), self._ego
        for body in bodies:
            guess = ego.station + ego.relative(body.x, body.y)[0]
            body.station, body.offset = self._road.locate(body.x, body.y, guess)
        return self.actors.within(reach) + bodies
