"""A chassis that MetaDrive moves. The steering rack, the engine and the brakes stay ours."""

import math

from beampilot_benches.metadrive.process import Guest
from beampilot_core.constants import GRAVITY
from beampilot_core.daemon import TICK
from beampilot_simulator.dynamics import ANTI_LOCK_SPEED, ROLLING_RESISTANCE, Chassis

STANDING = 0.005  # m/s; a car that has stopped still sways on its springs


class MetaDriveChassis(Chassis):
    def __init__(self, start: Chassis) -> None:
        super().__init__(start.spec, start.grip, start.speed)
        self.x, self.y, self.yaw = start.x, start.y, start.yaw
        spec = self.spec
        shape = {
            "LENGTH": spec.length, "WIDTH": spec.width, "HEIGHT": spec.height,
            "FRONT_WHEELBASE": spec.cg_to_front, "REAR_WHEELBASE": spec.cg_to_rear,
        }  # fmt: skip
        self.guest = Guest("car", "Car", TICK, shape, float(start.speed))

    def step(
        self,
        dt: float,
        wheel_angle: float,
        drive: float,
        brake: float,
        bank: float = 0.0,
        grade: float = 0.0,
    ) -> None:
        drive, brake = self.within_grip(drive, brake)
        friction = brake + abs(self.drag) + ROLLING_RESISTANCE * GRAVITY
        drive, brake = net_forces(drive, friction, self.speed)
        brake = min(brake, abs(self.speed) / dt)  # with more, Bullet rocks the car to and fro
        request = map(float, (wheel_angle, drive, brake, self.grip))
        ahead, left, turn, speed, side_speed, self.yaw_rate, self.lean, self.dive, sliding = (
            self.guest.call("step", *request)
        )
        if not drive and math.hypot(speed, side_speed) < STANDING:
            ahead = left = turn = speed = side_speed = self.yaw_rate = 0.0
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        self.x += ahead * cos - left * sin
        self.y += ahead * sin + left * cos
        self.yaw += turn
        self.accel = (speed - self.speed) / dt - side_speed * self.yaw_rate
        self.side_accel = (side_speed - self.side_speed) / dt + speed * self.yaw_rate
        self.speed, self.side_speed = speed, side_speed
        self.slipping = (self.slipping or sliding) and abs(speed) > ANTI_LOCK_SPEED


def net_forces(drive: float, friction: float, speed: float) -> tuple[float, float]:
    """Return a drive and a brake, one of them zero: Bullet ignores the brake of a driven wheel."""
    direction = math.copysign(1.0, speed or drive)
    if abs(drive) > friction:
        return drive - direction * friction, 0.0
    return 0.0, friction - direction * drive
