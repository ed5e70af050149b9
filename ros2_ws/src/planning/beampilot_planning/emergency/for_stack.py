"""Emergency braking while the stack drives.

Once it brakes for an object, losing sight of that object does not end it. The car then stops and
stays, until the way is seen to be clear or the driver takes over.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from beampilot_core import msgs
from beampilot_planning.behaviour.placing import Placed
from beampilot_planning.kinematic_limits import MARGIN, needed_decel
from beampilot_planning.reference_path import ReferencePath

TRIGGER = 1.15  # times the comfort limit; the MPC has had its chance by then
# Braking is this much harder than needed, because brakes take time to bite. A camera may also read
# the gap too long, and a wet road has no grip left to make that up later.
RESERVE, CAMERA_RESERVE = 1.15, 1.4
RELEASE = 1.0  # m/s^2 needed, below which the emergency is over
LAST_MARGIN = 0.8  # m to stop short by, where there is no room for more
SAME_PLACE, SAME_SHARE = 4.0, 0.2  # m and share of the gap; a new track so near is the lost one
SEEN_PAST = 0.5  # s for which something beyond a lost target must show, to prove it gone
HOLD = 1.5  # m/s^2, the least braking for a lost target
WALKING, NEAR_MISS = 3.5, 0.2  # m/s below which a planned stop is relied on, if it leaves so many m


class Choice(NamedTuple):
    target: msgs.Lead | None
    need: float  # m/s^2, for the worst of the leads
    decel: float  # to command


class ForStack:
    def __init__(self) -> None:
        self._seen_past = 0.0  # s

    def choose(
        self,
        elapsed: float,
        speed: float,
        delay: float,
        path: ReferencePath,
        stop: float | None,
        objects: Sequence[Placed],
        leads: list[msgs.Lead],
        last: msgs.Lead | None,
    ) -> Choice:
        """A stop is planned `stop` metres ahead, and `last` was braked for a step ago."""
        past, self._seen_past = self._seen_past, 0.0
        if kept := last and self._kept(last, past, elapsed, speed, objects, leads):
            leads = [*leads, kept]
        if stop is not None and speed < WALKING and not last:
            comfort = speed * delay + speed**2 / (2 * path.settings.limits.decel) + NEAR_MISS
            leads = [lead for lead in leads if lead.gap < max(stop, comfort)]
        # A route's planner brakes for a place just short of what stands, and needs no more room.
        margins = (LAST_MARGIN if path.mapped and o.speed < WALKING else MARGIN for o in leads)
        needs = [needed_decel(speed, o, delay, m) for o, m in zip(leads, margins, strict=True)]
        if kept and kept in leads and kept.speed < WALKING and not path.mapped:
            # A map's boxes leave nothing out, but a sensor may have lost it.
            seen = any(each.source.sensors for each in objects if each.source.id == kept.id)
            needs[-1] = max(needs[-1], 0.0 if seen else HOLD)
        need = max(needs, default=0.0)
        if need <= (RELEASE if last else TRIGGER * path.settings.limits.decel):
            return Choice(None, need, 0.0)
        target = leads[needs.index(need)]
        reserve = CAMERA_RESERVE if target.camera and not target.radar else RESERVE
        return Choice(target, need, reserve * need + 0.3)

    def _kept(
        self,
        last: msgs.Lead,
        seen_past: float,
        elapsed: float,
        speed: float,
        objects: Sequence[Placed],
        others: Sequence[msgs.Lead],
    ) -> msgs.Lead | None:
        """Return the last target, if nothing else stands for it and it may still be in the way."""
        seen = [each for each in objects if each.source.sensors]
        if same := next((each for each in seen if each.source.id == last.id), None):
            listed = any(lead.id == last.id for lead in others)
            return same.as_lead() if same.clearance < 0 < same.gap and not listed else None
        gap = last.gap - (speed - last.speed) * elapsed
        near = SAME_PLACE + SAME_SHARE * gap
        beyond = any(each.clearance < 0 and each.gap > gap + near for each in seen)
        self._seen_past = (seen_past + elapsed) * beyond
        replaced = any(abs(lead.gap - gap) < near and lead.id != last.id for lead in others)
        if gap < 0 or replaced or self._seen_past > SEEN_PAST:
            return None
        braking = min(last.accel, 0.0) * elapsed
        its_speed = max(last.speed + braking, min(last.speed, 0.0))
        return dataclasses.replace(last, gap=gap, speed=its_speed, camera=False, radar=False)
