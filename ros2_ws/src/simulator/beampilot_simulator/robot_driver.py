"""A driver who holds a path and a speed, and looks at nothing: a test track's steering robot."""

import cmath
import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.numeric import clamp
from beampilot_simulator.ego import SHIFT_SPEED
from beampilot_simulator.world import World

PERIOD = 0.05  # s between its decisions
LOOK_TIME, LEAST_LOOK = 0.7, 2.5  # s and m ahead, at which it aims
ANTICIPATION = 0.25  # s; without it the car weaves at speed
SPEED_GAIN = 1.5  # 1/s
MOST_ACCEL, MOST_THROTTLE = 8.0, 0.85  # m/s^2; of full, short of a kick-down


class RobotDriver:
    """It works the driver's own wheel and pedals, so the stack sees a person driving."""

    def __init__(self, world: World) -> None:
        self.world, self.car = world, world.car
        self._last_speed: float | None = None
        self._startled = False

    def step(self, now: float, speed: float) -> None:
        """Call every `PERIOD` with the speed to hold."""
        self._steer()
        # As in Euro NCAP's tests, the accelerator is let go once the car has braked by itself.
        self._startled |= self.car.emergency_braking
        if self._startled:
            self.car.driver_throttle = self.car.driver_brake = 0.0
        else:
            self.press(self.accel(now, speed))

    def accel(self, now: float, speed: float) -> float:
        """Return the acceleration that it wants, in the direction of travel."""
        car, last, self._last_speed = self.car, self._last_speed, speed
        if speed and abs(car.body.speed) < SHIFT_SPEED:
            car.gearbox = msgs.Gearbox(msgs.Gearbox.DRIVE if speed > 0 else msgs.Gearbox.REVERSE)
        way = -1.0 if car.gearbox.gear == msgs.Gearbox.REVERSE else 1.0
        change = 0.0 if last is None else (speed - last) / PERIOD
        wanted = way * (change + SPEED_GAIN * (speed - car.body.speed)) - (not speed)
        return clamp(wanted, -MOST_ACCEL, MOST_ACCEL)

    def press(self, accel: float) -> None:
        car = self.car
        effort = accel + car.resistance
        car.driver_brake = max(-effort, 0.0)
        car.driver_throttle = clamp(effort / car.spec.pull(abs(car.body.speed)), 0.0, MOST_THROTTLE)

    def let_go(self) -> None:
        car = self.car
        car.driver_wheel_angle, car.driver_throttle, car.driver_brake = None, 0.0, 0.0

    def _steer(self) -> None:
        """Pure pursuit, from where the rear axle will be once the steering has answered."""
        body, spec = self.car.body, self.car.spec
        look = max(LOOK_TIME * abs(body.speed), LEAST_LOOK)
        look *= -1 if self.car.gearbox.gear == msgs.Gearbox.REVERSE else 1
        run, turn = body.speed * ANTICIPATION, self.car.chassis.yaw_rate * ANTICIPATION
        ahead, left = body.relative(*self.world.course(np.array([look + run]))[0].tolist())
        ahead += spec.rear_axle
        slide = self.car.side_speed - spec.rear_axle * self.car.chassis.yaw_rate
        left -= ahead * slide / max(body.speed, 3.0)
        aim = (complex(ahead, left) - cmath.rect(run, turn / 2)) * cmath.rect(1.0, -turn)
        ahead, left = aim.real, aim.imag
        curvature = 2 * left / max(ahead**2 + left**2, 1.0)
        self.car.driver_wheel_angle = math.atan(
            curvature * (spec.wheelbase + spec.understeer * body.speed**2)
        )
