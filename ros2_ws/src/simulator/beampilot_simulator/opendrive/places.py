"""A place in a lane, which can move along the lanes of a map."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from beampilot_core.numeric import clamp
from beampilot_simulator.opendrive.curves import MIN_STRETCH, in_frame, wrapped
from beampilot_simulator.opendrive.network import Link, MapRoad, Network, Section
from beampilot_simulator.opendrive.routes import Route, arrival
from beampilot_simulator.road import RoadPoint

STRIDE = 5.0  # m that are moved on one reading of the curvature
MAX_STRIDES = 50_000  # ends a loop of roads that have no length
FORK_VIEW = 30.0  # m into a road at which its heading is compared, outside a junction
HALF_ROAD = 60.0  # m from a reference line, within which its lanes are taken to lie
SLOPE_RUN = 0.05  # m over which a slope is measured


@dataclass(slots=True)
class Place:
    """It faces in `direction`, `offset` metres to its own left of the lane's centre."""

    road: MapRoad
    section: Section
    lane: int
    s: float
    direction: int
    offset: float = 0.0

    @classmethod
    def at(cls, road: MapRoad, s: float, t: float, direction: int) -> "Place":
        """Return the place at road coordinates, in the nearest driving lane."""
        section = road.section_at(s)
        lane = section.nearest(s, t, driving=True)[1]
        return cls(road, section, lane, s, direction, (t - section.span(lane, s)[0]) * direction)

    @property
    def t(self) -> float:
        return self.section.span(self.lane, self.s)[0] + self.direction * self.offset

    def copy(self) -> "Place":
        return Place(self.road, self.section, self.lane, self.s, self.direction, self.offset)

    def facing(self, direction: int) -> "Place":
        offset = self.offset * direction * self.direction
        return Place(self.road, self.section, self.lane, self.s, direction, offset)

    def in_lane(self, lane: int) -> "Place":
        """Return the same spot, measured from another lane, or the outermost if there is none."""
        lane = max(min(lane, max(self.section.lanes)), min(self.section.lanes)) or self.lane
        offset = (self.t - self.section.span(lane, self.s)[0]) * self.direction
        return Place(self.road, self.section, lane, self.s, self.direction, offset)

    def pose(self) -> tuple[float, float, float]:
        """Return x, y and the lane's heading in the direction faced."""
        road, section, s, t = self.road, self.section, self.s, self.t
        x, y, heading, _ = road.curve.at(s)
        if road.superelevation.constant != 0:
            t *= math.cos(road.superelevation.at(clamp(s, 0.0, road.length)))
        x, y = x - t * math.sin(heading), y + t * math.cos(heading)
        if self.lane not in section.even:
            low = max(min(s, section.end - SLOPE_RUN), section.start)
            rise = section.span(self.lane, low + SLOPE_RUN)[0] - section.span(self.lane, low)[0]
            heading += math.atan(rise / SLOPE_RUN)
        return x, y, heading if self.direction > 0 else heading + math.pi

    def slopes(self, yaw: float) -> tuple[float, float]:
        """Return the bank and the grade for something that stands here with a heading."""
        road, s = self.road, clamp(self.s, 0.0, self.road.length)
        rise = road.elevation.at(s + SLOPE_RUN) - road.elevation.at(s)
        bank, grade = -road.superelevation.at(s), math.atan(rise / SLOPE_RUN)
        return RoadPoint(0.0, 0.0, 0.0, road.curve.at(s)[2], 0.0, bank, grade).slopes(yaw)

    def advance(self, distance: float, route: Route | None = None, *, by_s: bool = False) -> bool:
        """Move ahead, or back, along the lane. Return False if that overran a dead end.

        The distance is measured where the place is, or `by_s` on the reference line.
        """
        sign, left = (1, distance) if distance >= 0 else (-1, -distance)
        for _ in range(MAX_STRIDES):
            curvature = 0.0 if by_s else self.road.curve.at(self.s)[3]
            stretch = max(1 - curvature * self.t, MIN_STRETCH) if curvature else 1.0
            way = sign * self.direction
            room = (self.section.exit(way) - self.s) * way * stretch
            stride = left if by_s or left < STRIDE else STRIDE
            if stride <= room:
                self.s += way * stride / stretch
                if (left := left - stride) <= 0:
                    break
            elif entry := self.facing(way).onward(route):
                self.road, self.section, self.lane = entry.road, entry.section, entry.lane
                self.s, self.direction = entry.s, sign * entry.direction
                left -= room
            else:
                self.s += way * left
                return False
        return True

    def draw_level(self, x: float, y: float, route: Route | None = None) -> float:
        """Move along the lane until level with a point. Return how far left that point is."""
        for _ in range(8):
            own_x, own_y, heading = self.pose()
            ahead, left = in_frame(x - own_x, y - own_y, heading)
            self.advance(ahead, route)
            if abs(ahead) < 0.5:
                break
        return left

    def onward(self, route: Route | None = None) -> "Place | None":
        """Return where the lane leads after this section: along the route, or straightest on."""
        section, s = self.section, self.section.exit(self.direction)
        lanes = [self.lane]
        if section.lanes[self.lane].driving:  # if it closes or leads astray, a neighbour serves
            beside = [n for n in section.lanes if n * self.lane > 0 and section.is_open(n, s)]
            lanes = sorted(beside, key=lambda n: abs(n - self.lane)) or lanes
        wanted = route.after.get((self.road, self.direction), []) if route else []
        entries = [entry for lane in lanes for entry in self._linked(lane)]
        for entry in entries if wanted else []:
            way, links = (entry.road, entry.direction), entry.road.links[entry.direction]
            # A junction may have a road for each lane, of which the route names only one.
            parallel = entry.road.in_junction and any(each[:2] in wanted[1:] for each in links)
            if way == wanted[0] or parallel:
                return entry
        heading = self.road.curve.at(s)[2] + (self.direction < 0) * math.pi
        own = self._linked(lanes[0]) or entries
        return min(own, key=lambda entry: entry._detour(heading), default=None)

    def _linked(self, lane: int) -> list["Place"]:
        """Return the entries of the lanes that follow one of this section's."""
        road, section, direction = self.road, self.section, self.direction
        index = section.index + direction
        if inside := 0 <= index < len(road.sections):
            after = road.sections[index]
            numbers = section.lanes[lane].links.get(direction) or [
                n for n, each in after.lanes.items() if lane in each.links.get(-direction, [])
            ]
            joints = [Link(road, direction, [(lane, n) for n in numbers if n and n in after.lanes])]
        else:
            joints = road.links[direction]
        entries = []
        for other, way, pairs in joints:
            after = road.sections[index] if inside else other.last_section(-way)
            s, numbers = after.exit(-way), [to for n, to in pairs if n == lane]
            # Files often leave out the links that are obvious.
            if not numbers and (len(joints) == 1 or not pairs):
                t = section.span(lane, section.exit(direction))[0] * way * direction
                nearest = after.nearest(s, t, driving=section.lanes[lane].driving)[1]
                numbers = [nearest] if nearest * way * lane * direction > 0 else []
            entries += [Place(other, after, n, s, way) for n in numbers]
        return entries

    def _detour(self, heading: float) -> tuple[bool, float]:
        road = self.road
        view = road.length if road.in_junction else min(road.length, FORK_VIEW)
        there = road.curve.at(road.exit(-self.direction) + self.direction * view)[2]
        turn = wrapped(there + (self.direction < 0) * math.pi - heading)
        return not self.section.is_open(self.lane, self.s), round(abs(turn), 2)

    def gap_to(self, other: "Place") -> tuple[float, float] | None:
        """Return how far ahead and left another place is along the roads, if they lead there."""
        gaps = []
        if found := arrival((self.road, self.direction), self.s, other.road, other.s):
            gaps.append(found)
        if found := arrival((other.road, other.direction), other.s, self.road, self.s):
            # It is behind us if it arrives facing our way, and otherwise ahead and oncoming.
            agree = found[1] * self.direction
            gaps.append((-agree * found[0], agree * other.direction))
        if found := arrival((self.road, -self.direction), self.s, other.road, other.s):
            gaps.append((-found[0], -found[1]))
        if not gaps:
            return None
        ahead, direction = min(gaps, key=lambda gap: abs(gap[0]))
        return ahead, other.t * direction - self.t * self.direction


