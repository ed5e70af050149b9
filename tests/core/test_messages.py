import copy
import dataclasses
import math
import struct

import numpy as np
import pytest
from rosbags.typesys import Stores, get_typestore

from beampilot_core import cdr, msgs
from beampilot_core.finite import is_finite
from beampilot_core.stamps import seconds, stamp


def test_every_message_survives_a_round_trip(filled_messages):
    assert len(filled_messages) > 50
    for message in filled_messages:
        back = cdr.decode(cdr.encode(message), type(message))
        assert type(back) is type(message)
        np.testing.assert_equal(dataclasses.asdict(back), dataclasses.asdict(message))


def test_every_default_message_can_be_encoded(filled_messages):
    for message in filled_messages:
        blank = type(message)()
        back = cdr.decode(cdr.encode(blank), type(blank))
        np.testing.assert_equal(dataclasses.asdict(back), dataclasses.asdict(blank))


def test_the_bytes_are_little_endian_cdr():
    request = msgs.DriverRequest(msgs.DriverRequest.SET_SPEED, 25)  # an int in a float field
    assert cdr.encode(request) == b"\0\1\0\0" + struct.pack("<B7xdIx", 2, 25.0, 1)


def test_standard_types_are_jazzys(filled_messages):
    jazzy = get_typestore(Stores.ROS2_JAZZY)
    standard = [type(m) for m in filled_messages if m.__msgtype__ in jazzy.types]
    assert msgs.Odometry in standard
    for kind in standard:
        assert cdr.type_hash(kind) == jazzy.hash_rihs01(kind.__msgtype__)


def float_fields(message):
    for field in dataclasses.fields(message):
        value = getattr(message, field.name)
        if isinstance(value, float) or getattr(value, "dtype", np.dtype(int)).kind == "f":
            yield message, field.name
        for inner in value if isinstance(value, list) else [value]:
            if isinstance(inner, msgs.Message):
                yield from float_fields(inner)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_a_bad_number_is_found_wherever_it_hides(filled_messages, bad):
    for message in copy.deepcopy(filled_messages):
        assert is_finite(message)
        for owner, name in float_fields(message):
            good = getattr(owner, name)
            setattr(
                owner,
                name,
                bad if isinstance(good, float) else np.append(good, good.dtype.type(bad)),
            )
            assert not is_finite(message), (type(message), name)
            setattr(owner, name, good)


def test_stamps_carry_into_whole_seconds():
    assert dataclasses.astuple(stamp(1.9999999999)) == (2, 0)
    assert seconds(msgs.Time(3, 250_000_000)) == 3.25
