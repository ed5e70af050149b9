"""Both MPCs' problems, posed to acados stage by stage. `mpc.py` times them.

The states are position, speed and acceleration, and the input is jerk, so acceleration is linear
between the nodes, as in ours.
"""

import contextlib
import ctypes
import functools
import io
import os
from pathlib import Path
from typing import Any

import acados
import casadi
import numpy as np
from acados.acados_template import AcadosOcp, AcadosOcpSolver

from beampilot_core.arrays import Floats
from beampilot_planning import lateral_mpc as lateral
from beampilot_planning import longitudinal_mpc as longitudinal
from beampilot_planning.qp import RECOVERY_SHARE

os.environ["ACADOS_SOURCE_DIR"] = acados.DIR
os.environ["ACADOS_PYTHON_INTERFACE_PATH"] = acados.TEMPLATE_DIR
# The wheel's libraries do not find each other unless they are loaded in this order.
for _name in ("blasfeo", "hpipm", "qpOASES_e", "acados"):
    _LIBRARY = ctypes.CDLL(f"{acados.LIB_DIR}/lib{_name}.so")

_QPOASES = {"qp_solver": "FULL_CONDENSING_QPOASES", "qp_solver_iter_max": 500}
# Far looser than HPIPM's default, which saves iterations. `mpc.py` checks the answers.
_HPIPM = {"hpipm_mode": "SPEED", "qp_tol": 1e-5}
_PARTIAL = _HPIPM | {"qp_solver": "PARTIAL_CONDENSING_HPIPM"}
SETTINGS: dict[str, dict[str, Any]] = {
    "qpOASES, warm": _QPOASES | {"qp_solver_warm_start": 1},
    "qpOASES, hot": _QPOASES | {"qp_solver_warm_start": 2},
    "HPIPM, dense": _HPIPM | {"qp_solver": "FULL_CONDENSING_HPIPM"},
    "HPIPM, 3 blocks": _PARTIAL | {"qp_solver_cond_N": 3},
    "HPIPM, sparse": _PARTIAL,
    # Cheaper iterations, which need a tighter tolerance to agree.
    "HPIPM, absolute": _PARTIAL
    | {"qp_solver_cond_N": 3, "hpipm_mode": "SPEED_ABS", "qp_tol": 1e-6},
}
NO_BOUND = -1e3  # this acados has no one-sided rows; no plan comes near this


def _step(dt: Any, x: Any, jerk: Any) -> list[Any]:
    position = x[0] + dt * x[1] + dt**2 / 2 * x[2] + dt**3 / 6 * jerk
    return [position, x[1] + dt * x[2] + dt**2 / 2 * jerk, x[2] + dt * jerk]


