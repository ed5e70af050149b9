"""Recognise the push on the wheel with which the driver confirms a lane change."""

from beampilot_core import msgs

# Column torque that is surely a hand's. Hands off, the wheel's own weight and inertia read less
# while the unit steers.
PRESSING_TORQUE = 150
FIRM_TORQUE = 242  # enough to take all of our torque away
NUDGE_FRAMES, MAX_FRAMES = 10, 15  # of MDPS12, so that a kick from the road is no nudge
NUDGE_TIME = 1.0  # s; a longer push is steering, and confirms nothing further


class NudgeDetector:
    """Counts frames with their sign, so that a wheel which shakes both ways adds up to nothing."""

    def __init__(self) -> None:
        self._count = 0
        self._began = 0.0
        self._firm = False

    def add(self, time: float, torque: int) -> None:
        """Take the column torque of one frame, left positive."""
        if not self._count:
            self._began, self._firm = time, False
        self._firm |= abs(torque) >= FIRM_TORQUE
        step = _sign(torque) if abs(torque) > PRESSING_TORQUE else -_sign(self._count)
        self._count = min(max(self._count + step, -MAX_FRAMES), MAX_FRAMES)

    def side(self, time: float) -> int:
        """Return the side of the nudge, as a value of `Blinker`."""
        return self._pushed(time) if abs(self._count) >= NUDGE_FRAMES else msgs.Blinker.NONE

    def only_confirms(self, time: float, blinker: int) -> bool:
        """Return whether the push is so far a light, short one toward the signalled side."""
        return bool(blinker) and self._pushed(time) == blinker and not self._firm

    def _pushed(self, time: float) -> int:
        return _sign(self._count) if time - self._began <= NUDGE_TIME else msgs.Blinker.NONE


def _sign(value: int) -> int:
    return (value > 0) - (value < 0)
