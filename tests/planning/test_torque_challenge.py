"""The entry for comma's controls challenge and its evaluator, with a stand-in for the network."""

import importlib.util
from pathlib import Path

import numpy as np
import pytest

ROWS = 510
CODE_BOOK = np.linspace(-5, 5, 1024)


def load(name):
    path = Path(__file__).parents[2] / "benchmarks" / f"{name}.py"
    spec = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


entry, simulator = load("controls_challenge"), load("challenge_simulator")


class LinearCar:
    """Follows steer and bank about 0.25 s late, with a random walk on top."""

    def run(self, outputs, inputs):
        drive = 1.6 * inputs["states"][..., 0] + inputs["states"][..., 1]
        mean = CODE_BOOK[inputs["tokens"][:, -1]] + np.diff(drive)[:, -5:] @ (0.1, 0.3, 0.4, 0.2, 0)
        return [-0.5 * ((CODE_BOOK - mean[:, None, None]) / 0.02) ** 2]


def segment(target, bank=0.0):
    states = np.tile([bank, 25.0, 0.0], (ROWS, 1))
    return simulator.Segment("data/00000.csv", target, states, (target - bank) / 1.6)


def test_the_entry_costs_less_than_half_of_what_the_stock_pid_does():
    segments = [segment(np.sin(np.arange(ROWS) / period), 0.3) for period in (12, 25)]
    ours, stock = (
        simulator.score(segments, simulator.drive(LinearCar(), segments, kind)).total
        for kind in (entry.Controller, simulator.StockPid)
    )
    assert np.all(ours < stock / 2)


def test_the_entry_is_not_wound_up_by_the_warm_up_and_needs_no_plan():
    state, no_plan = simulator.State(0.1, 25.0, 0.0), simulator.FuturePlan([], [], [], [])
    warmed, last = entry.Controller(), 0.0
    for target in np.linspace(0.0, 1.0, 80):
        warmed.update(target, last, state, future_plan=no_plan)
        last = target
    steer = warmed.update(1.0, 1.0, state, future_plan=no_plan)
    assert steer == pytest.approx(entry.Controller().update(1.0, 1.0, state, future_plan=no_plan))
    assert 0.4 < steer < 0.7


def test_the_cost_of_a_steady_error_and_of_a_steady_jerk():
    ramp = 0.02 * np.arange(ROWS)
    costs = simulator.score([segment(ramp)], ramp[None] + 0.1)
    assert np.ravel(costs) == pytest.approx([1.0, 4.0, 54.0])


def test_a_segment_is_read_with_its_steer_mirrored(tmp_path):
    path = tmp_path / "00007.csv"
    path.write_text(
        "t,vEgo,aEgo,roll,targetLateralAcceleration,steerCommand\n"
        "0.0,20,0.5,0.1,1.0,-0.4\n"
        "0.1,20,0.5,0.1,1.1,\n"
    )
    read = simulator.read_segment(path)
    assert (read.name, read.logged_steer[0], read.target[1]) == ("data/00007.csv", 0.4, 1.1)
    assert read.states[0] == pytest.approx([0.9794, 20.0, 0.5], abs=1e-4)
