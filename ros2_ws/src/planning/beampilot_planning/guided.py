"""Plan along the navigator's path, with the same two MPCs that follow the camera's lane."""

import dataclasses
import functools

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.kinematics import as_travelled, curvature_rate
from beampilot_core.numeric import ramp
from beampilot_core.stamps import seconds
from beampilot_planning import bends
from beampilot_planning.lateral import LateralPlanner
from beampilot_planning.lateral_mpc import LateralMpc
from beampilot_planning.longitudinal import LongitudinalPlanner
from beampilot_planning.plans import make_plan
from beampilot_planning.profiles import PlannerSettings
from beampilot_planning.road_tracker import DISTANCES

# A map has no noise to smooth away, so the car keeps closer to its line and its speeds.
LINE_JERK_SHARE, BRISKNESS = 1.0, 5.0
CORRIDOR = 1.2  # m by which the path's lane is taken to be wider than the car
AT_REST = 0.05  # m/s
TOWN_JERK = 2.15  # times the profile's, since a turning is over in a moment
JERK_SHARE, RATE_SHARE = 0.75, 0.85  # of the limit, and of the rack's speed; the rest corrects
ROUNDING = 0.25  # s either side, over which the car rounds off a step in the curvature
EVASION_JERK = 15.0  # m/s^3
# Junctions need a brisker start than motorways. ISO 15622 allows twice as much at town speeds.
TOWN_BOOST, TOWN_SPEEDS = 0.4, (20.0, 10.0)  # of the profile's acceleration; m/s for none and all

_NEIGHBOURS = np.array([[-1], [0], [1]])


@functools.lru_cache(32)  # settings work their limits out once
def _for_trip(settings: PlannerSettings, in_town: float, evading: bool) -> PlannerSettings:
    limits = settings.limits
    return dataclasses.replace(
        settings,
        max_accel=settings.max_accel or limits.accel * (1 + TOWN_BOOST * in_town),
        max_lateral_accel=max(limits.lateral_accel, settings.emergency_lateral_accel * evading),
        max_lateral_jerk=EVASION_JERK
        if evading
        else settings.max_lateral_jerk or TOWN_JERK * limits.lateral_jerk,
    )


class GuidedLine:
    """The guidance as it lies at the time of a later motion."""

    def __init__(self, guidance: msgs.Guidance, motion: msgs.Motion, rear_axle: float) -> None:
        age = seconds(motion.header.stamp) - seconds(guidance.header.stamp)
        self.run = motion.speed * age
        self.distances: Floats = guidance.distances - self.run
        self.curvature: Floats = guidance.curvature
        self.here = float(np.interp(0.0, self.distances, self.curvature))
        self._heading = guidance.heading + self.here * self.run - motion.yaw_rate * age
        self._left = guidance.offset + self.run * guidance.heading

        sign = -1.0 if guidance.gearbox.gear == msgs.Gearbox.REVERSE else 1.0
        self.follower = -sign * rear_axle
        steps = np.diff(self.distances, prepend=0.0)
        heading = self._heading + (self.curvature * steps).cumsum()
        self.cos: Floats = sign * np.cos(heading)
        self.sin: Floats = sign * np.sin(heading)
        self.x: Floats = (self.cos * steps).cumsum() - rear_axle
        self.y: Floats = (self.sin * steps).cumsum() + sign * self._left
        self.std: Floats = np.zeros(len(steps))

    def error(self, motion: msgs.Motion) -> tuple[float, float, float]:
        return self._left, self._heading, 0.0


class GuidedPlanner:
    def __init__(self, info: msgs.VehicleInfo, settings: PlannerSettings) -> None:
        self._info = info
        self._lateral = LateralPlanner(info, LateralMpc(LINE_JERK_SHARE))
        self._longitudinal = LongitudinalPlanner(info, settings, BRISKNESS)
        self._time = -np.inf

    def plan(
        self,
        guidance: msgs.Guidance,
        motion: msgs.Motion,
        status: msgs.DriveStatus,
        learned: msgs.LearnedValues,
        settings: PlannerSettings,
    ) -> msgs.Plan:
        lateral, longitudinal, gearbox = self._lateral, self._longitudinal, guidance.gearbox
        motion, time = as_travelled(motion, gearbox), seconds(motion.header.stamp)
        elapsed, self._time = time - self._time, time
        line = GuidedLine(guidance, motion, self._info.rear_axle)
        broken = not 0 <= elapsed < 1.0
        if status.state != status.ENGAGED or broken:
            longitudinal.follow_driver(motion)
            elapsed = 0.0
        if abs(motion.speed) < AT_REST:  # the wheels can be turned before moving off
            lateral.start_from(motion, line.here)
        elif status.state == status.OFF or broken:
            lateral.follow_driver(motion)
        settings = _for_trip(settings, round(ramp(motion.speed, *TOWN_SPEEDS), 1), guidance.evading)
        ahead = self._bends(line, guidance, abs(motion.speed), settings.limits)
        leads = [
            dataclasses.replace(
                lead, gap=lead.gap - line.run * (1 - lead.speed / max(motion.speed, 0.1))
            )
            for lead in guidance.leads
        ]
        solved = longitudinal.update(
            elapsed,
            motion,
            status.set_speed,
            lambda *_: ahead,
            leads,
            settings,
            guidance.stop - line.run,
        )
        reverse, width = gearbox.gear == gearbox.REVERSE, self._info.width + CORRIDOR
        speeds = longitudinal.speeds_ahead()
        solved &= lateral.update(line, None, motion, speeds, learned, width, settings, reverse)
        plan = make_plan(motion, line, lateral, longitudinal)
        plan.frame_stamp, plan.solved, plan.gearbox = guidance.header.stamp, solved, gearbox
        return plan

    def _bends(
        self, line: GuidedLine, guidance: msgs.Guidance, speed: float, limits: msgs.Limits
    ) -> bends.Bends:
        speeds, curvature = guidance.speed_limit, abs(line.curvature) * (not guidance.evading)
        if not guidance.evading:  # the steering must keep up with the path, and in comfort
            span = min(1 + int(speed * ROUNDING), len(speeds) // 3)
            steps = line.distances[2 * span :] - line.distances[: -2 * span]
            change = np.full(len(speeds), 1e-9)
            change[span:-span] += (
                abs(line.curvature[2 * span :] - line.curvature[: -2 * span]) / steps
            )
            speeds = np.minimum(speeds, np.cbrt(JERK_SHARE * limits.lateral_jerk / change))
            speeds = np.minimum(
                speeds, np.maximum(RATE_SHARE * curvature_rate(self._info) / change, 1.0)
            )
        # The speed planner's steps are longer than the path's, so each takes the worst within it.
        near = (line.distances.searchsorted(DISTANCES) + _NEIGHBOURS).clip(0, len(speeds) - 1)
        return bends.known(curvature[near].max(axis=0), speeds[near].min(axis=0), limits)
