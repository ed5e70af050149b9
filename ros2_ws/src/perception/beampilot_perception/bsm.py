"""The blind-spot monitor node."""

import math
from dataclasses import dataclass

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, on
from beampilot_core.numeric import clamp
from beampilot_core.settings import setting

ZONE_NEAR, ZONE_FAR = 0.5, 3.0  # m out from our side, as in ISO 17387
ZONE_MARGIN = 3.0  # m behind our rear bumper, and ahead of our front one
MAX_HEIGHT_STEP = 3.0  # m; anything further above or below is on another road
TIME_GAP = 0.8  # s between two cars after a lane change; ISO 15622's least for following
ENTRY_TIME = 2.0  # s from the start of a lane change until a tyre crosses the line
MATCHING_DECEL = 3.0  # m/s^2 with which whoever is behind then matches speeds, as in UN R79


@dataclass(frozen=True)
class BsmSettings:
    warning_time: float = setting(
        6.0,
        unit="s",
        low=0.0,
        high=10.0,
        disengaged=True,
        doc="A lamp lights for a car that would arrive from behind within this time.",
    )
    hold: float = setting(0.4, unit="s", low=0.0, high=5.0, doc="A warning outlasts its cause.")


class Bsm(Daemon):
    """Stands for a radar at each corner of the car, which watches the next lanes.

    It lights a lamp for a blind spot, and tells whether a lane change would leave safe gaps.
    """

    name = "bsm"
    writes = (topics.BLIND_SPOTS,)
    settings: BsmSettings

    def __init__(self, settings: BsmSettings) -> None:
        super().__init__(settings)
        self._last_seen = {msgs.Blinker.LEFT: -math.inf, msgs.Blinker.RIGHT: -math.inf}

    @on(topics.NEARBY)
    def scan(self, now: float, nearby: msgs.NearbyVehicles) -> None:
        ego, crowding = nearby.ego, dict.fromkeys(self._last_seen, 0.0)
        for box in nearby.vehicles:
            if not (side := _side_of(box, ego)):
                continue
            gap = abs(box.x) - (ego.length + box.length) / 2
            rear, front = (box, ego) if box.x < 0 else (ego, box)
            closing = max(rear.speed - front.speed, 0.0) if rear is box else 0.0
            if gap < ZONE_MARGIN + closing * self.settings.warning_time:
                self._last_seen[side] = now
            missing = clamp(1 - gap / _safe_gap(rear.speed, front.speed), 0.0, 1.0)
            crowding[side] = max(crowding[side], missing)
        left, right = (now - seen <= self.settings.hold for seen in self._last_seen.values())
        spots = msgs.BlindSpots(nearby.header, left, right, True, *crowding.values())
        self.publish(topics.BLIND_SPOTS, spots)


def _side_of(box: msgs.VehicleBox, ego: msgs.VehicleBox) -> int:
    """Return the side on which a vehicle drives in the next lane, if it does."""
    # Oncoming and crossing traffic is not in a blind spot.
    if math.cos(box.yaw) < 0.5 or abs(box.z) > MAX_HEIGHT_STEP + 0.1 * abs(box.x):
        return msgs.Blinker.NONE
    # On a bend, the chord between two cars in one lane halves the angle between them.
    beside = box.y - box.x * math.tan(box.yaw / 2)
    out = abs(beside) - ego.width / 2
    if out > ZONE_NEAR and out - box.width / 2 < ZONE_FAR:
        return msgs.Blinker.LEFT if beside > 0 else msgs.Blinker.RIGHT
    return msgs.Blinker.NONE


def _safe_gap(rear_speed: float, front_speed: float) -> float:
    """Return the gap that two cars need when one begins to move into the other's lane."""
    closing = rear_speed - front_speed
    braking = max(closing, 0.0) ** 2 / (2 * MATCHING_DECEL)
    return max(TIME_GAP * rear_speed + ENTRY_TIME * closing + braking, ZONE_MARGIN)
