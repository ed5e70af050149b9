"""The newest good frame of each of the car's messages."""

import math
from collections.abc import Callable

from beampilot_vehicle_k7.car.dbc import LAYOUTS, POWERTRAIN, Frame

# The same address on another bus is a forwarded copy, or one of ours.
ROUTES = {(layout.bus, layout.address): layout for layout in LAYOUTS.values()}
ROUTES[POWERTRAIN, LAYOUTS["SAS11"].address] = LAYOUTS["SAS11"]  # some harnesses leave it there


def _bits(*positions: int) -> int:
    return sum(1 << position for position in positions)


_ESP12_FLAGS = _bits(11, 12, 24, 25, 53, 54)  # STAT and DIAG; at power-up only STAT is set
_INVALID: dict[str, Callable[[int], object]] = {
    "SAS11": lambda word: word & 0xFFFF == 0x7FFF,
    "ESP12": lambda word: word & _ESP12_FLAGS,
    "WHL_SPD11": lambda word: any(~word >> shift & 0x3FFF == 0 for shift in (0, 16, 32, 48)),
}


class Receiver:
    """A bad frame changes no value, so a message that stays bad goes stale."""

    def __init__(self) -> None:
        self.values = {n: v for layout in LAYOUTS.values() for n, v in layout.decode(0).items()}
        self.words: dict[str, int] = {}
        self.heard = dict.fromkeys(LAYOUTS, -math.inf)
        self.flaws: dict[str, str] = {}  # what was wrong with a message's last frame
        self.dropped = 0

    def accept(self, time: float, frame: Frame) -> str | None:
        """Take a frame in, and return its message's name if it is good."""
        layout = ROUTES.get(frame[:2])
        if layout is None:
            return None
        name, word = layout.name, int.from_bytes(frame.data, "little")
        repeated = word == self.words.get(name)
        if len(frame.data) != layout.length:
            flaw = f"has {len(frame.data)} bytes, not {layout.length}"
        elif layout.seal and layout.seal(word) != word:
            flaw = "fails its checksum"
        elif layout.seal and repeated:
            flaw = "has a stuck counter"
        elif name in _INVALID and _INVALID[name](word):
            flaw = "is marked invalid"
        else:
            if not repeated:
                self.words[name] = word
                self.values.update(layout.decode(word))
            self.heard[name] = time
            self.flaws.pop(name, None)
            return name
        self.flaws[name] = flaw
        self.dropped += 1
        return None
