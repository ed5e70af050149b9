"""Which reader each action has, and the actions that move nothing."""

from collections.abc import Callable
from typing import NamedTuple

from beampilot_core.errors import unknown
from beampilot_core.numeric import clamp
from beampilot_simulator.openscenario import path_actions, speed_actions
from beampilot_simulator.openscenario.actors import Actor
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.entities import Cast, read_controller
from beampilot_simulator.openscenario.parameters import type_of
from beampilot_simulator.openscenario.stage import LATERAL, LONGITUDINAL, Action, Stage
from beampilot_simulator.openscenario.synchronize import read_synchronize
from beampilot_simulator.xml_files import LARGEST, shown

INDICATORS = {"indicatorLeft": (1,), "indicatorRight": (-1,), "warningLights": (1, -1)}
NOTHING = Action(lambda stage, actor: None)

Reader = Callable[[Element, Cast], Action]


class Deed(NamedTuple):
    """An action, and the entity that it is on if that is not each of its group's actors."""

    action: Action
    element: Element
    entity: str | None = None


def read_private(holder: Element, cast: Cast) -> Deed:
    """Read a <PrivateAction>."""
    element = holder.child(*PRIVATE, *GROUPS)
    readers = GROUPS.get(element.tag, PRIVATE)
    element = element if readers is PRIVATE else element.child(*readers)
    return Deed(readers[element.tag](element, cast), element)


def read_global(holder: Element, cast: Cast) -> Deed:
    """Read a <GlobalAction>. The environment is not among them, as only Init can set it."""
    if holder.node.first("EnvironmentAction"):
        raise holder.child("EnvironmentAction").error("is supported only in <Init>")
    element = holder.child("EntityAction", "ParameterAction", "VariableAction")
    if element.tag != "EntityAction":
        return Deed(_store(element, cast), element, cast.ego.name)
    name, change = cast.named(element), element.child("AddEntityAction", "DeleteEntityAction")
    if change.tag == "AddEntityAction":
        return Deed(path_actions.read_teleport(change, cast), change, name)
    if name == cast.ego.name:
        raise change.error("is not supported on the ego")
    return Deed(Action(_delete, (LATERAL, LONGITUDINAL)), change, name)


def check_deed(deed: Deed, name: str, cast: Cast, *, in_init: bool) -> None:
    """Refuse an action that this entity cannot take."""
    if deed.action.controls:
        cast.check_controlled(deed.element, name)
    if deed.action.teleports and name == cast.ego.name and not in_init:
        raise deed.element.error(
            f"would teleport the ego ({shown(name)}) during the drive, which is not supported"
        )
    if deed.action.places:
        cast.placed.add(name)


def stored_key(element: Element, cast: Cast) -> tuple[str, str]:
    """Return the key in `stored` of the parameter or variable that an element names."""
    kind = "parameter" if element.tag.startswith("Parameter") else "variable"
    key = kind, element.name_of(f"{kind}Ref")
    if kind == "parameter" and key[1] in element.values:  # which may be an enclosing element's
        cast.stored.setdefault(key, element.values[key[1]])
    if key not in cast.stored:
        raise element.error(unknown(kind, key[1], (n for k, n in cast.stored if k == kind)))
    return key


def _delete(stage: Stage, actor: Actor) -> None:
    actor.present = False


def _store(element: Element, cast: Cast) -> Action:
    key, change = stored_key(element, cast), element.child("SetAction", "ModifyAction")
    kind = type_of(cast.stored[key])
    if change.tag == "SetAction":
        value = change.value("value", kind)
        return Action(lambda stage, _: stage.stored.update({key: value}))
    if kind not in ("double", "int"):
        raise change.error(f"needs a number, and {key[1]} is a {kind}")
    rule = change.child("Rule").child("AddValue", "MultiplyByValue")
    operand = rule.number("value")

    def modify(stage: Stage, _: Actor) -> None:
        old = float(stage.stored[key])
        new = clamp(old + operand if rule.tag == "AddValue" else old * operand, -LARGEST, LARGEST)
        stage.stored[key] = int(new) if kind == "int" else new

    return Action(modify)


