"""The simulator node: a vehicle backend whose car, road and traffic are made up."""

import dataclasses
import json
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from beampilot_core import frames, msgs, topics
from beampilot_core.arrays import Floats
from beampilot_core.backend import anchor, ray_fault
from beampilot_core.daemon import TICK, Health, TimeKeeper, every, on
from beampilot_core.files import set_aside, write_atomically
from beampilot_core.settings import setting
from beampilot_core.stamps import header, seconds
from beampilot_core.topics import M, Topic
from beampilot_simulator.body import Body
from beampilot_simulator.driver import Driver
from beampilot_simulator.latency import Latency
from beampilot_simulator.scenario import Scenario, ScenarioSettings
from beampilot_simulator.scoring import Score
from beampilot_simulator.sensors import CarSensors, nearby_vehicles
from beampilot_simulator.summary import Summary, judge
from beampilot_simulator.tank import Tank
from beampilot_simulator.trip_score import TripScore
from beampilot_simulator.vehicles import vehicle_info
from beampilot_simulator.world import World
from beampilot_simulator.worlds import make_world

FRAME_TICKS = 5  # cameras and radar run at 20 Hz
SIGNAL_TICKS, FUEL_TICKS = 10, 100
CAR_DELAY, NEARBY_DELAY, CAMERA_DELAY = 0.02, 0.03, 0.04  # s from the truth to its message
CONTACT_RANGE = 30.0  # m; nearer cars are scored on every tick
# A stack that keeps up has answered by these ages.
MAX_COMMAND_AGE, MAX_FRAME_AGE = 0.015, 0.115
WARM_UP = 0.15  # s that the stack needs to fill, before it can answer at all

# What any backend would publish, which goes through `tell`, and what only a simulator does.
BACKEND_TOPICS = (
    *(topics.VEHICLE_INFO, topics.CAR_STATE, topics.IMU, topics.DRIVER, topics.NEARBY),
    *(topics.POSE, topics.ROADS, topics.SIGNALS, topics.DESTINATION, topics.FUEL, topics.RAY_HITS),
)
OWN_TOPICS = (topics.GROUND_TRUTH, topics.SIM_WORLD, topics.STALL, topics.TF)

Batch = list[tuple[Topic[Any], msgs.Message]]


@dataclass(frozen=True)
class SimulatorSettings(ScenarioSettings):
    summary: str = setting("", fixed=True, doc="Where to write summary.json; nowhere if empty.")
    wait_for: str = setting("", fixed=True, doc="Nodes to hold time for, separated by spaces.")


