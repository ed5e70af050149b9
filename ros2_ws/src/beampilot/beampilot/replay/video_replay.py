"""Play a video to the model and the HUD, as if it were the camera of a car that says nothing."""

from collections.abc import Generator
from pathlib import Path

from beampilot.graph import Graph, add_window
from beampilot.model_choice import choose_model
from beampilot.overrides import apply_overrides
from beampilot.replay.bag_replay import ReplayOptions
from beampilot.replay.recorded_camera import RecordedCamera
from beampilot_core.lockstep import Lockstep
from beampilot_hud.hud import Hud
from beampilot_hud.video import Film
from beampilot_perception.model import Model
from beampilot_planning.supervisor import Supervisor


class VideoReplay:
    def __init__(self, video: Path, options: ReplayOptions, out: Path) -> None:
        self.written = [out / "drive.mp4"]
        # The supervisor is there to tell the HUD why nothing can drive.
        graph = Graph((RecordedCamera, Model, Supervisor, Hud, Film))
        if options.window:
            add_window(graph)
        apply_overrides(graph, options.params_file, options.assignments)
        choose_model(graph, options.model)
        graph.set(RecordedCamera.name, {"source": str(video)})
        graph.set(Film.name, {"file": str(self.written[0])})
        self.stack = self.screen = Lockstep(graph.daemons())

    def run(self) -> Generator[float, None, None]:
        """Yield the seconds done, after each tick."""
        with self.stack as loop:
            while not any(daemon.finished for daemon in loop.daemons):
                loop.step()
                yield loop.now

    def summary(self) -> list[str]:
        return [f"played {self.stack.now:.1f} s"]
