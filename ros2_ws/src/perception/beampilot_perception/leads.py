"""The leads node: which vehicles are in our way, from camera and radar together."""

import math

from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import Daemon, on
from beampilot_core.stamps import header, seconds
from beampilot_perception.tracks import Place, Track, place_on

MAX_AGE = 0.3  # s, of any input, and of a track that has not been seen
OTHER_LENGTH, OTHER_HALF_WIDTH = 4.5, 1.0  # m, with a little to spare
OUR_LANE = 2.5  # m; a car whose middle is nearer than this has a wheel over the line
NEXT_LANE = 3.0  # m; the middle of the next lane is never nearer than this
ONCOMING, MOVING = -2.0, 1.0  # m/s
MIN_PROBABILITY = 0.5
CUT_IN_TIME, CUT_IN_RANGE = 1.2, 60.0  # s ahead, m
RATE_NOISE, CORNER_SLIDE, PATH_TREMOR = 0.1, 0.7, 0.005  # m/s, m/s, rad/s
# Scans that it takes to believe in a lead. A thing at rest may be a sign or a drain, and what only
# the camera sees while the radar is working may be a shadow.
CONFIRM, CONFIRM_DOUBTFUL = 3, 8
DUE_GAP, DUE_TIME, DUE_DECEL = 8.0, 0.9, 3.0  # m, s, m/s^2
MAX_BENEFIT = 0.5  # m of doubt that the camera's word is worth
RADAR_JERK, CAMERA_JERK = 3.0, 1.2
RADAR_STD, RADAR_SPEED_STD = 0.5, 0.12  # m, m/s
CAMERA_CORRELATION = 2.0  # a model errs alike from frame to frame
MAX_LEADS = 3


