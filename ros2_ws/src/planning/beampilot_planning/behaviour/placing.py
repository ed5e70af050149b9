"""Place the tracked objects on the reference path: along it and across it, as they are now."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from beampilot_core import msgs
from beampilot_core.boxes import STOREY
from beampilot_core.numeric import clamp
from beampilot_core.stamps import seconds
from beampilot_planning.reference_path import ReferencePath

LIKELY = 0.5  # the least probability that is acted on
STANDING = 0.4  # m/s
PERSON_WIDTH = 1.0  # m
MAX_AGE = 20.0  # s for which objects are dead-reckoned after their tracker has failed
# m/s of a speed's spread. Up to the first it is taken as it is, and beyond that given some benefit.
SURE_SPEED, BENEFIT = 3.0, 1.0


@dataclass(slots=True, eq=False)
class Placed:
    source: msgs.TrackedObject
    position: complex  # of its middle, in base_link
    yaw: float  # in base_link, the way that it goes; its own way if it stands
    ground_speed: float
    standing: bool
    index: int  # of the path's nearest point
    direction: complex  # of the path there
    station: float  # m along the path, of its middle
    left: float  # m, of its middle from the path
    gap: float  # m along the path, from our bumper
    clearance: float  # m between its side and ours, if we passed it; negative if we would not
    alignment: float  # the cosine of its angle to the path
    speed: float  # along the path, to act on
    read_speed: float  # as the tracker has it
    side_speed: float
    accel: float  # along the path
    path_std: float  # m, of the path beside it
    std: float  # m, of `left`
    speed_std: float
    side_speed_std: float
    lanes: float  # how many lanes it is to the left of the one that we follow

    @property
    def unprotected(self) -> bool:
        """Whether it is a person, on foot or on two wheels. A radar tells only by the size."""
        source = self.source
        return source.oriented and source.width < PERSON_WIDTH and source.kind != source.OBSTACLE

    @property
    def called_lead(self) -> bool:
        """Whether the camera, which sees the lines beside it, takes it for our lead."""
        return self.source.in_lane > LIKELY

    def as_lead(self, gap: float | None = None, role: int = msgs.Lead.IN_PATH) -> msgs.Lead:
        source, rear = self.source, self.position - self.direction * self.source.length / 2
        speed, accel = self.speed, self.accel
        if self.standing:  # only a radar can tell a creep from noise
            speed, accel = (0.0, 0.0) if source.scale_std else (max(speed, 0.0), accel)
        camera, radar = source.sensors & source.CAMERA, source.sensors & source.RADAR
        gap = self.gap if gap is None else gap
        return msgs.Lead(
            gap, rear.real, rear.imag, speed, accel, bool(camera), bool(radar), source.id, role
        )


def place(
    report: msgs.TrackedObjects, path: ReferencePath, motion: msgs.Motion, info: msgs.VehicleInfo
) -> list[Placed]:
    age = seconds(motion.header.stamp) - seconds(report.header.stamp)
    sources = [each for each in report.objects if each.existence > LIKELY]
    if not sources or abs(age) > MAX_AGE:
        return []
    here, turn = complex(motion.x, motion.y), cmath.rect(1.0, -motion.yaw)
    moved = [_moved(source, age) for source in sources]
    positions = [(position - here) * turn for position, _ in moved]
    # Of the squared distance to each point, only these terms differ from point to point.
    points = path.points.view(float).reshape(-1, 2)
    toward = np.array(positions).view(float).reshape(-1, 2) @ points.T
    nearest = (abs(path.points) ** 2 / 2 - toward).argmin(axis=1)
    arrays = (
        path.points,
        path.directions,
        path.distances,
        path.heights,
        path.std,
        path.aside,
    )
    beside = zip(nearest.tolist(), *(array[nearest].tolist() for array in arrays), strict=True)
    bumper, bend = info.length / 2 - path.line.follower, float(path.line.curvature[0])

    placed = []
    for source, position, (_, velocity), there in zip(
        sources, positions, moved, beside, strict=True
    ):
        index, point, direction, station, height, path_std, moved_over = there
        velocity *= turn
        axis = cmath.rect(1.0, source.yaw) * turn
        if source.kind == source.PEDESTRIAN and abs(velocity) > STANDING:
            axis = velocity / abs(velocity)  # people step sideways too
        if not source.oriented:  # most things lie along the road, beyond the end that shows
            position += (direction - axis) * source.length / 2
            axis = direction
        offset = (position - point) / direction
        if not index and offset.real < 0:  # the road behind is taken to bend as it does here
            turned = clamp(bend * offset.real, -1.0, 1.0)
            offset -= 0.5j * turned * offset.real
            direction *= cmath.rect(1.0, turned)
        if abs(source.z - height) > STOREY and abs(source.climb) < 0.1:
            continue
        along, skew = velocity / direction, axis / direction
        # The spreads, in the path's axes.
        xx, xy, _, _, _, yy, _, _, _, _, uu, uv, _, _, _, vv = source.covariance.tolist()
        way = direction / turn
        cos2, sin2, mixed = way.real**2, way.imag**2, 2 * way.real * way.imag
        variance = xx * sin2 - xy * mixed + yy * cos2
        variance += (source.scale_std * (position / direction).imag) ** 2 + path_std**2
        speed_std = math.sqrt(abs(uu * cos2 + uv * mixed + vv * sin2))
        side_speed_std = math.sqrt(abs(uu * sin2 - uv * mixed + vv * cos2))

        speed = _speed_to_act_on(along.real, speed_std, source.scale_std, abs(motion.speed))
        if source.oriented:
            ground_speed = abs((velocity / axis).real)
            axis *= -1 if (velocity / axis).real < -STANDING else 1
        else:
            ground_speed = abs(speed)
            axis *= -1 if speed < -STANDING else 1
        alignment = (axis / direction).real
        cos, sin = abs(skew.real) / 2, abs(skew.imag) / 2
        station += offset.real
        gap = station - source.length * cos - source.width * sin - bumper
        clearance = abs(offset.imag) - source.length * sin - source.width * cos - info.width / 2
        lanes = (offset.imag + moved_over) / path.lane_width
        placed.append(Placed(
            source, position, cmath.phase(axis), ground_speed, ground_speed < STANDING,
            index, direction, station, offset.imag, gap, clearance, alignment,
            speed, along.real, along.imag, source.accel * alignment,
            path_std, math.sqrt(abs(variance)), speed_std, side_speed_std, lanes,
        ))  # fmt: skip
    return placed


def _moved(source: msgs.TrackedObject, age: float) -> tuple[complex, complex]:
    """Return position and velocity `age` seconds on. Braking goes on, and speeding up does not."""
    position, velocity = complex(source.x, source.y), complex(source.vx, source.vy)
    if source.accel >= 0 or not velocity:
        return position + velocity * age, velocity
    lasts = abs(velocity) / -source.accel
    time = min(age, lasts)
    return position + velocity * time * (1 - time / lasts / 2), velocity * (1 - time / lasts)


def _speed_to_act_on(speed: float, std: float, scale_std: float, our_speed: float) -> float:
    """Firm braking waits until a speed is known, and allows for a camera's error of scale."""
    if speed < our_speed:
        speed = min(speed + BENEFIT * max(std - SURE_SPEED, 0.0), our_speed)
        speed = max(speed - scale_std * (our_speed - speed), min(speed, 0.0))
    return speed
