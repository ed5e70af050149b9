"""The camera's lane as a reference path."""

import functools

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.kinematics import curvature_of
from beampilot_planning.bends import assess
from beampilot_planning.lane_estimator import LaneEstimator
from beampilot_planning.profiles import PlannerSettings
from beampilot_planning.reference_path import ReferencePath
from beampilot_planning.road_tracker import DISTANCES, RoadTracker

MARGIN = 0.15  # m
RUN_OUT = np.arange(4.0, 41.0, 4.0)  # m of straight road past the lane's end, for a radar's sake
RUN_OUT_STD = 0.02  # m for each of them
DRIVER_HOLDS, DRIVER_REACH = 1.2, 10.0  # s for which a driver holds the wheel still, and m at least

_DISTANCES = np.concatenate([DISTANCES, DISTANCES[-1] + RUN_OUT])
_POINT = np.minimum(np.arange(len(_DISTANCES)), len(DISTANCES) - 1)
_BEYOND, _LEVEL = _DISTANCES - DISTANCES[_POINT], np.zeros(len(_DISTANCES))


def lane_reference(
    lane: LaneEstimator, offsets: Floats, learned: msgs.LearnedValues, settings: PlannerSettings
) -> ReferencePath:
    """The car is going to run `offsets` left of the lane's centre."""
    road, aside = lane.road, offsets[_POINT]
    ahead = (road.cos + 1j * road.sin)[_POINT]
    points = (road.x + 1j * road.y)[_POINT] + ahead * (_BEYOND + 1j * aside)
    return ReferencePath(
        line=road,
        distances=_DISTANCES,
        points=points,
        headings=road.heading[_POINT],
        heights=_LEVEL,
        std=road.std[_POINT] + RUN_OUT_STD * _BEYOND,
        lane_offset=aside,
        lane_width=lane.choice.width,
        bends=functools.partial(assess, road, limits=settings.limits, learned=learned),
        settings=settings,
        margin=MARGIN,
    )


def driver_offsets(road: RoadTracker, motion: msgs.Motion) -> Floats:
    """Return where a driver is taking the car: on round the present arc, then along the road."""
    held = np.minimum(DISTANCES, max(DRIVER_HOLDS * motion.speed, DRIVER_REACH))
    offsets: Floats = curvature_of(motion) * held**2 / 2 - np.interp(held, DISTANCES, road.y)
    return offsets
