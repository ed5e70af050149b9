"""The actions that decide where an entity goes: lanes, offsets, routes and trajectories."""

import math

from beampilot_core.numeric import clamp
from beampilot_simulator.opendrive.places import direction_of
from beampilot_simulator.opendrive.routes import route_through
from beampilot_simulator.openscenario.actors import DT, Actor, Following
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.entities import Cast
from beampilot_simulator.openscenario.positions import (
    lane_beside,
    place_of,
    read_position,
    read_route,
    read_track,
)
from beampilot_simulator.openscenario.stage import LATERAL, LONGITUDINAL, Action, Stage, Steps
from beampilot_simulator.openscenario.tracks import Timetable
from beampilot_simulator.openscenario.transitions import SHAPES, Dynamics, Transition


def read_teleport(element: Element, cast: Cast) -> Action:
    locator = read_position(element.child("Position"), cast)

    def start(stage: Stage, actor: Actor) -> None:
        pose = locator(stage.scene(actor))
        if not stage.scene().strict:  # in Init it only says where the other actions begin
            stage.displace(actor, LATERAL)
        actor.teleport(pose)

    return Action(start, teleports=True, places=True)


def read_lane_change(element: Element, cast: Cast) -> Action:
    dynamics = Dynamics.read(element.child("LaneChangeActionDynamics"))
    target = element.child("LaneChangeTarget").child("AbsoluteTargetLane", "RelativeTargetLane")
    name = cast.named(target) if target.tag == "RelativeTargetLane" else None
    value, offset = target.whole("value"), element.number("targetLaneOffset", 0.0)
    sections = (
        (s for road in cast.network.roads.values() for s in road.sections) if cast.network else ()
    )
    if not name and not any(value and value in section.lanes for section in sections):
        raise target.error(f"names lane {value}, which no road has")

    def steps(stage: Stage, actor: Actor) -> Steps:
        own, number = actor.require().lane, value
        if name:
            other = stage.actors[name].require().place
            number = lane_beside(other.lane, value * other.direction)
            if other.road is not own.road:  # whose lanes may be numbered from the other side
                number *= other.direction * own.direction
        lane = own.in_lane(number)
        end = offset * lane.direction
        span = dynamics.span(end - lane.offset)
        by_distance = dynamics.dimension == "distance"
        actor.keep_to(lane)
        actor.changing_lane = True
        try:
            yield from _swerve(
                actor, Transition(lane.offset, end, dynamics.shape, span, by_distance)
            )
        finally:
            if actor.swerve is None and abs(actor.lane.offset - end) > 1e-3:  # cut short
                actor.keep_to(actor.place)
            actor.changing_lane = False

    return Action(steps, (LATERAL,))


def read_lane_offset(element: Element, cast: Cast) -> Action:
    continuous, dynamics = element.flag("continuous"), element.child("LaneOffsetActionDynamics")
    shape = dynamics.lookup("dynamicsShape", SHAPES)
    accel = dynamics.number("maxLateralAcc", math.inf, 0.0) or math.inf
    tags = "AbsoluteTargetLaneOffset", "RelativeTargetLaneOffset"
    target = element.child("LaneOffsetTarget").child(*tags)
    name, value = cast.named(target) if target.tag == tags[1] else None, target.number("value")

    def steps(stage: Stage, actor: Actor) -> Steps:
        def wanted() -> float:
            lane = actor.require().lane
            if not name:
                return value * lane.direction
            other = stage.actors[name].require().place
            left = (lane.gap_to(other) or (0.0, 0.0))[1]
            return lane.offset + left + value * direction_of(stage.actors[name].yaw - actor.yaw)

        end, start = wanted(), actor.lane.offset
        span = math.sqrt(shape.peak_bend * abs(end - start) / accel)
        yield from _swerve(actor, Transition(start, end, shape, span))
        while continuous:
            if name:
                actor.lane.offset = wanted()
            yield

    return Action(steps, (LATERAL,))


def _swerve(actor: Actor, swerve: Transition) -> Steps:
    actor.swerve = swerve
    try:
        yield
        yield  # even a step needs one tick of movement
        while not swerve.done and not actor.at_dead_end:
            yield
    finally:
        actor.swerve, actor.turn = None, 0.0


def read_assign_route(element: Element, cast: Cast) -> Action:
    find = read_route(element, cast)

    def start(stage: Stage, actor: Actor) -> None:
        actor.route = find(stage.scene(actor))

    return Action(start)


def read_acquire_position(element: Element, cast: Cast) -> Action:
    locator = read_position(element.child("Position"), cast)

    def start(stage: Stage, actor: Actor) -> None:
        goal = place_of(locator(stage.scene(actor)), cast)
        stops = [
            (each.road, each.direction, each.s) for each in (actor.require().lane, goal) if each
        ]
        actor.route = route_through(stops) if goal else None
        if stage.scene().strict and not actor.route:
            raise element.error("names a position to which no roads lead")

    return Action(start)


def read_follow_trajectory(element: Element, cast: Cast) -> Action:
    shape = read_track(element.optional("TrajectoryRef") or element, cast)
    mode = element.child("TrajectoryFollowingMode").choice("followingMode", ("position", "follow"))
    skipped = element.number("initialDistanceOffset", 0.0)
    timing = element.child("TimeReference").optional("None", "Timing")
    timed, absolute, scale, delay = False, False, 1.0, 0.0
    if timing and timing.tag == "Timing":
        absolute = timing.choice("domainAbsoluteRelative", ("absolute", "relative")) == "absolute"
        timed, scale, delay = True, timing.number("scale", 1.0, 1e-6), timing.number("offset", 0.0)
        if not shape.has_times:
            raise timing.error("needs a trajectory with rising times at all its points")

    def steps(stage: Stage, actor: Actor) -> Steps:
        track = shape.build(stage.scene(actor))
        s, length = clamp(skipped, 0.0, track.curve.length), track.curve.length
        given = track.yaws[track.segment(s)] if track.yaws else None
        if given is not None:
            sense = direction_of(given - track.tangent(track.segment(s)))
        else:
            sense = -1 if actor.pace < 0 and not timed else 1
        actor.present = True
        actor.following = following = Following(track, s, sense, gradual=mode == "follow")
        actor.stand_on_track()
        try:
            if timed and track.times:
                times = [time * scale + delay for time in track.times]
                eased = mode == "follow" and track.yaws is not None
                table = Timetable(track.knots, times, abs(actor.pace) if eased else None)
                clock = stage.now if absolute else table.time(s) if s else 0.0
                yield from _on_time(actor, following, table, clock)
            else:
                yield
                while track.closed or _ahead(actor, following, length):
                    yield
        finally:
            actor.following = None
            actor.leave_lane()

    return Action(steps, (LATERAL, LONGITUDINAL) if timed else (LATERAL,), places=True)


def _ahead(actor: Actor, following: Following, length: float) -> bool:
    """Return whether any of a trajectory is left, in the way that it is being driven."""
    way, s = actor.pace * following.sense, actor.track_s()
    return s < length if way > 0 else s > 0 or not way


def _on_time(actor: Actor, following: Following, table: Timetable, clock: float) -> Steps:
    def pace() -> float:
        return following.sense * (table.distance(clock + DT) - table.distance(clock)) / DT

    following.s = table.distance(clock)
    actor.stand_on_track()
    actor.set_pace(pace())
    yield
    while clock < table.times[-1] - 1e-9:
        actor.set_pace(pace())
        clock += DT
        yield
