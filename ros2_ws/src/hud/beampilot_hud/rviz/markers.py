"""The markers node."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import Daemon, every, on
from beampilot_core.stamps import stamp
from beampilot_core.topics import M, Topic
from beampilot_hud.jpeg import compressed
from beampilot_hud.rviz import shapes

SHAPES: tuple[Topic[Any], ...] = (
    topics.VIZ_CAR,
    topics.VIZ_PATH,
    topics.VIZ_LANES,
    topics.VIZ_LEADS,
    topics.VIZ_RADAR,
)
LIFETIME = 0.5  # s, so that RViz drops what is no longer being seen


class Markers(Daemon):
    """Publishes the car, the plan, lanes, leads, radar tracks and roads for [RViz](../ros.md#rviz).

    The route is on `trip/markers`, which the navigator writes. The HUD is repeated as JPEG for
    `rqt_image_view`, which reads best-effort, and loses raw pictures with stock socket buffers.
    """

    name = "markers"
    reads = (
        *(topics.VEHICLE_INFO, topics.CAR_STATE, topics.STATUS, topics.PLAN, topics.MODEL),
        *(topics.LEADS, topics.BLIND_SPOTS, topics.RADAR, topics.HUD),
    )
    writes = (*SHAPES, topics.VIZ_ROADS, topics.HUD_JPEG)
    essential = False
    slow = True

    def __init__(self, settings: Any = None) -> None:
        super().__init__(settings)
        self._drawn: dict[Topic[Any], object] = {}

    @on(topics.ROADS)
    def draw_roads(self, now: float, graph: msgs.RoadGraph) -> None:
        self._replace(topics.VIZ_ROADS, shapes.roads(graph), lifetime=0.0)

    @every(0.1)
    def draw(self, now: float) -> None:
        if self.is_read(topics.HUD_JPEG) and (picture := self._new(topics.HUD)):
            self.publish(topics.HUD_JPEG, compressed(picture))
        if any(map(self.is_read, SHAPES)):
            self._draw_shapes()

    def _draw_shapes(self) -> None:
        if info := self.latest(topics.VEHICLE_INFO):
            if state := self._new(topics.CAR_STATE):
                status = self.latest(topics.STATUS) or msgs.DriveStatus()
                self._replace(topics.VIZ_CAR, shapes.car(info, state, status))
            if leads := self._new(topics.LEADS):
                blind = self._new(topics.BLIND_SPOTS) or msgs.BlindSpots()
                self._replace(topics.VIZ_LEADS, shapes.leads(leads, blind, info))
        if model := self._new(topics.MODEL):
            self._replace(topics.VIZ_LANES, shapes.lanes(model))
        if scan := self._new(topics.RADAR):
            self._replace(topics.VIZ_RADAR, shapes.radar(scan))
        if plan := self._new(topics.PLAN):
            self.publish(topics.VIZ_PATH, _path(plan))

    def _new(self, topic: Topic[M]) -> M | None:
        """Not by its stamp, so that this node works on either clock, and beside a played bag."""
        drawn, self._drawn[topic] = self._drawn.get(topic), (message := self.latest(topic))
        return None if message is drawn else message

    def _replace(
        self,
        topic: Topic[msgs.MarkerArray],
        drawn: Iterable[msgs.Marker],
        lifetime: float = LIFETIME,
    ) -> None:
        markers, lasts = list(drawn), stamp(lifetime)
        for number, marker in enumerate(markers):
            marker.id, marker.lifetime = number, msgs.Duration(lasts.sec, lasts.nanosec)
        clear = msgs.Marker(msgs.Header(frame_id=frames.BASE), action=msgs.Marker.DELETEALL)
        self.publish(topic, msgs.MarkerArray([clear, *markers]))


def _path(plan: msgs.Plan) -> msgs.Path:
    curve = plan.path
    places = shapes.points(np.column_stack((curve.x, curve.y, curve.z)))
    return msgs.Path(plan.header, [msgs.PoseStamped(plan.header, msgs.Pose(at)) for at in places])
