"""The limits on steering torque. Torque is in LKAS11's counts, left positive."""

import math

from beampilot_core.daemon import TICK

MAX_TORQUE = 384
RISE, FALL = 3, 7  # a frame; the Panda blocks more
DRIVER_ALLOWANCE, DRIVER_FACTOR = 50, 2  # so a driver who opposes with 242 is left alone
# The steering unit faults if it is asked to steer after 0.98 s at this angle, whatever the torque.
FAULT_ANGLE, FAULT_FRAMES = math.radians(85), 89
HANDED_BACK = math.radians(15)  # after a turn of the driver's own


def limited(wanted: int, last: int, driver: int) -> int:
    """Return the nearest to `wanted` that may follow `last`, given the driver's torque."""
    upper = max(0, min(MAX_TORQUE, MAX_TORQUE + DRIVER_FACTOR * (DRIVER_ALLOWANCE + driver)))
    lower = min(0, max(-MAX_TORQUE, -MAX_TORQUE + DRIVER_FACTOR * (driver - DRIVER_ALLOWANCE)))
    wanted = min(max(wanted, lower), upper)
    if last > 0:
        return min(max(wanted, last - FALL, -RISE), last + RISE)
    return max(min(wanted, last + FALL, RISE), last - RISE)


class Steering:
    """Decides LKAS11's torque and request bit. Call `step` once for each frame."""

    def __init__(self) -> None:
        self.torque = 0
        self.request = False
        self.paused = False  # by the angle
        self._narrow_at = 0.0
        self._drivers_turn = False

    def step(
        self,
        time: float,
        wanted: int | None,
        angle: float,
        driver: int,
        pressed: bool,
        angle_age: float = 0.0,
    ) -> None:
        """`wanted` is None if we may not steer. Then both go off at once, which never faults."""
        wide = abs(angle) >= FAULT_ANGLE
        if not wide:
            self._narrow_at = time - angle_age
        # By the clock, as the unit counts: late ticks or angles must not stretch the allowance.
        frames_left = FAULT_FRAMES - round((time - self._narrow_at) / TICK)
        if wide:
            self._drivers_turn |= pressed
            # Raising the request at this angle faults the unit within 14 ms.
            self.paused = frames_left <= 0 or not self.request
        elif not (self.paused and self._drivers_turn and (pressed or abs(angle) >= HANDED_BACK)):
            self.paused = self._drivers_turn = False

        if wanted is None or self.paused:
            self.torque, self.request = 0, False
        else:
            most = FALL * frames_left
            self.torque = limited(min(max(wanted, -most), most), self.torque, driver)
            self.request = True
