"""What every camera node of the K7 does, wherever its pictures come from."""

import math
from typing import ClassVar

from beampilot_core import msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens
from beampilot_core.camera_node import CameraNode
from beampilot_core.daemon import Health, every
from beampilot_core.errors import InputError
from beampilot_core.files import user_path
from beampilot_core.lens_file import read_lens
from beampilot_core.mounting import as_given
from beampilot_core.notifier import Notifier
from beampilot_vehicle_k7.camera.mounting import CameraSettings, calibration_gates, mount_from

PERIOD = 0.05  # s between the frames that the model takes
JITTER = 0.015  # s by which a frame may come early and still be the next
SILENCE = 0.5  # s
GUESSED_FOV = 60.0  # degrees, for showing the pictures of an unknown lens


class MountedCamera(CameraNode):
    """A subclass hands each picture that `wants` accepts to `show`."""

    name = "camera"
    writes = (*CameraNode.writes, topics.NOTICES)
    slow = True
    settings: CameraSettings
    own_lens: ClassVar[Lens | None] = None  # unless the settings give one
    remedy: ClassVar[str]  # for when no pictures come

    def __init__(self, settings: CameraSettings) -> None:
        super().__init__(settings)
        if settings.calibration and settings.fov_deg:
            raise InputError("give camera.calibration or camera.fov_deg, not both")
        self._lens_known = bool(settings.calibration or settings.fov_deg or self.own_lens)
        self._notifier = Notifier(self)
        self._size: tuple[int, ...] = ()
        self._due = self._shown = -math.inf

    def start(self, now: float) -> None:
        self._setup = self.setup()
        self.set_up(now, self._setup)
        self.report_gates(now)  # before any picture, or the stack could be ready without them

    def setup(self) -> msgs.CameraSetup:
        """The settings only say where calibration starts. Another lens makes it another camera."""
        settings = self.settings
        name = f"K7 {settings.source} {settings.calibration or settings.fov_deg or ''}".rstrip()
        return msgs.CameraSetup(
            name if self._lens_known else "", mount_from(settings), limited=True
        )

    def wants(self, captured: float) -> bool:
        """Return whether a picture is the next at 20 Hz. A clock that was set back starts anew."""
        return not captured + JITTER < self._due < captured + SILENCE

    def show(self, captured: float, picture: Pixels) -> None:
        if (size := picture.shape[1::-1]) != self._size:
            self._size, self._lens = size, self.lens(*size)
        on_time = abs(captured - self._due) < PERIOD
        self._due, self._shown = (self._due if on_time else captured) + PERIOD, captured
        self.publish_picture(captured, picture, self._lens)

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
        calibration = self.latest(topics.CALIBRATION) or as_given(now, self._setup)
        gates = calibration_gates(calibration, self._lens_known)
        if now - self._shown <= SILENCE:
            return gates
        text = f"no pictures come from {self.settings.source}"
        return [msgs.Gate("camera_silent", text, self.remedy, camera=True), *gates]
