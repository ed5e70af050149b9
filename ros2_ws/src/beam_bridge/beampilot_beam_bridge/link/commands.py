"""Turns the controller's commands into the mod's, for one session."""

from collections.abc import Iterator

from beampilot_beam_bridge.link import telemetry
from beampilot_beam_bridge.link.car import Car
from beampilot_beam_bridge.link.endpoint import Endpoint
from beampilot_core import msgs
from beampilot_core.msgs import ControlCommand, Gearbox
from beampilot_core.numeric import clamp

GEARS = {
    Gearbox.DRIVE: "drive",
    Gearbox.REVERSE: "reverse",
    Gearbox.PARK: "park",
    Gearbox.NEUTRAL: "neutral",
}
MODES = {ControlCommand.DRIVE: "drive", ControlCommand.STOP: "stop"}
REPEATS = 10  # of a press, one a tick
OBEY_TIME = 0.5  # s of the game's


class Commands:
    def __init__(self, car: Car, endpoint: Endpoint) -> None:
        self._car, self._endpoint = car, endpoint
        # As if it were driving, so that commands meant for the last vehicle never take this one.
        self._mode, self._engagement = "drive", 0
        self._held = ControlCommand()
        self._sequence = 0
        self._obeyed = 0.0  # when the mod last did, in the game's time
        self._presses: dict[str, tuple[int, dict[str, int]]] = {}

    @property
    def idle(self) -> bool:
        return self._mode in ("off", "sweep")

    def _number(self, after: int = 0) -> int:
        """By the game's time, so that a restarted bridge counts on from the one before it."""
        time = self._car.sample.time if self._car.sample else 0.0
        return max(round(time * 100), after) + 1

    def send(self, command: ControlCommand, hold: bool, by_wheel: bool) -> None:
        """While `hold`, a command that is OFF leaves the car with its last inputs."""
        car, sample = self._car, self._car.sample
        if sample is None:
            return
        if hold and command.mode not in MODES and self._mode in MODES.values():
            command = self._held
        self._held = command
        mode = MODES.get(command.mode, "off")
        angle = command.steering_angle / car.ratio
        # The virtual wheel knows no curve, and the mod must be told just what that sends.
        straight = clamp(angle / car.rack.angle(1.0), -1.0, 1.0)
        steering = straight if by_wheel else car.rack.steering(angle)
        if mode == "off" and car.sweep and car.sweep.steering is not None:
            mode, steering = "sweep", car.sweep.steering
        if mode != self._mode and mode in ("drive", "sweep"):
            self._engagement = self._number(self._engagement)
        if mode != "drive" or self._mode != "drive" or sample.has(telemetry.OBEYING):
            self._obeyed = sample.time
        self._mode, self._sequence = mode, (self._sequence + 1) % 2**32
        self._endpoint.send(
            car.address,
            "command",
            session=sample.session,
            time=sample.time,
            sequence=self._sequence,
            engagement=self._engagement,
            mode=mode,
            steering=round(steering, 6),
            throttle=round(clamp(command.throttle, 0.0, 1.0), 4),
            brake=round(clamp(command.brake, 0.0, 1.0), 4),
            gear=GEARS.get(command.gearbox.gear, "neutral"),
            parkingBrake=command.gearbox.parking_brake,
            gain=round(min(car.geometry.wheelbase / car.rack.linear, 1000.0), 3),
            wheel=by_wheel,
            emergency=round(clamp(command.emergency_brake, 0.0, 1.0), 4),
        )

    def press(self, kind: str, **fields: int) -> None:
        """Have something done once, whichever packets are lost."""
        _, last = self._presses.get(kind, (0, {"number": 0}))
        self._presses[kind] = REPEATS, {"number": self._number(last["number"]), **fields}

    def repeat_presses(self) -> None:
        car = self._car
        for kind, (left, fields) in self._presses.items():
            if left:
                self._presses[kind] = left - 1, fields
                self._endpoint.send(car.address, kind, session=car.report.session, **fields)

    def gates(self) -> Iterator[msgs.Gate]:
        sample = self._car.sample
        if (
            sample
            and self._held.mode == ControlCommand.DRIVE
            and sample.time - self._obeyed > OBEY_TIME
        ):
            text = f"the mod has not followed commands for {sample.time - self._obeyed:.1f} s"
            yield msgs.Gate("mod_not_obeying", text, "Drive by hand, or engage again.")
