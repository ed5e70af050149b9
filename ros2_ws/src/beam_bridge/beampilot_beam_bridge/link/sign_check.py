"""Checks that steering left turns the wheels left, and the car with them, whoever drives."""

from beampilot_core.numeric import clamp

MIN_INPUT, MIN_ANGLE, MIN_YAW_RATE = 0.01, 0.004, 0.03  # of full lock; rad; rad/s
MIN_SPEED = 1.0  # m/s
# s of disagreement that it takes. A rack's lag, or catching a slide, disagrees for less.
PATIENCE = 0.75


class SignCheck:
    def __init__(self) -> None:
        self._doubt = [0.0, 0.0]  # s, about the wheels and about the motion

    @property
    def reversed(self) -> bool:
        return max(self._doubt) > PATIENCE

    def update(
        self, dt: float, asked: float, wheel_angle: float, speed: float, yaw_rate: float
    ) -> None:
        if abs(asked) < MIN_INPUT:
            return
        turning = yaw_rate * speed if abs(speed) > MIN_SPEED and abs(yaw_rate) > MIN_YAW_RATE else 0
        for index, effect in enumerate((wheel_angle * (abs(wheel_angle) > MIN_ANGLE), turning)):
            if effect:
                change = dt if effect * asked < 0 else -2 * dt
                self._doubt[index] = clamp(self._doubt[index] + change, 0.0, 2 * PATIENCE)
