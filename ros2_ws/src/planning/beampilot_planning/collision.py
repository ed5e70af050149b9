"""Forward collision warning and emergency braking, from kinematics alone."""

import math
from collections.abc import Sequence

from beampilot_core import msgs

MARGIN = 2.5  # m to stop short by
TRIGGER = 1.15  # times the comfort limit; the MPC has had its chance by then
RESERVE = 1.15  # braking is this much harder than needed, because brakes take time to bite
CORNERING_RESERVE = 2.0  # braking unloads the rear tyres, so cornering counts double
RELEASE = 1.0  # m/s^2 needed, below which the emergency is over


def needed_decel(speed: float, lead: msgs.Lead, delay: float, margin: float = MARGIN) -> float:
    """Return the steady braking, begun after `delay`, that stays `margin` short of the lead."""
    lead_speed = max(lead.speed, 0.0)
    lead_decel = -lead.accel if lead.accel < -0.5 and lead_speed > 0.0 else 0.0
    # In a queue the margin may be used up already. Then half of what is left will do.
    room = lead.gap - min(margin, lead.gap / 2)
    stop_time = lead_speed / lead_decel if lead_decel else math.inf
    closing = speed - lead_speed + lead_decel * delay
    room_then = room - (closing - lead_decel * delay / 2) * delay
    if closing > 0 and 2 * room_then / closing < stop_time - delay:  # we match its speed first
        return lead_decel + closing**2 / (2 * max(room_then, 0.01))
    if not lead_decel:
        return 0.0
    return speed**2 / (2 * max(room + lead_speed * stop_time / 2 - speed * delay, 0.01))


def braking_left(lateral_accel: float, limits: msgs.Limits) -> float:
    """Return the emergency braking for which the tyres have grip while they corner."""
    cornering = min(CORNERING_RESERVE * abs(lateral_accel), limits.emergency_decel)
    return math.sqrt(limits.emergency_decel**2 - cornering**2)


class CollisionGuard:
    def __init__(self) -> None:
        self.warning = False
        self.decel = 0.0  # m/s^2 of emergency braking, or 0

    def update(
        self, motion: msgs.Motion, leads: Sequence[msgs.Lead], delay: float, limits: msgs.Limits
    ) -> None:
        # Braking that is already under way shortens the wait for it.
        delay *= 1 - min(max(-motion.accel, 0.0) / (TRIGGER * limits.decel), 1.0)
        needed = max((needed_decel(motion.speed, lead, delay) for lead in leads), default=0.0)
        braking = needed > (RELEASE if self.decel else TRIGGER * limits.decel)
        # The tyres have one budget, and a car that leaves its lane has only found another crash.
        most = max(braking_left(motion.speed * motion.yaw_rate, limits), limits.decel)
        self.decel = min(RESERVE * needed + 0.3, most) if braking else 0.0
        self.warning = braking or needed > limits.decel
