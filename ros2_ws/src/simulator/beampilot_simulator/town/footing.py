"""Where a car is in a town: the surface under it, and how well it keeps its lane."""

import math

import numpy as np

from beampilot_core.daemon import TICK
from beampilot_core.numeric import lagged
from beampilot_simulator.body import Body
from beampilot_simulator.lane_keeping import LaneKeeping
from beampilot_simulator.road import RoadPoint
from beampilot_simulator.solids import GUTTER, Surfaces
from beampilot_simulator.town.locator import LEVEL, Locator, Match
from beampilot_simulator.town.network import Lane, Network
from beampilot_simulator.vehicles import VehicleSpec

MATCH_EVERY = 0.8  # m
GRADE_LAG = 0.2  # s; lanes are straight pieces, and a car's springs round off their corners
FOLLOWING_RANGE = 50.0  # m; further on, what is straight ahead is seldom in our lane


class Footing:
    def __init__(self, locator: Locator, ground: Surfaces, start: Match) -> None:
        self._locator, self._ground = locator, ground
        self.match, self._surface, self._grade = start, start.point, start.point.grade
        self._matched_at = start.point.x, start.point.y

    def under(self, body: Body) -> RoadPoint:
        if math.dist((body.x, body.y), self._matched_at) > MATCH_EVERY:
            place = body.x, body.y, body.z
            self.match = self._locator.match(place, body.yaw, (self.match.track,))
            self._matched_at, self._surface = place[:2], self.match.point
            if self.match.off_road > GUTTER:
                height = self.height(body.x, body.y, body.z + LEVEL)
                self._surface = RoadPoint(body.x, body.y, height, body.yaw, 0.0, 0.0, 0.0)
        x, y, z, heading, _, _, grade = self._surface
        ahead = (body.x - x) * math.cos(heading) + (body.y - y) * math.sin(heading)
        self._grade = lagged(self._grade, grade, TICK, GRADE_LAG)
        z += ahead * math.tan(grade)
        return RoadPoint(body.x, body.y, z, heading, 0.0, 0.0, self._grade)

    def friction(self, body: Body, otherwise: float) -> float:
        return otherwise

    def height(self, x: float, y: float, below: float) -> float:
        """Return the height of the first ground below a point, or failing that, above it."""
        reach = 100.0
        origins, directions = np.array([[x, y, below]] * 2), np.array([[0, 0, -1.0], [0, 0, 1.0]])
        down, up = self._ground.cast(origins, directions, np.full(2, reach)).tolist()
        return float(below - down if down < reach else below + up if up < reach else below - LEVEL)


class TownLanes(LaneKeeping):
    def __init__(self, network: Network, footing: Footing, spec: VehicleSpec) -> None:
        super().__init__(spec)
        self._network, self._footing = network, footing
        self._judged: Match | None = None
        self._in_junction = self._outside = self._signalled = False

    def add(self, ego: Body, blinker: int) -> None:
        match = self._footing.match
        if match is not self._judged:
            self._judged = match
            self._judge(ego, match)
        # A manoeuvre lasts until the signal is off and the car is inside one lane.
        self._signalled = bool(blinker) or (self._signalled and self._outside)
        self.manoeuvring = self._signalled or self._in_junction
        self._note(match.miss, self._outside and not self.manoeuvring)
        beside = match.miss > match.track.width / 2 + GUTTER and not self.manoeuvring
        self.astray = beside or (match.off_road > GUTTER and not self._in_junction)

    def _judge(self, ego: Body, match: Match) -> None:
        line, half = match.track.line, match.track.width / 2
        # A junction lasts until the whole car has had room to straighten up.
        near_end = not ego.length < match.along < line.length - ego.length / 2
        self._in_junction = (
            near_end or not isinstance(match.track, Lane)
        ) and match.miss < 4 * half
        axles = np.outer(self._axles, (math.cos(ego.yaw), math.sin(ego.yaw))) + np.array(
            [ego.x, ego.y]
        )
        self._outside = not self._in_junction and bool(
            line.project(axles)[1].max() + ego.width / 2 > half
        )

    def lane(self, ego: Body) -> int:
        match = self._footing.match
        if match.off_road > 0 and not self._in_junction:
            return -1
        lane = match.track if isinstance(match.track, Lane) else match.track.source
        return self._network.streets[lane.street].lanes.index(lane)

    def ahead(self, ego: Body, other: Body) -> float | None:
        ahead, left = ego.relative(other.x, other.y)
        in_line = 0 < ahead < FOLLOWING_RANGE and abs(left) < (ego.width + other.width) / 2
        level = abs(other.z - ego.z + ahead * math.tan(ego.pitch)) < LEVEL
        following = in_line and level and math.cos(other.yaw - ego.yaw) > 0.9
        return ahead - (ego.length + other.length) / 2 if following else None
