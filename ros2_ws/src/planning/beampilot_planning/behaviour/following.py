"""Find the objects that are in our path, or are moving into it ahead of us."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beampilot_core import msgs
from beampilot_core.boxes import Boxes, free_run
from beampilot_core.numeric import clamp
from beampilot_planning.behaviour.placing import Placed
from beampilot_planning.behaviour.prediction import SURE_LANE, along_road, drift
from beampilot_planning.reference_path import ReferencePath

SAME_WAY = 0.5  # the cosine of the angle to our path
OVER_LINE = 0.2  # m by which a moving one must be in our lane, to be followed
CUT_IN_TIME, CUT_IN_RANGE = 1.2, 60.0  # s ahead, m
STAYING_BEHIND = 9.0  # m/s^2
SWING, TIGHT_SWING = 0.3, 4.0  # m that our corners may reach out: in a lane, and at a town's turns
# m of doubt that the camera's word is worth, where a radar has said how far away the thing is.
RANGED_BENEFIT = 0.5
# rad and m/s. A car that only seems to be in our lane, because the road bends more than we know,
# does not come straight down it.
HEAD_ON, HEAD_ON_FLOOR = 0.04, 0.3
MISREAD_SHARE, MISREAD_FLOOR = 3.0, 2.0  # scale errors, m/s; see `is_oncoming`
BESIDE = 2.0  # m of gap; one that comes in any closer is a conflict, rather than a car to follow
MAX_FOUND = 8


class InPath(NamedTuple):
    gap: float  # m that we can go before touching it
    placed: Placed


def is_oncoming(placed: Placed, our_speed: float) -> bool:
    """A camera that reads distances too long makes a standing car seem to come toward us."""
    if not placed.source.scale_std:
        return placed.alignment < 0 and not placed.standing
    return placed.speed < -MISREAD_SHARE * placed.source.scale_std * our_speed - MISREAD_FLOOR


def find(
    objects: Sequence[Placed], path: ReferencePath, info: msgs.VehicleInfo, our_speed: float
) -> list[InPath]:
    """Return them nearest first. What crosses the path is left to `conflicts`."""
    swing = TIGHT_SWING if path.mapped else SWING
    lane_margin = max((path.lane_width - info.width) / 2 - OVER_LINE, path.margin)
    near = []
    for each in objects:
        source, margin, benefit, coming = each.source, path.margin, 0.0, 0.0
        if each.station <= 0 or (each.clearance > 2 * swing + 3.0 and not each.called_lead):
            continue
        if is_oncoming(each, our_speed):
            skew = abs(each.side_speed) - each.side_speed_std - HEAD_ON_FLOOR
            placed = source.oriented and each.path_std < SURE_LANE
            if not along_road(each, path) or (skew > -HEAD_ON * each.speed and not placed):
                continue
            margin = 0.0
        elif not (each.standing or each.alignment > SAME_WAY or source.scale_std):
            continue
        elif each.called_lead:
            benefit = 2 * each.std if source.scale_std else min(each.path_std, RANGED_BENEFIT)
        if each.speed > 0 and not each.standing:
            if each.gap < BESIDE and each.clearance > 0 and not path.mapped:
                continue
            # A simple radar reports a passed car's near corner, which seems to be over the line.
            margin = lane_margin if source.oriented or each.called_lead else margin
            # One that we could not stay behind is a conflict too, and may be better passed.
            behind = max(our_speed - each.speed, 0.0) ** 2 / (2 * STAYING_BEHIND)
            if behind < each.gap < CUT_IN_RANGE and not path.mapped:
                coming = max(-drift(each) * math.copysign(CUT_IN_TIME, each.left), 0.0)
        if each.clearance - benefit - coming < margin + swing:
            near.append((each, margin, clamp(each.left, -benefit - coming, benefit + coming)))
    if not near:
        return []

    near = sorted(near, key=lambda row: max(row[0].clearance, 0.0) * 20 + row[0].gap)[
        : 2 * MAX_FOUND
    ]
    rows = []
    for each, margin, nearer in near:
        middle = each.position - 1j * each.direction * nearer
        rows.append(
            (middle.real, middle.imag, each.yaw, each.source.length, each.source.width, margin)
        )
    *boxes, margins = np.array(rows).T[:, :, None]
    furthest = max(each.station + each.source.length for each, *_ in near)
    part = slice(0, int(path.distances.searchsorted(furthest)) + 2)
    x, y, yaw, length, width = path.footprints(info)
    ours = Boxes(x[part], y[part], yaw[part], length, width)
    gaps = free_run(ours, path.distances[part], Boxes(*boxes), margins).tolist()
    found = [
        InPath(max(gap, 0.0), each)
        for gap, (each, _, _) in zip(gaps, near, strict=True)
        if gap < math.inf
    ]
    return sorted(found, key=lambda each: each.gap)[:MAX_FOUND]
