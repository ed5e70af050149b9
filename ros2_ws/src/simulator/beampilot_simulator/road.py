"""A road's geometry: a reference line, with lanes beside it.

A place on the road is a *station* (metres along that line, 0 at the start) and an *offset* (metres
left of it). The line is the centre of lane 0, or on a map of the lane that we start in.
"""

import math
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_simulator.body import Body
from beampilot_simulator.cross_section import NARROWEST, ONCOMING, OURS, CrossSections
from beampilot_simulator.road_layout import RoadLayout, Segment, cross_sections

LEAD_IN = 100.0  # m of straight road behind the origin
RUN_OUT = 400.0  # m that the road goes on after its end, so that the camera never sees a stump
STEP = 0.5  # m between samples
MIN_SLOPE_TRANSITION = 30.0  # m; a step in bank or grade would be a kerb, not a road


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


class Survey(NamedTuple):
    """A stretch of a map: its reference line at rising `stations`, and the lanes beside that."""

    stations: Floats  # measured on the level; they may begin behind the start
    points: Floats  # (n, 3)
    headings: Floats  # never wrapped
    bank: Floats  # rad, positive where the left side is lower
    lanes: CrossSections


class Road:
    """A road sampled every `STEP` metres. The arrays all run along `stations`."""

    def __init__(self, layout: RoadLayout, survey: Survey | None = None) -> None:
        """A `survey` overrides the layout's shape and lanes, but not its length or speed limit."""
        self.layout = layout
        self.length = sum(segment.length for segment in layout.segments)
        self.stations = np.arange(-LEAD_IN, self.length + RUN_OUT + STEP, STEP)
        self.lanes = survey.lanes if survey else cross_sections(layout)
        self._table = self._resampled(survey) if survey else self._laid_out()
        self.x, self.y, self.z, self.heading, self.curvature, self.bank, self.grade = self._table.T

    def _laid_out(self) -> Floats:
        segments = self.layout.segments
        # Sampled between the stations, so that summing it is the midpoint rule.
        middles = self.stations + STEP / 2
        curvature = self._profile(middles, [1 / s.radius if s.radius else 0.0 for s in segments], 0)
        banks = [math.radians(s.bank_deg) for s in segments]
        bank = self._profile(self.stations, banks, MIN_SLOPE_TRANSITION)
        grades = [math.radians(s.grade_deg) for s in segments]
        grade = self._profile(self.stations, grades, MIN_SLOPE_TRANSITION)
        heading = _integral(curvature)
        mid_heading = heading + curvature * STEP / 2
        x, y = _integral(np.cos(mid_heading)) - LEAD_IN, _integral(np.sin(mid_heading))
        return np.column_stack([x, y, _integral(np.tan(grade)), heading, curvature, bank, grade])

    def _resampled(self, survey: Survey) -> Floats:
        """Beyond its ends a survey runs straight on."""
        columns = *survey.points.T, survey.headings, survey.bank
        x, y, z, heading, bank = (np.interp(self.stations, survey.stations, c) for c in columns)
        beyond = self.stations - self.stations.clip(survey.stations[0], survey.stations[-1])
        x, y = x + beyond * np.cos(heading), y + beyond * np.sin(heading)
        curvature = np.append(np.diff(heading), 0.0) / STEP
        return np.column_stack([x, y, z, heading, curvature, bank, np.arctan(np.gradient(z, STEP))])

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

    def friction(self, body: Body, otherwise: float) -> float:
        return self.lanes.friction(body.station, otherwise)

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


def surveyed(survey: Survey, speed_limit: float | None = None) -> Road:
    """Return the road that a survey describes. Its layout tells how it is at station 0."""
    lanes = survey.lanes
    directions = [lanes.directions[slot] for slot in lanes.lanes(0.0)]
    layout = RoadLayout(
        (Segment(max(float(survey.stations[-1]), STEP)),),
        lanes=directions.count(OURS),
        oncoming_lanes=directions.count(ONCOMING),
        lane_width=max(lanes.width(lanes.nearest(0.0, 0.0), 0.0), NARROWEST),
        speed_limit=speed_limit or RoadLayout.speed_limit,
        keep="right" if lanes.side > 0 else "left",
        marked=bool(lanes.paint.any()),
    )
    return Road(layout, survey)


def _integral(rate: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(rate[:-1]) * STEP])
