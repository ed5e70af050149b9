"""What the two MPCs share: a chain of integrators as matrices, and the QP solver."""

import math

import daqp
import numpy as np

from beampilot_core.arrays import Floats

# A limit that the car starts beyond is approached at this share of the allowed jerk.
RECOVERY_SHARE = 0.9
UNBOUNDED = 1e30  # DAQP's infinity


def integrators(times: Floats) -> tuple[Floats, Floats, Floats]:
    """Return position, speed and jerk as matrices over the accelerations at `times`.

    Acceleration is linear between the times, and the motion starts from rest at the first. The
    rows are the later times, and for jerk the intervals that end at them.
    """
    accel = np.eye(len(times))
    position, speed = np.zeros((2, len(times), len(times)))
    steps = np.diff(times)
    for i, dt in enumerate(steps):
        speed[i + 1] = speed[i] + dt * (accel[i] + accel[i + 1]) / 2
        position[i + 1] = position[i] + dt * speed[i] + dt**2 * (2 * accel[i] + accel[i + 1]) / 6
    return position[1:], speed[1:], np.diff(accel, axis=0) / steps[:, None]


class Qp:
    """Minimises x'Hx/2 + f'x with bounds on x and on Ax. H and A are factored once."""

    def __init__(self, hessian: Floats, rows: Floats) -> None:
        self._problem = np.ascontiguousarray(hessian), np.ascontiguousarray(rows)
        self._set_up()

    def _set_up(self) -> None:
        hessian, rows = self._problem
        free = np.ones(len(hessian) + len(rows))
        self._solver = daqp.Model()
        self._solver.setup(hessian, np.zeros(len(hessian)), rows, free, -free)

    def solve(self, gradient: Floats, lower: Floats, upper: Floats) -> Floats | None:
        """Return the minimum, or None. The bounds are those of x, then those of Ax."""
        if self._solver.update(f=gradient, bupper=upper, blower=lower) >= 0:
            solution: Floats
            solution, cost, status, _ = self._solver.solve()
            if status > 0 and math.isfinite(cost):
                return solution
        self._set_up()  # or the next solve would start warm from this failure
        return None
