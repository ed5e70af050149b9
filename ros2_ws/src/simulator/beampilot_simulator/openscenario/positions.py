"""Read positions, routes and trajectories, which can each be made of the others.

Each reader returns a function of the scene, because a position may be relative to an entity. What
is not is worked out at once, so that a mistake in it is refused as the file loads.
"""

import math
from collections.abc import Callable
from typing import TypeVar

from beampilot_core.errors import unknown
from beampilot_core.numeric import clamp
from beampilot_simulator.opendrive.curves import in_frame
from beampilot_simulator.opendrive.network import MapRoad
from beampilot_simulator.opendrive.places import Place, locate
from beampilot_simulator.opendrive.routes import Route, route_through
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.entities import Cast
from beampilot_simulator.openscenario.shapes import Locator, Shape, read_shape
from beampilot_simulator.openscenario.stage import Scene
from beampilot_simulator.openscenario.tracks import Pose

Found = TypeVar("Found")

OVERHANG = 1.0  # m past a road's end that is taken for rounding
MAX_DISTANCE = 100e3  # m from the entity that a position is relative to
MAX_WAYPOINTS = 2000
NO_SCENE = Scene({}, None, strict=True)
WAYPOINT_SIZE = 20  # as elements, for the search that each needs
STRATEGIES = "shortest", "fastest", "leastIntersections", "random"  # the shortest serves for all


def read_position(holder: Element, cast: Cast) -> Locator:
    """Read an element that holds one position, such as <Position>."""
    before, element = cast.references, holder.child(*READERS)
    return _settled(READERS[element.tag](element, cast), cast.references > before)


def read_route(holder: Element, cast: Cast) -> Callable[[Scene], Route | None]:
    before = cast.references
    return _settled(_route(holder.inline_or_catalog("Route"), cast), cast.references > before)


def read_track(holder: Element, cast: Cast) -> Shape:
    before = cast.references
    trajectory = holder.inline_or_catalog("Trajectory")
    shape = read_shape(trajectory, cast, lambda each: read_position(each, cast))
    return shape._replace(build=_settled(shape.build, cast.references > before))


def place_of(pose: Pose, cast: Cast) -> Place | None:
    """Return where a pose is on the map, if there is one."""
    if pose.place or not cast.network:
        return pose.place
    found = locate(cast.network, (pose.x, pose.y, pose.z), pose.yaw if pose.oriented else None)
    return found[1] if found else None


def lane_beside(lane: int, steps: int) -> int:
    """Return the lane that is some steps toward +t. There is no lane 0 to count."""
    other = lane + steps
    return other if other * lane > 0 else other + (1 if steps > 0 else -1)


def _settled(find: Callable[[Scene], Found], relative: bool) -> Callable[[Scene], Found]:
    if relative:
        return find
    found = find(NO_SCENE)
    return lambda _: found


def _orientation(element: Element) -> Callable[[Pose], Pose]:
    """Return what turns a pose from its natural heading. Pitch and roll are always the road's."""
    if not (orientation := element.optional("Orientation")):
        return lambda pose: pose
    orientation.accept("p", "r")
    default = "relative" if element.document.minor >= 3 else "absolute"
    relative = orientation.choice("type", ("relative", "absolute"), default) == "relative"
    h, given = orientation.number("h", 0.0), orientation.has("h")
    if not given:
        return lambda pose: pose
    return lambda pose: pose._replace(yaw=h + pose.yaw * relative, oriented=True)


def _on_road(
    element: Element, road: MapRoad, lane: int | None, s: float, t: float, direction: int
) -> Pose:
    """`t` is from the centre of the lane, or with no lane from the reference line."""
    if not -OVERHANG <= s <= road.length + OVERHANG:
        raise element.error(f"s={s:g} is off road {road.id}, which is {road.length:g} m long")
    s = clamp(s, 0.0, road.length)
    section = road.section_at(s)
    if lane is not None and lane not in section.lanes:
        raise element.error(f"road {road.id} has no lane {lane} at s={s:g}")
    if lane:
        return _pose(Place(road, section, lane, s, direction, t * direction))
    return _pose(Place.at(road, s, t + (section.lane_offset.at(s) if lane == 0 else 0), direction))


def _pose(place: Place) -> Pose:
    return Pose(*place.pose(), place=place)


def _world(element: Element, cast: Cast) -> Locator:
    element.accept("p", "r")
    x, y, h = element.number("x"), element.number("y"), element.number("h", 0.0)
    pose = Pose(x, y, h, element.number("z", 0.0) or None, oriented=element.has("h"))
    return lambda _: pose


def _road_or_lane(element: Element, cast: Cast) -> Locator:
    roads = cast.network.roads if cast.network else {}
    if not (road := roads.get(element.text("roadId"))):
        raise element.error(unknown("road", element.text("roadId"), list(roads)[:20]))
    if element.tag == "RoadPosition":
        pose = _on_road(element, road, None, element.number("s"), element.number("t"), 1)
    else:
        lane, offset = element.whole("laneId"), element.number("offset", 0.0)
        pose = _on_road(element, road, lane, element.number("s"), offset, road.flow(lane))
    pose = _orientation(element)(pose)
    return lambda _: pose


