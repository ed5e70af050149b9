"""Judge how tight a bend could hide in the road ahead.

The model sees a bend late, and first shows it only as a growing uncertainty just beyond. On hills
and without paint it is surer than it should be, since it sees less of the far road there.
"""

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.numeric import ramp
from beampilot_planning.road_tracker import DISTANCES, NEAR, RoadTracker

TIGHTEST, LEAST_EXTRA = 0.025, 0.004  # 1/m that is feared in all, and on top of any bend
FURTHEST = 100.0  # m; past this every road is in doubt
USUAL = 0.35  # m of that uncertainty, which an open road has too
# 1/m for each square metre beyond that, and on a winding or hilly road for each metre.
BY_VARIANCE, BY_STD = 0.008, 0.05
BLIND = (1.5, 2.5)  # m of it: what a sweeping bend gives, and what a crest or a tight one does
# Roads keep their character, so one that has just had such a bend or hill is expected to have more.
BENDS, HILLS = (0.006, 0.012), (3.5e-4, 7e-4)  # 1/m, sideways and upward: not at all so, and fully
MEMORY = 250.0  # m
# Only this share is feared of a road that is built for speed, which shows in either of two ways.
FAST_SHARE = 0.2
WIDTHS, CALM_RUNS = (11.0, 12.5), (300.0, 900.0)  # m from edge to edge; m since a tight bend

_HEIGHTS_AT = np.array([0.0, 10.0, 40.0, 60.0, 80.0, 100.0])  # m
_JUDGED = DISTANCES <= FURTHEST


def hilliness(path: msgs.Curve) -> float:
    """Return 0 if the road ahead stays in the plane under us, and 1 for a sharp dip or crest."""
    here, near, *heights = np.interp(_HEIGHTS_AT, np.maximum.accumulate(path.x), path.z).tolist()
    slope, end = (near - here) / _HEIGHTS_AT[1], float(path.x.max())
    rises = zip(_HEIGHTS_AT[2:].tolist(), heights, strict=True)
    sags = (2 * abs(z - here - slope * x) / x**2 for x, z in rises if x <= end)
    return ramp(max(sags, default=0.0), *HILLS)


class HiddenBends:
    """The curvature at DISTANCES that could come on top of the road's own.

    `possible` is reason to ease off. `expected` is the part of it that this road has given cause
    for, and is reason to brake gently. `likely` is the part that its bends and hills so far bear
    out, and is reason to brake hard. `imagined` is what the model may be adding to a gentle road.
    """

    def __init__(self) -> None:
        self.possible: Floats = np.zeros(len(DISTANCES))
        self.expected: Floats = np.zeros(len(DISTANCES))
        self.likely: Floats = np.zeros(len(DISTANCES))
        self.imagined: Floats = np.zeros(len(DISTANCES))
        self._winding = self._calm_run = self._last = 0.0

    def advance(self, run: float) -> None:
        self._winding = max(self._winding - run / MEMORY, 0.0)
        self._calm_run += run

    def judge(self, road: RoadTracker, obscure: float, road_width: float) -> None:
        """`obscure` is 1 for a road that is hilly or has no paint."""
        curvature, unsure = abs(road.likely), road.unsure * _JUDGED
        bending = ramp(float(curvature[NEAR]), *BENDS)
        self._winding = max(self._winding, obscure, bending)
        self._calm_run *= bending < 0.5
        calm, doubt = ramp(self._calm_run, *CALM_RUNS), road.doubt()
        fast, self.imagined = max(ramp(road_width, *WIDTHS), calm), calm * doubt
        feared = BY_VARIANCE * np.maximum(unsure - USUAL, 0.0) ** 2
        feared += BY_STD * self._winding * unsure
        most = np.maximum(TIGHTEST - curvature, LEAST_EXTRA)
        self.possible = np.minimum(feared, most) * (1 - (1 - FAST_SHARE) * fast)
        # One picture alone, in which a vehicle may hide the road, is no cause.
        lasting, self._last = min(self._last, worst := float(unsure.max())), worst
        self.likely = np.maximum(self.possible * self._winding, doubt)
        self.expected = np.maximum(self.possible * ramp(lasting, *BLIND) * (1 - fast), self.likely)
