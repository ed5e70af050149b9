"""Distances between entities, in each of the ways that a scenario can ask for them."""

import math
from typing import NamedTuple

from beampilot_simulator.opendrive.curves import in_frame
from beampilot_simulator.opendrive.network import Network
from beampilot_simulator.openscenario.actors import Actor
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.entities import Entity
from beampilot_simulator.openscenario.tracks import Pose

SYSTEMS = "entity", "road", "lane", "trajectory", "world"
AXES = {"longitudinal": 0, "lateral": 1, "cartesianDistance": None, "euclidianDistance": None}
ABREAST = 1e-4  # m ahead that do not count as ahead, so that rounding does not decide
POINT = Entity("", "", 0, 0.0, 0.0, 0.0, (0.0, 0.0))


class Measure(NamedTuple):
    """From reference point to reference point, or in `freespace` from box to box."""

    axis: int | None  # 0 is ahead, 1 left, and None the straight line
    system: str
    freespace: bool

    @classmethod
    def read(cls, element: Element, kind: str | None = None) -> "Measure":
        """`kind` is the element's own, if it has no attribute for that."""
        along_route = element.flag("alongRoute", False)  # how version 1.0 says it
        default = "longitudinal" if along_route else "euclidianDistance"
        element.choice("routingAlgorithm", ("undefined", "shortest"), "shortest")
        axis = AXES[kind] if kind else element.lookup("relativeDistanceType", AXES, default)
        system = element.choice("coordinateSystem", SYSTEMS, "road" if along_route else "entity")
        return cls(axis, system, element.flag("freespace"))

    def between(self, own: Actor, other: Actor) -> float:
        """Return the distance, negative if the other is behind, or for the lateral axis right."""
        axis, system, freespace = self
        heading = other_heading = 0.0 if system == "world" else own.yaw
        gaps = in_frame(other.x - own.x, other.y - own.y, heading)
        if axis is None:
            straight = _clearance(own, other) if freespace else math.hypot(*gaps)
            return math.copysign(straight, 1.0 if system == "world" else gaps[0] - ABREAST)
        if system == "trajectory" and own.following:
            curve, here, sense = own.following.track.curve, own.track_s(), own.following.sense
            there, left = curve.project(other.x, other.y)
            gaps = (there - here) * sense, left * sense
            other_heading += curve.at(there)[2] - curve.at(here)[2]
        elif system not in ("entity", "world") and own.network:
            place, other_place = own.place, other.place
            gaps = place.gap_to(other_place) or (math.inf, math.inf)
            if freespace:
                heading, other_heading = place.pose()[2], other_place.pose()[2]
                other_heading += math.pi * _opposed(own, other, heading - other_heading)
        if not freespace:
            return gaps[axis]
        return _free(gaps[axis], own, other, heading + axis * math.pi / 2, other_heading - heading)


def marker(pose: Pose, network: Network | None) -> Actor:
    """Return an actor with no size, to which distances can be measured."""
    point = Actor(POINT, network)
    point.teleport(pose)
    return point


def touching(own: Actor, other: Actor) -> bool:
    a, b = own.entity, other.entity
    reach = a.length + a.width + b.length + b.width + abs(a.centre[0]) + abs(b.centre[0])
    if abs(own.x - other.x) > reach or abs(own.y - other.y) > reach:
        return False
    if not -b.height <= other.lift - own.lift <= a.height:
        return False
    for axis in own.yaw, own.yaw + math.pi / 2, other.yaw, other.yaw + math.pi / 2:
        if _free(in_frame(other.x - own.x, other.y - own.y, axis)[0], own, other, axis, 0.0):
            return False
    return True


def _opposed(own: Actor, other: Actor, turn: float) -> bool:
    """Return whether two actors face opposite ways along the road."""
    if own.place.road is other.place.road:
        return own.place.direction != other.place.direction
    return math.cos(turn) < 0


def _free(gap: float, own: Actor, other: Actor, axis: float, bend: float) -> float:
    """Take both boxes off a gap along an axis, which has turned by `bend` at the other's end."""
    own_middle, own_half = _extent(own, axis)
    other_middle, other_half = _extent(other, axis + bend)
    gap += other_middle - own_middle
    return math.copysign(max(abs(gap) - own_half - other_half, 0.0), gap)


def _extent(actor: Actor, axis: float) -> tuple[float, float]:
    """Return where the box's middle is along an axis, and half of what the box covers."""
    entity, cos, sin = actor.entity, math.cos(actor.yaw - axis), math.sin(actor.yaw - axis)
    middle = entity.centre[0] * cos - entity.centre[1] * sin
    return middle, (entity.length * abs(cos) + entity.width * abs(sin)) / 2


def _clearance(own: Actor, other: Actor) -> float:
    """Return the shortest distance between two boxes, which begins at a corner of one."""
    if touching(own, other):
        return 0.0
    least = math.inf
    for box, corners in (own, other), (other, own):
        (x, y), (far_x, far_y) = box.middle(), corners.middle()
        ahead, left = in_frame(far_x - x, far_y - y, box.yaw)
        length, width = corners.entity.length / 2, corners.entity.width / 2
        for along, across in (length, width), (length, -width), (-length, width), (-length, -width):
            more_ahead, more_left = in_frame(along, across, box.yaw - corners.yaw)
            beyond = max(abs(ahead + more_ahead) - box.entity.length / 2, 0.0)
            beside = max(abs(left + more_left) - box.entity.width / 2, 0.0)
            least = min(least, math.hypot(beyond, beside))
    return least
