"""Decide what to do about each object, and hand that to the speed planner as constraints."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from beampilot_core import msgs
from beampilot_core.msgs import Lead
from beampilot_core.numeric import ramp
from beampilot_planning.behaviour import following
from beampilot_planning.behaviour.conflicts import UNJUDGED, Conflict, Conflicts
from beampilot_planning.behaviour.cut_outs import CutOuts
from beampilot_planning.behaviour.evasion import evasive_offset
from beampilot_planning.behaviour.following import InPath
from beampilot_planning.behaviour.people import approach_accel, passing_accel
from beampilot_planning.behaviour.placing import LIKELY, STANDING, Placed
from beampilot_planning.behaviour.prediction import ALONG_ROAD
from beampilot_planning.kinematic_limits import needed_decel
from beampilot_planning.reference_path import ReferencePath

# Doubt is met by braking no harder than this, so that a false alarm is no danger to those behind.
CAUTION = 1.8  # m/s^2
REACTION_TIME, SPARE = 0.9, 8.0  # s and m, with which it is judged whether caution is due
BRAKE_DELAY = 0.4  # s, once the car is already slowing
# m/s^2 that keeping clear would need. Up to the first the MPC is gentle by itself. Caution is due
# from the next two: for what may not be in our way, and for what may not be standing.
GENTLE, DUE, DUE_UNKNOWN = 1.0, 3.0, 3.5
# The same, from which each of those doubts can be afforded no longer. A wet road allows about 6.5.
OVERDUE, OVERDUE_UNKNOWN = 5.3, 4.9
ONSET = 0.5  # m/s^2 of that need, over which caution sets in
KNOWN_SPEED, UNKNOWN_SPEED, SETTLED = 2.5, 5.0, 11.0  # m/s of a speed's spread
SEEMS_SLOW = 0.7  # of our own speed
CALLED_FIRMLY = 0.98, 0.997  # the camera's probabilities, between which its word becomes proof
# Far away it calls a car parked beside our lane the lead too, but seldom above the first of these.
# Toward the second, firm braking waits for so many m/s^2 more of need.
CALLED_WEAKLY, UNCONVINCED = (0.95, 0.7), 2.0
# Where a bend lines such a car up with our lane, the call is stronger, but brief. So until it has
# stayed above the last of these for so many steps, these take their place.
CALLED_BRIEFLY, BRIEF_STEPS = (0.97, 0.88, 0.75), 24
NEAR = 50.0, 30.0  # m, between which the lanes become plain
CALLED_PLAINLY = 0.85  # the camera's probability that will do there
FAR_BEND = 100.0  # m at which a bend that the camera has not yet noticed moves its lane by a metre
OVERLAP = 0.3  # m by which a far thing must seem to be in our way, if nothing else says that it is
NEXT_LANE = 1.2  # m; the side of a car in the next lane is never nearer to ours than this
ONCOMING_TIME = 4.5  # s to contact
LASTING_STEPS = 8  # for which a far thing must have been in our lane
CROSSING_GAP, STANDING_GAP = 1.0, 0.25  # m short of them that we stop, if nothing asks for more
PASSING, HOPELESS = 3.0, 1.2  # m/s faster than it; times emergency braking
EMERGENCY = 1.2  # s to a crossing object, within which it is one for emergency braking


@dataclass
class Constraints:
    leads: list[Lead] = field(default_factory=list)  # all that is heeded, nearest first
    follow: list[Lead] = field(default_factory=list)  # those to keep a time gap to
    # Those that may call for emergency braking. On a route, which leads through junctions, that is
    # only what we would hit: a near miss, or a guess at where another turns, gets planned braking.
    urgent: list[Lead] = field(default_factory=list)
    stop: float | None = None  # m to where the car must be at rest
    max_accel: float = math.inf
    aside: float = 0.0  # m left of the line to follow

    def stop_by(self, distance: float) -> None:
        self.stop = distance if self.stop is None else min(self.stop, distance)


class Behaviour:
    """It knows nothing of which sensor saw an object, beyond how far each can be trusted."""

    def __init__(self, info: msgs.VehicleInfo) -> None:
        self._info, self._conflicts, self._cut_outs = info, Conflicts(), CutOuts()
        self._committed: set[int] = set()  # those that we brake for, whatever doubt returns
        self._steps: dict[int, int] = {}  # for which each has been in our path
        self._calls: dict[int, int] = {}  # for which the camera has called each our lead

    def decide(
        self, objects: Sequence[Placed], path: ReferencePath, speed: float, set_speed: float
    ) -> Constraints:
        decided, speed = Constraints(stop=path.stop), max(speed, 0.0)
        decided.aside = evasive_offset(objects, path, self._info, speed)
        decided.max_accel = max(passing_accel(objects, path, speed), -CAUTION)
        self._cut_outs.watch(objects, path)
        found = following.find(objects, path, self._info, speed)
        ids = [each.placed.source.id for each in found]
        self._steps = {number: self._steps.get(number, 0) + 1 for number in ids}
        called = (o.source.id for o in objects if o.source.in_lane > CALLED_BRIEFLY[-1])
        self._calls = {number: self._calls.get(number, 0) + 1 for number in called}
        self._committed &= set(ids)
        for each in found:
            self._follow(decided, each, path, speed)
        if not path.manoeuvring:
            heeded = {lead.id for lead in (*decided.urgent, *decided.follow)}
            others = [each for each in objects if each.source.id not in heeded]
            stop = math.inf if decided.stop is None else decided.stop
            for conflict in self._conflicts.find(others, path, self._info, speed, set_speed, stop):
                _yield_to(decided, conflict, path, speed)
            standing = {each.placed.source.id for each in found if each.placed.standing}
            self._conflicts.confirm(standing & heeded)
        decided.leads.sort(key=lambda lead: lead.gap)
        return decided

    def _follow(
        self, decided: Constraints, found: InPath, path: ReferencePath, speed: float
    ) -> None:
        placed = found.placed
        if following.is_oncoming(placed, speed):
            self._meet(decided, placed, placed.as_lead(found.gap, Lead.ONCOMING), path, speed)
            return
        lead = placed.as_lead(found.gap)
        # Far away a camera cannot tell whether a car moves, so we stay able to stop for it.
        known = ramp(placed.speed_std, UNKNOWN_SPEED, KNOWN_SPEED)
        if (same := min(known, 1 - self._cut_outs.doubt(placed))) < 1:
            slowest = dataclasses.replace(lead, speed=max(lead.speed, 0.0) * same, accel=0.0)
            _be_cautious(decided, _need(slowest, speed), DUE_UNKNOWN)
            lead.accel *= known
            # A young track's speed still leans toward 0, where it began.
            fastest = placed.read_speed + max(placed.speed_std - UNKNOWN_SPEED, 0.0)
            slow = placed.speed_std < SETTLED and fastest < SEEMS_SLOW * speed
            if slow and self._cannot_wait(slowest, speed):
                lead.speed = slowest.speed
        if not self._acts_on(placed, lead, path, speed, known):
            likely = placed.called_lead and not placed.standing
            _be_cautious(decided, _need(lead, speed), GENTLE if likely else DUE)
            decided.leads += [lead] * placed.called_lead
            return
        decided.leads.append(lead)
        decided.urgent += [lead] * (not path.mapped or placed.clearance < 0)
        if path.mapped and lead.speed < STANDING:
            decided.stop_by(lead.gap - STANDING_GAP)  # the route's own stop leaves room to pass
        else:
            decided.follow.append(lead)

    def _meet(
        self, decided: Constraints, placed: Placed, lead: Lead, path: ReferencePath, speed: float
    ) -> None:
        """Stop for one that comes toward us, once it has plainly been in our lane for a while."""
        if placed.clearance < -3 * placed.std and self._steps[lead.id] >= LASTING_STEPS:
            _be_cautious(decided, _need(lead, speed), DUE)
            believed = not placed.source.scale_std or placed.source.in_lane > CALLED_WEAKLY[0]
            if believed and lead.gap < ONCOMING_TIME * (speed - lead.speed) + SPARE:
                self._committed.add(lead.id)
        if lead.id in self._committed:
            decided.leads.append(lead)
            decided.follow.append(lead)
            decided.urgent += [lead] * (not path.in_junction(placed.index))

    def _cannot_wait(self, slowest: Lead, speed: float) -> bool:
        """Return whether it is too late to learn its speed before braking for it."""
        overdue = DUE_UNKNOWN if slowest.id in self._committed else OVERDUE_UNKNOWN
        return needed_decel(speed, slowest, BRAKE_DELAY) > overdue

    def _acts_on(
        self, placed: Placed, lead: Lead, path: ReferencePath, speed: float, known: float
    ) -> bool:
        """Return whether to plan for it in full. The more doubt, the longer that is put off."""
        if path.mapped:
            return True
        sure, need = _sure_in_path(placed, path), needed_decel(speed, lead, BRAKE_DELAY)
        if need <= GENTLE:
            self._committed.discard(lead.id)
            return sure > 0.5 or (placed.called_lead and not placed.standing)
        overdue = OVERDUE
        if placed.source.scale_std:
            brief = self._calls.get(lead.id, 0) < BRIEF_STEPS
            bounds = CALLED_BRIEFLY[:2] if brief else CALLED_WEAKLY
            likely, weak = placed.called_lead, ramp(placed.source.in_lane, *bounds)
            overdue += UNCONVINCED * weak
            if lead.speed < 0:  # the readings may be sliding from one car to a nearer one
                doubted = dataclasses.replace(lead, speed=lead.speed * (1 - weak))
                need = needed_decel(speed, doubted, BRAKE_DELAY)
        else:  # on a crest the far path can swing onto a parked car for a moment
            overlap = OVERLAP + placed.path_std / 2
            likely = placed.clearance < -overlap and self._steps[lead.id] >= LASTING_STEPS
        if (sure > 0 or likely) and need > max(overdue * (1 - sure), OVERDUE_UNKNOWN * (1 - known)):
            self._committed.add(lead.id)
        return lead.id in self._committed


def _sure_in_path(placed: Placed, path: ReferencePath) -> float:
    """Far away one lane is hard to tell from the next. Return 1 if there is no such doubt."""
    unnoticed = 0.0 if path.honest_afar else (max(placed.gap, 0.0) / FAR_BEND) ** 3
    source, std = placed.source, placed.std + unnoticed
    # A camera puts whatever it calls our lead in our lane, so only another sensor's place is proof.
    if not source.scale_std and placed.clearance < (
        -2 * std if placed.standing else NEXT_LANE - 3 * std
    ):
        return 1.0
    plain = ramp(source.in_lane, LIKELY, CALLED_PLAINLY) if source.scale_std else 1.0
    agreed = source.scale_std > 0 or placed.clearance < -OVERLAP
    return max(ramp(source.in_lane, *CALLED_FIRMLY) * agreed, ramp(placed.gap, *NEAR) * plain)


def _yield_to(decided: Constraints, conflict: Conflict, path: ReferencePath, speed: float) -> None:
    (placed, time, distance, near_miss, roomy), limits = conflict, path.settings.limits
    if placed.alignment > ALONG_ROAD:
        lead = placed.as_lead(role=Lead.CUTTING_IN)
        lead.time_to_conflict = time
        # Braking that cannot get us behind it only keeps us beside it, when we would have got past.
        closing, hopeless = speed - lead.speed, HOPELESS * limits.emergency_decel
        alongside = closing > PASSING and closing * time - placed.gap > placed.source.length
        if alongside and needed_decel(speed, lead, BRAKE_DELAY) > hopeless:
            return
        if roomy and placed.gap < following.BESIDE:
            decided.max_accel = min(decided.max_accel, -CAUTION)
            decided.leads.append(lead)
            return
        decided.follow.append(lead)
        if placed.gap < following.BESIDE:  # no time gap can be kept to that, so drop back briskly
            need = needed_decel(speed, lead, REACTION_TIME)
            decided.max_accel = min(decided.max_accel, -min(need, limits.decel))
    else:
        lead = placed.as_lead(distance + CROSSING_GAP, Lead.CROSSING)
        lead.speed, lead.accel, lead.time_to_conflict = 0.0, 0.0, time
        if time > UNJUDGED:  # there is time yet, and it may stop at the kerb
            _be_cautious(decided, _need(lead, speed), GENTLE)
        else:
            decided.stop_by(distance - CROSSING_GAP)
            if placed.unprotected:
                gentle = max(approach_accel(distance - CROSSING_GAP, 0.0, speed), -CAUTION)
                decided.max_accel = min(decided.max_accel, gentle)
    decided.leads.append(lead)
    if not path.mapped and (lead.role == Lead.CUTTING_IN or (time <= EMERGENCY and not near_miss)):
        decided.urgent.append(lead)


def _need(lead: Lead, speed: float) -> float:
    return needed_decel(speed, lead, REACTION_TIME, SPARE)


def _be_cautious(decided: Constraints, need: float, due: float) -> None:
    """Stop speeding up as the need nears `due`, and brake gently beyond it."""
    share = max((need - due) / ONSET, -4.0)
    if share > -4.0:
        decided.max_accel = min(decided.max_accel, -CAUTION * min(share, 1.0))
