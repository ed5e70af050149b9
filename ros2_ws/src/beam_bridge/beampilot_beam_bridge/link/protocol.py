"""What every packet has in common: ports, the version, and the JSON envelope."""

import json
from typing import Any

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.errors import InputError

PROTOCOL = 1
HOST = "127.0.0.1"
# Below the ports that systems hand out at random, so no other program holds them by chance.
BRIDGE_PORT, MOD_PORT = 28416, 28417
MAX_PACKET = 65_507  # bytes, all that UDP carries. The mod's socket reads only 8192.
MAX_NUMBER = 1e10
MAX_TEXT = 200

Address = tuple[str, int]
# The game's parser knows no \u escapes.
_ENCODER = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False)


class BadPacketError(InputError):
    """A packet that is counted under its `kind`, and dropped."""

    def __init__(self, problem: str, kind: str = "malformed") -> None:
        super().__init__(problem)
        self.kind = kind


class WrongVersionError(BadPacketError):
    def __init__(self, version: int) -> None:
        problem = f"the mod speaks protocol {str(version)[:10]}, and this beampilot {PROTOCOL}"
        super().__init__(problem, "wrong_version")


class Fields:
    """A JSON object from the mod. Reading a field that is missing or wrong drops the packet."""

    def __init__(self, values: object) -> None:
        if not isinstance(values, dict):
            raise BadPacketError("not an object")
        self._values: dict[str, Any] = values

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def _typed(self, name: str, *kinds: type) -> Any:
        if type(value := self._values.get(name)) not in kinds:
            raise BadPacketError(f"{name} is missing, or of the wrong type")
        return value

    def number(self, name: str, low: float = -MAX_NUMBER, high: float = MAX_NUMBER) -> float:
        if not low <= (value := self._typed(name, int, float)) <= high:  # false for NaN too
            raise BadPacketError(f"{name} is out of range")
        return float(value)

    def whole(self, name: str, high: int = 2**32 - 1) -> int:
        self._typed(name, int)
        return int(self.number(name, 0, high))

    def flag(self, name: str) -> bool:
        return bool(self._typed(name, bool))

    def text(self, name: str) -> str:
        return _text(self._values.get(name))

    def child(self, name: str) -> "Fields":
        return Fields(self._values.get(name))

    def _list(self, name: str) -> list[Any]:
        # Lua has one kind of table, and the game writes an empty one as an object.
        return [] if self._values.get(name) == {} else list(self._typed(name, list))

    def children(self, name: str) -> list["Fields"]:
        return [Fields(item) for item in self._list(name)]

    def texts(self, name: str) -> list[str]:
        return [_text(item) for item in self._list(name)]

    def rows(self, name: str, width: int) -> Floats:
        """Return a flat list of numbers as rows."""
        items = self._list(name)
        if len(items) % width or not all(
            type(item) in (int, float) and abs(item) <= MAX_NUMBER for item in items
        ):
            raise BadPacketError(f"{name} is not rows of {width} numbers")
        return np.array(items, np.float64).reshape(-1, width)


def _text(value: object) -> str:
    if not (isinstance(value, str) and value.isprintable() and len(value) <= MAX_TEXT):
        raise BadPacketError("not a short line of text")
    return value


def encode(kind: str, **fields: object) -> bytes:
    message = {"protocol": PROTOCOL, "type": kind, **fields}
    return _ENCODER.encode(message).encode()


def decode(data: bytes) -> Fields:
    try:
        message = Fields(json.loads(data.decode()))
    except (ValueError, RecursionError) as error:
        raise BadPacketError("not JSON") from error
    if (version := message.whole("protocol")) != PROTOCOL:
        raise WrongVersionError(version)
    return message
