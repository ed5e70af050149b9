"""A road's geometry: a reference line of clothoids and arcs, with lanes beside it.

A place on the road is a *station* (metres along lane 0's centre, 0 at the origin) and an *offset*
(metres left of that line).
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.settings import setting
from beampilot_simulator.body import Body

LEAD_IN = 100.0  # m of straight road behind the origin
RUN_OUT = 400.0  # m that the road goes on after its end, so that the camera never sees a stump
STEP = 0.5  # m between samples
MIN_SLOPE_TRANSITION = 30.0  # m; a step in bank or grade would be a kerb, not a road


@dataclass(frozen=True)
class Segment:
    length: float = setting(unit="m", low=1.0, high=200e3, doc="Length along lane 0's centre.")
    radius: float | None = setting(
        None, unit="m", low=-1e6, high=1e6, doc="Left positive; absent is straight."
    )
    transition: float = setting(
        0.0, unit="m", low=0.0, high=200e3, doc="First metres, over which curvature changes."
    )
    bank_deg: float = setting(0.0, low=-20.0, high=20.0, doc="Positive lowers the left side.")
    grade_deg: float = setting(0.0, low=-20.0, high=20.0, doc="Positive climbs.")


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

    @property
    def all_lanes(self) -> int:
        return self.lanes + self.oncoming_lanes

    @property
    def lane_step(self) -> float:
        """The offset from one lane's centre to the next lane's."""
        return self.lane_width if self.keep == "right" else -self.lane_width

    def lane_at(self, offset: float) -> int:
        """Return the lane that holds `offset`; off the road, a lane that does not exist."""
        return round(offset / self.lane_step)


class RoadPoint(NamedTuple):
    """The surface at one place. `curvature` is the reference line's."""

    x: float
    y: float
    z: float
    heading: float
    curvature: float
    bank: float
    grade: float

    def slopes(self, yaw: float) -> tuple[float, float]:
        """Return the bank and the grade for something that points another way than the road."""
        cos, sin = math.cos(yaw - self.heading), math.sin(yaw - self.heading)
        return self.bank * cos + self.grade * sin, self.grade * cos - self.bank * sin


class Road:
    """A layout sampled every `STEP` metres. The arrays all run along `stations`."""

    def __init__(self, layout: RoadLayout) -> None:
        self.layout = layout
        self.length = sum(segment.length for segment in layout.segments)
        self.stations = np.arange(-LEAD_IN, self.length + RUN_OUT + STEP, STEP)
        # Sampled between the stations, so that summing it is the midpoint rule.
        middles = self.stations + STEP / 2
        curvatures = [1 / s.radius if s.radius else 0.0 for s in layout.segments]
        self.curvature = self._profile(middles, curvatures, 0.0)
        banks = [math.radians(s.bank_deg) for s in layout.segments]
        self.bank = self._profile(self.stations, banks, MIN_SLOPE_TRANSITION)
        grades = [math.radians(s.grade_deg) for s in layout.segments]
        self.grade = self._profile(self.stations, grades, MIN_SLOPE_TRANSITION)

        self.heading = _integral(self.curvature)
        mid_heading = self.heading + self.curvature * STEP / 2
        self.x = _integral(np.cos(mid_heading)) - LEAD_IN
        self.y = _integral(np.sin(mid_heading))
        self.z = _integral(np.tan(self.grade))
        self._table = np.column_stack(
            [self.x, self.y, self.z, self.heading, self.curvature, self.bank, self.grade]
        )

    def _profile(self, stations: Floats, values: list[float], min_transition: float) -> Floats:
        """Return one value a segment, each blended in from the one before."""
        knots, levels, start = [0.0], [0.0], 0.0
        for segment, value in zip(self.layout.segments, values, strict=True):
            blend = min(max(segment.transition, min_transition, 1e-6), segment.length)
            knots += [start + blend, start + segment.length]
            levels += [value, value]
            start += segment.length
        return np.interp(stations, knots, levels)

    def at(self, station: float, offset: float = 0.0) -> RoadPoint:
        """Return the surface at one place. Beyond the samples the road runs straight on."""
        position = (station + LEAD_IN) / STEP
        index = min(max(int(position), 0), len(self._table) - 2)
        share = position - index
        (x, y, z, heading, curvature, bank, grade), ahead = self._table[index : index + 2].tolist()
        if 0.0 <= share <= 1.0:
            heading += (ahead[3] - heading) * share
            bank += (ahead[5] - bank) * share
            grade += (ahead[6] - grade) * share
        return RoadPoint(
            x + (ahead[0] - x) * share - offset * math.sin(heading),
            y + (ahead[1] - y) * share + offset * math.cos(heading),
            z + (ahead[2] - z) * share - offset * math.tan(bank),
            heading,
            curvature,
            bank,
            grade,
        )

    def under(self, body: Body) -> RoadPoint:
        """Return the surface under a body that has moved, and update its station and offset."""
        body.station, body.offset = self.locate(body.x, body.y, body.station)
        return self.at(body.station, body.offset)

    def curvature_at(self, station: float) -> float:
        index = int((station + LEAD_IN) / STEP)
        return float(self.curvature[index]) if 0 <= index < len(self.curvature) else 0.0

    def along(self, stations: Floats) -> Floats:
        """Return the fields of `RoadPoint` (..., 7) at many stations of the reference line."""
        position = np.minimum(np.maximum(stations + LEAD_IN, 0) / STEP, len(self._table) - 1.001)
        index = position.astype(np.intp)
        here, ahead = self._table.take(index, axis=0), self._table.take(index + 1, axis=0)
        return np.asarray(here + (ahead - here) * (position - index)[..., None])

    def points(self, stations: Floats, offsets: Floats | float) -> Floats:
        """Return the map positions (..., 3) of many places; the arguments broadcast."""
        rows = self.along(stations)
        heading = rows[..., 3]
        across = np.stack([-np.sin(heading), np.cos(heading), -np.tan(rows[..., 5])], axis=-1)
        points: Floats = rows[..., :3] + across * np.asarray(offsets)[..., None]
        return points

    def locate(self, x: float, y: float, near: float) -> tuple[float, float]:
        """Return the station and offset of a map position that is close to station `near`."""
        station = near
        for _ in range(20):
            point = self.at(station)
            cos, sin = math.cos(point.heading), math.sin(point.heading)
            along = (x - point.x) * cos + (y - point.y) * sin
            offset = (y - point.y) * cos - (x - point.x) * sin
            station += along / max(1 - point.curvature * offset, 0.2)
            if abs(along) < 0.5:  # one Newton step from here is right to a millimetre
                break
        return station, offset


def _integral(rate: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(rate[:-1]) * STEP])
