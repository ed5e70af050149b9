"""Map files, and what the simulator makes of them."""

import contextlib
import gzip
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beampilot_core.errors import InputError
from beampilot_core.msgs import TrafficSignal
from beampilot_simulator.scenario import load_scenario

pytest.importorskip("libsumo")

LANE = '<lane id="{}" type="driving"><width sOffset="0" a="{}" b="0" c="0" d="0"/></lane>'
# From (1000, 500) to the east, bending left. The lane left of the line is the wider.
OPENDRIVE = f"""<?xml version="1.0"?><OpenDRIVE><header revMajor="1" revMinor="5"/>
<road name="Straße" length="200" id="0" junction="-1" rule="RULE"><planView>
<geometry s="0" x="1000" y="500" hdg="0" length="100"><line/></geometry>
<geometry s="100" x="1100" y="500" hdg="0" length="100"><arc curvature="0.005"/></geometry>
</planView><lanes><laneSection s="0"><left>{LANE.format(2, 3)}{LANE.format(1, 4)}</left>
<center><lane id="0" type="none"/></center><right>{LANE.format(-1, 3)}</right>
</laneSection></lanes></road></OpenDRIVE>"""
OSM = """<?xml version="1.0"?><osm version="0.6">
<node id="1" lon="-0.103" lat="51.5"/><node id="2" lon="-0.1" lat="51.5"/>
<way id="3"><nd ref="1"/><nd ref="2"/><tag k="highway" v="residential"/></way></osm>"""


def edges(world):
    graph = world.roads()
    starts, ends = (p.reshape(-1, 3) for p in (graph.in_position, graph.out_position))
    return graph, starts, ends


def chain_from(graph, first):
    """Follow a chain through a junction, up to the edge that starts a street."""
    chain = [first]
    while (graph.out_node == graph.out_node[chain[-1]]).sum() == 1:
        (following,) = np.flatnonzero(graph.in_node == graph.out_node[chain[-1]])
        chain.append(following)
    return chain


def test_streets_and_turns_are_chains_with_true_ends(town_world, crossroads):
    graph, starts, ends = edges(town_world(crossroads(lanes=2), [-100, -4.8]))
    (last,) = np.flatnonzero((np.abs(ends - (-7.2, -3.2, 0)).max(1) < 0.01) & (starts[:, 0] < -9))
    assert (graph.lanes[last], graph.in_radius[last]) == ("++", pytest.approx(3.2))
    movements = set()
    for first in np.flatnonzero(graph.in_node == graph.out_node[last]):
        chain = chain_from(graph, first)
        assert len(chain) >= 2
        assert graph.speed_limit[chain] == pytest.approx(12)
        x, y, _ = ends[chain[-1]].tolist()
        movements.add(
            (graph.lanes[first], round(float(starts[first, 1]), 1), round(x, 1), round(y, 1))
        )
    assert movements == {
        ("+", -4.8, -1.6, -10.4),  # right, from the kerb lane
        ("++", -3.2, 7.2, -3.2),
        ("+", -1.6, 1.6, 10.4),
        ("+", -1.6, -7.2, 1.6),  # back
    }
    pairs = [frozenset(pair) for pair in zip(graph.in_node, graph.out_node, strict=True)]
    assert len(set(pairs)) == len(pairs)


@pytest.mark.parametrize(
    ("kind", "left", "minor"),
    [
        ("priority", False, {TrafficSignal.GIVE_WAY}),
        ("priority", True, {TrafficSignal.GIVE_WAY}),
        ("priority_stop", False, {TrafficSignal.STOP_SIGN}),
        ("right_before_left", False, set()),
    ],
)
def test_signs_stand_on_the_minor_road_only(town_world, crossroads, kind, left, minor):
    world = town_world(crossroads(kind, left=left), [-50, 0])
    graph, starts, ends = edges(world)
    actions = {"minor": set(), "major": set()}
    for signal in world.signals():
        (first,) = np.flatnonzero(
            (graph.in_node == signal.from_node) & (graph.out_node == signal.to_node)
        )
        assert starts[first] == pytest.approx((signal.x, signal.y, signal.z), abs=1e-3)
        if math.dist(starts[first], ends[chain_from(graph, first)[-1]]) > 4:  # not a U-turn
            actions["minor" if abs(signal.y) > 7 else "major"].add(signal.action)
    assert actions == {"minor": minor, "major": set()}
    assert graph.keep_left == left


