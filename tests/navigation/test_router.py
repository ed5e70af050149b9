"""Routes on graphs in the game's own style: two-way edges that meet at one node."""

import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot_core import msgs, topics
from beampilot_navigation.routing.router import Router
from beampilot_simulator.vehicles import vehicle_info

LANE = 1.75  # m from the middle of a road to its first lane's centre
SEDAN_LOCK = math.tan(0.6) / 2.75  # 1/m


def grid(lanes="-+", size=4):
    steps = [100 * n for n in range(size)]
    return [([(x, y) for x in steps], lanes) for y in steps] + [
        ([(x, y) for y in steps], lanes) for x in steps
    ]


def route(graph, start, heading, goal, follow=(), car="sedan", run_up=0.0):
    router, answers = Router(), []
    router.outlets = {topics.ROUTE: answers.append}
    router.receive(0.0, topics.VEHICLE_INFO, vehicle_info(car))
    router.receive(0.0, topics.ROADS, graph)
    line = [msgs.Point(*point) for point in follow]
    request = msgs.RouteRequest(5, msgs.Point(*start), heading, run_up, msgs.Point(*goal), line)
    router.receive(0.0, topics.ROUTE_REQUEST, request)
    (answer,) = answers
    assert answer.id == 5
    return answer


def driven(found):
    assert found.problem == ""
    part = slice(round(found.start), round(found.end) + 1)
    return found.x[part], found.y[part]


def curvature(x, y):
    return (
        np.diff(np.unwrap(np.arctan2(np.diff(y), np.diff(x))))
        / np.hypot(np.diff(x), np.diff(y))[1:]
    )


def test_the_route_is_as_short_as_the_grid_allows_and_can_be_steered(road_graph):
    found = route(road_graph(*grid()), (20, -LANE), 0.0, (200 + LANE, 250))
    x, y = driven(found)
    assert found.end - found.start == pytest.approx(180 + 250, abs=8)
    assert abs(curvature(x, y)).max() < SEDAN_LOCK
    assert (x[-1], y[-1] + 1.35) == pytest.approx((200 + LANE, 250), abs=0.55)  # the rear axle
    assert np.count_nonzero(found.turns[found.junctions < found.end]) == 1


@pytest.mark.parametrize("keep_left", [False, True])
def test_the_path_keeps_to_the_side_that_the_lane_strings_say(road_graph, keep_left):
    side = 1 if keep_left else -1
    graph = road_graph(*grid("+-" if keep_left else "-+"), keep_left=keep_left)
    x, y = driven(route(graph, (20, side * LANE), 0.0, (100 - side * LANE, 80)))
    assert y[(x > 25) & (x < 70)] == pytest.approx(side * LANE, abs=0.15)
    assert x[y > 30] == pytest.approx(100 - side * LANE, abs=0.15)
    # No wheel cuts across the corner of the kerb, which lies 3.5 m from both roads' middles.
    assert np.hypot(x - 96.5, y - 3.5).min() > 0.3


def test_a_goal_across_the_road_is_reached_in_its_own_direction(road_graph):
    x, _ = driven(found := route(road_graph(*grid()), (120, 100 - LANE), 0.0, (160, 100 + LANE)))
    assert x[-1] < x[-5]
    assert found.end - found.start > 400  # round a block, since no junction allows turning back


def test_a_one_way_street_is_not_driven_backward(road_graph):
    ring = ([(0, 0), (100, 0), (100, 100), (0, 100), (0, 0)], "+")
    found = route(road_graph(ring), (60, 0), 0.0, (30, 0))
    assert found.end - found.start == pytest.approx(370, abs=15)


@pytest.mark.parametrize(
    ("goal", "lane", "side"), [((300 + LANE, 60), -1.75, 1), ((300 - LANE, -60), -8.75, -1)]
)
def test_the_lane_for_a_turn_is_taken_beforehand_and_signalled(road_graph, goal, lane, side):
    roads = ([(0, 0), (300, 0), (400, 0)], "---+++"), ([(300, -100), (300, 0), (300, 100)], "-+")
    found = route(road_graph(*roads), (20, -5.25), 0.0, goal)
    x, y = driven(found)
    before = (x > 262) & (x < 280)
    assert y[before] == pytest.approx(lane, abs=0.3)
    assert set(found.blinker[round(found.start) :][: len(x)][before]) == {side}
    assert y[x < 100] == pytest.approx(-5.25, abs=0.1) or side < 0


