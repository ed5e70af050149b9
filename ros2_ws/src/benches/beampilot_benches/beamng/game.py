"""The stand-in for the game: its VMs, its frames, and what a player can do in it."""

import itertools
import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from beampilot_beam_bridge.mod_files import mod_source
from beampilot_benches.beamng.vehicle import Build, Vehicle
from beampilot_benches.beamng.vm import Computer, Vm
from beampilot_core import msgs
from beampilot_core.daemon import TICK
from beampilot_simulator.body import Body

FRAME_TICKS = 2  # 50 frames a second
FIRST_ID, TRAFFIC_IDS = 9001, 10_000  # the game's ids are large, and none is 0
PORTS_FILE, TRIMS_FILE = "/settings/beampilot/ports.json", "/settings/beampilot/trims.json"
# The game's own numbers.
ACTIONS = {
    msgs.TrafficSignal.GO: 0,
    msgs.TrafficSignal.YELLOW: 1,
    msgs.TrafficSignal.RED: 2,
    msgs.TrafficSignal.STOP_SIGN: 3,
    msgs.TrafficSignal.GIVE_WAY: 4,
}


class Engine(Vm):
    def __init__(self, game: "Game") -> None:
        super().__init__(game.computer)
        self.ray, self._traffic = game.ray, game.traffic
        self.game = self.part("engine", self.common, self)

    def others(self) -> Any:
        return self.table([_row(TRAFFIC_IDS + body.id, body) for body in self._traffic()])


def _row(number: int, body: Body) -> tuple[float, ...]:
    pose = (body.x, body.y, body.z, body.roll, body.pitch, body.yaw)
    return (number, *pose, body.length, body.width, body.height, body.speed)


class Game:
    """`traffic` gives the other vehicles, and `ray` how far one of seven numbers gets."""

    def __init__(
        self, computer: Computer, traffic: Callable[[], Sequence[Body]], ray: Callable[..., float]
    ) -> None:
        self.computer, self.traffic, self.ray = computer, traffic, ray
        self.paused = False
        self.framed = False  # whether the last tick ended a frame
        self.vehicles: list[Vehicle] = []
        self.player: Vehicle | None = None
        self._ids = itertools.count(FIRST_ID)
        self._queued: list[str] = []
        self._level: dict[str, tuple[Any, ...]] = {}  # which a reloaded VM finds again
        self._ticks = 0
        self.engine = Engine(self)

    @property
    def _now(self) -> float:
        """The game's wall clock, which runs through a pause."""
        return self._ticks * TICK

    def launch(self, bridge_port: int, mod_port: int) -> None:
        """Mount the mod, with these ports in its settings file."""
        self.computer.files[PORTS_FILE] = json.dumps({"bridge": bridge_port, "mod": mod_port})
        self.engine.game.load(self._now)

    def close(self) -> None:
        for vm in (self.engine, *self.vehicles):
            vm.close()
        self.computer.network.close()

    def step(self, loading: bool = False) -> None:
        """One tick. While the game is `loading` no vehicle runs, though it is not paused."""
        now = self._now
        self.computer.network.settle()
        running = () if self.paused or loading else self.vehicles
        for vehicle in running:
            vehicle.physics(now)
        self.framed = self._ticks % FRAME_TICKS == 0
        if self.framed:
            queued, self._queued = self._queued, []  # calls between VMs come a frame late
            for vehicle in running:
                vehicle.frame(FRAME_TICKS * TICK)
            for source in queued:
                self.engine.run(source)
            ours = self.player
            seated = (ours.build.model, *_row(ours.number, ours.body)) if ours else ()
            self.engine.game.frame(now, self.paused, *seated)
        self._ticks += 1
        self.computer.network.settle()

    # What a player can do.

    def spawn(self, build: Build, body: Body, number: int | None = None) -> Vehicle:
        """Make a vehicle, and sit in it."""
        number = number or next(self._ids)
        vehicle = Vehicle(self.computer, number, build, body, lambda lua: self._queued.append(lua))
        self.vehicles.append(vehicle)
        self.sit_in(vehicle)
        return vehicle

    def sit_in(self, vehicle: Vehicle | None) -> None:
        if self.player:
            self.player.game.seat(False)
        self.player = vehicle
        if vehicle:
            vehicle.game.seat(True)

    def reload_vehicle(self) -> Vehicle:
        """Ctrl+R: a new VM for the same vehicle. The old one is told nothing."""
        old = self.player
        assert old is not None
        old.close()
        self.vehicles.remove(old)
        self.player = None
        return self.spawn(old.build, old.body, old.number)

    def reload_lua(self) -> None:
        """Ctrl+L: a new VM for the game engine, which inherits the camera and the interface."""
        old = self.engine
        old.game.hook("onSerialize")
        old.close()
        self.engine = Engine(self)
        self.engine.game.camera, self.engine.game.interface = old.game.camera, old.game.interface
        for name, arguments in self._level.items():
            self._load(name, *arguments)
        self.engine.game.load(self._now)

    def set_option(self, key: str, value: object) -> None:
        self.computer.settings[key] = value
        for vehicle in self.vehicles:
            vehicle.game.settingsChanged()

    def key(self, control: str) -> None:
        """Press a key, which goes through the mod's bindings and actions."""
        keys = json.loads((mod_source() / "settings/inputmaps/keyboardBeampilot.json").read_bytes())
        (action,) = (each["action"] for each in keys["bindings"] if each["control"] == control)
        actions = mod_source() / "lua/ge/extensions/core/input/actions/beampilot.json"
        self.engine.run(json.loads(actions.read_bytes())[action]["onDown"])

    def press(self, key: str, value: float = 0.0) -> None:
        """Call what the keys call, as the console can."""
        self.engine.lua.globals().beampilot_main.press(key, value)

    # The level.

    def _load(self, name: str, *arguments: Any) -> None:
        self._level[name] = arguments
        engine = self.engine
        engine.game[name](*(engine.table(a) if isinstance(a, list) else a for a in arguments))

    def set_roads(self, roads: msgs.RoadGraph) -> None:
        ends = (roads.in_position.reshape(-1, 3), roads.out_position.reshape(-1, 3))
        sizes = (roads.in_radius, roads.out_radius, roads.speed_limit, roads.drivability)
        edges = np.column_stack([roads.in_node, roads.out_node, *ends, *sizes])
        self._load("setRoads", roads.keep_left, edges.tolist(), list(roads.lanes))

    def set_signals(self, signals: Sequence[msgs.TrafficSignal]) -> None:
        rows = [(s.from_node, s.to_node, s.x, s.y, s.z, ACTIONS[s.action]) for s in signals]
        self._load("setSignals", rows)

    def set_target(self, stops: Sequence[msgs.Point]) -> None:
        self._load("setTarget", [(at.x, at.y, at.z) for at in stops])

    def set_stations(self, places: Sequence[Sequence[float]], fuel: str = "gasoline") -> None:
        self._load("setStations", [{"pumps": at, "energyTypes": [fuel]} for at in places])
