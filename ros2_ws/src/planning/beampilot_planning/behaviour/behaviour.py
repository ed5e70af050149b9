"""Decide what to do about each object, and hand that to the speed planner as constraints."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from beampilot_core import msgs
from beampilot_core.msgs import Lead
from beampilot_core.numeric import ramp
from beampilot_planning.behaviour import following
from beampilot_planning.behaviour.conflicts import Conflict, Conflicts
from beampilot_planning.behaviour.following import InPath
from beampilot_planning.behaviour.placing import STANDING, Placed
from beampilot_planning.behaviour.prediction import ALONG_ROAD
from beampilot_planning.kinematic_limits import needed_decel
from beampilot_planning.reference_path import ReferencePath

# Doubt is met by braking no harder than this, so that a false alarm is no danger to those behind.
CAUTION = 1.7  # m/s^2
REACTION_TIME, SPARE = 0.9, 8.0  # s, m
# m/s^2 that stopping would need: from which something in doubt is slowed for, from which one of
# unknown speed is, and from which the doubt can be afforded no longer.
DUE, DUE_UNKNOWN, OVERDUE = 3.0, 4.0, 6.0
ONSET = 0.5  # m/s^2 of that need, over which caution sets in
KNOWN_SPEED, UNKNOWN_SPEED, SETTLED = 2.5, 5.0, 11.0  # m/s of a speed's spread
SEEMS_STANDING = 0.35, 0.6  # shares of our own speed, at which we close on it
NEXT_LANE = 1.2  # m; the side of a car in the next lane is never nearer to ours than this
ONCOMING_TIME, ONCOMING_STEPS = (
    4.0,
    8,
)  # s to contact; steps for which it must have been in our lane
CROSSING_GAP, STANDING_GAP = 1.0, 0.25  # m short of them that we stop, if nothing asks for more
EMERGENCY = 1.2  # s to a crossing object, within which it is one for emergency braking


@dataclass
class Constraints:
    leads: list[Lead] = field(default_factory=list)  # all that is heeded, nearest first
    follow: list[Lead] = field(default_factory=list)  # those to keep a time gap to
    urgent: list[Lead] = field(default_factory=list)  # those that may call for emergency braking
    stop: float | None = None  # m to where the car must be at rest
    max_accel: float = math.inf

    def stop_by(self, distance: float) -> None:
        self.stop = distance if self.stop is None else min(self.stop, distance)


class Behaviour:
    """It knows nothing of which sensor saw an object, beyond how far each can be trusted."""

    def __init__(self, info: msgs.VehicleInfo) -> None:
        self._info, self._conflicts = info, Conflicts()
        self._heeded: set[int] = set()
        self._steps: dict[int, int] = {}  # for which each has been in our path

    def decide(
        self, objects: Sequence[Placed], path: ReferencePath, speed: float, set_speed: float
    ) -> Constraints:
        decided, speed = Constraints(stop=path.stop), max(speed, 0.0)
        found = following.find(objects, path, self._info, speed)
        ids = [each.placed.source.id for each in found]
        self._steps = {number: self._steps.get(number, 0) + 1 for number in ids}
        for each in found:
            self._follow(decided, each, path, speed)
        self._heeded = {lead.id for lead in decided.leads}
        if not path.manoeuvring:
            others = [each for each in objects if each.source.id not in self._heeded]
            stop = math.inf if decided.stop is None else decided.stop
            for conflict in self._conflicts.find(others, path, self._info, speed, set_speed, stop):
                _yield_to(decided, conflict, speed, path.settings.limits)
        decided.leads.sort(key=lambda lead: lead.gap)
        return decided

    def _follow(
        self, decided: Constraints, found: InPath, path: ReferencePath, speed: float
    ) -> None:
        placed, oncoming = found.placed, following.is_oncoming(found.placed, speed)
        lead = placed.as_lead(found.gap, Lead.ONCOMING if oncoming else Lead.IN_PATH)
        # Far away a camera cannot tell whether a car moves, so we stay able to stop for it.
        known = ramp(placed.speed_std, UNKNOWN_SPEED, KNOWN_SPEED)
        if known < 1:
            slowest = dataclasses.replace(lead, speed=max(lead.speed, 0.0) * known, accel=0.0)
            # The nearer it seems to standing, the less this is a matter of doubt.
            closing = (speed - placed.read_speed) / max(speed, 1.0) * (placed.speed_std < SETTLED)
            most = CAUTION + (path.settings.limits.decel - CAUTION) * ramp(closing, *SEEMS_STANDING)
            _be_cautious(decided, _need(slowest, speed), DUE_UNKNOWN, most)
            lead.accel *= known
        if lead.id not in self._heeded and not self._is_certain(placed, lead, path, speed):
            _be_cautious(decided, _need(lead, speed), DUE)
            return
        decided.leads.append(lead)
        decided.urgent.append(lead)
        if path.mapped and lead.speed < STANDING and not oncoming:
            decided.stop_by(lead.gap - STANDING_GAP)  # the route's own stop leaves room to pass
        else:
            decided.follow.append(lead)

    def _is_certain(self, placed: Placed, lead: Lead, path: ReferencePath, speed: float) -> bool:
        """Far away one lane is hard to tell from the next, and a gantry from a car at rest."""
        source = placed.source
        if lead.role == Lead.ONCOMING:
            return (
                placed.clearance < -3 * placed.std
                and lead.gap < ONCOMING_TIME * (speed - lead.speed) + SPARE
                and self._steps[lead.id] >= ONCOMING_STEPS
            )
        if path.mapped or source.in_lane:
            return True
        need, sure = _need(lead, speed), placed.clearance < NEXT_LANE - 3 * placed.std
        if placed.standing:
            return need > DUE and (
                placed.clearance < -2 * placed.std or need > OVERDUE or lead.gap < 2 * SPARE
            )
        return sure or need > OVERDUE or placed.std < 0.2


def _yield_to(decided: Constraints, conflict: Conflict, speed: float, limits: msgs.Limits) -> None:
    placed, time, distance = conflict
    if placed.alignment > ALONG_ROAD:
        lead = placed.as_lead(role=Lead.CUTTING_IN)
        lead.time_to_conflict = time
        decided.follow.append(lead)
        if placed.gap < following.BESIDE:  # no time gap can be kept to that, so drop back briskly
            need = needed_decel(speed, lead, REACTION_TIME)
            decided.max_accel = min(decided.max_accel, -min(need, limits.decel))
    else:
        lead = placed.as_lead(distance + CROSSING_GAP, Lead.CROSSING)
        lead.speed, lead.accel, lead.time_to_conflict = 0.0, 0.0, time
        decided.stop_by(distance - CROSSING_GAP)
    decided.leads.append(lead)
    if lead.role == Lead.CUTTING_IN or time <= EMERGENCY:
        decided.urgent.append(lead)


def _need(lead: Lead, speed: float) -> float:
    return needed_decel(speed, lead, REACTION_TIME, SPARE)


def _be_cautious(decided: Constraints, need: float, due: float, most: float = CAUTION) -> None:
    """Stop speeding up as the need nears `due`, and brake gently beyond it."""
    share = max((need - due) / ONSET, -4.0)
    if share > -4.0:
        decided.max_accel = min(decided.max_accel, -most * min(share, 1.0))
