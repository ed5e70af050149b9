"""Our car on the road: who has the controls, and where that takes it."""

import math
from typing import Protocol

from beampilot_core import msgs
from beampilot_core.constants import GRAVITY
from beampilot_core.daemon import TICK
from beampilot_core.numeric import lagged
from beampilot_core.stamps import seconds
from beampilot_simulator.actuators import AngleRack, Pedals, TorqueRack
from beampilot_simulator.body import Body
from beampilot_simulator.dynamics import ROLLING_RESISTANCE, Chassis
from beampilot_simulator.road import RoadPoint
from beampilot_simulator.scenario import Scenario

COMMAND_TIMEOUT = 0.25  # s
FAILSAFE_DECEL = 3.5  # m/s^2
FRESH_COMMAND = 0.05  # s
CURVATURE_MEMORY = 0.7  # s; the failsafe holds the bend, not the last small correction
PULL = {msgs.Gearbox.DRIVE: 1.0, msgs.Gearbox.REVERSE: -1.0}
SHIFT_SPEED, PARKING_BRAKE = 0.3, 4.0  # m/s, m/s^2
REST_SPEED = 0.05  # m/s
KICK_DOWN = 0.9  # of the accelerator's travel


class Terrain(Protocol):
    def under(self, body: Body) -> RoadPoint: ...
    def friction(self, body: Body, otherwise: float) -> float: ...


