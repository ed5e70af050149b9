"""Follow one route: put the rules together, and obey the nearest hold."""

import math
from collections.abc import Iterator

import numpy as np

from beampilot_core import msgs
from beampilot_core.msgs import TripStatus
from beampilot_navigation.car import Car
from beampilot_navigation.driving import merging, wide_turns
from beampilot_navigation.driving.crossings import Crossings
from beampilot_navigation.driving.edging import Edging
from beampilot_navigation.driving.give_way import GiveWay
from beampilot_navigation.driving.line import Line
from beampilot_navigation.driving.passing import Passing
from beampilot_navigation.driving.signals import Signals
from beampilot_navigation.driving.stop_constraint import Cause, StopConstraint
from beampilot_navigation.driving.stuck import Stuck, is_deadlock
from beampilot_navigation.ray_scanner import RayScanner
from beampilot_navigation.roads import RoadMap
from beampilot_navigation.situation import Order, Situation
from beampilot_navigation.stretch import Stretch
from beampilot_navigation.vehicles import SAME_WAY, Ahead, Vehicle

# m behind what stands in the way: in a queue, and where the car may have to steer round it.
QUEUE_GAP, STEERING_GAP, THREAT_GAP = 3.0, 7.0, 1.0
ASIDE = 0.7  # m of shift, from which the car is out of its lane
NEAR_JUNCTION = 60.0  # m, within which a standing car is most likely queueing
APPROACH, REACHED = 30.0, 0.5  # m from the goal; m from a hold
SIGNAL_TIME = 3.0  # s before a move aside
THREATS = (msgs.Lead.CROSSING, msgs.Lead.ONCOMING)
STATES = {
    Cause.GOAL: TripStatus.APPROACHING,
    Cause.SIGNAL: TripStatus.WAITING_FOR_SIGNAL,
    Cause.TRAFFIC: TripStatus.WAITING_FOR_TRAFFIC,
    Cause.VEHICLE: TripStatus.WAITING_FOR_TRAFFIC,
    Cause.OBSTACLE: TripStatus.WAITING_FOR_TRAFFIC,
}


