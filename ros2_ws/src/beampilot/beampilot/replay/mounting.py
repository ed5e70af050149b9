"""Estimate a recording's mounting from its lanes, since it comes with no speed or turn rate.

The road ahead of the camera runs toward the point where the lane's two lines would meet. A model
finds them only within a few degrees of the right pitch, so several are tried, and the best refined.
"""

import dataclasses
import math
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from beampilot.replay.records import LIKELY, ego_lines
from beampilot.replay.sources import MIN_SIDE, open_source
from beampilot_core import msgs
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens, Mount, rotation
from beampilot_core.warp import ROAD_VIEW, Pyramid, Warp
from beampilot_perception.driving_model import DrivingModel

SAMPLE = 16  # frames of a video, spread over its length
LANE_WIDTH = 3.6  # m; the only length that a picture can be scaled by
PITCHES = tuple(map(math.radians, (0, 4, -4, 8, -8, 12, -12, 16, 20)))
YAWS = tuple(map(math.radians, (0, 7, -7)))
HEIGHTS = (0.5, 4.0)  # m; two lines that make it anything else are no lane
ROUNDS = 3
SETTLED = math.radians(0.1)  # a smaller step ends the refining
AGREEMENT = math.radians(0.8)
NUDGES = np.radians([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)]).tolist()  # of pitch and yaw
STRETCH = np.linspace(5.0, 22.0, 12)  # camera heights ahead, over which the lines are read


class Given(NamedTuple):
    """What the user has said of the mounting."""

    height: float | None = None
    pitch: float | None = None
    yaw: float | None = None

    @classmethod
    def in_degrees(cls, height: float | None, *angles: float | None) -> "Given":
        return cls(height, *(None if angle is None else math.radians(angle) for angle in angles))

    def over(self, mount: Mount) -> Mount:
        known = {name: value for name, value in self._asdict().items() if value is not None}
        return dataclasses.replace(mount, **known)


class Reading(NamedTuple):
    mount: Mount
    doubt: float  # the model's own, of the lines' places, in lane widths


def mount_in_file(path: Path, lens: Lens, given: Given) -> Mount | None:
    with open_source(path, SAMPLE) as source:
        return estimate_mount((frame.picture for frame in source.frames), lens, given)


def estimate_mount(pictures: Iterable[Pixels], lens: Lens, given: Given) -> Mount | None:
    """Return the mounting that pictures from one camera show; None if they show no lane."""
    zoom = min(ROAD_VIEW.fx / lens.fx, 1.0)  # all are held at once, and the model sees no finer
    size = max(round(lens.width * zoom), MIN_SIDE), max(round(lens.height * zoom), MIN_SIDE)
    small = (cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures)
    pyramids = [Pyramid(np.asarray(picture, np.uint8)) for picture in small]
    reader = _Reader(lens.resized(*size), given)
    # One picture is enough to start from, and all are then read from there.
    for pyramid in pyramids[:: math.ceil(len(pyramids) / 4)]:
        found = reader.search(pyramid)
        if found and len(pyramids) > 1:
            found = reader.refine(pyramids, found.mount)
        if found:
            return found.mount
    return None


class _Reader:
    def __init__(self, lens: Lens, given: Given) -> None:
        self._lens, self._given = lens, given
        # beampilot's own, whichever is replayed: it needs no run of frames, and is quick.
        self._model = DrivingModel()

    def search(self, picture: Pyramid) -> Reading | None:
        starts = dict.fromkeys(
            self._given.over(Mount(pitch=pitch, yaw=yaw)) for yaw in YAWS for pitch in PITCHES
        )
        readings = (each for start in starts for each in self._read([picture], start))
        likeliest = sorted(readings, key=lambda reading: reading.doubt)[:3]
        refined = filter(None, (self.refine([picture], reading.mount) for reading in likeliest))
        real = filter(None, (self._confirm(picture, reading.mount) for reading in refined))
        return min(real, key=lambda reading: reading.doubt, default=None)

    def refine(self, pictures: Sequence[Pyramid], mount: Mount) -> Reading | None:
        best = None
        for _ in range(ROUNDS):
            if not (readings := self._read(pictures, mount)):
                break
            best = _median(readings)
            if _apart(best.mount, mount) < SETTLED:
                break
            mount = best.mount
        return best

    def _confirm(self, picture: Pyramid, mount: Mount) -> Reading | None:
        """Of so many tries one may imagine a lane, but only a real one stays put in other warps."""
        nudged = (
            self._given.over(Mount(pitch=mount.pitch + pitch, yaw=mount.yaw + yaw))
            for pitch, yaw in NUDGES
        )
        if not (readings := [each for start in nudged for each in self._read([picture], start)]):
            return None
        middle = _median(readings)
        agreeing = sum(_apart(each.mount, middle.mount) < AGREEMENT for each in readings)
        return middle if agreeing > len(NUDGES) / 2 else None

    def _read(self, pictures: Sequence[Pyramid], mount: Mount) -> list[Reading]:
        """Return what each picture that has a lane shows, when it is warped for `mount`."""
        warp = Warp(self._lens, mount, self._model.reads_whole_views)
        readings = (_reading(self._model.run(warp(picture), 1.0), mount) for picture in pictures)
        return [Reading(self._given.over(each.mount), each.doubt) for each in readings if each]


def _median(readings: Sequence[Reading]) -> Reading:
    rows = ((*dataclasses.astuple(each.mount), each.doubt) for each in readings)
    *mount, doubt = map(statistics.median, zip(*rows, strict=True))
    return Reading(Mount(*mount), doubt)


def _apart(one: Mount, other: Mount) -> float:
    return max(abs(one.pitch - other.pitch), abs(one.yaw - other.yaw))


def _reading(model: msgs.ModelOutput, mount: Mount) -> Reading | None:
    """Return the mounting that one output shows."""
    lines = ego_lines(model)
    probability = min(line.probability for line in lines)
    if not probability > LIKELY:
        return None
    # Only the points' directions are trusted, as slopes to the left of and below the view's axis.
    left, right = (np.interp(STRETCH, line.x, line.y) / STRETCH for line in lines)
    below = -np.mean([np.interp(STRETCH, line.x, line.z) for line in lines], axis=0) / STRETCH
    if not (left > right).all():
        return None
    # On flat ground, the lane's apparent width grows in step with its drop below the horizon.
    height_in_lanes, horizon = np.polyfit(left - right, below, 1)
    if not HEIGHTS[0] < LANE_WIDTH * height_in_lanes < HEIGHTS[1]:
        return None
    # Its centre is at offset / x + heading + curvature x / 2, and the width goes as 1 / x.
    terms = np.array([left - right, np.ones(len(STRETCH)), 1 / (left - right)]).T
    heading = np.linalg.lstsq(terms, (left + right) / 2, rcond=None)[0][1]
    x, y, z = rotation(0.0, mount.pitch, mount.yaw).T @ (1.0, heading, -horizon)
    pitch, yaw = math.atan2(z, x), -math.atan2(y, math.hypot(x, z))
    std = np.mean([np.interp(STRETCH, line.x, line.std) for line in lines])
    doubt = std * height_in_lanes / probability**4
    return Reading(Mount(float(LANE_WIDTH * height_in_lanes), pitch, yaw), float(doubt))