class _Chain:
    """A generated solver, whose references and bounds are read from arrays on each solve.

    The cost is diagonal over the states, then the inputs. States past the third are constants with
    a free initial value, and inputs past the first do not enter the dynamics. `rows` gives each
    stage's general constraints over the same columns.
    """

    def __init__(
        self,
        times: Floats,
        states: int,
        weights: Floats,
        rows: Floats,
        settings: dict[str, Any],
        folder: Path,
    ) -> None:
        self._nodes = nodes = len(times) - 1
        width, count = weights.shape[1], rows.shape[1]
        ocp = AcadosOcp()
        model, cost, limits = ocp.model, ocp.cost, ocp.constraints
        model.name, ocp.code_export_directory, ocp.dims.N = folder.name, str(folder), nodes
        x, u = casadi.SX.sym("x", states), casadi.SX.sym("u", width - states)
        model.x, model.u, model.p, ocp.parameter_values = x, u, casadi.SX.sym("dt"), np.ones(1)
        constants = (x[i] for i in range(3, states))
        model.disc_dyn_expr = casadi.vertcat(*_step(model.p, x, u[0]), *constants)

        cost.W, cost.yref = np.eye(width), np.zeros(width)
        cost.Vx, cost.Vu = np.hsplit(np.eye(width), [states])
        cost.W_e, cost.Vx_e, cost.yref_e = np.eye(states), np.eye(states), np.zeros(states)
        limits.idxbx_0 = limits.idxbxe_0 = np.arange(3)
        limits.lbx_0 = limits.ubx_0 = np.zeros(3)
        limits.idxbx, limits.idxbx_e, limits.idxbu = np.array([[2], [2], [0]])
        limits.lbx = limits.lbx_e = limits.lbu = -np.ones(1)
        limits.ubx = limits.ubx_e = limits.ubu = np.ones(1)
        limits.C, limits.D = np.hsplit(rows[0], [states])
        limits.lg, limits.ug = np.full(count, NO_BOUND), np.zeros(count)

        # One real-time iteration is exact on a QP. acados scales each stage's cost by its time
        # step, so those are 1, and the true steps are the parameter.
        fixed = {"nlp_solver_type": "SQP_RTI", "integrator_type": "DISCRETE", "tf": float(nodes)}
        for key, value in (fixed | settings).items():
            setattr(ocp.solver_options, key, value)
        with contextlib.redirect_stdout(io.StringIO()):
            self._solver = solver = AcadosOcpSolver(ocp, f"{folder}.json", verbose=False)
        solver.options_set("warm_start_first_qp", 1)
        for stage, dt in enumerate(np.diff(times)):
            solver.set(stage, "p", np.array([dt]))
            solver.cost_set(stage, "W", np.diag(weights[stage]), api="new")
            if count:
                solver.constraints_set(stage, "C", rows[stage, :, :states], api="new")
                solver.constraints_set(stage, "D", rows[stage, :, states:], api="new")
        solver.cost_set(nodes, "W", np.diag(weights[nodes, :states]), api="new")

        # acados's own Python setters cost more than its solve, so its C setters are called
        # directly, with their arguments bound once.
        self._setters: list[functools.partial[int]] = []
        self._start, self._states = np.zeros(3), np.zeros((nodes + 1, states))
        self._feed("lbx", self._start[None])
        self._feed("ubx", self._start[None])
        self._getters = self._bind("ocp_nlp_out_get", solver.nlp_out, "x", self._states, 0)
        solve = getattr(solver.shared_lib, f"{model.name}_acados_solve")
        self._solve = functools.partial(solve, ctypes.c_void_p(solver.capsule))

    def _bind(
        self, function: str, target: int, field: str, values: Floats, first: int
    ) -> list[functools.partial[int]]:
        handles = [*map(ctypes.c_void_p, (self._solver.nlp_config, self._solver.nlp_dims, target))]
        call = functools.partial(getattr(_LIBRARY, function), *handles)
        return [
            functools.partial(call, stage, field.encode(), row.ctypes.data_as(ctypes.c_void_p))
            for stage, row in enumerate(values, first)
        ]

    def _feed(self, field: str, values: Floats, first: int = 0) -> Floats:
        """Have every solve set `field` from the rows of `values`, one a stage from `first`."""
        function = f"ocp_nlp_{'cost' if field == 'yref' else 'constraints'}_model_set"
        self._setters += self._bind(function, self._solver.nlp_in, field, values, first)
        return values

    def _run(self) -> Floats | None:
        for setter in self._setters:
            setter()
        if self._solve():
            return None
        for getter in self._getters:
            getter()
        return self._states

    def c_time(self) -> float:
        """Return the seconds that acados says its last solve took."""
        return float(np.squeeze(self._solver.get_stats("time_tot")))


