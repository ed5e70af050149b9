"""Poses and trajectories, once they have been worked out in the map frame."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from beampilot_core.numeric import clamp
from beampilot_simulator.opendrive.curves import Curve, wrapped
from beampilot_simulator.opendrive.places import Place

CORNER = 2.0  # m on each side of a polyline's vertex, within which the heading turns


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float
    z: float | None = None  # where the file gives one
    place: Place | None = None  # where the file gives a road
    oriented: bool = False  # whether the file gives a heading


@dataclass(frozen=True, eq=False)
class Track:
    """A trajectory. Its `knots` are distances along the curve, such as a polyline's vertices."""

    curve: Curve
    knots: Sequence[float]
    times: Sequence[float] | None = None  # at the knots
    yaws: Sequence[float | None] | None = None  # a polyline's, where a vertex gives one
    closed: bool = False

    def segment(self, s: float) -> int:
        return min(max(bisect.bisect(self.knots, s) - 1, 0), len(self.knots) - 2)

    def tangent(self, index: int) -> float:
        """Return the direction of a polyline's segment, or of the nearest one."""
        index = min(max(index, 0), len(self.knots) - 2)
        return self.curve.at((self.knots[index] + self.knots[index + 1]) / 2)[2]

    def yaw(self, s: float, flip: float, *, gradual: bool) -> float:
        """Return the heading on a polyline. `flip` is added where that comes from the path.

        It turns along the whole of each segment if `gradual`, and otherwise only near vertices.
        """

        def at_knot(index: int) -> float:
            given = self.yaws[max(index, 0)] if self.yaws else None
            return self.tangent(index) + flip if given is None else given

        index = self.segment(s)
        length = self.knots[index + 1] - self.knots[index]
        run, own = clamp(s - self.knots[index], 0.0, length), at_knot(index)
        if gradual:
            other, share = index + 1, run / length if length else 0.0
        else:
            other = index + 1 if run > length / 2 else index - 1
            corner = min(CORNER, length / 2)
            share = max(1 - min(run, length - run) / corner, 0.0) / 2 if corner else 0.0
        return own + wrapped(at_knot(other) - own) * share if share else own


class Timetable:
    """How far along a track an entity is at each time.

    Speed is even between knots. Given an `entry_speed` it changes evenly instead, without steps.
    """

    def __init__(
        self, knots: Sequence[float], times: list[float], entry_speed: float | None
    ) -> None:
        self._knots, self.times = knots, times
        self._motion: list[tuple[float, float]] = []  # each segment's first speed and acceleration
        speed = entry_speed
        for index in range(len(knots) - 1):
            run, duration = knots[index + 1] - knots[index], times[index + 1] - times[index]
            if speed is None or not run or not duration:
                self._motion.append((run / duration if duration else 0.0, 0.0))
                speed = speed if speed is None or run else 0.0
            elif 2 * run < speed * duration:  # it stops at the knot, early
                self._motion.append((speed, -speed * speed / (2 * run)))
                speed = 0.0
            else:
                self._motion.append((speed, 2 * (run - speed * duration) / duration**2))
                speed = 2 * run / duration - speed

    def distance(self, time: float) -> float:
        """After the last knot it goes on at the speed that it has there."""
        index = min(max(bisect.bisect(self.times, time) - 1, 0), len(self._motion) - 1)
        (speed, accel), elapsed = self._motion[index], max(time - self.times[index], 0.0)
        if accel < 0:
            elapsed = min(elapsed, -speed / accel)
        return self._knots[index] + elapsed * (speed + accel * elapsed / 2)

    def time(self, distance: float) -> float:
        """Return about when a distance is first reached."""
        after = min(max(bisect.bisect_left(self._knots, distance), 1), len(self._knots) - 1)
        (near, far), (start, end) = (
            self._knots[after - 1 : after + 1],
            self.times[after - 1 : after + 1],
        )
        return start + (end - start) * ((distance - near) / (far - near) if far > near else 0.0)
