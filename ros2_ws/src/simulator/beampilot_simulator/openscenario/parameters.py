"""Parameter declarations: their types, their values and their constraints."""

import operator
from collections import ChainMap
from collections.abc import Callable, Mapping
from typing import NamedTuple

from beampilot_core.errors import InputError, unknown
from beampilot_simulator.openscenario.expressions import Value, Values, resolve
from beampilot_simulator.xml_files import Node, as_number, shown

Rule = Callable[[float, float], bool]

TOLERANCE = 1e-6  # so that a sum of ticks equals the time that it should
RULES: dict[str, Rule] = {
    "equalTo": lambda a, b: abs(a - b) <= TOLERANCE,
    "notEqualTo": lambda a, b: abs(a - b) > TOLERANCE,
    "greaterThan": lambda a, b: a > b + TOLERANCE,
    "greaterOrEqual": lambda a, b: a >= b - TOLERANCE,
    "lessThan": lambda a, b: a < b - TOLERANCE,
    "lessOrEqual": lambda a, b: a <= b + TOLERANCE,
}
TEXT_RULES = {"equalTo": operator.eq, "notEqualTo": operator.ne}
BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
WHOLE_TYPES = "int", "integer", "unsignedInt", "unsignedShort"
TYPES = "double", "boolean", "string", "dateTime", *WHOLE_TYPES


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def type_of(value: Value) -> str:
    return {bool: "boolean", int: "int", float: "double", str: "string"}[type(value)]


def converted(value: Value, kind: str) -> Value:
    """Return a value as one of `TYPES`."""
    if kind in ("string", "dateTime"):
        return as_text(value)
    if kind == "boolean":
        if (truth := BOOLEANS.get(as_text(value).lower())) is None:
            raise InputError(f"{shown(value)} is neither true nor false")
        return truth
    if (number := as_number(value)) is None:
        raise InputError(f"{shown(value)} is not a number")
    if kind == "double":
        return number
    if abs(number - round(number)) > TOLERANCE or (number < 0 and kind.startswith("unsigned")):
        raise InputError(f"{shown(value)} is not of the type {kind}")
    return round(number)


def compare(value: Value, rule: str, other: Value) -> bool:
    """Apply a rule. Strings that hold numbers, such as lane ids, compare as numbers."""
    if rule not in RULES:
        raise unknown("rule", rule, RULES)
    if isinstance(value, bool):
        other = converted(other, "boolean")
    first, second = as_number(value), as_number(other)
    if first is not None and second is not None:
        return RULES[rule](first, second)
    if rule not in TEXT_RULES:
        raise InputError(f"{rule} needs numbers, not {shown(value)} and {shown(other)}")
    return bool(TEXT_RULES[rule](as_text(value), as_text(other)))


class Declaration(NamedTuple):
    node: Node
    kind: str
    default: str
    constraints: list[list[Node]]  # every constraint of any one group has to hold


class Declarations:
    """The parameters that one element declares."""

    def __init__(self, owner: Node) -> None:
        self.by_name: dict[str, Declaration] = {}
        for node in _only(owner.all("ParameterDeclarations"), "ParameterDeclaration"):
            if (kind := node.text("parameterType")) not in TYPES:
                raise node.error(unknown("parameterType", kind, TYPES))
            groups = [
                _only([group], "ValueConstraint") for group in _only([node], "ConstraintGroup")
            ]
            # Files from before version 1.1 often declare the name with its dollar sign.
            name = node.text("name").removeprefix("$")
            self.by_name[name] = Declaration(node, kind, node.text("value"), groups)

    def values(self, outer: Values, given: Mapping[str, Value]) -> Values:
        """Return the parameters in scope, with the `given` ones in place of their defaults."""
        for name in given.keys() - self.by_name.keys():
            raise unknown("parameter", name, self.by_name)
        own: dict[str, Value] = {}
        scope: Values = ChainMap(own, outer) if outer else own  # type: ignore[arg-type]
        for name, (node, kind, default, _) in self.by_name.items():
            value = given.get(name, default)
            try:
                own[name] = converted(
                    resolve(value, scope) if isinstance(value, str) else value, kind
                )
            except InputError as error:
                raise node.error(f"{name}: {error}") from None
        return scope

    def breach(self, values: Values) -> InputError | None:
        """Return the error for the first parameter that does not meet its constraints."""
        for name, (node, _, _, groups) in self.by_name.items():
            if groups and not any(all(_met(c, name, values) for c in group) for group in groups):
                wanted = " or ".join(
                    " and ".join(f"{c.text('rule')} {shown(c.text('value'))}" for c in group)
                    for group in groups[:4]
                )
                return node.error(f"{name} is {shown(as_text(values[name]))}, but must be {wanted}")
        return None


def _met(constraint: Node, name: str, values: Values) -> bool:
    rule, limit = constraint.text("rule"), constraint.text("value")
    try:
        return compare(values[name], rule, resolve(limit, values))
    except InputError as error:
        raise constraint.error(error) from None


def _only(parents: list[Node], tag: str) -> list[Node]:
    children = [child for parent in parents for child in parent.children]
    for child in children:
        if child.tag != tag:
            raise child.error("is not supported here")
    return children