@pytest.mark.parametrize(("rule", "yaws"), [("RHT", (0, -1, -1)), ("LHT", (-1, 0, 0))])
def test_opendrive_keeps_its_coordinates_and_its_side(town_world, maps, rule, yaws):
    path = maps / f"{rule}.xodr"
    path.write_text(OPENDRIVE.replace("RULE", rule), encoding="utf-8")
    for y, yaw in zip((498.5, 502, 505.5), yaws, strict=True):
        world = town_world(str(path), [1050, y + 0.3])
        body = world.car.body
        assert (body.x, body.y) == pytest.approx((1050, y), abs=0.01)
        assert math.cos(body.yaw) == pytest.approx(math.cos(yaw * math.pi))
    assert world.roads().keep_left == (rule == "LHT")
    assert edges(world)[2][:, 1].max() == pytest.approx(700 - 196.5 * math.cos(0.5), abs=1.5)


@pytest.mark.parametrize("kind", ["stop", "parking"])
def test_a_shoulder_is_paved_but_not_driven_and_has_no_kerb(town_world, maps, kind):
    path, lane = maps / f"{kind}.xodr", LANE.format(-1, 3)
    shoulder = LANE.format(-2, 2.5).replace("driving", kind)
    path.write_text(OPENDRIVE.replace("RULE", "RHT").replace(lane, lane + shoulder), "utf-8")
    world = town_world(str(path), [1050, 495.5])
    assert world.car.body.y == pytest.approx(498.5, abs=0.01)
    assert cast(world, (1050, 498.5, 0.05), (0, -1, 0)) == 60
    assert cast(world, (1050, 495.5, 1), (0, 0, -1)) == pytest.approx(1)


@pytest.mark.parametrize(("keep", "side"), [(None, -1), ("left", 1)])
def test_openstreetmap_takes_longitude_and_latitude(town_world, maps, keep, side):
    path = maps / "street.osm.gz"
    path.write_bytes(gzip.compress(OSM.encode("utf-8-sig"), mtime=0))
    world = town_world(str(path), [-0.1025, 51.5 + side * 2e-5], [-0.1005, 51.5], keep=keep)
    ahead, left = world.car.body.relative(*world.stops[-1][:2])
    assert ahead == pytest.approx(0.002 * 111_320 * math.cos(math.radians(51.5)), rel=0.005)
    assert left == pytest.approx(-side * 1.6, abs=0.1)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("absent.xodr", None, "cannot read it: No such file"),
        ("deep.xodr", f"<OpenDRIVE>{'<a>' * 999}{'</a>' * 999}</OpenDRIVE>", "limit of 64 levels"),
        ("empty.xodr", "", "not well-formed XML"),
        ("cut.xodr", OPENDRIVE[:300], "not well-formed XML: .* line 4"),
        ("plain.osm.gz", OSM, "cannot read it: Not a gzipped file"),
        ("page.osm", "<html/>", "not SUMO, OpenDRIVE or OpenStreetMap: it begins <html>"),
        (
            "rejected.xodr",
            OPENDRIVE.replace(' id="0" junction', " junction"),
            "netconvert rejects it: .*'id'",
        ),
        (
            "paths.osm",
            OSM.replace("residential", "footway"),
            "rejects it|no road that cars may use",
        ),
        ("bad.net.xml", '<net version="1.20"><edge function="internal"/></net>', "sumo rejects it"),
    ],
    ids=lambda value: value if value and "." in value[:12] else "",
)
def test_a_bad_map_gets_one_line_that_names_the_cause(town_world, maps, name, text, message):
    if text is not None:
        (maps / name).write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"map .*{name}: .*({message})") as raised:
        town_world(str(maps / name))
    assert "\n" not in str(raised.value)


@settings(max_examples=12)
@given(st.data())
def test_a_damaged_network_is_read_or_refused_cleanly(maps, bridge, data):
    from beampilot_simulator.town.maps import load_map

    parts = Path(bridge).read_text().partition("<net ")[2].split('"')
    parts[data.draw(st.sampled_from(range(1, len(parts), 2)))] = data.draw(
        st.sampled_from(["", "0", "-1", "nan", "1e30", "0,0 0,0", "0,0 1e9,0", "x"])
    )
    (maps / "damaged.net.xml").write_text("<net " + '"'.join(parts))
    with contextlib.suppress(InputError):
        assert np.isfinite(load_map(str(maps / "damaged.net.xml")).graph.message.in_position).all()


def test_a_map_is_found_beside_its_scenario_and_converted_once(maps, monkeypatch):
    from beampilot_simulator.town import maps as loader

    (maps / "beside.osm").write_text(OSM)
    (maps / "trip.yaml").write_text("map: beside.osm")
    first = loader.load_map(load_scenario(str(maps / "trip.yaml")).map)
    monkeypatch.setattr(loader, "convert", None)
    assert loader.load_map(str((maps / "beside.osm").rename(maps / "moved.osm"))) is first


def test_a_goal_off_the_map_is_refused(town_world, crossroads):
    with pytest.raises(InputError, match=r"trip\.to is off the map: 300 m"):
        town_world(crossroads(), [-50, 0], [500, 0])


