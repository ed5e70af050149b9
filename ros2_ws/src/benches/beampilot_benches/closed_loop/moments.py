"""A recorded drive as a run of moments, one for each picture, placed in its `odom` frame."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from beampilot_core import msgs, topics
from beampilot_core.bag import Bag
from beampilot_core.finite import is_finite
from beampilot_core.stamps import seconds
from beampilot_core.topics import Topic

MAX_AGE = 0.3  # s between a picture and what else is taken to belong to it
_READ = (
    *(topics.MODEL, topics.MOTION, topics.CAMERA_MOUNT, topics.CAR_STATE),
    *(topics.RADAR, topics.BLIND_SPOTS, topics.LEADS, topics.STATUS),
)


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float

    def moved(self, forward: float, left: float = 0.0, turn: float = 0.0) -> "Pose":
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        x, y = self.x + forward * cos - left * sin, self.y + forward * sin + left * cos
        return Pose(x, y, self.yaw + turn)

    def seen_from(self, other: "Pose") -> "Pose":
        origin = Pose(0.0, 0.0, -other.yaw)
        return origin.moved(self.x - other.x, self.y - other.y, self.yaw)


class Moment(NamedTuple):
    time: float  # of the picture
    motion: msgs.Motion  # the nearest to that time
    model: msgs.ModelOutput
    mount: msgs.CameraMount
    car: msgs.CarState
    status: msgs.DriveStatus
    radar: msgs.RadarTracks | None
    blind_spots: msgs.BlindSpots | None
    leads: msgs.Leads | None

    def pose(self, time: float) -> Pose:
        """Return where the recorded car was at a time close to this moment's."""
        motion = self.motion
        dt = time - seconds(motion.header.stamp)
        turn = motion.yaw_rate * dt
        left = (motion.side_speed + motion.speed * turn / 2) * dt
        return Pose(motion.x, motion.y, motion.yaw).moved(motion.speed * dt, left, turn)

    def speed(self, time: float) -> float:
        return self.motion.speed + self.motion.accel * (time - seconds(self.motion.header.stamp))

    def station(self, time: float) -> float:
        return self.motion.odometer + self.motion.speed * (time - seconds(self.motion.header.stamp))


class Cursor:
    """Moves forward through a bag, and holds two moments of it."""

    def __init__(self, bag: Bag) -> None:
        self._moments = _moments(bag)
        self.next = next(self._moments, None)

    def advance(self) -> Moment:
        assert self.next is not None
        moment, self.next = self.next, next(self._moments, None)
        return moment


def _moments(bag: Bag) -> Iterator[Moment]:
    motions: deque[msgs.Motion] = deque(maxlen=50)
    latest: dict[Topic[Any], Any] = {}

    def near(topic: Topic[Any], time: float) -> Any:
        message = latest.get(topic)
        return message if message and abs(seconds(message.header.stamp) - time) < MAX_AGE else None

    for record in bag.records(_READ):
        if not is_finite(message := record.message()):
            continue
        latest[record.topic] = message
        if record.topic is topics.MOTION:
            motions.append(message)
        elif record.topic is topics.MODEL and topics.CAMERA_MOUNT in latest:
            time = seconds(message.header.stamp)
            if near(topics.MOTION, time) and (car := near(topics.CAR_STATE, time)):
                yield Moment(
                    time,
                    min(motions, key=lambda motion: abs(seconds(motion.header.stamp) - time)),
                    message,
                    latest[topics.CAMERA_MOUNT],
                    car,
                    latest.get(topics.STATUS, msgs.DriveStatus()),
                    *(near(t, time) for t in (topics.RADAR, topics.BLIND_SPOTS, topics.LEADS)),
                )
