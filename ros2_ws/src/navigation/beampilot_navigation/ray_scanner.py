"""Scan the path ahead with rays, for what is built on it or has fallen there."""

import cmath
import itertools
import math
from collections.abc import Generator

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_navigation.rays import LOW, Rays
from beampilot_navigation.situation import Situation
from beampilot_navigation.stretch import Stretch

PERIOD = 0.2  # s
SEGMENT, SEGMENT_TURN = 10.0, 0.3  # m and rad, at most, that one straight ray stands for
MEMORY = 6.0  # s; a thin post or bar is met only by the scans that happen to line up with it
HEIGHT_ERROR = 0.8  # m by which the road may be lower than the map has it
CELL, MAX_POINTS = 0.15, 48  # m within which two hits are one; the most that are remembered
POINT_STD = 0.02  # m
GOLDEN, ROOT_TWO = 0.618, 0.414  # whose multiples spread evenly, and apart from each other


class RayScanner:
    def __init__(self, rays: Rays) -> None:
        self._rays = rays
        self._scan: Generator[None, None, Floats | None] | None = None
        self._began, self._scans, self._blind = -math.inf, 0, False
        # By the cell that each lies in: its id, when it was met, and where.
        self._seen: dict[tuple[int, int], tuple[int, float, msgs.Point]] = {}
        self._ids = itertools.count(1)

    def scan(self, now: Situation, ahead: Stretch) -> float:
        """Go on scanning, and return how far the car may go on the strength of it.

        Rays that go unanswered prove no way clear, so then that is what the car needs to stop.
        """
        if self._scan is None and not 0 <= now.time - self._began < PERIOD:
            self._began, self._scans = now.time, self._scans + 1
            self._scan = self._look(self._tracks(now, ahead), self._heights(now))
        try:
            if self._scan:
                next(self._scan)
        except StopIteration as done:
            self._scan, self._blind = None, done.value is None
            for x, y, z in [] if self._blind else done.value.tolist():
                cell = round(x / CELL), round(y / CELL)
                number = self._seen.pop(cell)[0] if cell in self._seen else next(self._ids)
                self._seen[cell] = number, now.time, msgs.Point(x, y, z)
        return now.braking_distance(now.limits.decel) * 2 if self._blind else math.inf

    def detections(self, now: Situation) -> list[msgs.Detection]:
        """Forget the oldest points, and return the rest in base_link."""
        fresh = [item for item in self._seen.items() if now.time - item[1][1] < MEMORY]
        self._seen, base = dict(fresh[-MAX_POINTS:]), now.pose.ahead(now.car.centre)
        turn, found = cmath.rect(1.0, -now.pose.yaw), []
        for number, _, point in self._seen.values():
            place = complex(point.x - base.x, point.y - base.y) * turn
            seen = msgs.Detection(number, msgs.TrackedObject.OBSTACLE, place.real, place.imag)
            seen.z, seen.position_std = point.z - base.z, POINT_STD
            found.append(seen)
        return found

    @property
    def seen(self) -> Floats:
        return np.reshape([(point.x, point.y) for _, _, point in self._seen.values()], (-1, 2))

    def _look(self, tracks: Floats, heights: list[float]) -> Generator[None, None, Floats | None]:
        """Lower the tracks into dips. They are never raised, or they would climb an obstacle."""
        if (rises := (yield from self._rays.ground(tracks.reshape(-1, 3), HEIGHT_ERROR))) is None:
            return None
        tracks[..., 2] += np.fmin(rises, 0.0).reshape(len(tracks), -1)
        starts, ends = tracks[:, :-1].reshape(-1, 3), tracks[:, 1:].reshape(-1, 3)
        if (points := (yield from self._rays.walls(starts, ends, heights))) is None:
            return None
        nearest = np.linalg.norm(points[:, None] - ends[:, :2], axis=2).argmin(axis=1)
        return np.column_stack([points, ends[nearest, 2]])

    def _heights(self, now: Situation) -> list[float]:
        """Return two heights up to the car's roof, which differ from scan to scan."""
        shares = (self._scans * ROOT_TWO % 1 + np.arange(2.0)) / 2
        heights: list[float] = (LOW + shares * (now.car.height - LOW)).tolist()
        return heights

    def _tracks(self, now: Situation, ahead: Stretch) -> Floats:
        """Return points (4, n, 3) along the tracks of the bumper's corners, and two between."""
        path, boxes, car = ahead.path, ahead.boxes, now.car
        count = max(
            ahead.distances.searchsorted(12.0 + now.braking_distance(now.limits.decel / 2)), 2
        )
        turned = abs(np.diff(path.heading[:count], prepend=path.heading[0])).cumsum()
        wander = self._scans * GOLDEN % 1  # along too, since a ray is highest in a dip's middle
        used = (ahead.distances[:count] / SEGMENT + turned / SEGMENT_TURN + wander).astype(int)
        knots = np.unique([0, *np.flatnonzero(np.diff(used)) + 1, len(used) - 1])
        left = car.width / 2 * np.array([-1.0, wander - 1, wander, 1.0])[:, None]
        cos, sin = np.cos(path.heading[knots]), np.sin(path.heading[knots])
        # The first point is back inside the car, so that nothing slips between it and the rays.
        front = np.where(knots == 0, 0.0, car.length / 2)
        # The bumper is metres up the hill from the axle, whose place the path gives.
        bumper = ahead.distances[knots] + car.lead(ahead.reverse) + front
        # A map's heights are coarse, but the car knows its own.
        height = ahead.heights(bumper) + now.pose.z - ahead.heights(np.zeros(1)) + 0 * left
        x, y = boxes.x[knots] + front * cos - left * sin, boxes.y[knots] + front * sin + left * cos
        return np.stack([x, y, height], axis=-1)
