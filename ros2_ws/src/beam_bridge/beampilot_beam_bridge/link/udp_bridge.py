"""The udp_bridge node."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from beampilot_beam_bridge.link import drawing, surroundings
from beampilot_beam_bridge.link.car import Car
from beampilot_beam_bridge.link.commands import Commands
from beampilot_beam_bridge.link.endpoint import Endpoint
from beampilot_beam_bridge.link.level import LEVEL_TOPICS, Level
from beampilot_beam_bridge.link.player import Player
from beampilot_beam_bridge.link.protocol import BRIDGE_PORT, Address
from beampilot_beam_bridge.link.rack import Racks
from beampilot_beam_bridge.link.reports import VehicleReport, View, WorldReport
from beampilot_beam_bridge.link.telemetry import Telemetry
from beampilot_core import msgs, topics
from beampilot_core.backend import ray_fault
from beampilot_core.daemon import TICK, Daemon, Health, every, on
from beampilot_core.files import user_path
from beampilot_core.notifier import Notifier
from beampilot_core.settings import setting
from beampilot_core.stamps import seconds
from beampilot_core.topics import Topic

MAX_COMMAND_AGE, MAX_STATUS_AGE, MAX_TELEMETRY_AGE = 0.1, 0.35, 0.25  # s
SILENCE = 1.0  # s after which the game, or the vehicle, counts as gone
# s after which a silent node no longer keeps the player's view and keys from them. It is long
# enough for the controller to stop a car whose supervisor has died.
DEAD = 10.0
CHORES = 0.1  # s; what is not urgent is done on each of the game's reports, or else this often
CAMERA_GRACE = 0.5  # s that the mod gets to select the driving camera again


@dataclass(frozen=True)
class BridgeSettings:
    port: int = setting(
        BRIDGE_PORT, low=0, high=65535, fixed=True, doc="The UDP port, which the mod must know too."
    )
    controls: Literal["mod", "wheel"] = setting(
        "mod", fixed=True, doc="`wheel` leaves steering and pedals to the virtual wheel's node."
    )
    camera: Literal["narrow", "wide"] = setting(
        "wide", disengaged=True, doc="`narrow` fills only the model's road view, more finely."
    )
    keep_camera: bool = setting(
        False, doc="Show the driving camera while the player drives, as the engage service needs."
    )
    steering_sweep: bool = setting(
        True, doc="Measure an unknown rack by turning the wheel, once the car stands untouched."
    )
    racks: str = setting(
        "~/.local/state/beampilot/racks.json",
        fixed=True,
        doc="Where measured racks are kept. Empty keeps none.",
    )
    emergency_braking: bool = setting(
        False, fixed=True, doc="Brake to avoid a collision while the player drives, too."
    )
    draw: bool = setting(False, doc="Draw a trip's route, corridors and threats in the game.")


class UdpBridge(Daemon):
    """The vehicle backend for BeamNG.drive. It talks to the mod over UDP on loopback.

    It sends a command only when the controller does, so if either dies, the mod stops the car.
    Bad packets are counted on `diagnostics` and dropped.
    """

    name = "udp_bridge"
    reads = (topics.STATUS, topics.TRIP, topics.ODOMETRY)
    writes: ClassVar[tuple[Topic[Any], ...]] = (
        *(topics.VEHICLE_INFO, topics.CAR_STATE, topics.IMU, topics.DRIVER, topics.NEARBY),
        *(topics.POSE, *LEVEL_TOPICS, topics.NOTICES, topics.TF, topics.GAME_CAMERA),
    )
    urgent = True
    settings: BridgeSettings
    endpoint: Endpoint

    def __init__(self, settings: BridgeSettings | None = None) -> None:
        super().__init__(settings)
        saved = self.settings.racks
        self.racks = Racks(user_path(saved) if saved else None, self.log)
        self._player = Player(lambda request: self.publish(topics.DRIVER, request))
        self._level = Level(self)
        self._car: Car | None = None
        self._commands: Commands | None = None
        self._left: tuple[int, int] | None = None  # the last session, whose packets may straggle
        self._world: WorldReport | None = None
        self._game: Address | None = None
        self._world_at = self._telemetry_at = -math.inf  # on the steady clock
        self._paused = False
        self._view = View()
        self._pose: msgs.Odometry | None = None
        self._notifier = Notifier(self)
        self._wish: tuple[str, str] | None = None
        self._chores_at = -math.inf
        self._anchored: msgs.Odometry | None = None

    def start(self, now: float) -> None:
        self.endpoint = Endpoint(self.settings.port)
        self.publish(topics.GAME_CAMERA, msgs.GameCamera())

    def stop(self) -> None:
        self.endpoint.close()

    @every(TICK)
    def poll(self, now: float) -> None:
        for report, address in self.endpoint.receive():
            match report:
                case Telemetry():
                    self._take_telemetry(now, report)
                case VehicleReport():
                    self._take_vehicle(now, report, address)
                case WorldReport():
                    self._take_world(now, report, address)
                case _:
                    self._level.take(now, report)
        if not 0 <= now - self._chores_at < CHORES:
            self._do_chores(now)
        car = self._car
        if self._paused and car and car.sample:
            self.publish(topics.CAR_STATE, car.state(car.sample, now, paused=True))
        elif self._commands:
            self._commands.repeat_presses()
        if self._world and self._game:
            self._level.ask(now, self.endpoint, self._game)

    def _do_chores(self, now: float) -> None:
        self._chores_at = now
        if self.steady() - self._world_at > SILENCE:
            self._world, self._paused = None, False
            self._show(View())
        if self._world:
            self._serve_player(now)
            self._anchor_odometry()
        self._notify(now)

    # From the game.

    def _take_telemetry(self, now: float, sample: Telemetry) -> None:
        car, commands = self._car, self._commands
        if not (car and commands) or (sample.vehicle, sample.session) != car.session:
            self.endpoint.dropped["other_session"] += 1
            return
        if car.sample and (sample.sequence <= car.sample.sequence or sample.time < car.sample.time):
            self.endpoint.dropped["reordered"] += 1
            return
        self._paused, self._telemetry_at = False, self.steady()
        car.update(now, sample)
        if not car.drivable:
            return
        # Only while commands flow, or nothing would turn the wheel.
        idle = commands.idle and self.age(topics.CONTROL, now) <= MAX_COMMAND_AGE
        if car.survey(sample, self.settings.steering_sweep and idle):
            self.publish(topics.VEHICLE_INFO, car.info(self.settings.emergency_braking))
        self.publish(topics.CAR_STATE, car.state(sample, car.stamp))
        self.publish(topics.IMU, car.imu())

    def _take_vehicle(self, now: float, report: VehicleReport, address: Address) -> None:
        session, last = (report.vehicle, report.session), self._car
        if session == self._left and self.steady() - self._telemetry_at < SILENCE:
            self.endpoint.dropped["other_session"] += 1
            return
        if last and session == last.session:
            last.report = report
        else:
            self._change_car(Car(report, address, self.racks))
        self._level.take(now, report)

    def _change_car(self, car: Car) -> None:
        last, self._car, self._commands = self._car, car, Commands(car, self.endpoint)
        if last:
            same = last.report.vehicle == car.report.vehicle
            self._release("the vehicle was reset" if same else "the player changed vehicle")
            self._left = last.session
        if car.drivable:
            self.publish(topics.VEHICLE_INFO, car.info(self.settings.emergency_braking))

    def _release(self, reason: str) -> None:
        self._player.forget()
        self.publish(topics.DRIVER, msgs.DriverRequest(msgs.DriverRequest.RELEASE, reason=reason))

    def _take_world(self, now: float, world: WorldReport, address: Address) -> None:
        last, car = self._world, self._car
        if last and last.boot == world.boot and world.sequence <= last.sequence:
            self.endpoint.dropped["reordered"] += 1
            return
        if last and last.boot != world.boot:
            self._release("the game's Lua was reloaded")
        elif last and last.seated and not world.seated:
            self._release("the player left the vehicle")
        self._world, self._game, self._world_at = world, address, self.steady()
        self._paused, self._wish, self.endpoint.mismatch = world.paused, None, ""
        self._chores_at = -math.inf
        self._show(world.view)
        self._level.take_world(now, world)
        self._player.follow(
            now, self.fresh(topics.STATUS, now, DEAD), self.fresh(topics.TRIP, now, DEAD)
        )
        self._player.take(now, world, car.speed if car else 0.0)
        ours = car and world.boxes and world.boxes[0][0] == car.report.vehicle
        if car and ours and now - car.stamp < MAX_TELEMETRY_AGE:
            stamp = surroundings.stamp_of(world, car, now)
            self._pose = surroundings.pose_of(world, car, stamp)
            self.publish(topics.POSE, self._pose)
            self.publish(topics.NEARBY, surroundings.nearby_vehicles(world, stamp))

    def _show(self, view: View) -> None:
        if view != self._view:
            self._view = view
            mount = msgs.CameraMount(view.forward, view.height, 0.0, view.pitch, view.yaw)
            self.publish(
                topics.GAME_CAMERA, msgs.GameCamera(view.active, view.wide, view.fov, mount)
            )

    # To the game.

    @on(topics.CONTROL)
    def send_command(self, now: float, command: msgs.ControlCommand) -> None:
        if self._commands is None or self._paused:
            return
        if abs(now - seconds(command.header.stamp)) > MAX_COMMAND_AGE:
            self.endpoint.dropped["stale_command"] += 1
            return
        # The controller hears of a resumed drive a moment after we do.
        off = command.mode == command.OFF
        status = self.fresh(topics.STATUS, now, MAX_STATUS_AGE) if off else None
        hold = status is not None and (status.resuming or status.state != status.OFF)
        if command.emergency_brake and not self.settings.emergency_braking:
            command = dataclasses.replace(command, emergency_brake=0.0)
        self._commands.send(command, hold, self.settings.controls == "wheel")

    @on(topics.BLINKER)
    def move_blinker(self, now: float, blinker: msgs.Blinker) -> None:
        if self._commands:
            self._commands.press("blinker", side=blinker.side)

    @on(topics.REFUEL)
    def refuel(self, now: float, request: msgs.Header) -> None:
        resting = self._car is not None and self._car.speed == 0.0
        at_pump = self._pose and self._level.sells_fuel_at(self._pose.pose.pose.position)
        if self._commands and resting and at_pump:
            self._commands.press("refuel")

    @on(topics.RAY_REQUEST)
    def cast_rays(self, now: float, request: msgs.RayRequest) -> None:
        if fault := ray_fault(request):
            self.log.warning(fault)
        else:
            self._level.rays.ask(now, request)

    @on(topics.MARKERS)
    def draw(self, now: float, markers: msgs.MarkerArray) -> None:
        if self.settings.draw:
            for shape in itertools.islice(drawing.shapes(markers), drawing.MAX_PACKETS):
                self.endpoint.send(self._game, "draw", **shape)

    def _serve_player(self, now: float) -> None:
        player, ready = self._player, self._level.roads.complete and self._pose is not None
        player.step(now, self._view.active, ready, bool(self._car and self._car.speed))
        wanted = player.wants_camera(now, self.settings.keep_camera)
        wish = (self.settings.camera if wanted else "none", player.message(now))
        if wish != self._wish:  # and in answer to each report, so a lost one is soon made good
            self._wish = wish
            self.endpoint.send(self._game, "wish", lens=wish[0], text=wish[1])

    # To the stack.

    def _anchor_odometry(self) -> None:
        last, self._anchored = self._anchored, self.latest(topics.ODOMETRY)
        odometry = self._anchored if self._anchored is not last else None
        if odometry and self._pose and (anchor := surroundings.map_to_odom(self._pose, odometry)):
            self.publish(topics.TF, anchor)

    def _gates(self) -> Iterator[msgs.Gate]:
        world = self._world
        if world is None and self.endpoint.mismatch:
            remedy = "Run beampilot mod install, and restart the game."
            yield msgs.Gate("mod_version", self.endpoint.mismatch, remedy)
        elif world is None:
            remedy = "Start the game, or run beampilot doctor."
            yield msgs.Gate("no_game", "nothing comes from the game's mod", remedy)
        elif not world.protocols:
            remedy = "Switch on Options > Other > Protocols > Other protocols."
            yield msgs.Gate("protocols_off", "the game sends no telemetry", remedy)
        elif not world.seated:
            yield msgs.Gate("no_vehicle", "the player is in no vehicle", "Spawn one.")
        elif self._car and self._commands:
            yield from self._car.gates()
            yield from self._commands.gates()
        if world and not self._view.active:
            text = "the game does not show the driving camera"
            remedy = "Engage with the key in the game, or set udp_bridge.keep_camera."
            yield msgs.Gate("no_driving_camera", text, remedy, CAMERA_GRACE, camera=True)

    def _notify(self, now: float) -> None:
        gates, alerts, car = list(self._gates()), [], self._car
        if car and car.sweep and car.sweep.steering is not None:
            text = "measuring this vehicle's steering"
            alerts.append(msgs.Alert("steering_sweep", msgs.Alert.INFO, text, "Leave it for 6 s."))
        self._notifier.tell(now, gates, alerts)

    def health(self, now: float) -> Health:
        values: dict[str, object] = {f"dropped: {k}": n for k, n in self.endpoint.dropped.items()}
        car, world = self._car, self._world
        reports = (world, car.sample if car else None)
        values["dropped by the mod"] = sum(report.dropped for report in reports if report)
        values["map"] = self._level.roads.progress
        values |= car.facts() if car else {}
        if gate := next((gate for gate in self._gates() if not gate.camera), None):
            return Health(msgs.DiagnosticStatus.WARN, gate.text, values)
        return Health(values=values)
