"""Measure a closed-loop replay, by the names and methods of the simulator's summary."""

import math

from beampilot_benches.closed_loop.car import StandIn
from beampilot_core import msgs
from beampilot_core.daemon import TICK
from beampilot_core.lanes import lane_sides
from beampilot_simulator.scoring import PeakRate

BASELINE = 5.0  # m of lane from which it is continued back to the car's middle
MAX_CLOSING = 5.0  # m from one picture to the next; a gap that shrinks by more is to another car


class Score:
    """Only what the stack drove counts. The lane is the one that the recorded model saw."""

    def __init__(self, car: StandIn) -> None:
        self._car = car
        self.collisions = self.takeovers = self._departures = self._errors = self._ticks = 0
        self._distance = self._squares = self._error_max = self._gained = 0.0
        self._over_line = False
        self._gap = self._min_gap = math.inf
        self._peaks = (0.0, 0.0, 0.0)
        self.engage()

    def engage(self) -> None:
        """Begin a stretch, so that the jump from the last one is not taken for a jolt."""
        chassis = self._car.chassis
        self._speed, self._jerk = PeakRate(chassis.speed), PeakRate(chassis.side_accel)
        self._side_speed = PeakRate(self._gained)

    def add_tick(self) -> None:
        chassis = self._car.chassis
        self._ticks += 1
        self._distance += abs(chassis.speed) * TICK
        self._gained += chassis.side_accel * TICK
        self._speed.add(chassis.speed)
        self._side_speed.add(self._gained)
        self._jerk.add(chassis.side_accel)
        now = (self._side_speed.largest, self._jerk.largest, -self._speed.lowest)
        accel, jerk, decel = map(max, self._peaks, now)
        self._peaks = accel, jerk, decel

    def add_lane(self, seen: msgs.ModelOutput, camera_forward: float) -> None:
        near, far = lane_sides(seen, 0.0), lane_sides(seen, BASELINE)
        if near is None or far is None:
            return
        error = abs(sum(near) - (sum(far) - sum(near)) * camera_forward / BASELINE) / 2
        over_line = 2 * error + self._car.info.width > near[0] - near[1]
        self._departures += over_line and not self._over_line
        self._over_line = over_line
        self._squares, self._errors = self._squares + error**2, self._errors + 1
        self._error_max = max(self._error_max, error)

    def add_gap(self, gap: float) -> None:
        """Take the gap to the recorded lead, once a picture; infinite if there is none.

        A car that is ahead of the recorded one may have passed the place where a lead appears.
        """
        before, self._gap = self._gap, gap
        if gap > 0:
            self._min_gap = min(self._min_gap, gap)
        elif 0 < before < gap + MAX_CLOSING:
            self.collisions, self._min_gap = self.collisions + 1, 0.0

    def figures(self) -> dict[str, float | None]:
        accel, jerk, decel = self._peaks
        return {
            "collisions": self.collisions,
            "takeovers": self.takeovers,
            "lane_departures": self._departures,
            "lateral_error_rms": math.sqrt(self._squares / self._errors) if self._errors else None,
            "lateral_error_max": self._error_max if self._errors else None,
            "lateral_accel_max": accel,
            "lateral_jerk_max": jerk,
            "decel_max": decel,
            "min_gap": self._min_gap if self._min_gap < math.inf else None,
            "distance": self._distance,
            "mean_speed": self._distance / (self._ticks * TICK) if self._ticks else None,
        }
