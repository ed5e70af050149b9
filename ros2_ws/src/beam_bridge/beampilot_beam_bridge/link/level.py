"""What trips need of the game's level: roads, signals, rays, the GPS target and the stations."""

import math

import numpy as np

from beampilot_beam_bridge.link.endpoint import Endpoint
from beampilot_beam_bridge.link.protocol import Address
from beampilot_beam_bridge.link.rays import Rays
from beampilot_beam_bridge.link.reports import (
    Hits,
    RoadChunk,
    SignalReport,
    Station,
    VehicleReport,
    WorldReport,
)
from beampilot_beam_bridge.link.roads import RoadFetch, traffic_signals
from beampilot_core import frames, msgs, topics
from beampilot_core.arrays import Floats
from beampilot_core.backend import HOSE
from beampilot_core.daemon import Daemon
from beampilot_core.stamps import header

LEVEL_TOPICS = (topics.ROADS, topics.SIGNALS, topics.RAY_HITS, topics.DESTINATION, topics.FUEL)


class Level:
    def __init__(self, bridge: Daemon) -> None:
        self._bridge = bridge
        self.roads = RoadFetch(-1)
        self.rays = Rays()
        self._stops: Floats | None = None
        self._stations: list[Station] = []
        self._vehicle: VehicleReport | None = None

    def take_world(self, now: float, world: WorldReport) -> None:
        if self.roads.map != world.map:
            self.roads = RoadFetch(world.map)
        if world.stations is not None and world.stations != self._stations:
            self._stations = world.stations
            self._publish_fuel(now)
        if world.destination is None:
            return
        # The path shortens as the car moves, which is news only to a trip that is about to start.
        stops, asked = world.destination[0], any(press.key == "trip" for press in world.presses)
        if asked or self._stops is None or not np.array_equal(stops, self._stops):
            self._stops = stops
            lists = ([msgs.Point(*at) for at in rows.tolist()] for rows in world.destination)
            self._bridge.publish(topics.DESTINATION, msgs.Destination(*lists))

    def take(self, now: float, report: RoadChunk | SignalReport | Hits | VehicleReport) -> None:
        match report:
            case RoadChunk() if graph := self.roads.add(now, report):
                self._bridge.publish(topics.ROADS, graph)
            case SignalReport() if self.roads.complete and report.map == self.roads.map:
                self._bridge.publish(topics.SIGNALS, traffic_signals(now, report))
            case Hits() if hits := self.rays.answer(now, report):
                self._bridge.publish(topics.RAY_HITS, hits)
            case VehicleReport():
                self._vehicle = report
                self._publish_fuel(now)

    def ask(self, now: float, endpoint: Endpoint, game: Address) -> None:
        """Ask the game for whatever is still unanswered."""
        for part in self.rays.due(now):
            endpoint.send(game, "rays", **part)
        if chunks := self.roads.wanted(now):
            endpoint.send(game, "roads", chunks=chunks)

    def sells_fuel_at(self, at: msgs.Point) -> bool:
        return any(math.dist((at.x, at.y, at.z), pump) <= HOSE for pump in self._pumps())

    def _pumps(self) -> list[list[float]]:
        fuels = self._vehicle.fuels if self._vehicle else frozenset()
        return [each.at for each in self._stations if each.fuels & {"any", *fuels}]

    def _publish_fuel(self, now: float) -> None:
        if self._vehicle:
            pumps = [msgs.Point(*at) for at in self._pumps()]
            fuel = msgs.Fuel(header(now, frames.MAP), self._vehicle.fuel, pumps)
            self._bridge.publish(topics.FUEL, fuel)
