"""Draw every state of the HUD to a picture, and all of them on sheets.

python tools/hud_states.py FOLDER [--size 640x480] [--only NAME...]

Each state is a few seconds of a simulated drive, with some of its messages changed or withheld.
"""

import argparse
import dataclasses
import functools
import json
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from beampilot.drive import Drive
from beampilot.graph import sim_graph
from beampilot_core import msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.daemon import Daemon
from beampilot_core.msgs import Alert, Blinker, Calibration, DriveStatus, TripStatus
from beampilot_core.pictures import from_image
from beampilot_core.topics import Topic
from beampilot_hud.hud import PERIOD, Hud, HudSettings

Letter = tuple[float, Topic[Any], Any]
INFO, WARNING, CRITICAL = Alert.INFO, Alert.WARNING, Alert.CRITICAL
TILES = 6  # a sheet

MOTORWAY = {
    "road": {"lanes": 3, "segments": [{"length": 60}, {"length": 600, "radius": -500}]},
    "ego": {"lane": 1, "speed": 27, "set_speed": 30.6},
    "actors": [
        {"lane": lane, "gap": gap, "speed": speed}
        for lane, gap, speed in ((1, 55, 20), (0, 30, 24), (0, 70, 23), (2, 12, 27), (2, 50, 28))
    ],
}
TOWN = {"map": "berlin", "traffic": 40, "trip": {"distance": 1500}}
IDEAL = {"sensors": ["truth", "radar"]}
DRIVES: dict[str, dict[str, Any]] = {
    "day": MOTORWAY | {"duration": 5},
    "night": MOTORWAY | {"duration": 5, "light": "night"},
    "fog": MOTORWAY | {"duration": 5, "weather": "fog"},
    "ideal": MOTORWAY | {"duration": 5, "ego": MOTORWAY["ego"] | IDEAL},
    "town": TOWN | {"duration": 11},
    "ideal_town": TOWN | {"duration": 58, "ego": IDEAL},
}


class State(NamedTuple):
    drive: str
    changes: Mapping[Topic[Any], Mapping[str, object] | None] = {}  # None withholds the topic
    extra: tuple[tuple[Topic[Any], Any], ...] = ()  # published at the start
    units: str = "km/h"


def _alert(
    name: str, level: int, text: str, remedy: str = "", **status: object
) -> dict[Topic[Any], Any]:
    return {topics.STATUS: {"alerts": [Alert(name, level, text, remedy)], **status}}


def _calibration(state: int, progress: float) -> dict[Topic[Any], Any]:
    return {topics.CALIBRATION: {"state": state, "progress": progress}}


OFF, TAP = DriveStatus.OFF, (topics.TAP, msgs.Header())
GATE = Alert("no_road", WARNING, "no road in sight (trust 0.12, needs 0.3)", "Drive onto a road.")
STALE = "perception/model is 0.40 s old (limit 0.35 s)", "Drive by hand, and check the model node."
STOPPING = _alert("model_stale", CRITICAL, *STALE, state=DriveStatus.STOPPING)
LEFT, RIGHT = ({topics.CAR_STATE: {"blinker": Blinker(side)}} for side in (1, -1))
WAITING = {topics.CAR_STATE: {"speed": 0.0}, topics.LEADS: {"leads": []}}
BLOCKED = _alert("lane_change_blocked", INFO, "lane change waits for a free lane") | LEFT
BOTH_SIDES = {topics.BLIND_SPOTS: {"left": True, "right": True}}
COLLISION = _alert("collision_warning", CRITICAL, "collision ahead", "Brake.")
ADDRESSES = [msgs.KeyValue("host", "maixcam2"), msgs.KeyValue("wlan0", "192.0.2.7")]
BOARD = msgs.DiagnosticStatus(1, "board", "24 MB free, CPU 81 %", "", ADDRESSES)
BOARD_REPORT = (topics.DIAGNOSTICS, msgs.DiagnosticArray(status=[BOARD]))

