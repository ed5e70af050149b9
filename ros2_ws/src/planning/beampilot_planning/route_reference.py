"""A trip's route, as the navigator's guidance gives it, as a reference path."""

import cmath
import dataclasses
import functools
import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.boxes import PASSING_MARGIN
from beampilot_core.kinematics import as_travelled, curvature_rate, seen_later
from beampilot_core.numeric import ramp
from beampilot_core.stamps import seconds
from beampilot_planning import bends
from beampilot_planning.profiles import PlannerSettings
from beampilot_planning.reference_path import ReferencePath
from beampilot_planning.road_tracker import DISTANCES

MANOEUVRING_MARGIN = 0.05  # m
CORRIDOR = 1.2  # m by which the path's lane is taken to be wider than the car, at most
REJOINING = 12.0  # m in which the car gets back to the line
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


class RouteLine:
    """The guidance as it lies at the time of a later motion."""

    def __init__(self, guidance: msgs.Guidance, motion: msgs.Motion, rear_axle: float) -> None:
        age = seconds(motion.header.stamp) - seconds(guidance.header.stamp)
        self.x, self.y = seen_later(guidance.x, guidance.y, age, motion)
        self.headings: Floats = guidance.headings - motion.yaw_rate * age
        self.cos: Floats = np.cos(self.headings)
        self.sin: Floats = np.sin(self.headings)
        self.std: Floats = np.zeros(len(self.x))
        self.follower = rear_axle if guidance.gearbox.gear == msgs.Gearbox.REVERSE else -rear_axle

        self.run = as_travelled(motion, guidance.gearbox).speed * age
        self.distances: Floats = guidance.distances - self.run
        self.curvature: Floats = guidance.curvature
        here = float(np.interp(0.0, self.distances, self.curvature))
        self._heading = guidance.heading + here * self.run - motion.yaw_rate * age
        self._left = guidance.offset + self.run * guidance.heading

    def error(self, motion: msgs.Motion) -> tuple[float, float, float]:
        return self._left, self._heading, 0.0


def carried_on(
    guidance: msgs.Guidance, then: msgs.Motion, now: msgs.Motion, rear_axle: float
) -> msgs.Guidance:
    """Return forward guidance that came at `then`, dead-reckoned to `now`."""
    line, turned = RouteLine(guidance, then, rear_axle), now.yaw - then.yaw
    moved = complex(now.x - then.x, now.y - then.y) * cmath.rect(1.0, -then.yaw)
    points = (line.x + 1j * line.y - moved) * cmath.rect(1.0, -turned)
    run, headings = line.run + now.odometer - then.odometer, line.headings - turned
    distances = guidance.distances - run
    heading = float(np.interp(0.0, distances, headings))
    here = complex(np.interp(0.0, distances, points)) - line.follower
    return dataclasses.replace(
        guidance,
        header=now.header,
        distances=distances,
        x=points.real,
        y=points.imag,
        headings=headings.astype(float),
        heading=heading,
        offset=(here * cmath.rect(1.0, -heading)).imag,
        stop=guidance.stop - run,
        judged_from=guidance.judged_from - run,
    )


def is_whole(guidance: msgs.Guidance) -> bool:
    """Return whether it is of no trip, or has every array of its path."""
    g = guidance
    arrays = (g.curvature, g.speed_limit, g.x, g.y, g.z, g.headings, g.lane_offset, g.junction)
    alike = all(len(array) == len(g.distances) > 2 for array in arrays)
    return not g.trip or (alike and len(g.judged) == len(g.judged_from))


def route_reference(
    guidance: msgs.Guidance,
    motion: msgs.Motion,
    info: msgs.VehicleInfo,
    settings: PlannerSettings,
    aim: float,
) -> ReferencePath:
    """The steering aims for `aim` metres left of the route."""
    line, speed = RouteLine(guidance, motion, info.rear_axle), abs(motion.speed)
    settings = _for_trip(settings, round(ramp(speed, *TOWN_SPEEDS), 1), guidance.evading)
    ahead = _bends(line, guidance, speed, info, settings.limits)
    meets = (guidance.judged_from - line.run).tolist()
    # The car may be beside the line, and what counts for objects is where it really goes.
    left, heading, _ = line.error(motion)
    astray = (1 - line.distances / REJOINING).clip(0.0, 1.0)
    aside = aim - (aim + left) * astray
    return ReferencePath(
        line=line,
        distances=line.distances,
        points=line.x + 1j * line.y - aside * (line.sin - 1j * line.cos),
        headings=line.headings - heading * astray,
        heights=guidance.z,
        std=line.std,
        aside=aside,
        lane_offset=guidance.lane_offset + aim * (1 - astray),
        lane_width=min(info.width + CORRIDOR, guidance.lane_width or math.inf),
        bends=lambda *_: ahead,
        settings=settings,
        margin=MANOEUVRING_MARGIN if guidance.manoeuvring else PASSING_MARGIN,
        mapped=True,
        stop=guidance.stop - line.run,
        gearbox=guidance.gearbox,
        junction=guidance.junction,
        judged=dict(zip(guidance.judged.tolist(), meets, strict=True)),
        manoeuvring=guidance.manoeuvring,
    )


def _bends(
    line: RouteLine,
    guidance: msgs.Guidance,
    speed: float,
    info: msgs.VehicleInfo,
    limits: msgs.Limits,
) -> bends.Bends:
    speeds, curvature = guidance.speed_limit, abs(line.curvature) * (not guidance.evading)
    if not guidance.evading:  # the steering must keep up with the path, and in comfort
        span = min(1 + int(speed * ROUNDING), len(speeds) // 3)
        steps = line.distances[2 * span :] - line.distances[: -2 * span]
        change = np.full(len(speeds), 1e-9)
        change[span:-span] += abs(line.curvature[2 * span :] - line.curvature[: -2 * span]) / steps
        speeds = np.minimum(speeds, np.cbrt(JERK_SHARE * limits.lateral_jerk / change))
        speeds = np.minimum(speeds, np.maximum(RATE_SHARE * curvature_rate(info) / change, 1.0))
    # The speed planner's steps are longer than the path's, so each takes the worst within it.
    near = (line.distances.searchsorted(DISTANCES) + _NEIGHBOURS).clip(0, len(speeds) - 1)
    return bends.known(curvature[near].max(axis=0), speeds[near].min(axis=0), limits)
