"""Our road and road users, in the terms that MetaDrive builds them from."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.msgs import VehicleBox
from beampilot_simulator.body import Body
from beampilot_simulator.cross_section import Paint
from beampilot_simulator.road import LEAD_IN, STEP, Road

STRETCH = 120.0  # m that are built at a time: a whole number of MetaDrive's dashes and slabs
BEHIND, AHEAD = 60.0, 500.0  # m of road that stand around the camera
TAPER_SLAB = 4.0  # m, where a lane's width changes: each of MetaDrive's lanes has only one
DOUBLE_SPACING = 0.3  # m between the middles of a double line's halves
PAVEMENT, KERB_HEIGHT = (0.6, 3.6), 0.2  # m from the edge line, and up, as MetaDrive builds it
# MetaDrive's names. It has one goods vehicle, which is as long as a van and as high as a lorry.
MODELS = {
    VehicleBox.CAR: ("m", "s", "l", "default"),
    VehicleBox.VAN: ("xl",),
    VehicleBox.LORRY: ("xl",),
    VehicleBox.PEDESTRIAN: ("pedestrian",),
    VehicleBox.CONE: ("cone",),
    VehicleBox.BARRIER: ("barrier",),
}

Points = list[list[float]]


class Stretch(NamedTuple):
    lanes: list[tuple[Points, float]]  # the middle, and the width
    lines: list[tuple[Points, bool, bool]]  # whether dashed, and whether yellow
    kerbs: list[Points]  # each runs with its pavement on the right


def stretches_near(road: Road, station: float) -> set[int]:
    first, last = ((station + LEAD_IN + reach) // STRETCH for reach in (-BEHIND, AHEAD))
    count = math.ceil((road.stations[-1] + LEAD_IN) / STRETCH)
    return set(range(max(int(first), 0), min(int(last) + 1, count)))


def stretch(road: Road, number: int) -> Stretch:
    first = number * round(STRETCH / STEP)
    stations = road.stations[first : first + round(STRETCH / STEP) + 1]
    borders = road.lanes.borders_along(stations)

    def points(offsets: Floats, part: slice = slice(None)) -> Points:
        found: Points = road.points(stations[part], offsets[part])[:, :2].tolist()
        return found

    lanes, lines = [], []
    for near, far in itertools.pairwise(borders):
        widths = np.abs(far - near)
        slabs = stations // TAPER_SLAB * (np.ptp(widths) > 0)
        for part in _runs(slabs):
            if width := float(widths[part].max()):
                lanes.append((points((near + far) / 2, part), width))
    for border, offsets in enumerate(borders):
        paints = road.lanes.paint_along(border, stations)
        for part in _runs(paints):
            if paint := Paint(paints[part.start]):
                shifts = (-0.5, 0.5) if "DOUBLE" in paint.name else (0.0,)
                style = "DASHED" in paint.name, "YELLOW" in paint.name
                lines += [(points(offsets + s * DOUBLE_SPACING, part), *style) for s in shifts]
    return Stretch(lanes, lines, [points(borders.min(axis=0)), points(borders.max(axis=0))[::-1]])


def _runs(values: np.ndarray) -> Iterator[slice]:
    """Yield each run of equal values, with the first of the next so that they join."""
    starts = [0, *(np.flatnonzero(np.diff(values[:-1])) + 1).tolist(), len(values) - 1]
    return (slice(start, end + 1) for start, end in itertools.pairwise(starts))


def thing(body: Body, road: Road, seed: int) -> tuple[object, ...]:
    """Return a body's model, position, yaw and size. Which car it is goes by the seed."""
    models, borders = MODELS[body.kind], road.lanes.borders_at(body.station)
    outside = max(min(borders) - body.offset, body.offset - max(borders))
    z = KERB_HEIGHT if PAVEMENT[0] < outside < PAVEMENT[1] else 0.0
    size = float(body.length), float(body.width), float(body.height)
    position = float(body.x), float(body.y), z
    return models[(seed + body.id) % len(models)], position, float(body.yaw), size
