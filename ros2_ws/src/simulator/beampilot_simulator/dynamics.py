"""A single-track vehicle with saturating tyres, load transfer, drag, bank and grade."""

import math

from beampilot_core.constants import GRAVITY
from beampilot_core.numeric import clamp, lagged, ramp, toward
from beampilot_simulator.vehicles import VehicleSpec

AIR_DENSITY = 1.2  # kg/m^3
ROLLING_RESISTANCE = 0.012  # of the weight
REAR_USE = 0.7  # how hard the rear tyres are braked or driven, for their load, against the front
STABILITY_SLIPS = (0.05, 0.09)  # rad at the rear axle, where stability control begins, and is full
UNDERSTEERING = 0.8  # of the grip, from which stability control finds the car running wide
ANTI_LOCK_SPEED = 1.5  # m/s
MIN_SLIP_SPEED = 0.05  # m/s; below it, slip angles are taken against this speed
DIVE, LEAN, SUSPENSION_LAG = 0.003, 0.005, 0.15  # rad per m/s^2, twice; s


class Chassis:
    """The motion of the centre of gravity. Speeds and accelerations are in the car's axes."""

    def __init__(self, spec: VehicleSpec, grip: float, speed: float = 0.0) -> None:
        self.spec = spec
        self.grip = grip  # the coefficient of friction
        self.x = self.y = self.yaw = 0.0
        self.speed = speed
        self.side_speed = self.yaw_rate = 0.0
        self.accel = self.side_accel = 0.0
        self.dive = self.lean = 0.0  # the body's pitch and roll on its springs
        self.slipping = False  # ABS, traction control or stability control is at work
        # The wheel angle that makes up for load transfer, so that the axles' side forces stay.
        self.transfer_steer = 0.0

    @property
    def drag(self) -> float:
        spec = self.spec
        return 0.5 * AIR_DENSITY * spec.drag_area * self.speed * abs(self.speed) / spec.mass

    def step(
        self,
        dt: float,
        wheel_angle: float,
        drive: float,
        brake: float,
        bank: float = 0.0,
        grade: float = 0.0,
    ) -> None:
        """Advance by `dt`. `drive` and `brake` are what engine and brakes ask for, in m/s^2."""
        spec, available = self.spec, self.grip * GRAVITY
        drive, brake = self.within_grip(drive, brake)
        # Stability control: once the tail slides, it lets off both and brakes one front wheel.
        tail_slip = (self.side_speed - spec.cg_to_rear * self.yaw_rate) / max(abs(self.speed), 5.0)
        sliding = ramp(abs(tail_slip), *STABILITY_SLIPS)
        drive, brake = drive * (1 - sliding), min(brake, available * (0.95 - 0.45 * sliding))
        moment = math.copysign(sliding, tail_slip) * 0.3 * available * spec.width / 2
        self.yaw_rate += moment * spec.mass / spec.yaw_inertia * dt
        front_force = self._turn(dt, wheel_angle, abs(abs(drive) - brake) / available, bank)

        self.slipping |= sliding > 0 or abs(self.side_accel) > UNDERSTEERING * available
        self.slipping &= abs(self.speed) > ANTI_LOCK_SPEED
        push = drive - self.drag - GRAVITY * math.sin(grade) - front_force * math.tan(wheel_angle)
        turning = self.side_speed * self.yaw_rate
        # Friction stops a car; it never drives it backwards.
        friction = brake + ROLLING_RESISTANCE * GRAVITY
        speed = toward(self.speed + (push + turning) * dt, 0.0, friction * dt)
        self.accel = (speed - self.speed) / dt - turning
        self.speed = speed

        heading = self.yaw + self.yaw_rate * dt / 2
        cos, sin = math.cos(heading), math.sin(heading)
        level_speed = speed * math.cos(grade)
        self.x += (level_speed * cos - self.side_speed * sin) * dt
        self.y += (level_speed * sin + self.side_speed * cos) * dt
        self.yaw += self.yaw_rate * dt
        self.dive = lagged(self.dive, -DIVE * self.accel, dt, SUSPENSION_LAG)
        self.lean = lagged(self.lean, LEAN * self.side_accel, dt, SUSPENSION_LAG)

    def within_grip(self, drive: float, brake: float) -> tuple[float, float]:
        """Traction control and ABS, which keep a little grip back for steering."""
        available = self.grip * GRAVITY
        self.slipping = abs(drive) > 0.9 * available or brake > 0.95 * available
        return clamp(drive, -0.9 * available, 0.9 * available), min(brake, 0.95 * available)

    def _turn(self, dt: float, wheel_angle: float, used: float, bank: float) -> float:
        """Advance side speed and yaw rate, and return the front axle's side force per unit mass.

        `used` is the share of the grip that the pedals take.
        The step is implicit, because tyres become arbitrarily stiff as the car slows.
        """
        spec, u, v, r = self.spec, self.speed, self.side_speed, self.yaw_rate
        a, b, gyration = spec.cg_to_front, spec.cg_to_rear, spec.yaw_inertia / spec.mass
        front_load = clamp(
            (GRAVITY * b - self.accel * spec.cg_height) / (a + b), 0.5, GRAVITY - 0.5
        )
        steered, rolling = u * math.tan(wheel_angle), max(abs(u), MIN_SLIP_SPEED)
        # Cars are built so that the front tyres run out of grip first, which is the stable way.
        front_grip, rear_grip = (
            self.grip * math.sqrt(1 - share**2) for share in (used, used * REAR_USE)
        )
        front_gain = front_load / (GRAVITY * b / (a + b))  # over the load at rest
        rear_gain = (GRAVITY - front_load) / (GRAVITY * a / (a + b))
        front_stiffness = self._loaded(spec.front_stiffness, front_gain)
        rear_stiffness = self._loaded(spec.rear_stiffness, rear_gain)
        front_slip, rear_slip = (v + a * r - steered) / rolling, (v - b * r) / rolling
        self.transfer_steer = front_slip * (front_stiffness * front_gain / spec.front_stiffness - 1)
        self.transfer_steer -= rear_slip * (rear_stiffness * rear_gain / spec.rear_stiffness - 1)
        # Each axle's side force per unit of sliding speed.
        front = _secant(front_stiffness, front_slip, front_grip)
        front *= front_load * math.cos(wheel_angle) ** 3 / rolling
        rear = _secant(rear_stiffness, rear_slip, rear_grip) * (GRAVITY - front_load) / rolling

        coupling = a * front - b * rear
        m11, m12 = 1 + dt * (front + rear), dt * (coupling + u)
        m21, m22 = dt * coupling / gyration, 1 + dt * (a * a * front + b * b * rear) / gyration
        c1 = v + dt * (front * steered + GRAVITY * math.sin(bank))
        c2 = r + dt * a * front * steered / gyration
        determinant = m11 * m22 - m12 * m21
        self.side_speed = (c1 * m22 - m12 * c2) / determinant
        self.yaw_rate = (m11 * c2 - m21 * c1) / determinant
        self.side_accel = (self.side_speed - v) / dt + u * self.yaw_rate
        return front * (steered - self.side_speed - a * self.yaw_rate)

    def _loaded(self, stiffness: float, load: float) -> float:
        """Return an axle's side force over load and slip, at `load` times its load at rest.

        Load stiffens the tyres, but not the steering and bushes that give way in series with them.
        """
        tyres = 1 / self.spec.tyre_stiffness
        return 1 / (tyres + (1 / stiffness - tyres) * load)


def _secant(stiffness: float, slip: float, grip: float) -> float:
    """Return side force over load and slip, for a tyre that levels off at `grip`."""
    demand = abs(stiffness * slip / grip)
    return stiffness * math.tanh(demand) / demand if demand > 1e-6 else stiffness
