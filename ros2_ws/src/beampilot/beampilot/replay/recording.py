"""What a replay must know of a bag before it starts, and the stack that it then builds."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from beampilot.graph import ASSIST, Graph
from beampilot.overrides import apply_overrides
from beampilot_core import msgs, topics
from beampilot_core.bag import Bag, Record
from beampilot_core.bag.layout import VIDEO
from beampilot_core.daemon import Daemon
from beampilot_core.errors import InputError
from beampilot_core.topics import Topic
from beampilot_navigation.navigator import Navigator
from beampilot_navigation.routing.router import Router
from beampilot_perception.bsm import Bsm
from beampilot_perception.radar import Radar
from beampilot_planning.learning.learner import Learner
from beampilot_planning.learning.store import Store

# No backend is among these, nor anything that keeps a file.
TRIPS: tuple[type[Daemon], ...] = (Router, Navigator)
SENSES: tuple[type[Daemon], ...] = (Radar, Bsm)
_NEEDED = (topics.VEHICLE_INFO, topics.CAR_STATE, topics.IMU)
_SURVEYED = (
    *(*_NEEDED, topics.SETTINGS, topics.LEARNED, topics.STATUS, topics.TRIP, topics.CONTROL),
    *(topics.MODEL, topics.NEARBY, topics.CAMERA_INFO, topics.PREVIEW, VIDEO),
)


class Recording:
    """One pass over a bag. What it keeps does not grow with the drive's length."""

    def __init__(self, path: Path) -> None:
        self.bag = Bag(path)
        self.first: dict[Topic[Any], Any] = {}  # each surveyed topic's first message
        self.settings: dict[str, dict[str, object]] = {}  # each node's, at its start
        self.learned: msgs.LearnedValues | None = None  # by the end of the first car's drive
        self.duration = 0.0  # s
        self._prompt = True  # whether each command was recorded as it was made, as in lockstep
        self._notes: dict[str, None] = {}
        self._starts: dict[tuple[str, str], tuple[msgs.VehicleInfo, msgs.LearnedValues]] = {}
        self._survey()

    def _survey(self) -> None:
        car, start, last_learned = ("", ""), None, None
        info = msgs.VehicleInfo()
        for record in self.bag.records(_SURVEYED):
            if record.topic not in self.first:
                self.first[record.topic] = record.message()
            if record.topic is topics.CAR_STATE:
                start = record.time if start is None else start
                self.duration = max(self.duration, record.time - start)
            elif record.topic is topics.CONTROL:
                self._prompt &= record.stamp == record.nanoseconds
            elif record.topic is topics.SETTINGS:
                message = record.message()
                self.settings.setdefault(message.node, values_of(message))
            elif record.topic is topics.VEHICLE_INFO:
                info = record.message()
                car = info.name, info.rack
            elif record.topic is topics.LEARNED and topics.VEHICLE_INFO in self.first:
                if car not in self._starts:
                    self._starts[car] = info, record.message()
                if car == next(iter(self._starts)):
                    last_learned = record
        self.learned = last_learned.message() if last_learned else None
        if missing := [topic.name for topic in _NEEDED if topic not in self.first]:
            raise InputError(f"{self.bag.path} holds no drive: it lacks {', '.join(missing)}")

    def records(self, wanted: Collection[Topic[Any]]) -> Iterator[Record]:
        """Yield messages at the times when the stack had them, as nearly as the bag tells."""
        return self.bag.records(wanted) if self._prompt else self.bag.restamped(wanted)

    @property
    def warnings(self) -> list[str]:
        return [*self.bag.flaws, *self._notes]

    @property
    def pictures(self) -> Topic[msgs.CompressedImage] | None:
        """The topic that has the most of the camera's pictures."""
        return next((topic for topic in (VIDEO, topics.PREVIEW) if topic in self.first), None)

    @property
    def begins_engaged(self) -> bool:
        status: msgs.DriveStatus = self.first.get(topics.STATUS, msgs.DriveStatus())
        return status.state == status.ENGAGED

    def stack(self) -> list[type[Daemon]]:
        """Return the nodes that the drive had, but for its backend, its camera and its model."""
        senses = [d for d in SENSES if d.name in self.settings and topics.NEARBY in self.first]
        return [*senses, *(TRIPS if topics.TRIP in self.first else ()), *ASSIST]

    def graph(self, daemons: Iterable[type[Daemon]]) -> Graph:
        """Return `daemons`, set as they were at the start of the drive."""
        graph = Graph(daemons)
        for daemon in list(graph.values):
            self.restore(graph, daemon.name, self.settings.get(daemon.name, {}))
        if not self.settings:
            self._notes[f"{self.bag.path} holds no settings, so the defaults are used"] = None
        return graph

    def restore(self, graph: Graph, node: str, values: Mapping[str, object]) -> None:
        """Apply recorded settings, but for those that this release no longer takes."""
        for key, value in values.items():
            try:
                graph.set(node, {key: value})
            except InputError as error:
                self._notes[f"a recorded setting is ignored: {error}"] = None

    def keep_learning_in(self, graph: Graph, folder: Path) -> None:
        """Give the learner a folder to throw away, which holds what it knew as the drive began."""
        if self.settings.get(Learner.name, {}).get("folder") == "" and not self.begins_engaged:
            graph.set(Learner.name, {"folder": ""})
            return
        graph.set(Learner.name, {"folder": str(folder)})
        for info, learned in self._starts.values():
            Store(folder, info).save(learned)


def values_of(settings: msgs.NodeSettings) -> dict[str, object]:
    try:
        return dict(json.loads(settings.values))
    except (ValueError, TypeError) as error:
        raise InputError(f"the recorded settings of {settings.node!r:.40} are damaged") from error


def chosen_settings(
    daemons: Iterable[type[Daemon]], params_file: Path | None, assignments: Iterable[str]
) -> dict[str, dict[str, Any]]:
    """Return, by node, only the settings that the user has named."""
    graph = Graph(daemons)
    apply_overrides(graph, params_file, assignments)
    return {daemon.name: values for daemon, values in graph.values.items() if values}
