"""The calibration node."""

import math
from collections import deque
from dataclasses import dataclass

from beampilot_core import frames, msgs, topics
from beampilot_core.camera import Mount
from beampilot_core.daemon import Daemon, Health, every, on, serves, stack_drives
from beampilot_core.files import user_path
from beampilot_core.pictures import from_image, mount_of
from beampilot_core.saved import DamagedError
from beampilot_core.settings import setting
from beampilot_core.stamps import header, seconds
from beampilot_perception.calibration.calibrator import Calibrator
from beampilot_perception.calibration.flow import measure, road_of
from beampilot_perception.calibration.pairs import Pairs
from beampilot_perception.calibration.store import Store

# s between measurements, while learning and once settled: just under whole frames.
BUSY_PERIOD, SETTLED_PERIOD = 0.19, 0.99
SAVE_PERIOD = 60.0  # s
BLIND, WATCHED = 60, 75  # so many of the latest pairs show no road before the camera is given up
MAX_MODEL_AGE = 0.5  # s
STATES = {
    msgs.Calibration.LEARNING: "learning",
    msgs.Calibration.CALIBRATED: "calibrated",
    msgs.Calibration.MOVED: "the camera has moved",
    msgs.Calibration.INVALID: "the camera points too far off",
}


@dataclass(frozen=True)
class CalibrationSettings:
    folder: str = setting(
        "~/.local/state/beampilot/calibration",
        fixed=True,
        doc="Where calibrations are kept. Empty keeps none. A simulated camera has none.",
    )


class Calibration(Daemon):
    """Learns the camera's pitch, yaw and height from how the road flows past, with any model.

    The camera follows what it publishes. It is saved for each camera, and starts again if the
    camera moves.
    """

    name = "calibration"
    reads = (topics.CAMERA_MOUNT, topics.MODEL, topics.STATUS)
    writes = (topics.CALIBRATION,)
    essential = False  # the camera keeps its last mounting
    slow = True
    settings: CalibrationSettings

    def __init__(self, settings: CalibrationSettings | None = None) -> None:
        super().__init__(settings)
        self._pairs = Pairs()
        self._calibrator: Calibrator | None = None
        self._store: Store | None = None
        self._saved: Mount | None = None
        self._blind: deque[bool] = deque(maxlen=WATCHED)
        self._trouble = ""

    @on(topics.CAMERA_SETUP)
    def change_camera(self, now: float, setup: msgs.CameraSetup) -> None:
        self.save(now)
        self._store = self._saved = None
        self._trouble = ""
        if self.settings.folder and setup.camera:
            self._store = Store(user_path(self.settings.folder), setup)
            try:
                self._saved = self._store.load()
            except DamagedError as error:
                self._complain(f"{error}, and starting afresh")
            except OSError as error:
                self._store = None  # what could not be read must not be overwritten
                self._complain(f"cannot read the calibration: {error}")
        self._begin(now, Calibrator(setup, self._saved))

    @on(topics.ODOMETRY)
    def move(self, now: float, odometry: msgs.Odometry) -> None:
        self._pairs.move(odometry)

    @on(topics.VIEWS)
    def look(self, now: float, views: msgs.Image) -> None:
        calibrator, mount = self._calibrator, self.latest(topics.CAMERA_MOUNT)
        if calibrator is None or mount is None:
            return
        period = SETTLED_PERIOD if calibrator.settled else BUSY_PERIOD
        time, road = seconds(views.header.stamp), road_of(from_image(views))
        if (pair := self._pairs.take(time, road, mount, period)) is None:
            return
        # A sighting is of the camera itself, whatever the views were warped for, so following the
        # calibration does not feed back into it.
        sighting = measure(
            pair.before, pair.after, pair.travel, mount_of(mount), calibrator.guess()
        )
        before = calibrator.state, calibrator.confirmed
        shown = calibrator.progress, calibrator.mount
        calibrator.update(sighting, pair.accel)
        changed = (calibrator.state, calibrator.confirmed) != before
        if changed or (calibrator.progress, calibrator.mount) != shown:
            self._tell(now, calibrator)
        if changed:
            self.save(now)
        self._notice_blindness(now, calibrator)

    def _notice_blindness(self, now: float, calibrator: Calibrator) -> None:
        """A camera that was turned far upward leaves too little road in the views to measure.

        So does a road with no pattern, but there the model still finds the lane.
        """
        setup, model = (
            self.latest(topics.CAMERA_SETUP),
            self.fresh(topics.MODEL, now, MAX_MODEL_AGE),
        )
        lines = model.lane_lines[model.LEFT : model.RIGHT + 1] if model else []
        self._blind.append(calibrator.lost and not any(line.probability > 0.5 for line in lines))
        # Only a real camera can be knocked.
        if sum(self._blind) >= BLIND and calibrator.confirmed and setup and not setup.trusted:
            afresh = Calibrator(setup)
            afresh.state = msgs.Calibration.MOVED
            self._begin(now, afresh)
            self.save(now)

    @every(SAVE_PERIOD)
    def save(self, now: float) -> None:
        calibrator = self._calibrator
        if self._store is None or calibrator is None:
            return
        valid = calibrator.confirmed and calibrator.state == msgs.Calibration.CALIBRATED
        try:
            if valid and calibrator.mount != self._saved:
                self._store.save(calibrator.mount)
                self._trouble = ""
            elif not valid and self._saved:
                self._store.withdraw()
            self._saved = calibrator.mount if valid else None
        except OSError as error:
            self._complain(f"cannot save the calibration: {error}")

    @serves(topics.RESET_CALIBRATION)
    def reset(self, now: float, request: msgs.TriggerRequest) -> msgs.TriggerResponse:
        if (setup := self.latest(topics.CAMERA_SETUP)) is None:
            return msgs.TriggerResponse(False, "there is no camera yet")
        if stack_drives(self.latest(topics.STATUS)):
            return msgs.TriggerResponse(False, "the lane would jump; cancel first")
        self._begin(now, Calibrator(setup))
        self.save(now)
        return msgs.TriggerResponse(True, "forgot the camera's calibration")

    def stop(self) -> None:
        self.save(0.0)

    def health(self, now: float) -> Health:
        if (calibrator := self._calibrator) is None:
            return Health(msgs.DiagnosticStatus.WARN, "waiting for a camera")
        mount = calibrator.mount
        values: dict[str, object] = {
            "progress": f"{calibrator.progress:.0%}",
            "pitch_deg": f"{math.degrees(mount.pitch):.2f}",
            "yaw_deg": f"{math.degrees(mount.yaw):.2f}",
            "height": f"{mount.height:.2f}",
        }
        well = calibrator.state == msgs.Calibration.CALIBRATED and not self._trouble
        level = msgs.DiagnosticStatus.OK if well else msgs.DiagnosticStatus.WARN
        return Health(level, self._trouble or STATES[calibrator.state], values)

    def _begin(self, now: float, calibrator: Calibrator) -> None:
        self._calibrator = calibrator
        self._blind.clear()
        self._tell(now, calibrator)

    def _tell(self, now: float, calibrator: Calibrator) -> None:
        stamped, mount = header(now, frames.CAMERA_LEVEL), calibrator.mount
        learned = msgs.Calibration(
            stamped, calibrator.state, calibrator.progress, mount.height, mount.pitch, mount.yaw
        )
        self.publish(topics.CALIBRATION, learned)

    def _complain(self, trouble: str) -> None:
        if trouble != self._trouble:  # a full disk would be named every minute
            self.log.warning(trouble)
        self._trouble = trouble
