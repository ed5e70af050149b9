"""The conditions on one entity: its distances, its motion and what it touches."""

import math
from collections.abc import Callable

from beampilot_simulator.opendrive.curves import in_frame, wrapped
from beampilot_simulator.openscenario.actors import STANDING, Actor
from beampilot_simulator.openscenario.distances import Measure, marker, touching
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.entities import Cast
from beampilot_simulator.openscenario.parameters import RULES, TOLERANCE
from beampilot_simulator.openscenario.positions import read_position
from beampilot_simulator.openscenario.stage import Stage
from beampilot_simulator.openscenario.tracks import Pose

CATEGORIES = {"vehicle": "Vehicle", "pedestrian": "Pedestrian", "miscellaneous": "MiscObject"}

Test = Callable[[], bool]
# Each drive makes its own tests, as some have a memory.
EntityTestMaker = Callable[[Stage, Actor], Test]
Target = Callable[[Stage], Callable[[], Actor]]


def _threshold(element: Element) -> Callable[[float], bool]:
    rule, limit = element.lookup("rule", RULES), element.number("value")
    return lambda value: rule(value, limit)


def _target(element: Element, cast: Cast) -> Target:
    """Read the entity or the position to which something is measured."""
    if element.has("entityRef") or element.node.first("EntityRef"):
        name = cast.named(element.optional("EntityRef") or element)
        return lambda stage: stage.actors[name].require
    locator = read_position(element.child("Position"), cast)

    def make(stage: Stage) -> Callable[[], Actor]:
        last: tuple[Pose, Actor] | None = None

        def find() -> Actor:
            nonlocal last
            pose = locator(stage.scene())
            if not last or last[0] is not pose:
                last = pose, marker(pose, stage.network)
            return last[1]

        return find

    return make


def _measured(element: Element, cast: Cast) -> EntityTestMaker:
    """Read a condition on a distance, or on the time that it takes to cover one."""
    if element.tag == "ReachPositionCondition":
        measure, tolerance = Measure(None, "entity", False), element.number("tolerance")
        holds: Callable[[float], bool] = tolerance.__ge__
    else:
        measure, holds = Measure.read(element), _threshold(element)
    collision = element.tag == "TimeToCollisionCondition"
    target = _target(
        element.child("TimeToCollisionConditionTarget") if collision else element, cast
    )

    def make(stage: Stage, actor: Actor) -> Test:
        other = target(stage)

        def headway() -> bool:
            gap = measure.between(actor, other())
            return gap >= 0 and actor.speed > STANDING and holds(gap / actor.speed)

        def time_to_collision() -> bool:
            gap, them = measure.between(actor, other()), other()
            ahead, left = in_frame(them.speed, 0.0, actor.yaw - them.yaw)
            closing = -left if measure.axis == 1 else actor.speed - ahead
            return gap * closing > 0 and holds(gap / closing)

        if element.tag == "TimeHeadwayCondition":
            return headway
        return (
            time_to_collision if collision else lambda: holds(abs(measure.between(actor, other())))
        )

    return make


def _motion(element: Element, cast: Cast) -> EntityTestMaker:
    """Read a condition on a speed or an acceleration."""
    holds = _threshold(element)
    if element.tag == "AccelerationCondition":
        element.choice("direction", ("longitudinal",), "longitudinal")
        signed = element.has("direction")
        return lambda _, actor: lambda: holds(actor.accel if signed else abs(actor.accel))
    if element.tag == "SpeedCondition":
        element.choice("direction", ("longitudinal",), "longitudinal")
        return lambda _, actor: lambda: holds(actor.speed)
    name = cast.named(element)
    axis = (
        element.lookup("direction", {"longitudinal": 0, "lateral": 1})
        if element.has("direction")
        else None
    )

    def relative(actor: Actor, other: Actor) -> float:
        if axis is None:
            return actor.speed - other.speed
        return in_frame(actor.speed, 0.0, other.yaw - actor.yaw)[axis] - other.speed * (axis == 0)

    return lambda stage, actor: lambda: holds(relative(actor, stage.actors[name].require()))


def _lasting(element: Element, cast: Cast) -> EntityTestMaker:
    """Read a condition that something has been so for a while."""
    duration, is_so = element.number("duration", None, 0.0), LASTING[element.tag]

    def make(stage: Stage, actor: Actor) -> Test:
        since = math.inf

        def test() -> bool:
            nonlocal since
            since = min(since, stage.now) if is_so(actor) else math.inf
            return stage.now - since >= duration - TOLERANCE

        return test

    return make


def _off_road(actor: Actor) -> bool:
    place = actor.place
    return place.section.nearest(place.s, place.t, driving=True)[0] > 0


def _travelled(element: Element, cast: Cast) -> EntityTestMaker:
    distance = element.number("value") - TOLERANCE
    return lambda _, actor: lambda: actor.odometer >= distance


def _angle(element: Element, cast: Cast) -> EntityTestMaker:
    element.choice("angleType", ("heading",))
    angle, tolerance = element.number("angle"), element.number("angleTolerance")
    if element.tag == "AngleCondition":
        element.choice("coordinateSystem", ("world",), "world")
        return lambda _, actor: lambda: abs(wrapped(actor.yaw - angle)) <= tolerance
    element.choice("coordinateSystem", ("entity",), "entity")
    name = cast.named(element)
    return lambda stage, actor: (
        lambda: abs(wrapped(actor.yaw - stage.actors[name].require().yaw - angle)) <= tolerance
    )


def _collision(element: Element, cast: Cast) -> EntityTestMaker:
    other = element.child("EntityRef", "ByType")
    if other.tag == "EntityRef":
        names = [cast.named(other)]
    else:
        category = other.lookup("type" if other.has("type") else "objectType", CATEGORIES)
        names = [name for name, entity in cast.entities.items() if entity.category == category]

    def make(stage: Stage, actor: Actor) -> Test:
        others = [stage.actors[name] for name in names if name != actor.entity.name]
        return lambda: any(each.present and touching(actor, each) for each in others)

    return make


LASTING: dict[str, Callable[[Actor], bool]] = {
    "StandStillCondition": lambda actor: abs(actor.speed) < STANDING,
    "EndOfRoadCondition": lambda actor: actor.at_dead_end,
    "OffroadCondition": _off_road,
}
BY_ENTITY: dict[str, Callable[[Element, Cast], EntityTestMaker]] = {
    **dict.fromkeys(LASTING, _lasting),
    "ReachPositionCondition": _measured,
    "DistanceCondition": _measured,
    "RelativeDistanceCondition": _measured,
    "TimeHeadwayCondition": _measured,
    "TimeToCollisionCondition": _measured,
    "SpeedCondition": _motion,
    "RelativeSpeedCondition": _motion,
    "AccelerationCondition": _motion,
    "TraveledDistanceCondition": _travelled,
    "AngleCondition": _angle,
    "RelativeAngleCondition": _angle,
    "CollisionCondition": _collision,
}
