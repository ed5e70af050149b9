"""What the mod tells of the world, and does in it: boxes, map, rays, fuel, camera and GPS."""

import json
import math
import threading

import numpy as np
import pytest

from beampilot_beam_bridge.link.hello import ask_hello
from beampilot_beam_bridge.link.udp_bridge import BridgeSettings, UdpBridge
from beampilot_core import frames, msgs, topics
from beampilot_core.errors import InputError
from beampilot_core.stamps import header, seconds

LOSSY = {"packet_loss": 0.2}
TRIP = {"distance": 300}


def xyz(point):
    return point.x, point.y, point.z


def grid(count):
    """Return a row of roads, each a one-way edge or a two-way one."""
    starts = np.column_stack([np.arange(count) * 10.0, np.full(count, 1e5), np.ones(count)])
    return msgs.RoadGraph(
        keep_left=True,
        in_node=np.arange(count, dtype=np.uint32),
        out_node=np.arange(count, dtype=np.uint32) + 1,
        in_position=starts.ravel(),
        out_position=(starts + (10, 0, 0)).ravel(),  # noqa: RUF005
        in_radius=np.full(count, 3.5, np.float32),
        out_radius=np.full(count, 4.0, np.float32),
        lanes=["+-" if number % 2 else "++" for number in range(count)],
        speed_limit=np.full(count, 13.5, np.float32),
        drivability=np.full(count, 0.5, np.float32),
    )


def test_boxes_and_pose_are_in_ros_frames_with_one_stamp(make_rig):
    road = {"segments": [{"length": 500, "grade_deg": 3}], "oncoming_lanes": 1}
    actors = [{"lane": 2, "gap": 30, "speed": 5}, {"lane": 0, "gap": 400}]
    rig = make_rig(speed=10, road=road, actors=actors).drive(steering_angle=0.4).run(0.6)
    ego, count = rig.car.body, len(rig.heard[topics.POSE])
    while len(rig.heard[topics.POSE]) == count:
        x, y, z, yaw, pitch = ego.x, ego.y, ego.z, ego.yaw, ego.pitch
        (other,) = rig.bench.traffic.within()
        gap = math.hypot(other.x - x, other.y - y)
        rig.step()
    pose, nearby = rig.heard[topics.POSE][-1], rig.heard[topics.NEARBY][-1]
    assert seconds(pose.header.stamp) == seconds(nearby.header.stamp)
    assert seconds(pose.header.stamp) == pytest.approx(rig.now - 0.01, abs=1e-3)
    assert xyz(pose.pose.pose.position) == pytest.approx((x, y, z), abs=1e-3)
    turned = pose.pose.pose.orientation
    assert (2 * turned.y, 2 * turned.z) == pytest.approx((pitch, yaw), abs=2e-3)
    (box,) = nearby.vehicles
    assert math.hypot(box.x, box.y) == pytest.approx(gap, abs=0.01)
    assert box.y == pytest.approx(7.2 - y - gap * yaw, abs=0.1)
    assert (abs(box.yaw), box.speed) == pytest.approx((math.pi - yaw, 5.0), abs=0.01)
    assert (nearby.ego.length, nearby.ego.width) == (4.7, 1.85)


def test_map_to_odom_puts_dead_reckoning_on_the_games_pose(make_rig):
    rig = make_rig(speed=10)
    placed = frames.transform(rig.now, frames.ODOM, frames.BASE, (0, 5, 0), (0, 0, math.pi / 2))
    rig.publish(topics.ODOMETRY, frames.odometry(placed, msgs.Twist()))
    there = rig.car.body.x
    anchor = rig.run(0.05).heard[topics.TF][-1].transforms[0].transform
    assert xyz(anchor.translation) == pytest.approx((there - 5, 0, 0), abs=0.01)
    assert anchor.rotation.z == pytest.approx(-math.sqrt(0.5))


def test_a_map_of_many_chunks_and_its_signals_arrive_whole_through_loss(make_rig):
    rig = make_rig(bench=LOSSY)
    rig.game.set_roads(grid(1500))
    red = msgs.TrafficSignal(700, 701, 50.0, 2.0, 0.0, msgs.TrafficSignal.RED)
    far = msgs.TrafficSignal(3, 4, 250.0, 0.0, 0.0, msgs.TrafficSignal.STOP_SIGN)
    rig.game.set_signals([red, far])
    roads = rig.run(1.2).heard[topics.ROADS][-1]
    order = np.argsort(roads.in_position[::3])
    assert roads.keep_left
    assert roads.in_position.reshape(-1, 3)[order].tolist() == [
        [10 * n, 1e5, 1] for n in range(1500)
    ]
    assert [roads.lanes[n] for n in order] == ["++", "+-"] * 750
    assert (roads.out_node[order][:-1] == roads.in_node[order][1:]).all()
    sizes = (roads.in_radius, roads.out_radius, roads.speed_limit, roads.drivability)
    assert [set(each.tolist()) for each in sizes] == [{3.5}, {4.0}, {13.5}, {0.5}]
    (signal,) = rig.heard[topics.SIGNALS][-1].signals
    edge = order[700]
    assert (signal.from_node, signal.to_node) == (roads.in_node[edge], roads.out_node[edge])
    assert (*xyz(signal), signal.action) == (50, 2, 0, signal.RED)


