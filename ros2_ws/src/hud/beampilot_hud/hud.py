"""The hud node."""

import dataclasses
import math
from collections import deque
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np

from beampilot_core import frames, msgs, topics
from beampilot_core.arrays import Pixels
from beampilot_core.camera import Lens, Mount
from beampilot_core.daemon import Daemon, Health, every, on
from beampilot_core.msgs import Alert, DriveStatus, TripStatus
from beampilot_core.pictures import lens_of, mount_of, to_image
from beampilot_core.settings import setting
from beampilot_core.stamps import header, seconds
from beampilot_core.topics import M, Topic
from beampilot_core.trip_states import TRIP_STATES
from beampilot_hud import palette
from beampilot_hud.canvas import Canvas
from beampilot_hud.cards import Cards
from beampilot_hud.instruments import Readings, draw_instruments, speed_text
from beampilot_hud.palette import Colour
from beampilot_hud.road import LeadMark, Scene, backdrop, draw_road

PERIOD = 0.05  # s
MAX_AGE = 0.5  # s; anything older is not shown
MAX_WAIT = 0.25  # s for which pictures are held back for the model's reading of them
SAME_FRAME = 0.001  # s between the stamps of a picture and of what was read from it
NEAR_FRAME = 0.15  # s between a picture and a plan or a lead that may be drawn on it
START_UP = 2.0  # s for which a supervisor that has never spoken is taken to be starting
STEADY_GAP = 0.5  # m/s; a slower change of the gap is not worth a word
BACKDROP_FOV = math.radians(60)

SHADOW, SHADOW_NOTE = "shadow_mode", "shadow mode: you steer"
FAILSAFE = Alert("failsafe", Alert.CRITICAL, "no commands: the car is stopping", "Take over.")
NO_STATUS = Alert("supervisor_stale", Alert.CRITICAL, "the supervisor is silent", "Take over.")


@dataclass(frozen=True)
class HudSettings:
    units: Literal["km/h", "mph"] = setting("km/h", doc="For speeds.")
    width: int = setting(640, unit="px", low=320, high=3840, fixed=True, doc="Of the HUD.")
    height: int = setting(360, unit="px", low=180, high=2160, fixed=True, doc="Of the HUD.")


