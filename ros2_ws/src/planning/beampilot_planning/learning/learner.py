"""The learner node."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from beampilot_core import frames, msgs, topics
from beampilot_core.constants import GRAVITY
from beampilot_core.daemon import Daemon, Health, every, on, serves
from beampilot_core.files import user_path
from beampilot_core.kinematics import BODY_LAG, accel_per_angle
from beampilot_core.numeric import clamp
from beampilot_core.settings import setting
from beampilot_core.stamps import header
from beampilot_planning.learning.lag import PERIOD, LagLearner
from beampilot_planning.learning.pedals import PedalLearner
from beampilot_planning.learning.steering import SteeringLearner
from beampilot_planning.learning.store import SAVED, DamagedError, Store
from beampilot_planning.torque import K7, TorqueLearner
from beampilot_planning.torque.learner import FRICTION_RANGE, GAIN_RANGE

MAX_AGE = 0.1  # s
MIN_SPEED, MAX_ACCEL = 4.0, 1.6  # m/s, m/s^2, for learning about the steering
TYPICAL_RESISTANCE = 0.3  # m/s^2
MIN_LAG = 0.1  # s
SAVE_PERIOD = 60.0  # s


@dataclass(frozen=True)
class LearnerSettings:
    folder: str = setting(
        "~/.local/state/beampilot/learned",
        fixed=True,
        doc="Where learned values are kept. Empty keeps none, as in every scenario.",
    )


class Learners:
    """All that is being learned about one car."""

    def __init__(self, info: msgs.VehicleInfo, start: msgs.LearnedValues) -> None:
        self.info = info
        self._steering, self._pedals = SteeringLearner(info, start), PedalLearner(info, start)
        # In two parts, because the first shows in the wheel's angle long before the gyro can tell.
        min_rate = 0.03 if info.steering == info.STEER_ANGLE else 0.15  # friction hides small ones
        self._rack_lag = LagLearner(start.steer_lag - BODY_LAG, 0.7, min_rate)
        self._body_lag = LagLearner(BODY_LAG, 0.3, min_rate=0.12)
        self._torque = TorqueLearner(info.torque_gain, info.torque_friction)
        self._torque.gain = clamp(start.torque_gain, *(s * info.torque_gain for s in GAIN_RANGE))
        self._torque.friction = clamp(
            start.torque_friction, *(s * info.torque_friction for s in FRICTION_RANGE)
        )
        self._steered, self._moving_torque = -math.inf, 0.0

    def update(
        self,
        now: float,
        motion: msgs.Motion,
        car: msgs.CarState,
        command: msgs.ControlCommand | None,
    ) -> None:
        if car.slipping:  # which says much of the road, and nothing of the car
            for learner in (self._steering, self._pedals, self._body_lag, self._rack_lag):
                learner.pause()
            return
        info, moving = self.info, motion.speed > MIN_SPEED
        lateral, bank = motion.speed * motion.yaw_rate, GRAVITY * math.sin(motion.bank)
        # By the nominal car, so that what is being learned does not pass for steering.
        per_angle = accel_per_angle(info, max(motion.speed, MIN_SPEED))
        steered = car.steering_angle * per_angle
        # Braking or speeding up moves weight between the axles, which changes the steering.
        steady = moving and abs(motion.accel) < MAX_ACCEL
        if moving and abs(motion.accel) < 2 * MAX_ACCEL:  # the driver's steering teaches too
            self._steering.update(PERIOD, motion, car, self._body_lag.lag)
        else:
            self._steering.pause()
        if steady:
            self._body_lag.update(steered, lateral)
        else:
            self._body_lag.pause()

        if (
            command is None
            or command.mode == command.OFF
            or command.gearbox.gear != msgs.Gearbox.DRIVE
        ):
            self._pedals.pause()
            self._rack_lag.pause()
            return
        if info.brake_gain and not car.driver_accelerating:
            self._pedals.update(PERIOD, command, motion)
        else:
            self._pedals.pause()
        if car.driver_steering or car.steering_paused:
            self._rack_lag.pause()
        elif info.steering == info.STEER_ANGLE:
            self._rack_lag.update(command.steering_angle * per_angle, steered)
        elif steady:
            dt, self._steered = now - self._steered, now
            self._torque.update(dt, car.steering_torque, lateral, bank, motion.speed, self.lag)
            # Torque that only takes up friction moves nothing, and would pass for lag. Some of
            # it is left in, because a lag that is too short is the dangerous kind.
            torque, play = command.steering_torque, 0.7 * self._torque.friction
            self._moving_torque = clamp(self._moving_torque, torque - play, torque + play)
            effort = self._moving_torque * self._torque.gain * K7.gain_at(motion.speed)
            self._rack_lag.update(effort, steered)
        else:
            self._rack_lag.pause()

    @property
    def lag(self) -> float:
        return max(self._rack_lag.lag + self._body_lag.lag, MIN_LAG)

    def values(self, now: float) -> msgs.LearnedValues:
        steering, pedals = self._steering, self._pedals
        return msgs.LearnedValues(
            header(now, frames.BASE),
            *(steering.ratio, steering.understeer, steering.offset, self.lag),
            *(self._torque.gain, self._torque.friction),
            *(pedals.throttle_gain, pedals.brake_gain, pedals.resistance),
        )


def nominal(info: msgs.VehicleInfo) -> msgs.LearnedValues:
    values = {name: getattr(info, name, 0.0) for name in SAVED}
    return msgs.LearnedValues(msgs.Header(), **values, resistance=TYPICAL_RESISTANCE)


class Learner(Daemon):
    """Learns the steering, its lag and the pedals while driving, each within bounds.

    The values are saved every minute and at the end, for each vehicle and rack.
    """

    name = "learner"
    reads = (topics.CAR_STATE, topics.MOTION, topics.CONTROL)
    writes = (topics.LEARNED,)
    settings: LearnerSettings

    def __init__(self, settings: LearnerSettings) -> None:
        super().__init__(settings)
        self._learners: Learners | None = None
        self._store: Store | None = None
        self._writer = ThreadPoolExecutor(1)
        self._saving: Future[None] | None = None
        self._trouble = ""

    @on(topics.VEHICLE_INFO)
    def change_car(self, now: float, info: msgs.VehicleInfo) -> None:
        self._save_now(now)
        start, self._store = nominal(info), None
        if self.settings.folder:
            self._store = Store(user_path(self.settings.folder), info)
            try:
                start = self._store.load(start)
            except DamagedError as error:
                self._complain(f"{error}, and starting afresh")
            except OSError as error:
                self._store = None  # what could not be read must not be overwritten
                self._complain(f"cannot read the learned values: {error}")
        self._learners = Learners(info, start)

    @every(PERIOD)
    def learn(self, now: float) -> None:
        if self._learners is None:
            return
        motion, car = (
            self.fresh(topics.MOTION, now, MAX_AGE),
            self.fresh(topics.CAR_STATE, now, MAX_AGE),
        )
        if motion and car:
            self._learners.update(now, motion, car, self.fresh(topics.CONTROL, now, MAX_AGE))
        self.publish(topics.LEARNED, self._learners.values(now))

    @every(SAVE_PERIOD)
    def save(self, now: float) -> None:
        if self._store and self._learners:
            # A memory card can block for seconds, and the car stops if this node falls silent.
            self._saving = self._writer.submit(self._write, self._store, self._learners.values(now))

    def _write(self, store: Store, values: msgs.LearnedValues) -> None:
        try:
            store.save(values)
        except OSError as error:
            self._complain(f"cannot save the learned values: {error}")

    def _save_now(self, now: float) -> None:
        self.save(now)
        if self._saving:
            self._saving.result()

    @serves(topics.RESET_LEARNED)
    def reset(self, now: float, request: msgs.TriggerRequest) -> msgs.TriggerResponse:
        command = self.fresh(topics.CONTROL, now, MAX_AGE)
        if self._learners is None:
            return msgs.TriggerResponse(False, "there is no car yet")
        if command and command.mode != command.OFF:
            return msgs.TriggerResponse(False, "the steering would jump; cancel first")
        info = self._learners.info
        self._learners = Learners(info, nominal(info))
        self._save_now(now)
        return msgs.TriggerResponse(True, f"forgot what was learned of {info.name}")

    def stop(self) -> None:
        self._save_now(0.0)
        self._writer.shutdown()

    def health(self, now: float) -> Health:
        learned = self._learners.values(now) if self._learners else msgs.LearnedValues()
        values: dict[str, object] = {name: f"{getattr(learned, name):.4g}" for name in SAVED}
        if self._trouble:
            return Health(msgs.DiagnosticStatus.WARN, self._trouble, values)
        return Health(values=values)

    def _complain(self, trouble: str) -> None:
        self._trouble = trouble
        self.log.warning(trouble)
