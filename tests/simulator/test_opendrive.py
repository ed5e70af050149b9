import gzip
import math

import numpy as np
import pytest
from scipy.special import fresnel

from beampilot_core.errors import InputError
from beampilot_simulator.cross_section import MEDIAN, ONCOMING, OURS, Paint
from beampilot_simulator.opendrive import lane_road, read_opendrive


def lane(number, width='a="4"', kind="driving", more="", record="width"):
    return f'<lane id="{number}" type="{kind}"><{record} sOffset="0" {width}/>{more}</lane>'


def section(*lanes, s=0):
    return f'<laneSection s="{s}"><right>{"".join(lanes)}</right></laneSection>'


TWO_WAY = section(lane(1), lane(-1))


def road(shape="<line/>", length=100, lanes=TWO_WAY, more="", id=1, at=(0, 0, 0), attributes=""):
    return (
        f'<road id="{id}" length="{length}" {attributes}>{more}<planView>'
        f'<geometry s="0" x="{at[0]}" y="{at[1]}" hdg="{at[2]}" length="{length}">{shape}'
        f"</geometry></planView><lanes>{lanes}</lanes></road>"
    )


def link(end, target, contact="start", kind="road"):
    return f'<{end} elementType="{kind}" elementId="{target}" contactPoint="{contact}"/>'


@pytest.fixture
def read(tmp_path):
    def read(*parts):
        (tmp_path / "map.xodr").write_text(f"<OpenDRIVE>\n{''.join(parts)}</OpenDRIVE>")
        return read_opendrive(tmp_path / "map.xodr")

    return read


def test_a_spiral_ends_where_the_fresnel_integrals_say(read):
    curve = read(road('<spiral curvStart="0" curvEnd="0.02"/>')).roads["1"].curve
    scale = math.sqrt(math.pi * 100 / 0.02)
    sine, cosine = fresnel(100 / scale)
    assert curve.at(100)[:3] == pytest.approx((scale * cosine, scale * sine, 1.0), abs=1e-3)


@pytest.mark.parametrize(
    "shape",
    [
        '<poly3 a="0" b="0" c="0.01" d="0"/>',
        '<paramPoly3 aU="0" bU="50" cU="0" dU="0" aV="0" bV="0" cV="25" dV="0"/>',
    ],
)
def test_polynomials_are_measured_along_their_arc(read, shape):
    length = 25 * (math.sqrt(2) + math.asinh(1))  # of y = x^2 / 100, as far as x = 50
    curve = read(road(shape, length)).roads["1"].curve
    assert curve.at(length)[:3] == pytest.approx((50, 25, math.pi / 4), abs=5e-3)


def test_stations_run_along_the_lane_and_not_the_reference_line(read):
    found = lane_road(read(road('<arc curvature="0.01"/>')), [0, -2])
    assert found.length == pytest.approx(102, abs=0.01)
    point = found.at(51)
    assert (point.x, point.y) == pytest.approx(
        (102 * math.sin(0.5), 100 - 102 * math.cos(0.5)), abs=0.01
    )
    assert point.curvature == pytest.approx(1 / 102, rel=1e-3)


@pytest.mark.parametrize(
    ("rule", "heading", "keep"), [("RHT", math.pi, "right"), ("LHT", 0, "left")]
)
def test_a_lane_is_seen_in_its_direction_of_travel(read, rule, heading, keep):
    found = lane_road(read(road(attributes=f'rule="{rule}"')), [30, 3])
    point = found.at(0)
    assert (point.x, point.y, abs(point.heading)) == pytest.approx((30, 2, heading), abs=1e-3)
    assert found.layout.keep == keep
    assert found.length == pytest.approx(30 if rule == "RHT" else 70, abs=0.01)


def test_slots_paint_grip_and_speed_come_from_the_file(read):
    lanes = section(
        lane(2, more='<roadMark sOffset="0" type="none"/>'),
        lane(1, 'a="2"', "median", '<roadMark sOffset="0" type="solid" color="yellow"/>'),
        '<lane id="0"><roadMark sOffset="0" type="solid solid"/></lane>',
        lane(-1, more='<roadMark sOffset="0" type="broken"/><roadMark sOffset="60" type="solid"/>'),
        lane(-2, 'a="-7"', more='<material sOffset="50" friction="0.3"/>', record="border"),
        lane(-3, kind="sidewalk"),
    )
    limit = '<type s="0" type="town"><speed max="36" unit="km/h"/></type>'
    found = lane_road(read(road(lanes=lanes, more=limit)), [10, -5])
    assert found.lanes.directions == [OURS, OURS, MEDIAN, ONCOMING]
    assert found.lanes.borders_at(0) == pytest.approx([-1.5, 1.5, 5.5, 7.5, 11.5])
    paint = [found.lanes.paint_along(border, np.array([0.0]))[0] for border in range(5)]
    assert paint == [Paint.NONE, Paint.DASHED, Paint.DOUBLE, Paint.YELLOW, Paint.NONE]
    assert list(found.lanes.paint_along(1, np.array([49.0, 51.0]))) == [Paint.DASHED, Paint.SOLID]
    assert [found.lanes.friction(station, 1.0) for station in (39, 41)] == [1.0, 0.3]
    assert found.layout.speed_limit == pytest.approx(10)


