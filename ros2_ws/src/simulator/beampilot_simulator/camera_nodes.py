"""The two ways that a simulated car sees: a rendered camera, or an ideal stand-in for the model."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np

from beampilot_core import frames, msgs, topics
from beampilot_core.arrays import Floats, Pixels
from beampilot_core.camera import Lens, rotation
from beampilot_core.camera_node import CameraNode, publish_mount
from beampilot_core.daemon import Daemon, on
from beampilot_core.errors import InputError
from beampilot_core.stamps import header, seconds
from beampilot_simulator.body import Body
from beampilot_simulator.camera import Renderer
from beampilot_simulator.latency import frame_ready
from beampilot_simulator.road import Road
from beampilot_simulator.road_world import RoadWorld
from beampilot_simulator.scenario import ScenarioSettings
from beampilot_simulator.vehicles import VEHICLES

if TYPE_CHECKING:
    from beampilot_simulator.town.camera.renderer import TownRenderer

LENS = Lens.from_fov(640, 360, math.radians(60))


class MountedSensor(Daemon):
    """Sits where the car's camera is."""

    settings: ScenarioSettings

    def __init__(self, settings: ScenarioSettings) -> None:
        super().__init__(settings)
        self.scenario = settings.load()
        spec = VEHICLES[self.scenario.ego.vehicle]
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
        scenario, error = self.scenario, self.scenario.ego.camera_error
        self._renderer: Renderer | TownRenderer
        if scenario.road is not None:
            world, looks = RoadWorld(scenario), (scenario.light, scenario.weather, scenario.seed)
            self._renderer = Renderer(world.road, LENS, *looks, obstacles=world.obstacles)
        else:
            from beampilot_simulator.town.camera import renderer  # only a map needs SUMO

            self._renderer = renderer.TownRenderer(scenario, LENS)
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
        if isinstance(self._renderer, Renderer):
            return self._renderer.render(lens, axes, ego.station, others, captured)
        return self._renderer.render(lens, axes, others, world.signals, captured)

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


class IdealModel(MountedSensor):
    """Stands in for camera and model with exact lanes and leads, if a scenario asks for truth."""

    name = "model"
    writes = (topics.CAMERA_MOUNT, topics.TF_STATIC, topics.FRAME_READY, topics.MODEL)

    RANGE = 192.0  # m, as far as comma's models report
    AHEAD = RANGE * np.linspace(0.0, 1.0, 33) ** 2
    STD = (0.03 + 0.002 * AHEAD).astype(np.float32)

    def __init__(self, settings: ScenarioSettings) -> None:
        super().__init__(settings)
        if self.scenario.road is None:
            raise InputError("the ideal model sees a road, and this scenario has a map")
        self.road = Road(self.scenario.road)

    def start(self, now: float) -> None:
        publish_mount(self, now, self.mount)

    @on(topics.SIM_WORLD)
    def perceive(self, now: float, world: msgs.SimWorld) -> None:
        lens, axes, (ego, *others) = self.viewpoint(world)
        captured, layout = seconds(world.header.stamp), self.road.layout
        self.publish(topics.FRAME_READY, frame_ready(captured))
        lane = min(max(layout.lane_at(ego.offset), 0), layout.all_lanes - 1)
        centre, half = lane * layout.lane_step, layout.lane_width / 2
        right, left = sorted((0.0, (layout.all_lanes - 1) * layout.lane_step))
        lines = [centre + side * half for side in (3, 1, -1, -3)]
        offsets = np.array([*lines, left + half + 1, right - half - 1, centre])
        stations = ego.station + self.mount.forward + self.AHEAD
        points = ((self.road.points(stations, offsets[:, None]) - lens) @ axes).astype(np.float32)
        curves = [
            msgs.Curve(x, y, z, self.STD, 1.0) for x, y, z in points.transpose(0, 2, 1).copy()
        ]
        for curve, offset in zip(curves, lines, strict=False):
            curve.probability = float(right - 1.1 * half < offset < left + 1.1 * half)

        in_lane = [
            body
            for body in others
            if 0 < body.station - ego.station < self.RANGE
            and abs(body.offset - centre) < half + body.width / 4
            and math.cos(body.yaw - self.road.at(body.station).heading) > 0
        ]
        leads = []
        if lead := min(in_lane, key=lambda body: body.station, default=None):
            back = lead.length / 2
            rear = (lead.x - back * math.cos(lead.yaw), lead.y - back * math.sin(lead.yaw), lead.z)
            x, y, _ = ((rear - lens) @ axes).tolist()
            leads.append(msgs.ModelLead(1.0, x, y, lead.speed, 0.3, 0.1, 0.2))
        stamped = header(captured, frames.CAMERA_LEVEL)
        output = msgs.ModelOutput(stamped, curves[:4], curves[4:6], curves[6], leads)
        output.oncoming_left, output.oncoming_right = (
            layout.lanes <= layout.lane_at(centre + side * 2 * half) < layout.all_lanes
            for side in (1, -1)
        )
        output.sight = output.lead_range = self.RANGE
        self.publish(topics.MODEL, output)
