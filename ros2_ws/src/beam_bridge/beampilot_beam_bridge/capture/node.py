"""The capture node."""

import math
from dataclasses import dataclass

import numpy as np

from beampilot_beam_bridge.capture import optics
from beampilot_beam_bridge.capture.platforms import Way, open_source
from beampilot_beam_bridge.capture.source import NoPictureError, Picture
from beampilot_beam_bridge.capture.tracker import GAME_TITLE
from beampilot_core import msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens, Mount
from beampilot_core.camera_node import CameraNode
from beampilot_core.daemon import Health, every, on
from beampilot_core.notifier import Notifier
from beampilot_core.pictures import mount_of
from beampilot_core.settings import setting

PERIOD = 0.05  # s
# s with no picture before its gate closes. A hiccup passes, and yet the cause is named before
# the supervisor finds the model's output stale.
PATIENCE = 0.17
MOVING = 1.0  # m/s, above which no two pictures are alike
MAX_CAR_AGE = 0.2  # s
RESIZE_NOTICE_TIME = 3.0  # s


@dataclass(frozen=True)
class CaptureSettings:
    source: Way = setting(
        "auto",
        fixed=True,
        doc="The X11 window itself, Wayland's portal, or the screen where the window is.",
    )
    title: str = setting(GAME_TITLE, fixed=True, doc="Of the game's window; `*` is any text.")


class Capture(CameraNode):
    """Publishes the game's window as the car's camera, while the mod's driving camera fills it.

    Both of the model's views are cut from that one picture. When there is none fit to drive by,
    it publishes none, and closes a gate that says why.
    """

    name = "capture"
    reads = (topics.CAR_STATE, topics.VEHICLE_INFO)
    writes = (*CameraNode.writes, topics.NOTICES)
    slow = True
    settings: CaptureSettings

    def __init__(self, settings: CaptureSettings | None = None) -> None:
        super().__init__(settings)
        self._checked: tuple[Lens, Mount] | None = None
        self._sample: Pixels = np.empty(0, np.uint8)
        self._size = (0, 0)
        self._tried = self._pictured = self._resized = -math.inf
        self._gates: list[msgs.Gate] = []
        self._notifier = Notifier(self)
        self._published = 0

    def start(self, now: float) -> None:
        self._source = open_source(self.settings.source, self.settings.title)

    def stop(self) -> None:
        self._source.close()

    @on(topics.GAME_CAMERA)
    def place_camera(self, now: float, camera: msgs.GameCamera) -> None:
        if camera.active:
            car = self.latest(topics.VEHICLE_INFO) or msgs.VehicleInfo()
            # A screen's frames are too unevenly timed to improve on the height that the game gives.
            setup = msgs.CameraSetup(
                f"BeamNG {car.name}", camera.mount, trusted=True, exact_height=True
            )
            self.set_up(now, setup)

    @every(PERIOD)
    def capture(self, now: float) -> None:
        # ROS's events executor makes up for missed turns in a burst.
        if 0 <= now - self._tried < PERIOD / 2:
            return
        self._tried = now
        self._gates = []
        alerts: list[msgs.Alert] = []
        # Any other view has an unknown lens. The bridge's own gate says so.
        if (camera := self.latest(topics.GAME_CAMERA)) and camera.active:
            try:
                picture = self._source.grab()
                self._publish_picture(now, picture, camera)
                alerts = self._alerts(now, picture)
            except NoPictureError as error:
                self._gates = [error.gate] if now - self._pictured > PATIENCE else []
        self._notifier.tell(now, self._gates, alerts)

    def health(self, now: float) -> Health:
        values: dict[str, object] = {
            "window": "{}x{}".format(*self._size),
            "pictures": self._published,
        }
        if self._gates:
            return Health(msgs.DiagnosticStatus.ERROR, self._gates[0].text, values)
        if now - self._pictured > 1.0:
            return Health(msgs.DiagnosticStatus.WARN, "waiting for the driving camera", values)
        return Health(values=values)

    def _publish_picture(self, now: float, picture: Picture, camera: msgs.GameCamera) -> None:
        lens = optics.lens_of_window(camera.vertical_fov, picture.window, picture.seen)
        mount = mount_of(camera.mount)
        if self._checked != (lens, mount):
            optics.check_view(lens, mount)
            self._checked = lens, mount

        previous, self._sample = self._sample, optics.sample(picture)
        car = self.fresh(topics.CAR_STATE, now, MAX_CAR_AGE)
        moving = car and not car.paused and abs(car.speed) > MOVING
        if moving and np.array_equal(previous, self._sample):
            # Under a new stamp, the old picture would put the road where it no longer is.
            text = f"the game's picture has not changed for {now - self._pictured:.1f} s"
            raise NoPictureError("picture_frozen", text, "Lower the game's graphics settings.")

        self.publish_picture(now - picture.age, picture.pixels, lens)
        self._pictured = now
        self._published += 1

    def _alerts(self, now: float, picture: Picture) -> list[msgs.Alert]:
        size = picture.window.width, picture.window.height
        if self._size not in (size, (0, 0)):
            self._resized = now
        self._size = size
        alerts = []
        if lost := 1 - picture.seen.area / picture.window.area:
            text = f"{lost:.0%} of the game's window is off the screen"
            remedy = "Move it onto the screen."
            alerts.append(msgs.Alert("window_off_screen", msgs.Alert.WARNING, text, remedy))
        if now - self._resized < RESIZE_NOTICE_TIME:
            text = "the game's window is now {}x{}".format(*size)
            alerts.append(msgs.Alert("window_resized", msgs.Alert.INFO, text, ""))
        return alerts
