"""Come to rest at an exact place: a stop line, or the goal."""

import math

from beampilot_core import msgs
from beampilot_planning.bends import KNOWN_SHARE

TAPER = 0.2  # s; the braking eases off toward the end, as a driver's does
CONVERGENCE = 1.3  # 1/s, onto the braking curve
MAX_JERK = 10.0  # m/s^3
HARD_SHARE = 0.7  # of emergency braking, for a stop that was asked for late
THERE, SHORT, CREEPING = 0.06, 0.2, 0.5  # m; m from which the car moves off again; m/s


def accel(distance: float, speed: float, last: float, dt: float, limits: msgs.Limits) -> float:
    """Return the most that the car may accelerate, and still stop within `distance`."""
    decel = KNOWN_SHARE * limits.decel
    tail = decel * TAPER
    allowed = math.sqrt(2 * decel * max(distance, 0.0) + tail**2) - tail
    wanted = -decel * speed / (allowed + tail) + CONVERGENCE * (allowed - speed)
    if speed > allowed:  # no harder than it takes, and a crawl never needs more than comfort
        wanted = max(wanted, -max(1.1 * speed**2 / (2 * max(distance, 0.3)), decel))
    return max(
        wanted, -max(HARD_SHARE * limits.emergency_decel, limits.decel), last - MAX_JERK * dt
    )


def reached(distance: float, speed: float, holding: bool) -> bool:
    return distance < SHORT if holding else distance < THERE + 0.2 * speed and speed < CREEPING
