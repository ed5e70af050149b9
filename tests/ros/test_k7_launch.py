"""`k7.launch.py`: a rehearsal, the board's graph on stand-ins, and what it refuses."""

import re
import signal
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from beampilot_msgs.msg import DriveStatus, ModelOutput
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu

from beampilot_core import topics
from beampilot_core.bag import read_bag
from beampilot_core.stamps import seconds
from beampilot_vehicle_k7.board.mailbox import Mailboxes

LAUNCH = ("ros2", "launch", "beampilot", "k7.launch.py", "window:=false")
LENGTH = 8  # s


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    tool = Path(__file__).parents[2] / "tools/record_k7.py"
    subprocess.run([sys.executable, tool, "--out", folder, "--length", str(LENGTH)], check=True)
    return folder


def test_a_rehearsal_plays_video_and_can_on_one_timeline(start, recording, tmp_path):
    run = start(
        *(*LAUNCH, f"camera:={recording}/video.mp4", f"can:={recording}/can.log"),
        *(f"params_file:={recording}/camera.yaml", f"out:={tmp_path}", "namespace:=k7"),
    )
    assert run.process.wait(180) == 0
    assert not re.search("ERROR|Traceback", run.output), run.output
    heard = defaultdict(list)
    for _, topic, message in read_bag(tmp_path / "bag"):
        heard[topic].append(message)
    for topic, rate in ((topics.MODEL, 20), (topics.CAR_STATE, 100)):
        stamps = [seconds(message.header.stamp) for message in heard[topic]]
        assert stamps[0] < 0.3
        assert stamps[-1] == pytest.approx(LENGTH, abs=0.3)
        assert len(stamps) > 0.8 * rate * LENGTH
    states = {each.state for each in heard[topics.STATUS] if seconds(each.header.stamp) > 2}
    assert states == {DriveStatus.ENGAGED}
    assert heard[topics.CAN_COMPUTED]
    assert not any(traffic.transmitted for traffic in heard[topics.CAN_COMPUTED])


def test_the_boards_graph_runs_with_no_panda_and_survives_losing_either_process(
    start, probe, ros2, tmp_path
):
    (film := tmp_path / "film").write_bytes(bytes(864 * 486 * 3))
    start(sys.executable, "-m", "beampilot_benches.board.maix", film, "--folder", tmp_path)
    run = start("env", "PYTHONUNBUFFERED=1", *LAUNCH, f"mailboxes:={tmp_path}", "record:=false")
    statuses, models, readings = [], [], []
    for kind, topic, heard in (
        (DriveStatus, "status", statuses),
        (ModelOutput, "perception/model", models),
        (Imu, "board/imu", readings),
    ):
        probe.create_subscription(kind, topic, heard.append, qos_profile_sensor_data)

    def closed():
        return {gate.name for gate in statuses[-1].gates}

    probe.until(lambda: statuses and {"calibration_missing", "panda_not_ready"} <= closed())
    screen = Mailboxes(str(tmp_path)).screen
    probe.until(lambda: models and readings and (shown := screen.take()) and shown.height == 480)
    assert "False" in ros2(
        "param", "get", "--no-daemon", "--spin-time", 3, "/panda_can", "transmit"
    )

    for number in (signal.SIGKILL, signal.SIGSTOP):
        run.strike("vision", number)
        statuses.clear()
        probe.until(lambda: statuses and "model_stale" in closed())
        probe.until(lambda: "model_stale" not in closed())
        deaths = len(run.deaths())
        run.strike("control", number)
        probe.until(lambda deaths=deaths: len(run.deaths()) > deaths)
        statuses.clear()
        probe.until(lambda: statuses and "model_stale" not in closed())
        probe.until(lambda: "panda_not_ready" in closed())
    run.send(signal.SIGINT)
    assert run.process.wait(60) == 0
    assert "Traceback" not in run.output
    assert not run.survivors()


@pytest.mark.parametrize(
    ("argument", "said"),
    [
        ("transmit:=true", "transmit needs the Panda"),
        ("transmitt:=true", "did you mean 'transmit'"),
    ],
)
def test_a_log_cannot_be_transmitted(start, argument, said):
    run = start(*LAUNCH, "can:=drive.log", argument)
    assert run.process.wait(60) != 0
    assert said in run.output
    assert "process started" not in run.output
