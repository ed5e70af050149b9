"""Estimate our lane from the model's pictures and the car's own motion."""

import math

import numpy as np

from beampilot_core import msgs
from beampilot_core.kinematics import seen_later
from beampilot_core.stamps import seconds
from beampilot_planning.hidden_bends import HiddenBends, hilliness
from beampilot_planning.lane_choice import LaneChoice, Sighting
from beampilot_planning.lane_monitor import MISSES, LaneMonitor
from beampilot_planning.model_plan import as_road
from beampilot_planning.road_tracker import DISTANCES, NEAR, OFFSET, SIGHTED, RoadTracker

MAX_STEP = 1.0  # s; after a longer break the remembered road is worthless
MIN_TRUST = 0.2  # a picture that is trusted less is not used
MAX_SURPRISE = 1.2  # m; a near line that jumps further is not the same road
DISTRUST = 5.0  # m of uncertainty for each metre by which a picture contradicts the last ones
UNPAINTED = 1.5  # spreads by which a line that is not painted may be nearer than it seems
PLACED = 1.5  # m; where the line is less sure, a thing cannot be placed in or out of our lane
# m of error that a model may not own to, where a sharp dip or crest lies ahead.
_HILL_STD = (DISTANCES / 70.0) ** 3


class LaneEstimator:
    """`road` is the lane's centre line, and `choice` holds its width and the trust in it.

    `monitor` adds up the doubt about both, for as long as the stack steers.
    """

    def __init__(self) -> None:
        self.choice, self.road, self.monitor = LaneChoice(), RoadTracker(), LaneMonitor()
        self.hidden_bends = HiddenBends()
        self._motion: msgs.Motion | None = None
        self._camera_yaw = 0.0
        self.number = 0  # of our lane, counted to the left from the one that we began in

    @property
    def reach(self) -> float:
        """The metres within which a thing can be placed in or out of our lane."""
        return float(np.interp(PLACED, np.maximum.accumulate(self.road.std), DISTANCES))

    def advance(self, motion: msgs.Motion) -> None:
        """Move on to `motion`."""
        last, self._motion = self._motion, motion
        if last:
            elapsed = seconds(motion.header.stamp) - seconds(last.header.stamp)
            if 0 <= elapsed <= MAX_STEP and 0 <= motion.odometer - last.odometer < DISTANCES[-1]:
                self.road.advance(last, motion, elapsed)
                self.hidden_bends.advance(motion.odometer - last.odometer)
                return
        self.road.forget()

    def observe(
        self,
        model: msgs.ModelOutput,
        mount: msgs.CameraMount,
        motion: msgs.Motion,
        *,
        steering: bool,
        overridden: bool,
        changing_lane: bool,
        use_lines: bool,
    ) -> None:
        road, edges = self.road, self.choice.edges
        # The points are taken from where the car was at capture, so aim them ahead by its travel.
        age = seconds(motion.header.stamp) - seconds(model.header.stamp)
        distances = DISTANCES[SIGHTED] + motion.speed * age
        model = as_road(model)
        seen = self.choice.sight(model, distances, mount.forward, use_lines)
        if road.seen and mount.yaw != self._camera_yaw:  # a step of the calibration
            road.turn_view(mount.yaw - self._camera_yaw)
        self._camera_yaw = mount.yaw
        miss = 0.0
        if self.choice.trust >= MIN_TRUST:
            # The camera may be far from base_link, and sees nothing of the road just ahead of it.
            blind = distances < mount.forward + 4 * mount.height
            seen = Sighting(*seen_later(seen.x, seen.y, age, motion), seen.std + 0.3 * blind)
            miss = self._track(seen, steering, changing_lane)
            hilly = hilliness(model.path)
            self.hidden_bends.judge(road, max(hilly, edges.two_way), edges.width)
            road.std += hilly * _HILL_STD * (not model.honest_afar)
        if steering and not overridden:
            trust, bend = min(self.choice.trust, edges.trust), float(road.likely[NEAR])
            taken = seconds(model.header.stamp)
            self.monitor.weigh(taken, trust, miss, motion.speed, bend, edges.two_way)
        else:
            self.monitor.reset()

    def shift(self, distance: float) -> None:
        """Take the lane that lies `distance` metres to the left for ours."""
        self.road.shift(distance)
        self.number += round(distance / self.choice.width)

    def check_place(self, info: msgs.VehicleInfo, car: msgs.CarState, changing_lane: bool) -> None:
        """Tell the monitor where in its lane the car is. Call it while the stack steers."""
        by_driver = car.driver_steering or car.steering_paused
        excused = changing_lane or by_driver or (info.shared_control and bool(car.blinker.side))
        motion = self._motion or msgs.Motion()
        offset, heading, _ = self.road.error(motion)
        over_line = abs(offset) + (info.width - self.choice.width) / 2
        over_line += UNPAINTED * self.choice.edges.std
        outward = (motion.speed * math.sin(heading) - motion.side_speed) * math.copysign(1, offset)
        self.monitor.place(over_line, outward, excused, can_stop=info.brake_gain > 0)

    def _track(self, seen: Sighting, steering: bool, changing_lane: bool) -> float:
        """Take in a picture, and return how far its near lane lies from where it was expected."""
        # The model reports whichever lane the camera is in, and that need not be ours.
        road, width = self.road, self.choice.width
        surprise = float(road.left_of(seen)[1])
        beside = round(surprise / width) * width if road.seen else 0.0
        miss = surprise - beside if road.seen else 0.0
        strayed = not changing_lane and abs(road.state[OFFSET]) > 0.75 * width
        if not steering and abs(surprise - beside) > MAX_SURPRISE:
            road.forget()
            beside = 0.0
        elif beside and (strayed or not steering):
            self.shift(beside)
            beside = 0.0
        elif steering and abs(miss) > MISSES[0]:
            # A lane does not jump. Either the pictures come back to it, or the doubt stops the car.
            seen = seen._replace(std=seen.std + DISTRUST * (abs(miss) - MISSES[0]))
        road.observe(seen, beside)
        return miss
