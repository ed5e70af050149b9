"""The blind-spot monitor node."""

import math
from dataclasses import dataclass

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, on
from beampilot_core.settings import setting

ZONE_NEAR, ZONE_FAR = 0.5, 3.0  # m out from our side, as in ISO 17387
ZONE_MARGIN = 3.0  # m behind our rear bumper, and ahead of our front one
MAX_HEIGHT_STEP = 3.0  # m; anything further above or below is on another road


@dataclass(frozen=True)
class BsmSettings:
    warning_time: float = setting(
        6.0,
        unit="s",
        low=0.0,
        high=10.0,
        disengaged=True,
        doc="The zones reach cars that would arrive within a lane change.",
    )
    hold: float = setting(0.4, unit="s", low=0.0, high=5.0, doc="A warning outlasts its cause.")


class Bsm(Daemon):
    """Watches a zone on each side of the car. The zones grow to meet closing traffic."""

    name = "bsm"
    writes = (topics.BLIND_SPOTS,)
    settings: BsmSettings

    def __init__(self, settings: BsmSettings) -> None:
        super().__init__(settings)
        self._last_seen = {msgs.Blinker.LEFT: -math.inf, msgs.Blinker.RIGHT: -math.inf}

    @on(topics.NEARBY)
    def scan(self, now: float, nearby: msgs.NearbyVehicles) -> None:
        for box in nearby.vehicles:
            if side := self._zone_of(box, nearby.ego):
                self._last_seen[side] = now
        left, right = (now - seen <= self.settings.hold for seen in self._last_seen.values())
        self.publish(topics.BLIND_SPOTS, msgs.BlindSpots(nearby.header, left, right))

    def _zone_of(self, box: msgs.VehicleBox, ego: msgs.VehicleBox) -> int:
        # Oncoming and crossing traffic is not in a blind spot.
        if math.cos(box.yaw) < 0.5 or abs(box.z) > MAX_HEIGHT_STEP + 0.1 * abs(box.x):
            return msgs.Blinker.NONE
        # On a bend, the chord between two cars in one lane halves the angle between them.
        beside = box.y - box.x * math.tan(box.yaw / 2)
        closing = (box.speed - ego.speed) * (1 if box.x < 0 else -1)
        reach = ZONE_MARGIN + max(closing, 0.0) * self.settings.warning_time
        gap = abs(box.x) - (ego.length + box.length) / 2
        out = abs(beside) - ego.width / 2
        if gap < reach and out > ZONE_NEAR and out - box.width / 2 < ZONE_FAR:
            return msgs.Blinker.LEFT if beside > 0 else msgs.Blinker.RIGHT
        return msgs.Blinker.NONE
