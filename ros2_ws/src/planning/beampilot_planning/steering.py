"""Turn planned curvature into a steering angle or torque, closing the loop on yaw rate."""

import copy
import dataclasses
import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.constants import GRAVITY
from beampilot_core.daemon import TICK
from beampilot_core.kinematics import (
    CRAWL_SPEED,
    MIN_PLANNING_SPEED,
    curvature_of,
    lag_distance,
    rear_slip_now,
    steering_angle,
    understeer_now,
)
from beampilot_core.numeric import clamp, lagged, ramp, toward, value_at
from beampilot_planning.torque import Rack, TorqueController

PROPORTIONAL = 0.25
# The integral gain times the lag. 0.3 is well damped even if the lag is twice what was learned.
INTEGRAL_BY_LAG = 0.3
MAX_CORRECTION = 2.0  # m/s^2 of lateral acceleration that the integral may stand for
# Shares of the understeer that braking takes away, which feedback gives back: on the tail's slide,
# and on the yaw rate that leads it.
SLIDE_GAIN, DAMPING_GAIN = 0.9, 0.55


class AngleSteering:
    """Feeds forward the curvature that is due one lag from now, and corrects what is left."""

    def __init__(self, info: msgs.VehicleInfo) -> None:
        self._info = info
        self._ahead = self._integral = 0.0
        self._slide = 0.0  # the error of curvature, as the rear axle's slip follows it
        self._answered = 0.0  # the commanded acceleration, as far as the pedals have followed it
        self._learned: msgs.LearnedValues | None = None  # None while not steering

    def rest(self, motion: msgs.Motion, car: msgs.CarState) -> None:
        self._ahead, self._integral, self._learned = curvature_of(motion), 0.0, None
        self._slide, self._answered = 0.0, motion.accel

    def _absorb(self, learned: msgs.LearnedValues, motion: msgs.Motion, car: msgs.CarState) -> None:
        """Move the integral, so that the wheel does not jump on engaging, nor is an error that
        has just been learned corrected twice."""
        held, wheelbase = self._ahead + self._integral, self._info.wheelbase
        before = car.steering_angle
        if self._learned:
            before = steering_angle(held, motion, wheelbase, self._learned)
        jump = steering_angle(held, motion, wheelbase, learned) - before
        span = wheelbase + max(learned.understeer, 0.0) * motion.speed**2
        integral = self._integral - jump / (learned.steer_ratio * span)
        # What is learned beyond what the integral had made up for is news, and takes effect.
        self._integral = (
            clamp(integral, *sorted((0.0, self._integral))) if self._learned else integral
        )
        self._learned = learned

    def steer(
        self,
        command: msgs.ControlCommand,
        plan: msgs.Plan,
        motion: msgs.Motion,
        car: msgs.CarState,
        learned: msgs.LearnedValues,
    ) -> None:
        """Fill in the command's steering."""
        if learned is not self._learned:
            self._absorb(learned, motion, car)
        speed, limits = max(motion.speed, CRAWL_SPEED), plan.limits
        due = motion.odometer + lag_distance(learned, motion.speed)
        wanted = value_at(motion.odometer, plan.odometer, plan.curvature)
        ahead = value_at(due, plan.odometer, plan.curvature)
        # The planner keeps to these limits already; this is in case it does not.
        most, rate = limits.lateral_accel / speed**2, limits.lateral_jerk / speed**2
        self._ahead = toward(self._ahead, clamp(ahead, -most, most), 1.5 * rate * TICK)
        command.curvature = clamp(wanted, -most, most)

        # Near rest, the yaw rate says nothing about curvature.
        error = (command.curvature - curvature_of(motion)) * ramp(motion.speed, 2.0, 5.0)
        correction = PROPORTIONAL * error + self._integral
        # The wheel has to move as the load does, and by the time that is measured it is too late.
        pedal_lag = max(self._info.pedal_lag, TICK)
        self._answered = lagged(self._answered, command.accel, TICK, pedal_lag)
        coming = dataclasses.replace(motion, accel=motion.accel + command.accel - self._answered)
        way = -1.0 if plan.gearbox.gear == msgs.Gearbox.REVERSE else 1.0
        wheelbase = self._info.wheelbase
        angle = steering_angle(way * (self._ahead + correction), coming, wheelbase, learned)
        angle += way * self._countersteer(error, correction, coming, learned)
        # Near rest nothing could undo the integral, so there it has no room.
        room = MAX_CORRECTION / speed**2 * ramp(motion.speed, 1.0, 5.0) ** 2
        lock = self._info.max_steering_angle
        if abs(angle) < lock or error * angle < 0:
            step = INTEGRAL_BY_LAG / learned.steer_lag * error * TICK
            self._integral = clamp(self._integral + step, -room, room)
        command.steering_angle = clamp(angle, -lock, lock)
        command.saturated = abs(angle) >= lock or abs(ahead) >= 0.999 * most

    def _countersteer(
        self, error: float, correction: float, motion: msgs.Motion, learned: msgs.LearnedValues
    ) -> float:
        """Return the steering wheel angle that makes up for the stability that braking costs.

        Braking unloads the rear axle, and at speed the car then oversteers: any yaw grows by
        itself. The bicycle model asks ever less angle for a curvature, so through it alone the
        feedback would fade, and then change sign, just when it is needed.
        """
        slide_time = rear_slip_now(self._info, motion.accel) * abs(motion.speed)
        self._slide = lagged(self._slide, error, TICK, max(slide_time, TICK))
        lost = max(-understeer_now(0.0, motion.accel), 0.0) * motion.speed**2
        feedback = correction + SLIDE_GAIN * self._slide + DAMPING_GAIN * error
        return learned.steer_ratio * lost * feedback


class TorqueSteering:
    """Gives the torque controller the plan as lateral acceleration against time."""

    def __init__(self, controller: TorqueController | None = None) -> None:
        self._controller = controller or TorqueController(TICK)

    def __copy__(self) -> "TorqueSteering":
        return TorqueSteering(copy.copy(self._controller))

    def rest(self, motion: msgs.Motion, car: msgs.CarState) -> None:
        self._controller.reset(motion.speed * motion.yaw_rate, car.steering_torque)

    def steer(
        self,
        command: msgs.ControlCommand,
        plan: msgs.Plan,
        motion: msgs.Motion,
        car: msgs.CarState,
        learned: msgs.LearnedValues,
    ) -> None:
        """Fill in the command's steering."""
        speed = max(motion.speed, MIN_PLANNING_SPEED)
        places = motion.odometer + speed * self._controller.preview_times
        most = plan.limits.lateral_accel / speed**2
        wanted = np.interp(places, plan.odometer, plan.curvature).clip(-most, most)
        command.curvature = float(wanted[0])
        command.steering_torque = self._controller.update(
            wanted * motion.speed**2,
            motion.speed * motion.yaw_rate,
            motion.speed,
            GRAVITY * math.sin(motion.bank),
            car.steering_torque,
            Rack(max(learned.torque_gain, 0.1), learned.torque_friction, learned.steer_lag),
        )
        command.saturated = max(abs(command.steering_torque), abs(command.curvature) / most) > 0.999


Steering = AngleSteering | TorqueSteering
