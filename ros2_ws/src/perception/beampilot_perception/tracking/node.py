"""The tracker node."""

import cmath
import math
from collections.abc import Iterable

from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import Daemon, on
from beampilot_core.msgs import TrackedObject
from beampilot_core.stamps import header, seconds
from beampilot_perception.tracking import measurements
from beampilot_perception.tracking.measurements import CERTAIN, CLEAR, Measurement
from beampilot_perception.tracking.multi_object_tracker import (
    LISTS_ALL,
    MultiObjectTracker,
    Viewpoint,
)

MAX_AGE = 0.3  # s, of the car's motion
MAX_BREAK = 1.0  # s between scans, after which the tracks are worthless
MISSED_SCAN = 0.075  # s
USUAL_RADAR_RANGE = 150.0  # m


class Tracker(Daemon):
    """Fuses camera, radar and corner radars into one list of objects, of any kind and direction.

    On a trip the world's own boxes and the rays take their place, since those leave nothing out.
    """

    name = "tracker"
    reads = (topics.CAMERA_MOUNT, topics.MOTION, topics.TRIP)
    writes = (topics.OBJECTS,)
    urgent = True

    def __init__(self, settings: None = None) -> None:
        super().__init__(settings)
        self._tracks = MultiObjectTracker()
        self._on_boxes = False
        self._motion = msgs.Motion()
        self._altitude = self._radar_range = 0.0

    @on(topics.MODEL)
    def on_picture(self, now: float, model: msgs.ModelOutput) -> None:
        if self._ready(now, model.header, TrackedObject.CAMERA):
            mount = self.latest(topics.CAMERA_MOUNT) or msgs.CameraMount()
            if model.objects:
                seen = measurements.from_detections(model.objects, CLEAR, mount.forward)
                self._update(model.header, TrackedObject.DETECTOR, seen)
            seen = measurements.from_camera(model, mount.forward)
            self._update(model.header, TrackedObject.CAMERA, seen)
            if not self._tracks.working(TrackedObject.RADAR, MISSED_SCAN):  # whose come sooner
                self._report()

    @on(topics.RADAR)
    def on_scan(self, now: float, scan: msgs.RadarTracks) -> None:
        if self._ready(now, scan.header, TrackedObject.RADAR):
            self._radar_range, motion = scan.range or USUAL_RADAR_RANGE, self._motion
            later = seconds(scan.header.stamp) - seconds(motion.header.stamp)
            seen = measurements.from_radar(scan, motion.speed + motion.accel * later)
            self._update(scan.header, TrackedObject.RADAR, seen)
            self._report()

    @on(topics.CORNER_RADAR)
    def on_corners(self, now: float, scan: msgs.Detections) -> None:
        if self._ready(now, scan.header, TrackedObject.CORNER_RADAR):
            seen = measurements.from_detections(scan.detections, CLEAR)
            self._update(scan.header, TrackedObject.CORNER_RADAR, seen)

    @on(topics.OBSTACLES)
    def on_rays(self, now: float, scan: msgs.Detections) -> None:
        if self._ready(now, scan.header, TrackedObject.RAYS):
            self._update(
                scan.header,
                TrackedObject.RAYS,
                measurements.from_detections(scan.detections, CERTAIN),
            )

    @on(topics.NEARBY)
    def on_boxes(self, now: float, nearby: msgs.NearbyVehicles) -> None:
        if self._ready(now, nearby.header, TrackedObject.BOXES):
            self._update(nearby.header, TrackedObject.BOXES, measurements.from_boxes(nearby))
            self._report()

    def _ready(self, now: float, stamped: msgs.Header, sensor: int) -> bool:
        """Return whether a scan is to be used, and if so bring our own motion up to date."""
        trip = self.fresh(topics.TRIP, now, MAX_BREAK)
        on_boxes = trip is not None and trip.state != trip.OFF
        if on_boxes != bool(sensor & LISTS_ALL):
            return False
        motion, time = self.fresh(topics.MOTION, now, MAX_AGE), seconds(stamped.stamp)
        if motion is None or abs(time - now) > MAX_BREAK:
            return False
        run, self._motion = motion.odometer - self._motion.odometer, motion
        self._altitude += math.copysign(run, motion.speed) * math.sin(motion.grade)
        # An odometer that goes back is a restarted pose filter's, whose odom begins anew.
        if on_boxes != self._on_boxes or run < 0 or abs(time - self._tracks.time) > MAX_BREAK:
            self._tracks, self._on_boxes = MultiObjectTracker(), on_boxes
        return True

    def _update(self, stamped: msgs.Header, sensor: int, scan: Iterable[Measurement]) -> None:
        time = seconds(stamped.stamp)
        self._tracks.update(time, sensor, scan, self._viewpoint(time))

    def _viewpoint(self, time: float) -> Viewpoint:
        motion = self._motion
        dt = time - seconds(motion.header.stamp)
        heading = cmath.rect(1.0, motion.yaw + motion.yaw_rate * dt / 2)
        run = complex(motion.speed, motion.side_speed) * heading * dt
        yaw = motion.yaw + motion.yaw_rate * dt
        return Viewpoint(complex(motion.x, motion.y) + run, yaw, self._altitude, motion.speed)

    def _report(self) -> None:
        tracks = self._tracks
        view, stamped = self._viewpoint(tracks.time), header(tracks.time, frames.ODOM)
        place, reach = view.position, self._radar_range * tracks.working(TrackedObject.RADAR)
        report = msgs.TrackedObjects(
            stamped, tracks.report(view), place.real, place.imag, view.yaw, reach
        )
        report.complete = self._on_boxes
        self.publish(topics.OBJECTS, report)
