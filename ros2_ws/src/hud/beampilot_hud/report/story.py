"""Read what a report tells from a bag, in one pass that decodes few of its messages."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from beampilot_core import msgs, topics
from beampilot_core.bag import Bag, Record
from beampilot_core.errors import InputError
from beampilot_core.stamps import seconds
from beampilot_core.topics import Topic
from beampilot_hud.report.events import Event, Events
from beampilot_hud.report.samples import MAX_AGE, PERIOD, Samples

MAX_PICTURES = 24
MAX_SILENCE = 10 * 10**9  # ns; a longer one is a clock that was set
TIMED = (
    *(topics.CAR_STATE, topics.IMU, topics.MOTION, topics.CONTROL, topics.MODEL),
    *(topics.RADAR, topics.LEADS, topics.PLAN, topics.TRIP, topics.STATUS),
)
_KEPT = (topics.GROUND_TRUTH, topics.POSE, topics.PREVIEW, topics.VEHICLE_INFO, topics.ROADS)
_PAST_STAMP = 12  # bytes of CDR before what can stay the same from one message to the next


@dataclass(slots=True)
class Pace:
    """How steadily one topic came. Times are in ns from the drive's start."""

    first: int
    last: int
    count: int = 0
    longest: int = 0
    longest_at: int = 0

    def silence(self, end: int) -> tuple[float, float]:
        """Return the longest gap and its start in seconds. One that lasted to `end` counts."""
        longest, at = max((self.longest, self.longest_at), (end - self.last, self.last))
        return longest * 1e-9, at * 1e-9


class Story:
    def __init__(self, bag: Bag) -> None:
        self.log, self.paces = Events(), dict[Topic[Any], Pace]()
        self.pictures: dict[float, bytes] = {}  # the JPEG at each disengagement, by its time
        self._samples, self._latencies = Samples(), array("d")
        self._latest: dict[Topic[Any], Record] = {}
        self._status, self._frame, self._planned = b"", 0.0, False
        self.began, self.end = 0.0, 0  # s on the graph's clock; ns from then
        self._read(bag)
        if not self.paces:
            raise InputError(f"{bag.path} holds no drive")
        self.columns, self.on_map = self._samples.columns(), self._samples.on_map
        self.events = self.log.finish(self.end * 1e-9)
        self.latencies = np.array(self._latencies)  # s from each picture to its first command

    def last(self, topic: Topic[Any]) -> Any:
        record = self._latest.get(topic)
        return record.message() if record else None

    def _read(self, bag: Bag) -> None:
        told: dict[Topic[Any], Callable[[float, Any], None]] = {
            topics.CALLS: self.log.call,
            topics.SETTINGS: self.log.setting,
            topics.DIAGNOSTICS: self.log.health,
        }
        timed, latest, paces, period = set(TIMED), self._latest, self.paces, round(PERIOD * 1e9)
        clock, elapsed, due = None, 0, 0
        for record in bag.records({*TIMED, *_KEPT, *told}):
            now, topic = record.nanoseconds, record.topic
            if now != clock:
                if clock is not None and -MAX_SILENCE < now - clock < MAX_SILENCE:
                    if elapsed >= due:
                        self._sample(elapsed * 1e-9, clock)
                        due = (elapsed // period + 1) * period
                    elapsed += max(now - clock, 0)
                else:
                    self.began = (now - elapsed) * 1e-9
                clock = now
            latest[topic] = record
            if topic in timed:
                pace = paces.get(topic) or paces.setdefault(topic, Pace(elapsed, elapsed))
                if elapsed - pace.last > pace.longest:
                    pace.longest, pace.longest_at = elapsed - pace.last, pace.last
                pace.last = elapsed
                pace.count += 1
                if topic is topics.STATUS:
                    self._take_status(elapsed * 1e-9, record)
                elif topic is topics.PLAN:
                    self._planned = True
                elif self._planned and topic is topics.CONTROL:
                    self._time_command(record.message())
            elif topic in told:
                told[topic](elapsed * 1e-9, record.message())
        self.end = elapsed
        self._sample(elapsed * 1e-9, clock or 0)

    def _sample(self, time: float, now: int) -> None:
        failsafe, status = (
            self._samples.add(time, now, self._latest),
            self._latest.get(topics.STATUS),
        )
        silent = status is not None and now - status.nanoseconds > MAX_AGE
        if silent:
            self._status = b""  # so that it is heard if it comes back
        if trip := self.last(topics.TRIP):
            self.log.trip(time, trip)
        self._keep_picture(self.log.backend(time, failsafe, silent))

    def _take_status(self, time: float, record: Record) -> None:
        if (content := record.data[_PAST_STAMP:]) != self._status:
            self._status = content
            self._keep_picture(self.log.status(time, record.message()))

    def _keep_picture(self, event: Event | None) -> None:
        if event and len(self.pictures) < MAX_PICTURES and (still := self.last(topics.PREVIEW)):
            self.pictures[event.time] = still.data.tobytes()

    def _time_command(self, command: msgs.ControlCommand) -> None:
        if (frame := seconds(command.frame_stamp)) != self._frame:
            self._frame, self._planned = frame, False
            self._latencies.append(seconds(command.header.stamp) - frame)