def locate(
    network: Network,
    point: tuple[float, float, float | None],
    yaw: float | None = None,
    prefer: Collection[MapRoad] = (),
) -> tuple[float, Place] | None:
    """Return the distance to the nearest driving lane, and the point as a place beside that.

    It faces with the traffic, unless a `yaw` is given. Where lanes overlap, as in a junction, the
    height, the yaw and the preferred roads decide.
    """
    x, y, z = point

    def at_least(road: MapRoad) -> float:
        reaches = (math.hypot(x - g.start.x, y - g.start.y) - g.length for g in road.plan)
        return min(reaches) - HALF_ROAD

    best, least = None, math.inf
    for bound, road in sorted(((at_least(r), r) for r in network.roads.values()), key=_first):
        if bound > least:
            break
        along, t = road.curve.project(x, y)
        s = clamp(along, 0.0, road.length)
        on_x, on_y, heading, _ = road.curve.at(s)
        beyond, t = in_frame(x - on_x, y - on_y, heading)
        t /= math.cos(road.superelevation.at(s))
        section = road.section_at(s)
        outside, lane = section.nearest(s, t, driving=True)
        if not section.is_open(lane, s):
            continue
        distance = math.hypot(beyond, max(outside, 0.0))
        direction = road.flow(lane)
        cost = distance + 0.01 * abs(t - section.span(lane, s)[0]) + 0.5 * (road not in prefer)
        if z is not None:
            cost += max(abs(z - road.height(s, t)) - 1.0, 0.0)
        if yaw is not None:
            cost += 0.3 * abs(wrapped(yaw - heading - (direction < 0) * math.pi))
            direction = direction_of(yaw - heading)
        if cost < least:
            best, least = (distance, Place.at(road, s + beyond, t, direction)), cost
    return best


def direction_of(relative_heading: float) -> int:
    """Return the direction that a heading has on a road. Straight across counts as along."""
    return 1 if math.cos(relative_heading) > -1e-9 else -1


def _first(pair: tuple[float, MapRoad]) -> float:
    return pair[0]
