"""Leave the lane at speed: to overtake a slow car, or to swerve where braking is not enough."""

import math
from collections.abc import Iterator

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.boxes import PASSING_MARGIN, free_run
from beampilot_core.numeric import clamp
from beampilot_navigation.driving.line import MAX_MOVE, Line
from beampilot_navigation.driving.merging import in_the_way
from beampilot_navigation.driving.stop_constraint import Cause, StopConstraint
from beampilot_navigation.situation import Situation, footprints
from beampilot_navigation.stretch import Stretch
from beampilot_navigation.vehicles import Ahead, Vehicle

SLOWER_BY, STEADY_ACCEL, STEADY_TIME = 3.0, 0.6, 1.5  # m/s, m/s^2, s
NEAR_TIME, NEAR_GAP = 3.5, 15.0  # the lead is within this many s of travel, and m
SIGNAL_TIME, CHANGE_TIME, MIN_CHANGE = 1.0, 3.8, 20.0  # s, s, m
TIME_LIMIT, COOL_DOWN = 35.0, 12.0  # s
JUNCTION_ROOM, GOAL_ROOM = 70.0, 80.0  # m
STRAIGHT = 1 / 400  # 1/m
IN_LANE = 0.5  # m of shift
PASSED_BY = 8.0  # m between the two
SWERVE_ACCEL, SWERVE_DELAY, SWERVE_ROOM = 3.5, 0.45, 1.4  # m/s^2; s until it turns; m beside it
SWERVE_ERROR = 0.7  # m by which a car at speed may fall short of so sharp a path
BRAKING_SHARE = 0.85  # of emergency braking, that can be counted on


