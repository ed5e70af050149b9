"""The most urgent alert, drawn in the sky, where it hides none of the road."""

from beampilot_core.msgs import Alert, Blinker
from beampilot_hud import icons, palette
from beampilot_hud.alerts import style_of
from beampilot_hud.canvas import MARGIN, Canvas
from beampilot_hud.wording import capitalised

TOP = 88.0  # under the speeds and the closed gate
_PAD, _DETAIL_SIZE, _DETAIL_ROW = 16.0, 13.5, 16.0


def draw_banner(canvas: Canvas, alert: Alert, blinker: int) -> float:
    """Return where it ends. A critical alert spans the HUD; others are as wide as their words."""
    style, critical = style_of(alert), alert.level >= Alert.CRITICAL
    filled = critical or style.bright
    size, icon_size = (25.0, 34.0) if filled else (17.0, 22.0)
    widest, indent = canvas.width - 2 * MARGIN, icon_size + 12
    room = widest - 2 * _PAD - indent
    title, detail = capitalised(alert.text), alert.remedy
    if style.headline:
        title, detail = style.headline, f"{title}. {detail}".rstrip()
    titles = canvas.wrapped(title, size, room, bold=True)
    details = canvas.wrapped(detail, _DETAIL_SIZE, room)

    widths = [canvas.text_width(line, size, bold=True) for line in titles]
    widths += [canvas.text_width(line, _DETAIL_SIZE) for line in details]
    # In steps, so that it holds still while a figure counts.
    content = indent + min(12 * (max(widths, default=0.0) // 12 + 1), room)
    row = size + 4
    words = row * len(titles) + _DETAIL_ROW * len(details)
    width, height = widest if critical else content + 2 * _PAD, max(words, icon_size) + 16
    box = ((canvas.width - width) / 2, TOP, width, height)
    if filled:
        canvas.panel(box, style.colour, 1.0, 14)
    else:
        canvas.panel(box, opacity=0.9, radius=14)
    if critical:
        canvas.frame(palette.RED, 4)

    ink = palette.INK if style.bright else palette.WHITE
    left, y = (canvas.width - content) / 2, TOP + (height - words) / 2
    rightward = style.icon is icons.LANE_CHANGE and blinker == Blinker.RIGHT
    icon = icons.LANE_CHANGE_RIGHT if rightward else style.icon
    tint = ink if filled else style.colour
    canvas.icon(icon, left + icon_size / 2, TOP + height / 2, icon_size, tint)
    for line in titles:
        canvas.text(line, left + indent, y + row / 2, size, ink, bold=True)
        y += row
    for line in details:
        canvas.text(line, left + indent, y + 7, _DETAIL_SIZE, ink if filled else palette.MUTED)
        y += _DETAIL_ROW
    return TOP + height
