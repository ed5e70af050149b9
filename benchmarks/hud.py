"""Time the HUD on the messages of a simulated drive, or draw each of its states on one sheet.

python benchmarks/hud.py [--size 640x480] [--sheet states.png]
"""

import argparse
import dataclasses
import functools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.daemon import TICK
from beampilot_core.msgs import Alert, DriveStatus
from beampilot_core.pictures import from_image
from beampilot_core.topics import Topic
from beampilot_hud.hud import PERIOD, Hud, HudSettings

Inputs = dict[Topic[Any], Any]
SECONDS = 8.0


def record(scenario: str) -> list[tuple[float, Inputs]]:
    """Return the time and the HUD's inputs at each of a drive's first frames."""
    # No HUD runs here, so that the one being timed starts with no text rendered.
    drive, frames = Drive(sim_graph(scenario)), []
    latest: Inputs = dict.fromkeys(Hud.reads)
    for topic in latest:
        drive.watch(topic, functools.partial(latest.__setitem__, topic))

    def keep() -> bool:
        if drive.ticks % round(PERIOD / TICK) == 0:
            frames.append((drive.now, dict(latest)))
        return drive.now >= SECONDS

    drive.run(keep)
    return frames


def draw(hud: Hud, now: float, inputs: Inputs) -> Pixels:
    images: list[msgs.Image] = []
    hud.outlets[topics.HUD] = images.append
    for topic, message in inputs.items():
        if message:
            hud.receive(now, topic, message)
    hud.draw(now)
    return from_image(images[0])


def measure(frames: list[tuple[float, Inputs]], settings: HudSettings) -> None:
    """Print the CPU time of a frame, which other work on the machine hardly changes."""
    hud, costs = Hud(settings), []
    for now, inputs in frames:
        started = time.process_time()
        draw(hud, now, inputs)
        drawn = time.process_time()
        if preview := inputs[topics.PREVIEW]:
            cv2.imdecode(preview.data, cv2.IMREAD_COLOR)
        decoding = time.process_time() - drawn
        costs.append((drawn - started - decoding, decoding))
    (median, decoding), (worst, _) = 1000 * np.percentile(costs, [50, 99], axis=0)
    print(
        f"{settings.width}x{settings.height}, {len(frames)} frames: {median:.2f} ms median,"
        f" {worst:.2f} ms p99, and {decoding:.2f} ms to decode the JPEG"
    )


def states(inputs: Inputs) -> Iterator[Inputs]:
    """Yield the changes to one frame's inputs that bring up each state."""

    def changed(topic: Topic[Any], **fields: object) -> Inputs:
        return {topic: dataclasses.replace(inputs[topic], **fields)}

    braking = Alert("driver_braking", Alert.WARNING, "the driver is braking", "Release the brake.")
    blocked = Alert("lane_change_blocked", Alert.INFO, "lane change waits for a free lane")
    collision = Alert("collision_warning", Alert.CRITICAL, "collision ahead", "Brake.")
    stale = Alert("model_stale", Alert.CRITICAL, "perception/model is 0.40 s old", "Check it.")
    stopping = changed(topics.STATUS, state=DriveStatus.STOPPING, alerts=[stale])
    yield {}
    yield changed(topics.STATUS, state=DriveStatus.OFF)
    yield changed(topics.STATUS, state=DriveStatus.OFF, gates=[braking], alerts=[braking])
    yield (
        changed(topics.STATUS, alerts=[blocked])
        | changed(topics.BLIND_SPOTS, left=True, right=True)
        | changed(topics.CAR_STATE, blinker=msgs.Blinker(msgs.Blinker.LEFT))
    )
    yield changed(topics.STATUS, alerts=[collision]) | changed(topics.PLAN, collision_warning=True)
    yield stopping | {topics.MODEL: None}
    yield stopping | {topics.MODEL: None, topics.PREVIEW: None}
    yield changed(topics.CAR_STATE, failsafe=True)
    yield changed(topics.STATUS, header=msgs.Header())
    yield {topics.PREVIEW: None}
    yield {topics.PLAN: None, topics.LEADS: None, topics.CAR_STATE: None}
    yield dict.fromkeys(inputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scenario", default="k7_follow_bend")
    parser.add_argument("--size", default="640x360")
    parser.add_argument("--sheet", type=Path, help="where to save a picture of every state")
    options = parser.parse_args()
    width, height = map(int, options.size.split("x"))
    settings = HudSettings(width=width, height=height)
    cv2.setNumThreads(1)
    frames = record(options.scenario)
    measure(frames, settings)
    if options.sheet:
        now, inputs = frames[-1]
        tiles = [draw(Hud(settings), now, inputs | change) for change in states(inputs)]
        rows = [np.hstack(tiles[first : first + 3]) for first in range(0, len(tiles), 3)]
        cv2.imwrite(str(options.sheet), np.vstack(rows))


if __name__ == "__main__":
    main()
