"""The packets: fixed binary telemetry, and JSON messages for everything else."""

import json
from typing import Any

from beampilot_core.errors import InputError

PROTOCOL = 1
HOST = "127.0.0.1"
# Below the ports that systems hand out at random, so no other program holds them by chance.
BRIDGE_PORT, MOD_PORT = 28416, 28417
MAX_PACKET = 8192  # bytes; LuaSocket reads no more at once


class BadPacketError(InputError):
    """A packet that is counted and dropped."""

    kind = "malformed"


class WrongVersionError(BadPacketError):
    kind = "wrong_version"

    def __init__(self, version: int) -> None:
        super().__init__(f"the mod speaks protocol {version}, and this beampilot {PROTOCOL}")


def encode(kind: str, **fields: object) -> bytes:
    message = {"protocol": PROTOCOL, "type": kind, **fields}
    return json.dumps(message, separators=(",", ":"), ensure_ascii=False).encode()


def decode(data: bytes) -> dict[str, Any]:
    try:
        message = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadPacketError("not JSON") from error
    if not isinstance(message, dict) or type(message.get("protocol")) is not int:
        raise BadPacketError("no protocol number")
    if message["protocol"] != PROTOCOL:
        raise WrongVersionError(message["protocol"])
    return message
