"""Score beampilot's torque controller and the stock PID on comma's controls challenge.

    python benchmarks/controls_challenge.py FOLDER

`Controller` is the entry. It only describes the challenge's car and converts units: the steering
is done by the same `TorqueController` that steers the K7.
"""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from beampilot_planning.torque import Rack, Steering, TorqueController

if TYPE_CHECKING:
    from challenge_simulator import FuturePlan, State

PERIOD = 0.1  # s
FULL_STEER = 2.0

# Tuned in closed loop on segments 0 to 59; see docs/torque-control.md.
CAR = Steering(
    speeds=(8.0, 15.0, 19.0, 28.0, 33.0),
    gains=(0.96, 1.0, 1.02, 1.14, 1.25),
    progression=0.75,
    step_period=PERIOD,
    step_response=(0.0, 0.4, 0.72, 0.9, 1.0),
    rack_time=0.15,
    sensor_delay=PERIOD,
    rise_rate=2.0 / PERIOD,  # from one stop to the other in a row: no limit
    fall_rate=2.0 / PERIOD,
    report_delay=0.0,
    jerk_time=math.sqrt(1 / 50),  # the challenge weighs error 50 times as much as jerk
    effort_time=0.135,
    output_trust=8.0,
    input_trust=0.0,
    fade_rate=0.07,
)
GAIN = 2.52  # m/s^2
LAG_SPEEDS, LAGS = (19.0, 30.0), (0.18, 0.15)  # m/s, s


class Controller:
    def __init__(self) -> None:
        self._controller = TorqueController(PERIOD, CAR)
        self._torque = 0.0
        self._last_target: float | None = None
        self._in_control = False

    def update(
        self, target_lataccel: float, current_lataccel: float, state: State, future_plan: FuturePlan
    ) -> float:
        # Nobody says when the warm-up ends. While it lasts, the car is exactly where it was wanted.
        if self._last_target is not None and abs(current_lataccel - self._last_target) > 1e-6:
            self._in_control = True
        self._last_target = target_lataccel
        if not self._in_control:
            self._controller.reset(current_lataccel, self._torque)

        plan = [target_lataccel, *future_plan.lataccel]
        wanted = np.interp(self._controller.preview_times, PERIOD * np.arange(len(plan)), plan)
        rack = Rack(GAIN, 0.0, float(np.interp(state.v_ego, LAG_SPEEDS, LAGS)))
        self._torque = self._controller.update(
            wanted, current_lataccel, state.v_ego, state.roll_lataccel, self._torque, rack
        )
        return FULL_STEER * self._torque


def main() -> None:
    # Imported here so that the entry stands without the simulator and its network.
    import challenge_simulator as simulator

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="holds models/tinyphysics.onnx and data/*.csv")
    parser.add_argument("--first", type=int, default=0, help="leave out this many segments")
    parser.add_argument("--count", type=int, default=100, help="segments (default: %(default)s)")
    parser.add_argument(
        "--noise", type=int, default=0, help="0, the default, is the official noise"
    )
    options = parser.parse_args()
    if min(options.first, options.count, options.noise) < 0:
        parser.error("--first, --count and --noise must not be negative")
    paths = sorted(options.folder.glob("data/*.csv"))[options.first :][: options.count]
    if not paths or not (options.folder / simulator.NETWORK).is_file():
        parser.error(f"{options.folder} must hold {simulator.NETWORK} and the segments asked for")

    segments = [simulator.read_segment(path) for path in paths]
    network = simulator.load_network(options.folder)
    print(f"{len(segments)} segments: {segments[0].name} to {segments[-1].name}")
    print(f"{'':10} {'lataccel':>9} {'jerk':>9} {'total':>9} {'worst':>9}")
    for name, entry in (("beampilot", Controller), ("stock PID", simulator.StockPid)):
        costs = simulator.score(segments, simulator.drive(network, segments, entry, options.noise))
        figures = (*(cost.mean() for cost in costs), costs.total.max())
        print(f"{name:10}", *(f"{figure:9.3f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
