"""The simulator behind a virtual K7. The stack meets it through CAN frames alone."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import can

from beampilot_benches.k7.driver import K7Driver
from beampilot_benches.k7.virtual_car import VirtualK7
from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import Health, on
from beampilot_core.errors import InputError
from beampilot_core.files import set_aside
from beampilot_core.settings import setting
from beampilot_core.stamps import header
from beampilot_core.topics import M, Topic
from beampilot_perception.bsm import Bsm, BsmSettings
from beampilot_simulator.simulator import OWN_TOPICS, Simulator, SimulatorSettings
from beampilot_vehicle_k7.car.dbc import Frame
from beampilot_vehicle_k7.car.links import VirtualLink, to_message
from beampilot_vehicle_k7.car.panda_can import PandaCan, PandaCanSettings
from beampilot_vehicle_k7.car.torque import MAX_TORQUE


@dataclass(frozen=True)
class K7BenchSettings(SimulatorSettings):
    channel: str = setting("can0,can1,can2", fixed=True, doc="The three virtual buses.")
    can_log: str = setting("", fixed=True, doc="Where to write every frame; nowhere if empty.")


class K7Bench(Simulator):
    """Plays a scenario as a KIA K7 on three virtual CAN buses."""

    writes = OWN_TOPICS
    settings: K7BenchSettings

    def __init__(self, settings: K7BenchSettings) -> None:
        super().__init__(settings)
        self.car.shared_control = True
        self.k7 = VirtualK7()
        self._hands = K7Driver(self.car, self.k7)
        self._monitor = Bsm(BsmSettings())
        self._monitor.outlets[topics.BLIND_SPOTS] = self._light_mirrors
        self._monitor.outlets[topics.CORNER_RADAR] = lambda scan: None  # the K7 has only the lamps
        self._state: msgs.CarState | None = None
        self._now = 0.0
        self._log: can.CanutilsLogWriter | None = None
        self._opened = ExitStack()

    def start(self, now: float) -> None:
        super().start(now)
        self._buses = VirtualLink(self.settings.channel)
        self._opened.callback(self._buses.close)
        if self.settings.can_log:
            path = Path(self.settings.can_log)
            path.parent.mkdir(parents=True, exist_ok=True)
            set_aside(path)
            self._log = can.CanutilsLogWriter(path)
            self._opened.callback(self._log.stop)

    def stop(self) -> None:
        with self._opened:
            self._record(self._buses.receive(self._now, False), received=False)
            if fault := self.k7.steering.fault:
                self.log.error(f"the steering unit latched a fault: {fault}")
            super().stop()

    def tell(self, topic: Topic[M], message: M) -> None:
        if isinstance(message, msgs.CarState):
            self._state = message
        elif isinstance(message, msgs.Imu) and self._state:
            self.k7.feel(self._state, message)
        elif isinstance(message, msgs.NearbyVehicles):
            self._monitor.scan(self._now, message)
        elif isinstance(message, msgs.DriverRequest):
            self._hands.want(self._now, message)

    def controls(self, now: float) -> msgs.ControlCommand:
        k7, heard = self.k7, self._buses.receive(now, False)
        self._record(heard, received=False)
        self._now = now
        k7.hear(heard)
        throttle, brake = self._hands.step(now)
        if self._state:  # the sensors take a moment to report
            spoken = k7.speak()
            self._buses.send(spoken)
            self._record(spoken, received=True)
        # The unit is the only rate limit here, so that torque which stops does so at once.
        self.car.rack.torque = torque = k7.steering.torque / MAX_TORQUE
        command = msgs.ControlCommand(header(now, frames.BASE), steering_torque=torque)
        # Never OFF: the cruise and the free wheel go on working while the stack does not drive.
        command.mode = command.DRIVE if k7.steering.engaged else command.STOP
        command.throttle, command.brake = throttle, brake
        return command

    @on(topics.BLINKER)
    def move_blinker(self, now: float, blinker: msgs.Blinker) -> None:
        """No frame moves the stalk. The driver lets it go once the lane change is done."""
        if blinker.side == blinker.NONE:
            self.driver.blinker = blinker

    def health(self, now: float) -> Health:
        if fault := self.k7.steering.fault:
            return Health(msgs.DiagnosticStatus.ERROR, f"the steering unit has faulted: {fault}")
        return super().health(now)

    def _light_mirrors(self, spots: msgs.BlindSpots) -> None:
        self.k7.signals |= {"CF_Lca_IndLeft": spots.left, "CF_Lca_IndRight": spots.right}

    def _record(self, batch: list[Frame], received: bool) -> None:
        """`received` is as the stack sees it."""
        if self._log:
            for message in map(to_message, batch):
                message.timestamp, message.is_rx = self._now, received
                self._log(message)


class BenchPandaCan(PandaCan):
    """The real node. The bench switches `transmit` on, so it must not reach a real bus."""

    def __init__(self, settings: PandaCanSettings) -> None:
        if settings.interface != "virtual":
            raise InputError(f"--via k7 has only virtual buses, not {settings.interface}")
        super().__init__(settings)
