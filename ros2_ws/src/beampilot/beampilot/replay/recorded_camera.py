"""The camera node of a rehearsal."""

import dataclasses
from contextlib import ExitStack

from beampilot.replay.sources import open_source
from beampilot_core import msgs, topics
from beampilot_core.camera import Lens
from beampilot_core.daemon import TICK, TimeKeeper, every
from beampilot_core.errors import InputError
from beampilot_core.files import user_path
from beampilot_core.settings import setting
from beampilot_vehicle_k7.camera.mounted import MountedCamera
from beampilot_vehicle_k7.camera.mounting import CameraSettings

MAX_TICK_LAG = 0.015  # s; so time waits for the answers to each tick
MAX_MODEL_LAG = 0.045  # s
WARM_UP = 0.05  # s that the stack needs to fill, before it can answer at all


@dataclasses.dataclass(frozen=True)
class RecordedCameraSettings(CameraSettings):
    offset: float = setting(
        0.0,
        unit="s",
        low=-3600.0,
        high=3600.0,
        fixed=True,
        doc="How long after the CAN log's first frame the video begins.",
    )
    wait_for: str = setting("", fixed=True, doc="The nodes that must be ready before time starts.")


class RecordedCamera(MountedCamera, TimeKeeper):
    """Plays a video in place of the K7's camera, and ends the run when it is over.

    It makes the time, from zero, so a CAN log that `panda_can` plays stays in step with it.
    A mounting that is given in full counts as calibrated, and nothing that is learned is saved.
    """

    reads = (topics.CAR_STATE, topics.CONTROL, topics.MODEL)
    settings: RecordedCameraSettings
    remedy = "Check the video, and its offset."

    def __init__(self, settings: RecordedCameraSettings) -> None:
        super().__init__(settings)
        self._opened = ExitStack()
        self.video = self._opened.enter_context(open_source(user_path(settings.source)))
        if self.video.rate is None:
            self._opened.close()
            raise InputError(f"{settings.source} is a still picture; a rehearsal needs a video")
        self._next = next(self.video.frames, None)
        self._last_shown = 0.0

    def setup(self) -> msgs.CameraSetup:
        """A recording has no name to save under, and may be too short to calibrate by."""
        given = (self.settings.height, self.settings.pitch_deg, self.settings.yaw_deg)
        return dataclasses.replace(super().setup(), camera="", trusted=None not in given)

    def lens(self, width: int, height: int) -> Lens:
        lens = super().lens(width, height)
        if self.settings.calibration:
            return lens
        return dataclasses.replace(lens, fy=lens.fx * self.video.pixel_aspect)

    @every(TICK)
    def play(self, now: float) -> None:
        while self._next and (captured := self._next.time + self.settings.offset) < now + 1e-6:
            if captured >= 0 and self.wants(captured):
                self.show(captured, self._next.picture)
                self._last_shown = captured
            self._next = next(self.video.frames, None)
        self.finished = self._next is None

    def expected_nodes(self) -> set[str]:
        return set(self.settings.wait_for.split())

    def waiting(self, now: float) -> bool:
        car, command, model = (max(now - self.age(topic, now), 0.0) for topic in self.reads)
        unread = model < self._last_shown - 1e-6 and now - self._last_shown > MAX_MODEL_LAG
        return now > WARM_UP and (unread or now - min(car, command) > MAX_TICK_LAG)

    def stop(self) -> None:
        self._opened.close()
        for flaw in self.video.flaws:
            self.log.warning(f"{self.video.path} {flaw}")
