"""Play a video to the model and the HUD, as if it were the camera of a car that says nothing."""

import dataclasses
from collections.abc import Generator
from pathlib import Path

from beampilot.graph import Graph, add_window
from beampilot.model_choice import choose_model
from beampilot.overrides import apply_overrides
from beampilot.replay.bag_replay import ReplayOptions
from beampilot.replay.mounting import Given, mount_in_file
from beampilot.replay.recorded_camera import RecordedCamera
from beampilot_core import msgs
from beampilot_core.lockstep import Lockstep
from beampilot_hud.hud import Hud
from beampilot_hud.video import Film
from beampilot_perception.model import Model
from beampilot_planning.supervisor import Supervisor


class _LoneCamera(RecordedCamera):
    """With no odometry to calibrate by, what is not given of its mounting is estimated first."""

    def setup(self) -> msgs.CameraSetup:
        settings, video, mount = self.settings, self.video, super().setup().mount
        given = Given.in_degrees(settings.height, settings.pitch_deg, settings.yaw_deg)
        lens = self.lens(video.width, video.height)
        if None in given and (found := mount_in_file(video.path, lens, given)):
            mount = dataclasses.replace(mount, **dataclasses.asdict(found))
        elif None in given:
            self.log.warning(f"found no lane in {video.path} to estimate the mounting by")
        return msgs.CameraSetup("", mount, trusted=True)


class VideoReplay:
    def __init__(self, video: Path, options: ReplayOptions, out: Path) -> None:
        self.written = [out / "drive.mp4"]
        # The supervisor is there to tell the HUD why nothing can drive.
        graph = Graph((_LoneCamera, Model, Supervisor, Hud, Film))
        if options.window:
            add_window(graph)
        apply_overrides(graph, options.params_file, options.assignments)
        choose_model(graph, options.model)
        graph.set(_LoneCamera.name, {"source": str(video)})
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
