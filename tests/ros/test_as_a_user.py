"""The graph through ROS's own command line."""

import json
import re
import signal
import time

import numpy as np
import pytest
from beampilot_msgs.msg import DriveStatus
from nav_msgs.msg import Odometry

from beampilot.cli import main
from beampilot.graph import sim_graph
from beampilot_core import topics
from beampilot_core.bag import read_bag
from beampilot_hud.hud import Hud

LAUNCH = ("ros2", "launch", "beampilot", "sim.launch.py", "window:=false")
BEND = {"segments": [{"length": 40}, {"length": 900, "radius": 250, "transition": 60}]}
CRUISE = {"speed": 20, "set_speed": 22}


def listen(probe, topic="status"):
    heard = []
    probe.create_subscription(DriveStatus, topic, heard.append, 1)
    probe.until(lambda: heard and heard[-1].state == DriveStatus.ENGAGED)
    return heard


def test_both_hosts_drive_alike(start, scenario_file, tmp_path):
    actors = [{"gap": 60, "speed": 18, "actions": [{"at": 5, "speed": 12, "accel": 2}]}]
    ego = CRUISE | {"sensors": ["camera", "radar"]}
    scenario = scenario_file(duration=14, road=BEND, ego=ego, actors=actors)
    launch = start(*LAUNCH, f"scenario:={scenario}", "record:=true", f"out:={tmp_path}/ros")
    assert launch.process.wait(300) == 0, launch.output
    assert main(["drive", scenario, "--headless", "--out", f"{tmp_path}/lockstep"]) == 0

    ros, lockstep = (
        json.loads((tmp_path / h / "summary.json").read_text()) for h in ("ros", "lockstep")
    )
    for key in ("sim_time", "collisions", "lane_departures", "disengagements", "final_lane"):
        assert ros[key] == lockstep[key]
    for key, within in (("distance", 1.5), ("min_gap", 1.5), ("lateral_error_rms", 0.03)):
        assert ros[key] == pytest.approx(lockstep[key], abs=within)
    offsets = [
        [
            m.offsets[0]
            for _, topic, m in read_bag(tmp_path / host / "bag")
            if topic is topics.SIM_WORLD
        ]
        for host in ("ros", "lockstep")
    ]
    assert len(offsets[0]) == pytest.approx(len(offsets[1]), abs=3)
    assert abs(np.subtract(offsets[0][:270], offsets[1][:270])).max() < 0.12


def test_nodes_parameters_and_services_in_a_namespace(start, probe, ros2, scenario_file):
    scenario = scenario_file(duration=600, road={"segments": [{"length": 2e4}]}, ego=CRUISE)
    start(*LAUNCH, f"scenario:={scenario}", "namespace:=car")
    heard = listen(probe, "/car/status")
    listed = ros2("node", "list", "--no-daemon", "--spin-time", 3).split()
    assert {f"/car/{d.name}" for d in (*sim_graph(scenario).values, Hud)} <= set(listed)
    assert "/clock" not in dict(probe.get_topic_names_and_types())

    def param(verb, *words):
        return ros2("param", verb, "--no-daemon", "--spin-time", 3, *words)

    described = param("describe", "/car/planner", "max_decel")
    assert "The hardest braking" in described
    assert "[m/s^2]" in described
    assert "Max value: 9.0" in described
    assert "out of range" in param("set", "/car/planner", "max_decel", "90.0")
    assert "did you mean 'racer'" in param("set", "/car/planner", "profile", "racr")
    assert "read-only" in param("set", "/car/simulator", "seed", "3")
    assert "successful" in param("set", "/car/supervisor", "max_set_speed", "15.0")
    probe.until(lambda: heard[-1].set_speed == 15.0)

    reply = ros2("service", "call", "/car/set_speed", "beampilot_msgs/srv/SetSpeed", "{speed: 99}")
    assert "success=False, message='the set speed must be 0 to 15 m/s, not 99'" in reply
    assert "success=True" in ros2("service", "call", "/car/cancel", "std_srvs/srv/Trigger")
    probe.until(lambda: heard[-1].state == DriveStatus.OFF)


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_leaves_no_process_no_traceback_and_a_whole_bag(
    start, probe, ros2, tmp_path, presses
):
    launch = start(*LAUNCH, "record:=true", f"out:={tmp_path}")
    listen(probe)
    for _ in range(presses):
        launch.send(signal.SIGINT)
        time.sleep(0.2)  # as a finger does; two signals at once arrive as one
    launch.process.wait(30)
    assert launch.survivors() == []
    assert "Traceback" not in launch.output
    assert launch.deaths() == set()
    assert "/sim/ground_truth" in ros2("bag", "info", tmp_path / "bag/bag_0.mcap")


