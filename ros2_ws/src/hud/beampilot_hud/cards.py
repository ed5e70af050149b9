"""The cards that a tap on the screen opens over the HUD: the network, then each node's health."""

import math
from typing import NamedTuple

from beampilot_core import msgs
from beampilot_hud import palette
from beampilot_hud.canvas import Canvas
from beampilot_hud.instruments import MARGIN
from beampilot_hud.palette import Colour

OPEN_TIME = 15.0  # s after the last tap, when the road gets the screen back
MAX_AGE = 3.0  # s; nodes report once a second
NETWORK_NODE = "board"  # whose diagnostic values are its addresses
_TOP, _BOTTOM, _ROW = 94.0, 68.0, 18.0  # the speeds and the alert stay in sight
_TITLES = ("", "Network", "Diagnostics")
_COLOURS = {msgs.DiagnosticStatus.OK: palette.GREEN, msgs.DiagnosticStatus.WARN: palette.AMBER}


class Row(NamedTuple):
    name: str
    text: str
    lamp: Colour | None = None


class Cards:
    def __init__(self) -> None:
        self._page, self._tapped = 0, -math.inf
        self._reports: dict[str, tuple[float, msgs.DiagnosticStatus]] = {}

    def note(self, now: float, report: msgs.DiagnosticArray) -> None:
        self._reports.update({status.name: (now, status) for status in report.status})

    def turn(self, now: float) -> None:
        self._page, self._tapped = (self._shown(now) + 1) % len(_TITLES), now

    def close(self) -> None:
        self._page = 0

    def draw(self, canvas: Canvas, now: float) -> None:
        if page := self._shown(now):
            rows = self._network() if page == 1 else self._diagnostics(now)
            _draw(canvas, _TITLES[page], "Tap for more" if page == 1 else "Tap to close", rows)

    def _shown(self, now: float) -> int:
        return self._page if now - self._tapped < OPEN_TIME else 0

    def _network(self) -> list[Row]:
        if NETWORK_NODE not in self._reports:
            return [Row(NETWORK_NODE, "has not reported")]
        return [Row(pair.key, pair.value) for pair in self._reports[NETWORK_NODE][1].values]

    def _diagnostics(self, now: float) -> list[Row]:
        rows = [
            Row(name, status.message, _COLOURS.get(status.level, palette.CORAL))
            if now - heard < MAX_AGE
            else Row(name, f"silent for {now - heard:.0f} s", palette.CORAL)
            for name, (heard, status) in sorted(self._reports.items())
        ]
        worst_first = (palette.CORAL, palette.AMBER, palette.GREEN)
        return sorted(rows, key=lambda row: worst_first.index(row.lamp))


def _draw(canvas: Canvas, title: str, hint: str, rows: list[Row]) -> None:
    room = int((canvas.height - _TOP - _BOTTOM - 44) // _ROW)
    if len(rows) > room:
        rows = [*rows[: room - 1], Row("", f"and {len(rows) - room + 1} more")]
    width, left = canvas.width - 2 * MARGIN, MARGIN + 16
    canvas.panel((MARGIN, _TOP, width, 44 + _ROW * len(rows)), opacity=0.93, radius=12)
    canvas.text(title, left, _TOP + 19, 17)
    canvas.text(hint, MARGIN + width - 16, _TOP + 19, 12, palette.MUTED, 1.0)
    for index, row in enumerate(rows):
        y = _TOP + 44 + _ROW * index
        if row.lamp:
            canvas.panel((left, y - 4, 8, 8), row.lamp, 1.0)
        canvas.text(canvas.shortened(row.name, 14, 110), left + 16 * bool(row.lamp), y, 14)
        canvas.text(canvas.shortened(row.text, 14, width - 168), left + 136, y, 14, palette.MUTED)
