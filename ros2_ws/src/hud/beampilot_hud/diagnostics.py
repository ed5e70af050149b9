"""What the diagnostics cards say: the stack's figures, each node's health, and the network."""

import math
from collections.abc import Iterator

from beampilot_core import msgs, topics
from beampilot_core.daemon import RATE_KEY, Daemon
from beampilot_hud import palette
from beampilot_hud.cards import Card, Row
from beampilot_hud.readings import live
from beampilot_hud.wording import UNKNOWN, Units

OPEN_TIME = 15.0  # s after the last tap, when the road gets the screen back
MAX_AGE = 3.0  # s; nodes report once a second
NETWORK_NODE = "board"  # whose diagnostic values are its addresses
PRESSURE_UNITS = {"km/h": ("kPa", 1000.0), "mph": ("psi", 6894.757)}
_COLOURS = {msgs.DiagnosticStatus.OK: palette.GREEN, msgs.DiagnosticStatus.WARN: palette.AMBER}
_WORST_FIRST = (palette.CORAL, palette.AMBER, palette.GREEN)


class Diagnostics:
    """Each tap turns to the next card, and the last closes them."""

    def __init__(self, inputs: Daemon) -> None:
        self._inputs = inputs
        self._page, self._tapped = 0, -math.inf
        self._reports: dict[str, tuple[float, msgs.DiagnosticStatus]] = {}

    def note(self, now: float, report: msgs.DiagnosticArray) -> None:
        self._reports.update({status.name: (now, status) for status in report.status})

    def turn(self, now: float) -> None:
        self._page, self._tapped = (self._shown(now) + 1) % (self._pages() + 1), now

    def close(self) -> None:
        self._page = 0

    def card(self, now: float, units: Units) -> Card | None:
        if not (page := self._shown(now)):
            return None
        number = f"{page} of {self._pages()}"
        if page == 1:
            return Card("Diagnostics", number, list(self._figures(now, units)))
        if page == 2:
            return Card("Nodes", number, self._nodes(now))
        pairs = self._reports[NETWORK_NODE][1].values
        addresses = [Row(pair.key, pair.value) for pair in pairs if RATE_KEY not in pair.key]
        return Card("Network", number, addresses)

    def _pages(self) -> int:
        return 2 + (NETWORK_NODE in self._reports)

    def _shown(self, now: float) -> int:
        return self._page if now - self._tapped < OPEN_TIME else 0

    def _figures(self, now: float, units: Units) -> Iterator[Row]:
        inputs = self._inputs
        info, mount = inputs.latest(topics.VEHICLE_INFO), inputs.latest(topics.CAMERA_MOUNT)
        plan, learned = live(inputs, topics.PLAN, now), live(inputs, topics.LEARNED, now)
        radar = live(inputs, topics.RADAR, now)
        model = live(inputs, topics.MODEL, now)
        figures = {
            "Car": info and info.name,
            "Profile": plan and plan.limits.profile,
            "Model's age": model and f"{1000 * inputs.age(topics.MODEL, now):.0f} ms",
            "Trust in the road": plan and f"{100 * plan.path.probability:.0f}%",
            "Radar tracks": radar and str(len(radar.tracks)),
            "Steering ratio": learned and f"{learned.steer_ratio:.1f}",
            "Steering lag": learned and f"{learned.steer_lag:.2f} s",
            "Wheel offset": learned and _degrees(learned.angle_offset),
            "Camera pitch, yaw": mount and f"{_degrees(mount.pitch)}, {_degrees(mount.yaw)}",
            "Camera height": mount and f"{mount.height:.2f} m",
        }
        yield from (Row(name, text or UNKNOWN) for name, text in figures.items())
        if tyres := inputs.fresh(topics.TYRES, now, MAX_AGE):
            name, unit = PRESSURE_UNITS[units]
            texts = [f"{each / unit:.0f}" if each else UNKNOWN for each in tyres.pressure.tolist()]
            lamp = palette.AMBER if tyres.warning else None
            yield Row("Front tyres", f"{', '.join(texts[:2])} {name}", lamp)
            yield Row("Rear tyres", f"{', '.join(texts[2:])} {name}", lamp)

    def _nodes(self, now: float) -> list[Row]:
        rows = [
            Row(name, status.message, _COLOURS.get(status.level, palette.CORAL))
            if now - heard < MAX_AGE
            else Row(name, f"silent for {now - heard:.0f} s", palette.CORAL)
            for name, (heard, status) in sorted(self._reports.items())
        ]
        return sorted(rows, key=lambda row: _WORST_FIRST.index(row.lamp))


def _degrees(angle: float) -> str:
    return f"{round(math.degrees(angle), 1) + 0.0:.1f}°"  # adding zero turns -0.0 into 0.0
