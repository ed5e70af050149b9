"""Decide whether to warn and whether to brake, whoever drives."""

import math
from collections.abc import Sequence

from beampilot_core import msgs
from beampilot_planning.behaviour.behaviour import Constraints
from beampilot_planning.behaviour.placing import Placed
from beampilot_planning.emergency.collision_course import threats
from beampilot_planning.emergency.for_driver import ForDriver
from beampilot_planning.emergency.for_stack import LAST_MARGIN, TRIGGER, ForStack
from beampilot_planning.inputs import Inputs
from beampilot_planning.kinematic_limits import braking_left, needed_decel
from beampilot_planning.reference_path import ReferencePath

PERIOD = 0.05  # s until the next check
# What the behaviour layer has missed, or a person has, is braked for at the last moment: at this
# share of emergency braking, which a wet road still allows.
LAST_MOMENT = 0.6
ON_ICE, EARLIEST = 0.7, 2.5  # of a slippery road's grip instead, but at least so many m/s^2
REMEMBERED, FORGETTING = 5.0, 2.0  # m/s^2 of another's braking at most, and m/s^3
HEAD_ON_TIME = 1.3  # s; until then an oncoming car may yet go back to its own side


class EmergencyBraking:
    def __init__(self) -> None:
        self.warning = False
        self.decel = 0.0  # m/s^2 of emergency braking, or 0
        self.target: msgs.Lead | None = None
        self._for_driver, self._for_stack = ForDriver(), ForStack()
        self._last_moment = False  # whether the target is one that this check found by itself
        self._braking: dict[int, float] = {}  # m/s^2 of late, by id

    def update(
        self,
        elapsed: float,
        now: Inputs,
        motion: msgs.Motion,
        objects: Sequence[Placed],
        decided: Constraints,
        path: ReferencePath,
    ) -> None:
        """This check adds whatever it finds itself to the behaviour layer's urgent leads."""
        leads, stop = decided.urgent, decided.stop
        by_driver = now.status.state == now.status.OFF or now.car.driver_accelerating
        limits, delay = path.settings.limits, now.info.pedal_lag
        # Braking that is already under way shortens the wait for it.
        delay *= 1 - min(max(-motion.accel, 0.0) / (TRIGGER * limits.decel), 1.0)
        kept = self.target if self._last_moment else None
        known = set() if by_driver else {lead.id for lead in leads}
        others = [each for each in objects if each.source.id not in known]
        self._note_braking(elapsed, others)
        kept_id = kept.id if kept else None
        found = threats(others, motion, now.info, path, now.driver_steers, kept_id, self._braking)
        needs = [_need(motion.speed, lead, delay + PERIOD) for lead in found]
        trigger = min(LAST_MOMENT * limits.emergency_decel, max(ON_ICE * now.grip, EARLIEST))
        urgent = [
            lead
            for lead, need in zip(found, needs, strict=True)
            if need > trigger or (kept and lead.id == kept.id)
        ]
        # The tyres have one budget, and a car that leaves its lane has only found another crash.
        most = max(braking_left(motion.speed * motion.yaw_rate, limits), limits.decel)
        self._for_driver.watch(elapsed, now)
        if by_driver:
            needs += [needed_decel(motion.speed, lead, delay) for lead in leads]
            self.target = self._for_driver.choose(elapsed, now, urgent, kept)
            self.decel, self._last_moment = most * bool(self.target), True
        else:
            self.target, need, decel = self._for_stack.choose(
                elapsed, motion.speed, delay, path, stop, objects, [*leads, *urgent], self.target
            )
            needs.append(need)
            self._last_moment = self.target in urgent
            self.decel = most if self._last_moment else min(decel, most)
        self.warning = self.decel > 0 or max(needs, default=0.0) > limits.decel

    def _note_braking(self, elapsed: float, objects: Sequence[Placed]) -> None:
        """A driver who lifts off the brake for a moment has still shown that they mean to stop."""
        before, faded = self._braking, FORGETTING * elapsed
        self._braking = {
            source.id: decel
            for source in (each.source for each in objects)
            for earlier in [min(before.get(source.id, 0.0), REMEMBERED) - faded]
            if (decel := max(-source.accel, earlier)) > 1.0
        }


def _need(speed: float, lead: msgs.Lead, delay: float) -> float:
    if lead.role == lead.ONCOMING:
        return math.inf if lead.time_to_conflict < HEAD_ON_TIME else 0.0
    return needed_decel(speed, lead, delay, LAST_MARGIN)
