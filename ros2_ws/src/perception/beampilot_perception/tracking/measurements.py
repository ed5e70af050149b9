"""Put each sensor's readings into one form, with how far each can be trusted."""

import cmath
import heapq
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from beampilot_core import msgs
from beampilot_core.boxes import STOREY
from beampilot_core.msgs import TrackedObject
from beampilot_core.numeric import ramp
from beampilot_core.road_user_kinds import tracked_kind

CAR_LENGTH, CAR_WIDTH = 4.5, 1.8  # m, of whatever shows only its near end
UNMEASURED = 1e3  # a standard deviation
MOVING = 1.0  # m/s
# What one sighting adds to the log odds that the thing exists. A radar's echo at rest may be from a
# drain or a sign, so it takes eight scans rather than three.
CERTAIN, CLEAR, FAINT = 100.0, 1.4, 0.52
MIN_PROBABILITY, SURE_PROBABILITY = 0.3, 0.7
# A camera's spread over its distance, from a guess to a sighting; m added to that distance.
VAGUE, BONNET = (0.35, 0.22), 3.0
MAX_READING = 1e3  # m or m/s; no sensor means more
BEARING_STD, CAMERA_FLOOR = 0.004, 0.1  # rad, m
RADAR_STD, RADAR_SPEED_STD, RADAR_SIDE_STD = 0.3, 0.12, 0.3  # m, m/s, m/s
BOX_STD, BOX_BEARING_STD, BOX_SPEED_STD, BOX_SLIDE_STD = 0.02, 0.001, 0.05, 0.5  # m, rad, m/s, m/s
MAX_BOXES = 32
STEEPEST = 0.12  # rise per metre, within which a far vehicle may still be on our road


class Measurement(NamedTuple):
    """In base_link, with x + iy as one number. Each spread is along a direction, then across it."""

    id: int | None  # the sensor's own
    position: complex  # of the middle if `yaw` is known, and otherwise of the near end
    position_std: tuple[float, float]  # along the line of sight
    velocity: complex  # over the ground
    velocity_std: tuple[float, float]  # along `velocity_axis`
    evidence: float
    velocity_axis: complex = 1
    yaw: float | None = None
    length: float = CAR_LENGTH
    width: float = CAR_WIDTH
    z: float = 0.0
    kind: int = TrackedObject.UNKNOWN
    in_lane: float = 0.0  # the probability that it leads our lane, which only a camera judges


def from_camera(model: msgs.ModelOutput, camera_forward: float) -> Iterator[Measurement]:
    """The model's further leads are the same vehicle's future, so only the first is taken."""
    for lead in model.leads[:1]:
        vagueness = abs(lead.x_std) / (abs(lead.x) + BONNET)
        weight = ramp(lead.probability, MIN_PROBABILITY, SURE_PROBABILITY) * ramp(vagueness, *VAGUE)
        if weight and lead.x > 0 and max(lead.x, abs(lead.y), abs(lead.speed)) < MAX_READING:
            across = CAMERA_FLOOR + BEARING_STD * lead.x
            yield Measurement(
                None,
                complex(lead.x + camera_forward, lead.y),
                (abs(lead.x_std) + CAMERA_FLOOR, across),
                complex(lead.speed),
                (min(abs(lead.speed_std), UNMEASURED) + RADAR_SPEED_STD, UNMEASURED),
                CLEAR * weight,
                kind=TrackedObject.VEHICLE,
                in_lane=min(lead.probability, 1.0),
            )


def from_radar(scan: msgs.RadarTracks, our_speed: float) -> Iterator[Measurement]:
    for track in scan.tracks:
        position = complex(track.x, track.y)
        velocity = complex(track.relative_speed + our_speed, track.side_speed)
        if track.x <= 0 or max(abs(position), abs(velocity)) > MAX_READING:
            continue  # such as a slot that the radar has left empty
        spread = RADAR_STD, CAMERA_FLOOR + BEARING_STD * abs(position)
        speed_spread = RADAR_SPEED_STD, RADAR_SIDE_STD if track.has_side_speed else UNMEASURED
        evidence = CLEAR if abs(velocity) > MOVING else FAINT
        if track.length <= 0:
            point = position, spread, velocity, speed_spread, evidence
            yield Measurement(track.id, *point, z=track.clearance)
            continue
        # Of one that stands across our way, either end may be the nearer.
        middle = position - cmath.rect(track.end * track.length / 2, track.yaw)
        if not track.end:
            middle += beyond_near_end(position, track.yaw, track.length)
        box = track.yaw, track.length, track.width, track.clearance
        yield Measurement(track.id, middle, spread, velocity, speed_spread, evidence, 1, *box)


def from_detections(
    detections: Iterable[msgs.Detection], evidence: float, sensor_forward: float = 0.0
) -> Iterator[Measurement]:
    for seen in detections:
        position_std, velocity_std = abs(seen.position_std) + 1e-3, abs(seen.velocity_std) + 1e-3
        yield Measurement(
            seen.id, complex(seen.x + sensor_forward, seen.y), (position_std, position_std),
            complex(seen.vx, seen.vy), (velocity_std, velocity_std), evidence,
            1, seen.yaw, seen.length, seen.width, seen.z, seen.kind,
        )  # fmt: skip


def from_boxes(nearby: msgs.NearbyVehicles) -> Iterator[Measurement]:
    level = (b for b in nearby.vehicles if abs(b.z) < STOREY + STEEPEST * math.hypot(b.x, b.y))
    for box in heapq.nsmallest(MAX_BOXES, level, key=_remoteness):
        position, heading = complex(box.x, box.y), cmath.rect(1.0, box.yaw)
        spread = BOX_STD, BOX_STD + BOX_BEARING_STD * abs(position)
        speed_spread = BOX_SPEED_STD, BOX_SLIDE_STD if box.speed else BOX_SPEED_STD
        yield Measurement(
            box.id, position, spread, box.speed * heading, speed_spread, CERTAIN,
            heading, box.yaw, box.length, box.width, box.z, tracked_kind(box.kind),
        )  # fmt: skip


def beyond_near_end(sight: complex, yaw: float, length: float) -> complex:
    """Return the way from the end of a box that faces us to its middle. `sight` points at it."""
    half = cmath.rect(length / 2, yaw)
    return half if (half * sight.conjugate()).real >= 0 else -half


def _remoteness(box: msgs.VehicleBox) -> float:
    """It counts where a vehicle soon will be, so that a queue cannot hide one that is coming."""
    distance = math.hypot(box.x, box.y)
    closing = (
        -box.speed * (box.x * math.cos(box.yaw) + box.y * math.sin(box.yaw)) / max(distance, 1.0)
    )
    in_our_way = box.x > 0 and abs(box.y) < 3.0
    return min(distance, max(distance - 4.0 * closing, distance / 4)) * (0.4 if in_our_way else 1.0)