class Passing:
    def __init__(self, line: Line, passing_side: int) -> None:
        self._line, self._side = line, passing_side
        self.reason = ""  # while the car is out of its lane, or is to leave it
        self.called_off = False  # the car is to get back into its lane, and stay there
        self._passed = 0  # the vehicle's id
        self._began, self._free_at = 0.0, -math.inf
        self._steady = (0, 0.0)  # a lead's id, and since when it has been slow and steady
        self._swerve_end, self._back_by = -math.inf, math.inf  # stations

    @property
    def evading(self) -> bool:
        return self._line.station < self._swerve_end

    def update(
        self, now: Situation, ahead: Stretch, lead: Ahead | None
    ) -> Iterator[StopConstraint]:
        if self.evading:  # what grip the steering leaves goes to the brakes
            stop = self._line.station + now.speed**2 / (2 * now.limits.decel * 0.8)
            yield StopConstraint(stop, Cause.TRAFFIC, self.reason)
        elif self.reason:
            yield from self._come_back(now)
        elif lead and self._line.coming_shift.max() < IN_LANE:
            self._swerve(now, ahead, lead)
            if not (self.reason or self.called_off):
                self._overtake(now, ahead, lead)

    def _leave(self, now: Situation, vehicle: Vehicle, shift: Floats, verb: str) -> None:
        line = self._line
        line.take(shift)
        self.reason = f"{verb} {vehicle.name}"
        self._passed, self._began = vehicle.id, now.time
        self._back_by = min(
            self._lane_end(int(np.sign(shift[line.path.index(line.station + 150)]))),
            line.station + MAX_MOVE - 100.0,
        )

    def _lane_end(self, side: int) -> float:
        """Return how far the next lane on one side is ours to use."""
        route, first = self._line.route, self._line.index
        part = slice(first, first + MAX_MOVE)
        usable = (route.lanes_left if side > 0 else route.lanes_right)[part] > 0
        usable &= abs(route.drift[part] - route.drift[first]) < 0.5
        end = first + (len(usable) if usable.all() else int(usable.argmin()))
        return min([end, route.end, *route.junctions[route.junctions > first - 10][:1].tolist()])

    def _overtake(self, now: Situation, ahead: Stretch, lead: Ahead) -> None:
        line, vehicle = self._line, lead.vehicle
        wanted = min(float(ahead.speed_limit.min()), now.set_speed)
        slow = not vehicle.standing and vehicle.speed <= wanted - SLOWER_BY
        if not slow or abs(vehicle.accel) > STEADY_ACCEL or self._steady[0] != vehicle.id:
            self._steady = (vehicle.id, now.time)
        near = lead.gap < NEAR_GAP + NEAR_TIME * now.speed
        ready = now.time - self._steady[1] >= STEADY_TIME and now.time >= self._free_at
        if not (now.settings.overtake and near and ready):
            return
        gain = lead.gap + vehicle.length + now.car.length + PASSED_BY
        speeding_up = max(wanted - now.speed, 0.0) ** 2 / now.limits.accel
        duration = (gain + speeding_up) / (wanted - vehicle.speed) + SIGNAL_TIME
        end = line.station + wanted * (duration + CHANGE_TIME)
        room = now.settings.overtake_clearance
        if (
            duration > TIME_LIMIT
            or end + JUNCTION_ROOM > self._lane_end(self._side)
            or end + GOAL_ROOM > line.route.end
            or abs(line.lane.curvature[line.index : line.lane.index(end)]).max() > STRAIGHT
        ):
            return
        left = self._side * float(line.route.lane_width[line.index])
        if self._free(now, left, end, duration, room, ahead_of=wanted):
            start = line.station + SIGNAL_TIME * now.speed
            change = max(CHANGE_TIME * (now.speed + wanted) / 2, MIN_CHANGE)
            self._leave(now, vehicle, line.moved((start, change, left)), "overtaking")

    def _free(
        self, now: Situation, left: float, end: float, duration: float, room: float, ahead_of: float
    ) -> bool:
        """Return whether a lane is clear behind us, and of anything slower up to `end`."""
        line = self._line
        across = float(line.route.drift[line.index]) + left
        slower = any(
            abs(v.left - across) < (v.width + now.car.width) / 2 + PASSING_MARGIN
            and v.speed < ahead_of
            and line.station - now.car.length < v.station < end - v.speed * duration + room * 25.0
            for v in now.vehicles
        )
        return not slower and not in_the_way(
            now, now.vehicles, (across, across), (line.station, end), duration, room
        )

    def _swerve(self, now: Situation, ahead: Stretch, lead: Ahead) -> None:
        line, vehicle = self._line, lead.vehicle
        closing, decel = now.speed - vehicle.speed, BRAKING_SHARE * now.limits.emergency_decel
        if closing <= 0 or 0.3 * closing + closing**2 / (2 * decel) < lead.gap:
            return
        aside = vehicle.left - line.across[line.index]
        start = line.station + SWERVE_DELAY * now.speed
        width = float(line.route.lane_width[line.index])
        for side in (1, -1) if aside < 0 else (-1, 1):
            left = aside + side * ((vehicle.width + now.car.width) / 2 + SWERVE_ROOM)
            left = clamp(left, -width, width)
            time = math.pi * math.sqrt(abs(left) / (2 * SWERVE_ACCEL))
            change = time * now.speed
            end = line.station + lead.gap + vehicle.length + 2 * change
            shift = line.moved((start, change, left))
            tried = Stretch(
                now,
                line.lane[: line.index + 170].shifted(shift[: line.index + 170]),
                line.station,
                now.speed,
            )
            # Where it will be when we get there.
            box = footprints([vehicle]).advanced(vehicle.speed * lead.gap / closing)
            if (
                self._lane_end(side) > end
                and free_run(tried.boxes, tried.distances, box, SWERVE_ERROR)[0] == math.inf
                and self._free(now, left, end, 2 * time, 1.0, ahead_of=now.speed)
            ):
                self._leave(now, vehicle, shift, "swerving round")
                self._swerve_end = start + change
                return

    def _bars_return(self, now: Situation, vehicle: Vehicle) -> bool:
        """Return whether a vehicle in our own lane is beside us, or would be during the change."""
        line, car = self._line, now.car
        aside = vehicle.left - float(line.route.drift[line.index])
        ends, gain = (vehicle.length + PASSED_BY) / 2, (vehicle.speed - now.speed) * CHANGE_TIME
        behind, before = car.tail + ends + max(gain, 0.0), car.nose + ends + max(-gain, 0.0)
        in_lane = abs(aside) < (vehicle.width + car.width) / 2 + PASSING_MARGIN
        return in_lane and -behind < vehicle.station - line.station < before

    def _come_back(self, now: Situation) -> Iterator[StopConstraint]:
        line = self._line
        change = max(CHANGE_TIME * now.speed, MIN_CHANGE)
        other = next((v for v in now.vehicles if v.id == self._passed), None)
        passed = (
            other is None
            or line.station - now.car.tail - other.station - other.length / 2 > PASSED_BY
        )
        late = (
            self.called_off
            or now.time - self._began > TIME_LIMIT
            or line.station + 2 * change > self._back_by
        )
        beside = any(self._bars_return(now, vehicle) for vehicle in now.vehicles)
        if (passed or late) and not beside:
            start = line.station + SIGNAL_TIME * now.speed / 2
            line.take(line.moved((start, change, 0.0)))
            self.reason, self._free_at = "", now.time + COOL_DOWN + CHANGE_TIME
        elif late:  # braking lets the other get ahead, which frees the lane
            stop = min(
                line.station + now.braking_distance(now.limits.decel * 0.7),
                self._back_by - MIN_CHANGE,
            )
            yield StopConstraint(stop, Cause.TRAFFIC, "dropping back to give up an overtake")
