"""An OpenDRIVE map in memory.

As in the standard, `s` runs along a road's reference line and `t` to the left of it. Lanes count
outward from that line, positive on the left. A *direction* is 1 along `s`, and -1 against it.
"""

import bisect
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from beampilot_core.arrays import Floats
from beampilot_core.numeric import clamp
from beampilot_simulator.cross_section import NARROWEST, Paint
from beampilot_simulator.opendrive.curves import Arc, Cubics, Curve

Value = TypeVar("Value", float, Floats)

PLAIN_LANE_WIDTH = 3.5  # m
PLAIN_LENGTH = 20_000.0  # m, half of it behind the start
FOOTWAYS = frozenset(("sidewalk", "walking", "curb"))  # the types of lane


@dataclass(frozen=True)
class Lane:
    """The lists hold (s, value), each value until the next. Paint is on the outer border."""

    driving: bool = False
    width: Cubics = field(default_factory=Cubics)
    border: Cubics | None = None  # instead of a width: the outer border's t
    links: dict[int, list[int]] = field(default_factory=dict)  # the next lanes, by direction
    paint: list[tuple[float, float]] = field(default_factory=list)
    friction: list[tuple[float, float]] = field(default_factory=list)
    speed_limits: list[tuple[float, float]] = field(default_factory=list)
    kind: str = "none"  # the file's type, in lower case


@dataclass(eq=False)
class Section:
    """A stretch of road with one set of lanes, numbered without gaps. Lane 0 has no width."""

    index: int
    start: float
    end: float
    lanes: dict[int, Lane]
    lane_offset: Cubics

    def exit(self, direction: int) -> float:
        return self.end if direction > 0 else self.start

    def borders(self, lane: int, read: Callable[[Cubics], Value]) -> tuple[Value, Value]:
        """Return a lane's inner and outer t, where `read` evaluates a cubic."""
        side = 1 if lane > 0 else -1
        inner = outer = read(self.lane_offset)
        for number in range(side, lane + side, side):
            each = self.lanes[number]
            inner = outer
            outer = read(each.border) if each.border else inner + side * read(each.width)
        return inner, outer

    def span(self, lane: int, s: float) -> tuple[float, float]:
        """Return the t of a lane's centre, and its width."""
        if even := self.even.get(lane):
            return even
        return self._span(lane, clamp(s, self.start, self.end))

    def is_open(self, lane: int, s: float) -> bool:
        return self.lanes[lane].driving and self.span(lane, s)[1] >= NARROWEST

    def nearest(self, s: float, t: float, *, driving: bool = False) -> tuple[float, int]:
        """Return how far `t` is outside the nearest lane, negative if inside, and that lane."""
        lanes = [n for n in self.lanes if driving and self.is_open(n, s)]
        spans = {n: self.span(n, s) for n in lanes or self.lanes if n}
        gaps = ((abs(t - centre) - width / 2, n) for n, (centre, width) in spans.items())
        return min(gaps, default=(abs(t), 0))

    @functools.cached_property
    def even(self) -> dict[int, tuple[float, float]]:
        """The `span` of the lanes that never change it, which are most."""

        def varying(cubics: Cubics) -> float:
            return math.nan if cubics.constant is None else 0.0

        steady = [n for n in self.lanes if not math.isnan(sum(self.borders(n, varying)))]
        return {n: self._span(n, self.start) for n in steady}

    def _span(self, lane: int, s: float) -> tuple[float, float]:
        inner, outer = self.borders(lane, lambda cubics: cubics.at(s))
        return (inner + outer) / 2, abs(outer - inner)


class Geometry(NamedTuple):
    """One record of a plan view. Its arcs are worked out only if its road is used."""

    start: Arc
    length: float
    arcs: Callable[[], list[Arc]]


class Link(NamedTuple):
    """A road that adjoins another, the direction in which it is entered, and the lanes' pairs."""

    road: "MapRoad"
    direction: int
    lanes: list[tuple[int, int]]


@dataclass(eq=False, repr=False)
class MapRoad:
    id: str
    length: float
    plan: list[Geometry]
    sections: list[Section]
    elevation: Cubics = field(default_factory=Cubics)
    superelevation: Cubics = field(default_factory=Cubics)  # rad, positive raises the left
    in_junction: bool = False
    keeps_left: bool = False
    speed_limits: list[tuple[float, float]] = field(default_factory=list)
    links: dict[int, list[Link]] = field(default_factory=lambda: {1: [], -1: []})
    in_town: bool = False
    motorway: bool = False

    @property
    def built_up(self) -> bool:
        kinds = (lane.kind for section in self.sections for lane in section.lanes.values())
        return self.in_town or (not self.motorway and not FOOTWAYS.isdisjoint(kinds))

    @functools.cached_property
    def curve(self) -> Curve:
        return Curve([arc for geometry in self.plan for arc in geometry.arcs()], self.length)

    def exit(self, direction: int) -> float:
        return self.length if direction > 0 else 0.0

    def last_section(self, direction: int) -> Section:
        return self.sections[-1 if direction > 0 else 0]

    def section_at(self, s: float) -> Section:
        after = bisect.bisect(self.sections, s, key=lambda section: section.start)
        return self.sections[max(after - 1, 0)]

    def flow(self, lane: int) -> int:
        """Return the direction of a lane's traffic."""
        return 1 if (lane > 0) == self.keeps_left else -1

    def height(self, s: float, t: float) -> float:
        s = clamp(s, 0.0, self.length)
        return self.elevation.at(s) + t * math.sin(self.superelevation.at(s))


@dataclass(frozen=True, eq=False)
class Network:
    roads: dict[str, MapRoad]
    marked: bool = False  # whether the file says anything about paint

    @functools.cached_property
    def level(self) -> bool:
        """Whether every road lies at z = 0."""
        roads = self.roads.values()
        return all(r.elevation.constant == r.superelevation.constant == 0 for r in roads)


def held(records: list[tuple[float, float]], s: float) -> float:
    """Return the value that is in force at `s`, or NaN."""
    return next((value for start, value in reversed(records) if start <= s), math.nan)


def plain_road(x: float, y: float, heading: float) -> MapRoad:
    """Return a straight road of two lanes one way, with a pose in the middle of lane -2."""
    back = Arc(0.0, x, y, heading, 0.0).at(-PLAIN_LENGTH / 2)
    line = Arc(0.0, *back)
    width = Cubics([(0.0, PLAIN_LANE_WIDTH, 0, 0, 0)])
    lanes = {
        0: Lane(paint=[(0.0, Paint.SOLID)]),
        -1: Lane(True, width, paint=[(0.0, Paint.DASHED)]),
        -2: Lane(True, width, paint=[(0.0, Paint.SOLID)]),
    }
    offset = Cubics([(0.0, 1.5 * PLAIN_LANE_WIDTH, 0, 0, 0)])
    plan = [Geometry(line, PLAIN_LENGTH, lambda: [line])]
    return MapRoad("", PLAIN_LENGTH, plan, [Section(0, 0.0, PLAIN_LENGTH, lanes, offset)])
