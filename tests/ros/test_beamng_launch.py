"""`world:=beamng` drives the stand-in for the game, through its window and its mod.

The game waits for nobody, so this needs about a core and a half. A hiccup of the computer rightly
makes the stack give up; the test then engages it again, as a player would.
"""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from beampilot_msgs.msg import CarState, DriveStatus
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import Trigger
from tf2_ros import Buffer, TransformListener

from beampilot_benches.beamng.wheel import make_device
from beampilot_core import topics
from beampilot_core.bag import read_bag
from beampilot_core.stamps import seconds

LAUNCH = ("ros2", "launch", "beampilot", "sim.launch.py", "world:=beamng", "window:=false")
BEND = {"segments": [{"length": 80}, {"length": 900, "radius": 300, "transition": 60}]}
PORT = 28616  # not the real one, so that a game which is running hears nothing
NODES = {"udp_bridge", "capture", "model", "radar", "bsm", "planner", "controller", "supervisor"}


@pytest.fixture
def launch(start, probe, tmp_path, monkeypatch):
    """Return the launch command, for a private display and home folder."""
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    server = start("Xvfb", "-displayfd", 1, "-noreset", "-nolisten", "tcp")
    probe.until(lambda: server.output.endswith("\n"))
    monkeypatch.setenv("DISPLAY", f":{int(server.output)}")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    bridge = {"ros__parameters": {"port": PORT, "keep_camera": True}}
    (file := tmp_path / "bridge.yaml").write_text(json.dumps({"udp_bridge": bridge}))
    yield (*LAUNCH, f"params_file:={file}")
    server.send(signal.SIGTERM)
    server.process.wait()


@pytest.fixture
def other_computer(start, monkeypatch):
    """Return how to run a command beyond a virtual cable, with clocks that are hours out."""
    if {name for _, name in socket.if_nameindex()} != {"lo"} or os.geteuid():
        pytest.skip("this opens DDS to the network, so it needs a network namespace of its own")
    if not shutil.which("faketime"):
        pytest.skip("faketime is not installed")
    holder = start("unshare", "--net", "sh", "-c", "echo apart; exec sleep infinity")
    while not holder.output:
        time.sleep(0.01)
    there = f"nsenter --target {holder.process.pid} --net"
    for command in (
        f"ip link add here type veth peer name there netns {holder.process.pid}",
        *("ip address add 192.0.2.1/24 dev here", "ip link set here up"),
        *(f"{there} ip address add 192.0.2.2/24 dev there", f"{there} ip link set there up"),
        f"{there} ip link set lo up",
    ):
        subprocess.run(command.split(), check=True)
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.setenv("FAKETIME_DONT_FAKE_MONOTONIC", "1")
    yield (*there.split(), "faketime", "-m", "-f", "-3h")
    subprocess.run(["ip", "link", "delete", "here"], check=True)


def play(start, scenario_file, *options, duration=15):
    scenario = scenario_file(duration=duration, road=BEND, ego={"speed": 20, "set_speed": 20})
    stand_in = (sys.executable, "-m", "beampilot_benches.beamng", scenario, "--size=640x360")
    return start(*stand_in, f"--bridge-port={PORT}", "--mod-port=0", *options)


def await_nodes(probe, nodes):
    """Return the list that the statuses go to, once the nodes are there."""
    statuses, ready = [], probe.get_publishers_info_by_topic
    probe.create_subscription(DriveStatus, "status", statuses.append, 1)
    probe.until(lambda: statuses and {info.node_name for info in ready("/diagnostics")} >= nodes)
    return statuses


def keep_engaged(probe, statuses):
    engage = probe.create_client(Trigger, "engage")

    def press():
        if statuses[-1].state != DriveStatus.ENGAGED and not statuses[-1].gates:
            engage.call_async(Trigger.Request())

    return probe.create_timer(0.1, press)


def assert_driven_to_the_end(game, stack, probe, statuses):
    keep_engaged(probe, statuses)
    probe.until(lambda: game.process.poll() is not None)
    summary = json.loads(game.output.splitlines()[-1])
    assert summary["lane_departures"] == 0, stack.output
    assert summary["distance"] > 200  # by when a car that went straight is over 10 m off
    assert summary["lateral_error_rms"] < 0.15
    # One hiccup may be the computer's. A clock that is out, or jumps, would stop it again.
    states = [state for state, _ in itertools.groupby(status.state for status in statuses)]
    assert states[:-1].count(DriveStatus.STOPPING) <= 1, stack.output
    assert "clock_jumped" not in stack.output


