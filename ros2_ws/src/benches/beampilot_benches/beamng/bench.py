"""The simulator, dressed as BeamNG.drive."""

import dataclasses
import json
import math
from collections import deque
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from beampilot_beam_bridge.link.rays import ray_rows
from beampilot_benches.beamng.game import TRIMS_FILE, Game
from beampilot_benches.beamng.network import Network
from beampilot_benches.beamng.vehicle import GEARS, Build, GearboxKind, Vehicle
from beampilot_benches.beamng.vm import Computer
from beampilot_core import frames, msgs, topics
from beampilot_core.backend import MAX_RAYS, ray_fault
from beampilot_core.daemon import TICK, every, on
from beampilot_core.settings import setting
from beampilot_core.stamps import header, seconds
from beampilot_core.topics import LATCHED, M, Topic
from beampilot_simulator.actuators import AngleRack
from beampilot_simulator.ego import COMMAND_TIMEOUT
from beampilot_simulator.simulator import (
    CAMERA_DELAY,
    FRAME_TICKS,
    OWN_TOPICS,
    Simulator,
    SimulatorSettings,
)

BRIDGE_PORT = Topic("sim/bridge_port", msgs.String, LATCHED, "The port that the bridge was given.")
KEYS = {
    msgs.DriverRequest.ENGAGE: "engage",
    msgs.DriverRequest.CANCEL: "cancel",
    msgs.DriverRequest.SET_SPEED: "speed",
    msgs.DriverRequest.TRIP: "trip",
}
MOD_CAMERA = (0.15, 1.22)  # m ahead of the box and above the road, before the player trims it
MIN_GRAB = 0.05  # of full lock; the game cannot feel a hand on a wheel that does not move
KEPT_RAYS = 8 * MAX_RAYS


@dataclass(frozen=True)
class BenchSettings(SimulatorSettings):
    packet_loss: float = setting(
        0.0, low=0.0, high=1.0, fixed=True, doc="The share of UDP packets that is lost, each way."
    )
    capture_delay: float = setting(
        0.0, unit="s", low=0.0, high=1.0, fixed=True,
        doc="By how much a picture is older than its stamp says. The stack is not told.",
    )  # fmt: skip
    gearbox: GearboxKind = setting("automatic", fixed=True, doc="The car's.")


