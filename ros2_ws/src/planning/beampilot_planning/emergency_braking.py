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
WALKING = 3.5  # m/s, below which a planned stop can be relied on


class EmergencyBraking:
    """Once it brakes for an object, only the sight of that object out of the way ends it early."""

    def __init__(self) -> None:
        self.warning = False
        self.decel = 0.0  # m/s^2 of emergency braking, or 0
        self.target: msgs.Lead | None = None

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
        if (last := self.target) is None or any(lead.id == last.id for lead in others):
            return None
        if seen := next((o for o in objects if o.source.id == last.id and o.source.sensors), None):
            in_the_way = seen.clearance < 0 and seen.gap > 0
            return seen.as_lead() if in_the_way else None
        gap = last.gap - (speed - last.speed) * elapsed
        near = SAME_PLACE + SAME_SHARE * gap
        if gap < 0 or any(abs(lead.gap - gap) < near for lead in others):
            return None
        braking = min(last.accel, 0.0) * elapsed
        its_speed = max(last.speed + braking, min(last.speed, 0.0))
        return dataclasses.replace(last, gap=gap, speed=its_speed, camera=False, radar=False)


def _about_to_hit(placed: Placed, speed: float, known: set[int]) -> bool:
    return (
        placed.clearance < -2 * placed.std - 0.3
        and 0 < placed.gap < IMMINENT * (speed - placed.speed)
        and abs(placed.side_speed) < ASKEW
        and placed.source.id not in known
    )
