"""The recorder node."""

from dataclasses import dataclass
from pathlib import Path

from beampilot_core import cdr, msgs, topics
from beampilot_core.bag import BagWriter
from beampilot_core.daemon import Daemon, Health, every
from beampilot_core.errors import InputError
from beampilot_core.settings import setting
from beampilot_core.topics import M, Topic


@dataclass(frozen=True)
class RecorderSettings:
    folder: str = setting("bag", fixed=True, doc="The bag to write. An older one there is renamed.")


class Recorder(Daemon):
    """Writes every recorded topic to a rosbag2 bag, flushed twice a second."""

    name = "recorder"
    reads = tuple(topic for topic in topics.TOPICS if topic.recorded)
    essential = False
    slow = True
    settings: RecorderSettings

    def __init__(self, settings: RecorderSettings) -> None:
        super().__init__(settings)
        for topic in self.reads:
            cdr.register(topic.type)

    def start(self, now: float) -> None:
        try:
            self._bag = BagWriter(Path(self.settings.folder))
        except OSError as error:
            raise InputError(f"cannot record to {error.filename}: {error.strerror}") from error

    def receive(self, now: float, topic: Topic[M], message: M, finite: bool = True) -> None:
        # Non-finite messages are kept too: they are what one looks for afterwards.
        self._bag.write(now, topic, message)

    @every(0.5)
    def flush(self, now: float) -> None:
        self._bag.flush()

    def stop(self) -> None:
        self._bag.close()

    def health(self, now: float) -> Health:
        return Health(msgs.DiagnosticStatus.OK, "recording")
