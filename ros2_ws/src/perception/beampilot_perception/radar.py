"""The radar node: a forward radar's readings, made from the boxes around the car."""

import math
import random
from dataclasses import dataclass

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, on
from beampilot_core.settings import setting

NEAR_RANGE, NEAR_HALF_ANGLE = 60.0, math.radians(60)  # the short, wide beam
FAR_HALF_ANGLE = math.radians(20)
HALF_ELEVATION = math.radians(8)
MIN_VISIBLE = 0.15  # the share of an object's width that must show past nearer ones
RANGE_NOISE, BEARING_NOISE, SPEED_NOISE = 0.12, math.radians(0.15), 0.08  # m, rad, m/s
SIDE_SPEED_NOISE = 0.25  # m/s; Doppler does not measure it, so it is rougher
YAW_NOISE = 0.04  # m by which one end of a box is misplaced against the other

Span = tuple[float, float]  # bearings, right to left


@dataclass(frozen=True)
class RadarSettings:
    range: float = setting(
        180.0, unit="m", low=10.0, high=300.0, disengaged=True, doc="Of the long, narrow beam."
    )
    noise: float = setting(
        1.0, low=0.0, high=10.0, disengaged=True, doc="Scales range, bearing and speed noise."
    )
    seed: int = setting(0, low=0, high=2**32 - 1, fixed=True, doc="For the noise.")


class Radar(Daemon):
    """Turns nearby boxes into tracks, within a real radar's range, field of view and noise.

    An object that nearer ones hide is not reported.
    """

    name = "radar"
    writes = (topics.RADAR,)
    settings: RadarSettings

    def __init__(self, settings: RadarSettings) -> None:
        super().__init__(settings)
        self._noise = random.Random(f"radar {settings.seed}").gauss

    @on(topics.NEARBY)
    def scan(self, now: float, nearby: msgs.NearbyVehicles) -> None:
        bumper, scale = nearby.ego.length / 2, self.settings.noise
        tracks: list[msgs.RadarTrack] = []
        shadows: list[Span] = []
        boxes = [*nearby.vehicles, *nearby.obstacles]
        for box in sorted(boxes, key=lambda box: math.hypot(box.x - bumper, box.y)):
            # From the bumper to the middle of whichever end faces us.
            cos, sin, x = math.cos(box.yaw), math.sin(box.yaw), box.x - bumper
            if x <= 0:  # it is beside us, and the end that reaches past the bumper faces away
                continue
            to_end = math.copysign(box.length / 2, x * cos + box.y * sin)
            x, y = x - to_end * cos, box.y - to_end * sin
            distance, bearing = math.hypot(x, y), math.atan2(y, x)
            # A car on a bridge overhead neither shows nor hides anything.
            if x <= 0 or abs(box.z) > box.height + distance * math.tan(HALF_ELEVATION):
                continue
            span = _span(box, bumper)
            if self._in_beam(distance, span) and _visible_share(span, shadows) >= MIN_VISIBLE:
                distance = self._noise(distance, RANGE_NOISE * scale)
                bearing = self._noise(bearing, BEARING_NOISE * scale)
                speed = self._noise(box.speed * cos - nearby.ego.speed, SPEED_NOISE * scale)
                x, y = bumper + distance * math.cos(bearing), distance * math.sin(bearing)
                side_speed = self._noise(box.speed * sin, SIDE_SPEED_NOISE * scale)
                yaw = self._noise(box.yaw, YAW_NOISE * scale / max(box.length, 1.0))
                shape = box.length, box.width, yaw
                tracks.append(msgs.RadarTrack(box.id, x, y, speed, side_speed, True, *shape))
            shadows.append(span)
        self.publish(topics.RADAR, msgs.RadarTracks(nearby.header, tracks, self.settings.range))

    def _in_beam(self, distance: float, span: Span) -> bool:
        half_angle = NEAR_HALF_ANGLE if distance <= NEAR_RANGE else FAR_HALF_ANGLE
        return distance <= self.settings.range and span[0] < half_angle and span[1] > -half_angle


def _span(box: msgs.VehicleBox, bumper: float) -> Span:
    cos, sin = math.cos(box.yaw), math.sin(box.yaw)
    bearings = [
        math.atan2(box.y + a * sin + b * cos, box.x - bumper + a * cos - b * sin)
        for a in (-box.length / 2, box.length / 2)
        for b in (-box.width / 2, box.width / 2)
    ]
    return min(bearings), max(bearings)


def _visible_share(span: Span, shadows: list[Span]) -> float:
    edge, end = span
    visible = 0.0
    for start, stop in sorted(shadows):
        visible += max(min(start, end) - edge, 0.0)
        edge = max(edge, stop)
    return (visible + max(end - edge, 0.0)) / max(end - span[0], 1e-9)
