"""A daemon's settings as ROS parameters."""

import dataclasses
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from beampilot_core.errors import InputError
from beampilot_core.settings import Setting, build, describe

_OWNED_BY_ROS = ("use_sim_time", "start_type_description_service")


def declare(node: Node, schema: type) -> Any:
    """Declare a parameter for each setting, and return the settings that the node was given.

    The node must have declared its overrides automatically. Reading them that way, rather than
    one by one, is what catches a misspelt name and lets `3` stand for `3.0`.
    """
    given = {
        name: parameter.value
        for name, parameter in node.get_parameters_by_prefix("").items()
        if name not in _OWNED_BY_ROS
    }
    settings: Any = build(schema, given, node.get_name())
    for name, about in describe(schema).items():
        if name in given:
            node.undeclare_parameter(name)
        value = getattr(settings, name)
        node.declare_parameter(name, value, _descriptor(about), ignore_override=True)
    return settings


def follow(node: Node, settings: Any, apply: Callable[[Any], None]) -> None:
    """Check each later change, and hand the settings that result to `apply`."""
    values = dataclasses.asdict(settings)

    def change(parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name: p.value for p in parameters if p.name not in _OWNED_BY_ROS}
        try:
            apply(build(type(settings), values | changes, node.get_name()))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        values.update(changes)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(change)


def _descriptor(about: Setting) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=f"{about.doc} [{about.unit}]" if about.unit else about.doc,
        read_only=about.fixed,
        dynamic_typing=about.default is None,  # which is how ROS lets a parameter be unset
        additional_constraints=f"one of: {', '.join(about.choices)}" if about.choices else "",
    )
    if about.low is not None and about.high is not None:
        if about.kind is int:
            whole = IntegerRange(from_value=int(about.low), to_value=int(about.high))
            descriptor.integer_range = [whole]
        else:
            real = FloatingPointRange(from_value=float(about.low), to_value=float(about.high))
            descriptor.floating_point_range = [real]
    return descriptor
