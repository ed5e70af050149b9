"""Wheel and pedals for a person who has only keys, which are down or up."""

import math

from beampilot_core import msgs
from beampilot_core.daemon import TICK
from beampilot_core.numeric import toward
from beampilot_simulator.ego import PULL, SHIFT_SPEED, EgoCar

MAX_SILENCE = 0.5  # s, after which held keys count as let go: their window has died
CORNERING = 5.0  # m/s^2 that a held key steers up to, were the tyres not to slip
TURN_TIME, RETURN_TIME = 0.9, 0.3  # s to there, and back
THROTTLE, BRAKING, PEDAL_TIME = 0.7, 7.0, 0.5  # of full; m/s^2; s to press that far
NUDGE_TIME = 0.5  # s that a nudge lasts


class KeyboardInput:
    """Touches only what its keys ask for, so that a scenario's events go on beside it."""

    def __init__(self, car: EgoCar) -> None:
        self._car = car
        self._keys, self._heard = msgs.Keys(), -math.inf
        self._steering = self._braking = self._accelerating = False
        self._side, self._nudged = 0, -math.inf

    def take(self, now: float, keys: msgs.Keys) -> None:
        self._keys, self._heard = keys, now
        car = self._car
        if keys.button == keys.SHIFT and abs(car.chassis.speed) < SHIFT_SPEED:
            gears = msgs.Gearbox
            car.gearbox = gears(gears.DRIVE if car.gearbox.gear == gears.REVERSE else gears.REVERSE)

    def step(self, now: float, confirmable: int) -> int:
        """Work the wheel and the pedals, and return the side of a nudge that begins now, or 0.

        A key toward the side `confirmable` is a nudge at first, and steers only if it is held on.
        """
        keys = self._keys if now - self._heard <= MAX_SILENCE else None
        side, nudge = keys.steer if keys else 0, 0
        if side != self._side:
            nudge = side if side == confirmable and not self._steering else 0
            self._side, self._nudged = side, now if nudge else -math.inf
        self._steer(0 if now - self._nudged < NUDGE_TIME else side)
        self._press_pedals(keys)
        return nudge

    def _press_pedals(self, keys: msgs.Keys | None) -> None:
        car, pressed = self._car, TICK / PEDAL_TIME
        if keys and keys.brake:
            car.driver_brake = toward(car.driver_brake, BRAKING, BRAKING * pressed)
        elif self._braking:
            car.driver_brake = 0.0
        self._braking = bool(keys and keys.brake)
        if keys and keys.accelerate:
            car.driver_throttle = toward(car.driver_throttle, THROTTLE, THROTTLE * pressed)
            if car.gearbox.parking_brake or car.gearbox.gear not in PULL:  # as a trip leaves it
                car.gearbox = msgs.Gearbox()
        elif self._accelerating:
            car.driver_throttle = 0.0
        self._accelerating = bool(keys and keys.accelerate)

    def _steer(self, side: int) -> None:
        if not (side or self._steering):
            return
        car = self._car
        angle = car.rack.wheel_angle if car.driver_wheel_angle is None else car.driver_wheel_angle
        bend = CORNERING / max(car.chassis.speed**2, 1.0)
        most = min(math.atan(car.spec.wheelbase * bend), car.spec.max_wheel_angle)
        target = math.copysign(most, side) if side else 0.0
        returning = abs(angle) > 0 and angle * side <= 0
        angle = toward(angle, target, most * TICK / (RETURN_TIME if returning else TURN_TIME))
        # A wheel that is let go stays where it is, so it is held until it is straight.
        self._steering = bool(side or angle) or abs(car.rack.wheel_angle) > 0.01 * most
        car.driver_wheel_angle = angle if self._steering else None
