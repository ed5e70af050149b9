"""Print each command's CPU time and peak memory, on a usual input and on one ten times the size.

    python benchmarks/growth.py [NAME...]

It makes its own inputs, in a temporary folder. The figures include the command's start-up.
"""

import argparse
import functools
import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from cost import Cost, cost
from long_drive import winding_road

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import topics
from beampilot_core.arrays import Pixels
from beampilot_hud.video import VideoWriter

TRUTH, CAMERA = ({"speed": 25, "sensors": [eyes, "radar"]} for eyes in ("truth", "camera"))
RATE = 20  # frames a second


class Inputs:
    """Makes files in a folder, each only once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._drives: dict[int, tuple[Path, Cost]] = {}

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def run(self, *arguments: object) -> Cost:
        return cost(*arguments, "--out", self.new_folder())

    def scenario(self, **values: Any) -> Path:
        """Return five seconds on ideal lanes, but for `values`."""
        place = {} if "map" in values else {"road": winding_road(4)}
        path = self.new_folder() / "scenario.yaml"
        path.write_text(json.dumps({"duration": 5, "ego": TRUTH} | place | values))
        return path

    def drive(self, **values: Any) -> Cost:
        return self.run("drive", self.scenario(**values), "--headless")

    def recorded(self, seconds: int) -> tuple[Path, Cost]:
        """Return a drive's bag, and what the drive cost."""
        if seconds not in self._drives:
            scenario, out = self.scenario(duration=seconds, traffic=10), self.new_folder()
            self._drives[seconds] = out / "bag", cost("drive", scenario, "--headless", "--out", out)
        return self._drives[seconds]

    def town(self, junctions: int) -> dict[str, Any]:
        """Return the scenario keys of a trip in a square grid of streets."""
        import sumo

        if not (path := self.folder / f"grid{junctions}.net.xml").exists():
            program = Path(sumo.SUMO_HOME, "bin", "netgenerate")
            grid = ["--grid", "--grid.number", str(round(junctions**0.5)), "--grid.length", "120"]
            subprocess.run([program, *grid, "-o", path], check=True, capture_output=True)
        ego = {"sensors": TRUTH["sensors"]}
        return {"map": str(path), "ego": ego, "traffic": 20, "trip": {"distance": 500}}

    @functools.cached_property
    def _pictures(self) -> list[Pixels]:
        drive = Drive(sim_graph(str(self.scenario(duration=1, ego=CAMERA, traffic=10))))
        stills: list[Any] = []
        drive.watch(topics.PREVIEW, lambda still: stills.append(still.data))
        drive.run()
        return [np.asarray(cv2.imdecode(still, cv2.IMREAD_COLOR)) for still in stills]

    def _frame(self, number: int, rows: int) -> Pixels:
        picture = self._pictures[number % len(self._pictures)]
        return np.asarray(cv2.resize(picture, (rows * 16 // 9, rows)), np.uint8)

    def picture(self, rows: int) -> Path:
        cv2.imwrite(str(path := self.new_folder() / "road.jpg"), self._frame(0, rows))
        return path

    def video(self, rows: int, seconds: int) -> Path:
        path = self.new_folder() / "road.mp4"
        with closing(VideoWriter(path, rows * 16 // 9, rows, Fraction(RATE))) as video:
            for number in range(seconds * RATE):
                video.write(self._frame(number, rows), number / RATE)
        return path


def actors(count: int) -> list[dict[str, float]]:
    """Return cars in the next lane, all near enough to be sensed."""
    return [{"lane": 1 + n % 2, "gap": 5.0 * n - 2.5 * count, "speed": 25} for n in range(count)]


def known_town(inputs: Inputs, junctions: int) -> dict[str, Any]:
    """Return a town whose map has been converted and cached."""
    from beampilot_simulator.town.maps import load_map

    load_map((town := inputs.town(junctions))["map"])
    return town


def doctor(inputs: Inputs) -> Cost:
    """Examine an empty folder, and a port of our own that never answers."""
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        port = silent.getsockname()[1]
        return cost("doctor", "--folder", inputs.new_folder(), "--port", port, status=1)


class Job(NamedTuple):
    label: str
    sizes: Sequence[int]
    run: Callable[[Inputs, int], Cost]


NO_INPUT = (1,)
JOBS = {
    "help": Job("`--help`", NO_INPUT, lambda *_: cost("--help")),
    "drive-help": Job("`drive --help`", NO_INPUT, lambda *_: cost("drive", "--help")),
    "mod": Job(
        "`mod install`", NO_INPUT, lambda i, _: cost("mod", "install", "--folder", i.new_folder())
    ),
    "doctor": Job("`doctor`, with no game", NO_INPUT, lambda i, _: doctor(i)),
    "model": Job("`model info own`", NO_INPUT, lambda *_: cost("model", "info", "own")),
    "duration": Job("`drive`, {} s", (10, 100), lambda i, n: i.recorded(n)[1]),
    "road": Job(
        "`drive` with the camera, 2 s on {} km of road",
        (20, 200),
        lambda i, n: i.drive(road=winding_road(n), ego=CAMERA, duration=2),
    ),
    "trip": Job(
        "`drive`, 5 s of a trip of {} km",
        (4, 40),
        lambda i, n: i.drive(road=winding_road(n), trip={"distance": n * 1000}),
    ),
    "actors": Job("`drive`, 5 s, {} actors", (10, 100), lambda i, n: i.drive(actors=actors(n))),
    "traffic": Job("`drive`, 5 s, `traffic` of {}", (20, 200), lambda i, n: i.drive(traffic=n)),
    "new-map": Job(
        "`drive`, 5 s, a new map of {} junctions", (100, 1024), lambda i, n: i.drive(**i.town(n))
    ),
    "map": Job(
        "`drive`, 5 s, a cached map of {} junctions",
        (100, 1024),
        lambda i, n: i.drive(**known_town(i, n)),
    ),
    "evaluate": Job(
        "`evaluate`, {} drives of 5 s",
        (2, 20),
        lambda i, n: i.run("evaluate", i.scenario(), "--seeds", n, "--jobs", 1),
    ),
    "evaluate-camera": Job(
        "`evaluate` with the camera, {} drives of 0.2 s",
        (2, 20),
        lambda i, n: i.run(
            "evaluate", i.scenario(ego=CAMERA, duration=0.2), "--seeds", n, "--jobs", 1
        ),
    ),
    "fleet": Job(
        "`fleet`, 5 s, {} taxis",
        (1, 6),  # the most that there can be
        lambda i, n: i.run("fleet", i.scenario(**known_town(i, 100)), "--taxis", n),
    ),
    "picture": Job(
        "`replay`, a picture of {} rows", (720, 2160), lambda i, n: i.run("replay", i.picture(n))
    ),
    "video-size": Job(
        "`replay`, 2 s of video of {} rows",
        (720, 2160),
        lambda i, n: i.run("replay", i.video(n, 2)),
    ),
    "video-length": Job(
        "`replay`, {} s of 720p video", (2, 20), lambda i, n: i.run("replay", i.video(720, n))
    ),
    "bag": Job(
        "`replay`, a bag of {} s", (10, 100), lambda i, n: i.run("replay", i.recorded(n)[0])
    ),
    "report": Job(
        "`report`, a bag of {} s", (10, 100), lambda i, n: i.run("report", i.recorded(n)[0])
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(JOBS)}")
    names = parser.parse_args().names
    if strangers := set(names) - JOBS.keys():
        parser.error(f"there is no job {', '.join(strangers)}")
    print("| Command | Small | Large |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch  # so that a map is new, and is not kept
        inputs = Inputs(Path(scratch))
        for job in (job for name, job in JOBS.items() if name in names or not names):
            small, large, *_ = *(job.run(inputs, size) for size in job.sizes), ""
            label = job.label.format(" and ".join(f"{size:,}" for size in job.sizes))
            print(f"| {label} | {small} | {large} |", flush=True)


if __name__ == "__main__":
    main()
