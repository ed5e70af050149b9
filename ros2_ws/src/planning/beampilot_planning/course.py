"""Stay on a plan that is no longer being renewed."""

import dataclasses

from beampilot_core import msgs
from beampilot_core.kinematics import MIN_PLANNING_SPEED
from beampilot_core.numeric import value_at
from beampilot_core.stamps import seconds

RENEWAL = 0.1  # s, by when a working planner has seen the error for itself
STIFFNESS, DAMPING = 0.5, 1.3  # m/s^2 for each m, and for each m/s, beside the plan


class Course:
    """Dead-reckons the car against the plan, since errors of curvature alone would add up."""

    def __init__(self) -> None:
        self._plan: msgs.Plan | None = None
        self._motion = msgs.Motion()
        self._heading = self._offset = 0.0  # left of the plan

    def trimmed(self, plan: msgs.Plan, motion: msgs.Motion) -> msgs.Plan:
        """Return the plan, bent back toward where it meant the car to be."""
        last, self._motion = self._motion, motion
        if plan is not self._plan:
            self._plan, self._heading, self._offset = plan, 0.0, 0.0
            return plan
        run = motion.odometer - last.odometer
        planned = value_at(motion.odometer - run / 2, plan.odometer, plan.curvature)
        self._heading += motion.yaw - last.yaw - planned * run
        self._offset += self._heading * run
        if seconds(motion.header.stamp) - seconds(plan.header.stamp) < RENEWAL:
            return plan
        speed = max(motion.speed, MIN_PLANNING_SPEED)
        trim = (STIFFNESS * self._offset + DAMPING * speed * self._heading) / speed**2
        return dataclasses.replace(plan, curvature=plan.curvature - trim)
