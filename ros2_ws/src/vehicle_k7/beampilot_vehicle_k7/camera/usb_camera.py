"""The camera node on any Linux computer."""

import math
import time
from pathlib import Path

import cv2
import numpy as np

from beampilot_core.daemon import TICK, every
from beampilot_vehicle_k7.camera.mounted import MountedCamera
from beampilot_vehicle_k7.camera.mounting import CameraSettings

RETRY_PERIOD = 1.0  # s


class UsbCamera(MountedCamera):
    """Publishes a V4L2 camera's pictures at 20 Hz, and opens it again if it is unplugged.

    It refuses engagement until its lens is given and it is calibrated, and when it points too
    far off.
    """

    remedy = "Check its cable, and that nothing else uses it."

    def __init__(self, settings: CameraSettings) -> None:
        super().__init__(settings)
        self._device = cv2.VideoCapture()
        self._tried = -math.inf

    @every(TICK)
    def capture(self, now: float) -> None:
        began = time.monotonic()
        if not self._device.isOpened():
            self._open()
        elif not self._device.grab():  # which waits for the next frame
            self._device.release()
        else:
            # The driver's stamp, on the monotonic clock, so that a queued frame shows its age.
            exposed = self._device.get(cv2.CAP_PROP_POS_MSEC) / 1000 or time.monotonic()
            if self.wants(captured := now + exposed - began):
                decoded, picture = self._device.retrieve()
                if decoded:
                    self.show(captured, np.asarray(picture, np.uint8))

    def stop(self) -> None:
        self._device.release()

    def _open(self) -> None:
        settings = self.settings
        if self.steady() - self._tried < RETRY_PERIOD or not Path(settings.source).exists():
            return
        self._tried = self.steady()
        if self._device.open(settings.source, cv2.CAP_V4L2):
            # Uncompressed, USB 2 carries only ten such frames a second.
            self._device.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            self._device.set(cv2.CAP_PROP_FRAME_WIDTH, settings.image_width)
            self._device.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.image_height)
            self._device.set(cv2.CAP_PROP_FPS, 30)