def turning_loop(radius):
    turn = [
        (100 + radius * math.sin(a), radius - radius * math.cos(a))
        for a in np.linspace(0, math.pi, 7)
    ]
    return [(0, 0), (100, 0), *turn[1:-1], (100, 2 * radius), (0, 2 * radius)], "+"


@pytest.mark.parametrize(
    ("radius", "car", "possible"),
    [(1.8, "sedan", False), (5.2, "sedan", True), (5.2, "bus", False)],
)
def test_a_u_turn_is_made_only_if_this_car_can(road_graph, radius, car, possible):
    found = route(road_graph(turning_loop(radius)), (20, 0), 0.0, (30, 2 * radius), car=car)
    assert (not found.problem and not found.overshoots) == possible


def test_a_square_bend_beside_a_short_edge_is_driven(road_graph):
    road = [(0, 0), (58, 0), (60, 0), (60, 60)], "+"
    assert (
        abs(curvature(*driven(route(road_graph(road), (10, 0), 0.0, (60, 50))))).max() < SEDAN_LOCK
    )


def test_a_bridge_is_not_a_junction(road_graph):
    under, over = ([(-100, 0), (100, 0)], "+"), ([(-100, 1, 6), (100, 1, 6), (200, 100, 0)], "+")
    graph = road_graph(under, over)
    assert route(graph, (0, 0, 6), 0.0, (150, 50.5)).problem == ""
    assert "no legal route" in route(graph, (0, 1, 0), 0.0, (150, 50.5)).problem


def test_the_gps_route_is_followed_even_where_it_is_longer(road_graph):
    detour = [(20, 0), (100, 0), (100, 100), (200, 100), (200, 0), (270, 0)]
    graph = road_graph(*grid())
    _, direct = driven(route(graph, (20, -LANE), 0.0, (270, -LANE)))
    _, followed = driven(route(graph, (20, -LANE), 0.0, (270, -LANE), follow=detour))
    assert direct.max() < 0
    assert followed.max() > 95


def test_a_poor_road_is_avoided(road_graph):
    graph = road_graph(
        ([(0, 0), (100, 0), (200, 0), (300, 0)], "+"), ([(100, 0), (150, 40), (200, 0)], "+")
    )
    graph.drivability[1] = 0.3
    assert driven(route(graph, (20, 0), 0.0, (280, 0)))[1].max() > 30


def test_a_goal_beside_the_road_is_left_to_the_navigator(road_graph):
    found = route(road_graph(*grid()), (20, -LANE), 0.0, (60, -30))
    assert found.leaves_road
    assert 40 < driven(found)[0][-1] < 60  # with room to turn in


@pytest.mark.parametrize(
    ("start", "goal", "words"),
    [
        ((20, -LANE), (-90, -90), "the goal at (-90, -90) is more than 75 m"),
        ((900, 0), (50, 0), "the car at"),
    ],
)
def test_a_place_off_the_map_is_named(road_graph, start, goal, words):
    assert words in route(road_graph(*grid()), start, 0.0, goal).problem


def test_a_broken_graph_is_refused_with_the_reason(road_graph):
    graph = road_graph(*grid())
    broken = {
        "differ in length": dataclasses.replace(graph, speed_limit=graph.speed_limit[1:]),
        "no width": dataclasses.replace(graph, in_radius=0 * graph.in_radius),
        "has 0 edges": msgs.RoadGraph(),
    }
    for words, each in broken.items():
        assert words in route(each, (20, -LANE), 0.0, (60, -LANE)).problem


POINTS = st.tuples(*[st.sampled_from([0.0, 0.1, 3.0, 12.0, 40.0, 90.0])] * 2)
ROADS = st.tuples(
    st.lists(POINTS, min_size=2, max_size=6), st.sampled_from(["+", "-", "-+", "--+++", "++"])
)


def test_any_graph_gives_a_drivable_path_or_a_reason(road_graph):
    @settings(max_examples=150)
    @given(st.lists(ROADS, min_size=1, max_size=4), POINTS, st.floats(-4, 4), POINTS)
    def check(roads, start, heading, goal):
        found = route(road_graph(*roads), start, heading, goal)
        if not found.problem:
            assert np.isfinite([*found.x, *found.y, *found.drift, found.start, found.end]).all()
            assert len({len(a) for a in (found.x, found.speed_limit, found.blinker)}) == 1

    check()


def test_a_turning_that_is_too_near_for_the_speed_is_passed(road_graph):
    graph, start, goal = road_graph(*grid()), (85, 100 - LANE), (100 + LANE, 160)
    assert driven(route(graph, start, 0.0, goal, run_up=10))[0].max() < 110
    assert driven(route(graph, start, 0.0, goal, run_up=30))[0].max() > 190
