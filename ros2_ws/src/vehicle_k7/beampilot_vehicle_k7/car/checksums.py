"""The car's checksums. Each function returns a frame with its checksum put right.

A frame is one little-endian integer here, so a good one is one that comes back unchanged.
"""

from collections.abc import Callable

_LOW_NIBBLES = 0x0F0F_0F0F_0F0F_0F0F
_WHEEL_SPEEDS = 0x3FFF_3FFF_3FFF_3FFF


def _byte_sum(word: int) -> int:
    return sum(word.to_bytes(8, "little"))


def _lkas11(word: int) -> int:
    word &= ~(0xFF << 48)
    return word | _byte_sum(word) % 256 << 48


def _mdps12(word: int) -> int:
    word &= ~(0xFF << 24)
    return word | _byte_sum(word) % 256 << 24


def _sas11(word: int) -> int:
    """The ten nibbles XOR to zero."""
    folded = word
    for shift in (32, 16, 8, 4):
        folded ^= folded >> shift
    return word ^ (folded & 0xF) << 36


def _tcs13(word: int) -> int:
    """The nibbles of the first seven bytes add up to a multiple of 16."""
    word &= ~(0xF << 48)
    covered = word & ~(0xFF << 56)
    return word | -_byte_sum((covered & _LOW_NIBBLES) + (covered >> 4 & _LOW_NIBBLES)) % 16 << 48


def _whl_spd11(word: int) -> int:
    checksum = ((word & _WHEEL_SPEEDS).bit_count() ^ 9) % 16
    return word & ~(3 << 46 | 3 << 62) | (checksum & 3) << 46 | checksum >> 2 << 62


# These are also the messages whose counter changes with every frame.
SEALS: dict[str, Callable[[int], int]] = {
    "LKAS11": _lkas11,
    "MDPS12": _mdps12,
    "SAS11": _sas11,
    "TCS13": _tcs13,
    "WHL_SPD11": _whl_spd11,
}
