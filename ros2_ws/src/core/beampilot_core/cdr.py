"""Messages to and from CDR, the bytes that both DDS and bags carry."""

import functools
from typing import Any, cast

from rosbags.serde.cdr import generate_deserialize_cdr, generate_getsize_cdr, generate_serialize_cdr
from rosbags.typesys import get_types_from_msg
from rosbags.typesys.store import Typestore

from beampilot_core import msgs
from beampilot_core.topics import M

_names: dict[type, str] = {}
_store = Typestore()


class _Codec:
    """rosbags' `Msgdef` without ROS 1, whose functions take twice as long again to compile."""

    def __init__(self, name: str) -> None:
        self.cls, self.fields = _store.types[name], _store.fielddefs[name][1]
        self.getsize_cdr, self.size_cdr = generate_getsize_cdr(self.fields, _store)
        self.serialize_cdr_le = generate_serialize_cdr(self.fields, _store, "le")
        self.deserialize_cdr_le = generate_deserialize_cdr(self.fields, _store, "le")

    @functools.cached_property
    def deserialize_cdr_be(self) -> object:
        return generate_deserialize_cdr(self.fields, _store, "be")


_store.get_msgdef = cast(Any, functools.cache(_Codec))  # type: ignore[method-assign]


def register(kind: type[msgs.Message]) -> str:
    """Teach rosbags our dataclass and those inside it, and return its name there."""
    if kind in _names:
        return _names[kind]
    name = kind.__msgtype__.replace("/srv/", "/msg/")  # rosbags knows only messages
    for line in kind.__msgdef__:
        item = line.split(" ")[0].partition("[")[0]
        if "/" in item:
            register(getattr(msgs, item.partition("/")[2]))
    _store.fielddefs.update(get_types_from_msg("\n".join(kind.__msgdef__), name))
    _store.types[name] = cast(Any, kind)
    _store.get_msgdef(name)  # compiles the codec now, rather than in a control tick
    _names[kind] = name
    return name


def encode(message: msgs.Message) -> bytes:
    return bytes(_store.serialize_cdr(message, register(type(message)), little_endian=True))


def decode(data: bytes, kind: type[M]) -> M:
    return cast(M, _store.deserialize_cdr(data, register(kind)))


def definition(kind: type[msgs.Message]) -> str:
    """Return the type's .msg text with its dependencies, as a bag stores it."""
    return _store.generate_msgdef(register(kind), ros_version=2)[0]


def type_hash(kind: type[msgs.Message]) -> str:
    """Return the type's REP 2011 hash."""
    return _store.hash_rihs01(register(kind))
