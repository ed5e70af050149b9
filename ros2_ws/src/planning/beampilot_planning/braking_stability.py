"""Ease hard braking while the car yaws more than its steering can catch."""

from beampilot_core import msgs
from beampilot_core.daemon import TICK
from beampilot_core.kinematics import UNDERSTEER_PER_ACCEL
from beampilot_core.numeric import ramp

EXCESS_YAW = (0.5, 1.2)  # m/s^2 of unwanted cornering at which easing begins, and is full
RECOVERY_TIME = 1.0  # s to return to full braking
STABLE_SHARE = 0.7  # of the braking at which the car would turn unstable
MIN_DECEL = 4.5  # m/s^2, always allowed; stability control leaves a sliding car about as much


class BrakingStability:
    """A slow rack, or one that takes torque, cannot hold a car that braking has made oversteer.

    Less braking gives the rear axle its load back. A typical car is stable under full braking
    below 30 m/s, so there nothing is eased.
    """

    def __init__(self) -> None:
        self._easing = 0.0

    def update(self, curvature: float | None, motion: msgs.Motion) -> None:
        """Call once a tick with the wanted curvature, or None if the stack is not steering."""
        excess = 0.0
        if curvature is not None:
            wanted, cornering = curvature * motion.speed**2, motion.yaw_rate * motion.speed
            # A car that only turns too little is not spinning.
            excess = abs(cornering - wanted) * (cornering * (cornering - wanted) > 0)
        self._easing = max(ramp(excess, *EXCESS_YAW), self._easing - TICK / RECOVERY_TIME)

    def limit(
        self, accel: float, motion: msgs.Motion, wheelbase: float, learned: msgs.LearnedValues
    ) -> float:
        """Return `accel`, with its braking eased as far as is needed now."""
        # The bicycle model is unstable once wheelbase + understeer * speed^2 is negative.
        critical = (
            learned.understeer + wheelbase / max(motion.speed, 1.0) ** 2
        ) / UNDERSTEER_PER_ACCEL
        stable = -max(STABLE_SHARE * critical, MIN_DECEL)
        return accel + self._easing * max(stable - accel, 0.0)
