"""How hard the car must brake for an object, and how hard its tyres let it."""

import dataclasses
import math

from beampilot_core import msgs

MARGIN = 2.5  # m to stop short by
CORNERING_RESERVE = 2.0  # braking unloads the rear tyres, so cornering counts double
SLOWEST = 3.0  # m/s; a slower car is taken to need as long to stop
TO_SPARE = 1.5  # s
DROP_BACK, LAST_MOMENT = 0.5, 0.2  # m behind a car that comes in from beside us; s


def as_met(lead: msgs.Lead, speed: float) -> msgs.Lead:
    """Return one that comes toward us as if it stood where it will be once we have stopped.

    We are to be at rest early, since that gives it time to get back to its own side.
    """
    if lead.speed >= 0:
        return lead
    share = 1 / (1 - 2 * lead.speed / max(speed, SLOWEST))
    gap = max(lead.gap + lead.speed * TO_SPARE * (lead.role == lead.ONCOMING), lead.gap / 2)
    return dataclasses.replace(lead, gap=gap * share, speed=0.0, accel=0.0)


def needed_decel(speed: float, lead: msgs.Lead, delay: float, margin: float = MARGIN) -> float:
    """Return the steady braking, begun after `delay`, that stays `margin` short of the lead."""
    if lead.role == lead.CUTTING_IN:
        # One that will be beside us before it comes in need only be ahead again by then.
        time = max(lead.time_to_conflict - delay, LAST_MOMENT)
        overlap = (speed - lead.speed) * (time + delay) - lead.gap
        if overlap > 0 and (speed - lead.speed) * time < 2 * overlap:
            return 2 * (overlap + DROP_BACK) / time**2 - min(lead.accel, 0.0)
    lead = as_met(lead, speed)
    lead_speed = lead.speed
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
