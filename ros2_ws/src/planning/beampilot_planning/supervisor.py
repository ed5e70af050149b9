"""The supervisor node: the one place that decides who drives."""

from collections.abc import Iterator
from dataclasses import dataclass

from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import Daemon, Health, every, on, serves
from beampilot_core.msgs import Alert, DriveStatus
from beampilot_core.settings import setting
from beampilot_core.stamps import header
from beampilot_planning.gates import Fault, Gates

NOTICE_TIME = 4.0  # s for which a refusal or a hand-over stays on show
OBEY_TIME = 0.3  # s; longer than any input takes to go stale first, and so to be named as the cause
SATURATION_TIME = 1.0  # s
STATES = ("off", "engaged", "stopping")
LANE_CHANGES = {
    msgs.Plan.WAITING: ("lane_change_waiting", "about to change lane"),
    msgs.Plan.BLOCKED: ("lane_change_blocked", "lane change waits for a free lane"),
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
    the driver or the `engage` service ever engages it again.
    """

    name = "supervisor"
    reads = (
        *(topics.VEHICLE_INFO, topics.MOTION, topics.MODEL),
        *(topics.LEARNED, topics.PLAN, topics.LEADS, topics.RADAR, topics.BLIND_SPOTS),
    )
    writes = (topics.STATUS, topics.BLINKER)
    settings: SupervisorSettings

    def __init__(self, settings: SupervisorSettings) -> None:
        super().__init__(settings)
        self._gates = Gates(self)
        self._state = DriveStatus.OFF
        self._set_speed: float | None = None
        self._faults: list[Fault] = []
        self._fault_since: dict[str, float] = {}
        self._cause: Alert | None = None  # of the stop, for as long as it lasts
        self._notice: Alert | None = None
        self._notice_until = self._unsaturated = self._obeyed = 0.0

    @every(0.05)
    def supervise(self, now: float) -> None:
        self._check(now)
        plan = self.latest(topics.PLAN)
        if self._state == DriveStatus.ENGAGED:
            due = (f for f in self._faults if now - self._fault_since[f.name] >= f.grace)
            if fault := next(due, None):
                self._give_up(now, fault)
            elif now - self._obeyed > OBEY_TIME:
                text = f"an input lapsed, and the controller gave up {now - self._obeyed:.1f} s ago"
                self._give_up(
                    now, Fault("controller_gave_up", text, "Drive by hand, or engage again.")
                )
            elif plan and plan.lane_change == plan.DONE:
                self.publish(topics.BLINKER, msgs.Blinker(msgs.Blinker.NONE))
        self._report(now)

    @on(topics.CAR_STATE)
    def yield_to_driver(self, now: float, car: msgs.CarState) -> None:
        if self._state != DriveStatus.OFF and (override := next(_overrides(car), None)):
            self._enter(now, DriveStatus.OFF, override.alert(Alert.INFO))

    @on(topics.CONTROL)
    def watch_commands(self, now: float, command: msgs.ControlCommand) -> None:
        self._gates.count(now, command)
        if command.mode == command.DRIVE:
            self._obeyed = now
        if not command.saturated:
            self._unsaturated = now

    @on(topics.DRIVER)
    def press(self, now: float, request: msgs.DriverRequest) -> None:
        if request.action == request.ENGAGE:
            self.engage(now, msgs.TriggerRequest())
        elif request.action == request.CANCEL:
            self.cancel(now, msgs.TriggerRequest())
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
        if self._set_speed is None and (motion := self.latest(topics.MOTION)):
            self._set_speed = min(max(motion.speed, 0.0), self.settings.max_set_speed)
        self._obeyed = now
        self._enter(now, DriveStatus.ENGAGED, None)
        return msgs.TriggerResponse(True, "engaged")

    @serves(topics.CANCEL)
    def cancel(self, now: float, request: msgs.TriggerRequest) -> msgs.TriggerResponse:
        if self._state != DriveStatus.OFF:
            self._enter(now, DriveStatus.OFF, Alert("cancelled", Alert.INFO, "cancelled", ""))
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

    def _check(self, now: float) -> None:
        self._faults = list(self._gates.faults(now))
        self._fault_since = {f.name: self._fault_since.get(f.name, now) for f in self._faults}

    def _closed_gates(self) -> list[Alert]:
        overrides = _overrides(self.latest(topics.CAR_STATE) or msgs.CarState())
        return [fault.alert(Alert.WARNING) for fault in (*overrides, *self._faults)]

    def _give_up(self, now: float, fault: Fault) -> None:
        info = self.latest(topics.VEHICLE_INFO)
        can_brake = info is not None and info.brake_gain > 0
        self._enter(
            now, DriveStatus.STOPPING if can_brake else DriveStatus.OFF, fault.alert(Alert.CRITICAL)
        )

    def _enter(self, now: float, state: int, reason: Alert | None) -> None:
        self._state, self._notice, self._notice_until = state, reason, now + NOTICE_TIME
        self._cause = reason if state == DriveStatus.STOPPING else None
        self.log.info(f"{STATES[state]}: {_sentence(reason)}" if reason else STATES[state])
        self._report(now)

    def _report(self, now: float) -> None:
        alerts = sorted(self._alerts(now), key=lambda alert: -alert.level)
        set_speed = min(self._set_speed or 0.0, self.settings.max_set_speed)
        stamped = header(now, frames.BASE)
        self.publish(
            topics.STATUS,
            DriveStatus(stamped, self._state, set_speed, alerts, self._closed_gates()),
        )

    def _alerts(self, now: float) -> Iterator[Alert]:
        if self._cause:
            yield self._cause
        if self._notice and self._notice is not self._cause and now < self._notice_until:
            yield self._notice
        yield from (fault.alert(Alert.WARNING) for fault in self._gates.warnings(now))
        if (plan := self.fresh(topics.PLAN, now, 0.5)) is None:
            return
        # The warning sounds for a driver who drives, too.
        if plan.emergency_braking and self._state != DriveStatus.OFF:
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


def _overrides(car: msgs.CarState) -> Iterator[Fault]:
    """The backend reports the driver's own inputs, never the echo of ours."""
    if car.driver_braking:
        yield Fault("driver_braking", "the driver is braking", "Release the brake, then engage.")
    if car.driver_steering:
        yield Fault(
            "driver_steering", "the driver is steering", "Let go of the wheel, then engage."
        )


def _sentence(alert: Alert) -> str:
    return f"{alert.name}: {alert.text}. {alert.remedy}".rstrip()
