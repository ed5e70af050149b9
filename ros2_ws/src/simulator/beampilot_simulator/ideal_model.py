"""An ideal stand-in for camera and model, for scenarios that ask for `truth`."""

import math

import numpy as np

from beampilot_core import frames, msgs, topics
from beampilot_core.arrays import Floats
from beampilot_core.boxes import STOREY
from beampilot_core.camera_node import publish_mount
from beampilot_core.daemon import on
from beampilot_core.road_user_kinds import tracked_kind
from beampilot_core.stamps import header, seconds
from beampilot_simulator.body import Body
from beampilot_simulator.camera_nodes import MountedSensor
from beampilot_simulator.cross_section import ONCOMING
from beampilot_simulator.latency import frame_ready
from beampilot_simulator.scenario import ScenarioSettings
from beampilot_simulator.sensors import visible
from beampilot_simulator.worlds import make_road

RANGE = 192.0  # m, as far as comma's models report
AHEAD = RANGE * np.linspace(0.0, 1.0, 33) ** 2
STD = (0.03 + 0.002 * AHEAD).astype(np.float32)
POSITION_STD, VELOCITY_STD = 0.05, 0.05  # m, m/s
VERGE = 1.0  # m from the outer lines to the road's edges


class IdealModel(MountedSensor):
    """Stands in for camera and model, with exact lanes and whatever is in line of sight."""

    name = "model"
    writes = (topics.CAMERA_MOUNT, topics.TF_STATIC, topics.FRAME_READY, topics.MODEL)

    def __init__(self, settings: ScenarioSettings) -> None:
        super().__init__(settings)
        self.road, self._slot = make_road(self.scenario), 0
        self._sight = min(self.scenario.sight, RANGE)

    def start(self, now: float) -> None:
        publish_mount(self, now, self.mount)

    @on(topics.SIM_WORLD)
    def perceive(self, now: float, world: msgs.SimWorld) -> None:
        lens, axes, (ego, *others) = self.viewpoint(world)
        captured = seconds(world.header.stamp)
        self.publish(topics.FRAME_READY, frame_ready(captured))
        self._slot = self.road.lanes.follow(self._slot, ego.station, ego.offset)
        output = self._lanes(ego, lens, axes)
        output.header = header(captured, frames.CAMERA_LEVEL)
        others = [b for b in others if abs(b.z - self.road.at(b.station, b.offset).z) < STOREY]
        things = [*others, *(Body.from_box(box, math.inf, 0.0) for box in world.obstacles)]
        seen = visible(ego, self.scenario.vehicle, things, self._sight)
        output.objects = [self._detection(ego, body) for body in seen]
        leads = [body for body in seen if self._leads(ego, body)]
        if lead := min(leads, key=lambda body: body.station, default=None):
            back = lead.length / 2
            rear = (lead.x - back * math.cos(lead.yaw), lead.y - back * math.sin(lead.yaw), lead.z)
            x, y, _ = ((rear - lens) @ axes).tolist()
            output.leads = [msgs.ModelLead(1.0, x, y, lead.speed, 0.3, 0.1, 0.2)]
        output.sight, output.lead_range, output.honest_afar = self._sight, RANGE, True
        self.publish(topics.MODEL, output)

    def _lanes(self, ego: Body, lens: Floats, axes: Floats) -> msgs.ModelOutput:
        lanes, stations = self.road.lanes, ego.station + self.mount.forward + AHEAD
        left, right = lanes.edges_along(self._slot, stations)[:: -lanes.side]
        outer_left, outer_right = lanes.borders_along(stations)[[-1, 0]][:: lanes.side]
        offsets = [2 * left - right, left, right, 2 * right - left]
        offsets += [outer_left + VERGE, outer_right - VERGE, (left + right) / 2]
        points = ((self.road.points(stations, np.array(offsets)) - lens) @ axes).astype(np.float32)
        curves = [msgs.Curve(x, y, z, STD, 1.0) for x, y, z in points.transpose(0, 2, 1).copy()]
        output = msgs.ModelOutput(lane_lines=curves[:4], road_edges=curves[4:6], path=curves[6])
        beside = [lanes.beside(self._slot, ego.station, side) for side in (1, -1)]
        curves[0].probability, curves[3].probability = (float(s is not None) for s in beside)
        output.oncoming_left, output.oncoming_right = (
            slot is not None and lanes.directions[slot] == ONCOMING for slot in beside
        )
        return output

    def _leads(self, ego: Body, body: Body) -> bool:
        """Return whether it is a vehicle that goes our way in our lane."""
        if not 0 < body.station - ego.station < RANGE:
            return False
        kerb, far = self.road.lanes.edges(self._slot, body.station)
        return (
            tracked_kind(body.kind) == msgs.TrackedObject.VEHICLE
            and abs(2 * body.offset - kerb - far) < abs(far - kerb) + body.width / 2
            and math.cos(body.yaw - self.road.at(body.station).heading) > 0.5
        )

    def _detection(self, ego: Body, body: Body) -> msgs.Detection:
        (x, y), yaw = ego.relative(body.x, body.y), math.remainder(body.yaw - ego.yaw, math.tau)
        return msgs.Detection(
            *(body.id, tracked_kind(body.kind), x - self.mount.forward, y, 0.0),
            *(yaw, body.length, body.width, body.speed * math.cos(yaw), body.speed * math.sin(yaw)),
            *(POSITION_STD, VELOCITY_STD),
        )