class Hud(Daemon):
    """Draws what the stack sees and does over the camera's picture, or over a plain backdrop.

    It keeps its own time, so it goes on when any other node has died, and says which.
    """

    name = "hud"
    reads = (
        *(topics.PREVIEW, topics.CAMERA_INFO, topics.CAMERA_MOUNT, topics.MODEL, topics.PLAN),
        *(topics.LEADS, topics.BLIND_SPOTS, topics.CAR_STATE, topics.STATUS, topics.CRUISE),
        topics.TRIP,
    )
    writes = (topics.HUD,)
    essential = False
    slow = True
    settings: HudSettings

    def __init__(self, settings: HudSettings | None = None) -> None:
        super().__init__(settings)
        # Topics arrive in any order, so a few of each are kept to be matched by their stamps.
        self._recent: dict[Topic[Any], deque[Any]] = {
            topic: deque(maxlen=12)
            for topic in (topics.PREVIEW, topics.MODEL, topics.PLAN, topics.LEADS)
        }
        self._first_drawn = math.inf
        self._missing: tuple[str, ...] = ()
        self._cards = Cards()

    def receive(self, now: float, topic: Topic[M], message: M, finite: bool = True) -> None:
        super().receive(now, topic, message, finite)
        if finite and topic in self._recent:
            self._recent[topic].append(message)

    @on(topics.TAP)
    def turn_card(self, now: float, tap: msgs.Header) -> None:
        self._cards.turn(now)

    @on(topics.DIAGNOSTICS)
    def note_health(self, now: float, report: msgs.DiagnosticArray) -> None:
        self._cards.note(now, report)

    @every(PERIOD)
    def draw(self, now: float) -> None:
        self._first_drawn = min(self._first_drawn, now)
        preview, model = self._frame(now)
        shown = preview or model
        time = seconds(shown.header.stamp) if shown else now
        placed = self.latest(topics.CAMERA_MOUNT)
        mount, forward = (mount_of(placed), placed.forward) if placed else (Mount(), 0.0)
        seen = self._camera_picture(preview) if preview else None
        picture, lens = seen or self._backdrop(mount)
        inputs = (("no camera picture", seen), ("no model output", model))
        self._missing = tuple(note for note, present in inputs if not present)

        readings = self._readings(now)
        plan = self._nearest(topics.PLAN, time, NEAR_FRAME)
        path = dataclasses.replace(plan.path, x=plan.path.x - np.float32(forward)) if plan else None
        lead = self._lead(time, forward, bool(plan and plan.collision_warning), readings.speed)
        canvas = Canvas(picture)
        draw_road(canvas, Scene(lens, mount, model, path, readings.state_colour, lead))
        draw_instruments(canvas, readings)
        if readings.alert and readings.alert.level == Alert.CRITICAL and readings.speed:
            self._cards.close()  # the driver needs to see the road
        self._cards.draw(canvas, now)
        self.publish(topics.HUD, to_image(picture, header(now, frames.CAMERA_OPTICAL)))

    def health(self, now: float) -> Health:
        return Health(values={"missing": ", ".join(self._missing) or "nothing"})

    def _frame(self, now: float) -> tuple[msgs.CompressedImage | None, msgs.ModelOutput | None]:
        """Return the newest picture that the model has read, and what it read there."""
        if (newest := self.fresh(topics.PREVIEW, now, MAX_AGE)) is None:
            return None, self.fresh(topics.MODEL, now, MAX_AGE)
        for preview in reversed(self._recent[topics.PREVIEW]):
            time = seconds(preview.header.stamp)
            if abs(seconds(newest.header.stamp) - time) > MAX_WAIT:
                break
            if model := self._nearest(topics.MODEL, time, SAME_FRAME):
                return preview, model
        return newest, None

    def _nearest(self, topic: Topic[M], time: float, tolerance: float) -> M | None:
        def distance(message: Any) -> float:
            return abs(seconds(message.header.stamp) - time)

        near = (message for message in self._recent[topic] if distance(message) <= tolerance)
        return min(near, key=distance, default=None)

    def _camera_picture(self, preview: msgs.CompressedImage) -> tuple[Pixels, Lens] | None:
        """Return the preview, scaled and cropped to fill the HUD, and the lens that then fits."""
        info = self.latest(topics.CAMERA_INFO)
        if info is None or not info.width * info.height or not preview.data.size:
            return None
        if (decoded := cv2.imdecode(preview.data, cv2.IMREAD_COLOR)) is None:
            return None
        width, height = self.settings.width, self.settings.height
        zoom = max(width / info.width, height / info.height)
        lens = lens_of(info).resized(round(info.width * zoom), round(info.height * zoom))
        if decoded.shape[:2] != (lens.height, lens.width):
            sampling = cv2.INTER_AREA if zoom <= 0.5 else cv2.INTER_LINEAR
            decoded = cv2.resize(decoded, (lens.width, lens.height), interpolation=sampling)
        left, top = (lens.width - width) // 2, (lens.height - height) // 2
        picture = np.ascontiguousarray(decoded[top : top + height, left : left + width], np.uint8)
        return picture, dataclasses.replace(
            lens, width=width, height=height, cx=lens.cx - left, cy=lens.cy - top
        )

    def _backdrop(self, mount: Mount) -> tuple[Pixels, Lens]:
        lens = Lens.from_fov(self.settings.width, self.settings.height, BACKDROP_FOV)
        return backdrop(lens, mount).copy(), lens

    def _lead(
        self, time: float, forward: float, dangerous: bool, speed: float | None
    ) -> LeadMark | None:
        if (report := self._nearest(topics.LEADS, time, NEAR_FRAME)) is None or not report.leads:
            return None
        lead, units, detail = report.leads[0], self.settings.units, ""
        if speed is not None and abs(closing := speed - lead.speed) > STEADY_GAP:
            trend = "closing" if closing > 0 else "opening"
            detail = f"{trend} {speed_text(closing, units)} {units}"
        colour = palette.CORAL if dangerous else palette.WHITE
        return LeadMark(lead.x - forward, lead.y, f"{max(lead.gap, 0):.0f} m", detail, colour)

    def _readings(self, now: float) -> Readings:
        car = self.fresh(topics.CAR_STATE, now, MAX_AGE)
        status = self.fresh(topics.STATUS, now, MAX_AGE)
        starting = self.latest(topics.STATUS) is None and now - self._first_drawn < START_UP
        state, colour, alert = _situation(status, bool(car and car.failsafe), starting)
        gates = status.gates[:1] if status and status.state == status.OFF else []
        set_speed = status.set_speed if status else None
        if cruise := self.fresh(topics.CRUISE, now, MAX_AGE):  # the car's own holds the speed
            set_speed = cruise.set_speed if cruise.active else None
        notes, caption = [SHADOW_NOTE] if _has(status, SHADOW) else [], "set"
        if (trip := self.fresh(topics.TRIP, now, MAX_AGE)) and trip.state != trip.OFF:
            notes += [_progress(trip), *[trip.reason] * bool(trip.reason)]
            if set_speed is None or trip.speed_limit < set_speed:
                set_speed, caption = trip.speed_limit or None, "limit"
        return Readings(
            units=self.settings.units,
            speed=car.speed if car else None,
            set_speed=set_speed,
            set_caption=caption,
            state=state,
            state_colour=colour,
            notes=(*notes, *(gate.text for gate in gates), *self._missing),
            blinker=car.blinker.side if car else msgs.Blinker.NONE,
            blind_spots=self.fresh(topics.BLIND_SPOTS, now, MAX_AGE),
            alert=alert,
        )


def _progress(trip: TripStatus) -> str:
    left = trip.remaining
    distance = f"{left / 1000:.1f} km" if left >= 1000 else f"{left:.0f} m"
    return f"{TRIP_STATES[trip.state]}, {distance} to go"


def _has(status: DriveStatus | None, name: str) -> bool:
    return status is not None and any(alert.name == name for alert in status.alerts)


def _situation(
    status: DriveStatus | None, failsafe: bool, starting: bool
) -> tuple[str, Colour, Alert | None]:
    """Return who drives, in a word and a colour, and the most urgent alert."""
    # Shadow mode lasts a whole drive, so it is a note, and leaves the banner to passing alerts.
    alert = next((a for a in status.alerts if a.name != SHADOW), None) if status else None
    if failsafe:
        # The supervisor's own critical alert says more: it names the node that failed.
        named = alert and alert.level == Alert.CRITICAL
        return "Stopping", palette.CORAL, alert if named else FAILSAFE
    if status is None:
        return (
            ("Starting", palette.MUTED, None)
            if starting
            else ("No status", palette.CORAL, NO_STATUS)
        )
    if status.state == status.ENGAGED:  # green is only for when the stack really steers
        if _has(status, SHADOW):
            return "Shadowing", palette.BLUE, alert
        if _has(status, "steering_paused"):
            return "Paused", palette.AMBER, alert
        return "Engaged", palette.GREEN, alert
    if status.state == status.STOPPING:
        return "Stopping", palette.CORAL, alert
    return ("Not ready", palette.AMBER, alert) if status.gates else ("Ready", palette.BLUE, alert)
