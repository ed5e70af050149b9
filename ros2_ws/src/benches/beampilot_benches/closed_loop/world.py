"""The backend of a closed-loop replay."""

import dataclasses
import math
from collections import defaultdict
from typing import Any

from beampilot_benches.closed_loop import senses
from beampilot_benches.closed_loop.car import StandIn
from beampilot_benches.closed_loop.moments import Cursor, Moment
from beampilot_benches.closed_loop.score import Score
from beampilot_core import frames, msgs, topics
from beampilot_core.bag import Bag
from beampilot_core.daemon import TICK, Daemon, every, on
from beampilot_core.errors import InputError
from beampilot_core.stamps import header, seconds
from beampilot_core.topics import Topic
from beampilot_simulator.sensors import CarSensors
from beampilot_simulator.simulator import CAMERA_DELAY, CAR_DELAY, FRAME_TICKS, NEARBY_DELAY

# Further from the recorded path than this, its pictures say too little, and the driver takes over.
MAX_ASIDE, MAX_TURNED = 5.5, 0.5  # m, rad
SAME_LANE = 2.0  # m from the recorded path, within which its lead is ours
DRIVER_TIME = 1.0  # s that the driver drives before engaging again
MAX_BREAK = 1.0  # s without a recorded picture, after which the recording is taken up anew


