"""Random appearances, so varied that real roads fit among them."""

from dataclasses import replace
from typing import get_args

import numpy as np
from numpy.random import Generator

from beampilot_simulator.camera import Air, Light, Look, Paving, Roadside, Stripe, Weather
from beampilot_simulator.camera.look import Colour, look_for, scaled
from beampilot_simulator.road_layout import RoadLayout
from training.markings import Markings


class Blemish(Stripe):
    """What runs along a road without being a line."""


def plain_look(rng: Generator, layout: RoadLayout) -> Look:
    """Return the simulator's own look in any of its lights and weathers."""
    light = get_args(Light)[rng.choice(3, p=(0.5, 0.2, 0.3))]
    weather = get_args(Weather)[rng.choice(3, p=(0.6, 0.2, 0.2))]
    return look_for(layout, light, weather)


def random_look(rng: Generator, layout: RoadLayout, start: float, end: float) -> Look:
    """Return any look. Its junctions and other markings lie between two stations."""
    paving = _paving(rng, layout)
    air = plain_look(rng, layout).air if rng.random() < 0.4 else Air()
    markings = Markings(rng, layout, paving, start, end)
    marks = markings.marks if layout.marked else ()
    return Look(paving, _roadside(rng), _air(rng, air), tuple(markings.mouths), tuple(marks))


def is_painted(stripes: tuple[Stripe, ...]) -> bool:
    return any(not isinstance(stripe, Blemish) for stripe in stripes)


def _near(rng: Generator, colour: Colour, gain: float, cast: float) -> Colour:
    """Return a colour up to `gain` lighter or darker, with a cast of about `cast`."""
    blue, green, red = np.exp(rng.uniform(-gain, gain) + rng.normal(0, cast, 3)) * colour
    return min(blue, 255.0), min(green, 255.0), min(red, 255.0)


def _paving(rng: Generator, layout: RoadLayout) -> Paving:
    concrete = rng.random() < 0.35
    grey = rng.uniform(125, 205) if concrete else rng.uniform(40, 130)
    warmth = rng.uniform(0.0, 0.1) if concrete else rng.uniform(-0.08, 0.06)
    if not layout.marked and rng.random() < 0.35:  # gravel or earth
        warmth = rng.uniform(0.1, 0.3)
    surface = _near(rng, (grey * (1 - warmth), grey, grey * (1 + warmth)), 0.0, 0.012)
    edged = layout.marked and rng.random() > (0.2 if layout.all_lanes <= 2 else 0.07)
    shoulders = (_shoulder(rng, edged), _shoulder(rng, edged))
    # A concrete road is laid in slabs of a lane's width, whose joints run beside the lines.
    jointed = rng.random() < (0.7 if concrete else 0.15)
    joint = Blemish(scaled(surface, rng.uniform(0.3, 0.8)), rng.uniform(0.015, 0.06))
    kerbed, outwards = rng.random() < 0.25, -np.sign(layout.lane_step)

    def line(painted: bool, yellow: float, dashed: float, double: float) -> tuple[Stripe, ...]:
        paint = _paint(rng, surface, yellow, dashed, double) if painted else ()
        joints = (replace(joint, shift=rng.uniform(0.08, 0.55) * rng.choice([-1, 1])),) * jointed
        return _blemishes(rng, surface, layout.lane_width) + joints + paint

    def kerb(shift: float) -> tuple[Stripe, ...]:
        face = Blemish(scaled(surface, rng.uniform(0.3, 0.9)), 0.25, shift=shift)
        stone = _near(rng, (150, 150, 150), 0.35, 0.05 if rng.random() < 0.85 else 0.5)
        return (face, Blemish(stone, 0.35, shift=shift + 0.3 * np.sign(shift))) * kerbed

    return Paving(
        colour=surface,
        kerb_line=kerb(outwards * (shoulders[0] + 0.1)) + line(edged, 0.15, 0.12, 0.02),
        lane_line=line(layout.marked, 0.06, 0.88, 0.05),
        centre_line=line(layout.marked, 0.55, 0.4, 0.45),
        far_line=kerb(-outwards * (shoulders[1] + 0.1)) + line(edged, 0.55, 0.08, 0.08),
        shoulders=shoulders,
        shoulder_colour=_near(rng, surface, 0.6, 0.02) if edged and rng.random() < 0.6 else surface,
        wear=rng.random(),
        grain=rng.uniform(0.005, 0.11) if rng.random() < 0.9 else 0.2,
        tracks=rng.uniform(-0.14, 0.22),
        drips=0.4 * rng.random() ** 2,
        streaks=0.09 * rng.random() ** 2,
        cracks=int(rng.integers(40) * rng.random()),
        patches=rng.random() ** 2,
        patch_contrast=rng.uniform(0.05, 0.5),
    )


