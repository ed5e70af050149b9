"""`--via k7`: the scenario's car becomes a KIA K7, which the stack drives over CAN."""

import uuid
from pathlib import Path

from beampilot.graph import EVERY_NODE, Graph
from beampilot.k7_stack import K7_STACK
from beampilot_benches.k7.bench import BenchPandaCan, K7Bench
from beampilot_core.errors import InputError
from beampilot_perception.bsm import Bsm
from beampilot_perception.radar import Radar
from beampilot_simulator.scenario import Scenario
from beampilot_simulator.simulator import Simulator
from beampilot_vehicle_k7.car.dbc import BUSES
from beampilot_vehicle_k7.car.panda_can import PandaCan


def reroute(graph: Graph, scenario: Scenario, out: Path | None) -> None:
    if scenario.trip:
        raise InputError("the K7 cannot drive a trip: the stack has neither its pedals nor a map")
    graph.replace(Simulator, K7Bench)
    graph.remove(Radar)  # it has none
    graph.remove(Bsm)  # it has its own
    present = {daemon.name for daemon in graph.values}
    for daemon in K7_STACK:
        if daemon.name not in present:
            graph.add(daemon)
    graph.replace(PandaCan, BenchPandaCan)

    drive = uuid.uuid4().hex  # virtual buses are shared by name throughout a process
    channel = ",".join(f"{drive}_{bus}" for bus in BUSES)
    graph.set(EVERY_NODE, {"vehicle": "k7"})
    graph.set(K7Bench.name, {"channel": channel, "can_log": str(out / "can.log") if out else ""})
    graph.set(PandaCan.name, {"interface": "virtual", "channel": channel, "transmit": True})
