"""An entity while a scenario plays: where it is, and the lane or trajectory that it follows."""

import math
from dataclasses import dataclass

from beampilot_core.errors import InputError
from beampilot_simulator.opendrive.curves import in_frame, wrapped
from beampilot_simulator.opendrive.network import Network, plain_road
from beampilot_simulator.opendrive.places import Place, direction_of, locate
from beampilot_simulator.opendrive.routes import Route
from beampilot_simulator.openscenario.entities import Entity
from beampilot_simulator.openscenario.tracks import Pose, Track
from beampilot_simulator.openscenario.transitions import Transition
from beampilot_simulator.xml_files import shown

DT = 0.01  # s
STANDING = 0.01  # m/s
MIN_LIFT = 1.0  # m above the road; a smaller z is a file's way of dropping a car onto it
RELOCATE_AFTER = 2.0  # m off the lanes, between searches of the whole map for another road


class AbsentError(InputError):
    """An action or a position needs an entity that is nowhere at present."""


@dataclass(slots=True)
class Following:
    """Progress along a trajectory."""

    track: Track
    s: float
    sense: int  # -1 if the entity faces the trajectory's start
    gradual: bool


class Actor:
    """x, y and yaw are its reference point's. Actions set `pace`, `swerve` and `following`."""

    def __init__(self, entity: Entity, network: Network | None) -> None:
        self.entity, self.network = entity, network
        self.present = False
        self.x = self.y = self.yaw = self.lift = 0.0
        self.pace = 0.0  # the speed that the file wants
        self.speed = self.accel = self.odometer = 0.0
        self.route: Route | None = None
        self.following: Following | None = None
        self.swerve: Transition | None = None  # of its offset in the lane
        self.changing_lane = False
        self.turn = 0.0  # its heading from that of its lane
        self.at_dead_end = False
        self.indicators = {1: False, -1: False}
        self._lane: Place | None = None
        self._lane_is_current = False
        self._searched_at = -math.inf  # on the odometer

    def require(self) -> "Actor":
        if not self.present:
            raise AbsentError(f"needs {shown(self.entity.name)}, which has no position yet")
        return self

    def set_pace(self, speed: float) -> None:
        limit = self.entity.max_speed
        self.pace = self.speed = max(-limit, min(speed, limit))

    def teleport(self, pose: Pose) -> None:
        self.present, self.x, self.y, self.yaw = True, pose.x, pose.y, pose.yaw
        self._lane, self._lane_is_current, self.at_dead_end, self.lift = None, False, False, 0.0
        if pose.place:
            self.keep_to(pose.place)
        elif pose.z and self.network:
            self.keep_to(self._located(pose.z))
        if pose.z and pose.z - self.z >= MIN_LIFT:
            self.lift = pose.z - self.z

    def keep_to(self, place: Place) -> None:
        """Follow the lane of a place, which is where it stands."""
        heading = place.pose()[2]
        self._lane = place.facing(place.direction * direction_of(self.yaw - heading))
        self._lane_is_current = True
        self.turn = math.remainder(self.yaw - heading, math.pi)

    def leave_lane(self) -> None:
        self._lane_is_current = False

    @property
    def lane(self) -> Place:
        """The lane that it follows, or would follow if its trajectory ended now."""
        if not self._lane_is_current or not self._lane:
            self.keep_to(self._tracked())
        assert self._lane
        return self._lane

    @property
    def place(self) -> Place:
        """Where it is on the map."""
        lane = self.lane
        return Place.at(lane.road, lane.s, lane.t, lane.direction) if self.changing_lane else lane

    @property
    def z(self) -> float:
        if not self.network or self.network.level:
            return self.lift
        lane = self.lane
        return lane.road.height(lane.s, lane.t) + self.lift

    def middle(self) -> tuple[float, float]:
        east, north = in_frame(*self.entity.centre, -self.yaw)
        return self.x + east, self.y + north

    def course(self) -> float:
        """Return the way that it moves. A trajectory may have it face another."""
        heading, sense = self.yaw, 1
        if following := self.following:
            heading, sense = following.track.curve.at(following.s)[2], following.sense
        return heading + math.pi * (sense * self.speed < 0)

    def track_s(self) -> float:
        """Return how far along its trajectory it is."""
        assert self.following
        return self.following.s

    def move(self) -> None:
        """Go on for one tick."""
        run = self.pace * DT
        self.odometer += abs(run)
        if following := self.following:
            if run:
                following.s += following.sense * run
                self.stand_on_track()
        elif run or self.swerve:
            self.shift(self._swerved(run))

    def shift(self, run: float) -> None:
        """Move along its lane at once. It stops at a dead end."""
        lane = self.lane
        self.at_dead_end = not lane.advance(run, self.route)
        if self.at_dead_end:
            lane.s = min(max(lane.s, 0.0), lane.road.length)
            self.set_pace(0.0)
        self.x, self.y, heading = lane.pose()
        self.yaw = heading + self.turn

    def stand_on_track(self) -> None:
        assert self.following
        following, track = self.following, self.following.track
        if track.closed:
            following.s %= track.curve.length
        self.x, self.y, heading, _ = track.curve.at(following.s)
        flip = math.pi * (following.sense < 0)
        polyline = track.yaws is not None
        self.yaw = (
            track.yaw(following.s, flip, gradual=following.gradual) if polyline else heading + flip
        )
        self._lane_is_current = False

    def _swerved(self, run: float) -> float:
        """Move sideways, and return how much of a tick's run is left for going ahead."""
        if not (swerve := self.swerve):
            return run
        before = swerve.value()
        if swerve.by_distance:
            run /= math.hypot(1.0, swerve.slope())
            swerve.progress += abs(run)
        elif self.changing_lane and swerve.span:
            # The speed is along the path, and no faster than that can it go sideways.
            sideways = abs(swerve.slope()) * DT
            swerve.progress += DT * min(abs(run) / sideways, 1.0) if sideways else DT * bool(run)
            run = math.copysign(math.sqrt(max(run * run - sideways * sideways, 0.0)), run)
        else:
            swerve.progress += DT
        self.lane.offset = swerve.value()
        # Never quite across the road, where the direction of travel would be in doubt.
        ahead = math.copysign(max(abs(run), 1e-4), run)
        self.turn = 0.0 if swerve.done else math.atan((swerve.value() - before) / ahead)
        return run

    def _tracked(self) -> Place:
        """Return the place under it, found from the last one while that road still serves."""
        if self._lane and self.network:
            near = self._lane.copy()
            near.offset += near.draw_level(self.x, self.y, self.route)
            on_lane = near.section.nearest(near.s, near.t, driving=True)[0] <= 0
            along = abs(math.sin(wrapped(self.yaw - near.pose()[2]))) < 0.2
            serves = (
                on_lane and 0 <= near.s <= near.road.length and (along or not near.road.in_junction)
            )
            if serves or self.odometer - self._searched_at < RELOCATE_AFTER:
                return Place.at(near.road, near.s, near.t, near.direction)
            self._searched_at = self.odometer
            return self._located(near.road.height(near.s, near.t))
        return self._located(None)

    def _located(self, z: float | None) -> Place:
        roads = self.route.roads if self.route else ()
        if self.network and (found := locate(self.network, (self.x, self.y, z), self.yaw, roads)):
            return found[1]
        road = plain_road(self.x, self.y, self.yaw)  # with no map it goes straight on
        return Place.at(road, road.length / 2, 0.0, 1)
