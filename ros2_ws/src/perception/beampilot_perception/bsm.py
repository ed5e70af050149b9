"""The blind-spot monitor node."""

import cmath
import itertools
import math
import random
from dataclasses import dataclass

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, on
from beampilot_core.gap_acceptance import crowding
from beampilot_core.line_of_sight import in_sight
from beampilot_core.settings import setting
from beampilot_perception.radar import ECHO_HEIGHT, HEIGHT, range_share

ZONE_NEAR, ZONE_FAR = 0.5, 3.0  # m out from our side, as in ISO 17387
ZONE_MARGIN = 3.0  # m behind our rear bumper, and ahead of our front one
MAX_HEIGHT_STEP = 3.0  # m; anything further above or below is on another road
# The corner radars: how far they see, and how far from straight ahead their view begins.
RANGE, BLIND_AHEAD = 60.0, math.radians(35)  # m, rad
POSITION_NOISE, SPEED_NOISE = 0.1, 0.15  # m, m/s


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
    seed: int = setting(0, low=0, high=2**32 - 1, fixed=True, doc="For the noise.")


class Bsm(Daemon):
    """Stands for a radar at each corner of the car, which watches the next lanes.

    It lights a lamp for a blind spot, measures the gaps in the next lanes, and reports the
    road users that it can see beside and behind the car to the tracker.
    """

    name = "bsm"
    writes = (topics.BLIND_SPOTS, topics.CORNER_RADAR)
    settings: BsmSettings

    def __init__(self, settings: BsmSettings) -> None:
        super().__init__(settings)
        self._last_seen = {msgs.Blinker.LEFT: -math.inf, msgs.Blinker.RIGHT: -math.inf}
        self._noise = random.Random(f"corner radar {settings.seed}").gauss

    @on(topics.NEARBY)
    def scan(self, now: float, nearby: msgs.NearbyVehicles) -> None:
        ego, missing = nearby.ego, dict.fromkeys(self._last_seen, 0.0)
        for box in nearby.vehicles:
            if not (side := _side_of(box, ego)):
                continue
            gap = abs(box.x) - (ego.length + box.length) / 2
            closing = max(box.speed - ego.speed, 0.0) if box.x < 0 else 0.0
            if gap < ZONE_MARGIN + closing * self.settings.warning_time:
                self._last_seen[side] = now
            its = crowding(box.x, ego.length + box.length, box.speed, ego.speed)
            missing[side] = max(missing[side], its)
        left, right = (now - seen <= self.settings.hold for seen in self._last_seen.values())
        spots = msgs.BlindSpots(nearby.header, left, right, True, *missing.values())
        self.publish(topics.BLIND_SPOTS, spots)
        near = [box for box in nearby.vehicles if math.hypot(box.x, box.y) < RANGE]
        shown = itertools.compress(near, in_sight(near, (0.0, 0.0, HEIGHT), ECHO_HEIGHT))
        seen = [self._detect(box) for box in shown if _in_view(box, ego)]
        self.publish(topics.CORNER_RADAR, msgs.Detections(nearby.header, seen))

    def _detect(self, box: msgs.VehicleBox) -> msgs.Detection:
        noise, velocity = self._noise, cmath.rect(box.speed, box.yaw)
        return msgs.Detection(
            *(box.id, msgs.TrackedObject.UNKNOWN),
            *(noise(box.x, POSITION_NOISE), noise(box.y, POSITION_NOISE), 0.0),
            *(box.yaw, box.length, box.width),
            *(noise(velocity.real, SPEED_NOISE), noise(velocity.imag, SPEED_NOISE)),
            *(POSITION_NOISE, SPEED_NOISE),
        )


def _in_view(box: msgs.VehicleBox, ego: msgs.VehicleBox) -> bool:
    past_bumper = box.x - (box.length + ego.length) / 2
    return (
        math.hypot(box.x, box.y) < RANGE * range_share(box.kind)
        and abs(box.z) < MAX_HEIGHT_STEP
        and math.atan2(abs(box.y), past_bumper) > BLIND_AHEAD
    )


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
