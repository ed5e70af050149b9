"""The simulator and cost of comma's controls challenge, run on many segments at once.

The car is a network that draws each lateral acceleration from a distribution. It is no part of
this project: `folder` holds `models/tinyphysics.onnx` and the segments, `data/*.csv`.
"""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime

from beampilot_core.arrays import Floats

NETWORK = "models/tinyphysics.onnx"
PERIOD = 0.1  # s from one row to the next
CONTEXT = 20  # rows that the network looks back over
FIRST_SCORED, END_SCORED = 100, 500  # the controller steers from the first of these rows
PLAN_ROWS = 49
MAX_STEER = 2.0
MAX_CHANGE = 0.5  # m/s^2 from one row to the next
TEMPERATURE = 0.8
CODE_BOOK = np.linspace(-5.0, 5.0, 1024)  # m/s^2


class State(NamedTuple):
    roll_lataccel: float
    v_ego: float
    a_ego: float


class FuturePlan(NamedTuple):
    lataccel: list[float]
    roll_lataccel: list[float]
    v_ego: list[float]
    a_ego: list[float]


class Entry(Protocol):
    """A controller as the challenge calls it. Each segment gets a new one."""

    def update(
        self, target_lataccel: float, current_lataccel: float, state: State, future_plan: FuturePlan
    ) -> float: ...


class StockPid:
    """The challenge's baseline."""

    def __init__(self) -> None:
        self._sum = self._last = 0.0

    def update(
        self, target_lataccel: float, current_lataccel: float, state: State, future_plan: FuturePlan
    ) -> float:
        error = target_lataccel - current_lataccel
        change, self._last = error - self._last, error
        self._sum += error
        return 0.195 * error + 0.1 * self._sum - 0.053 * change


class Segment(NamedTuple):
    name: str  # as the challenge spells it, since the noise is seeded with it
    target: Floats  # m/s^2
    states: Floats  # a row holds the fields of `State`
    logged_steer: Floats  # only before the first scored row


class Costs(NamedTuple):
    """Each holds a value for every segment."""

    lataccel: Floats
    jerk: Floats
    total: Floats


def read_segment(path: Path) -> Segment:
    table = np.genfromtxt(path, delimiter=",", names=True)
    states = np.column_stack([9.81 * np.sin(table["roll"]), table["vEgo"], table["aEgo"]])
    target = table["targetLateralAcceleration"]
    steer = np.clip(-table["steerCommand"], -MAX_STEER, MAX_STEER)
    return Segment(f"data/{path.name}", target, states, steer)


def load_network(folder: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / NETWORK, options)


def drive(
    network: onnxruntime.InferenceSession,
    segments: Sequence[Segment],
    entry: Callable[[], Entry],
    seed_offset: int = 0,
) -> Floats:
    """Return the lateral acceleration by segment and row. Offset 0 gives the official noise."""
    controllers = [entry() for _ in segments]
    draws = np.array([_draws(segment.name, seed_offset) for segment in segments])
    lataccel = np.array([segment.target[:END_SCORED] for segment in segments])
    inputs = np.array(
        [np.column_stack([s.logged_steer, s.states])[:END_SCORED] for s in segments], np.float32
    )
    for row in range(CONTEXT, END_SCORED):
        last = lataccel[:, row - 1]
        steer = [_ask(*each, row) for each in zip(controllers, segments, last, strict=True)]
        if row >= FIRST_SCORED:
            inputs[:, row, 0] = np.clip(steer, -MAX_STEER, MAX_STEER)
            window = inputs[:, row + 1 - CONTEXT : row + 1]
            drawn = _sample(network, window, lataccel[:, row - CONTEXT : row], draws[:, row])
            lataccel[:, row] = drawn.clip(last - MAX_CHANGE, last + MAX_CHANGE)
    return lataccel


def score(segments: Sequence[Segment], lataccel: Floats) -> Costs:
    target = np.array([segment.target[FIRST_SCORED:END_SCORED] for segment in segments])
    scored = lataccel[:, FIRST_SCORED:END_SCORED]
    tracking = 100.0 * np.mean((target - scored) ** 2, axis=1)
    jerk = 100.0 * np.mean((np.diff(scored) / PERIOD) ** 2, axis=1)
    return Costs(tracking, jerk, 50.0 * tracking + jerk)


def _draws(name: str, seed_offset: int) -> Floats:
    """Return the uniform number that each row uses."""
    seed = int(hashlib.md5(name.encode()).hexdigest(), 16) % 10_000 + 10_000 * seed_offset
    return np.pad(np.random.RandomState(seed).random_sample(END_SCORED - CONTEXT), (CONTEXT, 0))


def _ask(controller: Entry, segment: Segment, lataccel: float, row: int) -> float:
    ahead = slice(row + 1, row + 1 + PLAN_ROWS)
    plan = FuturePlan(segment.target[ahead].tolist(), *segment.states[ahead].T.tolist())
    state = State(*segment.states[row].tolist())
    return controller.update(float(segment.target[row]), float(lataccel), state, future_plan=plan)


def _sample(
    network: onnxruntime.InferenceSession, inputs: Floats, history: Floats, draws: Floats
) -> Floats:
    tokens = np.searchsorted(CODE_BOOK, history.clip(CODE_BOOK[0], CODE_BOOK[-1]))
    logits = network.run(None, {"states": inputs, "tokens": tokens})[0][:, -1] / TEMPERATURE
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    cumulative = np.cumsum(weights, axis=1, dtype=np.float64)
    drawn: Floats = CODE_BOOK[np.argmax(cumulative / cumulative[:, -1:] > draws[:, None], axis=1)]
    return drawn
