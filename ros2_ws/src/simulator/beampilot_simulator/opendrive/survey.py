"""Follow one lane through a map, and describe it as the simulator's `Road`."""

import math
from collections.abc import Sequence

import numpy as np

from beampilot_core.arrays import Floats
from beampilot_core.errors import InputError
from beampilot_core.numeric import clamp
from beampilot_simulator.cross_section import NARROWEST
from beampilot_simulator.opendrive.curves import MIN_STRETCH, in_frame
from beampilot_simulator.opendrive.network import Network, held
from beampilot_simulator.opendrive.places import Place, locate
from beampilot_simulator.opendrive.routes import Route
from beampilot_simulator.opendrive.slots import Stretch, cross_sections
from beampilot_simulator.road import LEAD_IN, STEP, Road, Survey, surveyed
from beampilot_simulator.trip import check_near_road

MAX_LENGTH = 30_000.0  # m that a lane is followed, round and round if the track is closed
MAX_SECTIONS = 3000
MARGIN = 1e-3  # m left out at each end of a section, so that stations always rise
LANE_JUMP = 1.0  # m sideways at a joint, from which we have come to another lane
BLEND = 20.0  # m over which a smaller step, a flaw of the map, is smoothed away
SPEED_LIMITS = 1.0, 70.0  # m/s


def lane_road(network: Network, place: Sequence[float]) -> Road:
    """Return the road as seen from the driving lane that is nearest to [x, y] or [x, y, z]."""
    found = locate(network, (place[0], place[1], place[2] if len(place) > 2 else None))
    if found is None:
        raise InputError("the map has no driving lane")
    check_near_road(found[0], f"[{place[0]:g}, {place[1]:g}]")
    return road_from(found[1], marked=network.marked)


def road_from(start: Place, route: Route | None = None, *, marked: bool = True) -> Road:
    """Return the road along a place's lane, with station 0 level with it."""
    section = start.section
    s = clamp(start.s, section.start, section.end)
    start = Place(start.road, section, start.lane, s, start.direction)
    behind = _walk(start.facing(-start.direction), LEAD_IN, None)
    ahead = _walk(start, MAX_LENGTH, route)
    spans = [(p.facing(-p.direction), last, p.s) for p, last in reversed(behind[1:])]
    spans += [(start, behind[0][1], ahead[0][1]), *((p, p.s, last) for p, last in ahead[1:])]
    stretches = [_sampled(*span) for span in spans]
    # The start's index among all the samples, which need not be whole.
    *earlier, own = stretches[: len(behind)]
    share = (s - own.s[0]) / (own.s[-1] - own.s[0]) if len(own.s) else 0.0
    origin = sum(len(each.s) for each in earlier) + share * (len(own.s) - 1)
    stretches = [each for each in stretches if len(each.s)]
    if not stretches:
        raise InputError(f"road {start.road.id} of the map has no length")

    asides = _asides(stretches, origin)
    stretches = [each._replace(aside=aside) for each, aside in zip(stretches, asides, strict=True)]
    x, y, z, headings, bank, rate = np.hstack([_surface(each) for each in stretches])
    steps = np.concatenate([[2 * MARGIN, *np.abs(np.diff(each.s))] for each in stretches])
    stations = np.cumsum(steps * np.append(rate[0], (rate[1:] + rate[:-1]) / 2))
    stations -= np.interp(origin, np.arange(len(stations)), stations)
    if not stations[-1] - stations[0] < 3 * MAX_LENGTH:
        raise InputError(f"the lanes from road {start.road.id} on are too wide for their bends")
    lanes = cross_sections(stretches, stations, start, marked=marked)
    survey = Survey(stations, np.column_stack([x, y, z]), _unwrapped(headings, origin), bank, lanes)
    limits = held(section.lanes[start.lane].speed_limits, s), held(start.road.speed_limits, s)
    return surveyed(survey, next((clamp(v, *SPEED_LIMITS) for v in limits if v > 0), None))


