"""Measure how a car keeps its lane."""

import math
from abc import ABC, abstractmethod

from beampilot_simulator.body import Body
from beampilot_simulator.road import Road
from beampilot_simulator.vehicles import VehicleSpec


class LaneKeeping(ABC):
    def __init__(self, spec: VehicleSpec) -> None:
        self._axles = (-spec.rear_axle, spec.wheelbase - spec.rear_axle)
        self.departures = 0
        self.error_max = self._error_squares = 0.0
        self._error_count = 0
        self.over_line = False
        self.astray = False  # its centre is off the road, or against the traffic for no good reason
        self.manoeuvring = False  # in a signalled move, or in a junction

    @property
    def error_rms(self) -> float:
        return math.sqrt(self._error_squares / max(self._error_count, 1))

    @abstractmethod
    def add(self, ego: Body, blinker: int) -> None:
        """Take in one tick."""

    @abstractmethod
    def lane(self, ego: Body) -> int:
        """Return the car's lane, counted from the kerb; off the road, one that does not exist."""

    @abstractmethod
    def ahead(self, ego: Body, other: Body) -> float | None:
        """Return how far ahead another vehicle's middle is, if it is in our path."""

    def _note(self, error: float, over_line: bool) -> None:
        self.departures += over_line and not self.over_line
        self.over_line = over_line
        if over_line or not self.manoeuvring:
            self._error_squares += error**2
            self._error_count += 1
            self.error_max = max(self.error_max, abs(error))


class RoadLanes(LaneKeeping):
    def __init__(self, road: Road, spec: VehicleSpec) -> None:
        super().__init__(spec)
        self._road = road
        self._manoeuvre: tuple[float, float] | None = None  # the centres of its two lanes

    def add(self, ego: Body, blinker: int) -> None:
        layout = self._road.layout
        lane = min(max(self.lane(ego), 0), layout.all_lanes - 1)
        point = self._road.at(ego.station)
        slant = math.sin(ego.yaw - point.heading)
        tyres = [
            ego.offset + x * slant - x * x * point.curvature / 2 + side * ego.width / 2
            for x in self._axles
            for side in (-1, 1)
        ]
        centre = lane * layout.lane_step

        def outside(*centres: float) -> bool:
            half = layout.lane_width / 2
            return min(tyres) < min(centres) - half or max(tyres) > max(centres) + half

        # A manoeuvre is to the next lane on the signalled side, if there is one. It lasts until
        # the signal is off and the car is inside one lane.
        target = centre + blinker * layout.lane_width
        if not blinker and not outside(centre):
            self._manoeuvre = None
        elif blinker and not self._manoeuvre and 0 <= layout.lane_at(target) < layout.all_lanes:
            self._manoeuvre = centre, target
        self.manoeuvring = self._manoeuvre is not None
        self._note(ego.offset - centre, outside(*(self._manoeuvre or (centre,))))
        against = (lane < layout.lanes) != (math.cos(ego.yaw - point.heading) > 0)
        self.astray = lane != self.lane(ego) or (against and not self.manoeuvring)

    def lane(self, ego: Body) -> int:
        return self._road.layout.lane_at(ego.offset)

    def ahead(self, ego: Body, other: Body) -> float | None:
        ahead = other.station - ego.station
        if ahead <= 0 or abs(other.offset - ego.offset) >= (ego.width + other.width) / 2:
            return None
        # Stations are measured along lane 0; an inner lane is shorter.
        return ahead * (1 - self._road.curvature_at(ego.station + ahead / 2) * ego.offset)