STATES = {
    "day": State("day"),
    "night": State("night"),
    "fog_mph": State("fog", units="mph"),
    "ideal_sensors": State("ideal"),
    "trip": State("town"),
    "trip_ideal_sensors": State("ideal_town"),
    "ready": State(
        "day", {topics.STATUS: {"state": OFF}}, ((topics.SCREEN, msgs.Screen(0, 0, True)),)
    ),
    "gate": State("day", {topics.STATUS: {"state": OFF, "gates": [GATE]}}),
    "calibrating": State("day", _calibration(Calibration.LEARNING, 0.4)),
    "camera_crooked": State("night", _calibration(Calibration.INVALID, 1.0)),
    "shadow_mode": State("day", _alert("shadow_mode", INFO, "shadow mode")),
    "handed_over": State(
        "day",
        _alert(
            "driver_braking",
            INFO,
            "the driver is braking",
            "Release the brake, then engage.",
            state=OFF,
        ),
    ),
    "lane_change_waiting": State(
        "day", _alert("lane_change_waiting", INFO, "about to change lane") | RIGHT
    ),
    "lane_change_blocked": State("day", BLOCKED | BOTH_SIDES),
    "lane_change": State("night", _alert("lane_change", INFO, "changing lane") | LEFT),
    "steering_paused": State(
        "day",
        _alert(
            "steering_paused",
            WARNING,
            "steering is paused in a tight turn",
            "Steer; straighten up to resume.",
        ),
    ),
    "lead_departed": State(
        "day", _alert("lead_departed", WARNING, "the car ahead has moved off") | WAITING
    ),
    "green_light": State("town", _alert("green_light", WARNING, "the light has turned green")),
    "collision": State("day", COLLISION | {topics.PLAN: {"collision_warning": True}}),
    "steering_fault": State(
        "night",
        _alert(
            "steering_fault",
            CRITICAL,
            "the steering unit reports a fault",
            "Steer by hand.",
            state=OFF,
        ),
    ),
    "dead_model": State("day", STOPPING | dict.fromkeys((topics.MODEL, topics.LEADS))),
    "dead_camera": State(
        "day", STOPPING | dict.fromkeys((topics.PREVIEW, topics.MODEL, topics.LEADS))
    ),
    "dead_supervisor": State("day", {topics.STATUS: None}),
    "dead_stack": State("day", dict.fromkeys(Hud.reads)),
    "diagnostics": State("day", extra=(TAP,)),
    "nodes": State("night", extra=(BOARD_REPORT, TAP, TAP)),
    "network": State("day", extra=(BOARD_REPORT, TAP, TAP, TAP)),
    "help": State("day", extra=((topics.SCREEN, msgs.Screen(0, 0, True, True)),)),
    "trip_parking_mph": State(
        "town",
        {topics.TRIP: {"state": TripStatus.APPROACHING, "reason": "parking", "next_turn": 0}},
        units="mph",
    ),
    "everything": State(
        "town", BLOCKED | BOTH_SIDES | _calibration(Calibration.MOVED, 0.7), (TAP,)
    ),
}


def make_drive(scenario: Mapping[str, Any], *viewers: type[Daemon]) -> Drive:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "drive.yaml")).write_text(json.dumps(scenario))
        graph = sim_graph(str(path))
        for viewer in viewers:
            graph.add(viewer)
        return Drive(graph)


@functools.cache
def record(name: str) -> list[Letter]:
    """Return all that the HUD would hear in a drive."""
    drive, letters = make_drive(DRIVES[name]), []
    for topic in Hud.interface().inputs:
        drive.watch(topic, lambda message, at=topic: letters.append((drive.now, at, message)))
    drive.run()
    return letters


def frames(state: State) -> Iterator[tuple[float, list[Letter]]]:
    """Yield the time of each frame, and the messages since the one before."""
    due, letters = PERIOD, [(0.0, *each) for each in state.extra]
    for now, topic, message in record(state.drive):
        if now > due + 1e-6:
            yield due, letters
            due, letters = due + PERIOD, []
        if (change := state.changes.get(topic, {})) is not None:
            letters.append((now, topic, dataclasses.replace(message, **change)))


def make_hud(state: State, size: str) -> tuple[Hud, deque[msgs.Image]]:
    """Return a HUD, and where it leaves its newest picture."""
    width, height = map(int, size.split("x"))
    hud, images = Hud(HudSettings(state.units, width, height)), deque(maxlen=1)
    hud.outlets = {topics.HUD: images.append, topics.UNITS: lambda _: None}
    return hud, images


def last_picture(state: State, size: str) -> Pixels:
    hud, images = make_hud(state, size)
    hud.draw(0.0)  # so that it is no longer starting
    ticks = list(frames(state))
    for _, letters in ticks:
        for letter in letters:
            hud.receive(*letter)
    hud.draw(ticks[-1][0])
    return from_image(images[0])


def sheet(pictures: list[Pixels]) -> Pixels:
    """Return the pictures two abreast."""
    pictures = pictures + [0 * pictures[0]] * (len(pictures) % 2)
    return np.vstack([np.hstack(pictures[at : at + 2]) for at in range(0, len(pictures), 2)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", default="640x480")
    parser.add_argument("--only", nargs="+", choices=STATES, default=list(STATES), metavar="NAME")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    pictures = [last_picture(STATES[name], options.size) for name in options.only]
    for name, picture in zip(options.only, pictures, strict=True):
        cv2.imwrite(str(options.folder / f"{name}.png"), picture)
    for number, first in enumerate(range(0, len(pictures), TILES), 1):
        path = options.folder / f"sheet_{number}.png"
        cv2.imwrite(str(path), sheet(pictures[first : first + TILES]))


if __name__ == "__main__":
    main()
