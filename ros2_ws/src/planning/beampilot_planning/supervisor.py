"""The supervisor node: the one place that decides who drives."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import Daemon, Health, every, on, serves
from beampilot_core.msgs import Alert, DriveStatus
from beampilot_core.settings import setting
from beampilot_core.stamps import header
from beampilot_planning.gates import Fault, Gates
from beampilot_planning.plausible import shows_lane
from beampilot_planning.roll_call import RollCall

PERIOD = 0.05  # s
NOTICE_TIME = 4.0  # s for which a refusal or a hand-over stays on show
OBEY_TIME = 0.3  # s; longer than any input takes to go stale first, and so to be named as the cause
FILL_TIME = 1.5  # s that the stack gets to be ready, after a pause or for a new trip
LISTEN_TIME = 1.0  # s that a new supervisor waits to hear whether the car is being driven
MAX_SETBACK = 0.1  # s by which the clock may go back
SATURATION_TIME = 1.0  # s
AGAIN = "Drive by hand, or engage again."
PAUSED = Fault("game_paused", "the game is paused", "Go back to the game.")
RESTARTED = Fault("restarted", "the stack was restarted during the drive", AGAIN)
SET_BACK = Fault("clock_jumped", "the clock was set back", AGAIN)
STATES = ("off", "engaged", "stopping")
LANE_CHANGES = {
    msgs.Plan.WAITING: ("lane_change_waiting", "about to change lane"),
    msgs.Plan.BLOCKED: ("lane_change_blocked", "lane change waits for a free lane"),
    msgs.Plan.UNCONFIRMED: ("lane_change_unconfirmed", "nudge the wheel to change lane"),
    msgs.Plan.REFUSED: ("lane_change_refused", "no lane change here"),
    msgs.Plan.CHANGING: ("lane_change", "changing lane"),
}


@dataclass(frozen=True)
class SupervisorSettings:
    max_set_speed: float = setting(
        70.0, unit="m/s", low=1.0, high=100.0, doc="A higher set speed is refused."
    )


class Supervisor(Daemon):
    """Engages when every gate is open, hands over to the driver at once, and raises the alerts.

    On a fault it has the car stopped in its lane; a car that it cannot brake is handed over. Only
    the driver, the `engage` service or a new trip ever engages it again.
    """

    name = "supervisor"
    reads = (
        *(topics.VEHICLE_INFO, topics.MOTION, topics.MODEL),
        *(topics.LEARNED, topics.PLAN, topics.OBJECTS, topics.RADAR, topics.BLIND_SPOTS),
    )
    writes = (topics.STATUS, topics.BLINKER)
    # The controller and the backend yield to the driver at once, without waiting for this node.
    gathers = (topics.CAR_STATE, topics.CONTROL, topics.HEARTBEAT)
    tells_time = urgent = True
    settings: SupervisorSettings

    def __init__(self, settings: SupervisorSettings) -> None:
        super().__init__(settings)
        self._gates, self._roll_call = Gates(self), RollCall()
        self._state = DriveStatus.OFF
        self._set_speed: float | None = None
        self._first_speed: float | None = None  # at the first engagement, until one is set
        self._why = ""
        self._faults: list[Fault] = []
        self._fault_since: dict[str, float] = {}
        self._cause: Alert | None = None  # of the stop, for as long as it lasts
        self._notice: Alert | None = None
        self._notice_until = self._unsaturated = self._obeyed = 0.0
        self._trip = 0  # the navigator's number for the trip that it is on
        self._heard_trip: int | None = None
        self._listening = LISTEN_TIME  # s left; counted down, since the clock may not be set yet
        self._supervised = -math.inf
        self._parking = self._resuming = False
        self._engage_by = -math.inf  # until then, it engages as soon as the gates are open

    def accepts(self, message: msgs.Message) -> bool:
        """What the planner cannot use must not pass for a working model."""
        return not isinstance(message, msgs.ModelOutput) or shows_lane(message)

    @every(PERIOD)
    def supervise(self, now: float) -> None:
        if self._listening > 0 and self._listen(now):
            return
        if now < self._supervised - MAX_SETBACK:
            self._start_over(now)
        self._supervised = now
        self._check(now)
        if now < self._engage_by and not self._closed_gates():
            self.engage(now, msgs.TriggerRequest())
        elif self._resuming and now >= self._engage_by:
            self._give_up(now, next(iter(self._faults), PAUSED))
        plan = self.latest(topics.PLAN)
        if self._state == DriveStatus.ENGAGED:
            due = (f for f in self._faults if now - self._fault_since[f.name] >= f.grace)
            if fault := next(due, None):
                self._give_up(now, fault)
            elif now - self._obeyed > OBEY_TIME:
                text = f"an input lapsed, and the controller gave up {now - self._obeyed:.1f} s ago"
                self._give_up(now, Fault("controller_gave_up", text, AGAIN))
            elif plan and plan.lane_change == plan.DONE:
                self.publish(topics.BLINKER, msgs.Blinker(msgs.Blinker.NONE))
        self._report(now)

    @on(topics.CAR_STATE)
    def yield_to_driver(self, now: float, car: msgs.CarState) -> None:
        if self._state == DriveStatus.OFF and not self._resuming:
            return
        if override := next(self._overrides(car), None):
            self._enter(now, DriveStatus.OFF, override.alert(Alert.INFO))
        elif car.paused and self._state != DriveStatus.STOPPING:
            # A pause is no fault: the player expects the drive to go on with the game.
            if not self._resuming:
                self._enter(now, DriveStatus.OFF, PAUSED.alert(Alert.INFO), resuming=True)
            self._engage_by = now + FILL_TIME

    @on(topics.NOTICES)
    def take_note(self, now: float, notices: msgs.Notices) -> None:
        self._gates.note(notices)

    @on(topics.HEARTBEAT)
    def call_roll(self, now: float, beat: msgs.Heartbeat) -> None:
        self._roll_call.hear(self.steady(), beat)

    @on(topics.GUIDANCE)
    def follow_trips(self, now: float, guidance: msgs.Guidance) -> None:
        heard, self._heard_trip = self._heard_trip, guidance.trip
        if guidance.trip == heard:
            return
        self._trip, self._parking = guidance.trip, False
        car = self.latest(topics.CAR_STATE) or msgs.CarState()
        if guidance.trip:
            # One that was under way when this node started is no order to drive.
            if heard is not None and self._state != DriveStatus.ENGAGED:
                self._engage_by = now + FILL_TIME
        # A restarted navigator has no trip either, and the car may still be moving.
        elif heard and (self._state != DriveStatus.STOPPING or car.gearbox.parking_brake):
            self._release(now, "trip_ended", "the trip has ended")

    @on(topics.CONTROL)
    def watch_commands(self, now: float, command: msgs.ControlCommand) -> None:
        self._gates.count(now, command)
        if command.mode == command.DRIVE:
            self._obeyed = now
        undecided = self._listening <= 0 and self._state == DriveStatus.OFF and not self._why
        # The stop of a former life, which `_listen` heard nothing of in its time.
        if command.mode == command.STOP and undecided and self.latest(topics.VEHICLE_INFO):
            self._give_up(now, RESTARTED)
        if not command.saturated:
            self._unsaturated = now

    @on(topics.DRIVER)
    def press(self, now: float, request: msgs.DriverRequest) -> None:
        if request.action == request.ENGAGE:
            self.engage(now, msgs.TriggerRequest())
        elif request.action == request.CANCEL:
            self.cancel(now, msgs.TriggerRequest())
        elif request.action == request.RELEASE:
            self._release(now, "released", request.reason or "released")
        elif request.action == request.SET_SPEED:
            self.set_speed(now, msgs.SetSpeedRequest(request.speed))

    @serves(topics.ENGAGE)
    def engage(self, now: float, request: msgs.TriggerRequest) -> msgs.TriggerResponse:
        if self._state == DriveStatus.ENGAGED:
            return msgs.TriggerResponse(True, "already engaged")
        self._check(now)
        if gates := self._closed_gates():
            self._notice, self._notice_until = gates[0], now + NOTICE_TIME
            return msgs.TriggerResponse(False, " ".join(map(_sentence, gates)))
        if self._first_speed is None and not self._trip and (motion := self.latest(topics.MOTION)):
            self._first_speed = max(motion.speed, 0.0)
        self._obeyed = now
        self._enter(now, DriveStatus.ENGAGED, None)
        return msgs.TriggerResponse(True, "engaged")

    @serves(topics.CANCEL)
    def cancel(self, now: float, request: msgs.TriggerRequest) -> msgs.TriggerResponse:
        driving = self._state == DriveStatus.ENGAGED or now < self._engage_by
        if self._trip and driving and not self._parking:
            self._parking = True
            return msgs.TriggerResponse(True, "parking; cancel again to take over at once")
        self._release(now, "cancelled", "cancelled")
        return msgs.TriggerResponse(True, "the driver drives")

    @serves(topics.SET_SPEED)
    def set_speed(self, now: float, request: msgs.SetSpeedRequest) -> msgs.SetSpeedResponse:
        highest = self.settings.max_set_speed
        if not 0.0 <= request.speed <= highest:  # false for NaN too
            text = f"the set speed must be 0 to {highest:g} m/s, not {request.speed:g}"
            self._notice = Alert("bad_set_speed", Alert.WARNING, text, "Choose another.")
            self._notice_until = now + NOTICE_TIME
            return msgs.SetSpeedResponse(False, text)
        self._set_speed = request.speed
        return msgs.SetSpeedResponse(True, f"set to {request.speed:g} m/s")

    @serves(topics.SIGNAL)
    def signal(self, now: float, request: msgs.SignalRequest) -> msgs.SignalResponse:
        if abs(request.blinker.side) > 1:
            return msgs.SignalResponse(False, "side must be 1 (left), -1 (right) or 0 (off)")
        self.publish(topics.BLINKER, request.blinker)
        return msgs.SignalResponse(True, "")

    def health(self, now: float) -> Health:
        stopping = self._state == DriveStatus.STOPPING
        level = msgs.DiagnosticStatus.ERROR if stopping else msgs.DiagnosticStatus.OK
        return Health(level, STATES[self._state], {f.name: f.text for f in self._faults})

    def _listen(self, now: float) -> bool:
        """Return whether to stay silent: to say "off" would let go of a car that is stopping."""
        car, command = self.latest(topics.CAR_STATE), self.latest(topics.CONTROL)
        self._listening -= PERIOD
        if car and self.latest(topics.VEHICLE_INFO) and (command or car.failsafe):
            self._listening = 0.0
            if car.failsafe or (command and command.mode != command.OFF):
                self._give_up(now, RESTARTED)
        return self._listening > 0

    def _start_over(self, now: float) -> None:
        """Every time that was remembered now lies in the future."""
        self._gates, self._fault_since = Gates(self), {}
        self._engage_by = self._notice_until = -math.inf
        if self._state == DriveStatus.ENGAGED:
            self._give_up(now, SET_BACK)

    def _check(self, now: float) -> None:
        if (
            self._state == DriveStatus.OFF
            and not self._resuming
            and self.age(topics.GUIDANCE, now) > FILL_TIME
        ):
            self._trip = 0  # its navigator is gone, which must not bar driving by the camera
        self._faults = [
            *self._roll_call.faults(self.steady()),
            *self._gates.faults(now, bool(self._trip)),
        ]
        self._fault_since = {f.name: self._fault_since.get(f.name, now) for f in self._faults}

    def _closed_gates(self) -> list[Alert]:
        car = self.latest(topics.CAR_STATE) or msgs.CarState()
        closed = (*self._overrides(car), *[PAUSED] * car.paused, *self._faults)
        return [fault.alert(Alert.WARNING) for fault in closed]

    def _overrides(self, car: msgs.CarState) -> Iterator[Fault]:
        """The backend reports the driver's own inputs, never the echo of ours."""
        if (info := self.latest(topics.VEHICLE_INFO)) and info.shared_control:
            return
        if car.driver_braking:
            yield Fault(
                "driver_braking", "the driver is braking", "Release the brake, then engage."
            )
        if car.driver_steering:
            yield Fault(
                "driver_steering", "the driver is steering", "Let go of the wheel, then engage."
            )
        if car.driver_accelerating and self._trip:
            yield Fault("driver_accelerating", "the driver is accelerating", "Release the pedal.")

    def _release(self, now: float, name: str, text: str) -> None:
        self._engage_by = -math.inf
        if self._state != DriveStatus.OFF or self._resuming:
            self._enter(now, DriveStatus.OFF, Alert(name, Alert.INFO, text, ""))

    def _give_up(self, now: float, fault: Fault) -> None:
        info = self.latest(topics.VEHICLE_INFO)
        can_brake = info is not None and info.brake_gain > 0
        self._enter(
            now, DriveStatus.STOPPING if can_brake else DriveStatus.OFF, fault.alert(Alert.CRITICAL)
        )

    def _enter(self, now: float, state: int, reason: Alert | None, resuming: bool = False) -> None:
        self._resuming, self._engage_by, self._listening = resuming, -math.inf, 0.0
        self._state, self._notice, self._notice_until = state, reason, now + NOTICE_TIME
        self._why = reason.text if reason else ""
        self._cause = reason if state == DriveStatus.STOPPING else None
        self.log.info(f"{STATES[state]}: {_sentence(reason)}" if reason else STATES[state])
        self._report(now)

    def _report(self, now: float) -> None:
        alerts = sorted(self._alerts(now), key=lambda alert: -alert.level)
        unset = math.inf if self._trip else self._first_speed or 0.0  # a trip goes by the limits
        set_speed = min(
            unset if self._set_speed is None else self._set_speed, self.settings.max_set_speed
        )
        stamped = header(now, frames.BASE)
        self.publish(
            topics.STATUS,
            DriveStatus(
                stamped,
                self._state,
                set_speed,
                alerts,
                self._closed_gates(),
                self._resuming,
                self._parking,
                self._why,
                self._trip,
            ),
        )

    def _alerts(self, now: float) -> Iterator[Alert]:
        if self._cause:
            yield self._cause
        if self._notice and self._notice is not self._cause and now < self._notice_until:
            yield self._notice
        yield from (alert for notices in self._gates.noticed(now) for alert in notices.alerts)
        yield from (fault.alert(Alert.WARNING) for fault in self._gates.warnings(now))
        yield from self._roll_call.absences(self.steady())
        if (plan := self.fresh(topics.PLAN, now, 0.5)) is None:
            return
        # The warning sounds for a driver who drives, too.
        command = self.latest(topics.CONTROL) or msgs.ControlCommand()
        if plan.emergency_braking and (self._state != DriveStatus.OFF or command.emergency_brake):
            yield Alert(
                "emergency_braking", Alert.CRITICAL, "braking to avoid a collision", "Brake."
            )
        elif plan.collision_warning:
            yield Alert("collision_warning", Alert.CRITICAL, "collision ahead", "Brake.")
        if self._state != DriveStatus.ENGAGED:
            return
        if (saturated := now - self._unsaturated) > SATURATION_TIME:
            text = f"the steering has been at its limit for {saturated:.1f} s"
            yield Alert("steering_saturated", Alert.WARNING, text, "Slow down, or help to steer.")
        yield from (fault.alert(Alert.WARNING) for fault in self._faults)
        if plan.lane_change in LANE_CHANGES:
            name, text = LANE_CHANGES[plan.lane_change]
            yield Alert(name, Alert.INFO, text, "")


def _sentence(alert: Alert) -> str:
    return f"{alert.name}: {alert.text}. {alert.remedy}".rstrip()