class AcadosLateral(_Chain):
    """Acceleration and jerk are taken relative to the line's, which keeps the dynamics fixed."""

    def __init__(self, settings: dict[str, Any], folder: Path) -> None:
        self._steps = np.diff(lateral.TIMES)
        nodes = len(self._steps)
        stage = [lateral.OFFSET_WEIGHT, lateral.DRIFT_WEIGHT, 0.0, lateral.JERK_WEIGHT]
        weights = np.tile(stage, (nodes + 1, 1))
        weights[-1] *= lateral.END_WEIGHT
        super().__init__(lateral.TIMES, 3, weights, np.zeros((nodes, 0, 4)), settings, folder)
        self._aims = self._feed("yref", np.zeros((nodes, 4)))
        self._accel = [self._feed(f, np.zeros((nodes, 1)), 1)[:, 0] for f in ("lbx", "ubx")]
        self._jerk = [self._feed(f, np.zeros((nodes, 1)))[:, 0] for f in ("lbu", "ubu")]

    def solve(
        self,
        start: tuple[float, float, float],
        line_accel: Floats,
        max_accel: Floats,
        max_jerk: Floats,
    ) -> tuple[Floats, Floats] | None:
        offset, drift, accel = start
        self._start[:] = offset, drift, accel - line_accel[0]
        line_jerk = (line_accel[1:] - line_accel[:-1]) / self._steps
        self._aims[:, 3] = (lateral.LINE_JERK_SHARE - 1) * line_jerk
        recovered = RECOVERY_SHARE * lateral.TIMES[1] * max_jerk.cumsum()
        reach = np.maximum(max_accel, abs(accel) - recovered)
        self._accel[0][:], self._accel[1][:] = -reach - line_accel[1:], reach - line_accel[1:]
        self._jerk[0][:], self._jerk[1][:] = -max_jerk - line_jerk, max_jerk - line_jerk
        states = self._run()
        return None if states is None else (states[:, 2] + line_accel, states[:, 0].copy())


class AcadosLongitudinal(_Chain):
    """The three shared slacks are constant states, and the time gap's slack is a second input."""

    def __init__(self, follow_time: float, settings: dict[str, Any], folder: Path) -> None:
        mpc, nodes, steps = longitudinal, longitudinal.NODES, np.diff(longitudinal.TIMES)
        weights = np.zeros((nodes + 1, 8))
        weights[1:, 1:3] = np.outer(steps, [mpc.SPEED_WEIGHT, mpc.ACCEL_WEIGHT])
        weights[0, 3:6] = mpc.ROOM_WEIGHT, mpc.CAP_WEIGHT, mpc.REVERSE_WEIGHT
        weights[:-1, 6:] = np.outer(steps, [mpc.JERK_WEIGHT, mpc.GAP_WEIGHT])
        # A stage's rows bound the node that it leads to, as the last node has no input for a slack.
        unit, rows = np.eye(8), []
        for dt in steps:
            position, speed, _ = _step(dt, unit, unit[6])
            gap, room = position + follow_time * speed, position + mpc.REACTION_TIME * speed
            rows.append([gap, room, speed, -speed] - unit[[7, 3, 4, 5]])
        super().__init__(mpc.TIMES, 6, weights, np.array(rows), settings, folder)
        for stage in range(nodes):
            self._solver.constraints_set(stage, "lbu", np.array([-mpc.MAX_JERK]))
            self._solver.constraints_set(stage, "ubu", np.array([mpc.MAX_JERK]))
        self._aims = self._feed("yref", np.zeros((nodes, 8)), 1)
        self._accel = [self._feed(f, np.zeros((nodes, 1)), 1)[:, 0] for f in ("lbx", "ubx")]
        self._ends = self._feed("ug", np.zeros((nodes, 4))).T
        self._reach = RECOVERY_SHARE * mpc.MAX_JERK * mpc.TIMES[1:]

    def solve(
        self, speed: float, accel: float, demands: longitudinal.Demands
    ) -> tuple[Floats, Floats] | None:
        self._start[1:] = speed, accel
        self._aims[:, 1] = demands.speed
        self._ends[:3] = demands.gap_end, demands.room_end, demands.speed_cap
        np.minimum(demands.lowest_accel, accel + self._reach, out=self._accel[0])
        np.maximum(demands.highest_accel, accel - self._reach, out=self._accel[1])
        states = self._run()
        return None if states is None else (states[:, 1].copy(), states[:, 2].copy())
