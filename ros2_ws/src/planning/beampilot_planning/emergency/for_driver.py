"""Emergency braking while a person drives, who sees what the sensors lose and may know better."""

from collections.abc import Sequence

from beampilot_core import msgs
from beampilot_core.kinematics import accel_per_angle
from beampilot_planning.inputs import Inputs

CREEPING = 0.5  # m/s, below which a person needs no help
REST_TIME = 2.0  # s for which the car is then held, and for as long as the accelerator is
SWERVE, OVERRIDE_TIME = 8.0, 1.5  # m/s^3 sideways; s for which that or a kick-down has its way


class ForDriver:
    def __init__(self) -> None:
        self._angle = 0.0  # rad, of the wheel
        self._yielding = self._rested = 0.0  # s still to yield; s since it stopped the car

    def watch(self, elapsed: float, now: Inputs) -> None:
        """Notice that the driver chooses another way out: a kick-down, or a swerve."""
        angle, self._angle = self._angle, now.car.steering_angle
        per_angle = accel_per_angle(now.info, now.motion.speed)
        swerving = elapsed and abs(self._angle - angle) * per_angle > SWERVE * elapsed
        self._yielding -= elapsed
        if now.car.kick_down or (swerving and now.driver_steers):
            self._yielding = OVERRIDE_TIME

    def choose(
        self, elapsed: float, now: Inputs, urgent: Sequence[msgs.Lead], last: msgs.Lead | None
    ) -> msgs.Lead | None:
        """Return what to brake for, given what was braked for a step ago."""
        if self._yielding > 0 or now.car.gearbox.gear == msgs.Gearbox.REVERSE:
            return None
        if now.motion.speed > CREEPING:
            self._rested = 0.0
            return min(urgent, key=lambda lead: lead.gap, default=None)
        self._rested += elapsed
        return last if self._rested < REST_TIME or now.car.driver_accelerating else None
