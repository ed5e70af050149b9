"""Time each launch file, on a usual input and on one ten times the size.

    tests/ros/isolated python3 benchmarks/launches.py

It prints the wall time until the first message that shows the graph at work, the memory of all its
processes a second later, and the time from Ctrl-C until they are gone.
"""

import functools
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
import rclpy
from beampilot_msgs.msg import Plan
from growth import CAMERA, Inputs, actors, known_town
from long_drive import winding_road
from rclpy.qos import qos_profile_sensor_data
from rclpy.wait_for_message import wait_for_message
from sensor_msgs.msg import Image

PATIENCE = 30.0  # s


def launch(folder: Path, file: str, topic: str, **arguments: object) -> str:
    node, kind = rclpy.create_node("benchmark"), Image if "image" in topic else Plan
    words = [f"{name}:={value}" for name, value in arguments.items()]
    began = time.monotonic()
    running = subprocess.Popen(
        ["ros2", "launch", "beampilot", f"{file}.launch.py", *words],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        process_group=0,
        # A shell's background jobs ignore SIGINT, and so would their children.
        preexec_fn=functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    )
    qos = 1 if kind is Image else qos_profile_sensor_data
    heard, _ = wait_for_message(kind, node, topic, qos_profile=qos, time_to_wait=PATIENCE)
    start = time.monotonic() - began if heard else float("inf")
    time.sleep(1.0)
    family = [parent := psutil.Process(running.pid), *parent.children(recursive=True)]
    memory = sum(each.memory_full_info().pss for each in family) / 1e6
    pressed = time.monotonic()
    os.killpg(running.pid, signal.SIGINT)
    running.wait()
    node.destroy_node()
    return f"{start:.1f} s, {memory:.0f} MB, {time.monotonic() - pressed:.1f} s"


def cases(inputs: Inputs) -> Iterator[tuple[str, str, str, dict[str, object]]]:
    for size in (1, 10):
        road = inputs.scenario(
            duration=60, road=winding_road(4 * size), actors=actors(10 * size), ego=CAMERA
        )
        yield f"{4 * size} km and {10 * size} actors", "sim", "plan", {"scenario": road}
    for size, taxis in ((100, 1), (1024, 6)):
        town = inputs.scenario(duration=60, **known_town(inputs, size))
        yield f"{size} junctions", "sim", "plan", {"scenario": town}
        town = inputs.scenario(duration=60, **known_town(inputs, 100))
        yield f"{taxis} taxis", "fleet", f"taxi_{taxis}/plan", {"scenario": town, "taxis": taxis}
    for length in (10, 100):
        yield (
            f"a bag of {length} s",
            "replay",
            "plan/replayed",
            {"source": inputs.recorded(length)[0]},
        )
    for rows in (720, 2160):
        video = inputs.video(rows, 3)
        yield f"a video of {rows} rows", "replay", "hud/image/replayed", {"source": video}
    tool, drive = Path(__file__).parents[1] / "tools/record_k7.py", inputs.new_folder()
    subprocess.run([sys.executable, tool, "--out", drive, "--length", "6"], check=True)
    files = {"camera": "video.mp4", "can": "can.log", "params_file": "camera.yaml"}
    yield "a rehearsal", "k7", "plan", {name: drive / file for name, file in files.items()}


def main() -> None:
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        os.environ.pop(name, None)
    rclpy.init()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        for label, file, topic, arguments in cases(Inputs(Path(folder))):
            print(
                f"| `{file}`, {label} | {launch(Path(folder), file, topic, **arguments)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
