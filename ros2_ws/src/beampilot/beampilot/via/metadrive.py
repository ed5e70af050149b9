"""`--via metadrive`: MetaDrive draws the camera's pictures and moves our car."""

import logging
from pathlib import Path

from beampilot.graph import EVERY_NODE, Graph
from beampilot_benches.metadrive.limits import check_playable
from beampilot_benches.metadrive.nodes import MetaDriveBench, MetaDriveCamera
from beampilot_benches.metadrive.process import find_python
from beampilot_simulator.camera_nodes import Camera
from beampilot_simulator.scenario import Scenario
from beampilot_simulator.simulator import Simulator


def reroute(graph: Graph, scenario: Scenario, out: Path | None) -> None:
    check_playable(scenario)
    find_python()  # so that its absence is told before any drive begins
    if scenario.road and any(each.grade_deg or each.bank_deg for each in scenario.road.segments):
        logging.getLogger(__name__).warning(
            "MetaDrive has no hills or bank: the road is made level"
        )
        graph.set(EVERY_NODE, {"level": True})
    graph.replace(Simulator, MetaDriveBench)
    graph.replace(Camera, MetaDriveCamera)
