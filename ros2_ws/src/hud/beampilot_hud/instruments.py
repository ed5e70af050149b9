"""What lies around the picture's edges: speeds, who drives, gauges, blind spots and notes."""

from collections.abc import Sequence

from beampilot_core.msgs import Blinker
from beampilot_core.numeric import clamp
from beampilot_hud import icons, palette
from beampilot_hud.canvas import MARGIN, Canvas
from beampilot_hud.palette import Colour
from beampilot_hud.readings import Note, Readings
from beampilot_hud.wording import UNKNOWN, capitalised, offset_text, speed_text

COLUMN = 144.0  # the width of the panels in the corners
LANE_SPAN = 0.8  # m each way on the gauge, about where a tyre meets the line
NEAR_LIMIT = 0.8  # of a gauge's span, from where it is amber
_SIGN = 46.0  # the speed limit's diameter


def draw_instruments(canvas: Canvas, readings: Readings) -> None:
    _draw_speeds(canvas, readings)
    if readings.trip and (limit := readings.trip.status.speed_limit):
        _draw_limit(canvas, speed_text(limit, readings.units))
    reasons = (readings.gate.text, readings.gate.remedy) if readings.gate else ()
    draw_badge(canvas, readings.state, readings.colour, reasons, readings.steering_angle)
    _draw_gauges(canvas, readings)
    if readings.blinker:
        _draw_blinker(canvas, readings.blinker)


def draw_blind_spots(canvas: Canvas, readings: Readings) -> None:
    if spots := readings.blind_spots:
        for occupied, side in ((spots.left, Blinker.LEFT), (spots.right, Blinker.RIGHT)):
            if occupied:
                _draw_blind_spot(canvas, side, signalled=readings.blinker == side)


