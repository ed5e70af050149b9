"""The scenario keys that describe a road, and the lanes that they come to."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.settings import setting
from beampilot_simulator.cross_section import ONCOMING, OURS, CrossSections, Paint

Line = Literal["none", "solid", "dashed", "double", "yellow", "yellow_dashed", "double_yellow"]

MIN_TAPER = 60.0  # m over which a lane opens, closes or changes its width
TAPER_KNOTS = 24
WHOLE = 0.95  # of a lane's width, from which the line that parts it from the next is painted
LOW_FRICTION, HIGH_FRICTION = 0.05, 1.3
OWN = "Instead of the road's."


@dataclass(frozen=True)
class Segment:
    length: float = setting(unit="m", low=1.0, high=200e3, doc="Length along lane 0's centre.")
    radius: float | None = setting(
        None, unit="m", low=-1e6, high=1e6, doc="Left positive; absent is straight."
    )
    transition: float = setting(
        0.0, unit="m", low=0.0, high=200e3,
        doc=f"First metres, over which curvature changes. Lanes take at least {MIN_TAPER:g}.",
    )  # fmt: skip
    bank_deg: float = setting(0.0, low=-20.0, high=20.0, doc="Positive lowers the left side.")
    grade_deg: float = setting(0.0, low=-20.0, high=20.0, doc="Positive climbs.")
    lanes: int | None = setting(None, low=1, high=8, doc=OWN)
    lanes_at: Literal["centre", "kerb"] = setting(
        "centre", doc="The side on which it has more or fewer `lanes` than the road."
    )
    oncoming_lanes: int | None = setting(None, low=0, high=8, doc=OWN)
    lane_width: float | None = setting(None, unit="m", low=2.5, high=6.0, doc=OWN)
    marked: bool | None = setting(None, doc=OWN)
    edge_line: Line | None = setting(None, doc=OWN)
    lane_line: Line | None = setting(None, doc=OWN)
    centre_line: Line | None = setting(None, doc=OWN)
    friction: float | None = setting(None, low=LOW_FRICTION, high=HIGH_FRICTION, doc=OWN)


@dataclass(frozen=True)
class RoadLayout:
    segments: tuple[Segment, ...] = setting(low=1, high=10_000, doc="Lane 0's centre line.")
    lanes: int = setting(2, low=1, high=8, doc="Lanes our way. Lane 0 is at the kerb.")
    oncoming_lanes: int = setting(0, low=0, high=8, doc="Numbered on from ours.")
    lane_width: float = setting(3.6, unit="m", low=2.5, high=6.0, doc="Between line centres.")
    speed_limit: float = setting(36.1, unit="m/s", low=1.0, high=70.0, doc="The default set speed.")
    keep: Literal["right", "left"] = setting("right", doc="The side that traffic keeps to.")
    marked: bool = setting(True, doc="Whether it has painted lines, or only its edges.")
    side_roads: tuple[float, ...] = setting(
        (), low=0, high=1000, doc="How far along it each one joins, at the kerb, in metres."
    )
    edge_line: Line = setting("solid", doc="The paint along both sides.")
    lane_line: Line = setting("dashed", doc="The paint between lanes that go the same way.")
    centre_line: Line = setting("double_yellow", doc="The paint between the two directions.")
    friction: float | None = setting(
        None, low=LOW_FRICTION, high=HIGH_FRICTION,
        doc="Between tyre and road, unknown to the stack. If absent, the scenario's.",
    )  # fmt: skip

    @property
    def all_lanes(self) -> int:
        return self.lanes + self.oncoming_lanes

    @property
    def lane_step(self) -> float:
        """The offset from one lane's centre to the next lane's."""
        return self.lane_width if self.keep == "right" else -self.lane_width

    @property
    def painted(self) -> bool:
        """Whether any of it is marked."""
        return any(self.value(segment, "marked") for segment in self.segments)

    def value(self, segment: Segment, key: str) -> Any:
        """Return a segment's own value for a key, or else the road's."""
        own = getattr(segment, key)
        return getattr(self, key) if own is None else own

    def span(self, segment: Segment) -> tuple[int, int, int, float]:
        """Return where our lanes begin and end and the oncoming ones end, in lanes; their width."""
        lanes = self.value(segment, "lanes")
        first = self.lanes - lanes if segment.lanes_at == "kerb" else 0
        oncoming, width = self.value(segment, "oncoming_lanes"), self.value(segment, "lane_width")
        return first, first + lanes, first + lanes + oncoming, width


def cross_sections(layout: RoadLayout) -> CrossSections:
    knots, spans, owners = _spans(layout)
    first, centre, last, width = spans.T[:, :, None]
    lines, directions = lane_lines(spans)

    def by_knot(key: str) -> list[Any]:
        values = [layout.value(segment, key) for segment in layout.segments]
        return [values[owner] for owner in owners]

    def painted(key: str) -> Any:
        return np.array([Paint[name.upper()] for name in by_knot(key)])[:, None]

    middle = directions.count(OURS)
    inner = np.arange(lines.shape[1]) < middle
    room = np.minimum(lines - np.where(inner, first, centre), np.where(inner, centre, last) - lines)
    paint = painted("lane_line") * (room > WHOLE)
    paint[:, middle : middle + 1] = painted("centre_line") * (last - centre > 1 - WHOLE)
    paint[:, [0, -1]] = painted("edge_line")
    paint *= np.array(by_knot("marked"))[:, None]
    borders = (lines - 0.5) * width * math.copysign(1.0, layout.lane_step)
    return CrossSections(knots, borders, paint, directions, np.array(by_knot("friction"), float))


def lane_lines(spans: Floats) -> tuple[Floats, list[int]]:
    """Return where each slot's borders are in each `span`, in lanes, and the slots' directions."""
    first, centre, last, _ = spans.T[:, :, None]
    lowest, highest, oncoming = int(first.min()), int(centre.max()), round((last - centre).max())
    ours = np.arange(lowest, highest + 1).clip(first, centre)
    lines = np.hstack([ours, np.minimum(centre + np.arange(1, oncoming + 1), last)])
    return lines, [OURS] * (highest - lowest) + [ONCOMING] * oncoming


def _spans(layout: RoadLayout) -> tuple[Floats, Floats, list[int]]:
    """Return knots, the `span` at each, and the number of the segment that each is in."""
    knots, spans, owners = [], [], []
    before, start = np.array(layout.span(Segment(1.0))), 0.0
    for number, segment in enumerate(layout.segments):
        span = np.array(layout.span(segment))
        taper = min(max(segment.transition, MIN_TAPER), 0.999 * segment.length)
        for share in np.linspace(0.0, 1.0, 1 if (span == before).all() else TAPER_KNOTS).tolist():
            eased = share * share * (3 - 2 * share)
            knots.append(start + taper * share)
            spans.append(before * (1 - eased) + span * eased)
            owners.append(number)
        before, start = span, start + segment.length
    return np.array([*knots, start]), np.array([*spans, before]), [*owners, owners[-1]]
