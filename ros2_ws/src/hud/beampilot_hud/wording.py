"""Values and messages in the words and units that a driver reads."""

from typing import Literal

Units = Literal["km/h", "mph"]
FOOT, INCH, MILE = 0.3048, 0.0254, 1609.344  # m
SPEED_UNITS: dict[str, float] = {"km/h": 1000 / 3600, "mph": MILE / 3600}  # m/s
UNKNOWN = "\N{EN DASH}"


def speed_text(speed: float | None, units: Units) -> str:
    return UNKNOWN if speed is None else f"{min(abs(speed) / SPEED_UNITS[units], 999):.0f}"


def distance_text(distance: float, units: Units) -> str:
    """Return a distance in steps that grow with it, so that the figure can be read on the move."""
    metric = units == "km/h"
    short = max(distance, 0.0) / (1.0 if metric else FOOT)
    step = 1 if short < (100 if metric else 200) else 10
    if (short := step * round(short / step)) < 1000:
        return f"{short} {'m' if metric else 'ft'}"
    return f"{distance / 1000:.1f} km" if metric else f"{distance / MILE:.1f} mi"


def offset_text(offset: float, units: Units) -> str:
    return f"{abs(offset) * 100:.0f} cm" if units == "km/h" else f"{abs(offset) / INCH:.0f} in"


def capitalised(text: str) -> str:
    """Return `text` with a capital, unless it starts with the name of a topic."""
    return text if "/" in text.partition(" ")[0] else text[:1].upper() + text[1:]
