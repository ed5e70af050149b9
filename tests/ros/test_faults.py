"""Faults on the live graph. `benchmarks/faults.py` times those of its processes."""

import copy
import math
import os
import signal
import sys

import pytest
from beampilot_msgs.msg import CarState, DriveStatus, Heartbeat, Motion, Plan, SimWorld
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data as sensor_data
from std_srvs.srv import Trigger

from beampilot_core import topics
from beampilot_core.bag import read_bag

LAUNCH = ("ros2", "launch", "beampilot", "sim.launch.py", "window:=false", "console:=false")
CIRCLE = {"segments": [{"length": 5}, {"length": 5000, "radius": 120, "transition": 20}]}


class Watched:
    """A drive round a bend, and the newest of what it publishes."""

    def __init__(self, launch, probe):
        self.launch, self.probe = launch, probe
        self.status, self.car, self.lives = DriveStatus(), CarState(), {}
        self.alerts, self.states, self.offsets = set(), [], []
        probe.create_subscription(DriveStatus, "status", self._hear, 100)
        probe.create_subscription(CarState, "vehicle/state", self._feel, sensor_data)
        probe.create_subscription(Heartbeat, "heartbeat", self._count, sensor_data)
        probe.create_subscription(SimWorld, "sim/world", self._see, 1)
        self._engage = probe.create_client(Trigger, "engage")
        self.wait(50)

    def _hear(self, status):
        self.status = status
        self.alerts |= {alert.name for alert in status.alerts}
        self.states.append(status.state)

    def _feel(self, car):
        self.car = car

    def _count(self, beat):
        self.lives[beat.node] = beat.life

    def _see(self, world):
        self.offsets.append(abs(world.offsets[0]))

    def wait(self, frames):
        end = len(self.offsets) + frames
        self.probe.until(lambda: len(self.offsets) >= end)

    def drive(self):
        while self.status.state != DriveStatus.ENGAGED:
            self.probe.until(self._engage.call_async(Trigger.Request()).done)
        self.probe.until(lambda: self.car.speed > 8)

    def strike(self, node, number):
        """Signal the node's process, and return once another has taken its place."""
        self.probe.until(lambda: node in self.lives)
        life, self.alerts, self.states = self.lives[node], set(), []
        self.launch.strike(node, number)
        self.probe.until(lambda: self.lives[node] != life)