def _unwrapped(headings: Floats, origin: float) -> Floats:
    """Return headings without jumps, of which the one at the start is within half a turn."""
    headings = np.unwrap(headings)
    return headings - math.tau * round(float(headings[int(origin)]) / math.tau)


def _walk(start: Place, length: float, route: Route | None) -> list[tuple[Place, float]]:
    """Return where each section is entered, and the s at which it is left."""
    spans: list[tuple[Place, float]] = []
    place: Place | None = start
    while place and length > 0 and len(spans) < MAX_SECTIONS:
        run = min(abs(place.section.exit(place.direction) - place.s), length)
        spans.append((place, place.s + place.direction * run))
        length -= run
        place = place.onward(route)
    return spans


def _sampled(place: Place, first: float, last: float) -> Stretch:
    run, margin = abs(last - first), place.direction * MARGIN
    count = math.ceil(run / STEP) + 1 if run > 4 * MARGIN else 0
    s = np.linspace(first + margin, last - margin, count)
    return Stretch(place, s, *place.section.borders(place.lane, lambda c: c.along(s)), 0 * s)


def _asides(stretches: list[Stretch], origin: float) -> list[Floats]:
    """Return how far left of the lane's centre the reference line runs, so as to stay smooth."""
    widths = np.concatenate([np.abs(each.outer - each.inner) for each in stretches])
    joints = np.cumsum([len(each.s) for each in stretches])[:-1].tolist()
    aside = np.zeros(len(widths))
    for joint, before, after in zip(joints, stretches, stretches[1:], strict=False):
        (x, y, heading), (next_x, next_y, _) = _centre(before, -1), _centre(after, 0)
        jump = in_frame(next_x - x, next_y - y, heading)[1]
        if abs(jump) < LANE_JUMP:
            fading = aside[joint : joint + int(BLEND / STEP)]
            fading -= jump * (1 + np.cos(np.linspace(0.0, np.pi, len(fading)))) / 2
            continue
        # The centre of a lane that closes or opens veers by half the width that it lacks.
        closing = math.copysign(0.5, jump) * _lacking(widths[joint - 1 :: -1])
        opening = math.copysign(0.5, jump) * _lacking(widths[joint:])
        aside[joint - len(closing) : joint] -= closing[::-1]
        aside[joint:] -= jump + closing[0] + opening[0]
        aside[joint : joint + len(opening)] += opening
    return np.split(aside - np.interp(origin, np.arange(len(aside)), aside), joints)


def _centre(stretch: Stretch, index: int) -> tuple[float, float, float]:
    place = stretch.place.copy()
    place.s = float(stretch.s[index])
    return place.pose()


def _lacking(widths: Floats) -> Floats:
    """Return what a lane lacks of its full width, from a joint to the end of its taper."""
    if widths[0] >= NARROWEST:
        return np.zeros(1)
    full = (widths >= NARROWEST) & (np.diff(widths, append=0.0) <= 1e-9)
    taper = widths[: int(full.argmax()) + 1]
    lacking: Floats = taper[-1] - taper
    return lacking


def _surface(stretch: Stretch) -> Floats:
    """Return rows of x, y, z, heading, bank, and the metres driven for each metre of s."""
    road, direction, s = stretch.place.road, stretch.place.direction, stretch.s
    x, y, heading, curvature = road.curve.along(s)
    roll = road.superelevation.along(s)
    t = stretch.t * np.cos(roll)
    along, across = np.maximum(1 - curvature * t, MIN_STRETCH), np.gradient(t, s)
    return np.array(
        [
            x - t * np.sin(heading),
            y + t * np.cos(heading),
            road.elevation.along(s) + stretch.t * np.sin(roll),
            heading + np.arctan2(across, along) + (direction < 0) * np.pi,
            -direction * roll,
            np.hypot(along, across),
        ]
    )
