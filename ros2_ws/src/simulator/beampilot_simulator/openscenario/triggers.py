"""Start and stop triggers: any one group of conditions, with their edges and delays."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from beampilot_simulator.openscenario.conditions import TestMaker, read_test
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.entities import Cast
from beampilot_simulator.openscenario.entity_conditions import Test
from beampilot_simulator.openscenario.parameters import TOLERANCE
from beampilot_simulator.openscenario.stage import Stage

Edge = Callable[[bool, bool], bool]  # of the value before, and the value now
EDGES: dict[str, Edge | None] = {
    "none": None,
    "rising": lambda before, now: now and not before,
    "falling": lambda before, now: before and not now,
    "risingOrFalling": lambda before, now: before != now,
}


class Condition(NamedTuple):
    make: TestMaker
    edge: Edge | None
    delay: float

    def armed(self, stage: Stage) -> Test:
        test = self.make(stage)
        test = _edged(test, self.edge) if self.edge else test
        return _delayed(test, self.delay, stage) if self.delay else test


class Trigger(NamedTuple):
    groups: list[list[Condition]]

    def armed(self, stage: Stage) -> Test:
        """Return a test with no history, which has to be called once each tick."""
        groups = [[condition.armed(stage) for condition in group] for group in self.groups]
        if len(groups) == len(groups[0]) == 1:
            return groups[0][0]

        def test() -> bool:
            fired = False
            for group in groups:
                met = True
                for condition in group:  # none can be left out, as each keeps its own history
                    met = condition() and met
                fired = fired or met
            return fired

        return test


def read_trigger(owner: Element, tag: str, cast: Cast) -> Trigger | None:
    """A trigger with no conditions counts as none."""
    trigger = owner.optional(tag)
    groups = [
        [
            Condition(
                read_test(each, cast),
                each.lookup("conditionEdge", EDGES, "none"),
                each.number("delay", 0.0, 0.0),
            )
            for each in group.children("Condition")
        ]
        for group in (trigger.children("ConditionGroup") if trigger else [])
    ]
    return Trigger([group for group in groups if group]) if any(groups) else None


def _edged(test: Test, edge: Edge) -> Test:
    last: bool | None = None  # the first value is no edge

    def edged() -> bool:
        nonlocal last
        before, last = last, test()
        return before is not None and edge(before, last)

    return edged


def _delayed(test: Test, delay: float, stage: Stage) -> Test:
    changes: deque[float] = deque()  # when each takes effect
    latest = shown = False

    def delayed() -> bool:
        nonlocal latest, shown
        if test() != latest:
            latest = not latest
            changes.append(stage.now + delay - TOLERANCE)
        if changes and changes[0] <= stage.now:
            changes.popleft()
            shown = not shown
        return shown

    return delayed
