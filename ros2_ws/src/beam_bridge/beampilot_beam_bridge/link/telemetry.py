"""The binary packet that the player's vehicle sends at 100 Hz."""

import math
import struct
from typing import NamedTuple

from beampilot_beam_bridge.link.protocol import PROTOCOL, BadPacketError, WrongVersionError
from beampilot_beam_bridge.link.vectors import Vector, dot
from beampilot_core import msgs

MAGIC = b"BPLT"
LAYOUT = struct.Struct("<4s5I4d16f2I")
OBEYING, FAILSAFE, BRAKING, STEERING, ACCELERATING, LEFT, RIGHT, PARKING_BRAKE, SLIPPING = (
    1 << bit for bit in range(9)
)
MAX_SPEED, MAX_REACH = 2000.0, 1e9  # m/s; s or m


class Telemetry(NamedTuple):
    """Vectors are in the map frame. Steering is left positive, and inputs are shares of full."""

    vehicle: int
    session: int  # changes when the player sits down, and on a reset
    sequence: int
    flags: int
    time: float  # s of the game's, since the session began
    position: Vector  # of the vehicle's reference node, as is the velocity
    velocity: Vector
    forward: Vector
    up: Vector
    steering: float  # where the rack is
    steering_input: float  # where it is told to be
    wheel_angle: float  # rad at the front wheels
    player: Vector  # the player's own steering, throttle and brake
    damage: float
    gear: int
    dropped: int  # the bridge's packets that the vehicle has refused

    def has(self, flag: int) -> bool:
        return bool(self.flags & flag)


def parse_telemetry(data: bytes) -> Telemetry:
    """`data` starts with `MAGIC`."""
    version = int.from_bytes(data[4:8], "little")
    if len(data) >= 8 and version != PROTOCOL:
        raise WrongVersionError(version)
    if len(data) != LAYOUT.size:
        raise BadPacketError(f"{len(data)} bytes, not {LAYOUT.size}", "wrong_size")
    values = LAYOUT.unpack(data)
    vehicle, session, sequence, flags, time = values[2:7]
    position, velocity, forward, up = values[7:10], values[10:13], values[13:16], values[16:19]
    steering, asked, wheel_angle = values[19:22]
    damage, gear, dropped = values[25:]
    plausible = (
        math.isfinite(sum(values[6:]))
        and math.hypot(time, *position) < MAX_REACH
        and math.hypot(*velocity) < MAX_SPEED
        and abs(dot(forward, forward) - 1) + abs(dot(up, up) - 1) < 0.1
        and max(abs(steering), abs(asked), abs(wheel_angle)) < 2
        and gear <= msgs.Gearbox.NEUTRAL
    )
    if not plausible:
        raise BadPacketError("a value is out of range")
    return Telemetry(
        *(vehicle, session, sequence, flags, time, position, velocity, forward, up),
        *(steering, asked, wheel_angle, values[22:25], damage, gear, dropped),
    )
