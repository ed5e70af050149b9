"""Our dataclasses against the classes that rosidl made from the same files."""

import dataclasses
import json

import numpy as np
from ament_index_python import get_package_share_path
from rclpy.serialization import deserialize_message, serialize_message
from rosidl_runtime_py.utilities import get_message, get_service

from beampilot_core import cdr, msgs


def ros_class(kind):
    if "/srv/" not in kind.__msgtype__:
        return get_message(kind.__msgtype__)
    service, _, part = kind.__msgtype__.rpartition("_")
    return getattr(get_service(service), part)


def assert_same(ours, theirs):
    if isinstance(ours, msgs.Message):
        for name in theirs.get_fields_and_field_types():
            assert_same(getattr(ours, name), getattr(theirs, name))
    elif isinstance(ours, list | np.ndarray):
        for mine, other in zip(ours, theirs, strict=True):
            assert_same(mine, other)
    else:
        assert ours == (ord(theirs) if isinstance(theirs, bytes) else theirs)


def test_every_message_survives_a_round_trip_through_ros(filled_messages):
    for message in filled_messages:
        theirs = deserialize_message(cdr.encode(message), ros_class(type(message)))
        assert_same(message, theirs)
        if theirs.get_fields_and_field_types():
            back = cdr.decode(serialize_message(theirs), type(message))
            np.testing.assert_equal(dataclasses.asdict(back), dataclasses.asdict(message))


def test_defaults_are_ross(filled_messages):
    for message in filled_messages:
        assert_same(type(message)(), ros_class(type(message))())


def test_type_hashes_are_ross(filled_messages):
    for name, kind in (
        (m.__msgtype__, type(m)) for m in filled_messages if "/msg/" in m.__msgtype__
    ):
        package, _, path = name.partition("/")
        hashes = json.loads((get_package_share_path(package) / f"{path}.json").read_text())
        assert {"type_name": name, "hash_string": cdr.type_hash(kind)} in hashes["type_hashes"]
