"""The simulated camera node, and what it shares with the ideal model."""

import math
from concurrent.futures import Future, ThreadPoolExecutor

from beampilot_core import msgs, topics
from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens, rotation
from beampilot_core.camera_node import CameraNode
from beampilot_core.daemon import Daemon, on
from beampilot_core.stamps import seconds
from beampilot_simulator.body import Body
from beampilot_simulator.latency import frame_ready
from beampilot_simulator.scenario import ScenarioSettings

LENS = Lens.from_fov(640, 360, math.radians(60))


class MountedSensor(Daemon):
    """Sits where the car's camera is."""

    settings: ScenarioSettings

    def __init__(self, settings: ScenarioSettings) -> None:
        super().__init__(settings)
        self.scenario = settings.load()
        spec = self.scenario.vehicle
        self.mount = msgs.CameraMount(spec.camera_forward, spec.camera_height)

    def viewpoint(self, world: msgs.SimWorld) -> tuple[Floats, Floats, list[Body]]:
        """Return the lens's position and the car's axes in the map, and the vehicles."""
        places = zip(world.vehicles, world.stations.tolist(), world.offsets.tolist(), strict=True)
        bodies = [Body.from_box(*place) for place in places]
        ego = bodies[0]
        axes = rotation(ego.roll, ego.pitch, ego.yaw)
        lens = axes @ (self.mount.forward, 0.0, self.mount.height) + (ego.x, ego.y, ego.z)
        return lens, axes, bodies


class Camera(MountedSensor, CameraNode):
    """Renders the simulated road or town, and publishes it as any real camera would be."""

    name = "camera"
    writes = (*CameraNode.writes, topics.FRAME_READY)

    def __init__(self, settings: ScenarioSettings) -> None:
        super().__init__(settings)
        from beampilot_simulator.sceneries import make_renderer  # Numba is slow to load

        self._renderer, error = make_renderer(self.scenario, LENS), self.scenario.ego.camera_error
        self._crookedness = rotation(
            0.0, math.radians(error.pitch_deg), math.radians(error.yaw_deg)
        )
        self._painter = ThreadPoolExecutor(1, "painter")
        self._ahead: dict[msgs.SimWorld, Future[Pixels]] = {}

    def start(self, now: float) -> None:
        # It has no name, so that every scenario starts from its nominal mounting.
        self.set_up(now, msgs.CameraSetup("", self.mount, trusted=True))

    def stop(self) -> None:
        self._painter.shutdown()

    def picture(self, world: msgs.SimWorld) -> Pixels:
        lens, axes, (ego, *others) = self.viewpoint(world)
        captured, axes = seconds(world.header.stamp), axes @ self._crookedness
        return self._renderer.render(lens, axes, ego.station, others, captured, world.signals)

    def draw_ahead(self, world: msgs.SimWorld | None) -> None:
        """Begin, on another core, the picture of a world that is about to arrive."""
        if world:
            self._ahead[world] = self._painter.submit(self.picture, world)

    @on(topics.SIM_WORLD)
    def capture(self, now: float, world: msgs.SimWorld) -> None:
        # Even a picture that is not wanted is waited for, since it has the renderer.
        drawn = {foreseen: drawing.result() for foreseen, drawing in self._ahead.items()}
        self._ahead.clear()
        picture = drawn[world] if world in drawn else self.picture(world)
        captured = seconds(world.header.stamp)
        self.publish(topics.FRAME_READY, frame_ready(captured))
        self.publish_picture(captured, picture, LENS)
