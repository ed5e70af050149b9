"""Forward collision warning (FCW) and automatic emergency braking (AEB), from kinematics alone."""

import dataclasses
import math
from collections.abc import Sequence

from beampilot_core import msgs
from beampilot_core.kinematics import accel_per_angle
from beampilot_planning.behaviour.placing import Placed
from beampilot_planning.collision_course import threats
from beampilot_planning.inputs import Inputs
from beampilot_planning.kinematic_limits import MARGIN, braking_left, needed_decel
from beampilot_planning.reference_path import ReferencePath

PERIOD = 0.05  # s until the next check
TRIGGER = 1.15  # times the comfort limit; the MPC has had its chance by then
# Braking is this much harder than needed, because brakes take time to bite. A camera may also read
# the gap too long, and a wet road has no grip left to make that up later.
RESERVE, CAMERA_RESERVE = 1.15, 1.4
RELEASE = 1.0  # m/s^2 needed, below which the emergency is over
# What the behaviour layer has missed, or a person has, is braked for at the last moment: at this
# share of emergency braking, which a wet road still allows, so as to stop this many m short.
LAST_MOMENT, LAST_MARGIN = 0.6, 0.8
ON_ICE, EARLIEST = 0.7, 2.5  # of a slippery road's grip instead, but at least so many m/s^2
HEAD_ON_TIME = 1.3  # s; until then an oncoming car may yet go back to its own side
CREEPING = 0.5  # m/s, below which a person needs no help
REST_TIME = 2.0  # s for which the car is then held, and for as long as the accelerator is
SWERVE, OVERRIDE_TIME = 8.0, 1.5  # m/s^3 sideways; s for which that or a kick-down has its way
SAME_PLACE, SAME_SHARE = 4.0, 0.2  # m and share of the gap; a new track so near is the lost one
SEEN_PAST = 0.5  # s for which something beyond a lost target must show, to prove it gone
HOLD = 1.5  # m/s^2, the least braking for a lost target
WALKING = 3.5  # m/s, below which a planned stop can be relied on


class EmergencyBraking:
    """Once it brakes for an object, losing sight of that object does not end it.

    The car then stops and stays, until the way is seen to be clear or the driver takes over. While
    a person drives, it brakes only at the last moment, and yields to a kick-down or a swerve.
    """

    def __init__(self) -> None:
        self.warning = False
        self.decel = 0.0  # m/s^2 of emergency braking, or 0
        self.target: msgs.Lead | None = None
        self._seen_past = self._yielding = self._angle = 0.0  # s, s, rad
        self._rested = 0.0  # s since it stopped the car for a person
        self._last_moment = False  # whether the target is one that this check found by itself

    def update(
        self,
        elapsed: float,
        now: Inputs,
        motion: msgs.Motion,
        objects: Sequence[Placed],
        leads: Sequence[msgs.Lead],
        path: ReferencePath,
    ) -> None:
        """`leads` are the behaviour layer's. This check adds whatever it finds itself."""
        by_driver = now.status.state == now.status.OFF or now.car.driver_accelerating
        limits, delay = path.settings.limits, now.info.pedal_lag
        # Braking that is already under way shortens the wait for it.
        delay *= 1 - min(max(-motion.accel, 0.0) / (TRIGGER * limits.decel), 1.0)
        kept = self.target.id if self.target and self._last_moment else None
        known = set() if by_driver else {lead.id for lead in leads}
        others = [each for each in objects if each.source.id not in known]
        found = threats(others, motion, now.info, path, now.driver_steers, kept)
        needs = [_need(motion.speed, lead, delay + PERIOD) for lead in found]
        trigger = min(LAST_MOMENT * limits.emergency_decel, max(ON_ICE * now.grip, EARLIEST))
        urgent = [
            lead
            for lead, need in zip(found, needs, strict=True)
            if lead.id == kept or need > trigger
        ]
        overridden = self._overridden(elapsed, now)
        # The tyres have one budget, and a car that leaves its lane has only found another crash.
        most = max(braking_left(motion.speed * motion.yaw_rate, limits), limits.decel)
        if by_driver:  # who can see what the sensors have lost
            needs += [needed_decel(motion.speed, lead, delay) for lead in leads]
            if overridden or now.car.gearbox.gear == msgs.Gearbox.REVERSE:
                self.target = None
            elif motion.speed > CREEPING:
                self.target, self._rested = min(urgent, key=lambda o: o.gap, default=None), 0.0
            else:
                self._rested += elapsed
                held = self._rested < REST_TIME or now.car.driver_accelerating
                self.target = self.target if held and kept else None
            self.decel, self._last_moment = most * bool(self.target), True
        else:
            needs.append(self._brake_for([*leads, *urgent], elapsed, motion, objects, path, delay))
            self._last_moment = self.target in urgent
            self.decel = most if self._last_moment else min(self.decel, most)
        self.warning = self.decel > 0 or max(needs, default=0.0) > limits.decel

    def _overridden(self, elapsed: float, now: Inputs) -> bool:
        """Return whether the driver has chosen another way out: a kick-down, or a swerve."""
        angle, self._angle = self._angle, now.car.steering_angle
        per_angle = accel_per_angle(now.info, now.motion.speed)
        swerving = elapsed and abs(self._angle - angle) * per_angle > SWERVE * elapsed
        self._yielding -= elapsed
        if now.car.kick_down or (swerving and now.driver_steers):
            self._yielding = OVERRIDE_TIME
        return self._yielding > 0

    def _brake_for(
        self,
        targets: list[msgs.Lead],
        elapsed: float,
        motion: msgs.Motion,
        objects: Sequence[Placed],
        path: ReferencePath,
        delay: float,
    ) -> float:
        """Choose the target while the stack drives, and return the braking that it needs."""
        stop, limits = path.stop, path.settings.limits
        if kept := self._kept(elapsed, motion.speed, objects, targets):
            targets.append(kept)
        if stop is not None and motion.speed < WALKING:
            targets = [lead for lead in targets if lead.gap < stop]
        # A route's planner brakes for a place just short of what stands, and needs no more room.
        needs = [
            needed_decel(
                motion.speed, lead, delay, LAST_MARGIN if path.mapped and not lead.speed else MARGIN
            )
            for lead in targets
        ]
        if not path.mapped:  # whose boxes leave nothing out
            seen = {each.source.id for each in objects if each.source.sensors}
            for index, lead in enumerate(targets):
                if lead is kept and lead.id not in seen and lead.speed < WALKING:
                    needs[index] = max(needs[index], HOLD)
        needed = max(needs, default=0.0)
        braking = needed > (RELEASE if self.decel else TRIGGER * limits.decel)
        self.target = targets[needs.index(needed)] if braking else None
        unranged = self.target and self.target.camera and not self.target.radar
        reserve = CAMERA_RESERVE if unranged else RESERVE
        self.decel = reserve * needed + 0.3 if braking else 0.0
        return needed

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


def _need(speed: float, lead: msgs.Lead, delay: float) -> float:
    if lead.role == lead.ONCOMING:
        return math.inf if lead.time_to_conflict < HEAD_ON_TIME else 0.0
    return needed_decel(speed, lead, delay, LAST_MARGIN)
