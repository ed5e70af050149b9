"""The navigator node."""

import dataclasses
import math
from collections import deque
from collections.abc import Callable, Iterable

from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import Daemon, Health, every, on, serves
from beampilot_core.errors import InputError
from beampilot_core.msgs import TripStatus
from beampilot_core.notifier import Notifier
from beampilot_core.numeric import clamp
from beampilot_core.stamps import header, seconds
from beampilot_navigation import markers
from beampilot_navigation.car import Car
from beampilot_navigation.dispatch import Dispatch
from beampilot_navigation.guidance import guide
from beampilot_navigation.ray_scanner import RayScanner
from beampilot_navigation.rays import Rays
from beampilot_navigation.roads import RoadMap
from beampilot_navigation.settings import NavigatorSettings
from beampilot_navigation.situation import Pose, Situation
from beampilot_navigation.trip import Services
from beampilot_navigation.vehicles import in_map

MAX_STOPS = 100
MAX_POSE_AGE, MAX_SIGNAL_AGE = 0.3, 1.5  # s
MAX_STATUS_AGE = 10.0  # s, by when the controller has stopped the car by itself
FIRM_DECEL = 4.5  # m/s^2, for a goal or a turning that a new route puts just ahead
MARKER_STEPS = 10
NOTICE_TIME = 6.0  # s for which the reason of a refusal or a failure stays on show
# Until the planner has said what its profile allows.
FIRST_LIMITS = msgs.Limits(2.0, 2.0, 1.0, 3.0, 8.0)


