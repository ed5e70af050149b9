"""A fleet: the whole stack once for each taxi, all in one simulated town."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from beampilot.graph import Graph, sim_graph
from beampilot_core.lockstep import Lockstep
from beampilot_simulator.fleet import NAMESPACES, FleetSettings, fleet_scenario, make_taxis
from beampilot_simulator.simulator import Simulator


def taxi_graphs(settings: FleetSettings, record: bool = False) -> dict[str, Graph]:
    """Return each taxi's nodes by namespace, without the simulator, which the taxis share."""
    fleet_scenario(settings)
    graphs = {}
    for name in NAMESPACES[: settings.taxis]:
        out = Path(settings.out, name) if settings.out else None
        graphs[name] = sim_graph(settings.scenario, settings.seed, out, record)
        graphs[name].remove(Simulator)
    return graphs


class FleetDrive:
    """A lockstep host for each taxi, which is what a namespace is without ROS."""

    def __init__(self, settings: FleetSettings, graphs: Mapping[str, Graph]) -> None:
        self.taxis = make_taxis(settings)
        self.hosts = {
            name: Lockstep([taxi, *graphs[name].daemons()]) for name, taxi in self.taxis.items()
        }

    def run(self, after_tick: Callable[[], object] = lambda: None) -> dict[str, dict[str, Any]]:
        """Return each taxi's summary. The drive stops early if `after_tick` returns true."""
        with ExitStack() as hosts:
            for host in self.hosts.values():
                hosts.enter_context(host)
            while driving := [name for name, taxi in self.taxis.items() if not taxi.finished]:
                for name in driving:
                    self.hosts[name].step()
                if after_tick():
                    break
        return {name: taxi.report() for name, taxi in self.taxis.items()}