class Leads(Daemon):
    """Finds the vehicles in the planned path. Radar refines what the camera sees, and adds to it.

    Oncoming cars and those in the next lane are never leads; one that is cutting in is.
    """

    name = "leads"
    reads = (topics.VEHICLE_INFO, topics.CAMERA_MOUNT, topics.MOTION, topics.PLAN)
    writes = (topics.LEADS,)
    urgent = True

    def __init__(self, settings: None = None) -> None:
        super().__init__(settings)
        self._radar: dict[int, Track] = {}
        self._camera: Track | None = None

    @on(topics.RADAR)
    def on_scan(self, now: float, scan: msgs.RadarTracks) -> None:
        time = seconds(scan.header.stamp)
        points = [(track.x, track.y) for track in scan.tracks]
        if (placed := self._place(now, time, points)) is None:
            return
        places, motion, odometer = placed
        self._radar = {key: t for key, t in self._radar.items() if abs(time - t.time) <= MAX_AGE}
        for reading, place in zip(scan.tracks, places, strict=True):
            cos, sin = math.cos(place.heading), math.sin(place.heading)
            forward, across = reading.relative_speed + motion.speed, None
            speed = forward / max(cos, 0.5)  # if it follows the road
            if reading.has_side_speed:
                speed = forward * cos + reading.side_speed * sin
                across = reading.side_speed * cos - forward * sin
            track = self._radar.get(reading.id)
            if track is None or abs(track.along(time, odometer) - place.along) > 10.0:
                track = self._radar[reading.id] = Track(time, odometer, place, speed, RADAR_JERK)
            track.update(time, odometer, place, RADAR_STD, (speed, RADAR_SPEED_STD), across)
        match = self._match()
        for reading in scan.tracks:
            track = self._radar[reading.id]
            in_path = self._in_path(track, track is match, motion.speed)
            doubtful = track is not match and abs(track.speed) < MOVING
            track.weigh(in_path, CONFIRM_DOUBTFUL if doubtful else CONFIRM)
        self._report(time, odometer)

    @on(topics.MODEL)
    def on_picture(self, now: float, model: msgs.ModelOutput) -> None:
        time, mount = seconds(model.header.stamp), self.latest(topics.CAMERA_MOUNT)
        seen = [lead for lead in model.leads[:1] if lead.probability > MIN_PROBABILITY]
        points = [(lead.x + (mount.forward if mount else 0.0), lead.y) for lead in seen]
        if (placed := self._place(now, time, points)) is None:
            return
        places, motion, odometer = placed
        has_radar = self.age(topics.RADAR, now) <= MAX_AGE
        if self._camera and abs(time - self._camera.time) > MAX_AGE:
            self._camera = None
        for lead, place in zip(seen, places, strict=True):
            track = self._camera
            # A jump in distance is another vehicle.
            if track is None or not _same_distance(track.along(time, odometer), place.along):
                track = self._camera = Track(time, odometer, place, motion.speed, CAMERA_JERK)
            std = CAMERA_CORRELATION * lead.x_std + 0.05
            track.update(time, odometer, place, std, (lead.speed, lead.speed_std + 0.05))
            track.weigh(
                self._in_path(track, True, motion.speed), CONFIRM_DOUBTFUL if has_radar else CONFIRM
            )
        if not has_radar:
            self._radar = {}
            self._report(time, odometer)

    def _place(
        self, now: float, time: float, points: list[tuple[float, float]]
    ) -> tuple[list[Place], msgs.Motion, float] | None:
        """Return the places of points seen at `time`, our motion, and the odometer at that time."""
        motion, plan = (
            self.fresh(topics.MOTION, now, MAX_AGE),
            self.fresh(topics.PLAN, now, MAX_AGE),
        )
        if motion is None or plan is None:
            return None
        odometer = motion.odometer + motion.speed * (time - seconds(motion.header.stamp))
        age = time - seconds(plan.header.stamp)
        return place_on(plan.path, points, age, motion) if points else [], motion, odometer

    def _in_path(self, track: Track, in_camera: bool, our_speed: float) -> bool:
        info, place = self.latest(topics.VEHICLE_INFO), track.place
        if info is None or track.speed < ONCOMING or place.along < info.length / 2:
            return False
        # A parked car matters if we would touch it; a moving one as soon as it enters our lane.
        # But a simple radar reports a passed car's near corner, which looks just like that.
        moving, offset = track.speed > MOVING, _expected_offset(track)
        gate = max(info.width / 2 + OTHER_HALF_WIDTH, OUR_LANE * (moving and track.centred))
        if in_camera:  # it judges by the lines beside the vehicle, which is a second opinion
            gate += min(place.path_std, MAX_BENEFIT)
        if offset >= gate or track.is_lead:
            return offset < gate
        # Far away one lane is hard to tell from the next, and a gantry from a car at rest. Both
        # become clear with time, so a doubtful object is judged as late as comfort allows.
        closing = max(our_speed - track.speed, 0.0)
        due = place.along < info.length / 2 + DUE_GAP + closing * (
            DUE_TIME + closing / (2 * DUE_DECEL)
        )
        sure = offset < NEXT_LANE - 3 * place.path_std
        return due or (sure and (moving or in_camera)) or (moving and in_camera)

    def _match(self) -> Track | None:
        """Return the radar track of the vehicle that the camera sees."""
        if (camera := self._camera) is None:
            return None
        seen = camera.place

        def aside(track: Track) -> float:  # a camera knows the bearing far better than the distance
            return abs(track.place.y - track.place.x * seen.y / max(seen.x, 1.0))

        near = [t for t in self._radar.values() if _same_distance(t.place.along, seen.along)]
        best = min(
            near, key=lambda t: aside(t) + 0.05 * abs(t.place.along - seen.along), default=None
        )
        return best if best and aside(best) < 1.5 else None

    def _report(self, time: float, odometer: float) -> None:
        info, match = self.latest(topics.VEHICLE_INFO), self._match()
        # Where the radar has the camera's vehicle, the radar decides whether it is in our way.
        tracks = [*self._radar.values(), *([self._camera] if self._camera and not match else [])]
        leads = [
            msgs.Lead(
                gap=track.along(time, odometer) - info.length / 2,
                x=track.place.x,
                y=track.place.y,
                speed=track.speed,
                accel=track.accel,
                camera=track in (match, self._camera),
                radar=track is not self._camera,
            )
            for track in tracks
            if info and track.is_lead and time - track.time <= MAX_AGE
        ]
        leads.sort(key=lambda lead: lead.gap)
        # Of the lane beside ours, and generously: waiting for a car that is not there costs little.
        oncoming = [
            t.offset for t in tracks if t.speed < ONCOMING and abs(t.offset) < 2 * NEXT_LANE
        ]
        left, right = any(offset > 0 for offset in oncoming), any(offset < 0 for offset in oncoming)
        self.publish(
            topics.LEADS, msgs.Leads(header(time, frames.BASE), leads[:MAX_LEADS], left, right)
        )


def _expected_offset(track: Track) -> float:
    """Return how far the object is from our path, or soon will be if it is cutting in."""
    # The further away, the more a tremor of our own path looks like its sideways motion.
    noise = (RATE_NOISE if track.centred else CORNER_SLIDE) + PATH_TREMOR * track.place.along
    approach = -track.offset_rate * math.copysign(1.0, track.offset) - noise
    if track.speed <= MOVING or approach <= 0 or track.place.along > CUT_IN_RANGE:
        return abs(track.offset)
    # We see its tail, and its nose is further over.
    nose = OTHER_LENGTH * approach / math.hypot(track.speed, approach)
    return abs(track.offset) - nose - approach * CUT_IN_TIME


def _same_distance(a: float, b: float) -> bool:
    return abs(a - b) < max(5.0, 0.25 * max(a, b))
