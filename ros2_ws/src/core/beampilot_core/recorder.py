"""The recorder node."""

import errno
import math
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from beampilot_core import cdr, msgs, topics
from beampilot_core.bag import BagWriter
from beampilot_core.bag.layout import VIDEO
from beampilot_core.daemon import Daemon, Health, every
from beampilot_core.errors import InputError
from beampilot_core.files import user_path
from beampilot_core.notifier import Notifier
from beampilot_core.settings import setting
from beampilot_core.topics import M, Topic

# Bytes a second of JPEG stills, which are all that ROS's own viewers can show.
STILLS_BESIDE_VIDEO, STILLS_ALONE = 60e3, 220e3
LONGEST_WAIT = 30.0  # s; more than any still could earn
# The alert shows for a part of each minute, so that it hides no lesser one for good.
ALERT_TIME, ALERT_PERIOD = 10.0, 60.0  # s
FULL = "the disk is full"
_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT)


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
    video: bool = setting(
        True, fixed=True, doc="Keep every picture, in H.264. If not, keep more JPEG stills."
    )


class Recorder(Daemon):
    """Writes every recorded topic to a rosbag2 bag, flushed twice a second.

    If the disk fills or fails, it stops recording and raises an alert. The drive goes on.
    """

    name = "recorder"
    reads = tuple(topic for topic in topics.TOPICS if topic.recorded)
    writes = (topics.NOTICES,)
    essential = False
    slow = True
    backlog = 500  # others want only the newest, but a bag must lose none to a slow disk
    settings: RecorderSettings

    def __init__(self, settings: RecorderSettings) -> None:
        super().__init__(settings)
        self._folder = user_path(settings.folder)
        self._bag: BagWriter | None = None
        self._notifier = Notifier(self)
        self._trouble, self._stopped = "", 0.0
        self._next_still = -math.inf
        self._encoder = None
        if settings.video:
            from beampilot_core.bag.video import VideoEncoder  # FFmpeg is 16 MB of a small board

            self._encoder = VideoEncoder()
        for topic in self.reads:
            cdr.register(topic.type)

    def start(self, now: float) -> None:
        try:
            self._bag = BagWriter(self._folder)
        except OSError as error:
            if error.errno not in _FULL_ERRORS:
                raise InputError(f"cannot record to {self._folder}: {error.strerror}") from error
            self._give_up(now, FULL)

    def receive(self, now: float, topic: Topic[M], message: M, finite: bool = True) -> None:
        # Non-finite messages are kept too: they are what one looks for afterwards.
        if topic is topics.PREVIEW and isinstance(message, msgs.CompressedImage):
            self._write(now, lambda bag: self._keep_picture(bag, now, message))
        else:
            self._write(now, lambda bag: bag.write(now, topic, message))

    def _keep_picture(self, bag: BagWriter, now: float, preview: msgs.CompressedImage) -> None:
        if self._encoder:
            bag.write_made(now, VIDEO, partial(self._encoder.encode, preview))
        # Each still pays for itself with a wait, so noisy ones come rarer and take no more room.
        wait = preview.data.size / (STILLS_BESIDE_VIDEO if self._encoder else STILLS_ALONE)
        if not now < self._next_still <= now + LONGEST_WAIT:  # or the clock was set back
            self._next_still = min(max(self._next_still, now - wait), now) + wait
            bag.write(now, topics.PREVIEW, preview)

    @every(0.5)
    def flush(self, now: float) -> None:
        self._write(now, BagWriter.flush)
        self._write(now, lambda _: self._check_room(now))

    def _check_room(self, now: float) -> None:
        if shutil.disk_usage(self._folder).free < self.settings.reserve:
            self._write(now, BagWriter.close)
            self._give_up(now, "the disk is nearly full")

    @every(0.1)
    def alert(self, now: float) -> None:
        alerts = []
        if self._trouble and (now - self._stopped) % ALERT_PERIOD < ALERT_TIME:
            remedy = "Make room before the next drive."
            alerts.append(
                msgs.Alert("recording_stopped", msgs.Alert.WARNING, self._trouble, remedy)
            )
        self._notifier.tell(now, [], alerts)

    def stop(self) -> None:
        self._write(0.0, BagWriter.close)

    def health(self, now: float) -> Health:
        if self._trouble:
            return Health(msgs.DiagnosticStatus.WARN, self._trouble)
        return Health(message="recording")

    def _write(self, now: float, action: Callable[[BagWriter], None]) -> None:
        if (bag := self._bag) is None:
            return
        try:
            action(bag)
        except OSError as error:
            bag.abandon()
            full = error.errno in _FULL_ERRORS
            self._give_up(now, FULL if full else f"the disk failed ({error.strerror})")

    def _give_up(self, now: float, cause: str) -> None:
        self._bag, self._trouble, self._stopped = None, f"recording has stopped: {cause}", now
        self.log.warning(self._trouble)
