"""The view ahead: one picture, with what the stack made of that same moment drawn on it."""

import math
from collections import deque
from typing import Any

import numpy as np

from beampilot_core import msgs, topics
from beampilot_core.camera import Mount
from beampilot_core.daemon import Daemon
from beampilot_core.pictures import mount_of
from beampilot_core.stamps import seconds
from beampilot_core.topics import M, Topic
from beampilot_hud import palette, road, scenery
from beampilot_hud.canvas import Canvas
from beampilot_hud.readings import Readings, live
from beampilot_hud.road import LeadMark, Scene
from beampilot_hud.streets import Streets
from beampilot_hud.viewfinder import fitted
from beampilot_hud.wording import distance_text, speed_text

MAX_WAIT = 0.25  # s for which pictures are held back for the model's reading of them
SAME_FRAME = 0.001  # s between the stamps of a picture and of what was read from it
NEAR_FRAME = 0.15  # s between a picture and a plan or a lead that may be drawn on it
STEADY_GAP = 0.5  # m/s; a slower change of the gap is not worth a word
NOSE = 2.4  # m ahead of base_link, in a usual car
SAME_TARGET = 2.0  # m between the lead and a radar track that is taken for it
MATCHED: tuple[Topic[Any], ...] = (
    *(topics.PREVIEW, topics.MODEL, topics.PLAN),
    *(topics.LEADS, topics.GUIDANCE, topics.RADAR),
)


class Outlook:
    def __init__(self, inputs: Daemon) -> None:
        self._inputs = inputs
        # Topics arrive in any order, so a few of each are kept to be matched by their stamps.
        self._recent: dict[Topic[Any], deque[tuple[float, Any]]] = {
            topic: deque(maxlen=12) for topic in MATCHED
        }
        self.missing: list[str] = []  # what the last frame went without

    def keep(self, topic: Topic[Any], message: Any) -> None:
        if topic in self._recent:
            self._recent[topic].append((seconds(message.header.stamp), message))

    def draw(
        self, now: float, size: tuple[int, int], readings: Readings, streets: Streets | None
    ) -> Canvas:
        preview, model = self._frame(now)
        shown = preview or model
        time = seconds(shown.header.stamp) if shown else now
        placed = self._inputs.latest(topics.CAMERA_MOUNT)
        mount, forward = (mount_of(placed), placed.forward) if placed else (Mount(), 0.0)
        info = self._inputs.latest(topics.CAMERA_INFO)
        seen = fitted(preview, info, *size) if preview and info else None
        wanted = (("camera picture", seen), ("model output", model or readings.trip))
        self.missing = [name for name, present in wanted if not present]
        if seen:
            picture, empty = seen[0], Scene(seen[1], mount)
        else:
            picture, empty = scenery.chase_view(*size, mount)

        # A trip goes by the map, and makes no use of what the model sees.
        trip, canvas = readings.trip, Canvas(picture)
        scene = self._filled(empty, time, forward, None if trip else model, readings)
        if seen:
            road.draw_road(canvas, scene)
            return canvas
        if trip and trip.pose and streets:
            scenery.draw_streets(canvas, scene, streets, trip.pose, forward)
        elif scene.model:
            scenery.draw_carriageway(canvas, scene, scene.model)
        road.draw_markings(canvas, scene)
        # Only a trip may know of the vehicles all round.
        nearby = live(self._inputs, topics.NEARBY, now) if trip else None
        ours = self._inputs.latest(topics.VEHICLE_INFO)
        scenery.draw_vehicles(canvas, scene, forward, ours, nearby)
        road.draw_targets(canvas, scene, road.lead_box(canvas, scene))
        return canvas

    def _frame(self, now: float) -> tuple[msgs.CompressedImage | None, msgs.ModelOutput | None]:
        """Return the newest picture that the model has read, and what it read there."""
        if (newest := live(self._inputs, topics.PREVIEW, now)) is None:
            return None, live(self._inputs, topics.MODEL, now)
        for time, preview in reversed(self._recent[topics.PREVIEW]):
            if abs(seconds(newest.header.stamp) - time) > MAX_WAIT:
                break
            if model := self._nearest(topics.MODEL, time, SAME_FRAME):
                return preview, model
        return newest, None

    def _nearest(self, topic: Topic[M], time: float, tolerance: float = NEAR_FRAME) -> M | None:
        nearest = None
        for stamped, message in self._recent[topic]:
            if abs(stamped - time) <= tolerance:
                nearest, tolerance = message, abs(stamped - time)
        return nearest

    def _filled(
        self,
        empty: Scene,
        time: float,
        forward: float,
        model: msgs.ModelOutput | None,
        readings: Readings,
    ) -> Scene:
        """Return the scene at `time`. The lens is `forward` of base_link."""
        plan, radar = self._nearest(topics.PLAN, time), self._nearest(topics.RADAR, time)
        path = None
        if plan:
            x = plan.path.x - np.float32(forward)
            path = msgs.Curve(x, plan.path.y, probability=plan.path.probability)
        report: msgs.Guidance | msgs.Leads | None = (
            self._nearest(topics.GUIDANCE, time)
            if readings.trip
            else self._nearest(topics.LEADS, time)
        )
        lead = min(report.leads, key=lambda each: each.gap, default=None) if report else None
        tracks = sorted(
            (track.x - forward, track.y)
            for track in (radar.tracks if radar else ())
            if not lead or math.hypot(track.x - lead.x, track.y - lead.y) > SAME_TARGET
        )
        dangerous = bool(plan and plan.collision_warning)
        mark = _mark(lead, forward, dangerous, readings) if lead else None
        # On a trip, the path ends where the car's nose is to stop.
        reach = report.stop + NOSE if isinstance(report, msgs.Guidance) else math.inf
        lens, mount, viewer = empty.lens, empty.mount, empty.viewer
        return Scene(lens, mount, model, path, readings.tint, mark, tracks, reach, viewer)


def _mark(lead: msgs.Lead, forward: float, dangerous: bool, readings: Readings) -> LeadMark:
    units, detail = readings.units, ""
    if readings.speed is not None and abs(closing := readings.speed - lead.speed) > STEADY_GAP:
        trend = "closing" if closing > 0 else "opening"
        detail = f"{trend} {speed_text(closing, units)} {units}"
    colour = palette.CORAL if dangerous else palette.WHITE
    return LeadMark(lead.x - forward, lead.y, distance_text(lead.gap, units), detail, colour)
