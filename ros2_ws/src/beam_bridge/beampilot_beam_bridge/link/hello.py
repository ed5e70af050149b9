"""Ask the mod how it is, without disturbing a bridge that is running."""

import socket
from dataclasses import dataclass

from beampilot_beam_bridge.link.protocol import HOST, MAX_PACKET, MOD_PORT, decode, encode


@dataclass(frozen=True)
class Hello:
    version: str  # the mod's
    protocols: bool  # whether "other protocols" are switched on in the game's options
    vehicle: str  # the model that the player sits in; empty if none
    sending: bool  # whether that vehicle's telemetry is going out
    paused: bool
    bridge: bool  # whether a bridge is talking to the mod


def ask_hello(port: int = MOD_PORT, timeout: float = 1.0) -> Hello | None:
    """Return the mod's answer, or None if there is none.

    Raises `WrongVersionError` for a mod of another version, `BadPacketError` for another program.
    """
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        link.settimeout(timeout)
        link.connect((HOST, port))
        link.send(encode("ask"))
        try:
            answer = decode(link.recv(MAX_PACKET))
        except (TimeoutError, ConnectionError):
            return None
    return Hello(
        *(answer.text("version"), answer.flag("protocols"), answer.text("vehicle")),
        *(answer.flag("sending"), answer.flag("paused"), answer.flag("bridge")),
    )
