"""The longitudinal MPC: track a speed, keep a time gap, and never run out of room.

The unknowns are the accelerations at the nodes, a slack at each node for the time gap, and three
slacks that the nodes share: for the last few metres, for the speed cap and for reversing.
"""

from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_planning.qp import UNBOUNDED, Qp, integrators

NODES = 12
TIMES = 10.0 * (np.arange(NODES + 1) / NODES) ** 1.6  # s
# Per second of horizon.
SPEED_WEIGHT, ACCEL_WEIGHT, JERK_WEIGHT, GAP_WEIGHT = 1.0, 1.5, 1.5, 0.02
ROOM_WEIGHT, CAP_WEIGHT, REVERSE_WEIGHT = 100.0, 100.0, 1000.0
REACTION_TIME = 0.5  # s of travel that the last few metres grow by
MAX_JERK = 5.0  # m/s^3


class Demands(NamedTuple):
    """What is asked of the motion at each node but the first."""

    speed: Floats  # to track
    speed_cap: Floats
    gap_end: Floats  # m, where position plus the time gap should not pass
    room_end: Floats  # m, where position plus the reaction time must not pass
    lowest_accel: Floats
    highest_accel: Floats


class LongitudinalMpc:
    def __init__(self, follow_time: float) -> None:
        self.follow_time = follow_time
        self._position, self._speed, jerk = integrators(TIMES)
        position, speed, steps = self._position, self._speed, np.diff(TIMES)
        accel = np.eye(NODES + 1)[1:]
        self._by_speed = SPEED_WEIGHT * speed[:, 1:].T * steps
        cost = self._by_speed @ speed + (ACCEL_WEIGHT * accel[:, 1:].T * steps) @ accel
        cost += (JERK_WEIGHT * jerk[:, 1:].T * steps) @ jerk
        self._by_first = cost[:, 0]
        slack_weights = [*(GAP_WEIGHT * steps), ROOM_WEIGHT, CAP_WEIGHT, REVERSE_WEIGHT]
        hessian = np.diag([*np.zeros(NODES), *slack_weights])
        hessian[:NODES, :NODES] = cost[:, 1:]

        # Five blocks of rows, each with an upper bound but the jerk, which has both.
        gap, room = position + follow_time * speed, position + REACTION_TIME * speed
        rows = np.vstack([gap, room, speed, -speed, jerk])
        slacks = np.zeros((len(rows), NODES + 3))
        slacks[:NODES, :NODES] = -np.eye(NODES)
        for block in (1, 2, 3):
            slacks[block * NODES : (block + 1) * NODES, NODES + block - 1] = -1.0
        self._rows_by_first = rows[:, 0]
        self._qp = Qp(hessian, np.hstack([rows[:, 1:], slacks]))
        self._gradient = np.zeros(len(hessian))
        self._lower = np.full(len(hessian) + len(rows), -UNBOUNDED)
        self._upper = -self._lower

    def solve(self, speed: float, accel: float, demands: Demands) -> tuple[Floats, Floats] | None:
        """Return the speed and acceleration at `TIMES`, from position 0."""
        self._gradient[:NODES] = self._by_speed @ (speed - demands.speed) + self._by_first * accel
        coasting = speed * TIMES[1:]
        lower, upper, first = self._lower, self._upper, self._rows_by_first * accel
        # Limits that have just tightened are approached at the allowed jerk.
        reach = 0.9 * MAX_JERK * TIMES[1:]
        lower[:NODES] = np.minimum(demands.lowest_accel, accel + reach)
        upper[:NODES] = np.maximum(demands.highest_accel, accel - reach)
        rows = upper[-5 * NODES :].reshape(5, NODES)
        rows[0] = demands.gap_end - coasting - self.follow_time * speed
        rows[1] = demands.room_end - coasting - REACTION_TIME * speed
        rows[2], rows[3], rows[4] = demands.speed_cap - speed, speed, MAX_JERK
        upper[-5 * NODES :] -= first
        lower[-NODES:] = -MAX_JERK - first[-NODES:]
        solution = self._qp.solve(self._gradient, lower, upper)
        if solution is None:
            return None
        accels = np.concatenate([[accel], solution[:NODES]])
        return np.concatenate([[speed], speed + self._speed @ accels]), accels
