"""The vehicle model that stands for a recorded car."""

import dataclasses
import math

from beampilot_benches.closed_loop.moments import Moment, Pose
from beampilot_core import msgs
from beampilot_core.daemon import TICK
from beampilot_core.numeric import lagged
from beampilot_simulator.body import Body
from beampilot_simulator.ego import EgoCar
from beampilot_simulator.road import RoadPoint
from beampilot_simulator.scenario import Ego, Scenario
from beampilot_simulator.vehicles import VEHICLES, vehicle_info

SLOPE_SMOOTHING = 0.2  # s; the recorded bank and grade come in steps, and with noise


class _Slopes:
    """Ground that slopes as it did under the recorded car."""

    def __init__(self, motion: msgs.Motion) -> None:
        self.motion, self._bank, self._grade = motion, motion.bank, motion.grade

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
        nominal = vehicle_info(name)
        self.info = dataclasses.replace(
            nominal, steer_lag=first.steer_lag, brake_gain=info.brake_gain and nominal.brake_gain
        )
        lag = max(VEHICLES[name].steer_lag + last.steer_lag - nominal.steer_lag, 0.0)
        ratio_error = last.steer_ratio / first.steer_ratio - 1
        ego = Ego(name, speed=at.motion.speed, steer_lag=lag, steer_ratio_error=ratio_error)  # type: ignore[arg-type]
        self.slopes, pose = _Slopes(at.motion), at.pose(at.time)
        super().__init__(Scenario(ego=ego), self.slopes, (pose.x, pose.y, 0.0, pose.yaw))

    @property
    def pose(self) -> Pose:
        return Pose(self.body.x, self.body.y, self.body.yaw)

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
