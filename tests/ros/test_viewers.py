"""The console and RViz's configuration, on a launched trip."""

import json
import re
import signal
import urllib.error
import urllib.request

import pytest
from ament_index_python import get_package_share_path
from beampilot_msgs.msg import DriveStatus, Plan
from cv_bridge import CvBridge
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rclpy.time import Time
from rosidl_runtime_py.utilities import get_message
from sensor_msgs.msg import CompressedImage
from tf2_ros import Buffer, TransformListener

from beampilot_core.files import read_yaml

# What each class of RViz's subscribes to, or publishes.
TYPES = {
    "MarkerArray": "visualization_msgs/msg/MarkerArray",
    "Path": "nav_msgs/msg/Path",
    "Odometry": "nav_msgs/msg/Odometry",
    "Image": "sensor_msgs/msg/Image",
    "SetGoal": "geometry_msgs/msg/PoseStamped",
}


@pytest.fixture
def trip(start, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (scenario := tmp_path / "trip.yaml").write_text(
        "{duration: 900, road: {speed_limit: 3, segments: [{length: 3000}]},"
        " ego: {sensors: [truth, radar]}, actors: [{gap: 30, speed: 3}], trip: {distance: 2500}}"
    )
    launch = ("ros2", "launch", "beampilot", "sim.launch.py", f"scenario:={scenario}")
    return lambda *more: start(*launch, "window:=false", *more)


def test_each_rviz_display_hears_its_topic_in_frames_that_tf_knows(trip, probe):
    rviz = read_yaml(get_package_share_path("beampilot") / "rviz/beampilot.rviz")
    manager, tf, heard, ends = rviz["Visualization Manager"], Buffer(), {}, []
    TransformListener(tf, probe)
    for display in (each for each in manager["Displays"] + manager["Tools"] if "Topic" in each):
        kind, topic = TYPES[display["Class"].partition("/")[2]], display["Topic"]
        name, qos = topic["Value"], QoSProfile(depth=topic["Depth"])
        qos.reliability = ReliabilityPolicy[topic["Reliability Policy"].upper().replace(" ", "_")]
        qos.durability = DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")]
        if display in manager["Tools"]:
            ends.append((probe.get_subscriptions_info_by_topic, name, kind, qos))
            continue
        ends.append((probe.get_publishers_info_by_topic, name, kind, qos))
        heard[name] = None
        probe.create_subscription(
            get_message(kind), name, lambda m, n=name: heard.update({n: m}), qos
        )
    pictures = []  # as rqt_image_view subscribes
    probe.create_subscription(
        CompressedImage, "hud/image/compressed", pictures.append, qos_profile_sensor_data
    )
    launch = trip("console:=false")
    probe.until(lambda: pictures and all(heard.values()))
    hud = heard["hud/image"]
    assert CvBridge().compressed_imgmsg_to_cv2(pictures[-1]).shape == (hud.height, hud.width, 3)

    for others, name, kind, qos in ends:
        (other,) = others(f"/{name}")
        theirs = (other.topic_type, other.qos_profile.reliability, other.qos_profile.durability)
        assert theirs == (kind, qos.reliability, qos.durability), name
    parts = [part for message in heard.values() for part in getattr(message, "markers", [message])]
    frames = {part.header.frame_id for part in parts} | {
        manager["Views"]["Current"]["Target Frame"]
    }
    fixed = manager["Global Options"]["Fixed Frame"]
    probe.until(lambda: all(tf.can_transform(fixed, frame, Time()) for frame in frames), 30)
    assert {"body", "lines", "tracks", "roads"} <= {getattr(part, "ns", "") for part in parts}
    assert "Traceback" not in launch.output


def test_the_console_tunes_and_orders_through_ros_and_the_next_launch_keeps_it(trip, probe, ros2):
    seen = {"plan": Plan(), "status": DriveStatus()}
    for name, blank in seen.items():
        probe.create_subscription(
            type(blank), f"/car/{name}", lambda m, n=name: seen.update({n: m}), 1
        )
    launch = trip("namespace:=car")
    probe.until(lambda: seen["status"].state == DriveStatus.ENGAGED)
    url = re.search(r"The console is at (\S+)", launch.output)[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path, *value):
        body = json.dumps(*value).encode() if value else None
        request = urllib.request.Request(
            f"{url}api/{path}", body, {"Content-Type": "application/json"}
        )
        try:
            return json.load(direct.open(request))
        except urllib.error.HTTPError as refusal:
            return json.load(refusal)

    probe.until(lambda: "settings" in ask("settings/planner"))
    declared = {each["name"]: each for each in ask("settings/planner")["settings"]}
    wanted = {"unit": "m/s^2", "low": 1, "high": 12, "default": 9, "disengaged": True, "lock": ""}
    assert wanted.items() <= declared["emergency_decel"].items()
    assert "racer" in declared["profile"]["choices"]

    probe.until(lambda: "in force" in ask("settings/planner/min_gap", 5)["message"])
    probe.until(lambda: "in force" in ask("settings/planner/profile", "cautious")["message"])
    probe.until(lambda: seen["plan"].limits.profile == "cautious")
    probe.until(lambda: "while engaged" in ask("settings/planner/emergency_decel", 2)["message"])
    by_hand = ("--no-daemon", "--spin-time", 3, "/car/planner", "emergency_decel", "2.0")
    assert "while engaged" in ros2("param", "set", *by_hand)
    probe.until(lambda: "has begun" in ask("call/trip/start", {"x": 900, "y": 0})["message"])
    assert "saved to" in ask("save", None)["message"]

    launch.send(signal.SIGINT)
    launch.process.wait(60)
    assert "Traceback" not in launch.output
    probe.create_subscription(Plan, "/again/plan", lambda plan: seen.update(again=plan), 1)
    trip("namespace:=again")
    probe.until(lambda: "again" in seen)
    assert seen["again"].limits.profile == "cautious"
