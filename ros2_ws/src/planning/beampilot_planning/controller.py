"""The controller node."""

import copy
import math

from beampilot_core import frames, msgs, topics
from beampilot_core.constants import GRAVITY
from beampilot_core.daemon import TICK, Daemon, Health, every, on
from beampilot_core.kinematics import as_travelled
from beampilot_core.msgs import ControlCommand
from beampilot_core.notifier import Notifier
from beampilot_core.numeric import clamp, toward, value_at
from beampilot_core.stamps import header, seconds
from beampilot_planning.braking_stability import BrakingStability
from beampilot_planning.course import Course
from beampilot_planning.plausible import is_plausible
from beampilot_planning.steering import AngleSteering, Steering, TorqueSteering

MAX_SENSOR_AGE, MAX_PLAN_AGE, MAX_STATUS_AGE = 0.15, 0.35, 0.35  # s
STOP_DECEL, STOP_JERK = 3.5, 5.0  # m/s^2, m/s^3; UN R157 allows 4 m/s^2 for such a stop
HOLD_DECEL = 0.8  # m/s^2 with which the car is brought to rest and kept there
LISTEN_TICKS = 100  # for which a new controller waits to hear whether the car is being stopped
UNSUPERVISED = msgs.Alert("supervisor_stale", msgs.Alert.CRITICAL, "the supervisor is silent", "")
MODES = ("off", "driving", "stopping")