class Navigator(Daemon):
    """Drives trips: it obeys signals, gives way, overtakes, gets unstuck, arrives and parks.

    It decides where the car goes and where it must stop. The planner and the controller drive.
    """

    name = "navigator"
    reads = (
        *(topics.VEHICLE_INFO, topics.CAR_STATE, topics.SIGNALS, topics.DESTINATION),
        *(topics.FUEL, topics.STATUS, topics.PLAN, topics.LEADS, topics.ROUTE),
    )
    writes = (
        *(topics.GUIDANCE, topics.TRIP, topics.MARKERS, topics.ROUTE_REQUEST),
        *(topics.RAY_REQUEST, topics.OBSTACLES, topics.BLINKER, topics.REFUEL, topics.NOTICES),
    )
    settings: NavigatorSettings

    def __init__(self, settings: NavigatorSettings) -> None:
        super().__init__(settings)
        self._roads: RoadMap | None = None
        self._no_map = "no road graph has come"
        self._dispatch, self._notifier = Dispatch(), Notifier(self)
        self._rays = Rays(lambda request: self.publish(topics.RAY_REQUEST, request))
        self._scanner = RayScanner(self._rays)
        self._situation: Situation | None = None
        self._poses: deque[msgs.Odometry] = deque(maxlen=4)
        self._scans: deque[msgs.TrackedObjects] = deque(maxlen=4)
        self._stamp = -math.inf  # of the last situation
        self._clock = 0.0  # s of driving, which leave out the pauses of a game
        self._requests = self._steps = self._blinker = 0
        self._complaint, self._complained = "", -math.inf

    @on(topics.ROADS)
    def take_map(self, now: float, graph: msgs.RoadGraph) -> None:
        try:
            self._roads = RoadMap(graph)
        except InputError as error:
            self._roads, self._no_map = None, str(error)

    @on(topics.RAY_HITS)
    def take_hits(self, now: float, hits: msgs.RayHits) -> None:
        self._rays.take(hits)

    @on(topics.POSE)
    def take_pose(self, now: float, pose: msgs.Odometry) -> None:
        self._poses.append(pose)
        if self._dispatch.trip:
            self._pair(now, pose, self._scans)
        else:
            self._pair(now, pose, [msgs.TrackedObjects(pose.header)])

    @on(topics.OBJECTS)
    def take_objects(self, now: float, objects: msgs.TrackedObjects) -> None:
        if objects.complete:  # the tracker turns to the world's boxes once it hears of a trip
            self._scans.append(objects)
            for pose in self._poses:
                self._pair(now, pose, [objects])

    @on(topics.GOAL)
    def take_goal(self, now: float, goal: msgs.PoseStamped) -> None:
        if goal.header.frame_id == frames.MAP:
            self.start_trip(now, msgs.StartTripRequest([goal.pose.position]))
        else:
            self._complain(
                now, f"a goal must be in the {frames.MAP} frame: make it RViz's fixed frame"
            )

    @on(topics.DRIVER)
    def press(self, now: float, request: msgs.DriverRequest) -> None:
        if request.action == request.TRIP:
            self.start_trip(now, msgs.StartTripRequest())
        elif request.action == request.CANCEL and not self._dispatch.in_control:
            self._dispatch.cancel()

    @serves(topics.START_TRIP)
    def start_trip(self, now: float, request: msgs.StartTripRequest) -> msgs.StartTripResponse:
        destination = self.latest(topics.DESTINATION) or msgs.Destination()
        stops = request.stops or destination.stops
        follow = destination.path if self.settings.follow_gps and not request.stops else []
        if (problem := self._refusal(now, stops)) or self._roads is None:
            self._complain(now, problem or self._no_map)
            if not self._dispatch.trip:
                self._dispatch.refuse(self._complaint)
            return msgs.StartTripResponse(False, self._complaint)
        services = Services(
            self._latest_situation,
            self._roads,
            self._rays,
            self._scanner,
            self._ask_route,
            self._refuel,
        )
        self._dispatch.start(services, stops, follow)
        self._report(now)
        return msgs.StartTripResponse(True, f"trip {self._dispatch.number} has begun")

    @serves(topics.CANCEL_TRIP)
    def cancel_trip(self, now: float, request: msgs.TriggerRequest) -> msgs.TriggerResponse:
        return _answer(self._dispatch.cancel(), "parking", "there is no trip")

    @serves(topics.PAUSE_TRIP)
    def pause_trip(self, now: float, request: msgs.TriggerRequest) -> msgs.TriggerResponse:
        return _answer(self._dispatch.pause(), "stopping", "no trip is being driven")

    @serves(topics.RESUME_TRIP)
    def resume_trip(self, now: float, request: msgs.TriggerRequest) -> msgs.TriggerResponse:
        return _answer(self._dispatch.resume(), "going on", "no trip is paused")

    @serves(topics.REFUEL_TRIP)
    def refuel_trip(self, now: float, request: msgs.TriggerRequest) -> msgs.TriggerResponse:
        stations = (self.latest(topics.FUEL) or msgs.Fuel()).stations
        if not stations or self._situation is None:
            return msgs.TriggerResponse(False, "no station serves this car")
        station = min(stations, key=self._situation.miss)
        text = f"refuelling at ({station.x:.0f}, {station.y:.0f}) first"
        return _answer(self._dispatch.detour(station), text, "no trip is being driven")

    @every(0.2)
    def report_between_steps(self, now: float) -> None:
        """With no trip or no pose there is little news, and each message wakes several nodes."""
        if not self._dispatch.trip or now - self._stamp > MAX_POSE_AGE:
            car = self.latest(topics.CAR_STATE) or msgs.CarState()
            status = self.latest(topics.STATUS) or msgs.DriveStatus()
            self._dispatch.without_pose(status, car.paused, car.speed == 0)
            if not self._dispatch.in_control:
                self.publish(topics.GUIDANCE, msgs.Guidance(header(now, frames.BASE)))
            self._report(now)

    def _refusal(self, now: float, stops: list[msgs.Point]) -> str:
        info = self.latest(topics.VEHICLE_INFO)
        if not stops:
            return "there is no goal: give one, or set a target on the game's map"
        if len(stops) > MAX_STOPS:
            return f"a trip may have {MAX_STOPS} stops, not {len(stops)}"
        if not all(math.isfinite(stop.x + stop.y + stop.z) for stop in stops):
            return "a stop's position is not finite"
        if info is None or now - self._stamp > MAX_POSE_AGE:
            paused = (self.latest(topics.CAR_STATE) or msgs.CarState()).paused
            return "the game is paused" if paused else "the car's position is not known"
        if info.steering != info.STEER_ANGLE or not info.brake_gain:
            return "a trip needs a car that is steered by angle, and whose pedals we work"
        return ""

    def _pair(self, now: float, pose: msgs.Odometry, scans: Iterable[msgs.TrackedObjects]) -> None:
        """Decide once for each pose, as soon as the vehicles of the same moment are there too."""
        time = seconds(pose.header.stamp)
        for objects in scans:
            if (
                abs(time - seconds(objects.header.stamp)) < 1e-3
                and not 0 <= self._stamp - time < 1.0
            ):
                self._step(now, time, pose, objects)

    def _step(
        self, now: float, time: float, pose: msgs.Odometry, objects: msgs.TrackedObjects
    ) -> None:
        info, car = self.latest(topics.VEHICLE_INFO), self.latest(topics.CAR_STATE)
        if not (info and car):
            return
        self._clock += clamp(time - self._stamp, 0.0, MAX_POSE_AGE)
        self._stamp = time
        status = self.fresh(topics.STATUS, now, MAX_STATUS_AGE) or msgs.DriveStatus()
        dispatch = self._dispatch
        base, (_, pitch, yaw) = pose.pose.pose.position, frames.angles(pose.pose.pose.orientation)
        axle = base.x - info.rear_axle * math.cos(yaw), base.y - info.rear_axle * math.sin(yaw)
        signals, plan = self.fresh(topics.SIGNALS, now, MAX_SIGNAL_AGE), self.latest(topics.PLAN)
        self._situation = situation = Situation(
            time=self._clock,
            pose=Pose(*axle, base.z + info.rear_axle * math.sin(pitch), yaw),
            grade=-math.tan(pitch),
            speed=car.speed,
            yaw_rate=pose.twist.twist.angular.z,
            car=Car.of(info),
            gearbox=car.gearbox,
            vehicles=in_map(objects, base, yaw),
            leads=self._leads(now, time, car.speed),
            obstacles={each.id for each in objects.objects if each.kind == each.OBSTACLE},
            signals=signals.signals if signals else None,
            limits=plan.limits if plan else FIRST_LIMITS,
            set_speed=status.set_speed if status.state == status.ENGAGED else math.inf,
            settings=self.settings,
        )
        if not (dispatch.trip or self._blinker):
            return
        dispatch.step(situation, status, car.paused)
        stamped, order = msgs.Header(pose.header.stamp, frames.BASE), dispatch.order
        self.publish(
            topics.OBSTACLES, msgs.Detections(stamped, self._scanner.detections(situation))
        )
        if dispatch.in_control:
            self.publish(topics.GUIDANCE, guide(stamped, dispatch.control, order, situation))
        else:
            self.publish(topics.GUIDANCE, msgs.Guidance(stamped))
        # A car may cancel its indicator by itself, so the switch is what is compared.
        if order.blinker != self._blinker or (order.blinker and car.blinker.side != order.blinker):
            self._blinker = order.blinker
            self.publish(topics.BLINKER, msgs.Blinker(order.blinker))
        self._report(now)

    def _leads(self, now: float, time: float, speed: float) -> list[msgs.Lead]:
        """Return what the planner found on the path that it was last given, as it is at `time`."""
        report = self.fresh(topics.LEADS, now, MAX_POSE_AGE)
        if report is None or not self._dispatch.in_control:
            return []
        age = time - seconds(report.header.stamp)
        return [
            dataclasses.replace(lead, gap=lead.gap - (abs(speed) - lead.speed) * age)
            for lead in report.leads
        ]

    def _report(self, now: float) -> None:
        dispatch, stamped = self._dispatch, header(now, frames.MAP)
        if (news := dispatch.take_news()) is not None:
            self.log.info(f"trip {dispatch.number}: {news}")
            if dispatch.outcome == TripStatus.FAILED:
                self._complaint, self._complained = news, now
        self.publish(topics.TRIP, dispatch.status(stamped))
        alert = msgs.Alert("trip_failed", msgs.Alert.WARNING, self._complaint, "")
        self._notifier.tell(now, [], [alert] * (now - self._complained < NOTICE_TIME))
        self._steps += 1
        if news is not None or (self._steps % MARKER_STEPS == 0 and dispatch.number):
            self.publish(topics.MARKERS, markers.decisions(stamped, dispatch.trip, dispatch.order))

    def _complain(self, now: float, text: str) -> None:
        self._complaint, self._complained = text, now
        self.log.warning(text)

    def _latest_situation(self) -> Situation:
        assert self._situation is not None  # no trip starts without one
        return self._situation

    def _ask_route(
        self, goal: msgs.Point, follow: list[msgs.Point]
    ) -> Callable[[], msgs.Route | None]:
        """Return a function that gives the answer to this request, once it has come."""
        now = self._latest_situation()
        # By the time, so that an answer to an earlier life of this node is not taken for ours.
        self._requests = number = max(self._requests + 1, round(self._stamp * 20) % 2**31)
        start, run_up = now.pose.ahead(now.car.centre), now.speed**2 / (2 * FIRM_DECEL)
        self.publish(
            topics.ROUTE_REQUEST,
            msgs.RouteRequest(number, start, now.pose.yaw, run_up, goal, follow),
        )
        return lambda: (
            route if (route := self.latest(topics.ROUTE)) and route.id == number else None
        )

    def _refuel(self) -> None:
        self.publish(topics.REFUEL, header(self._stamp, frames.BASE))

    def health(self, now: float) -> Health:
        if self._roads is None:
            return Health(msgs.DiagnosticStatus.WARN, self._no_map)
        return Health(message=self._dispatch.order.reason)


def _answer(done: bool, success: str, failure: str) -> msgs.TriggerResponse:
    return msgs.TriggerResponse(done, success if done else failure)
