"""The longitudinal MPC: track a speed, keep a time gap, and never run out of room.

The unknowns are the accelerations at the nodes, a slack at each node for the time gap, and three
slacks that the nodes share: for the last few metres, for the speed cap and for reversing.
"""

from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_planning.qp import RECOVERY_SHARE, UNBOUNDED, Qp, integrators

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
    def __init__(self, follow_time: float, briskness: float = 1.0) -> None:
        """`briskness` scales how much keeping to the speed counts, against comfort."""
        self.follow_time = follow_time
        position, speed, jerk = integrators(TIMES)
        accel, steps = np.eye(NODES + 1)[1:], np.diff(TIMES)
        on_speed = briskness * SPEED_WEIGHT * speed[:, 1:].T * steps
        cost = on_speed @ speed + (ACCEL_WEIGHT * accel[:, 1:].T * steps) @ accel
        cost += (JERK_WEIGHT * jerk[:, 1:].T * steps) @ jerk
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
        self._qp = Qp(hessian, np.hstack([rows[:, 1:], slacks]))
        self._gradient = np.zeros(len(hessian))
        self._lower = np.full(len(hessian) + len(rows), -UNBOUNDED)
        self._upper = -self._lower

        # NumPy's overhead would outweigh the solver, so one product makes all that it needs. From
        # here each quantity is a row of weights on the inputs: 1, the start, then the demands.
        inputs = np.eye(3 + 4 * NODES)
        one, v, a = inputs[:3]
        aim, cap, gap_end, room_end = np.split(inputs[3:], 4)
        most_jerk, by_start = np.tile(MAX_JERK * one, (NODES, 1)), np.outer(rows[:, 0], a)
        gap_left = gap_end - np.outer(TIMES[1:] + follow_time, v)
        room_left = room_end - np.outer(TIMES[1:] + REACTION_TIME, v)
        reach = RECOVERY_SHARE * TIMES[1:, None] * most_jerk
        parts = (
            on_speed @ (v - aim) + np.outer(cost[:, 0], a),
            -most_jerk - by_start[-NODES:],
            np.vstack([gap_left, room_left, cap - v, np.tile(v, (NODES, 1)), most_jerk]) - by_start,
            a + reach,
            a - reach,
        )
        self._make = np.vstack(parts)
        self._inputs, self._made = np.ones(len(inputs)), np.zeros(len(self._make))
        self._parts = np.split(self._made, np.cumsum([len(part) for part in parts[:-1]]))
        # And one more turns the first speed and all the accelerations into the answer.
        motion = np.eye(NODES + 2)
        self._answer = np.vstack([motion[0], motion[0] + speed @ motion[1:], motion[1:]])
        self._motion = np.zeros(len(motion))

    def solve(self, speed: float, accel: float, demands: Demands) -> tuple[Floats, Floats] | None:
        """Return the speed and acceleration at `TIMES`, from position 0."""
        inputs, motion, lower, upper = self._inputs, self._motion, self._lower, self._upper
        inputs[1], inputs[2] = motion[0], motion[1] = speed, accel
        asked = (demands.speed, demands.speed_cap, demands.gap_end, demands.room_end)
        np.concatenate(asked, out=inputs[3:])
        self._make.dot(inputs, self._made)
        self._gradient[:NODES], lower[-NODES:], upper[-5 * NODES :], rise, fall = self._parts
        np.minimum(demands.lowest_accel, rise, out=lower[:NODES])
        np.maximum(demands.highest_accel, fall, out=upper[:NODES])
        solution = self._qp.solve(self._gradient, lower, upper)
        if solution is None:
            return None
        motion[2:] = solution[:NODES]
        plan = self._answer.dot(motion)
        return plan[: NODES + 1], plan[NODES + 1 :]
