"""The lateral MPC: the smoothest lateral acceleration that keeps the car on its line.

In terms of lateral acceleration, the car's offset from the line is a chain of integrators whatever
its speed. So the QP's matrices never change, and a solve is one warm-started step.
"""

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_planning.qp import Qp, integrators

TIMES = np.linspace(0.0, 3.2, 17)  # s
# Per second of horizon. They put the loop at about 1.2 rad/s, which a steering lag that is
# 0.35 s longer than believed still leaves well damped.
OFFSET_WEIGHT, DRIFT_WEIGHT, JERK_WEIGHT = 1.0, 0.3, 0.05
# The share of the line's own jerk that is free. All of it would pass the camera's noise on to the
# wheel; none of it would cut the entry of every bend.
LINE_JERK_SHARE = 0.85
END_WEIGHT = 4.0  # the last node stands for all that follows it


class LateralMpc:
    def __init__(self) -> None:
        self._offset, self._drift, self._jerk = integrators(TIMES)
        weights = np.ones(len(TIMES) - 1)
        weights[-1] = END_WEIGHT
        # The first acceleration is given, so only the other columns are free.
        self._by_offset = OFFSET_WEIGHT * self._offset[:, 1:].T * weights
        self._by_drift = DRIFT_WEIGHT * self._drift[:, 1:].T * weights
        self._by_jerk = JERK_WEIGHT * self._jerk[:, 1:].T
        hessian = (
            self._by_offset @ self._offset
            + self._by_drift @ self._drift
            + self._by_jerk @ self._jerk
        )
        self._by_line = LINE_JERK_SHARE * self._by_jerk @ self._jerk
        self._by_first = hessian[:, 0]
        self._qp = Qp(hessian[:, 1:], self._jerk[:, 1:])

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
        offset, drift, accel = start
        free_offset = offset + drift * TIMES[1:] - self._offset @ line_accel
        free_drift = drift - self._drift @ line_accel
        gradient = self._by_offset @ free_offset + self._by_drift @ free_drift
        gradient += self._by_first * accel - self._by_line @ line_accel
        # A car that starts beyond the limit is brought back within it at the allowed jerk.
        reach = np.maximum(max_accel, abs(accel) - 0.9 * TIMES[1] * max_jerk.cumsum())
        first_jerk = self._jerk[:, 0] * accel
        upper = np.concatenate([reach, max_jerk - first_jerk])
        lower = np.concatenate([-reach, -max_jerk - first_jerk])
        solution = self._qp.solve(gradient, lower, upper)
        if solution is None:
            return None
        accels = np.concatenate([[accel], solution])
        return accels, np.concatenate([[offset], free_offset + self._offset @ accels])
