"""The planner node."""

import dataclasses
import functools
import math

import numpy as np

from beampilot_core import msgs, topics
from beampilot_core.daemon import Daemon, Health, every, on
from beampilot_core.notifier import Notifier
from beampilot_core.stamps import seconds
from beampilot_planning import lane_change
from beampilot_planning.bends import assess
from beampilot_planning.guided import GuidedPlanner
from beampilot_planning.lane_estimator import MAX_STEP, MIN_TRUST, LaneEstimator
from beampilot_planning.lateral import LateralPlanner
from beampilot_planning.lateral_mpc import LateralMpc
from beampilot_planning.longitudinal import LongitudinalPlanner
from beampilot_planning.model_plan import WantedAccel
from beampilot_planning.plans import make_plan
from beampilot_planning.profiles import PlannerSettings
from beampilot_planning.sight import SightLimit

MAX_MOTION_AGE, MAX_FRAME_AGE, MAX_BLIND_SPOT_AGE = 0.15, 0.4, 0.5  # s
MISSED_FRAME = 0.075  # s without a picture, after which the planner goes on by memory
BLIND = 0.2  # s without one, after which none is expected


class Planner(Daemon):
    """Tracks the lane, and plans curvature and speed with two MPCs on each new picture.

    Without pictures it goes on along the road that it remembers, so that the car can stop in lane.
    On a trip it follows the navigator's guidance instead.
    """

    name = "planner"
    reads = (
        *(topics.CAMERA_MOUNT, topics.CAR_STATE, topics.MOTION),
        *(topics.LEARNED, topics.LEADS, topics.RADAR, topics.BLIND_SPOTS, topics.STATUS),
    )
    writes = (topics.PLAN, topics.NOTICES)
    urgent = True
    settings: PlannerSettings

    def __init__(self, settings: PlannerSettings) -> None:
        super().__init__(settings)
        self._lane, self._time = LaneEstimator(), -math.inf
        self._frame_stamp = msgs.Time()
        self._framed = self._distrusted = -math.inf
        self._reported = msgs.Leads(), 0.0  # and the odometer then
        self._wanted = WantedAccel()
        self._sight, self._notifier = SightLimit(), Notifier(self)
        self._was_guided = False  # whether the last plan was

    @on(topics.VEHICLE_INFO)
    def fit_car(self, now: float, info: msgs.VehicleInfo) -> None:
        self._lane, self._time = LaneEstimator(), -math.inf
        self._lane_change = lane_change.LaneChange()
        self._lateral = LateralPlanner(info, LateralMpc())
        self._longitudinal = LongitudinalPlanner(info, self.settings)
        self._guided = GuidedPlanner(info, self.settings)

    @on(topics.GUIDANCE)
    def on_guidance(self, now: float, guidance: msgs.Guidance) -> None:
        learned, motion = (
            self.latest(topics.LEARNED),
            self.fresh(topics.MOTION, now, MAX_MOTION_AGE),
        )
        if guidance.trip and learned and motion and self.latest(topics.VEHICLE_INFO):
            status = self.latest(topics.STATUS) or msgs.DriveStatus()
            plan = self._guided.plan(guidance, motion, status, learned, self.settings)
            self._was_guided = True
            self.publish(topics.PLAN, plan)

    @on(topics.MODEL)
    def on_picture(self, now: float, model: msgs.ModelOutput) -> None:
        if self.age(topics.MODEL, now) <= MAX_FRAME_AGE:
            self._framed = now
            self._step(now, model)

    @every(0.05)
    def by_memory(self, now: float) -> None:
        if self._lane.road.seen and not 0 <= now - self._framed <= MISSED_FRAME:
            if now - self._framed > BLIND and self._distrusted != self._framed:
                self._distrusted = self._framed
                self._lane.road.distrust_distance()
            self._step(now, None)

    def _step(self, now: float, model: msgs.ModelOutput | None) -> None:
        info, learned = self.latest(topics.VEHICLE_INFO), self.latest(topics.LEARNED)
        motion = self.fresh(topics.MOTION, now, MAX_MOTION_AGE)
        if info is None or learned is None or motion is None or self._on_trip(now):
            return
        status = self.latest(topics.STATUS) or msgs.DriveStatus()
        time = seconds(motion.header.stamp)
        elapsed, self._time = time - self._time, time
        if not 0 <= elapsed <= MAX_STEP:
            self._lateral.follow_driver(motion)
            elapsed = 0.0
        self._lane.advance(motion)
        self._was_guided = False
        if model:
            self._frame_stamp = model.header.stamp
            self._lane.observe(
                model,
                self.latest(topics.CAMERA_MOUNT) or msgs.CameraMount(),
                motion,
                steering=status.state != status.OFF,
                changing_lane=bool(self._lane_change.move),
                use_lines=self.settings.use_lane_lines,
            )
            self._wanted.update(model, info.pedal_lag)

        car = self.latest(topics.CAR_STATE) or msgs.CarState()
        if status.state == status.OFF:
            self._lane_change.interrupt()
        if status.state == status.OFF or car.driver_steering or car.steering_paused:
            self._lateral.follow_driver(motion)
        if status.state == status.ENGAGED:
            self._change_lane(now, time, motion)
        else:
            self._longitudinal.follow_driver(motion)
        road, move, width = self._lane.road, self._lane_change.move, self._lane.choice.width
        leads = self._leads(time, motion)
        limits, radar_range = self.settings.limits, 180.0 * bool(self.fresh(topics.RADAR, now, 0.4))
        self._sight.update(elapsed, self._lane, model, motion, limits, radar_range)
        bends = functools.partial(
            assess, road, limits=limits, learned=learned, sight=self._sight.caps
        )
        wanted = (
            self._wanted.at(time, self._longitudinal.hold) if self.settings.end_to_end else None
        )
        solved = self._longitudinal.update(
            elapsed, motion, status.set_speed, bends, leads, self.settings, wanted=wanted
        )
        speeds = self._longitudinal.speeds_ahead()
        if not info.brake_gain:  # the speed is the driver's, whatever is planned
            speeds = (speeds[0], np.full_like(speeds[1], motion.speed))
        solved &= self._lateral.update(road, move, motion, speeds, learned, width, self.settings)
        plan = make_plan(motion, road, self._lateral, self._longitudinal)
        plan.frame_stamp, plan.solved, plan.lane_change = (
            self._frame_stamp,
            solved,
            self._lane_change.state,
        )
        plan.path.probability, plan.lane_weight = (
            self._lane.choice.trust,
            self._lane.choice.lane_weight,
        )
        if model and model.brake_warning and not car.driver_braking:
            plan.collision_warning = True
        alerts = []
        if status.state == status.ENGAGED:
            self._lane.check_place(info, car, changing_lane=bool(move))
            alerts += self._lane.monitor.alerts
            if info.brake_gain and not plan.lane_change:  # whose own alert it would hide
                alerts += self._sight.alerts(now, motion.speed, status.set_speed)
        plan.lane_doubt = self._lane.monitor.doubt
        self.publish(topics.PLAN, plan)
        self._notifier.tell(now, [], alerts)

    def _change_lane(self, now: float, time: float, motion: msgs.Motion) -> None:
        car, model = self.latest(topics.CAR_STATE), self.latest(topics.MODEL)
        if car is None or model is None:
            return
        side, choice = car.blinker.side, self._lane.choice
        spots, leads = self.fresh(topics.BLIND_SPOTS, now, MAX_BLIND_SPOT_AGE), self._reported[0]
        clear = self._lane_change.look(time, side, spots, leads)
        possible = (
            bool(side) and motion.speed >= lane_change.MIN_SPEED and choice.has_room(model, side)
        )
        max_accel = self.settings.limits.lateral_accel
        if shift := self._lane_change.update(time, side, clear, possible, choice.width, max_accel):
            self._lane.road.shift(shift)

    def _leads(self, time: float, motion: msgs.Motion) -> list[msgs.Lead]:
        """Return the leads as they are at `time`. If their node has failed, by dead reckoning."""
        if (report := self.latest(topics.LEADS)) is None:
            return []
        age = time - seconds(report.header.stamp)
        if report is not self._reported[0]:
            self._reported = report, motion.odometer - motion.speed * age
        return [_moved(lead, age, motion.odometer - self._reported[1]) for lead in report.leads]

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


def _moved(lead: msgs.Lead, age: float, our_run: float) -> msgs.Lead:
    """Return the lead `age` seconds on. Braking is taken to go on, and speeding up not to."""
    speed, braking = max(lead.speed, 0.0), max(-lead.accel, 1e-3)
    time = min(age, speed / braking)
    gap = lead.gap + (speed - braking * time / 2) * time - our_run
    return dataclasses.replace(lead, gap=gap, speed=speed - braking * time)
