"""Read the storyboard: its Init, and the tree of stories, acts, maneuvers, events and actions."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from beampilot_core.errors import unknown
from beampilot_simulator.openscenario.actions import Deed, check_deed, read_global, read_private
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.entities import Cast
from beampilot_simulator.openscenario.expressions import resolve
from beampilot_simulator.openscenario.triggers import Trigger, read_trigger

MAX_PARTS = 5000
KINDS = "story", "act", "maneuverGroup", "maneuver", "event", "action"
PRIORITIES = {
    "override": "override",
    "overwrite": "override",
    "skip": "skip",
    "parallel": "parallel",
}


@dataclass(eq=False)
class Part:
    """One element of the tree. It is not changed once the file has been read."""

    kind: str
    name: str
    children: list["Part"] = field(default_factory=list)
    start: Trigger | None = None
    stop: Trigger | None = None
    runs: int = 1
    priority: str = "parallel"
    deed: Deed | None = None
    actors: tuple[str, ...] = ()
    if_triggering: tuple[str, ...] = ()  # further actors, if they are what started the act
    watchers: list[Element] = field(default_factory=list)  # the conditions on its state

    def walk(self, path: str = "") -> Iterator[tuple[str, "Part"]]:
        yield f"{path}::{self.name}", self
        for child in self.children:
            yield from child.walk(f"{path}::{self.name}")


def read_init(actions: Element, cast: Cast) -> list[Deed]:
    """Read the <Actions> of <Init>, apart from the environment."""
    deeds = []
    for each in actions.children("GlobalAction", "Private"):
        if each.tag == "Private":
            name = cast.named(each)
            holders = each.children("PrivateAction")
            deeds += [read_private(holder, cast)._replace(entity=name) for holder in holders]
        elif each.node.first("EnvironmentAction"):
            each.accept("EnvironmentAction")
        else:
            deeds.append(read_global(each, cast))
    for deed in deeds:
        check_deed(deed, deed.entity or "", cast, in_init=True)
    return deeds


def read_stories(storyboard: Element, cast: Cast) -> Part:
    stories = [
        Part("story", story.text("name", ""), [_act(act, cast) for act in story.children("Act")])
        for story in storyboard.children("Story")
    ]
    root = Part("storyboard", "", stories, stop=read_trigger(storyboard, "StopTrigger", cast))
    named: dict[tuple[str, str], list[tuple[str, Part]]] = {}
    parts = list(root.walk())
    if len(parts) > MAX_PARTS:
        raise storyboard.error(f"has more than the limit of {MAX_PARTS:,} acts, events and actions")
    for path, part in parts:
        named.setdefault((part.kind, part.name), []).append((path, part))
    for condition in cast.state_conditions:
        kind = condition.choice("storyboardElementType", KINDS)
        name = condition.text("storyboardElementRef")  # perhaps with its parents': Act::Event
        alike = named.get((kind, name.rpartition("::")[2]), [])
        found = [part for path, part in alike if path.endswith(f"::{name}")]
        if not found:
            raise condition.error(unknown(kind, name, (n for k, n in named if k == kind)))
        found[0].watchers.append(condition)  # a catalog maneuver repeats its names
    return root


def _act(act: Element, cast: Cast) -> Part:
    start = read_trigger(act, "StartTrigger", cast)
    path = "StartTrigger", "ConditionGroup", "Condition", "ByEntityCondition", "TriggeringEntities"
    triggering = [
        str(resolve(node.text("entityRef"), act.values))
        for node in act.node.all(*path, "EntityRef")
    ]
    groups = [_group(group, triggering, cast) for group in act.children("ManeuverGroup")]
    return Part("act", act.text("name", ""), groups, start, read_trigger(act, "StopTrigger", cast))


def _group(group: Element, triggering: list[str], cast: Cast) -> Part:
    listed = group.child("Actors")
    actors = tuple(dict.fromkeys(cast.named(each) for each in listed.children("EntityRef")))
    selected = listed.flag("selectTriggeringEntities", False)
    further = tuple(name for name in dict.fromkeys(triggering) if selected and name not in actors)
    maneuvers = []
    for each in group.children("CatalogReference", "Maneuver"):
        maneuver = each.followed("Maneuver")
        events = [_event(event, actors, further, cast) for event in maneuver.children("Event")]
        maneuvers.append(Part("maneuver", maneuver.text("name", ""), events))
    return Part("maneuverGroup", group.text("name", ""), maneuvers, runs=_runs(group))


def _event(event: Element, actors: tuple[str, ...], further: tuple[str, ...], cast: Cast) -> Part:
    actions = []
    for each in event.children("Action"):
        holder, name = each.child("PrivateAction", "GlobalAction"), each.text("name", "")
        if holder.tag == "GlobalAction":
            deed = read_global(holder, cast)
            part = Part("action", name, deed=deed, actors=(deed.entity or "",))
        else:
            deed = read_private(holder, cast)
            part = Part("action", name, deed=deed, actors=actors, if_triggering=further)
        if not part.actors + part.if_triggering:
            raise holder.error("has no actor in its <ManeuverGroup>")
        for actor in part.actors + part.if_triggering:
            check_deed(deed, actor, cast, in_init=False)
        actions.append(part)
    start, priority = (
        read_trigger(event, "StartTrigger", cast),
        event.lookup("priority", PRIORITIES),
    )
    return Part("event", event.text("name", ""), actions, start, None, _runs(event), priority)


def _runs(element: Element) -> int:
    return int(element.number("maximumExecutionCount", 1, 0))
