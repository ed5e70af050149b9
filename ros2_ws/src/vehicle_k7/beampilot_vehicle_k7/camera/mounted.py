"""What every camera node of the K7 does, wherever its pictures come from."""

import math
from typing import ClassVar

from beampilot_core import msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens
from beampilot_core.daemon import Daemon, Health, every
from beampilot_core.errors import InputError
from beampilot_core.files import user_path
from beampilot_core.lens_file import read_lens
from beampilot_core.notifier import Notifier
from beampilot_core.pictures import CAMERA_TOPICS, CameraFeed, camera_transforms, mount_of
from beampilot_vehicle_k7.camera.mounting import CameraSettings, calibration_gates, mount_from

PERIOD = 0.05  # s between the frames that the model takes
JITTER = 0.015  # s by which a frame may come early and still be the next
SILENCE = 0.5  # s
GUESSED_FOV = 60.0  # degrees, for showing the pictures of an unknown lens


class MountedCamera(Daemon):
    """A subclass hands each picture that `wants` accepts to `show`."""

    name = "camera"
    writes = (topics.CAMERA_MOUNT, topics.TF_STATIC, topics.NOTICES, *CAMERA_TOPICS)
    slow = True
    settings: CameraSettings
    own_lens: ClassVar[Lens | None] = None  # unless the settings give one
    remedy: ClassVar[str]  # for when no pictures come

    def __init__(self, settings: CameraSettings) -> None:
        super().__init__(settings)
        if settings.calibration and settings.fov_deg:
            raise InputError("give camera.calibration or camera.fov_deg, not both")
        lens_known = bool(settings.calibration or settings.fov_deg or self.own_lens)
        self._calibration = list(calibration_gates(settings, lens_known))
        self._mount = mount_from(settings)
        self._notifier = Notifier(self)
        self._size: tuple[int, ...] = ()
        self._due = self._shown = -math.inf

    def start(self, now: float) -> None:
        self.publish(topics.CAMERA_MOUNT, self._mount)
        self.publish(topics.TF_STATIC, camera_transforms(now, self._mount))
        self.report_gates(now)  # before any picture, or the stack could be ready without them

    def wants(self, captured: float) -> bool:
        """Return whether a picture is the next at 20 Hz. A clock that was set back starts anew."""
        return not captured + JITTER < self._due < captured + SILENCE

    def show(self, captured: float, picture: Pixels) -> None:
        if (size := picture.shape[1::-1]) != self._size:
            self._size, self._feed = size, CameraFeed(self.lens(*size), mount_of(self._mount))
        on_time = abs(captured - self._due) < PERIOD
        self._due, self._shown = (self._due if on_time else captured) + PERIOD, captured
        for topic, message in self._feed.messages(captured, picture):
            self.publish(topic, message)

    def lens(self, width: int, height: int) -> Lens:
        settings = self.settings
        if settings.calibration:
            return read_lens(user_path(settings.calibration), width, height)
        if self.own_lens and not settings.fov_deg:
            return self.own_lens.resized(width, height)
        return Lens.from_fov(width, height, math.radians(settings.fov_deg or GUESSED_FOV))

    @every(0.1)
    def report_gates(self, now: float) -> None:
        self._notifier.tell(now, self._gates(now), [])

    def health(self, now: float) -> Health:
        values: dict[str, object] = {"source": self.settings.source}
        if gates := self._gates(now):
            return Health(msgs.DiagnosticStatus.ERROR, gates[0].text, values)
        return Health(message="{}x{}".format(*self._size), values=values)

    def _gates(self, now: float) -> list[msgs.Gate]:
        if now - self._shown <= SILENCE:
            return self._calibration
        text = f"no pictures come from {self.settings.source}"
        return [msgs.Gate("camera_silent", text, self.remedy, camera=True), *self._calibration]
