"""Put the two planners' results together as a message."""

import dataclasses

import numpy as np

from beampilot_core import msgs
from beampilot_planning.lateral import LateralPlanner
from beampilot_planning.longitudinal import LongitudinalPlanner
from beampilot_planning.reference_path import ReferencePath


def make_plan(
    motion: msgs.Motion,
    path: ReferencePath,
    lateral: LateralPlanner,
    longitudinal: LongitudinalPlanner,
) -> msgs.Plan:
    line = path.line
    offsets = lateral.offsets if len(lateral.offsets) == len(line.x) else 0.0
    x, y = line.x - offsets * line.sin, line.y + offsets * line.cos
    points = np.array([x, y, path.heights[: len(x)], line.std], np.float32)[:, ::2].copy()
    return msgs.Plan(
        header=motion.header,
        path=msgs.Curve(points[0], points[1], points[2], points[3], 1.0),
        odometer=lateral.odometer,
        curvature=lateral.curvature,
        times=longitudinal.times,
        speed=longitudinal.speed,
        accel=longitudinal.accel,
        hold=longitudinal.hold,
        limits=dataclasses.replace(
            longitudinal.limits,
            lateral_accel=lateral.lateral_accel,
            lateral_jerk=lateral.lateral_jerk,
        ),
        gearbox=path.gearbox,
    )
