"""How the scenario's driver works a K7: with buttons, pedals and a hand on the wheel."""

import math

from beampilot_benches.k7.stock_cruise import Throttle
from beampilot_benches.k7.virtual_car import CLUSTER_EXCESS, VirtualK7
from beampilot_core import msgs
from beampilot_core.daemon import TICK
from beampilot_core.numeric import lagged
from beampilot_simulator.ego import EgoCar
from beampilot_vehicle_k7.car.dbc import CANCEL, SET

FIRST_PRESS, PRESS_TIME, PRESS_PERIOD = 0.15, 0.1, 0.5  # s
NEAR_ENOUGH = 0.3  # m/s
LIGHT_BRAKING, TAP_TIME = 0.12, 0.1  # of full brake; s
STROKE = 16.0  # mm of the pedal, which is typical of braking
GRIP, NUDGE, GRIP_TIME = 260.0, 190.0, 0.05  # column torque of a firm hand, and a light one; s


class K7Driver:
    """A set speed is reached with the pedals, and then handed to the cruise with SET.

    Below the cruise's least speed the foot stays on the pedal.
    """

    def __init__(self, car: EgoCar, k7: VirtualK7) -> None:
        self._car, self._k7 = car, k7
        self._throttle = Throttle()
        self._wanted: float | None = None  # m/s, until the cruise has it
        self._button, self._pressed_at = 0, FIRST_PRESS - PRESS_PERIOD
        self._next = 0
        self._tapped = -math.inf
        self._held: float | None = None
        self._side = self._grip = 0.0

    def want(self, now: float, request: msgs.DriverRequest) -> None:
        if request.action == request.SET_SPEED:
            self._wanted = request.speed
        elif request.action == request.CANCEL:
            self._next, self._wanted = CANCEL, None
        elif request.action == request.ENGAGE:
            self._press_set(now)

    def _press_set(self, now: float) -> None:
        # A second press would lower the speed, so the driver waits to see what the first does.
        if self._button != SET or now - self._pressed_at >= PRESS_PERIOD:
            self._next = self._next or SET

    def step(self, now: float) -> tuple[float, float]:
        """Work the switches and the wheel, and return the throttle and the brake."""
        if self._next == CANCEL or (self._next and now - self._pressed_at >= PRESS_PERIOD):
            self._button, self._next, self._pressed_at = self._next, 0, now
        accelerator, brake = self._pedals(now)
        self._k7.signals |= {
            "CF_Clu_CruiseSwState": self._button * (now - self._pressed_at < PRESS_TIME),
            "CR_Vcu_AccPedDep_Pos": math.ceil(255 * accelerator),
            "CR_Ahb_StDep_mm": STROKE * bool(brake or self._car.driver_brake),
            "CR_Mdps_StrColTq": self._column_torque(),
        }
        cruise = self._k7.cruise
        if cruise.active and self._wanted is None:
            held = cruise.set_speed * self._k7.unit / CLUSTER_EXCESS / 3.6
            return self._throttle.toward(held, self._car.body.speed), 0.0
        return accelerator, brake

    def _pedals(self, now: float) -> tuple[float, float]:
        k7, speed = self._k7, self._car.body.speed
        if self._car.driver_brake:
            self._wanted = None
        if self._wanted is None:
            return self._car.driver_throttle, 0.0
        if speed > self._wanted + NEAR_ENOUGH or not self._wanted or now - self._tapped < TAP_TIME:
            return 0.0, LIGHT_BRAKING
        if speed > self._wanted - NEAR_ENOUGH and k7.shown(speed) > k7.floor + 1:
            if not k7.cruise.active:
                self._press_set(now)
            elif abs(k7.cruise.set_speed - k7.shown(self._wanted)) < k7.shown(2 * NEAR_ENOUGH):
                self._wanted = None
                return 0.0, 0.0
            else:  # SET takes the present speed only while the cruise is off
                self._tapped = now
        return self._throttle.toward(self._wanted, speed), 0.0

    def _column_torque(self) -> float:
        """The hand pushes the way that it last turned the wheel, or else against the unit."""
        rack, held = self._car.rack, self._car.driver_wheel_angle
        if held is not None and held != self._held:
            turn = held - rack.wheel_angle
            self._side = math.copysign(1.0, turn if abs(turn) > 1e-3 else -rack.torque)
        self._held = held
        push = NUDGE * self._car.driver_nudge if held is None else GRIP * self._side
        self._grip = lagged(self._grip, push, TICK, GRIP_TIME)
        return self._grip