def draw_badge(
    canvas: Canvas, title: str, colour: Colour, lines: Sequence[str] = (), wheel: float = 0.0
) -> None:
    """Draw a steering wheel and a title in the top right corner, with small lines beneath."""
    right = canvas.width - MARGIN
    width = canvas.text_width(title, 16, bold=True) + 48
    canvas.panel((right - width, MARGIN, width, 30), radius=15)
    canvas.icon(icons.WHEEL, right - width + 17, MARGIN + 15, 20, colour, wheel)
    canvas.text(title, right - width + 34, MARGIN + 15, 16, colour, bold=True)
    room = canvas.width - 2 * MARGIN - COLUMN - _SIGN - 40
    if lines := [canvas.shortened(capitalised(line), 13, room) for line in lines if line]:
        width = 8 * (max(canvas.text_width(line, 13) for line in lines) // 8) + 26
        canvas.panel((right - width, MARGIN + 34, width, 8 + 15 * len(lines)), radius=10)
        for index, line in enumerate(lines):
            shade = palette.MUTED if index else palette.WHITE
            canvas.text(line, right - 11, MARGIN + 45 + 15 * index, 13, shade, 1.0)


def draw_notes(canvas: Canvas, notes: Sequence[Note]) -> None:
    """Stack the notes upward from the middle of the bottom edge."""
    room, y = canvas.width - 2 * (MARGIN + COLUMN + 8), canvas.height - MARGIN - 11
    for note in notes:
        lead_in = 0 if note.lamp is None else 14 if note.progress is None else 68
        text = canvas.shortened(capitalised(note.text), 13, room - lead_in - 24)
        width = lead_in + 4 * (canvas.text_width(text, 13) // 4) + 24
        left = (canvas.width - width) / 2
        canvas.panel((left, y - 11, width, 22))
        if note.lamp and note.progress is not None:
            canvas.panel((left + 11, y - 2, 60, 4), palette.TRACK, 1.0)
            canvas.panel((left + 11, y - 2, 4 + 56 * clamp(note.progress, 0, 1), 4), note.lamp, 1.0)
        elif note.lamp:
            canvas.disc(left + 14, y, 8, note.lamp)
        canvas.text(text, left + 11 + lead_in, y, 13, palette.WHITE if note.lamp else palette.MUTED)
        y -= 26


def _draw_speeds(canvas: Canvas, readings: Readings) -> None:
    canvas.panel((MARGIN, MARGIN, COLUMN, 62), radius=15)
    canvas.panel((MARGIN + 84, MARGIN + 13, 1, 36), palette.TRACK, 1.0)
    speed = speed_text(readings.speed, readings.units)
    canvas.text(speed, MARGIN + 43, MARGIN + 24, 38, align=0.5, bold=True)
    caption = f"{readings.gear} · {readings.units}" if readings.gear else readings.units
    canvas.text(caption, MARGIN + 43, MARGIN + 49, 12, palette.MUTED, 0.5)
    size = 24 if readings.set_speed.isdecimal() else 19
    baseline = MARGIN + 37.5 - 0.35 * size
    canvas.text(readings.set_speed, MARGIN + 114, baseline, size, readings.tint, 0.5, bold=True)
    canvas.text("set", MARGIN + 114, MARGIN + 49, 12, palette.MUTED, 0.5)


def _draw_limit(canvas: Canvas, limit: str) -> None:
    x, y = MARGIN + COLUMN + 8 + _SIGN / 2, MARGIN + 31
    canvas.disc(x, y, _SIGN, palette.RED)
    canvas.disc(x, y, _SIGN - 10.5, palette.WHITE)
    canvas.text(limit, x, y, 21 if len(limit) < 3 else 17, palette.INK, 0.5, bold=True)


def _draw_gauges(canvas: Canvas, readings: Readings) -> None:
    left, top = canvas.width - MARGIN - COLUMN, canvas.height - MARGIN - 70
    canvas.panel((left, top, COLUMN, 70), radius=15)
    offset, effort = readings.lane_offset, readings.effort
    text = UNKNOWN if offset is None else offset_text(offset, readings.units)
    share = None if offset is None else offset / LANE_SPAN
    _draw_gauge(canvas, left, top + 15, "Lane offset", text, share, readings.tint)
    text = UNKNOWN if effort is None else f"{100 * min(abs(effort), 1.0):.0f}%"
    _draw_gauge(canvas, left, top + 44, "Steering", text, effort, readings.tint)


def _draw_gauge(
    canvas: Canvas, x: float, y: float, name: str, text: str, share: float | None, colour: Colour
) -> None:
    """Draw a bar that grows from its middle, to the left for a positive `share`."""
    middle, half = x + COLUMN / 2, COLUMN / 2 - 13
    canvas.text(name, middle - half, y, 12, palette.MUTED)
    canvas.text(text, middle + half, y, 13, align=1.0, bold=True)
    canvas.panel((middle - half, y + 10, 2 * half, 4), palette.TRACK, 1.0)
    if share is not None:
        reach = (half - 4) * clamp(share, -1.0, 1.0)
        colour = palette.AMBER if abs(share) > NEAR_LIMIT else colour
        canvas.panel((middle - max(reach, 0), y + 10, abs(reach), 4), colour, 1.0, 0)
        canvas.disc(middle - reach, y + 12, 8, colour)


def _draw_blinker(canvas: Canvas, side: int) -> None:
    x, y = canvas.width / 2 - side * 36, MARGIN + 15
    canvas.panel((x - 20, y - 15, 40, 30), radius=15)
    arrow = icons.BLINKER_LEFT if side == Blinker.LEFT else icons.BLINKER_RIGHT
    canvas.icon(arrow, x, y, 19, palette.GREEN)


def _draw_blind_spot(canvas: Canvas, side: int, signalled: bool) -> None:
    """Draw a tab on that edge, which is red if the driver signals toward it."""
    x, y = canvas.width / 2 - side * (canvas.width / 2 - 20), canvas.height / 2 + 2
    colour, ink = (palette.RED, palette.WHITE) if signalled else (palette.AMBER, palette.INK)
    canvas.panel((x - 34 - side * 10, y - 21, 68, 42), colour, 0.95, 21)
    canvas.icon(icons.CAR, x, y, 24, ink)
