"""Match each scan's readings to the tracks, and start and end tracks."""

import cmath
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.msgs import TrackedObject
from beampilot_perception.tracking.measurements import (
    FAINT,
    MOVING,
    Measurement,
    beyond_near_end,
)
from beampilot_perception.tracking.motion_filter import MotionFilter, ellipse
from beampilot_perception.tracking.track import (
    CAMERA,
    FIRM_ODDS,
    GRACE,
    IN_VIEW,
    SCALE_STD,
    STRAIGHT_AHEAD,
    SUDDEN,
    SUDDEN_DOUBT,
    Track,
)

GATE = 16.0  # squared deviations, within which a reading may be of a track
# m of doubt between two sensors over where a thing's middle is, and the most that it jumps in one.
MISMATCH, MAX_JUMP = 0.4, 4.0
CONFIRMED_FAVOUR, RANGED_FAVOUR = 6.0, GATE  # taken off the cost of a match
PULL, PULLED_FROM = 0.025, 45.0  # m for each m beyond that: a camera draws far cars into our lane
OWN_IDS = 2**31  # and above. Those below are the world's
MAX_READINGS = 96  # of one scan, the nearest
LISTS_ALL = TrackedObject.BOXES | TrackedObject.RAYS  # what these leave out is not there


class Viewpoint(NamedTuple):
    """base_link in odom, at a scan's time."""

    position: complex
    yaw: float
    altitude: float
    speed: float = 0.0


