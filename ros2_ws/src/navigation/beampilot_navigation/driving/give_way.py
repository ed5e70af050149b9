"""Give way at junctions.

Each vehicle is taken to drive on along every lane that it could. Where that crosses our route at
about the time that we would, the signs or the rules of the road say who waits.
"""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from beampilot_core.boxes import STOREY
from beampilot_core.msgs import TrafficSignal
from beampilot_core.road_user_kinds import LONG_VEHICLE
from beampilot_navigation.driving.crossings import Crossings, Meeting
from beampilot_navigation.driving.stop_constraint import Cause, StopConstraint
from beampilot_navigation.path import wrapped
from beampilot_navigation.roads import Key
from beampilot_navigation.situation import Situation
from beampilot_navigation.stretch import Stretch
from beampilot_navigation.vehicles import Vehicle

LOOK_AHEAD = 45.0  # m, on top of the distance that it takes to stop gently
ASKEW, ASTRAY = 0.7, 0.8  # rad off an arc's direction, and m outside its lanes, that still is on it
THEIR_ACCEL, THEIR_DECEL = 2.0, 4.8  # m/s^2 that others may speed up at, and can stop at
AHEAD_OF_THEM, BEHIND_THEM, SECOND_THOUGHTS = 0.5, 0.3, 0.4  # s to spare
FIRM_DECEL, OVERSHOOT = 5.0, 1.2  # m/s^2 and m, with which the car still stops for a crossing
U_TURN_SPEED, U_TURN_REACH = 6.0, 12.0  # m/s, m; until then, nobody is expected to turn round
MERGED, MERGING = 16.0, 2.0  # m from where its lane first touches ours, and before it is ours
POISED, COURTESY = 4.0, 2.0  # m from a crossing; s
STARTING, COMMITTED = 0.3, 6.0  # m/s^2; m from a crossing, within which such a one will not stop
PULLING_OUT = 1.5  # m/s; any slower, and it may only be edging forward to see
CUTTING = 0.3  # m by which a long vehicle cuts a corner, for each further metre of its length
SAME_LANE = 1.0  # m between the middles of two vehicles
STRAIGHT = 0.5  # rad through a junction
SIGN_REACH = 25.0  # m before a junction, within which a sign is about it
SIGNS = (TrafficSignal.STOP_SIGN, TrafficSignal.GIVE_WAY)
WAITING = (TrafficSignal.RED, *SIGNS)


class GiveWay:
    def __init__(self, crossings: Crossings) -> None:
        self._crossings = crossings
        self._waited_for: set[int] = set()
        # The vehicles that were judged by their lanes, and where those first meet our route.
        self.mapped: dict[int, float] = {}
        self._stirred = 0.0  # when the car last drove, or last waited for one that moves

    def hold(
        self,
        now: Situation,
        ahead: Stretch,
        vehicles: list[Vehicle],
        ours: list[tuple[float, int]],
        until: float,
    ) -> StopConstraint | None:
        """Return the nearest hold before `until`, where the car is to stop anyway.

        `vehicles` are those not in line with us, and `ours` the signals on our route.
        """
        crossings, reach = self._crossings, LOOK_AHEAD + now.braking_distance(now.limits.decel / 2)
        crossings.look(ahead.station, reach)
        waited_for, self._waited_for, self.mapped = self._waited_for, set(), {}
        reachable = ahead.station + now.braking_distance(FIRM_DECEL) - OVERSHOOT
        until = min(max(until, reachable), ahead.station + reach)
        standing = [v for v in vehicles if v.standing and v.accel <= STARTING]
        if now.speed > 2.0:
            self._stirred = now.time
        # One that waits at the crossing with the right of way moves off when we would. It gets a
        # moment to do so, and no more, since it may be waiting for something else.
        polite = now.time - self._stirred < COURTESY
        judged = [
            v
            for v in vehicles
            if v not in standing or (polite and abs(v.station - ahead.station) < SIGN_REACH)
        ]
        if not (judged and crossings.busy[ahead.first : int(until) + 2].any()):
            return None
        signals = {(s.from_node, s.to_node): s for s in now.signals or () if s.action in WAITING}
        timing, hold = (ahead.first, ahead.times.tolist(), ahead.speeds.tolist()), None
        for vehicle, arc, along in self._on_arcs(judged):
            meetings = crossings.meetings(arc)
            coming = (
                m for m in meetings if m.crossing.end + vehicle.length / 2 > along and not m.u_turn
            )
            meets = next((m.crossing.enter for m in coming), math.inf)
            self.mapped[vehicle.id] = min(self.mapped.get(vehicle.id, meets), meets)
            spare = SECOND_THOUGHTS * (vehicle.id in waited_for)
            for meeting in meetings:
                crossing = meeting.crossing
                # Better before the junction than inside it, and better there than in their way.
                stop = (meeting.first if meeting.first - 1 >= reachable else crossing.enter) - 1.0
                if not reachable <= stop <= until:
                    continue
                stop = max(stop - waiting_room(vehicle), reachable)
                room = crossing.begin - along - vehicle.length / 2
                if not _clash(timing, vehicle, along, meeting, spare):
                    continue
                if _held_up(vehicle, room, standing):
                    continue
                moving_off = room <= COMMITTED and vehicle.accel >= STARTING
                can_stop = vehicle.speed**2 < 2 * THEIR_DECEL * max(room, 0.1) and not moving_off
                if not (can_stop and self._they_wait(ahead, vehicle, meeting, signals, ours)):
                    self._waited_for.add(vehicle.id)
                    self._stirred = self._stirred if vehicle.standing else now.time
                    if hold is None or stop < hold.station:
                        hold = StopConstraint(stop, Cause.TRAFFIC, f"giving way to {vehicle.name}")
                        until = stop
                    break
        return hold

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

    def _they_wait(
        self,
        ahead: Stretch,
        vehicle: Vehicle,
        meeting: Meeting,
        signals: dict[Key, TrafficSignal],
        ours: list[tuple[float, int]],
    ) -> bool:
        theirs = [signals[key] for key in signals.keys() & meeting.edges]
        first, last = meeting.first, meeting.last
        cos, sin = math.cos(vehicle.yaw), math.sin(vehicle.yaw)
        lights = [signal for signal in theirs if signal.action == TrafficSignal.RED]
        before_it = [s for s in theirs if (s.x - vehicle.x) * cos + (s.y - vehicle.y) * sin > 0]
        # One that is past its red light is clearing the junction, as is one that has left its sign.
        if any(signal.action == TrafficSignal.RED for signal in before_it):
            return True
        if theirs and not before_it and vehicle.speed > PULLING_OUT and vehicle.accel > -STARTING:
            return False
        we_wait = any(first - SIGN_REACH < line < last and action in SIGNS for line, action in ours)
        if we_wait or theirs:
            return not (we_wait or lights)
        # Between equals, whoever turns across the road waits, and so does whoever has the other
        # on its kerb side.
        side = self._crossings.roads.passing_side
        before, after = (
            ahead.path.heading[ahead.path.index(s - ahead.first)] for s in (first, last)
        )
        crosses = side * math.remainder(vehicle.yaw - before, math.tau)
        return side * (after - before) < STRAIGHT and not -0.25 * math.pi < crosses < 0.8 * math.pi


