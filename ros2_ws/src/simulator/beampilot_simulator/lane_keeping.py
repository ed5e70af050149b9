"""Measure how a car keeps its lane."""

import math
from abc import ABC, abstractmethod

from beampilot_simulator.body import Body
from beampilot_simulator.road import Road
from beampilot_simulator.vehicles import VehicleSpec

ASKEW = 0.3  # the sine of an angle to the road that no change of lane explains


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
        """Return the gap to another road user, if it is ahead in our path."""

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
        self._slot = 0
        self._manoeuvre: tuple[int, int] | None = None  # the slots of its two lanes

    def add(self, ego: Body, blinker: int) -> None:
        lanes, point = self._road.lanes, self._road.at(ego.station)
        self._slot = slot = lanes.follow(self._slot, ego.station, ego.offset)
        slant = math.sin(ego.yaw - point.heading)
        axles = [ego.offset + x * slant - x * x * point.curvature / 2 for x in self._axles]
        right, left = min(axles) - ego.width / 2, max(axles) + ego.width / 2

        def outside(*slots: int) -> bool:
            lines = [line for each in slots for line in lanes.edges(each, ego.station)]
            return right < min(lines) or left > max(lines)

        # A manoeuvre is to the next lane on the signalled side, if there is one. It lasts until
        # the signal is off and the car is inside one lane.
        over_line = outside(slot)
        if not blinker and not over_line:
            self._manoeuvre = None
        elif blinker and not self._manoeuvre:
            target = lanes.beside(slot, ego.station, blinker)
            self._manoeuvre = None if target is None else (slot, target)
        self.manoeuvring = self._manoeuvre is not None
        over_line = outside(*self._manoeuvre) if self._manoeuvre else over_line
        self._note(ego.offset - lanes.centre(slot, ego.station), over_line)
        against = lanes.directions[slot] * math.cos(ego.yaw - point.heading) < 0
        off_road = not lanes.holds(slot, ego.station, ego.offset)
        self.astray = off_road or (against and not self.manoeuvring)

    def lane(self, ego: Body) -> int:
        lanes = self._road.lanes
        slot, slots = lanes.nearest(ego.station, ego.offset), lanes.lanes(ego.station)
        if slot in slots and lanes.holds(slot, ego.station, ego.offset):
            return slots.index(slot)
        return len(slots) if (ego.offset - lanes.centre(slot, ego.station)) * lanes.side > 0 else -1

    def ahead(self, ego: Body, other: Body) -> float | None:
        ahead, beside = other.station - ego.station, abs(other.offset - ego.offset)
        if ahead <= 0 or beside >= (ego.width + other.width + other.length) / 2:
            return None
        turn = other.yaw - self._road.at(other.station).heading
        depth, width = other.extent(turn if abs(math.sin(turn)) > ASKEW else 0.0)
        if beside >= (ego.width + width) / 2:
            return None
        # Stations are measured along the reference line; an inner lane is shorter.
        ahead *= 1 - self._road.curvature_at(ego.station + ahead / 2) * ego.offset
        return ahead - (ego.length + depth) / 2