class Cruise:
    def __init__(self, roads: RoadMap, route: msgs.Route, car: Car, scanner: RayScanner) -> None:
        self.route, self.line, self._scanner = route, Line(route), scanner
        self._signals = Signals(route, self.line.lane)
        self._crossings = Crossings(roads, route, self.line.lane, car)
        self._give_way = GiveWay(self._crossings)
        self._passing, self.stuck = Passing(self.line, roads.passing_side), Stuck()
        self._edging = Edging(self.line)
        self.hold: StopConstraint | None = None  # the one that the car has come to
        self.is_stuck = self.deadlocked = False
        self.threats: list[Vehicle] = []  # those that the planner yields to

    def step(self, now: Situation) -> Order:
        line, settings = self.line, now.settings
        line.locate(now)
        obeys = settings.obey_speed_limits and now.limits.profile != "racer"
        limit = (
            np.minimum(self.route.speed_limit, settings.top_speed) if obeys else settings.top_speed
        )
        ahead = Stretch(now, line.path, line.station, limit)
        vehicles = {vehicle.id: vehicle for vehicle in now.vehicles}
        in_path = [
            Ahead(max(lead.gap, 0.0), vehicles[lead.id])
            for lead in now.leads
            if lead.role == lead.IN_PATH and lead.id in vehicles
        ]
        holds = list(self._holds(now, ahead, in_path))
        others = [v for v in now.vehicles if not (v.on_foot or line.is_driven_by(v))]
        until = min(each.station for each in holds)
        holds += filter(None, [self._give_way.hold(now, ahead, others, self._signals.ours, until)])
        stop = min(each.station for each in holds)
        # The planner yields to these by itself. They count here only as the reason for waiting.
        threats = [lead for lead in now.leads if lead.role in THREATS and lead.id in vehicles]
        self.threats = [vehicles[lead.id] for lead in threats]
        holds += [_waiting_for(lead, vehicles[lead.id].name, ahead) for lead in threats]

        if in_path and line.coming_shift.max() <= ASIDE:
            self._edging.update(now, in_path[0], min(ahead.speed_limit.item(0), now.set_speed))

        hold = min(holds, key=lambda each: each.station)
        distance = hold.station - line.station
        self.hold = hold if distance < REACHED else None
        self.is_stuck = self.stuck.update(now, line, self.hold, in_path, self._signals.ours)
        self.deadlocked = bool(in_path) and is_deadlock(in_path[0])
        state, reason = TripStatus.DRIVING, self._passing.reason
        slowing = max(now.braking_distance(now.limits.decel / 2), REACHED)
        if (
            distance < (APPROACH if hold.cause == Cause.GOAL else slowing)
            and not self._passing.evading
        ):
            state, reason = STATES[hold.cause], hold.reason
        elif now.set_speed < 0.5:
            reason = "the set speed is 0"
        elif not reason:
            close = in_path and in_path[0].gap < 10.0 + 3.0 * now.speed
            reason = f"following {in_path[0].vehicle.name}" if close else "on the route"
        order = Order(state, reason, line.path, line.station, stop, limit, now.leads)
        order.lane_offset, order.junction = line.across, self._crossings.busy
        order.judged = self._give_way.mapped
        order.lane_width = float(self.route.lane_width[line.index])
        order.blinker, order.evading = self._blinker(now), self._passing.evading
        return order

    def pull_up(self, station: float) -> float:
        """Return a station to stop at, moved on until the car is in its lane and in no junction."""
        line, self._passing.called_off = self.line, True
        aside = line.index + np.flatnonzero(line.coming_shift > ASIDE)
        if aside.size and aside[0] <= station + 1.0:
            station = max(station, aside[-1] + 2.0)
        index = line.path.index(station)
        return self._crossings.span(index)[1] + 1.0 if self._crossings.busy[index] else station

    def _holds(
        self, now: Situation, ahead: Stretch, in_path: list[Ahead]
    ) -> Iterator[StopConstraint]:
        line = self.line
        yield StopConstraint(self.route.end, Cause.GOAL, "nearing the stop")
        yield from self._signals.holds(now, ahead)
        yield from merging.holds(now, line, ahead)
        yield from wide_turns.holds(now, line, self._crossings)
        yield from self._passing.update(now, ahead, in_path[0] if in_path else None)
        runs = (lead.gap for lead in now.leads if lead.id in now.obstacles)
        if (run := min([self._scanner.scan(now, ahead), *runs])) < math.inf:
            yield self._short_of(
                ahead, run, STEERING_GAP, Cause.OBSTACLE, "an obstacle blocks the way"
            )
        for gap, vehicle in in_path:
            if vehicle.standing:
                junctions = self.route.junctions - vehicle.station
                queueing = ((junctions > -20.0) & (junctions < NEAR_JUNCTION)).any()
                room = QUEUE_GAP if queueing else STEERING_GAP
                yield self._short_of(
                    ahead, gap, room, Cause.VEHICLE, f"{vehicle.name} stands in the way"
                )
            if vehicle.alignment <= SAME_WAY:
                yield from self._keep_clear(now, ahead, ahead.station_at(gap - THREAT_GAP))
            elif vehicle.accel < 0.2:
                decel = max(-vehicle.accel, 0.2 * (vehicle.speed < 2.0), 1e-3)
                rests = gap + vehicle.speed**2 / (2 * decel)
                yield from self._keep_clear(now, ahead, ahead.station_at(rests - QUEUE_GAP))

    def _short_of(
        self, ahead: Stretch, run: float, room: float, cause: Cause, reason: str
    ) -> StopConstraint:
        """What lies beyond the goal may be closed up to."""
        if ahead.station_at(run - THREAT_GAP / 2) > self.route.end:
            room = 0.0
        return StopConstraint(ahead.station_at(run - room), cause, reason)

    def _keep_clear(self, now: Situation, ahead: Stretch, rest: float) -> Iterator[StopConstraint]:
        """Wait before a junction, if a queue would make us come to `rest` inside it."""
        busy = self._crossings.busy
        if rest < min(self.route.end, len(busy)) and busy[max(int(rest), 0)]:
            first, _ = self._crossings.span(int(rest))
            if first - ahead.station > now.braking_distance(now.limits.decel):
                yield StopConstraint(first - 1, Cause.VEHICLE, "keeping the junction clear")

    def _blinker(self, now: Situation) -> int:
        line = self.line
        soon = line.path.index(line.station + max(SIGNAL_TIME * now.speed, 8.0))
        shift = line.shift[max(line.index - 4, 0) : soon + 1]
        if abs(move := shift[-1] - shift[0]) > ASIDE:
            return int(np.sign(move))
        # Astride a line, the signal stays on.
        astride = ASIDE < abs(shift[0]) < self.route.lane_width[line.index] - ASIDE
        return int(np.sign(shift[0])) if astride else int(self.route.blinker[line.index])


def _waiting_for(lead: msgs.Lead, name: str, ahead: Stretch) -> StopConstraint:
    if lead.role == lead.ONCOMING:
        return StopConstraint(ahead.station, Cause.TRAFFIC, f"{name} comes toward us")
    reason = f"{name} would meet us in {lead.time_to_conflict:.1f} s"
    return StopConstraint(ahead.station_at(lead.gap - 2 * THREAT_GAP), Cause.TRAFFIC, reason)
