"""The actions that set an entity's speed, outright or by a distance to keep."""

import math

from beampilot_core.numeric import clamp, toward
from beampilot_simulator.openscenario.actors import DT, Actor
from beampilot_simulator.openscenario.distances import Measure
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.entities import MAX_SPEED, UNLIMITED, Cast
from beampilot_simulator.openscenario.positions import MAX_DISTANCE
from beampilot_simulator.openscenario.stage import LONGITUDINAL, Action, Stage, Steps
from beampilot_simulator.openscenario.transitions import SHAPES, Dynamics, Transition

CLOSE_ENOUGH = 0.1  # m from a wanted distance
STIFFNESS = 0.4  # 1/s^2 for each m/s^2 allowed. The standard leaves it open; this is esmini's
HARDEST = 100.0  # m/s^2; a stiffer spring would ring at our tick rate
DISPLACEMENTS = {"trailingReferencedEntity": 1, "leadingReferencedEntity": -1, "any": 0}


def read_relative_speed(element: Element) -> tuple[float, float]:
    """Return the factor on another's speed, and what is added to that."""
    value = element.number("value")
    by_factor = element.choice("speedTargetValueType", ("delta", "factor")) == "factor"
    return (value, 0.0) if by_factor else (1.0, value)


def read_speed(element: Element, cast: Cast) -> Action:
    dynamics = Dynamics.read(element.child("SpeedActionDynamics"))
    target = element.child("SpeedActionTarget").child("AbsoluteTargetSpeed", "RelativeTargetSpeed")
    if target.tag == "AbsoluteTargetSpeed":
        name, continuous = None, False
        factor, added = 0.0, target.number("value", None, -MAX_SPEED, MAX_SPEED)
    else:
        name, continuous = cast.named(target), target.flag("continuous", False)
        factor, added = read_relative_speed(target)

    def steps(stage: Stage, actor: Actor) -> Steps:
        entity = actor.entity

        def wanted() -> float:
            speed = added + (factor * stage.actors[name].speed if name else 0.0)
            return clamp(speed, -entity.max_speed, entity.max_speed)

        change = Transition(actor.pace, wanted(), dynamics.shape, 0.0)
        change.span = _duration(dynamics, actor, change.end)
        actor.set_pace(change.value())
        yield
        while True:
            if name:
                change.end = wanted()
                if dynamics.dimension == "rate" and not change.done:
                    change.span = _duration(dynamics, actor, change.end, change.start)
            change.progress += DT
            low, high = actor.pace - entity.max_decel * DT, actor.pace + entity.max_accel * DT
            actor.set_pace(clamp(change.value(), low, high))
            if change.done and not continuous and abs(actor.pace - change.end) < 1e-6:
                return
            yield

    return Action(steps, (LONGITUDINAL,))


def _duration(dynamics: Dynamics, actor: Actor, end: float, start: float | None = None) -> float:
    """Return the time that a change of speed takes, stretched to what the vehicle can do."""
    start = actor.pace if start is None else start
    span = dynamics.span(end - start)
    if dynamics.dimension == "distance" and span:
        # Every shape is symmetric, so it covers what an even change would.
        mean = abs(start + end) / 2
        if start * end < 0:
            mean = (start * start + end * end) / (2 * abs(end - start))
        span = span / mean if abs(end - start) > 1e-6 else 0.0
    limit = actor.entity.max_accel if end > start else actor.entity.max_decel
    return span and max(span, dynamics.shape.peak_slope * abs(end - start) / limit)


def read_speed_profile(element: Element, cast: Cast) -> Action:
    element.choice("followingMode", ("position",))
    name = cast.named(element) if element.has("entityRef") else None
    limits = _Limits(element.optional("DynamicConstraints"))
    entries = [
        (entry.number("speed", None, -MAX_SPEED, MAX_SPEED), entry.number("time", -1.0, 0.0))
        for entry in element.children("SpeedProfileEntry")
    ]

    def steps(stage: Stage, actor: Actor) -> Steps:
        base, late = stage.actors[name].speed if name else 0.0, 0.0
        start = actor.pace
        for speed, time in entries:
            end = base + speed
            if time < 0:  # as soon as it can
                time = abs(end - start) / (limits.accel if end > start else limits.decel)
            change = Transition(start, end, SHAPES["linear"], time, progress=late)
            while not change.done:
                actor.set_pace(change.value())
                yield
                change.progress += DT
            start, late = end, change.progress - time
        actor.set_pace(start)

    return Action(steps, (LONGITUDINAL,))


class _Limits:
    """<DynamicConstraints>."""

    def __init__(self, element: Element | None) -> None:
        def limit(name: str) -> float:
            return (element.number(name, UNLIMITED, 0.0) or UNLIMITED) if element else UNLIMITED

        self.accel, self.decel = limit("maxAcceleration"), limit("maxDeceleration")
        self.jerk_up, self.jerk_down = limit("maxAccelerationRate"), limit("maxDecelerationRate")
        self.speed = limit("maxSpeed")


def read_distance_keeping(element: Element, cast: Cast) -> Action:
    name, continuous = cast.named(element), element.flag("continuous")
    measure = Measure.read(element, "longitudinal")
    if element.has("distance") == element.has("timeGap"):
        raise element.error("needs either distance or timeGap")
    distance = abs(element.number("distance", 0.0, -MAX_DISTANCE, MAX_DISTANCE))
    time_gap = abs(element.number("timeGap", 0.0, -100.0, 100.0))
    side = element.lookup("displacement", DISPLACEMENTS, "trailingReferencedEntity")
    limits = _Limits(element.optional("DynamicConstraints"))
    rigid = min(limits.accel, limits.decel) >= UNLIMITED

    def steps(stage: Stage, actor: Actor) -> Steps:
        other = stage.actors[name]
        sign = side or math.copysign(1, measure.between(actor.require(), other.require()))

        def excess() -> float:
            gap = measure.between(actor.require(), other.require())
            error = gap - sign * (distance + time_gap * abs(other.speed))
            return error if math.isfinite(error) else 0.0

        def jump() -> None:
            actor.set_pace(other.speed)
            for _ in range(6):  # boxes that overlap, and bends, hide part of the way
                if abs(error := excess()) < 1e-3 or actor.following:
                    break
                actor.shift(error)
            if actor.following:
                actor.following.s += actor.following.sense * error
                actor.stand_on_track()

        if rigid:
            jump()
        yield
        accel = 0.0
        most_accel = min(limits.accel, actor.entity.max_accel, HARDEST)
        most_decel = min(limits.decel, actor.entity.max_decel, HARDEST)
        while True:
            error = excess()
            if rigid:
                jump()
            else:  # a critically damped spring
                stiffness = STIFFNESS * (most_accel if error < 0 else most_decel)
                pull = error * stiffness - (actor.pace - other.speed) * 2 * math.sqrt(stiffness)
                pull = clamp(pull, -most_decel, most_accel)
                growing = abs(pull) > abs(accel) or pull * accel < 0
                jerk = limits.jerk_up if pull > 0 else limits.jerk_down
                accel = toward(accel, pull, jerk * DT) if growing else pull
                actor.set_pace(clamp(actor.pace + accel * DT, -limits.speed, limits.speed))
            if not continuous and abs(error) < CLOSE_ENOUGH:
                return
            yield

    return Action(steps, (LONGITUDINAL,), teleports=rigid)
