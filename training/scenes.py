"""Random roads, with a camera and traffic on them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from beampilot_core.arrays import Floats
from beampilot_core.camera import rotation
from beampilot_simulator.body import Body
from beampilot_simulator.camera import Look
from beampilot_simulator.road import Road
from beampilot_simulator.road_layout import RoadLayout, Segment

Size = tuple[float, float, float]  # length, width, height
STRETCH = 110.0  # m of a road from which its pictures are taken


@dataclass(frozen=True)
class Scene:
    """One moment. `axes` are those of the frame that the stack believes to be level."""

    road: Road
    look: Look
    lane: int
    station: float
    height: float
    position: Floats
    axes: Floats
    vehicles: list[Body]


def random_road(rng: Generator, rolling: bool) -> tuple[Road, float]:
    """Return a motorway, a country road or a mountain road, and where its `STRETCH` starts.

    A `rolling` one is in a dip or on a crest all the way, as most real roads are.
    """
    kind = rng.choice(3, p=(0.42, 0.2, 0.38))
    tightest, widest = ((300.0, 6000.0), (120.0, 500.0), (27.0, 150.0))[kind]
    hilly = rolling or rng.random() < 0.4
    segments: list[Segment] = []
    for _ in range(5):
        radius = _log_uniform(rng, tightest, widest) * rng.choice([-1, 1])
        straight = rng.random() < (0.55 if segments and segments[-1].radius else 0.2)
        length = rng.uniform(60, 160) if kind == 2 or rolling else rng.uniform(100, 400)
        length = length if straight else min(length, 3.3 * abs(radius))
        blend = length if rolling else _transition(rng, 75 if kind == 2 else 150)
        segments.append(
            Segment(
                length,
                None if straight else radius,
                transition=blend,
                bank_deg=math.copysign(rng.uniform(0, 3), radius) * (hilly and not straight),
                grade_deg=rng.normal(0, 1.4) * hilly,
            )
        )
    lanes = int(rng.integers(*((2, 5), (1, 3), (1, 3 if rng.random() < 0.5 else 2))[kind]))
    two_way = rng.random() < (0.15, 0.7, 0.75)[kind]
    start = rng.uniform(0, sum(segment.length for segment in segments) - 60 - STRETCH)
    if kind == 2 and rng.random() < 0.62:  # a straight that ends in a bend, to see it coming
        bend = _log_uniform(rng, tightest, widest) * rng.choice([-1, 1])
        segments[:2] = Segment(200.0), Segment(2.5 * abs(bend), bend, _transition(rng, 60))
        start = 85.0 + segments[1].transition / 3
    layout = RoadLayout(
        tuple(segments),
        lanes=lanes,
        oncoming_lanes=int(rng.integers(1, min(lanes, 2) + 1)) * two_way,
        lane_width=rng.uniform(3.2, 3.85) if rng.random() < 0.72 else rng.uniform(2.6, 5.2),
        keep="left" if rng.random() < 0.3 else "right",
        marked=lanes > 1 or rng.random() > 0.2,
        side_roads=(start + rng.uniform(20, STRETCH + 20),) * (rng.random() < 0.15),
    )
    return Road(layout), start


def _transition(rng: Generator, longest: float) -> float:
    """Older roads, and most that people write for the simulator, have none."""
    return rng.uniform(0, longest) if rng.random() < 0.6 else 0.0


def random_scene(rng: Generator, road: Road, look: Look, start: float) -> Scene:
    """Return a moment anywhere in a lane, seen by a camera that is mounted a little askew."""
    layout = road.layout
    lane, station = int(rng.integers(layout.lanes)), start + rng.uniform(0, STRETCH)
    changing = rng.random() < 0.3
    aside = rng.uniform(-0.5, 0.5) if changing else np.clip(rng.normal(0, 0.08), -0.45, 0.45)
    heading = rng.normal(0, math.radians(2.5 if changing else 0.7))
    height = rng.uniform(*((1.1, 1.35), (1.0, 1.8), (1.8, 2.5))[rng.choice(3, p=(0.5, 0.3, 0.2))])
    # Degrees of pitch and yaw: before calibration, on a car that pitches, and on a steady one.
    spread = (1.9, 0.45, 0.12)[rng.choice(3, p=(0.38, 0.34, 0.28))]
    errors = rng.normal(0, spread, 2).clip(-4, 4) * (1, 3 if rng.random() < 0.05 else 1)
    roll = rng.normal(0, 1.0 if rng.random() < 0.3 else 0.15)
    mounting = rotation(*np.radians([roll, *errors]))
    offset = lane * layout.lane_step + aside * layout.lane_width
    vehicles = _traffic(rng, road, lane, station, offset)
    return scene_at(
        road, look, station, offset, height, rotation(0, 0, heading) @ mounting, vehicles
    )


def scene_at(
    road: Road,
    look: Look,
    station: float,
    offset: float,
    height: float,
    turn: Floats,
    vehicles: list[Body],
) -> Scene:
    """Return the scene of a camera `height` above a place, turned from the road's own axes."""
    point = road.at(station, offset)
    surface = rotation(-point.bank, -point.grade, point.heading)
    position = np.array(point[:3]) + height * surface[:, 2]
    lane = round(offset / road.layout.lane_step)
    return Scene(road, look, lane, station, height, position, surface @ turn, vehicles)


