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
# if it is near. If its sensor has failed, nothing can show that it has gone, and it stays.
MOVING_MEMORY, STANDING_MEMORY, NEAR_MEMORY = 0.6, 2.0, 4.0  # the last is a factor
LEFT_BEHIND = 250.0  # m
NEAR, AT_REST = 14.0, 0.4  # m to its middle; m/s
RANGED_JERK, CAMERA_JERK = 3.0, 1.5  # m/s^2 in a second; a poorer sensor can follow less
# A model that is unsure of a distance answers with its average one, whatever the car does. So the
# change in such readings says little of speed, and is soon forgotten.
VAGUENESS, MAX_SPEED_WANDER = 0.2, 11.0  # m/s in a second: for each m^2 of variance, and at most
SCALE_STD = 0.15  # of every distance that one camera gives
SMOOTHING = 0.2  # s
HEIGHT_SCANS = 20
# A far car in the next lane is often called our lead, but never firmly for long. So the camera's
# word is averaged in log odds, over this many pictures and within these bounds.
LANE_PICTURES, LANE_ODDS = 8, (-3.0, 7.0)
FIRM_ODDS = 3.0
# Nothing appears from nowhere straight ahead, though a model may think so on a sharp crest. So a
# lead that begins within so many s and m to the side is doubted, for so many s.
SUDDEN, STRAIGHT_AHEAD, SUDDEN_DOUBT = 0.8, 0.8, 1.5
UNECHOED = 3.5  # taken off those odds where a working radar finds nothing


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
    echoes: int = 0  # that `z` is the mean of
    altitude: float = 0.0
    yaw_rate: float = 0.0
    climb: float = 0.0
    wander: tuple[float, float] = (0.0, 0.0)
    lane_odds: float = 0.0
    # It stood so near that a camera may lose it. It is there until something shows beyond it.
    underfoot: bool = False
    doubted_until: float = -math.inf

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
            self.oriented, self.yaw, self.altitude = True, yaw, altitude
            self.length, self.width = reading.length, reading.width
        elif not (self.oriented and self.ranged(time)):
            self.oriented, self.yaw, self.yaw_rate = False, our_yaw, 0.0
        if sensor == TrackedObject.RADAR:  # which tells a bridge from a car only over many scans
            self.echoes = min(self.echoes + 1, HEIGHT_SCANS)
            self.z += (reading.z - self.z) / self.echoes
        elif sensor != CAMERA:
            self.z, self.echoes = reading.z, HEIGHT_SCANS
        if sensor != CAMERA:
            self.ranged_at, self.wander = time, (0.0, RANGED_JERK**2)
        elif not self.ranged(time):
            vague = min(VAGUENESS * reading.position_std[0] ** 2, MAX_SPEED_WANDER)
            self.wander = vague**2, CAMERA_JERK**2
        self.seen, self.sightings[sensor] = max(time, self.seen), time

    def weigh_lane(self, probability: float, radar_works: bool) -> None:
        """Take in how likely one picture makes it that this is our lead."""
        if self.underfoot and not probability:
            return
        odds = min(math.log((probability + 1e-6) / (1 - probability + 1e-6)), LANE_ODDS[1])
        odds -= UNECHOED * (radar_works and not self.ranged(self.seen))
        self.lane_odds += (max(odds, LANE_ODDS[0]) - self.lane_odds) / LANE_PICTURES

    def in_lane(self, camera_works: bool) -> float:
        doubted = not camera_works if self.ranged(self.seen) else self.seen < self.doubted_until
        if doubted or CAMERA not in self.sightings:
            return 0.0
        return 1 / (1 + math.exp(-self.lane_odds))

    def note_rest(self, speed: float, distance: float, our_speed: float) -> None:
        """Call while it is seen. A camera's error of scale makes a standing car seem to move."""
        still = speed < AT_REST + 2 * SCALE_STD * abs(our_speed)
        called = self.underfoot or self.lane_odds > FIRM_ODDS
        self.underfoot = still and called and distance < NEAR and not self.ranged(self.seen)

    def existence(self, time: float, speed: float, distance: float, working: int) -> float:
        """Return the probability that it is there. It is 0 once the track is to be dropped."""
        unseen = time - self.seen - GRACE
        believed = 1 / (1 + math.exp(-self.score))
        if unseen <= 0 or (self.underfoot and distance < NEAR):
            return believed
        memory = IN_VIEW
        if self.confirmed:
            if speed <= MOVING and not working & sum(self.sightings):
                return believed * (distance < LEFT_BEHIND)
            memory = MOVING_MEMORY if speed > MOVING else STANDING_MEMORY
            if distance < NEAR and (speed <= MOVING or self.sightings.keys() == {CAMERA}):
                memory *= NEAR_MEMORY
        return believed * max(1 - (unseen / memory) ** 2, 0.0)