def test_a_file_without_road_marks_gets_ordinary_paint(read):
    found = lane_road(read(road(lanes=section(lane(-1), lane(-2)), more="<link/>")), [0, -6])
    assert found.lanes.paint[0].tolist() == [Paint.SOLID, Paint.DASHED, Paint.SOLID]


def test_hills_and_banking(read):
    profiles = (
        '<elevationProfile><elevation s="0" a="5" b="0.1"/></elevationProfile>'
        '<lateralProfile><superelevation s="0" a="0.05"/></lateralProfile>'
    )
    point = lane_road(read(road(more=profiles)), [0, -2]).at(20)
    assert point.z == pytest.approx(7 - 2 * math.sin(0.05), abs=1e-3)
    assert (point.grade, point.bank) == pytest.approx((math.atan(0.1), -0.05), abs=1e-4)


def test_height_chooses_between_a_bridge_and_the_road_below(read):
    raised = '<elevationProfile><elevation s="0" a="6"/></elevationProfile>'
    network = read(road(), road(id=2, at=(48, -50, math.pi / 2), more=raised))
    assert [lane_road(network, [50, -2, z]).at(0).z for z in (0, 6)] == pytest.approx([0, 6])


def test_a_lane_that_opens_leaves_ours_in_its_slot(read):
    lanes = (
        '<laneOffset s="50" a="0" b="0.1"/><laneOffset s="90" a="4"/>'
        + section(lane(-1, more='<link><successor id="-2"/></link>'))
        + section(lane(-1, 'a="0" b="0.1"'), lane(-2), s=50)
        + section(lane(-1), lane(-2), s=90)
    )
    found = lane_road(read(road(length=200, lanes=lanes)), [0, -2])
    assert found.y == pytest.approx(-2, abs=0.01)
    for station, width in (20, 0), (70, 2), (150, 4):
        assert found.lanes.borders_at(station) == pytest.approx([-2, 2, 2 + width], abs=0.01)


def test_the_reference_line_runs_straight_on_where_our_lane_closes(read):
    lanes = (
        section(lane(-1), lane(-2))
        + section(lane(-1), lane(-2, 'a="4" b="-0.1"'), s=50)
        + section(lane(-1), s=90)
    )
    found = lane_road(read(road(length=200, lanes=lanes)), [0, -6])
    assert found.length == pytest.approx(200, abs=0.1)
    assert found.y == pytest.approx(-6, abs=0.02)
    assert found.lanes.borders_at(150) == pytest.approx([2, 2, 6], abs=0.02)


def test_a_junction_is_crossed_straight_on_and_without_paint(read):
    inside = {"lanes": section(lane(-1)), "at": (100, 0, 0), "attributes": 'junction="9"'}
    connections = "".join(
        f'<connection incomingRoad="1" connectingRoad="{id}" contactPoint="start">'
        '<laneLink from="-1" to="-1"/></connection>'
        for id in (2, 3)
    )
    network = read(
        road(more=f"<link>{link('successor', 9, kind='junction')}</link>"),
        road('<arc curvature="-0.1"/>', 15, id=2, **inside),
        road(length=20, id=3, more=f"<link>{link('successor', 4, 'end')}</link>", **inside),
        road(id=4, at=(220, 0, math.pi)),  # which is drawn toward the junction
        f'<junction id="9">{connections}</junction>',
    )
    found = lane_road(network, [0, -2])
    assert found.length == pytest.approx(220, abs=0.01)
    assert found.y == pytest.approx(-2, abs=1e-3)
    assert found.lanes.borders_at(110) == pytest.approx([-2, 2, 6])
    painted = found.lanes.paint_along(0, np.array([99.0, 110.0, 121.0]))
    assert painted.tolist() == [Paint.SOLID, Paint.NONE, Paint.SOLID]


def test_a_closed_track_is_followed_for_many_laps(read):
    ends = f"<link>{link('predecessor', 1, 'end')}{link('successor', 1)}</link>"
    found = lane_road(read(road('<arc curvature="0.01"/>', 200 * math.pi, more=ends)), [0, -2])
    assert found.length > 20_000
    for station in -90, 15_000:
        point = found.at(station)
        assert math.hypot(point.x, point.y - 100) == pytest.approx(102, abs=0.01)
        assert point.heading == pytest.approx(station / 102, abs=1e-3)


def test_a_place_far_from_any_lane_is_refused(read):
    with pytest.raises(InputError, match="off the map: 296 m from the nearest road"):
        lane_road(read(road()), [50, 300])


def test_a_map_is_read_again_only_when_it_changes(read, tmp_path):
    first = read(road())
    assert read(road()) is first
    assert read(road(length=50)).roads["1"].length == 50
    (tmp_path / "map.xodr.gz").write_bytes(gzip.compress((tmp_path / "map.xodr").read_bytes()))
    assert read_opendrive(tmp_path / "map.xodr.gz").roads["1"].length == 50


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no <road>"),
        (road() * 2, "repeats the id"),
        (road(length=1e9), "line 2: <geometry> length=1e.09 is outside"),
        (road(length="nan"), "length='nan' is not a number"),
        (road("<bezier/>"), "<bezier> is not a supported geometry"),
        (road(lanes=""), "has no <laneSection>"),
        (road(lanes=section(lane(10**6))), "limit of 40 lanes"),
    ],
    ids=range(7),
)
def test_a_bad_map_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
