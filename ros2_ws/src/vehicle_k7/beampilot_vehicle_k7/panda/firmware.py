"""What differs between Panda firmware: the stream's framing and the health packet's layout."""

import enum
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from beampilot_vehicle_k7.panda.streams import CheckedStream, CountedStream, Stream


class Mode(enum.IntEnum):
    """The only safety modes that we ever ask for."""

    NO_OUTPUT = 19  # listens and acknowledges; mode 0, which does not, faults the steering unit
    HYUNDAI_COMMUNITY = 24  # limits the torque, and lets it reach a steering unit on bus 1


class PandaHealth(NamedTuple):
    millivolts: int
    faults: int  # one bit each
    controls_allowed: bool
    mode: int
    parameter: int
    power_save: bool
    heartbeat_lost: bool


@dataclass(frozen=True)
class Firmware:
    stream: Callable[[], Stream]
    health: struct.Struct  # skips to the fields of `PandaHealth`


COUNTED = Firmware(CountedStream, struct.Struct("<4xI20xI2x?3xBHx??"))
CHECKED = Firmware(CheckedStream, struct.Struct("<4xI20xI2x?xBHx??"))


def identify(versions: bytes) -> Firmware | None:
    """Return the firmware that gives this reply when asked for its packet versions, if known."""
    if versions == bytes([7, 2]):
        return COUNTED
    # Health versions 16 to 18 begin alike. A third byte numbers a packet that we do not read.
    if len(versions) == 3 and 16 <= versions[0] <= 18 and versions[1] == 4:
        return CHECKED
    # Since March 2026 the versions are hashes of the C headers that define the packets.
    return CHECKED if versions == struct.pack("<II", 0xF63F9DE2, 0x75ABF276) else None
