"""Our car as one of MetaDrive's vehicles: its rigid body, suspension and tyres, on level ground."""

import math
from typing import Any

from metadrive.component.vehicle.vehicle_type import DefaultVehicle
from panda3d.core import Vec3

from .engine import start_engine

SETTLING = 300  # steps, for the springs to come to rest
ROAMING = 50.0  # m from the origin; further out, Bullet's single precision grows coarse


def standing(engine: Any, kind: type) -> Any:
    """Return a new vehicle at rest on its springs, which faces along y at the origin."""
    vehicle = engine.spawn_object(kind, vehicle_config={}, force_spawn=True)
    vehicle.origin.setZ(0.6)
    for _ in range(SETTLING):
        engine.step_physics_world()
    return vehicle


class Car:
    def __init__(self, step: float, shape: dict[str, float], speed: float) -> None:
        """`shape` overrides measurements of MetaDrive's default car, by its names for them."""
        self._engine, self._step = start_engine(0, step), step
        self._vehicle = standing(self._engine, type("Ours", (DefaultVehicle,), shape))
        origin = self._vehicle.origin
        self._rest = origin.getHpr()
        origin.node().setLinearVelocity(Vec3(0, speed, 0))

    def step(
        self, wheel_angle: float, drive: float, brake: float, grip: float
    ) -> tuple[float, ...]:
        """Advance with `drive` or else `brake`, in m/s^2.

        Return how far it went ahead and left, and how far it turned, all from its last pose. Then
        its speed, side speed, yaw rate, roll and pitch, and whether a tyre slides.
        """
        vehicle, origin = self._vehicle, self._vehicle.origin
        wheels = vehicle.system.getWheels()  # MetaDrive's own list points to freed memory
        share = vehicle.MASS / len(wheels)
        for wheel in wheels:
            wheel.setSteering(wheel_angle * wheel.isFrontWheel())
            wheel.setEngineForce(drive * share)
            wheel.setBrake(brake * share * self._step)  # Bullet takes this one as an impulse
            wheel.setFrictionSlip(grip)
        if origin.getPos().length() > ROAMING:
            origin.setPos(0, 0, origin.getZ())
        start, before = origin.getPos(), origin.getH()
        # With no substeps, since with them Bullet reports the pose of one step ago.
        self._engine.physics_world.dynamic_world.doPhysics(self._step, 0)

        body, (heading, pitch, roll) = origin.node(), origin.getHpr()
        x, y, _ = origin.getPos() - start
        velocity = body.getLinearVelocity()
        return (
            *_ahead_and_left(x, y, before),
            math.radians(math.remainder(heading - before, 360)),
            *_ahead_and_left(velocity.x, velocity.y, heading),
            body.getAngularVelocity().z,
            math.radians(roll - self._rest.z),
            math.radians(self._rest.y - pitch),
            any(wheel.getSkidInfo() < 1 for wheel in wheels),
        )


def _ahead_and_left(x: float, y: float, heading_deg: float) -> tuple[float, float]:
    cos, sin = math.cos(math.radians(heading_deg)), math.sin(math.radians(heading_deg))
    return y * cos - x * sin, -x * cos - y * sin
