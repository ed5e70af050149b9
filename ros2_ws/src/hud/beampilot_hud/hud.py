"""The hud node."""

import math
from dataclasses import dataclass

import numpy as np

from beampilot_core import frames, msgs, topics
from beampilot_core.daemon import Daemon, Health, every, on
from beampilot_core.numeric import clamp
from beampilot_core.pictures import to_image
from beampilot_core.settings import setting
from beampilot_core.stamps import header
from beampilot_core.topics import M, Topic
from beampilot_hud import banner, keys, palette
from beampilot_hud.cards import Card, Row, draw_card
from beampilot_hud.diagnostics import Diagnostics
from beampilot_hud.instruments import draw_blind_spots, draw_instruments, draw_notes
from beampilot_hud.outlook import MATCHED, Outlook
from beampilot_hud.readings import Note, Readings, read
from beampilot_hud.streets import Streets
from beampilot_hud.trip_card import TripCard, trip_note
from beampilot_hud.wording import Units

PERIOD = 0.05  # s
SMALLEST, LARGEST = (320, 180), (3840, 2160)  # px
START_UP = 2.0  # s for which a supervisor that has never spoken is taken to be starting
HINT_TIME = 10.0  # s for which a new window's help is pointed to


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
        self._outlook = Outlook(self)
        self._first_drawn = math.inf
        self._told_units = ""
        self._streets: Streets | None = None
        self._diagnostics, self._trip_card = Diagnostics(self), TripCard()

    def receive(self, now: float, topic: Topic[M], message: M, finite: bool = True) -> None:
        super().receive(now, topic, message, finite)
        if finite:
            self._outlook.keep(topic, message)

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

        canvas = self._outlook.draw(now, self._size(), readings, self._streets)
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
        draw_blind_spots(canvas, readings)  # last, so that no card hides them
        self.publish(topics.HUD, to_image(canvas.picture, header(now, frames.CAMERA_OPTICAL)))

    def health(self, now: float) -> Health:
        return Health(values={"missing": ", ".join(self._outlook.missing) or "nothing"})

    def _size(self) -> tuple[int, int]:
        screen = self.latest(topics.SCREEN)
        if not (screen and screen.width and screen.height and self.settings.fit_window):
            return self.settings.width, self.settings.height
        # Beyond the limits it keeps the window's shape where it can, and the window scales it.
        size = np.array([screen.width, screen.height])
        zoom = clamp(1.0, max(SMALLEST / size), min(LARGEST / size))
        width, height = (size * zoom).round().clip(SMALLEST, LARGEST).tolist()
        return int(width), int(height)

    def _notes(self, now: float, readings: Readings) -> list[Note]:
        # A scenario with ideal sensors never had a camera, which is no fault.
        missing = self._outlook.missing
        ideal = missing == ["camera picture"] and not self.latest(topics.PREVIEW)
        notes = [Note(f"No {name}", None if ideal else palette.AMBER) for name in missing]
        notes += readings.notes
        if readings.trip and (doing := trip_note(readings.trip.status)):
            notes.append(doing)
        if (screen := self.latest(topics.SCREEN)) and not screen.help:
            by_hand = screen.driving_keys and readings.state == "Ready"
            if by_hand or now - self._first_drawn < HINT_TIME:
                notes.append(
                    Note("E engages · H lists the keys" if by_hand else "H lists the keys")
                )
        return notes


def _help(screen: msgs.Screen | None) -> Card | None:
    if not (screen and screen.help):
        return None
    listed = (*keys.DRIVING_HELP * screen.driving_keys, *keys.WINDOW_HELP)
    return Card("Keys", "H closes this", [Row(*each) for each in listed])
