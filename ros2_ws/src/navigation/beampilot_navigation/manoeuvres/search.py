"""A bounded search for a way through where no simple corridor exists: Hybrid A* (Dolgov, 2008)."""

import cmath
import heapq
import itertools
import math
from collections.abc import Generator
from typing import NamedTuple, Protocol

import numpy as np

from beampilot_navigation.car import Car
from beampilot_navigation.manoeuvres.ground import Ground
from beampilot_navigation.path import Path
from beampilot_navigation.situation import Pose

STRIDE, SAMPLES = 1.5, 3  # m of one move, and the poses on it that are checked
NOTCHES = 2  # steering positions each way. Rolling, the wheel turns by one a move.
CELL, SECTORS = 0.5, 36  # moves that end in one cell and sector count as one
MARGIN = 0.35  # m
REVERSE_COST, SHUNT_COST, STEER_COST, GREED = 1.6, 5.0, 0.25, 1.6
MAX_EXPANSIONS, PER_STEP = 4000, 12
LEG_STEP = 0.25  # m


class Move(NamedTuple):
    """An arc of the rear axle, and the pose at which it ends. A negative run is in reverse."""

    at: complex
    yaw: float
    curvature: float
    run: float
    before: "Move | None"

    def then(self, curvature: float, run: float) -> "Move":
        turn = curvature * run
        chord = run * (math.sin(turn / 2) / (turn / 2) if turn else 1.0)
        return Move(
            self.at + cmath.rect(chord, self.yaw + turn / 2), self.yaw + turn, curvature, run, self
        )


class Leg(NamedTuple):
    path: Path
    reverse: bool


class Target(Protocol):
    def remaining(self, move: Move) -> float:
        """Return about how far there is still to drive."""

    def finish(self, move: Move) -> Move | None:
        """Return the move, yet to be checked, that ends the manoeuvre, if one can from here."""


def search(
    start: Pose, target: Target, ground: Ground, car: Car, may_reverse: bool
) -> Generator[None, None, list[Leg] | None]:
    """Yield now and then, so that the navigator keeps its rate. Return the legs, or None."""
    notch, order = car.max_curvature / NOTCHES, itertools.count()
    first = Move(complex(start.x, start.y), start.yaw, 0.0, 0.0, None)
    # A car that starts closer than the margin may stay so, as long as it gets no closer.
    queue = [(0.0, next(order), 0.0, min(MARGIN, _room(ground, [first])[0] - 0.02), first)]
    seen: set[tuple[int, int, int, bool]] = set()
    while queue and len(seen) < MAX_EXPANSIONS:
        _, _, spent, margin, move = heapq.heappop(queue)
        key = (
            round(move.at.real / CELL),
            round(move.at.imag / CELL),
            round(move.yaw / math.tau * SECTORS) % SECTORS,
            move.run > 0,
        )
        if key in seen:
            continue
        seen.add(key)
        if len(seen) % PER_STEP == 0:
            yield
        if (last := target.finish(move)) and _can_finish(
            ground, move, last, notch, margin, may_reverse
        ):
            return legs(last, start.z)
        moves = [
            move.then(steps * notch, run)
            for run in ((STRIDE, -STRIDE) if may_reverse else (STRIDE,))
            for steps in range(-NOTCHES, NOTCHES + 1)
            if run * move.run <= 0 or abs(steps * notch - move.curvature) < 1.5 * notch
        ]
        for each, room in zip(moves, _room(ground, moves), strict=True):
            if room >= margin:
                cost = STRIDE * (REVERSE_COST if each.run < 0 else 1.0)
                cost += SHUNT_COST * (each.run * move.run < 0)
                steering = STEER_COST * abs(each.curvature - move.curvature) / notch
                cost += spent + steering + 0.3 / (room + 0.1)
                estimate = cost + GREED * target.remaining(each)
                kept = min(max(margin, room - 0.02), MARGIN)
                heapq.heappush(queue, (estimate, next(order), cost, kept, each))
    return None


def _can_finish(
    ground: Ground, move: Move, last: Move, notch: float, margin: float, may_reverse: bool
) -> bool:
    if last is move:
        return True
    steerable = last.run * move.run <= 0 or abs(last.curvature - move.curvature) <= notch
    if not steerable or abs(last.curvature) > NOTCHES * notch or (last.run < 0 and not may_reverse):
        return False
    return _room(ground, [last], math.ceil(abs(last.run) / STRIDE * SAMPLES) + 1)[0] >= margin


def _room(ground: Ground, moves: list[Move], samples: int = SAMPLES) -> list[float]:
    """Return the least clearance along each move."""
    rows = [((m.before or m).at, (m.before or m).yaw, m.curvature, m.run) for m in moves]
    at, yaw, curvature, run = (np.array(column)[:, None] for column in zip(*rows, strict=True))
    runs = run * np.arange(1, samples + 1) / samples
    turns = curvature * runs
    points = at + runs * np.sinc(turns / math.tau) * np.exp(1j * (yaw + turns / 2))
    least: list[float] = (
        ground.clearance(points.real, points.imag, yaw + turns).min(axis=1).tolist()
    )
    return least


def legs(last: Move, z: float) -> list[Leg]:
    """Return the moves up to `last`, joined where they go the same way."""
    moves: list[Move] = []
    while last.before:
        moves.insert(0, last)
        last = last.before
    found = []
    for reverse, group in itertools.groupby(moves, lambda move: move.run < 0):
        arcs = list(group)
        ends = np.cumsum([abs(arc.run) for arc in arcs])
        stations = np.linspace(0.0, ends[-1], math.ceil(ends[-1] / LEG_STEP) + 2)
        poses = []
        for station, index in zip(stations, ends[:-1].searchsorted(stations), strict=True):
            arc = arcs[index]
            poses.append(arc.then(arc.curvature, math.copysign(ends[index] - station, -arc.run)))
        at, yaw, curvature = (np.array(column) for column in list(zip(*poses, strict=True))[:3])
        curvature = curvature * (-1.0 if reverse else 1.0)
        path = Path(
            at.real,
            at.imag,
            np.full(len(at), z),
            yaw + math.pi * reverse,
            curvature,
            float(stations[1]),
        )
        found.append(Leg(path, reverse))
    return found
