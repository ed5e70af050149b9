"""Forward collision warning (FCW) and automatic emergency braking (AEB), from kinematics alone."""

import dataclasses
from collections.abc import Sequence

from beampilot_core import msgs
from beampilot_planning.behaviour.placing import Placed
from beampilot_planning.kinematic_limits import braking_left, needed_decel
from beampilot_planning.reference_path import ReferencePath

TRIGGER = 1.15  # times the comfort limit; the MPC has had its chance by then
# Braking is this much harder than needed, because brakes take time to bite. A camera may also read
# the gap too long, and a wet road has no grip left to make that up later.
RESERVE, CAMERA_RESERVE = 1.15, 1.4
RELEASE = 1.0  # m/s^2 needed, below which the emergency is over
IMMINENT = 1.5  # s to contact, within which this check does not wait for the behaviour layer
ASKEW = 0.5  # m/s across the path; what goes faster may be gone when we get there
SAME_PLACE, SAME_SHARE = 4.0, 0.2  # m and share of the gap; a new track so near is the lost one
SEEN_PAST = 0.5  # s for which something beyond a lost target must show, to prove it gone
HOLD = 1.5  # m/s^2, the least braking for a lost target
WALKING = 3.5  # m/s, below which a planned stop can be relied on


class EmergencyBraking:
    """Once it brakes for an object, losing sight of that object does not end it.

    The car then stops and stays, until the way is seen to be clear or the driver takes over.
    """

    def __init__(self) -> None:
        self.warning = False
        self.decel = 0.0  # m/s^2 of emergency braking, or 0
        self.target: msgs.Lead | None = None
        self._seen_past = 0.0  # s

    def let_go(self) -> None:
        """The driver has taken over, and can see what the sensors have lost."""
        self.target = None

    def update(
        self,
        elapsed: float,
        motion: msgs.Motion,
        objects: Sequence[Placed],
        leads: Sequence[msgs.Lead],
        path: ReferencePath,
        delay: float,
    ) -> None:
        """`leads` are the behaviour layer's. This check adds whatever it finds itself."""
        stop, limits = path.stop, path.settings.limits
        known = {lead.id for lead in leads}
        targets = [*leads, *(o.as_lead() for o in objects if _about_to_hit(o, motion.speed, known))]
        if kept := self._kept(elapsed, motion.speed, objects, targets):
            targets.append(kept)
        if stop is not None and motion.speed < WALKING:
            targets = [lead for lead in targets if lead.gap < stop]
        # Braking that is already under way shortens the wait for it.
        delay *= 1 - min(max(-motion.accel, 0.0) / (TRIGGER * limits.decel), 1.0)
        needs = [needed_decel(motion.speed, lead, delay) for lead in targets]
        if not path.mapped:  # whose boxes leave nothing out
            seen = {each.source.id for each in objects if each.source.sensors}
            for index, lead in enumerate(targets):
                if lead is kept and lead.id not in seen and lead.speed < WALKING:
                    needs[index] = max(needs[index], HOLD)
        needed = max(needs, default=0.0)
        braking = needed > (RELEASE if self.decel else TRIGGER * limits.decel)
        self.target = targets[needs.index(needed)] if braking else None
        # The tyres have one budget, and a car that leaves its lane has only found another crash.
        most = max(braking_left(motion.speed * motion.yaw_rate, limits), limits.decel)
        unranged = self.target and self.target.camera and not self.target.radar
        reserve = CAMERA_RESERVE if unranged else RESERVE
        self.decel = min(reserve * needed + 0.3, most) if braking else 0.0
        self.warning = braking or needed > limits.decel

    def _kept(
        self, elapsed: float, speed: float, objects: Sequence[Placed], others: Sequence[msgs.Lead]
    ) -> msgs.Lead | None:
        """Return the last target, if nothing else stands for it and it may still be in the way."""
        past, self._seen_past = self._seen_past, 0.0
        if (last := self.target) is None:
            return None
        seen = [each for each in objects if each.source.sensors]
        if same := next((each for each in seen if each.source.id == last.id), None):
            listed = any(lead.id == last.id for lead in others)
            return same.as_lead() if same.clearance < 0 < same.gap and not listed else None
        gap = last.gap - (speed - last.speed) * elapsed
        near = SAME_PLACE + SAME_SHARE * gap
        beyond = any(each.clearance < 0 and each.gap > gap + near for each in seen)
        self._seen_past = (past + elapsed) * beyond
        replaced = any(abs(lead.gap - gap) < near and lead.id != last.id for lead in others)
        if gap < 0 or replaced or self._seen_past > SEEN_PAST:
            return None
        braking = min(last.accel, 0.0) * elapsed
        its_speed = max(last.speed + braking, min(last.speed, 0.0))
        return dataclasses.replace(last, gap=gap, speed=its_speed, camera=False, radar=False)


def _about_to_hit(placed: Placed, speed: float, known: set[int]) -> bool:
    return (
        placed.clearance < -2 * placed.std - 0.3
        and 0 < placed.gap < IMMINENT * (speed - placed.speed)
        and abs(placed.side_speed) < ASKEW
        and (placed.called_lead or not placed.source.scale_std)
        and placed.source.id not in known
    )