class EgoCar:
    def __init__(
        self, scenario: Scenario, terrain: Terrain, start: tuple[float, float, float, float]
    ) -> None:
        """`start` is the x, y, z and yaw of the car's centre."""
        ego = scenario.ego
        self.spec = spec = scenario.vehicle
        self.terrain = terrain
        ratio = spec.steer_ratio * (1 + ego.steer_ratio_error)
        lag = spec.steer_lag if ego.steer_lag is None else ego.steer_lag
        self.rack = (TorqueRack if spec.torque_gain else AngleRack)(spec, ratio, lag)
        self._pedals = Pedals(spec)
        self.chassis = Chassis(spec, scenario.grip, ego.speed)
        self._usual_grip = scenario.grip
        self._cg_forward = spec.cg_to_rear - spec.rear_axle
        x, y, _, self.chassis.yaw = start
        self.chassis.x = x + self._cg_forward * math.cos(self.chassis.yaw)
        self.chassis.y = y + self._cg_forward * math.sin(self.chassis.yaw)
        self.body = Body(0, *start, spec.length, spec.width, spec.height)

        self.driver_brake = 0.0  # m/s^2
        self.driver_throttle = 0.0  # of full
        self.driver_wheel_angle: float | None = None  # at the road wheels, while it is held
        self.driver_nudge = msgs.Blinker.NONE  # a push too light to move the wheel
        self.failsafe = self.emergency_braking = False
        self.gearbox = msgs.Gearbox(msgs.Gearbox.REVERSE if ego.speed < 0 else msgs.Gearbox.DRIVE)
        self.engine_running = True
        self.shared_control = False  # if so, the driver's hands and feet add to the commands
        self.throttle_by_wire = False  # if so, the commands already hold the driver's accelerator
        self._bank = self._grade = 0.0
        self._last_curvature = self._heading_lost = 0.0
        self._place()
        self.roll_rate = self.pitch_rate = 0.0  # it was put on its slope, and did not turn onto it

    @property
    def side_speed(self) -> float:
        """Of the middle of the box, which is not quite the centre of gravity."""
        return self.chassis.side_speed - self._cg_forward * self.chassis.yaw_rate

    @property
    def resistance(self) -> float:
        """The m/s^2 that air, tyres and the hill take."""
        return abs(self.chassis.drag) + GRAVITY * (ROLLING_RESISTANCE + math.sin(self._grade))

    @property
    def kick_down(self) -> bool:
        return self.driver_throttle >= KICK_DOWN

    @property
    def at_rest(self) -> bool:
        return abs(self.chassis.speed) < REST_SPEED

    @property
    def parked(self) -> bool:
        return self.at_rest and self.gearbox.parking_brake and self.gearbox.gear not in PULL

    def step(self, now: float, command: msgs.ControlCommand) -> None:
        chassis, rack = self.chassis, self.rack
        overridden = self.driver_brake > 0 or self.driver_wheel_angle is not None
        commanded = command.mode != command.OFF and (self.shared_control or not overridden)
        self.failsafe = commanded and now - seconds(command.header.stamp) > COMMAND_TIMEOUT
        throttle, brake = 0.0, self.driver_brake / self.spec.max_decel
        if self.failsafe:
            self._hold_curvature()
            # Air and tyres do the rest. Harder braking that was under way goes on.
            brake = max((FAILSAFE_DECEL - 0.3) / self.spec.max_decel, command.brake)
        elif commanded:
            if self.driver_wheel_angle is None:
                rack.follow(command, chassis.speed, self._bank, chassis.transfer_steer)
            else:
                rack.hold(self.driver_wheel_angle)
            throttle, brake = command.throttle, max(command.brake, brake)
            if abs(chassis.speed) < SHIFT_SPEED:
                self.gearbox = command.gearbox
            self._note_course(fresh=now - seconds(command.header.stamp) <= FRESH_COMMAND)
        else:
            held = self.driver_wheel_angle
            rack.hold(rack.wheel_angle if held is None else held)
        # The foot wins over the stack's pedals.
        if self.driver_throttle and not (self.driver_brake or self.throttle_by_wire):
            throttle, brake = max(throttle, self.driver_throttle), 0.0
        fresh = now - seconds(command.header.stamp) <= COMMAND_TIMEOUT
        self.emergency_braking = fresh and command.emergency_brake > 0 and not self.kick_down
        if self.emergency_braking:
            throttle, brake = 0.0, max(brake, command.emergency_brake)
        self._pedals.press(throttle * self.engine_running, brake, abs(chassis.speed))
        drive, friction = self._pedals.drive * PULL.get(self.gearbox.gear, 0.0), self._pedals.brake
        if self.gearbox.parking_brake or self.gearbox.gear == msgs.Gearbox.PARK:
            friction = max(friction, PARKING_BRAKE)
        chassis.step(TICK, rack.wheel_angle, drive, friction, self._bank, self._grade)
        self._place()

    def _note_course(self, fresh: bool) -> None:
        """What the car does on a frozen command is no course to hold, but an error to undo."""
        speed = max(self.chassis.speed, 1.0)
        curvature = self.chassis.yaw_rate / speed
        if fresh:
            self._last_curvature = lagged(self._last_curvature, curvature, TICK, CURVATURE_MEMORY)
            self._heading_lost = 0.0
        else:
            self._heading_lost += (self._last_curvature - curvature) * speed * TICK

    def _hold_curvature(self) -> None:
        """Steer as stability control could: a slowing car would turn tighter on a fixed wheel."""
        speed = self.chassis.speed
        error = self._last_curvature - self.chassis.yaw_rate / speed if speed > 1.0 else 0.0
        self._heading_lost += error * speed * TICK
        error += self._heading_lost / max(speed, 5.0)
        self.rack.hold(self.rack.wheel_angle + 1.5 * self.spec.wheelbase * error)

    def _place(self) -> None:
        body, chassis = self.body, self.chassis
        body.x = chassis.x - self._cg_forward * math.cos(chassis.yaw)
        body.y = chassis.y - self._cg_forward * math.sin(chassis.yaw)
        body.yaw, body.speed, body.braking = chassis.yaw, chassis.speed, self._pedals.brake > 0.1
        point = self.terrain.under(body)
        self._bank, self._grade = point.slopes(body.yaw)
        chassis.grip = self.terrain.friction(body, self._usual_grip)
        roll, pitch = chassis.lean - self._bank, chassis.dive - self._grade
        self.roll_rate, self.pitch_rate = (roll - body.roll) / TICK, (pitch - body.pitch) / TICK
        body.z, body.roll, body.pitch = point.z, roll, pitch
