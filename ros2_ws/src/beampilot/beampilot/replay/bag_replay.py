"""Run a recorded drive through today's stack, and say how the outputs differ."""

import functools
import json
import tempfile
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TextIO

from beampilot.graph import add_window
from beampilot.replay import bag_camera
from beampilot.replay.bag_camera import BagCamera
from beampilot.replay.differences import COMPARED, Differences, describe
from beampilot.replay.recording import Recording, chosen_settings, values_of
from beampilot.replay.rerun import Rerun, by_tick
from beampilot_core import msgs, topics
from beampilot_core.bag import Record
from beampilot_core.daemon import TICK, Daemon
from beampilot_core.errors import InputError
from beampilot_core.files import set_aside, write_atomically
from beampilot_core.lockstep import Lockstep
from beampilot_core.pictures import to_jpeg
from beampilot_core.topics import Topic
from beampilot_hud.hud import Hud
from beampilot_hud.video import Film
from beampilot_perception.model import Model
from beampilot_planning.learning.learner import Learner

JOIN_ATTEMPTS = 40  # to engage once the recorded drive has, one for each status


@dataclass(frozen=True)
class ReplayOptions:
    model: str = ""  # reads the pictures again; if empty, the recorded outputs are used
    params_file: Path | None = None
    assignments: Sequence[str] = ()
    hud: Literal["", "recorded", "replayed"] = ""  # whose outputs to draw
    window: bool = False