def test_512_rays_are_answered_in_order_through_loss(make_rig):
    rig = make_rig(bench=LOSSY, trip=TRIP, obstacles=[{"gap": 10}])
    heights = np.linspace(0.1, 1.9, 512)
    origins = np.column_stack([np.zeros(512), np.zeros(512), heights])
    along = np.tile(np.float32([1, 0, 0]), 512)
    request = msgs.RayRequest(
        msgs.Header(), 7, origins.ravel(), along, np.full(512, 30, np.float32)
    )
    rig.publish(topics.RAY_REQUEST, request)
    rig.bench._rays.clear()  # so that each is cast as the mod asks for it
    (hits,) = rig.run(0.5).heard[topics.RAY_HITS]
    assert hits.id == 7
    assert hits.distances == pytest.approx(np.where(heights < 1, 4.7 / 2 + 10, 30), abs=1e-3)


@pytest.mark.parametrize(("station", "level"), [([5, -4], 1.0), ([60, -4], 0.25)])
def test_the_tank_is_filled_only_at_a_station(make_rig, station, level):
    rig = make_rig(trip=TRIP, fuel={"level": 0.25, "stations": [station]}).run(1.0)
    fuel = rig.heard[topics.FUEL][-1]
    assert (fuel.level, [xyz(at)[:2] for at in fuel.stations]) == (0.25, [tuple(station)])
    rig.publish(topics.REFUEL, header(rig.now, ""))
    assert rig.run(1.1).heard[topics.FUEL][-1].level == level


def test_stations_that_sell_another_fuel_are_left_out(make_rig):
    rig = make_rig()
    rig.game.set_stations([(5.0, 0.0, 0.0)], "electricEnergy")
    assert rig.run(2.0).heard[topics.FUEL][-1].stations == []


def test_the_trip_key_comes_once_and_after_the_map_and_the_target(make_rig):
    rig, order = make_rig(bench=LOSSY), []
    for topic in (topics.ROADS, topics.DESTINATION, topics.DRIVER):
        rig.watch(topic, lambda message, topic=topic: order.append(topic))
    rig.game.set_roads(grid(900))
    rig.game.set_target([msgs.Point(10.0, 20.0, 0.0), msgs.Point(30.0, 40.0, 1.0)])
    rig.game.key("shift o")
    rig.run(1.2)
    assert order.count(topics.DRIVER) == 1
    assert {topics.ROADS, topics.DESTINATION} <= set(order[: order.index(topics.DRIVER)])
    assert [xyz(at) for at in rig.heard[topics.DESTINATION][-1].stops] == [(10, 20, 0), (30, 40, 1)]
    assert rig.game.engine.game.camera == "orbit"


@pytest.mark.parametrize(("lens", "degrees"), [("narrow", 26), ("wide", 40)])
def test_the_camera_is_retried_confirmed_and_given_back(make_rig, lens, degrees):
    rig = make_rig(bridge={"camera": lens})
    engine = rig.game.engine
    rig.game.set_target([msgs.Point(10.0, 20.0, 0.0)])
    engine.game.camera, engine.game.refusals = "chase", 2

    def seen():
        arrows = engine.run("return core_groundMarkers.currentlyHasTarget()")
        return (
            rig.heard[topics.GAME_CAMERA][-1].active,
            engine.game.camera,
            engine.game.interface,
            arrows,
        )

    rig.game.key("shift u")
    rig.run(0.4)
    assert seen() == (False, "chase", True, False)
    rig.run(0.6)
    assert seen() == (True, "beampilot", False, False)
    assert math.degrees(rig.heard[topics.GAME_CAMERA][-1].vertical_fov) == pytest.approx(degrees)
    assert len(rig.heard[topics.DESTINATION][-1].stops) == 1
    rig.publish(topics.STALL, msgs.String("udp_bridge"))
    rig.run(1.1)
    assert seen()[1:] == ("chase", True, True)


