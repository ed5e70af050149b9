"""What lies over the picture: speeds, who drives, blind spots and the alert."""

from dataclasses import dataclass

import numpy as np

from beampilot_core import msgs
from beampilot_hud import palette
from beampilot_hud.canvas import Canvas
from beampilot_hud.palette import Colour

MARGIN = 12.0
_PER_METRE_A_SECOND = {"km/h": 3.6, "mph": 3600 / 1609.344}
_ALERT_COLOURS = {msgs.Alert.INFO: palette.BLUE, msgs.Alert.WARNING: palette.AMBER}
_DEPARTURES = {"lead_departed": palette.BLUE, "green_light": palette.GREEN}


@dataclass(frozen=True)
class Readings:
    """What the instruments show. None is a value that is not known."""

    units: str = "km/h"
    speed: float | None = None  # m/s
    set_speed: float | None = None  # m/s
    set_caption: str = "set"
    state: str = ""
    state_colour: Colour = palette.MUTED
    notes: tuple[str, ...] = ()  # under the state: the closed gate, and inputs that are missing
    blinker: int = msgs.Blinker.NONE
    blind_spots: msgs.BlindSpots | None = None
    alert: msgs.Alert | None = None


def speed_text(speed: float | None, units: str) -> str:
    return "--" if speed is None else f"{abs(speed) * _PER_METRE_A_SECOND[units]:.0f}"


def draw_instruments(canvas: Canvas, readings: Readings) -> None:
    _draw_speeds(canvas, readings)
    draw_badge(canvas, readings.state, readings.state_colour, readings.notes)
    if readings.blinker:
        _draw_blinker(canvas, readings.blinker)
    if spots := readings.blind_spots:
        for occupied, side in ((spots.left, 1), (spots.right, -1)):
            if occupied:
                _draw_blind_spot(canvas, side)
    if readings.alert and readings.alert.name in _DEPARTURES:
        _draw_departure(canvas, readings.alert)
    elif readings.alert:
        _draw_alert(canvas, readings.alert)


def draw_badge(canvas: Canvas, title: str, colour: Colour, notes: tuple[str, ...] = ()) -> None:
    """Draw a lamp and its title in the top right corner, with a small line under it per note."""
    right = canvas.width - MARGIN
    width = canvas.text_width(title, 15) + 42
    canvas.panel((right - width, MARGIN, width, 28), radius=14)
    canvas.panel((right - width + 12, MARGIN + 9, 10, 10), colour, 1.0)
    canvas.text(title, right - width + 29, MARGIN + 14, 15)
    for index, note in enumerate(notes):
        note = canvas.shortened(_capitalised(note), 12, canvas.width / 2)
        width, top = canvas.text_width(note, 12) + 20, MARGIN + 33 + 24 * index
        canvas.panel((right - width, top, width, 20))
        canvas.text(note, right - width + 10, top + 10, 12, palette.MUTED)


def _draw_speeds(canvas: Canvas, readings: Readings) -> None:
    canvas.panel((MARGIN, MARGIN, 146, 60), radius=14)
    canvas.panel((MARGIN + 82, MARGIN + 12, 1, 36), palette.MUTED, 0.35, radius=0.5)
    columns = (
        (42, readings.speed, 34, palette.WHITE, readings.units),
        (114, readings.set_speed, 22, readings.state_colour, readings.set_caption),
    )
    for x, speed, size, colour, caption in columns:
        canvas.text(speed_text(speed, readings.units), MARGIN + x, MARGIN + 24, size, colour, 0.5)
        canvas.text(caption, MARGIN + x, MARGIN + 47, 12, palette.MUTED, 0.5)


def _draw_blinker(canvas: Canvas, side: int) -> None:
    x, y = canvas.width / 2 - side * 40, MARGIN + 14
    arrow = np.array([(9, 0), (0, -7), (0, -3), (-8, -3), (-8, 3), (0, 3), (0, 7)])
    canvas.panel((x - 19, y - 14, 38, 28), radius=14)
    canvas.polygon(arrow * (-side, 1.0) + (x, y), palette.GREEN, 1.0)


def _draw_blind_spot(canvas: Canvas, side: int) -> None:
    x, y = canvas.width / 2 - side * (canvas.width / 2 - MARGIN - 46), canvas.height * 0.62
    canvas.panel((x - 46, y - 14, 92, 28), palette.AMBER, 0.94, radius=14)
    pointer = np.array([(36, 0), (30, -5), (30, 5)])
    canvas.polygon(pointer * (-side, 1.0) + (x, y), palette.INK, 1.0)
    canvas.text("Blind spot", x + side * 6, y, 13, palette.INK, 0.5)


def _draw_departure(canvas: Canvas, alert: msgs.Alert) -> None:
    """Large and bright, for a driver who is waiting and looking elsewhere."""
    title = canvas.shortened(_capitalised(alert.text), 26, canvas.width - 2 * MARGIN - 100)
    width, top = canvas.text_width(title, 26) + 100, canvas.height - MARGIN - 68
    left = (canvas.width - width) / 2
    canvas.panel((left, top, width, 68), _DEPARTURES[alert.name], 0.96, radius=16)
    arrow = np.array([(0, -20), (18, 0), (7, 0), (7, 19), (-7, 19), (-7, 0), (-18, 0)], float)
    canvas.polygon(np.add(arrow, (left + 38, top + 34)), palette.INK, 1.0)
    canvas.text(title, left + 74, top + 34 - 10 * bool(alert.remedy), 26, palette.INK)
    canvas.text(alert.remedy, left + 74, top + 51, 15, palette.INK)


def _draw_alert(canvas: Canvas, alert: msgs.Alert) -> None:
    """A critical alert is a red banner; a lesser one is a card no wider than its words."""
    accent, room = _ALERT_COLOURS.get(alert.level), canvas.width - 2 * MARGIN
    size, height = (16, 32) if accent else (21, 44)
    title = canvas.shortened(_capitalised(alert.text), size, room - 48)
    remedy = canvas.shortened(alert.remedy, 13, room - 48)
    height += 18 * bool(remedy)
    top, middle = canvas.height - MARGIN - height, canvas.width / 2
    if accent:
        width = max(canvas.text_width(title, size), canvas.text_width(remedy, 13)) + 48
        width = min(16 * (width // 16 + 1), room)  # so that it holds still while a figure counts
        canvas.panel((middle - width / 2, top, width, height), opacity=0.86, radius=12)
        canvas.panel((middle - width / 2 + 10, top + 9, 4, height - 18), accent, 1.0)
    else:
        canvas.panel((MARGIN, top, room, height), palette.RED, 0.94, radius=12)
    canvas.text(title, middle, top + (16 if accent else 22), size, align=0.5)
    canvas.text(remedy, middle, top + height - 15, 13, accent or palette.WHITE, 0.5)


def _capitalised(text: str) -> str:
    """Return `text` with a capital, unless it starts with the name of a topic."""
    return text if "/" in text.partition(" ")[0] else text[:1].upper() + text[1:]
