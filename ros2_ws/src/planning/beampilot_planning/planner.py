"""The planner node."""

import math

import numpy as np

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, Health, every, on
from beampilot_core.kinematics import as_travelled
from beampilot_core.numeric import value_at
from beampilot_core.stamps import seconds
from beampilot_planning.behaviour.behaviour import Behaviour
from beampilot_planning.behaviour.lane_change import LaneChange
from beampilot_planning.behaviour.next_lanes import NextLanes
from beampilot_planning.behaviour.placing import Placed, place
from beampilot_planning.emergency_braking import EmergencyBraking
from beampilot_planning.lane_estimator import MAX_STEP, MIN_TRUST, LaneEstimator
from beampilot_planning.lane_reference import driver_offsets, lane_reference
from beampilot_planning.lateral import LateralPlanner
from beampilot_planning.longitudinal import LongitudinalPlanner
from beampilot_planning.model_plan import WantedAccel
from beampilot_planning.plans import make_plan
from beampilot_planning.profiles import PlannerSettings
from beampilot_planning.reference_path import ReferencePath
from beampilot_planning.route_reference import is_whole, route_reference

MAX_MOTION_AGE, MAX_FRAME_AGE, MAX_BLIND_SPOT_AGE = 0.15, 0.4, 0.5  # s
MISSED_FRAME = 0.075  # s without a picture, after which the planner goes on by memory
BLIND = 0.2  # s without one, after which none is expected
AT_REST = 0.05  # m/s


