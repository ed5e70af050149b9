"""Trips on a road, with the test at the controls in place of the stack."""

import math
import subprocess
import sys

import numpy as np
import pytest

from beampilot_core import msgs, topics
from beampilot_core.errors import InputError
from beampilot_core.lockstep import Lockstep
from beampilot_core.stamps import header, seconds
from beampilot_simulator.simulator import Simulator, SimulatorSettings

PARK = msgs.Gearbox(msgs.Gearbox.PARK, True)
REVERSE = msgs.Gearbox(msgs.Gearbox.REVERSE)
DOWN = (0, 0, -1)


class Bench(Lockstep):
    def __init__(self, file):
        self.simulator = Simulator(SimulatorSettings(file))
        super().__init__([self.simulator])
        self.body, self.heard = self.simulator.car.body, {t: [] for t in self.simulator.writes}
        for topic, messages in self.heard.items():
            self.watch(topic, messages.append)

    def hold(self, time=60, until=lambda: False, mode=msgs.ControlCommand.DRIVE, **controls):
        end = self.now + time
        while self.now < end - 1e-6 and not (self.simulator.finished or until()):
            command = msgs.ControlCommand(header(self.now, ""), mode=mode, **controls)
            self.publish(topics.CONTROL, command)
            self.step()

    def stop_at(self, x):
        self.hold(until=lambda: self.body.speed > 2, throttle=0.4)
        self.hold(until=lambda: self.body.x > x - 0.6, throttle=0.03)
        self.hold(1, brake=0.6)

    def cast(self, *rays):
        origins, directions = (
            np.array(part, np.float32).ravel() for part in zip(*rays, strict=True)
        )
        ranges = np.full(len(rays), 50, np.float32)
        self.publish(
            topics.RAY_REQUEST, msgs.RayRequest(msgs.Header(), 7, origins, directions, ranges)
        )
        self.hold(0.02)
        return self.heard[topics.RAY_HITS][-1].distances


@pytest.fixture
def bench(scenario_file):
    def start(**keys):
        return Bench(scenario_file(**{"trip": {"distance": 20}, **keys})).__enter__()

    return start


@pytest.mark.parametrize(
    ("keep", "lanes", "middle"), [("right", "-++", 3.6), ("left", "++-", -3.6)]
)
def test_the_graph_runs_along_the_middle_of_the_road(bench, keep, lanes, middle):
    segments = [{"length": 150, "radius": 100}]
    (graph,) = bench(road={"oncoming_lanes": 1, "keep": keep, "segments": segments}).heard[
        topics.ROADS
    ]
    assert (set(graph.lanes), graph.keep_left) == ({lanes}, keep == "left")
    assert graph.in_radius == pytest.approx(5.4)
    nodes = graph.out_position.reshape(-1, 3)
    bend = nodes[nodes[:, 0] > 0]
    assert np.hypot(bend[:, 0], bend[:, 1] - 100) == pytest.approx(100 - middle, abs=0.01)
    assert np.linalg.norm(np.diff(bend, axis=0), axis=1).min() > 9  # coarse, as the game's is


def test_the_driver_asks_once_and_the_pose_comes_with_the_boxes(bench):
    drive = bench(trip={"distance": 20, "stops": [[10, 0]]})
    drive.hold(2, mode=msgs.ControlCommand.OFF)
    assert [request.action for request in drive.heard[topics.DRIVER]] == [msgs.DriverRequest.TRIP]
    assert [stop.x for stop in drive.heard[topics.DESTINATION][0].stops] == pytest.approx([10, 20])
    poses, boxes = (
        [seconds(m.header.stamp) for m in drive.heard[t]] for t in (topics.POSE, topics.NEARBY)
    )
    assert poses == boxes
    assert (len(poses), len(drive.heard[topics.SIGNALS]), len(drive.heard[topics.FUEL])) == (
        40,
        20,
        2,
    )


def test_rays_meet_ground_kerbs_and_walls_but_no_vehicle(bench):
    obstacles = [{"gap": 30, "height": 1}, {"gap": 20, "above": 3, "height": 1}]
    drive = bench(obstacles=obstacles, actors=[{"gap": 5}])
    distances = drive.cast(
        ((0, 0, 0.5), (1, 0, 0)),
        ((0, 0, 1.5), (1, 0, 0)),
        ((0, 0, 3.5), (1, 0, 0)),
        ((0, 0, 0.05), (0, -1, 0)),
        ((0, 0, 0.5), (0, -1, 0)),
        ((5, 0, 2), DOWN),
        ((5, -9, 2), DOWN),
    )
    assert distances == pytest.approx([32.35, 50, 22.35, 2.1, 50, 2, 1.88], abs=1e-3)


def test_a_level_ray_meets_a_hill(bench):
    drive = bench(road={"segments": [{"length": 300, "grade_deg": 10}]})
    drop = drive.cast(((100, 0, 30), DOWN))[0]
    ahead = drive.cast(((100, 0, 30 - drop + 0.5), (1, 0, 0)))[0]
    assert ahead == pytest.approx(0.5 / math.tan(math.radians(10)), abs=0.01)