class BeamngBench(Simulator):
    """Plays a scenario in a stand-in for the game. The stack meets only the mod, through UDP."""

    writes: ClassVar[tuple[Topic[Any], ...]] = tuple(t for t in OWN_TOPICS if t is not topics.TF)
    settings: BenchSettings

    def __init__(self, settings: BenchSettings) -> None:
        super().__init__(settings)
        car, ego = self.car, self.scenario.ego
        if not isinstance(car.rack, AngleRack):  # the game steers every car by angle
            lag = car.spec.steer_lag if ego.steer_lag is None else ego.steer_lag
            car.rack = AngleRack(car.spec, car.rack.ratio, lag)
        car.throttle_by_wire = True
        self.build = Build(ego.vehicle, car.spec, settings.gearbox)
        self._pictures: deque[msgs.SimWorld] = deque()
        self._rays: dict[tuple[float, ...], float] = {}
        self._player = (0.0, 0.0, 0)  # the brake, wheel and indicator that the game last heard of
        self._throttle = 0.0  # likewise
        self._shown: msgs.SimWorld | None = None
        self._shown_at = -math.inf

    def start(self, now: float) -> None:
        computer = Computer(Network(self.settings.packet_loss, self.scenario.seed))
        # The player has trimmed the camera to where the simulator's own sits.
        spec, (clearance, height) = self.car.spec, MOD_CAMERA
        forward = spec.camera_forward - spec.length / 2 - clearance
        trims = {"forward": forward, "height": spec.camera_height - height}
        computer.files[TRIMS_FILE] = json.dumps({self.build.model: trims})
        self.game = Game(computer, self.traffic.within, self._ray)
        self.game.set_stations(self.tank.stations)
        super().start(now)

    @on(BRIDGE_PORT)
    def meet_bridge(self, now: float, port: msgs.String) -> None:
        self.launch(int(port.data), 0)

    def launch(self, bridge_port: int, mod_port: int) -> None:
        self.game.launch(bridge_port, mod_port)
        self.change_vehicle(self.build)

    def change_vehicle(self, build: Build) -> Vehicle:
        """Give the simulator's car to a new vehicle in the game. The old one stays where it is."""
        if old := self.game.player:
            old.body = dataclasses.replace(old.body, speed=0.0)
        return self.game.spawn(build, self.car.body)

    def stop(self) -> None:
        self.game.close()
        super().stop()

    @every(TICK)
    def tick(self, now: float) -> None:
        if self.game.paused:
            self.game.step()
        else:
            super().tick(now)
        self._show(now)

    def controls(self, now: float) -> msgs.ControlCommand:
        car, vehicle = self.car, self.game.player or self.game.vehicles[-1]
        build = vehicle.build
        rack, sign, ratio = build.rack, build.steering_sign, car.spec.steer_ratio
        vehicle.wheel_angle, vehicle.slipping = car.rack.wheel_angle, car.chassis.slipping
        vehicle.rack_position = sign * rack.steering(car.rack.wheel_angle * car.rack.ratio / ratio)
        vehicle.game.level, vehicle.refuel = self.tank.level, self._fill
        self._act_as_player(vehicle)
        self.game.step()

        given = vehicle.controls
        if self.game.framed:
            self.driver.blinker = msgs.Blinker(given.blinker)
            self._player = (*self._player[:2], given.blinker)
        car.gearbox = msgs.Gearbox(GEARS[given.gear], given.parking_brake)
        # Always fresh and never OFF: the car gets the game's inputs, whoever left them there.
        modes = msgs.ControlCommand
        return msgs.ControlCommand(
            header(now, frames.BASE),
            mode=modes.DRIVE if self.is_driven(now, given.taken) else modes.STOP,
            steering_angle=sign * rack.angle(given.steering) * ratio,
            throttle=given.throttle,
            brake=given.brake,
            gearbox=car.gearbox,
        )

    def is_driven(self, now: float, taken: bool) -> bool:
        """For the score: whether the mod has the car, and is not stopping it."""
        command = self._command
        stopping = command.mode == command.STOP
        return taken and not stopping and now - seconds(command.header.stamp) <= COMMAND_TIMEOUT

    def _act_as_player(self, vehicle: Vehicle) -> None:
        car, (last_brake, last_wheel, last_side) = self.car, self._player
        brake, wheel, side = car.driver_brake / car.spec.max_decel, 0.0, self.driver.blinker.side
        if car.driver_wheel_angle is not None:
            wheel = vehicle.build.rack.steering(car.driver_wheel_angle)
            wheel = math.copysign(max(abs(wheel), MIN_GRAB), wheel)
        if brake != last_brake:
            vehicle.player_input("brake", min(brake, 1.0), "wheel")
        if car.driver_throttle != self._throttle:
            self._throttle = car.driver_throttle
            vehicle.player_input("throttle", self._throttle, "wheel")
        if wheel != last_wheel:
            vehicle.player_input("steering", -wheel, "wheel")
        if side != last_side:
            vehicle.game.moveIndicator(side)
        self._player = brake, wheel, side

    def tell(self, topic: Topic[M], message: M) -> None:
        """The mod reads the car and the traffic for itself. The rest becomes the game's level."""
        match message:
            case msgs.DriverRequest():
                self.game.press(KEYS[message.action], message.speed)
            case msgs.RoadGraph():
                self.game.set_roads(message)
            case msgs.TrafficSignals():
                self.game.set_signals(message.signals)
            case msgs.Destination():
                self.game.set_target(message.stops)

    def publish(self, topic: Topic[M], message: M) -> None:
        if isinstance(message, msgs.SimWorld):
            self._pictures.append(message)
        else:
            super().publish(topic, message)

    def foresee(self, now: float) -> None:
        """The game may be paused before its next picture."""

    def _show(self, now: float) -> None:
        """Hand the camera each picture late, with a stamp that does not admit it."""
        late = CAMERA_DELAY + self.settings.capture_delay - TICK / 2
        if self._pictures and now - seconds(self._pictures[0].header.stamp) > late:
            self._shown = self._pictures.popleft()
        elif not (self.game.paused and round(now / TICK) % FRAME_TICKS == 0):
            return
        if self._shown and now - self._shown_at > 2.5 * TICK:
            self._shown_at, stamped = now, header(now - CAMERA_DELAY, frames.MAP)
            super().publish(topics.SIM_WORLD, dataclasses.replace(self._shown, header=stamped))

    # The bridge does what these did.

    def move_blinker(self, now: float, blinker: msgs.Blinker) -> None:
        pass

    def refuel(self, now: float, request: msgs.Header) -> None:
        pass

    def anchor_odometry(self, now: float, odometry: msgs.Odometry) -> None:
        pass

    @on(topics.RAY_REQUEST)
    def cast_rays(self, now: float, request: msgs.RayRequest) -> None:
        """Cast the rays together, which is far cheaper than one by one when the mod asks."""
        if not ray_fault(request):
            if len(self._rays) > KEPT_RAYS:
                self._rays.clear()
            rows = ray_rows(request)
            distances = self.ray_distances(rows[:, :3], rows[:, 3:6], rows[:, 6])
            self._rays.update(zip(map(tuple, rows.tolist()), distances.tolist(), strict=True))

    def _ray(self, *ray: float) -> float:
        if ray in self._rays:
            return self._rays[ray]
        row = np.array(ray, np.float64)
        return float(self.ray_distances(row[:3], row[3:6], row[6:])[0])

    def _fill(self, level: float) -> None:
        self.tank.level = level