def test_trims_move_the_camera_as_the_bridge_is_told_and_are_saved(make_rig):
    rig = make_rig(bridge={"keep_camera": True})
    for key in (5, 7, 2, 2, 4, 3):  # clear, up, down twice, left, back
        rig.game.key(f"alt numpad{key}")
    rig.game.reload_lua()
    mount = rig.run(0.3).heard[topics.GAME_CAMERA][-1].mount
    down, left = math.radians(0.4), math.radians(0.2)
    expected = (4.7 / 2 + 0.1, 1.24, down, left)
    assert (mount.forward, mount.height, mount.pitch, mount.yaw) == pytest.approx(expected)
    view = rig.game.engine.game.view()
    assert view[:6] == pytest.approx((2.45, 0, 1.24, 1, left, -down), abs=1e-4)
    assert list(json.loads(rig.game.computer.files["/settings/beampilot/trims.json"])) == ["sedan"]


@pytest.mark.parametrize(("draw", "count"), [(True, 449 + 1), (False, 0)])
def test_markers_are_drawn_only_on_request_and_expire(make_rig, draw, count):
    rig, stamped = make_rig(bridge={"draw": draw}), header(0.0, frames.MAP)
    points = [msgs.Point(-12345.678 * n, 12345.678, 123.456) for n in range(450)]
    line = msgs.Marker(stamped, "route", 0, msgs.Marker.LINE_STRIP, points=points)
    ball = msgs.Marker(stamped, "threat", 0, msgs.Marker.SPHERE)
    rig.publish(topics.MARKERS, msgs.MarkerArray([line, ball]))
    assert rig.run(0.1).game.engine.game.drawn == count
    assert rig.run(1.3).game.engine.game.drawn == 0


def test_text_from_the_stack_stays_text(make_rig):
    rig = make_rig()
    alert = msgs.Alert("odd", 0, '<b>{{1+1}}</b>"); error("é\n\x00' + "x" * 9000, "")
    rig.publish(topics.STATUS, msgs.DriveStatus(header(rig.now, ""), alerts=[alert]))
    shown = rig.run(0.1).game.engine.game.shown.encode("latin-1").decode()
    assert shown.startswith('beampilot:  b   1+1   /b "); error("é  xxx')


def hello(rig):
    answers = []
    asking = threading.Thread(
        target=lambda: answers.append(ask_hello(rig.game.engine.ports[0], timeout=60))
    )
    asking.start()
    while asking.is_alive():
        rig.step()
        asking.join(0.005)
    return answers[0]


def test_hello_tells_the_states_apart_and_disturbs_nothing(make_rig):
    rig = make_rig().drive(brake=0.2).run(0.1)
    answer = hello(rig)
    assert (answer.vehicle, answer.sending, answer.protocols, answer.bridge) == (
        "sedan",
        *[True] * 3,
    )
    assert rig.game.player.held

    rig.game.set_option("protocols_others_enabled", False)
    answer = hello(rig.run(2.6))
    assert (answer.sending, answer.protocols, rig.gates) == (False, False, ["protocols_off"])
    assert (rig.game.player.held, rig.game.player.ports) == ([], [])

    rig.game.set_option("protocols_others_enabled", True)
    rig.game.sit_in(None)
    assert (hello(rig.run(0.1)).vehicle, rig.gates) == ("", ["no_vehicle"])


def test_a_second_bridge_is_refused_and_the_first_drives_on(make_rig):
    rig = make_rig(speed=5).drive(throttle=0.3).run(0.1)
    second = UdpBridge(BridgeSettings(port=rig.bridge.endpoint.port, racks=""))
    with pytest.raises(InputError, match="another beampilot is talking to the game"):
        second.start(0.0)
    assert rig.run(0.4).game.player.controls.throttle == pytest.approx(0.3)


def test_the_interface_comes_back_after_a_visit_to_the_games_map(make_rig):
    rig = make_rig()
    game, engine = rig.game, rig.game.engine.game
    game.key("shift u")
    found = rig.run(0.2).game.engine.game.interface
    assert not found
    # The map pauses the game, and puts back the visibility that it found, on opening and closing.
    for paused in (True, False):
        game.paused = True
        rig.run(0.1)
        game.paused, engine.interface = paused, found
        assert rig.run(0.1).game.engine.game.interface == paused
    game.key("shift u")
    assert rig.run(0.2).game.engine.game.interface


def test_trims_edited_by_hand_are_kept_and_a_damaged_file_is_not_overwritten(make_rig):
    game, path = make_rig().game, "/settings/beampilot/trims.json"
    files = game.computer.files
    files[path] = '\xef\xbb\xbf{\r\n"van": {"pitch": 2}\r\n}'  # as Notepad saves it
    game.key("alt numpad7")
    saved = json.loads(files[path])
    assert (saved["van"], saved["sedan"]["height"]) == ({"pitch": 2}, 0.02)
    files[path] = damaged = '{"van": {"pitch": 2'
    game.key("alt numpad7")
    assert files[path] == damaged
    assert "trims.json is not JSON" in game.engine.game.shown
