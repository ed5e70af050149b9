"""The camera's lane as a reference path: which lane, how it runs, and how far it can be seen."""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.arrays import Floats
from beampilot_core.kinematics import curvature_of
from beampilot_planning.behaviour.lane_change import LaneChange
from beampilot_planning.behaviour.next_lanes import NextLanes
from beampilot_planning.bends import assess
from beampilot_planning.inputs import Inputs
from beampilot_planning.lane_estimator import MAX_STEP, LaneEstimator
from beampilot_planning.reference_path import ReferencePath
from beampilot_planning.road_tracker import DISTANCES
from beampilot_planning.sight import SightLimit

MARGIN = 0.15  # m
RUN_OUT = np.arange(4.0, 41.0, 4.0)  # m of straight road past the lane's end, for a radar's sake
RUN_OUT_STD = 0.02  # m for each of them
DRIVER_HOLDS, DRIVER_REACH = 1.2, 10.0  # s for which a driver holds the wheel; m at the least

_DISTANCES = np.concatenate([DISTANCES, DISTANCES[-1] + RUN_OUT])
_POINT = np.minimum(np.arange(len(_DISTANCES)), len(DISTANCES) - 1)
_BEYOND, _LEVEL = _DISTANCES - DISTANCES[_POINT], np.zeros(len(_DISTANCES))


class LaneReference:
    def __init__(self, info: msgs.VehicleInfo) -> None:
        self.lane, self._sight = LaneEstimator(), SightLimit()
        self.next_lanes, self.change = NextLanes(info), LaneChange(info.needs_nudge)
        self._model: msgs.ModelOutput | None = None  # the newest
        self._time = -math.inf

    def update(
        self,
        now: Inputs,
        model: msgs.ModelOutput | None,
        mount: msgs.CameraMount,
        spots: msgs.BlindSpots | None,
        offsets: Floats | None,
    ) -> ReferencePath:
        """Take in a picture, if one came. The last plan ran `offsets` left of the lane's centre."""
        lane, status, settings = self.lane, now.status, now.settings
        elapsed, self._time = now.time - self._time, now.time
        lane.advance(now.motion)
        if model:
            self._model = model
            lane.observe(
                model,
                mount,
                now.motion,
                steering=status.state != status.OFF,
                overridden=now.car.driver_steering or now.car.steering_paused,
                changing_lane=bool(self.change.move),
                use_lines=settings.use_lane_lines,
            )
        self.next_lanes.enter(lane.number)
        shift = 0.0
        if status.state == status.OFF:
            self.change.interrupt()
        elif status.state == status.ENGAGED:
            shift = self._change_lane(now, spots)
            lane.check_place(now.info, now.car, changing_lane=bool(self.change.move))
        if offsets is None or now.driver_steers or len(offsets) != len(DISTANCES):
            offsets, shift = self._driver_offsets(now.motion), 0.0
        dt, radar_range = elapsed if 0 <= elapsed <= MAX_STEP else 0.0, now.objects.radar_range
        self._sight.update(dt, lane, model, now.motion, settings.limits, radar_range, now.grip)

        road, aside = lane.road, offsets[_POINT] - shift
        ahead = (road.cos + 1j * road.sin)[_POINT]
        return ReferencePath(
            line=road,
            distances=_DISTANCES,
            points=(road.x + 1j * road.y)[_POINT] + ahead * (_BEYOND + 1j * aside),
            headings=road.heading[_POINT],
            heights=_LEVEL,
            std=road.std[_POINT] + RUN_OUT_STD * _BEYOND,
            aside=aside,
            lane_offset=aside,
            lane_width=lane.choice.width,
            bends=lambda speed, run: assess(
                road, lane.hidden_bends, speed, run, settings.limits, now.learned, self._sight.caps
            ),
            settings=settings,
            margin=MARGIN,
            honest_afar=bool(self._model and self._model.honest_afar),
            move=self.change.move,
        )

    def alerts(self, now: Inputs) -> list[msgs.Alert]:
        if now.status.state != now.status.ENGAGED:
            return []
        alerts = list(self.lane.monitor.alerts)
        if now.info.brake_gain and not self.change.state:  # whose own alert it would hide
            alerts += self._sight.alerts(now.time, now.motion.speed, now.status.set_speed)
        return alerts

    def _change_lane(self, now: Inputs, spots: msgs.BlindSpots | None) -> float:
        """Return how far to the left the lane to follow has just moved."""
        if (model := self._model) is None:
            return 0.0
        side, change, choice = now.car.blinker.side, self.change, self.lane.choice
        changing = change.state == msgs.Plan.CHANGING
        has_room = bool(side) and choice.has_room(model, side)
        free = self.next_lanes.judge(now.time, side, changing, now.motion, spots, model, has_room)
        max_accel = now.settings.limits.lateral_accel
        if shift := change.update(now.time, now.car, free, choice.width, max_accel):
            self.lane.shift(shift)
            self.next_lanes.enter(self.lane.number)
        return shift

    def _driver_offsets(self, motion: msgs.Motion) -> Floats:
        """Return where a driver is taking the car: round the present arc, then along the road."""
        held = np.minimum(DISTANCES, max(DRIVER_HOLDS * motion.speed, DRIVER_REACH))
        line = np.interp(held, DISTANCES, self.lane.road.y)
        offsets: Floats = curvature_of(motion) * held**2 / 2 - line
        return offsets
