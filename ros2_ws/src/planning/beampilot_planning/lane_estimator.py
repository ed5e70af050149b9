"""Estimate our lane from the model's pictures and the car's own motion."""

from beampilot_core import msgs
from beampilot_core.kinematics import seen_later
from beampilot_core.stamps import seconds
from beampilot_planning.lane_choice import LaneChoice, Sighting
from beampilot_planning.model_plan import as_road
from beampilot_planning.road_tracker import DISTANCES, OFFSET, SIGHTED, RoadTracker

MAX_STEP = 1.0  # s; after a longer break the remembered road is worthless
MIN_TRUST = 0.2  # a picture that is trusted less is not used
MAX_SURPRISE = 1.2  # m; a near line that jumps further is not the same road


class LaneEstimator:
    """`road` is the lane's centre line, and `choice` holds its width and the trust in it."""

    def __init__(self) -> None:
        self.choice, self.road = LaneChoice(), RoadTracker()
        self._motion: msgs.Motion | None = None
        self._camera_yaw = 0.0

    def advance(self, motion: msgs.Motion) -> None:
        """Move on to `motion`."""
        last, self._motion = self._motion, motion
        if last:
            elapsed = seconds(motion.header.stamp) - seconds(last.header.stamp)
            if 0 <= elapsed <= MAX_STEP and 0 <= motion.odometer - last.odometer < DISTANCES[-1]:
                self.road.advance(last, motion, elapsed)
                return
        self.road.forget()

    def observe(
        self,
        model: msgs.ModelOutput,
        mount: msgs.CameraMount,
        motion: msgs.Motion,
        *,
        steering: bool,
        changing_lane: bool,
        use_lines: bool,
    ) -> None:
        road = self.road
        # The points are taken from where the car was at capture, so aim them ahead by its travel.
        age = seconds(motion.header.stamp) - seconds(model.header.stamp)
        distances = DISTANCES[SIGHTED] + motion.speed * age
        seen = self.choice.sight(as_road(model), distances, mount.forward, use_lines)
        if road.seen and mount.yaw != self._camera_yaw:  # a step of the calibration
            road.turn_view(mount.yaw - self._camera_yaw)
        self._camera_yaw = mount.yaw
        if self.choice.trust < MIN_TRUST:
            return
        # The camera may be far from base_link, and sees nothing of the road just ahead of itself.
        blind = distances < mount.forward + 4 * mount.height
        seen = Sighting(*seen_later(seen.x, seen.y, age, motion), seen.std + 0.3 * blind)

        # The model reports whichever lane the camera is in, and that need not be ours.
        width, surprise = self.choice.width, float(road.left_of(seen)[1])
        beside = round(surprise / width) * width if road.seen else 0.0
        strayed = not changing_lane and abs(road.state[OFFSET]) > 0.75 * width
        if not steering and abs(surprise - beside) > MAX_SURPRISE:
            road.forget()
            beside = 0.0
        elif beside and (strayed or not steering):
            road.shift(beside)
            beside = 0.0
        road.observe(seen, beside)
