"""The player's vehicle during one session: its telemetry, as the stack's messages."""

import math
from collections.abc import Iterator

from beampilot_beam_bridge.link import telemetry
from beampilot_beam_bridge.link.clock import GameClock
from beampilot_beam_bridge.link.inertial import Inertial
from beampilot_beam_bridge.link.protocol import Address
from beampilot_beam_bridge.link.rack import TYPICAL, Rack, Racks, rack_name
from beampilot_beam_bridge.link.reports import VehicleReport
from beampilot_beam_bridge.link.sign_check import SignCheck
from beampilot_beam_bridge.link.sweep import Sweep
from beampilot_beam_bridge.link.telemetry import Telemetry
from beampilot_beam_bridge.link.vectors import cross, dot
from beampilot_core import frames, msgs
from beampilot_core.backend import NO_ORIENTATION
from beampilot_core.stamps import header

REST_SPEED = 0.03  # m/s; a soft body is never quite still
MIN_WHEELBASE, MIN_MASS = 0.8, 50.0  # m, kg
SALOON_MASS = 1500.0  # kg
MAX_PACE_ERROR = 0.2


class Car:
    def __init__(self, report: VehicleReport, address: Address, racks: Racks) -> None:
        self.report, self.address = report, address
        self.geometry = geometry = report.geometry
        self._racks = racks
        known = racks.find(geometry.model, geometry.lock)
        self.rack, self.measured = known or TYPICAL, known is not None
        self.sweep: Sweep | None = None if known or not self.drivable else Sweep()
        self.clock, self.inertial, self._signs = GameClock(), Inertial(), SignCheck()
        self.sample: Telemetry | None = None
        self.stamp = -math.inf  # of that sample
        self.speed = self.side_speed = 0.0  # of the middle of the box
        self._unusable: Rack | None = None

    @property
    def session(self) -> tuple[int, int]:
        return self.report.vehicle, self.report.session

    @property
    def drivable(self) -> bool:
        return self.geometry.wheelbase >= MIN_WHEELBASE and self.geometry.mass >= MIN_MASS

    @property
    def ratio(self) -> float:
        """At the centre. The stack is shown a rack that has this ratio all the way."""
        return math.radians(self.geometry.lock) / self.rack.linear

    def update(self, now: float, sample: Telemetry) -> None:
        dt = sample.time - self.sample.time if self.sample else 0.0
        self.sample, self.stamp = sample, self.clock.stamp(now, sample.time)
        self.inertial.update(sample)
        geometry, yaw_rate = self.geometry, self.inertial.rates[2]
        speed = dot(sample.velocity, sample.forward) - yaw_rate * geometry.centre_left
        self.speed = speed if abs(speed) > REST_SPEED else 0.0
        sideways = dot(sample.velocity, cross(sample.up, sample.forward))
        self.side_speed = sideways + yaw_rate * geometry.centre_ahead
        self._signs.update(dt, sample.steering_input, sample.wheel_angle, speed, yaw_rate)

    def survey(self, sample: Telemetry, allowed: bool) -> bool:
        """Go on with the sweep, if one is needed. Return whether the rack has just changed."""
        if not (self.sweep and (rack := self.sweep.update(sample, self.speed, allowed))):
            return False
        self.sweep = None
        if not rack.usable:
            self._unusable = rack
            return False
        self.rack, self.measured = rack, True
        self._racks.add(self.geometry.model, self.geometry.lock, rack)
        return True

    def info(self, brakes_for_driver: bool = False) -> msgs.VehicleInfo:
        """The game gives no figures for tyres, engine or brakes, so those are typical for the
        vehicle's mass and inertia, and the learners correct them."""
        geometry = self.geometry
        mass = max(geometry.mass, MIN_MASS)
        lightness = min(SALOON_MASS / mass, 1.5)
        return msgs.VehicleInfo(
            name=geometry.model,
            rack=rack_name(geometry.lock) + ("" if self.measured else ", not measured"),
            steering=msgs.VehicleInfo.STEER_ANGLE,
            length=geometry.length,
            width=geometry.width,
            height=geometry.height,
            wheelbase=geometry.wheelbase,
            rear_axle=geometry.rear_axle,
            steer_ratio=self.ratio,
            max_steering_angle=self.rack.angle(1.0) * self.ratio,
            understeer=0.0025,
            rear_slip=0.007,
            steer_lag=min(0.2 + 0.075 * math.sqrt(geometry.inertia / mass), 0.6),
            throttle_gain=3.2 * lightness**0.4,
            brake_gain=9.0 * lightness**0.2,
            pedal_lag=0.2,
            brakes_for_driver=brakes_for_driver,
        )

    def state(self, sample: Telemetry, stamp: float, paused: bool = False) -> msgs.CarState:
        return msgs.CarState(
            header(stamp, frames.BASE),
            speed=self.speed,
            # Through the curve that commands go through, so the learner sees what is wrong in it.
            steering_angle=self.rack.angle(sample.steering) * self.ratio,
            driver_braking=sample.has(telemetry.BRAKING),
            driver_steering=sample.has(telemetry.STEERING),
            driver_accelerating=sample.has(telemetry.ACCELERATING),
            blinker=msgs.Blinker(sample.has(telemetry.LEFT) - sample.has(telemetry.RIGHT)),
            failsafe=sample.has(telemetry.FAILSAFE),
            paused=paused,
            gearbox=msgs.Gearbox(sample.gear, sample.has(telemetry.PARKING_BRAKE)),
            slipping=sample.has(telemetry.SLIPPING),
        )

    def imu(self) -> msgs.Imu:
        return msgs.Imu(
            header(self.stamp, frames.BASE),
            orientation_covariance=NO_ORIENTATION,
            angular_velocity=msgs.Vector3(*self.inertial.rates),
            linear_acceleration=msgs.Vector3(*self.inertial.force),
        )

    def gates(self) -> Iterator[msgs.Gate]:
        model, another = self.geometry.model, "Choose another vehicle."
        if not self.drivable:
            yield msgs.Gate("not_a_car", f"{model} has no front and rear axle", another)
        if self._signs.reversed or (self._unusable and self._unusable.linear < -0.01):
            yield msgs.Gate("steering_reversed", f"{model} turns against its steering", another)
        elif self._unusable:
            lock = math.degrees(self._unusable.angle(1.0))
            text = f"the front wheels do not follow the steering ({lock:.0f} degrees at full lock)"
            yield msgs.Gate("steering_unusable", text, "Reset the vehicle, or choose another.")
        if abs(self.clock.pace - 1) > MAX_PACE_ERROR:
            text = f"the game runs at {self.clock.pace:.0%} of real time"
            yield msgs.Gate("game_speed", text, "End slow motion, or lower the traffic.")

    def facts(self) -> dict[str, object]:
        geometry, lock = self.geometry, math.degrees(self.rack.angle(1.0))
        return {
            "vehicle": geometry.model,
            "mass": f"{geometry.mass:.0f} kg, {geometry.mass_ahead:+.2f} m from the middle",
            "yaw inertia": f"{geometry.inertia:.0f} kg m^2",
            "wheelbase": f"{geometry.wheelbase:.2f} m",
            "rack": f"{self.ratio:.1f} to 1, {lock:.0f} degrees at lock, measured: {self.measured}",
            "damage": f"{self.sample.damage if self.sample else 0:.0f}",
        }
