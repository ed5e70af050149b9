"""The vehicle model that stands for a recorded car."""

import dataclasses
import math

from beampilot_benches.closed_loop.moments import Moment, Pose
from beampilot_core import msgs
from beampilot_core.constants import GRAVITY
from beampilot_core.daemon import TICK
from beampilot_core.numeric import lagged
from beampilot_simulator.body import Body
from beampilot_simulator.ego import EgoCar
from beampilot_simulator.road import RoadPoint
from beampilot_simulator.scenario import Ego, Scenario
from beampilot_simulator.vehicles import VEHICLES, vehicle_info

SLOPE_SMOOTHING = 0.2  # s; the recorded bank and grade come in steps, and with noise
_LEARNED = ("steer_ratio", "steer_lag", "torque_gain", "torque_friction")
# Of these the stack is told the model's own, and of all else the recorded car's.
_MODELLED = ("wheelbase", "understeer", "steering_rate", "throttle_gain", "pedal_lag")


class _Slopes:
    """Ground that slopes as it did under the recorded car."""

    def __init__(self, motion: msgs.Motion) -> None:
        self.motion, self._bank, self._grade = motion, motion.bank, motion.grade

    def friction(self, body: Body, otherwise: float) -> float:
        return otherwise

    def under(self, body: Body) -> RoadPoint:
        self._bank = lagged(self._bank, self.motion.bank, TICK, SLOPE_SMOOTHING)
        self._grade = lagged(self._grade, self.motion.grade, TICK, SLOPE_SMOOTHING)
        return RoadPoint(body.x, body.y, 0.0, body.yaw, 0.0, self._bank, self._grade)


class StandIn(EgoCar):
    """The simulator's nearest car, which steers as the drive's learner found by its end.

    The stack is told only what the learner knew at the start.
    """

    def __init__(
        self,
        info: msgs.VehicleInfo,
        first: msgs.LearnedValues,
        last: msgs.LearnedValues,
        at: Moment,
    ) -> None:
        alike = (name for name in VEHICLES if vehicle_info(name).steering == info.steering)
        name = min(alike, key=lambda name: abs(VEHICLES[name].wheelbase - info.wheelbase))
        self.info = dataclasses.replace(info, **{key: getattr(first, key) for key in _LEARNED})
        ego = Ego(name, speed=at.motion.speed)  # type: ignore[arg-type]
        # A torque rack is modelled as it was identified: its learned lag has friction in it.
        if info.steering == info.STEER_ANGLE:
            nominal = vehicle_info(name)
            ego = dataclasses.replace(
                ego,
                steer_lag=max(VEHICLES[name].steer_lag + last.steer_lag - nominal.steer_lag, 0.0),
                steer_ratio_error=last.steer_ratio / nominal.steer_ratio - 1,
            )
            self.info = dataclasses.replace(
                self.info,
                **{key: getattr(nominal, key) for key in _MODELLED},
                max_steering_angle=nominal.max_steering_angle * (1 + ego.steer_ratio_error),
                brake_gain=info.brake_gain and nominal.brake_gain,
            )
        self.slopes, pose = _Slopes(at.motion), at.pose(at.time)
        super().__init__(Scenario(ego=ego), self.slopes, (pose.x, pose.y, 0.0, pose.yaw))

    @property
    def pose(self) -> Pose:
        return Pose(self.body.x, self.body.y, self.body.yaw)

    def step(self, now: float, command: msgs.ControlCommand) -> None:
        """Slide as the recorded car was reckoned to, since the road is placed by that reckoning.

        The same steering then gives the same view, however wrong the reckoning was.
        """
        chassis, info = self.chassis, self.info
        force = chassis.side_accel + GRAVITY * math.sin(self.body.roll)
        reckoned = info.rear_axle * chassis.yaw_rate - info.rear_slip * force * abs(chassis.speed)
        drift = (reckoned - self.side_speed) * TICK
        chassis.x, chassis.y, _ = Pose(chassis.x, chassis.y, chassis.yaw).moved(0.0, drift)
        super().step(now, command)

    def steer_at_pace(
        self, now: float, command: msgs.ControlCommand, moment: Moment, time: float
    ) -> None:
        """Step at the recorded driver's speed. The stack's pedals would only use up grip."""
        self.chassis.speed, self.chassis.accel = moment.speed(time), moment.motion.accel
        self.step(now, dataclasses.replace(command, throttle=0.0, brake=0.0))
        # An IMU that did not feel the change of speed would take it for a hill, and then a bank.
        self.chassis.speed, self.chassis.accel = moment.speed(time), moment.motion.accel

    def follow(self, moment: Moment, time: float) -> None:
        """Be where the recorded car was, and move as it did."""
        chassis, motion = self.chassis, moment.motion
        chassis.x, chassis.y, chassis.yaw = moment.pose(time).moved(self._cg_forward)
        chassis.speed, chassis.yaw_rate = motion.speed, motion.yaw_rate
        chassis.side_speed = motion.side_speed + self._cg_forward * motion.yaw_rate
        chassis.accel, chassis.side_accel = motion.accel, motion.speed * motion.yaw_rate
        curvature = motion.yaw_rate / max(motion.speed, 1.0)
        understeer = self.info.understeer * chassis.side_accel
        self.rack.wheel_angle = math.atan(self.spec.wheelbase * curvature) + understeer
        self.rack.hold(self.rack.wheel_angle)
        self._place()
