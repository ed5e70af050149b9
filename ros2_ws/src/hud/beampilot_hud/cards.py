"""A table that opens over the HUD: diagnostics, or the keys."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from beampilot_hud import palette
from beampilot_hud.canvas import MARGIN, Canvas
from beampilot_hud.palette import Colour

WIDTH = 536.0  # all that the narrowest HUD has room for
_HEAD, _ROW, _PAD, _SIZE = 36.0, 19.0, 18.0, 13.5


class Row(NamedTuple):
    name: str
    text: str
    lamp: Colour | None = None

    @property
    def troubled(self) -> bool:
        return self.lamp not in (None, palette.GREEN)


class Card(NamedTuple):
    title: str
    hint: str
    rows: Sequence[Row]


def draw_card(canvas: Canvas, card: Card, top: float) -> None:
    """Rows stand two abreast. Leading ones that tell of trouble get a whole line to say it in."""
    room = max(int((canvas.height - MARGIN - top - _HEAD - 8) // _ROW), 1)
    wide = next((i for i, row in enumerate(card.rows) if not row.troubled), len(card.rows))
    wide = min(wide, room - 1)
    rows, places = list(card.rows), wide + 2 * (room - wide)
    if len(rows) > places:
        rows[places - 1 :] = [Row("", f"and {len(rows) - places + 1} more")]
    deep = math.ceil((len(rows) - wide) / 2)

    left, whole = (canvas.width - WIDTH) / 2 + _PAD, WIDTH - 2 * _PAD
    height = _HEAD + 8 + _ROW * (wide + deep)
    canvas.panel((left - _PAD, top, WIDTH, height), opacity=1.0, radius=15)
    canvas.text(card.title, left, top + 20, 17, bold=True)
    canvas.text(card.hint, left + whole, top + 20, 12, palette.MUTED, 1.0)
    indent = 14 * any(row.lamp for row in rows)
    names = max((canvas.text_width(row.name, _SIZE) for row in rows), default=0.0)
    names = min(names, 116.0) + 0.5
    for index, row in enumerate(rows):
        column, line = divmod(index - wide, deep) if index >= wide else (0, index - wide)
        x, y = left + column * (whole / 2 + 6), top + _HEAD + _ROW * (wide + line + 0.5)
        if row.lamp:
            canvas.disc(x + 4, y, 8, row.lamp)
        canvas.text(canvas.shortened(row.name, _SIZE, names), x + indent, y, _SIZE)
        start = indent + names + 14
        text = canvas.shortened(row.text, _SIZE, (whole if index < wide else whole / 2 - 6) - start)
        canvas.text(text, x + start, y, _SIZE, palette.MUTED)
