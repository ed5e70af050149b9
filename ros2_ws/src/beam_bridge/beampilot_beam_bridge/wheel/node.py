"""The uinput node."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from beampilot_beam_bridge.wheel.device import VirtualWheel
from beampilot_core import msgs, topics
from beampilot_core.daemon import TICK, Daemon, Health, every, on
from beampilot_core.notifier import Notifier
from beampilot_core.settings import setting
from beampilot_core.stamps import seconds

COMMAND_TIMEOUT = 0.25  # s
FAILSAFE_DECEL = 3.5  # m/s^2
AT_REST = 0.2  # m/s
MAX_STOP_TIME = 20.0  # s; enough from 70 m/s, for when the car's speed is unknown too
TEACH_PERIOD = 2.0  # s
Axes = tuple[float, float, float]  # steering, throttle, brake
LET_GO: Axes = (0.0, 0.0, 0.0)
FAILSAFE = msgs.Gate("failsafe", "the virtual wheel is getting no commands", "Take over.")


@dataclass(frozen=True)
class UinputSettings:
    device: str = setting("/dev/uinput", fixed=True, doc="The kernel's uinput device.")
    teach: Literal["none", "steering", "throttle", "brake"] = setting(
        "none",
        disengaged=True,
        doc="Work this axis to and fro instead of driving, so that the game can bind it.",
    )


class Uinput(Daemon):
    """Sends steering and pedals through a virtual wheel, with `udp_bridge.controls` at `wheel`.

    If commands stop, it holds the wheel, brakes to rest, and lets go. Linux only.
    """

    name = "uinput"
    reads = (topics.VEHICLE_INFO, topics.CAR_STATE, topics.STATUS)
    writes = (topics.NOTICES,)
    settings: UinputSettings

    def __init__(self, settings: UinputSettings | None = None) -> None:
        super().__init__(settings)
        self._notifier = Notifier(self)
        self._axes = LET_GO
        self._obeyed: float | None = None  # on the steady clock; None while the player drives
        self._failsafe = False

    def start(self, now: float) -> None:
        self._wheel = VirtualWheel(Path(self.settings.device))

    def stop(self) -> None:
        self._move(LET_GO)  # the game keeps an unplugged wheel's last position
        self._wheel.close()

    @on(topics.CONTROL)
    def obey(self, now: float, command: msgs.ControlCommand) -> None:
        info, status = self.latest(topics.VEHICLE_INFO), self.latest(topics.STATUS)
        stale = abs(now - seconds(command.header.stamp)) > COMMAND_TIMEOUT
        if stale or info is None or self.settings.teach != "none":
            return
        self._failsafe = False
        if command.mode != command.OFF:
            self._obeyed = self.steady()
            steering = -command.steering_angle / info.max_steering_angle
            self._move((steering, command.throttle, command.brake))
        elif status and status.resuming:  # the game may be paused in a bend
            self._obeyed = self.steady()
        else:
            self._let_go()

    @every(TICK)
    def watch(self, now: float) -> None:
        if (axis := self.settings.teach) != "none":
            swing = math.sin(math.tau * self.steady() / TEACH_PERIOD)
            pressed = max(swing, 0.0)
            self._move(
                (
                    swing * (axis == "steering"),
                    pressed * (axis == "throttle"),
                    pressed * (axis == "brake"),
                )
            )
        elif self._obeyed is None:
            self._let_go()
        elif (silence := self.steady() - self._obeyed) > COMMAND_TIMEOUT:
            self._stop_car(now, silence)
        self._notifier.tell(now, [FAILSAFE] * self._failsafe, [])

    def health(self, now: float) -> Health:
        return Health(msgs.DiagnosticStatus.ERROR, FAILSAFE.text) if self._failsafe else Health()

    def _stop_car(self, now: float, silence: float) -> None:
        car, info = (
            self.fresh(topics.CAR_STATE, now, COMMAND_TIMEOUT),
            self.latest(topics.VEHICLE_INFO),
        )
        # A brake held at rest would select reverse in the game's arcade gearbox.
        over = car and (abs(car.speed) < AT_REST or car.driver_braking or car.driver_steering)
        if over or info is None or silence > MAX_STOP_TIME:
            self._let_go()
            return
        self._failsafe = True
        steering, _, brake = self._axes
        self._move((steering, 0.0, max(brake, FAILSAFE_DECEL / info.brake_gain)))

    def _let_go(self) -> None:
        self._obeyed, self._failsafe = None, False
        self._move(LET_GO)

    def _move(self, axes: Axes) -> None:
        # Only changes are sent, so a wheel at rest never overwrites the player's own input.
        if axes != self._axes:
            self._axes = axes
            self._wheel.move(*axes)
