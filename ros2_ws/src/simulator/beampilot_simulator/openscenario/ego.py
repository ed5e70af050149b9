"""The ego, which the simulator moves. What its actions do to others is for it only a plan."""

import math

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_simulator.body import Body
from beampilot_simulator.opendrive.curves import in_frame
from beampilot_simulator.opendrive.network import Network
from beampilot_simulator.opendrive.places import Place
from beampilot_simulator.openscenario.actors import DT, STANDING, Actor
from beampilot_simulator.openscenario.entities import Entity

CATCH_UP = 10.0  # m that it may drive before its plan is drawn level, if nothing asks sooner
LOST = 25.0  # m from its plan, at which it has evidently taken another road


class Ego(Actor):
    """Its pose and `speed` are real. Its `lane`, `following` and `pace` are what the file wants."""

    def __init__(self, entity: Entity, network: Network | None) -> None:
        super().__init__(entity, network)
        self._controlled: dict[str, bool] = {}  # by domain
        self.driving = False  # until then, Init places it like any other
        self._lane_level_at = self._track_level_at = 0.0  # on the odometer
        self._astray = 0.0  # m left of the planned lane

    def set_pace(self, speed: float) -> None:
        real = self.speed
        super().set_pace(speed)
        if self.driving:
            self.speed = real

    def observe(self, body: Body) -> None:
        east, north = in_frame(*self.entity.centre, -body.yaw)
        self.x, self.y, self.yaw = body.x - east, body.y - north, body.yaw
        self.accel, self.speed = (body.speed - self.speed) / DT, body.speed
        self.odometer += abs(body.speed) * DT
        if self.following:
            self.leave_lane()
            if self.odometer - self._track_level_at > CATCH_UP:
                self.track_s()
        elif self.odometer - self._lane_level_at > CATCH_UP:
            self._draw_level()

    @property
    def engaged(self) -> bool:
        return any(self._controlled.values())

    def hand_over(self, domains: dict[str, bool]) -> None:
        """Activate its controller, or take the car back and plan on from where it is."""
        was_engaged = self.engaged
        self._controlled |= domains
        if was_engaged and not self.engaged and self.driving:
            self.pace = self.speed
            self.leave_lane()

    @property
    def lane(self) -> Place:
        return super().lane if self._lane_level_at == self.odometer else self._draw_level()

    @property
    def place(self) -> Place:
        lane = self.lane
        if not self.driving or self.following:
            return lane
        return Place.at(lane.road, lane.s, lane.t + self._astray * lane.direction, lane.direction)

    def track_s(self) -> float:
        assert self.following
        following, curve = self.following, self.following.track.curve
        if run := self.odometer - self._track_level_at:
            guess = following.s + math.copysign(run, self.speed) * following.sense
            following.s = curve.project(self.x, self.y, guess)[0]
            if following.track.closed:
                following.s %= curve.length
            self._track_level_at = self.odometer
        return following.s

    def stand_on_track(self) -> None:
        self._track_level_at = self.odometer
        if not self.driving:
            super().stand_on_track()

    def move(self) -> None:
        if self.swerve and not self.following:
            self._swerved(self.speed * DT)

    def path(self, distances: Floats) -> Floats:
        """Return where its rear axle should be, at distances ahead, or behind if negative."""
        runs = [distance + self.entity.rear_axle for distance in distances.tolist()]
        if following := self.following:
            curve, here = following.track.curve, self.track_s()
            along = [here + following.sense * run for run in runs]
            along = [s % curve.length for s in along] if following.track.closed else along
            return np.array([curve.at(s)[:2] for s in along]).reshape(-1, 2)
        points, place, done = [], self.lane.copy(), 0.0
        for run in runs:
            place.advance(run - done, self.route)
            done = run
            if swerve := self.swerve:
                speed = math.copysign(max(abs(self.speed), STANDING), self.speed)
                place.offset = swerve.value(
                    run / (math.copysign(1, speed) if swerve.by_distance else speed)
                )
            points.append(place.pose()[:2])
        return np.array(points).reshape(-1, 2)

    def _draw_level(self) -> Place:
        self._lane_level_at = self.odometer
        lane = super().lane
        self._astray = lane.draw_level(self.x, self.y, self.route)
        if abs(self._astray) > LOST:
            self.leave_lane()
            lane, self._astray = super().lane, 0.0
        self.at_dead_end = not 0 <= lane.s <= lane.road.length
        return lane
