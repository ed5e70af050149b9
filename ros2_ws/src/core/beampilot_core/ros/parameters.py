"""A daemon's settings as ROS parameters."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    ParameterType,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from beampilot_core.errors import InputError
from beampilot_core.params_file import OWNED_BY_ROS
from beampilot_core.settings import Setting, build, describe

# What a descriptor has no field for is written into its text, and read back by `setting_of`.
_DISENGAGED = "only while disengaged; "
_DESCRIPTION = re.compile(r"(.*?)(?: \[([^][]+)\])?", re.DOTALL)
_CONSTRAINTS = re.compile(f"(?:one of: (.*?); )?({_DISENGAGED})?default: (.*)")
_KINDS = {
    ParameterType.PARAMETER_BOOL: bool,
    ParameterType.PARAMETER_INTEGER: int,
    ParameterType.PARAMETER_DOUBLE: float,
}


def declare(node: Node, schema: type) -> Any:
    """Declare a parameter for each setting, and return the settings that the node was given.

    The node must have declared its overrides automatically. Reading them that way, rather than
    one by one, is what catches a misspelt name and lets `3` stand for `3.0`.
    """
    given = {
        name: parameter.value
        for name, parameter in node.get_parameters_by_prefix("").items()
        if name not in OWNED_BY_ROS
    }
    settings: Any = build(schema, given, node.get_name())
    for name, about in describe(schema).items():
        if name in given:
            node.undeclare_parameter(name)
        value = getattr(settings, name)
        node.declare_parameter(name, value, _descriptor(about), ignore_override=True)
    return settings


def follow(node: Node, apply: Callable[[Mapping[str, object]], None]) -> None:
    """Hand each later change to `apply`, which refuses it by raising an `InputError`."""

    def change(parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name: p.value for p in parameters if p.name not in OWNED_BY_ROS}
        try:
            apply(changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(change)


def setting_of(descriptor: ParameterDescriptor) -> Setting:
    """Return the declaration behind a descriptor. Another project's parameter counts as fixed."""
    described = _DESCRIPTION.fullmatch(descriptor.description)
    assert described  # it matches any text
    ours = _CONSTRAINTS.fullmatch(descriptor.additional_constraints)
    choices, disengaged, default = ours.groups() if ours else (None, None, "null")
    span = next(iter([*descriptor.integer_range, *descriptor.floating_point_range]), None)
    return Setting(
        name=descriptor.name,
        kind=Literal[tuple(choices.split(", "))] if choices else _KINDS.get(descriptor.type, str),
        default=json.loads(default),
        doc=described[1],
        unit=described[2] or "",
        low=span.from_value if span else None,
        high=span.to_value if span else None,
        fixed=descriptor.read_only or not ours,
        disengaged=bool(disengaged),
    )


def _descriptor(about: Setting) -> ParameterDescriptor:
    choices = f"one of: {', '.join(about.choices)}; " if about.choices else ""
    locked = _DISENGAGED * about.disengaged
    descriptor = ParameterDescriptor(
        description=f"{about.doc} [{about.unit}]" if about.unit else about.doc,
        read_only=about.fixed,
        dynamic_typing=about.default is None,  # which is how ROS lets a parameter be unset
        additional_constraints=f"{choices}{locked}default: {json.dumps(about.default)}",
    )
    if about.low is not None and about.high is not None:
        if about.kind is int:
            whole = IntegerRange(from_value=int(about.low), to_value=int(about.high))
            descriptor.integer_range = [whole]
        else:
            real = FloatingPointRange(from_value=float(about.low), to_value=float(about.high))
            descriptor.floating_point_range = [real]
    return descriptor
