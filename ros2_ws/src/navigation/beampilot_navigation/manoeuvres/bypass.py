"""Get past an obstruction by moving the line aside, as little as will do."""

import math
from collections.abc import Callable, Generator

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_navigation.driving.line import Line
from beampilot_navigation.manoeuvres.ground import Ground
from beampilot_navigation.path import Path
from beampilot_navigation.situation import Situation

REACH = 60  # m of the line that is looked at
MARGIN, BLOCKED = 0.5, 0.35  # m of room that a bypass keeps; m at which the lane is blocked
OFFSET_STEP, MAX_OFFSET = 0.25, 8.0  # m
NO_WAY_BACK = 18  # m between two obstructions, within which they count as one
EASY = 1.8  # times the shortest move aside, where there is room for it


def find(
    now: Situation, line: Line, ground: Ground, first_side: int, tried: Callable[[Path, bool], None]
) -> Generator[None, None, Floats | None]:
    """Return the line's new shift, or None. Each corridor is shown to `tried`."""
    part = slice(line.index, line.index + REACH)
    own = line.path[part]
    blocked = np.flatnonzero(ground.clearance(own.x, own.y, own.heading) < BLOCKED)
    if not blocked.size:
        return None
    apart = np.flatnonzero(np.diff(blocked) > NO_WAY_BACK)
    room, past = float(blocked[0]), line.index + float(blocked[apart[0] if apart.size else -1])
    # A car that is close to something already may stay so for its first metre.
    margin = np.minimum(
        MARGIN,
        ground.clearance(own.x[:1], own.y[:1], own.heading[:1]) - 0.1 + 0.2 * np.arange(len(own.x)),
    )
    for size in np.arange(OFFSET_STEP, MAX_OFFSET, OFFSET_STEP).tolist():
        shortest = math.pi * math.sqrt(size / (2 * now.car.max_curvature)) + 0.5
        back = max(EASY * shortest, 12.0)
        for side in (first_side, -first_side):
            for length in (max(min(EASY * shortest, room + now.car.nose / 2), shortest), shortest):
                left = float(line.shift[line.index]) + side * size
                shift = line.moved(
                    (line.station, length, left), (max(past, line.station + length), back, 0.0)
                )
                path = line.lane[part].shifted(shift[part])
                used = slice(0, int(max(past, line.station + length) + back) - line.index)
                room_there = ground.clearance(path.x[used], path.y[used], path.heading[used])
                steerable = abs(path.curvature[used]).max() <= 1.05 * now.car.max_curvature
                fits = steerable and (room_there >= margin[used]).all()
                tried(path[used], bool(fits))
                if fits:
                    return shift
        yield
    return None
