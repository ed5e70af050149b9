"""The recorder node."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from beampilot_core import cdr, msgs, topics
from beampilot_core.bag import BagWriter
from beampilot_core.daemon import Daemon, Health, every
from beampilot_core.errors import InputError
from beampilot_core.settings import setting
from beampilot_core.topics import M, Topic

FULL = "the disk is nearly full, so recording has stopped"


@dataclass(frozen=True)
class RecorderSettings:
    folder: str = setting("bag", fixed=True, doc="The bag to write. An older one there is renamed.")
    reserve: float = setting(
        200e6,
        unit="bytes",
        low=0.0,
        high=1e15,
        doc="Recording stops with this much of the disk left.",
    )


class Recorder(Daemon):
    """Writes every recorded topic to a rosbag2 bag, flushed twice a second."""

    name = "recorder"
    reads = tuple(topic for topic in topics.TOPICS if topic.recorded)
    essential = False
    slow = True
    settings: RecorderSettings

    def __init__(self, settings: RecorderSettings) -> None:
        super().__init__(settings)
        self._full = False
        for topic in self.reads:
            cdr.register(topic.type)

    def start(self, now: float) -> None:
        try:
            self._bag = BagWriter(Path(self.settings.folder))
        except OSError as error:
            raise InputError(f"cannot record to {error.filename}: {error.strerror}") from error

    def receive(self, now: float, topic: Topic[M], message: M, finite: bool = True) -> None:
        # Non-finite messages are kept too: they are what one looks for afterwards.
        if not self._full:
            self._bag.write(now, topic, message)

    @every(0.5)
    def flush(self, now: float) -> None:
        if self._full:
            return
        self._bag.flush()
        if shutil.disk_usage(self.settings.folder).free < self.settings.reserve:
            self._full = True
            self.log.warning(FULL)

    def stop(self) -> None:
        self._bag.close()

    def health(self, now: float) -> Health:
        return (
            Health(msgs.DiagnosticStatus.WARN, FULL) if self._full else Health(message="recording")
        )
