"""The car's own cruise control, reckoned from its buttons, and our pulses on them.

Nothing on the bus says whether it is on. A pulse while it is off would switch it on, so any doubt
counts as off, and only the driver's SET or RES ends that. Speeds are the cluster's, in m/s.
"""

import math

from beampilot_vehicle_k7.car.car import KMH, MAIN, Car, Press
from beampilot_vehicle_k7.car.dbc import RES, SET

STEP = 2  # of the cluster's units, for each press
PULSE_TICKS = 5
PULSE_PERIOD, AFTER_ACCELERATOR, AFTER_BUTTON = 1.0, 0.5, 2.0  # s without a pulse
LONG_PRESS = 0.5  # s; a button that is held changes the speed by an unknown amount
SLACK = 0.05  # of a step, for rounding


def floor_of(car: Car) -> float:
    """Return the least speed that the cruise holds."""
    return (30 if car.unit == KMH else 20) * car.unit


class Cruise:
    def __init__(self) -> None:
        self.active = False
        self.set_speed = 0.0  # 0 if there is none to resume
        self.ceiling = 0.0  # what the driver set
        self.known = True  # false until `reread`, after a press whose effect cannot be reckoned
        self.lost_at = -math.inf
        self._pressed_at = self._doubted_at = self._quiet_until = -math.inf
        self._button = self._ticks_left = 0

    def follow(self, car: Car, trusted: bool) -> None:
        """Track the driver. `trusted` is whether every frame has been seen."""
        if car.braking or not trusted:
            self._doubted_at = car.time
        for press in car.presses:
            self._press(car, press)
        if car.button:
            self.hold_off(car.time + AFTER_BUTTON)
        if car.accelerating:
            self.hold_off(car.time + AFTER_ACCELERATOR)
        too_slow = car.cluster_speed < floor_of(car) - STEP * car.unit
        if self.active and not trusted:
            self.lose(car.time)
        if car.braking or too_slow or not car.in_drive:
            self.active = False

    def lose(self, time: float) -> None:
        """Take it for off, though it may be on."""
        self.active, self.lost_at = False, time

    def _press(self, car: Car, press: Press) -> None:
        self.hold_off(car.time + AFTER_BUTTON)
        if press.button not in (SET, RES):
            self.active = False
            if press.button == MAIN:
                self.set_speed = 0.0
        elif press.down:
            self._pressed_at = car.time
        elif self.active:
            self.set_speed = self.ceiling = self._stepped(car, press.button)
            self.known &= car.time - self._pressed_at < LONG_PRESS and not car.accelerating
        elif car.cluster_speed >= floor_of(car) and not car.braking:
            if press.button == SET:
                self.reread(car)
            self.active = self.set_speed > 0
            if self._doubted_at >= self._pressed_at:  # it may have come on at the press, then off
                self.lose(car.time)

    def _stepped(self, car: Car, button: int) -> float:
        return max(self.set_speed + (STEP if button == RES else -STEP) * car.unit, floor_of(car))

    def reread(self, car: Car) -> None:
        self.set_speed = self.ceiling = car.cluster_speed
        self.known = True

    def hold_off(self, until: float) -> None:
        """Send nothing before `until`, not even the rest of a pulse."""
        self._quiet_until, self._ticks_left = max(self._quiet_until, until), 0

    def pulse(self, car: Car, wanted: int, heard: bool) -> int:
        """Return the button to send on this tick, if any. `heard` is whether it will go out."""
        if not (self.active and self.known):
            self._ticks_left = 0
        elif wanted and car.time >= self._quiet_until:
            stepped = self._stepped(car, wanted)
            if stepped <= self.ceiling + SLACK * STEP * car.unit:
                self._button, self._ticks_left = wanted, PULSE_TICKS
                self._quiet_until = car.time + PULSE_PERIOD
                self.set_speed = stepped if heard else self.set_speed
        if not self._ticks_left:
            return 0
        self._ticks_left -= 1
        return self._button