class Planner(Daemon):
    """Decides what to follow, yield to and stop for, and plans curvature and speed with two MPCs.

    Its reference path is the camera's lane, or on a trip the navigator's route. Without pictures it
    goes on along the road that it remembers, so that the car can stop in lane.
    """

    name = "planner"
    reads = (
        *(topics.CAMERA_MOUNT, topics.CAR_STATE, topics.MOTION),
        *(topics.LEARNED, topics.OBJECTS, topics.BLIND_SPOTS, topics.STATUS),
    )
    writes = (topics.PLAN, topics.LEADS)
    urgent = True
    settings: PlannerSettings

    def __init__(self, settings: PlannerSettings) -> None:
        super().__init__(settings)
        self._info: msgs.VehicleInfo | None = None
        self._lane, self._wanted = LaneEstimator(), WantedAccel()
        self._frame_stamp = msgs.Time()
        self._planned = self._framed = self._distrusted = -math.inf
        self._was_guided = False  # whether the last plan was

    @on(topics.VEHICLE_INFO)
    def fit_car(self, now: float, info: msgs.VehicleInfo) -> None:
        self._info, self._lane, self._planned = info, LaneEstimator(), -math.inf
        self._behaviour, self._emergency = Behaviour(info), EmergencyBraking()
        self._next_lanes, self._lane_change = NextLanes(info), LaneChange(info.needs_nudge)
        self._lateral = LateralPlanner(info)
        self._longitudinal = LongitudinalPlanner(info, self.settings)

    def accepts(self, message: msgs.Message) -> bool:
        return not isinstance(message, msgs.Guidance) or is_whole(message)

    @on(topics.GUIDANCE)
    def on_guidance(self, now: float, guidance: msgs.Guidance) -> None:
        if guidance.trip and (inputs := self._inputs(now)):
            info, _, motion = inputs
            self._lane_change.interrupt()
            path = route_reference(guidance, motion, info, self.settings)
            plan = self._plan(path, self._place(path, motion, info), *inputs)
            plan.frame_stamp = guidance.header.stamp
            self.publish(topics.PLAN, plan)

    @on(topics.MODEL)
    def on_picture(self, now: float, model: msgs.ModelOutput) -> None:
        if self.age(topics.MODEL, now) <= MAX_FRAME_AGE:
            self._framed = now
            self._follow_lane(now, model)

    @every(0.05)
    def by_memory(self, now: float) -> None:
        if self._lane.road.seen and not 0 <= now - self._framed <= MISSED_FRAME:
            if now - self._framed > BLIND and self._distrusted != self._framed:
                self._distrusted = self._framed
                self._lane.road.distrust_distance()
            self._follow_lane(now, None)

    def _inputs(
        self, now: float
    ) -> tuple[msgs.VehicleInfo, msgs.LearnedValues, msgs.Motion] | None:
        learned, motion = (
            self.latest(topics.LEARNED),
            self.fresh(topics.MOTION, now, MAX_MOTION_AGE),
        )
        return (self._info, learned, motion) if self._info and learned and motion else None

    def _follow_lane(self, now: float, model: msgs.ModelOutput | None) -> None:
        if (inputs := self._inputs(now)) is None or self._on_trip(now):
            return
        (info, learned, motion), lane = inputs, self._lane
        status = self.latest(topics.STATUS) or msgs.DriveStatus()
        car = self.latest(topics.CAR_STATE) or msgs.CarState()
        lane.advance(motion)
        if model:
            self._frame_stamp = model.header.stamp
            lane.observe(
                model,
                self.latest(topics.CAMERA_MOUNT) or msgs.CameraMount(),
                motion,
                steering=status.state != status.OFF,
                changing_lane=bool(self._lane_change.move),
                use_lines=self.settings.use_lane_lines,
            )
            self._wanted.update(model, info.pedal_lag)

        offsets = self._lateral.offsets
        if status.state == status.OFF:
            self._lane_change.interrupt()
        elif status.state == status.ENGAGED:
            offsets = offsets - self._change_lane(now, motion, car)
        if _driver_steers(status, car) or self._was_guided or len(offsets) != len(lane.road.x):
            offsets = driver_offsets(lane.road, motion)
        path = lane_reference(lane, offsets, learned, self.settings)
        objects = self._place(path, motion, info)
        self._next_lanes.watch(objects, motion)
        plan = self._plan(path, objects, *inputs)
        plan.frame_stamp, plan.lane_change = self._frame_stamp, self._lane_change.state
        plan.path.probability, plan.lane_weight = lane.choice.trust, lane.choice.lane_weight
        if model and model.brake_warning and not car.driver_braking:
            plan.collision_warning = True
        self.publish(topics.PLAN, plan)

    def _change_lane(self, now: float, motion: msgs.Motion, car: msgs.CarState) -> float:
        """Return how far to the left the lane to follow has just moved."""
        if (model := self.latest(topics.MODEL)) is None:
            return 0.0
        time, side, change = seconds(motion.header.stamp), car.blinker.side, self._lane_change
        choice, spots = self._lane.choice, self.fresh(topics.BLIND_SPOTS, now, MAX_BLIND_SPOT_AGE)
        changing, has_room = (
            change.state == msgs.Plan.CHANGING,
            side and choice.has_room(model, side),
        )
        lane = self._next_lanes.judge(time, side, changing, motion, spots, model, bool(has_room))
        if shift := change.update(
            time, car, lane, choice.width, self.settings.limits.lateral_accel
        ):
            self._lane.road.shift(shift)
            self._next_lanes.moved(1 if shift > 0 else -1)
        return shift

    def _place(
        self, path: ReferencePath, motion: msgs.Motion, info: msgs.VehicleInfo
    ) -> list[Placed]:
        return place(self.latest(topics.OBJECTS) or msgs.TrackedObjects(), path, motion, info)

    def _plan(
        self,
        path: ReferencePath,
        objects: list[Placed],
        info: msgs.VehicleInfo,
        learned: msgs.LearnedValues,
        motion: msgs.Motion,
    ) -> msgs.Plan:
        """Behaviour, emergency braking and the two MPCs, whichever the path is."""
        lateral, longitudinal, emergency = self._lateral, self._longitudinal, self._emergency
        status = self.latest(topics.STATUS) or msgs.DriveStatus()
        motion, time = as_travelled(motion, path.gearbox), seconds(motion.header.stamp)
        elapsed, self._planned, self._was_guided = time - self._planned, time, path.mapped
        if broken := not 0 <= elapsed <= MAX_STEP:
            elapsed = 0.0
        if status.state != status.ENGAGED or broken:
            longitudinal.follow_driver(motion)
        if path.mapped and abs(motion.speed) < AT_REST:  # the wheels turn before moving off
            lateral.start_from(motion, value_at(0.0, path.distances, path.line.curvature))
        elif broken or _driver_steers(status, self.latest(topics.CAR_STATE) or msgs.CarState()):
            lateral.follow_driver(motion)

        decided = self._behaviour.decide(objects, path, motion.speed, status.set_speed)
        limits = path.settings.limits
        emergency.update(
            elapsed, motion, objects, decided.urgent, path.stop, info.pedal_lag, limits
        )
        wanted = None
        if self.settings.end_to_end and not path.mapped:
            wanted = self._wanted.at(time, longitudinal.hold)
        solved = longitudinal.update(
            elapsed, motion, status.set_speed, path, decided, emergency.decel, wanted
        )
        speeds = longitudinal.speeds_ahead()
        if not info.brake_gain:  # the speed is the driver's, whatever is planned
            speeds = (speeds[0], np.full_like(speeds[1], motion.speed))
        solved &= lateral.update(path, self._lane_change.move, motion, speeds, learned)

        self.publish(
            topics.LEADS, msgs.Leads(motion.header, decided.leads, *self._next_lanes.coming)
        )
        plan = make_plan(motion, path, lateral, longitudinal)
        plan.solved, plan.collision_warning = solved, emergency.warning
        plan.emergency_braking = emergency.decel > 0
        return plan

    def _on_trip(self, now: float) -> bool:
        """A trip outlasts its navigator until the car is handed over: no camera takes its place."""
        guidance, status = self.latest(topics.GUIDANCE), self.latest(topics.STATUS)
        state = status.state if status else msgs.DriveStatus.OFF
        if guidance and guidance.trip:
            return state != msgs.DriveStatus.OFF or self.age(topics.GUIDANCE, now) < MAX_STEP
        return self._was_guided and state == msgs.DriveStatus.STOPPING

    def health(self, now: float) -> Health:
        choice = self._lane.choice
        values: dict[str, object] = {
            "lane weight": f"{choice.lane_weight:.2f}",
            "lane width": f"{choice.width:.2f} m",
        }
        if self._on_trip(now):
            return Health(message="following the navigator")
        if now - self._framed > MAX_FRAME_AGE or choice.trust < MIN_TRUST:
            return Health(msgs.DiagnosticStatus.WARN, "no road in sight", values)
        if self.settings.end_to_end and self._wanted.at(now, waiting=False) is None:
            problem = "end_to_end is on, but the model plans no speed"
            return Health(msgs.DiagnosticStatus.WARN, problem, values)
        return Health(values=values)


def _driver_steers(status: msgs.DriveStatus, car: msgs.CarState) -> bool:
    return status.state == status.OFF or car.driver_steering or car.steering_paused
