"""Lane changes on the indicator: when to go, and when to turn back."""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_planning.behaviour.next_lanes import Availability
from beampilot_planning.lateral_move import Move

SIGNAL_TIME = 1.0  # s of signalling before any movement, as UN R79 asks
NUDGE_TIME = 3.0  # s for which the driver's push on the wheel stands
EARLY = 0.25  # the share of the way across, about where a tyre meets the line
PEAK_ACCEL_SHARE = 0.28  # of the lateral limit; R79 allows 1 m/s^2 of 3


class LaneChange:
    """`state` is one of Plan's lane change values. `move` is our offset from the lane followed."""

    def __init__(self, needs_nudge: bool) -> None:
        self.state = msgs.Plan.KEEPING
        self.move: Move | None = None
        self._needs_nudge, self._nudged = needs_nudge, -math.inf
        self._side = msgs.Blinker.NONE
        self._signalled = self._distance = 0.0

    def interrupt(self) -> None:
        """The driver has taken over. A signal that has started a move cannot start another."""
        self.move = None
        if self.state in (msgs.Plan.CHANGING, msgs.Plan.DONE):
            self.state = msgs.Plan.DONE
        elif self.state != msgs.Plan.REFUSED:
            self.state, self._side = msgs.Plan.KEEPING, msgs.Blinker.NONE

    def update(
        self, now: float, car: msgs.CarState, lane: Availability, width: float, max_accel: float
    ) -> float:
        """Return how far to the left the lane to follow has just moved; mostly zero."""
        plan, side, free = msgs.Plan, car.blinker.side, lane is Availability.FREE
        if self.move and now >= self.move.end:
            self.move = None
        if self.state == plan.CHANGING:
            if self.move is None:
                self.state = plan.DONE
            elif (side != self._side or not free) and self._is_early(now, self.move):
                self.state, self._nudged = plan.BLOCKED, -math.inf
                return self._begin(now, -self._distance, max_accel)
            return 0.0
        if side != self._side:
            self._side, self._signalled, self._nudged = side, now, -math.inf
            self.state = plan.WAITING if side else plan.KEEPING
        if self.state not in (plan.WAITING, plan.BLOCKED, plan.UNCONFIRMED):
            return 0.0
        if lane is Availability.REFUSED:
            self.state = plan.REFUSED
        elif not free:
            self.state, self._nudged = plan.BLOCKED, -math.inf
        else:
            if car.nudge.side == side:
                self._nudged = now
            confirmed = not self._needs_nudge or now - self._nudged <= NUDGE_TIME
            self.state = plan.WAITING if confirmed else plan.UNCONFIRMED
            if confirmed and not self.move and now - self._signalled >= SIGNAL_TIME:
                self.state = plan.CHANGING
                return self._begin(now, side * width, max_accel)
        return 0.0

    def _is_early(self, now: float, move: Move) -> bool:
        return bool(abs(move.at(np.array([now]))[0, 0]) > (1 - EARLY) * abs(self._distance))

    def _begin(self, now: float, distance: float, max_accel: float) -> float:
        offset, rate, accel = self.move.at(np.array([now]))[:, 0] if self.move else (0.0, 0.0, 0.0)
        # A quintic across a distance d in a time t peaks at 5.77 d / t^2.
        duration = (5.77 * abs(distance) / (PEAK_ACCEL_SHARE * max_accel)) ** 0.5
        # Turning back is urgent, and there is less far to go.
        self.move = Move(now, duration * (0.7 if self.move else 1), offset - distance, rate, accel)
        self._distance = distance
        return distance