def waiting_room(vehicle: Vehicle) -> float:
    """Return how much further back to wait for it, since a long one cuts its corner."""
    return CUTTING * max(vehicle.length - LONG_VEHICLE, 0.0)


def _clash(
    timing: tuple[int, list[float], list[float]],
    vehicle: Vehicle,
    along: float,
    meeting: Meeting,
    spare: float,
) -> bool:
    """Return whether neither would be through the crossing well before the other."""
    (first, times, speeds), crossing = timing, meeting.crossing
    if meeting.u_turn and (vehicle.speed > U_TURN_SPEED or meeting.u_turn - along > U_TURN_REACH):
        return False
    to_leave = crossing.end - along + vehicle.length / 2
    enter, leave = (
        min(max(s - first, 0), len(times) - 1) for s in (crossing.enter, crossing.leave)
    )
    if crossing.merges:  # once it is ahead of us in the lane, it is only a lead
        to_leave = min(to_leave, crossing.begin - along + MERGED)
    if to_leave < 0 or to_leave / max(vehicle.speed, 1.0) + BEHIND_THEM + spare < times[enter]:
        return False
    top = max(vehicle.speed, meeting.speed_limit)
    # Where lanes merge, it has only to stay behind us.
    meets = max(crossing.begin, crossing.end - MERGING) if crossing.merges else crossing.begin
    arrives, speed = _soonest(meets - along - vehicle.length / 2, vehicle.speed, top)
    if crossing.merges:  # it comes up behind us until we have its speed
        spare += max(speed - speeds[leave], 0.0) ** 2 / (2 * THEIR_DECEL * max(speed, 1.0))
    return times[leave] + AHEAD_OF_THEM + spare > arrives


def _held_up(vehicle: Vehicle, room: float, standing: list[Vehicle]) -> bool:
    """Return whether a vehicle stands well short of the crossing, or is behind one that stands."""
    for other in standing:
        seen = complex(other.x - vehicle.x, other.y - vehicle.y) * cmath.rect(1.0, -vehicle.yaw)
        in_its_lane = abs(seen.imag) < SAME_LANE and math.cos(other.yaw - vehicle.yaw) > 0.9
        if room > POISED if other is vehicle else in_its_lane and 0 < seen.real < room:
            return True
    return False


def _soonest(distance: float, speed: float, top: float) -> tuple[float, float]:
    """Return the least time in which a vehicle covers a distance, and its speed then."""
    reached = min(math.sqrt(speed**2 + 2 * THEIR_ACCEL * max(distance, 0.0)), top)
    time = (reached - speed) / THEIR_ACCEL
    return time + max(distance - time * (speed + reached) / 2, 0.0) / max(reached, 0.1), reached
