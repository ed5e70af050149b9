"""What a <Condition> tests, before its edge and its delay are applied."""

import functools
from collections.abc import Callable

from beampilot_core.errors import InputError
from beampilot_simulator.openscenario.actions import stored_key
from beampilot_simulator.openscenario.actors import AbsentError
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.entities import Cast
from beampilot_simulator.openscenario.entity_conditions import BY_ENTITY, Test
from beampilot_simulator.openscenario.parameters import RULES, compare
from beampilot_simulator.openscenario.stage import Stage

STATES = "standbyState", "runningState", "completeState"
TRANSITIONS = "startTransition", "endTransition", "stopTransition", "skipTransition"

TestMaker = Callable[[Stage], Test]


def read_test(condition: Element, cast: Cast) -> TestMaker:
    by = condition.child("ByValueCondition", "ByEntityCondition")
    if by.tag == "ByValueCondition":
        element = by.child(*BY_VALUE)
        return BY_VALUE[element.tag](element, cast)
    triggering = by.child("TriggeringEntities")
    names = [cast.named(each) for each in triggering.children("EntityRef")]
    if not names:
        raise triggering.error("needs an <EntityRef>")
    needed = triggering.lookup("triggeringEntitiesRule", {"any": 1, "all": len(names)})
    element = by.child("EntityCondition").child(*BY_ENTITY)
    make_one = BY_ENTITY[element.tag](element, cast)

    def make(stage: Stage) -> Test:
        tests = [(stage.actors[name], make_one(stage, stage.actors[name])) for name in names]

        def test() -> bool:
            met = 0
            for actor, one in tests:
                try:
                    if actor.present and one():
                        met += 1
                        stage.triggering.add(actor.entity.name)
                except AbsentError:  # nothing is true of an entity that is not there
                    continue
            return met >= needed

        return test

    return make


def _time(element: Element, cast: Cast) -> TestMaker:
    rule, limit = element.lookup("rule", RULES), element.number("value")
    return lambda stage: lambda: rule(stage.now, limit)


def _stored(element: Element, cast: Cast) -> TestMaker:
    key, rule, other = stored_key(element, cast), element.text("rule"), element.value("value")
    try:
        compare(cast.stored[key], rule, other)
    except InputError as error:
        raise element.error(error) from None

    def make(stage: Stage) -> Test:
        outcome = functools.lru_cache(maxsize=1)(lambda value: compare(value, rule, other))
        return lambda: outcome(stage.stored[key])

    return make


def _state(element: Element, cast: Cast) -> TestMaker:
    state = element.choice("state", STATES + TRANSITIONS)
    cast.state_conditions.append(element)  # what it names may come later in the file

    def make(stage: Stage) -> Test:
        seen = 0

        def has_happened() -> bool:
            nonlocal seen
            before, seen = seen, stage.progress[element].transitions.get(state, 0)
            return seen > before

        return (
            has_happened if state in TRANSITIONS else lambda: stage.progress[element].state == state
        )

    return make


BY_VALUE: dict[str, Callable[[Element, Cast], TestMaker]] = {
    "SimulationTimeCondition": _time,
    "ParameterCondition": _stored,
    "VariableCondition": _stored,
    "StoryboardElementStateCondition": _state,
}
