"""Several taxis in one town. SUMO runs once in a process, so one node simulates them all."""

import dataclasses
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beampilot_core import msgs, topics
from beampilot_core.daemon import TICK, Health, TimeKeeper, every
from beampilot_core.errors import InputError
from beampilot_core.settings import setting
from beampilot_core.stamps import stamp
from beampilot_core.topics import M, Topic
from beampilot_simulator.scenario import Scenario, ScenarioSettings
from beampilot_simulator.simulator import Simulator, SimulatorSettings
from beampilot_simulator.world import World

if TYPE_CHECKING:
    from beampilot_simulator.town.town import Town

NAMESPACES = tuple(f"taxi_{number}" for number in range(1, 7))
DEFAULT_SCENARIO = "berlin_taxi"
CRAWL = 0.25  # s on the wall clock that a tick is held back for, at most
PATIENCE = 20.0  # s on the wall clock, after which a taxi that lags is taken for dead
_CLOCK = Topic("clock", msgs.Clock, topics.COMMAND, "Simulated time, for one taxi's nodes.")


@dataclass(frozen=True)
class FleetSettings(ScenarioSettings):
    scenario: str = setting(DEFAULT_SCENARIO, fixed=True, doc="One with a map and a seeded trip.")
    taxis: int = setting(len(NAMESPACES), low=1, high=len(NAMESPACES), fixed=True, doc="How many.")
    out: str = setting("", fixed=True, doc="Where each taxi's folder goes; nowhere if empty.")
    wait_for: str = setting("", fixed=True, doc="Each taxi's nodes to hold time for.")


class Taxi(Simulator):
    """The simulator of one car, in a town that it shares."""

    def __init__(self, settings: SimulatorSettings, town: "Town") -> None:
        self._town = town
        super().__init__(settings)

    def make_world(self, scenario: Scenario) -> World:
        from beampilot_simulator.town.world import TownWorld

        return TownWorld(scenario, self._town)

    @every(TICK)
    def tick(self, now: float) -> None:
        super().tick(now)
        if self.finished:
            self._town.retire(self.car.body)


def make_taxis(settings: FleetSettings) -> dict[str, Taxi]:
    """Return the taxis by namespace, each with a trip of its own."""
    from beampilot_simulator.town.world import make_town  # only a map needs SUMO

    town = make_town(fleet_scenario(settings))
    chosen = {
        field.name: getattr(settings, field.name) for field in dataclasses.fields(ScenarioSettings)
    }
    taxis = {}
    for name in NAMESPACES[: settings.taxis]:
        summary = str(Path(settings.out, name, "summary.json")) if settings.out else ""
        taxis[name] = Taxi(SimulatorSettings(**chosen, summary=summary), town)
    return taxis


def fleet_scenario(settings: FleetSettings) -> Scenario:
    scenario = settings.load()
    if scenario.map is None or scenario.trip is None or scenario.trip.from_ is not None:
        raise InputError(f"{settings.scenario}: a fleet needs a map, and a trip without `from`")
    if scenario.actors:
        raise InputError(
            f"{settings.scenario}: actors are placed from one car, and a fleet has several"
        )
    return scenario


@functools.cache
def _within(namespace: str, topic: Topic[M]) -> Topic[M]:
    return dataclasses.replace(topic, name=f"{namespace}/{topic.name}")


_INPUTS = {
    _within(namespace, topic): (namespace, topic)
    for namespace in NAMESPACES
    for topic in (*Simulator.interface().inputs, topics.DIAGNOSTICS)
}


class Fleet(TimeKeeper):
    """Is the `simulator` of every taxi, on the same topics under `taxi_1`, `taxi_2` and so on."""

    name = "fleet"
    reads = tuple(_INPUTS)
    writes = tuple(
        _within(name, topic) for name in NAMESPACES for topic in (*Simulator.writes, _CLOCK)
    )
    settings: FleetSettings

    def __init__(self, settings: FleetSettings) -> None:
        super().__init__(settings)
        self.taxis = make_taxis(settings)
        self._unheard = {
            f"{name}/{node}" for name in self.taxis for node in settings.wait_for.split()
        }
        self._ticked = 0.0  # on the wall clock, as is when each began to lag
        self._lagging: dict[str, float] = {}

    def start(self, now: float) -> None:
        for name, taxi in self.taxis.items():
            taxi.outlets = {topic: self.outlets[_within(name, topic)] for topic in taxi.writes}
            taxi.start(now)

    def receive(self, now: float, topic: Topic[Any], message: Any, finite: bool = True) -> None:
        name, inner = _INPUTS[topic]
        if inner is topics.DIAGNOSTICS:
            self._unheard -= {f"{name}/{status.name}" for status in message.status}
        elif name in self.taxis:
            self.taxis[name].receive(now, inner, message, finite)

    @every(TICK)
    def tick(self, now: float) -> None:
        for name, taxi in self._driving().items():
            taxi.tick(now)
            self.publish(_within(name, _CLOCK), msgs.Clock(stamp(now)))
        self.finished, self._ticked = not self._driving(), self.steady()

    def _driving(self) -> dict[str, Taxi]:
        return {name: taxi for name, taxi in self.taxis.items() if not taxi.finished}

    def expected_nodes(self) -> set[str]:
        return self._unheard  # the host looks only in this namespace, so their reports must tell

    def waiting(self, now: float) -> bool:
        # Left to the host, a long wait would let time run free, and six stacks that share a busy
        # computer would never all catch up at once. So time crawls instead.
        wall = self.steady()
        behind = (name for name, taxi in self._driving().items() if taxi.waiting(now))
        self._lagging = {name: self._lagging.get(name, wall) for name in behind}
        alive = any(wall - since < PATIENCE for since in self._lagging.values())
        return alive and wall - self._ticked < CRAWL

    def health(self, now: float) -> Health:
        return Health(values={"driving": " ".join(self._driving())})

    def exit_status(self) -> int:
        return max(taxi.exit_status() for taxi in self.taxis.values())

    def stop(self) -> None:
        for name, taxi in self.taxis.items():
            taxi.stop()
            self.log.info(f"{name}: {'; '.join(taxi.report()['failures']) or 'passed'}")