def vehicle_at(
    road: Road, identity: int, station: float, offset: float, size: Size, turn: float = 0.0
) -> Body:
    """Return a vehicle whose middle is at a place, turned by `turn` from the road's heading."""
    point = road.at(station, offset)
    body = Body(identity, point.x, point.y, point.z, point.heading + turn, *size, station, offset)
    body.pitch, body.roll = -point.grade * math.cos(turn), -point.bank * math.cos(turn)
    return body


def _traffic(rng: Generator, road: Road, lane: int, station: float, ours: float) -> list[Body]:
    layout = road.layout
    wanted = []  # the lane, the gap to the near end, and the offset from the lane's centre
    if rng.random() < 0.52:
        gap = _log_uniform(rng, 2.0, 30.0) if rng.random() < 0.45 else rng.uniform(15, 115)
        wanted.append((lane, gap, rng.normal(0, 0.25)))
        if rng.random() < 0.2:
            wanted.append((lane, gap + rng.uniform(8, 50), rng.normal(0, 0.25)))
    if rng.random() < 0.12:  # one that is between lanes
        side = rng.choice([-1, 1]) * layout.lane_width
        wanted.append((lane, rng.uniform(6, 70), side * rng.uniform(0.2, 0.9)))
    others = [other for other in range(-1, layout.all_lanes) if other != lane]
    for _ in range(rng.choice([0, 1, 2, 4, 6, 12], p=(0.2, 0.2, 0.2, 0.17, 0.13, 0.1))):
        other = rng.choice(others) if rng.random() < 0.6 else lane + rng.choice([-1, 1])
        if other < layout.all_lanes and (other >= 0 or rng.random() < 0.4):  # -1 is parked
            wanted.append((other, 135 * rng.random() ** 1.3 - 4, rng.normal(0, 0.2)))
    if rng.random() < 0.07:  # a row of parked cars
        other, inwards = (-1, 0.6) if rng.random() < 0.7 else (layout.all_lanes, -0.6)
        for gap in np.arange(rng.uniform(-3, 20), rng.uniform(30, 80), rng.uniform(5.5, 9)):
            wanted.append((other, gap, inwards * np.sign(layout.lane_step)))

    vehicles: list[Body] = []
    for index, gap, aside in wanted:
        size = random_size(rng)
        offset = index * layout.lane_step + aside
        turn = rng.normal(0, 0.01 + 0.02 * abs(aside)) + math.pi * (index >= layout.lanes)
        body = vehicle_at(
            road, int(rng.integers(1000)), station + gap + size[0] / 2, offset, size, turn
        )
        body.braking = rng.random() < 0.25
        hits_us = gap < 1.8 and abs(offset - ours) < size[1] / 2 + 0.9
        if not hits_us and not any(body.touches(other) for other in vehicles):
            vehicles.append(body)
    return vehicles


def random_size(rng: Generator) -> Size:
    least, most = (
        ((3.9, 1.7, 1.3), (5.0, 1.95, 1.85)),
        ((4.8, 1.9, 1.9), (6.5, 2.1, 2.7)),
        ((8.0, 2.4, 2.9), (14.0, 2.55, 4.0)),
        ((2.0, 0.6, 1.45), (2.3, 0.9, 1.75)),  # as much of a motorcycle as a box can be
    )[rng.choice(4, p=(0.72, 0.13, 0.13, 0.02))]
    length, width, height = rng.uniform(least, most)
    return length, width, height


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))
