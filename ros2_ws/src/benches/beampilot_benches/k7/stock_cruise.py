"""The virtual K7's cruise control: a fixed speed, held with the engine alone."""

from beampilot_core.daemon import TICK
from beampilot_core.numeric import clamp
from beampilot_vehicle_k7.car.dbc import CANCEL, RES, SET

STEP = 2.0  # of the cluster's units
RELEASE_TICKS = 3  # without a frame that shows the button; the cluster's own frames come between


class StockCruise:
    """It cannot tell whose SET it hears. So ours switches it on again after the driver's brake."""

    def __init__(self) -> None:
        self.active = False
        self.set_speed = 0.0  # as the cluster shows it
        self._button = self._quiet = 0

    def hear(self, clu11: bytes) -> None:
        if button := clu11[0] & 0x7:
            self._button, self._quiet = button, 0

    def step(self, shown: float, floor: float, braking: bool) -> None:
        self._quiet += 1
        released = self._button if self._quiet == RELEASE_TICKS else 0
        if braking or (self._button == CANCEL and self._quiet < RELEASE_TICKS):
            self.active = False
        elif released in (SET, RES) and self.active:
            self.set_speed = max(self.set_speed + (STEP if released == RES else -STEP), floor)
        elif released in (SET, RES) and shown >= floor:
            self.set_speed = shown if released == SET else self.set_speed
            self.active = self.set_speed > 0


class Throttle:
    """Holds a speed, for the cruise control and for the driver's foot alike."""

    GAIN, TRIM_RATE, MOST = 0.3, 0.05, 0.7  # for each m/s too slow; the same a second; of full

    def __init__(self) -> None:
        self._trim = 0.07  # about what a level road takes

    def toward(self, wanted: float, speed: float) -> float:
        throttle = self._trim + self.GAIN * (wanted - speed)
        if 0.0 < throttle < self.MOST:
            self._trim += self.TRIM_RATE * (wanted - speed) * TICK
        return clamp(throttle, 0.0, self.MOST)
