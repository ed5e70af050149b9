"""The radar node: a forward radar's readings, made from the boxes around the car."""

import itertools
import math
import random
from dataclasses import dataclass

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, on
from beampilot_core.line_of_sight import in_sight
from beampilot_core.msgs import VehicleBox
from beampilot_core.settings import setting

NEAR_RANGE, NEAR_HALF_ANGLE = 60.0, math.radians(60)  # the short, wide beam
FAR_HALF_ANGLE = math.radians(20)
HEIGHT, HALF_ELEVATION = 0.5, math.radians(8)  # m above the road
ECHO_HEIGHT = 0.4  # of a thing's height
RANGE_NOISE, BEARING_NOISE, SPEED_NOISE = 0.12, math.radians(0.15), 0.08  # m, rad, m/s
SIDE_SPEED_NOISE = 0.25  # m/s; Doppler does not measure it, so it is rougher
YAW_NOISE = 0.04  # m by which one end of a box is misplaced against the other
ELEVATION_NOISE = math.radians(0.5)
# Radar cross sections in dBsm, where a car has 10. Range goes with their fourth root.
CROSS_SECTIONS = {
    VehicleBox.MOTORBIKE: 3.0,
    VehicleBox.CYCLIST: -2.0,
    VehicleBox.PEDESTRIAN: -6.0,
    VehicleBox.CONE: -12.0,
}
CAR_SECTION, FLICKER = 10.0, 4.0  # dBsm; dB by which such a weak echo varies from scan to scan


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

    An object that nearer ones hide is not reported. People and cones echo weakly, so they show late
    and not in every scan. Bridges and signs echo too, from a height that is only roughly measured.
    """

    name = "radar"
    writes = (topics.RADAR,)
    settings: RadarSettings

    def __init__(self, settings: RadarSettings) -> None:
        super().__init__(settings)
        self._noise = random.Random(f"radar {settings.seed}").gauss

    @on(topics.NEARBY)
    def scan(self, now: float, nearby: msgs.NearbyVehicles) -> None:
        bumper, boxes = nearby.ego.length / 2, [*nearby.vehicles, *nearby.obstacles]
        # What is beside us shows no end that faces the radar.
        boxes = [box for box in boxes if box.x > bumper]
        shown = itertools.compress(boxes, in_sight(boxes, (bumper, 0.0, HEIGHT), ECHO_HEIGHT))
        tracks = [track for box in shown if (track := self._echo(box, nearby.ego))]
        tracks.sort(key=lambda track: math.hypot(track.x - bumper, track.y))
        self.publish(topics.RADAR, msgs.RadarTracks(nearby.header, tracks, self.settings.range))

    def _echo(self, box: VehicleBox, ego: VehicleBox) -> msgs.RadarTrack | None:
        # From the bumper to the middle of whichever end faces us.
        bumper, scale, noise = ego.length / 2, self.settings.noise, self._noise
        cos, sin, x = math.cos(box.yaw), math.sin(box.yaw), box.x - bumper
        to_end = math.copysign(box.length / 2, x * cos + box.y * sin)
        x, y = x - to_end * cos, box.y - to_end * sin
        distance, bearing = math.hypot(x, y), math.atan2(y, x)
        reach = self.settings.range
        if box.kind in CROSS_SECTIONS:
            reach *= range_share(box.kind, noise(0.0, FLICKER))
        half_angle = NEAR_HALF_ANGLE if distance <= NEAR_RANGE else FAR_HALF_ANGLE
        half_angle += math.atan2(box.width / 2, distance)
        overhead = abs(box.z) > box.height + distance * math.tan(HALF_ELEVATION)
        if x <= 0 or distance > reach or abs(bearing) > half_angle or overhead:
            return None
        distance, bearing = (
            noise(distance, RANGE_NOISE * scale),
            noise(bearing, BEARING_NOISE * scale),
        )
        return msgs.RadarTrack(
            box.id,
            x=bumper + distance * math.cos(bearing),
            y=distance * math.sin(bearing),
            relative_speed=noise(box.speed * cos - ego.speed, SPEED_NOISE * scale),
            side_speed=noise(box.speed * sin, SIDE_SPEED_NOISE * scale),
            has_side_speed=True,
            length=box.length,
            width=box.width,
            yaw=noise(box.yaw, YAW_NOISE * scale / max(box.length, 1.0)),
            end=-1 if to_end > 0 else 1,
            clearance=noise(box.clearance, ELEVATION_NOISE * scale * distance),
        )


def range_share(kind: int, gain: float = 0.0) -> float:
    """Return the share of a radar's range within which a kind shows, with `gain` dB more echo."""
    return min(math.pow(10, (CROSS_SECTIONS.get(kind, CAR_SECTION) + gain - CAR_SECTION) / 40), 1.0)
