"""Everything about a scene's appearance that its geometry leaves open.

Colours are blue, green and red from 0 to 255; a surface's is the one it shows in full daylight.
"""

from dataclasses import dataclass, replace
from typing import Literal

from beampilot_core.arrays import Floats
from beampilot_simulator.road_layout import RoadLayout
from beampilot_simulator.weather import FOG, FOGGY

Colour = tuple[float, float, float]
Light = Literal["day", "dusk", "night"]
Weather = Literal["clear", "rain", "fog"]
YELLOW: Colour = (70, 196, 232)


@dataclass(frozen=True)
class Stripe:
    """A band that runs along the road: a marking, a seam or a strip of other paving."""

    colour: Colour = (226, 230, 230)
    width: float = 0.15  # m
    dash: float | None = None  # m painted in each period; None is unbroken
    period: float = 12.0  # m
    shift: float = 0.0  # m to the left of the lane boundary that it belongs to


@dataclass(frozen=True)
class Paving:
    """The road's surface. Each kind of lane boundary carries any number of stripes."""

    colour: Colour = (100, 96, 94)
    kerb_line: tuple[Stripe, ...] = (Stripe(width=0.18),)
    lane_line: tuple[Stripe, ...] = (Stripe(dash=4.0),)
    centre_line: tuple[Stripe, ...] = (
        Stripe(YELLOW, 0.11, shift=-0.11),
        Stripe(YELLOW, 0.11, shift=0.11),
    )
    far_line: tuple[Stripe, ...] = (Stripe(width=0.18),)
    shoulders: tuple[float, float] = (1.8, 0.9)  # m beyond the kerb line and the far line
    shoulder_colour: Colour = (108, 105, 104)
    wear: float = 0.3  # 0 is fresh paint, 1 is half gone
    grain: float = 0.06  # the texture's contrast
    tracks: float = 0.07  # how much darker the wheel tracks are
    drips: float = 0.0  # how much darker the middle of each lane is
    streaks: float = 0.0  # the contrast of fine lines along the road
    cracks: int = 5  # in each repeat of the texture
    patches: float = 0.25  # the chance of a repair in each stretch
    patch_contrast: float = 0.1


@dataclass(frozen=True)
class Mouth:
    """Where a side road joins. The edge line stops there, and so do barriers and trees."""

    station: float
    side: int  # 1 on the left, -1 on the right
    width: float = 6.5  # m
    radius: float = 7.0  # m, of its corners
    skew: float = 0.0  # m that it runs along our road for each metre away from it


@dataclass(frozen=True)
class Mark:
    """Any shape that lies on the road, over its lines."""

    colour: Colour
    outline: Floats  # (corners, 2): stations and offsets


@dataclass(frozen=True)
class Roadside:
    """What lies beyond the paving."""

    verge: Colour = (122, 138, 146)
    verge_width: float = 0.7  # m
    land: Colour = (62, 126, 104)
    foliage: Colour = (58, 132, 92)
    trees: float = 0.75  # the share of places that have one
    setback: float = 4.5  # m from the paving to the nearest trunk
    barriers: float = 0.6  # the share of the road that has one
    barrier_colour: Colour = (184, 180, 176)
    barrier_span: tuple[float, float] = (0.45, 0.75)  # m high at its lower and upper edge
    markers: bool = True  # whether posts stand where there is no barrier
    hills: float = 0.075  # rad above the horizon


@dataclass(frozen=True)
class Air:
    """Light and weather."""

    zenith: Colour = (214, 146, 84)
    horizon: Colour = (238, 220, 200)
    cloud: Colour = (250, 248, 248)
    cover: float = 0.45  # the share of the sky under cloud
    tint: Colour = (0.98, 1.0, 1.02)  # of the light
    ambient: float = 1.0  # 1 is full daylight
    sun_azimuth: float = 2.1  # rad from the map's x axis
    sun_elevation: float = 0.8  # rad
    shadow: float = 0.42  # the share of the light that a shadow takes away
    visibility: float = 3500.0  # m at which contrast is down to 5 %
    headlights: float = 0.0  # 1 is dipped beams in the dark
    rain: float = 0.0  # 1 is steady rain on a wet road


@dataclass(frozen=True)
class Look:
    paving: Paving = Paving()
    roadside: Roadside = Roadside()
    air: Air = Air()
    mouths: tuple[Mouth, ...] = ()
    marks: tuple[Mark, ...] = ()

    def wet(self, colour: Colour) -> Colour:
        """Return a paving's colour as the rain leaves it."""
        return scaled(colour, 1 - 0.25 * self.air.rain)


_CLEAR_AIR = {
    "day": Air(),
    "dusk": Air(
        zenith=(128, 78, 50),
        horizon=(140, 182, 236),
        cloud=(140, 138, 186),
        tint=(0.98, 0.97, 1.08),
        ambient=0.55,
        sun_azimuth=0.6,
        sun_elevation=0.25,
        shadow=0.22,
        headlights=0.35,
    ),
    "night": Air(
        zenith=(16, 8, 5),
        horizon=(44, 29, 22),
        cloud=(40, 30, 26),
        tint=(1.02, 1.0, 0.97),
        ambient=0.11,
        shadow=0.0,
        headlights=1.0,
    ),
}
_OVERCAST = {
    "day": (200.0, 196.0, 192.0),
    "dusk": (118.0, 112.0, 122.0),
    "night": (34.0, 29.0, 26.0),
}


def look_for(layout: RoadLayout, light: Light, weather: Weather) -> Look:
    """Return the look of a scenario's road."""
    paving, kerb = Paving(), -1 if layout.keep == "right" else 1
    if not layout.painted:
        paving = Paving(paving.colour, (), (), (), (), (0.25, 0.25), paving.colour)
    mouths = tuple(Mouth(station, kerb) for station in layout.side_roads)
    return Look(paving, air=air_for(light, weather), mouths=mouths)


def air_for(light: Light, weather: Weather, visibility: float | None = None) -> Air:
    """Return the air of a scenario's light and weather."""
    if visibility:
        foggy = weather == "clear" and visibility < FOGGY
        return replace(air_for(light, "fog" if foggy else weather), visibility=visibility)
    clear, grey = _CLEAR_AIR[light], _OVERCAST[light]
    if weather == "clear":
        return clear
    dull = replace(clear, horizon=grey, shadow=0.0, ambient=0.82 * clear.ambient)
    if weather == "fog":
        return replace(dull, zenith=scaled(grey, 1.06), cover=0.0, visibility=FOG)
    return replace(
        dull, zenith=scaled(grey, 0.8), cloud=scaled(grey, 0.64), visibility=550.0, rain=1.0
    )


def scaled(colour: Colour, gain: float) -> Colour:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain
