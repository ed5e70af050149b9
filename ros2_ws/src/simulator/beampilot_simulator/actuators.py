"""What stands between a command and the road: steering racks, engine and brakes.

Each is stepped once a tick.
"""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.constants import GRAVITY
from beampilot_core.daemon import TICK
from beampilot_core.numeric import clamp, lagged, toward
from beampilot_simulator.delay import Delay
from beampilot_simulator.vehicles import VehicleSpec


class Rack:
    """The road wheels' angle, with its stops and its top speed."""

    def __init__(self, spec: VehicleSpec, ratio: float) -> None:
        self.spec = spec
        self.ratio = ratio
        self.wheel_angle = 0.0
        self.torque = 0.0  # the share of the stack's full torque being applied

    def follow(
        self, command: msgs.ControlCommand, speed: float, bank: float, transfer_steer: float = 0.0
    ) -> None:
        raise NotImplementedError

    def hold(self, wheel_angle: float) -> None:
        """Move as a hand on the wheel does, whatever the stack asks."""
        self.torque = 0.0
        self._move(lagged(self.wheel_angle, wheel_angle, TICK, 0.15))

    def _move(self, target: float) -> None:
        lock = self.spec.max_wheel_angle
        step = self.spec.max_wheel_rate * TICK
        self.wheel_angle = toward(self.wheel_angle, clamp(target, -lock, lock), step)


class AngleRack(Rack):
    """A position servo. Its lag is a first-order response after a dead time."""

    def __init__(self, spec: VehicleSpec, ratio: float, lag: float) -> None:
        super().__init__(spec, ratio)
        self._time_constant = clamp(lag / 2, 1e-3, 0.1)
        self._dead_time = Delay(lag - self._time_constant, 0.0)

    def follow(
        self, command: msgs.ControlCommand, speed: float, bank: float, transfer_steer: float = 0.0
    ) -> None:
        target = self._dead_time(command.steering_angle / self.ratio)
        self._move(lagged(self.wheel_angle, target, TICK, self._time_constant))

    def hold(self, wheel_angle: float) -> None:
        self._dead_time(self.wheel_angle)
        super().hold(wheel_angle)


class TorqueRack(Rack):
    """The K7's power steering, as edgepilot identified it on the car, with friction added.

    Torque sets the lateral acceleration that the wheel angle stands for, through a second-order
    response of 16 rad/s and damping 3, which is two lags in a row.
    """

    FAST_LAG, SLOW_LAG = 0.0107, 0.364  # s
    GAIN_SPEEDS, GAINS = (3.0, 8.0, 15.0, 25.0), (1.05, 0.385, 1.04, 1.74)
    RISE, FALL = 3 / 384, 7 / 384  # of full torque, each tick
    FRICTION = 0.08  # of full torque

    def __init__(self, spec: VehicleSpec, ratio: float, lag: float) -> None:
        super().__init__(spec, ratio)
        self._dead_time = Delay(max(lag - self.FAST_LAG - self.SLOW_LAG, 0.0), 0.0)
        self._felt = 0.0

    def follow(
        self, command: msgs.ControlCommand, speed: float, bank: float, transfer_steer: float = 0.0
    ) -> None:
        wanted = clamp(command.steering_torque, -1.0, 1.0)
        growing = (wanted - self.torque) * self.torque >= 0
        self.torque = toward(self.torque, wanted, self.RISE if growing else self.FALL)
        self._felt = lagged(self._felt, self._dead_time(self.torque), TICK, self.FAST_LAG)

        gain = self.spec.torque_gain * float(np.interp(speed, self.GAIN_SPEEDS, self.GAINS))
        geometric = self.spec.wheelbase / max(speed, 3.0) ** 2
        angle_per_accel = geometric + self.spec.understeer
        # A slower rack turns the wheels less for the same effort at the steering wheel.
        angle_per_torque = gain * angle_per_accel * self.spec.steer_ratio / self.ratio
        # Torque answers the tyres' side force, and a bank turns the car without any.
        free = self._felt * angle_per_torque + geometric * GRAVITY * math.sin(bank)
        # For the same reason the wheels swing by themselves as braking moves load between axles.
        free += transfer_steer
        # The wheels stay put until the torque left over from holding them beats friction.
        target = toward(free, self.wheel_angle, self.FRICTION * angle_per_torque)
        self._move(lagged(self.wheel_angle, target, TICK, self.SLOW_LAG))

    def hold(self, wheel_angle: float) -> None:
        self._felt = self._dead_time(0.0)
        super().hold(wheel_angle)


class Pedals:
    """Engine and brakes. `drive` and `brake` are the accelerations that they ask of the tyres."""

    DEAD_TIME, ENGINE_LAG, BRAKE_LAG = 0.05, 0.2, 0.08  # s
    BRAKE_RATE = 40.0  # m/s^3, how fast pressure builds

    def __init__(self, spec: VehicleSpec) -> None:
        self._spec = spec
        self._dead_time = Delay(self.DEAD_TIME, (0.0, 0.0))
        self.drive = self.brake = 0.0

    def press(self, throttle: float, brake: float, speed: float) -> None:
        spec = self._spec
        throttle, brake = self._dead_time((clamp(throttle, 0.0, 1.0), clamp(brake, 0.0, 1.0)))
        self.drive = lagged(self.drive, throttle * spec.pull(speed), TICK, self.ENGINE_LAG)
        pressure = lagged(self.brake, brake * spec.max_decel, TICK, self.BRAKE_LAG)
        self.brake = toward(self.brake, pressure, self.BRAKE_RATE * TICK)
