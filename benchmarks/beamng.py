"""Have `beampilot beamng` drive the stand-in in real time: python -m benchmarks.beamng

It runs under Xvfb with its HUD, its window and a recording, and with its model slowed down.
"""

import argparse
import functools
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np

from beampilot.commands import beamng
from beampilot_core import msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.bag import read_bag
from beampilot_core.stamps import seconds
from beampilot_perception.driving_model import DrivingModel
from beampilot_perception.feeder import Moment
from beampilot_simulator.scenario import DEFAULT_SCENARIO
from benchmarks.capture import xvfb
from benchmarks.figures import spread

BRIDGE_PORT = 28516  # not the real one, so that a game which is running hears nothing
Run = Callable[[DrivingModel, Pixels, float, Moment], msgs.ModelOutput]


def slowed(run: Run, duration: float, load: str) -> Run:
    def slow_run(
        model: DrivingModel, views: Pixels, height: float, moment: Moment
    ) -> msgs.ModelOutput:
        end = time.perf_counter() + duration
        output = run(model, views, height, moment)
        while (left := end - time.perf_counter()) > 0:
            if load == "gpu":
                time.sleep(left)
            elif load == "cpu":
                run(model, views, height, moment)
        return output

    return slow_run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", default=DEFAULT_SCENARIO)
    parser.add_argument("--seconds", type=float, default=60.0)
    parser.add_argument("--model-ms", type=float, default=40.0)
    parser.add_argument(
        "--load",
        choices=("cpu", "gpu", "python"),
        default="cpu",
        help="how the model spends that time: in onnxruntime, waiting, or holding the GIL",
    )
    parser.add_argument("--size", default="640x360", help="of the stand-in's window")
    options = parser.parse_args()
    slow_run = slowed(DrivingModel.run, options.model_ms / 1000, options.load)
    with (
        xvfb(),
        tempfile.TemporaryDirectory() as out,
        mock.patch.object(DrivingModel, "run", slow_run),
    ):
        measure(options, Path(out))


def measure(options: argparse.Namespace, out: Path) -> None:
    own = (
        f"udp_bridge.port={BRIDGE_PORT}",
        f"udp_bridge.racks={out}/racks",
        f"learner.folder={out}",
    )
    beamng.add_arguments(parser := argparse.ArgumentParser())
    host = beamng.make_host(parser.parse_args([f"--out={out}", *(f"--set={s}" for s in own)]))
    driven: list[tuple[float, msgs.ControlCommand]] = []
    read: list[float] = []

    def note(command: msgs.ControlCommand) -> None:
        if driven and host.now - driven[0][0] > options.seconds:
            end_game()
        elif driven or command.mode == command.DRIVE:
            driven.append((host.now, command))

    host.watch(topics.CONTROL, note)
    host.watch(topics.MODEL, lambda _: read.append(host.now))
    stand_in = [sys.executable, "-m", "beampilot_benches.beamng", options.scenario]
    stand_in += [f"--size={options.size}", f"--bridge-port={BRIDGE_PORT}", "--mod-port=0"]
    with subprocess.Popen(stand_in, stdout=subprocess.PIPE) as game:
        end_game = functools.cache(game.terminate)  # a second signal would cut its summary short
        threading.Thread(target=lambda: (game.wait(), host.stop()), daemon=True).start()
        host.run()
        end_game()
        summary = json.loads(game.communicate()[0])

    times = np.array([when for when, _ in driven])
    span, sequences = times[-1] - times[0], {command.sequence for _, command in driven}
    used = {seconds(command.frame_stamp): when for when, command in reversed(driven)}
    bag = (message for _, topic, message in read_bag(out / "bag") if topic is topics.CONTROL)
    print(f"commands: {(len(times) - 1) / span:.2f} a second; interval: {spread(np.diff(times))}")
    print(f"model: {sum(times[0] < when <= times[-1] for when in read) / span:.1f} Hz")
    print(f"from grab to command: {spread([when - grab for grab, when in used.items()])}")
    print(f"recorded: {sum(c.sequence in sequences for c in bag)} of {len(driven)} commands")
    keys = ("sim_time", "distance", "lateral_error_rms", "lane_departures", "disengagements")
    print(f"in {span:.1f} s:", *(f"{key} {summary[key]:.4g}" for key in keys))


if __name__ == "__main__":
    main()
