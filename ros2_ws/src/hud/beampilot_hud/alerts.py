"""How each alert looks and sounds. One that is not listed here goes by its level."""

from typing import NamedTuple

from beampilot_core.msgs import Alert
from beampilot_hud import icons, palette
from beampilot_hud.icons import Icon
from beampilot_hud.palette import Colour

SHADOW_MODE, STEERING_PAUSED = "shadow_mode", "steering_paused"


class Style(NamedTuple):
    icon: Icon
    colour: Colour
    sound: str = ""  # a name in `sounds.TUNES`
    headline: str = ""  # in place of the alert's own text, which then goes beneath it
    bright: bool = False  # for a driver who is waiting, and looking elsewhere


_BY_LEVEL = {
    Alert.INFO: Style(icons.INFO, palette.BLUE),
    Alert.WARNING: Style(icons.WARNING, palette.AMBER, "warning"),
    Alert.CRITICAL: Style(icons.WHEEL, palette.RED, "take_control", "Take control"),
}
_COLLISION = Style(icons.WARNING, palette.RED, "collision")
_STEERING_FAULT = Style(icons.WHEEL, palette.AMBER, "steering_fault", "Steering fault")
_BY_NAME = {
    "collision_warning": _COLLISION,
    "emergency_braking": _COLLISION,
    "steering_fault": _STEERING_FAULT,
    "steering_ignored": _STEERING_FAULT,
    STEERING_PAUSED: Style(icons.PAUSE, palette.AMBER, "steering_paused"),
    "lane_change_waiting": Style(icons.LANE_CHANGE, palette.BLUE, "lane_change_waiting"),
    "lane_change_blocked": Style(icons.CAR, palette.AMBER, "lane_change_blocked"),
    "lane_change_unconfirmed": Style(icons.LANE_CHANGE, palette.BLUE, "lane_change_waiting"),
    "lane_change_refused": Style(icons.LANE_CHANGE, palette.AMBER),
    "lane_change": Style(icons.LANE_CHANGE, palette.GREEN),
    "lead_departed": Style(icons.CAR, palette.BLUE, "lead_departed", bright=True),
    "green_light": Style(icons.TRAFFIC_LIGHT, palette.GREEN, "green_light", bright=True),
    SHADOW_MODE: Style(icons.INFO, palette.VIOLET, "shadow_mode"),
}


def style_of(alert: Alert) -> Style:
    style = _BY_NAME.get(alert.name) or _BY_LEVEL[min(alert.level, Alert.CRITICAL)]
    if style is _STEERING_FAULT and alert.level >= Alert.CRITICAL:
        return style._replace(colour=palette.RED, headline="Steering fault: take control")
    return style
