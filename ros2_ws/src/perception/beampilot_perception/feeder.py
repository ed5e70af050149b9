"""Keep a driving model's histories at 20 Hz, whatever rate the pictures come at."""

import math
from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beampilot_core import msgs
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Mount
from beampilot_core.warp import close_view, split_views
from beampilot_perception.interfaces import IMAGE_QUEUE, Feed, Interface
from beampilot_perception.sessions import Tensors
from beampilot_perception.spacing import EarlierPictures

PERIOD = 0.05  # s; the rate is part of the model
MAX_GAP = 1.0  # s without a picture, after which the past is another scene
PHASE_GAIN = 0.05  # a camera's clock is followed slowly, so that its jitter is not taken for drops
LATENCY = 1.5 * PERIOD  # s: a picture's age, and half of the time for which its answer holds
# s that openpilot adds to the pedals' lag, and to the steering's: until 0.9.7, and in 0.10.0.
SMOOTHING, STEERING_ALLOWANCE, STEERING_SMOOTHING = 0.3, 0.2, 0.1
LANE_CHANGES = {msgs.Blinker.LEFT: 3, msgs.Blinker.RIGHT: 4}  # places among comma's eight desires


class Moment(NamedTuple):
    """What is known when a picture is taken."""

    time: float | None = None  # s; one frame after the last picture if absent
    speed: float | None = None  # m/s
    lane_change: int = msgs.Blinker.NONE  # the side to which one is under way
    keep_left: bool = False
    steer_lag: float = 0.2  # s
    pedal_lag: float = 0.5  # s


def pack(views: Pixels) -> Pixels:
    """Return the views as comma's tensor (2, 6, 128, 256): four luma phases, then U and V."""
    luma, u, v = split_views(views)
    planes = np.empty((2, 6, 128, 256), np.uint8)
    for index, (row, column) in enumerate(((0, 0), (1, 0), (0, 1), (1, 1))):
        planes[:, index] = luma[:, row::2, column::2]
    planes[:, 4], planes[:, 5] = u, v
    return planes


class Feeder:
    """Holds each signal's value in each recent frame. All of them start at zero.

    A frame for which no picture came repeats the one before it, so the histories keep time and stay
    in step. A second picture within one frame takes the place of the first. The earlier picture of
    a pair is chosen by its own time, since every speed depends on their spacing.
    """

    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        self._feeds = {feed.signal: feed for feed in interface.feeds}
        self.missed = 0  # frames, in all
        self.reset()

    def reset(self) -> None:
        self._histories = {
            signal: deque([_zeros(feed)] * (max(feed.ages) + 1), max(feed.ages) + 1)
            for signal, feed in self._feeds.items()
        }
        self._earlier = EarlierPictures(self._interface.spacing * PERIOD)
        self._partner: dict[str, Pixels] = {}  # the earlier picture, by the signals that hold it
        self._captured = -math.inf  # the time of the newest picture
        self._clock = -math.inf  # the time of the newest frame
        self._lane_change = msgs.Blinker.NONE

    @property
    def timed(self) -> bool:
        """Whether the two pictures are as far apart as the model takes them to be."""
        return bool(self._partner)

    def take(self, views: Pixels, moment: Moment, camera_height: float = Mount.height) -> None:
        """Move on to the frame in which a picture falls."""
        is_new = self._advance(moment.time)
        pulse = np.zeros(8, np.float32)
        if not is_new and "pulse" in self._histories:
            pulse += self._histories["pulse"][-1]
        # The model ends a manoeuvre itself, so it is told only of the beginning.
        if moment.lane_change not in (self._lane_change, msgs.Blinker.NONE):
            pulse[LANE_CHANGES[moment.lane_change]] = 1.0
        self._lane_change = moment.lane_change
        planes = pack(views)
        if self._interface.plans_speed:  # beampilot's own reads one picture
            partner = self._earlier.partner_of(self._captured, planes)
            self._partner = {} if partner is None else _pictures(partner) | {IMAGE_QUEUE: partner}
        look_ahead = moment.steer_lag + LATENCY, moment.pedal_lag + SMOOTHING + LATENCY
        speed = moment.speed or 0.0
        self.note(
            {
                **_pictures(planes),
                "close": close_view(views),
                "height": np.array(camera_height),
                "pulse": pulse,
                "traffic": np.array([not moment.keep_left, moment.keep_left], np.float32),
                "look_ahead": np.array(look_ahead),
                "steering": np.array([speed, moment.steer_lag + STEERING_ALLOWANCE]),
                "smoothed_steering": np.array([speed, moment.steer_lag + STEERING_SMOOTHING]),
            }
        )

    def note(self, signals: Mapping[str, NDArray[Any]]) -> None:
        """Keep those of this frame's signals that are ever fed."""
        for signal in signals.keys() & self._histories.keys():
            self._histories[signal][-1] = signals[signal]

    def inputs(self, stage: int) -> Tensors:
        tensors = {}
        for name, feed in self._interface.stages[stage].items():
            history = self._histories[feed.signal]
            values = [history[-1 - age] for age in feed.ages]
            if feed.signal in self._partner and feed.ages[0]:
                values[0] = self._with_partner(feed, values[0])
            rows = np.concatenate([value.ravel()[: feed.width] for value in values])
            if feed.group > 1:
                rows = rows.reshape(-1, feed.group, feed.width).max(axis=1)
            tensors[name] = rows.reshape(feed.shape)
        return tensors

    def _with_partner(self, feed: Feed, oldest: NDArray[Any]) -> NDArray[Any]:
        if feed.queue_axis is None:
            return self._partner[feed.signal]
        queue = oldest.copy()  # as it was a frame ago, so its newest picture has the age of one
        np.moveaxis(queue, feed.queue_axis, 0)[-self._interface.spacing] = self._partner[
            feed.signal
        ]
        return queue

    def _advance(self, time: float | None) -> bool:
        """Return whether a new frame has begun."""
        last = self._captured
        if time is None:
            time = max(last + PERIOD, 0.0)
        if not 0 <= time - last <= MAX_GAP:
            self.reset()
            self._clock = time - PERIOD
        frames = max(round((time - self._clock) / PERIOD), 0)
        self._clock += frames * PERIOD
        self._clock += PHASE_GAIN * (time - self._clock)
        self.missed += max(frames - 1, 0)
        self._captured = time
        for signal, history in self._histories.items():
            for _ in range(frames - 1):
                history.append(_missed(self._feeds[signal], history[-1]))
            if frames:
                history.append(history[-1])  # until this frame's value is noted
        return frames > 0


def _pictures(planes: Pixels) -> dict[str, Pixels]:
    return {"views": planes, "road": planes[0], "wide": planes[1]}


def _zeros(feed: Feed) -> NDArray[Any]:
    return np.zeros(feed.width if feed.queue_axis is None else feed.shape, np.uint8)


def _missed(feed: Feed, last: NDArray[Any]) -> NDArray[Any]:
    """Return what stands in for a signal in a frame that had no picture."""
    if feed.queue_axis is None:
        return np.zeros_like(last) if feed.pulses else last
    queue = np.moveaxis(last, feed.queue_axis, 0)
    newest = np.zeros_like(queue[-1:]) if feed.pulses else queue[-1:]
    return np.moveaxis(np.concatenate([queue[1:], newest]), 0, feed.queue_axis)
