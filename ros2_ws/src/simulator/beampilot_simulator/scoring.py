"""Measure a drive from ground truth, a tick at a time and in constant memory."""

import math
from collections import deque
from collections.abc import Sequence

from beampilot_core.daemon import TICK
from beampilot_simulator.body import Body
from beampilot_simulator.ego import EgoCar
from beampilot_simulator.road import Road
from beampilot_simulator.vehicles import VehicleSpec

WINDOW = 0.5  # s over which accelerations and jerk are averaged, as UN R79 measures jerk


class PeakRate:
    """The extremes of a signal's mean rate of change over the window."""

    def __init__(self, initial: float = 0.0) -> None:
        self._past = deque([initial] * round(WINDOW / TICK))
        self.lowest = self.highest = 0.0

    def add(self, value: float) -> None:
        self._past.append(value)
        rate = (value - self._past.popleft()) / WINDOW
        self.lowest, self.highest = min(self.lowest, rate), max(self.highest, rate)

    @property
    def largest(self) -> float:
        return max(self.highest, -self.lowest)


class Score:
    def __init__(self, road: Road, spec: VehicleSpec, start: Body) -> None:
        self._road = road
        self._axles = (-spec.rear_axle, spec.wheelbase - spec.rear_axle)
        self.speed_change = PeakRate(start.speed)
        self.side_accel, self.side_jerk = PeakRate(), PeakRate()
        self.speed = start.speed
        self.distance = self.error_max = 0.0
        self.collisions = self.lane_departures = 0
        self.min_gap: float | None = None
        self._side_speed_gained = self._error_squares = 0.0
        self._error_count = 0
        self._over_line = False
        self._manoeuvre: tuple[float, float] | None = None  # the centres of its two lanes

    @property
    def error_rms(self) -> float:
        return math.sqrt(self._error_squares / max(self._error_count, 1))

    def add(self, car: EgoCar, blinker: int, others: Sequence[Body]) -> None:
        ego, side_accel = car.body, car.chassis.side_accel
        self.speed = math.hypot(ego.speed, car.side_speed)
        self.distance += self.speed * TICK
        self.speed_change.add(self.speed)
        self._side_speed_gained += side_accel * TICK
        self.side_accel.add(self._side_speed_gained)
        self.side_jerk.add(side_accel)
        self._add_lane_position(ego, blinker)
        for other in others:
            self._add_neighbour(ego, other)

    def _add_lane_position(self, ego: Body, blinker: int) -> None:
        layout = self._road.layout
        lane = min(max(layout.lane_at(ego.offset), 0), layout.all_lanes - 1)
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
        over_line = outside(*(self._manoeuvre or (centre,)))
        self.lane_departures += over_line and not self._over_line
        self._over_line = over_line
        if over_line or not self._manoeuvre:
            self._error_squares += (ego.offset - centre) ** 2
            self._error_count += 1
            self.error_max = max(self.error_max, abs(ego.offset - centre))

    def _add_neighbour(self, ego: Body, other: Body) -> None:
        ahead = other.station - ego.station
        if ahead > 0 and abs(other.offset - ego.offset) < (ego.width + other.width) / 2:
            # Stations are measured along lane 0; an inner lane is shorter.
            ahead *= 1 - self._road.curvature_at(ego.station + ahead / 2) * ego.offset
            gap = max(ahead - (ego.length + other.length) / 2, 0.0)
            self.min_gap = gap if self.min_gap is None else min(self.min_gap, gap)
        self.collisions += ego.touches(other)
