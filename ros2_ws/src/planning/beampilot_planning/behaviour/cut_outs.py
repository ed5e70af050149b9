"""Notice a lead that swerves out of our lane, since it may be uncovering a stopped car.

A camera reports one lead. Its track then slides from the car that leaves to the one beyond, and
keeps the old speed until the readings have disproved it.
"""

from collections.abc import Sequence

from beampilot_core.numeric import lagged, ramp
from beampilot_planning.behaviour.placing import Placed
from beampilot_planning.reference_path import ReferencePath

STEP, SETTLING = 0.05, 0.5  # s between decisions; s in which its usual place follows it
OUTWARD = (0.2, 0.6)  # m beyond that place: what noise gives, and a brisk change of lane
LASTS = 2.0  # s until a full doubt has faded, by when the track has the new speed


class CutOuts:
    def __init__(self) -> None:
        self._watched: dict[int, tuple[float, float]] = {}  # each one's usual place, and its doubt

    def watch(self, objects: Sequence[Placed], path: ReferencePath) -> None:
        before, self._watched = self._watched, {}
        for each in objects:
            if each.source.scale_std and not path.move:
                left = each.lanes * path.lane_width
                usual, doubt = before.get(each.source.id, (left, 0.0))
                outward = ramp(abs(left) - abs(usual) - each.path_std / 2, *OUTWARD)
                usual = lagged(usual, left, STEP, SETTLING)
                self._watched[each.source.id] = usual, max(outward, doubt - STEP / LASTS)

    def doubt(self, placed: Placed) -> float:
        """Return 1 if its track may by now be of another vehicle, and 0 if it is not."""
        return min(2 * self._watched.get(placed.source.id, (0.0, 0.0))[1], 1.0)
