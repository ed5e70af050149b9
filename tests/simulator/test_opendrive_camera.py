"""Pictures of OpenDRIVE maps, checked where a pinhole camera says that things must be."""

import numpy as np
import pytest

from beampilot_simulator.body import Body
from beampilot_simulator.camera_nodes import LENS
from beampilot_simulator.scenario import parse_scenario
from beampilot_simulator.sceneries import make_renderer
from beampilot_simulator.worlds import make_world

# We are at y = -2, in the middle of lane -1, so the centre line is 2 m to our left.
KEEPING = {"ego": {"at": [10, -2]}}
TRIP = {"trip": {"from": [10, -2], "to": [300, -2]}}
HEIGHT, FOCAL = 1.22, 320 / np.tan(np.radians(30))


def colour(image, ahead, left, up=0.0):
    row, column = 179.5 + FOCAL * (HEIGHT - up) / ahead, 319.5 - FOCAL * left / ahead
    return image[round(row), round(column)].astype(int)


def lane(number, width, kind="driving", more=""):
    cubic = f'<width sOffset="0" a="{width}" b="0" c="0" d="0"/>'
    return f'<lane id="{number}" type="{kind}">{cubic}{more}</lane>'


def mark(kind, paint="white"):
    return f'<roadMark sOffset="0" type="{kind}" color="{paint}"/>'


def lanes(left, right, centre=""):
    return (
        f'<laneSection s="0"><left>{left}</left><center><lane id="0" type="none">{centre}</lane>'
        f"</center><right>{right}</right></laneSection>"
    )


def way(section, kind="rural", more="", id=1, at=(0, 0, 0)):
    return (
        f'<road id="{id}" length="400" junction="-1"><type s="0" type="{kind}"/><planView>'
        f'<geometry s="0" x="{at[0]}" y="{at[1]}" hdg="{at[2]}" length="400"><line/></geometry>'
        f"</planView>{more}<lanes>{section}</lanes></road>"
    )


PLAIN = lanes(lane(1, 4), lane(-1, 4))
WITH_FOOTWAY = lanes(
    lane(1, 4),
    lane(-1, 4, more=mark("solid")) + lane(-2, 2, "sidewalk"),
    mark("solid", "yellow"),
)


@pytest.fixture
def scenario(maps, tmp_path):
    def scenario(keys, *roads, header=""):
        if "trip" in keys:
            pytest.importorskip("libsumo")
        header = f'<header revMajor="1" revMinor="6">{header}</header>'
        (tmp_path / "map.xodr").write_text(f"<OpenDRIVE>{header}{''.join(roads)}</OpenDRIVE>")
        return parse_scenario({"map": str(tmp_path / "map.xodr"), "weather": "clear", **keys})

    return scenario


def picture(scenario, x=10.0, vehicles=()):
    renderer = make_renderer(scenario, LENS)
    return renderer.render(np.array([x, -2.0, HEIGHT]), np.eye(3), x - 10, vehicles, 0.0)


@pytest.mark.parametrize("keys", [KEEPING, TRIP])
def test_a_motorway_has_its_own_paint_and_no_kerb_or_building(scenario, keys):
    motorway = scenario({**keys, "weather": "rain"}, way(WITH_FOOTWAY, "motorway"))
    image = picture(motorway)
    blue, _, red = colour(image, 6.0, 2.0)
    assert red > blue + 80
    assert colour(image, 6.0, -2.0).min() > 160
    assert np.abs(colour(image, 8.0, -3.0) - colour(image, 8.0, 0.0)).max() < 25
    assert not make_world(motorway).buildings


def test_a_town_keeps_its_footway_and_its_buildings(scenario):
    town = scenario({**TRIP, "weather": "rain"}, way(WITH_FOOTWAY, "town"))
    image = picture(town)
    assert colour(image, 8.0, -3.0, 0.12).min() > 1.25 * colour(image, 8.0, 0.0).max()
    assert len(make_world(town).buildings) > 10


@pytest.mark.parametrize("keys", [KEEPING, TRIP])
def test_a_road_that_crosses_ours_is_paved_and_clear(scenario, keys):
    crossing = way(PLAIN, id=2, at=(30, -200, np.pi / 2))
    with_it, without = (
        picture(scenario({**keys, "weather": "fog"}, way(PLAIN), *more))
        for more in ([crossing], [])
    )
    assert np.ptp(colour(with_it, 18.0, -8.0)) < 10
    assert np.ptp(colour(without, 18.0, -8.0)) > 25


def test_our_road_is_drawn_on_beyond_the_end_of_the_map(scenario):
    image = picture(scenario({**KEEPING, "weather": "rain"}, way(PLAIN)), x=398.0)
    assert np.ptp(colour(image, 15.0, 0.0)) < 10  # grey, not green


def test_a_crest_hides_a_car(scenario):
    falling = '<elevation s="0" a="0"/><elevation s="40" a="0" b="-0.1"/>'
    hill = scenario(KEEPING, way(PLAIN, more=f"<elevationProfile>{falling}</elevationProfile>"))
    near, beyond = (Body(1, x, -2.0, z, 0.0, 4.5, 1.8, 1.45) for x, z in ((30, 0), (120, -8)))
    assert not np.array_equal(picture(hill, vehicles=[near]), picture(hill))
    assert np.array_equal(picture(hill, vehicles=[beyond]), picture(hill))


def test_a_trip_is_drawn_where_it_is_driven_though_the_header_has_an_offset(scenario):
    offset = '<offset x="5" y="7" z="0" hdg="0"/>'
    world = make_world(scenario(TRIP, way(PLAIN), header=offset))
    assert (world.car.body.x, world.car.body.y) == pytest.approx((10, -2), abs=0.05)
