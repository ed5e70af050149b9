"""Read a trajectory's shape: a polyline, a clothoid, a spline of clothoids or a NURBS."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from beampilot_simulator.opendrive.curves import (
    Arc,
    Curve,
    arcs_through,
    clothoid,
    piece_count,
    run_lengths,
)
from beampilot_simulator.openscenario.document import Element
from beampilot_simulator.openscenario.entities import Cast
from beampilot_simulator.openscenario.stage import Scene
from beampilot_simulator.openscenario.tracks import Pose, Track

MAX_LENGTH = 200e3  # m of one clothoid
MAX_ORDER = 12
SAMPLES_PER_POINT = 200  # of a NURBS

Locator = Callable[[Scene], Pose]
PositionReader = Callable[[Element], Locator]


class Shape(NamedTuple):
    build: Callable[[Scene], Track]
    has_times: bool
    starts_at_actor: bool = False


def read_shape(trajectory: Element, cast: Cast, position: PositionReader) -> Shape:
    closed = trajectory.flag("closed", False)
    shape = trajectory.child("Shape").child("Polyline", "Clothoid", "ClothoidSpline", "Nurbs")
    if shape.tag == "Polyline":
        return _polyline(shape, position, closed)
    if shape.tag == "Nurbs":
        return _nurbs(shape, position, closed)
    return _clothoids(shape, cast, position, closed)


def _times(stamps: Sequence[tuple[Element, str]]) -> list[float] | None:
    """Return None unless every knot has a time, and time passes."""
    times = [element.number(name) for element, name in stamps if element.has(name)]
    rising = all(a <= b for a, b in itertools.pairwise(times))
    return times if len(times) == len(stamps) and rising and times[-1] > times[0] else None


def _polyline(shape: Element, position: PositionReader, closed: bool) -> Shape:
    vertices = shape.children("Vertex")
    if len(vertices) < 2:
        raise shape.error("needs at least two of <Vertex>")
    locators = [position(vertex.child("Position")) for vertex in vertices]
    times = _times([(vertex, "time") for vertex in vertices])

    def build(scene: Scene) -> Track:
        poses = [locator(scene) for locator in locators]
        poses += poses[:1] if closed and not times else []
        arcs, s, heading = [], 0.0, poses[0].yaw
        for near, far in itertools.pairwise(poses):
            run = math.hypot(far.x - near.x, far.y - near.y)
            heading = math.atan2(far.y - near.y, far.x - near.x) if run > 1e-6 else heading
            arcs.append(Arc(s, near.x, near.y, heading, 0.0))
            s += run
        yaws = [pose.yaw if pose.oriented else None for pose in poses]
        return Track(Curve(arcs, s), [*(arc.s for arc in arcs), s], times, yaws, closed and s > 0)

    return Shape(build, times is not None)


def _clothoids(shape: Element, cast: Cast, position: PositionReader, closed: bool) -> Shape:
    segments: list[tuple[Locator | None, float, float, float, float]] = []
    if shape.tag == "Clothoid":
        length, first = shape.number("length", None, 0.0, MAX_LENGTH), shape.number("curvature")
        rate = shape.number("curvaturePrime", shape.number("curvatureDot", 0.0))
        segments.append(
            (position(shape.child("Position")), 0.0, first, first + rate * length, length)
        )
        times = _times([(shape, "startTime"), (shape, "stopTime")])
    else:
        parts = shape.children("ClothoidSplineSegment")
        for part in parts:
            start = part.optional("PositionStart")
            bend = (
                part.number("hOffset", 0.0),
                *map(part.number, ("curvatureStart", "curvatureEnd")),
            )
            length = part.number("length", None, 0.0, MAX_LENGTH)
            segments.append((position(start) if start else None, bend[0], bend[1], bend[2], length))
        if not parts:
            raise shape.error("needs a <ClothoidSplineSegment>")
        times = _times([*((part, "timeStart") for part in parts), (shape, "timeEnd")])
    shape.document.grow(shape, sum(piece_count(s[4]) for s in segments if s[2] != s[3]))
    starts_at_actor = segments[0][0] is None
    cast.references += starts_at_actor

    def build(scene: Scene) -> Track:
        own = scene.own.require() if scene.own and starts_at_actor else None
        x, y, heading = (own.x, own.y, own.yaw) if own else (0.0, 0.0, 0.0)
        arcs: list[Arc] = []
        knots = [0.0]
        for locator, kink, first, last, length in segments:
            if locator:
                x, y, heading = locator(scene)[:3]
            arcs += clothoid(Arc(knots[-1], x, y, heading + kink, first), last, length)
            knots.append(knots[-1] + length)
            x, y, heading, _ = arcs[-1].at(knots[-1])
        return Track(Curve(arcs, knots[-1]), knots, times, closed=closed and knots[-1] > 0)

    return Shape(build, times is not None, starts_at_actor)


def _nurbs(shape: Element, position: PositionReader, closed: bool) -> Shape:
    from scipy.interpolate import BSpline  # slow to import, and seldom needed

    order, points = shape.whole("order"), shape.children("ControlPoint")
    knots = [knot.number("value") for knot in shape.children("Knot")]
    if not 2 <= order <= min(len(points), MAX_ORDER) or len(knots) != len(points) + order:
        raise shape.error(
            f"needs an order from 2 to {MAX_ORDER}, at least that many control points,"
            " and as many knots as the order and the points together"
        )
    if knots != sorted(knots) or knots[-order] - knots[order - 1] < 1e-6:
        raise shape.error("needs knots that rise")
    shape.document.grow(shape, SAMPLES_PER_POINT * len(points))
    locators = [position(point.child("Position")) for point in points]
    weights = np.array([point.number("weight", 1.0, 1e-6) for point in points])
    times = _times([(point, "time") for point in points])

    def build(scene: Scene) -> Track:
        u = np.linspace(knots[order - 1], knots[-order], SAMPLES_PER_POINT * len(points))
        basis = BSpline.design_matrix(u, knots, order - 1)
        rows = np.array([(*each(scene)[:2], 1.0) for each in locators]) * weights[:, None]
        *weighted, weight = (basis @ rows).T
        x, y = weighted / weight
        s = run_lengths(x, y)
        arcs = arcs_through(s, x, y, np.arctan2(np.gradient(y), np.gradient(x)))
        # A control point's time is for where it pulls hardest on the curve.
        peaks = u[np.ravel(basis.argmax(axis=0))]
        stamps = np.interp(u, peaks, times).tolist() if times else None
        length = float(s[-1])
        return Track(Curve(arcs, length), s.tolist(), stamps, closed=closed and length > 0)

    return Shape(build, times is not None)
