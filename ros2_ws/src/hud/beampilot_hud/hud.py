"""The hud node."""

import dataclasses
import math
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from beampilot_core import frames, msgs, topics
from beampilot_core.camera import Mount
from beampilot_core.daemon import Daemon, Health, every, on
from beampilot_core.numeric import clamp
from beampilot_core.pictures import mount_of, to_image
from beampilot_core.settings import setting
from beampilot_core.stamps import header, seconds
from beampilot_core.topics import M, Topic
from beampilot_hud import banner, keys, palette, road, scenery
from beampilot_hud.canvas import Canvas
from beampilot_hud.cards import Card, Row, draw_card
from beampilot_hud.diagnostics import Diagnostics
from beampilot_hud.instruments import draw_instruments, draw_notes
from beampilot_hud.readings import Note, Readings, live, read
from beampilot_hud.road import LeadMark, Scene
from beampilot_hud.streets import Streets
from beampilot_hud.trip_card import TripCard, trip_note
from beampilot_hud.viewfinder import fitted
from beampilot_hud.wording import Units, distance_text, speed_text

PERIOD = 0.05  # s
SMALLEST, LARGEST = (320, 180), (3840, 2160)  # px
MAX_WAIT = 0.25  # s for which pictures are held back for the model's reading of them
SAME_FRAME = 0.001  # s between the stamps of a picture and of what was read from it
NEAR_FRAME = 0.15  # s between a picture and a plan or a lead that may be drawn on it
START_UP = 2.0  # s for which a supervisor that has never spoken is taken to be starting
HINT_TIME = 10.0  # s for which a new window's help is pointed to
STEADY_GAP = 0.5  # m/s; a slower change of the gap is not worth a word
SAME_TARGET = 2.0  # m between the lead and a radar track that is taken for it
MATCHED: tuple[Topic[Any], ...] = (
    *(topics.PREVIEW, topics.MODEL, topics.PLAN),
    *(topics.LEADS, topics.GUIDANCE, topics.RADAR),
)


@dataclass(frozen=True)
class HudSettings:
    units: Units = setting("km/h", doc="With mph, distances are in feet and miles.")
    width: int = setting(
        640, unit="px", low=SMALLEST[0], high=LARGEST[0], fixed=True, doc="Without a window."
    )
    height: int = setting(
        360, unit="px", low=SMALLEST[1], high=LARGEST[1], fixed=True, doc="Without a window."
    )
    fit_window: bool = setting(True, doc="Draw at the window's size, rather than be scaled to it.")