def _relative_to_entity(element: Element, cast: Cast) -> Locator:
    name, turned = cast.named(element), _orientation(element)
    dx, dy, dz = element.number("dx"), element.number("dy"), element.number("dz", 0.0)

    def find(scene: Scene) -> Pose:
        origin = scene.actors[name].require()
        east, north = in_frame(dx, dy, -origin.yaw * (element.tag == "RelativeObjectPosition"))
        return turned(Pose(origin.x + east, origin.y + north, origin.yaw, origin.z + dz or None))

    return find


def _relative_on_road(element: Element, cast: Cast) -> Locator:
    name, turned = cast.named(element), _orientation(element)
    in_lane = element.tag == "RelativeLanePosition"
    # With ds, everything is by the road's own axes. With dsLane it is as the traffic goes.
    by_lane = in_lane and element.has("dsLane") and not element.has("ds")
    ds = element.number("dsLane" if by_lane else "ds", None, -MAX_DISTANCE, MAX_DISTANCE)
    steps = element.whole("dLane") if in_lane else 0
    aside = element.number("offset", 0.0) if in_lane else element.number("dt")

    def find(scene: Scene) -> Pose:
        origin = scene.actors[name].require()
        place = origin.place.facing(origin.place.road.flow(origin.place.lane) if by_lane else 1)
        place.offset *= not in_lane
        if not place.advance(ds, origin.route, by_s=not by_lane):
            if scene.strict and not -OVERHANG <= place.s <= place.road.length + OVERHANG:
                raise element.error(f"{ds:g} m from {name} is past the end of road {place.road.id}")
            place.s = clamp(place.s, 0.0, place.road.length)
        if not in_lane:
            t = place.t + aside * place.direction
            return turned(_pose(Place.at(place.road, place.s, t, place.direction)))
        lane = lane_beside(place.lane, steps * place.direction)
        if scene.strict and lane not in place.section.lanes:
            raise element.error(f"road {place.road.id} has no lane {lane} at s={place.s:g}")
        place = place.in_lane(lane)
        place.offset = aside
        return turned(_pose(place.facing(place.road.flow(place.lane)) if by_lane else place))

    return find


def _on_route(element: Element, cast: Cast) -> Locator:
    before, find_route = cast.references, read_route(element.child("RouteRef"), cast)
    if cast.references > before or not (route := find_route(NO_SCENE)):
        raise element.error("is not supported on a route that is relative to an entity")
    spot = element.child("InRoutePosition").child("FromRoadCoordinates", "FromLaneCoordinates")
    lane = spot.whole("laneId") if spot.tag == "FromLaneCoordinates" else None
    t = spot.number("t") if lane is None else spot.number("laneOffset", 0.0)
    road, direction, s = route.at(spot.number("pathS"))
    if lane and direction < 0 < road.flow(lane):
        # Files disagree on whether the lane is the road's or, as in Euro NCAP's, counted as seen
        # along the route. Whichever reading goes with the traffic is meant.
        lane, t = -lane, -t
    pose = _orientation(element)(_on_road(spot, road, lane, s, t, direction))
    return lambda _: pose


def _on_track(element: Element, cast: Cast) -> Locator:
    shape, turned = read_track(element.child("TrajectoryRef"), cast), _orientation(element)
    s, t = element.number("s"), element.number("t", 0.0)
    if shape.starts_at_actor:
        raise element.error("needs a trajectory with a <PositionStart>")

    def find(scene: Scene) -> Pose:
        curve = shape.build(scene).curve
        x, y, heading, _ = curve.at(clamp(s, 0.0, curve.length))
        return turned(Pose(x - t * math.sin(heading), y + t * math.cos(heading), heading))

    return find


def _route(route: Element, cast: Cast) -> Callable[[Scene], Route | None]:
    waypoints, closed = route.children("Waypoint"), route.flag("closed", False)
    if not 2 <= len(waypoints) <= MAX_WAYPOINTS:
        raise route.error(f"needs from 2 to {MAX_WAYPOINTS} of <Waypoint>")
    route.document.grow(route, WAYPOINT_SIZE * len(waypoints))
    for waypoint in waypoints:
        waypoint.choice("routeStrategy", STRATEGIES, "shortest")
    locators = [read_position(waypoint.child("Position"), cast) for waypoint in waypoints]

    def find(scene: Scene) -> Route | None:
        places = [place for each in locators if (place := place_of(each(scene), cast))]
        stops = [(place.road, place.direction, place.s) for place in places + places[:closed]]
        found = route_through(stops) if stops else None
        if scene.strict and not found:
            raise route.error("has waypoints that no roads join")
        return found

    return find


READERS: dict[str, Callable[[Element, Cast], Locator]] = {
    "WorldPosition": _world,
    "RoadPosition": _road_or_lane,
    "LanePosition": _road_or_lane,
    "RelativeWorldPosition": _relative_to_entity,
    "RelativeObjectPosition": _relative_to_entity,
    "RelativeRoadPosition": _relative_on_road,
    "RelativeLanePosition": _relative_on_road,
    "RoutePosition": _on_route,
    "TrajectoryPosition": _on_track,
}