def _controllers(element: Element, cast: Cast) -> Action:
    wanted: dict[str, bool] = {}
    tags = "AssignControllerAction", "OverrideControllerValueAction", "ActivateControllerAction"
    for part in element.children(*tags):
        if part.tag == "OverrideControllerValueAction":
            _refuse_overrides(part)
        elif part.tag == "ActivateControllerAction":
            wanted |= _activated(part)
        else:
            read_controller(part)
            part.accept("activateAnimation", "activateLighting")
            if element.document.minor == 0:  # which has no word for activating it
                wanted |= {LATERAL: True, LONGITUDINAL: True}
            wanted |= _domains(part, "activateLateral", "activateLongitudinal")
    return _handover(wanted)


def _domains(element: Element, *names: str) -> dict[str, bool]:
    element.accept("controllerRef", "objectControllerRef", "animation", "lighting")
    pairs = zip((LATERAL, LONGITUDINAL), names, strict=True)
    return {domain: element.flag(name) for domain, name in pairs if element.has(name)}


def _activated(element: Element) -> dict[str, bool]:
    """One that names no domain at all is taken to mean both."""
    wanted = _domains(element, LATERAL, LONGITUDINAL)
    if wanted or element.has("animation") or element.has("lighting"):
        return wanted
    return {LATERAL: True, LONGITUDINAL: True}


def _refuse_overrides(element: Element) -> None:
    """Version 1.0 needs this element beside an assignment, with nothing in it active."""
    for override in element.children(*(node.tag for node in element.node.children)):
        if override.flag("active"):
            raise override.error("is not supported as an active override")
        override.accept(*override.node.attributes, *(node.tag for node in override.node.children))


def _handover(wanted: dict[str, bool]) -> Action:
    def start(stage: Stage, actor: Actor) -> None:
        if actor is stage.ego:
            stage.ego.hand_over(wanted)

    return Action(start, controls=any(wanted.values()))


def _activate(element: Element, cast: Cast) -> Action:
    return _handover(_activated(element))


def _light(element: Element, cast: Cast) -> Action:
    """Only indicators are shown. Brake lights follow the motion."""
    element.accept("transitionTime")
    light = element.child("LightType").child("VehicleLight", "UserDefinedLight")
    light.accept("userDefinedLightType")
    sides = INDICATORS.get(light.text("vehicleLightType", ""), ())
    state = element.child("LightState")
    state.accept("Color", "luminousIntensity", "flashingOnDuration", "flashingOffDuration")
    lit = state.choice("mode", ("on", "off", "flashing")) != "off"
    return Action(lambda _, actor: actor.indicators.update(dict.fromkeys(sides, lit)))


def _animation(element: Element, cast: Cast) -> Action:
    element.accept("AnimationType", "AnimationState", "loop", "animationDuration")
    return NOTHING


def _visibility(element: Element, cast: Cast) -> Action:
    for name in "graphics", "sensors", "traffic":
        if not element.flag(name):
            raise element.error(f"{name}='false' is not supported")
    return NOTHING


PRIVATE: dict[str, Reader] = {
    "TeleportAction": path_actions.read_teleport,
    "SynchronizeAction": read_synchronize,
    "ActivateControllerAction": _activate,
    "ControllerAction": _controllers,
    "VisibilityAction": _visibility,
}
GROUPS: dict[str, dict[str, Reader]] = {
    "LongitudinalAction": {
        "SpeedAction": speed_actions.read_speed,
        "SpeedProfileAction": speed_actions.read_speed_profile,
        "LongitudinalDistanceAction": speed_actions.read_distance_keeping,
    },
    "LateralAction": {
        "LaneChangeAction": path_actions.read_lane_change,
        "LaneOffsetAction": path_actions.read_lane_offset,
    },
    "RoutingAction": {
        "AssignRouteAction": path_actions.read_assign_route,
        "AcquirePositionAction": path_actions.read_acquire_position,
        "FollowTrajectoryAction": path_actions.read_follow_trajectory,
    },
    "AppearanceAction": {"LightStateAction": _light, "AnimationAction": _animation},
}
