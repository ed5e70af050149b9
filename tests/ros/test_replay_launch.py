import json
import signal

import av
import cv2
import numpy as np
from beampilot_msgs.msg import ControlCommand
from sensor_msgs.msg import CompressedImage

from beampilot.cli import main
from beampilot_core import topics
from beampilot_core.bag import Bag

LAUNCH = ("ros2", "launch", "beampilot", "replay.launch.py", "window:=false")


def test_a_bag_replays_exactly_and_on_no_topic_that_a_car_reads(
    start, probe, scenario_file, tmp_path
):
    scenario = scenario_file(duration=4, ego={"speed": 20})
    assert main(["drive", scenario, "--headless", "--out", str(tmp_path)]) == 0
    shown = []
    probe.create_subscription(ControlCommand, "/control/command/replayed", shown.append, 10)
    launch = start(*LAUNCH, f"source:={tmp_path / 'bag'}", f"out:={tmp_path / 'replay'}")
    probe.until(lambda: any(command.mode == command.DRIVE for command in shown))
    published = {name for name, _ in probe.get_publisher_names_and_types_by_node("replay", "/")}
    about_the_node = {"/diagnostics", "/settings", "/service_calls", "/heartbeat"}
    assert published & {f"/{topic.name}" for topic in topics.TOPICS} <= about_the_node
    assert launch.process.wait(120) == 0
    assert "identical: all" in launch.output
    assert json.loads((tmp_path / "replay/replay.json").read_text())["identical"]
    assert not launch.survivors()


def test_a_video_is_played_to_the_model_and_the_hud(start, tmp_path):
    with av.open(str(tmp_path / "road.mp4"), "w") as video:
        stream = video.add_stream("libx264", 20)
        stream.width, stream.height = 320, 180
        grey = av.VideoFrame.from_ndarray(np.full((180, 320), 120, np.uint8), "gray")
        for index in range(10):
            grey.pts = index
            video.mux(stream.encode(grey))
        video.mux(stream.encode(None))
    launch = start(*LAUNCH, f"source:={tmp_path / 'road.mp4'}", f"out:={tmp_path}")
    assert launch.process.wait(120) == 0
    with av.open(str(tmp_path / "drive.mp4")) as film:
        assert len(list(film.decode(video=0))) == 10


def test_a_missing_source_is_named(start, tmp_path):
    launch = start(*LAUNCH, f"source:={tmp_path / 'gone.mcap'}")
    launch.process.wait(120)
    assert "gone.mcap does not exist" in launch.output
    assert "Traceback" not in launch.output


def test_ros_plays_our_pictures_and_we_replay_what_it_records(
    start, probe, ros2, scenario_file, tmp_path
):
    scenario = scenario_file(duration=1, ego={"speed": 20, "sensors": ["camera", "radar"]})
    assert main(["drive", scenario, "--headless", "--out", str(tmp_path / "ours")]) == 0
    bag = tmp_path / "ours/bag"
    assert "/camera/video" in ros2("bag", "info", bag)
    stills = []
    probe.create_subscription(CompressedImage, "/camera/image/compressed", stills.append, 10)
    recorder = start("ros2", "bag", "record", "-a", "-o", tmp_path / "theirs")
    player = start("ros2", "bag", "play", bag, "--start-paused", "--rate", "0.2")
    wanted = [f"Subscribed to topic '/{t.name}'" for t in {r.topic for r in Bag(bag).records()}]
    probe.until(lambda: all(line in recorder.output for line in wanted))
    ros2("service", "call", "/rosbag2_player/resume", "rosbag2_interfaces/srv/Resume")
    probe.until(lambda: player.process.poll() == 0 and stills)
    recorder.send(signal.SIGINT)
    recorder.process.wait(60)
    assert cv2.imdecode(np.array(stills[0].data), cv2.IMREAD_COLOR).shape == (360, 640, 3)
    assert main(["replay", str(tmp_path / "theirs"), "--out", str(tmp_path)]) == 0
    assert json.loads((tmp_path / "replay.json").read_text())["signals"]["mode"]["differing"] < 0.5
    assert main(["report", str(tmp_path / "theirs"), "--out", str(tmp_path)]) == 0
