"""The light, weather and grip that a scenario starts with."""

import math
import re
from typing import Literal, NamedTuple

from beampilot_core.numeric import clamp
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.road_layout import HIGH_FRICTION, LOW_FRICTION
from beampilot_simulator.xml_files import shown

Light = Literal["day", "dusk", "night"]
Weather = Literal["clear", "rain", "fog"]

NIGHT_LUX, DAY_LUX = 3.0, 1000.0  # the end of civil twilight, and a dark overcast day
TWILIGHT = math.radians(6.0)  # of the sun's elevation, either side of the horizon
DAY_HOURS, DUSK_HOURS = range(7, 19), (5, 6, 19, 20)
FOG = 1000.0  # m of visibility, below which meteorologists call it so
MIN_VISIBILITY = 10.0  # m


class Environment(NamedTuple):
    light: Light = "day"
    weather: Weather = "clear"
    visibility: float | None = None
    friction: float | None = None


def read_environment(init_actions: Element) -> Environment:
    """Each <EnvironmentAction> changes what it mentions."""
    found = Environment()
    for holder in init_actions.children("GlobalAction"):
        if holder.node.first("EnvironmentAction"):
            found = _changed(
                found, holder.child("EnvironmentAction").inline_or_catalog("Environment")
            )
        else:
            holder.accept(
                *(node.tag for node in holder.node.children)
            )  # read with the rest of Init
    return found


def _changed(before: Environment, element: Element) -> Environment:
    light, weather, visibility, friction = before
    if time := element.optional("TimeOfDay"):
        time.accept("animation")
        if not (hour := re.search(r"T(\d\d):", time.text("dateTime"))):
            raise time.error(f"dateTime={shown(time.text('dateTime'))} is not a date and time")
        light = (
            "day"
            if int(hour[1]) in DAY_HOURS
            else "dusk"
            if int(hour[1]) in DUSK_HOURS
            else "night"
        )
    if sky := element.optional("Weather"):
        sky.accept("cloudState", "fractionalCloudCover", "temperature", "atmosphericPressure")
        sky.accept("Wind", "DomeImage")
        if sun := sky.optional("Sun"):
            light = _sunlight(sun)
        if fog := sky.optional("Fog"):
            reach = fog.number("visualRange", None, 0.0)
            visibility = max(reach, MIN_VISIBILITY) if reach < FOG else None
        raining = weather == "rain"
        if falling := sky.optional("Precipitation"):
            amount = falling.number("precipitationIntensity", falling.number("intensity", 1.0))
            kinds = ("dry", "rain") if amount else ("dry", "rain", "snow")
            raining = falling.choice("precipitationType", kinds) == "rain" and amount > 0
        weather = "fog" if visibility else "rain" if raining else "clear"
    if road := element.optional("RoadCondition"):
        road.accept("wetness")  # the friction says what it does
        friction = clamp(road.number("frictionScaleFactor", None, 0.0), LOW_FRICTION, HIGH_FRICTION)
    return Environment(light, weather, visibility, friction)


def _sunlight(sun: Element) -> Light:
    sun.accept("azimuth")
    elevation, old = sun.number("elevation"), sun.number("intensity", 0.0)
    # Before version 1.2, many files give a share of full daylight where lux are meant.
    lux = sun.number("illuminance", old if old > 1 else -1.0)
    if lux >= 0:
        return "night" if lux < NIGHT_LUX else "dusk" if lux < DAY_LUX else "day"
    return "night" if elevation < -TWILIGHT else "dusk" if elevation < TWILIGHT else "day"
