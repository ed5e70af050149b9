"""The planner node."""

import math

import numpy as np

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, Health, every, on
from beampilot_core.kinematics import as_travelled
from beampilot_core.notifier import Notifier
from beampilot_core.numeric import value_at
from beampilot_core.stamps import seconds
from beampilot_planning.behaviour.behaviour import Behaviour
from beampilot_planning.behaviour.placing import place
from beampilot_planning.emergency.braking import EmergencyBraking
from beampilot_planning.grip import Grip
from beampilot_planning.inputs import Inputs
from beampilot_planning.lane_estimator import MAX_STEP, MIN_TRUST
from beampilot_planning.lane_reference import LaneReference
from beampilot_planning.lateral import LateralPlanner
from beampilot_planning.longitudinal import LongitudinalPlanner
from beampilot_planning.model_plan import WantedAccel
from beampilot_planning.plans import make_plan
from beampilot_planning.plausible import shows_lane
from beampilot_planning.profiles import PlannerSettings
from beampilot_planning.reference_path import ReferencePath
from beampilot_planning.route_reference import carried_on, is_whole, route_reference

MAX_MOTION_AGE, MAX_FRAME_AGE, MAX_BLIND_SPOT_AGE = 0.15, 0.4, 0.5  # s
MISSED_FRAME = 0.075  # s without a picture, after which the planner goes on by memory
MISSED_GUIDANCE = 0.15  # s without guidance, likewise
BLIND = 0.2  # s without a picture, after which none is expected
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
    writes = (topics.PLAN, topics.LEADS, topics.NOTICES)
    urgent = True
    settings: PlannerSettings

    def __init__(self, settings: PlannerSettings) -> None:
        super().__init__(settings)
        self._wanted, self._notifier = WantedAccel(), Notifier(self)
        self._frame_stamp = msgs.Time()
        self._framed = self._distrusted = -math.inf
        self._was_guided = False  # whether the last plan was
        self._guided: tuple[msgs.Guidance, msgs.Motion] | None = None  # and our motion then
        self.fit_car(0.0, msgs.VehicleInfo())

    @on(topics.VEHICLE_INFO)
    def fit_car(self, now: float, info: msgs.VehicleInfo) -> None:
        self._keeping, self._planned = LaneReference(info), -math.inf
        self._behaviour, self._emergency, self._grip = Behaviour(info), EmergencyBraking(), Grip()
        self._lateral, self._longitudinal = LateralPlanner(info), LongitudinalPlanner(info)

    def accepts(self, message: msgs.Message) -> bool:
        if isinstance(message, msgs.ModelOutput):
            return shows_lane(message)
        return not isinstance(message, msgs.Guidance) or is_whole(message)

    @on(topics.GUIDANCE)
    def on_guidance(self, now: float, guidance: msgs.Guidance) -> None:
        if guidance.trip and (inputs := self._inputs(now)):
            self._guided = guidance, inputs.motion
            self._follow_route(inputs, guidance, guidance.header.stamp)

    @on(topics.MODEL)
    def on_picture(self, now: float, model: msgs.ModelOutput) -> None:
        if self.age(topics.MODEL, now) <= MAX_FRAME_AGE:
            self._framed = now
            self._follow_lane(now, model)

    @every(0.05)
    def by_memory(self, now: float) -> None:
        road = self._keeping.lane.road
        if self._guided and self._on_trip(now):
            self._route_by_memory(now, *self._guided)
        elif road.seen and not 0 <= now - self._framed <= MISSED_FRAME:
            if now - self._framed > BLIND and self._distrusted != self._framed:
                self._distrusted = self._framed
                road.distrust_distance()
            self._follow_lane(now, None)

    def _inputs(self, now: float) -> Inputs | None:
        info, learned = self.latest(topics.VEHICLE_INFO), self.latest(topics.LEARNED)
        motion = self.fresh(topics.MOTION, now, MAX_MOTION_AGE)
        if not (info and learned and motion):
            return None
        car = self.latest(topics.CAR_STATE) or msgs.CarState()
        status = self.latest(topics.STATUS) or msgs.DriveStatus()
        objects = self.latest(topics.OBJECTS) or msgs.TrackedObjects()
        return Inputs(
            info,
            learned,
            motion,
            car,
            status,
            objects,
            self._grip.within(self.settings),
            self._grip.most,
        )

    def _follow_route(self, now: Inputs, guidance: msgs.Guidance, made: msgs.Time) -> None:
        self._keeping.change.interrupt()
        path = route_reference(guidance, now.motion, now.info, now.settings, self._lateral.aside)
        plan = self._plan(now, path)
        plan.frame_stamp = made
        self.publish(topics.PLAN, plan)
        self._notifier.tell(now.time, [], self._grip.alerts())

    def _route_by_memory(self, now: float, guidance: msgs.Guidance, then: msgs.Motion) -> None:
        """While the car stops for a silent navigator, it still brakes for what is in the way."""
        silent = now - seconds(then.header.stamp) > MISSED_GUIDANCE
        if (
            silent
            and guidance.gearbox.gear != msgs.Gearbox.REVERSE
            and (inputs := self._inputs(now))
        ):
            carried = carried_on(guidance, then, inputs.motion, inputs.info.rear_axle)
            if carried.distances[0] <= 0 < carried.distances[-1]:
                self._follow_route(inputs, carried, guidance.header.stamp)

    def _follow_lane(self, now: float, model: msgs.ModelOutput | None) -> None:
        if (inputs := self._inputs(now)) is None or self._on_trip(now):
            return
        if model:
            self._frame_stamp = model.header.stamp
            self._wanted.update(model, inputs.info.pedal_lag)
        keeping, mount = self._keeping, self.latest(topics.CAMERA_MOUNT) or msgs.CameraMount()
        spots = self.fresh(topics.BLIND_SPOTS, now, MAX_BLIND_SPOT_AGE)
        offsets = None if self._was_guided else self._lateral.offsets
        plan = self._plan(inputs, keeping.update(inputs, model, mount, spots, offsets))
        plan.frame_stamp, plan.lane_change = self._frame_stamp, keeping.change.state
        choice, plan.lane_doubt = keeping.lane.choice, keeping.lane.monitor.doubt
        plan.path.probability, plan.lane_weight = choice.trust, choice.lane_weight
        if model and model.brake_warning and not inputs.car.driver_braking:
            plan.collision_warning = True
        self.publish(topics.PLAN, plan)
        self._notifier.tell(now, [], keeping.alerts(inputs) + self._grip.alerts())

    def _plan(self, now: Inputs, path: ReferencePath) -> msgs.Plan:
        """Behaviour, emergency braking and the two MPCs, whichever the path is."""
        lateral, longitudinal, emergency = self._lateral, self._longitudinal, self._emergency
        info, status, motion = now.info, now.status, as_travelled(now.motion, path.gearbox)
        elapsed, self._planned, self._was_guided = now.time - self._planned, now.time, path.mapped
        if broken := not 0 <= elapsed <= MAX_STEP:
            elapsed = 0.0
        if status.state != status.ENGAGED or broken:
            longitudinal.follow_driver(motion)
        if path.mapped and abs(motion.speed) < AT_REST:  # the wheels turn before moving off
            lateral.start_from(motion, value_at(0.0, path.distances, path.line.curvature))
        elif broken or now.driver_steers:
            lateral.follow_driver(motion)

        objects, next_lanes = place(now.objects, path, motion, info), self._keeping.next_lanes
        next_lanes.watch([] if path.mapped else objects, motion)
        decided = self._behaviour.decide(objects, path, motion.speed, status.set_speed)
        emergency.update(elapsed, now, motion, objects, decided, path)
        self._grip.update(elapsed, now.motion, now.car.slipping)
        wanted = None
        if self.settings.end_to_end and not path.mapped:
            wanted = self._wanted.at(now.time, longitudinal.hold)
        solved = longitudinal.update(
            elapsed, motion, status.set_speed, path, decided, emergency.decel, wanted
        )
        speeds = longitudinal.speeds_ahead()
        if not info.brake_gain:  # the speed is the driver's, whatever is planned
            speeds = (speeds[0], np.full_like(speeds[1], motion.speed))
        lateral.move_aside(0.0 if now.driver_steers else decided.aside, elapsed)
        solved &= lateral.update(path, motion, speeds, now.learned)

        self.publish(topics.LEADS, msgs.Leads(motion.header, decided.leads, *next_lanes.coming))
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
        choice = self._keeping.lane.choice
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
