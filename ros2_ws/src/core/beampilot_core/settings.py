"""Settings: frozen dataclasses whose fields carry their unit, range and description.

One `setting(...)` feeds the ROS parameter descriptor, the checks on files and command lines, and
the table in the docs. Scenario files are read by the same code.
"""

import dataclasses
import functools
import math
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from beampilot_core.errors import MAX_SHOWN, InputError, unknown

T = TypeVar("T")


def setting(
    default: Any = dataclasses.MISSING,
    *,
    doc: str,
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
    fixed: bool = False,
    disengaged: bool = False,
) -> Any:
    """Declare a field. For a list, `low` and `high` bound its length.

    A `fixed` setting is read once at start-up, so it is a read-only ROS parameter. A `disengaged`
    one could upset the car, so its node refuses to change it while the stack drives.
    """
    facts = {"doc": doc, "unit": unit, "low": low, "high": high}
    locks = {"fixed": fixed, "disengaged": disengaged}
    return dataclasses.field(default=default, metadata=facts | locks)


@dataclass(frozen=True)
class Setting:
    """What is declared about one field."""

    name: str
    kind: Any
    default: Any
    doc: str
    unit: str
    low: float | None
    high: float | None
    fixed: bool
    disengaged: bool

    @property
    def choices(self) -> tuple[str, ...]:
        return typing.get_args(self.kind) if typing.get_origin(self.kind) is Literal else ()

    def check(self, value: object, where: str) -> Any:
        """Return the value as this setting's type, or raise an `InputError` that names `where`."""
        return _check(self.kind, value, self, where)


@functools.cache
def describe(schema: type) -> dict[str, Setting]:
    """Return the declarations of a settings dataclass, by name."""
    kinds = typing.get_type_hints(schema)
    return {
        field.name: Setting(field.name, kinds[field.name], field.default, **field.metadata)
        for field in dataclasses.fields(schema)
    }


def build(schema: type[T], values: object, where: str) -> T:
    """Return `schema` filled from a mapping, or raise an `InputError` that says what is wrong.

    `where` is the dotted name of the mapping, for messages.
    """
    values = {} if values is None else values
    if not isinstance(values, Mapping):
        raise InputError(f"{where or 'the file'} must hold keys and values, not {_show(values)}")
    declared = describe(typing.cast(type, schema))
    prefix = f"{where}." if where else ""
    checked = {}
    for name, value in values.items():
        if name not in declared:
            raise unknown("key", name, declared, prefix)
        # An empty YAML key, such as `actors:` with its items commented out, is an absent one.
        if value is not None:
            checked[name] = declared[name].check(value, prefix + name)
    for name, about in declared.items():
        if about.default is dataclasses.MISSING and name not in checked:
            raise InputError(f"{prefix}{name} is required")
    return schema(**checked)


def _check(kind: Any, value: object, about: Setting, where: str) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        # The value's own type if the union has it; otherwise the first, which names the fault.
        return _check(
            type(value) if type(value) in arguments else arguments[0], value, about, where
        )
    if origin is Literal:
        if value not in arguments:
            raise unknown(f"{where} value", _name(value), arguments)
        return value
    if origin is tuple:
        if not isinstance(value, list | tuple):
            raise InputError(f"{where} must be a list, not {_show(value)}")
        about = dataclasses.replace(about, unit="")
        _check_range(len(value), about, f"the length of {where}")
        about = dataclasses.replace(about, low=None, high=None)  # they are not the items' bounds
        return tuple(_check(arguments[0], v, about, f"{where}[{i}]") for i, v in enumerate(value))
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return build(kind, value, where)
    if kind in (int, float):
        return _check_number(kind, value, about, where)
    if not isinstance(value, origin or kind):
        wanted = {bool: "true or false", str: "text"}.get(kind, "keys and values")
        raise InputError(f"{where} must be {wanted}, not {_show(value)}")
    return value


def _check_number(kind: type, value: object, about: Setting, where: str) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"{where} must be a number, not {_show(value)}")
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{where} must be finite, not {value}")
    _check_range(value, about, where)
    if kind is int and value != int(value):
        raise InputError(f"{where} must be a whole number, not {value}")
    return kind(value)


def _check_range(value: float, about: Setting, where: str) -> None:
    if about.low is not None and about.high is not None and not about.low <= value <= about.high:
        span = f"{about.low:.10g} to {about.high:.10g} {about.unit}".rstrip()
        raise InputError(f"{where} must be {span}, not {_show(value)}")


def _name(value: object) -> str:
    return value if isinstance(value, str) else _show(value)


def _show(value: object) -> str:
    """Return a value for a one-line message. YAML aliases can make a collection vast."""
    if isinstance(value, Mapping):
        return "keys and values"
    return "a list" if isinstance(value, list | tuple) else repr(value)[:MAX_SHOWN]
