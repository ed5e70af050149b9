"""Judge how tight a bend could hide in the road ahead.

The model sees a bend late, and first shows it only as a growing uncertainty just beyond. On hills it
is surer than it should be, because a dip or a crest takes the far road out of its view.
"""

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.numeric import ramp
from beampilot_planning.road_tracker import DISTANCES, NEAR, RoadTracker

TIGHTEST, LEAST_EXTRA = 0.025, 0.004  # 1/m that is feared in all, and on top of any bend
FURTHEST = 100.0  # m; past this every road is in doubt
# 1/m for each square metre of that uncertainty, and on a winding or hilly road for each metre.
BY_VARIANCE, BY_STD = 0.006, 0.05
# Roads keep their character, so one that has just had such a bend or hill is expected to have more.
BENDS, HILLS = (0.004, 0.01), (2e-4, 5e-4)  # 1/m, sideways and upward: not at all so, and fully
MEMORY = 200.0  # m
# Roads of three lanes or more are built for speed, and only this share is feared of them.
WIDTHS, WIDE_SHARE = (11.0, 12.5), 0.2  # m from edge to edge

_HEIGHTS_AT = np.array([0.0, 10.0, 40.0, 60.0, 80.0, 100.0])  # m
_JUDGED = DISTANCES <= FURTHEST


def hilliness(path: msgs.Curve) -> float:
    """Return 0 if the road ahead stays in the plane under the car, and 1 for a sharp dip or crest."""
    here, near, *heights = np.interp(_HEIGHTS_AT, np.maximum.accumulate(path.x), path.z).tolist()
    slope, end = (near - here) / _HEIGHTS_AT[1], float(path.x.max())
    rises = zip(_HEIGHTS_AT[2:].tolist(), heights, strict=True)
    sags = (2 * abs(z - here - slope * x) / x**2 for x, z in rises if x <= end)
    return ramp(max(sags, default=0.0), *HILLS)


class HiddenBends:
    def __init__(self) -> None:
        self._winding = 0.0

    def advance(self, run: float) -> None:
        self._winding = max(self._winding - run / MEMORY, 0.0)

    def judge(self, road: RoadTracker, hilly: float, road_width: float) -> Floats:
        """Return the curvature that could come on top of the road's own, at DISTANCES."""
        curvature, unsure = abs(road.likely), road.unsure()
        self._winding = max(self._winding, hilly, ramp(float(curvature[NEAR]), *BENDS))
        share = 1 - (1 - WIDE_SHARE) * ramp(road_width, *WIDTHS)
        feared = share * unsure * (BY_VARIANCE * unsure + BY_STD * self._winding) * _JUDGED
        hidden: Floats = np.minimum(feared, np.maximum(TIGHTEST - curvature, LEAST_EXTRA))
        return hidden
