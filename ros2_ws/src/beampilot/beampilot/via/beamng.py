"""`--via beamng`: the real mod and the real bridge, with a stand-in for the game."""

import importlib.util
from pathlib import Path

from beampilot.graph import Graph
from beampilot_core.errors import InputError
from beampilot_simulator.scenario import Scenario
from beampilot_simulator.simulator import Simulator


def reroute(graph: Graph, scenario: Scenario, out: Path | None) -> None:
    if importlib.util.find_spec("lupa") is None:
        raise InputError("--via beamng needs LuaJIT: pip install 'beampilot[benches]'")
    from beampilot_benches.beamng.bench import BeamngBench
    from beampilot_benches.beamng.bridge import BenchBridge

    graph.replace(Simulator, BeamngBench)
    graph.add(BenchBridge, port=0, racks="")
    # Straight after the game, so that the stack has its telemetry within the same tick.
    graph.values = {BeamngBench: {}, BenchBridge: {}} | graph.values
