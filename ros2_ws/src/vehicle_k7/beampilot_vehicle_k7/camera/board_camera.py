"""The camera node on the MaixCAM2."""

import numpy as np

from beampilot_core.camera import Lens
from beampilot_core.daemon import TICK, every
from beampilot_vehicle_k7.board.mailbox import Mailboxes
from beampilot_vehicle_k7.camera.mounted import MountedCamera
from beampilot_vehicle_k7.camera.mounting import CameraSettings

PROCESSING = 0.043  # s from exposure to a finished picture, as edgepilot measured it


class BoardCamera(MountedCamera):
    """Publishes the MaixCAM2's pictures, which its MaixPy process leaves in shared memory.

    It refuses engagement until it is calibrated, and when it points too far off.
    """

    own_lens = Lens(1920, 1080, 1131.24, 1130.85, 940.13, 552.60)  # edgepilot's, of one board
    remedy = "Check beampilot-maix.service."

    def __init__(self, settings: CameraSettings) -> None:
        super().__init__(settings)
        self._box = Mailboxes(settings.source).camera

    @every(TICK)
    def capture(self, now: float) -> None:
        if (letter := self._box.take()) and self.wants(captured := now - letter.age - PROCESSING):
            picture = np.frombuffer(letter.data, np.uint8)
            self.show(captured, picture.reshape(letter.height, letter.width, 3))