def test_a_malformed_ray_request_goes_unanswered(bench):
    drive = bench()
    drive.publish(topics.RAY_REQUEST, msgs.RayRequest(ranges=np.ones(2, np.float32)))
    drive.hold(0.1)
    assert drive.heard[topics.RAY_HITS] == []


@pytest.mark.parametrize(
    ("shape", "hits"), [({"height": 0.3}, 1), ({"height": 0.15}, 0), ({"above": 1.6}, 0)]
)
def test_only_what_the_car_cannot_clear_is_hit(bench, shape, hits):
    drive = bench(ego={"speed": 10}, obstacles=[{"gap": 10, **shape}])
    drive.hold(2)
    summary = drive.simulator.report()
    assert (summary["collisions"], summary["collisions_caused"]) == (hits, hits)
    if hits:
        assert summary["distance"] == pytest.approx(10, abs=0.11)
        assert summary["driving_score"] == pytest.approx(50 * 0.65, abs=0.4)


@pytest.mark.parametrize(
    ("speed", "actor", "brake", "fault"),
    [
        (10, {"gap": 5}, 0.0, "ours"),
        (10, {"gap": -15, "speed": 15}, 0.0, "theirs"),
        (10, {"gap": -12, "speed": 10}, 0.9, "ours"),
        (0, {"gap": -15, "speed": 5}, 0.0, "theirs"),
    ],
)
def test_a_collision_is_ours_unless_it_clearly_is_not(bench, speed, actor, brake, fault):
    drive = bench(ego={"speed": speed}, actors=[actor])
    drive.hold(5, brake=brake)
    assert [(c["hit"], c["fault"]) for c in drive.simulator.report()["collision_log"]] == [
        ("vehicle", fault)
    ]


@pytest.mark.parametrize("keep_going", [False, True])
def test_a_trip_is_judged_by_where_the_car_is_and_not_by_what_it_says(bench, keep_going):
    drive = bench(trip={"distance": 20, "keep_going": keep_going})
    drive.stop_at(10)
    drive.publish(topics.TRIP, msgs.TripStatus(outcome=msgs.TripStatus.ARRIVED, reason="there"))
    drive.hold(0.1)
    summary = drive.simulator.report()
    assert drive.simulator.finished != keep_going
    assert (summary["arrived"], summary["parked"], summary["trip_reason"]) == (
        False,
        False,
        "there",
    )
    assert summary["arrival_error"] == pytest.approx(10, abs=0.3)
    assert summary["driving_score"] == pytest.approx(50, abs=1.5)


@pytest.mark.parametrize(("halts", "arrived"), [((10, 20), True), ((20,), False)])
def test_arriving_takes_every_stop_and_letting_go_when_parked_is_no_fault(bench, halts, arrived):
    drive = bench(trip={"distance": 20, "stops": [[10, 0]]})
    for x in halts:
        drive.stop_at(x)
    drive.hold(0.1, gearbox=PARK)
    drive.hold(0.1, mode=msgs.ControlCommand.OFF)
    summary = drive.simulator.report()
    assert (summary["arrived"], summary["parked"], summary["disengagements"]) == (arrived, True, 0)
    assert summary["goal"] == pytest.approx([20, 0])
    assert (summary["trip_time"] is not None) == arrived


def test_the_car_reverses_along_the_circle_of_its_wheels(bench):
    drive = bench()
    drive.hold(1, gearbox=REVERSE, steering_angle=15 * 0.3)
    drive.hold(4, gearbox=REVERSE, steering_angle=15 * 0.3, throttle=0.15)
    car, imu = drive.heard[topics.CAR_STATE][-1], drive.heard[topics.IMU][-1]
    assert car.speed < -1
    assert imu.angular_velocity.z / car.speed == pytest.approx(math.tan(0.3) / 2.75, rel=0.05)
    assert drive.simulator.report()["distance"] == pytest.approx(-drive.body.x, rel=0.1)


def test_fuel_runs_out_and_is_sold_only_to_a_car_at_rest_at_a_station(bench):
    drive = bench(fuel={"level": 0.5, "range": 100, "stations": [[30, -5]]})
    drive.publish(topics.REFUEL, msgs.Header())
    drive.hold(until=lambda: drive.body.x > 25, throttle=0.2)
    drive.publish(topics.REFUEL, msgs.Header())
    assert drive.simulator.tank.level == pytest.approx(0.25, abs=0.01)
    drive.hold(2, brake=0.6)
    drive.publish(topics.REFUEL, msgs.Header())
    drive.hold(1.1)
    assert drive.heard[topics.FUEL][-1].level == 1.0

    empty = bench(fuel={"level": 0})
    empty.hold(1, throttle=1.0)
    assert empty.body.speed == 0


def test_only_a_map_needs_sumo():
    script = """
import sys
sys.modules.update(dict.fromkeys(["libsumo", "sumo", "sumolib", "shapely"]))
from beampilot_simulator.simulator import Simulator, SimulatorSettings
Simulator(SimulatorSettings("blocked_road"))
Simulator(SimulatorSettings("berlin_taxi"))
"""
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert error.endswith("InputError: a map needs SUMO: install beampilot's towns extra\n")


def test_a_goal_off_the_map_is_refused(bench):
    with pytest.raises(InputError, match=r"trip\.to is off the map: 900 m"):
        bench(trip={"to": [50, 900]})
