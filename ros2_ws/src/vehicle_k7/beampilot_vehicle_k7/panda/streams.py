"""CAN frames in the Panda's bulk transfers, for both generations of its firmware.

Each frame opens with the same five bytes: length code and bus, then the address and three flags.
"""

import functools
import operator
import struct
from collections.abc import Iterable
from typing import NamedTuple, Protocol

USB_PACKET = 64  # bytes
_HEADER = struct.Struct("<BI")
_LENGTHS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64)  # by length code
_REJECTED, _RETURNED, _EXTENDED = 1, 2, 4


class Frame(NamedTuple):
    bus: int
    address: int
    data: bytes
    extended: bool = False
    returned: bool = False  # the echo of a frame that the Panda sent or forwarded
    rejected: bool = False  # one of ours that its safety mode blocked


class StreamError(Exception):
    """The stream has lost its place, and only a reset will find it again."""


class Stream(Protocol):
    def encode(self, frames: Iterable[Frame]) -> bytes:
        """Return one transfer that holds the frames."""

    def decode(self, transfer: bytes) -> list[Frame]:
        """Return the frames that this transfer completes."""


class CountedStream:
    """CAN packet version 2: each USB packet opens with its number within the transfer."""

    def __init__(self) -> None:
        self._pending = bytearray()
        self._expected = 0

    def encode(self, frames: Iterable[Frame]) -> bytes:
        body = b"".join(_header(frame) + frame.data for frame in frames)
        room = USB_PACKET - 1
        starts = range(0, len(body), room)
        return b"".join(bytes([n]) + body[at : at + room] for n, at in enumerate(starts))

    def decode(self, transfer: bytes) -> list[Frame]:
        frames = []
        for at in range(0, len(transfer), USB_PACKET):
            number = transfer[at]
            if number == 0:
                self._pending.clear()
            elif number != self._expected:
                # After a lost packet no frame's start is known, until the count begins again.
                self._expected = 0
                continue
            self._expected = number + 1
            self._pending += transfer[at + 1 : at + USB_PACKET]
            frames += [_frame(raw, _HEADER.size) for raw in _take(self._pending, _HEADER.size)]
        return frames


class CheckedStream:
    """CAN packet version 4 and later: frames back to back, each with a checksum."""

    _HEADER_SIZE = _HEADER.size + 1

    def __init__(self) -> None:
        self._pending = bytearray()

    def encode(self, frames: Iterable[Frame]) -> bytes:
        parts = ((_header(frame), frame.data) for frame in frames)
        return b"".join(header + bytes([_xor(header + data)]) + data for header, data in parts)

    def decode(self, transfer: bytes) -> list[Frame]:
        self._pending += transfer
        whole = _take(self._pending, self._HEADER_SIZE)
        if any(map(_xor, whole)):
            raise StreamError("a frame's checksum is wrong")
        return [_frame(raw, self._HEADER_SIZE) for raw in whole]


def _header(frame: Frame) -> bytes:
    flags = _EXTENDED if frame.extended else 0
    return _HEADER.pack(len(frame.data) << 4 | frame.bus << 1, frame.address << 3 | flags)


def _take(pending: bytearray, header_size: int) -> list[bytes]:
    """Remove the whole frames from the front of `pending`, and return them."""
    data, whole, at = bytes(pending), [], 0
    while at < len(data) and (end := at + header_size + _LENGTHS[data[at] >> 4]) <= len(data):
        whole.append(data[at:end])
        at = end
    del pending[:at]
    return whole


def _frame(raw: bytes, header_size: int) -> Frame:
    first, word = _HEADER.unpack_from(raw)
    flags = (word & _EXTENDED != 0, word & _RETURNED != 0, word & _REJECTED != 0)
    return Frame(first >> 1 & 7, word >> 3, raw[header_size:], *flags)


def _xor(data: bytes) -> int:
    return functools.reduce(operator.xor, data)
