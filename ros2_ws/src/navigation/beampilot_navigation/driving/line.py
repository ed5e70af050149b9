"""The line that the car follows: the route's path, moved aside where it has to pass something."""

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.boxes import STOREY
from beampilot_navigation.path import BEHIND, Path, ease
from beampilot_navigation.situation import Situation
from beampilot_navigation.stretch import LENGTH
from beampilot_navigation.vehicles import Vehicle

IN_LINE, LINE_ALIGNMENT = 1.3, 0.85  # m, and the cosine of an angle
JOIN_LENGTH, JOIN_TIME = 9.0, 3.5  # m and s, at the least
MAX_MOVE = 2000  # m of the line that one move may change


class Line:
    """`path` is `lane`, moved `shift` to the left. `across` adds the route's own lane changes."""

    def __init__(self, route: msgs.Route) -> None:
        self.route = route
        self.lane = Path.through(route.x, route.y, route.z)
        self.path = Path.through(route.x.copy(), route.y.copy(), route.z)
        self.shift: Floats = np.zeros(len(route.x))
        self.across: Floats = route.drift.copy()
        self.station = route.start
        self.off_path = 0.0  # m that the car is left of the path

    @property
    def index(self) -> int:
        return self.path.index(self.station)

    @property
    def coming_shift(self) -> Floats:
        """How far out of its lane the line is, from the car to the end of any move."""
        return abs(self.shift[self.index :][:MAX_MOVE])

    def left_of(self, vehicle: Vehicle) -> float:
        """Return how far to the left of the line a vehicle is."""
        return vehicle.left - float(self.across[self.path.index(vehicle.station)])

    def is_driven_by(self, vehicle: Vehicle) -> bool:
        """Return whether a vehicle drives our own line, ahead of us or behind."""
        return vehicle.alignment > LINE_ALIGNMENT and abs(self.left_of(vehicle)) < IN_LINE

    def locate(self, now: Situation) -> None:
        """Find the car on the line, and the other vehicles beside it."""
        self.station, self.off_path, _ = self.path.locate(now.pose.x, now.pose.y, self.station)
        if not now.vehicles:
            return
        x, y, z, yaw = np.array([(v.x, v.y, v.z, v.yaw) for v in now.vehicles]).T
        stations, left, heading, height = self.lane.project(
            x, y, self.station - BEHIND, self.station + LENGTH
        )
        left = left + self.route.drift[stations.astype(np.intp).clip(0, len(self.shift) - 1)]
        left[abs(z - height) > STOREY] = np.inf
        rows = zip(
            now.vehicles,
            stations.tolist(),
            left.tolist(),
            np.cos(yaw - heading).tolist(),
            strict=True,
        )
        for vehicle, station, beside, alignment in rows:
            vehicle.station, vehicle.left, vehicle.alignment = station, beside, alignment

    def moved(self, *moves: tuple[float, float, float]) -> Floats:
        """Return the shift after some moves, each a start station, a length and a new shift."""
        shift = self.shift.copy()
        for start, length, left in moves:
            first = self.path.index(start)
            part = slice(first, first + MAX_MOVE)
            share = ease((np.arange(first, first + len(shift[part])) - start) / length)
            # The move under way fades out, so that the line has no kink where this one begins.
            shift[part] += (left - shift[part]) * share
        return shift

    def take(self, shift: Floats) -> None:
        changed: list[int] = np.flatnonzero(shift != self.shift).tolist()
        if not changed:
            return
        self.shift, self.across = shift, self.route.drift + shift
        first = max(changed[0] - 5, 0)
        new = self.lane[first : changed[-1] + 6].shifted(shift[first : changed[-1] + 6])
        inner = slice(2, -2)  # the ends' differences are one-sided
        part = slice(first + 2, first + len(new.x) - 2)
        turns = np.round((self.lane.heading[first] - new.heading[0]) / (2 * np.pi))
        self.path.x[part], self.path.y[part] = new.x[inner], new.y[inner]
        self.path.heading[part] = new.heading[inner] + 2 * np.pi * turns
        self.path.curvature[part] = new.curvature[inner]

    def join(self, now: Situation) -> None:
        """Bend the line so that it starts where the car is, and soon is back in lane."""
        self.station, left, heading = self.lane.locate(now.pose.x, now.pose.y, self.station)
        ahead = np.arange(len(self.shift)) - self.station
        length = max(JOIN_LENGTH + 3.0 * abs(left), JOIN_TIME * now.speed)
        slope = np.tan(now.pose.yaw - heading)
        near = (ahead > -8.0) & (ahead < length)
        self.take(np.where(near, (left + slope * ahead) * (1 - ease(ahead / length)), 0.0))
