"""Drive a scenario on the lockstep host."""

from collections.abc import Callable
from typing import Any

from beampilot.graph import Graph
from beampilot_core import topics
from beampilot_core.lockstep import Lockstep
from beampilot_simulator.camera_nodes import Camera
from beampilot_simulator.simulator import Simulator


class Drive(Lockstep):
    """A simulator graph, run until its scenario ends."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph.daemons())
        (self.simulator,) = (daemon for daemon in self.daemons if isinstance(daemon, Simulator))
        if camera := next((d for d in self.daemons if isinstance(d, Camera)), None):
            # So the next picture is drawn while the model reads this one.
            self.watch(topics.VIEWS, lambda _: camera.draw_ahead(self.simulator.foresee(self.now)))

    def run(self, after_tick: Callable[[], object] = lambda: None) -> dict[str, Any]:
        """Return the summary. The drive stops early if `after_tick` returns true."""
        with self:
            while not self.simulator.finished:
                self.step()
                if after_tick():
                    break
        return self.simulator.report()
