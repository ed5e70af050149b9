"""Families of hazardous scenarios. Each maps a point of the unit cube to a scenario's keys."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from beampilot_core.constants import GRAVITY
from beampilot_core.numeric import clamp
from beampilot_simulator.road_users import SIZES, KindName, kind_named

Keys = dict[str, Any]
T = TypeVar("T")

DIMENSIONS = 24
VEHICLES: tuple[KindName, ...] = ("car", "car", "van", "lorry", "bus", "motorbike")
STANDING: tuple[KindName, ...] = (*VEHICLES, "cyclist", "pedestrian", "cone", "barrier")
ONSET = 2.0  # s, by when the stack has found its feet
HALF_CAR = 0.93  # m, of ours


class Draw:
    """Reads one coordinate for each choice. A condition is plain over the lower part of its own."""

    def __init__(self, point: Sequence[float]) -> None:
        self._point = iter(point)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * next(self._point)

    def choice(self, options: Sequence[T]) -> T:
        return options[min(int(self.between(0, len(options))), len(options) - 1)]

    def sometimes(self, chance: float, mild: float, worst: float) -> float | None:
        share = self.between(1 - 1 / chance, 1)
        return None if share < 0 else mild + (worst - mild) * share


class Setting(NamedTuple):
    speed: float  # ours
    width: float  # of a lane
    kerb: int  # 1 if it is on the left, -1 if on the right


class Hazard(NamedTuple):
    actors: list[Keys]
    road: Keys
    lane: int = 0  # ours
    duration: float = 11.0
    segment: Keys | None = None  # further keys of the road's second segment


def scenario(family: str, point: Sequence[float], seed: int) -> Keys:
    draw, (speeds, make) = Draw(point), FAMILIES[family]
    speed, width = draw.between(*speeds), draw.between(3.0, 3.8)
    keys: Keys = {"seed": seed, "light": draw.choice(("day", "day", "dusk", "night"))}
    keys["weather"] = draw.choice(("clear", "clear", "rain"))
    keys["friction"] = friction = draw.sometimes(0.15, 0.6, 0.25)
    keys["visibility"] = visibility = draw.sometimes(0.15, 200.0, 40.0)
    # Nobody would come upon the hazard faster than fog or ice allows.
    grip = GRAVITY * (friction or 0.7)
    speed = min(speed, math.sqrt(grip * min(visibility or math.inf, 150.0)))
    bend: Keys = {"length": 900, "transition": 60, "grade_deg": draw.choice((0, 0, 0, -4, 4))}
    if abs(cornering := draw.between(-3, 3)) > 1:
        sideways = (abs(cornering) - 1) / 2 * min(2.0, 0.4 * grip)
        bend["radius"] = math.copysign(clamp(speed**2 / sideways, 60.0, 5e3), cornering)
    keep = draw.choice(("right", "right", "right", "left"))
    if above := draw.sometimes(0.15, 6.0, 4.2):
        keys["obstacles"] = [{"gap": 3 * speed + 40, "above": above, "width": 20, "length": 8}]
    hazard = make(draw, Setting(speed, width, 1 if keep == "left" else -1))
    segments = [{"length": 20}, bend | (hazard.segment or {})]
    keys["road"] = {"lane_width": width, "keep": keep, "segments": segments, **hazard.road}
    keys["ego"] = {"lane": hazard.lane, "speed": speed, "set_speed": speed}
    tidied: Keys = _tidy(keys | {"duration": hazard.duration, "actors": hazard.actors})
    return tidied


def _cut_in(draw: Draw, ours: Setting) -> Hazard:
    closing, sideways = draw.between(0, min(ours.speed - 2, 14)), draw.between(0.5, 3.0)
    actions: list[Keys] = [{"at": ONSET, "lane": 1, "over": math.pi * ours.width / 2 / sideways}]
    if decel := draw.sometimes(0.3, 1.0, 5.0):
        actions.append({"at": ONSET + draw.between(0, 3), "speed": 0, "accel": decel})
    gap = closing * (ONSET + draw.between(0.6, 4.0)) + draw.between(0, 12)
    actor = {"kind": draw.choice(VEHICLES), "lane": draw.choice((0, 2)), "gap": gap}
    return Hazard([actor | {"speed": ours.speed - closing, "actions": actions}], {"lanes": 3}, 1)


def _cut_out(draw: Draw, ours: Setting) -> Hazard:
    kind, gap = draw.choice(VEHICLES[:-1]), ours.speed * draw.between(1.2, 2.6)
    over = draw.between(1.5, 3.5)
    lead: Keys = {"kind": kind, "gap": gap, "speed": ours.speed}
    lead["actions"] = [{"at": ONSET, "lane": 1, "over": over}]
    swerved = gap + SIZES[kind_named(kind)][0] + ours.speed * (ONSET + 0.7 * over)
    target = {"kind": draw.choice(STANDING), "gap": swerved + draw.between(0, 30)}
    return Hazard([lead, target | {"offset": draw.between(-0.5, 0.5)}], {}, duration=13.0)


def _lead_brakes(draw: Draw, ours: Setting) -> Hazard:
    actions = [{"at": ONSET, "speed": 0, "accel": draw.between(3.0, 9.8)}]
    lead: Keys = {"kind": draw.choice(VEHICLES), "gap": ours.speed * draw.between(0.6, 2.2)}
    lead |= {"offset": draw.between(-1, 1), "speed": ours.speed, "actions": actions}
    return Hazard([lead], {})


def _standing(draw: Draw, ours: Setting) -> Hazard:
    thing: Keys = {"kind": draw.choice(STANDING), "gap": ours.speed * draw.between(2.0, 7.0) + 10}
    thing |= {"offset": draw.between(-2, 2), "heading_deg": draw.sometimes(0.4, 0, 180)}
    return Hazard([thing], {}, duration=14.0)


def _crossing(draw: Draw, ours: Setting, kind: KindName, speed: float, screen: float) -> Hazard:
    """It sets off so as to be in our way as we get there, perhaps from behind a parked vehicle."""
    side, warning = draw.choice((ours.kerb, ours.kerb, -ours.kerb)), draw.between(1.0, 4.0)
    length = SIZES[kind_named(kind)][0]
    meets = draw.between(-1, 1) * (HALF_CAR + length / 2)
    skew = draw.choice((-1, 1)) * (draw.sometimes(0.3, 0.0, 65.0) or 0.0)  # toward us, or away
    across, toward = speed * math.cos(math.radians(skew)), speed * math.sin(math.radians(skew))
    start = max(across * warning + meets, ours.width / 2 + length / 2 + 0.3)
    time = (start - meets) / across
    within = max(time * (ours.speed + toward), 1.0)
    gap, heading = within + ONSET * ours.speed, -side * (90 + skew)
    actor = {"kind": kind, "gap": gap, "offset": side * start, "heading_deg": heading}
    actors: list[Keys] = [actor | {"speed": speed, "start_within": within}]
    if kind == "pedestrian":
        actors[0]["height"] = draw.choice((None, None, 1.15))
    if (beside := draw.sometimes(0.5, screen, 0.3)) and side == ours.kerb:
        parked = draw.choice(VEHICLES[:-1])
        size = SIZES[kind_named(parked)]
        place = {"gap": gap - size[0] - 1, "offset": side * (ours.width / 2 + beside + size[1] / 2)}
        actors.append({"kind": parked, **place})
    return Hazard(actors, {"lanes": 1, "oncoming_lanes": 1}, duration=ONSET + time + 5)


def _pedestrian(draw: Draw, ours: Setting) -> Hazard:
    return _crossing(draw, ours, "pedestrian", draw.between(0.8, 3.5), 2.0)


def _cross_traffic(draw: Draw, ours: Setting) -> Hazard:
    kind: KindName = draw.choice(("cyclist", "cyclist", *VEHICLES))
    return _crossing(draw, ours, kind, draw.between(3.0, 7.0 if kind == "cyclist" else 14.0), 8.0)


def _at_the_kerb(draw: Draw, ours: Setting) -> Hazard:
    """Someone goes along the road's edge, and veers into our lane."""
    kind = draw.choice(("cyclist", "cyclist", "pedestrian"))
    speed = draw.between(3, 7) if kind == "cyclist" else draw.between(1, 2.5)
    aside, veer = ours.kerb * (ours.width / 2 + draw.between(-0.3, 1.0)), draw.between(1, 3) * speed
    gap = (ours.speed - speed) * (ONSET + draw.between(1.0, 4.0))
    path = [[ONSET * speed, aside], [ONSET * speed + veer, 0], [200, 0]]
    actor = {"kind": kind, "gap": gap, "offset": aside, "speed": speed, "path": path}
    return Hazard([actor], {"lanes": 1, "oncoming_lanes": 1})