def test_ctrl_c_while_the_nodes_load_is_as_clean(start, probe, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    launch = start(*LAUNCH)
    count = len(sim_graph("motorway").values) + 2  # the HUD's process, and the viewers'
    probe.until(lambda: launch.output.count("process started") == count)
    launch.send(signal.SIGINT)
    launch.process.wait(60)
    assert launch.survivors() == []
    assert "Traceback" not in launch.output


@pytest.mark.parametrize("host", ["ros", "lockstep"])
def test_ros_plays_a_bag_that_was_killed(start, probe, ros2, scenario_file, tmp_path, host):
    scenario = scenario_file(duration=5000, road={"segments": [{"length": 2e5}]}, ego=CRUISE)
    if host == "ros":
        writer = start(*LAUNCH, f"scenario:={scenario}", "record:=true", f"out:={tmp_path}")
    else:
        writer = start(
            "ros2",
            "run",
            "beampilot",
            "beampilot",
            "drive",
            scenario,
            "--headless",
            "--out",
            tmp_path,
        )
    bag = tmp_path / "bag"
    probe.until(
        lambda: (bag / "bag_0.mcap").exists() and (bag / "bag_0.mcap").stat().st_size > 300_000
    )
    writer.send(signal.SIGKILL)
    probe.until(lambda: not writer.survivors())

    recorded = sum(topic is topics.GROUND_TRUTH for _, topic, _ in read_bag(bag))
    counted = re.search(r"/sim/ground_truth .*? Count: (\d+)", ros2("bag", "info", bag))
    assert recorded - 11 <= int(counted[1]) <= recorded
    played = []
    probe.create_subscription(Odometry, "sim/ground_truth", played.append, 100)
    player = start("ros2", "bag", "play", bag, "--delay", 2, "--disable-keyboard-controls")
    probe.until(lambda: len(played) == recorded)
    assert player.process.wait(30) == 0
    assert played[-1].pose.pose.position.x > 20


def test_a_stalled_model_stops_the_car_in_its_lane(start, scenario_file, tmp_path):
    events, expect = [{"at": 5, "stall": "model"}], {"final_speed": 0, "lane_departures": 0}
    scenario = scenario_file(duration=14, road=BEND, ego=CRUISE, events=events, expect=expect)
    launch = start(*LAUNCH, f"scenario:={scenario}", f"out:={tmp_path}")
    launch.process.wait(300)
    assert json.loads((tmp_path / "summary.json").read_text())["failures"] == []
    assert "stopping: model_stale" in launch.output


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("scenaro:=motorway", "did you mean 'scenario'"),
        ("scenario:=motorwy", "did you mean 'motorway'"),
        ("world:=beamgn", "did you mean 'beamng'"),
        ("params_file:=missing.yaml", "cannot read missing.yaml"),
        ("namespace:=my car", "may hold only"),
    ],
)
def test_a_bad_launch_argument_stops_the_start(start, argument, message):
    launch = start(*LAUNCH, argument)
    assert launch.process.wait(60) != 0
    assert message in launch.output
    assert "process started" not in launch.output


def test_every_node_starts_alone(start, probe, tmp_path):
    for daemon in (*sim_graph("motorway", out=tmp_path, record=True).values, Hud):
        arguments = (
            ["-p", f"folder:={tmp_path}/kept"] if daemon.name in ("learner", "recorder") else []
        )
        node = start("ros2", "run", daemon.package(), daemon.executable(), "--ros-args", *arguments)
        ready = probe.get_publishers_info_by_topic
        probe.until(
            lambda d=daemon, ready=ready: d.name in {p.node_name for p in ready("/diagnostics")}
        )
        node.send(signal.SIGINT)
        assert node.process.wait(30) == 0
        assert "Traceback" not in node.output


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("-p mingap:=3", "did you mean 'planner.min_gap'"),
        ("-p planer:min_gap:=3", "did you mean 'planner'"),
        ("-p min_gap=3", "min_gap=3"),
        ("--params-file missing.yaml", "cannot read missing.yaml"),
    ],
)
def test_a_misspelt_parameter_stops_a_lone_node(ros2, words, said):
    output = ros2("run", "beampilot_planning", "planner", "--ros-args", *words.split())
    assert said in output
    assert "Traceback" not in output