class Controller(Daemon):
    """Follows the plan with steering and pedals at 100 Hz, and acts on each new plan at once.

    If the planner or the supervisor falls silent, it stops the car along the last plan. Without
    the car's own sensors it cannot, so it falls silent itself, and the backend stops the car.
    """

    name = "controller"
    reads = (topics.CAR_STATE, topics.MOTION, topics.LEARNED)
    writes = (topics.CONTROL, topics.NOTICES)
    urgent = True

    def __init__(self, settings: None = None) -> None:
        super().__init__(settings)
        self._info: msgs.VehicleInfo | None = None
        self._steering: Steering | None = None
        self._mode = ControlCommand.OFF
        self._state, self._resuming = msgs.DriveStatus.OFF, False  # as last obeyed
        self._course, self._notifier = Course(), Notifier(self)
        self._stability = BrakingStability()
        self._sequence = self._ticks = 0
        self._accel = 0.0
        self._ticked = -math.inf
        self._in_step = False  # with the car, whose wheel and pedals move on while this is silent

    @on(topics.VEHICLE_INFO)
    def fit_car(self, now: float, info: msgs.VehicleInfo) -> None:
        self._info = info
        by_torque = info.steering == info.STEER_TORQUE
        self._steering = TorqueSteering() if by_torque else AngleSteering(info)
        self._in_step = False

    def accepts(self, message: msgs.Message) -> bool:
        return is_plausible(message)

    @on(topics.STATUS)
    def obey(self, now: float, status: msgs.DriveStatus) -> None:
        # Only a change counts. So a stop that began here is not undone when inputs come back.
        if (status.state, status.resuming) == (self._state, self._resuming):
            return
        if self._mode == ControlCommand.STOP and status.state == status.OFF and not status.cause:
            return  # a restarted supervisor, which has yet to hear of the stop
        # One that was frozen has missed the driver taking over, and must not take the car back.
        taken_over = self._state == status.ENGAGED and self._mode == ControlCommand.OFF
        self._state, self._resuming = status.state, status.resuming
        if not taken_over:
            self._mode = {
                status.ENGAGED: ControlCommand.DRIVE,
                status.STOPPING: ControlCommand.STOP,
            }.get(status.state, ControlCommand.OFF)

    @every(TICK)
    def control(self, now: float) -> None:
        self._ticked, self._ticks = now, self._ticks + 1
        car = self.fresh(topics.CAR_STATE, now, MAX_SENSOR_AGE)
        motion = self.fresh(topics.MOTION, now, MAX_SENSOR_AGE)
        planned = self.age(topics.PLAN, now) <= MAX_PLAN_AGE
        status_age = self.age(topics.STATUS, now)
        if status_age == math.inf and (car.failsafe if car else self._ticks < LISTEN_TICKS):
            return  # after a restart, to say "off" would undo the backend's stop
        shared = self._info is not None and self._info.shared_control
        if car and not shared and (car.driver_braking or car.driver_steering):
            # The supervisor agrees, but may be slower, or dead.
            self._mode, self._resuming = ControlCommand.OFF, False
        elif self._resuming and status_age > MAX_STATUS_AGE:
            self._mode = ControlCommand.STOP  # nobody will resume the paused drive
        elif self._mode == ControlCommand.DRIVE and not (
            planned and status_age <= MAX_STATUS_AGE and car and motion
        ):
            self._mode = ControlCommand.STOP

        unsupervised = self._mode == ControlCommand.STOP and status_age > MAX_STATUS_AGE
        self._notifier.tell(now, [], [UNSUPERVISED] * unsupervised)

        if not (self._steering and car and motion):
            self._in_step = False
        elif self._mode == ControlCommand.OFF or (planned and not self._in_step):
            self._steering.rest(motion, car)
            self._accel, self._in_step = motion.accel, True
        if command := self._command(now, self._steering):
            if command.mode != ControlCommand.OFF:
                self._accel = command.accel
            if car and motion:
                idle = command.mode == command.OFF or car.driver_steering or car.steering_paused
                travelled = as_travelled(motion, command.gearbox)
                self._stability.update(None if idle else command.curvature, travelled)
            self._send(command)

    @on(topics.PLAN)
    def act_at_once(self, now: float, plan: msgs.Plan) -> None:
        """Send early what the next tick will send. That tick still takes the step itself."""
        between_ticks = self._in_step and 0 <= now - self._ticked < 0.99 * TICK
        if between_ticks and (command := self._command(now, copy.copy(self._steering))):
            self._send(command)

    def _command(self, now: float, steering: Steering | None) -> ControlCommand | None:
        car, motion = self.latest(topics.CAR_STATE), self.latest(topics.MOTION)
        plan, learned = self.latest(topics.PLAN), self.latest(topics.LEARNED)
        command = ControlCommand(header(now, frames.BASE), self._sequence, mode=self._mode)
        if plan:
            command.frame_stamp = plan.frame_stamp
        if plan and plan.emergency_braking and car and motion and learned:
            command.emergency_brake = self._emergency_brake(now, plan, car, motion, learned)
        if self._mode == ControlCommand.OFF:
            return command
        if not (self._in_step and self._info and steering and car and motion and plan and learned):
            return None
        command.gearbox, motion = plan.gearbox, as_travelled(motion, plan.gearbox)
        if car.driver_steering or car.steering_paused:  # what the wheel does is not our error
            steering.rest(motion, car)
        accel = self._wanted_accel(now, plan, self._info)
        command.accel = self._stability.limit(accel, motion, self._info.wheelbase, learned)
        steering.steer(command, self._course.trimmed(plan, motion), motion, car, learned)
        command.throttle, command.brake = pedals(command.accel, motion, learned)
        command.emergency_brake = min(command.emergency_brake, command.brake)
        return command

    def _emergency_brake(
        self,
        now: float,
        plan: msgs.Plan,
        car: msgs.CarState,
        motion: msgs.Motion,
        learned: msgs.LearnedValues,
    ) -> float:
        """Return the braking that is to override a person's accelerator."""
        info, off = self._info, self._mode == ControlCommand.OFF
        if (
            not (info and info.brake_gain)
            or car.kick_down
            or self.age(topics.PLAN, now) > MAX_PLAN_AGE
        ):
            return 0.0
        if (off or car.driver_accelerating) and not info.brakes_for_driver:
            return 0.0
        return pedals(max(float(plan.accel[-1]), -plan.limits.emergency_decel), motion, learned)[1]

    def _send(self, command: ControlCommand) -> None:
        self._sequence = (self._sequence + 1) % 2**32
        self.publish(topics.CONTROL, command)

    def _wanted_accel(self, now: float, plan: msgs.Plan, info: msgs.VehicleInfo) -> float:
        due = now - seconds(plan.header.stamp) + info.pedal_lag
        accel = value_at(due, plan.times, plan.accel)
        limits = plan.limits
        floor = -limits.emergency_decel if plan.emergency_braking else -limits.decel
        accel = clamp(accel, floor, limits.accel)
        if self._mode == ControlCommand.STOP:
            # However old the plan, whatever it was braking for is still there.
            last = max(self._accel, -max(limits.emergency_decel, STOP_DECEL))
            return min(toward(last, -STOP_DECEL, STOP_JERK * TICK), accel)
        return min(accel, -HOLD_DECEL) if plan.hold else accel

    def health(self, now: float) -> Health:
        stopping = self._mode == ControlCommand.STOP
        level = msgs.DiagnosticStatus.ERROR if stopping else msgs.DiagnosticStatus.OK
        return Health(level, MODES[self._mode])


def pedals(accel: float, motion: msgs.Motion, learned: msgs.LearnedValues) -> tuple[float, float]:
    """Return throttle and brake. The learned resistance follows the error, as an integral would."""
    slope = GRAVITY * math.sin(motion.grade)
    if accel <= -HOLD_DECEL and motion.speed < 0.1:
        # At rest or rolling back, a slope is held by the brake, whichever way it falls.
        return 0.0, min((abs(slope) - accel) / max(learned.brake_gain, 0.1), 1.0)
    effort = accel + slope + learned.resistance
    if effort >= 0:
        return min(effort / max(learned.throttle_gain, 0.1), 1.0), 0.0
    return 0.0, min(-effort / max(learned.brake_gain, 0.1), 1.0)