@pytest.fixture
def command(scenario_file, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    scenario = scenario_file(duration=400, road=CIRCLE, ego={"speed": 10, "set_speed": 10})
    return (*LAUNCH, f"scenario:={scenario}")


def test_a_lost_node_is_restarted_and_the_car_stays_stopped_in_lane(start, probe, command):
    graph = Watched(start(*command), probe)
    for node, number, alert in [
        ("model", signal.SIGSTOP, "model_stale"),
        ("pose_filter", signal.SIGKILL, "pose_filter_stale"),
        ("planner", signal.SIGKILL, "planner_stale"),
        ("controller", signal.SIGSTOP, "controller_stale"),
        ("supervisor", signal.SIGKILL, "restarted"),
    ]:
        graph.drive()
        graph.strike(node, number)
        probe.until(lambda: graph.car.speed == 0 and not graph.status.gates)
        assert alert in graph.alerts
        assert set(graph.states[graph.states.index(DriveStatus.STOPPING) :]) == {
            DriveStatus.STOPPING
        }
    assert max(graph.offsets) < 0.85  # a tyre is on the line at 0.9 m


def test_a_lost_hud_or_recorder_is_restarted_and_stops_nothing(start, probe, command, tmp_path):
    graph = Watched(start(*command, "record:=true", f"out:={tmp_path}"), probe)
    for node, number in [("hud", signal.SIGSTOP), ("recorder", signal.SIGKILL)]:
        graph.strike(node, number)
        assert f"{node}_silent" in graph.alerts
        assert set(graph.states) == {DriveStatus.ENGAGED}
    graph.launch.send(signal.SIGINT)
    graph.launch.process.wait(30)
    for bag in ("bag.1", "bag"):
        assert topics.VEHICLE_INFO in {topic for _, topic, _ in read_bag(tmp_path / bag)}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_nodes_end_with_the_launch_and_close_their_files(
    start, probe, command, tmp_path, number
):
    graph = Watched(start(*command, "record:=true", f"out:={tmp_path}"), probe)
    graph.launch.process.send_signal(number)
    probe.until(lambda: not graph.launch.survivors(), 30)
    assert (tmp_path / "summary.json").is_file()
    assert (tmp_path / "bag/bag_0.mcap").read_bytes().endswith(b"\x89MCAP0\r\n")


def test_of_two_stacks_started_at_once_one_drives_and_one_says_why_not(start, probe, command):
    both = [start(*command), start(*command)]
    probe.until(lambda: any(each.process.poll() for each in both))
    driving, refused = sorted(both, key=lambda each: bool(each.process.returncode))
    assert "another beampilot runs in namespace /" in refused.output
    assert "process started" not in refused.output
    assert Watched(driving, probe).status.state == DriveStatus.ENGAGED


def test_a_second_planner_started_by_hand_stops_the_car(start, probe, command):
    graph = Watched(start(*command), probe)
    start("ros2", "run", "beampilot_planning", "planner", "--ros-args", "-p", "use_sim_time:=true")
    probe.until(lambda: "second_planner" in [gate.name for gate in graph.status.gates])
    probe.until(lambda: graph.car.speed == 0)
    assert max(graph.offsets) < 0.85


@pytest.mark.parametrize(("kind", "topic"), [(Plan, "plan"), (Motion, "motion")])
def test_late_repeated_and_non_finite_messages_move_nothing(start, probe, command, kind, topic):
    graph, heard, reports = Watched(start(*command), probe), [], set()
    probe.create_subscription(kind, topic, heard.append, sensor_data)
    probe.create_subscription(
        DiagnosticArray, "diagnostics", lambda m: reports.add(m.status[0].message), 100
    )
    publish = probe.create_publisher(kind, topic, 1).publish
    probe.until(lambda: heard)
    graph.states.clear()
    for late, turn in [(0, None), (1, 1.0), (0, math.nan)] * 10:  # s; a wrong turn
        message = copy.deepcopy(heard[-1])
        message.header.stamp.sec -= late
        if turn is not None and kind is Plan:
            message.curvature = [turn] * len(message.curvature)
        elif turn is not None:
            message.yaw_rate = turn
        publish(message)
        graph.wait(3)
    assert f"dropping non-finite or impossible messages on {topic}" in reports
    assert set(graph.states) == {DriveStatus.ENGAGED}
    assert max(graph.offsets) < 0.3


def test_on_a_starved_computer_the_car_keeps_its_lane(start, probe, command):
    graph = Watched(start(*command), probe)
    for _ in range(4 * len(os.sched_getaffinity(0))):
        start(sys.executable, "-c", "while True: pass")
    graph.states.clear()
    graph.wait(60)
    # It may give up and stop, but must neither let go nor engage again.
    assert graph.states == sorted(graph.states)
    assert DriveStatus.OFF not in graph.states
    assert max(graph.offsets) < 0.85


def test_a_trip_outlives_its_router_and_journal_but_stops_without_its_navigator(
    start, probe, command, scenario_file
):
    trip = {"distance": 3000, "keep_going": True}
    scenario = scenario_file(
        duration=400, road=CIRCLE | {"speed_limit": 10}, trip=trip, ego={"speed": 9}
    )
    graph = Watched(start(*LAUNCH, f"scenario:={scenario}"), probe)
    probe.until(lambda: graph.status.trip and graph.status.state == DriveStatus.ENGAGED)
    for node in ("router", "journal"):
        graph.strike(node, signal.SIGKILL)
        assert f"{node}_silent" in graph.alerts
        assert set(graph.states) == {DriveStatus.ENGAGED}
    graph.strike("navigator", signal.SIGSTOP)
    probe.until(lambda: graph.car.speed == 0)
    assert "navigator_stale" in graph.alerts
    assert graph.status.state == DriveStatus.STOPPING
    assert max(graph.offsets) < 0.85
