"""A trip's slow moves, as scripts: each yields an order a step, and returns whether it worked."""

import math
from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.msgs import TripStatus
from beampilot_navigation.driving.line import Line
from beampilot_navigation.driving.merging import in_the_way
from beampilot_navigation.manoeuvres import bypass, shunting
from beampilot_navigation.manoeuvres.ground import Ground, carriageways
from beampilot_navigation.manoeuvres.search import Leg, Move, Target, legs, search
from beampilot_navigation.manoeuvres.targets import AtPoint, OnPath
from beampilot_navigation.path import Path
from beampilot_navigation.ray_scanner import RayScanner
from beampilot_navigation.rays import Rays
from beampilot_navigation.roads import RoadMap
from beampilot_navigation.situation import Order, Script, Situation
from beampilot_navigation.stretch import Stretch

T = TypeVar("T")

ESCAPE = (3.0, 6.0)  # m of reversing: the least that is worth it, and the most
ESCAPE_MARGIN = 0.5  # m
SURVEYED = bypass.REACH + 12.0  # m ahead
ON_THE_ROAD = 13.0  # m from our lane, within which traffic may run
AT_KERB = 6.0  # m from a lane
TRAFFIC_PATIENCE = 120.0  # s


class Manoeuvres:
    """`corridors` holds the paths that the last one tried, and whether each would do."""

    def __init__(
        self, latest: Callable[[], Situation], roads: RoadMap, rays: Rays, scanner: RayScanner
    ) -> None:
        self._latest, self._roads, self._rays, self._scanner = latest, roads, rays, scanner
        self._state, self.trouble = TripStatus.RECOVERING, ""
        self.corridors: list[tuple[Path, bool]] = []

    def recover(self, line: Line, frozen: bool) -> Script[bool]:
        """Get past whatever blocks the line, such as what the rays met on the way here.

        A `frozen` car will not move, for no known reason.
        """
        self._state, self.corridors = TripStatus.RECOVERING, []
        seen = self._scanner.seen
        for backed_off in (False, True):
            ground = yield from self._survey(self._latest().pose.ahead(1.0), SURVEYED)
            if ground is None:
                return False
            ground.block(seen)
            self._keep_to_road(ground, line)
            if not (frozen and not backed_off) and (
                yield from self._get_past(line, ground, backed_off)
            ):
                return True
            if backed_off:
                break
            if (room := self._room_behind(ground)) < ESCAPE[0]:  # shunting may do, as out of a bay
                return (yield from self._get_past(line, ground, True))
            if not (yield from self._escape(line, room)):
                break
        return frozen and backed_off  # a run-up may be all that it needed

    def make_room(self, line: Line) -> Script[bool]:
        """Back out of another vehicle's way, by up to the shortest escape."""
        self._state, self.corridors = TripStatus.RECOVERING, []
        if (ground := (yield from self._survey(self._latest().pose.ahead(1.0), 10.0))) is None:
            return False
        ground.settle(self._latest(), None)
        room = min(self._room_behind(ground), ESCAPE[0])
        return room > 0 and (yield from self._escape(line, room))

    def reach(self, point: msgs.Point, line: Line) -> Script[bool]:
        """Put the car's middle on a point near the line's end, off the road if it lies there."""
        self._state, self.corridors, now = TripStatus.APPROACHING, [], self._latest()
        if (ground := (yield from self._survey(point, now.miss(point) + 15.0))) is None:
            return False
        ground.settle(self._latest(), None)
        if ground.room(np.array([complex(point.x, point.y)]))[0] < now.car.width / 2:
            self.trouble = "something stands on the goal"
            return False
        if not line.route.leaves_road:
            self._keep_to_road(ground, line)
        _, aside, heading = line.lane.locate(point.x, point.y, line.route.end)
        found = None
        # At the kerb the car faces the way of the traffic, if there is room to.
        for facing in (heading, None) if abs(aside) < AT_KERB else (None,):
            target = AtPoint(point, facing, now.car)
            found = found or (yield from self._search(target, ground, True, "the exact point"))
        return found is not None and (
            yield from self._drive_when_clear(line, found, "driving to the exact point")
        )

    def join(self, line: Line) -> Script[bool]:
        """Get onto the route from beside the road, or from facing the wrong way."""
        self._state, self.corridors, lane = TripStatus.RECOVERING, [], line.lane
        there = lane.index(line.station + 5.0)
        point = msgs.Point(float(lane.x[there]), float(lane.y[there]), 0.0)
        if (ground := (yield from self._survey(point, self._latest().miss(point) + 25.0))) is None:
            return False
        ground.settle(self._latest(), None)
        return (yield from self._search_back(line, ground, line.station, True))

    def _idle(self, work: Generator[None, None, T], reason: str) -> Script[T]:
        """Keep the car at rest while some work goes on."""
        while True:
            try:
                next(work)
            except StopIteration as done:
                result: T = done.value
                return result
            yield Order(self._state, reason)

    def _survey(self, toward: msgs.Point, length: float) -> Script[Ground | None]:
        while not self._latest().at_rest:
            yield Order(self._state, "stopping to look around")
        now = self._latest()
        bearing = math.atan2(toward.y - now.pose.y, toward.x - now.pose.x)
        ground = Ground(now.pose._replace(yaw=bearing), length, now.car)
        if (yield from self._idle(ground.survey(now, self._rays), "looking around")):
            return ground
        self.trouble = "the backend casts no rays, so no way can be proven clear"
        return None

    def _keep_to_road(self, ground: Ground, line: Line) -> None:
        now = self._latest()
        lane = line.lane[max(line.index - 15, 0) : line.index + bypass.REACH : 3]
        our_way = np.column_stack([lane.x, lane.y, lane.heading])
        heading = None if now.settings.recover_across_oncoming else our_way
        ground.settle(now, carriageways(self._roads, now.pose, SURVEYED, heading))

    def _get_past(self, line: Line, ground: Ground, may_reverse: bool) -> Script[bool]:
        now, side = self._latest(), self._roads.passing_side
        line.locate(now)
        finding = bypass.find(now, line, ground, side, lambda *tried: self.corridors.append(tried))
        if (shift := (yield from self._idle(finding, "looking for a way past"))) is not None:
            moved = np.flatnonzero(abs(shift - line.shift) > 0.1).tolist()
            path = line.lane[: moved[-1] + 5].shifted(shift[: moved[-1] + 5])
            duration = Stretch(now, path, line.station, line.route.speed_limit[line.index]).time_at(
                moved[-1]
            )
            across = (line.route.drift + shift)[moved]
            if not (yield from self._await_gap(line, across, (line.station, moved[-1]), duration)):
                return False
            line.take(shift)
            return True
        own = line.lane[line.index : line.index + bypass.REACH]
        blocked = ground.clearance(own.x, own.y, own.heading) < bypass.BLOCKED
        free = np.flatnonzero(~blocked & np.maximum.accumulate(blocked))
        self.trouble = "there is no way past"
        return bool(free.size) and (
            yield from self._search_back(line, ground, line.index + free[0] + 2.0, may_reverse)
        )

    def _search_back(
        self, line: Line, ground: Ground, station: float, may_reverse: bool
    ) -> Script[bool]:
        target = OnPath(line.lane, station, self._latest().car)
        if (found := (yield from self._search(target, ground, may_reverse, "the lane"))) is None:
            return False
        if not (yield from self._drive_when_clear(line, found, "steering back to the lane")):
            return False
        line.station = max(line.station, station)
        line.join(self._latest())
        return True

    def _drive_when_clear(self, line: Line, found: list[Leg], reason: str) -> Script[bool]:
        x, y = (np.concatenate([getattr(leg.path, axis) for leg in found]) for axis in "xy")
        stations, left, _, _ = line.lane.project(x, y, line.station - 30.0, line.station + SURVEYED)
        if (on_road := np.flatnonzero(abs(left) < ON_THE_ROAD)).size:
            duration = sum(leg.path.length / 1.5 + 2.5 for leg in found) * on_road[-1] / len(left)
            across, used = line.route.drift[line.index] + left[on_road], stations[on_road]
            if not (
                yield from self._await_gap(
                    line, across, (float(used.min()), float(used.max())), duration
                )
            ):
                return False
        return (yield from self._drive(found, reason))

    def _search(
        self, target: Target, ground: Ground, may_reverse: bool, what: str
    ) -> Script[list[Leg] | None]:
        now = self._latest()
        searching = search(
            now.pose, target, ground, now.car, may_reverse and now.settings.recover_by_reversing
        )
        if (found := (yield from self._idle(searching, f"searching for a way to {what}"))) is None:
            self.trouble = f"no clear way leads to {what}"
        self.corridors += [(leg.path, True) for leg in found or ()]
        return found

    def _await_gap(
        self, line: Line, across: Floats, span: tuple[float, float], duration: float
    ) -> Script[bool]:
        """Wait, signalling, until no moving vehicle will need the part of the road that we do."""
        line.locate(now := self._latest())
        began, own = now.time, float(line.across[line.index]) + line.off_path
        band = right, left = float(across.min()), float(across.max())
        signal = 1 if left - own > own - right else -1
        while (now := self._latest()).time - began < TRAFFIC_PATIENCE:
            line.locate(now)
            # Those behind us in our own lane wait for us.
            others = [
                v for v in now.vehicles if abs(v.left - own) > now.car.width or v.alignment < 0
            ]
            if (vehicle := in_the_way(now, others, band, span, duration)) is None:
                return True
            reason = f"waiting for {vehicle.name} to pass"
            yield Order(TripStatus.WAITING_FOR_TRAFFIC, reason, blinker=signal)
        self.trouble = "the traffic leaves no gap"
        return False

    def _room_behind(self, ground: Ground) -> float:
        """Return how far the car may reverse in a straight line."""
        now, runs = self._latest(), np.arange(1.0, ESCAPE[1] + 0.1, 0.5)
        (x, y, _, yaw), allowed = now.pose, now.settings.recover_by_reversing
        room = ground.clearance(x - runs * math.cos(yaw), y - runs * math.sin(yaw), 0 * runs + yaw)
        clear = np.minimum.accumulate(room >= min(ESCAPE_MARGIN, room[0] - 0.1))
        return float(runs[clear].max(initial=0.0)) if allowed and room[0] > 0.1 else 0.0

    def _escape(self, line: Line, run: float) -> Script[bool]:
        x, y, z, yaw = self._latest().pose
        back = Move(complex(x, y), yaw, 0.0, 0.0, None).then(0.0, -run)
        done = yield from self._drive(legs(back, z), "reversing")
        line.join(self._latest())
        return done

    def _drive(self, found: list[Leg], reason: str) -> Script[bool]:
        for leg in found:
            if not (
                yield from shunting.drive(leg, self._latest, self._scanner, self._state, reason)
            ):
                self.trouble = f"the way was blocked while {reason}"
                return False
        return True
