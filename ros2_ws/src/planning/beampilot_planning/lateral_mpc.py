"""The lateral MPC: the smoothest lateral acceleration that keeps the car on its line.

In terms of lateral acceleration, the car's offset from the line is a chain of integrators whatever
its speed. So the QP's matrices never change. While no limit binds, its answer is one matrix
product; otherwise the solver finds the cheapest change to that answer.
"""

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_planning.qp import RECOVERY_SHARE, Qp, integrators

NODES = 17
TIMES = np.linspace(0.0, 3.2, NODES)  # s
# Per second of horizon. They put the loop at about 2 rad/s, which stays stable when the steering
# lags by 0.35 s more than is believed.
OFFSET_WEIGHT, DRIFT_WEIGHT, JERK_WEIGHT = 1.0, 0.15, 0.012
# The share of the line's own jerk that is free. All of it would pass the camera's noise on to the
# wheel; none of it would cut the entry of every bend.
LINE_JERK_SHARE, MAPPED_JERK_SHARE = 0.6, 1.0  # a map has no noise
END_WEIGHT = 4.0  # the last node stands for all that follows it


class LateralMpc:
    def __init__(self, line_jerk_share: float = LINE_JERK_SHARE) -> None:
        offset_by, drift_by, jerk_by = integrators(TIMES)
        weights = np.ones(NODES - 1)
        weights[-1] = END_WEIGHT
        # The first acceleration is given, so only the other columns are free.
        on_offset = OFFSET_WEIGHT * offset_by[:, 1:].T * weights
        on_drift = DRIFT_WEIGHT * drift_by[:, 1:].T * weights
        on_jerk = JERK_WEIGHT * jerk_by[:, 1:].T
        cost = on_offset @ offset_by + on_drift @ drift_by + on_jerk @ jerk_by
        self._qp = Qp(cost[:, 1:], jerk_by[:, 1:])

        # From here each quantity is a row of weights on the inputs: the start, then the line.
        inputs = np.eye(3 + NODES)
        (offset, drift, accel), line = inputs[:3], inputs[3:]
        free_offset = offset + np.outer(TIMES[1:], drift) - offset_by @ line
        gradient = on_offset @ free_offset + on_drift @ (drift - drift_by @ line)
        gradient += np.outer(cost[:, 0], accel) - line_jerk_share * on_jerk @ jerk_by @ line
        accels = np.vstack([accel, np.linalg.solve(cost[:, 1:], -gradient)])
        offsets = np.vstack([offset, free_offset + offset_by @ accels])
        self._unlimited = np.vstack([accels, offsets, accels[1:], jerk_by @ accels])
        self._by_change = np.vstack([np.eye(NODES), np.zeros(NODES), offset_by])[:, 1:]
        self._inputs = np.zeros(len(inputs))

    def solve(
        self,
        start: tuple[float, float, float],
        line_accel: Floats,
        max_accel: Floats,
        max_jerk: Floats,
    ) -> tuple[Floats, Floats] | None:
        """Return the lateral acceleration and the offset from the line at `TIMES`.

        `start` is the offset, its rate, and the car's lateral acceleration. `line_accel` is the
        acceleration at `TIMES` of a car that followed the line exactly.
        """
        self._inputs[:3], self._inputs[3:] = start, line_accel
        answer = self._unlimited.dot(self._inputs)
        plan, used = answer[: 2 * NODES], answer[2 * NODES :]
        limits = np.concatenate((max_accel, max_jerk))
        if np.count_nonzero(abs(used) <= limits) < len(limits):  # so NaN counts as beyond them
            recovered = abs(start[2]) - RECOVERY_SHARE * TIMES[1] * max_jerk.cumsum()
            limits[: NODES - 1] = np.maximum(max_accel, recovered)
            change = self._qp.solve(np.zeros(NODES - 1), -limits - used, limits - used)
            if change is None:
                return None
            plan += self._by_change.dot(change)
        return plan[:NODES], plan[NODES:]
