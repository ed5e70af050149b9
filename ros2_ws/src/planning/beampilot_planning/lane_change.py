"""Lane changes on the indicator: when to go, and the sideways move itself."""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats

SIGNAL_TIME = 1.0  # s of signalling before any movement, as UN R79 asks
MIN_SPEED = 5.0  # m/s
EARLY = 0.25  # the share of the way across, about where a tyre meets the line
PEAK_ACCEL_SHARE = 0.28  # of the lateral limit; R79 allows 1 m/s^2 of 3
TURN_BACK = 0.5  # of crowding; a gap may shrink a little as we move, without undoing the move
PASSING_TIME = 2.0  # s that a car gets to draw ahead after its lamp, if no sensor follows it there


class Move:
    """An offset that goes to zero with the least jerk, which makes it a quintic in time."""

    def __init__(self, start: float, duration: float, offset: float, rate: float, accel: float):
        self.start, self.end = start, start + duration
        t, half = duration, accel / 2
        self._terms = np.array(
            [
                offset,
                rate,
                half,
                -(10 * offset + 6 * rate * t + 3 * half * t**2) / t**3,
                (15 * offset + 8 * rate * t + 3 * half * t**2) / t**4,
                -(6 * offset + 3 * rate * t + half * t**2) / t**5,
            ]
        )

    def at(self, times: Floats) -> Floats:
        """Return rows of offset, rate and acceleration."""
        order = np.arange(6)
        powers = (times.clip(self.start, self.end) - self.start) ** order[:, None]
        rate_terms = (self._terms * order)[1:]
        accel_terms = (rate_terms * order[:5])[1:]
        return np.array([self._terms @ powers, rate_terms @ powers[:5], accel_terms @ powers[:4]])


class LaneChange:
    """`state` is one of Plan's lane change values. `move` is our offset from the lane followed."""

    def __init__(self) -> None:
        self.state = msgs.Plan.KEEPING
        self.move: Move | None = None
        self._side = msgs.Blinker.NONE
        self._signalled = self._distance = 0.0
        self._watched = False  # whether the blind spots were, at the last look
        self._lit = {msgs.Blinker.LEFT: -math.inf, msgs.Blinker.RIGHT: -math.inf}

    def look(self, now: float, side: int, spots: msgs.BlindSpots | None, leads: msgs.Leads) -> bool:
        """Return whether the next lane on `side` is clear, as far as this car can tell."""
        if self._watched and spots is None:
            # The warning clears, but the car that caused it may be there still.
            self.withdraw()
        self._watched, spots = spots is not None, spots or msgs.BlindSpots()
        sides = {
            msgs.Blinker.LEFT: (spots.left, spots.left_crowding, leads.oncoming_left),
            msgs.Blinker.RIGHT: (spots.right, spots.right_crowding, leads.oncoming_right),
        }
        self._lit |= {each: now for each, (lamp, _, _) in sides.items() if lamp}
        if side not in sides:
            return True
        lamp, crowding, oncoming = sides[side]
        lamps_only = self._watched and not spots.measures_gaps
        passing = lamps_only and 0 <= now - self._lit[side] < PASSING_TIME
        allowed = TURN_BACK if self.state == msgs.Plan.CHANGING else 0.0
        return not (lamp or passing or oncoming or crowding > allowed)

    def interrupt(self) -> None:
        """The driver has taken over. A signal that has started a move cannot start another."""
        self.move = None
        if self.state in (msgs.Plan.CHANGING, msgs.Plan.DONE):
            self.state = msgs.Plan.DONE
        else:
            self.state, self._side = msgs.Plan.KEEPING, msgs.Blinker.NONE

    def withdraw(self) -> None:
        """Drop a change that has not begun, so that the driver has to signal again."""
        if self.state in (msgs.Plan.WAITING, msgs.Plan.BLOCKED):
            self.state = msgs.Plan.DONE

    def update(
        self, now: float, side: int, clear: bool, possible: bool, width: float, max_accel: float
    ) -> float:
        """Return how far to the left the lane to follow has just moved; mostly zero.

        `side` is the indicator. `clear` says that no vehicle is in the way, and `possible` that
        there is a lane on that side and speed enough to reach it.
        """
        plan = msgs.Plan
        if self.move and now >= self.move.end:
            self.move = None
        if self.state == plan.CHANGING:
            if self.move is None:
                self.state = plan.DONE
            elif (side != self._side or not clear) and self._is_early(now, self.move):
                self.state = plan.BLOCKED
                return self._begin(now, -self._distance, max_accel)
            return 0.0
        if side != self._side:
            self._side, self._signalled = side, now
            self.state = plan.WAITING if side else plan.KEEPING
        if self.state in (plan.WAITING, plan.BLOCKED):
            self.state = plan.WAITING if clear and possible else plan.BLOCKED
            if (
                self.state == plan.WAITING
                and not self.move
                and now - self._signalled >= SIGNAL_TIME
            ):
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
