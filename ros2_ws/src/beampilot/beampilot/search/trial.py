"""Drive one drawn scenario with the stack, and again with the reference driver."""

import gc
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from beampilot.drive import Drive
from beampilot.graph import Graph, sim_graph
from beampilot.model_choice import choose_model
from beampilot.overrides import apply_overrides
from beampilot.search.families import Keys
from beampilot.suite import Run, report_of, scenario_file

UNAVOIDABLE, FAR = 1.5, 10.0  # m of clearance: that a crash which nobody avoids counts as; at most


@dataclass(frozen=True)
class Stack:
    """How the stack under test is set up."""

    sensors: str
    model: str = ""
    params_file: Path | None = None
    settings: Sequence[str] = ()

    def graph(self, scenario: str) -> Graph:
        graph = sim_graph(scenario, choices={"sensors": self.sensors})
        apply_overrides(graph, self.params_file, self.settings)
        choose_model(graph, self.model)
        return graph

    def drive(self, keys: Keys) -> Run:
        """Return the summary. It has passed unless the reference driver does better."""
        gc.collect()  # as `evaluate` does
        with scenario_file(json.dumps(keys).encode()) as path:
            run = Drive(self.graph(path)).run()
            reference = Drive(sim_graph(path, choices={"driver": "reference"})).run()
        run["reference_collisions"] = reference["collisions"]
        if run["collisions"] and not reference["collisions"]:
            run["failures"].append("a collision that the reference driver avoids")
        elif run["lane_departures"] > reference["lane_departures"] + reference["collisions"]:
            run["failures"].append("a lane departure that the reference driver avoids")
        run["passed"] = not run["failures"]
        return run

    def report(self, keys: Keys, title: str, run: Run) -> str:
        with scenario_file(json.dumps(keys).encode()) as path:
            return report_of(self.graph(path), title, run)


def margin(run: Run) -> float:
    """Return what the search makes small. Crashes that nobody could avoid teach little."""
    if not run["passed"]:
        return -1.0
    clearance = FAR if run["min_clearance"] is None else min(run["min_clearance"], FAR)
    # Passing close by a parked car is no near miss, unless the brakes were needed too.
    return UNAVOIDABLE if run["collisions"] else float(clearance + 4.0 / (1.0 + run["decel_max"]))
