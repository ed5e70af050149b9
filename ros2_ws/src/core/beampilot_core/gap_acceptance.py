"""The one rule for whether there is room to move into another vehicle's lane."""

from beampilot_core.numeric import clamp

TIME_GAP = 0.8  # s between two cars after a lane change; ISO 15622's least for following
ENTRY_TIME = 2.0  # s from the start of a lane change until a tyre crosses the line
MATCHING_DECEL = 3.0  # m/s^2 with which whoever is behind then matches speeds, as in UN R79
MIN_GAP = 3.0  # m


def safe_gap(rear_speed: float, front_speed: float, entry_time: float = ENTRY_TIME) -> float:
    """Return the gap that two cars need `entry_time` before one enters the other's lane."""
    closing = rear_speed - front_speed
    braking = max(closing, 0.0) ** 2 / (2 * MATCHING_DECEL)
    return max(TIME_GAP * rear_speed + entry_time * closing + braking, MIN_GAP)


def crowding(
    ahead: float, lengths: float, speed: float, our_speed: float, entry_time: float = ENTRY_TIME
) -> float:
    """Return the share of the safe gap that is missing: 0 if there is room, and 1 if it is beside.

    The other car's middle is `ahead` of ours, and `lengths` is the sum of both cars'.
    """
    rear, front = (speed, our_speed) if ahead < 0 else (our_speed, speed)
    return clamp(1 - (abs(ahead) - lengths / 2) / safe_gap(rear, front, entry_time), 0.0, 1.0)
