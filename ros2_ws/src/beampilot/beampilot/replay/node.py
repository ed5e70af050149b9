"""The replay node."""

import dataclasses
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beampilot.output import bag_name, out_folder
from beampilot.replay.bag_replay import BagReplay, ReplayOptions
from beampilot.replay.recording import Recording
from beampilot.replay.video_replay import VideoReplay
from beampilot_core import topics
from beampilot_core.bag import is_bag
from beampilot_core.daemon import TICK, Daemon, Health, every
from beampilot_core.errors import InputError
from beampilot_core.files import user_path
from beampilot_core.settings import setting
from beampilot_core.topics import Topic

# A prefix could be some car's namespace. No node reads a name with this ending, in any namespace.
SHOWN: dict[Topic[Any], Topic[Any]] = {
    topic: dataclasses.replace(topic, name=f"{topic.name}/replayed", recorded=False)
    for topic in (
        *(topics.MODEL, topics.LEADS, topics.MOTION, topics.LEARNED, topics.GUIDANCE),
        *(topics.TRIP, topics.PLAN, topics.STATUS, topics.CONTROL, topics.HUD),
    )
}


@dataclass(frozen=True)
class ReplaySettings:
    source: str = setting("", fixed=True, doc="A bag, or a video.")
    out: str = setting("", fixed=True, doc="Where to write; a new folder under ./out if empty.")
    model: str = setting("", fixed=True, doc="Reads a bag's pictures again, if one is named.")
    params_file: str = setting("", fixed=True, doc="Settings for the nodes that are replayed.")
    window: bool = setting(False, fixed=True, doc="Show the HUD.")
    rate: float = setting(1.0, low=0.0, high=100.0, doc="Times real time, at most. 0 pauses.")


class Replay(Daemon):
    """Runs a bag or a video through the stack, in lockstep, and shows what comes out.

    The stack lives inside this node, which subscribes to nothing. What it publishes ends in
    `/replayed`, so no car can take it for a command, nor a live stack for an input.
    """

    name = "replay"
    writes = tuple(SHOWN.values())
    slow = True
    ends_run = True
    settings: ReplaySettings

    def __init__(self, settings: ReplaySettings) -> None:
        super().__init__(settings)
        if not settings.source:
            raise InputError("name the bag or the video: source:=PATH")
        source = user_path(settings.source)
        out = out_folder(Path(settings.out) if settings.out else None, f"{bag_name(source)}-replay")
        params_file = Path(settings.params_file) if settings.params_file else None
        options = ReplayOptions(settings.model, params_file, (), "replayed", settings.window)
        self._replay: BagReplay | VideoReplay
        if is_bag(source):
            self._replay = BagReplay(Recording(source), options, out)
        else:
            self._replay = VideoReplay(source, options, out)
        for topic, shown in SHOWN.items():
            loop = self._replay.screen if topic is topics.HUD else self._replay.stack
            loop.watch(topic, functools.partial(self.publish, shown))
        self._ticks = self._replay.run()
        self._owed = self._done = 0.0

    @every(TICK)
    def play(self, now: float) -> None:
        self._owed += self.settings.rate
        while self._owed >= 1 and not self.finished:
            self._owed -= 1
            done = next(self._ticks, None)
            self.finished, self._done = done is None, done or self._done

    def health(self, now: float) -> Health:
        return Health(values={"time": f"{self._done:.1f} s"})

    def stop(self) -> None:
        self._ticks.close()
        if self._done:
            for line in (*self._replay.summary(), *self._replay.written):
                self.log.info(str(line))
