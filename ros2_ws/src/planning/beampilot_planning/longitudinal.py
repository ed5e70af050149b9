"""Plan the speed: cruise, bends, following, stop and go."""

import dataclasses
import functools
import math
from collections.abc import Sequence

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.numeric import clamp
from beampilot_planning import stopping
from beampilot_planning.behaviour.behaviour import Constraints
from beampilot_planning.bends import EASY_SHARE, Bends, place
from beampilot_planning.kinematic_limits import MARGIN, as_met
from beampilot_planning.longitudinal_mpc import MAX_JERK, TIMES, Demands, LongitudinalMpc
from beampilot_planning.profiles import PlannerSettings
from beampilot_planning.reference_path import ReferencePath

GRIP_SHARE = 1.3  # the budget for both ways at once, over the larger of the two limits
GAP_CLOSING_TIME = 4.0  # s; a gap that is too long by this many metres is worth 1 m/s
LEAD_ACCEL_TIME = 2.0  # s for which a lead's acceleration is expected to last
CRAWL = 0.4  # m/s; slower than this, the car stops instead
MOVING_OFF = 0.15  # m/s, clear of the noise in a lead's speed
RESTART_GAP = 1.5  # m that a lead must draw away before we follow
MODEL_GOES = 0.1  # m/s^2; a model that wants less at a crawl means to stand. Twice it moves off
CATCH_UP = 1.07  # of the braking that the road asks for
BRAKING = 1.5  # m/s^2 of a lead's, clear of the noise
FAR = 1e4  # m
MAPPED_BRISKNESS = 5.0  # a map has no noise to smooth away, so the car keeps closer to its speeds

_FUTURE = TIMES[1:]
_STEPS = np.diff(TIMES)


class LongitudinalPlanner:
    """`speed` and `accel` at `times` after the last update are the plan."""

    def __init__(self, info: msgs.VehicleInfo) -> None:
        self._lag, self._make_mpc = info.pedal_lag, functools.lru_cache(2)(LongitudinalMpc)
        self.times, self.speed, self.accel = np.zeros((3, 2))
        self.hold = False
        self.limits = PlannerSettings().limits  # as they stand for this plan

    def follow_driver(self, motion: msgs.Motion) -> None:
        self.accel = np.full(len(self.times), motion.accel)
        self.hold = False

    def speeds_ahead(self) -> tuple[Floats, Floats]:
        """Return distances ahead, and the speed that is planned at each."""
        runs = (self.speed[1:] + self.speed[:-1]) / 2 * (self.times[1:] - self.times[:-1])
        return runs.cumsum(), self.speed[1:]

    def update(
        self,
        elapsed: float,
        motion: msgs.Motion,
        set_speed: float,
        path: ReferencePath,
        constraints: Constraints,
        emergency_decel: float,
        wanted: float | None,
    ) -> bool:
        """Replan, and return whether the solver succeeded.

        `emergency_decel` overrides the plan, unless it is 0. `wanted` is a model's acceleration,
        which is taken wherever it is the lower.
        """
        lag, limits, settings = self._lag, path.settings.limits, path.settings.filled
        mpc = self._make_mpc(settings.follow_time, MAPPED_BRISKNESS if path.mapped else 1.0)
        leads, stop = [as_met(lead, motion.speed) for lead in constraints.follow], constraints.stop
        # The pedals are committed for the length of their lag, so planning starts after it.
        present, accel = np.interp((elapsed, elapsed + lag), self.times, self.accel).tolist()
        accel = 0.0 if self.hold else clamp(accel, -self.limits.decel, limits.accel)
        speed = max(motion.speed + (present + accel) / 2 * lag, 0.0)
        travelled = (motion.speed + speed) / 2 * lag
        bends = path.bends(speed, travelled)
        # Hard braking for a bend is let off gradually, and the limit follows it.
        self.limits = dataclasses.replace(limits, decel=max(bends.decel, -accel))
        demands = _demands(speed, travelled, lag, set_speed, bends, leads, settings)
        solution = mpc.solve(speed, accel, demands)
        if solution is None and not emergency_decel:
            self.times = self.times - elapsed
            return False

        self.times = np.concatenate([[0.0], lag + TIMES])
        if solution is None or emergency_decel:
            planned = 0.0 if solution is None else float(solution[1][1])
            self.accel = np.full(len(self.times), min(-emergency_decel, planned))
            self.speed = np.maximum(motion.speed + self.accel * self.times, 0.0)
        else:
            self.speed = np.concatenate([[motion.speed], solution[0]])
            self.accel = np.concatenate([[present], solution[1]])
        held, self.hold = (
            self.hold,
            self._should_hold(motion.speed, set_speed, leads, settings.min_gap),
        )
        if stop is not None:
            self.hold |= stopping.reached(stop, motion.speed, held)
            self._cap_accel(stopping.accel(stop - travelled, speed, accel, elapsed, limits))
        # The MPC would trade some of a late bend's braking for comfort.
        most = min(constraints.max_accel, -bends.overdue or math.inf)
        if most < limits.accel:
            self._cap_accel(max(most, accel - MAX_JERK * elapsed))
        if wanted is not None:
            self.hold |= (held or motion.speed < CRAWL) and wanted < MODEL_GOES * (2 if held else 1)
            self._cap_accel(max(wanted, -limits.decel, accel - MAX_JERK * elapsed))
        if self.hold:
            self.speed, self.accel = np.zeros_like(self.times), np.minimum(self.accel, 0.0)
        return solution is not None

    def _cap_accel(self, accel: float) -> None:
        """Cap the plan's acceleration from the moment that the pedals can answer."""
        if accel < self.accel[2]:
            self.accel = np.concatenate([self.accel[:1], np.full(len(TIMES), accel)])
            self.speed[1:] = np.minimum(
                self.speed[1:], np.maximum(self.speed[1] + accel * TIMES, 0.0)
            )
            self.limits = dataclasses.replace(self.limits, decel=max(self.limits.decel, -accel))

    def _should_hold(
        self, speed: float, set_speed: float, leads: Sequence[msgs.Lead], min_gap: float
    ) -> bool:
        if speed > CRAWL and not self.hold:
            return False
        # Once at rest it takes more to move off than it took to stop, so the car does not inch.
        near = min_gap + RESTART_GAP * (2 if self.hold else 1)
        still = MOVING_OFF if self.hold else MOVING_OFF / 3
        return set_speed < CRAWL or any(lead.speed < still and lead.gap < near for lead in leads)