class MultiObjectTracker:
    """It knows nothing of lanes or of paths, and drops nothing for its speed or its direction."""

    def __init__(self) -> None:
        self.time = -math.inf
        self._tracks: list[Track] = []
        self._filter = MotionFilter()
        self._known: dict[int, dict[int, Track]] = {}  # by sensor, and by that sensor's id
        self._scanned: dict[int, float] = {}
        self._ids = itertools.count()

    def working(self, sensor: int, within: float = IN_VIEW) -> bool:
        return self.time - self._scanned.get(sensor, -math.inf) <= within

    def update(
        self, time: float, sensor: int, scan: Iterable[Measurement], view: Viewpoint
    ) -> None:
        if time > self.time + 1e-4:
            if self._tracks:
                wanders = [value for track in self._tracks for value in track.wander]
                self._filter.predict(time - self.time, np.array(wanders).reshape(-1, 2))
            self.time = time
        self._scanned[sensor], readings = time, list(scan)
        if len(readings) > MAX_READINGS:
            readings = sorted(readings, key=lambda reading: abs(reading.position))[:MAX_READINGS]
        turn = cmath.rect(1.0, view.yaw)
        sights = [reading.position * turn for reading in readings]
        # A scan may be older than the last one, so it is compared with the tracks as they were.
        state = self._filter.state.view(complex)
        since = state[:, 1] * (self.time - time)
        drifts, places = since.tolist(), (state[:, 0] - since - view.position).tolist()
        rows = self._match(time, sensor, readings, sights, places)
        self._start(time, sensor, readings, rows, sights, view)

        corrected, values = [], list[float]()
        for reading, sight, row in zip(readings, sights, rows, strict=True):
            track = self._tracks[row]
            was_ranged = track.ranged(time)
            if sensor == CAMERA and not was_ranged and self.working(TrackedObject.RADAR):
                # What a working radar does not see may be a shadow.
                reading = reading._replace(evidence=min(reading.evidence, FAINT))
            track.see(time, sensor, reading, view.yaw, view.altitude)
            if sensor == CAMERA and was_ranged:
                continue  # its word that the thing is there counts, but its distance adds nothing
            if sensor != CAMERA and not was_ranged:
                self._filter.restart(row)
            middle = view.position + sight + (drifts[row] if row < len(drifts) else 0.0)
            if reading.yaw is None:
                middle += beyond_near_end(sight, track.yaw, track.length)
            velocity = reading.velocity * turn
            corrected.append(row)
            values += middle.real, middle.imag, velocity.real, velocity.imag
            values += ellipse(sight, *reading.position_std)
            values += ellipse(reading.velocity_axis * turn, *reading.velocity_std)
        if corrected:
            table = np.array(values).reshape(len(corrected), -1)
            self._filter.correct(np.array(corrected), table, robust=sensor == CAMERA)
        self._known[sensor] = {
            reading.id: self._tracks[row]
            for reading, row in zip(readings, rows, strict=True)
            if reading.id is not None
        }
        if sensor == CAMERA:
            self._weigh_leads({row: r.in_lane for r, row in zip(readings, rows, strict=True)})
        if sensor & LISTS_ALL:
            listed = set(rows)
            self._keep(
                [n in listed or sensor not in t.sightings for n, t in enumerate(self._tracks)]
            )

    def report(self, view: Viewpoint) -> list[msgs.TrackedObject]:
        """Drop the tracks that have faded, and return the confirmed ones."""
        time, working = self.time, sum(sensor for sensor in self._scanned if self.working(sensor))
        spreads = self._filter.covariance[:, :4, :4].astype(np.float32).reshape(-1, 16)
        objects, alive, camera_works = [], [], bool(working & CAMERA)
        for row, (x, y, vx, vy, ax, ay) in enumerate(self._filter.state.tolist()):
            track, speed = self._tracks[row], math.hypot(vx, vy)
            distance = abs(complex(x, y) - view.position)
            if time - track.seen < GRACE:
                track.note_rest(speed, distance, view.speed)
            existence = track.existence(time, speed, distance, working)
            alive.append(existence > 0)
            if not (track.confirmed and existence):
                continue
            if not (sensors := track.sensors(time)) and (speed <= MOVING or track.underfoot):
                self._filter.settle(row)
                vx = vy = ax = ay = 0.0
            heading = complex(vx, vy) / speed if speed > MOVING else cmath.rect(1.0, track.yaw)
            accel = ax * heading.real + ay * heading.imag
            scale_std = 0.0 if track.ranged(track.seen) else SCALE_STD
            objects.append(msgs.TrackedObject(
                track.id, track.kind, sensors, existence, x, y, track.z, track.yaw, track.oriented,
                track.length, track.width, vx, vy, accel, track.yaw_rate, track.climb,
                spreads[row], scale_std, track.in_lane(camera_works),
            ))  # fmt: skip
        self._keep(alive)
        return objects

    def _weigh_leads(self, leads: dict[int, float]) -> None:
        """Take in the probability with which a picture calls each row our lead."""
        firm = any(self._tracks[row].lane_odds > FIRM_ODDS for row in leads)
        for row, track in enumerate(self._tracks):
            if CAMERA in track.sightings:
                track.weigh_lane(leads.get(row, 0.0), self.working(TrackedObject.RADAR))
                track.underfoot &= row in leads or not firm

    def _match(
        self,
        time: float,
        sensor: int,
        readings: list[Measurement],
        sights: list[complex],
        places: list[complex],
    ) -> list[int]:
        """Return the row of each reading's track, or -1 if it has none."""
        known, rows = self._known.get(sensor, {}), [-1] * len(readings)
        free = {track: row for row, track in enumerate(self._tracks)}
        for index, reading in enumerate(readings):
            if reading.id in known and (track := known[reading.id]) in free:
                reach = MAX_JUMP + (track.length / 2 if reading.yaw is None else 0.0)
                if abs(sights[index] - places[free[track]]) < reach:
                    rows[index] = free.pop(track)
        if sensor & LISTS_ALL or -1 not in rows:
            return rows
        pairs = [
            (cost, index, row)
            for index, reading in enumerate(readings)
            if rows[index] < 0
            for cost, row in self._costs(
                time, sensor, reading, sights[index], places, free.values()
            )
        ]
        for _, index, row in sorted(pairs):
            if rows[index] < 0 and row not in rows:
                rows[index] = row
        return rows

    def _costs(
        self,
        time: float,
        sensor: int,
        reading: Measurement,
        sight: complex,
        places: list[complex],
        rows: Iterable[int],
    ) -> Iterator[tuple[float, int]]:
        """Yield the tracks that a reading may be of, with twice the negative log likelihood."""
        distance = abs(sight) + 1e-6
        widest = MAX_JUMP + math.sqrt(GATE) * reading.position_std[1]
        turn, longest = distance / (sight or 1), 0.6 * distance + 2 * MAX_JUMP
        for row in rows:
            apart = (places[row] - sight) * turn
            if not (-widest <= apart.imag <= widest and -longest <= apart.real <= longest):
                continue
            track, place = self._tracks[row], places[row]
            if reading.yaw is None:
                place -= beyond_near_end(place, track.yaw, track.length)
            (along, across), ranged = reading.position_std, track.ranged(time)
            if sensor != CAMERA or ranged:  # the track may rest on another sensor
                along, across = math.hypot(along, MISMATCH), math.hypot(across, MISMATCH)
            if sensor == CAMERA and ranged:
                across += PULL * max(distance - PULLED_FROM, 0.0)
            if (sensor == CAMERA) == ranged and CAMERA in (sensor, *track.sightings):
                along = math.hypot(along, 0.6 * SCALE_STD * distance)  # only one knows the scale
            xx, xy, yy = ellipse(sight, along, across)
            (own_xx, own_xy), (_, own_yy) = self._filter.covariance[row, :2, :2].tolist()
            xx, xy, yy, miss = xx + own_xx, xy + own_xy, yy + own_yy, sight - place
            size = max(xx * yy - xy * xy, 1e-12)
            squares = (
                yy * miss.real**2 - 2 * xy * miss.real * miss.imag + xx * miss.imag**2
            ) / size
            if squares < GATE:
                favour = CONFIRMED_FAVOUR * track.confirmed + RANGED_FAVOUR * ranged
                yield squares + math.log(size) - favour, row

    def _start(
        self,
        time: float,
        sensor: int,
        readings: list[Measurement],
        rows: list[int],
        sights: list[complex],
        view: Viewpoint,
    ) -> None:
        """Give each unmatched reading a track of its own. So a wild one disturbs no other."""
        if new := [index for index, row in enumerate(rows) if row < 0]:
            self._filter.add([view.position + sights[index] for index in new])
        for index in new:
            number = readings[index].id if sensor == TrackedObject.BOXES else None
            if number is None:
                number = OWN_IDS + next(self._ids) % OWN_IDS
            rows[index] = len(self._tracks)
            self._tracks.append(Track(number, time))
            place = readings[index].position
            if place.real < SUDDEN * view.speed and abs(place.imag) < STRAIGHT_AHEAD:
                self._tracks[-1].doubted_until = time + SUDDEN_DOUBT

    def _keep(self, wanted: list[bool]) -> None:
        if not all(wanted):
            self._filter.keep([row for row, keep in enumerate(wanted) if keep])
            self._tracks = list(itertools.compress(self._tracks, wanted))
