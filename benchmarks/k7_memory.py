"""The K7 graph's memory and CPU on real ROS 2, as the board would run it.

tests/ros/isolated python3 benchmarks/k7_memory.py [--length S] [--inputs FOLDER]

Making the inputs needs onnx in ROS's Python. They are kept in FOLDER for the next run.

The camera, screen and NPU are the stand-ins, and the CAN frames come from a log, so what MaixPy
and Axera's libraries hold is not counted. PSS shares each library among the processes that map it,
so this script imports none of them, and nothing else should be using ROS's Python meanwhile.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = 300.0  # MB of PSS
WARM_UP = 15.0  # s
TOOLS = Path(__file__).parents[1] / "tools"
MAKE_FILM = """
import sys, cv2
from pathlib import Path
from beampilot.replay.sources import open_source
with open_source(Path(sys.argv[1])) as video, open(sys.argv[2], "wb") as film:
    for _, (_, picture) in zip(range(100), video.frames):
        film.write(cv2.resize(picture, (864, 486)).tobytes())
"""


def prepare(folder: Path) -> None:
    if (folder / "axengine.py").exists():
        return
    for words in (
        [TOOLS / "record_k7.py", "--out", folder],
        [TOOLS / "prepare_npu.py", folder / "video.mp4", "--out", folder],
        ["-c", MAKE_FILM, folder / "video.mp4", folder / "film"],
    ):
        subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL)
    (folder / "beampilot.trunk.onnx").rename(folder / "beampilot.axmodel")
    (folder / "axengine.py").write_text("from beampilot_benches.board.axengine import *\n")


def pss(pid: int) -> float:
    """Return a process's proportional set size in MB (10^6 bytes)."""
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.findall(r"^Pss: +(\d+) kB", rollup, re.MULTILINE)[0]) * 1024e-6


def cpu(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(
    folder: Path, out: Path, mailboxes: Path, length: float
) -> dict[str, tuple[float, float]]:
    """Return each process's highest PSS, and the share of a core that it used."""
    command = [
        *("ros2", "launch", "beampilot", "k7.launch.py", f"mailboxes:={mailboxes}", f"out:={out}"),
        *(f"can:={folder}/can.log", f"params_file:={folder}/camera.yaml"),
        f"model:={folder}/beampilot.axmodel",
    ]
    added = {"PYTHONPATH": f"{folder}:{os.environ['PYTHONPATH']}", "PYTHONUNBUFFERED": "1"}
    stand_in = ["-m", "beampilot_benches.board.maix", folder / "film", "--folder", mailboxes]
    bridge, log = subprocess.Popen([sys.executable, *stand_in]), out / "launch.log"
    with log.open("w") as output:
        launch = subprocess.Popen(
            command,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=os.environ | added,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        time.sleep(WARM_UP)
        started = re.findall(r"\[(\w+)-\d+\]: process started with pid \[(\d+)", log.read_text())
        pids = {"ros2 launch": launch.pid, **{name: int(pid) for name, pid in started}}
        pids["bridge (stand-in)"] = bridge.pid
        if len(started) < 2 or re.search("ERROR|Traceback", log.read_text()):
            raise SystemExit(f"the graph does not run:\n{log.read_text()}")
        began, used = time.monotonic(), {name: cpu(pid) for name, pid in pids.items()}
        peaks = dict.fromkeys(pids, 0.0)
        while (elapsed := time.monotonic() - began) < length:
            peaks = {name: max(peaks[name], pss(pid)) for name, pid in pids.items()}
            time.sleep(1)
        return {
            name: (peaks[name], (cpu(pid) - used[name]) / elapsed) for name, pid in pids.items()
        }
    finally:
        launch.send_signal(signal.SIGINT)
        launch.wait()
        bridge.terminate()
        bridge.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--length", type=float, default=30.0, metavar="S", help="after the warm-up")
    parser.add_argument("--inputs", type=Path, default=Path("out/k7-memory"), metavar="FOLDER")
    options = parser.parse_args()
    inputs, length = options.inputs.resolve(), options.length
    prepare(inputs)
    with (
        tempfile.TemporaryDirectory() as name,
        tempfile.TemporaryDirectory(dir="/dev/shm") as shared,
    ):
        rows = measure(inputs, Path(name), Path(shared), length)
        rows["mailboxes"] = (sum(file.stat().st_size for file in Path(shared).iterdir()) / 1e6, 0.0)
        recorded = sum(file.stat().st_size for file in Path(name, "bag").iterdir())
        (bag,) = json.loads(Path(name, "bag/metadata.yaml").read_text()).values()
    memory, load = map(sum, zip(*rows.values(), strict=True))
    for label, (size, share) in (rows | {"total": (memory, load)}).items():
        print(f"{label:20}{size:6.1f} MB {share:5.0%} of a core")
    span = bag["duration"]["nanoseconds"] * 1e-9
    print(f"The target is {TARGET:g} MB. The bag grew by {recorded / span / 1e6:.2f} MB/s.")
    for topic in bag["topics_with_message_count"]:
        if (name := topic["topic_metadata"]["name"]) in ("/perception/model", "/vehicle/state"):
            print(f"{name} ran at {topic['message_count'] / span:.1f} Hz.")
    return int(memory > TARGET)


if __name__ == "__main__":
    sys.exit(main())