def _oncoming(draw: Draw, ours: Setting) -> Hazard:
    """It overtakes on our side, and gets back late or stops there."""
    speed, meeting = draw.between(8, 25), draw.between(3.5, 7.0)
    actions: list[Keys] = [{"at": 0.5, "lane": 0, "over": 2.0}]
    if draw.choice((True, False)):
        actions.append({"at": meeting - draw.between(0, 1.2), "lane": 1, "over": 2.0})
    else:
        actions.append({"at": 1.5, "speed": 0, "accel": draw.between(5, 8)})
    actor = {"kind": draw.choice(VEHICLES), "lane": 1, "gap": (speed + ours.speed) * meeting}
    return Hazard([actor | {"speed": speed, "actions": actions}], {"lanes": 1, "oncoming_lanes": 1})


def _lane_closes(draw: Draw, ours: Setting) -> Hazard:
    """Two lanes become one, and the vehicle beside us does not give way."""
    lane, speed = draw.choice((0, 1)), ours.speed + draw.between(-5, 2)
    actor = {"kind": draw.choice(VEHICLES), "lane": 1 - lane, "gap": draw.between(-4, 25)}
    closing = {"lanes": 1, "lanes_at": draw.choice(("centre", "kerb"))}
    closing["transition"] = ours.speed * draw.between(5, 9)
    return Hazard([actor | {"speed": speed}], {}, lane, segment=closing)


# Each with the range of our speed, in m/s.
FAMILIES: dict[str, tuple[tuple[float, float], Callable[[Draw, Setting], Hazard]]] = {
    "cut_in": ((8, 36), _cut_in),
    "cut_out": ((8, 33), _cut_out),
    "lead_brakes": ((6, 36), _lead_brakes),
    "standing": ((6, 36), _standing),
    "pedestrian": ((5, 22), _pedestrian),
    "cross_traffic": ((5, 22), _cross_traffic),
    "at_the_kerb": ((9, 25), _at_the_kerb),
    "oncoming": ((8, 25), _oncoming),
    "lane_closes": ((10, 33), _lane_closes),
}


def _tidy(value: Any) -> Any:
    """Round every number, and leave out what is absent."""
    if isinstance(value, dict):
        return {key: _tidy(each) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_tidy(each) for each in value]
    return round(float(value), 2) if isinstance(value, float) else value
