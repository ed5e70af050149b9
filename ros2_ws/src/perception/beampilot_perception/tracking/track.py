"""What is known of one object besides its motion: who sees it, its box, and whether it exists."""

import math
from dataclasses import dataclass, field

from beampilot_core.msgs import TrackedObject
from beampilot_core.numeric import clamp, lagged
from beampilot_perception.tracking.measurements import CAR_LENGTH, CAR_WIDTH, MOVING, Measurement

CAMERA = TrackedObject.CAMERA
IN_VIEW = 0.3  # s after a sighting, for which a sensor counts as seeing it
# Log odds that it exists: before any sighting, from which it is reported, and at most.
FIRST_SCORE, CONFIRMED, MAX_SCORE = -2.0, 2.0, 4.0
GRACE, TENTATIVE_FADE = 0.075, 10.0  # s unseen that cost nothing; log odds for each further second
# s for which an unseen track is remembered. What stood still is most likely still there, above all
# where the camera is too near to see it whole, or if the sensor that saw it has failed.
MOVING_MEMORY, STANDING_MEMORY, BLIND_MEMORY = 0.6, 2.0, 8.0
NEAR = 12.0  # m
RANGED_JERK, CAMERA_JERK = 3.0, 1.5  # m/s^2 in a second; a poorer sensor can follow less
# A model that is unsure of a distance answers with its average one, whatever the car does. So the
# change in such readings says little of speed, and is soon forgotten.
VAGUENESS, MAX_SPEED_WANDER = 0.2, 11.0  # m/s in a second: for each m^2 of variance, and at most
SCALE_STD = 0.15  # of every distance that one camera gives
SMOOTHING = 0.2  # s
# A far car in the next lane is often called our lead, but never firmly for long. So the camera's
# word is averaged in log odds, over this many pictures and within these bounds.
LANE_PICTURES, LANE_ODDS = 8, (-3.0, 7.0)


@dataclass(slots=True, eq=False)
class Track:
    id: int
    seen: float  # when, by any sensor
    sightings: dict[int, float] = field(default_factory=dict)  # the same, by sensor
    ranged_at: float = -math.inf  # when a sensor that measures distance last saw it
    score: float = FIRST_SCORE
    confirmed: bool = False
    kind: int = TrackedObject.UNKNOWN
    oriented: bool = False
    yaw: float = 0.0  # in odom
    length: float = CAR_LENGTH
    width: float = CAR_WIDTH
    z: float = 0.0  # above us
    altitude: float = 0.0
    yaw_rate: float = 0.0
    climb: float = 0.0
    wander: tuple[float, float] = (0.0, 0.0)
    lane_odds: float = 0.0

    def ranged(self, time: float) -> bool:
        return time - self.ranged_at <= IN_VIEW

    def sensors(self, time: float) -> int:
        bits = 0
        for sensor, seen in self.sightings.items():
            if time - seen <= IN_VIEW:
                bits |= sensor
        return bits

    def see(
        self, time: float, sensor: int, reading: Measurement, our_yaw: float, our_altitude: float
    ) -> None:
        if not self.confirmed:
            self.score -= TENTATIVE_FADE * max(time - self.seen - GRACE, 0.0)
        if self.score < MAX_SCORE:
            self.score = min(max(self.score, FIRST_SCORE) + reading.evidence, MAX_SCORE)
        self.confirmed |= self.score >= CONFIRMED
        self.kind = reading.kind or self.kind
        if reading.yaw is not None:
            yaw, altitude = our_yaw + reading.yaw, our_altitude + reading.z
            dt = time - self.ranged_at
            if self.oriented and dt > 1e-3:
                turn = clamp(math.remainder(yaw - self.yaw, math.tau) / dt, -1.5, 1.5)
                self.yaw_rate = lagged(self.yaw_rate, turn, dt, SMOOTHING)
                if sensor == TrackedObject.BOXES:
                    self.climb = lagged(self.climb, (altitude - self.altitude) / dt, dt, SMOOTHING)
            self.oriented, self.yaw, self.z, self.altitude = True, yaw, reading.z, altitude
            self.length, self.width = reading.length, reading.width
        elif not (self.oriented and self.ranged(time)):
            self.oriented, self.yaw, self.yaw_rate = False, our_yaw, 0.0
        if sensor != CAMERA:
            self.ranged_at, self.wander = time, (0.0, RANGED_JERK**2)
        elif not self.ranged(time):
            vague = min(VAGUENESS * reading.position_std[0] ** 2, MAX_SPEED_WANDER)
            self.wander = vague**2, CAMERA_JERK**2
        self.seen, self.sightings[sensor] = max(time, self.seen), time

    def weigh_lane(self, probability: float) -> None:
        """Take in how likely one picture makes it that this is our lead."""
        odds = math.log((probability + 1e-6) / (1 - probability + 1e-6))
        self.lane_odds += (clamp(odds, *LANE_ODDS) - self.lane_odds) / LANE_PICTURES

    def in_lane(self, camera_works: bool) -> float:
        if CAMERA not in self.sightings or (self.ranged(self.seen) and not camera_works):
            return 0.0
        return 1 / (1 + math.exp(-self.lane_odds))

    def existence(self, time: float, speed: float, distance: float, working: int) -> float:
        """Return the probability that it is there. It is 0 once the track is to be dropped."""
        unseen = time - self.seen - GRACE
        believed = 1 / (1 + math.exp(-self.score))
        if unseen <= 0:
            return believed
        memory = IN_VIEW
        if self.confirmed and speed > MOVING:
            memory = MOVING_MEMORY
        elif self.confirmed:
            blind = distance < NEAR or not working & sum(self.sightings)
            memory = BLIND_MEMORY if blind else STANDING_MEMORY
        return believed * max(1 - (unseen / memory) ** 2, 0.0)