class Simulator(TimeKeeper):
    """Plays a scenario, scores it from ground truth, and keeps the graph's time.

    If commands stop for 0.25 s while the stack drives, it holds the curvature and brakes.
    """

    name = "simulator"
    reads = (topics.PLAN,)  # only to tell whether the stack keeps up
    writes: ClassVar[tuple[Topic[Any], ...]] = (*BACKEND_TOPICS, *OWN_TOPICS)
    urgent = True
    settings: SimulatorSettings

    def __init__(self, settings: SimulatorSettings) -> None:
        super().__init__(settings)
        self.scenario = scenario = settings.load()
        self.world = world = self.make_world(scenario)
        self.car, self.traffic = world.car, world.traffic
        self.tank = Tank(scenario.fuel, world.stations, self.car)
        self.driver = Driver(scenario, world, self._emit)
        self._sensors = CarSensors(self.car, scenario.seed)
        self._score = Score(world)
        self._trip_score = TripScore(world) if scenario.trip else None
        self._trip = msgs.TripStatus()
        self._latency = Latency()
        self._in_transit: defaultdict[int, Batch] = defaultdict(list)  # by the tick it arrives
        self._command = msgs.ControlCommand()
        self._foreseen: msgs.SimWorld | None = None
        self._ticks = self._emergencies = 0
        self._first_tick = self._last_tick = 0.0  # on the wall clock
        self._poses: dict[float, tuple[float, float, float, float]] = {}

    def make_world(self, scenario: Scenario) -> World:
        return make_world(scenario)

    def start(self, now: float) -> None:
        self.world.open()
        self.tell(topics.VEHICLE_INFO, vehicle_info(self.scenario.ego.vehicle, self.car.spec))
        if self.scenario.trip:
            self.tell(topics.ROADS, self.world.roads())
            stops = [msgs.Point(*stop) for stop in self.world.stops]
            self.tell(topics.DESTINATION, msgs.Destination(stops))

    # A bench overrides these two, and the handlers that work the car, to put a backend between.

    def tell(self, topic: Topic[M], message: M) -> None:
        """Pass on what the car or its driver has to say to the stack."""
        self.publish(topic, message)

    def controls(self, now: float) -> msgs.ControlCommand:
        """Return what the car's steering and pedals are asked to do on this tick."""
        return self._command

    def _emit(self, topic: Topic[M], message: M) -> None:
        (self.publish if topic in OWN_TOPICS else self.tell)(topic, message)

    @every(TICK)
    def tick(self, now: float) -> None:
        self._last_tick = time.perf_counter()
        self._first_tick = self._first_tick or self._last_tick
        framed = self._ticks % FRAME_TICKS == 0
        self._sense(now, framed)

        car, command = self.car, self.controls(now)
        self.driver.step(now, command.mode == command.DRIVE and not car.failsafe)
        car.step(now, command)
        blinker = self.driver.blinker.side
        self.traffic.step(now, blinker)
        others = self.traffic.within() if framed else self.traffic.within(CONTACT_RANGE)
        self._score.add(now, blinker, others)
        if framed or self._score.collisions.found:
            self._score.add_clearances([*others, *self.world.near_obstacles()])
        if self._trip_score:
            self.tank.step()
            self.world.watch()
            self._trip_score.add(now)
        self._ticks += 1
        self.finished = (
            self._ticks >= round(self.scenario.duration / TICK)
            or self.world.ended()
            or bool(self._score.collisions.found)
            or self._trip_is_over()
        )

    def _trip_is_over(self) -> bool:
        trip, status = self.scenario.trip, self._trip
        over = status.state == status.OFF and status.outcome != status.NONE
        return trip is not None and over and not trip.keep_going

    def _sense(self, now: float, framed: bool) -> None:
        ego = self.car.body
        self._send(CAR_DELAY, topics.CAR_STATE, self._sensors.car_state(now, self.driver.blinker))
        self._send(CAR_DELAY, topics.IMU, self._sensors.imu(now))
        self._poses[round(now, 2)] = (ego.x, ego.y, ego.z, ego.yaw)
        self._poses.pop(round(now - 1.0, 2), None)
        if framed:
            self.publish(topics.GROUND_TRUTH, self._ground_truth(now))
            others, built = self.traffic.within(), self.world.near_obstacles(overhead=True)
            nearby = nearby_vehicles(now, ego, others, built)
            self._send(NEARBY_DELAY, topics.NEARBY, nearby)
            self._send(CAMERA_DELAY, topics.SIM_WORLD, self._foreseen or self._scene(now, others))
            self._foreseen = None
        if framed and self.scenario.trip:
            self._sense_for_trip(now)
        for topic, message in self._in_transit.pop(self._ticks, ()):
            self._emit(topic, message)

    def _scene(self, now: float, others: list[Body]) -> msgs.SimWorld:
        bodies = [self.car.body, *others]
        world = msgs.SimWorld(header(now, frames.MAP), [body.to_box() for body in bodies])
        world.stations = np.array([body.station for body in bodies])
        world.offsets = np.array([body.offset for body in bodies])
        if "camera" in self.scenario.ego.sensors:
            world.signals = self.world.signals()
        else:
            world.obstacles = [body.to_box() for body in self.world.near_obstacles()]
        return world

    def foresee(self, now: float) -> msgs.SimWorld | None:
        """After a tick, return what the next will send the camera. No command can change that."""
        if self._ticks % FRAME_TICKS == 0:
            self._foreseen = self._scene(now + TICK, self.traffic.within())
        return self._foreseen

    def _sense_for_trip(self, now: float) -> None:
        self._send(NEARBY_DELAY, topics.POSE, self._ground_truth(now))
        if self._ticks % SIGNAL_TICKS == 0:
            signals = msgs.TrafficSignals(header(now, frames.MAP), self.world.signals())
            self._send(NEARBY_DELAY, topics.SIGNALS, signals)
        if self._ticks % FUEL_TICKS == 0:
            self._send(NEARBY_DELAY, topics.FUEL, self.tank.reading(now))

    def _send(self, delay: float, topic: Topic[M], message: M) -> None:
        self._in_transit[self._ticks + round(delay / TICK)].append((topic, message))

    def _ground_truth(self, now: float) -> msgs.Odometry:
        car, ego = self.car, self.car.body
        position, angles = (ego.x, ego.y, ego.z), (ego.roll, ego.pitch, ego.yaw)
        rates = msgs.Vector3(car.roll_rate, car.pitch_rate, car.chassis.yaw_rate)
        twist = msgs.Twist(msgs.Vector3(ego.speed, car.side_speed, 0.0), rates)
        return frames.odometry(
            frames.transform(now, frames.MAP, frames.BASE, position, angles), twist
        )

    @on(topics.CONTROL)
    def take_command(self, now: float, command: msgs.ControlCommand) -> None:
        self._latency.command(command)
        if seconds(command.header.stamp) < now + TICK:  # one from the future would never grow stale
            self._emergencies += command.emergency_brake > 0 and not self._command.emergency_brake
            self._command = command

    @on(topics.BLINKER)
    def move_blinker(self, now: float, blinker: msgs.Blinker) -> None:
        self.driver.blinker = blinker

    @on(topics.KEYS)
    def take_keys(self, now: float, keys: msgs.Keys) -> None:
        self.driver.take_keys(now, keys)

    @on(topics.RAY_REQUEST)
    def cast_rays(self, now: float, request: msgs.RayRequest) -> None:
        if fault := ray_fault(request):
            self.log.warning(fault)
            return
        distances = self.ray_distances(request.origins, request.directions, request.ranges)
        hits = msgs.RayHits(header(now, frames.MAP), request.id, distances.astype(np.float32))
        self._send(TICK, topics.RAY_HITS, hits)

    def ray_distances(self, origins: Floats, directions: Floats, ranges: Floats) -> Floats:
        """Return how far each ray gets before it meets the ground or what is built."""
        return self.world.surfaces.cast(origins.reshape(-1, 3), directions.reshape(-1, 3), ranges)

    @on(topics.REFUEL)
    def refuel(self, now: float, request: msgs.Header) -> None:
        self.tank.fill()

    @on(topics.TRIP)
    def follow_trip(self, now: float, status: msgs.TripStatus) -> None:
        self._trip = status

    @on(topics.FRAME_READY)
    def time_picture(self, now: float, note: msgs.TimeReference) -> None:
        self._latency.picture(note)

    @on(topics.ODOMETRY)
    def anchor_odometry(self, now: float, odometry: msgs.Odometry) -> None:
        """Publish map to odom, as a perfect localiser would. It is for viewers only."""
        if truth := self._poses.get(round(seconds(odometry.header.stamp), 2)):
            self.publish(topics.TF, anchor(odometry, *truth))

    def expected_nodes(self) -> set[str]:
        return set(self.settings.wait_for.split())

    def waiting(self, now: float) -> bool:
        plan = self.latest(topics.PLAN) or msgs.Plan()
        return (
            now - seconds(self._command.header.stamp) > MAX_COMMAND_AGE
            or now - seconds(plan.frame_stamp) > MAX_FRAME_AGE
        ) and now > WARM_UP

    def health(self, now: float) -> Health:
        if self.car.failsafe:
            return Health(msgs.DiagnosticStatus.ERROR, "commands have stopped; braking to rest")
        return Health(values={"time": f"{now:.1f} of {self.scenario.duration:g} s"})

    def report(self) -> dict[str, Any]:
        """Return the contents of `summary.json` for the drive so far."""
        score, lanes, collisions = self._score, self.world.lanes, self._score.collisions.found
        trip = self._trip_score.figures(collisions) if self._trip_score else {}
        summary = Summary(
            sim_time=round(self._ticks * TICK, 2),
            wall_time=self._last_tick - self._first_tick,
            distance=score.distance,
            final_speed=round(score.speed, 6),
            final_lane=lanes.lane(self.car.body),
            collisions=len(collisions),
            lane_departures=lanes.departures,
            disengagements=self.driver.disengagements,
            lateral_error_rms=lanes.error_rms,
            lateral_error_max=lanes.error_max,
            lateral_accel_max=score.side_accel.largest,
            lateral_jerk_max=score.side_jerk.largest,
            decel_max=abs(score.speed_change.lowest),
            min_gap=score.min_gap,
            min_clearance=score.min_clearance,
            emergency_brakings=self._emergencies,
            collision_log=[dataclasses.asdict(collision) for collision in collisions],
            frame_to_command_ms=self._latency.percentiles(),
            trip_reason=self._trip.reason,
            **trip,
        )
        return judge(summary, self.scenario.expect or {}, self.finished)

    def exit_status(self) -> int:
        return 0 if self.report()["passed"] else 1

    def stop(self) -> None:
        self.world.close()
        report = self.report()
        self.log.info("; ".join(report["failures"]) or "the drive met everything expected of it")
        if self.settings.summary:
            path = Path(self.settings.summary)
            path.parent.mkdir(parents=True, exist_ok=True)
            set_aside(path)
            write_atomically(path, json.dumps(report, indent=2) + "\n")
