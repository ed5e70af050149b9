"""<SynchronizeAction>: reach one place just as another entity, the master, reaches another."""

import math
from collections.abc import Callable

from beampilot_simulator.opendrive.curves import in_frame
from beampilot_simulator.openscenario.actors import DT, STANDING, Actor
from beampilot_simulator.openscenario.distances import marker
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.entities import MAX_SPEED, Cast
from beampilot_simulator.openscenario.positions import read_position
from beampilot_simulator.openscenario.speed_actions import read_relative_speed
from beampilot_simulator.openscenario.stage import LONGITUDINAL, Action, Stage, Steps
from beampilot_simulator.openscenario.tracks import Track


def read_synchronize(element: Element, cast: Cast) -> Action:
    name = cast.named(element, "masterEntityRef")
    master_target = read_position(element.child("TargetPositionMaster"), cast)
    own_target = read_position(element.child("TargetPosition"), cast)
    master_tolerance = element.number("targetToleranceMaster", 0.0, 0.0)
    tolerance = element.number("targetTolerance", 0.0, 0.0)
    factor = added = steady_distance = steady_time = 0.0
    steady = None
    if final := element.optional("FinalSpeed"):
        speed = final.child("AbsoluteSpeed", "RelativeSpeedToMaster")
        if speed.tag == "AbsoluteSpeed":
            added = speed.number("value", None, 0.0, MAX_SPEED)
        else:
            factor, added = read_relative_speed(speed)
        steady = speed.optional("TargetDistanceSteadyState", "TargetTimeSteadyState")
    if steady and steady.tag == "TargetTimeSteadyState":
        steady_time = steady.number("time", None, 0.0)
    elif steady:
        steady_distance = steady.number("distance", None, 0.0)

    def steps(stage: Stage, actor: Actor) -> Steps:
        master, scene = stage.actors[name], stage.scene(actor)
        master_left = _way_to(master, marker(master_target(scene), stage.network))
        own_left = _way_to(actor, marker(own_target(scene), stage.network))
        settled = False
        while True:
            yield
            end_speed = max(factor * master.speed + added, 0.0)
            distance, master_distance = own_left() - tolerance, master_left() - master_tolerance
            moving = abs(master.speed) > STANDING
            time = master_distance / abs(master.speed) if moving else math.inf
            if min(distance, master_distance) <= 0 or time < DT:
                break
            if steady and end_speed:
                run_in = steady_distance + steady_time * end_speed
                distance, time = distance - run_in, time - run_in / end_speed
                settled = settled or distance <= 0 or time <= 0
                if not stage.now and not settled:
                    # Nothing has moved yet, so it may as well begin at the speed from which one
                    # even change is enough. esmini does the same.
                    actor.set_pace(max(2 * distance / time - end_speed, 0.0))
            if settled:
                actor.set_pace(end_speed)
            elif not moving:
                actor.set_pace(0.0)
            elif final:
                actor.set_pace(next_speed(actor.pace, end_speed, distance, time))
            else:  # the even acceleration that arrives on time
                actor.set_pace(
                    max(actor.pace + 2 * (distance / time - actor.pace) / time * DT, 0.0)
                )
        if final:
            actor.set_pace(end_speed)

    return Action(steps, (LONGITUDINAL,))


def next_speed(speed: float, end_speed: float, distance: float, time: float) -> float:
    """Return the speed one tick into a plan that covers a distance in a time, to an end speed.

    The plan accelerates and then brakes equally hard, or the reverse. If that would mean going
    backward, it stops and waits instead.
    """
    if time <= 2 * DT:
        return end_speed
    change, surplus = end_speed - speed, distance - (speed + end_speed) * time / 2
    # distance = (speed + end_speed) time / 2 + accel time^2 / 4 - change^2 / (4 accel)
    root = math.copysign(math.hypot(2 * surplus, time * change), surplus)
    if not (accel := (2 * surplus + root) / time**2):
        return speed
    first_phase = (time + change / accel) / 2
    if speed + accel * first_phase < 0:
        return max(speed - (speed**2 + end_speed**2) / (2 * distance) * DT, 0.0)
    return speed + accel * (2 * min(first_phase, DT) - DT)


def _way_to(actor: Actor, goal: Actor) -> Callable[[], float]:
    """Return what gives the distance left: along its trajectory, the roads or a straight line."""
    goal_on: dict[Track, float] = {}

    def left() -> float:
        sign = -1 if actor.require().speed < -STANDING else 1
        if following := actor.following:
            if following.track not in goal_on:
                goal_on[following.track] = following.track.curve.project(goal.x, goal.y)[0]
            return (goal_on[following.track] - actor.track_s()) * following.sense * sign
        if actor.network and (gaps := actor.lane.gap_to(goal.place)):
            return gaps[0] * sign
        ahead, aside = in_frame(goal.x - actor.x, goal.y - actor.y, actor.yaw)
        return math.copysign(math.hypot(ahead, aside), ahead * sign)

    return left
