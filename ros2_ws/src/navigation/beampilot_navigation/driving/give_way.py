"""Give way at junctions.

Each vehicle is taken to drive on along every lane that it could. Where that crosses our route at
about the time that we would, the signs or the rules of the road say who waits.
"""

import math
from collections.abc import Iterator

import numpy as np

from beampilot_core.msgs import TrafficSignal
from beampilot_navigation.driving.crossings import Crossing, Crossings
from beampilot_navigation.driving.holds import Cause, Hold
from beampilot_navigation.path import wrapped
from beampilot_navigation.roads import STOREY
from beampilot_navigation.situation import Situation
from beampilot_navigation.stretch import Stretch
from beampilot_navigation.vehicles import Vehicle

LOOK_AHEAD = 45.0  # m, on top of the distance that it takes to stop gently
ASKEW, ASTRAY = 0.7, 0.8  # rad off an arc's direction, and m outside its lanes, that still is on it
THEIR_ACCEL, THEIR_DECEL = 2.0, 4.8  # m/s^2 that others may speed up at, and can stop at
AHEAD_OF_THEM, BEHIND_THEM, SECOND_THOUGHTS = 1.0, 0.4, 0.5  # s to spare
FIRM_DECEL = 4.5  # m/s^2 with which the car still stops for the junction
STRAIGHT = 0.5  # rad through a junction
SIGN_REACH = 25.0  # m before a junction, within which a sign is about it
WAITING = (TrafficSignal.RED, TrafficSignal.STOP_SIGN, TrafficSignal.GIVE_WAY)


