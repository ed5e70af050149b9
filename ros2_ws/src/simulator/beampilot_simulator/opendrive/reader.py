"""Turn an OpenDRIVE file into a `Network`. Objects, signals and surface detail are not read."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval

from beampilot_simulator.cross_section import Paint
from beampilot_simulator.opendrive.curves import (
    PIECE_LENGTH,
    Arc,
    Cubics,
    arcs_through,
    clothoid,
    piece_count,
    run_lengths,
)
from beampilot_simulator.opendrive.links import connect
from beampilot_simulator.opendrive.network import Geometry, Lane, MapRoad, Network, Section
from beampilot_simulator.xml_files import Node, as_number, parse_xml, read_bytes, shown

MAX_BYTES = 64_000_000
MAX_ROAD_LENGTH = 200e3  # m
MAX_CURVES = 1000e3  # m in all, as they are what takes time to work out
MAX_LANES = 40  # on one side
DRIVING = {
    "driving", "bidirectional", "entry", "exit", "onramp", "offramp", "connectingramp",
    "sliplane", "mwyentry", "mwyexit", "bus", "taxi", "hov",
}  # fmt: skip
BUILT_UP = {
    "town", "townArterial", "townCollector", "townLocal", "townPlayStreet", "townPrivate",
    "lowSpeed",
}  # fmt: skip
SPEED_UNITS = {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704}
# White and yellow. A pair of lines counts as double if either is solid. Kerbs and grass get none.
SOLID, DASHED = (Paint.SOLID, Paint.YELLOW), (Paint.DASHED, Paint.YELLOW_DASHED)
DOUBLE = Paint.DOUBLE, Paint.DOUBLE_YELLOW
PAINTS = {
    "solid": SOLID, "custom": SOLID, "broken": DASHED, "broken broken": DASHED,
    "botts dots": DASHED, "solid solid": DOUBLE, "solid broken": DOUBLE, "broken solid": DOUBLE,
}  # fmt: skip


def read_opendrive(path: Path) -> Network:
    """Return the map in a .xodr or .xodr.gz file. It is shared between callers."""
    return _network(read_bytes(path, MAX_BYTES), path)


@functools.lru_cache(maxsize=8)
def _network(data: bytes, path: Path) -> Network:
    root = parse_xml(data, path, "OpenDRIVE")
    records = root.all("road", "planView", "geometry")
    curved = (each for each in records if not each.all("line") and not each.all("arc"))
    if sum(piece_count(_length(each)) for each in curved) * PIECE_LENGTH > MAX_CURVES:
        raise root.error(f"has more than the limit of {MAX_CURVES:,.0f} m of spirals and cubics")
    roads: dict[str, MapRoad] = {}
    for node in root.all("road"):
        if node.text("id") in roads:
            raise node.error(f"repeats the id {shown(node.text('id'))}")
        roads[node.text("id")] = _road(node)
    if not roads:
        raise root.error("has no <road>")
    connect(root, roads)
    sides = (side for each in root.all("road", "lanes", "laneSection") for side in each.children)
    return Network(roads, marked=any(side.all("lane", "roadMark") for side in sides))


def _road(node: Node) -> MapRoad:
    plan = sorted(map(_geometry, node.all("planView", "geometry")), key=lambda each: each.start.s)
    sections = sorted(node.all("lanes", "laneSection"), key=lambda each: each.number("s"))
    if not plan or not sections:
        raise node.error(f"has no <{'laneSection' if plan else 'geometry'}>")
    length = _length(node)
    offsets = node.all("lanes", "laneOffset")
    # There is no offset before the first record.
    lead = [(0.0,) * 5] if offsets and offsets[0].number("s") > 0 else []
    lane_offset = Cubics([*lead, *(_cubic(each, "s") for each in offsets)])
    bounds = [0.0, *(min(max(each.number("s"), 0.0), length) for each in sections[1:]), length]
    built: list[Section] = []
    for index, section in enumerate(sections):
        lanes = _lanes(section, built[-1].lanes if built else {})
        built.append(Section(index, bounds[index], bounds[index + 1], lanes, lane_offset))
    kinds = {each.text("type", "") for each in node.all("type")}
    return MapRoad(
        node.text("id"),
        length,
        plan,
        built,
        Cubics(_cubic(each, "s") for each in node.all("elevationProfile", "elevation")),
        Cubics(_cubic(each, "s") for each in node.all("lateralProfile", "superelevation")),
        in_junction=node.text("junction", "-1") not in ("-1", ""),
        keeps_left=node.text("rule", "RHT").upper() == "LHT",
        speed_limits=[(each.number("s"), _speed(each.first("speed"))) for each in node.all("type")],
        in_town=bool(kinds & BUILT_UP),
        motorway=kinds == {"motorway"},
    )


def _length(node: Node) -> float:
    length = node.number("length")
    if not 0 <= length <= MAX_ROAD_LENGTH:
        raise node.error(f"length={length:g} is outside 0 to the limit of {MAX_ROAD_LENGTH:,.0f} m")
    return length


def _geometry(node: Node) -> Geometry:
    start = Arc(node.number("s"), node.number("x"), node.number("y"), node.number("hdg"), 0.0)
    length = _length(node)
    shape = next((each for each in node.children if each.tag != "userData"), None)
    if shape is None:
        raise node.error("has no shape, such as <line>")
    if shape.tag in ("line", "arc", "spiral"):
        names = {"arc": ("curvature",) * 2, "spiral": ("curvStart", "curvEnd")}.get(shape.tag)
        first, last = map(shape.number, names) if names else (0.0, 0.0)
        arcs = functools.partial(clothoid, start._replace(curvature=first), last, length)
    elif shape.tag == "poly3":
        v = [shape.number(name) for name in "abcd"]
        arcs = functools.partial(_polynomial, start, length, [0.0, 1.0], v, length, fitted=False)
    elif shape.tag == "paramPoly3":
        u, v = ([shape.number(name + axis) for name in "abcd"] for axis in "UV")
        last = length if shape.text("pRange", "normalized") == "arcLength" else 1.0
        arcs = functools.partial(_polynomial, start, length, u, v, last, fitted=True)
    else:
        raise shape.error("is not a supported geometry")
    return Geometry(start, length, arcs)


def _polynomial(
    start: Arc, length: float, u: Sequence[float], v: Sequence[float], last: float, *, fitted: bool
) -> list[Arc]:
    """A `fitted` curve ends at the parameter `last`. Another is cut off at its length."""
    p = np.linspace(0.0, last, piece_count(length) + 1)
    points = polyval(p, u) + 1j * polyval(p, v)
    points = complex(start.x, start.y) + points * np.exp(1j * start.heading)
    headings = start.heading + np.arctan2(polyval(p, polyder(v)), polyval(p, polyder(u)))
    s = run_lengths(points.real, points.imag)
    if fitted and s[-1]:
        s *= length / s[-1]
    arcs = arcs_through(start.s + s, points.real, points.imag, headings)
    return [arc for arc in arcs if arc.s <= start.s + length]


def _cubic(node: Node, start: str, base: float = 0.0) -> tuple[float, ...]:
    return base + node.number(start, 0.0), *(node.number(name, 0.0) for name in "abcd")


def _lanes(section: Node, before: dict[int, Lane]) -> dict[int, Lane]:
    lanes = {0: Lane()}
    for node in (lane for side in section.children for lane in side.all("lane")):
        number = int(node.number("id"))
        if abs(number) > MAX_LANES:
            raise node.error(f"id={number} is beyond the limit of {MAX_LANES} lanes a side")
        lanes[number] = _lane(node, section.number("s"), is_centre=number == 0)
    if section.text("singleSide", "false") == "true":
        given = {number > 0 for number in lanes if number}
        lanes |= {n: lane for n, lane in before.items() if n and (n > 0) not in given}
    return {n: lanes.get(n) or Lane() for n in range(min(lanes), max(lanes) + 1)}


def _lane(node: Node, base: float, *, is_centre: bool) -> Lane:
    def start(record: Node) -> float:
        return base + record.number("sOffset", 0.0)

    def linked(tag: str) -> list[int]:
        return [int(each.number("id")) for each in node.all("link", tag) if each.attributes]

    widths = [_cubic(each, "sOffset", base) for each in node.all("width")]
    borders = [_cubic(each, "sOffset", base) for each in node.all("border")]
    kind = node.text("type", "none").lower()
    return Lane(
        kind=kind,
        driving=kind in DRIVING and not is_centre,
        width=Cubics(widths),
        border=Cubics(borders) if borders and not widths else None,
        links={1: linked("successor"), -1: linked("predecessor")},
        paint=[(start(each), _paint(each)) for each in node.all("roadMark")],
        friction=[
            (start(each), each.number("friction", math.nan)) for each in node.all("material")
        ],
        speed_limits=[(start(each), _speed(each)) for each in node.all("speed")],
    )


def _paint(mark: Node) -> Paint:
    paints = PAINTS.get(mark.text("type", "none"), (Paint.NONE, Paint.NONE))
    return paints[mark.text("color", "white") in ("yellow", "orange")]


def _speed(node: Node | None) -> float:
    """Return NaN for "no limit" and "undefined"."""
    if node is None:
        return math.nan
    unit = SPEED_UNITS.get(node.text("unit", "m/s"), math.nan)
    return (as_number(node.text("max", "")) or math.nan) * unit
