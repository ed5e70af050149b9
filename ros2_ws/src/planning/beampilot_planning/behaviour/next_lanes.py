"""Judge whether the car may move into the lane on either side."""

import enum
import math
from collections.abc import Sequence

from beampilot_core import msgs
from beampilot_core.gap_acceptance import crowding
from beampilot_planning.behaviour.following import SAME_WAY, is_oncoming
from beampilot_planning.behaviour.placing import Placed
from beampilot_planning.behaviour.prediction import ALONG_ROAD, USUAL_LANE, drift

LEFT, RIGHT = msgs.Blinker.LEFT, msgs.Blinker.RIGHT
MIN_SPEED = 9.0  # m/s; a slower car that signals is turning, or pulling in
TURN_BACK = 0.5  # of crowding; a gap may shrink a little as we move, without undoing the move
PASSING_TIME = 2.0  # s that a car gets to draw ahead after its lamp, if no sensor follows it there
ONCOMING_MEMORY = 2000.0  # m for which a lane that carried an oncoming vehicle stays theirs
SURE = 0.5  # m, of an oncoming vehicle's place across the road
FORESIGHT = 3.0  # s for which a vehicle that moves sideways is taken to go on
REACH = 0.75  # lane widths from a lane's centre, within which a vehicle takes up that lane


class Availability(enum.Enum):
    FREE = enum.auto()
    BLOCKED = enum.auto()  # for now
    REFUSED = enum.auto()  # for this signal


class NextLanes:
    def __init__(self, info: msgs.VehicleInfo) -> None:
        self._length = info.length
        self._lit = {LEFT: -math.inf, RIGHT: -math.inf}  # when each lamp last was
        # Where an oncoming vehicle was last seen, on the odometer, by lanes to the left of ours.
        self._oncoming: dict[int, float] = {}
        self._lanes: list[tuple[Placed, float]] = []  # each object, and how many lanes to the left
        self._number = 0
        self.coming = False, False  # whether a vehicle comes toward us now, on the left and right

    def watch(self, objects: Sequence[Placed], motion: msgs.Motion) -> None:
        self._lanes = [(each, each.lanes) for each in objects]
        coming = set()
        for each, lanes in self._lanes:
            head_on = each.alignment < -ALONG_ROAD and each.std < SURE and not each.source.scale_std
            if head_on and round(lanes) and is_oncoming(each, motion.speed):
                self._oncoming[round(lanes)] = motion.odometer
                coming.add(round(lanes))
        self.coming = LEFT in coming, RIGHT in coming

    def enter(self, number: int) -> None:
        """Say which lane we are in, counted to the left, whether we or the driver took it."""
        side, self._number = number - self._number, number
        if not side:
            return
        self._oncoming = {lane - side: seen for lane, seen in self._oncoming.items()}
        self._lanes = [(each, lanes - side) for each, lanes in self._lanes]

    def judge(
        self,
        now: float,
        side: int,
        changing: bool,
        motion: msgs.Motion,
        spots: msgs.BlindSpots | None,
        model: msgs.ModelOutput,
        has_room: bool,
    ) -> Availability:
        """`spots` is None if the blind spots are not being watched."""
        if spots is None:
            return Availability.REFUSED
        self._lit |= {
            each: now for each, lamp in ((LEFT, spots.left), (RIGHT, spots.right)) if lamp
        }
        if not side:
            return Availability.FREE
        target = 0 if changing else side
        lamp, missing, marked = (
            (spots.left, spots.left_crowding, model.oncoming_left)
            if side == LEFT
            else (spots.right, spots.right_crowding, model.oncoming_right)
        )
        carried = 0 <= motion.odometer - self._oncoming.get(target, math.inf) < ONCOMING_MEMORY
        if carried or (not changing and (marked or motion.speed < MIN_SPEED)):
            return Availability.REFUSED
        for each, lanes in self._lanes:
            missing = max(missing, self._crowding(each, lanes - target, motion.speed, changing))
        passing = not spots.measures_gaps and 0 <= now - self._lit[side] < PASSING_TIME
        if lamp or passing or missing > TURN_BACK * changing or not (has_room or changing):
            return Availability.BLOCKED
        return Availability.FREE

    def _crowding(self, each: Placed, lanes: float, speed: float, changing: bool) -> float:
        """Return how much of the gap is missing to an object that is `lanes` left of the target."""
        oncoming = is_oncoming(each, speed) and each.station > 0
        # One may be heading for the same gap from the far side, and far away the lanes are unsure.
        soon = lanes + drift(each) * FORESIGHT / USUAL_LANE
        reach = REACH + min(each.std, 1.0) / USUAL_LANE * oncoming
        if not min(lanes, soon) - reach < 0 < max(lanes, soon) + reach:
            return 0.0
        if oncoming:
            return 1.0
        if each.alignment < SAME_WAY and not (each.standing and each.station > 0):
            return 0.0
        return crowding(each.station, self._length + each.source.length, each.speed, speed)