class BagReplay:
    """Everything runs inside this object, and no backend is made, so no command can leave it."""

    def __init__(self, recording: Recording, options: ReplayOptions, out: Path) -> None:
        if options.model and not (recording.pictures and topics.CAMERA_INFO in recording.first):
            raise InputError(f"{recording.bag.path} holds no pictures for a model to read")
        self._recording, self._options, self._out = recording, options, out
        self._scratch = tempfile.TemporaryDirectory(prefix="beampilot-")
        stack: list[type[Daemon]] = [*([Model] if options.model else []), *recording.stack()]
        drawn = [Hud] if options.hud else []
        self._chosen = chosen_settings((*stack, *drawn), options.params_file, options.assignments)
        self._graph = graph = recording.graph((*stack, *drawn))
        if options.model:
            self._chosen.setdefault(Model.name, {})["file"] = options.model
        for node, values in self._chosen.items():
            graph.set(node, values)
        recording.keep_learning_in(graph, Path(self._scratch.name))
        self._chosen.setdefault(Learner.name, {})["folder"] = graph.values[Learner]["folder"]

        self.written = [out / "replay.json", out / "signals.csv"]
        if options.hud:
            self.written.append(out / "drive.mp4")
            graph.add(Film, file=str(self.written[-1]))
        if options.hud and options.window:
            add_window(graph)
        daemons = graph.daemons()
        self._daemons = {daemon.name: daemon for daemon in daemons[: len(stack) + len(drawn)]}
        self.stack = Rerun(daemons[: len(stack)])
        # A loop of its own, so that a key pressed in the window changes nothing.
        self.screen = Lockstep(daemons[len(stack) :])
        self._camera = BagCamera()
        self._shown = {*Hud.interface().inputs} if options.hud else set()
        self._pictures = recording.pictures if options.model or options.hud else None
        self._attempts, self._recorded_state, self._state = 0, -1, -1
        self.stack.watch(topics.STATUS, self._note_state)
        self._complete = False
        self.figures: dict[str, Any] = {}

    def run(self) -> Generator[float, None, None]:
        """Yield the seconds done, after each tick. Closing it early still writes the results."""
        self._out.mkdir(parents=True, exist_ok=True)
        for path in self.written[:2]:
            set_aside(path)
        wanted: set[Topic[Any]] = {*self.stack.wanted, *COMPARED, *self._shown, topics.SETTINGS}
        wanted.discard(topics.PREVIEW)
        if self._pictures:
            wanted.update([self._pictures], bag_camera.TOPICS)
        with ExitStack() as held:
            held.enter_context(self._scratch)
            table = held.enter_context(self.written[1].open("w", newline="", encoding="utf-8"))
            differences = self._compare(table)
            held.callback(self._save, differences)
            held.enter_context(self.screen)
            held.enter_context(self.stack)
            for count, (tick, records) in enumerate(by_tick(self._recording.records(wanted))):
                if count:  # only now, since the end of a bag may be the middle of a tick
                    self._end_tick(differences, elapsed := round((count - 1) * TICK, 2))
                    yield elapsed
                if any(daemon.finished for daemon in self.screen.daemons):
                    return
                self.stack.begin(tick, records)
                self.screen.ticks = tick
                for record in records:
                    self._take(record, differences)
            differences.end_tick(round(count * TICK, 2))
            self._complete = True

    def summary(self) -> list[str]:
        warnings = (f"warning: {warning}" for warning in self._recording.warnings)
        return [*warnings, *describe(self.figures)]

    def _compare(self, table: TextIO) -> Differences:
        written = {topic for daemon in self.stack.daemons for topic in daemon.writes}
        differences = Differences(written, table)
        for topic in written & COMPARED:
            self.stack.watch(topic, functools.partial(differences.replayed.take, topic))
        for topic in written & self._shown if self._options.hud == "replayed" else ():
            self.stack.watch(topic, functools.partial(self.screen.publish, topic))
        return differences

    def _take(self, record: Record, differences: Differences) -> None:
        topic, message = record.topic, record.message()
        if topic is self._pictures:
            self._look(message)
        elif topic is topics.SETTINGS:
            self._change_settings(message)
        else:
            differences.recorded.take(topic, message)
            self._camera.note(topic, message)
            replaced = self._options.hud == "replayed" and self.stack.makes(topic, message)
            if topic in self._shown and not replaced:
                self.screen.publish(topic, message)
            self.stack.follow(topic, message)
            if topic is topics.STATUS:
                self._join(message)

    def _join(self, status: msgs.DriveStatus) -> None:
        """Press again if the recorded press came before the bag, or before our gates opened."""
        before, self._recorded_state = self._recorded_state, status.state
        if before < 0 and self._recording.begins_engaged:
            self.stack.call(topics.SET_SPEED, msgs.SetSpeedRequest(status.set_speed))
        if status.state != status.ENGAGED or self._state == status.ENGAGED:
            self._attempts = 0
        elif before != status.ENGAGED:
            self._attempts = JOIN_ATTEMPTS
        if self._attempts:
            self._attempts -= 1
            self.stack.call(topics.ENGAGE, msgs.TriggerRequest())

    def _note_state(self, status: msgs.DriveStatus) -> None:
        self._state = status.state

    def _look(self, image: msgs.CompressedImage) -> None:
        if (picture := self._camera.picture(image)) is None:
            return
        if self._options.hud:
            self.screen.publish(topics.PREVIEW, to_jpeg(picture, image.header, quality=92))
        if self._options.model and (views := self._camera.views(image.header, picture)):
            self.stack.follow(topics.VIEWS, views)

    def _change_settings(self, change: msgs.NodeSettings) -> None:
        """What the user chose for the replay outranks what was changed during the drive."""
        if (daemon := self._daemons.get(change.node)) is None:
            return
        self._recording.restore(self._graph, change.node, values_of(change))
        self._graph.set(change.node, self._chosen.get(change.node, {}))
        daemon.settings = daemon.interface().settings(**self._graph.values[type(daemon)])

    def _end_tick(self, differences: Differences, elapsed: float) -> None:
        self.stack.end()
        self.screen.step()
        differences.end_tick(elapsed)

    def _save(self, differences: Differences) -> None:
        self._chosen[Learner.name].pop("folder")
        self.figures = {
            "bag": str(self._recording.bag.path),
            "changed": {node: values for node, values in self._chosen.items() if values},
            "complete": self._complete,
            **differences.figures(),
            "warnings": self._recording.warnings,
        }
        write_atomically(self.written[0], json.dumps(self.figures, indent=2) + "\n")
