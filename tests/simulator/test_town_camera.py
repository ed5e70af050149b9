"""Pictures of a town, checked where a pinhole camera says that things must be."""

import math

import numpy as np
import pytest

from beampilot_core.camera import rotation
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.body import Body
from beampilot_simulator.camera_nodes import LENS
from beampilot_simulator.scenario import parse_scenario
from beampilot_simulator.sceneries import make_renderer

pytest.importorskip("libsumo")
LENS_AT = np.array([-30.0, -1.6, 1.22])


def pixel(x, y, z):
    focal, ahead = 320 / math.tan(math.radians(30)), x - LENS_AT[0]
    return round(179.5 - focal * (z - 1.22) / ahead), round(319.5 - focal * (y + 1.6) / ahead)


@pytest.fixture(scope="module")
def render(crossroads):
    from beampilot_simulator.town.maps import load_map

    file = crossroads("traffic_light")
    renderer = make_renderer(parse_scenario({"map": file, "trip": {"distance": 50}}), LENS)

    def picture(action=TrafficSignal.GO, vehicles=()):
        signals = [
            TrafficSignal(*e.nodes, *e.position, action) for e in load_map(file).graph.governed
        ]
        return renderer.render(LENS_AT, rotation(0, 0, 0), 0.0, vehicles, 0.0, signals).astype(int)

    return picture


def test_asphalt_paint_footway_and_grass_are_where_the_map_has_them(render):
    picture = render()
    asphalt, line, footway, grass = (
        picture[pixel(-22, y, z)] for y, z in ((-1.6, 0), (-3.2, 0), (-4.5, 0.12), (-6.1, 0.12))
    )
    assert asphalt.max() < 0.8 * footway.min() < 0.8 * line.min()
    assert grass[1] > 1.4 * grass[0]


def test_a_light_shows_its_state(render):
    def lamp(picture, height):  # on the pole, which stands 0.9 m beside the lane
        blue, green, red = picture[pixel(-7.2, -4.1, height)].tolist()
        return (
            "dark"
            if max(green, red) < 120
            else "red"
            if red > 2 * green
            else "green"
            if green > blue
            else "pale"
        )

    red, green = render(TrafficSignal.RED), render(TrafficSignal.GO)
    assert [lamp(p, z) for p in (red, green) for z in (3.28, 2.52)] == [
        "red",
        "dark",
        "dark",
        "green",
    ]


def test_a_building_hides_a_car(render):
    def shows(y):
        car = Body(1, 1.6, y, 0.0, math.pi / 2, 4.5, 1.8, 1.45)
        return bool((render(vehicles=[car]) != render())[: pixel(1.6, y, 0.3)[0]].any())

    assert (shows(0.0), shows(-19.0) and shows(16.0)) == (True, False)


def test_a_lamp_glares_unless_a_bus_hides_it(crossroads):
    keys = {"map": crossroads(), "trip": {"distance": 50}, "light": "night"}
    renderer = make_renderer(parse_scenario(keys), LENS)
    car = Body(1, 10.0, -1.6, 0.0, math.pi, 4.5, 1.8, 1.45)
    bus = Body(2, -10.0, -1.6, 0.0, 0.0, 11.0, 2.5, 3.2)

    def render(*vehicles):
        return renderer.render(LENS_AT, rotation(0, 0, 0), 0.0, vehicles, 0.0).astype(int)

    beside = pixel(7.75, -0.6, 0.66)  # its headlamp, but clear of its body
    assert (render(car) - render())[beside].min() > 5
    above_road = slice(pixel(-15.5, 0, 0.5)[0])
    assert np.array_equal(render(car, bus)[above_road], render(bus)[above_road])


def test_a_crest_hides_a_car(bridge):
    renderer = make_renderer(parse_scenario({"map": bridge, "trip": {"distance": 50}}), LENS)
    lens, axes = np.array([0.0, -70.0, 4.22]), rotation(0, -0.06, math.pi / 2)

    def shows(y, z):
        car = Body(1, 0.0, y, z, math.pi / 2, 4.5, 1.8, 1.45)
        with_car, without = (renderer.render(lens, axes, 0.0, cars, 0.0) for cars in ([car], []))
        return bool((with_car != without).any())

    assert (shows(-15.0, 6.0), shows(70.0, 3.0)) == (True, False)
