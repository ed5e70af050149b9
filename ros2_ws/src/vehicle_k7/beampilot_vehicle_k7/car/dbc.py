"""The messages of `k7.dbc`. cantools reads the file, and shifts and masks then do the coding."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import cantools.database
from cantools.database.can import Database, Message

from beampilot_vehicle_k7.car.checksums import SEALS

DBC_FILE = Path(__file__).with_name("k7.dbc")
POWERTRAIN, STEERING, CAMERA = BUSES = (0, 1, 2)
RES, SET, CANCEL = 1, 2, 4  # values of CF_Clu_CruiseSwState
_SENDERS = {"POWERTRAIN": POWERTRAIN, "STEERING": STEERING, "CAMERA": CAMERA}


class Frame(NamedTuple):
    bus: int
    address: int
    data: bytes


class Layout:
    """One message. Its payload is handled as a little-endian integer, the word."""

    def __init__(self, message: Message) -> None:
        self.name, self.address, self.length = message.name, message.frame_id, message.length
        self.bus = _SENDERS[message.senders[0]]
        self.period = (message.cycle_time or 0) / 1000
        self.seal = SEALS.get(self.name)
        self._signals = {
            s.name: (s.start, 2**s.length - 1, s.is_signed << s.length - 1, s.scale, s.offset)
            for s in message.signals
        }

    def decode(self, word: int) -> dict[str, float]:
        return {
            name: (((word >> shift & mask) ^ sign) - sign) * scale + offset
            for name, (shift, mask, sign, scale, offset) in self._signals.items()
        }

    def encode(self, bus: int, word: int, values: Mapping[str, float]) -> Frame:
        """Return `word` with these signals replaced, and its checksum put right."""
        for name, value in values.items():
            shift, mask, sign, scale, offset = self._signals[name]
            raw = round((value - offset) / scale)
            if not -sign <= raw <= mask - sign:  # wrapped around, it would be another value
                raise ValueError(f"{name} cannot hold {value}")
            word = word & ~(mask << shift) | (raw & mask) << shift
        sealed = self.seal(word) if self.seal else word
        return Frame(bus, self.address, sealed.to_bytes(self.length, "little"))


_database = cantools.database.load_file(DBC_FILE)
assert isinstance(_database, Database)
LAYOUTS = {message.name: Layout(message) for message in _database.messages}