def test_it_drives_the_stand_in_and_ends_on_ctrl_c(launch, start, probe, scenario_file, tmp_path):
    stack = start(*launch, f"out:={tmp_path}")
    statuses, lenses, tf = await_nodes(probe, NODES | {"hud", "recorder"}), [], Buffer()
    probe.until(lambda: "no_game" in [gate.name for gate in statuses[-1].gates])
    assert "beampilot's own" in stack.output

    game = play(start, scenario_file)
    lens = probe.create_subscription(CameraInfo, "camera/camera_info", lenses.append, 1)
    listener = TransformListener(tf, probe)
    probe.until(lambda: lenses and tf.can_transform("map", "camera_optical", Time()))
    probe.destroy_subscription(lens)
    listener.unregister()
    # The mod's wide camera spans 40 degrees from top to bottom.
    assert lenses[0].k[4] == pytest.approx(180 / np.tan(np.radians(20)), rel=1e-4)

    assert_driven_to_the_end(game, stack, probe, statuses)

    stack.send(signal.SIGINT)
    stack.process.wait(30)
    assert stack.survivors() == []
    assert "Traceback" not in stack.output
    assert stack.deaths() == set()
    bag = read_bag(tmp_path / "bag")
    stamps = [seconds(m.header.stamp) for _, topic, m in bag if topic is topics.CAMERA_INFO]
    assert np.median(np.diff(stamps)) == pytest.approx(0.05, abs=0.01)


def test_the_model_and_the_planner_may_run_on_another_computer(
    other_computer, launch, start, probe, scenario_file
):
    far = start(*other_computer, *launch, "discovery:=SUBNET", "only:=model,planner")
    near = start(*launch, "discovery:=SUBNET", "remote:=model,planner")
    statuses = await_nodes(probe, NODES)
    assert_driven_to_the_end(play(start, scenario_file), near, probe, statuses)
    assert "[model-" in far.output
    assert "[model-" not in near.output


def test_it_drives_on_when_the_systems_clock_is_set(launch, start, probe, scenario_file, tmp_path):
    if not (library := next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)):
        pytest.skip("faketime is not installed")
    (offset := tmp_path / "offset").write_text("+0")
    stack = start(
        *("env", f"LD_PRELOAD={library}", f"FAKETIME_TIMESTAMP_FILE={offset}"),
        *("FAKETIME_CACHE_DURATION=1", "FAKETIME_DONT_FAKE_MONOTONIC=1", *launch),
    )
    statuses = await_nodes(probe, NODES)
    offsets = itertools.cycle(["-1h", "+2h"])
    probe.create_timer(5.0, lambda: offset.write_text(next(offsets)))
    assert_driven_to_the_end(play(start, scenario_file), stack, probe, statuses)
    assert np.abs(np.diff([seconds(status.header.stamp) for status in statuses])).max() < 5


def test_the_virtual_wheel_drives_and_the_mod_stops_the_car_without_it(
    launch, start, probe, scenario_file, tmp_path
):
    device = make_device(tmp_path)
    settings = json.loads((file := tmp_path / "bridge.yaml").read_text())
    settings["udp_bridge"]["ros__parameters"]["controls"] = "wheel"
    file.write_text(json.dumps(settings | {"uinput": {"ros__parameters": {"device": str(device)}}}))
    path = f"PYTHONPATH={os.environ['PYTHONPATH']}:{tmp_path}"
    stack = start("env", path, "PYTHONUNBUFFERED=1", *launch)
    statuses, cars = await_nodes(probe, NODES | {"uinput"}), []
    probe.create_subscription(CarState, "vehicle/state", cars.append, qos_profile_sensor_data)
    game = play(start, scenario_file, f"--wheel={device}", duration=100)
    driver = keep_engaged(probe, statuses)
    probe.until(lambda: sum(status.state == DriveStatus.ENGAGED for status in statuses) > 240)
    probe.until(lambda: statuses[-1].state == DriveStatus.ENGAGED)

    driver.cancel()
    stack.strike("uinput", signal.SIGKILL)
    probe.until(lambda: cars[-1].speed == 0 and not statuses[-1].gates)  # so it is back
    assert statuses[-1].state == DriveStatus.STOPPING
    assert "stopping: uinput_stale" in stack.output
    game.send(signal.SIGTERM)
    game.process.wait(30)
    summary = json.loads(game.output.splitlines()[-1])
    assert summary["distance"] > 200
    assert summary["lane_departures"] == 0


def test_a_second_bridge_is_refused(launch, start, probe):
    bridge = ("ros2", "run", "beampilot_beam_bridge", "udp_bridge", "--ros-args", "-p")
    start(*bridge, f"port:={PORT}")
    probe.until(lambda: probe.count_publishers("/diagnostics"))
    second = start(*launch, "namespace:=second")
    second.process.wait(120)
    assert "another beampilot is talking to the game" in second.output
    assert second.survivors() == []


def test_the_built_package_installs_the_mod(ros2, tmp_path):
    ros2("run", "beampilot", "beampilot", "mod", "install", "--folder", tmp_path)
    assert (tmp_path / "mods/unpacked/beampilot/scripts/beampilot/modScript.lua").is_file()