class Hud(Daemon):
    """Draws what the stack sees and does, over the camera's picture or a view from behind the car.

    It keeps its own time, so it goes on when any other node has died, and says which.
    """

    name = "hud"
    reads = (
        *(*MATCHED, topics.CAMERA_INFO, topics.CAMERA_MOUNT, topics.CALIBRATION),
        *(topics.VEHICLE_INFO, topics.CAR_STATE, topics.CRUISE, topics.TYRES, topics.BLIND_SPOTS),
        *(topics.STATUS, topics.LEARNED, topics.SCREEN),
        *(topics.TRIP, topics.ROUTE, topics.POSE, topics.SIGNALS, topics.NEARBY),  # for trips only
    )
    writes = (topics.HUD, topics.UNITS)
    essential = False
    slow = True
    settings: HudSettings

    def __init__(self, settings: HudSettings | None = None) -> None:
        super().__init__(settings)
        # Topics arrive in any order, so a few of each are kept to be matched by their stamps.
        self._recent: dict[Topic[Any], deque[tuple[float, Any]]] = {
            topic: deque(maxlen=12) for topic in MATCHED
        }
        self._first_drawn = math.inf
        self._told_units = ""
        self._missing: list[str] = []
        self._streets: Streets | None = None
        self._diagnostics, self._trip_card = Diagnostics(self), TripCard()

    def receive(self, now: float, topic: Topic[M], message: M, finite: bool = True) -> None:
        super().receive(now, topic, message, finite)
        if finite and topic in self._recent:
            self._recent[topic].append((now - self.age(topic, now), message))

    @on(topics.ROADS)
    def take_roads(self, now: float, graph: msgs.RoadGraph) -> None:
        self._streets = Streets(graph)

    @on(topics.TAP)
    def turn_card(self, now: float, tap: msgs.Header) -> None:
        self._diagnostics.turn(now)

    @on(topics.DIAGNOSTICS)
    def note_health(self, now: float, report: msgs.DiagnosticArray) -> None:
        self._diagnostics.note(now, report)

    @every(PERIOD)
    def draw(self, now: float) -> None:
        self._first_drawn = min(self._first_drawn, now)
        units, screen = self.settings.units, self.latest(topics.SCREEN)
        if screen and units != self._told_units:
            self._told_units = units
            self.publish(topics.UNITS, msgs.String(units))
        starting = self.latest(topics.STATUS) is None and now - self._first_drawn < START_UP
        readings = read(self, now, units, starting)

        canvas = self._draw_world(now, readings)
        if readings.trip:
            self._trip_card.draw(canvas, readings.trip, self._streets, units)
        draw_instruments(canvas, readings)
        draw_notes(canvas, self._notes(now, readings))
        top, alert = banner.TOP, readings.alert
        if alert:
            top = banner.draw_banner(canvas, alert, readings.blinker) + 6
        if alert and alert.level >= alert.CRITICAL and readings.speed:
            self._diagnostics.close()  # the driver needs to see the road
        elif card := _help(screen) or self._diagnostics.card(now, units):
            draw_card(canvas, card, top)
        self.publish(topics.HUD, to_image(canvas.picture, header(now, frames.CAMERA_OPTICAL)))

    def health(self, now: float) -> Health:
        return Health(values={"missing": ", ".join(self._missing) or "nothing"})

    def _size(self) -> tuple[int, int]:
        screen = self.latest(topics.SCREEN)
        if not (screen and screen.width and screen.height and self.settings.fit_window):
            return self.settings.width, self.settings.height
        # Beyond the limits it keeps the window's shape where it can, and the window scales it.
        size = np.array([screen.width, screen.height])
        zoom = clamp(1.0, max(SMALLEST / size), min(LARGEST / size))
        width, height = (size * zoom).round().clip(SMALLEST, LARGEST).tolist()
        return int(width), int(height)

    def _draw_world(self, now: float, readings: Readings) -> Canvas:
        preview, model = self._frame(now)
        shown = preview or model
        time = seconds(shown.header.stamp) if shown else now
        placed, info = self.latest(topics.CAMERA_MOUNT), self.latest(topics.CAMERA_INFO)
        mount, forward = (mount_of(placed), placed.forward) if placed else (Mount(), 0.0)
        size = self._size()
        seen = fitted(preview, info, *size) if preview and info else None
        picture, empty = (
            (seen[0], Scene(seen[1], mount)) if seen else scenery.chase_view(*size, mount)
        )
        inputs = (("camera picture", seen), ("model output", model or readings.trip))
        self._missing = [name for name, present in inputs if not present]

        # A trip goes by the map, and makes no use of what the model sees.
        scene = self._filled(empty, time, forward, None if readings.trip else model, readings)
        canvas = Canvas(picture)
        if seen:
            road.draw_road(canvas, scene)
        else:
            self._draw_scenery(canvas, scene, now, forward, readings)
        return canvas

    def _frame(self, now: float) -> tuple[msgs.CompressedImage | None, msgs.ModelOutput | None]:
        """Return the newest picture that the model has read, and what it read there."""
        if (newest := live(self, topics.PREVIEW, now)) is None:
            return None, live(self, topics.MODEL, now)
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
        path = plan and msgs.Curve(
            plan.path.x - np.float32(forward), plan.path.y, probability=plan.path.probability
        )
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
        mark = lead and _mark(lead, forward, bool(plan and plan.collision_warning), readings)
        return dataclasses.replace(
            empty, model=model, path=path, path_colour=readings.tint, lead=mark, tracks=tracks
        )

    def _draw_scenery(
        self, canvas: Canvas, scene: Scene, now: float, forward: float, readings: Readings
    ) -> None:
        trip, info = readings.trip, self.latest(topics.VEHICLE_INFO)
        if trip and trip.pose and self._streets:
            scenery.draw_streets(canvas, scene, self._streets, trip.pose, forward)
        elif scene.model:
            scenery.draw_carriageway(canvas, scene, scene.model)
        road.draw_markings(canvas, scene)
        # Only a trip may know of the vehicles all round.
        nearby = live(self, topics.NEARBY, now) if trip else None
        scenery.draw_vehicles(canvas, scene, forward, info, nearby)
        road.draw_targets(canvas, scene, road.lead_box(canvas, scene))

    def _notes(self, now: float, readings: Readings) -> list[Note]:
        notes = list(readings.notes)
        if readings.trip and (doing := trip_note(readings.trip.status)):
            notes.append(doing)
        # A scenario with ideal sensors never had a camera, which is no fault.
        ideal = self._missing == ["camera picture"] and not self.latest(topics.PREVIEW)
        notes[:0] = (Note(f"No {name}", None if ideal else palette.AMBER) for name in self._missing)
        if (screen := self.latest(topics.SCREEN)) and not screen.help:
            by_hand = screen.driving_keys and readings.state == "Ready"
            if by_hand or now - self._first_drawn < HINT_TIME:
                notes.append(
                    Note("E engages · H lists the keys" if by_hand else "H lists the keys")
                )
        return notes


def _mark(lead: msgs.Lead, forward: float, dangerous: bool, readings: Readings) -> LeadMark:
    units, detail = readings.units, ""
    if readings.speed is not None and abs(closing := readings.speed - lead.speed) > STEADY_GAP:
        trend = "closing" if closing > 0 else "opening"
        detail = f"{trend} {speed_text(closing, units)} {units}"
    colour = palette.CORAL if dangerous else palette.WHITE
    return LeadMark(lead.x - forward, lead.y, distance_text(lead.gap, units), detail, colour)


def _help(screen: msgs.Screen | None) -> Card | None:
    if not (screen and screen.help):
        return None
    listed = (*keys.DRIVING_HELP * screen.driving_keys, *keys.WINDOW_HELP)
    return Card("Keys", "H closes this", [Row(*each) for each in listed])