def _demands(
    speed: float,
    travelled: float,
    lag: float,
    set_speed: float,
    bends: Bends,
    leads: Sequence[msgs.Lead],
    settings: PlannerSettings,
) -> Demands:
    """Roll a simple driver forward, to find the speed to aim for and where each node will be."""
    easy = EASY_SHARE * settings.max_decel
    lead_position, lead_speed = _nearest_lead(leads, lag + _FUTURE)
    lead_position -= travelled

    aims, places, position, aim = [], [], 0.0, speed
    for dt, ahead, its_speed in zip(
        _STEPS.tolist(), lead_position.tolist(), lead_speed.tolist(), strict=True
    ):
        reached = position + aim * dt
        here = place(travelled + reached)
        spare = max(ahead - reached - settings.min_gap - settings.follow_time * its_speed, 0.0)
        following = its_speed + min(spare / GAP_CLOSING_TIME, math.sqrt(2 * easy * spare))
        wanted = min(set_speed, following)
        wanted = clamp(wanted, aim - easy * dt, aim + settings.max_accel * dt)
        wanted = min(wanted, max(bends.easy_speeds[here], aim - bends.easy_decel * dt))
        wanted = min(wanted, max(bends.safe_speed, aim - bends.safe_decel * dt))
        position, aim = position + (aim + wanted) / 2 * dt, wanted
        aims.append(aim)
        places.append(here)

    # Cornering has first call on the grip, but never leaves the brakes with nothing.
    aimed, there = np.array(aims), bends.curvature[places]
    cornering = np.minimum(aimed**2 * there, settings.max_lateral_accel)
    grip = GRIP_SHARE * max(settings.max_lateral_accel, bends.decel)
    left = np.sqrt(grip**2 - cornering**2)
    # Speeding up only spends the grip that the lateral limit leaves over.
    unused = np.sqrt(1 - (cornering / settings.max_lateral_accel) ** 2)
    # The nodes share one slack, so a cap that no braking could meet would loosen all the others.
    slowing = bends.safe_decel
    reachable = speed - slowing * np.maximum(_FUTURE - slowing / (2 * MAX_JERK), 0.0)
    # With no lead to answer for, the MPC may not make up for its jerk limit by braking harder.
    pressed = any(_presses(lead, speed, settings) for lead in leads)
    most = bends.decel if pressed else min(slowing * CATCH_UP, bends.decel)
    return Demands(
        speed=aimed,
        speed_cap=np.maximum(bends.caps[places], reachable),
        gap_end=lead_position - settings.min_gap,
        room_end=lead_position - min(settings.min_gap, MARGIN + 0.5),
        lowest_accel=-np.minimum(most, left),
        highest_accel=settings.max_accel * unused,
    )


def _presses(lead: msgs.Lead, speed: float, settings: PlannerSettings) -> bool:
    """Return whether gentle braking might not keep even half of the time gap."""
    spare = lead.gap - settings.min_gap - settings.follow_time / 2 * lead.speed
    return lead.accel < -BRAKING or max(speed - lead.speed, 0.0) ** 2 > spare


def _nearest_lead(leads: Sequence[msgs.Lead], times: Floats) -> tuple[Floats, Floats]:
    """Return the distance to the rear of the nearest lead at each time, and its speed."""
    nearest: Floats = np.full(len(times), FAR)
    its_speed: Floats = np.zeros(len(times))
    steps = np.concatenate([times[:1], _STEPS[1:]])
    for lead in leads:
        # Hard braking usually goes on to a stop, so it is expected to last longer.
        lasting = LEAD_ACCEL_TIME * max(1.0, -lead.accel)
        speeds = np.maximum(lead.speed + lead.accel * lasting * -np.expm1(-times / lasting), 0.0)
        before = np.concatenate([[max(lead.speed, 0.0)], speeds[:-1]])
        positions = lead.gap + ((speeds + before) / 2 * steps).cumsum()
        its_speed = np.where(positions < nearest, speeds, its_speed)
        nearest = np.minimum(positions, nearest)
    return nearest, its_speed
