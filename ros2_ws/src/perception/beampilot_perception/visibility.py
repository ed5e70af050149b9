"""Measure how far the camera can see, from how the road ahead fades into its background.

By day, fog veils the road with the brightness of the sky, and what is left of the contrast between
them falls exponentially with distance (Koschmieder's law). By night the road is brighter than its
background for as far as the headlights reach.
"""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Pixels
from beampilot_core.warp import WIDE_ROWS, WIDE_VIEW, split_views

UNKNOWN = 0.0
CLEAR = 200.0  # m, reported when nothing dims the view
LEAD_RANGE = 105.0  # m; further off a car is a few pixels, and is often missed or read as nearer
DIPPED_BEAMS = 85.0  # m, the furthest that they light an obstacle
BLACK = 16  # the luma of no light
NIGHT_SKY = 40  # above black; at night nine tenths of what is above the horizon are darker
UNLIT = 0.08  # of the brightest road's contrast; the headlights' reach ends there
# Contrasts of the road against the sky: with no veil, and where the model begins to miss cars.
UNVEILED, VEILED = 0.55, 0.125
FEATURELESS = 0.92  # in fog, the median of what is beyond the road is this near to its brightest
MAX_STD = 1.0  # m; a path that is less sure 20 m ahead may not lie on the road

_AHEAD = np.array([10.0, 16.0, 24.0, 35.0, 50.0, 70.0, 95.0])  # m
# A strip this wide is mostly road even behind a vehicle, so its median is the road's.
_ASIDE = np.linspace(-4.0, 4.0, 9)  # m
_HORIZON = int(WIDE_VIEW.cy)


def sight(views: Pixels, path: msgs.Curve) -> float:
    """Return the metres within which light and air would let a car on `path` show, or `UNKNOWN`."""
    x = np.maximum.accumulate(path.x)
    y, z = np.interp(_AHEAD, x, path.y), np.interp(_AHEAD, x, path.z)
    # comma's models end the path where they would stop.
    if not (x[-1] > _AHEAD[3] and np.interp(20.0, x, path.std) < MAX_STD and np.isfinite(y @ z)):
        return UNKNOWN
    luma = split_views(views)[0][1]
    rows = WIDE_VIEW.cy + 0.5 - WIDE_VIEW.fy * z / _AHEAD
    rows = rows.clip(WIDE_ROWS.start + 8, WIDE_VIEW.height - 1).astype(int)
    columns = WIDE_VIEW.cx - WIDE_VIEW.fx * (y[:, None] + _ASIDE) / _AHEAD[:, None]
    columns = columns.clip(0, WIDE_VIEW.width - 1).astype(int)
    strips = np.sort(luma[rows[:, None], columns])
    road = [level - BLACK for level in strips[:, len(_ASIDE) // 2].tolist()]

    # The background is a patch of 4 by 2 degrees, just above the furthest of that road.
    row, column = int(rows.min()), int(columns[-1, len(_ASIDE) // 2])
    beyond = luma[max(row - 22, WIDE_ROWS.start) : row - 4, max(column - 16, 0) : column + 16]
    usual, brightest = _levels(beyond[::2, ::2], 0.5, 0.95)
    (sky,) = _levels(luma[WIDE_ROWS.start : _HORIZON : 5, ::16], 0.9)
    if sky < NIGHT_SKY:
        return _lit_distance([level - usual for level in road])
    if usual <= FEATURELESS * max(brightest, NIGHT_SKY):
        return CLEAR
    return _unveiled_distance([1 - level / usual for level in road])


def _levels(patch: Pixels, *shares: float) -> list[int]:
    """Return the brightness that each share of the patch is under."""
    ordered = np.sort(patch, axis=None, kind="stable")
    return [int(ordered[int(share * len(ordered))]) - BLACK for share in shares]


def _lit_distance(contrasts: list[int]) -> float:
    if max(contrasts) <= 0:
        return UNKNOWN
    # Lamps in the distance light nothing of the road between, so the contrast may only fall.
    brightest = contrasts.index(max(contrasts))
    fading = np.minimum.accumulate(contrasts[brightest:])
    reach = np.interp(-UNLIT * fading[0], -fading, _AHEAD[brightest:])
    return min(float(reach), DIPPED_BEAMS)


def _unveiled_distance(contrasts: list[float]) -> float:
    showing = [index for index, contrast in enumerate(contrasts) if contrast > VEILED]
    if not showing:  # a road as pale as its sky says nothing of the air
        return UNKNOWN
    last = showing[-1]
    faded = max(math.log(UNVEILED / contrasts[last]), 1e-3)
    limit = float(_AHEAD[last + 1]) if last + 1 < len(_AHEAD) else CLEAR
    return min(float(_AHEAD[last]) * math.log(UNVEILED / VEILED) / faded, limit)
