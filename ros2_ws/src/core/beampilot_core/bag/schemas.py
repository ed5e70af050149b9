"""Decode messages by the definition stored beside them, which may be another release's."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from rosbags.typesys import get_types_from_msg
from rosbags.typesys.store import Typestore

from beampilot_core import cdr, msgs
from beampilot_core.topics import M


def decoder(kind: type[M], definition: str) -> Callable[[bytes], M]:
    """Return a function from CDR to today's `kind`.

    A field that the definition lacks gets its default, and one that only it has is dropped.
    """
    name = cdr.register(kind)
    if (store := _older_types(name, definition, cdr.definition(kind))) is None:
        return functools.partial(cdr.decode, kind=kind)
    return lambda data: _convert(store.deserialize_cdr(data, name), kind)


@functools.lru_cache(maxsize=256)
def _older_types(name: str, stored: str, ours: str) -> Typestore | None:
    """Return the stored types, unless they are ours. ROS's recorder keeps their comments too."""
    if stored in ("", ours):
        return None
    if (types := get_types_from_msg(stored, name)) == get_types_from_msg(ours, name):
        return None
    store = Typestore()
    store.register(types)
    return store


def _convert(old: Any, kind: type[M]) -> M:
    shared = _shared_fields(type(old), kind)  # type: ignore[arg-type]
    return kind(**{name: _like(default, getattr(old, name)) for name, default in shared})


@functools.lru_cache(maxsize=1024)
def _shared_fields(old: Any, kind: Any) -> list[tuple[str, Any]]:
    """Return the name and today's default of each field that both types have."""
    blank, stored = kind(), {field.name for field in dataclasses.fields(old)}
    return [(f.name, getattr(blank, f.name)) for f in dataclasses.fields(kind) if f.name in stored]


def _like(default: Any, value: Any) -> Any:
    """Return `value` in the type of today's field, which may have been widened."""
    if type(value) is type(default) is float:  # as most are
        return value
    if isinstance(default, msgs.Message):
        return _convert(value, type(default))
    if isinstance(default, np.ndarray):
        return np.asarray(value, default.dtype)
    if isinstance(default, list):
        return [item if isinstance(item, str) else _convert(item, _today(item)) for item in value]
    return type(default)(value)


def _today(old: Any) -> type[msgs.Message]:
    kind: type[msgs.Message] = getattr(msgs, old.__msgtype__.rpartition("/")[2])
    return kind
