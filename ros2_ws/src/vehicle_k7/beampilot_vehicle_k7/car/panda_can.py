"""The panda_can node: the only one that touches the car's buses."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import can

from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import TICK, Daemon, Health, every
from beampilot_core.errors import InputError
from beampilot_core.files import user_path
from beampilot_core.msgs import Alert, DriverRequest, Gate
from beampilot_core.notifier import Notifier
from beampilot_core.numeric import clamp
from beampilot_core.settings import setting
from beampilot_core.stamps import header, seconds
from beampilot_core.topics import M, Topic
from beampilot_vehicle_k7.car import gates, links, reports
from beampilot_vehicle_k7.car.car import MAX_AGE, MAX_SENSOR_AGE, Car, Press
from beampilot_vehicle_k7.car.cruise import Cruise
from beampilot_vehicle_k7.car.dbc import CANCEL, SET, Frame
from beampilot_vehicle_k7.car.receiver import ROUTES
from beampilot_vehicle_k7.car.sender import Sender
from beampilot_vehicle_k7.car.torque import MAX_TORQUE, Steering
from beampilot_vehicle_k7.car.vision_cruise import VisionCruise
from beampilot_vehicle_k7.panda.bus import PandaBus

MIN_STEERING_SPEED = 1.0  # m/s
WARNING_ANGLE = 0.875 * reports.K7.max_steering_angle  # plans stop short of tighter bends
PANDA_WAIT = 1.0  # s after SET that the Panda gets to allow steering
MAX_LEADS_AGE = 0.35  # s
MAX_CLOCK_ERROR = 60.0  # s from the wall's; simulated time starts at zero
CRUISE_ALERT_TIME = 4.0  # s
SWITCHED_OFF = Gate("switched_off", "steering is switched off", "Set panda_can.steering to true.")
SHADOW = Alert("shadow_mode", Alert.INFO, "shadow mode: nothing is sent to the car", "")


@dataclass(frozen=True)
class PandaCanSettings:
    interface: Literal["panda", "socketcan", "log", "virtual"] = setting(
        "panda", fixed=True, doc="Where frames come from. `socketcan` and `log` only receive."
    )
    channel: str = setting(
        "can0,can1,can2",
        fixed=True,
        doc="The log file, or the SocketCAN or virtual channels of buses 0, 1 and 2.",
    )
    transmit: bool = setting(
        False, fixed=True, doc="Send to the car. If not, frames are only computed and recorded."
    )
    imu: bool = setting(
        True, fixed=True, doc="Publish the car's own. Off leaves it to another node."
    )
    steering: bool = setting(True, doc="Off refuses engagement, and ends a drive.")
    vision_cruise: bool = setting(
        True, disengaged=True, doc="Press SET- and RES+ to follow a lead."
    )


class PandaCan(Daemon):
    """Reads the KIA K7's buses, steers it by torque, and works its cruise control.

    Torque is asked for only while the supervisor is engaged and every gate here is open. It goes
    out only with `transmit`, and then only if the Panda's safety mode agrees.
    """

    name = "panda_can"
    reads = (*gates.WATCHED, topics.LEADS)
    writes = (
        *(topics.VEHICLE_INFO, topics.CAR_STATE, topics.IMU, topics.BLIND_SPOTS, topics.TYRES),
        *(topics.CRUISE, topics.DRIVER, topics.NOTICES, topics.CAN_RECEIVED, topics.CAN_COMPUTED),
    )
    settings: PandaCanSettings

    def __init__(self, settings: PandaCanSettings) -> None:
        super().__init__(settings)
        if settings.transmit and settings.interface not in ("panda", "virtual"):
            raise InputError(
                f"panda_can.transmit needs the Panda and its safety mode; {settings.interface}"
                " only receives"
            )
        self._car, self._watchdog, self._latch = Car(), gates.Watchdog(), gates.Latch()
        self._required = gates.REQUIRED | ({"ESP12": MAX_SENSOR_AGE} if settings.imu else {})
        self._steering, self._sender, self._cruise = Steering(), Sender(), Cruise()
        self._vision = VisionCruise(self._cruise)
        self._notifier = Notifier(self)
        self._closed: list[Gate] = []
        self._engaged = self._cancelled = self._panda_refused = False
        self._engage_by: float | None = None
        self._told_speed = 0.0
        self._send_error = ""
        self._sent = 0

    def open_link(self, now: float) -> links.Link:
        settings = self.settings
        if settings.interface == "panda":
            # On the clock of a bag or a simulator, their commands would pass for fresh.
            if settings.transmit and abs(now - time.time()) > MAX_CLOCK_ERROR:
                raise InputError("panda_can.transmit needs the wall clock, not use_sim_time")
            return links.PandaLink(PandaBus(transmit=settings.transmit, clock=self.steady))
        if settings.interface == "log":
            return links.LogLink(user_path(settings.channel), now)
        if settings.interface == "virtual":
            return links.VirtualLink(settings.channel)
        return links.ChannelLink(settings.interface, settings.channel)

    def start(self, now: float) -> None:
        self._link = link = self.open_link(now)
        # The only way out. In shadow mode there is none, whatever happens to the settings later.
        self._out = link if self.settings.transmit and isinstance(link, links.Transmitter) else None
        self.publish(topics.VEHICLE_INFO, reports.K7)

    def stop(self) -> None:
        self._steering.step(self._car.time, None, 0.0, 0, pressed=False)
        self._send(self._sender.frames(self._car, False, self._steering))
        self._link.close()

    def receive(self, now: float, topic: Topic[M], message: M, finite: bool = True) -> None:
        super().receive(now, topic, message, finite)
        if finite and topic in gates.WATCHED:
            # One from the future stays the latest, and those it displaces must not vouch for it.
            kept: Any = self.latest(topic) or message
            ahead = seconds(kept.header.stamp) > now
            self._watchdog.feed(self.steady(), topic, kept if ahead else message)

    @every(TICK)
    def tick(self, now: float) -> None:
        car, steering = self._car, self._steering
        received = self._link.receive(now, self._engaged)
        car.update(self.steady(), received)
        self._pass_buttons_on()
        self._decide(now)
        wanted, angle_age = self._wanted_torque(), min(car.time - car.heard["SAS11"], MAX_AGE)
        steering.step(car.time, wanted, car.angle, car.driver_torque, car.pressed, angle_age)
        button = self._cruise_button(now)
        computed = (
            [] if self._link.problem else self._sender.frames(car, self._engaged, steering, button)
        )
        transmitted = self._send(computed)

        stamped = header(now, frames.BASE)
        self._notifier.tell(now, self._closed, list(self._alerts()))
        self._report(stamped)
        if used := [frame for frame in received if frame[:2] in ROUTES and len(frame.data) <= 8]:
            self.publish(topics.CAN_RECEIVED, reports.traffic(stamped, used, False))
        if computed:
            self.publish(topics.CAN_COMPUTED, reports.traffic(stamped, computed, transmitted))

    def _decide(self, now: float) -> None:
        """CANCEL and the gates act here first, and go on acting until the supervisor agrees."""
        status = self.latest(topics.STATUS)
        engaged = status is not None and status.state == status.ENGAGED
        self._closed = self._latch.hold(self._closed_gates(now), engaged)
        self._cancelled &= engaged
        silent = self._watchdog.silent(self._car.time, topics.STATUS)
        self._engaged = engaged and not (self._cancelled or silent)

    def _closed_gates(self, now: float) -> list[Gate]:
        problem = self._link.problem or self._send_error
        panda = list(gates.panda_gates(problem, self._out.refusal if self._out else ""))
        self._panda_refused = bool(panda)
        return [
            *[SWITCHED_OFF] * (not self.settings.steering),
            *gates.car_gates(self._car, self._required, self.latest(topics.LEARNED), problem),
            *panda,
            *self._watchdog.gates(self._car.time, now, self.latest(topics.PLAN)),
        ]

    def _wanted_torque(self) -> int | None:
        command = self.latest(topics.CONTROL)
        if self._closed or not (self._engaged and command and command.mode == command.DRIVE):
            return None
        if self._waiting():
            return 0  # with the request and the helper on, so that the unit stays ready
        return round(clamp(command.steering_torque, -1.0, 1.0) * MAX_TORQUE)

    def _waiting(self) -> bool:
        return self._car.speed < MIN_STEERING_SPEED or self._watchdog.path_unusable

    def _cruise_button(self, now: float) -> int:
        car, cruise = self._car, self._cruise
        # A tap of the brake or of CANCEL could hide in a gap.
        watched = car.fresh("AHB1", MAX_SENSOR_AGE) and car.fresh("CLU11", MAX_SENSOR_AGE)
        cruise.follow(car, watched and not self._watchdog.late)
        wanted = self._vision.choose(car, self.fresh(topics.LEADS, now, MAX_LEADS_AGE))
        if self._closed or not (self._engaged and self.settings.vision_cruise):
            cruise.hold_off(car.time)
            return 0
        return cruise.pulse(car, wanted, heard=self._out is not None)

    def _send(self, computed: list[Frame]) -> bool:
        self._send_error = ""
        if not (self._out and computed) or self.steady() - self._car.time > gates.MAX_COMMAND_AGE:
            return False  # the last: this process was held up after it had computed them
        try:
            self._out.send(computed)
        except can.CanError as error:
            self._send_error = f"cannot send: {error}"
            return False
        self._sent += len(computed)
        return True

    def _pass_buttons_on(self) -> None:
        car = self._car
        for press in car.presses:
            if press == Press(SET, down=False):
                self._engage_by = car.time + PANDA_WAIT
            elif press == Press(CANCEL, down=True):
                self._engage_by, self._cancelled = None, True
                self.publish(topics.DRIVER, DriverRequest(DriverRequest.CANCEL))
        # By the last tick's gates, which the supervisor has heard of.
        if self._engage_by is not None and (not self._panda_refused or car.time > self._engage_by):
            self._engage_by, self._cancelled = None, False
            self.publish(topics.DRIVER, DriverRequest(DriverRequest.ENGAGE))

    def _alerts(self) -> Iterator[Alert]:
        car = self._car
        if not self._out:
            yield SHADOW
        if not self._engaged:
            return
        if self._steering.paused:
            text = "steering is paused in a tight turn"
            yield Alert("steering_paused", Alert.WARNING, text, "Steer; straighten up to resume.")
        elif abs(car.angle) > WARNING_ANGLE and not car.pressed:
            text = "the bend is as tight as can be steered"
            yield Alert("steering_near_limit", Alert.WARNING, text, "Help to steer.")
        if car.speed < MIN_STEERING_SPEED:
            yield Alert("stopped", Alert.INFO, "steering waits until the car moves", "")
        elif self._watchdog.path_unusable:
            yield Alert("path_unusable", Alert.WARNING, "the path is unclear", "Steer by hand.")
        if not car.fresh("AHB1"):
            text = "the brake pedal cannot be read, so no lead is followed"
            yield Alert("brake_pedal_unknown", Alert.WARNING, text, "Keep your own distance.")
        if car.time - self._cruise.lost_at < CRUISE_ALERT_TIME:
            text = "lost track of the cruise control, so no lead is followed"
            yield Alert("cruise_lost", Alert.WARNING, text, "Brake, then press SET.")
        if car.time - self._vision.ignored_at < CRUISE_ALERT_TIME:
            yield Alert("cruise_not_slowing", Alert.WARNING, "the car does not slow", "Brake.")

    def _report(self, stamped: msgs.Header) -> None:
        car, steering = self._car, self._steering
        if all(car.fresh(name, MAX_SENSOR_AGE) for name in gates.SENSORS):
            steered = self._out and steering.request and not self._waiting()
            torque, paused = steering.torque / MAX_TORQUE, self._engaged and not steered
            self.publish(topics.CAR_STATE, reports.car_state(stamped, car, torque, paused))
        if self.settings.imu and "ESP12" in car.arrived:
            self.publish(topics.IMU, reports.imu(stamped, car))
        if "LCA11" in car.arrived:  # never repeated, or a dead monitor would read as clear
            self.publish(topics.BLIND_SPOTS, reports.blind_spots(stamped, car))
        if "TPMS11" in car.arrived:
            self.publish(topics.TYRES, reports.tyres(stamped, car))

    @every(0.1)
    def report_cruise(self, now: float) -> None:
        cruise, scale = self._cruise, self._vision.scale or 1.0
        stamped, ceiling = header(now, frames.BASE), cruise.ceiling / scale
        state = msgs.StockCruise(stamped, cruise.active, cruise.set_speed / scale, ceiling)
        self.publish(topics.CRUISE, state)
        if cruise.ceiling != self._told_speed:
            self._told_speed = cruise.ceiling
            self.publish(topics.DRIVER, DriverRequest(DriverRequest.SET_SPEED, ceiling))

    def health(self, now: float) -> Health:
        values: dict[str, object] = {
            "sent frames": self._sent,
            "bad frames": self._car.dropped,
            **self._link.details(),
            **{gate.name: gate.text for gate in self._closed},
        }
        if self._link.problem:
            return Health(msgs.DiagnosticStatus.ERROR, self._link.problem, values)
        level = msgs.DiagnosticStatus.WARN if self._closed else msgs.DiagnosticStatus.OK
        return Health(level, "transmitting" if self._out else "shadow mode", values)
