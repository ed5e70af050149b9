"""The pose filter node: motion, bank and grade from the IMU and the wheels."""

import math

from beampilot_core import frames, msgs, topics
from beampilot_core.constants import GRAVITY
from beampilot_core.daemon import Daemon, on
from beampilot_core.kinematics import rear_slip_now
from beampilot_core.numeric import clamp, lagged
from beampilot_core.stamps import seconds

MAX_GAP = 0.1  # s between IMU samples, and the oldest wheel speed that is used
SMOOTHING = 0.03  # s; takes the edge off noise without a lag that matters
# The wheels correct speed and grade with two poles at this rate (rad/s). Between corrections the
# gyro carries the tilt, so a crest is not taken for acceleration.
WHEEL_TRUST = 2.0
BANK_TIME = 1.5  # s over which the accelerometer corrects the bank
BIAS_TIME = 4.0  # s at rest over which the gyro's bias is learned
LEAN = 0.005  # rad per m/s^2 that a typical body rolls on its springs, which is not bank
TF_PERIOD = 0.05


class PoseFilter(Daemon):
    """Estimates speed, yaw rate, acceleration, bank and grade, and dead-reckons `odom`."""

    name = "pose_filter"
    reads = (topics.VEHICLE_INFO, topics.CAR_STATE)
    writes = (topics.MOTION, topics.ODOMETRY, topics.TF)
    urgent = True

    def __init__(self, settings: None = None) -> None:
        super().__init__(settings)
        self._motion = msgs.Motion()
        self._time = self._tf_time = -math.inf
        self._gyro_bias = self._roll = self._side_force = 0.0

    @on(topics.IMU)
    def update(self, now: float, imu: msgs.Imu) -> None:
        time = seconds(imu.header.stamp)
        info, car = self.latest(topics.VEHICLE_INFO), self.fresh(topics.CAR_STATE, time, MAX_GAP)
        dt = time - self._time
        if info is None or car is None or -MAX_GAP < dt <= 0:  # the last: repeated or overtaken
            return
        self._time = time
        if not 0 < dt <= MAX_GAP:
            self._motion.speed, dt = car.speed, 0.0
        self._motion = motion = self._advance(self._motion, dt, imu, car, info)
        self.publish(topics.MOTION, motion)
        if abs(time - self._tf_time) > 0.99 * TF_PERIOD:
            self._tf_time = time
            position, angles = (motion.x, motion.y, 0.0), (0.0, 0.0, motion.yaw)
            placed = frames.transform(time, frames.ODOM, frames.BASE, position, angles)
            velocity = msgs.Vector3(motion.speed, motion.side_speed, 0.0)
            twist = msgs.Twist(velocity, msgs.Vector3(0.0, 0.0, motion.yaw_rate))
            self.publish(topics.ODOMETRY, frames.odometry(placed, twist))
            self.publish(topics.TF, msgs.TFMessage([placed]))

    def _advance(
        self,
        last: msgs.Motion,
        dt: float,
        imu: msgs.Imu,
        car: msgs.CarState,
        info: msgs.VehicleInfo,
    ) -> msgs.Motion:
        gyro, force, at_rest = imu.angular_velocity, imu.linear_acceleration, car.speed == 0.0
        if at_rest:
            self._gyro_bias = lagged(self._gyro_bias, gyro.z, dt, BIAS_TIME)
        turning = 0.0 if at_rest else gyro.z - self._gyro_bias

        accel = force.x - GRAVITY * math.sin(last.grade)
        surprise = car.speed - last.speed
        speed = 0.0 if at_rest else last.speed + (accel + 2 * WHEEL_TRUST * surprise) * dt
        if at_rest:
            grade = lagged(last.grade, _tilt(force.x), dt, 1 / WHEEL_TRUST)
        else:
            climbing = turning * self._roll - gyro.y
            grade = last.grade + (climbing - WHEEL_TRUST**2 * surprise / GRAVITY) * dt
        roll = self._roll + (gyro.x - turning * last.grade) * dt
        self._roll = lagged(roll, _tilt(force.y - speed * turning), dt, BANK_TIME)

        yaw_rate = lagged(last.yaw_rate, turning, dt, SMOOTHING)
        # The rear axle slides outward in proportion to the side force on its tyres.
        self._side_force = lagged(self._side_force, force.y, dt, SMOOTHING)
        rear_slip = rear_slip_now(info, last.accel) * self._side_force
        side_speed = info.rear_axle * yaw_rate - rear_slip * abs(speed)
        heading = last.yaw + turning * dt / 2
        cos, sin = math.cos(heading), math.sin(heading)
        return msgs.Motion(
            imu.header,
            x=last.x + (speed * cos - side_speed * sin) * dt,
            y=last.y + (speed * sin + side_speed * cos) * dt,
            yaw=last.yaw + turning * dt,
            odometer=last.odometer + abs(speed) * dt,
            speed=speed,
            side_speed=side_speed,
            yaw_rate=yaw_rate,
            accel=0.0 if at_rest else lagged(last.accel, accel, dt, SMOOTHING),
            bank=LEAN * self._side_force - self._roll,
            grade=grade,
        )


def _tilt(gravity_share: float) -> float:
    return math.asin(clamp(gravity_share / GRAVITY, -0.7, 0.7))
