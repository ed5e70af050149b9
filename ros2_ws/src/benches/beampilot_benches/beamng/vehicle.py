"""A vehicle in the stand-in: how it is built, and its VM."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from beampilot_beam_bridge.link.rack import Rack
from beampilot_benches.beamng.vm import Computer, Vm
from beampilot_core import msgs
from beampilot_core.daemon import TICK
from beampilot_simulator.body import Body
from beampilot_simulator.vehicles import VehicleSpec

PROGRESSION = 0.2  # the share of full lock that a straight rack of the same ratio would lack
GEARS = {
    "D": msgs.Gearbox.DRIVE,
    "R": msgs.Gearbox.REVERSE,
    "P": msgs.Gearbox.PARK,
    "N": msgs.Gearbox.NEUTRAL,
}
FILTERS = {"key": 0, "pad": 1, "wheel": 2}
GearboxKind = Literal["automatic", "manual", "sequential"]


@dataclass(frozen=True)
class Build:
    model: str
    spec: VehicleSpec
    gearbox: GearboxKind = "automatic"
    steering_sign: float = 1.0  # -1 builds a vehicle whose wheels turn against its input

    @property
    def rack(self) -> Rack:
        lock = self.spec.max_wheel_angle
        return Rack((1 - PROGRESSION) * lock, PROGRESSION * lock)

    @property
    def lock(self) -> float:
        """Degrees at the steering wheel, each way."""
        return math.degrees(self.rack.linear * self.spec.steer_ratio)


class Controls(NamedTuple):
    """What the car gets, after the game's filters and its gearbox logic."""

    steering: float = 0.0  # left positive
    throttle: float = 0.0
    brake: float = 0.0
    gear: str = "D"
    parking_brake: bool = False
    blinker: int = 0
    taken: bool = False  # whether the player's pedals are shut out


class Vehicle(Vm):
    def __init__(
        self,
        computer: Computer,
        number: int,
        build: Build,
        body: Body,
        queue: Callable[[str], None],
    ) -> None:
        super().__init__(computer)
        self.number, self.build, self.body, self.queue = number, build, body, queue
        self.refuel: Callable[[float], None] = lambda level: None
        self.wheel_angle = self.rack_position = 0.0  # which the simulator keeps up to date
        self.slipping = False  # likewise
        self.controls = Controls()
        self._shake = random.Random(f"shake {number}").uniform
        spec = build.spec
        sizes = {name: getattr(spec, name) for name in ("length", "width", "height", "wheelbase")}
        facts = {"id": number, "model": build.model, "lock": build.lock, "mass": spec.mass}
        facts |= {"inertia": spec.yaw_inertia, "rearAxle": spec.rear_axle}
        facts |= {"massAhead": spec.cg_to_rear - spec.rear_axle, **sizes}
        inputs = self.part("input", self.common, build.lock)
        gearbox = self.part("gearbox", self.common, build.gearbox, body.speed)
        self.game = self.part("vehicle", self.common, self, self.table(facts), inputs, gearbox)
        self._physics, self._frame = self.game.physics, self.game.frame

    def physics(self, now: float) -> None:
        body = self.body
        self._physics(
            *(now, TICK, body.x, body.y, body.z, body.roll, body.pitch, body.yaw, body.speed),
            *(self.wheel_angle, self.rack_position, self._shake(-1.0, 1.0), self.slipping),
        )

    def frame(self, dt: float) -> None:
        self.controls = Controls(*self._frame(dt))

    def player_input(self, name: str, value: float, device: str = "key") -> None:
        """The player works a control. Steering is right positive, as in the game."""
        self.lua.globals().input.event(name, value, FILTERS[device])

    @property
    def held(self) -> list[str]:
        """The inputs that the player is shut out of."""
        return str(self.game.held()).split()