def _shoulder(rng: Generator, edged: bool) -> float:
    return 0.1 + 3.4 * rng.random() ** 1.7 if edged else 0.25


def _paint(
    rng: Generator, surface: Colour, yellow: float, dashed: float, double: float
) -> tuple[Stripe, ...]:
    fresh = (rng.uniform(30, 130), 200.0, 240.0) if rng.random() < yellow else (245.0, 248.0, 248.0)
    left = 1 - 0.8 * rng.random() ** 1.7  # how much has not worn away
    blue, green, red = left * np.array(fresh) + (1 - left) * np.array(surface)
    stripe = Stripe((blue, green, red), rng.uniform(0.09, 0.2 if rng.random() < 0.85 else 0.4))
    solid = stripe
    if rng.random() < dashed:
        period = rng.uniform(9, 18) if rng.random() < 0.75 else rng.uniform(3, 9)
        stripe = replace(stripe, period=period, dash=period * rng.uniform(0.18, 0.5))
        style = rng.random()
        if style < 0.1:  # raised dots in place of paint
            return (replace(stripe, width=0.12, dash=0.16, period=rng.uniform(0.9, 1.8)),)
        if style < 0.35:  # reflectors between the dashes
            return stripe, replace(stripe, width=0.11, dash=0.2)
        if style < 0.42:  # black paint, to set the white off
            return Blemish(scaled(surface, 0.4), stripe.width, stripe.dash, period), stripe
    if rng.random() < double:
        width, shift = min(stripe.width, 0.13), rng.uniform(0.1, 0.16) * rng.choice([-1, 1])
        return replace(stripe, width=width, shift=shift), replace(solid, width=width, shift=-shift)
    return (stripe,)


def _blemishes(rng: Generator, surface: Colour, lane_width: float) -> tuple[Stripe, ...]:
    """Return strips of other paving, and seams of tar."""
    stripes = []
    if rng.random() < 0.22:
        width = rng.uniform(0.6, lane_width - 0.9)
        shift = (width / 2 + rng.uniform(0.25, lane_width - 0.3 - width)) * rng.choice([-1, 1])
        stripes.append(Blemish(_near(rng, surface, 0.35, 0.015), width, shift=shift))
    for _ in range(rng.choice(3, p=(0.6, 0.28, 0.12))):
        shift = rng.uniform(0.22, 0.5 if rng.random() < 0.5 else 1.8) * rng.choice([-1, 1])
        tar = Blemish(scaled(surface, rng.uniform(0.4, 0.85)), rng.uniform(0.01, 0.09), shift=shift)
        stripes.append(
            tar if rng.random() < 0.7 else replace(tar, dash=6.0, period=rng.uniform(7, 30))
        )
    return tuple(stripes)


def _roadside(rng: Generator) -> Roadside:
    grass, straw, earth, stone = (60, 125, 100), (100, 150, 175), (80, 100, 125), (140, 140, 140)
    grounds = [grass, grass, straw, straw, earth, stone]
    wall = rng.random() < 0.45
    return Roadside(
        verge=_near(rng, grounds[rng.integers(6)], 0.45, 0.05),
        verge_width=rng.uniform(0.1, 3.0),
        land=_near(rng, grounds[rng.integers(6)], 0.5, 0.1),
        foliage=_near(rng, (55, 100, 80), 0.6, 0.15),
        trees=min(max(rng.uniform(-0.4, 1.2), 0.0), 1.0),
        setback=rng.uniform(1.2, 8.0),
        barriers=rng.uniform(-0.5, 1.3),
        barrier_colour=_near(rng, (140, 145, 150), 0.55, 0.05),
        barrier_span=(0.0, rng.choice([0.15, 0.8, 1.0, 1.5])) if wall else (0.42, 0.75),
        markers=rng.random() < 0.3,
        hills=max(rng.uniform(-0.04, 0.2), 0.0),
    )


def _air(rng: Generator, air: Air) -> Air:
    return replace(
        air,
        zenith=_near(rng, air.zenith, 0.25, 0.08),
        horizon=_near(rng, air.horizon, 0.2, 0.04),
        cover=air.cover * rng.uniform(0, 2),
        tint=_near(rng, air.tint, 0.0, 0.03),
        ambient=air.ambient * rng.uniform(0.7, 1.15),
        sun_azimuth=rng.uniform(-np.pi, np.pi),
        sun_elevation=rng.uniform(0.25, 1.3),
        shadow=min(air.shadow * rng.uniform(0.0, 2.0), 0.8),
        visibility=air.visibility * rng.uniform(0.6, 1.8),
        headlights=air.headlights * rng.uniform(0.45, 1.1),
    )