def cast(world, origin, direction):
    return world.surfaces.cast(
        np.array([origin], float), np.array([direction], float), np.array([60.0])
    )[0]


def test_rays_meet_kerbs_buildings_and_obstacles(town_world, crossroads):
    obstacles = [{"at": [-1.6, 50], "length": 2}]
    world = town_world(crossroads(), [-50, -1.6], [-100, -20], obstacles=obstacles)
    assert cast(world, (-50, -1.6, 0.05), (0, -1, 0)) == pytest.approx(1.9, abs=0.05)
    assert cast(world, (-50, -1.6, 1), (0, 0, -1)) == pytest.approx(1)
    assert cast(world, (-50, -30, 30), (0, 0, -1)) == pytest.approx(29.88)
    assert cast(world, (-1.6, 80, 0.5), (0, -1, 0)) == pytest.approx(29)
    walls = [cast(world, (x, 0, 0.5), (0, 1, 0)) for x in range(-180, -20, 5)]
    assert 6 < min(walls) < np.median(walls) < 11
    assert cast(world, (-100, 0, 0.5), (0, -1, 0)) == 60  # the way to the goal is kept open


def test_rays_know_a_bridge_from_the_road_below(town_world, bridge):
    world = town_world(bridge, [0, 0, 6])
    assert (world.car.body.z, world.car.body.yaw) == pytest.approx((6, math.pi / 2))
    assert [cast(world, (0, 0, z), (0, 0, -1)) for z in (7, 1)] == pytest.approx([1, 1], abs=0.01)
    assert cast(world, (-30, 0, 0.5), (1, 0, 0)) == 60
    assert cast(world, (0, -19, 6.06), (0, 1, 0)) == 60  # no kerb or bank lies across the deck


def test_the_paving_follows_a_hill_over_its_bends(town_world, bridge):
    world = town_world(bridge, [0, 0, 6])
    for y in (y for y in range(-190, 190, 3) if abs(y) > 10):
        height = np.interp(abs(y), (20, 120), (6, 0))  # as the map is drawn
        assert cast(world, (0, y, height + 1), (0, 0, -1)) == pytest.approx(1, abs=0.06)


def test_no_cliff_lies_in_the_corner_between_two_slopes(town_world, network):
    nodes = [
        {"id": name, "x": x, "y": y, "z": 0.1 * (x + y)}
        for name, x, y in (("a", 0, -100), ("b", 0, 0), ("c", 100, 0))
    ]
    edges = [{"id": ends, "from": ends[0], "to": ends[1]} for ends in ("ab", "ba", "bc", "cb")]
    world = town_world(network("corner", nodes, edges), [1.6, -50], [50, -1.6])
    # Across the inside of the corner, where a car's wheels pass.
    depths = [cast(world, (3 + step, -4 + step, 5), (0, 0, -1)) for step in np.arange(0, 1, 0.1)]
    assert abs(np.diff(depths)).max() < 0.2  # a kerb, and the slope


def test_seeded_trips_in_berlin_are_as_long_as_asked_by_sumos_own_router(town_world):
    import libsumo

    starts = set()
    for seed in range(2):
        world = town_world("berlin", seed=seed, trip={"distance": 1500}, traffic=40)
        start, goal, body = world.start, world.goal, world.car.body
        streets = world.routes.streets(start, goal)
        libsumo.route.add("trip", streets)
        libsumo.vehicle.add("probe", "trip", departPos=str(start.along + 10))
        libsumo.vehicle.moveTo("probe", start.lane.id, start.along)
        by_road = libsumo.vehicle.getDrivingDistance("probe", streets[-1], goal.along)
        assert by_road == pytest.approx(1500, rel=0.07)
        assert libsumo.simulation.convertRoad(body.x, body.y, vClass="passenger")[0] == streets[0]
        assert min(math.hypot(o.x - body.x, o.y - body.y) for o in world.traffic.within()) > 25
        starts.add(start)
    assert len(starts) == 2


def test_a_small_map_gives_as_long_a_trip_as_it_can_without_a_u_turn(town_world, crossroads):
    world = town_world(crossroads(), trip={"distance": 5000})
    body, (x, y, _) = world.car.body, world.stops[-1]
    assert min(math.hypot(body.x, body.y), math.hypot(x, y)) > 160
    assert math.hypot(x - body.x, y - body.y) > 200


def test_an_upgrade_that_changes_the_road_graph_finds_no_stale_map(crossroads, monkeypatch):
    from beampilot_core.msgs import RoadGraph
    from beampilot_simulator.town import maps

    before = maps.load_map(crossroads()).net_file
    monkeypatch.setattr(RoadGraph, "__msgdef__", (*RoadGraph.__msgdef__, "bool[] toll"))
    monkeypatch.setattr(maps, "_recipe", maps._recipe.__wrapped__)
    assert maps.load_map(crossroads()).net_file != before
