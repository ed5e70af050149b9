"""Everything that changes while a scenario plays, and what an action is."""

from collections.abc import Callable, Generator, Mapping
from typing import NamedTuple

from beampilot_simulator.openscenario.actors import AbsentError, Actor
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.ego import Ego
from beampilot_simulator.openscenario.entities import Cast

LATERAL, LONGITUDINAL = "lateral", "longitudinal"

# It runs to its first `yield` as its action starts, and on to the next at each tick.
Steps = Generator[None, None, None]


class Action(NamedTuple):
    """One that returns no `Steps` is done at once. It displaces others in its `domains`."""

    start: Callable[["Stage", Actor], Steps | None]
    domains: tuple[str, ...] = ()
    places: bool = False  # whether it gives its actor a position
    teleports: bool = False  # whether its actor jumps, as the ego cannot
    controls: bool = False  # whether it hands its actor to a controller


class Scene(NamedTuple):
    """What a relative position is worked out from."""

    actors: Mapping[str, Actor]
    own: Actor | None  # whose action it is
    strict: bool  # while loading; later, a place that is not there gives way to the nearest


class Progress:
    """A storyboard element's state, and how often it has made each transition."""

    def __init__(self) -> None:
        self.state = ""  # until its parent starts
        self.transitions: dict[str, int] = {}

    def note(self, transition: str) -> None:
        self.transitions[transition] = self.transitions.get(transition, 0) + 1


class Stage:
    def __init__(self, cast: Cast) -> None:
        self.now = 0.0
        self.network = cast.network
        self.ego = Ego(cast.ego, cast.network)
        self.actors = {
            name: self.ego if entity is cast.ego else Actor(entity, cast.network)
            for name, entity in cast.entities.items()
        }
        self.ego.hand_over(dict.fromkeys((LATERAL, LONGITUDINAL), cast.engaged))
        self.stored = dict(cast.stored)
        self.progress: dict[Element, Progress] = {}  # by the condition that watches it
        self.triggering: set[str] = set()  # the entities that met the trigger last tested
        self.replan = False  # whether a part of the storyboard has changed its state
        self.busy: dict[tuple[Actor, str], Task] = {}

    def displace(self, actor: Actor, domain: str) -> None:
        if (task := self.busy.get((actor, domain))) and task.running:
            task.stop()
            task.displaced = True

    def scene(self, own: Actor | None = None) -> Scene:
        return Scene(self.actors, own, strict=not self.ego.driving)


class Task:
    """An action under way on one actor."""

    def __init__(self, action: Action, stage: Stage, actor: Actor) -> None:
        self.running, self.displaced = True, False
        self._steps: Steps | None = None
        for domain in action.domains:
            stage.displace(actor, domain)
            stage.busy[actor, domain] = self
        self._steps = action.start(stage, actor)
        if self._steps:
            next(self._steps, None)

    def step(self) -> None:
        try:
            self.running = self._steps is not None and next(self._steps, True) is None
        except AbsentError:  # an entity that it depends on has been deleted
            self.running = False

    def stop(self) -> None:
        self.running = False
        if self._steps:
            self._steps.close()