class GiveWay:
    def __init__(self, crossings: Crossings) -> None:
        self._crossings = crossings
        self._waited_for: set[int] = set()
        self.yielding: set[int] = set()  # the vehicles that are to wait for us, and still can

    def holds(
        self, now: Situation, ahead: Stretch, vehicles: list[Vehicle], ours: list[tuple[float, int]]
    ) -> list[Hold]:
        """`vehicles` are those not in line with us, and `ours` the signals on our route."""
        crossings, reach = self._crossings, LOOK_AHEAD + now.braking_distance(now.limits.decel / 2)
        crossings.look(ahead.station, reach)
        waited_for, self._waited_for, self.yielding = self._waited_for, set(), set()
        moving = [v for v in vehicles if not v.standing or v.accel > 0.3]
        if not (moving and crossings.by_arc):
            return []
        signals = {(s.from_node, s.to_node): s for s in now.signals or ()}
        holds = []
        for vehicle, arc, along in self._on_arcs(moving):
            downstream = crossings.downstream(arc)
            spare = SECOND_THOUGHTS * (vehicle.id in waited_for)
            for target in downstream.keys() & crossings.by_arc.keys():
                distance = downstream[target][0] - along
                for crossing in crossings.by_arc[target]:
                    if not self._clash(now, ahead, vehicle, distance, crossing, target, spare):
                        continue
                    way = self._way(downstream, target)
                    first, last = crossings.span(crossing.enter)
                    room = distance + crossing.begin - vehicle.length / 2
                    if self._they_wait(ahead, vehicle, way, signals, ours, first, last):
                        if vehicle.speed**2 < 2 * THEIR_DECEL * room and (
                            room > 6.0 or vehicle.accel < 0.3
                        ):
                            self.yielding.add(vehicle.id)
                            continue
                    # Better before the junction than inside it, and better there than in their way.
                    reachable = ahead.station + now.braking_distance(FIRM_DECEL) - 1.0
                    stop = next(
                        (s for s in (first - 1, crossing.enter - 1) if s >= reachable), None
                    )
                    if stop is not None:
                        self._waited_for.add(vehicle.id)
                        holds.append(
                            Hold(stop, Cause.TRAFFIC, f"giving way to vehicle {vehicle.id}")
                        )
        self.yielding -= self._waited_for
        return holds

    def _on_arcs(self, vehicles: list[Vehicle]) -> Iterator[tuple[Vehicle, int, float]]:
        """Yield each arc that each vehicle may be on, and how far along it."""
        roads, local = self._crossings.roads, self._crossings.local
        x, y, z, yaw = np.array([(v.x, v.y, v.z, v.yaw) for v in vehicles]).T
        along, left, height = roads.place(local, x[:, None], y[:, None])
        who, which = np.nonzero(
            (along > -1.0) & (along < roads.length[local] + 1.0) & (abs(left) < 15.0)
        )
        arcs, along, left = local[which], along[who, which], left[who, which]
        astray = abs(left - roads.lane_offset(arcs, along, roads.lane_at(arcs, along, left)))
        on = astray < roads.radius(arcs, along) / roads.all_lanes[arcs] + ASTRAY
        on &= (abs(wrapped(roads.heading[arcs] - yaw[who])) < ASKEW) & (
            abs(height[who, which] - z[who]) < STOREY
        )
        for index, arc, distance in zip(
            who[on].tolist(), arcs[on].tolist(), along[on].tolist(), strict=True
        ):
            yield vehicles[index], arc, distance

    def _clash(
        self,
        now: Situation,
        ahead: Stretch,
        vehicle: Vehicle,
        distance: float,
        crossing: Crossing,
        arc: int,
        spare: float,
    ) -> bool:
        """Return whether neither would be through the crossing well before the other."""
        to_leave = distance + crossing.end + vehicle.length / 2
        if to_leave < 0 or crossing.leave <= ahead.station:
            return False
        enter, leave = (min(s - ahead.first, len(ahead.times) - 1) for s in crossing[2:4])
        if to_leave / max(vehicle.speed, 1.0) + BEHIND_THEM + spare < ahead.times[max(enter, 0)]:
            return False
        top = max(vehicle.speed, float(self._crossings.roads.speed_limit[arc]))
        arrives, speed = _soonest(
            distance + crossing.begin - vehicle.length / 2, vehicle.speed, top
        )
        if crossing.merges:  # it comes up behind us until we have its speed
            spare += max(speed - ahead.speeds[leave], 0.0) ** 2 / (
                2 * THEIR_DECEL * max(speed, 1.0)
            )
        return bool(ahead.times[leave] + AHEAD_OF_THEM + spare > arrives)

    def _way(self, downstream: dict[int, tuple[float, int]], arc: int) -> list[int]:
        """Return the arcs from a crossing back to the vehicle."""
        way = []
        while arc >= 0:
            way.append(arc)
            arc = downstream[arc][1]
        return way

    def _they_wait(
        self,
        ahead: Stretch,
        vehicle: Vehicle,
        way: list[int],
        signals: dict[tuple[int, int], TrafficSignal],
        ours: list[tuple[float, int]],
        first: int,
        last: int,
    ) -> bool:
        roads, cos, sin = self._crossings.roads, math.cos(vehicle.yaw), math.sin(vehicle.yaw)
        actions = {
            signal.action
            for arc in way
            if (signal := signals.get(roads.key(arc)))
            and (
                signal.action != TrafficSignal.RED
                or (signal.x - vehicle.x) * cos + (signal.y - vehicle.y) * sin > 0
            )
        }
        if TrafficSignal.RED in actions:
            return True
        we_wait = any(
            first - SIGN_REACH < line < last and action in WAITING[1:] for line, action in ours
        )
        if we_wait or actions.intersection(WAITING):
            return not we_wait
        # Between equals, going straight on comes before turning, and then the kerb side first.
        before, after = (
            ahead.path.heading[ahead.path.index(s - ahead.first)] for s in (first, last)
        )
        if abs(after - before) > STRAIGHT:
            return False
        crosses = math.remainder(vehicle.yaw - before, math.tau) * (-1 if roads.keep_left else 1)
        return abs(crosses) > 0.8 * math.pi or -0.8 * math.pi < crosses < -0.25 * math.pi


def _soonest(distance: float, speed: float, top: float) -> tuple[float, float]:
    """Return the least time in which a vehicle covers a distance, and its speed then."""
    reached = min(math.sqrt(speed**2 + 2 * THEIR_ACCEL * max(distance, 0.0)), top)
    time = (reached - speed) / THEIR_ACCEL
    return time + max(distance - time * (speed + reached) / 2, 0.0) / max(reached, 0.1), reached