class RecordedWorld(Daemon):
    """Shows a vehicle model the recorded road by where it is, and the traffic by what time it is.

    The driver engages wherever the stack allows, and otherwise drives the recorded path.
    """

    name = "recorded_world"
    reads = (topics.CONTROL, topics.PLAN)
    writes = (
        *(topics.VEHICLE_INFO, topics.CAR_STATE, topics.IMU, topics.DRIVER),
        *(topics.CAMERA_MOUNT, topics.MODEL, topics.RADAR, topics.BLIND_SPOTS),
    )

    def __init__(
        self, bag: Bag, info: msgs.VehicleInfo, first: msgs.LearnedValues, last: msgs.LearnedValues
    ) -> None:
        super().__init__()
        self._road, self._traffic = Cursor(bag), Cursor(bag)
        if self._road.next is None:
            raise InputError(f"{bag.path} holds no model outputs, so there is no road to drive")
        self._here, self._then = self._road.advance(), self._traffic.advance()
        self._car = StandIn(info, first, last, self._here)
        self._sensors = CarSensors(self._car, seed=0)
        self.score = Score(self._car)
        self._time = self._driver_time = self._then.time  # on the recording's clock
        self._driven, self._engage_at = False, 0.0
        self._blinker, self._set_speed = self._then.car.blinker, -1.0
        self._ticks = 0
        self._in_transit: defaultdict[int, list[tuple[Topic[Any], Any]]] = defaultdict(list)

    def start(self, now: float) -> None:
        self.publish(topics.VEHICLE_INFO, self._car.info)
        self.publish(topics.CAMERA_MOUNT, self._here.mount)

    @on(topics.BLINKER)
    def move_blinker(self, now: float, blinker: msgs.Blinker) -> None:
        self._blinker = blinker

    @every(TICK)
    def tick(self, now: float) -> None:
        self._send(CAR_DELAY, topics.CAR_STATE, self._sensors.car_state(now, self._blinker))
        self._send(CAR_DELAY, topics.IMU, self._sensors.imu(now))
        if self._ticks % FRAME_TICKS == 0:
            self._look(now)
            self._press_buttons(now)
        for topic, message in self._in_transit.pop(self._ticks, ()):
            self.publish(topic, message)
        self._move(now)
        self._ticks += 1
        self._pass_time()
        ended = self._road.next is None or self._traffic.next is None
        self.finished = ended or self.score.collisions > 0

    def _send(self, delay: float, topic: Topic[Any], message: msgs.Message) -> None:
        self._in_transit[self._ticks + round(delay / TICK)].append((topic, message))

    def _look(self, now: float) -> None:
        car, here, then, stamped = self._car, self._here, self._then, header(now, frames.BASE)
        model = senses.road_seen(here, car.pose, header(now, frames.CAMERA_LEVEL))
        model.leads = senses.leads_seen(then, self._time, car.pose)
        model.objects = senses.objects_seen(then, self._time, car.pose)
        self._send(CAMERA_DELAY, topics.MODEL, model)
        if then.radar:
            tracks = senses.tracks_seen(then, self._time, car.pose, car.body.speed)
            self._send(
                NEARBY_DELAY, topics.RADAR, msgs.RadarTracks(stamped, tracks, then.radar.range)
            )
        if then.blind_spots:
            spots = dataclasses.replace(then.blind_spots, header=stamped)
            self._send(NEARBY_DELAY, topics.BLIND_SPOTS, spots)
        if self._driven:
            self._judge(model)

    def _judge(self, model: msgs.ModelOutput) -> None:
        here, then, plan = self._here, self._then, self.latest(topics.PLAN)
        if not (self._blinker.side or (plan and plan.lane_change == plan.CHANGING)):
            self.score.add_lane(model, here.mount.forward)
        at = self._car.pose.seen_from(here.pose(here.time))
        if then.leads and then.leads.leads and abs(at.y) < SAME_LANE and self._car.info.brake_gain:
            lead, seen = then.leads.leads[0], seconds(then.leads.header.stamp)
            its = then.station(seen) + lead.gap + lead.speed * (self._time - seen)
            self.score.add_gap(its - here.station(here.time) - at.x)
        else:
            self.score.add_gap(math.inf)

    def _press_buttons(self, now: float) -> None:
        status = self._then.status
        wanted = status.set_speed if status.state == status.ENGAGED else None
        if wanted is None:  # at the start, the one that the recorded drive was about to use
            wanted = status.set_speed if now < DRIVER_TIME else abs(self._then.motion.speed)
        if wanted != self._set_speed:
            self._set_speed = wanted
            self.publish(topics.DRIVER, msgs.DriverRequest(msgs.DriverRequest.SET_SPEED, wanted))
        if not self._driven and now >= self._engage_at:
            self.publish(topics.DRIVER, msgs.DriverRequest(msgs.DriverRequest.ENGAGE))

    def _move(self, now: float) -> None:
        car, command = self._car, self.fresh(topics.CONTROL, now, 2 * TICK)
        driving = command is not None and command.mode == command.DRIVE and now >= self._engage_at
        if self._driven and (not driving or self._astray()):
            self.score.takeovers += 1
            self._hand_to_driver(now)
        elif driving and not self._driven:
            self._driven = True
            self.score.engage()
        if command and self._driven:
            if car.info.brake_gain:
                car.step(now, command)
            else:  # by the time, since by the place it would never leave a stop
                car.steer_at_pace(now, command, self._then, self._time)
            self.score.add_tick()
            while (ahead := self._road.next) and self._has_passed(ahead):
                self._here = self._road.advance()
        else:
            self._here, self._driver_time = _a_tick_on(self._road, self._here, self._driver_time)
            car.follow(self._here, self._driver_time)
        car.slopes.motion = self._here.motion

    def _astray(self) -> bool:
        at = self._car.pose.seen_from(self._here.pose(self._here.time))
        return abs(at.y) > MAX_ASIDE or abs(at.yaw) > MAX_TURNED

    def _has_passed(self, moment: Moment) -> bool:
        return self._car.pose.seen_from(moment.pose(moment.time)).x >= 0

    def _hand_to_driver(self, now: float) -> None:
        self._driven, self._engage_at, self._driver_time = False, now + DRIVER_TIME, self._here.time
        self.publish(topics.DRIVER, msgs.DriverRequest(msgs.DriverRequest.RELEASE))

    def _pass_time(self) -> None:
        before = self._then.car.blinker.side
        self._then, self._time = _a_tick_on(self._traffic, self._then, self._time)
        if self._then.car.blinker.side != before:
            self._blinker = self._then.car.blinker
        self._car.driver_nudge = self._then.car.nudge.side


def _a_tick_on(cursor: Cursor, moment: Moment, time: float) -> tuple[Moment, float]:
    """Return the moment and the recording's time, a tick later."""
    time += TICK
    if cursor.next and abs(cursor.next.time - time) > MAX_BREAK:
        time = cursor.next.time
    while cursor.next and time - MAX_BREAK <= cursor.next.time <= time + TICK / 2:
        moment = cursor.advance()
    return moment, time
